//! The verdict on whole trees.

use std::borrow::Cow;
use std::slice;
use std::sync::Arc;
use std::time::Instant;

use super::checks::{CheckJudge, Detail};
use super::context::Gate;
use super::lineage::{Lineage, Vetting};
use super::report::{CheckReport, Problem, Report, TreeReport};
use super::target::Target;
use crate::base::error::Result;
use crate::base::id::TreeId;
use crate::base::parallel;
use crate::model::policy::{MAINTAINER, Policy, Signers};
use crate::model::receipt::Signed;
use crate::store::ledger::Records;

/// Looking for the last pass is too slow for every commit of a long range, so only the newest are explained.
const MOST_EXPLAINED: usize = 20;
/// From this many on, threads pay: reading objects and checking signatures is most of the work.
const MANY_TARGETS: usize = 64;

/// For each check of a target's policy, its subject or the policy's fault.
type Subjects = Vec<Result<TreeId>>;

/// One target, with all that is decided about it before its checks are looked at.
struct Case<'a> {
    target: &'a Target,
    vetting: Vetting,
    detail: Detail,
}

/// What has been read for several cases at once.
struct Ahead {
    records: Records,
    /// The default branch's subjects, with whose counts of tests a verdict is compared.
    compared: Vec<TreeId>,
}

