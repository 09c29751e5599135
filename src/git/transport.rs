//! Talking to another repository about receipts and messages. It keeps no tracking refs for them, so there is nothing to lock or go stale.

use std::collections::BTreeMap;

use super::command::{Git, complaint};
use super::notes::{self, PREFIX};
use super::{Kind, Repo};
use crate::error::{Error, Result};
use crate::id::{CommitId, Id, TreeId};
use crate::keys::KeyId;
use crate::policy;

/// Deleting this ref, which never exists, asks a hook to say that it is there.
pub const PROBE: &str = "refs/shadow/probe";

/// A repository by its URL. The URL may hold a password, so messages use the label.
pub struct Peer<'a> {
    pub repo: &'a Repo,
    pub url: &'a str,
    pub label: &'a str,
}

impl Repo {
    /// In a partial clone, gets an object that the remote has kept back. A failure shows when the object is read.
    pub fn fetch_if_promised(&self, id: Id) {
        if !self.promisors().is_empty() && !self.objects.has(id) {
            let _ = self.git().env("GIT_NO_LAZY_FETCH", "0").args(["cat-file", "-s", &id.to_string()]).output();
        }
    }

    /// The same for a commit's folders and its policy.
    pub fn fetch_promised_policy(&self, commit: CommitId) -> Result<()> {
        if self.promisors().is_empty() {
            return Ok(());
        }
        let tree = self.objects.commit(commit)?.tree;
        self.fetch_if_promised(tree.0);
        self.objects.entry(tree, policy::FILE)?.iter().for_each(|file| self.fetch_if_promised(file.id));
        Ok(())
    }

    /// The same for all that a tree holds, in one request for its folders and one for its files.
    pub fn fetch_promised_files(&self, tree: TreeId) -> Result<()> {
        for remote in self.promisors() {
            self.fetch_if_promised(tree.0);
            let mut missing = String::new();
            self.objects.walk(tree, &mut |_, entry| {
                if entry.kind != Kind::Submodule && !self.objects.has(entry.id) {
                    missing += &format!("{}\n", entry.id);
                }
            })?;
            if missing.is_empty() {
                break;
            }
            // As git asks when it misses an object itself.
            let fetch = self.git().no_hooks().set("fetch.negotiationAlgorithm=noop").args(["fetch", "-q", "--stdin"]);
            fetch
                .args(["--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no"])
                .args(["--filter=blob:none", "--", remote])
                .input(missing)
                .bytes()
                .map_err(|error| {
                    error.hint(format!("this partial clone lacks files of the tree, so it must reach {remote}"))
                })?;
        }
        Ok(())
    }

    /// Brings the tracking ref of one branch up to date, or of all.
    pub fn fetch_branch(&self, remote: &str, branch: Option<&str>) -> Result<()> {
        let fetch = self.git().no_hooks().args([
            "fetch",
            "-q",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-prune",
            "--no-recurse-submodules",
            "--",
            remote,
        ]);
        fetch.args(branch).bytes().map(drop)
    }

    /// Does the work of git-lfs's own pre-push hook, and says whether it succeeded.
    pub fn push_lfs(&self, remote: &str, url: &str, updates: &[u8]) -> Result<bool> {
        Ok(self.git().args(["lfs", "pre-push", remote, url]).input(updates).visible().output()?.status.success())
    }

    /// Where a remote fetches from, or pushes to. Anything that is not a remote's name is a URL itself.
    pub fn urls(&self, remote: &str, pushing: bool) -> Result<Vec<String>> {
        if !self.remotes().contains(&remote) {
            return Ok(vec![remote.to_owned()]);
        }
        let urls = self
            .git()
            .args(["remote", "get-url"])
            .args(if pushing { &["--push", "--all"][..] } else { &[] })
            .args(["--", remote])
            .text()?;
        Ok(urls.lines().map(str::to_owned).collect())
    }
}

