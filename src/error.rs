//! The one error type: why something could not be done, and what to do next.

use std::fmt;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Error {
    pub cause: String,
    pub hints: Vec<String>,
}

impl Error {
    pub fn new(cause: impl Into<String>) -> Self {
        let cause = cause.into();
        // A full disk can stop any step, ours or git's.
        let hints = cause.contains("No space left").then(|| "free some disk space, and run this again".to_owned());
        Self { cause, hints: hints.into_iter().collect() }
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

/// Puts what was being tried in front of a library's error.
pub trait Context<T> {
    fn context(self, what: &str) -> Result<T>;
    /// "cannot VERB PATH: ..."
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: fmt::Display> Context<T> for std::result::Result<T, E> {
    fn context(self, what: &str) -> Result<T> {
        self.map_err(|error| Error::new(format!("{what}: {error}")))
    }

    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::new(format!("cannot {verb} {}: {error}", path.display())))
    }
}
