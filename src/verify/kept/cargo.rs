//! Where Cargo's target folder needs more, or less, than the general rule.

use std::path::Path;

use super::{Kept, shown};
use crate::access::Time;
use crate::error::Result;
use crate::files;
use crate::git::as_path;

pub fn is_manifest(path: &[u8]) -> bool {
    as_path(path).ends_with("Cargo.toml")
}

/// Cargo names these by a hash of what the manifests say, so a new dependency need not cost the builds of the others.
pub fn is_fingerprinted(path: &[u8]) -> bool {
    let parts: Vec<_> = path.split(|byte| *byte == b'/').collect();
    parts.contains(&&b"target"[..])
        && parts
            .windows(2)
            .any(|pair| matches!(pair, [b"debug" | b"release", b"deps" | b"build" | b"incremental" | b".fingerprint"]))
}

impl Kept {
    /// Cargo runs a changed build script in its old folder, where what it no longer writes can still be included. This
    /// removes such folders after a run that began at `start`, and says why that run is void.
    pub fn remove_old_script_output(&mut self, root: &Path, start: Time) -> Result<Option<String>> {
        let rerun = self.untracked.iter().filter(|(_, entry)| entry.written >= Some(start));
        let outputs: Vec<_> = rerun
            .filter_map(|(path, _)| path.strip_suffix(b"/root-output"))
            .map(|unit| (unit.to_vec(), [unit, b"/out/"].concat()))
            .collect();
        let mut reason = None;
        for (unit, out) in outputs {
            let old = self.untracked.iter().find(|(path, entry)| {
                entry.written.is_some_and(|written| written < start)
                    && !entry.stamp.is_folder()
                    && path.starts_with(&out)
            });
            let Some((path, _)) = old else { continue };
            reason = Some(format!("{} is left from an earlier build script", shown(path)));
            files::remove(&root.join(as_path(&unit)))?;
            self.untracked.retain(|path, _| !as_path(path).starts_with(as_path(&unit)));
        }
        Ok(reason)
    }
}
