//! Keeps an editable install of the working tree from making another tree pass, with no help from namespaces.
//!
//! Every Python that a check starts loads `sitecustomize.py`, which stops it when it takes code from the working tree.
//! A check could drop that by setting PYTHONPATH or passing -I. So where PATH has such an install, its Python programs
//! are started through `wrapper.sh`, and a command or script that names such an environment by its path is refused.
//!
//! `installs` finds such installs, `wrappers` writes the wrappers, and this file puts the two to work.

mod installs;
mod wrappers;

use std::fs;
use std::path::{Path, PathBuf};

use super::environment::Environment;
use super::search_path;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::os::paths::{as_bytes, as_path};
use crate::os::supervisor::Variables;
use crate::os::{dirs, files};
pub use installs::search_path_has_install;

const SITECUSTOMIZE: &str = include_str!("sitecustomize.py");
/// The file beside it from which it reads the checkout's path and then the working trees', with NULs between them.
const ROOTS: &str = "roots";
/// The file beside it to which it writes what a Python took from a working tree.
const LEAK: &str = "leak";
/// The folder beside it for the `wrappers`.
const WRAPPERS: &str = "bin";

/// Watches over the Pythons of one try.
pub struct Guard {
    folder: PathBuf,
    /// PATH leads to an editable install of the working tree.
    pub has_install_on_path: bool,
}

impl Guard {
    /// Writes the guard's files to `folder`, and changes the `variables` so that every Python loads it.
    pub fn set_up(folder: PathBuf, root: &Path, environment: &Environment, variables: &mut Variables) -> Result<Self> {
        dirs::create_private(&folder)?;
        write_sitecustomize(&folder)?;
        let mut roots = vec![as_bytes(root)];
        roots.extend(environment.work_trees.iter().map(|top| as_bytes(top)));
        files::replace(&folder.join(ROOTS), &roots.join(&0), 0o600)?;
        files::remove(&folder.join(LEAK))?;

        files::remove(&folder.join(WRAPPERS))?;
        search_path::prepend(variables, "PYTHONPATH", &folder)?;
        Ok(Self { folder, has_install_on_path: false })
    }

    /// For a PATH that leads to an editable install of the working tree.
    pub fn wrap_programs(&mut self, variables: &mut Variables) -> Result<()> {
        self.has_install_on_path = true;
        let wrapper_folder = self.folder.join(WRAPPERS);
        wrappers::write(&search_path::folders(variables), &wrapper_folder, &self.folder)?;
        search_path::prepend(variables, "PATH", &wrapper_folder)
    }

    /// Fails if some Python has reached into the working tree since `set_up`.
    pub fn check(&self) -> Result<()> {
        let leak = self.folder.join(LEAK);
        let Ok(meta) = leak.symlink_metadata() else { return Ok(()) };
        // A sandboxed command could have put a link there, to have a file shown that it cannot read.
        let what = if meta.is_file() { fs::read(&leak).unwrap_or_default() } else { Vec::new() };
        Err(tests_work_tree(&text::path(as_path(&what))))
    }
}

/// A file that is up to date is left alone, so that Python need not compile it again.
fn write_sitecustomize(folder: &Path) -> Result<()> {
    let file = folder.join("sitecustomize.py");
    if fs::read(&file).is_ok_and(|content| content == SITECUSTOMIZE.as_bytes()) {
        return Ok(());
    }
    files::remove(&folder.join("__pycache__"))?;
    files::replace(&file, SITECUSTOMIZE.as_bytes(), 0o600)
}

/// Refuses a check whose commands or scripts name, by its path, an environment that has the working tree installed.
pub fn refuse_named_installs(script_lines: &[String], environment: &Environment) -> Result<()> {
    match installs::find_named_in(script_lines, environment) {
        Some(prefix) => Err(tests_work_tree(&format!("{} has it installed", text::path(&prefix)))),
        None => Ok(()),
    }
}

fn tests_work_tree(evidence: &str) -> Error {
    Error::check(format!("Python would test the working tree, not this tree: {evidence}")).hint(
        "an editable install leads there, so give the check a venv of its own: \
         setup = \"python3 -m venv --clear .venv && .venv/bin/pip install -e . pytest\", \
         keep = [\".venv\"], run = \".venv/bin/pytest\"",
    )
}
