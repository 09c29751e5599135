//! The working tree's hash: the tree that `git add -A && git commit` would record, whatever `assume-unchanged` and
//! `skip-worktree` hide, and without the repository's other worktrees. It writes nothing in the repository.
//!
//! Git names what differs from HEAD (`scan`, `differences`), and the index what `git status` would not tell. Git hashes just
//! those files, in a scratch index and object store (`scratch`), and the results are laid over HEAD's tree. So the cost
//! is that of `git status`, and filters and attributes are git's own. `budget` bounds what is stored of a tree that is
//! kept for later.

mod budget;
mod differences;
mod scan;
mod scratch;

use std::path::{Path, PathBuf};
use std::time::Instant;

use gix::index::Entry;
use gix::index::entry::Flags;

use super::convert::from_gix;
use super::entry::Kind;
use super::index;
use super::repo::Repo;
use super::stand_in::write_alternates;
use crate::base::error::{Error, Result};
use crate::base::id::{CommitId, TreeId};
use crate::base::text;
use crate::os::paths::as_path;
use differences::{Differences, on_disk};
pub use scan::Scan;
use scan::Search;
use scratch::{Keep, Scratch};

const MOST_SUBMODULE_CHANGES: usize = 1000;

pub struct Snapshot {
    pub tree: TreeId,
    pub head: Option<CommitId>,
    /// The parents that a commit made now would have.
    pub parents: Vec<CommitId>,
    scratch: Scratch,
}

impl Snapshot {
    /// The hash alone. Of the files' content only the policy can be read afterwards.
    pub fn hash(repo: &Repo) -> Result<Self> {
        Self::take(repo, &std::env::temp_dir(), Keep::OnlyPolicy)
    }

    /// The same, from a scan of this repository that is under way.
    pub fn hash_after(scan: Scan, repo: &Repo) -> Result<Self> {
        Self::finish(scan, repo, Keep::OnlyPolicy)
    }

    /// Also keeps uncommitted content, in a private folder under `temp`, for as long as the snapshot lives.
    pub fn with_content(repo: &Repo, temp: &Path) -> Result<Self> {
        Self::take(repo, temp, Keep::AllContent)
    }

    /// The same, from a scan of this repository that is under way.
    pub fn with_content_after(scan: Scan, repo: &Repo, temp: &Path) -> Result<Self> {
        // It is about to be checked out.
        repo.preload_head_during(|| Self::finish_in(temp, scan, repo, Keep::AllContent))
    }

    /// Keeps the tree and its uncommitted content in a folder under `parent`, which [`Snapshot::kept_folder`] names.
    /// Nothing is kept of a tree that HEAD has. Files past the `budget` are hashed, and their content is left out.
    pub fn keep(scan: Scan, repo: &Repo, parent: &Path) -> Result<Self> {
        // What is kept is moved there at the end, so it must lie on the same file system.
        let mut snapshot = Self::finish_in(parent, scan, repo, Keep::WithinBudget)?;
        if snapshot.tree != repo.objects.tree_of(snapshot.head)? {
            snapshot.scratch.persist(repo, snapshot.tree, &Self::kept_folder(parent, snapshot.tree))?;
        }
        Ok(snapshot)
    }

    pub fn kept_folder(parent: &Path, tree: TreeId) -> PathBuf {
        parent.join(tree.to_string())
    }

    /// The object store in such a folder.
    pub fn store_in(kept_folder: &Path) -> PathBuf {
        kept_folder.join(scratch::STORE)
    }

    /// The store that holds the uncommitted content.
    pub fn store(&self) -> PathBuf {
        self.scratch.store()
    }

    fn take(repo: &Repo, temp: &Path, keep: Keep) -> Result<Self> {
        Self::finish(Scan::start(|| repo.git(), temp)?, repo, keep)
    }

    /// Stores what it keeps under `temp`, and not in the scan's own folder.
    fn finish_in(temp: &Path, scan: Scan, repo: &Repo, keep: Keep) -> Result<Self> {
        let Scan { scratch: _in_use_by_search, search } = scan;
        Self::finish(Scan { scratch: Scratch::create(temp)?, search }, repo, keep)
    }

