//! `git shadow status`: the gates' verdict, from the receipts that this clone has.

use schemars::JsonSchema;
use serde::Serialize;

use super::accept;
use super::answer::Answer;
use super::output::{self, Page, Stream};
use super::{named_checks, verdict, view};
use crate::base::error::{Error, Result};
use crate::gate::{Gate, NamedChecks, Policies, Problem, Report, Target};
use crate::git::Repo;
use crate::git::snapshot::{Scan, Snapshot};

/// Say whether the gates would accept a tree
///
/// It reads receipts and applies the rule that pre-push and pre-receive apply. It runs no check and changes nothing.
/// It uses the network only to get a policy that a partial clone lacks.
#[derive(clap::Args)]
pub struct Args {
    /// A commit, or a range A..B [default: the working tree]
    #[arg(value_name = "REV|RANGE")]
    revision: Option<String>,
    /// Take the signers and the policy to compare with from this commit, not from the default branch
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Exit 0 only if this check has passed, under a policy that is accepted; may be repeated
    ///
    /// The other checks do not matter. A waiver is no pass, and an advisory check must have passed too.
    #[arg(long = "check", value_name = "NAME")]
    checks: Vec<String>,
    /// With --check: one of its passes must be on this operating system
    #[arg(long, requires = "checks")]
    this_platform: bool,
    /// Say instead whether an agent has left work here that is still unverified, and exit 1 if so
    #[arg(long, conflicts_with_all = ["revision", "base", "checks", "json"])]
    agents: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    view: view::Args,
}

/// What `status --json` prints.
#[derive(Serialize, JsonSchema)]
pub struct Status<'a> {
    /// Only with `--check`: whether those checks have passed. The exit code then follows this, and not `verified`.
    #[serde(skip_serializing_if = "Option::is_none")]
    passed: Option<bool>,
    #[serde(flatten)]
    report: &'a Report,
}

/// What a command's optional REV or RANGE names.
pub fn targets(repo: &Repo, revision: Option<&str>) -> Result<Vec<Target>> {
    match revision {
        Some(revision) => Target::named(repo, revision),
        None => Ok(vec![Target::of_snapshot(&Snapshot::hash(repo)?)]),
    }
}

impl Args {
    pub fn run(&self) -> Result<Answer> {
        if self.view.is_asked_for() {
            return self.view.run();
        }
        if self.agents {
            return accept::print_owed();
        }
        let scan = if self.revision.is_none() { Some(Scan::start_here()?) } else { None };
        let repo = Repo::open()?;
        let (gate, targets) = Gate::of_caller_with(&repo, self.base.as_deref(), || match scan {
            Some(scan) => Ok(vec![Target::of_snapshot(&Snapshot::hash_after(scan, &repo)?)]),
            None => targets(&repo, self.revision.as_deref()),
        })?;
        // For one tree, a policy that is broken, or that nobody has written yet, is bad input and not a verdict.
        if let [only] = &targets[..] {
            match &gate {
                Ok(gate) if gate.authority.is_some() => {}
                Ok(gate) => drop(gate.policies.required(&repo, only)?),
                Err(_) => drop(Policies::new(&repo.objects).required(&repo, only)?),
            }
        }
        let gate = gate?;
        let report = gate.judge(&gate.with_new_commits(targets)?)?;
        if let [only] = &report.trees[..] {
            for problem in &only.problems {
                if let Problem::BadPolicy { cause, hints } = problem {
                    return Err(Error::config(cause).with_hints(hints.clone()));
                }
            }
        }

        if !self.checks.is_empty() {
            return self.judge_named_checks(&gate, &report);
        }
        if self.json {
            output::json(&Status { passed: None, report: &report });
        } else {
            let mut page = Page::new(Stream::Out);
            verdict::report(&mut page, &report);
            if self.base.is_none() && refuses_remotes_own_tree(&gate, &report) {
                page.hint("this tree is on the remote's default branch, so `git shadow sync` may fetch its receipts");
            }
            page.print();
        }
        let answer = report.verified.into();
        // The end of the process frees a long range faster.
        std::mem::forget((report, repo.objects.clone()));
        Ok(answer)
    }

    fn judge_named_checks(&self, gate: &Gate<'_>, report: &Report) -> Result<Answer> {
        let platform = if self.this_platform { Some(std::env::consts::OS) } else { None };
        let asked = NamedChecks { names: &self.checks, platform };
        let trees = asked.judge(gate, report)?;
        let passed = !trees.is_empty() && trees.iter().all(|tree| tree.verified);
        if self.json {
            output::json(&Status { passed: Some(passed), report });
        } else {
            let mut page = Page::new(Stream::Out);
            named_checks::report(&mut page, &asked, &trees);
            page.print();
        }
        Ok(passed.into())
    }
}

/// Whether a tree that is not verified is the one at the tip of a remote's default branch.
fn refuses_remotes_own_tree(gate: &Gate<'_>, report: &Report) -> bool {
    let Some(authority) = &gate.authority else { return false };
    if gate.repo.remotes().is_empty() {
        return false;
    }
    let Ok(tip) = gate.repo.objects.commit(authority.branch.tip) else { return false };
    report.trees.iter().any(|tree| !tree.verified && tree.tree == tip.tree)
}
