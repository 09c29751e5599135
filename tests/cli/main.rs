//! Every test here drives the real binary against real git. They share one program, so that it links once.

mod bad_input;
mod checkout;
mod ci;
mod close_gate;
mod failure_reports;
mod faults;
mod flow;
mod formats;
mod gates;
mod generated;
mod hashing;
mod init;
mod install;
mod isolation;
mod keys;
mod limits;
mod processes;
mod python;
mod receipts;
mod review;
mod server;
mod sync;
mod team;
mod transports;
mod work_loop;
mod world;
