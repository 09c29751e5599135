//! What earlier runs have left in a checkout, and what it may have been made from.
//!
//! A file can only depend on sources that were read before it was written. So when a source changes or goes, all that
//! was written after its first read is removed, and what came before, such as the builds of dependencies, stays. If
//! setup had read it, nothing stays.
//!
//! Every `Err` here is the reason why the checkout must be emptied.

mod cargo;
mod names;
mod scan;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::access::{Time, Watch};
use crate::error::{Error, Result};
use crate::git::as_path;
use crate::git::checkout::Listing;
use crate::id::Id;
use crate::policy::Patterns;
use crate::{files, parallel, text};
pub use names::is_self_checking;
use scan::Stamp;

/// The tracked paths: each file with its mode and content, and each folder, the top too.
pub struct Tracked(HashMap<Vec<u8>, Option<(u32, Id)>>);

impl Tracked {
    pub fn of(listing: Listing) -> Self {
        const SUBMODULE: u32 = 0o160_000;
        let mut paths = HashMap::from([(Vec::new(), None)]);
        for (path, (mode, id)) in listing {
            let mut folder = parent(&path);
            while !paths.contains_key(folder) {
                paths.insert(folder.to_vec(), None);
                folder = parent(folder);
            }
            paths.insert(path, (mode != SUBMODULE).then_some((mode, id)));
        }
        Self(paths)
    }

    pub fn folders(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().filter(|(_, file)| file.is_none()).map(|(path, _)| &path[..])
    }
}

fn parent(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|byte| *byte == b'/').unwrap_or(0)]
}

fn shown(path: &[u8]) -> String {
    if path.is_empty() { "the top folder".to_owned() } else { text::path(as_path(path)) }
}

/// A checkout as it is now.
pub struct Scene<'a> {
    pub root: &'a Path,
    pub tracked: &'a Tracked,
    pub keep: &'a Patterns,
    pub copied: &'a HashSet<Vec<u8>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Kept {
    /// Setup is skipped while nothing that it read changes, so all that it made stays, under `keep` or not.
    skips_setup: bool,
    untracked: HashMap<Vec<u8>, Entry>,
    /// The files that setup read, and the folders that it listed.
    read_by_setup: HashSet<Vec<u8>>,
    /// The same for the runs since, with the time when one first did.
    first_reads: HashMap<Vec<u8>, Time>,
    /// Changed sources that were left to the build tool, and that it has not been seen to read again.
    unconfirmed: HashSet<Vec<u8>>,
    /// What runs wrote from this time on must go before the next.
    stale_since: Option<Time>,
    /// A path that setup made, and that a run has removed or changed past mending.
    spoiled: Option<Vec<u8>>,
    missed: Option<Missed>,
    /// The check's tools have been seen to take an output for granted after it was cleaned.
    trusts_cleaned_outputs: bool,
}

/// What a run left that does not stay, by its name without numbers: how many such files, and when the first was written.
type Outputs = HashMap<Vec<u8>, (usize, Time)>;

/// An output that the last run made less of than the one before.
#[derive(Serialize, Deserialize)]
struct Missed {
    name: Vec<u8>,
    count: usize,
    written: Time,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    stamp: Stamp,
    is_under_keep: bool,
    by_setup: bool,
    /// When a run last wrote it.
    written: Option<Time>,
}

impl Kept {
    pub fn new(skips_setup: bool) -> Self {
        Self { skips_setup, ..Self::default() }
    }

    fn survives(&self, entry: &Entry) -> bool {
        entry.is_under_keep || (self.skips_setup && entry.by_setup)
    }

    /// Whether a path stays although `keep` may not name it.
    pub fn holds_for_setup(&self, path: &[u8]) -> bool {
        self.skips_setup && self.untracked.get(path).is_some_and(|entry| entry.by_setup)
    }

    /// Whether the next run's reads of this path would tell anything new.
    pub fn watches(&self, path: &[u8]) -> bool {
        !self.first_reads.contains_key(path) || self.unconfirmed.contains(path)
    }

    /// Cleaners of temporary folders remove old files one by one, and few tools notice.
    pub fn check_whole(&self, root: &Path) -> Result<()> {
        if let Some(path) = &self.spoiled {
            return Err(Error::new(format!("the last run changed {}, which setup had made", shown(path))));
        }
        let staying: Vec<_> = self.untracked.iter().filter(|(_, entry)| self.survives(entry)).collect();
        let batches: Vec<_> = staying.chunks(1000).collect();
        let differs = |(path, entry): &&(&Vec<u8>, &Entry)| {
            !root.join(as_path(path)).symlink_metadata().is_ok_and(|meta| Stamp::of(&meta) == entry.stamp)
        };
        let damaged = parallel::map(&(), parallel::threads(), batches.len(), |(), turns| {
            turns.take(|n| Some(batches[n].iter().find(differs)));
        });
        match damaged.into_iter().flatten().next() {
            Some((path, _)) => Err(Error::new(format!("{} was removed or changed between runs", shown(path)))),
            None => Ok(()),
        }
    }

