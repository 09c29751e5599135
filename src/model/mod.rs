//! The terms of the product, and the rule that judges them. All of it is pure: no git, no file, no process, no clock.

pub mod census;
pub mod keys;
pub mod policy;
pub mod receipt;
pub mod rule;
pub mod secrets;
pub mod signature;
pub mod tasks;
