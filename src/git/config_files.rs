//! Reading the configuration from its files, which spares a git process.
//!
//! It knows only a plain repository of the user's own, under a git that Linux has in `/usr`. For anything else it gives `None`,
//! and git is asked: an include, an extension, a variable that redirects git, or a file that git may read in another way.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use gix::bstr::ByteSlice;
use gix::config::parse::{EventRef, Events};

use super::config::{Config, Setting};
use super::location::Location;
use crate::os::metadata;

/// The prefixes under which git may be installed, and where it lies there. Git puts its `git-core` first on PATH.
const PREFIXES: [&str; 2] = ["/usr", "/usr/local"];
const GITS: [&str; 3] = ["bin/git", "lib/git-core/git", "libexec/git-core/git"];
/// Which of these such a git reads is compiled into it, so none of them may have a setting that git-shadow uses.
const SYSTEM_FILES: [&str; 3] = ["/etc/gitconfig", "/usr/etc/gitconfig", "/usr/local/etc/gitconfig"];
/// What systems commonly set, and git-shadow never asks for.
const UNUSED_SECTIONS: [&str; 6] = ["color.", "credential.", "filter.", "http.", "init.", "safe."];
/// It only turns the system's file off.
const HARMLESS_VARIABLE: &str = "GIT_CONFIG_NOSYSTEM";
/// Variables that start so change which files git reads, or which repository it accepts.
const VARIABLES: [&str; 4] = ["GIT_CONFIG", "GIT_CEILING", "GIT_DISCOVERY", "GIT_TEST"];

/// The user's and the repository's settings, if git is certain to take the guess for its repository in `folder`.
pub(super) fn read(guess: &Location, folder: &Path) -> Option<Config> {
    if !has_plain_surroundings() || !is_found_and_trusted(guess.work_tree.as_deref()?, folder)? {
        return None;
    }
    let is_unused = |setting: &Setting| UNUSED_SECTIONS.iter().any(|section| setting.name.starts_with(section));
    if !settings_in(&SYSTEM_FILES.map(PathBuf::from))?.iter().all(is_unused) {
        return None;
    }
    let home = PathBuf::from(env::var_os("HOME")?);
    let config_home = env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
    let mut settings = settings_in(&[config_home.join("git/config"), home.join(".gitconfig")])?;
    settings.extend(parse(&fs::read(guess.git_dir.join("config")).ok()?)?);

    let config = Config { settings, is_of_plain_repository: true };
    let has_more = config.names().any(|name| name.starts_with("include") || name.starts_with("extensions."));
    let is_first_format = config.all("core.repositoryformatversion").eq(["0"]);
    (!has_more && is_first_format && Location::is_guess_right(&config)).then_some(config)
}

fn has_plain_surroundings() -> bool {
    let redirects = |name: &str| name != HARMLESS_VARIABLE && VARIABLES.iter().any(|start| name.starts_with(start));
    let path = env::var_os("PATH").unwrap_or_default();
    let git = env::split_paths(&path).map(|folder| folder.join("git")).find(|git| git.is_relative() || git.exists());
    env::consts::OS == "linux"
        && !env::vars_os().any(|(name, _)| redirects(&name.to_string_lossy()))
        && git.is_some_and(|git| is_in_usr(&git))
}

fn is_in_usr(git: &Path) -> bool {
    let mut known = PREFIXES.iter().flat_map(|prefix| GITS.map(|inside| Path::new(prefix).join(inside)));
    git.is_absolute() && git.canonicalize().is_ok_and(|real| known.any(|path| path == real))
}

/// On its way up, git stops at a bare repository and at the edge of a file system.
fn is_found_and_trusted(top: &Path, folder: &Path) -> Option<bool> {
    let device = |folder: &Path| Some(metadata::identity(&folder.metadata().ok()?).0);
    for on_the_way in folder.canonicalize().ok()?.ancestors().take_while(|above| *above != top) {
        if device(on_the_way)? != device(top)? || on_the_way.join("HEAD").symlink_metadata().is_ok() {
            return None;
        }
    }
    gix::sec::identity::is_path_owned_by_current_user(top).ok()
}

/// A file that is not there has none.
fn settings_in(files: &[PathBuf]) -> Option<Vec<Setting>> {
    let mut settings = Vec::new();
    for file in files {
        if file.is_relative() {
            return None;
        }
        match fs::read(file) {
            Ok(text) => settings.extend(parse(&text)?),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(_) => return None,
        }
    }
    Some(settings)
}

fn parse(text: &[u8]) -> Option<Vec<Setting>> {
    if text.lines().flatten().any(|byte| byte.is_ascii_control() && *byte != b'\t') {
        return None;
    }
    let mut settings: Vec<Setting> = Vec::new();
    let mut section = None;
    let mut has_value = false;
    for event in Events::from_bytes(text, None).ok()?.iter() {
        match event {
            EventRef::SectionHeader { separator: Some(dot), .. } if dot == "." => return None,
            EventRef::SectionHeader { name, subsection_name, .. } => {
                let subsection = subsection_name.map(|name| format!(".{name}")).unwrap_or_default();
                section = Some(name.to_string().to_lowercase() + &subsection);
            }
            EventRef::SectionValueName(name) => {
                let name = format!("{}.{}", section.as_ref()?, name.to_string().to_lowercase());
                // A name alone means true.
                settings.push(Setting { name, value: "true".to_owned() });
                has_value = false;
            }
            EventRef::KeyValueSeparator => has_value = true,
            // Versions of git differ in what they make of a tab.
            EventRef::Value(value) if value.contains(&b'\t') => return None,
            EventRef::Value(value) if has_value => {
                settings.last_mut()?.value = gix::config::value::normalize(value).to_string();
            }
            EventRef::ValueNotDone(_) | EventRef::ValueDone(_) => return None,
            EventRef::Value(_) | EventRef::Comment { .. } | EventRef::Newline(_) | EventRef::Whitespace(_) => {}
        }
    }
    Some(settings)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::command::Git;

    /// `None` if git refuses the text.
    fn listed_by_git(text: &str) -> Option<Vec<Setting>> {
        let git = Git::new().args(["config", "--file", "-", "-z", "--list", "--show-scope", "--show-origin"]);
        Some(Config::from_listing(git.input(text).start().unwrap()).ok()?.settings)
    }

    const SAMPLES: [&str; 3] = [
        "\u{feff}# mine\r\n[Core]\r\n\tBare = false ; why\r\n\tflag\r\n\tempty =\r\n",
        "[remote \"Up.Stream\"]\n\turl = \"a b\" # c\n\turl=d\\\\e  f\n[shadow] remote = Größe\n",
        "[alias]\n\tl = \"!f() { echo \\\"#\\\"; }; f\"\n[url \"a\\\"b\"]\n\tinsteadOf = c\\n\n",
    ];

    #[test]
    fn files_as_users_write_them_are_read_as_git_reads_them() {
        for text in SAMPLES {
            assert_eq!(parse(text.as_bytes()).unwrap(), listed_by_git(text).unwrap(), "{text:?}");
        }
    }

    #[test]
    fn fuzzed_files_are_read_as_git_reads_them_or_left_to_git() {
        crate::base::fuzz::run(&SAMPLES, |text| {
            if let Some(settings) = parse(text.as_bytes()) {
                assert_eq!(Some(settings), listed_by_git(text), "{text:?}");
            }
        });
    }
}
