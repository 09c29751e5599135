//! What the code spans in a skill's sentences mention. The words around a span tell whether it is to be run or read.

use std::collections::{BTreeMap, BTreeSet};

use super::document::Document;
use super::fences;
use super::mention::{self, Force, Mention, Programs, SCRIPTS, as_suggestions};
use super::normal::is_usual_subcommand;
use super::phrases::{
    BANS, NOT_FOR_THE_AGENT, VERBS, first_sentence, has_condition, is_description, is_order, last_sentence, mentions,
    starts_with, without_idioms,
};
use crate::analysis::shell::is_like;

/// How many of one block's code spans are read.
const MOST_SPANS: usize = 50;
/// How many words before a span a verb such as "run" may stand.
const REACH_OF_A_VERB: usize = 3;
const CLAUSE_ENDS: [char; 5] = [',', ';', '—', ':', '→'];
/// After one of these, a command is something to speak or write of.
const TELLING_VERBS: &str = "report, summarize, tell, mention, explain, note, remind, present, document, include";
/// These start a piece of code or of English, and no command.
const KEYWORDS: &str = "import, from, export, const, let, var, val, def, fn, func, function, class, type, interface, \
    async, await, pub, use, return, new, defer, public, private, static, data, struct, enum, impl, mod, package, throw, \
    raise, as, if, for, in, not, no, is, the, a, to, with";

pub fn read(text: &str, programs: &Programs) -> Vec<Mention> {
    // Words and code take turns here, and the words come first.
    let text = with_files_as_code(text);
    let parts: Vec<_> = text.split('`').collect();
    let mut found = Vec::new();
    let mut sentence = String::new();
    for index in (1..parts.len()).step_by(2).take(MOST_SPANS) {
        let before = parts[index - 1];
        sentence.push_str(&without_idioms(before));
        sentence = last_sentence(&sentence).to_owned();
        // What is said after a list of spans holds for each of them.
        let mut later_words = parts[index + 1..].iter().step_by(2).take(MOST_SPANS);
        let after_list = later_words.find(|words| !is_like("{,and,or}", words.trim_matches([' ', ',', '/'])));
        let after = parts.get(index + 1).map_or("", |after| first_sentence(after));
        // A remark in brackets holds only for the span before it.
        let after_list =
            after_list.filter(|words| !words.starts_with(" (")).map_or(after, |words| first_sentence(words));
        let is_last = index + 2 >= parts.len() || after.len() < parts[index + 1].len();
        let span = Span { code: parts[index].trim(), sentence: &sentence, before, after, after_list, is_last };
        if span.is_ruled_out() {
            continue;
        }
        let named = span.read(programs);
        found.extend(if span.is_conditional() { as_suggestions(named) } else { named });
        // The span stands as one plain word in the sentence that later ones see.
        sentence.push_str(" code ");
    }
    found
}

/// The first words that several different code spans have before what may be a subcommand or a flag.
pub fn recurring_programs(document: &Document<'_>) -> BTreeSet<String> {
    let mut uses: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let prose = document.blocks.iter().filter(|block| !block.is_fence());
    for (program, next) in prose.flat_map(|block| block.text.split('`').skip(1).step_by(2)).filter_map(opening_words) {
        uses.entry(program).or_default().insert(next);
    }
    uses.into_iter().filter(|(_, next)| next.len() > 1).map(|(program, _)| program.to_owned()).collect()
}

/// `None` unless the code starts as a command does, with two plain words.
fn opening_words(code: &str) -> Option<(&str, &str)> {
    let mut words = code.split(' ');
    let (first, second) = (words.next()?, words.next()?);
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    let is_program = is_like("[a-z]*", first) && is_plain(first) && !KEYWORDS.split(", ").any(|word| word == first);
    (is_program && is_like("[-a-z]?*", second) && is_plain(second)).then_some((first, second))
}

