//! One run of one check: has it attempted and judged, keeps its log and artifacts, and signs the result.

use std::path::Path;
use std::time::Instant;

use sha2::{Digest, Sha256};

use super::artifacts::Artifacts;
use super::attempt::{self, Attempt, Finished};
use super::diagnosis;
use super::event::{OnProgress, Phase};
use super::failures::{self, Record};
use super::job::Job;
use super::judgement::{Judgement, judge, unless_sandbox_is_at_fault};
use super::outcome::{Outcome, Ran};
use super::recent_runs::RecentRuns;
use super::shared::Shared;
use crate::base::error::{Error, Result};
use crate::base::parallel;
use crate::gate::history::RequiredHistory;
use crate::gate::{HistoryGap, scope};
use crate::git::Repo;
use crate::git::layout::Layout;
use crate::model::receipt::{self, Run};
use crate::os::{clock, supervisor};
use crate::store::ledger;
use crate::store::resources::Held;

/// `held` are the job's `exclusive` resources.
pub fn run(shared: &Shared<'_>, repo: &Repo, job: &Job, held: Held, on_progress: OnProgress<'_>) -> Ran {
    let start = Instant::now();
    let mut ran = Ran::new(Outcome::Error);
    let look_ahead = || {
        if shared.sandbox.is_none() {
            shared.look_through_path(&job.check.definition);
        }
    };
    let (outcome, ()) = parallel::both(|| run_and_sign(shared, repo, job, &held, on_progress, &mut ran), look_ahead);
    match outcome {
        Ok(outcome) => {
            tracing::debug!(took = ?start.elapsed(), "{job}: {}", format!("{outcome:?}").to_lowercase());
            ran.outcome = outcome;
        }
        Err(error) => {
            tracing::debug!(took = ?start.elapsed(), kind = ?error.kind, "{job}: error: {error}");
            ran.error = Some(error);
        }
    }
    ran.duration_ms = start.elapsed().as_millis() as u64;
    // It only orders later runs, so it may fail.
    let _ = remember_ending(shared, job, &ran);
    ran
}

fn remember_ending(shared: &Shared<'_>, job: &Job, ran: &Ran) -> Result<()> {
    let is_users_own = job.signers.is_some() && shared.sandbox.is_none() && !shared.is_comparison;
    if !is_users_own || supervisor::is_interrupted() {
        return Ok(());
    }
    match ran.outcome {
        Outcome::Passed => RecentRuns::add_pass(shared.cache, &job.check.name, ran.duration_ms),
        Outcome::Failed | Outcome::Error => RecentRuns::add_failure(shared.cache, &job.check.name, ran.duration_ms),
        Outcome::Skipped | Outcome::Blocked | Outcome::Cancelled => Ok(()),
    }
}

/// Fills in `ran` as it goes, so that an error too comes with the log and the census.
fn run_and_sign(
    shared: &Shared<'_>,
    repo: &Repo,
    job: &Job,
    held: &Held,
    on_progress: OnProgress<'_>,
    ran: &mut Ran,
) -> Result<Outcome> {
    if let RequiredHistory::Lacking(gap) = job.history {
        return Err(lacks_history(shared, gap));
    }
    scope::require_matches(&repo.objects, job.tree, &job.check)?;
    on_progress(Phase::Checkout, b"");
    // It only informs `show --log`, so it may fail.
    let _running = shared.cache.announce_run(&job.check.name, job.scope.subject);
    let layout = Layout::of(repo, job.scope.subject, job.tree, shared.uncommitted.as_deref())?;
    let mut attempt = Attempt::new(shared, repo, job, &layout, on_progress)?;
    attempt.resources.clone_from(&held.paths);
    let executed = attempt::execute(&mut attempt);
    if executed.is_err() && shared.cancel.is_requested() {
        return Ok(Outcome::Cancelled);
    }
    let judgement = executed.and_then(|finished| judge(&mut attempt, finished, ran));

    if judgement.as_ref().is_ok_and(Judgement::is_pass) {
        diagnosis::explain_skipped_tests(&attempt, ran);
    } else {
        diagnosis::explain_failure(&attempt, ran);
    }
    if judgement.is_err() {
        // Where it stopped tells more than which tests had failed by then.
        ran.failures.clear();
    }
    let judgement = unless_sandbox_is_at_fault(&attempt, judgement, ran);
    let output_digest = digest_of_failed_output(&attempt, &judgement);
    let log = save_log(&mut attempt, ran);
    ran.artifacts = keep_artifacts(&attempt, ran);
    if shared.sandbox.is_some() {
        let _ = attempt.checkout.discard();
    }

    let judgement = judgement?;
    let run = describe_run(job, &judgement.finished, &log, ran);
    ran.exit_code = Some(run.exit_code);
    sign(&attempt, &judgement, &run, ran)?;
    // It only spares runs and holds, so it may fail.
    let _ = record_failure(&attempt, &judgement, &run, ran, output_digest);
    let outcome = if judgement.is_pass() { Outcome::Passed } else { Outcome::Failed };
    if let Some(doubt) = judgement.doubt {
        return Err(doubt);
    }
    ran.run = Some(run);
    Ok(outcome)
}

