//! One description for each test runner.

mod go;
mod javascript;
mod jvm;
mod others;
mod python;
mod rust;
mod tap;

use super::pattern::Pattern;
use super::rule::Runner;
use super::runs::{Runs, State};

pub use go::GoEvent;
pub use rust::COMPILER;

/// A line goes to the runners in this order.
pub static ALL: &[&Runner] = &[
    &rust::CARGO_TEST,
    &rust::NEXTEST,
    &python::PYTEST_QUIET,
    &python::PYTEST,
    &python::UNITTEST,
    &javascript::JEST,
    &javascript::VITEST,
    &javascript::MOCHA,
    &javascript::BUN,
    &javascript::NX,
    &tap::NODE,
    &tap::TAP,
    &tap::PROVE,
    &go::GO_TEST,
    &jvm::MAVEN,
    &jvm::GRADLE,
    &others::CTEST,
    &others::RSPEC,
    &rust::COMPILER,
    &python::PYTEST_SHORT_SUMMARY,
];

/// Their failures are listed only if there are no others.
pub static FALLBACKS: &[&Runner] = &[&rust::COMPILER, &python::PYTEST_SHORT_SUMMARY];

const ANY_LINE: &str = r"^\s*(\S.*)";
const NO_LINE: &str = r"[^\s\S]";

/// The runners that show nothing but a dot for each test cannot be told apart.
static DOTS: Runner = Runner { name: "the test runner", has_parts: false, rules: &[], message: NO_LINE };

/// Many programs print a line of dots, but only one that died leaves it without a newline.
pub fn read_unfinished_line(runs: &mut Runs, line: &str) {
    static MARKS: Pattern = Pattern::new(r"^(?:  )?[sxXFEu*,]*(?:\.|․)(?:[.sxXFERu*,!]|․)*$");
    if line.contains(['.', '․']) && !runs.owes_summary() && MARKS.is_match(line) {
        runs.start(&DOTS, State::Running);
    }
}
