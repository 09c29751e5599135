//! The verdict on each check of one tree, and what explains it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use super::context::Gate;
use super::history::RequiredHistory;
use super::report::{BranchCensus, CheckReport, HistoryGap};
use super::stale::{self, LastPassSearch};
use super::target::Target;
use crate::base::error::Result;
use crate::base::id::TreeId;
use crate::model::keys::{KeyId, PublicKey};
use crate::model::policy::{Check, Policy, Signers};
use crate::model::receipt::Receipt;
use crate::model::rule::waiver::{self, Waived};
use crate::model::rule::{self, Standing, State, Verdict};
use crate::store::ledger::Records;

/// How much work goes into telling the user why.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Brief,
    /// It also looks at other trees: earlier passes, earlier policies, and the default branch's census.
    Explained,
}

/// Judges the checks of one target. Those with the same subject share what has been read.
pub(super) struct CheckJudge<'a> {
    gate: &'a Gate<'a>,
    target: &'a Target,
    policy: &'a Arc<Policy>,
    signers: &'a Signers,
    listed: BTreeSet<KeyId>,
    detail: Detail,
    records: Records,
    /// For the search for a last pass. `records` has strangers' lines too, which must not count there.
    earlier_records: Records,
}

impl<'a> CheckJudge<'a> {
    pub fn new(
        gate: &'a Gate<'a>,
        target: &'a Target,
        policy: &'a Arc<Policy>,
        signers: &'a Signers,
        detail: Detail,
    ) -> Self {
        let listed = signers.key_ids();
        Self {
            gate,
            target,
            policy,
            signers,
            listed,
            detail,
            records: Records::default(),
            earlier_records: Records::default(),
        }
    }

    /// Takes over what has been read of these subjects.
    pub fn start_from(&mut self, ahead: &Records, subjects: impl IntoIterator<Item = TreeId>) {
        self.records = ahead.part(&self.listed, subjects);
    }

    pub fn judge(&mut self, check: &Check, subject: TreeId) -> Result<CheckReport> {
        let start = Instant::now();
        let Self { gate, target, policy, signers, .. } = *self;
        let is_explained = self.detail == Detail::Explained;
        let past = RequiredHistory::of(gate, target, check)?;
        let mut verdict = self.verdict(check, subject, &past)?;
        let record = self.records.read(&gate.repo.objects, &gate.tips, [], subject)?;
        let receipts = record.receipts_of(check);

        let mut history = None;
        let mut since = None;
        if verdict.state == State::Missing && verdict.words.is_empty() {
            history = past.gap(check, receipts);
            if is_explained && history.is_none() {
                let records = &mut self.earlier_records;
                let search = LastPassSearch { gate, target, policy, check, subject, records };
                since = search.nearest(&self.listed);
            }
        }
        if since.is_some() || matches!(history, Some(HistoryGap::OtherBase | HistoryGap::OtherCommit)) {
            verdict.state = State::Stale;
        }
        let mut removed_signers = Vec::new();
        if is_explained && matches!(verdict.state, State::Untrusted | State::Insufficient) {
            removed_signers = stale::removed_signers(gate, &unlisted_passers(check, receipts, signers));
        }
        let flaws = record.flaws.iter().copied().collect();
        let mut default_branch = None;
        if is_explained && !verdict.words.is_empty() {
            default_branch = gate.census_on_default_branch(&check.name, &mut self.records);
        }
        let (could_sign, tests) = (rule::could_sign(signers, &verdict), verdict.tests());
        let waiver = self.waiver(check, verdict.state)?;
        if waiver.is_some() {
            verdict.state = State::Waived;
        }
        log_state(check, target, verdict.state, start);
        Ok(CheckReport {
            name: check.name.clone(),
            advisory: check.is_advisory,
            could_sign,
            tests,
            verdict,
            waiver,
            subject,
            flaws,
            since,
            default_branch,
            history,
            removed_signers,
        })
    }

