//! Finds the label that a tool which runs several programs at once puts before each one's lines.

use std::collections::HashSet;

const LONGEST: usize = 120;
const MOST_ANNOUNCED: usize = 10_000;
/// These look like labels, but one program prints them all.
const LOG_LEVELS: &[&str] = &["INFO", "WARN", "WARNING", "ERROR", "DEBUG"];

#[derive(Default)]
pub struct Prefixes {
    /// Labels that look like prose, and are believed because the tool has said that it runs them.
    announced: HashSet<String>,
}

impl Prefixes {
    /// The length of the line's prefix, without the space after it.
    pub fn find(&mut self, line: &str) -> Option<usize> {
        let (first, rest) = split_word(line)?;
        let is_label = match first.strip_suffix(':') {
            Some(label) => is_bracketed(label) || is_turbo_task(label) || self.is_lerna_package(first, rest),
            None => is_bracketed(first),
        };
        if is_label {
            return Some(first.len());
        }
        // docker compose: `web-1  | `
        let padded = rest.trim_ascii_start();
        if (padded == "|" || padded.starts_with("| ")) && first.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return Some(line.len() - padded.len() + 1);
        }
        // pnpm: `packages/a test$ jest`, and then `packages/a test: `
        let (second, _) = split_word(rest)?;
        let label = line.get(..first.len() + 1 + second.len())?;
        if let Some(label) = label.strip_suffix('$') {
            self.announce(format!("{label}:"));
        }
        (label.ends_with(':') && (first.contains('/') || self.announced.contains(label))).then_some(label.len())
    }

    /// `a: `, whose first line is the package manager's banner.
    fn is_lerna_package(&mut self, label: &str, rest: &str) -> bool {
        if rest.starts_with("> ") || rest.starts_with("$ ") || rest.starts_with("yarn run v") {
            self.announce(label.to_owned());
        }
        label.starts_with('@') || self.announced.contains(label)
    }

    fn announce(&mut self, label: String) {
        if self.announced.len() < MOST_ANNOUNCED {
            self.announced.insert(label);
        }
    }
}

fn split_word(text: &str) -> Option<(&str, &str)> {
    match text.bytes().take(LONGEST).position(|byte| byte == b' ') {
        Some(0) => None,
        Some(space) => Some((&text[..space], &text[space + 1..])),
        None => (text.len() < LONGEST).then_some((text, "")),
    }
}

/// concurrently's `[0]` and yarn's `[name]`, but no time of day or count such as `[1/4]`.
fn is_bracketed(label: &str) -> bool {
    let Some(name) = label.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else { return false };
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        return name.bytes().all(|byte| byte.is_ascii_digit());
    }
    !LOG_LEVELS.contains(&name)
}

/// `package:task`, but no `file:line` or `module::item`.
fn is_turbo_task(label: &str) -> bool {
    label.split_once(':').is_some_and(|(_, task)| task.starts_with(|c: char| c.is_ascii_alphabetic()))
}
