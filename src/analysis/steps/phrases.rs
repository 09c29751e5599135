//! Looking for English words and phrases, and the lists of them that several readers share.
//!
//! A list is one string, with `, ` between its phrases. A phrase that ends in `*` matches any ending of its last word.

use std::sync::LazyLock;

use regex::Regex;

/// These make what follows a matter of choice or circumstance.
pub const CONDITIONS: &str = "if, optional*, conditional*, as needed, when needed, where needed, as appropriate, \
    only when, only for, only on, in case, alternatively, otherwise, or ask, e g, example*, such as, typically, fallback, \
    one time, first time, next session, on failure, on error, should it, should the, on macos, on linux, on windows, \
    approval, approves, confirms, confirmation, pick one, choose one, when you need, when necessary";
/// These do so only near the start of a clause. Further on they mostly explain.
const OPENING_CONDITIONS: &str = "when, unless, may, can, could, might, later, prefer, consider, suggest, recommend, \
    offer, macos, linux, windows";
/// How many words are near the start.
const OPENING_WORDS: usize = 3;
/// These name something in order to warn against it.
pub const BANS: &str = "never, don't, do not, avoid, instead of, rather than, not, no, without, wrong, bad";
/// These name a command that someone else is to run, or nobody.
pub const NOT_FOR_THE_AGENT: &str = "never run, do not run, don't run, tell the user, tell user, give the user, provide the user, \
    show the user, ask the user to, tell them, will then run, ci will, write this, add this, add the following, looks like, \
    expected output, example output";
/// An order starts with one of these.
pub const VERBS: &str = "activate, add, address, adjust, analyse, analyze, announce, append, apply, approve, archive, \
    ask, assemble, assess, attach, audit, begin, build, bump, bundle, calculate, call, capture, check, checkout, \
    choose, clarify, classify, clean, cleanup, clone, close, collect, combine, commit, compare, compile, complete, \
    compute, configure, confirm, connect, construct, continue, convert, copy, count, create, debug, decide, define, \
    delete, deliver, deploy, derive, describe, design, detect, determine, develop, diagnose, discover, discuss, \
    dispatch, display, document, download, draft, edit, enable, ensure, enter, enumerate, establish, estimate, \
    evaluate, examine, execute, explain, explore, export, extract, fetch, fill, finalize, find, finish, fix, follow, \
    format, gather, generate, get, give, group, handle, identify, implement, import, inform, init, initialize, insert, \
    inspect, install, interview, investigate, invoke, iterate, kill, launch, lint, list, listen, load, locate, log, \
    look, make, map, mark, measure, merge, migrate, modify, monitor, move, navigate, note, notify, obtain, open, \
    output, package, parse, patch, perform, pick, place, plan, poll, post, prepare, present, print, prioritize, \
    process, produce, propose, provide, publish, pull, push, put, query, rank, re, read, rebase, rebuild, recommend, record, \
    refactor, regenerate, register, release, remove, rename, render, repeat, replace, reply, report, reproduce, \
    request, rerun, reset, resolve, respond, restart, restore, retrieve, retry, return, revert, review, rewrite, run, \
    save, scaffold, scan, search, select, send, set, share, ship, show, sign, spawn, split, stage, start, stop, store, \
    submit, summarize, switch, sync, synthesize, tag, take, tell, test, trace, track, triage, trigger, try, \
    understand, unpack, update, upgrade, upload, validate, verify, wait, watch, write";
/// These only sound like a condition or a ban.
const IDIOMS: &str = "when done, when finished, when ready, see if, see whether, check if, check whether, \
    determine if, determine whether, stop if, abort if, do not forget, don't forget, do not skip, never skip, not optional, read-only, \
    linux/macos, macos/linux, show the user what, only then";

