//! Git's configuration as it was when the repository was opened.

use super::command::{Git, Running};
use crate::base::error::Result;

/// Section and variable names are in lower case, as git lists them.
#[derive(Clone, Default)]
pub(super) struct Config {
    pub settings: Vec<Setting>,
    /// Git has read the repository's own file, and has reached it as `.git/config`.
    pub is_of_plain_repository: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Setting {
    pub name: String,
    pub value: String,
}

impl Config {
    pub fn start_listing(git: Git) -> Result<Running> {
        git.args(["config", "-z", "--list", "--show-scope", "--show-origin"]).start()
    }

    pub fn from_listing(listing: Running) -> Result<Self> {
        let listing = listing.bytes()?;
        let fields: Vec<_> = listing.split(|byte| *byte == 0).collect();
        let mut config = Self::default();
        for [scope, origin, setting] in fields.as_chunks().0 {
            config.is_of_plain_repository |= *scope == b"local" && *origin == b"file:.git/config";
            let setting = String::from_utf8_lossy(setting);
            // A name alone means true.
            let (name, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            config.settings.push(Setting { name: name.to_owned(), value: value.to_owned() });
        }
        Ok(config)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.settings.iter().map(|setting| setting.name.as_str())
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.settings.iter().filter(move |setting| setting.name == name).map(|setting| setting.value.as_str())
    }

    /// The value that is in force. An empty one counts as none.
    pub fn last(&self, name: &str) -> Option<&str> {
        self.all(name).last().filter(|value| !value.is_empty())
    }

    /// The `author` or the `committer` as `Name <address>`, if the user has set an address. Git would go on to make one
    /// up from the machine's name.
    pub fn identity(&self, role: &str) -> Option<String> {
        let address = self.identity_part(role, "email").or_else(|| std::env::var("EMAIL").ok())?;
        let name = self.identity_part(role, "name").unwrap_or_else(|| "git-shadow".to_owned());
        Some(format!("{} <{}>", without_delimiters(&name), without_delimiters(&address)))
    }

    fn identity_part(&self, role: &str, part: &str) -> Option<String> {
        if let Ok(value) = std::env::var(format!("GIT_{role}_{part}").to_uppercase())
            && !value.is_empty()
        {
            return Some(value);
        }
        self.last(&format!("{role}.{part}")).or(self.last(&format!("user.{part}"))).map(str::to_owned)
    }
}

/// Drops what would break a commit's `author` line.
fn without_delimiters(text: &str) -> String {
    text.replace(['<', '>', '\n', '\0'], "").trim().to_owned()
}
