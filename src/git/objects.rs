//! Reading objects, from one or more stores and from those that are staged in memory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gix::objs::commit::ref_iter::Token;
use gix::objs::{Find, FindHeader, Kind as ObjectKind};
use gix::odb::pack::cache::lru::MemoryCappedHashmap;

use super::commit::{Commit, Identities};
use super::convert::{from_gix, to_gix};
use super::entry::{Entry, Kind};
use super::object_cache::ObjectCache;
use crate::base::error::{Context, Error, Result};
use crate::base::id::{BlobId, CommitId, Id, TreeId};

/// No commit or tree of a real project comes near it. Blobs have lower limits of their own.
const MAX_OBJECT: usize = 64 << 20;

/// A loose object's header counts towards that limit, and is shorter than this.
const MAX_HEADER: u64 = 64;
const PACK_CACHE_BYTES: usize = 8 << 20;

type Staged = HashMap<Id, (ObjectKind, Vec<u8>)>;

/// Clones share their staged objects.
#[derive(Clone)]
pub struct Objects {
    hash: gix::hash::Kind,
    folders: Vec<PathBuf>,
    stores: Vec<gix::odb::Handle>,
    staged: Arc<Mutex<Staged>>,
    cache: Arc<Mutex<ObjectCache>>,
    /// Who the commits that will be published are by.
    pub(super) user: Arc<Identities>,
}

struct Header {
    kind: ObjectKind,
    size: u64,
}

impl Objects {
    pub(super) fn open(folders: &[PathBuf], hash: gix::hash::Kind) -> Result<Self> {
        let mut objects = Self {
            hash,
            folders: Vec::new(),
            stores: Vec::new(),
            staged: Arc::default(),
            cache: Arc::default(),
            user: Arc::default(),
        };
        for folder in folders {
            objects = objects.with_store(folder)?;
        }
        Ok(objects)
    }

    /// These objects, and those of another store.
    pub fn with_store(mut self, folder: &Path) -> Result<Self> {
        let options = gix::odb::store::init::Options { alloc_limit_bytes: Some(MAX_OBJECT), ..Default::default() };
        let mut store = gix::odb::at_opts(folder, self.hash, None, options).cannot("open", folder)?;
        store.set_pack_cache(|| Box::new(MemoryCappedHashmap::new(PACK_CACHE_BYTES)));
        // Clones share the cache, and one without this store must not find its objects there.
        self.cache = Arc::default();
        self.stores.push(store);
        self.folders.push(folder.to_owned());
        Ok(self)
    }

    /// The same stores, with nothing staged.
    pub(super) fn fork(&self) -> Self {
        Self { staged: Arc::default(), ..self.clone() }
    }

    pub(super) fn hash_kind(&self) -> gix::hash::Kind {
        self.hash
    }

    pub(super) fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// The store that the repository's new objects are written to.
    pub(super) fn main_store(&self) -> &Path {
        &self.folders[0]
    }

    pub fn empty_tree(&self) -> TreeId {
        TreeId(from_gix(&self.hash.empty_tree()))
    }

    pub fn empty_blob(&self) -> BlobId {
        BlobId(from_gix(&self.hash.empty_blob()))
    }