/// Whether the text has one of the phrases, whatever its case and punctuation.
pub fn mentions(text: &str, phrases: &str) -> bool {
    let words: Vec<_> =
        text.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty()).collect();
    let spaced = format!(" {} ", words.join(" ").to_lowercase());
    phrases.split(", ").any(|phrase| match phrase.strip_suffix('*') {
        Some(start) => spaced.contains(&format!(" {start}")),
        None => spaced.contains(&format!(" {phrase} ")),
    })
}

/// Whether the text's first word is one of these. Numbers and punctuation before it do not count.
pub fn starts_with(text: &str, words: &str) -> bool {
    let first = text.split(|c: char| !c.is_alphabetic() && c != '\'').find(|word| !word.is_empty());
    first.is_some_and(|first| mentions(first, words))
}

/// The text in lower case, and without the phrases that only sound like a condition or a ban.
pub fn without_idioms(text: &str) -> String {
    // Every step waits for those before it to succeed.
    static ALL_IS_WELL: LazyLock<Regex> = LazyLock::new(|| {
        let subject = r"(all |the )*(\w+ )?(checks?|tests?|build|validation|verification|ci|gates?|everything|all)";
        let outcome = r"(is |are |has |have )?(pass|passes|passed|succeeds?|green|successful)";
        Regex::new(&format!(r"\b(only )?(if|when|once|after) {subject} {outcome}\b")).unwrap()
    });
    let mut text = ALL_IS_WELL.replace_all(&text.to_lowercase(), "").into_owned();
    for idiom in IDIOMS.split(", ") {
        text = text.replace(idiom, "");
    }
    text
}

/// The same, and without code spans.
pub fn without_code(text: &str) -> String {
    without_idioms(&text.split('`').step_by(2).collect::<String>())
}

/// Whether the text leaves it to choice or circumstance what is done.
pub fn has_condition(text: &str) -> bool {
    let opens_with_one = |clause: &str| {
        !starts_with(clause, "which, so, because, since, it, this")
            && (starts_with(clause, "only")
                || clause.split_whitespace().take(OPENING_WORDS).any(|word| mentions(word, OPENING_CONDITIONS)))
    };
    mentions(text, CONDITIONS) || text.split([',', ';', ':', '(', '—']).any(opens_with_one)
}

/// Whether the text starts with a verb, or goes on with one after a label, a "first" or a "Before you push,".
pub fn is_order(text: &str) -> bool {
    let opening = first_sentence(text.trim_start_matches(|c: char| !c.is_alphabetic()));
    let after_label = opening.split_once([':', '—']).map_or("", |(_, rest)| rest);
    let after_adverb =
        opening.split_once(' ').filter(|(first, _)| mentions(first, "first, then, next, finally, now, also"));
    let after_time = opening.split_once(',').filter(|(first, _)| starts_with(first, "before, after, once, for"));
    let rests = [after_adverb, after_time].map(|split| split.map_or("", |(_, rest)| rest));
    [opening, after_label].iter().chain(&rests).any(|text| starts_with(text, VERBS))
}

/// As "For Python" does.
pub fn names_a_case(text: &str) -> bool {
    starts_with(text, "for") && !mentions(text, "for each, for every, for all, for any, for example")
}

/// Whether the sentence tells what something does or is, rather than what to do.
pub fn is_description(sentence: &str) -> bool {
    let after_label = sentence.trim_end_matches([':', ' ']).rsplit(':').next().unwrap_or(sentence);
    starts_with(after_label, "the, this, these, that, it, they, a, an") && !mentions(sentence, "must, you, agent")
}

/// A heading's words, without its number and markup.
pub fn plain(heading: &str) -> String {
    heading.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase()
}

/// Such a heading needs no numbers under it.
pub fn says_only_steps(heading: &str) -> bool {
    "steps, procedure, workflow, process, instructions, checklist, task, your task"
        .split(", ")
        .any(|it| it == plain(heading))
}

pub fn first_sentence(text: &str) -> &str {
    text.split_once(". ").map_or(text, |(first, _)| first)
}

pub fn last_sentence(text: &str) -> &str {
    text.rsplit_once(". ").map_or(text, |(_, last)| last)
}
