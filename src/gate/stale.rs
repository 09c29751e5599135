//! Why a check has no receipt: which files changed since it last passed. It explains a verdict and never alters one.

use std::collections::BTreeSet;

use super::{Gate, Since, Target, scope};
use crate::git::{Change, Objects};
use crate::id::TreeId;
use crate::keys::KeyId;
use crate::ledger::Record;
use crate::policy::Check;

const MOST_CHANGES: usize = 1000;

pub fn since_last_pass(
    gate: &Gate<'_>,
    target: &Target,
    check: &Check,
    subject: TreeId,
    listed: &BTreeSet<KeyId>,
) -> Option<Since> {
    let objects = &gate.repo.objects;
    // Whether the check passed there, and if so, whether under another definition.
    let passed = |owners: &BTreeSet<KeyId>, tree: TreeId| {
        let record = Record::read(objects, &gate.tips, owners.iter().copied(), tree.0).ok()?;
        let passes = record.receipts.iter().filter(|receipt| receipt.passed && receipt.check == check.name);
        passes.map(|receipt| receipt.definition != check.digest).min().filter(|redefined| *redefined || tree != subject)
    };
    let compare = |objects: &Objects, tree, redefined| {
        let changes = objects.diff(tree, subject, MOST_CHANGES).ok().filter(|changes| changes.len() <= MOST_CHANGES);
        Since {
            stray: changes.as_deref().is_some_and(|changes| are_stray(gate, objects, target, changes)),
            changed: changes.map(|changes| {
                changes.iter().map(|change| String::from_utf8_lossy(&change.path).into_owned()).collect()
            }),
            redefined,
        }
    };
    let distance = |since: &Since| since.changed.as_ref().map_or(usize::MAX, Vec::len);

    let remembered = gate.cache.as_ref().and_then(|cache| {
        let (key, tree) = cache.last_pass(&check.name)?;
        let redefined = passed(&[key].into(), tree)?;
        Some(compare(&objects.clone().with_store(&cache.trees()).unwrap_or_else(|_| objects.clone()), tree, redefined))
    });
    if remembered.as_ref().is_some_and(|since| since.stray || distance(since) <= 1) {
        return remembered;
    }
    // After a pull or a change of branch, an ancestor's pass is nearer. Narrowing a tree costs a walk of all of it.
    let depth = if check.definition.inputs.is_empty() { 20 } else { 2 };
    let first = target.parents.first().and_then(|parent| objects.commit(*parent).ok());
    let ancestors = std::iter::successors(first, |commit| objects.commit(*commit.parents.first()?).ok());
    let inherited = ancestors.take(depth).find_map(|commit| {
        let tree = scope::subject(objects, commit.tree, check).ok()?.ok()?.subject;
        Some(compare(objects, tree, passed(listed, tree)?))
    });
    remembered.into_iter().chain(inherited).min_by_key(distance)
}

/// Files that the commit lacks, and that neither its parent nor HEAD has.
fn are_stray(gate: &Gate<'_>, objects: &Objects, target: &Target, changes: &[Change]) -> bool {
    if target.commit.is_none() || changes.is_empty() || changes.iter().any(|change| change.new.is_some()) {
        return false;
    }
    let neighbours =
        target.parents.first().copied().into_iter().chain(gate.repo.try_resolve("HEAD").unwrap_or_default());
    let mut committed = neighbours
        .flat_map(|commit| objects.diff(objects.commit(commit).ok()?.tree, target.tree, MOST_CHANGES).ok())
        .flatten();
    !committed.any(|known| changes.iter().any(|change| change.path == known.path))
}
