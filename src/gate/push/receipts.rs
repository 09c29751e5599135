//! What a push may do to the receipts' refs.

use super::refusal::{Refusal, Refusals};
use super::update::Update;
use crate::base::error::Result;
use crate::base::id::CommitId;
use crate::git::Objects;
use crate::git::notes::{self, Notes};
use crate::model::receipt::{NoteLine, Signed};

/// Of new lines in all receipt refs of one push. `sync` splits what it publishes to fit.
pub const MAX_LINES: usize = 20_000;
/// Of the notes that one push changes.
const MAX_BYTES: u64 = 256 << 20;

/// What the rest of the push may still bring.
struct Room {
    lines: usize,
    bytes: u64,
}

/// Each receipt ref only grows, and only by lines that its own key signed.
pub fn vet(objects: &Objects, updates: &[Update]) -> Result<Refusals> {
    let mut room = Room { lines: MAX_LINES, bytes: MAX_BYTES };
    let mut refusals = Vec::new();
    // A ref at refs/notes/shadow itself would block every ref below it.
    for update in updates.iter().filter(|update| format!("{}/", update.name).starts_with(notes::PREFIX)) {
        if let Some(refusal) = vet_ref(objects, update, &mut room)? {
            refusals.push((update.name.clone(), refusal));
        }
    }
    Ok(refusals)
}

fn vet_ref(objects: &Objects, update: &Update, room: &mut Room) -> Result<Option<Refusal>> {
    let Some(owner) = notes::owner_of(&update.name) else {
        // Such a ref may be deleted, but not set.
        return Ok(if update.new.is_some() { Some(Refusal::NotAKeysRef) } else { None });
    };
    let Some(new) = update.new else { return Ok(Some(Refusal::DropsReceipts)) };
    if update.old.is_some_and(|old| !objects.has(old)) {
        return Ok(Some(Refusal::Moved));
    }
    let Ok(after) = Notes::at(objects, Some(CommitId(new))) else { return Ok(Some(Refusal::NotNotes)) };
    let before = Notes::at(objects, update.old.map(CommitId))?;
    let Some(changes) = before.changes_to(&after, MAX_LINES)? else { return Ok(Some(Refusal::TooManyReceipts)) };
    if changes.bytes > room.bytes {
        return Ok(Some(Refusal::TooManyReceipts));
    }
    room.bytes -= changes.bytes;
    if changes.other_files {
        return Ok(Some(Refusal::NotNotes));
    }
    let mut added = Vec::new();
    for subject in changes.subjects {
        let (old_lines, new_lines) = (before.lines(subject)?, after.lines(subject)?);
        if !old_lines.is_subset(&new_lines) {
            return Ok(Some(Refusal::DropsReceipts));
        }
        let count = new_lines.len() - old_lines.len();
        if count > room.lines {
            return Ok(Some(Refusal::TooManyReceipts));
        }
        room.lines -= count;
        added.extend(new_lines.difference(&old_lines).map(|line| NoteLine { bytes: line.clone(), owner, subject }));
        if added.len() >= Signed::BATCH
            && let Some(refusal) = first_bad_line(&std::mem::take(&mut added))
        {
            return Ok(Some(refusal));
        }
    }
    Ok(first_bad_line(&added))
}

fn first_bad_line(lines: &[NoteLine]) -> Option<Refusal> {
    let mut opened = lines.iter().zip(lines.chunks(Signed::BATCH).flat_map(Signed::open_all));
    opened.find_map(|(line, signed)| Some(Refusal::BadLine(line.subject, signed.err()?)))
}
