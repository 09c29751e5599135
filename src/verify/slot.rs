//! A shadow checkout that is reused from run to run, and what may survive in it.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::cache::{Cache, STATE};
use crate::error::{Context, Result};
use crate::git::checkout::{Checkout, Layout};
use crate::git::{Kind, as_path};
use crate::id::TreeId;
use crate::policy::{Check, Patterns};
use crate::{dirs, files};

pub struct Slot {
    pub folder: PathBuf,
    /// Where the check runs.
    pub root: PathBuf,
    pub lock: File,
    private: PathBuf,
    state: State,
}

/// It is on disk only while the checkout is whole and its setup has finished.
#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The definition and the layout's shape.
    recipe: String,
    subject: String,
    /// The files that setup last ran on.
    set_up_on: Option<String>,
    /// The kept paths that were there after setup.
    made_by_setup: Vec<PathBuf>,
    copied: Vec<PathBuf>,
    /// When the last run started, or ended, in seconds since 1970.
    active_at: u64,
    running: bool,
}

fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

impl Slot {
    pub fn claim(cache: &Cache, check: &Check) -> Result<Self> {
        let (folder, lock) = cache.claim_checkout(&check.name)?;
        let state =
            fs::read(folder.join(STATE)).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        Ok(Self { root: folder.join("tree"), private: folder.join("git"), folder, lock, state })
    }

    /// An empty one that no other run will use. If this run is killed, the next pruning removes it.
    pub fn claim_once(cache: &Cache) -> Result<Self> {
        let (folder, lock) = cache.claim_temp()?;
        let slot =
            Self { root: folder.join("tree"), private: folder.join("git"), folder, lock, state: State::default() };
        slot.empty().map(|()| slot)
    }

    fn empty(&self) -> Result<()> {
        files::entries(&self.folder)
            .filter(|entry| entry.file_name() != "lock")
            .try_for_each(|entry| files::remove_by_force(&entry.path()).cannot("remove", &entry.path()))
    }

    pub fn discard(&self) {
        let _ = self.empty();
    }

    pub fn checkout<'a>(&'a self, layout: &'a Layout) -> Checkout<'a> {
        Checkout { layout, root: &self.root, private: &self.private, lock: &self.lock }
    }

    /// Leaves exactly the subject's files, and what `keep` names if it can be trusted.
    pub fn fill(&mut self, check: &Check, subject: TreeId, layout: &Layout, fresh: bool) -> Result<()> {
        files::remove(&self.folder.join(STATE))?;
        let recipe = format!("{} {}", check.digest, layout.shape);
        let keep = &check.definition.keep;
        // After the clock was set back, kept builds would look newer than any edit.
        let clock_went_back = self.state.active_at > since_1970().as_secs() && !keep.is_empty();
        let reusable = !fresh
            && !clock_went_back
            && self.state.recipe == recipe
            && self.root.symlink_metadata().is_ok_and(|meta| meta.is_dir());
        if !reusable || self.refresh(keep, subject, layout).is_err() {
            self.state = State { recipe, ..State::default() };
            for folder in [&self.root, &self.private] {
                files::remove(folder)?;
                dirs::create_private(folder)?;
            }
            self.checkout(layout).update()?;
        }
        self.state.subject = subject.to_string();
        self.pin_cargo_target()
    }

    fn refresh(&mut self, keep: &Patterns, subject: TreeId, layout: &Layout) -> Result<()> {
        // Without its index git would not know which kept files came from an earlier tree.
        self.private.join("0/index").metadata().context("the checkout is damaged")?;
        for path in std::mem::take(&mut self.state.copied) {
            super::copy::remove(&self.root, &path)?;
        }
        if self.clean(b"", keep, layout)? {
            // Some build tools compare times to the second, so an edit must fall in a later one than their last build.
            let last = if self.state.running { since_1970().as_secs() } else { self.state.active_at };
            if self.state.subject != subject.to_string() {
                let kernel_clock_lag = Duration::from_millis(20);
                std::thread::sleep((Duration::from_secs(last + 1) + kernel_clock_lag).saturating_sub(since_1970()));
            }
        }
        if self.state.made_by_setup.iter().any(|path| !self.root.join(path).exists()) {
            self.state.set_up_on = None;
        }
        self.checkout(layout).update()
    }

