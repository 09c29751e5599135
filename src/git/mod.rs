//! The only code that touches gix or runs git.
//!
//! gix reads and writes objects and index files. Refs, configuration and transport go through the git executable,
//! because gix finds no refs in a reftable repository and opens other users' repositories where git refuses.
//! `ref_files`, `config_files` and `location` spare that process for a plain repository.
//!
//! - [`Repo`] is a repository that `opening` has found. `refs`, `history`, `merge`, `settings`, `work_tree` and
//!   `partial_clone` each add the methods for one topic. They all run git through `command`, which logs it.
//! - [`Objects`] reads its objects. `new_objects` makes them, `trees` walks, compares and edits whole trees,
//!   `narrow` cuts parts out of one, and `preload` reads ahead.
//! - [`snapshot`] turns the working tree into a tree. [`layout`], [`checkout`] and [`stand_in`] turn a tree back into
//!   a folder for a check, [`tree_paths`] holds its paths, and [`trace`] tells what that check asked git.
//! - [`staged`] turns the index into a tree, and [`tree_watch`] waits for either to change. [`edits`] tells what was
//!   changed in a checkout, and [`write_back`] brings that into the working tree.
//! - [`notes`], [`private_notes`] and [`message_commit`] store signed lines. [`transport`] exchanges them with another
//!   repository, under the time limits of `remote`.

pub mod address;
mod call_log;
pub mod checkout;
mod command;
mod commit;
mod commit_file;
mod config;
mod config_files;
mod convert;
pub mod edits;
mod entry;
mod full_history;
mod history;
mod index;
pub mod layout;
mod location;
mod merge;
pub mod message_commit;
mod narrow;
mod new_objects;
pub mod notes;
mod object_cache;
mod objects;
mod opening;
mod partial_clone;
mod preload;
pub mod private_notes;
mod ref_files;
mod reflog;
mod refs;
mod remote;
mod repo;
mod settings;
mod shared_ssh;
pub mod snapshot;
pub mod staged;
pub mod stand_in;
mod submodules;
pub mod trace;
pub mod transport;
pub mod tree_paths;
pub mod tree_watch;
mod trees;
mod unfinished;
mod work_tree;
pub mod write_back;

pub use command::{REPOSITORY_VARIABLES, inquire};
pub use commit::Commit;
pub use entry::{Entry, Kind};
pub use merge::Merge;
pub use narrow::{Memo, Picked, Selection};
pub use objects::Objects;
pub use ref_files::Ref;
pub use reflog::ReflogEntry;
pub use refs::may_have_refs_in;
pub use repo::Repo;
pub use settings::WORKTREE_HOOKS;
pub use trees::Change;
