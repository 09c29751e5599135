//! All that a checkout of one tree holds: its files, and those of its submodules.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::entry::Kind;
use super::objects::Objects;
use super::repo::Repo;
use super::submodules::{self, Declared, Found, Submodule};
use super::tree_paths::TreePaths;
use super::trees::join;
use crate::base::error::Result;
use crate::base::id::{CommitId, TreeId};
use crate::os::paths::{as_bytes, as_path};

pub struct Layout {
    /// The repository itself comes first.
    pub(super) parts: Vec<Part>,
    /// Every path, folders too.
    pub entries: TreePaths,
    /// Changes when a checkout cannot be updated file by file: git does not rewrite files whose attributes changed, and
    /// a build tool does not notice that a link leads to another, older file.
    pub shape: String,
    pub(super) has_attributes: bool,
}

/// The repository, or one submodule.
pub(super) struct Part {
    pub path: Vec<u8>,
    pub tree: TreeId,
    pub objects: Objects,
    /// The user's stores that have its objects. git-lfs looks for content in `lfs/` beside each of these.
    pub alternates: Vec<PathBuf>,
    pub lfs_storage: Option<PathBuf>,
}

impl Layout {
    /// `subject` is all or part of the tree `whole`, and `uncommitted` is the store of a snapshot.
    pub fn of(repo: &Repo, subject: TreeId, whole: TreeId, uncommitted: Option<&Path>) -> Result<Self> {
        let mut readable = repo.clone();
        if let Some(store) = uncommitted {
            readable.objects = readable.objects.with_store(store)?;
        }
        readable.fetch_promised_files(subject)?;
        let mut pending = vec![Part {
            path: Vec::new(),
            tree: subject,
            objects: repo.objects.clone(),
            alternates: readable.objects.folders().to_vec(),
            lfs_storage: repo.setting("lfs.storage").map(|storage| repo.common_dir.join(storage)),
        }];

        let mut parts = Vec::new();
        let mut entries = TreePaths::default();
        let mut shape = Sha256::new();
        while let Some(part) = pending.pop() {
            let submodules = part.list(&mut entries, &mut shape)?;
            if !submodules.is_empty() {
                // The subject may lack the `.gitmodules` that the whole tree has.
                let is_top = parts.is_empty();
                let gitmodules = if is_top {
                    submodules::declared(repo, &readable.objects, whole)?
                } else {
                    submodules::declared(repo, &part.objects, part.tree)?
                };
                for submodule in submodules {
                    let declared = gitmodules.get(&submodule.path_in_parent).copied();
                    if declared != Some(Declared::Skipped) {
                        pending.push(Part::of_submodule(repo, &submodule, declared)?);
                    }
                }
            }
            parts.push(part);
        }
        let has_attributes = entries.iter().any(|(path, _)| path.ends_with(b".gitattributes"));
        Ok(Self { parts, entries, shape: hex::encode(shape.finalize()), has_attributes })
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter(|(_, kind)| kind.is_file()).map(|(path, _)| as_path(path))
    }

    pub fn has_file(&self, path: impl AsRef<Path>) -> bool {
        self.entries.kind(as_bytes(path.as_ref())).is_some_and(Kind::is_file)
    }

    /// The user's folders from which git takes content when a check calls it.
    pub fn stores(&self) -> Vec<PathBuf> {
        let objects = self.parts.iter().flat_map(|part| &part.alternates);
        let moved_lfs = self.parts.iter().filter_map(|part| part.lfs_storage.clone());
        objects.flat_map(|store| [store.clone(), store.with_file_name("lfs")]).chain(moved_lfs).collect()
    }
}

impl Part {
    /// Adds its paths to `entries`, and to `shape` what bears on that. It returns the submodules that it meets.
    fn list(&self, entries: &mut TreePaths, shape: &mut Sha256) -> Result<Vec<Submodule>> {
        let mut submodules = Vec::new();
        shape.update([&self.path[..], b"\0"].concat());
        self.objects.walk(self.tree, &mut |inner, entry| {
            if entry.kind == Kind::Submodule {
                let commit = CommitId(entry.id);
                submodules.push(Submodule { parent: self.path.clone(), path_in_parent: inner.to_vec(), commit });
            } else if entry.name == b".gitattributes" || entry.kind == Kind::Link {
                shape.update([&join(&self.path, inner)[..], b"\0", entry.id.as_bytes()].concat());
            }
            entries.insert(&self.path, inner, entry.kind);
        })?;
        Ok(submodules)
    }

    fn of_submodule(repo: &Repo, submodule: &Submodule, declared: Option<Declared>) -> Result<Self> {
        let Found { tree, objects } = submodule.find(repo)?.ok_or_else(|| submodule.missing(repo, declared))?;
        let alternates = objects.folders().to_vec();
        Ok(Self { path: submodule.path(), tree, objects, alternates, lfs_storage: None })
    }
}
