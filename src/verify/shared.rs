//! What all the runs of one `verify` share.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::agent_sandbox::AgentSandbox;
use super::checkout::{Checkout, Install, Installs, Reuse};
use super::environment::Environment;
use super::job::Job;
use super::options::Options;
use super::path_links;
use super::python;
use super::sandbox::Sandbox;
use crate::base::error::Result;
use crate::git::Repo;
use crate::git::layout::Layout;
use crate::model::policy::Definition;
use crate::os::supervisor::{Cancel, Variables};
use crate::store::cache::Cache;
use crate::store::checkouts::Home;
use crate::store::keystore::Key;

pub struct Shared<'a> {
    pub cache: &'a Cache,
    /// `None` in the sandbox, whose checkouts are in the cache.
    pub home: Option<&'a Home>,
    pub key: &'a Key,
    /// The object store with the working tree's uncommitted content.
    pub uncommitted: Option<PathBuf>,
    pub sandbox: Option<&'a Sandbox>,
    pub agent_sandbox: Option<&'a AgentSandbox>,
    /// `Nothing` under `--fresh`.
    pub reuse: Reuse,
    pub is_comparison: bool,
    /// Stops these runs, and no later ones with the same options.
    pub cancel: Cancel,
    pub environment: Environment,
    /// By the value of PATH.
    ways_in: Mutex<HashMap<Option<OsString>, WaysIn>>,
    installs: Installs,
    can_hide: AtomicBool,
}

/// What leads from one PATH into a working tree.
#[derive(Clone)]
pub struct WaysIn {
    pub linked_programs: Vec<PathBuf>,
    pub has_editable_install: bool,
}

impl<'a> Shared<'a> {
    pub fn new(
        repo: &Repo,
        cache: &'a Cache,
        home: Option<&'a Home>,
        key: &'a Key,
        uncommitted: Option<PathBuf>,
        options: &'a Options,
    ) -> Result<Self> {
        Ok(Self {
            cache,
            home,
            key,
            uncommitted,
            sandbox: options.sandbox.as_ref(),
            agent_sandbox: options.agent_sandbox.as_ref(),
            reuse: if options.fresh { Reuse::Nothing } else { Reuse::StillValid },
            is_comparison: options.is_comparison,
            cancel: options.cancel.child(),
            environment: Environment::of_caller(repo)?,
            ways_in: Mutex::default(),
            installs: Installs::default(),
            can_hide: AtomicBool::new(repo.flag("shadow.hideworktree") != Some(false)),
        })
    }

    /// The install that the job shares with other checks, if any. That takes a namespace.
    pub fn install_for(&self, repo: &Repo, job: &Job) -> Result<Option<Arc<Install>>> {
        match self.home {
            Some(home) if self.can_hide() => self.installs.for_job(repo, self.cache, home, job, self.reuse),
            _ => Ok(None),
        }
    }

    /// A checkout for a copy of the `install`, or else for the job's own setup.
    pub fn claim_checkout<'j>(
        &self,
        repo: &Repo,
        job: &'j Job,
        layout: &'j Layout,
        install: Option<Arc<Install>>,
    ) -> Result<Checkout<'j>> {
        let mut checkout = match self.home {
            Some(home) => Checkout::claim(repo, self.cache, home, job, layout, install, self.reuse)?,
            None => Checkout::claim_temporary(self.cache, job, layout)?,
        };
        if self.agent_sandbox.is_some() {
            checkout.lend()?;
        }
        Ok(checkout)
    }

    /// Whether the working trees can be hidden: the user has not switched that off, nor has the system refused it.
    pub fn can_hide(&self) -> bool {
        self.can_hide.load(Ordering::Relaxed)
    }

    /// Spares the other runs a try, once the system has refused a mount namespace.
    pub fn give_up_hiding(&self) {
        self.can_hide.store(false, Ordering::Relaxed);
    }

    /// Finds out ahead of need what on PATH leads into a working tree. That takes thousands of system calls.
    pub fn look_through_path(&self, definition: &Definition) {
        self.ways_into_work_tree(&self.environment.path_for_check(definition));
    }

    pub fn ways_into_work_tree(&self, variables: &Variables) -> WaysIn {
        let find = || WaysIn {
            linked_programs: path_links::find(variables, &self.environment.work_trees),
            has_editable_install: python::search_path_has_install(variables, &self.environment),
        };
        let mut known = self.ways_in.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(variables.get(OsStr::new("PATH")).cloned()).or_insert_with(find).clone()
    }

    /// Whether a program of this name is on PATH, and is passed over because it leads into a working tree.
    pub fn is_linked_program(&self, name: &str) -> bool {
        let known = self.ways_in.lock().unwrap_or_else(PoisonError::into_inner);
        known.values().flat_map(|ways| &ways.linked_programs).any(|program| program.ends_with(name))
    }
}