    /// Removes all that may have been made from what differs between the two trees.
    pub fn follow(&mut self, root: &Path, old: &Tracked, new: &Tracked, setup: &str) -> Result<()> {
        let added: Vec<_> = new.0.keys().filter(|path| !old.0.contains_key(*path)).map(Vec::as_slice).collect();
        let altered = old.0.iter().filter(|(path, was)| new.0.get(*path) != Some(was)).map(|(path, _)| &path[..]);
        let (edited, removed): (Vec<_>, Vec<_>) = altered.partition(|path| new.0.contains_key(*path));
        let listings: HashSet<_> = added.iter().chain(&removed).map(|path| parent(path)).collect();

        let mut changed = edited.iter().chain(&removed).chain(&listings);
        if let Some(path) = changed.find(|path| self.read_by_setup.contains(**path)) {
            return Err(Error::new(format!("{} has changed, and setup had read it", shown(path))));
        }
        let collides =
            added.iter().copied().find(|path| self.untracked.get(*path).is_some_and(|entry| self.survives(entry)));
        if let Some(path) = collides.or_else(|| self.looked_for_by_setup(root, &added, setup)) {
            return Err(Error::new(format!("{} is new, and may matter to setup", shown(path))));
        }

        let mut stale_since = self.stale_since.take();
        let mut manifests_read = None;
        for path in edited.iter().chain(&removed) {
            let Some(&read) = self.first_reads.get(*path) else { continue };
            let is_edit = new.0.contains_key(*path);
            if is_edit && names::is_compiled(path) {
                self.unconfirmed.insert(path.to_vec());
            } else if is_edit && cargo::is_manifest(path) {
                manifests_read = earlier(manifests_read, read);
            } else if !(is_edit && is_self_checking(path)) {
                stale_since = earlier(stale_since, read);
            }
        }
        self.unconfirmed
            .extend(listings.iter().filter(|path| self.first_reads.contains_key(**path)).map(|path| path.to_vec()));
        if let Some(time) = manifests_read {
            self.remove_written_since(root, time, |path| !cargo::is_fingerprinted(path))?;
        }
        if let Some(time) = stale_since {
            self.remove_written_since(root, time, |_| true)?;
            self.first_reads.retain(|_, read| *read < time);
        }
        let last_build = self.last_build();
        self.unconfirmed.retain(|path| self.first_reads.get(path).is_some_and(|read| last_build >= Some(*read)));
        Ok(())
    }

