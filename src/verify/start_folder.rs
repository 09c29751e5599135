//! `dir`: the folder in which a check's commands start.

use std::path::{Path, PathBuf};

use super::job::Job;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::git::Kind;
use crate::git::layout::Layout;
use crate::model::policy::FILE;
use crate::os::paths::{as_bytes, as_path};

/// Fails unless `folder` is one of the tree's, or a link of the tree to one. `root` is the filled checkout.
///
/// That it exists there is not enough: it may hold nothing but kept files, which a fresh clone lacks.
pub fn require(folder: &Path, job: &Job, layout: &Layout, root: &Path) -> Result<()> {
    if is_folder(layout, folder) {
        return Ok(());
    }
    let shown = text::path(folder);
    if folder.ancestors().any(|part| layout.entries.kind(as_bytes(part)) == Some(Kind::Link)) {
        if behind_links(root, folder).is_some_and(|real| is_folder(layout, &real)) {
            return Ok(());
        }
        return Err(Error::config(format!("it starts in {shown}, a link that leads to no folder of the tree"))
            .hint(format!("name the folder itself as its `dir` in {FILE}")));
    }
    if job.scope.left_out.iter().any(|left_out| folder.starts_with(as_path(left_out))) {
        return Err(Error::config(format!("it starts in {shown}, which its `inputs` leave out"))
            .hint(format!("add {folder:?} to them in {FILE}: patterns start at the top, whatever `dir` is")));
    }
    Err(Error::config(format!("it starts in {shown}, and the tree has no such folder"))
        .hint(format!("mend its `dir` in {FILE}; a folder that is empty or ignored is not part of the tree")))
}

/// The folder nearest to `folder`, itself or one above it, that has a file of this name. Most tools search that way.
pub fn nearest_with<'a>(layout: &Layout, folder: &'a Path, name: &str) -> Option<&'a Path> {
    folder.ancestors().find(|above| layout.has_file(above.join(name)))
}

fn is_folder(layout: &Layout, path: &Path) -> bool {
    path.as_os_str().is_empty() || matches!(layout.entries.kind(as_bytes(path)), Some(Kind::Folder | Kind::Submodule))
}

/// `None` if the path leads nowhere, or out of the checkout.
fn behind_links(root: &Path, path: &Path) -> Option<PathBuf> {
    let real = root.join(path).canonicalize().ok()?;
    Some(real.strip_prefix(root.canonicalize().ok()?).ok()?.to_owned())
}
