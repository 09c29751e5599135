//! Picks the failing tests, and where they failed, out of a log.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;

use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Failure {
    pub test: String,
    /// From the top of the working tree.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: Vec<String>,
}

/// How one test runner writes. A test's section runs from a heading that names it to the next heading or `end`.
struct Dialect {
    /// Names a test that failed.
    failed: &'static str,
    /// Names a test whose outcome comes later.
    started: &'static str,
    end: &'static str,
    /// Picks the lines that say what went wrong; its group is the part to show.
    message: &'static str,
}

const NEVER: &str = r"[^\s\S]";
const ANY_LINE: &str = r"^\s*(\S.*)";

const DIALECTS: &[Dialect] = &[
    // cargo test
    Dialect { failed: r"^---- (.+) stdout ----$", started: NEVER, end: r"^failures:$", message: ANY_LINE },
    // cargo nextest
    Dialect {
        failed: r"^\s+FAIL \[[^\]]*\] (?:\(\s*\d+/\d+\) )?(.+)$",
        started: NEVER,
        end: r"^\s+(PASS|Summary) \[",
        message: ANY_LINE,
    },
    // pytest
    Dialect {
        failed: r"^_+ ([^_ ].*?|_\S.*?) _+$",
        started: NEVER,
        end: r"^(={3,}|-{3,} Captured)",
        message: r"^E\s+(\S.*)",
    },
    // unittest
    Dialect {
        failed: r"^(?:FAIL|ERROR): (\S+ \(.*)$",
        started: NEVER,
        end: r"^Ran \d+ test",
        message: r"^(\w[\w.]*(?:Error|Exception)\b.*)",
    },
    // jest
    Dialect {
        failed: r"^  ● (.+)$",
        started: NEVER,
        end: r"^(PASS|FAIL|Test Suites:) |^  ● Console$",
        message: r"^    ([^\s>].*)",
    },
    // vitest
    Dialect { failed: r"^ FAIL  +(.+)$", started: NEVER, end: r"^⎯", message: r"^(\w.*)" },
    // go test
    Dialect {
        failed: r"^\s*--- FAIL: (\S+)",
        started: r"^=== (?:RUN|CONT|NAME)\s+(\S+)",
        end: r"^\s*--- (PASS|SKIP)|^(FAIL|ok)\b",
        message: r"^(?:\s+\S+\.go:\d+: ?|(panic: ))(.*)",
    },
    // TAP: tape and node --test
    Dialect {
        failed: r"^\s*not ok \d+ (?:- )?(.+)$",
        started: NEVER,
        end: r"^\s*\.\.\.$",
        message: r"^\s+((?:error|expected|actual): +[^|\s].*)",
    },
];

/// rustc and clippy
const COMPILER: Dialect = Dialect { failed: r"^(error(?:\[E\d+\])?: .+)$", started: NEVER, end: r"^$", message: NEVER };
/// All that pytest leaves when tracebacks are off.
const PYTEST_SUMMARY: Dialect =
    Dialect { failed: r"^(?:FAILED|ERROR) (\S+\.py\b.*)$", started: NEVER, end: "", message: NEVER };

/// The files of the tree, to turn what a log calls them into paths of the working tree.
pub struct Files<'a> {
    root: &'a Path,
    by_name: HashMap<Option<&'a OsStr>, Vec<&'a Path>>,
}

fn regex(pattern: &'static str) -> Regex {
    thread_local! {
        static COMPILED: RefCell<HashMap<&'static str, Regex>> = RefCell::default();
    }
    let compile = || Regex::new(pattern).expect("the patterns are constants, and tests run each");
    COMPILED.with_borrow_mut(|known| known.entry(pattern).or_insert_with(compile).clone())
}

