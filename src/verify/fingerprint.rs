//! Tells, without git, whether another signer's command has changed the tree's files.
//!
//! Git would also read what the command has added, and a pipe named .gitattributes makes it wait for ever.

use std::fs::{File, FileType};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::git::layout::Layout;
use crate::os::metadata;
use crate::os::paths::as_path;

const EXECUTABLE_BY_OWNER: u32 = 0o100;

/// The tree's paths as they were on disk. Each folder comes before what is in it.
pub struct Fingerprint(Vec<Entry>);

struct Entry {
    path: PathBuf,
    shape: Option<Shape>,
    content: Option<Vec<u8>>,
}

/// What can be told of a path without opening it.
#[derive(PartialEq)]
enum Shape {
    File { size: u64, is_executable: bool },
    Other(FileType),
}

impl Fingerprint {
    pub fn take(root: &Path, layout: &Layout) -> Self {
        let mut paths: Vec<_> = layout.entries.iter().map(|(path, _)| as_path(path)).collect();
        paths.sort();
        let mut entries = Vec::new();
        for path in paths {
            let on_disk = root.join(path);
            entries.push(Entry { path: path.to_owned(), shape: shape(&on_disk), content: content(&on_disk) });
        }
        Self(entries)
    }

    /// The paths that differ now. Nothing is opened unless it, and every folder above it, is still of its kind.
    pub fn changed(&self, root: &Path) -> Vec<PathBuf> {
        let mut changed: Vec<PathBuf> = Vec::new();
        for entry in &self.0 {
            let is_below_a_change = changed.last().is_some_and(|last| entry.path.starts_with(last));
            if is_below_a_change {
                continue;
            }
            let on_disk = root.join(&entry.path);
            if shape(&on_disk) != entry.shape || content(&on_disk) != entry.content {
                changed.push(entry.path.clone());
            }
        }
        changed
    }
}

fn shape(path: &Path) -> Option<Shape> {
    let meta = path.symlink_metadata().ok()?;
    if !meta.is_file() {
        return Some(Shape::Other(meta.file_type()));
    }
    Some(Shape::File { size: meta.len(), is_executable: metadata::mode(&meta) & EXECUTABLE_BY_OWNER != 0 })
}

/// A link's target, or the digest of a file.
fn content(path: &Path) -> Option<Vec<u8>> {
    if let Ok(target) = path.read_link() {
        return Some(target.into_os_string().into_encoded_bytes());
    }
    let mut digest = Sha256::new();
    std::io::copy(&mut File::open(path).ok()?, &mut digest).ok()?;
    Some(digest.finalize().to_vec())
}
