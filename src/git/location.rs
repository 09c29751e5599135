//! Where a repository's folders are.
//!
//! For a plain `.git` folder the configuration also shows where the repository is, which spares a git process.
//! For any other layout `git rev-parse` is asked.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use gix::hash::Kind as HashKind;

use super::command::{Git, complaint};
use super::config::Config;
use crate::base::error::{Context, Error, Result};
use crate::base::id::Id;
use crate::os::paths::{as_bytes, as_path};

/// With one of these, git may take some part of the repository from elsewhere.
const REDIRECTING_VARIABLES: [&str; 7] = [
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
];

pub(super) struct Location {
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    pub work_tree: Option<PathBuf>,
    pub store: PathBuf,
    pub index: PathBuf,
    pub hash: HashKind,
}

impl Location {
    /// What git would find from this folder if its layout is plain. Only its configuration makes that certain.
    pub fn guess(folder: &Path) -> Option<Self> {
        if REDIRECTING_VARIABLES.iter().any(|name| std::env::var_os(name).is_some()) {
            return None;
        }
        let folder = folder.canonicalize().ok()?;
        let top = folder.ancestors().find(|top| top.join(".git").symlink_metadata().is_ok())?;
        let git_dir = top.join(".git");
        let (store, index) = (git_dir.join("objects"), git_dir.join("index"));
        let is_plain = [&git_dir, &store, &index].iter().all(|path| !path.is_symlink())
            && !as_bytes(top).contains(&b'\n')
            && !git_dir.join("commondir").exists()
            // Nothing is read of another user's before git has said that it is trusted.
            && gix::sec::identity::is_path_owned_by_current_user(&git_dir).unwrap_or(false)
            && is_whole(&git_dir);
        let work_tree = Some(top.to_owned());
        is_plain.then(|| Self { common_dir: git_dir.clone(), git_dir, work_tree, store, index, hash: HashKind::Sha1 })
    }

    /// Git reads `.git/config` under that name only if it has found a `.git` folder on its way up, and trusts it.
    pub fn is_guess_right(config: &Config) -> bool {
        config.is_of_plain_repository
            && config.all("core.bare").all(|value| value == "false")
            && ["core.worktree", "extensions.objectformat"].iter().all(|name| config.all(name).next().is_none())
    }

    /// `None` outside any repository.
    pub fn ask(git: Git, folder: &Path) -> Result<Option<Self>> {
        let found = git
            .args(["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"])
            .args(["--git-path", "objects", "--git-path", "index", "--show-object-format", "--show-cdup"])
            .output()?;
        if !found.status.success() {
            return absent_or_refused(&found);
        }
        let lines: Vec<_> = found.stdout.strip_suffix(b"\n").unwrap_or_default().split(|byte| *byte == b'\n').collect();
        let [git_dir, common_dir, store, index, format @ (b"sha1" | b"sha256"), way_up @ ..] = lines.as_slice() else {
            return Err(Error::git("cannot make out where this repository is")
                .hint("use git 2.39 or later, and a path without line breaks"));
        };
        let work_tree = match way_up.first() {
            Some(way_up) => Some(folder.join(as_path(way_up)).canonicalize().context("cannot find the working tree")?),
            None => None,
        };
        Ok(Some(Self {
            git_dir: as_path(git_dir).to_owned(),
            common_dir: as_path(common_dir).to_owned(),
            work_tree,
            store: as_path(store).to_owned(),
            index: as_path(index).to_owned(),
            hash: if *format == b"sha256" { HashKind::Sha256 } else { HashKind::Sha1 },
        }))
    }
}

/// Git passes over any other `.git` folder, and goes on to the repository around it.
fn is_whole(git_dir: &Path) -> bool {
    let head = git_dir.join("HEAD");
    let is_valid = |head: String| head.starts_with("ref: refs/") || Id::from_hex(head.trim_end()).is_some();
    ["objects", "refs"].iter().all(|folder| git_dir.join(folder).is_dir())
        && head.symlink_metadata().is_ok_and(|meta| meta.is_file())
        && fs::read_to_string(head).is_ok_and(is_valid)
}

/// Why `git rev-parse` failed: either there is no repository, or there is one that git will not use.
fn absent_or_refused(output: &Output) -> Result<Option<Location>> {
    let complaint = complaint(output);
    let (cause, advice) = complaint.split_once("; ").unwrap_or((&complaint, "see that `git status` works here"));
    if cause.starts_with("not a git repository (or any") {
        return Ok(None);
    }
    if cause.contains("safe.bareRepository") {
        return Err(Error::git(cause).hint("if it is your own, name it: `git --git-dir=PATH shadow ...`"));
    }
    Err(Error::git(cause).hint(advice.replace(":; ", ": ")))
}
