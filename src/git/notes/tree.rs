//! One key's notes at one commit: reading them, comparing them, and making the commit that has more.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::ByteSlice;

use super::names::{FOLDER_DIGITS, fanned_out, without_slashes};
use crate::base::error::{Error, Result};
use crate::base::id::{BlobId, CommitId, Id, TreeId};
use crate::git::entry::Kind;
use crate::git::objects::Objects;
use crate::git::trees::{Change, Edits, join};

/// Room for about 4,000 receipts by one key on one tree.
pub const MAX_NOTE: u64 = 4 << 20;

const MAX_LINES: usize = 20_000;

pub type Lines = BTreeSet<Vec<u8>>;

/// How two states of one key's notes differ.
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

/// A file that holds a note.
struct NoteFile {
    path: Vec<u8>,
    blob: BlobId,
}

/// A new commit of notes that no ref names yet.
pub(super) struct Draft {
    pub commit: CommitId,
    /// The new objects, staged.
    objects: Objects,
}

impl Draft {
    pub fn restore_objects(&self) -> Result<()> {
        self.objects.export_missing(self.commit.0, self.objects.main_store())
    }
}

impl<'a> Notes<'a> {
    pub fn at(objects: &'a Objects, tip: Option<CommitId>) -> Result<Self> {
        Ok(Self { objects, tree: objects.tree_of(tip)? })
    }

    /// An oversized note is refused before it is read.
    pub fn lines(&self, subject: Id) -> Result<Lines> {
        self.read_lines(subject, |blob| self.objects.blob(blob, MAX_NOTE))
    }

    /// The same, but faster for a small note and slower to refuse a large one. It is not for notes that are arriving.
    pub fn stored_lines(&self, subject: Id) -> Result<Lines> {
        self.read_lines(subject, |blob| self.objects.small_blob(blob, MAX_NOTE))
    }

    fn read_lines(&self, subject: Id, read: impl Fn(BlobId) -> Result<Option<Vec<u8>>>) -> Result<Lines> {
        let mut lines = Lines::new();
        for file in self.files_of(subject)? {
            let note = read(file.blob)?.ok_or_else(|| too_large(subject))?;
            let mut written = note.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
            lines.extend(written.by_ref().take(MAX_LINES).map(<[u8]>::to_vec));
            if written.next().is_some() {
                return Err(too_large(subject));
            }
        }
        Ok(lines)
    }

    /// Stock git spreads notes over folders as they grow, so a note may lie at any depth, or at several.
    fn files_of(&self, subject: Id) -> Result<Vec<NoteFile>> {
        let digits = subject.to_string();
        let mut files = Vec::new();
        let mut folder = Vec::new();
        let mut tree = self.tree;
        let mut rest = digits.as_bytes();
        loop {
            let entries = self.objects.tree(tree)?;
            if let Some(file) = entries.iter().find(|entry| entry.name == rest && entry.kind.is_file()) {
                files.push(NoteFile { path: join(&folder, rest), blob: BlobId(file.id) });
            }
            if rest.len() <= FOLDER_DIGITS {
                return Ok(files);
            }
            let (name, below) = rest.split_at(FOLDER_DIGITS);
            let Some(next) = entries.iter().find(|entry| entry.name == name && entry.kind == Kind::Folder) else {
                return Ok(files);
            };
            folder = join(&folder, name);
            tree = TreeId(next.id);
            rest = below;
        }
    }

    /// Which notes may differ in `newer`; `None` if more than `most` of them do.
    pub fn changes_to(&self, newer: &Self, most: usize) -> Result<Option<Changes>> {
        // When stock git spreads its notes over more folders, each one changes twice.
        let most_files = most.saturating_mul(2);
        let diff = self.objects.diff(self.tree, newer.tree, most_files)?;
        if diff.len() > most_files {
            return Ok(None);
        }
        let mut changes = Changes::default();
        for change in diff {
            if let Some(subject) = self.subject_of(&change) {
                changes.subjects.insert(subject);
            } else if change.new.is_some() {
                changes.other_files = true;
            }
            if let Some((_, id)) = change.new {
                changes.bytes += self.objects.size(id);
            }
        }
        if changes.subjects.len() > most {
            return Ok(None);
        }
        Ok(Some(changes))
    }

    /// The object that a changed file is a note on; `None` if `lines` would never read that file.
    fn subject_of(&self, change: &Change) -> Option<Id> {
        let mut folders = change.path.split(|byte| *byte == b'/').rev().skip(1);
        if folders.any(|folder| folder.len() != FOLDER_DIGITS) || change.new.is_some_and(|(kind, _)| !kind.is_file()) {
            return None;
        }
        let digits = without_slashes(&change.path);
        let subject = Id::from_hex(&digits)?;
        let is_same_hash = subject.is_sha256() == self.tree.0.is_sha256();
        let is_lower_case = subject.to_string().as_bytes() == digits;
        (is_same_hash && is_lower_case).then_some(subject)
    }

    /// A commit on top of `parents` that has these notes with more lines. It is stored, but no ref names it yet.
    pub fn with_lines(&self, more: &BTreeMap<Id, Lines>, parents: &[CommitId]) -> Result<CommitId> {
        Ok(self.draft(more, parents)?.commit)
    }

    /// The same, for a caller that will have to write the objects again.
    pub(super) fn draft(&self, more: &BTreeMap<Id, Lines>, parents: &[CommitId]) -> Result<Draft> {
        let objects = self.objects.fork();
        let draft = Draft { commit: self.stage_lines(&objects, more, parents)?, objects };
        draft.objects.export(draft.commit.0, draft.objects.main_store())?;
        Ok(draft)
    }

    /// The same, staged in `objects` and not stored.
    pub(super) fn stage_lines(
        &self,
        objects: &Objects,
        more: &BTreeMap<Id, Lines>,
        parents: &[CommitId],
    ) -> Result<CommitId> {
        let mut edits = Edits::new();
        for (&subject, lines) in more {
            let mut note = Vec::new();
            for line in self.lines(subject)?.union(lines) {
                note.extend(line);
                note.push(b'\n');
            }
            if note.len() as u64 > MAX_NOTE {
                return Err(too_large(subject));
            }
            for old in self.files_of(subject)? {
                edits.insert(old.path, None);
            }
            edits.insert(fanned_out(subject).into_bytes(), Some((Kind::File, objects.stage_blob(note)?.0)));
        }
        objects.stage_users_commit(objects.edit(self.tree, &edits)?, parents, "Receipts of git-shadow")
    }
}

fn too_large(subject: Id) -> Error {
    let cause =
        format!("the note on {} is past the limit of {} MiB or {MAX_LINES} lines", subject.short(), MAX_NOTE >> 20);
    Error::limit(cause).hint("change any file: another tree gets a new note")
}
