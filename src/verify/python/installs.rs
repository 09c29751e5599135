//! Finds Python environments that have an editable install of a working tree.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::os::paths::as_path;
use crate::os::supervisor::Variables;
use crate::os::{dirs, files};
use crate::verify::environment::Environment;
use crate::verify::{scripts, search_path};

/// Whether a Python on the PATH of these variables has one.
pub fn search_path_has_install(variables: &Variables, environment: &Environment) -> bool {
    let mut bins = search_path::folders(variables);
    // Python finds what `pip install --user` has installed, whether or not this is on PATH.
    if let Some(home) = dirs::home() {
        bins.push(home.join(".local/bin"));
    }
    let sites: BTreeSet<_> = bins.iter().flat_map(|bin| site_folders(bin)).collect();
    sites.iter().any(|site| has_install(site, environment))
}

/// The folder of an environment that has one, and that the lines name by an absolute path.
pub fn find_named_in(script_lines: &[String], environment: &Environment) -> Option<PathBuf> {
    let paths = script_lines.iter().flat_map(|line| scripts::paths(line)).filter(|path| path.is_absolute());
    let prefixes: BTreeSet<_> = paths.filter_map(|path| prefix_of(&path)).collect();
    prefixes
        .into_iter()
        .find(|prefix| site_folders(&prefix.join("bin")).iter().any(|site| has_install(site, environment)))
}

/// The environment that a path names as `PREFIX`, `PREFIX/bin` or `PREFIX/bin/pytest`. The system's own is left out.
fn prefix_of(path: &Path) -> Option<PathBuf> {
    const MAX_DEPTH_IN_PREFIX: usize = 2;
    let mut candidates = path.ancestors().take(1 + MAX_DEPTH_IN_PREFIX).filter(|folder| folder.parent().is_some());
    let prefix = candidates.find(|folder| !folder.starts_with("/usr") && folder.join("bin/python3").exists())?;
    Some(prefix.to_owned())
}

/// The package folders of the Pythons that a folder on PATH can start.
fn site_folders(bin: &Path) -> Vec<PathBuf> {
    let mut sites = Vec::new();
    for prefix in prefixes_behind(bin) {
        for lib in children(&prefix.join("lib")) {
            let is_python = lib.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"py"));
            if is_python {
                let names = ["site-packages", "dist-packages"];
                sites.extend(names.iter().filter_map(|name| lib.join(name).canonicalize().ok()));
            }
        }
    }
    sites
}

/// The folders whose `lib` may serve the programs in `bin`.
fn prefixes_behind(bin: &Path) -> Vec<PathBuf> {
    let Some(parent) = bin.parent() else { return Vec::new() };
    let mut prefixes = vec![parent.to_owned()];
    if bin.ends_with("shims") {
        // pyenv, asdf and mise
        prefixes.extend(children(&parent.join("versions")));
        prefixes.extend(children(&parent.join("installs/python")));
    } else if bin.ends_with(".local/bin") {
        // macOS keeps a user's packages here.
        if let Some(home) = parent.parent() {
            prefixes.extend(children(&home.join("Library/Python")));
        }
    } else if parent == Path::new("/usr") {
        prefixes.push("/usr/local".into());
    }
    prefixes
}

fn children(folder: &Path) -> Vec<PathBuf> {
    files::entries(folder).map(|entry| entry.path()).collect()
}

fn has_install(site: &Path, environment: &Environment) -> bool {
    let entries = children(site);
    let pth_files: Vec<_> = entries.iter().filter(|path| has_extension(path, "pth")).collect();
    // Every kind of editable install starts from a .pth file.
    if pth_files.is_empty() {
        return false;
    }
    if pth_files.iter().any(|file| lists_work_tree(file, site, environment)) {
        return true;
    }
    let packages = entries.iter().filter(|path| has_extension(path, "dist-info"));
    packages.filter_map(|package| editable_source(package)).any(|source| environment.is_in_work_tree(&source))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension() == Some(OsStr::new(extension))
}

fn lists_work_tree(pth_file: &Path, site: &Path, environment: &Environment) -> bool {
    let content = fs::read(pth_file).unwrap_or_default();
    let mut listed = content.split(|byte| *byte == b'\n').map(|line| site.join(as_path(line.trim_ascii())));
    listed.any(|path| path.exists() && environment.is_in_work_tree(&path))
}

/// The folder from which a package was installed, if that install is editable.
fn editable_source(dist_info: &Path) -> Option<PathBuf> {
    let json = fs::read(dist_info.join("direct_url.json")).ok()?;
    let origin: serde_json::Value = serde_json::from_slice(&json).ok()?;
    if origin["dir_info"]["editable"] != true {
        return None;
    }
    let encoded = origin["url"].as_str()?.strip_prefix("file://")?;
    let folder: Vec<u8> = percent_decode_str(encoded).collect();
    Some(as_path(&folder).to_owned())
}
