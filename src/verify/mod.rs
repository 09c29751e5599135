//! `verify`: finds the checks that are not yet proven, runs each in a shadow checkout, and signs the results.

mod causes;
mod copy;
mod environment;
mod failures;
mod fingerprint;
mod log;
mod python;
mod runner;
pub mod sandbox;
mod slot;
pub mod supervisor;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::gate::scope::{self, Scope};
use crate::gate::{Gate, Policies, Report, Target};
use crate::git::Repo;
use crate::git::notes::{self, Tips};
use crate::id::{CommitId, TreeId};
use crate::keystore::Key;
use crate::ledger::{self, Record};
use crate::parallel;
use crate::policy::{Check, FILE, Signers};
use crate::receipt::Run;
use crate::rule::{self, Standing, State};
pub use causes::Lack;
pub use failures::Failure;
pub use log::plain_lines;

#[derive(Default)]
pub struct Options {
    /// Only these checks; all if empty.
    pub checks: Vec<String>,
    pub jobs: usize,
    pub force: bool,
    pub fresh: bool,
    /// For code that is not the user's own.
    pub sandbox: Option<sandbox::Sandbox>,
}

/// One check on one subject, however many commits share it.
pub struct Job {
    pub check: Check,
    pub scope: Scope,
    /// The last of the commits that need it; `None` for the working tree.
    pub commit: Option<CommitId>,
    /// Set when there is no need to run it.
    pub known: Option<Known>,
    setup_inputs: Option<TreeId>,
    /// `None` if the outcome is the caller's to sign.
    signers: Option<Arc<Signers>>,
}

impl Job {
    /// For a tree whose own policy must have no say in who is who.
    pub fn trust_only(&mut self, signers: &Signers) {
        self.signers = Some(Arc::new(signers.clone()));
    }

    /// Another command on a whole tree, in a checkout that is set up as for `model`.
    pub fn unsigned(repo: &Repo, model: &Check, script: &str, tree: TreeId) -> Self {
        // The digest stays, so that what is kept serves the next command too.
        let mut check = Check { name: format!("loop {}", model.name), ..model.clone() };
        check.definition.run = script.to_owned();
        // The base may lack a file that today's setup depends on. Then setup runs.
        let setup_inputs = scope::setup_inputs(&repo.objects, tree, &check).unwrap_or_default();
        Self {
            check,
            scope: Scope { subject: tree, left_out: Vec::new() },
            commit: None,
            known: None,
            setup_inputs,
            signers: None,
        }
    }
}

/// An earlier pass that stands in for a run.
pub struct Known {
    /// `None` for the caller's own key.
    pub signer: Option<String>,
    pub time: time::OffsetDateTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    /// It could not run to an end, and nothing was signed.
    Error,
    /// It had passed already.
    Skipped,
}

/// What became of one check on one subject.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ran {
    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    /// Checkout and setup included.
    pub duration_ms: u64,
    pub error: Option<Error>,
    /// The failing tests, where the test runner is a known one.
    pub failures: Vec<Failure>,
    /// The end of the output, unless it passed.
    pub tail: Vec<String>,
    /// What the working tree or the shell has, and the check seems to miss.
    pub lacks: Vec<Lack>,
    /// The file with the whole output.
    pub log: Option<String>,
    #[serde(skip)]
    pub log_lines: usize,
    /// Set if the command ran to an end.
    #[serde(skip)]
    pub run: Option<Run>,
}

impl Ran {
    fn new(outcome: Outcome) -> Self {
        Self {
            outcome,
            exit_code: None,
            duration_ms: 0,
            error: None,
            failures: Vec::new(),
            tail: Vec::new(),
            lacks: Vec::new(),
            log: None,
            log_lines: 0,
            run: None,
        }
    }

