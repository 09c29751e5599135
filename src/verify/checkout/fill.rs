//! Brings a checkout to a run's tree: from the last run's if that can be trusted, or else from nothing or an install.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::clean::Cleaner;
use super::install::Install;
use super::record::{self, HIDDEN_GIT, Reuse, State};
use super::state::{Checkout, Role};
use crate::base::error::{Context, Error, Result};
use crate::git::Repo;
use crate::git::stand_in::Refs;
use crate::os::mirror::{self, Copies};
use crate::os::paths::{as_bytes, as_path};
use crate::os::{access, dirs, files};
use crate::store::cache::STATE;
use crate::verify::copy;
use crate::verify::kept::{Kept, Tracked, View};

/// In a record, the list of the files that were copied from an install.
const COPIES: &str = "copies";

/// What a checkout is filled for, besides its job's tree.
pub struct Contents {
    /// See [`crate::verify::recipe`].
    pub recipe: String,
    pub refs: Refs,
}

pub enum Update {
    /// It holds exactly the subject's files, and what can be trusted of earlier runs.
    Done,
    /// It must be filled anew. If kept files are lost by that, this says why.
    Impossible(Option<String>),
}

impl Checkout<'_> {
    pub fn update(&mut self, contents: &Contents, reuse: Reuse) -> Result<Update> {
        self.invalidate()?;
        let (why, loses_files) = if reuse == Reuse::Nothing {
            ("nothing may be reused".to_owned(), false)
        } else if self.state.root != as_bytes(&self.root) {
            ("there is no record of an earlier run".to_owned(), false)
        } else if let Err(error) = self.update_from_last_run(contents) {
            (error.cause, self.keeps_anything())
        } else {
            self.note_filled()?;
            return Ok(Update::Done);
        };
        tracing::debug!("{}: starts from an empty checkout: {why}", self.job);
        Ok(Update::Impossible(if loses_files { Some(why) } else { None }))
    }

    pub fn fill_from_scratch(&mut self, contents: &Contents) -> Result<()> {
        self.state = self.empty_state(contents);
        for folder in [&self.root, &self.writer().private] {
            files::remove(folder)?;
            dirs::create_private(folder)?;
        }
        self.writer().update(&contents.refs)?;
        self.tracked = self.list_tracked()?;
        self.note_filled()
    }

    /// Makes it a copy of an install that is ready for the same subject. Nothing stays that a run has touched.
    pub fn fill_from(&mut self, install: &Install, contents: &Contents) -> Result<()> {
        let start = Instant::now();
        let installed: State =
            record::load(&install.record.join(STATE)).ok_or_else(|| Error::data("the install has lost its record"))?;
        let list = self.record.join(COPIES);
        let copies = mirror::folder(&install.files(), &self.root, &record::load(&list).unwrap_or_default())?;
        record::store(&list, &copies)?;
        mirror::folder(&install.record.join(HIDDEN_GIT), &self.writer().private, &Copies::default())?;
        self.writer().adopt_copies()?;
        self.writer().update(&contents.refs)?;

        let State { copied, kept, .. } = installed;
        self.state = State { is_set_up: true, copied, kept, ..self.empty_state(contents) };
        self.tracked = self.list_tracked()?;
        if let Some(tracked) = &self.tracked {
            let keep = &self.job.check.definition.keep;
            self.state.kept.record_copy(&View { root: &self.root, tracked, keep, copied: &self.state.copied })?;
        }
        tracing::debug!(took = ?start.elapsed(), "{}: copied the install", self.job);
        self.note_filled()
    }

    fn empty_state(&self, contents: &Contents) -> State {
        State {
            recipe: self.full_recipe(contents),
            root: as_bytes(&self.root).to_vec(),
            kept: Kept::for_job(self.job),
            ..State::default()
        }
    }

    /// Adds to the recipe whom the kept files may serve.
    fn full_recipe(&self, Contents { recipe, .. }: &Contents) -> String {
        let check = &self.job.check;
        match &self.role {
            _ if !self.keeps_anything() => recipe.clone(),
            Role::Temporary | Role::Whole => format!("{recipe} {}", check.digest),
            Role::Install => format!("{recipe} {}", check.definition.setup_digest()),
            Role::CopyOf(install) => format!("{recipe} {} {} {}", check.digest, check.name, install.root().display()),
        }
    }

    fn note_filled(&mut self) -> Result<()> {
        self.state.subject = self.job.scope.subject.to_string();
        self.filled_root = Some(File::open(&self.root).cannot("open", &self.root)?);
        Ok(())
    }

    /// Takes the checkout from the last run's subject to this one. An error is the reason why it must be emptied.
    fn update_from_last_run(&mut self, contents: &Contents) -> Result<()> {
        self.refuse_if_unusable(contents)?;
        self.tracked = self.list_tracked()?;
        if let Some(watch) = self.state.watch {
            tracing::debug!("{}: the last run in this checkout was killed, and is recorded now", self.job);
            self.record_run();
            self.remove_old_script_output(watch.start)?;
        }
        self.state.kept.check_whole(&self.root)?;
        for path in std::mem::take(&mut self.state.copied) {
            copy::remove(&self.root, as_path(&path))?;
        }
        let definition = &self.job.check.definition;
        let cleaner =
            Cleaner { root: &self.root, tracked: &self.layout.entries, keep: &definition.keep, kept: &self.state.kept };
        let has_kept_files = cleaner.clean()?;
        if has_kept_files && self.state.subject != self.job.scope.subject.to_string() {
            wait_for_second_after(self.active_at);
        }

        self.writer().update(&contents.refs)?;
        let tracked = self.list_tracked()?;
        if let (Some(old), Some(new)) = (&self.tracked, &tracked) {
            let start = Instant::now();
            let dropped = self.state.kept.drop_stale(&self.root, old, new, definition)?;
            tracing::debug!(took = ?start.elapsed(), "{}: {dropped}", self.job);
        }
        self.tracked = tracked;
        Ok(())
    }

    fn refuse_if_unusable(&self, contents: &Contents) -> Result<()> {
        if self.state.recipe != self.full_recipe(contents) {
            return Err(Error::check("the check, its toolchain or the files that it is set up from have changed"));
        }
        // Kept builds would look newer than any edit.
        if self.active_at > SystemTime::now() && self.keeps_anything() {
            return Err(Error::system("the clock was set back"));
        }
        let has_root = self.root.symlink_metadata().is_ok_and(|meta| meta.is_dir());
        // Without its index git would not know which kept files came from an earlier tree.
        if !has_root || !self.writer().private.join("0/index").exists() {
            return Err(Error::data("the checkout is damaged"));
        }
        Ok(())
    }

    fn list_tracked(&self) -> Result<Option<Tracked>> {
        if !self.keeps_anything() {
            return Ok(None);
        }
        Ok(Some(Tracked::of(self.writer().listing()?)))
    }

    /// Copies ignored files from the working tree. The next `update` removes them.
    pub fn copy_in(&mut self, repo: &Repo, paths: &[PathBuf]) -> Result<()> {
        self.state.copied = paths.iter().map(|path| as_bytes(path).to_vec()).collect();
        copy::into_checkout(repo, paths, &self.root)
    }
}

/// Some build tools compare times to the second, so an edit must fall in a later one than their last build.
fn wait_for_second_after(last_build: SystemTime) {
    let second = last_build.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let next_second = UNIX_EPOCH + Duration::from_secs(second + 1) + access::TICK * 2;
    std::thread::sleep(next_second.duration_since(SystemTime::now()).unwrap_or_default());
}
