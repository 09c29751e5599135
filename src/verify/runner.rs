//! One run of one check: fill a checkout, set it up, run the command, and sign what happened.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::causes::{self, Clues};
use super::environment::{Environment, Variables};
use super::failures::{self, Files};
use super::fingerprint::Fingerprint;
use super::log::{Log, plain_lines, searchable};
use super::python::{Guard, Installs};
use super::sandbox::{self, Sandbox};
use super::slot::Slot;
use super::supervisor::{Ending, Launch};
use super::{Job, Outcome, Phase, Ran, copy};
use crate::cache::Cache;
use crate::error::{Context, Error, Result};
use crate::git::checkout::{Baseline, Layout};
use crate::git::{Kind, Repo, as_path};
use crate::keystore::Key;
use crate::receipt::Run;
use crate::{ledger, text};

/// What all the runs of one `verify` share.
pub struct Runner<'a> {
    pub cache: &'a Cache,
    pub key: &'a Key,
    pub environment: Environment,
    pub installs: Installs,
    /// The store with the working tree's uncommitted content.
    pub uncommitted: Option<PathBuf>,
    pub sandbox: Option<&'a Sandbox>,
}

/// Told of each new phase, and of output as it comes.
pub type Progress<'a> = &'a dyn Fn(Phase, &[u8]);

struct Attempt<'a> {
    job: &'a Job,
    slot: Slot,
    layout: Layout,
    baseline: Baseline,
    /// In place of the baseline, where git must not be let near what the command has left.
    fingerprint: Option<Fingerprint>,
    variables: Variables,
    log: Log,
    /// Where the output of the last command starts, and that command.
    last: (usize, &'a str),
    progress: Progress<'a>,
    sandbox: Option<&'a Sandbox>,
}

