//! Reading revisions, and reading and setting refs.

use std::collections::HashSet;
use std::path::Path;

use super::command::{Git, failure};
use super::notes::names::owner_of;
use super::ref_files::{self, Ref};
use super::repo::Repo;
use crate::base::error::{Error, Result};
use crate::base::id::{CommitId, Id};

/// How long `set_refs` waits for another writer.
const LOCK_TIMEOUT_MS: u32 = 2000;

impl Ref {
    /// Reads `ID NAME TARGET`, in which the target may be empty.
    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split(' ');
        let id = Id::from_hex(words.next()?)?;
        let name = words.next()?.to_owned();
        let target = words.next().filter(|target| !target.is_empty()).map(str::to_owned);
        Some(Self { name, id, target })
    }
}

impl Repo {
    /// The refs that have one of these names or lie below one.
    pub fn refs<S: AsRef<str>>(&self, names: &[S]) -> Result<Vec<Ref>> {
        let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        if let Some(refs) = ref_files::list(self, &names) {
            return Ok(refs);
        }
        let output = self
            .git()
            .args(["for-each-ref", "--format=%(objectname) %(refname) %(symref)", "--"])
            .args(&names)
            .output()?;
        if !output.status.success() {
            return Err(failure("for-each-ref", &output));
        }
        // Git only warns of these. Taken for absent, one would hide a failure, or the branch that holds the policy.
        let warnings = String::from_utf8_lossy(&output.stderr);
        for broken in warnings.lines().filter_map(|line| line.strip_prefix("warning: ignoring broken ref ")) {
            if owner_of(broken).is_some() || names.contains(&broken) {
                let file = self.common_dir.join(broken);
                return Err(Error::data(format!("the ref {broken} is damaged"))
                    .hint(format!("remove the file {}, and fetch it or set it again", file.display())));
            }
        }
        Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(Ref::parse).collect())
    }

    /// Those of these names that may be symbolic refs to a ref which does not exist. No listing has them, but git
    /// warns of each one that it is asked about.
    pub fn dangling_among<'a>(&self, names: &[&'a str]) -> Result<Vec<&'a str>> {
        if names.len() <= 1 {
            return Ok(names.to_vec());
        }
        let output = self.git().args(["cat-file", "--batch-check"]).input(names.join("\n") + "\n").output()?;
        if !output.status.success() {
            return Err(failure("cat-file", &output));
        }
        let warnings = String::from_utf8_lossy(&output.stderr);
        let named: HashSet<_> = warnings.split_whitespace().map(|word| word.trim_matches('\'')).collect();
        Ok(names.iter().copied().filter(|name| named.contains(name)).collect())
    }

    /// Where a symbolic ref leads, even if no ref is there yet.
    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        self.git().args(["symbolic-ref", "-q", "--", name]).answer()
    }

    /// `None` if the revision names no commit that is here.
    pub fn try_resolve(&self, revision: &str) -> Result<Option<CommitId>> {
        if let Some(id) = ref_files::resolve(self, revision) {
            return self.commit_behind(id);
        }
        let output = self.git().args(["rev-parse", "-q", "--verify", "--end-of-options", revision]).output()?;
        let Some(id) = Id::from_hex(output.stdout.trim_ascii()) else { return Ok(None) };
        if output.status.success() { self.commit_behind(id) } else { Ok(None) }
    }

    fn commit_behind(&self, id: Id) -> Result<Option<CommitId>> {
        if self.objects.has(id) { self.objects.peel(id) } else { Ok(None) }
    }

    pub fn resolve(&self, revision: &str) -> Result<CommitId> {
        self.try_resolve(revision)?.ok_or_else(|| unknown(revision))
    }

    /// Sets or deletes these refs, all or none.
    pub fn set_refs(&self, changes: &[(String, Option<CommitId>)]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let mut input = String::new();
        for (name, commit) in changes {
            input += &match commit {
                Some(commit) => format!("update {name} {commit}\n"),
                None => format!("delete {name}\n"),
            };
        }
        self.update_ref(LOCK_TIMEOUT_MS).arg("--stdin").input(input).run()
    }

    /// A `git update-ref` that runs no hook, waits for a lock that is held, and is not cut short by Ctrl-C.
    pub(super) fn update_ref(&self, lock_timeout_ms: u32) -> Git {
        self.git()
            .no_hooks()
            .set(format!("core.filesRefLockTimeout={lock_timeout_ms}"))
            .set(format!("reftable.lockTimeout={lock_timeout_ms}"))
            .uninterrupted()
            .arg("update-ref")
    }
}

fn unknown(revision: &str) -> Error {
    Error::usage(format!("`{revision}` does not name a commit here"))
        .hint("name a commit, branch or tag that `git log` knows")
}

/// Whether the repository at `top` may have refs below `folder`, which ends in a slash. It runs no git, and so says yes
/// for any layout but the plainest.
pub fn may_have_refs_in(top: &Path, folder: &str) -> bool {
    let git_dir = top.join(".git");
    let is_plain = git_dir.join("refs/heads").is_dir() && !git_dir.join("commondir").exists();
    let packed = || std::fs::read(git_dir.join("packed-refs")).unwrap_or_default();
    !is_plain || git_dir.join(folder).exists() || String::from_utf8_lossy(&packed()).contains(folder)
}