    /// Looking for a file that is not there leaves no trace. But a script names the files that it looks for, and a tool
    /// looks for settings beside the file that it reads.
    fn looked_for_by_setup<'a>(&self, root: &Path, added: &[&'a [u8]], setup: &str) -> Option<&'a [u8]> {
        if added.is_empty() || setup.is_empty() {
            return None;
        }
        let folders: HashSet<_> = self.read_by_setup.iter().map(|path| parent(path)).chain([&b""[..]]).collect();
        let mut named = HashSet::new();
        let mut note_words = |folder: &[u8], text: &[u8]| {
            for word in text.split(|byte| !byte.is_ascii_alphanumeric() && !b"._-/".contains(byte) && byte.is_ascii()) {
                let word = word.strip_prefix(b"./").or(word.strip_prefix(b"/")).unwrap_or(word);
                named.extend([word.to_vec(), [folder, b"/", word].concat()]);
            }
        };
        note_words(b"", setup.as_bytes());
        for path in self.read_by_setup.iter().take(500) {
            note_words(parent(path), &files::read_start(&root.join(as_path(path)), 16 << 10));
        }
        let matters =
            |path: &&[u8]| named.contains(*path) || (names::is_settings(path) && folders.contains(parent(path)));
        added.iter().copied().find(matters)
    }

    fn remove_written_since(&mut self, root: &Path, time: Time, is_affected: impl Fn(&[u8]) -> bool) -> Result<()> {
        let is_stale = |(path, entry): &(&Vec<u8>, &Entry)| {
            entry.is_under_keep && entry.written >= Some(time) && is_affected(path)
        };
        let mut stale: Vec<_> = self.untracked.iter().filter(is_stale).map(|(path, _)| path.clone()).collect();
        if let Some(path) = stale.iter().find(|path| self.untracked[*path].by_setup) {
            return Err(Error::new(format!("an earlier run changed {}, which setup had made", shown(path))));
        }
        // What is in a folder comes before it.
        stale.sort_by(|a, b| b.cmp(a));
        for path in stale {
            let on_disk = root.join(as_path(&path));
            if !self.untracked[&path].stamp.is_folder() {
                files::remove(&on_disk)?;
            } else if std::fs::remove_dir(&on_disk).is_err() {
                continue;
            }
            self.untracked.remove(&path);
        }
        Ok(())
    }

    /// `watch` is that of the first setup. A later one has the same files to read.
    pub fn record_setup(&mut self, scene: &Scene<'_>, watch: Option<&Watch>) -> Result<()> {
        if let Some(watch) = watch {
            let was_read = |path: &&Vec<u8>| watch.first_read(&scene.root.join(as_path(path))).is_some();
            self.read_by_setup = scene.tracked.0.keys().filter(was_read).cloned().collect();
        }
        let mut before = std::mem::take(&mut self.untracked);
        for found in scan::untracked(scene) {
            let made = Entry { stamp: found.stamp, is_under_keep: found.is_under_keep, by_setup: true, written: None };
            let unchanged = before.remove(&found.path).filter(|entry| entry.stamp == found.stamp);
            self.untracked.insert(found.path, unchanged.unwrap_or(made));
        }
        // A setup that finds its kept state may skip work whose results were cleaned.
        let is_missed =
            |(path, entry): &(&Vec<u8>, &Entry)| entry.by_setup && !entry.is_under_keep && !names::is_by_product(path);
        match before.iter().find(is_missed) {
            Some((path, _)) => Err(Error::new(format!("setup did not make {} again", shown(path)))),
            None => Ok(()),
        }
    }

    /// Says how many changed sources the run has read again.
    pub fn record_run(&mut self, scene: &Scene<'_>, watch: &Watch) -> usize {
        let mut confirmed = 0;
        for path in scene.tracked.0.keys() {
            if self.watches(path)
                && let Some(read) = watch.first_read(&scene.root.join(as_path(path)))
            {
                self.first_reads.entry(path.clone()).or_insert(read);
                confirmed += usize::from(self.unconfirmed.remove(path));
            }
        }
        let (last_build, last_outputs) = (self.last_build(), self.outputs());
        let mut before = std::mem::take(&mut self.untracked);
        for found in scan::untracked(scene) {
            let new = Entry { stamp: found.stamp, is_under_keep: found.is_under_keep, by_setup: false, written: None };
            let known = before.remove(&found.path).filter(|entry| entry.is_under_keep || entry.by_setup);
            let is_written = known.as_ref().is_none_or(|entry| entry.stamp != found.stamp);
            let mut entry = known.unwrap_or(new);
            if is_written {
                (entry.stamp, entry.written) = (found.stamp, Some(found.changed_at));
            }
            if is_written && !entry.is_under_keep && self.survives(&entry) {
                self.spoiled = Some(found.path.clone());
            }
            self.untracked.insert(found.path, entry);
        }
        let lost = before.into_iter().find(|(_, entry)| entry.by_setup && self.survives(entry));
        self.spoiled = self.spoiled.take().or(lost.map(|(path, _)| path));
        self.compare_outputs(last_outputs, last_build);
        confirmed
    }

    /// When a run last wrote a file that stays.
    pub fn last_build(&self) -> Option<Time> {
        let builds = self.untracked.values().filter(|entry| entry.is_under_keep && !entry.stamp.is_folder());
        builds.filter_map(|entry| entry.written).max()
    }

    fn outputs(&self) -> Outputs {
        let mut outputs = Outputs::new();
        for (path, entry) in self.untracked.iter().filter(|(_, entry)| !entry.is_under_keep && !entry.stamp.is_folder())
        {
            let Some(written) = entry.written else { continue };
            let (count, first) = outputs.entry(names::without_numbers(path)).or_insert((0, written));
            (*count, *first) = (*count + 1, written.min(*first));
        }
        outputs
    }

    /// An output is cleaned between runs, while a kept file that was written after it may say that it is up to date.
    fn compare_outputs(&mut self, last: Outputs, last_build: Option<Time>) {
        let now = self.outputs();
        let count = |name: &[u8]| now.get(name).map_or(0, |(count, _)| *count);
        if let Some(missed) = self.missed.take() {
            self.trusts_cleaned_outputs |= count(&missed.name) > missed.count;
        }
        let missed =
            last.into_iter().filter(|(name, (was, written))| count(name) < *was && last_build >= Some(*written));
        let first = missed.min_by_key(|(_, (_, written))| *written);
        self.missed = first.map(|(name, (_, written))| Missed { count: count(&name), name, written });
        // Once that is proven, each run is spared a void try.
        if self.trusts_cleaned_outputs {
            self.stale_since = now.values().map(|(_, written)| *written).chain(self.stale_since).min();
        }
    }

    /// Why kept files may have stood in for an output of the run just recorded. The next `follow` removes them.
    pub fn suspect_missed_output(&mut self) -> Option<String> {
        let missed = self.missed.as_ref()?;
        self.stale_since = earlier(self.stale_since, missed.written);
        Some(format!("{} was cleaned, and the build did not make it again", shown(&missed.name)))
    }

    /// The same for a changed source.
    pub fn suspect_unread_source(&mut self) -> Option<String> {
        let (read, path) =
            self.unconfirmed.iter().filter_map(|path| Some((*self.first_reads.get(path)?, path))).min()?;
        self.stale_since = earlier(self.stale_since, read);
        Some(format!("{} has changed, but the build did not read it again", shown(path)))
    }
}

fn earlier(time: Option<Time>, other: Time) -> Option<Time> {
    Some(time.map_or(other, |time| time.min(other)))
}
