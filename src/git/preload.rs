//! Reading objects into the cache on cores that would be idle. An error comes up again where the object is needed.

use super::entry::Kind;
use super::objects::Objects;
use crate::base::id::TreeId;
use crate::base::parallel;

/// More would push each other out of the cache.
const MOST_TREES: usize = 2000;

impl Objects {
    pub fn preload_trees(&self, trees: &[TreeId], threads: usize) {
        parallel::map(self, threads, trees.len().min(MOST_TREES), |objects, queue| {
            queue.take(|n| objects.tree(trees[n]).ok().map(drop));
        });
    }

    /// Reads a tree's folders for as long as `work` takes.
    pub(super) fn preload_folders_during<T>(&self, tree: TreeId, work: impl FnOnce() -> T) -> T {
        let objects = self.clone();
        let mut pending = vec![tree];
        parallel::meanwhile(work, move || {
            let entries = objects.tree(pending.pop()?).ok()?;
            pending.extend(entries.iter().filter(|entry| entry.kind == Kind::Folder).map(|entry| TreeId(entry.id)));
            Some(())
        })
    }
}
