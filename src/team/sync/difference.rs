//! Comparing two versions of one key's notes.

use std::collections::BTreeMap;

use crate::base::error::{Error, Result};
use crate::base::id::{CommitId, Id};
use crate::git::Objects;
use crate::git::notes::{Lines, MAX_NOTE, Notes};
use crate::model::keys::KeyId;
use crate::model::receipt::{NoteLine, Signed};

const MAX_CHANGED_NOTES: usize = 1_000_000;

/// What the source's notes have and the target's lack.
#[derive(Default)]
pub struct Difference {
    /// The lines that verify, by the object that they are attached to.
    pub lines: BTreeMap<Id, Lines>,
    /// How many lines that is in all.
    pub count: usize,
    /// The limit was reached before all lines were looked at.
    pub has_more: bool,
    /// The source has something that must not be copied: a bad line, a note that is too large, or another file.
    has_invalid: bool,
    target_has_own_lines: bool,
    /// Lines that wait for their signatures to be checked together, and the size that their notes would have.
    unchecked: Vec<NoteLine>,
    note_sizes: BTreeMap<Id, usize>,
}

impl Difference {
    /// Takes at most `limit` lines.
    pub fn between(
        objects: &Objects,
        owner: KeyId,
        source: CommitId,
        target: Option<CommitId>,
        limit: usize,
    ) -> Result<Self> {
        let source = Notes::at(objects, Some(source))?;
        let target = Notes::at(objects, target)?;
        let Some(changes) = target.changes_to(&source, MAX_CHANGED_NOTES)? else {
            return Err(Error::limit(format!("it has more than {MAX_CHANGED_NOTES} new notes")));
        };
        let mut difference = Self { has_invalid: changes.other_files, ..Self::default() };
        for subject in changes.subjects {
            // An oversized note on one side must not hold up all the others.
            let (Ok(in_source), Ok(in_target)) = (source.lines(subject), target.lines(subject)) else {
                difference.has_invalid = true;
                difference.target_has_own_lines = true;
                continue;
            };
            difference.target_has_own_lines |= !in_target.is_subset(&in_source);
            difference.note_sizes.insert(subject, in_target.iter().map(|line| line.len() + 1).sum());
            for line in in_source.difference(&in_target) {
                if difference.count == limit {
                    difference.has_more = true;
                    return Ok(difference);
                }
                difference.unchecked.push(NoteLine { bytes: line.clone(), owner, subject });
                if difference.unchecked.len() == Signed::BATCH.min(limit - difference.count) {
                    difference.take_valid_lines();
                }
            }
        }
        difference.take_valid_lines();
        Ok(difference)
    }

    fn take_valid_lines(&mut self) {
        let opened = Signed::open_all(&self.unchecked);
        for (NoteLine { bytes, subject, .. }, signed) in self.unchecked.drain(..).zip(opened) {
            let note_size = self.note_sizes.entry(subject).or_default();
            if signed.is_ok() && *note_size + bytes.len() < MAX_NOTE as usize {
                *note_size += bytes.len() + 1;
                self.lines.entry(subject).or_default().insert(bytes);
                self.count += 1;
            } else {
                self.has_invalid = true;
            }
        }
    }

    /// Whether the source, just as it is, is the union of both sides.
    pub fn source_is_union(&self) -> bool {
        !self.has_more && !self.has_invalid && !self.target_has_own_lines
    }
}
