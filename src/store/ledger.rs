//! Signed statements in the notes store: reading those that verify, and adding new ones.

use std::collections::{BTreeSet, HashMap};

use super::keystore::Key;
use crate::base::error::Result;
use crate::base::id::{Id, TreeId};
use crate::base::parallel;
use crate::git::notes::{self, Notes, Tips};
use crate::git::{Objects, Repo};
use crate::model::keys::{KeyId, PublicKey};
use crate::model::policy::{Check, Signers};
use crate::model::receipt::statement::{Evidence, LoopStart};
use crate::model::receipt::{Approval, Flaw, NoteLine, Outcome, Payload, Receipt, Run, Signed, Waiver};
use crate::model::rule;

/// What the notes on one object say.
#[derive(Clone, Default)]
pub struct Record {
    /// In the order of their checks' names.
    pub receipts: Vec<Receipt>,
    pub approvals: Vec<Approval>,
    pub waivers: Vec<Waiver>,
    pub loop_starts: Vec<(PublicKey, LoopStart)>,
    pub evidence: Vec<Evidence>,
    /// One for each line that does not verify.
    pub flaws: Vec<Flaw>,
    /// The keys whose notes have been read.
    owners: BTreeSet<KeyId>,
}

/// Reading ahead stops after this many bytes of lines, since a large note fills batches by itself.
const MOST_READ_AHEAD: usize = 1 << 20;

/// What some keys' notes on one object hold, before any of it is verified.
#[derive(Default)]
struct Found {
    owners: Vec<KeyId>,
    lines: Vec<NoteLine>,
}

impl Found {
    fn read(objects: &Objects, tips: &Tips, owners: impl IntoIterator<Item = KeyId>, subject: Id) -> Result<Self> {
        let mut found = Self::default();
        for owner in owners {
            let Some(tip) = tips.0.get(&owner) else { continue };
            let lines = Notes::at(objects, Some(*tip))?.stored_lines(subject)?;
            found.lines.extend(lines.into_iter().map(|bytes| NoteLine { bytes, owner, subject }));
            found.owners.push(owner);
        }
        Ok(found)
    }
}

/// What one line that verifies says. It is at most one of these.
struct Statement {
    receipt: Option<Receipt>,
    approval: Option<Approval>,
    waiver: Option<Waiver>,
    loop_start: Option<(PublicKey, LoopStart)>,
    evidence: Option<Evidence>,
}

impl Statement {
    /// One result for each line, in their order. Several batches are shared among the cores.
    fn open_all(lines: &[NoteLine]) -> impl Iterator<Item = Result<Self, Flaw>> + use<> {
        let batches: Vec<_> = lines.chunks(Signed::BATCH).collect();
        let threads = if batches.len() > 1 { parallel::threads() } else { 1 };
        let open = |batch| Vec::from_iter(Signed::open_all(batch).into_iter().map(|signed| signed.map(Self::of)));
        let opened = parallel::map(&(), threads, batches.len(), |(), queue| queue.take(|n| Some(open(batches[n]))));
        opened.into_iter().flatten()
    }

    fn of(signed: Signed) -> Self {
        Self {
            receipt: signed.receipt(),
            approval: signed.approval(),
            waiver: signed.waiver(),
            loop_start: signed.loop_start(),
            evidence: signed.evidence(),
        }
    }
}

impl Record {
    /// What these keys say of the subject.
    pub fn read(objects: &Objects, tips: &Tips, owners: impl IntoIterator<Item = KeyId>, subject: Id) -> Result<Self> {
        let mut record = Self::default();
        record.add(objects, tips, owners, subject)?;
        Ok(record)
    }

    /// Adds what those of these keys say that it has not read yet. On an error it adds nothing.
    fn add(
        &mut self,
        objects: &Objects,
        tips: &Tips,
        owners: impl IntoIterator<Item = KeyId>,
        subject: Id,
    ) -> Result<()> {
        let new_owners = owners.into_iter().filter(|owner| !self.owners.contains(owner));
        let Found { owners, lines } = Found::read(objects, tips, new_owners, subject)?;
        self.owners.extend(owners);
        if !lines.is_empty() {
            self.insert(Statement::open_all(&lines));
        }
        Ok(())
    }