/// Puts backquotes around the file in "Run scripts/check.py first" and in "Read the CHANGELOG.md".
fn with_files_as_code(text: &str) -> String {
    let mut marked = Vec::new();
    let mut verb = "";
    let mut is_in_code = false;
    for word in text.split(' ') {
        let name = word.trim_end_matches(['.', ',', ':']);
        let is_file = match verb.to_lowercase().as_str() {
            "run" => is_like(SCRIPTS, name),
            "read" => !is_like("*.js", name) && mention::file_to_read(name).is_some(),
            _ => false,
        };
        marked.push(if is_file && !is_in_code && !word.contains('`') {
            word.replacen(name, &format!("`{name}`"), 1)
        } else {
            word.to_owned()
        });
        is_in_code ^= word.matches('`').count() % 2 == 1;
        if !matches!(word, "the" | "existing" | "current") {
            verb = word;
        }
    }
    marked.join(" ")
}

/// A code span with the words around it.
struct Span<'a> {
    code: &'a str,
    /// Its sentence up to here, in lower case and without idioms.
    sentence: &'a str,
    /// The words since the last span, as they were written.
    before: &'a str,
    /// The words up to the next span or the end of the sentence.
    after: &'a str,
    /// The same, but after the last of the spans with which it is listed.
    after_list: &'a str,
    /// No other span follows in its sentence.
    is_last: bool,
}

