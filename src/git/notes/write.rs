//! Moving a key's ref and its backup, safely beside other writers and `git gc`.

use std::collections::BTreeMap;
use std::fs::File;
use std::time::Duration;

use super::names::{BACKUPS, PREFIX, ref_name};
use super::tips::Tips;
use super::tree::{Lines, Notes};
use crate::base::error::{Context, Error, Result};
use crate::base::id::{CommitId, Id};
use crate::git::ref_files::Ref;
use crate::git::repo::Repo;
use crate::model::keys::KeyId;
use crate::os::files;

const MOST_ATTEMPTS: usize = 100;
const LOCK_TIMEOUT_MS: u32 = 1000;
/// Both count the attempts that failed although nobody else had moved the ref.
const FAILURES_BEFORE_UNLOCKING: usize = 2;
const MOST_FAILURES: usize = 4;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(50);
/// A gc that takes longer is the ordinary kind, which spares new objects.
const LONGEST_GC: Duration = Duration::from_secs(20);
const GC_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Fails now if a receipt could not be recorded later.
pub fn check_writable(repo: &Repo) -> Result<()> {
    let store = repo.objects.main_store();
    files::check_writable(store)
        .cannot("write in", store)
        .map_err(|error| error.hint("receipts are kept in the repository, so verify in a clone that you can write"))
}

/// Adds one line, which `make` writes after seeing every key's latest notes.
pub fn append(repo: &Repo, owner: KeyId, subject: Id, mut make: impl FnMut(&Tips) -> Result<String>) -> Result<()> {
    let writer = RefWriter::wait_for_others(repo, owner);
    let mut last_draft = None;
    writer.update(|tips| {
        let tip = tips.0.get(&owner).copied();
        let more = BTreeMap::from([(subject, Lines::from([make(tips)?.into_bytes()]))]);
        let draft = Notes::at(&repo.objects, tip)?.draft(&more, tip.as_slice())?;
        let commit = draft.commit;
        last_draft = Some(draft);
        Ok(commit)
    })?;
    // `git gc --prune=now` takes objects that no ref reached when it looked, however new. So any that are gone
    // are written again once it is done.
    while is_short_gc_running(repo) {
        std::thread::sleep(GC_POLL_INTERVAL);
    }
    if let Some(draft) = last_draft {
        draft.restore_objects()?;
    }
    Ok(())
}

fn is_short_gc_running(repo: &Repo) -> bool {
    let Ok(started) = repo.common_dir.join("gc.pid").metadata().and_then(|meta| meta.modified()) else { return false };
    started.elapsed().is_ok_and(|age| age < LONGEST_GC)
}

/// Moves a key's ref to what `next` makes of the current state, by compare-and-swap.
pub fn update(repo: &Repo, owner: KeyId, next: impl FnMut(&Tips) -> Result<CommitId>) -> Result<()> {
    RefWriter::wait_for_others(repo, owner).update(next)
}

/// Puts back into the refs what a fetch has taken out of them.
pub fn restore(repo: &Repo) -> Result<()> {
    let refs = repo.refs(&[PREFIX, BACKUPS])?;
    let stored = Tips::below(PREFIX, &refs);
    for (owner, tip) in Tips::among(repo, &refs)?.0 {
        if stored.0.get(&owner) != Some(&tip) {
            update(repo, owner, |tips| Ok(tips.0.get(&owner).copied().unwrap_or(tip)))?;
        }
    }
    Ok(())
}

struct RefWriter<'a> {
    repo: &'a Repo,
    owner: KeyId,
    name: String,
    backup: String,
    /// Writers queue on the git folder where it can be locked, so that they seldom have to try again. Comparing and
    /// swapping alone keeps them correct.
    queue_lock: Option<File>,
}

impl<'a> RefWriter<'a> {
    fn wait_for_others(repo: &'a Repo, owner: KeyId) -> Self {
        let queue_lock = files::lock(&repo.common_dir).ok();
        Self { repo, owner, name: ref_name(owner), backup: format!("{BACKUPS}{owner}"), queue_lock }
    }

    fn update(&self, mut next: impl FnMut(&Tips) -> Result<CommitId>) -> Result<()> {
        let Self { repo, name, .. } = self;
        let mut refs = repo.refs(&[PREFIX, BACKUPS])?;
        let mut failures = 0;
        for _ in 0..MOST_ATTEMPTS {
            let tips = Tips::among(repo, &refs)?;
            if let Some(tip) = tips.0.get(&self.owner) {
                // A tip with lost lines put back is only staged.
                repo.objects.export(tip.0, repo.objects.main_store())?;
            }
            let old = self.value_among(&refs);
            let new = next(&tips)?;
            if old == Some(new) {
                return Ok(());
            }
            let Err(error) = self.compare_and_swap(old, new) else { return Ok(()) };

            refs = repo.refs(&[PREFIX, BACKUPS])?;
            if self.value_among(&refs) != old {
                continue;
            }
            failures += 1;
            if failures == MOST_FAILURES {
                return Err(Error::git(format!("cannot record in {name}"))
                    .because(error)
                    .hint("see that the repository can be written and the disk has room"));
            }
            if failures == FAILURES_BEFORE_UNLOCKING && self.queue_lock.is_some() {
                self.remove_stale_locks();
            }
            std::thread::sleep(PAUSE_AFTER_FAILURE);
        }
        Err(Error::git(format!("{name} changed {MOST_ATTEMPTS} times while this was being recorded")).hint("try again"))
    }

    fn value_among(&self, refs: &[Ref]) -> Option<CommitId> {
        refs.iter().find(|found| found.name == self.name).map(|found| CommitId(found.id))
    }

    fn compare_and_swap(&self, old: Option<CommitId>, new: CommitId) -> Result<()> {
        let Self { repo, name, backup, .. } = self;
        let change = match old {
            Some(old) => format!("update {name} {new} {old}"),
            None => format!("create {name} {new}"),
        };
        let input = format!("{change}\nupdate {backup} {new}\n");
        repo.update_ref(LOCK_TIMEOUT_MS).args(["--no-deref", "--stdin"]).input(input).run()
    }

    /// Git holds a ref's lock for an instant. One that outlasts two waits, with no writer of ours alive, was left by a
    /// killed git.
    fn remove_stale_locks(&self) {
        tracing::debug!("{} cannot be moved, so any lock on it is taken for stale", self.name);
        for name in [&self.name, &self.backup] {
            let _ = std::fs::remove_file(self.repo.common_dir.join(format!("{name}.lock")));
        }
    }
}
