//! Signed statements in the notes store: reading those that verify, and adding new ones.

use time::OffsetDateTime;

use crate::error::Result;
use crate::git::notes::{self, Notes, Tips};
use crate::git::{Objects, Repo};
use crate::id::{BlobId, CommitId, Id, TreeId};
use crate::keys::{KeyId, PublicKey};
use crate::keystore::Key;
use crate::policy::{Check, Signers};
use crate::receipt::statement::{Evidence, LoopStart};
use crate::receipt::{Approval, Flaw, Outcome, Payload, Receipt, Run, Signed};
use crate::rule;

/// What the notes on one object say.
#[derive(Default)]
pub struct Record {
    pub receipts: Vec<Receipt>,
    pub approvals: Vec<Approval>,
    pub loop_starts: Vec<(PublicKey, LoopStart)>,
    pub evidence: Vec<Evidence>,
    /// One for each line that does not verify.
    pub flaws: Vec<Flaw>,
}

impl Record {
    pub fn read(objects: &Objects, tips: &Tips, owners: impl IntoIterator<Item = KeyId>, subject: Id) -> Result<Self> {
        let mut record = Self::default();
        for owner in owners {
            record.add(objects, tips, owner, subject)?;
        }
        Ok(record)
    }

    pub fn add(&mut self, objects: &Objects, tips: &Tips, owner: KeyId, subject: Id) -> Result<()> {
        let Some(tip) = tips.0.get(&owner) else { return Ok(()) };
        for line in Notes::at(objects, Some(*tip))?.lines(subject)? {
            match Signed::open(&line, owner, subject) {
                Ok(signed) => {
                    self.receipts.extend(signed.receipt());
                    self.approvals.extend(signed.approval());
                    self.loop_starts.extend(signed.loop_start());
                    self.evidence.extend(signed.evidence());
                }
                Err(flaw) => self.flaws.push(flaw),
            }
        }
        Ok(())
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
    let own = signers.owner(&key.public).map_or_else(|| [key.public].into(), |(_, signer)| signer.keys.clone());
    notes::append(repo, key.public.id(), subject.0, |tips| {
        let record = Record::read(&repo.objects, tips, own.iter().map(|key| key.id()), subject.0)?;
        let earlier = record
            .receipts
            .iter()
            .filter(|receipt| rule::speaks_of(receipt, check) && receipt.run.platform == run.platform);
        let run = Run { time: rule::date_after(earlier, result == Outcome::Passed, run.time), ..run.clone() };
        key.sign(&Payload::of_run(key.public, subject, check, result, run)?)
    })
}

pub fn record_approval(repo: &Repo, key: &Key, policy: BlobId, replaces: CommitId, in_passing: bool) -> Result<()> {
    record(repo, key, policy.0, &Payload::of_approval(key.public, policy, replaces, in_passing, now())?)
}

pub fn record(repo: &Repo, key: &Key, subject: Id, payload: &Payload) -> Result<()> {
    let line = key.sign(payload)?;
    notes::append(repo, key.public.id(), subject, |_| Ok(line.clone()))
}

/// To the millisecond, which is all that a statement needs.
pub fn now() -> OffsetDateTime {
    OffsetDateTime::now_utc().truncate_to_millisecond()
}