impl Span<'_> {
    fn read(&self, programs: &Programs) -> Vec<Mention> {
        let name = self.code.split('(').next().unwrap_or(self.code);
        let is_called = starts_with(self.after, "tool, mcp")
            || mentions(self.word_before(), "call, invoke, run, tool")
            || (mentions(self.word_before(), "use") && (starts_with(self.after, "to") || name.contains(':')))
            // A tool's name mostly has a verb, and that of a parameter has none.
            || (mentions(self.word_before(), "use, using, with, via") && mentions(name, VERBS));
        if (is_called || mention::is_tool(name))
            && let Some(call) = programs.call_of(name)
        {
            return if self.is_ordered() { vec![call] } else { as_suggestions(vec![call]) };
        }
        if self.code.starts_with(&format!("{name}(")) && !name.contains(' ') && !name.ends_with('$') {
            let mut called = fences::in_tool_calls(self.code, &Programs::default());
            called.retain(|mention| mention.force != Force::Guessed);
            return if self.is_ordered() { called } else { as_suggestions(called) };
        }
        if let Some(file) = mention::file_to_read(self.code) {
            // The verb may stand before a colon.
            let lead_in = self.sentence.trim_end_matches([':', ' ']).rsplit(CLAUSE_ENDS).next().unwrap_or_default();
            let is_to_be_read = mentions(lead_in, "read, reading, reread, load, consult, open");
            if is_to_be_read && !mentions(lead_in, "run, execute, with, using") {
                return vec![Mention::demanded(file)];
            }
            if !is_like(SCRIPTS, self.code) {
                return Vec::new();
            }
        }
        if !self.is_command(programs) {
            return Vec::new();
        }
        // A program's name alone may only say what the work is done by.
        let is_to_be_run = self.has_arguments()
            || self.code.starts_with("./")
            || self.closely_follows("run, rerun, execute")
            || self.word_before() == "with"
            // As in "Format: `black`".
            || (self.before.ends_with(": ") && is_order(self.sentence) && !self.sentence.trim().contains(' '))
            || (is_like(SCRIPTS, self.code)
                && !self.before.ends_with('(')
                && self.is_ordered()
                && !self.clause().trim().is_empty());
        let commands = mention::in_command(self.code);
        if is_to_be_run && self.is_in_order() { commands } else { as_suggestions(commands) }
    }

    fn is_command(&self, programs: &Programs) -> bool {
        let first_word = self.code.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default();
        let word_before = self.word_before();
        if !self.has_arguments() && self.names_a_place(word_before) {
            return false;
        }
        if programs.contains(first_word) {
            return self.is_ordered() || self.has_arguments();
        }
        // A skill, a slash command or a function is "run" too.
        let is_other_thing = self.code.starts_with(['/', '$', '@'])
            || first_word.contains(['(', ':'])
            || starts_with(self.after, "skill, agent, subagent, workflow, tool, function, task, job, query");
        let follows_run = mentions(word_before, "run, rerun, execute");
        let is_plain_name = self.code.chars().all(|c| c.is_ascii_alphanumeric()) && !is_usual_subcommand(self.code);
        let has_subcommand = opening_words(self.code).is_some_and(|(_, second)| is_usual_subcommand(second));
        let looks_like_one = has_subcommand || self.code.contains(" -");
        !is_other_thing
            && ((follows_run && (self.has_arguments() || is_plain_name)) || (looks_like_one && self.is_ordered()))
    }

    fn word_before(&self) -> &str {
        self.before.split_whitespace().last().unwrap_or_default()
    }

    /// Whether it is a folder, a file that cannot be run, or one in which something is to be found or written.
    fn names_a_place(&self, word_before: &str) -> bool {
        let name = self.code.rsplit('/').next().unwrap_or_default();
        let is_other_file = self.code.contains('/') && name.contains('.') && !is_like(SCRIPTS, name);
        name.is_empty() || is_other_file || mentions(word_before, "in, into, from, to, of, on")
    }

    fn has_arguments(&self) -> bool {
        self.code.contains(' ')
    }

    /// Its sentence since the last comma or the like.
    fn clause(&self) -> &str {
        self.sentence.rsplit(CLAUSE_ENDS).next().unwrap_or_default()
    }

    /// Whether it opens its clause, stands alone in brackets in an order, or closely follows a verb such as "use".
    fn is_ordered(&self) -> bool {
        let is_in_brackets = self.before.ends_with('(') && self.after.starts_with(')') && is_order(self.sentence);
        self.clause().trim().is_empty()
            || is_in_brackets
            || self.closely_follows("run, rerun, execute, with, using, use, via, call")
    }

    fn closely_follows(&self, words: &str) -> bool {
        self.clause().split_whitespace().rev().take(REACH_OF_A_VERB).any(|word| mentions(word, words))
    }

    /// Whether its sentence tells the agent to do something, or is only a label for it.
    fn is_in_order(&self) -> bool {
        let follows_run = self.closely_follows("run, rerun, execute");
        let is_labelled = self.sentence.trim_end().ends_with([':', '—', '→', '-']) || self.sentence.trim().is_empty();
        let only_tells = starts_with(self.sentence, TELLING_VERBS) || starts_with(self.clause(), TELLING_VERBS);
        let is_short = |words: &str| words.split_whitespace().count() <= REACH_OF_A_VERB;
        // A long clause has a subject of its own, whatever the sentence began with.
        let continues_order = is_order(self.sentence) && (self.is_ordered() || is_short(self.clause()));
        let opens_with_it = is_labelled || (is_short(self.sentence) && self.is_ordered());
        follows_run || (!only_tells && (opens_with_it || continues_order || is_order(self.clause())))
    }

    /// Whether the sentence warns against it, only looks for it, or leaves it to someone else.
    fn is_ruled_out(&self) -> bool {
        mentions(self.clause(), BANS)
            || starts_with(self.sentence, "never, don't, avoid")
            || (mentions(self.clause(), "look for, search for") && !self.is_ordered())
            || mentions(self.sentence, NOT_FOR_THE_AGENT)
    }

    fn is_conditional(&self) -> bool {
        let is_subject = starts_with(
            self.after,
            "is, are, will, can, does, has, returns, prints, shows, outputs, runs, requires, needs",
        );
        has_condition(self.sentence)
            // The other way to do it is one that calls may not show.
            || (self.is_last && starts_with(self.after, "or") && !self.after.starts_with(" ("))
            || self.before.ends_with(" like ")
            || is_description(self.sentence)
            || (is_subject && self.after.starts_with(' ') && self.after.trim_start().starts_with(char::is_alphabetic))
            || ends_in_condition(&without_idioms(self.after_list))
    }
}

/// Whether the words after a span have a condition for it: in its own clause, or as the whole of a later one. That in
/// "(limited to the files, if any)" or in "— if it fails, stop" speaks of something else.
fn ends_in_condition(words: &str) -> bool {
    let words = [" and ", ";"].iter().fold(words, |words, end| words.split(end).next().unwrap_or_default());
    let words = words.split_once('—').filter(|(_, rest)| rest.contains(',')).map_or(words, |(own, _)| own);
    let mut clauses = words.split([',', '(', ')', '—']);
    let is_condition = |clause: &str| mentions(clause, "if, when, unless, optional*, as needed, or ask");
    clauses.next().is_some_and(is_condition)
        || clauses.any(|it| {
            is_condition(it)
                && starts_with(it, "if, when, unless, optional, only, but, as, skip, or")
                && !it.starts_with("or ")
        })
}
