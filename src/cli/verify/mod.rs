//! `git shadow verify`. `session` runs the checks, and `text` or `json` gives the result; `advice` adds the hints.
//! `subject` names what is verified, and `watch` repeats the whole call.
//!
//! For an agent, `start` compares with the tree from before its work, `held` has the closing note, and `shut_in`
//! notices its sandbox.

pub mod advice;
mod args;
mod held;
mod json;
mod session;
mod shut_in;
mod start;
mod subject;
mod text;
mod watch;

use std::path::Path;

use super::answer::Answer;
use super::output::{self, Stream};
use crate::base::error::Result;
use crate::base::id::TreeId;
use crate::gate::authority::Destination;
use crate::gate::{Gate, Policies, Report, Target};
use crate::git::Repo;
use crate::git::notes::Tips;
use crate::git::snapshot::{Scan, Snapshot};
use crate::git::staged::Staged;
use crate::git::tree_watch::Watched;
use crate::os::{clock, supervisor};
use crate::store::cache::Cache;
use crate::store::keystore::Key;
use crate::verify::{AgentSandbox, Job, Options, Outcome, Ran, SANDBOX_AT_FAULT};
pub use advice::advise_on_run;
pub use args::Args;
use held::Ending;
pub use json::Verified;
pub use session::Session;
use start::{Before, Start};
pub use subject::{Source, staged_target};
pub use text::{Call, conclude_failure};

/// The exit code for which `git bisect run` skips a commit.
const BISECT_SKIP: i32 = 125;

/// What is to be verified.
struct Selection {
    targets: Vec<Target>,
    source: Source,
    /// Set if that is the working tree.
    snapshot: Option<Snapshot>,
}

impl Args {
    pub fn run(&self) -> Result<Answer> {
        if self.tethered {
            supervisor::stop_with_parent();
        }
        if self.watch {
            return watch::run(if self.staged { Watched::Index } else { Watched::WorkingTree });
        }
        if !self.held {
            return self.run_for_user();
        }
        // The note for the agent comes last, even after an error.
        let ending = self.open_and_verify().unwrap_or_else(|error| {
            output::error(&error);
            Ending::Plain(Answer::Unknown)
        });
        match &ending {
            Ending::KeptOutBySandbox(error) if self.tethered => output::say(&format!("{SANDBOX_AT_FAULT}{error}")),
            _ => output::say(ending.note()),
        }
        Ok(ending.answer())
    }

    fn run_for_user(&self) -> Result<Answer> {
        let answer = self.open_and_verify().map(|ending| ending.answer());
        let is_interrupted = supervisor::is_interrupted();
        // `--watch` has cancelled this run, and says why.
        if self.tethered && is_interrupted {
            return Ok(Answer::Unknown);
        }
        if self.bisect && !is_interrupted && !matches!(answer, Ok(Answer::Yes | Answer::No)) {
            if let Err(error) = &answer {
                output::error(error);
            }
            std::process::exit(BISECT_SKIP);
        }
        answer
    }

    fn open_and_verify(&self) -> Result<Ending> {
        let is_of_working_tree = !self.staged && !self.bisect && self.revision.is_none();
        // It only saves time, so it may fail.
        let scan = if is_of_working_tree { Scan::start_here().ok() } else { None };
        let mut repo = Repo::open()?;
        if let Some(refusal) = shut_in::refusal(&repo) {
            if !self.held {
                return Err(refusal);
            }
            output::error(&refusal);
            return Ok(Ending::KeptOutBySandbox(refusal));
        }
        let cache = Cache::create(&repo)?;
        // A tree that has been pruned is not compared with.
        let start = self.start.filter(|tree| cache.kept_trees().open(&mut repo, *tree));
        // This leaves the cached trees to the end of the process, which frees them faster.
        std::mem::forget(repo.objects.clone());
        self.verify(&repo, &cache, scan, start)
    }

