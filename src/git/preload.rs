//! Reading objects into the cache on cores that would be idle. An error comes up again where the object is needed.

use super::entry::Kind;
use super::objects::Objects;
use super::ref_files;
use super::repo::Repo;
use crate::base::id::{CommitId, TreeId};
use crate::base::parallel;

/// More would push each other out of the cache.
const MOST_TREES: usize = 2000;

impl Objects {
    pub fn preload_trees(&self, trees: &[TreeId], threads: usize) {
        parallel::map(self, threads, trees.len().min(MOST_TREES), |objects, queue| {
            queue.take(|n| objects.tree(trees[n]).ok().map(drop));
        });
    }
}

impl Repo {
    /// Reads HEAD's folders for as long as `work` takes.
    pub(super) fn preload_head_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let objects = self.objects.clone();
        let head = ref_files::resolve(self, "HEAD").map(CommitId);
        let mut pending = Vec::from_iter(objects.tree_of(head).ok());
        parallel::meanwhile(work, move || {
            let entries = objects.tree(pending.pop()?).ok()?;
            pending.extend(entries.iter().filter(|entry| entry.kind == Kind::Folder).map(|entry| TreeId(entry.id)));
            Some(())
        })
    }
}
