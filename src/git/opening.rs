//! Finding and opening a repository.

use std::path::Path;
use std::sync::Arc;

use super::command::Git;
use super::commit::Identities;
use super::config::Config;
use super::location::Location;
use super::objects::Objects;
use super::ref_files;
use super::repo::{CallersVariables, Repo};
use crate::base::error::{Error, Result};
use crate::base::id::CommitId;

impl Repo {
    /// The repository that git would use here.
    pub fn open() -> Result<Self> {
        Self::find()?.ok_or_else(|| {
            Error::usage("not in a git repository").hint("change to a repository's folder, or make one with `git init`")
        })
    }

    /// The same, or `None` outside any repository.
    pub fn find() -> Result<Option<Self>> {
        Self::discover(Path::new("."), CallersVariables::Kept)
    }

    /// The repository whose working tree starts at `top`, whatever the caller's git variables say.
    pub fn open_at(top: &Path) -> Result<Self> {
        let found = Self::discover(top, CallersVariables::Removed)?;
        found
            .filter(|repo| repo.work_tree.as_deref() == Some(top))
            .ok_or_else(|| Error::git(format!("{} is not a git repository any more", top.display())))
    }

    fn discover(folder: &Path, variables: CallersVariables) -> Result<Option<Self>> {
        let git = || match variables {
            CallersVariables::Kept => Git::new(),
            CallersVariables::Removed => Git::inside(folder),
        };
        let listing = Config::start_listing(git())?;
        let ask = || Location::ask(git(), folder)?.map(|location| Self::at(location, variables)).transpose();
        let guess = Location::guess(folder);
        let is_guessed = guess.is_some();
        let mut found = match guess {
            Some(guess) => Self::at(guess, variables).inspect(Self::preload_head).map(Some),
            None => ask(),
        };
        let config = Config::from_listing(listing);
        if is_guessed && !config.as_ref().is_ok_and(Location::is_guess_right) {
            found = ask();
        }
        // Why there is no repository says more than why it has no configuration.
        let Some(mut repo) = found? else { return Ok(None) };
        repo.config = config?;
        let identity = |role| repo.config.identity(role);
        repo.objects.user = Arc::new(Identities { author: identity("author"), committer: identity("committer") });
        Ok(Some(repo))
    }

    /// It has no configuration yet.
    fn at(location: Location, variables: CallersVariables) -> Result<Self> {
        let Location { git_dir, common_dir, work_tree, store, index, hash } = location;
        // Under pre-receive the first is the quarantine, which holds only the pushed objects.
        let mut stores = vec![store, common_dir.join("objects")];
        stores.dedup();
        let objects = Objects::open(&stores, hash)?;
        let (config, ssh) = Default::default();
        Ok(Self { git_dir, common_dir, work_tree, objects, index, config, ssh, variables })
    }

    /// Nearly every command reads HEAD's tree, and the first objects take longest. Git lists the settings meanwhile.
    fn preload_head(&self) {
        if let Some(head) = ref_files::resolve(self, "HEAD") {
            let _ = self.objects.commit(CommitId(head)).and_then(|commit| self.objects.tree(commit.tree));
        }
    }
}