pub fn find(lines: &[String], files: &Files<'_>) -> Vec<Failure> {
    let place = regex(r#"File "([^"]+)", line (\d+)|(?:file://)?([^\s:()'"`<>]+\.\w+):(\d+)"#);
    let in_dialect = |dialect: &Dialect| {
        let message = regex(dialect.message);
        let read = |(test, at, body): (&str, usize, Vec<&str>)| {
            // Go names only a file, and its package further down.
            let package = lines[at..]
                .iter()
                .find_map(|line| line.strip_prefix("FAIL\t")?.split_whitespace().next())
                .unwrap_or_default();
            let located =
                body.iter().copied().chain([test]).flat_map(|line| place.captures_iter(line)).find_map(|found| {
                    let (file, line) = (found.get(1).or(found.get(3))?, found.get(2).or(found.get(4))?);
                    Some((files.resolve(file.as_str(), package)?, line.as_str().parse().ok()?))
                });
            let (file, line) = located.unzip();
            Failure {
                test: files.shorten(test),
                file,
                line,
                message: gist(&body, &message).iter().map(|line| files.shorten(line)).collect(),
            }
        };
        let mut found: Vec<_> = sections(lines, dialect).into_iter().map(read).collect();
        // A test fails along with its subtest.
        let parents: Vec<_> =
            found.iter().filter_map(|failure| Some(failure.test.rsplit_once('/')?.0.to_owned())).collect();
        found.retain(|failure| failure.file.is_some() || !parents.contains(&failure.test));
        found
    };
    // A line may only look like a heading. A dialect is believed if it also finds a place in the tree.
    let is_located = |failure: &Failure| failure.file.is_some();
    let mut failures: Vec<_> =
        DIALECTS.iter().map(in_dialect).filter(|found| found.iter().any(is_located)).flatten().collect();
    if failures.is_empty() {
        failures = in_dialect(&COMPILER).into_iter().filter(is_located).collect();
    }
    if failures.is_empty() {
        failures = in_dialect(&PYTEST_SUMMARY);
    }
    let mut seen = std::collections::HashSet::new();
    failures.retain(|failure| seen.insert((failure.test.clone(), failure.file.clone(), failure.line)));
    failures
}

/// The few lines of a test's output that say what went wrong.
fn gist(body: &[&str], message: &Regex) -> Vec<String> {
    // A Rust test's own prints come before its panic.
    let start = body.iter().rposition(|line| line.contains("panicked at ")).map_or(0, |panic| panic + 1);
    let is_trace = |line: &str| line.trim_start().starts_with("note: run with") || line.contains("stack backtrace:");
    let mut said = Vec::new();
    for (at, line) in body.iter().enumerate().skip(start).take_while(|(_, line)| !is_trace(line)) {
        // TAP may put a value on the next line.
        let line = line
            .strip_suffix("|-")
            .zip(body.get(at + 1))
            .map_or((*line).to_owned(), |(key, value)| format!("{key}{}", value.trim()));
        said.extend(
            message
                .captures(&line)
                .map(|found| found.iter().skip(1).flatten().map(|part| part.as_str()).collect::<String>()),
        );
    }
    said.retain(|line| !line.is_empty());
    // Python names an error after the code at fault.
    if said.first().is_some_and(|first| first.starts_with("File \"")) {
        said.drain(1..said.len().saturating_sub(1).max(1));
    }
    said.truncate(3);
    said
}

/// Each failed test, with the position of its heading and its lines.
fn sections<'a>(lines: &'a [String], dialect: &Dialect) -> Vec<(&'a str, usize, Vec<&'a str>)> {
    const MOST: usize = 200;
    let (failed, started, end) = (regex(dialect.failed), regex(dialect.started), regex(dialect.end));
    let mut sections: Vec<(&str, usize, Vec<&str>)> = Vec::new();
    let mut pending: HashMap<&str, Vec<&str>> = HashMap::new();
    let (mut in_failed, mut in_started) = (false, None);
    let name = |pattern: &Regex, line: &'a str| Some(pattern.captures(line)?.get(1)?.as_str());
    for (at, line) in lines.iter().enumerate() {
        if let Some(test) = name(&failed, line).filter(|test| *test != "Console") {
            if sections.len() == MOST {
                break;
            }
            sections.push((test, at, pending.remove(test).unwrap_or_default()));
            (in_failed, in_started) = (true, None);
        } else if let Some(test) = name(&started, line) {
            (in_failed, in_started) = (false, Some(test));
        } else if end.is_match(line) {
            (in_failed, in_started) = (false, None);
        } else if let Some(test) = in_started {
            pending.entry(test).or_default().push(line);
        } else if let Some(section) = sections.last_mut().filter(|_| in_failed) {
            section.2.push(line);
        }
    }
    // A closing summary names the tests again, with nothing under them.
    let told: Vec<_> = sections.iter().filter(|section| section.2.len() > 1).map(|section| section.0).collect();
    sections.retain(|section| section.2.len() > 1 || !told.contains(&section.0));
    sections
}

impl<'a> Files<'a> {
    pub fn new(root: &'a Path, paths: impl Iterator<Item = &'a Path>) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        paths.for_each(|path| by_name.entry(path.file_name()).or_default().push(path));
        Self { root, by_name }
    }

    /// A path may be relative to whatever folder the command changed to.
    fn resolve(&self, named: &str, package: &str) -> Option<String> {
        let named = Path::new(named).strip_prefix(self.root).unwrap_or(Path::new(named.trim_start_matches("./")));
        let files = self.by_name.get(&named.file_name())?.iter().copied();
        let in_package = |path: &Path| {
            path.parent()
                .filter(|folder| Path::new(package).ends_with(folder))
                .map(|folder| folder.components().count())
        };
        let mut candidates: Vec<_> =
            files.filter(|path| path.ends_with(named)).map(|path| ((in_package(path), path == named), path)).collect();
        candidates.sort();
        match candidates[..] {
            [.., (second, _), (best, _)] if second == best => None,
            [.., (_, path)] => Some(path.to_string_lossy().into_owned()),
            [] => None,
        }
    }

    /// The line with the checkout's paths made relative, cut to a readable length.
    pub fn shorten(&self, line: &str) -> String {
        let root = self.root.to_string_lossy();
        let line = line.replace(&format!("file://{root}/"), "").replace(&format!("{root}/"), "").replace(&*root, ".");
        console::truncate_str(&line.chars().take(1000).collect::<String>(), 200, "...").into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_logs_name_only_files_of_the_tree() {
        let log = "---- a stdout ----\nthread 'a' panicked at /c/src/a.rs:1:2:\nno\nfailures:\n___ test_b ___\nE   File \"b.py\", line 2\nE  x\n  ● c\n    at (src/a.rs:3:4)\n\
                   === RUN T/u\n    a.rs:5: no\n--- FAIL: T/u\nFAIL\tm/src\nnot ok 1 d\n  expected: |-\nerror: e\n --> b.py:6\n";
        let paths = ["src/a.rs", "b.py"];
        crate::fuzz::run(&[&log.repeat(4)], |text| {
            let lines = super::super::plain_lines(&super::super::log::searchable(text.as_bytes()));
            let found = find(&lines, &Files::new(Path::new("/c"), paths.iter().map(Path::new)));
            assert!(found.iter().flat_map(|failure| &failure.file).all(|file| paths.contains(&file.as_str())));
        });
    }
}
