//! The store: sets of lines, kept as git notes, in one ref for each key. It knows nothing of what a line means.
//!
//! The annotated object is never needed, since a clone may lack it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::time::Duration;

use super::trees::{Edits, join};
use super::{Kind, Objects, Ref, Repo};
use crate::error::{Context, Error, Result};
use crate::id::{BlobId, CommitId, Id, TreeId};
use crate::keys::KeyId;

pub const PREFIX: &str = "refs/notes/shadow/";
/// Room for about 4,000 receipts by one key on one tree.
pub const MAX_NOTE: u64 = 4 << 20;

const MAX_LINES: usize = 20_000;

pub type Lines = BTreeSet<Vec<u8>>;

pub fn ref_name(owner: KeyId) -> String {
    format!("{PREFIX}{owner}")
}

pub fn owner_of(ref_name: &str) -> Option<KeyId> {
    KeyId::from_hex(ref_name.strip_prefix(PREFIX)?)
}

/// Where each key's ref stands.
#[derive(Clone, Debug, Default)]
pub struct Tips(pub BTreeMap<KeyId, CommitId>);

impl Tips {
    pub fn read(repo: &Repo) -> Result<Self> {
        Ok(Self::among(&repo.refs(&[PREFIX])?))
    }

    pub fn among(refs: &[Ref]) -> Self {
        Self(refs.iter().filter_map(|found| Some((owner_of(&found.name)?, CommitId(found.id)))).collect())
    }
}

#[derive(Default)]
pub struct Changes {
    pub subjects: BTreeSet<Id>,
    /// The size of the new notes.
    pub bytes: u64,
    /// Something was added that is not a note.
    pub other_files: bool,
}

/// One key's notes at one moment.
#[derive(Clone, Copy)]
pub struct Notes<'a> {
    objects: &'a Objects,
    pub tree: TreeId,
}

impl<'a> Notes<'a> {
    pub fn at(objects: &'a Objects, tip: Option<CommitId>) -> Result<Self> {
        Ok(Self { objects, tree: objects.tree_of(tip)? })
    }

    pub fn lines(&self, subject: Id) -> Result<Lines> {
        let mut lines = Lines::new();
        for (_, blob) in self.places(subject)? {
            let note = self.objects.blob(blob, MAX_NOTE)?.ok_or_else(|| too_large(subject))?;
            let written = note.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
            if written.clone().nth(MAX_LINES).is_some() {
                return Err(too_large(subject));
            }
            lines.extend(written.map(<[u8]>::to_vec));
        }
        Ok(lines)
    }

    /// Stock git spreads notes over folders as they grow, so a note may lie at any depth, or at several.
    fn places(&self, subject: Id) -> Result<Vec<(Vec<u8>, BlobId)>> {
        let name = subject.to_string();
        let (mut places, mut folder, mut tree, mut rest) = (Vec::new(), Vec::new(), self.tree, name.as_bytes());
        loop {
            let entries = self.objects.tree(tree)?;
            let here = entries.iter().find(|entry| entry.name == rest && entry.kind.is_file());
            places.extend(here.map(|entry| (join(&folder, rest), BlobId(entry.id))));
            match entries.iter().find(|entry| rest.len() > 2 && entry.name == rest[..2] && entry.kind == Kind::Folder) {
                Some(next) => (folder, tree, rest) = (join(&folder, &next.name), TreeId(next.id), &rest[2..]),
                None => return Ok(places),
            }
        }
    }

    /// Which notes may differ in `newer`; `None` if more than `most` of them do.
    pub fn changes_to(&self, newer: &Self, most: usize) -> Result<Option<Changes>> {
        // When stock git spreads its notes over more folders, each one changes twice.
        let diff = self.objects.diff(self.tree, newer.tree, most.saturating_mul(2))?;
        if diff.len() > most.saturating_mul(2) {
            return Ok(None);
        }
        let mut changes = Changes::default();
        for change in diff {
            let mut parts = change.path.split(|byte| *byte == b'/');
            let is_note = parts.next_back().is_some()
                && parts.all(|folder| folder.len() == 2)
                && change.new.is_none_or(|(kind, _)| kind.is_file());
            let name: Vec<u8> = change.path.iter().copied().filter(|byte| *byte != b'/').collect();
            let is_ours = |id: &Id| {
                is_note && id.as_bytes().len() == self.tree.0.as_bytes().len() && id.to_string().as_bytes() == name
            };
            match Id::from_hex(&name).filter(is_ours) {
                Some(subject) => drop(changes.subjects.insert(subject)),
                None => changes.other_files |= change.new.is_some(),
            }
            changes.bytes += change.new.map_or(0, |(_, id)| self.objects.size(id));
        }
        Ok((changes.subjects.len() <= most).then_some(changes))
    }

    /// A commit on top of `parents` that has these notes with more lines. It is stored, but no ref names it yet.
    pub fn with_lines(&self, more: &BTreeMap<Id, Lines>, parents: &[CommitId]) -> Result<CommitId> {
        self.draft(more, parents).map(|(commit, _)| commit)
    }

