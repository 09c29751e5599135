//! A repository and its folders.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::command::Git;
use super::config::Config;
use super::objects::Objects;
use super::shared_ssh::SharedSsh;
use crate::base::error::{Context, Error, Result};
use crate::base::id::BlobId;
use crate::os::paths::as_path;

/// A larger blob is read by git, since gix is given a limit on what it may allocate.
const LARGEST_BLOB_FOR_GIX: u64 = 32 << 20;

/// Clone it for each thread.
#[derive(Clone)]
pub struct Repo {
    pub git_dir: PathBuf,
    /// Shared by all linked worktrees.
    pub common_dir: PathBuf,
    /// `None` in a bare repository.
    pub work_tree: Option<PathBuf>,
    pub objects: Objects,
    pub(super) index: PathBuf,
    pub(super) config: Config,
    pub(super) ssh: Arc<OnceLock<Option<SharedSsh>>>,
    pub(super) variables: CallersVariables,
}

/// What becomes of `GIT_DIR` and its like in the caller's environment.
#[derive(Clone, Copy)]
pub(super) enum CallersVariables {
    /// They speak of this repository.
    Kept,
    /// They speak of another, as when this one is a submodule.
    Removed,
}

impl Repo {
    /// Where git runs: the top of the working tree, or else the git folder.
    pub(super) fn working_folder(&self) -> &Path {
        self.work_tree.as_ref().unwrap_or(&self.git_dir)
    }

    /// A git command at the top of this repository.
    pub(super) fn git(&self) -> Git {
        let git = match self.variables {
            CallersVariables::Kept => Git::new().dir(self.working_folder()),
            CallersVariables::Removed => Git::inside(self.working_folder()),
        };
        // A hook's own variables may be relative to another folder, so these are set anew.
        let git = git.env("GIT_DIR", &self.git_dir).env("GIT_INDEX_FILE", &self.index);
        match &self.work_tree {
            Some(work_tree) => git.env("GIT_WORK_TREE", work_tree),
            None => git,
        }
    }

    /// The top folder of the working tree, for a command that needs one.
    pub fn top(&self) -> Result<&Path> {
        self.work_tree.as_deref().ok_or_else(|| {
            Error::usage("there is no working tree here").hint("change to the working tree, or name a commit")
        })
    }

    /// What a clone's folder would be called.
    pub fn name(&self) -> &OsStr {
        let folder = self.common_dir.iter().rfind(|part| !matches!(part.to_str(), Some(".git" | ".bare" | "/")));
        let name = folder.map_or(&b"repository"[..], OsStr::as_encoded_bytes);
        as_path(name.strip_suffix(b".git").unwrap_or(name)).as_os_str()
    }

    /// A blob of any size in one of the stores of `objects`, which itself refuses to read a huge one.
    pub fn whole_blob(&self, objects: &Objects, id: BlobId) -> Result<Vec<u8>> {
        if let Some(bytes) = objects.blob(id, LARGEST_BLOB_FOR_GIX)? {
            return Ok(bytes);
        }
        let stores = std::env::join_paths(objects.folders()).context("cannot name the object stores")?;
        self.git().env("GIT_ALTERNATE_OBJECT_DIRECTORIES", stores).args(["cat-file", "blob", &id.to_string()]).bytes()
    }

    pub fn git_version() -> Result<String> {
        Ok(Git::new().args(["version"]).text()?.trim_start_matches("git version ").to_owned())
    }
}
