//! Finding and opening a repository.

use std::path::Path;
use std::sync::Arc;

use super::command::Git;
use super::commit::Identities;
use super::config::Config;
use super::config_files;
use super::location::Location;
use super::objects::Objects;
use super::repo::{CallersVariables, Repo};
use crate::base::error::{Error, Result};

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
        let guess = Location::guess(folder);
        if let Some(config) = guess.as_ref().and_then(|guess| config_files::read(guess, folder)) {
            return guess.map(|location| Ok(Self::at(location, variables)?.with_config(config))).transpose();
        }
        let listing = Config::start_listing(git())?;
        let ask = || Location::ask(git(), folder)?.map(|location| Self::at(location, variables)).transpose();
        let is_guessed = guess.is_some();
        let mut found = match guess {
            Some(guess) => Self::at(guess, variables).map(Some),
            None => ask(),
        };
        let config = Config::from_listing(listing);
        if is_guessed && !config.as_ref().is_ok_and(Location::is_guess_right) {
            found = ask();
        }
        // Why there is no repository says more than why it has no configuration.
        found?.map(|repo| Ok(repo.with_config(config?))).transpose()
    }

    fn with_config(mut self, config: Config) -> Self {
        let identity = |role| config.identity(role);
        self.objects.user = Arc::new(Identities { author: identity("author"), committer: identity("committer") });
        Self { config, ..self }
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
}