impl Runner<'_> {
    pub fn run(&self, repo: &Repo, job: &Job, fresh: bool, progress: Progress<'_>) -> Ran {
        let start = Instant::now();
        let mut ran = Ran::new(Outcome::Error);
        if let Err(error) = self.try_run(repo, job, fresh, progress, &mut ran) {
            (ran.outcome, ran.error) = (Outcome::Error, Some(error));
        }
        ran.duration_ms = start.elapsed().as_millis() as u64;
        ran
    }

    fn try_run(&self, repo: &Repo, job: &Job, fresh: bool, progress: Progress<'_>, ran: &mut Ran) -> Result<()> {
        progress(Phase::Checkout, b"");
        let mut attempt = Attempt {
            job,
            layout: Layout::of(repo, job.scope.subject, self.uncommitted.as_deref())?,
            slot: if self.sandbox.is_some() {
                Slot::claim_once(self.cache)?
            } else {
                Slot::claim(self.cache, &job.check)?
            },
            variables: self.environment.for_check(&job.check.definition),
            baseline: Baseline::default(),
            fingerprint: None,
            log: Log::default(),
            last: (0, ""),
            progress,
            sandbox: self.sandbox,
        };
        let result =
            if self.sandbox.is_some() { attempt.execute_sandboxed() } else { self.execute(repo, &mut attempt, fresh) };
        let log = std::mem::take(&mut attempt.log).into_bytes();
        if !attempt.last.1.is_empty() {
            if !matches!(result, Ok((0, _))) {
                self.diagnose(repo, &attempt, &log[attempt.last.0.min(log.len())..], result.is_ok(), ran);
            }
            // A cache that cannot take the log must not cost the receipt.
            ran.log = self
                .cache
                .save_log(&job.check.name, job.scope.subject, &log)
                .ok()
                .map(|path| path.to_string_lossy().into_owned());
        }

        if self.sandbox.is_some() {
            attempt.slot.discard();
        }
        let (exit_code, duration) = result?;
        let run = Run {
            time: ledger::now(),
            duration_ms: duration.as_millis() as u64,
            exit_code,
            platform: std::env::consts::OS.to_owned(),
            log_digest: hex::encode(Sha256::digest(&log)),
        };
        if let Some(signers) = &job.signers {
            ledger::record_run(repo, self.key, signers, &job.check, job.scope.subject, &run)?;
            if exit_code == 0 {
                let _ = self.cache.remember_pass(repo, &job.check.name, self.key.public.id(), job.scope.subject);
            }
        }
        ran.outcome = if exit_code == 0 { Outcome::Passed } else { Outcome::Failed };
        (ran.exit_code, ran.run) = (Some(exit_code), Some(run));
        Ok(())
    }

    fn execute(&self, repo: &Repo, attempt: &mut Attempt<'_>, fresh: bool) -> Result<(i32, Duration)> {
        let Job { check, scope, setup_inputs, .. } = attempt.job;
        let definition = &check.definition;
        attempt.slot.fill(check, scope.subject, &attempt.layout, fresh)?;
        attempt.baseline = attempt.slot.checkout(&attempt.layout).baseline()?;
        let root = attempt.slot.root.clone();
        let is_tracked = |path: &Path| attempt.layout.entries.contains_key(path.as_os_str().as_bytes());
        let copied = copy::bring(repo, &definition.copy, &root, is_tracked)?;
        self.refuse_links_to_work_tree(attempt)?;
        let guard = Guard::arm(
            attempt.slot.folder.join("python"),
            &root,
            &self.environment,
            &self.installs,
            definition,
            &mut attempt.variables,
        )?;

        if let Some(setup) = definition.setup.as_ref().filter(|_| !attempt.slot.is_set_up_on(*setup_inputs)) {
            let code = attempt.launch(Phase::Setup, setup, Some(&guard))?;
            if code != 0 {
                return Err(Error::new(format!("setup failed with exit code {code}")));
            }
        }
        attempt.slot.mark_ready(&definition.keep, *setup_inputs, copied)?;
        let start = Instant::now();
        let code = attempt.launch(Phase::Run, &definition.run, Some(&guard));
        let duration = start.elapsed();
        match guard.check() {
            // What was built from the working tree's code must not serve a later run.
            Err(_) => attempt.slot.condemn()?,
            Ok(()) => attempt.slot.mark_idle()?,
        }
        Ok((code?, duration))
    }

    fn refuse_links_to_work_tree(&self, attempt: &Attempt<'_>) -> Result<()> {
        let mut links =
            attempt.layout.entries.iter().filter(|(_, kind)| **kind == Kind::Link).map(|(path, _)| as_path(path));
        match links.find(|link| self.environment.is_in_work_tree(&attempt.slot.root.join(link))) {
            Some(link) => Err(Error::new(format!(
                "the link {} leads into the working tree, so the check would not test this tree",
                text::path(link)
            ))
            .hint("make it a relative link")),
            None => Ok(()),
        }
    }

    fn diagnose(&self, repo: &Repo, attempt: &Attempt<'_>, output: &[u8], is_failure: bool, ran: &mut Ran) {
        const TAIL: usize = 15;
        let lines = plain_lines(&searchable(output));
        let files = Files::new(
            &attempt.slot.root,
            attempt.layout.entries.iter().filter(|(_, kind)| kind.is_file()).map(|(path, _)| as_path(path)),
        );
        ran.log_lines = lines.len();
        ran.failures = if is_failure { failures::find(&lines, &files) } else { Vec::new() };
        ran.tail =
            lines.iter().rev().filter(|line| !line.is_empty()).take(TAIL).map(|line| files.shorten(line)).collect();
        ran.tail.reverse();

        let recent = lines[lines.len().saturating_sub(500)..].iter().map(|line| files.shorten(line));
        let ignored =
            if repo.work_tree.is_some() { repo.ignored_files(&[], true).unwrap_or_default() } else { Vec::new() };
        ran.lacks = causes::lacks(&Clues {
            text: &[attempt.last.1.to_owned()].into_iter().chain(recent).collect::<Vec<_>>().join("\n"),
            checkout: &attempt.slot.root,
            work_tree: repo.work_tree.as_deref(),
            ignored: &ignored,
            left_out: &attempt.job.scope.left_out,
            withheld: &self.environment.withheld(&attempt.variables).collect::<Vec<_>>(),
        });
    }
}

