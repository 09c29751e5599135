//! Notes what setup and the command read and wrote.
//!
//! A run calls `before_setup` and `record_setup` around setup; `before_run` and `record_run` around the command; and
//! then `save`.

use std::time::SystemTime;

use super::state::{Checkout, Role};
use crate::base::error::Result;
use crate::os::access::{self, Time, Watch};
use crate::os::mirror;
use crate::os::paths::{as_bytes, as_path};
use crate::verify::kept::View;

/// What the access times show of a run.
pub struct RecordedRun {
    pub start: Time,
    /// How many of the sources that had changed it has read again.
    pub changed_sources_read: usize,
}

impl Checkout<'_> {
    /// Why setup must run, or `None` if it can be skipped.
    pub fn reason_for_setup(&self) -> Option<&'static str> {
        if !self.state.is_set_up {
            Some("it has not run in this checkout")
        } else if self.job.setup_inputs.is_none() {
            Some("the check has no `setup_inputs`")
        } else {
            None
        }
    }

    /// Begins to watch for reads of the tracked paths that `is_wanted` picks.
    fn watch(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Result<Option<Watch>> {
        let Some(tracked) = &self.tracked else { return Ok(None) };
        self.writer().mark_unread(&is_wanted)?;
        for folder in tracked.folders().filter(|folder| is_wanted(folder)) {
            access::mark_unread(&self.root.join(as_path(folder)))?;
        }
        Ok(Some(Watch::begin(&self.root.with_file_name(".access"))?))
    }

    pub fn before_setup(&mut self) -> Result<()> {
        if !self.state.is_set_up && self.tracked.is_some() {
            self.state.watch = self.watch(|_| true)?;
            self.writer().date_index_ahead()?;
        }
        Ok(())
    }

    /// Call it before git looks at the files. The error says why this setup has not left what a first one would.
    pub fn record_setup(&mut self) -> Result<()> {
        let has_installed_all = !self.state.is_set_up || !self.keeps_anything();
        self.state.is_set_up = true;
        if let Some(tracked) = &self.tracked {
            let watch = self.state.watch.take();
            let keep = &self.job.check.definition.keep;
            let view = View { root: &self.root, tracked, keep, copied: &self.state.copied };
            self.state.kept.record_setup(&view, watch.as_ref())?;
        }
        // uv and pnpm link one file of their store into every checkout. No command runs in an install itself.
        if has_installed_all && matches!(self.role, Role::Whole) && self.loan.is_none() {
            mirror::separate_hard_links(&self.root, |path| !self.layout.entries.contains(as_bytes(path)));
        }
        Ok(())
    }

    /// Call it when the checkout is whole and set up, and the command is about to start.
    pub fn before_run(&mut self) -> Result<()> {
        self.state.watch = self.watch(|path| self.state.kept.watches(path))?;
        self.save()
    }

    /// Call it before git looks at the files. It returns `None` if the run was not watched, since nothing is kept.
    pub fn record_run(&mut self) -> Option<RecordedRun> {
        self.active_at = SystemTime::now();
        let tracked = self.tracked.as_ref()?;
        let watch = self.state.watch.take()?;
        let keep = &self.job.check.definition.keep;
        let view = View { root: &self.root, tracked, keep, copied: &self.state.copied };
        let changed_sources_read = self.state.kept.record_run(&view, &watch);
        Some(RecordedRun { start: watch.start, changed_sources_read })
    }

    /// See [`crate::verify::kept::Kept::remove_old_script_output`].
    pub fn remove_old_script_output(&mut self, run_start: Time) -> Result<Option<String>> {
        self.state.kept.remove_old_script_output(&self.root, run_start)
    }
}
