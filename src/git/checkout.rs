//! Putting exactly one tree into a folder, with its submodules and LFS content, as a fresh clone would have it.
//!
//! Each repository in the checkout has two git folders. The `.git` that a check sees is made anew for every run. The
//! other, which remembers what is on disk, lies outside, so that nothing a check does with git can hide a change.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use super::command::{Git, records};
use super::convert::from_gix;
use super::index;
use super::layout::{Layout, Part};
use super::stand_in::{DATE, Refs, TITLE};
use super::trees::join;
use crate::base::error::{Context, Error, Result};
use crate::base::id::Id;
use crate::os::paths::as_path;
use crate::os::{access, files, metadata};

/// The mode and content of each file.
pub type Listing = HashMap<Vec<u8>, (u32, Id)>;

/// The files that git takes for changed even in a fresh checkout, as they were then. A CRLF file that was committed
/// before it was marked as text is one.
#[derive(Default)]
pub struct Baseline(Vec<BaselineFile>);

struct BaselineFile {
    path: PathBuf,
    state: Option<FileState>,
}

#[derive(PartialEq)]
struct FileState {
    permissions: fs::Permissions,
    sha256: [u8; 32],
}

impl FileState {
    /// `None` for anything but a readable plain file.
    fn read(path: &Path) -> Option<Self> {
        let meta = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        let mut digest = Sha256::new();
        std::io::copy(&mut File::open(path).ok()?, &mut digest).ok()?;
        Some(Self { permissions: meta.permissions(), sha256: digest.finalize().into() })
    }
}

/// Writes a checkout's tracked files, and tells what became of them.
pub struct Writer<'a> {
    pub layout: &'a Layout,
    pub root: &'a Path,
    /// Where the hidden git folders live.
    pub private: PathBuf,
    pub lock: &'a File,
}

/// Where the repository, or one submodule, is on disk.
pub(super) struct Folders<'a> {
    pub part: &'a Part,
    pub work_tree: PathBuf,
    /// The git folder that the check does not see.
    pub hidden: PathBuf,
}

impl Folders<'_> {
    /// The git folder that the check sees.
    fn visible(&self) -> PathBuf {
        self.work_tree.join(".git")
    }
}