    fn verify(&self, repo: &Repo, cache: &Cache, scan: Option<Scan>, start: Option<TreeId>) -> Result<Ending> {
        let (temp, _claim) = cache.claim_temp()?;
        // The checks run even where the gates cannot judge, so `gate` stays a `Result`.
        let (mut gate, Selection { targets, source, snapshot }) =
            Gate::of_caller_with(repo, self.base.as_deref(), || self.select(repo, scan, &temp))?;
        // A key is made only for a call that can use it.
        Policies::new(&repo.objects).required(repo, &targets[0])?;
        if let Source::TemporaryIndex(tree) = source {
            // For the hint that reruns a test on this tree.
            repo.objects.export_trees(tree, &cache.trees())?;
        }
        let key = Key::of_user(Some(repo))?;

        let options = self.options(repo)?;
        let stream = if self.json { None } else { Some(Stream::Out) };
        let session = Session { repo, cache, key: &key, options: &options, stream, is_verbose: self.verbose };
        let (jobs, runs) = session.run(&targets, snapshot.as_ref(), gate.as_ref())?;

        let tips = Tips::read(repo)?;
        let judged = gate.as_mut().map_err(|error| error.clone()).and_then(|gate| judge_again(gate, &tips, &targets));
        if self.json {
            let verified = match judged {
                Ok(report) => Verified::new(report, None, &jobs, &runs),
                Err(error) => {
                    let by_own_policies = Gate::new(repo, Destination::default(), tips)?.judge(&targets)?;
                    Verified::new(by_own_policies, Some(error), &jobs, &runs)
                }
            };
            output::json(&verified);
        } else {
            text::conclusion(&Call { targets: &targets, source, options: &options }, &jobs, &runs, &judged).print();
        }

        let Some(tree) = start else { return Ok(Ending::of(&jobs, &runs)) };
        let target = start::target(tree, &targets[targets.len() - 1]);
        let start = Start { session: &session, gate: gate.as_ref().ok(), snapshot: snapshot.as_ref(), target };
        Ok(self.compare_with(&start, &jobs, &runs))
    }

    /// Says of each failed check what it did on the start tree.
    fn compare_with(&self, start: &Start<'_>, jobs: &[Job], runs: &[Ran]) -> Ending {
        let mut old_failures = 0;
        for (job, _) in jobs.iter().zip(runs).filter(|(_, ran)| ran.outcome == Outcome::Failed) {
            let Some(before) = start.compare(job) else { continue };
            start::tell(job, before);
            if before == Before::FailedAlike {
                old_failures += 1;
            }
        }
        if self.count_start {
            for (job, _) in jobs.iter().zip(runs).filter(|(_, ran)| ran.is_good()) {
                start.count_tests(job);
            }
        }
        let not_passed = runs.iter().filter(|ran| ran.is_at_fault()).count();
        if not_passed > 0 && old_failures == not_passed { Ending::FailedBefore } else { Ending::of(jobs, runs) }
    }

    /// `temp` is a folder for the working tree's uncommitted content.
    fn select(&self, repo: &Repo, scan: Option<Scan>, temp: &Path) -> Result<Selection> {
        if self.staged {
            let staged = Staged::of(repo)?;
            let source = if staged.is_temporary { Source::TemporaryIndex(staged.tree) } else { Source::Index };
            return Ok(Selection { targets: vec![staged_target(repo, &staged)?], source, snapshot: None });
        }
        let source = Source::WorkingTree;
        if self.revision.is_some() || self.bisect {
            let targets = Target::named(repo, self.revision.as_deref().unwrap_or("HEAD"))?;
            return Ok(Selection { targets, source, snapshot: None });
        }
        let snapshot = match scan {
            Some(scan) => Snapshot::with_content_after(scan, repo, temp)?,
            None => Snapshot::with_content(repo, temp)?,
        };
        Ok(Selection { targets: vec![Target::of_snapshot(&snapshot)], source, snapshot: Some(snapshot) })
    }

    fn options(&self, repo: &Repo) -> Result<Options> {
        Ok(Options {
            checks: self.checks.clone(),
            jobs: self.jobs,
            fail_fast: self.fail_fast,
            force: self.force,
            fresh: self.fresh,
            for_close_gate: self.held,
            agent_sandbox: self.sandbox.map(|tool| AgentSandbox::new(repo, tool)).transpose()?,
            ..Options::default()
        })
    }
}

/// What `verify` would exit with after these runs.
pub fn answer(jobs: &[Job], runs: &[Ran]) -> Answer {
    Ending::of(jobs, runs).answer()
}

/// What the gates say now, with the receipts that have just been signed.
fn judge_again(gate: &mut Gate<'_>, tips: &Tips, targets: &[Target]) -> Result<Report> {
    gate.tips = tips.clone();
    gate.now = clock::now();
    gate.judge(&gate.with_new_commits(targets.to_vec())?)
}
