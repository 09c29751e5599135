//! Putting exactly one tree into a folder, with its submodules and LFS content, as a fresh clone would have it.
//!
//! Each repository in the checkout has two git folders. The `.git` that a check sees is made anew for every run. The
//! other, which remembers what is on disk, lies outside, so that nothing a check does with git can hide a change.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::command::{Git, records};
use super::trees::join;
use super::{Kind, Objects, Repo, as_path};
use crate::error::{Context, Error, Result};
use crate::id::{CommitId, TreeId};
use crate::{files, text};

/// A tree with the trees of its submodules.
pub struct Layout {
    parts: Vec<Part>,
    /// Every path, folders too.
    pub entries: HashMap<Vec<u8>, Kind>,
    /// Changes when a checkout cannot be updated file by file: git does not rewrite files whose attributes changed, and
    /// a build tool does not notice that a link leads to another, older file.
    pub shape: String,
    has_attributes: bool,
}

struct Part {
    path: Vec<u8>,
    tree: TreeId,
    objects: Objects,
    /// git-lfs looks for content in `lfs/` beside each of these.
    lenders: Vec<PathBuf>,
    lfs_storage: Option<PathBuf>,
}

impl Layout {
    /// `uncommitted` is the store of a snapshot.
    pub fn of(repo: &Repo, tree: TreeId, uncommitted: Option<&Path>) -> Result<Self> {
        let lenders = repo.objects.folders().iter().cloned().chain(uncommitted.map(Path::to_owned)).collect();
        let lfs_storage = repo.setting("lfs.storage").map(|storage| repo.common_dir.join(storage));
        let mut pending = vec![Part { path: Vec::new(), tree, objects: repo.objects.clone(), lenders, lfs_storage }];
        let (mut parts, mut entries, mut shape) = (Vec::new(), HashMap::new(), Sha256::new());
        while let Some(part) = pending.pop() {
            let mut submodules = Vec::new();
            shape.update([&part.path[..], b"\0"].concat());
            part.objects.walk(part.tree, &mut |path, entry| {
                let path = join(&part.path, path);
                if entry.kind == Kind::Submodule {
                    submodules.push((path.clone(), CommitId(entry.id)));
                } else if entry.name == b".gitattributes" || entry.kind == Kind::Link {
                    shape.update([&path[..], b"\0", entry.id.as_bytes()].concat());
                }
                entries.insert(path, entry.kind);
            })?;
            for (path, commit) in submodules {
                pending.push(submodule(repo, path, commit)?);
            }
            parts.push(part);
        }
        let has_attributes = entries.keys().any(|path| path.ends_with(b".gitattributes"));
        Ok(Self { parts, entries, shape: hex::encode(shape.finalize()), has_attributes })
    }
}

/// Any of the user's submodule repositories that has the commit will do.
fn submodule(repo: &Repo, path: Vec<u8>, commit: CommitId) -> Result<Part> {
    let populated = repo.work_tree.as_ref().map(|top| top.join(as_path(&path)).join(".git"));
    let mut folders = vec![repo.common_dir.join("modules"), repo.git_dir.join("modules")];
    folders.extend(populated.map(|dot_git| gix::discover::path::from_gitdir_file(&dot_git).unwrap_or(dot_git)));
    while let Some(folder) = folders.pop() {
        let store = folder.join("objects");
        if !(store.is_dir() && folder.join("HEAD").is_file()) {
            folders.extend(
                files::entries(&folder)
                    .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                    .map(|entry| entry.path()),
            );
            continue;
        }
        let objects = Objects::open(std::slice::from_ref(&store), repo.objects.hash_kind() == gix::hash::Kind::Sha256)?;
        if let Ok(found) = objects.commit(commit) {
            return Ok(Part { path, tree: found.tree, objects, lenders: vec![store], lfs_storage: None });
        }
        folders.push(folder.join("modules"));
    }
    Err(Error::new(format!(
        "commit {} of the submodule {} is not in this clone",
        commit.short(),
        text::path(as_path(&path))
    ))
    .hint("run `git submodule update --init --recursive`"))
}

