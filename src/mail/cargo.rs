//! What a request or a handoff takes along, and what the recipient of a handoff gets.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{Context, Error, Result};
use crate::git::snapshot::Snapshot;
use crate::git::{Repo, as_path};
use crate::guard::holds_credentials_by_name;
use crate::id::{BlobId, TreeId};
use crate::receipt::message::Message;
use crate::review::secrets;
use crate::work_loop::{self, FOLDER};
use crate::{files, text};

const LOOP_FILES: [&str; 4] = ["LOOP.md", "HANDOFF.md", "REVIEW.md", "FEATURES.json"];
const LARGEST: u64 = 1 << 20;

/// The uncommitted files that would be published.
#[derive(Default)]
pub struct Uncommitted {
    pub files: Vec<String>,
    /// Those that seem to hold credentials which their committed version does not.
    pub secrets: Vec<String>,
}

fn secrets_in(text: &str) -> Vec<&str> {
    let lines: Vec<_> = text.lines().collect();
    let is_secret =
        |at: &usize| secrets::find(lines[*at], lines.get(at + 1).unwrap_or(&"")).is_some_and(|secret| secret.is_sure);
    (0..lines.len()).filter(is_secret).map(|at| lines[at]).collect()
}

pub fn uncommitted(repo: &Repo, snapshot: &Snapshot) -> Result<Uncommitted> {
    let base = snapshot
        .head
        .map_or(Ok(repo.objects.empty_tree()), |head| repo.objects.commit(head).map(|commit| commit.tree))?;
    let (objects, mut found) = (repo.objects.clone().with_store(&snapshot.store())?, Uncommitted::default());
    for change in objects.diff(base, snapshot.tree, usize::MAX)?.into_iter().filter(|change| change.new.is_some()) {
        let [old, new] = [change.old, change.new].map(|side| {
            let bytes =
                side.filter(|(kind, _)| kind.is_file()).and_then(|(_, id)| objects.blob(BlobId(id), LARGEST).ok()?);
            String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
        });
        let path = as_path(&change.path);
        if change.old.is_none() && holds_credentials_by_name(path)
            || secrets_in(&new).iter().any(|line| !old.contains(line))
        {
            found.secrets.push(text::path(path));
        }
        found.files.push(text::path(path));
    }
    Ok(found)
}

/// The tree of the loop's files, the text of its handoff, and the files that seem to hold credentials.
pub fn loop_files(repo: &Repo) -> Result<(TreeId, String, Vec<String>)> {
    let contract = work_loop::open(repo.top()?)?.filter(work_loop::has_handoff).ok_or_else(|| {
        Error::new("there is no handoff to send")
            .hint(format!("run `git shadow loop init`, and write {FOLDER}/HANDOFF.md"))
    })?;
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
