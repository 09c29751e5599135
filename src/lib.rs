//! git-shadow runs a repository's checks on an exact tree, keeps signed receipts as git notes on that tree's hash,
//! and reads them by one rule at every gate.
//!
//! `cli` does all the printing, and nothing imports it. `rule`, `policy`, `receipt`, `census`, `keys`, `shell` and
//! `secrets` are pure, and only `git` touches a repository. docs/development.md has the rest of the layout.
//! The command line is the stable interface; this library is not.

pub mod access;
pub mod cache;
pub mod census;
pub mod checkouts;
pub mod cli;
pub mod close;
pub mod dirs;
pub mod doctor;
pub mod error;
pub mod files;
#[cfg(test)]
mod fuzz;
pub mod gate;
pub mod git;
pub mod guard;
pub mod id;
pub mod init;
pub mod install;
pub mod keys;
pub mod keystore;
pub mod ledger;
pub mod mail;
pub mod parallel;
pub mod policy;
pub mod private;
pub mod receipt;
pub mod review;
pub mod rule;
pub mod secrets;
pub mod shadownet;
pub mod shell;
pub mod steps;
pub mod sync;
pub mod text;
pub mod tool;
pub mod verify;
pub mod witness;
pub mod work_loop;
