//! Having git hash files in a private folder, with an index and an object store of its own.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gix::index::entry::Flags;
use tempfile::TempDir;

use super::budget;
use super::differences::Differences;
use crate::base::error::{Context, Result};
use crate::base::id::{BlobId, TreeId};
use crate::git::command::Git;
use crate::git::convert::{from_gix, to_gix};
use crate::git::entry::Kind;
use crate::git::index;
use crate::git::repo::Repo;
use crate::model::policy;
use crate::os::{dirs, files};

pub(super) const STORE: &str = "objects";

/// Features of the user's index that the scratch index must not have.
const INDEX_FEATURES: [&str; 5] =
    ["core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "core.untrackedCache", "index.sparse"];

/// Which of the hashed files are also stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    OnlyPolicy,
    WithinBudget,
    AllContent,
}

impl Keep {
    pub fn may_store(self, path: &[u8]) -> bool {
        self != Self::OnlyPolicy || path == policy::FILE.as_bytes()
    }
}

/// It is removed when dropped.
pub(super) struct Scratch(TempDir);

impl Scratch {
    pub fn create(temp: &Path) -> Result<Self> {
        dirs::private_temp(temp, "git-shadow-").map(Self).cannot("write in", temp)
    }

    pub fn store(&self) -> PathBuf {
        self.0.path().join(STORE)
    }

    /// Whether a path lies in the folder in which this one was made.
    pub fn is_beside(&self, path: &Path) -> bool {
        self.0.path().parent().is_some_and(|parent| path.starts_with(parent))
    }

    fn index_file(&self) -> PathBuf {
        self.0.path().join("index")
    }

    fn lfs_storage(&self) -> PathBuf {
        self.0.path().join("lfs")
    }

    /// Adds the tree's listings to the store, and moves this folder to where it stays.
    pub fn persist(&mut self, repo: &Repo, tree: TreeId, destination: &Path) -> Result<()> {
        if destination.is_dir() {
            return Ok(());
        }
        dirs::create_private(&self.store())?;
        repo.objects.export(tree.0, &self.store())?;
        files::remove(&self.store().join("info"))?;
        match std::fs::rename(self.0.path(), destination) {
            Ok(()) => self.0.disable_cleanup(true),
            // Another process has just kept the same tree.
            Err(_) if destination.is_dir() => {}
            Err(error) => return Err(error).cannot("create", destination),
        }
        Ok(())
    }

    /// Has git leave the repository alone. git-lfs's clean filter would store what it reads, and install hooks.
    pub fn confine(&self, git: Git) -> Git {
        let mut storage = OsString::from("lfs.storage=");
        storage.push(self.lfs_storage());
        git.no_hooks().set(storage).set("core.safecrlf=false").set("core.ignoreStat=false")
    }

    /// Turns each of the files to hash into an edit.
    pub fn hash_files(&self, repo: &Repo, differences: &mut Differences, keep: Keep) -> Result<()> {
        self.seed_index(repo, differences)?;
        if keep == Keep::WithinBudget {
            let split = budget::split(repo.top()?, &differences.to_hash);
            self.update_index(repo, &split.only_hashed, Keep::OnlyPolicy)?;
            files::remove(&self.lfs_storage())?;
            self.update_index(repo, &split.stored, Keep::AllContent)?;
        } else {
            let paths: Vec<_> = differences.to_hash.keys().map(Vec::as_slice).collect();
            self.update_index(repo, &paths, keep)?;
        }

        let index = index::read(&self.index_file(), &repo.objects)?;
        for path in std::mem::take(&mut differences.to_hash).into_keys() {
            let entry = index.entry_by_path(path.as_slice().into());
            let content = entry.and_then(|entry| Some((Kind::from_mode(entry.mode.bits())?, from_gix(&entry.id))));
            if let Some((_, id)) = content
                && path == policy::FILE.as_bytes()
            {
                self.stage_policy(repo, BlobId(id))?;
            }
            differences.edits.insert(path, content);
        }
        Ok(())
    }

    /// Writes an index with those of the user's entries that bear on how the files are hashed.
    fn seed_index(&self, repo: &Repo, differences: &Differences) -> Result<()> {
        let entries = differences.attributes.iter().chain(&differences.to_hash);
        let sorted: BTreeMap<_, _> = entries.filter_map(|(path, content)| Some((path, (*content)?))).collect();
        let mut state = gix::index::State::new(repo.objects.hash_kind());
        for (path, (kind, id)) in sorted {
            let mode = gix::objs::tree::EntryMode::from(kind.to_gix()).into();
            state.dangerously_push_entry(Default::default(), to_gix(id), Flags::empty(), mode, path.as_slice().into());
        }
        index::write(&mut gix::index::File::from_state(state, self.index_file()))
    }

    fn update_index(&self, repo: &Repo, files: &[&[u8]], keep: Keep) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let mut git = self.confine(repo.git());
        for feature in INDEX_FEATURES {
            git = git.set(format!("{feature}=false"));
        }
        if files.iter().any(|path| keep.may_store(path)) {
            git = git.set("core.looseCompression=1").env("GIT_OBJECT_DIRECTORY", self.store());
        }
        git = git.env("GIT_INDEX_FILE", self.index_file()).args(["update-index", "--add", "--remove", "--replace"]);
        // Options apply to the paths after them, so the policy's content is stored in any case.
        if files.contains(&policy::FILE.as_bytes()) {
            git = git.arg(policy::FILE);
        }
        if keep == Keep::OnlyPolicy {
            git = git.arg("--info-only");
        }
        let mut paths = Vec::new();
        for path in files {
            paths.extend(*path);
            paths.push(0);
        }
        let updated = git.args(["-z", "--stdin"]).input(paths).run();
        updated.map_err(|error| error.hint("make that file readable, or list it in .gitignore"))
    }

    /// Copies the policy into memory, where it outlives this folder.
    fn stage_policy(&self, repo: &Repo, id: BlobId) -> Result<()> {
        let content = repo.objects.clone().with_store(&self.store())?.blob(id, policy::MAX_SIZE)?;
        repo.objects.stage_blob(content.ok_or_else(policy::too_large)?)?;
        Ok(())
    }
}