    fn cache(&self) -> MutexGuard<'_, ObjectCache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn staged(&self) -> MutexGuard<'_, Staged> {
        self.staged.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An id of another kind of hash is in none of them, and gix must not be asked for it.
    fn stores_for(&self, id: Id) -> &[gix::odb::Handle] {
        if id.as_bytes().len() == self.hash.len_in_bytes() { &self.stores } else { &[] }
    }

    fn header(&self, id: Id) -> Option<Header> {
        if let Some((kind, data)) = self.staged().get(&id) {
            return Some(Header { kind: *kind, size: data.len() as u64 });
        }
        let found = self.stores_for(id).iter().find_map(|store| store.try_header(&to_gix(id)).ok()?)?;
        Some(Header { kind: found.kind, size: found.size })
    }

    /// 0 for an object that is not there.
    pub(super) fn size(&self, id: Id) -> u64 {
        self.header(id).map_or(0, |header| header.size)
    }

    pub fn has(&self, id: Id) -> bool {
        self.header(id).is_some()
    }

    fn find(&self, id: Id) -> Result<Option<(ObjectKind, Vec<u8>)>> {
        if let Some(staged) = self.staged().get(&id) {
            return Ok(Some(staged.clone()));
        }
        for store in self.stores_for(id) {
            let mut buffer = Vec::new();
            if let Some(object) =
                store.try_find(&to_gix(id), &mut buffer).map_err(|error| self.unreadable(id, error))?
            {
                return Ok(Some((object.kind, object.data.to_vec())));
            }
        }
        Ok(None)
    }

    fn read(&self, id: Id, expected: ObjectKind) -> Result<Vec<u8>> {
        let Some((kind, data)) = self.find(id)? else {
            return Err(Error::git(format!("object {id} is not in this repository"))
                .hint(format!("in a partial clone `git cat-file -s {id}` fetches it; otherwise run `git fsck`")));
        };
        if kind != expected {
            return Err(Error::data(format!("object {id} is a {kind}, where a {expected} should be")));
        }
        Ok(data)
    }

    /// gix fails alike on an object that is too large and on one that is damaged.
    fn unreadable(&self, id: Id, why: gix::Error) -> Error {
        match self.header(id) {
            Some(header) if header.size >= MAX_OBJECT as u64 - MAX_HEADER => too_large(id, &header),
            _ => damaged(id, why),
        }
    }

    /// `None` if it is larger than `limit`.
    pub fn blob(&self, id: BlobId, limit: u64) -> Result<Option<Vec<u8>>> {
        if self.size(id.0) > limit {
            return Ok(None);
        }
        self.read(id.0, ObjectKind::Blob).map(Some)
    }

    /// The same for a blob that is seldom too large. It reads the blob without looking its size up first.
    pub(super) fn small_blob(&self, id: BlobId, limit: u64) -> Result<Option<Vec<u8>>> {
        match self.read(id.0, ObjectKind::Blob) {
            Ok(bytes) => Ok((bytes.len() as u64 <= limit).then_some(bytes)),
            Err(_) => self.blob(id, limit),
        }
    }

    pub fn tree(&self, id: TreeId) -> Result<Arc<[Entry]>> {
        if id == self.empty_tree() {
            return Ok(Arc::default());
        }
        if let Some(entries) = self.cache().tree(id) {
            return Ok(entries);
        }
        let data = self.read(id.0, ObjectKind::Tree)?;
        let mut entries = Vec::new();
        for entry in gix::objs::TreeRefIter::from_bytes(&data, self.hash) {
            let entry = entry.map_err(|error| damaged(id.0, error))?;
            let kind = Kind::from_mode(entry.mode.value().into()).ok_or_else(|| damaged(id.0, "unknown mode"))?;
            entries.push(Entry { name: entry.filename.to_vec(), kind, id: from_gix(entry.oid) });
        }
        let entries: Arc<[Entry]> = entries.into();
        self.cache().add_tree(id, entries.clone());
        Ok(entries)
    }

    /// The empty tree where there is no commit.
    pub fn tree_of(&self, commit: Option<CommitId>) -> Result<TreeId> {
        match commit {
            Some(commit) => Ok(self.commit(commit)?.tree),
            None => Ok(self.empty_tree()),
        }
    }

    pub fn commit(&self, id: CommitId) -> Result<Commit> {
        if let Some(commit) = self.cache().commit(id) {
            return Ok(commit);
        }
        let data = self.read(id.0, ObjectKind::Commit)?;
        // Field by field, since old histories have author lines that a strict parser refuses. Only the first, which is
        // the tree, must be readable.
        let fields = gix::objs::CommitRefIter::from_bytes(&data, self.hash);
        let mut commit = Commit { tree: self.empty_tree(), parents: Vec::new(), time: 0 };
        for (position, field) in fields.enumerate() {
            match field {
                Ok(Token::Tree { id }) => commit.tree = TreeId(from_gix(&id)),
                Ok(Token::Parent { id }) => commit.parents.push(CommitId(from_gix(&id))),
                Ok(Token::Author { .. }) => {}
                Ok(Token::Committer { signature }) => commit.time = signature.seconds(),
                Err(error) if position == 0 => return Err(damaged(id.0, error)),
                _ => break,
            }
        }
        self.cache().add_commit(id, commit.clone());
        Ok(commit)
    }

    /// The commit that an id names, through any tags; `None` for a tree or a blob.
    pub fn peel(&self, mut id: Id) -> Result<Option<CommitId>> {
        loop {
            match self.header(id).map(|header| header.kind) {
                Some(ObjectKind::Commit) => return Ok(Some(CommitId(id))),
                Some(ObjectKind::Tree | ObjectKind::Blob) => return Ok(None),
                // Reading an object that is not there gives the error for that.
                Some(ObjectKind::Tag) | None => {
                    let data = self.read(id, ObjectKind::Tag)?;
                    let target = gix::objs::TagRefIter::from_bytes(&data, self.hash).target_id();
                    id = from_gix(&target.map_err(|error| damaged(id, error))?);
                }
            }
        }
    }
}

fn too_large(id: Id, Header { kind, size }: &Header) -> Error {
    let cause = format!(
        "the {kind} {} takes {} MiB, which is past the limit of {} MiB",
        id.short(),
        size.div_ceil(1 << 20),
        MAX_OBJECT >> 20
    );
    let hint =
        if *kind == ObjectKind::Commit { "shorten its message, as with `git commit --amend`" } else { "split it up" };
    Error::limit(cause).hint(hint)
}

fn damaged(id: Id, why: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::data(format!("cannot read object {id}")).because(why).hint("run `git fsck`")
}
