//! What the user is shown of a run that failed or skipped tests. Nothing here bears on what is signed.

use std::path::Path;

use super::attempt::{Attempt, Output};
use super::lacks::{self, Clues};
use super::outcome::Ran;
use crate::base::text;
use crate::model::census::{self, Failure, Files, Tree};
use crate::os::files;
use crate::os::paths::as_bytes;

/// How many lines of a log's end are shown.
const TAIL_LINES: usize = 15;
/// How many lines of a log's end are searched for what the checkout lacks.
const SEARCHED_LINES: usize = 500;
const MAX_BYTES_PER_SCRIPT: u64 = 1 << 20;

/// For a run that did not pass: adds the failing tests, the log's end, and what the checkout may lack.
pub fn explain_failure(attempt: &Attempt<'_>, ran: &mut Ran) {
    let Some(output) = &attempt.last_output else { return };
    let lines = attempt.last_lines();
    let files = attempt.files();
    ran.log_lines = attempt.log.line_count();
    ran.failures = output.reading.failures.iter().map(|failure| masked(attempt, failure)).collect();
    ran.tail = end_of_output(attempt);
    // A witness's own files and variables are none of the requester's business.
    if attempt.shared.sandbox.is_none() {
        ran.lacks = lacks::of_failure(&clues(attempt, output, &lines, &files));
        ran.rerun = rerun(attempt, output);
    }
}

/// The last lines of the last command, without secrets.
pub fn end_of_output(attempt: &Attempt<'_>) -> Vec<String> {
    tail(&attempt.mask(&attempt.last_lines().join("\n")), &attempt.files())
}

/// `None` also if the script would show a secret.
fn rerun(attempt: &Attempt<'_>, output: &Output<'_>) -> Option<String> {
    let Attempt { layout, checkout, job, .. } = attempt;
    let read = |path: &Path| {
        // The command could have put a link or a pipe there.
        let on_disk = checkout.root.join(path);
        if !layout.has_file(path) || !on_disk.symlink_metadata().ok()?.is_file() {
            return None;
        }
        Some(text::decode(&files::read_start(&on_disk, MAX_BYTES_PER_SCRIPT)).into_owned())
    };
    let tree = Tree { has: &|path| layout.entries.contains(as_bytes(path)), read: &read };
    let script = census::rerun(&output.reading.failed_tests, &job.check.definition.run, job.folder_of_run(), &tree)?;
    if attempt.mask(&script) == script { Some(script) } else { None }
}

/// For a run that passed: adds what the checkout may lack, if tests were skipped.
pub fn explain_skipped_tests(attempt: &Attempt<'_>, ran: &mut Ran) {
    let Some(output) = &attempt.last_output else { return };
    let has_skipped_tests = ran.tests.is_some_and(|tests| tests.skipped > 0);
    if has_skipped_tests && attempt.shared.sandbox.is_none() {
        ran.lacks = lacks::of_skips(&clues(attempt, output, &attempt.last_lines(), &attempt.files()));
    }
}

fn masked(attempt: &Attempt<'_>, failure: &Failure) -> Failure {
    let mut failure = failure.clone();
    if !failure.message.is_empty() {
        // A secret may span lines.
        let message = attempt.mask(&failure.message.join("\n"));
        failure.message = message.split('\n').map(str::to_owned).collect();
    }
    failure
}

/// The last lines that are not empty, without the checkout's path.
fn tail(text: &str, files: &Files<'_>) -> Vec<String> {
    let last_first = text.lines().rev().filter(|line| !line.is_empty()).take(TAIL_LINES);
    let mut tail: Vec<_> = last_first.map(|line| files.shorten(line)).collect();
    tail.reverse();
    tail
}

fn clues<'a>(attempt: &'a Attempt<'_>, output: &'a Output<'_>, lines: &[String], files: &Files<'_>) -> Clues<'a> {
    let mut text = output.script.to_owned();
    for line in &lines[lines.len().saturating_sub(SEARCHED_LINES)..] {
        text.push('\n');
        text.push_str(&files.shorten(line));
    }
    Clues {
        text,
        repo: attempt.repo,
        layout: attempt.layout,
        checkout: &attempt.checkout.root,
        folder: attempt.job.folder_of_run(),
        left_out: &attempt.job.scope.left_out,
        withheld: attempt.shared.environment.withheld(&attempt.variables),
        reading: &output.reading,
        questions: &output.questions,
        history: attempt.definition().history,
    }
}