impl Writer<'_> {
    /// Rewrites the files that differ from the tree, and no others. Untracked files are the caller's to remove.
    pub fn update(&self, refs: &Refs) -> Result<()> {
        for folders in self.parts() {
            self.update_part(&folders, refs)?;
        }
        Ok(())
    }

    fn update_part(&self, folders: &Folders<'_>, refs: &Refs) -> Result<()> {
        let Folders { part, work_tree, hidden } = folders;
        let store = hidden.join("objects");
        // Removing takes long, so it waits until git is at work.
        let old_store = hidden.join("old-objects");
        files::remove(&old_store)?;
        if store.symlink_metadata().is_ok() {
            fs::rename(&store, &old_store).cannot("move", &store)?;
        }
        let mut alternates = part.alternates.clone();
        if let Some(storage) = &part.lfs_storage {
            alternates.push(store_for_moved_lfs(&store, storage)?);
        }
        let hidden_refs = Refs::only(part.objects.stage_commit(part.tree, &[], DATE, TITLE)?);
        // A submodule never has history.
        let visible_refs = if part.path.is_empty() { refs } else { &hidden_refs };
        hidden_refs.create_repository(hidden, &alternates)?;
        part.objects.export(hidden_refs.head.0, &store)?;
        for commit in visible_refs.staged.iter().filter(|commit| **commit != hidden_refs.head) {
            part.objects.export(commit.0, &store)?;
        }

        fs::create_dir_all(work_tree).cannot("create", work_tree)?;
        // HEAD is the new tree already. Unlike `read-tree`, this looks at the files on several threads.
        let checkout = self.git(work_tree, hidden)?.args(["checkout", "--quiet", "--force"]).start()?;
        let visible = folders.visible();
        alternates.push(store);
        let renewed = files::remove(&visible).and_then(|()| visible_refs.create_repository(&visible, &alternates));
        let removed = files::remove(&old_store);
        let updated = checkout.bytes();
        files::remove(&hidden.join("lfs"))?;
        updated.map_err(explain)?;
        renewed.and(removed)?;
        copy_index(&hidden.join("index"), &visible.join("index"))
    }

    /// For a copy of a checkout and its hidden git folders. `update` would otherwise rewrite every file, and so make it
    /// newer than what was built from it.
    pub fn adopt_copies(&self) -> Result<()> {
        for Folders { work_tree, hidden, .. } in self.parts() {
            self.git(&work_tree, &hidden)?.args(["update-index", "-q", "--ignore-submodules", "--refresh"]).run()?;
        }
        Ok(())
    }

    /// What the last `update` wrote.
    pub fn listing(&self) -> Result<Listing> {
        let mut listing = Listing::new();
        for Folders { part, hidden, .. } in self.parts() {
            let index = index::read(&hidden.join("index"), &part.objects)?;
            for entry in index.entries() {
                listing.insert(join(&part.path, entry.path(&index)), (entry.mode.bits(), from_gix(&entry.id)));
            }
        }
        Ok(listing)
    }

    /// Clears the access times of these files, which must hold the tree's content. That alters their change times, so
    /// the index gets the new ones: git would otherwise read and rewrite them all.
    pub fn mark_unread(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Result<()> {
        for folders in self.parts() {
            let Folders { part, work_tree, hidden } = &folders;
            let index_file = hidden.join("index");
            let mut index = index::read(&index_file, &part.objects)?;
            for (entry, name) in index.entries_mut_with_paths() {
                if !is_wanted(&join(&part.path, name)) {
                    continue;
                }
                let path = work_tree.join(as_path(name));
                if !path.symlink_metadata().is_ok_and(|meta| meta.is_file() && metadata::accessed_at(&meta) != 0) {
                    continue;
                }
                access::mark_unread(&path)?;
                let meta = gix::index::fs::Metadata::from_path_no_follow(&path).cannot("read", &path)?;
                entry.stat = gix::index::entry::Stat::from_fs(&meta).cannot("read", &path)?;
            }
            files::remove(&hidden.join("index.lock"))?;
            index::write(&mut index)?;
            // A sandboxed setup could have put a link on the way, to have a file written that it cannot write.
            if folders.visible().is_dir() && self.has_no_link_to(&folders.visible()) {
                files::remove(&folders.visible().join("index"))?;
                copy_index(&index_file, &folders.visible().join("index"))?;
            }
        }
        Ok(())
    }

    fn has_no_link_to(&self, path: &Path) -> bool {
        path.ancestors().take_while(|above| *above != self.root).all(|above| !above.is_symlink())
    }

    /// Git reads every file that is as new as its index, so a `git status` in a setup would seem to depend on them all.
    /// The next `mark_unread` undoes this.
    pub fn date_index_ahead(&self) -> Result<()> {
        let ahead = SystemTime::now() + Duration::from_secs(1);
        for folders in self.parts() {
            let index = folders.visible().join("index");
            File::options()
                .write(true)
                .open(&index)
                .and_then(|file| file.set_modified(ahead))
                .cannot("write", &index)?;
        }
        Ok(())
    }

    /// Gives each `.git` that a check sees its own copy of the tree's objects, for where the repository is out of
    /// sight.
    pub fn copy_objects(&self) -> Result<()> {
        for folders in self.parts() {
            let visible = folders.visible();
            self.git(&folders.work_tree, &visible)?.args(["repack", "-a", "-q", "-n", "--window=0"]).run()?;
            files::remove(&visible.join("objects/info/alternates"))?;
        }
        Ok(())
    }

    /// Call it right after `update`.
    pub fn baseline(&self) -> Result<Baseline> {
        if !self.layout.has_attributes {
            return Ok(Baseline::default());
        }
        let paths = self.changed_for_git()?.into_iter();
        Ok(Baseline(paths.map(|path| BaselineFile { state: FileState::read(&self.root.join(&path)), path }).collect()))
    }

    /// The tracked paths that no longer hold the tree's content. Those of the baseline are compared with their own
    /// bytes.
    pub fn changed(&self, Baseline(baseline): &Baseline) -> Result<Vec<PathBuf>> {
        let mut changed = self.changed_for_git()?;
        changed.retain(|path| !baseline.iter().any(|file| file.path == *path));
        for BaselineFile { path, state } in baseline {
            if state.is_none() || *state != FileState::read(&self.root.join(path)) {
                changed.push(path.clone());
            }
        }
        Ok(changed)
    }

    fn changed_for_git(&self) -> Result<Vec<PathBuf>> {
        let mut changed = Vec::new();
        for folders in self.parts() {
            let Folders { part, work_tree, hidden } = &folders;
            if !work_tree.is_dir() {
                changed.push(as_path(&part.path).join("."));
                continue;
            }
            let index = hidden.join("index");
            let mut listing = self.diff_names(&folders, "diff-files", &index)?;
            if !listing.is_empty() {
                // Only `diff` compares content. It refreshes its index, so it gets a copy: the next `update` must still
                // rewrite the files that were only touched.
                let spare = hidden.join("spare-index");
                copy_index(&index, &spare)?;
                listing = self.diff_names(&folders, "diff", &spare)?;
            }
            files::remove(&hidden.join("lfs"))?;
            changed.extend(records(&listing).map(|path| as_path(&join(&part.path, path)).to_owned()));
        }
        Ok(changed)
    }

    fn diff_names(&self, folders: &Folders<'_>, verb: &str, index: &Path) -> Result<Vec<u8>> {
        let git = self.git(&folders.work_tree, &folders.hidden)?.env("GIT_INDEX_FILE", index);
        git.args([verb, "--name-only", "-z", "--no-renames", "--ignore-submodules=all"]).bytes()
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = Folders<'_>> {
        self.layout.parts.iter().enumerate().map(|(number, part)| Folders {
            part,
            work_tree: self.root.join(as_path(&part.path)),
            hidden: self.private.join(number.to_string()),
        })
    }

    /// The user's own configuration and attributes take no part.
    fn git(&self, work_tree: &Path, git_dir: &Path) -> Result<Git> {
        Git::inside(work_tree)
            .env("GIT_DIR", git_dir)
            .env("GIT_WORK_TREE", work_tree)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .env("GIT_LFS_SKIP_SMUDGE", "0")
            .env("GIT_LFS_SKIP_DOWNLOAD_ERRORS", "0")
            .no_hooks()
            .set("core.attributesFile=/dev/null")
            .set("checkout.workers=0")
            .holding(self.lock)
    }
}