impl Gate<'_> {
    /// Whether the gates would accept these, which come with parents first.
    pub fn judge(&self, targets: &[Target]) -> Result<Report> {
        self.judge_all(targets, MOST_EXPLAINED)
    }

    /// The same verdict, without telling `stale` from `missing`.
    pub fn judge_briefly(&self, targets: &[Target]) -> Result<Report> {
        self.judge_all(targets, 0)
    }

    fn judge_all(&self, targets: &[Target], most_explained: usize) -> Result<Report> {
        let threads = if targets.len() < MANY_TARGETS { 1 } else { parallel::threads() };
        if threads > 1 {
            // The lineage is traced on one thread.
            self.repo.objects.preload_trees(&Vec::from_iter(targets.iter().map(|target| target.tree)), threads);
        }
        let cases = self.cases(targets, most_explained)?;
        let trees = if threads > 1 { self.judge_in_parallel(&cases, threads)? } else { self.judge_together(&cases)? };
        Ok(Report {
            verified: !trees.is_empty() && trees.iter().all(|tree| tree.verified),
            authority: self.authority.as_ref().map(|authority| authority.branch.label.clone()),
            trees,
        })
    }

    fn cases<'t>(&self, targets: &'t [Target], most_explained: usize) -> Result<Vec<Case<'t>>> {
        let lineage = match &self.authority {
            Some(authority) => Some(Lineage::trace(self, authority, targets)?),
            None => None,
        };
        let first_explained = targets.len().saturating_sub(most_explained);
        let mut cases = Vec::new();
        for (position, target) in targets.iter().enumerate() {
            let vetting = match &lineage {
                Some(lineage) => self.vet(lineage, target)?,
                None => Vetting::default(),
            };
            let detail = if position >= first_explained { Detail::Explained } else { Detail::Brief };
            cases.push(Case { target, vetting, detail });
        }
        Ok(cases)
    }

    /// A maintainer who has retired since may have approved the policy of an old release.
    fn vet(&self, lineage: &Lineage<'_>, target: &Target) -> Result<Vetting> {
        let vetting = lineage.vet(target)?;
        let Some(authority) = &self.authority else { return Ok(vetting) };
        if vetting.unapproved.is_empty() {
            return Ok(vetting);
        }
        let signers = &authority.policy.signers;
        let maintainers = signers.entries().values().filter(|signer| signer.roles.contains(MAINTAINER));
        let keys = maintainers.flat_map(|signer| signer.keys.iter().copied());
        let Cow::Owned(signers) = self.signers_at(target, signers, keys)? else { return Ok(vetting) };
        let mut earlier = authority.clone();
        Arc::make_mut(&mut earlier.policy).signers = signers;
        let with_leavers = Lineage::trace(self, &earlier, slice::from_ref(target))?.vet(target)?;
        Ok(if with_leavers.unapproved.is_empty() { with_leavers } else { vetting })
    }

    fn judge_in_parallel(&self, cases: &[Case<'_>], threads: usize) -> Result<Vec<TreeReport>> {
        let copy_gate = self.copier();
        let groups: Vec<_> = cases.chunks(cases.len().div_ceil(threads).min(Signed::BATCH)).collect();
        let reports = parallel::map(self.repo, threads, groups.len(), |repo, queue| {
            let gate = copy_gate(&repo);
            queue.take(|n| Some(gate.judge_together(groups[n])));
        });
        Ok(reports.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The signers' receipts on all their subjects are read first, so that the signatures are checked in batches.
    fn judge_together(&self, cases: &[Case<'_>]) -> Result<Vec<TreeReport>> {
        let Some(last) = cases.last() else { return Ok(Vec::new()) };
        let subjects = cases.iter().map(|case| self.subjects_of(case.target.tree)).collect::<Result<Vec<_>>>()?;
        let signers = self.governing(last.target)?.map(|policy| policy.signers.key_ids()).unwrap_or_default();
        let compared = if last.detail == Detail::Explained { self.subjects_on_default_branch() } else { Vec::new() };
        let wanted = subjects.iter().flatten().flatten().chain(&compared).copied().collect();
        let ahead = Ahead { records: Records::ahead(&self.repo.objects, &self.tips, &signers, &wanted), compared };
        cases.iter().zip(subjects).map(|(case, subjects)| self.judge_tree(case, subjects, &ahead)).collect()
    }

    fn subjects_on_default_branch(&self) -> Vec<TreeId> {
        let Some(branch) = &self.destination.default else { return Vec::new() };
        let subjects = self.repo.objects.commit(branch.tip).and_then(|tip| self.subjects_of(tip.tree));
        subjects.into_iter().flatten().flatten().collect()
    }

    fn subjects_of(&self, tree: TreeId) -> Result<Subjects> {
        let Some(Ok(policy)) = self.policies.of_tree(tree)? else { return Ok(Vec::new()) };
        policy.checks.iter().map(|check| self.policies.subject(&policy, check, tree)).collect()
    }

    fn judge_tree(&self, case: &Case<'_>, subjects: Subjects, ahead: &Ahead) -> Result<TreeReport> {
        let start = Instant::now();
        let Case { target, vetting, .. } = case;
        let mut report = TreeReport {
            commit: target.commit,
            tree: target.tree,
            is_root: target.parents.is_empty(),
            has_approved_policy: vetting.is_approved,
            verified: false,
            policy_removed: false,
            problems: Vec::new(),
            checks: Vec::new(),
        };
        match self.policies.of_tree(target.tree)? {
            Some(Ok(policy)) => self.judge_by_policy(case, &policy, subjects, ahead, &mut report)?,
            Some(Err(error)) => {
                tracing::debug!("{} is not verified: its policy cannot be used", target.describe());
                report.problems.push(error.into());
                return Ok(report);
            }
            None => {
                let is_unapproved_removal = vetting.unapproved.iter().any(|change| change.new.is_none());
                if vetting.succeeds_authority {
                    report.policy_removed = true;
                } else if !is_unapproved_removal {
                    report.problems.push(Problem::NoPolicy);
                }
            }
        }
        report.problems.extend(vetting.unapproved.iter().cloned().map(Problem::Unapproved));
        report.verified = report.problems.is_empty()
            && (report.policy_removed || !report.checks.is_empty())
            && !report.checks.iter().any(CheckReport::is_open);
        let verdict = if report.verified { "verified" } else { "not verified" };
        tracing::debug!(took = ?start.elapsed(), "{} is {verdict}", target.describe());
        Ok(report)
    }

    /// Adds to the report what is wrong with the target's own policy, and the verdict on each of its checks.
    fn judge_by_policy(
        &self,
        case: &Case<'_>,
        policy: &Arc<Policy>,
        subjects: Subjects,
        ahead: &Ahead,
        report: &mut TreeReport,
    ) -> Result<()> {
        if policy.checks.is_empty() {
            report.problems.push(Problem::NoChecks);
        }
        if case.vetting.changed && self.drops_last_maintainer(policy) {
            report.problems.push(Problem::NoMaintainer);
        }
        let signers = self.signers_for(policy, &case.vetting);
        let mut judge = CheckJudge::new(self, case.target, policy, &signers, case.detail);
        judge.start_from(&ahead.records, subjects.iter().flatten().chain(&ahead.compared).copied());
        for (check, subject) in policy.checks.iter().zip(subjects) {
            match subject {
                Ok(subject) => report.checks.push(judge.judge(check, subject)?),
                Err(error) => report.problems.push(error.into()),
            }
        }
        Ok(())
    }

    fn drops_last_maintainer(&self, policy: &Policy) -> bool {
        !has_maintainer(policy) && self.authority.as_ref().is_some_and(|authority| has_maintainer(&authority.policy))
    }

    /// Whose receipts count on a tree with this policy. Its own signers do only once it is approved.
    fn signers_for<'p>(&'p self, policy: &'p Policy, vetting: &Vetting) -> Cow<'p, Signers> {
        let Some(authority) = &self.authority else { return Cow::Borrowed(&policy.signers) };
        if vetting.succeeds_authority {
            Cow::Owned(authority.policy.signers.joined_with(&policy.signers))
        } else {
            Cow::Borrowed(&authority.policy.signers)
        }
    }
}

fn has_maintainer(policy: &Policy) -> bool {
    !policy.signers.with_role(MAINTAINER).is_empty()
}