    /// A pass takes only the listed keys' receipts. Anything else is judged again with everybody's.
    fn verdict(&mut self, check: &Check, subject: TreeId, past: &RequiredHistory) -> Result<Verdict> {
        let verdict = self.apply_rule(check, subject, past, self.signers)?;
        if verdict.state == State::Passed {
            return Ok(verdict);
        }
        self.read_unlisted(subject);
        let verdict = self.apply_rule(check, subject, past, self.signers)?;
        if verdict.words.iter().all(|word| word.standing != Standing::Retired) {
            return Ok(verdict);
        }
        let record = self.records.read(&self.gate.repo.objects, &self.gate.tips, [], subject)?;
        let keys = record.receipts_of(check).iter().map(|receipt| receipt.key);
        let signers = self.gate.signers_at(self.target, self.signers, keys)?;
        self.apply_rule(check, subject, past, &signers)
    }

    /// A waiver is on the whole tree, whatever the check's `inputs`. A maintainer whom the target adds cannot give one.
    fn waiver(&mut self, check: &Check, state: State) -> Result<Option<Waived>> {
        if state == State::Passed || check.is_advisory {
            return Ok(None);
        }
        let Self { gate, target, policy, .. } = *self;
        let authority = gate.authority.as_ref().map_or(&policy.signers, |authority| &authority.policy.signers);
        self.read_unlisted(target.tree);
        let record = self.records.read(&gate.repo.objects, &gate.tips, self.listed.iter().copied(), target.tree)?;
        let signers = gate.signers_at(target, authority, record.waivers.iter().map(|waiver| waiver.key))?;
        Ok(waiver::find(check, &signers, &record.waivers, state))
    }

    /// By the listed keys' receipts, and any others that have been read.
    fn apply_rule(
        &mut self,
        check: &Check,
        subject: TreeId,
        past: &RequiredHistory,
        signers: &Signers,
    ) -> Result<Verdict> {
        let Gate { repo, tips, now, .. } = self.gate;
        let record = self.records.read(&repo.objects, tips, self.listed.iter().copied(), subject)?;
        Ok(rule::judge(check, signers, &past.admitted(repo, check, record.receipts_of(check)), *now))
    }

    /// Strangers' and leavers' receipts seldom count, so one's damaged ref must not stop the verdict.
    fn read_unlisted(&mut self, subject: TreeId) {
        let Gate { repo, tips, .. } = self.gate;
        for owner in tips.0.keys().filter(|owner| !self.listed.contains(owner)) {
            let _ = self.records.read(&repo.objects, tips, [*owner], subject);
        }
    }
}

fn log_state(check: &Check, target: &Target, state: State, start: Instant) {
    tracing::debug!(
        took = ?start.elapsed(),
        "check {} on {}: {}",
        check.name,
        target.describe(),
        format!("{state:?}").to_lowercase()
    );
}

/// The keys that passed the check, and that are no signer's.
fn unlisted_passers(check: &Check, receipts: &[Receipt], signers: &Signers) -> BTreeSet<PublicKey> {
    passes(check, receipts).map(|pass| pass.key).filter(|key| signers.entry_of(key).is_none()).collect()
}

fn passes<'r>(check: &Check, receipts: &'r [Receipt]) -> impl Iterator<Item = &'r Receipt> {
    receipts.iter().filter(move |receipt| receipt.passed && rule::speaks_of(receipt, check))
}

impl Gate<'_> {
    /// How many tests the check of this name ran on the default branch. It informs, and alters no verdict.
    pub fn census_on_default_branch(&self, name: &str, records: &mut Records) -> Option<BranchCensus> {
        let objects = &self.repo.objects;
        let branch = self.default_branch()?;
        let tree = objects.commit(branch.tip).ok()?.tree;
        let Ok(Some(Ok(policy))) = self.policies.of_tree(tree) else { return None };
        let check = policy.checks.iter().find(|check| check.name == name)?;
        let Ok(Ok(subject)) = self.policies.subject(&policy, check, tree) else { return None };

        // Another platform skips other tests, so more keys are read until there is a pass from this one.
        let is_from_here = |pass: &Receipt| pass.run.platform == std::env::consts::OS;
        let mut tests = None;
        for owner in policy.signers.key_ids() {
            let receipts = records.read(objects, &self.tips, [owner], subject).ok()?.receipts_of(check);
            let trusted = passes(check, receipts).filter(|pass| policy.signers.owner(&pass.key).is_some());
            let Some(best) = trusted.max_by_key(|pass| (is_from_here(pass), pass.run.time)) else { continue };
            tests = best.run.tests;
            if is_from_here(best) {
                break;
            }
        }
        Some(BranchCensus { name: branch.name().to_owned(), tests: tests? })
    }
}
