//! Walking, comparing and editing whole trees.

use std::collections::{BTreeMap, BTreeSet};

use super::entry::{Content, Entry, Kind};
use super::objects::Objects;
use crate::base::error::{Error, Result};
use crate::base::id::TreeId;

/// A few small objects can describe a tree of any size or depth, so every walk is bounded.
const MAX_ENTRIES: usize = 5_000_000;
const MAX_DEPTH: usize = 256;

/// A path that is not a folder, and what two trees have there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: Vec<u8>,
    pub old: Option<Content>,
    pub new: Option<Content>,
}

/// What to put at each path; `None` removes a file.
pub type Edits = BTreeMap<Vec<u8>, Option<Content>>;

/// One of the [`Edits`], with its path from the folder that is being edited.
struct Edit<'a> {
    path: &'a [u8],
    content: Option<Content>,
}

/// Counts what one walk has seen.
#[derive(Default)]
pub(super) struct Budget {
    pub spent: usize,
}

impl Budget {
    pub fn spend(&mut self, folder: &[u8], entries: usize) -> Result<()> {
        self.spent += entries + 1;
        let depth = folder.iter().filter(|byte| **byte == b'/').count();
        if self.spent > MAX_ENTRIES || depth >= MAX_DEPTH {
            return Err(Error::limit(format!(
                "a tree is past the limit of {MAX_ENTRIES} entries or {MAX_DEPTH} levels"
            )));
        }
        Ok(())
    }
}

pub(super) fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.to_vec() } else { [folder, b"/", name].concat() }
}

impl Objects {
    pub fn entry(&self, tree: TreeId, name: &str) -> Result<Option<Entry>> {
        Ok(self.tree(tree)?.iter().find(|entry| entry.name == name.as_bytes()).cloned())
    }

    /// Visits every entry, folders too.
    pub fn walk(&self, tree: TreeId, visit: &mut dyn FnMut(&[u8], &Entry)) -> Result<()> {
        let mut budget = Budget::default();
        let mut pending = vec![(Vec::new(), tree)];
        while let Some((folder, tree)) = pending.pop() {
            let entries = self.tree(tree)?;
            budget.spend(&folder, entries.len())?;
            let mut path = join(&folder, b"");
            let name_start = path.len();
            for entry in entries.iter() {
                path.truncate(name_start);
                path.extend(&entry.name);
                visit(&path, entry);
                if entry.kind == Kind::Folder {
                    pending.push((path.clone(), TreeId(entry.id)));
                }
            }
        }
        Ok(())
    }

    /// What differs, sorted by path. It stops looking once it has more than `most` changes.
    pub fn diff(&self, old: TreeId, new: TreeId, most: usize) -> Result<Vec<Change>> {
        let mut budget = Budget::default();
        let mut changes = Vec::new();
        let mut pending = vec![(Vec::new(), old, new)];
        while changes.len() <= most
            && let Some((folder, old, new)) = pending.pop()
        {
            let old_entries = self.tree(old)?;
            let new_entries = self.tree(new)?;
            let pairs = pair_up(&old_entries, &new_entries)?;
            budget.spend(&folder, pairs.len())?;
            for (key, Pair { old, new }) in pairs {
                if old == new {
                    continue;
                }
                let path = join(&folder, key.name);
                if key.is_folder {
                    pending.push((path, self.tree_or_empty(old), self.tree_or_empty(new)));
                } else {
                    changes.push(Change { path, old, new });
                }
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    fn tree_or_empty(&self, folder: Option<Content>) -> TreeId {
        folder.map_or(self.empty_tree(), |(_, id)| TreeId(id))
    }

    /// Stages the tree that results from these edits. A folder that they leave empty goes.
    pub fn edit(&self, tree: TreeId, edits: &Edits) -> Result<TreeId> {
        if edits.is_empty() {
            return Ok(tree);
        }
        let edits: Vec<_> = edits.iter().map(|(path, content)| Edit { path, content: *content }).collect();
        self.edit_folder(tree, &edits)
    }

    fn edit_folder(&self, tree: TreeId, edits: &[Edit<'_>]) -> Result<TreeId> {
        let old = self.tree(tree)?;
        let mut entries: BTreeMap<&[u8], Content> =
            old.iter().map(|entry| (entry.name.as_slice(), (entry.kind, entry.id))).collect();
        let mut by_folder: BTreeMap<&[u8], Vec<Edit<'_>>> = BTreeMap::new();
        let mut new_files = BTreeSet::new();
        for &Edit { path, content } in edits {
            if let Some(slash) = path.iter().position(|byte| *byte == b'/') {
                by_folder.entry(&path[..slash]).or_default().push(Edit { path: &path[slash + 1..], content });
            } else if let Some(content) = content {
                entries.insert(path, content);
                new_files.insert(path);
            } else if !entries.get(path).is_some_and(is_folder) {
                entries.remove(path);
            }
        }
        for (name, edits) in by_folder {
            // A new file takes the place of a folder, even of one whose content a sparse checkout keeps off the disk.
            if new_files.contains(name) {
                continue;
            }
            let folder = entries.get(name).copied().filter(is_folder);
            let edited = self.edit_folder(self.tree_or_empty(folder), &edits)?;
            if edited != self.empty_tree() {
                entries.insert(name, (Kind::Folder, edited.0));
            } else if folder.is_some() {
                entries.remove(name);
            }
        }
        self.stage_tree(entries)
    }
}

fn is_folder((kind, _): &Content) -> bool {
    *kind == Kind::Folder
}

/// A folder and a file of one name are compared apart, as a removal and an addition.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PairKey<'a> {
    name: &'a [u8],
    is_folder: bool,
}

impl<'a> PairKey<'a> {
    fn of(entry: &'a Entry) -> Self {
        Self { name: &entry.name, is_folder: entry.kind == Kind::Folder }
    }
}

#[derive(Default)]
struct Pair {
    old: Option<Content>,
    new: Option<Content>,
}

fn pair_up<'a>(old: &'a [Entry], new: &'a [Entry]) -> Result<BTreeMap<PairKey<'a>, Pair>> {
    let mut pairs: BTreeMap<_, Pair> = BTreeMap::new();
    for entry in old {
        fill(&mut pairs.entry(PairKey::of(entry)).or_default().old, entry)?;
    }
    for entry in new {
        fill(&mut pairs.entry(PairKey::of(entry)).or_default().new, entry)?;
    }
    Ok(pairs)
}

fn fill(side: &mut Option<Content>, entry: &Entry) -> Result<()> {
    if side.is_some() {
        return Err(Error::data("a tree holds one name twice").hint("run `git fsck`"));
    }
    *side = Some((entry.kind, entry.id));
    Ok(())
}
