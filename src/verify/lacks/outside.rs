//! What a run may have missed beyond the repository's files: a folder beside it, history, or a variable.

use std::collections::HashSet;
use std::path::Path;

use regex::Regex;

use super::clues::{Clues, MIN_VARIABLE_LENGTH};
use super::lack::Lack;
use crate::git::trace::{Question, Topic};
use crate::model::policy::History;
use crate::os::paths::as_path;

/// Most shells have these, and tools and tests name them in passing.
const COMMON_VARIABLES: &str = "
    RUST_BACKTRACE PWD OLDPWD SHLVL SHELL DEBUG EDITOR VISUAL PAGER LESS MAIL HOSTNAME COLUMNS LINES TERM_PROGRAM
    GIT_EXEC_PATH VIRTUAL_ENV PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE
";
/// A line of source with one of these may read a variable.
const VARIABLE_SIGNS: [&str; 6] = ["env", "Env", "ENV", "$", "skip", "Skip"];
/// Files that may name a dependency by its path.
const MANIFESTS: [&str; 3] = ["package.json", "pyproject.toml", "requirements.txt"];
const MAX_SIBLINGS_PER_TEXT: usize = 1000;

/// `sources` is the text of the tests in question.
pub fn find(clues: &Clues<'_>, sources: &str) -> Vec<Lack> {
    let mut lacks = Vec::new();
    if let Some(path) = outside_path(clues, sources) {
        lacks.push(Lack::Outside(path));
    }
    if clues.history != Some(History::Commit)
        && let Some(question) = clues.questions.iter().find(|question| needs_real_history(question))
    {
        lacks.push(Lack::History(question.command.clone()));
    }
    lacks.extend(named_variables(clues, sources).into_iter().map(Lack::PassEnv));
    lacks
}

fn needs_real_history(question: &Question) -> bool {
    match question.topic {
        Topic::Tags => true,
        Topic::Revision | Topic::MergeBase => question.failed,
        _ => false,
    }
}

/// The withheld variables that the output or the tests name.
fn named_variables(clues: &Clues<'_>, sources: &str) -> Vec<String> {
    let source_lines = sources.lines().filter(|line| VARIABLE_SIGNS.iter().any(|sign| line.contains(sign)));
    let lines = clues.text.lines().chain(source_lines);
    let words: HashSet<_> = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    let named = clues.withheld.iter().copied().filter(|name| words.contains(name) && is_distinctive(name));
    named.map(str::to_owned).collect()
}

fn is_distinctive(variable: &str) -> bool {
    variable.len() >= MIN_VARIABLE_LENGTH && !COMMON_VARIABLES.split_ascii_whitespace().any(|common| common == variable)
}

/// The working tree if the output names it, or else a file or folder beside it that the run seems to have looked for.
fn outside_path(clues: &Clues<'_>, sources: &str) -> Option<String> {
    let work_tree = clues.repo.work_tree.as_deref()?;
    if clues.text.contains(&format!("{}/", work_tree.display())) {
        return Some(work_tree.to_string_lossy().into_owned());
    }
    // It matches `../name` and `"..", "name"`, and the same with the checkout's parent written out.
    let parent = regex::escape(&clues.checkout.parent()?.to_string_lossy());
    let sibling = Regex::new(&format!(r#"(?:\.\.|{parent})(?:/|["'], *["'])(\w[\w.-]*)"#)).ok()?;

    let mut names = sibling_names(&sibling, &clues.text);
    names.extend(sibling_names(&sibling, sources));
    // A dependency by path shows in the output under its name alone.
    let manifests: String = MANIFESTS.iter().map(|name| clues.read(clues.folder.join(name))).collect();
    names.extend(sibling_names(&sibling, &manifests).into_iter().filter(|name| clues.text.contains(name)));

    let name = names.into_iter().find(|name| is_only_beside(work_tree, name, clues))?;
    Some(format!("../{name}"))
}

fn sibling_names(sibling: &Regex, text: &str) -> Vec<String> {
    let matches = sibling.captures_iter(text).take(MAX_SIBLINGS_PER_TEXT);
    matches.map(|found| found[1].trim_end_matches('.').to_owned()).collect()
}

/// Whether something of this name lies beside the working tree, and nothing in the tree could be meant.
fn is_only_beside(work_tree: &Path, name: &str, clues: &Clues<'_>) -> bool {
    work_tree.with_file_name(name).exists()
        && !work_tree.ends_with(name)
        && !clues.layout.entries.iter().any(|(path, _)| as_path(path).ends_with(name))
}