    /// Removes what is neither in the tree nor kept, and says whether anything was kept.
    fn clean(&self, folder: &[u8], keep: &Patterns, layout: &Layout) -> Result<bool> {
        let on_disk = self.root.join(as_path(folder));
        let mut kept = false;
        let mut path = folder.to_vec();
        path.extend((!folder.is_empty()).then_some(b'/'));
        let prefix = path.len();
        for entry in fs::read_dir(&on_disk).cannot("read", &on_disk)? {
            let entry = entry.cannot("read", &on_disk)?;
            let is_folder = entry.file_type().cannot("read", &on_disk)?.is_dir();
            path.truncate(prefix);
            path.extend(entry.file_name().as_bytes());
            let name = as_path(&path);
            match layout.entries.get(&path).map(|kind| matches!(kind, Kind::Folder | Kind::Submodule)) {
                Some(true) if is_folder => kept |= self.clean(&path, keep, layout)?,
                Some(false) if !is_folder => {}
                None if name == Path::new(".git") => {}
                None if is_folder && keep.matches_whole(name) => kept = true,
                None if !is_folder && keep.matches(name) => kept = true,
                None if is_folder && keep.may_match_in(name) && self.clean(&path, keep, layout)? => kept = true,
                _ => files::remove(&entry.path())?,
            }
        }
        Ok(kept)
    }

    /// A target folder that the user's Cargo configuration shares between projects would serve the working tree's
    /// build. Cargo prefers the configuration nearest above the checkout.
    fn pin_cargo_target(&self) -> Result<()> {
        let homes = std::env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .into_iter()
            .chain(dirs::home().map(|home| home.join(".cargo")));
        let settings: String = homes
            .flat_map(|home| {
                ["config.toml", "config"].map(|name| fs::read_to_string(home.join(name)).unwrap_or_default())
            })
            .collect();
        let pinned = ["target-dir", "build-dir"]
            .into_iter()
            .filter(|key| settings.contains(key))
            .map(|key| format!("build.{key} = \"tree/target\"\n"));
        let (pinned, folder) = (pinned.collect::<Vec<_>>().concat(), self.folder.join(".cargo"));
        if pinned.is_empty() {
            return files::remove(&folder);
        }
        dirs::create_private(&folder)?;
        files::replace(&folder.join("config.toml"), pinned.as_bytes(), 0o600)
    }

    pub fn is_set_up_on(&self, inputs: Option<TreeId>) -> bool {
        inputs.is_some_and(|inputs| self.state.set_up_on == Some(inputs.to_string()))
    }

    /// The checkout is whole and set up, and the command is about to start.
    pub fn mark_ready(&mut self, keep: &Patterns, setup_inputs: Option<TreeId>, copied: Vec<PathBuf>) -> Result<()> {
        self.state.set_up_on = setup_inputs.map(|inputs| inputs.to_string());
        let roots =
            keep.written().iter().map(|pattern| PathBuf::from(pattern.trim_start_matches("**/").trim_matches('/')));
        self.state.made_by_setup = roots.filter(|path| self.root.join(path).exists()).collect();
        self.state.copied = copied;
        self.save(true)
    }

    pub fn mark_idle(&mut self) -> Result<()> {
        self.save(false)
    }

    /// Nothing in it may be used again.
    pub fn condemn(&self) -> Result<()> {
        files::remove(&self.folder.join(STATE))
    }

    fn save(&mut self, running: bool) -> Result<()> {
        (self.state.running, self.state.active_at) = (running, since_1970().as_secs().max(self.state.active_at));
        // A path that JSON cannot hold leaves no state, and the next run starts from nothing.
        let json = serde_json::to_vec(&self.state).unwrap_or_default();
        files::replace(&self.folder.join(STATE), &json, 0o600)
    }
}