fn lacks_history(shared: &Shared<'_>, gap: HistoryGap) -> Error {
    if shared.sandbox.is_some() {
        return Error::usage("it has `history`, and a request carries only a tree");
    }
    if gap == HistoryGap::Uncommitted {
        return Error::usage("it has history = \"commit\", and the working tree has uncommitted changes")
            .hint("commit them, or run the other checks with `--check NAME`");
    }
    Error::git("it has `history`, and no merge base with the default branch is known")
        .hint("fetch the default branch, and in a shallow clone its history too")
}

/// Takes the log out of the attempt, masks its secrets, saves it, and returns it.
fn save_log(attempt: &mut Attempt<'_>, ran: &mut Ran) -> Vec<u8> {
    let mut log = std::mem::take(&mut attempt.log).into_bytes();
    let text = String::from_utf8_lossy(&log);
    let masked = attempt.mask(&text);
    // A log without secrets stays as it is, even where it is not UTF-8.
    if masked != text {
        log = masked.into_bytes();
    }
    if attempt.last_output.is_some() {
        // A cache that cannot take the log must not cost the receipt.
        let saved = attempt.shared.cache.save_log(&attempt.job.check.name, attempt.job.scope.subject, &log);
        ran.log = saved.ok().map(|path| path.to_string_lossy().into_owned());
    }
    log
}

fn keep_artifacts(attempt: &Attempt<'_>, ran: &Ran) -> Option<Artifacts> {
    let watch = attempt.artifacts.as_ref()?;
    // Whatever has taken the checkout's place is not this run's.
    if !attempt.checkout.is_intact() {
        return None;
    }
    let archive = attempt.shared.cache.artifacts_file(Path::new(ran.log.as_ref()?));
    Some(watch.keep(attempt.layout, &attempt.checkout.root, &archive))
}

fn digest_of_failed_output(attempt: &Attempt<'_>, judgement: &Result<Judgement>) -> Option<String> {
    if !judgement.as_ref().is_ok_and(Judgement::is_failure) {
        return None;
    }
    Some(failures::digest_of_output(&attempt.whole_output()?, attempt.checkout.seen_root()))
}

/// Keeps how a signed run failed, or forgets the failure that its result replaces.
fn record_failure(
    attempt: &Attempt<'_>,
    judgement: &Judgement,
    run: &Run,
    ran: &Ran,
    output_digest: Option<String>,
) -> Result<()> {
    let Attempt { shared, job, .. } = *attempt;
    let is_signed = job.signers.is_some() && (judgement.doubt.is_none() || ran.withdrew_pass);
    if !is_signed {
        return Ok(());
    }
    if judgement.is_failure()
        && let Some(output) = &attempt.last_output
    {
        let record = Record::new(&job.check, run, ran, &output.reading, output_digest);
        return record.save(shared.cache, &job.check, job.scope.subject);
    }
    Record::remove(shared.cache, &job.check, job.scope.subject)
}

/// What the receipt says of the run.
fn describe_run(job: &Job, finished: &Finished, log: &[u8], ran: &Ran) -> Run {
    Run {
        time: clock::now(),
        duration_ms: finished.duration.as_millis() as u64,
        exit_code: finished.exit_code,
        platform: std::env::consts::OS.to_owned(),
        log_digest: hex::encode(Sha256::digest(log)),
        tests: ran.tests,
        history: job.history.seen(),
    }
}

/// Signs a pass or a failure. A run that is in doubt is signed only to withdraw an earlier pass, as a failure.
fn sign(attempt: &Attempt<'_>, judgement: &Judgement, run: &Run, ran: &mut Ran) -> Result<()> {
    let Attempt { shared, repo, job, .. } = *attempt;
    let Some(signers) = &job.signers else {
        tracing::debug!("{job}: signed nothing: that is left to the caller");
        return Ok(());
    };
    let is_in_doubt = judgement.doubt.is_some();
    if is_in_doubt && !job.has_passed_before {
        tracing::debug!("{job}: signed nothing: its exit code shows nothing about the tree");
        return Ok(());
    }

    let start = Instant::now();
    let outcome = if judgement.is_pass() { receipt::Outcome::Passed } else { receipt::Outcome::Failed };
    ledger::record_run(repo, shared.key, signers, &job.check, job.scope.subject, outcome, run)?;
    if judgement.is_pass() {
        tracing::debug!(took = ?start.elapsed(), "{job}: signed a pass");
        if !shared.is_comparison {
            let _ = shared.cache.remember_pass(repo, &job.check.name, shared.key.public.id(), job.scope.subject);
        }
    } else if is_in_doubt {
        tracing::debug!(took = ?start.elapsed(), "{job}: signed a failure, to withdraw the earlier pass");
        ran.withdrew_pass = true;
    } else {
        tracing::debug!(took = ?start.elapsed(), "{job}: signed a failure");
    }
    Ok(())
}
