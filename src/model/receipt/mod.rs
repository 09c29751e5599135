//! Signed statements. A [`Receipt`], [`Approval`] or [`Waiver`] can only come from a line whose signature verified.
//!
//! To write one, a [`Payload`] puts it in the stored form of `statement`, a key signs that, and `envelope` makes one
//! line of both. To read one, [`Signed::open`] verifies the line, and its methods give each kind of statement. A
//! `message` is a statement too, which one signer sends to another.

pub mod envelope;
pub mod message;
mod payload;
mod signed;
pub mod statement;

pub use payload::Payload;
pub use signed::{Approval, Flaw, MAX_LINE, NoteLine, Receipt, Signed, Waiver};
pub use statement::{Outcome, Run, SeenHistory};
