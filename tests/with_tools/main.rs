//! The tests that need more than Rust and git, or much time. `tests/run` installs their tools and runs them.

#[path = "../common/mod.rs"]
mod common;

#[cfg(target_os = "linux")]
mod agent_sandbox;
mod background;
mod census;
mod ci;
mod failure_reports;
mod generated;
mod git_versions;
#[cfg(target_os = "linux")]
mod gitea;
mod history;
mod init;
mod install;
mod installs;
mod jujutsu;
mod kept;
mod kept_stale;
mod keys;
mod land;
mod lfs;
mod limits;
mod long_runs;
mod makefiles;
mod messages;
#[cfg(target_os = "linux")]
mod namespaces;
mod old_program;
mod outside;
mod processes;
mod python;
mod receipts;
mod rerun;
mod service;
mod shadownet;
mod start_page;
mod terminal;
mod transports;
mod wake;
mod witness;
mod witness_branches;
mod work_loop;

use common::programs::Programs;
use common::{team, world};

const PROGRAMS: Programs = Programs::All;