    fn insert(&mut self, statements: impl Iterator<Item = Result<Statement, Flaw>>) {
        for statement in statements {
            match statement {
                Ok(Statement { receipt, approval, waiver, loop_start, evidence }) => {
                    self.receipts.extend(receipt);
                    self.approvals.extend(approval);
                    self.waivers.extend(waiver);
                    self.loop_starts.extend(loop_start);
                    self.evidence.extend(evidence);
                }
                Err(flaw) => self.flaws.push(flaw),
            }
        }
        self.receipts.sort_by(|a, b| a.check.cmp(&b.check));
    }

    /// The receipts under a check's name, whatever definition of it they were signed for.
    pub fn receipts_of(&self, check: &Check) -> &[Receipt] {
        let start = self.receipts.partition_point(|receipt| receipt.check < check.name);
        let length = self.receipts[start..].partition_point(|receipt| receipt.check == check.name);
        &self.receipts[start..start + length]
    }
}

/// Records by their subject, which many checks may share.
#[derive(Default)]
pub struct Records(HashMap<TreeId, Record>);

impl Records {
    /// Reads many subjects at once, so that their signatures are checked in batches. What it cannot read, or has no
    /// room for, is left to `read`.
    pub fn ahead(objects: &Objects, tips: &Tips, owners: &BTreeSet<KeyId>, subjects: &BTreeSet<TreeId>) -> Self {
        let mut all_lines = Vec::new();
        let mut shares = Vec::new();
        let mut bytes = 0;
        for subject in subjects {
            let Ok(found) = Found::read(objects, tips, owners.iter().copied(), subject.0) else { continue };
            bytes += found.lines.iter().map(|line| line.bytes.len()).sum::<usize>();
            shares.push((*subject, found.owners, found.lines.len()));
            all_lines.extend(found.lines);
            if bytes > MOST_READ_AHEAD {
                break;
            }
        }
        let mut statements = Statement::open_all(&all_lines);
        let mut records = HashMap::new();
        for (subject, owners, count) in shares {
            let mut record = Record { owners: owners.into_iter().collect(), ..Record::default() };
            record.insert(statements.by_ref().take(count));
            records.insert(subject, record);
        }
        Self(records)
    }

    /// A copy of the records of these subjects, without any that holds another key's lines.
    pub fn part(&self, owners: &BTreeSet<KeyId>, subjects: impl IntoIterator<Item = TreeId>) -> Self {
        let mut part = HashMap::new();
        for subject in subjects {
            if let Some(record) = self.0.get(&subject)
                && record.owners.is_subset(owners)
            {
                part.entry(subject).or_insert_with(|| record.clone());
            }
        }
        Self(part)
    }

    /// The record of a subject with these keys' lines. It also holds those of any key that was asked for earlier.
    pub fn read(
        &mut self,
        objects: &Objects,
        tips: &Tips,
        owners: impl IntoIterator<Item = KeyId>,
        subject: TreeId,
    ) -> Result<&Record> {
        let record = self.0.entry(subject).or_default();
        record.add(objects, tips, owners, subject.0)?;
        Ok(record)
    }
}

/// Signs the outcome of a run, dated after all that this signer has said of it.
pub fn record_run(
    repo: &Repo,
    key: &Key,
    signers: &Signers,
    check: &Check,
    subject: TreeId,
    result: Outcome,
    run: &Run,
) -> Result<()> {
    let own_keys: Vec<KeyId> = match signers.owner(&key.public) {
        Some((_, signer)) => signer.keys.iter().map(|key| key.id()).collect(),
        None => vec![key.public.id()],
    };
    notes::append(repo, key.public.id(), subject.0, |tips| {
        let record = Record::read(&repo.objects, tips, own_keys.iter().copied(), subject.0)?;
        let earlier = record
            .receipts
            .iter()
            .filter(|receipt| rule::speaks_of(receipt, check) && receipt.run.platform == run.platform);
        let run = Run { time: rule::date_after(earlier, result, run.time), ..run.clone() };
        key.sign(&Payload::of_run(key.public, subject, check, result, run)?)
    })
}

/// Signs a statement, and adds it to the key's note on the subject.
pub fn record(repo: &Repo, key: &Key, subject: Id, payload: &Payload) -> Result<()> {
    let line = key.sign(payload)?;
    notes::append(repo, key.public.id(), subject, |_| Ok(line.clone()))
}