    fn finish(Scan { scratch, search }: Scan, repo: &Repo, keep: Keep) -> Result<Self> {
        let start = Instant::now();
        let mut differences = find_differences(repo, search, &scratch)?;
        if keep == Keep::AllContent || differences.to_hash.keys().any(|path| keep.may_store(path)) {
            let mut stores = repo.objects.folders().to_vec();
            if keep == Keep::WithinBudget {
                // Git does not store what an alternate has, and no kept tree may depend on another, which may be pruned.
                stores.retain(|store| !scratch.is_beside(store));
            }
            write_alternates(&scratch.store(), &stores)?;
        }
        let committed = repo.objects.tree_of(differences.head)?;
        if !differences.to_hash.is_empty() {
            scratch.hash_files(repo, &mut differences, keep)?;
        }
        let Differences { head, edits, .. } = differences;
        let tree = repo.objects.edit(committed, &edits)?;
        tracing::debug!(took = ?start.elapsed(), "the working tree hashes to {}", tree.short());

        let mut parents = Vec::from_iter(head);
        parents.extend(repo.merge_heads());
        Ok(Self { tree, head, parents, scratch })
    }
}

fn find_differences(repo: &Repo, search: Search, scratch: &Scratch) -> Result<Differences> {
    let top = repo.top()?;
    // The index is read while git runs, but git's own error says more.
    let index = index::read(&repo.index, &repo.objects).map(only_hidden_from_status);
    let mut differences = Differences::from_status(&search.finish(repo, scratch)?, repo, top)?;
    add_hidden_from_status(&mut differences, &index?, repo, top)?;
    Ok(differences)
}

/// What `git status` does not look at: files flagged `assume-unchanged` or `skip-worktree`, and inside submodules.
fn only_hidden_from_status(index: gix::index::File) -> Vec<(Vec<u8>, Entry)> {
    let is_hidden = |entry: &&Entry| {
        entry.flags.intersects(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE) || entry.mode.is_submodule()
    };
    index.entries().iter().filter(is_hidden).map(|entry| (entry.path(&index).to_vec(), entry.clone())).collect()
}

fn add_hidden_from_status(
    differences: &mut Differences,
    hidden: &[(Vec<u8>, Entry)],
    repo: &Repo,
    top: &Path,
) -> Result<()> {
    let is_sparse = repo.flag("core.sparsecheckout") == Some(true);
    for (path, entry) in hidden {
        let is_assumed_unchanged = entry.flags.contains(Flags::ASSUME_VALID);
        let is_skipped = entry.flags.contains(Flags::SKIP_WORKTREE);
        let Some(kind) = Kind::from_mode(entry.mode.bits()).filter(|kind| *kind != Kind::Folder) else { continue };
        let indexed = Some((kind, from_gix(&entry.id)));
        let may_be_absent = is_skipped && is_sparse;
        if may_be_absent && as_path(path).ends_with(".gitattributes") {
            differences.attributes.insert(path.clone(), indexed);
        }
        // In a sparse checkout, git itself drops the flag from any file that is on disk.
        if may_be_absent && !is_assumed_unchanged && kind != Kind::Submodule {
            continue;
        }

        let Some(meta) = on_disk(top, as_path(path)) else {
            if !may_be_absent {
                differences.remove(top, path)?;
            }
            continue;
        };
        if !meta.is_dir() {
            differences.to_hash.insert(path.clone(), indexed);
        } else if kind != Kind::Submodule {
            differences.remove(top, path)?;
        } else if let Some(head) = submodule_head(top, as_path(path))? {
            differences.edits.insert(path.clone(), Some((Kind::Submodule, head.0)));
        }
    }
    Ok(())
}

/// The commit that a submodule has checked out, provided that its files are exactly that commit's.
fn submodule_head(top: &Path, path: &Path) -> Result<Option<CommitId>> {
    let folder = top.join(path);
    if !folder.join(".git").exists() {
        return Ok(None);
    }
    let inside = |error: Error| error.prefixed(format!("in the submodule {}", text::path(path)));
    let repo = Repo::open_at(&folder).map_err(|error| inside(error.hint("run `git submodule update --init`")))?;
    let snapshot = Snapshot::hash(&repo).map_err(inside)?;
    let committed = repo.objects.tree_of(snapshot.head)?;
    let changes = repo.objects.diff(committed, snapshot.tree, MOST_SUBMODULE_CHANGES)?;
    if changes.is_empty() {
        return Ok(snapshot.head);
    }
    let paths: Vec<_> = changes.iter().map(|change| String::from_utf8_lossy(&change.path)).collect();
    Err(Error::usage(format!("the submodule {} has uncommitted changes: {}", text::path(path), text::some_of(&paths)))
        .hint("commit or stash them in the submodule: a tree records only its commit"))
}
