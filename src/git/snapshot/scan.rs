//! Having git look through the working tree.
//!
//! `git status` would look at the tracked files first, and then search for untracked ones on a single thread. So that
//! search is left to a `git ls-files`, which runs meanwhile.

use std::path::Path;

use super::scratch::Scratch;
use crate::base::error::Result;
use crate::git::command::{Git, Running, records};
use crate::git::repo::Repo;
use crate::os::{access, clock, metadata};

/// A scan that is under way. It takes longer than all else, so it may start before the repository is open.
pub struct Scan {
    pub(super) scratch: Scratch,
    pub(super) search: Search,
}

pub(super) struct Search {
    /// In seconds since 1970.
    started: f64,
    tracked: Running,
    untracked: Running,
}

impl Scan {
    /// Of the repository that [`Repo::open`] finds.
    pub fn start_here() -> Result<Self> {
        Self::start(Git::new, &std::env::temp_dir())
    }

    /// Of the repository that [`Repo::open_at`] finds.
    pub fn start_at(top: &Path) -> Result<Self> {
        Self::start(|| Git::inside(top), &std::env::temp_dir())
    }

    pub(super) fn start(git: impl Fn() -> Git, temp: &Path) -> Result<Self> {
        let scratch = Scratch::create(temp)?;
        let started = clock::seconds();
        let tracked = status(git(), &scratch).arg("--untracked-files=no").start()?;
        let untracked = scanning(git(), &scratch)
            .args(["ls-files", "-z", "--others", "--exclude-standard", "--sparse", "--full-name", ":/"])
            .start()?;
        Ok(Self { scratch, search: Search { started, tracked, untracked } })
    }
}

impl Search {
    /// What `git status --porcelain=v2 -z` prints, with all untracked files.
    pub fn finish(self, repo: &Repo, scratch: &Scratch) -> Result<Vec<u8>> {
        // Both are waited for before either's error is returned.
        let untracked = self.untracked.bytes();
        let mut listing = self.tracked.bytes()?;
        // If the two have read different indexes, a file that was added in between is in neither's list.
        if may_have_changed(&repo.index, self.started) {
            return status(repo.git(), scratch).arg("--untracked-files=all").bytes();
        }
        for path in records(&untracked?) {
            listing.extend([b"? ", path, b"\0"].concat());
        }
        Ok(listing)
    }
}

fn may_have_changed(file: &Path, since: f64) -> bool {
    !file.metadata().is_ok_and(|meta| metadata::changed_at(&meta) + access::TICK.as_secs_f64() < since)
}

fn scanning(git: Git, scratch: &Scratch) -> Git {
    scratch.confine(git).set("sparse.expectFilesOutsideOfPatterns=false")
}

/// With `-z`, paths start at the top of the working tree, wherever git is started.
fn status(git: Git, scratch: &Scratch) -> Git {
    scanning(git, scratch)
        .args(["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"])
        .arg("--ignore-submodules=dirty")
}
