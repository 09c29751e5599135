//! The little of Markdown that a loop's files use, read as people write it: any line ends, letter case, emphasis and
//! list marks. Comments and fenced code say nothing. It goes by lines, so that a row can be added in place.

pub struct Page {
    /// One for each line of the file, blank where that is a comment, code or front matter.
    lines: Vec<String>,
    front: Vec<(String, String)>,
}

/// In lower case, with single spaces and without emphasis.
pub fn plain(text: &str) -> String {
    text.replace(['`', '*'], "").split_whitespace().collect::<Vec<_>>().join(" ").trim_matches('_').to_lowercase()
}

/// The text of each code span.
pub fn code_spans(mut text: &str) -> Vec<&str> {
    let mut spans = Vec::new();
    while let Some(start) = text.find('`') {
        let rest = text[start..].trim_start_matches('`');
        let fence = &text[start..text.len() - rest.len()];
        let Some((span, after)) = rest.split_once(fence) else { break };
        spans.push(span.trim());
        text = after;
    }
    spans
}

fn heading(line: &str) -> Option<(usize, String)> {
    let title = line.trim_start().trim_start_matches('#');
    let level = line.trim_start().len() - title.len();
    (level > 0 && title.starts_with(char::is_whitespace))
        .then(|| (level, plain(title).trim_end_matches([' ', '#', ':']).to_owned()))
}

/// A list item's text.
pub fn item(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if numbered.len() < line.len() {
        numbered.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '+'])
    };
    rest.filter(|rest| rest.starts_with(char::is_whitespace)).map(str::trim)
}

/// What is in a checkbox, in lower case, and the text after it.
pub fn checkbox(line: &str) -> Option<(char, &str)> {
    let (mark, text) = item(line)?.strip_prefix('[')?.split_once(']')?;
    (mark.trim().chars().count() <= 1 && !text.starts_with('('))
        .then(|| (mark.trim().chars().next().unwrap_or(' ').to_ascii_lowercase(), text.trim()))
}

/// A table row's cells.
pub fn cells(line: &str) -> Option<Vec<String>> {
    let line = line.trim().replace("\\|", "\0");
    let inner = line.strip_prefix('|').unwrap_or(&line);
    let split = |text: &str| -> Vec<String> {
        text.strip_suffix('|').unwrap_or(text).split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
    };
    // People leave the pipe in a command unescaped.
    let protected = code_spans(inner)
        .into_iter()
        .fold(inner.to_owned(), |text, span| text.replacen(span, &span.replace('|', "\0"), 1));
    line.contains('|').then(|| Some(split(inner)).filter(|cells| cells.len() <= 4).unwrap_or_else(|| split(&protected)))
}

impl Page {
    pub fn parse(text: &str) -> Self {
        let mut lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().map(str::to_owned).collect();
        let mut front = Vec::new();
        let start = lines.iter().position(|line| !line.trim().is_empty()).filter(|start| lines[*start].trim() == "---");
        if let Some(end) = start.and_then(|start| (start + 1..lines.len()).find(|at| lines[*at].trim() == "---")) {
            for line in lines[..=end].iter_mut().map(std::mem::take) {
                let value = |value: &str| {
                    value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']).to_owned()
                };
                front.extend(line.split_once(':').map(|(key, rest)| (plain(key), value(rest))));
            }
        }
        let (mut in_comment, mut in_fence) = (false, false);
        for line in &mut lines {
            let is_fence = !in_comment && ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
            in_fence ^= is_fence;
            let (whole, mut at) = (std::mem::take(line), 0);
            while at < whole.len() && !in_fence && !is_fence {
                let sign = if in_comment { "-->" } else { "<!--" };
                // A command in backticks may hold anything.
                let is_code = |found: usize| {
                    code_spans(&whole)
                        .iter()
                        .any(|span| span.as_bytes().as_ptr_range().contains(&whole[found..].as_ptr()))
                };
                let found = whole[at..]
                    .match_indices(sign)
                    .map(|(found, _)| at + found)
                    .find(|found| in_comment || !is_code(*found));
                line.push_str(if in_comment { "" } else { &whole[at..found.unwrap_or(whole.len())] });
                at = found.map_or(whole.len(), |found| found + sign.len());
                in_comment ^= found.is_some();
            }
        }
        Self { lines, front }
    }

    pub fn front(&self, key: &str) -> Option<&str> {
        self.front.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    pub fn has_front(&self) -> bool {
        !self.front.is_empty()
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(String::as_str)
    }

    /// The numbers of the lines under a level-two heading.
    pub fn range(&self, title: &str) -> Option<std::ops::Range<usize>> {
        let is_it = |found: &str| {
            found
                .trim_start_matches(|c: char| !c.is_alphabetic())
                .replace('-', " ")
                .strip_prefix(&plain(title).replace('-', " "))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
        };
        let start = 1 + self
            .lines()
            .position(|line| heading(line).is_some_and(|(level, found)| level == 2 && is_it(&found)))?;
        Some(
            start
                ..(start..self.lines.len())
                    .find(|at| heading(&self.lines[*at]).is_some_and(|(level, _)| level <= 2))
                    .unwrap_or(self.lines.len()),
        )
    }

    /// A section's lines that say something.
    pub fn section(&self, title: &str) -> impl Iterator<Item = &str> {
        self.lines[self.range(title).unwrap_or(0..0)].iter().map(String::as_str).filter(|line| !line.trim().is_empty())
    }

    /// A section's first word, as in a status or a verdict.
    pub fn word(&self, title: &str) -> Option<String> {
        let line = self.section(title).next()?;
        let text = plain(item(line).unwrap_or(line)).replace("in progress", "in-progress").replace('_', "-");
        text.split(|c: char| !c.is_alphanumeric() && c != '-').find(|word| !word.is_empty()).map(str::to_owned)
    }

    /// Where a new row goes: after the last one in the section.
    pub fn end_of_table(&self, title: &str) -> Option<usize> {
        self.range(title)?.rfind(|at| self.lines[*at].trim_start().starts_with('|')).map(|at| at + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_pages_keep_their_line_numbers() {
        crate::fuzz::run(
            &[
                include_str!("templates/LOOP.md"),
                "---\na: b\n---\n## Plan\n1. [x] é <!-- a\n-->\n| `a|b` | \\| | ``c`` | d | e |\n```\n",
            ],
            |text| {
                let page = Page::parse(text);
                assert_eq!(page.lines().count(), text.trim_start_matches('\u{feff}').lines().count());
                assert!(page.lines().all(|line| cells(line).is_none_or(|cells| !cells.is_empty())
                    && checkbox(line).is_none_or(|(_, rest)| line.contains(rest))));
                assert!(page.word("Plan").is_none_or(|word| !word.is_empty()));
            },
        );
    }
}