    /// Also returns the new objects.
    fn draft(&self, more: &BTreeMap<Id, Lines>, parents: &[CommitId]) -> Result<(CommitId, Objects)> {
        let objects = self.objects.fork();
        let mut edits = Edits::new();
        for (subject, lines) in more {
            let note: Vec<u8> =
                self.lines(*subject)?.union(lines).flat_map(|line| line.iter().copied().chain(*b"\n")).collect();
            if note.len() as u64 > MAX_NOTE {
                return Err(too_large(*subject));
            }
            edits.extend(self.places(*subject)?.into_iter().map(|(path, _)| (path, None)));
            let name = subject.to_string();
            edits.insert(
                format!("{}/{}", &name[..2], &name[2..]).into_bytes(),
                Some((Kind::File, objects.stage_blob(note)?.0)),
            );
        }
        let now = time::OffsetDateTime::now_utc().unix_timestamp();
        let commit = objects.stage_commit(objects.edit(self.tree, &edits)?, parents, now, "Receipts of git-shadow")?;
        objects.export(commit.0, &objects.folders()[0])?;
        Ok((commit, objects))
    }
}

fn too_large(subject: Id) -> Error {
    Error::new(format!(
        "the note on {} is past the limit of {} MiB or {MAX_LINES} lines",
        subject.short(),
        MAX_NOTE >> 20
    ))
    .hint("change any file: another tree gets a new note")
}

/// Adds one line, which `make` writes after seeing every key's latest notes.
pub fn append(repo: &Repo, owner: KeyId, subject: Id, mut make: impl FnMut(&Tips) -> Result<String>) -> Result<()> {
    let mut written = None;
    let queue = queue(repo);
    swap(repo, owner, queue.is_some(), |tips| {
        let tip = tips.0.get(&owner).copied();
        let more = BTreeMap::from([(subject, Lines::from([make(tips)?.into_bytes()]))]);
        Ok(written.insert(Notes::at(&repo.objects, tip)?.draft(&more, tip.as_slice())?).0)
    })?;
    // `git gc --prune=now` takes objects that no ref reached when it looked, however new. So they are written again
    // once it is done.
    wait_for_gc(repo);
    written.map_or(Ok(()), |(commit, objects)| objects.export(commit.0, &objects.folders()[0]))
}

/// A long gc is the ordinary kind, which spares new objects.
fn wait_for_gc(repo: &Repo) {
    let is_young =
        |meta: std::fs::Metadata| meta.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age.as_secs() < 20));
    while repo.common_dir.join("gc.pid").metadata().is_ok_and(is_young) {
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Writers queue on the git folder, so that they seldom have to try again. The swap alone keeps them correct.
fn queue(repo: &Repo) -> Option<File> {
    crate::files::lock(&repo.common_dir).ok()
}

/// Fails now if a receipt could not be recorded later.
pub fn check_writable(repo: &Repo) -> Result<()> {
    let store = &repo.objects.folders()[0];
    let unwritable =
        |error: Error| error.hint("receipts are kept in the repository, so verify in a clone that you can write");
    rustix::fs::access(store, rustix::fs::Access::WRITE_OK)
        .map_err(std::io::Error::from)
        .cannot("write in", store)
        .map_err(unwritable)
}

/// Moves a key's ref to what `next` makes of the current state, by compare-and-swap.
pub fn update(repo: &Repo, owner: KeyId, next: impl FnMut(&Tips) -> Result<CommitId>) -> Result<()> {
    let queue = queue(repo);
    swap(repo, owner, queue.is_some(), next)
}

fn swap(repo: &Repo, owner: KeyId, is_queued: bool, mut next: impl FnMut(&Tips) -> Result<CommitId>) -> Result<()> {
    const ATTEMPTS: usize = 100;
    let name = ref_name(owner);
    let mut tips = Tips::read(repo)?;
    let mut stuck = 0;
    for _ in 0..ATTEMPTS {
        let (old, new) = (tips.0.get(&owner).copied(), next(&tips)?);
        if old == Some(new) {
            return Ok(());
        }
        let expected = old.map(|old| old.to_string()).unwrap_or_default();
        let swap =
            repo.git().no_hooks().set("core.filesRefLockTimeout=1000").set("reftable.lockTimeout=1000").uninterrupted();
        let Err(error) = swap.args(["update-ref", "--no-deref", &name, &new.to_string(), &expected]).bytes() else {
            return Ok(());
        };
        tips = Tips::read(repo)?;
        if tips.0.get(&owner).copied() != old {
            continue;
        }
        stuck += 1;
        if stuck == 4 {
            return Err(Error::new(format!("cannot record in {name}: {}", error.cause))
                .hint("see that the repository can be written and the disk has room"));
        } else if stuck == 2 && is_queued {
            // Git holds this lock for an instant. One that outlasts two waits, with no writer of ours alive, was left by a killed git.
            let _ = std::fs::remove_file(repo.common_dir.join(format!("{name}.lock")));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Err(Error::new(format!("{name} changed {ATTEMPTS} times while this was being recorded")).hint("try again"))
}
