//! Reading refs from their files, which spares a git process.
//!
//! It knows only plain refs that are in order. For anything else it gives `None`, and git is asked: a reftable, a
//! damaged or locked ref, a link, a wildcard, or a name that the file system may spell in another way.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use super::convert::from_gix;
use super::repo::Repo;
use crate::base::id::Id;

/// Each worktree has its own refs below these. All worktrees share the rest of `refs/`.
const PER_WORKTREE: [&str; 3] = ["refs/bisect", "refs/rewritten", "refs/worktree"];
/// A larger `packed-refs` is mapped into memory, and not read.
const LARGEST_READ: u64 = 32 << 10;

#[derive(Clone, Debug)]
pub struct Ref {
    pub name: String,
    pub id: Id,
    /// The ref that a symbolic ref stands for.
    pub target: Option<String>,
}

enum Value {
    Direct(Id),
    Symbolic(String),
}

type Values = BTreeMap<String, Value>;

/// What `git for-each-ref` would list for these names.
pub(super) fn list(repo: &Repo, names: &[&str]) -> Option<Vec<Ref>> {
    let mut refs = Vec::new();
    for (name, value) in values(repo, names)? {
        refs.push(match value {
            Value::Direct(id) => Ref { name, id, target: None },
            Value::Symbolic(target) => Ref { name, id: id_of(repo, &target)?, target: Some(target) },
        });
    }
    Some(refs)
}

/// What `git rev-parse` would print for `HEAD`, or for the short name of one branch, tag or remote branch.
pub(super) fn resolve(repo: &Repo, name: &str) -> Option<Id> {
    if name == "HEAD" {
        return head(repo);
    }
    // These come first in git's order (gitrevisions(7)): an id, `@`, and a path in the git folder.
    let is_path = ["refs", "main-worktree", "worktrees"].iter().any(|folder| is_at_or_below(name, folder))
        || [&repo.git_dir, &repo.common_dir].iter().any(|folder| folder.join(name).symlink_metadata().is_ok());
    if is_path || name == "@" || Id::from_hex(name).is_some() {
        return None;
    }
    let candidates = ["refs", "refs/tags", "refs/heads", "refs/remotes"].map(|folder| format!("{folder}/{name}"));
    match &list(repo, &candidates.each_ref().map(String::as_str))?[..] {
        [only] if candidates.contains(&only.name) => Some(only.id),
        _ => None,
    }
}

fn head(repo: &Repo) -> Option<Id> {
    let file = repo.git_dir.join("HEAD");
    if !has_ref_files(repo) || file.is_symlink() {
        return None;
    }
    match read_loose(repo, &file)? {
        Value::Direct(id) => Some(id),
        Value::Symbolic(branch) => id_of(repo, &branch),
    }
}

fn id_of(repo: &Repo, name: &str) -> Option<Id> {
    match values(repo, &[name])?.get(name)? {
        Value::Direct(id) => Some(*id),
        Value::Symbolic(_) => None,
    }
}

/// Where refs are stored in another way, git puts a file in the place of `refs/heads`.
fn has_ref_files(repo: &Repo) -> bool {
    repo.config.last("extensions.refstorage").is_none_or(|storage| storage == "files")
        && std::env::var_os("GIT_REFERENCE_BACKEND").is_none()
        && repo.common_dir.join("refs/heads").is_dir()
}

fn values(repo: &Repo, names: &[&str]) -> Option<Values> {
    let is_shared = |name: &str| name.starts_with("refs/") && !PER_WORKTREE.iter().any(|own| is_at_or_below(name, own));
    let is_known = |name: &&str| {
        let name = name.strip_suffix('/').unwrap_or(name);
        is_shared(name) && is_plain(name)
    };
    if names.is_empty() || !names.iter().all(is_known) || !has_ref_files(repo) {
        return None;
    }
    // `git pack-refs` writes a ref to `packed-refs` before it removes the loose file, so in this order none is missed.
    let mut values = Values::new();
    add_loose(repo, "refs", names, &mut values)?;
    add_packed(repo, names, &mut values)?;
    Some(values)
}

/// It lists each folder on the way, since opening a path would ignore case on macOS.
fn add_loose(repo: &Repo, folder: &str, names: &[&str], values: &mut Values) -> Option<()> {
    for entry in fs::read_dir(repo.common_dir.join(folder)).ok()? {
        let entry = entry.ok()?;
        let path = format!("{folder}/{}", entry.file_name().to_str()?);
        let is_wanted = names.iter().any(|name| is_at_or_below(&path, name));
        let is_on_the_way = names.iter().any(|name| is_at_or_below(name, &path));
        if !is_wanted && !is_on_the_way {
            continue;
        }
        let kind = entry.file_type().ok()?;
        if kind.is_dir() {
            add_loose(repo, &path, names, values)?;
        } else if kind.is_file() && is_wanted && is_plain(&path) {
            values.insert(path, read_loose(repo, &entry.path())?);
        } else {
            return None;
        }
    }
    Some(())
}

fn read_loose(repo: &Repo, file: &Path) -> Option<Value> {
    let content = fs::read_to_string(file).ok()?;
    let line = content.strip_suffix('\n')?;
    if let Some(target) = line.strip_prefix("ref: ") {
        return Some(Value::Symbolic(target.to_owned()));
    }
    let id = Id::from_hex(line)?.nonzero()?;
    (id.as_bytes().len() == repo.objects.hash_kind().len_in_bytes()).then_some(Value::Direct(id))
}

/// A loose ref hides a packed one of its name.
fn add_packed(repo: &Repo, names: &[&str], values: &mut Values) -> Option<()> {
    let file = repo.common_dir.join("packed-refs");
    if file.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Some(());
    }
    let packed = gix::refs::packed::Buffer::open(file, LARGEST_READ, repo.objects.hash_kind()).ok()?;
    // Git refuses a file that is cut short, and a ref may well be what is missing.
    if packed.as_ref().last().is_some_and(|last| *last != b'\n') {
        return None;
    }
    for name in names {
        for found in packed.iter_prefixed((*name).into()).ok()? {
            let found = found.ok()?;
            let path = str::from_utf8(found.name.as_bstr()).ok().filter(|path| is_plain(path))?;
            if is_at_or_below(path, name) {
                values.entry(path.to_owned()).or_insert(Value::Direct(from_gix(&found.target()).nonzero()?));
            }
        }
    }
    Some(())
}

fn is_at_or_below(path: &str, name: &str) -> bool {
    path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || name.ends_with('/'))
}

/// A valid name, which has no wildcard, in ASCII.
fn is_plain(name: &str) -> bool {
    name.is_ascii() && gix::validate::reference::name(name.into()).is_ok()
}