impl<'a> Attempt<'a> {
    /// No working tree is in sight, so there is nothing to copy from or to guard against.
    fn execute_sandboxed(&mut self) -> Result<(i32, Duration)> {
        let Job { check, scope, .. } = self.job;
        self.slot.fill(check, scope.subject, &self.layout, true)?;
        self.slot.checkout(&self.layout).stop_borrowing()?;
        self.fingerprint = Some(Fingerprint::take(&self.slot.root, &self.layout));
        if ["Cargo.toml", "go.mod"].iter().any(|name| self.layout.entries.contains_key(name.as_bytes())) {
            self.launch(Phase::Setup, sandbox::FETCH, None)?;
        }
        if let Some(code @ 1..) =
            check.definition.setup.as_ref().map(|setup| self.launch(Phase::Setup, setup, None)).transpose()?
        {
            return Err(Error::new(format!("setup failed with exit code {code}")));
        }
        let start = Instant::now();
        match self.launch(Phase::Run, &check.definition.run, None)? {
            // These say nothing of the tree. Bubblewrap reports a signal as an exit code.
            code @ (137 | 143) => Err(Error::new(format!("the command was killed by signal {}", code - 128))),
            127 => Err(Error::new("a program that it needs is not in the sandbox")),
            code => Ok((code, start.elapsed())),
        }
    }

    /// The exit code of a command that ended by itself and left the tree as it was.
    fn launch(&mut self, phase: Phase, script: &'a str, guard: Option<&Guard>) -> Result<i32> {
        let (what, definition) =
            (if phase == Phase::Setup { "setup" } else { "the command" }, &self.job.check.definition);
        let timeout = self.sandbox.map_or(definition.timeout(), |sandbox| sandbox.longest.min(definition.timeout()));
        (self.progress)(phase, b"");
        self.last = (self.log.len(), script);
        let declared = || definition.env.iter().map(|(name, value)| (name.into(), value.into())).collect();
        let wrapped =
            self.sandbox.map(|sandbox| sandbox.wrap(&self.slot.folder, script, &declared(), phase)).transpose()?;
        let (script, folder, variables) = match &wrapped {
            Some((script, variables)) => (script.as_str(), &self.slot.folder, variables),
            None => (script, &self.slot.root, &self.variables),
        };
        let launch = Launch { script, folder, variables, lock: &self.slot.lock, timeout };
        let ending = launch.run(&mut |bytes| {
            self.log.push(bytes);
            (self.progress)(phase, bytes);
        });
        guard.map_or(Ok(()), Guard::check)?;
        let code = match ending.context(&format!("cannot run {what}"))? {
            Ending::Exited(code) => code,
            Ending::Signalled(signal) => return Err(Error::new(format!("{what} was killed by signal {signal}"))),
            Ending::Interrupted => return Err(Error::new("interrupted")),
            Ending::TimedOut => {
                let error = Error::new(format!("{what} timed out after {}", humantime::format_duration(timeout)));
                return Err(error.hint("if it needs longer, raise the check's `timeout`"));
            }
        };
        let changed = match &self.fingerprint {
            Some(fingerprint) => fingerprint.changed(&self.slot.root),
            None => self.slot.checkout(&self.layout).changed(&self.baseline)?,
        };
        if changed.is_empty() {
            return Ok(code);
        }
        let hint = if changed.iter().any(|path| self.job.check.definition.keep.matches(path)) {
            "what `keep` names is part of your tree; list it in .gitignore"
        } else {
            "if they are generated, `git rm --cached` and ignore them; otherwise commit what it changes, or have it only check, as `--locked` does"
        };
        let changed: Vec<_> = changed.iter().map(|path| path.to_string_lossy()).collect();
        Err(Error::new(format!("{what} changed tracked files: {}", text::some_of(&changed))).hint(hint))
    }
}
