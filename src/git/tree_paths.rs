//! Every path of a tree, with what is there.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::entry::Kind;

/// The paths share one buffer, since allocating and freeing each by itself is a large part of a quick `verify`.
#[derive(Default)]
pub struct TreePaths {
    bytes: Vec<u8>,
    entries: HashTable<(Range<usize>, Kind)>,
    hasher: DefaultHashBuilder,
}

impl TreePaths {
    /// `folder` is empty for the top.
    pub(super) fn insert(&mut self, folder: &[u8], inner: &[u8], kind: Kind) {
        let Self { bytes, entries, hasher } = self;
        let start = bytes.len();
        if !folder.is_empty() {
            bytes.extend(folder);
            bytes.push(b'/');
        }
        bytes.extend(inner);
        let path = &bytes[start..];
        let is_same = |(other, _): &(Range<usize>, Kind)| bytes[other.clone()] == *path;
        let hash_of = |(other, _): &(Range<usize>, Kind)| hasher.hash_one(&bytes[other.clone()]);
        entries.entry(hasher.hash_one(path), is_same, hash_of).insert((start..bytes.len(), kind));
    }

    pub fn kind(&self, path: &[u8]) -> Option<Kind> {
        let found = self.entries.find(self.hasher.hash_one(path), |(other, _)| self.bytes[other.clone()] == *path);
        found.map(|(_, kind)| *kind)
    }

    pub fn contains(&self, path: &[u8]) -> bool {
        self.kind(path).is_some()
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], Kind)> {
        self.entries.iter().map(|(path, kind)| (&self.bytes[path.clone()], *kind))
    }
}
