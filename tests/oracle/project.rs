//! A project is a set of file templates. An edit gives one of their slots another value.

/// Words of the errors that `verify` gives although the command exits 0.
pub const NO_TEST: &str = "no test passed";
pub const NO_SUMMARY: &str = "ended before its summary";
pub const HIDDEN_FAILURE: &str = "shows a failed test";

pub struct Project {
    pub name: &'static str,
    /// The programs that it needs.
    pub tools: &'static str,
    /// Paths and contents, in which `<<slot>>` stands for a slot's value. A file whose path is empty is left out, and
    /// one that starts with `#!` is executable.
    pub files: Vec<(&'static str, &'static str)>,
    pub slots: Vec<Slot>,
    /// Runs before each commit.
    pub lock: &'static str,
    /// What a stranger runs in a clone.
    pub by_hand: &'static str,
    /// Paths in the user's home and their contents, which come and go and must sway nothing.
    pub home_files: Vec<(&'static str, &'static str)>,
    /// The folder that the policy keeps between runs.
    pub kept: Option<&'static str>,
}

pub struct Slot {
    pub name: &'static str,
    /// The project starts with the first.
    pub values: Vec<(&'static str, Effect)>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Effect {
    Harmless,
    Breaks,
    /// The command exits 0, but `verify` must refuse with these words.
    Refused(&'static str),
}

impl Effect {
    pub fn cause(self) -> Option<&'static str> {
        if let Self::Refused(cause) = self { Some(cause) } else { None }
    }
}

pub fn slot(name: &'static str, harmless: &[&'static str], breaking: &[&'static str]) -> Slot {
    let harmless = harmless.iter().map(|value| (*value, Effect::Harmless));
    Slot { name, values: harmless.chain(breaking.iter().map(|value| (*value, Effect::Breaks))).collect() }
}

impl Slot {
    pub fn refused(mut self, value: &'static str, cause: &'static str) -> Self {
        self.values.push((value, Effect::Refused(cause)));
        self
    }
}

impl Project {
    /// Adds a README, and the script `bin/total`, which the tests look for on PATH before they look in the tree.
    pub fn with_common_files(mut self) -> Self {
        self.files.extend([("README.md", "# Shop\n<<readme>>\n"), ("bin/total", "#!/bin/sh\necho <<total>>\n")]);
        self.slots.push(slot("readme", &["", "Sells things.", "Sells more things."], &[]));
        self.slots.push(slot("total", &["3", "$((1 + 2))"], &["4"]));
        self
    }
}
