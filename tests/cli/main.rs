//! The everyday tests, which need only Rust and git. Each drives the real binary against real git. They share one
//! program, so that it links once.

#[path = "../common/mod.rs"]
mod common;

mod advisory;
mod artifacts;
mod as_root;
mod authority;
mod bad_input;
mod checkout;
mod ci;
mod clones;
mod close_gate;
mod close_rules;
mod daily;
mod debug_log;
mod examples;
mod failure_reports;
mod faults;
mod fix;
mod flow;
mod formats;
mod gates;
mod generated;
mod guard;
mod guard_approvals;
mod guard_hook;
mod guard_losses;
mod guard_ordinary;
mod guard_tasks;
mod hashing;
mod history;
mod hosts;
mod init;
mod install;
mod install_agents;
mod isolation;
mod land;
mod live_view;
mod manual;
mod outputs;
mod outside;
mod private_notes;
mod pushes;
mod receipts;
mod remotes;
mod rerun;
mod review;
mod schedule;
mod server;
mod shell;
mod shortcuts;
mod signers;
mod start_folder;
mod status;
mod steps;
mod steps_session;
mod sync;
mod waivers;
mod work_loop;

use common::programs::Programs;
use common::{team, world};

const PROGRAMS: Programs = Programs::Basic;
