//! `copy`: brings ignored files from the working tree into a checkout.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::base::error::{Context, Error, Result};
use crate::base::text;
use crate::git::Repo;
use crate::git::layout::Layout;
use crate::model::policy::Patterns;
use crate::os::files;
use crate::os::paths::as_bytes;

/// The files to copy. One that this machine lacks is left out, and so is any path that the tree has: the tree's content
/// always wins.
pub fn list(repo: &Repo, patterns: &Patterns, layout: &Layout) -> Result<Vec<PathBuf>> {
    if repo.work_tree.is_none() || patterns.is_empty() {
        return Ok(Vec::new());
    }
    let roots: Vec<_> = patterns.roots().map(|(_, root)| root).collect();
    let mut paths = repo.ignored_files(&roots)?;
    paths.retain(|path| patterns.matches(path) && !layout.entries.contains(as_bytes(path)));
    Ok(paths)
}

pub fn into_checkout(repo: &Repo, paths: &[PathBuf], root: &Path) -> Result<()> {
    for path in paths {
        copy_one(path, repo.top()?, root)?;
    }
    Ok(())
}

fn copy_one(path: &Path, work_tree: &Path, root: &Path) -> Result<()> {
    if !lies_within(root, path) {
        return Err(cannot_copy(path, "the tree has a file or a link where its folder should be"));
    }
    let from = work_tree.join(path);
    let to = root.join(path);
    files::remove(&to)?;
    fs::create_dir_all(to.parent().unwrap_or(root)).cannot("copy", path)?;

    if let Ok(target) = fs::read_link(&from) {
        if link_stays_inside(path, &target) {
            return files::symlink(&target, &to).cannot("copy", path);
        }
        // A link must not lead back to the working tree's code. Any other is copied as the file that it leads to.
        if from.canonicalize().is_ok_and(|real| real.starts_with(work_tree)) {
            return Err(cannot_copy(path, "it is a link into the working tree"));
        }
    }
    if !from.is_file() {
        return Err(cannot_copy(path, "it is not a plain file"));
    }
    fs::copy(&from, &to).cannot("copy", path)?;
    Ok(())
}

fn cannot_copy(path: &Path, why: &str) -> Error {
    Error::config(format!("cannot copy {}: {why}", text::path(path)))
        .hint("take it out of `copy`, and have `setup` make it")
}

/// Removes a copy that an earlier run made, even under `keep`.
pub fn remove(root: &Path, path: &Path) -> Result<()> {
    if lies_within(root, path) { files::remove(&root.join(path)) } else { Ok(()) }
}

/// Whether a write to `path` stays under `root`, with no link on the way.
fn lies_within(root: &Path, path: &Path) -> bool {
    let is_plain = path.components().all(|part| matches!(part, Component::Normal(_)));
    let is_file_or_link = |folder: &Path| root.join(folder).symlink_metadata().is_ok_and(|meta| !meta.is_dir());
    is_plain && !path.ancestors().skip(1).any(is_file_or_link)
}

/// Whether the target is relative, and never climbs above the top folder.
fn link_stays_inside(link: &Path, target: &Path) -> bool {
    let mut depth = link.components().count() - 1;
    for part in target.components() {
        match part {
            Component::Normal(_) => depth += 1,
            Component::CurDir => {}
            Component::ParentDir if depth > 0 => depth -= 1,
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return false,
        }
    }
    true
}