    pub fn is_good(&self) -> bool {
        matches!(self.outcome, Outcome::Passed | Outcome::Skipped)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Checkout,
    Setup,
    Run,
}

pub enum Event<'a> {
    /// A phase began, or the command wrote something.
    Progress(Phase, &'a [u8]),
    Done(&'a Ran),
}

/// `judged` is the gates' view of the same targets, where they have one.
pub fn plan(
    repo: &Repo,
    key: &Key,
    targets: &[Target],
    judged: Option<(&Gate<'_>, &Report)>,
    options: &Options,
) -> Result<Vec<Job>> {
    let policies = Policies::new(&repo.objects);
    let tips = judged.map_or_else(|| Tips::read(repo), |(gate, _)| Ok(gate.tips.clone()))?;
    let mut jobs: Vec<Job> = Vec::new();
    let mut planned = HashMap::new();
    for (n, target) in targets.iter().enumerate() {
        let policy = policies.required(repo, target)?;
        if policy.checks.is_empty() {
            return Err(Error::new(format!("{FILE} has no checks, so it verifies nothing"))
                .hint("add one, such as [checks.test] with run = \"make test\""));
        }
        let authority = judged.and_then(|(gate, _)| gate.authority.as_ref());
        let signers =
            Arc::new(authority.map_or_else(
                || policy.signers.clone(),
                |authority| authority.policy.signers.joined_with(&policy.signers),
            ));
        // A tree that could add a key to this signer's could have its passes dated into the future.
        let settled = authority.map_or_else(|| signers.clone(), |authority| Arc::new(authority.policy.signers.clone()));
        // A range may start before a check was added.
        if n + 1 == targets.len() {
            policy.has_checks(&options.checks)?;
        }
        for check in
            policy.checks.iter().filter(|check| options.checks.is_empty() || options.checks.contains(&check.name))
        {
            let scope = scope::subject(&repo.objects, target.tree, check)??;
            let record = Record::read(&repo.objects, &tips, [key.public.id()], scope.subject.0)?;
            let verdict = judged
                .and_then(|(_, report)| report.trees[n].checks.iter().find(|found| found.name == check.name))
                .map(|found| &found.verdict);
            let own = rule::own_word(check, &key.public, std::env::consts::OS, &record.receipts, ledger::now());
            // The signer may have failed it since with another of their keys.
            let overruled = verdict.zip(signers.owner(&key.public)).is_some_and(|(verdict, (name, _))| {
                verdict
                    .words
                    .iter()
                    .any(|word| word.signer == name && word.platform == std::env::consts::OS && !word.passed)
            });
            let known = match own {
                _ if options.force || options.fresh || overruled => None,
                Some(own) => own.passed.then_some(Known { signer: None, time: own.run.time }),
                None => verdict
                    .filter(|verdict| verdict.state == State::Passed)
                    .and_then(|verdict| {
                        verdict.words.iter().find(|word| word.passed && word.standing == Standing::Counts)
                    })
                    .map(|word| Known { signer: Some(word.signer.clone()), time: word.time }),
            };
            let at = *planned.entry((check.name.clone(), check.digest.clone(), scope.subject)).or_insert(jobs.len());
            if jobs.get(at).is_some_and(|job| job.known.is_none()) || (at < jobs.len() && known.is_some()) {
                jobs[at].commit = target.commit;
                continue;
            }
            let setup_inputs =
                if known.is_none() { scope::setup_inputs(&repo.objects, scope.subject, check)? } else { None };
            let job = Job {
                check: check.clone(),
                scope,
                commit: target.commit,
                known,
                setup_inputs,
                signers: Some(settled.clone()),
            };
            match jobs.get_mut(at) {
                Some(skipped) => *skipped = job,
                None => jobs.push(job),
            }
        }
    }
    Ok(jobs)
}

/// Runs the jobs that need it, `options.jobs` at a time, and says what became of each, in their order.
pub fn run(
    repo: &Repo,
    cache: &Cache,
    key: &Key,
    uncommitted: Option<PathBuf>,
    jobs: &[Job],
    options: &Options,
    tell: &(dyn Fn(usize, Event<'_>) + Sync),
) -> Result<Vec<Ran>> {
    if jobs.iter().any(|job| job.known.is_none()) {
        key.ready()?;
        notes::check_writable(repo)?;
    }
    let runner = runner::Runner {
        cache,
        key,
        environment: environment::Environment::of_caller(repo)?,
        installs: python::Installs::default(),
        uncommitted,
        sandbox: options.sandbox.as_ref(),
    };
    supervisor::catch_interrupt();
    Ok(parallel::map(repo, options.jobs, jobs.len(), |repo, turns| {
        turns.take(|at| {
            let ran = match jobs[at].known {
                _ if supervisor::is_interrupted() => return None,
                Some(_) => Ran::new(Outcome::Skipped),
                None => runner
                    .run(&repo, &jobs[at], options.fresh, &|phase, output| tell(at, Event::Progress(phase, output))),
            };
            tell(at, Event::Done(&ran));
            Some(ran)
        });
    }))
}
