//! Code that passed an error on, and now ends it.

use super::syntax::{Facts, Handler};
use super::{Finding, Parsed, Rule, Severity, paths};

pub(super) fn find(files: &[Parsed<'_>], findings: &mut Vec<Finding>) {
    for file in files.iter().filter(|file| !paths::is_aside(file.path)) {
        for handler in file.new.handlers.iter().filter(|handler| !handler.passes_on) {
            let tried = &file.new.tokens[handler.tried.clone()];
            // How many handlers of the same code pass the error on, and how many end it.
            let tally = |facts: &Facts<'_>| {
                let is_twin =
                    |other: &&Handler| other.owner == handler.owner && &facts.tokens[other.tried.clone()] == tried;
                [true, false]
                    .map(|kind| facts.handlers.iter().filter(is_twin).filter(|other| other.passes_on == kind).count())
            };
            let ([passed, ended], [passes, ends]) = (tally(&file.old), tally(&file.new));
            let is_known = findings
                .iter()
                .any(|found| (&*found.path, found.line, found.rule) == (file.path, handler.line, Rule::ErrorSwallowed));
            if passes < passed && ends > ended && !is_known {
                let message = format!("an error that was passed on now ends in `{}`", handler.owner);
                findings.push(Finding::new(Rule::ErrorSwallowed, Severity::Error, file.path, handler.line, message));
            }
        }
    }
}
