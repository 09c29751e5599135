//! Making objects. A new one is staged, which means kept in memory, until `export` writes it to a store.

use std::collections::BTreeMap;
use std::path::Path;

use gix::objs::tree::EntryRef;
use gix::objs::{Kind as ObjectKind, Write, WriteTo};

use super::commit::{Commit, Identities};
use super::convert::{from_gix, root_cause, to_gix};
use super::entry::{Content, Kind};
use super::objects::Objects;
use crate::base::error::{Context, Result};
use crate::base::id::{BlobId, CommitId, Id, TreeId};
use crate::os::clock;

/// Which of the staged objects are written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    /// That also replaces a file that a crash has left empty.
    All,
    AllButBlobs,
    Missing,
}

impl Objects {
    fn stage(&self, kind: ObjectKind, data: Vec<u8>) -> Result<Id> {
        let id = from_gix(&gix::objs::compute_hash(self.hash_kind(), kind, &data).context("cannot hash an object")?);
        self.staged().insert(id, (kind, data));
        Ok(id)
    }

    pub fn stage_blob(&self, data: Vec<u8>) -> Result<BlobId> {
        self.stage(ObjectKind::Blob, data).map(BlobId)
    }

    /// From names and what they stand for, in any order.
    pub(super) fn stage_tree<'a>(&self, entries: impl IntoIterator<Item = (&'a [u8], Content)>) -> Result<TreeId> {
        let entries: Vec<_> = entries.into_iter().map(|(name, (kind, id))| (name, kind, to_gix(id))).collect();
        let mut tree = gix::objs::TreeRef::empty();
        for (name, kind, id) in &entries {
            tree.entries.push(EntryRef { mode: kind.to_gix().into(), filename: (*name).into(), oid: id });
        }
        tree.entries.sort();
        let mut data = Vec::with_capacity(tree.size() as usize);
        tree.write_to(&mut data).context("cannot make a tree")?;
        self.stage(ObjectKind::Tree, data).map(TreeId)
    }

    /// A tree of plain files, from their names and content.
    pub fn stage_files(&self, files: BTreeMap<&str, Vec<u8>>) -> Result<TreeId> {
        let mut entries = Vec::new();
        for (name, content) in files {
            entries.push((name.as_bytes(), (Kind::File, self.stage_blob(content)?.0)));
        }
        self.stage_tree(entries)
    }

    /// A commit that is the same on every machine. `time` is in seconds since 1970.
    pub(super) fn stage_commit(&self, tree: TreeId, parents: &[CommitId], time: i64, title: &str) -> Result<CommitId> {
        let commit = Commit { tree, parents: parents.to_vec(), time };
        self.stage(ObjectKind::Commit, commit.to_text(&Identities::default(), title).into_bytes()).map(CommitId)
    }

    /// A commit that will be published. Servers check who made it, as they do for any commit.
    pub(super) fn stage_users_commit(&self, tree: TreeId, parents: &[CommitId], title: &str) -> Result<CommitId> {
        let commit = Commit { tree, parents: parents.to_vec(), time: clock::now().unix_timestamp() };
        self.stage(ObjectKind::Commit, commit.to_text(&self.user, title).into_bytes()).map(CommitId)
    }

    /// Writes the staged objects that `id` reaches into a store, each after all that it refers to.
    pub(super) fn export(&self, id: Id, store: &Path) -> Result<()> {
        self.export_reachable(id, store, Written::All)
    }

    /// The same, but an object stays as it is if the store has a loose copy.
    pub(super) fn export_missing(&self, id: Id, store: &Path) -> Result<()> {
        self.export_reachable(id, store, Written::Missing)
    }

    /// The same for trees alone: names and ids, but no content.
    pub fn export_trees(&self, tree: TreeId, store: &Path) -> Result<()> {
        self.export_reachable(tree.0, store, Written::AllButBlobs)
    }

    fn export_reachable(&self, id: Id, store: &Path, written: Written) -> Result<()> {
        let Some((kind, data)) = self.staged().get(&id).cloned() else { return Ok(()) };
        match kind {
            ObjectKind::Commit => self.export_reachable(self.commit(CommitId(id))?.tree.0, store, written)?,
            ObjectKind::Tree => {
                for entry in self.tree(TreeId(id))?.iter() {
                    self.export_reachable(entry.id, store, written)?;
                }
            }
            ObjectKind::Blob | ObjectKind::Tag => {
                if written == Written::AllButBlobs {
                    return Ok(());
                }
            }
        }
        let loose = gix::odb::loose::Store::at(store, self.hash_kind());
        if written == Written::Missing && loose.contains(&to_gix(id)) {
            return Ok(());
        }
        // A gc may remove an object's folder at the very moment that it is made, so a failure is tried once more.
        let write = || loose.write_buf_with_known_id(kind, &data, to_gix(id));
        write().or_else(|_| write()).map_err(|error| root_cause(&error)).cannot("write an object in", store)?;
        Ok(())
    }
}
