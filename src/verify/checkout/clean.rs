//! Between runs: removes from a checkout what is neither in the tree nor kept.

use std::fs::{self, FileType};
use std::path::Path;

use crate::base::error::{Context, Result};
use crate::base::parallel;
use crate::git::Kind;
use crate::git::tree_paths::TreePaths;
use crate::model::policy::Patterns;
use crate::os::files;
use crate::os::paths::as_path;
use crate::verify::kept::Kept;

/// For fewer folders, starting threads costs more than it saves.
const MANY_FOLDERS: usize = 16;

pub struct Cleaner<'a> {
    pub root: &'a Path,
    /// Every path of the tree that the next run is on.
    pub tracked: &'a TreePaths,
    pub keep: &'a Patterns,
    pub kept: &'a Kept,
}

/// What to do with one entry of a folder.
enum Action {
    /// It is git's to update.
    Leave,
    /// It stays, with all that is in it.
    Keep,
    Remove,
    /// A folder of the tree.
    CleanTracked,
    /// A folder that stays, though not all that is in it does.
    CleanKept,
    /// A folder that stays only if something in it does.
    CleanOrRemove,
}

/// What is left of one folder.
#[derive(Default)]
struct Cleaned {
    has_kept_any: bool,
    /// The tree's folders in it, which are yet to be cleaned.
    tracked_folders: Vec<Vec<u8>>,
}

impl Cleaner<'_> {
    /// Returns whether anything was kept.
    pub fn clean(&self) -> Result<bool> {
        let mut has_kept_any = false;
        // One level at a time, so that a link in the place of a folder is gone before anything is looked for in it.
        let mut level = vec![Vec::new()];
        while !level.is_empty() {
            let threads = if level.len() < MANY_FOLDERS { 1 } else { parallel::threads() };
            let results = parallel::map(&(), threads, level.len(), |(), queue| {
                queue.take(|n| Some(self.clean_folder(&level[n])))
            });
            level.clear();
            for cleaned in results {
                let cleaned = cleaned?;
                has_kept_any |= cleaned.has_kept_any;
                level.extend(cleaned.tracked_folders);
            }
        }
        Ok(has_kept_any)
    }

    fn clean_folder(&self, folder: &[u8]) -> Result<Cleaned> {
        let on_disk = self.root.join(as_path(folder));
        let mut path = folder.to_vec();
        if !folder.is_empty() {
            path.push(b'/');
        }
        let name_start = path.len();

        let mut cleaned = Cleaned::default();
        for entry in fs::read_dir(&on_disk).cannot("read", &on_disk)? {
            let entry = entry.cannot("read", &on_disk)?;
            let file_type = entry.file_type().cannot("read", &on_disk)?;
            path.truncate(name_start);
            path.extend(entry.file_name().as_encoded_bytes());
            match self.action_for(folder, &path, file_type) {
                Action::Leave => {}
                Action::Keep => cleaned.has_kept_any = true,
                Action::Remove => files::remove(&entry.path())?,
                Action::CleanTracked => cleaned.tracked_folders.push(path.clone()),
                Action::CleanKept => {
                    self.clean_folder(&path)?;
                    cleaned.has_kept_any = true;
                }
                Action::CleanOrRemove => {
                    if self.clean_folder(&path)?.has_kept_any {
                        cleaned.has_kept_any = true;
                    } else {
                        files::remove(&entry.path())?;
                    }
                }
            }
        }
        Ok(cleaned)
    }

    fn action_for(&self, folder: &[u8], path: &[u8], on_disk: FileType) -> Action {
        let Some(in_tree) = self.tracked.kind(path) else {
            return self.action_for_untracked(folder, path, on_disk);
        };
        let is_folder_in_tree = matches!(in_tree, Kind::Folder | Kind::Submodule);
        if is_folder_in_tree != on_disk.is_dir() {
            Action::Remove
        } else if is_folder_in_tree {
            Action::CleanTracked
        } else {
            Action::Leave
        }
    }

    fn action_for_untracked(&self, folder: &[u8], path: &[u8], on_disk: FileType) -> Action {
        let relative = as_path(path);
        if relative == Path::new(".git") {
            return Action::Leave;
        }
        // It would keep a removed package's folder, which Python can still import.
        if relative.ends_with("__pycache__") && !folder.is_empty() && !self.tracked.contains(folder) {
            return Action::Remove;
        }
        if !on_disk.is_dir() {
            let stays = self.keep.matches(relative) || self.kept.stays_for_setup(path);
            return if stays { Action::Keep } else { Action::Remove };
        }
        if self.keep.matches_whole(relative) {
            Action::Keep
        } else if self.kept.stays_for_setup(path) {
            Action::CleanKept
        } else if self.keep.may_match_in(relative) {
            Action::CleanOrRemove
        } else {
            Action::Remove
        }
    }
}
