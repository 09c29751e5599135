//! What a check asked git about its checkout, from the events that git writes under `GIT_TRACE2_EVENT`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{BufRead, Read};
use std::path::Path;

use serde::Deserialize;

/// A question whose true answer takes history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    pub topic: Topic,
    /// Such as `git diff --name-only origin/main`.
    pub command: String,
    /// Git did not know the revision.
    pub failed: bool,
    /// The name of the program that asked, where the system tells it.
    pub asker: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// Which files differ from HEAD.
    Uncommitted,
    /// Which files differ from the index, or what `git status` lists. It may only want to know that there are none.
    Dirty,
    /// Where the branch began. A makefile may ask for the sake of another target.
    MergeBase,
    /// What has changed since a branch or a parent.
    Changes,
    /// The messages of several commits.
    Messages,
    /// Whether there is such a branch or parent. A script may go on to skip its work, and a build only to stamp itself.
    Revision,
    /// The message of HEAD, which a build may put in its stamp too.
    LastMessage,
    /// A version from the tags.
    Tags,
}

/// Against these, a diff takes in every file.
const EMPTY_TREES: [&str; 2] =
    ["4b825dc642cb6eb9a060e54bf8d69288fbee4904", "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"];

pub fn variables(file: &Path) -> [(OsString, OsString); 3] {
    [
        ("GIT_TRACE2_EVENT".into(), file.into()),
        ("GIT_TRACE2_EVENT_BRIEF".into(), "1".into()),
        ("GIT_TRACE2_EVENT_NESTING".into(), "1".into()),
    ]
}

#[derive(Deserialize)]
struct Event {
    event: String,
    /// One for each process. That of a git which git started has a slash.
    sid: String,
    argv: Option<Vec<String>>,
    name: Option<String>,
    worktree: Option<String>,
    code: Option<i32>,
    ancestry: Option<Vec<String>>,
}

#[derive(Default)]
struct Call {
    argv: Vec<String>,
    verb: String,
    asker: String,
    is_in_checkout: bool,
}

/// Each question once. Calls in other repositories, such as a test's own, are none of these.
pub fn questions(mut trace: impl BufRead, checkout: &Path) -> Vec<Question> {
    let mut calls: HashMap<String, Call> = HashMap::new();
    let mut found: Vec<Question> = Vec::new();
    let mut has_staged = false;
    let mut line = Vec::new();
    while (&mut trace).take(1 << 20).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        let event = serde_json::from_str::<Event>(&String::from_utf8_lossy(&line));
        line.clear();
        let Some(event) = event.ok().filter(|event| !event.sid.contains('/')) else { continue };
        if event.event == "start" && calls.len() < 10_000 {
            calls.insert(event.sid, Call { argv: event.argv.unwrap_or_default(), ..Call::default() });
            continue;
        }
        let Some(call) = calls.get_mut(&event.sid) else { continue };
        match event.event.as_str() {
            "cmd_name" => call.verb = event.name.unwrap_or_default(),
            "cmd_ancestry" => call.asker = event.ancestry.into_iter().flatten().next().unwrap_or_default(),
            "def_repo" => call.is_in_checkout |= event.worktree.is_some_and(|top| top == checkout.to_string_lossy()),
            // A `| head` ends git by a signal.
            "exit" | "signal" => {
                let Some(call) = calls.remove(&event.sid).filter(|call| call.is_in_checkout) else { continue };
                has_staged |= call.verb == "add";
                let Some(question) = call.question(event.code.unwrap_or(0)) else { continue };
                // A check that stages files itself asks what it has changed, which needs no history.
                let is_own_change = matches!(question.topic, Topic::Uncommitted | Topic::Dirty) && has_staged;
                if !is_own_change && found.len() < 1000 && !found.contains(&question) {
                    found.push(question);
                }
            }
            _ => {}
        }
    }
    found
}