impl Peer<'_> {
    fn unreachable(&self, error: Error) -> Error {
        Error::new(format!("cannot reach {}: {error}", self.label)).hint("see that `git fetch` works, and try again")
    }

    /// The refs whose names start so.
    pub fn refs_below(&self, prefix: &str) -> Result<BTreeMap<String, Id>> {
        let listing = self
            .repo
            .git()
            .args(["ls-remote", "--refs", "--", self.url, &format!("{prefix}*")])
            .text()
            .map_err(|error| self.unreachable(error))?;
        let parse =
            |line: &str| line.split_once('\t').and_then(|(id, name)| Some((name.to_owned(), Id::from_hex(id)?)));
        Ok(listing.lines().filter_map(parse).filter(|(name, _)| name.starts_with(prefix)).collect())
    }

    pub fn list(&self) -> Result<BTreeMap<KeyId, Id>> {
        Ok(self.refs_below(PREFIX)?.into_iter().filter_map(|(name, id)| Some((notes::owner_of(&name)?, id))).collect())
    }

    pub fn branches(&self) -> Result<Vec<String>> {
        let listing = self
            .repo
            .git()
            .args(["ls-remote", "--heads", "--", self.url])
            .text()
            .map_err(|error| self.unreachable(error))?;
        Ok(listing.lines().filter_map(|line| Some(line.split_once('\t')?.1.to_owned())).collect())
    }

    /// Fetches the objects of these keys' refs, and moves no ref.
    pub fn fetch(&self, owners: &[KeyId]) -> Result<()> {
        self.fetch_refs(owners.iter().map(|owner| notes::ref_name(*owner)))
    }

    pub fn fetch_refs(&self, names: impl Iterator<Item = String>) -> Result<()> {
        let names: String = names.map(|name| name + "\n").collect();
        let fetch = self.repo.git().no_hooks().args([
            "fetch",
            "-q",
            "--no-tags",
            "--no-write-fetch-head",
            "--refmap=",
            "--no-prune",
        ]);
        let fetch = fetch.args([
            "--no-recurse-submodules",
            "--no-auto-gc",
            "--no-write-commit-graph",
            "--stdin",
            "--",
            self.url,
        ]);
        fetch.input(names).bytes().map(drop).map_err(|error| self.unreachable(error))
    }

    pub(super) fn push(&self) -> Git {
        // The user's push options are meant for branches: on some forges they open a merge request.
        let git = self.repo.git().set("push.pushOption=");
        // Over a path, the receiving git is our own child, and a signal to our group would leave its locks behind.
        let is_path = self.url.starts_with("file://")
            || self.repo.work_tree.as_ref().unwrap_or(&self.repo.git_dir).join(self.url).is_dir();
        if is_path { git.uninterrupted() } else { git }.args(["push", "--no-follow-tags", "--recurse-submodules=no"])
    }

    /// Never forced. If any ref is not taken, it returns what the other side said.
    pub fn publish(&self, commits: &BTreeMap<KeyId, CommitId>) -> Result<Result<(), String>> {
        let refspecs = commits.iter().map(|(owner, commit)| format!("{commit}:{}", notes::ref_name(*owner)));
        let mut output = self.push().args(["-q", "--no-verify", "--", self.url]).args(refspecs).output()?;
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        let is_noise = |line: &&str| line.starts_with("To ") || line.contains("failed to push some refs");
        output.stderr = said.lines().filter(|line| !is_noise(line)).collect::<Vec<_>>().join("\n").into_bytes();
        Ok(if output.status.success() { Ok(()) } else { Err(complaint(&output)) })
    }

    /// Makes a push that changes nothing and meets either our pre-push hook or the peer's pre-receive. It returns
    /// whether the push went through, and all that was printed.
    pub fn probe(&self, pre_push: bool) -> Result<(bool, String)> {
        let output = self
            .push()
            .args([if pre_push { "--dry-run" } else { "--no-verify" }, "--", self.url, &format!(":{PROBE}")])
            .output()?;
        Ok((output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()))
    }
}
