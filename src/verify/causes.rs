//! Spots when a check failed for want of something that only the working tree or the caller's shell has.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;

use crate::git::as_path;

/// Something that the shadow checkout lacks, named by the policy key that would supply it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "key", content = "name", rename_all = "snake_case")]
pub enum Lack {
    /// A program or a package.
    Setup(String),
    /// An ignored file.
    Copy(String),
    /// A variable.
    PassEnv(String),
    /// A path outside the check's `inputs`.
    Inputs(String),
}

pub struct Clues<'a> {
    /// The command and its output.
    pub text: &'a str,
    pub checkout: &'a Path,
    pub work_tree: Option<&'a Path>,
    /// Folders have a closing slash.
    pub ignored: &'a [PathBuf],
    pub left_out: &'a [Vec<u8>],
    pub withheld: &'a [&'a str],
}

const DEPENDENCY_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "vendor"];
const CACHES: [&str; 5] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "target"];
/// Tools name these in passing.
const CHATTER: [&str; 6] = ["RUST_BACKTRACE", "PWD", "OLDPWD", "SHLVL", "SHELL", "DEBUG"];

pub fn lacks(clues: &Clues<'_>) -> Vec<Lack> {
    let split = |keeps: &'static str| {
        clues.text.split(move |c: char| !c.is_alphanumeric() && !keeps.contains(c)).filter(|word| !word.is_empty())
    };
    let names: HashSet<&str> = split("_").collect();
    let paths: HashSet<&str> = split("_-./@+").map(|word| word.trim_end_matches('.')).collect();
    let missing_program = Regex::new(
        r#"(?m)([\w.+-]+): (?:command )?not found$|No module named '?([\w.]+)|Cannot find (?:module|package) ['"]([^'"]+)"#,
    );
    let missing: Vec<&str> = missing_program
        .iter()
        .flat_map(|pattern| pattern.captures_iter(clues.text))
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()))
        .collect();

    let is_named = |path: &Path| {
        let (text, name) = (path.to_string_lossy(), path.file_name().unwrap_or_default().to_string_lossy());
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if text.ends_with('/') {
            paths
                .iter()
                .any(|word| word.trim_start_matches("./").starts_with(&*text) || word.contains(&format!("/{text}")))
        } else {
            paths.iter().any(|word| word.rsplit('/').next() == Some(&name))
                || missing.iter().any(|module| module.rsplit(['/', '.']).next() == Some(&stem))
        }
    };
    let defines_a_named_variable = |path: &Path| {
        let is_env_file = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".env"));
        let content = clues
            .work_tree
            .filter(|_| is_env_file)
            .and_then(|top| std::fs::read_to_string(top.join(path)).ok())
            .unwrap_or_default();
        content
            .lines()
            .filter_map(|line| line.trim_start_matches("export ").split_once('='))
            .any(|(name, _)| name.len() > 2 && names.contains(name.trim()))
    };

    let mut lacks = Vec::new();
    for path in clues
        .ignored
        .iter()
        .take(2000)
        .filter(|path| !clues.checkout.join(path).exists() && !CACHES.iter().any(|cache| path.ends_with(cache)))
    {
        if is_named(path) || defines_a_named_variable(path) {
            let is_dependency = DEPENDENCY_FOLDERS.iter().any(|folder| path.ends_with(folder));
            let name = path.to_string_lossy().trim_end_matches('/').to_owned();
            lacks.push(if is_dependency { Lack::Setup(name) } else { Lack::Copy(name) });
        }
    }
    let outside = clues.left_out.iter().take(2000).map(|path| as_path(path)).filter(|path| is_named(path));
    lacks.extend(outside.map(|path| Lack::Inputs(path.to_string_lossy().into_owned())));
    if lacks.is_empty() {
        lacks.extend(
            missing.iter().find(|name| !name.starts_with(['.', '/'])).map(|name| Lack::Setup((*name).to_owned())),
        );
    }
    let variables =
        clues.withheld.iter().filter(|name| name.len() > 2 && names.contains(**name) && !CHATTER.contains(name));
    lacks.extend(variables.map(|name| Lack::PassEnv((*name).to_owned())));
    lacks.truncate(3);
    lacks
}
