//! The base's code with today's tests laid over it. A test that shows a fix must fail there.

use std::path::Path;

use crate::error::{Error, Result};
use crate::git::{Change, Repo, as_path};
use crate::id::TreeId;
use crate::policy::{FILE, Patterns};
use crate::review::syntax::rust::test_items;
use crate::review::{paths, text_of};

/// `also` are further paths to take from today's tree, and `named` the words of the command.
pub fn of(repo: &Repo, base: TreeId, today: TreeId, also: &Patterns, named: &[String]) -> Result<TreeId> {
    let mut edits = Vec::new();
    for change in repo.objects.diff(base, today, usize::MAX)? {
        let path = String::from_utf8_lossy(&change.path);
        // A command would fail for want of its own script, whatever the code.
        let is_new_script = change.old.is_none()
            && named.iter().any(|word| word.trim_start_matches("./").split("::").next() == Some(&path));
        // Part of a fix, laid over the base, could break what the tests alone would not.
        let is_old_code = change.old.is_some() && paths::language(&path).is_some() && !paths::is_test(&path);
        if is_old_code && also.matches(as_path(&change.path)) && !is_run(&path, named) {
            let error = Error::new(format!("--test names {path}, which may be part of the fix"));
            return Err(error.hint("if it is a test, name it or its folder in the command too"));
        }
        if paths::is_test(&path) || also.matches(as_path(&change.path)) || is_new_script {
            edits.push((change.path, change.new));
        } else if let Some(((kind, _), text)) = change.old.zip(with_todays_tests(repo, &change)?) {
            edits.push((change.path, Some((kind, repo.objects.stage_blob(text.into_bytes())?.0))));
        }
    }
    repo.objects.edit(base, &edits.into_iter().collect())
}

fn is_run(path: &str, words: &[String]) -> bool {
    let mut named = words.iter().filter_map(|word| word.trim_start_matches("./").split("::").next());
    named.any(|word| !word.is_empty() && Path::new(path).starts_with(word))
}

/// Rust keeps tests inside source files, so those are joined: the base's code, then today's test items.
fn with_todays_tests(repo: &Repo, change: &Change) -> Result<Option<String>> {
    if !change.path.ends_with(b".rs") || change.old.is_none() || change.new.is_none() {
        return Ok(None);
    }
    let [(code, old_tests), (_, tests)] = sides(repo, change)?;
    Ok((old_tests != tests).then(|| format!("{code}\n{tests}")))
}

/// The code and the tests of a Rust file, before and after.
fn sides(repo: &Repo, change: &Change) -> Result<[(String, String); 2]> {
    let split = |mut code: String| {
        let mut tests = String::new();
        for item in test_items(&code).into_iter().rev() {
            tests = format!("{}\n{tests}", code.drain(item).as_str());
        }
        (code, tests)
    };
    Ok([split(text_of(repo, &change.path, change.old)?), split(text_of(repo, &change.path, change.new)?)])
}

/// Whether nothing but tests, prose and the policy differs from the base.
pub fn has_code_of_base(repo: &Repo, base: TreeId, today: TreeId) -> Result<bool> {
    for change in repo.objects.diff(base, today, usize::MAX)? {
        let path = String::from_utf8_lossy(&change.path);
        let has_same_code = || {
            Ok::<_, Error>(sides(repo, &change)?.map(|(code, _)| code.split_whitespace().collect::<String>()))
                .map(|[old, new]| old == new)
        };
        if !(paths::is_test(&path)
            || paths::is_prose(&path)
            || [FILE, ".gitignore"].contains(&&*path)
            || (path.ends_with(".rs") && has_same_code()?))
        {
            return Ok(false);
        }
    }
    Ok(true)
}
