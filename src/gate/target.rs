//! What is judged: a commit, the commits of a range, or the working tree.

use crate::base::error::{Error, Result};
use crate::base::id::{CommitId, TreeId};
use crate::git::Repo;
use crate::git::snapshot::Snapshot;

/// A commit, or the working tree as the commit that it would become.
#[derive(Clone, Debug)]
pub struct Target {
    pub commit: Option<CommitId>,
    pub tree: TreeId,
    pub parents: Vec<CommitId>,
}

impl Target {
    pub fn of_commit(repo: &Repo, id: CommitId) -> Result<Self> {
        repo.fetch_promised_policy(id)?;
        let commit = repo.objects.commit(id)?;
        Ok(Self { commit: Some(id), tree: commit.tree, parents: commit.parents })
    }

    pub fn of_snapshot(snapshot: &Snapshot) -> Self {
        Self { commit: None, tree: snapshot.tree, parents: snapshot.parents.clone() }
    }

    /// One commit, or those of `A..B` with parents first.
    pub fn named(repo: &Repo, revision: &str) -> Result<Vec<Self>> {
        let Some((from, to)) = split_range(revision) else {
            return Ok(vec![Self::of_commit(repo, repo.resolve(revision)?)?]);
        };
        if to.starts_with('.') {
            return Err(Error::usage(format!("`{revision}` is not a range of one line of work"))
                .hint("write A..B, with two dots"));
        }
        let (start, end) = (repo.resolve(or_head(from))?, repo.resolve(or_head(to))?);
        let commits = repo.commits_beyond(&[end], &[start.0])?;
        // Calling nothing verified would turn a reversed range into a pass.
        if commits.is_empty() {
            return Err(Error::usage(format!("the range `{revision}` holds no commit"))
                .hint("A..B means the commits that B has and A has not"));
        }
        let edge = repo.shallow_edge();
        if commits.iter().any(|commit| edge.contains(commit)) {
            return Err(too_shallow(&format!("the start of `{revision}`")));
        }
        commits.into_iter().map(|id| Self::of_commit(repo, id)).collect()
    }

    /// The commits from which its history starts.
    pub fn tips(&self) -> Vec<CommitId> {
        match self.commit {
            Some(commit) => vec![commit],
            None => self.parents.clone(),
        }
    }

    /// What the debug log calls it.
    pub(super) fn describe(&self) -> String {
        match self.commit {
            Some(commit) => format!("commit {}", commit.short()),
            None => format!("working tree {}", self.tree.short()),
        }
    }
}

fn split_range(revision: &str) -> Option<(&str, &str)> {
    // In `:/TEXT` and `REV^{/TEXT}`, dots are part of the text to search for.
    let is_search = revision.contains(":/") || revision.contains("^{/");
    if is_search { None } else { revision.split_once("..") }
}

fn or_head(end_of_range: &str) -> &str {
    if end_of_range.is_empty() { "HEAD" } else { end_of_range }
}

pub(super) fn too_shallow(lacking: &str) -> Error {
    Error::git(format!("cannot judge: this shallow clone lacks {lacking}")).hint("run `git fetch --unshallow`")
}