impl Call {
    fn question(&self, exit_code: i32) -> Option<Question> {
        let words: Vec<&str> = self.argv.iter().map(String::as_str).skip_while(|word| *word != self.verb).collect();
        let arguments: Vec<&str> = words.iter().copied().skip(1).take_while(|word| *word != "--").collect();
        let has = |options: &[&str]| arguments.iter().any(|word| options.contains(word));
        let starts = |start: &str| arguments.iter().any(|word| word.starts_with(start));
        let names_another = arguments.iter().any(|word| names_another_commit(word));
        let lists_files = has(&["--name-only", "--name-status", "--raw", "--numstat", "--stat"]);
        // `git diff --exit-code` answers with 1.
        let failed = if self.verb.starts_with("diff") { exit_code == 128 } else { exit_code != 0 };

        let topic = match self.verb.as_str() {
            _ if has(&["--no-index"]) || has(&EMPTY_TREES) => return None,
            "diff" | "diff-index" if failed || names_another => Topic::Changes,
            // "Has generating changed anything?" is a fair question in any clean checkout.
            "diff" | "diff-index" if has(&["--exit-code", "--quiet"]) => return None,
            // pre-commit's check of large files asks this under --all-files too.
            "diff" if arguments == ["--staged", "--name-only", "--diff-filter=A"] => return None,
            "diff" | "diff-index" if has(&["--cached", "--staged"]) => Topic::Uncommitted,
            "diff" if has(&["HEAD"]) && (lists_files || has(&["--check"])) => Topic::Uncommitted,
            "diff" if lists_files || has(&["--check"]) => Topic::Dirty,
            "diff-index" | "diff-files" if lists_files => Topic::Dirty,
            "ls-files"
                if has(&["--modified"])
                    || arguments
                        .iter()
                        .any(|word| !word.starts_with("--") && word.starts_with('-') && word.contains('m')) =>
            {
                Topic::Dirty
            }
            "status" => Topic::Dirty,
            "merge-base" => Topic::MergeBase,
            "diff-tree" | "cherry" | "format-patch" | "range-diff" => Topic::Changes,
            "log" | "show" | "whatchanged" if lists_files => Topic::Changes,
            "rev-list" if has(&["--count"]) && failed => Topic::Revision,
            "log" | "rev-list" if failed => Topic::Changes,
            "log" | "show" if shows_messages(&arguments) && (self.verb == "log" || has(&["-s", "--no-patch"])) => {
                let is_one = self.verb == "show" || has(&["-1", "-n1", "--max-count=1"]) || has(&["-n"]) && has(&["1"]);
                // With its hash, the message is only there to say what is being tested.
                let is_bare_message = format_of(&arguments)
                    .is_some_and(|format| format.contains('%') && !format.to_lowercase().contains("%h"));
                match (is_one, is_bare_message) {
                    (false, _) => Topic::Messages,
                    (true, true) => Topic::LastMessage,
                    (true, false) => return None,
                }
            }
            "show" | "ls-tree" | "archive" | "checkout" | "worktree" if failed && names_another => Topic::Changes,
            "rev-parse" | "show-ref" | "cat-file" if failed && names_another => Topic::Revision,
            "describe" if failed => Topic::Tags,
            "tag" if words.len() == 1 || has(&["-l", "--list", "--points-at"]) || starts("--sort") => Topic::Tags,
            _ => return None,
        };
        let command = format!("git {}", words.join(" ")).chars().take(100).collect();
        Some(Question { topic, command, failed, asker: self.asker.clone() })
    }
}

fn names_another_commit(word: &str) -> bool {
    let word = word.trim_start_matches('^').split(':').next().unwrap_or_default().trim_end_matches("^{commit}");
    let is_branch = |name: &str| {
        ["origin/", "upstream/", "refs/remotes/"].iter().any(|start| name.starts_with(start))
            || ["main", "master", "develop", "trunk"].contains(&name.trim_start_matches("refs/heads/"))
    };
    let is_parent = |name: &str| {
        let rest = name.strip_prefix("HEAD").or(name.strip_prefix('@')).unwrap_or_default();
        rest.starts_with('~') || rest.starts_with("{u") || (rest.starts_with('^') && !rest.starts_with("^{"))
    };
    // In `"$base"...HEAD`, a base that could not be found leaves nothing.
    word.starts_with("..") && word.ends_with("HEAD")
        || word.split("..").map(|name| name.trim_start_matches('.')).any(|name| is_branch(name) || is_parent(name))
}

fn format_of<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    arguments.iter().find_map(|word| word.strip_prefix("--format=").or(word.strip_prefix("--pretty=")))
}

fn shows_messages(arguments: &[&str]) -> bool {
    format_of(arguments).is_none_or(|format| {
        !format.contains('%') || ["%s", "%b", "%B", "%(trailers"].iter().any(|part| format.contains(part))
    })
}