/// The copy keeps the index's time, without which git misses a quick edit of the same size.
pub(super) fn copy_index(index: &Path, copy: &Path) -> Result<()> {
    let copy_with_time = || {
        fs::copy(index, copy)?;
        File::options().write(true).open(copy)?.set_modified(index.metadata()?.modified()?)
    };
    copy_with_time().cannot("copy", index)
}

/// Picks a hint by what `git checkout` said.
fn explain(error: Error) -> Error {
    let hint = if error.cause.contains("lfs") {
        "this tree has LFS files: install git-lfs, and get their content with `git lfs fetch`"
    } else if error.cause.contains("unable to read") {
        "run `git fsck`; in a submodule that is a partial clone, check this commit out once to fetch its files"
    } else {
        "see that the disk has room and that the cache folder can be written"
    };
    Error::git("cannot make the shadow checkout").because(error).hint(hint)
}

/// An empty store with `lfs` beside it, for LFS content that `lfs.storage` has moved out of the git folder.
fn store_for_moved_lfs(under: &Path, storage: &Path) -> Result<PathBuf> {
    let store = under.join("moved/objects");
    fs::create_dir_all(&store).cannot("create", &store)?;
    files::symlink(storage, &under.join("moved/lfs")).cannot("create", &store)?;
    Ok(store)
}