#[derive(Default)]
pub struct Baseline(Vec<(Option<Content>, PathBuf)>);

type Content = (fs::Permissions, [u8; 32]);

fn content(path: &Path) -> Option<Content> {
    let mut digest = Sha256::new();
    let meta = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    std::io::copy(&mut File::open(path).ok()?, &mut digest).ok()?;
    Some((meta.permissions(), digest.finalize().into()))
}

pub struct Checkout<'a> {
    pub layout: &'a Layout,
    pub root: &'a Path,
    /// Where the hidden git folders live.
    pub private: &'a Path,
    pub lock: &'a File,
}

impl Checkout<'_> {
    /// Rewrites the files that differ from the tree, and no others. Untracked files are the caller's to remove.
    pub fn update(&self) -> Result<()> {
        for (part, folder, hidden) in self.parts() {
            let store = hidden.join("objects");
            files::remove(&store)?;
            let mut lenders = part.lenders.clone();
            lenders.extend(part.lfs_storage.as_deref().map(|storage| lend_lfs(&store, storage)).transpose()?);
            // No history: a receipt speaks of the tree alone, so nothing else may sway the check.
            let commit = part.objects.stage_commit(part.tree, &[], 946_684_800, "The tree under test")?;
            create_repository(&hidden, commit, &lenders)?;
            part.objects.export(commit.0, &store)?;
            fs::create_dir_all(&folder).cannot("create", &folder)?;
            let updated =
                self.git(&folder, &hidden)?.args(["read-tree", "--reset", "-u", &part.tree.to_string()]).bytes();
            files::remove(&hidden.join("lfs"))?;
            updated.map_err(explain)?;

            let visible = folder.join(".git");
            files::remove(&visible)?;
            lenders.push(store);
            create_repository(&visible, commit, &lenders)?;
            share_index(&hidden.join("index"), &visible.join("index"))?;
        }
        Ok(())
    }

    /// Gives each `.git` that a check sees its own copy of the tree's objects, for where the repository is out of sight.
    pub fn stop_borrowing(&self) -> Result<()> {
        for (_, folder, _) in self.parts() {
            let visible = folder.join(".git");
            self.git(&folder, &visible)?.args(["repack", "-a", "-q", "-n", "--window=0"]).bytes()?;
            files::remove(&visible.join("objects/info/alternates"))?;
        }
        Ok(())
    }

    /// Call it right after `update`. A file committed before its attributes, such as a CRLF file marked as text, looks
    /// changed to git from the start, and must be compared with its own bytes.
    pub fn baseline(&self) -> Result<Baseline> {
        let odd = if self.layout.has_attributes { self.differing()? } else { Vec::new() };
        Ok(Baseline(odd.into_iter().map(|path| (content(&self.root.join(&path)), path)).collect()))
    }

    /// The tracked paths that no longer hold the tree's content.
    pub fn changed(&self, Baseline(odd): &Baseline) -> Result<Vec<PathBuf>> {
        let mut changed = self.differing()?;
        changed.retain(|path| odd.iter().all(|(_, known)| known != path));
        changed.extend(
            odd.iter()
                .filter(|(was, path)| was.is_none() || *was != content(&self.root.join(path)))
                .map(|(_, path)| path.clone()),
        );
        Ok(changed)
    }

    fn differing(&self) -> Result<Vec<PathBuf>> {
        let mut changed = Vec::new();
        for (part, folder, hidden) in self.parts() {
            if !folder.is_dir() {
                changed.push(as_path(&part.path).join("."));
                continue;
            }
            let list = |verb: &str, index: &Path| {
                let git = self.git(&folder, &hidden)?.env("GIT_INDEX_FILE", index);
                git.args([verb, "--name-only", "-z", "--no-renames", "--ignore-submodules=all"]).bytes()
            };
            let (index, spare) = (hidden.join("index"), hidden.join("spare-index"));
            let mut listing = list("diff-files", &index)?;
            if !listing.is_empty() {
                // Only `diff` compares content. It refreshes its index, and the real one must still have touched files rewritten.
                share_index(&index, &spare)?;
                listing = list("diff", &spare)?;
            }
            files::remove(&hidden.join("lfs"))?;
            changed.extend(records(&listing).map(|path| as_path(&join(&part.path, path)).to_owned()));
        }
        Ok(changed)
    }

    fn parts(&self) -> impl Iterator<Item = (&Part, PathBuf, PathBuf)> {
        self.layout
            .parts
            .iter()
            .enumerate()
            .map(|(n, part)| (part, self.root.join(as_path(&part.path)), self.private.join(n.to_string())))
    }

    /// The user's own configuration and attributes take no part.
    fn git(&self, folder: &Path, hidden: &Path) -> Result<Git> {
        Git::inside(folder)
            .env("GIT_DIR", hidden)
            .env("GIT_WORK_TREE", folder)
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
fn share_index(index: &Path, copy: &Path) -> Result<()> {
    let share = || {
        fs::copy(index, copy)?;
        File::options().write(true).open(copy)?.set_modified(index.metadata()?.modified()?)
    };
    share().cannot("copy", index)
}

fn explain(error: Error) -> Error {
    let hint = if error.cause.contains("lfs") {
        "this tree has LFS files: install git-lfs, and get their content with `git lfs fetch`"
    } else if error.cause.contains("unable to read") {
        "in a partial clone, check this commit out once to fetch its files; otherwise run `git fsck`"
    } else {
        "see that the disk has room and that the cache folder can be written"
    };
    Error::new(format!("cannot make the shadow checkout: {}", error.cause)).hint(hint)
}

/// An empty store with `lfs` beside it, for LFS content that `lfs.storage` has moved out of the git folder.
fn lend_lfs(under: &Path, storage: &Path) -> Result<PathBuf> {
    let store = under.join("moved/objects");
    fs::create_dir_all(&store)
        .and_then(|()| std::os::unix::fs::symlink(storage, under.join("moved/lfs")))
        .cannot("create", &store)?;
    Ok(store)
}

pub(super) fn borrow_objects(store: &Path, lenders: &[PathBuf]) -> Result<()> {
    let list: Vec<u8> = lenders.iter().flat_map(|lender| [lender.as_os_str().as_bytes(), b"\n"].concat()).collect();
    fs::create_dir_all(store.join("info"))
        .and_then(|()| fs::write(store.join("info/alternates"), list))
        .cannot("write in", store)
}

fn create_repository(folder: &Path, head: CommitId, lenders: &[PathBuf]) -> Result<()> {
    let format = if head.0.as_bytes().len() == 32 { "1\n[extensions]\nobjectFormat = sha256" } else { "0" };
    // The LFS settings overrule a committed .lfsconfig: all content is wanted, and none may be downloaded.
    let config = format!(
        "[core]\nbare = false\nautocrlf = false\nrepositoryFormatVersion = {format}\n[gc]\nauto = 0\n\
         [filter \"lfs\"]\nprocess = git-lfs filter-process\nrequired = true\n\
         [lfs]\nurl = file:///dev/null\nfetchInclude = \"\"\nfetchExclude = \"\"\nskipDownloadErrors = false\n"
    );
    borrow_objects(&folder.join("objects"), lenders)?;
    fs::create_dir_all(folder.join("refs/heads"))
        .and_then(|()| fs::write(folder.join("refs/heads/shadow"), format!("{head}\n")))
        .and_then(|()| fs::write(folder.join("HEAD"), "ref: refs/heads/shadow\n"))
        .and_then(|()| fs::write(folder.join("config"), config))
        .cannot("write in", folder)
}
