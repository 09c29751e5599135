//! Sees that a command had the tree, and nothing else, from start to end.

use super::command;
use super::state::{Attempt, Original};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::git::Kind;
use crate::os::paths::{as_bytes, as_path};
use crate::verify::event::Phase;
use crate::verify::kept;

pub fn refuse_links_to_work_tree(attempt: &Attempt<'_>) -> Result<()> {
    for (path, kind) in attempt.layout.entries.iter() {
        let path = as_path(path);
        if kind == Kind::Link && attempt.shared.environment.is_in_work_tree(&attempt.checkout.root.join(path)) {
            let link = text::path(path);
            let cause = format!("the link {link} leads into the working tree, so the check would not test this tree");
            return Err(Error::check(cause).hint("make it a relative link"));
        }
    }
    Ok(())
}

pub fn refuse_lost_checkout(attempt: &Attempt<'_>) -> Result<()> {
    if attempt.checkout.is_intact() {
        return Ok(());
    }
    Err(Error::check("the shadow checkout was removed or replaced during the run")
        .hint("run it again, and leave the cache and the checkouts alone until it ends"))
}

/// Call it after each command. It fails if the checkout, the folders above it or a tracked file have changed.
pub fn refuse_changes(attempt: &Attempt<'_>, phase: Phase) -> Result<()> {
    refuse_lost_checkout(attempt)?;
    if let Some(home) = attempt.shared.home {
        home.refuse_files_above()?;
    }
    let changed = match &attempt.original {
        Original::Git(baseline) => attempt.checkout.writer().changed(baseline)?,
        Original::Fingerprint(fingerprint) => fingerprint.changed(&attempt.checkout.root),
    };
    if changed.is_empty() {
        return Ok(());
    }
    // Builds may have been made from what it wrote there.
    if !changed.iter().all(|path| kept::is_self_checking(as_bytes(path))) {
        attempt.checkout.invalidate()?;
    }
    let hint = if changed.iter().any(|path| attempt.definition().keep.matches(path)) {
        "what `keep` names is part of your tree; list it in .gitignore"
    } else {
        "if they are generated, `git rm --cached` and ignore them; otherwise commit what it changes, or have it only \
         check, as `--locked` does"
    };
    let changed: Vec<_> = changed.iter().map(|path| path.to_string_lossy()).collect();
    let cause = format!("{} changed tracked files: {}", command::name_in(phase), text::some_of(&changed));
    Err(Error::check(cause).hint(hint))
}
