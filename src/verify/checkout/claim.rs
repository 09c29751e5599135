//! Which checkout a run gets.
//!
//! A check has one of its own while the cache has room. Past that, checks take turns in spare ones, unless they have
//! something to keep that would take a setup or a build to make again.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, UNIX_EPOCH};

use super::install::Install;
use super::record::{self, HIDDEN_GIT, Reuse};
use super::state::{Checkout, Role};
use crate::base::error::{Context, Result};
use crate::git::Repo;
use crate::git::layout::Layout;
use crate::os::paths::as_bytes;
use crate::os::sandbox;
use crate::store::cache::{Cache, STATE};
use crate::store::checkouts::{self, Home};
use crate::verify::agent_sandbox::Loan;
use crate::verify::job::Job;

/// No check's name has a space, so none has these checkouts for its own.
const SPARE: &str = "spare for";

impl<'a> Checkout<'a> {
    /// Takes a checkout for the job's check. One that reuses nothing gets a new path too, since tools key their own
    /// caches by that.
    pub fn claim(
        repo: &Repo,
        cache: &Cache,
        home: &Home,
        job: &'a Job,
        layout: &'a Layout,
        install: Option<Arc<Install>>,
        reuse: Reuse,
    ) -> Result<Self> {
        let (name, spare) = names(job, install.as_deref());
        let (name, own_name) = match spare {
            Some(spare) if !cache.has_room_for_checkout(&name) => (spare, Some(name)),
            _ => (name, None),
        };
        let (record, lock) = cache.claim_checkout(&name)?;
        if let Ok(root) = record.join(checkouts::LINK).read_link() {
            Loan::end_abandoned(&record, &root, &record.join(HIDDEN_GIT))?;
        }
        if reuse == Reuse::Nothing {
            checkouts::remove(&record)?;
        }
        let place = home.claim(&record, repo)?;
        place.clear_beside_root(&[])?;
        let checkout = Self::open(job, layout, record, lock, place.root.clone());
        Ok(Self { role: install.map_or(Role::Whole, Role::CopyOf), _place: Some(place), own_name, ..checkout })
    }

    /// The checkout in which the job's setup makes an install. That must be at its path.
    pub fn of_install(install: &Install, job: &'a Job, layout: &'a Layout) -> Result<Self> {
        let lock = install.lock.try_clone().cannot("lock", &install.record)?;
        Ok(Self { role: Role::Install, ..Self::open(job, layout, install.record.clone(), lock, install.root().into()) })
    }

    /// For the sandbox: an empty one that no other run will use. If this run is killed, the next pruning removes it.
    pub fn claim_temporary(cache: &Cache, job: &'a Job, layout: &'a Layout) -> Result<Self> {
        let (record, lock) = cache.claim_temp()?;
        let root = record.join(sandbox::TREE.outside);
        let checkout = Self::open(job, layout, record, lock, root);
        checkout.discard()?;
        Ok(checkout)
    }

    fn open(job: &'a Job, layout: &'a Layout, record: PathBuf, lock: File, root: PathBuf) -> Self {
        let state_file = record.join(STATE);
        Self {
            job,
            layout,
            loan: None,
            record,
            root,
            lock,
            role: Role::Temporary,
            _place: None,
            own_name: None,
            filled_root: None,
            state: record::load(&state_file).unwrap_or_default(),
            active_at: state_file.metadata().and_then(|meta| meta.modified()).unwrap_or(UNIX_EPOCH),
            tracked: None,
        }
    }

    /// From now on it is a copy, of which nothing is kept.
    pub fn lend(&mut self) -> Result<()> {
        let start = Instant::now();
        let loan = Loan::begin(&self.record, &self.root, &self.writer().private)?;
        if self.keeps_anything() {
            loan.copy_kept_files()?;
        }
        self.loan = Some(loan);
        tracing::debug!(took = ?start.elapsed(), "{}: copied the checkout for the sandbox", self.job);
        Ok(())
    }

    /// Call it after the run. A spare checkout that now holds a build becomes the check's own, if that fits.
    pub fn keep_if_built(&mut self, cache: &Cache) -> Result<()> {
        if let Some(name) = &self.own_name
            && self.loan.is_none()
            && self.has_build()
            && cache.has_room_for_bytes(self.state.kept.bytes())
        {
            self.record = cache.rename_checkout(&self.record, name)?;
        }
        Ok(())
    }

    fn has_build(&self) -> bool {
        // The caches that tools check by themselves, such as mypy's, are not followed.
        let kept = &self.state.kept;
        let mut named = self.job.check.definition.keep.roots().map(|(_, path)| path);
        kept.last_build().is_some()
            || named.any(|path| path.file_name().is_some() && !kept.knows(as_bytes(path)) && self.is_untracked(path))
    }

    fn is_untracked(&self, path: &Path) -> bool {
        !self.layout.entries.contains(as_bytes(path)) && self.root.join(path).symlink_metadata().is_ok()
    }
}

/// The name of the check's own checkouts, and that of the spare ones if it can do with those.
fn names(job: &Job, install: Option<&Install>) -> (String, Option<String>) {
    let check = &job.check.name;
    match install {
        Some(install) => {
            (format!("{check} from {}", install.number()), Some(format!("{SPARE} {}", install.record.display())))
        }
        // What runs unsigned, such as a shell, stays out of every checkout that `verify` uses.
        None if job.keeps_anything() || job.signers.is_none() => (check.clone(), None),
        None => (check.clone(), Some(format!("{SPARE} any"))),
    }
}
