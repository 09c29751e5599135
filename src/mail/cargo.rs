//! What a request or a handoff takes along, and what the recipient of a handoff gets.

use std::collections::BTreeMap;
use std::path::Path;

use super::Post;
use crate::error::{Context, Error, Result};
use crate::gate::Target;
use crate::git::snapshot::Snapshot;
use crate::git::{Change, Objects, Repo, as_path};
use crate::guard::holds_credentials_by_name;
use crate::guard::machine::Machine;
use crate::id::{BlobId, CommitId, TreeId};
use crate::receipt::message::Message;
use crate::review::secrets;
use crate::work_loop::{self, FOLDER};
use crate::{files, text};

const LOOP_FILES: [&str; 4] = ["LOOP.md", "HANDOFF.md", "REVIEW.md", "FEATURES.json"];
const LARGEST: u64 = 1 << 20;

/// What a message would publish.
#[derive(Default)]
pub struct News {
    pub uncommitted: Vec<String>,
    /// How many commits that the remote's branches lack.
    pub commits: usize,
    /// The files that seem to hold credentials which the remote does not have.
    pub secrets: Vec<String>,
}

pub fn secrets_in(text: &str) -> Vec<&str> {
    let lines: Vec<_> = text.lines().collect();
    let is_secret =
        |at: &usize| secrets::find(lines[*at], lines.get(at + 1).unwrap_or(&"")).is_some_and(|secret| secret.is_sure);
    (0..lines.len()).filter(is_secret).map(|at| lines[at]).collect()
}

fn new_secrets(objects: &Objects, old: TreeId, new: TreeId) -> Result<Vec<String>> {
    let brings_one = |change: &Change| {
        let [old, new] = [change.old, change.new].map(|side| {
            let bytes =
                side.filter(|(kind, _)| kind.is_file()).and_then(|(_, id)| objects.blob(BlobId(id), LARGEST).ok()?);
            String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
        });
        change.old.is_none() && holds_credentials_by_name(as_path(&change.path))
            || secrets_in(&new).iter().any(|line| !old.contains(line))
    };
    Ok(objects
        .diff(old, new, usize::MAX)?
        .into_iter()
        .filter(brings_one)
        .map(|change| text::path(as_path(&change.path)))
        .collect())
}

/// `snapshot` is that of the working tree, if that is the target. Only a handoff goes `with_history`.
pub fn news(post: &Post<'_>, target: &Target, snapshot: Option<&Snapshot>, with_history: bool) -> Result<News> {
    let repo = post.repo();
    let objects =
        snapshot.map_or(Ok(repo.objects.clone()), |snapshot| repo.objects.clone().with_store(&snapshot.store()))?;
    let first_parent = |commit: CommitId| objects.commit(commit).map(|commit| commit.parents.first().copied());
    let head = snapshot.map_or(target.commit, |snapshot| snapshot.head);
    let pushed: Vec<_> =
        repo.refs(&[format!("refs/remotes/{}/", post.remote)])?.into_iter().map(|found| found.id).collect();
    let unpushed = repo.commits_beyond(head.as_slice(), &pushed)?;
    let published = unpushed.first().map_or(Ok(head), |oldest| first_parent(*oldest))?;

    let changes = objects.diff(objects.tree_of(head)?, target.tree, usize::MAX)?;
    let uncommitted =
        changes.iter().filter(|change| change.new.is_some()).map(|change| text::path(as_path(&change.path))).collect();
    let mut news =
        News { uncommitted, commits: 0, secrets: new_secrets(&objects, objects.tree_of(published)?, target.tree)? };
    for commit in unpushed.into_iter().filter(|_| with_history) {
        let found = new_secrets(&objects, objects.tree_of(first_parent(commit)?)?, objects.tree_of(Some(commit))?)?;
        news.secrets.extend(found.into_iter().map(|file| format!("{file} in commit {}", commit.short())));
        news.commits += 1;
    }
    Ok(news)
}

/// The tree of the loop's files, the text of its handoff, and the files that seem to hold credentials.
pub fn loop_files(repo: &Repo) -> Result<(TreeId, String, Vec<String>)> {
    let none = |hint: &str| Error::new("there is no handoff to send").hint(format!("{hint}write {FOLDER}/HANDOFF.md"));
    let contract = work_loop::open(repo.top()?)?.ok_or_else(|| none("run `git shadow loop init`, and "))?;
    if !work_loop::has_handoff(&contract) {
        return Err(none(""));
    }
    let mut files = BTreeMap::new();
    for name in LOOP_FILES {
        files.extend(work_loop::contract::read_file(&contract.folder.join(name))?.map(|text| (name, text)));
    }
    let secrets = files
        .iter()
        .filter(|(_, text)| !secrets_in(text).is_empty())
        .map(|(name, _)| format!("{FOLDER}/{name}"))
        .collect();
    let handoff = files.get("HANDOFF.md").cloned().unwrap_or_default();
    Ok((
        repo.objects.stage_files(files.into_iter().map(|(name, text)| (name, text.into_bytes())).collect())?,
        handoff,
        secrets,
    ))
}

/// Lays a handoff out as its sender had it, in a new working tree. Nothing of it is run.
pub fn unpack(repo: &Repo, handoff: &Message, folder: &Path) -> Result<()> {
    let (head, loop_files) =
        handoff.head().zip(handoff.loop_files()).ok_or_else(|| Error::new("only a handoff can be opened"))?;
    let folder = std::path::absolute(folder).cannot("create", folder)?;
    let folder = Machine::default().look(&folder).path;
    if let Some(inside) = repo.top().ok().and_then(|top| folder.strip_prefix(top).ok())
        && !repo.ignores(&format!("{}/", folder.display()))?
    {
        return Err(Error::new(format!(
            "{} lies in this working tree, and would become part of it",
            text::path(inside)
        ))
        .hint("name a folder outside it, or one that git ignores"));
    }
    repo.add_work_tree(&folder, head, handoff.subject)?;
    // The tree may have a link of that name.
    let target = folder.join(FOLDER);
    if !target.symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
        files::remove(&target)?;
        std::fs::create_dir(&target).cannot("create", &target)?;
        files::replace(&target.join(".gitignore"), b"*\n", 0o644)?;
    }
    for entry in repo
        .objects
        .tree(loop_files)?
        .iter()
        .filter(|entry| LOOP_FILES.iter().any(|name| name.as_bytes() == entry.name))
    {
        let content = repo
            .objects
            .blob(BlobId(entry.id), LARGEST)?
            .ok_or_else(|| Error::new("a file of the loop is past the limit of 1 MiB"))?;
        files::replace(&target.join(as_path(&entry.name)), &content, 0o644)?;
    }
    Ok(())
}
