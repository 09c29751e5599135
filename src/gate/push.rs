//! The rule for a whole push. pre-push and pre-receive differ only in where they find the destination and the receipts.

use super::authority::{self, Branch, Destination, HEADS};
use super::{Gate, Policies, Report, Target, messages};
use crate::error::{Error, Result};
use crate::git::notes::{self, Notes, Tips};
use crate::git::transport::Peer;
use crate::git::{Objects, Repo};
use crate::id::{CommitId, Id};
use crate::policy::FILE;
use crate::receipt::{Flaw, Signed};

/// Of new lines in all receipt refs of one push. `sync` splits what it publishes to fit.
pub const MAX_LINES: usize = 20_000;
const MAX_BYTES: u64 = 256 << 20;
const TAGS: &str = "refs/tags/";

#[derive(Clone, Debug)]
pub struct Update {
    /// At the destination.
    pub name: String,
    pub old: Option<Id>,
    pub new: Option<Id>,
}

pub enum Refusal {
    Unverified(Report),
    NotACommit,
    ReplaceRef,
    DeletesDefault,
    RewindsDefault,
    /// It would take the place of the default branch, which is named.
    Usurps(String),
    /// Another push got there first.
    Moved,
    NotAKeysRef,
    DropsReceipts,
    NotNotes,
    BadLine(Id, Flaw),
    TooManyReceipts,
    BadMessage(messages::Defect),
}

pub type Refusals = Vec<(String, Refusal)>;

impl Update {
    /// What git gives pre-receive: `OLD NEW REF`.
    pub fn received(input: &str) -> Result<Vec<Self>> {
        Self::parse(input, |words| match words {
            [old, new, name] => Some((name, old, new)),
            _ => None,
        })
    }

    /// What git gives pre-push: `SOURCE NEW REF OLD`, where the source is as typed and may hold spaces.
    pub fn pushed(input: &str) -> Result<Vec<Self>> {
        Self::parse(input, |words| match words {
            [_, .., new, name, old] => Some((name, old, new)),
            _ => None,
        })
    }

    fn parse(
        input: &str,
        pick: impl for<'a> Fn(&'a [&'a str]) -> Option<(&'a str, &'a str, &'a str)>,
    ) -> Result<Vec<Self>> {
        let update = |line: &str| {
            let words: Vec<_> = line.split(' ').collect();
            let (name, old, new) = pick(&words)?;
            Some(Self { name: name.to_owned(), old: Id::from_hex(old)?.nonzero(), new: Id::from_hex(new)?.nonzero() })
        };
        let unreadable = |line| {
            Error::new(format!("cannot read this line of the hook's input: {line}"))
                .hint("pass git's standard input on unchanged")
        };
        input.lines().filter(|line| !line.is_empty()).map(|line| update(line).ok_or_else(|| unreadable(line))).collect()
    }
}

fn created(updates: &[Update]) -> Vec<&str> {
    updates
        .iter()
        .filter(|update| update.old.is_none() && update.new.is_some())
        .map(|update| update.name.as_str())
        .collect()
}

/// The server's verdict.
pub fn receive(repo: &Repo, mut updates: Vec<Update>) -> Result<Refusals> {
    let names: Vec<_> =
        if updates.len() > 100 { vec!["refs/"] } else { updates.iter().map(|update| update.name.as_str()).collect() };
    let refs = repo.refs(&names)?;
    let targets: std::collections::HashMap<_, _> =
        refs.iter().map(|found| (found.name.as_str(), &found.target)).collect();
    // A push to a symbolic ref moves the ref behind it.
    for update in &mut updates {
        let target = match targets.get(update.name.as_str()) {
            Some(target) => (*target).clone(),
            None if update.name.starts_with(TAGS) => None,
            None => repo.symbolic_target(&update.name).unwrap_or_default(),
        };
        update.name = target.unwrap_or_else(|| update.name.clone());
    }

    // The old values are the client's claims. Git checks them only after this hook, one ref at a time.
    let mut tips = Tips::read(repo)?;
    let is_stale = |update: &&Update| {
        notes::owner_of(&update.name).is_some_and(|owner| tips.0.get(&owner).map(|tip| tip.0) != update.old)
    };
    let mut refusals: Refusals =
        updates.iter().filter(is_stale).map(|update| (update.name.clone(), Refusal::Moved)).collect();
    if refusals.is_empty() {
        refusals = vet_receipts(&repo.objects, &updates)?;
    }
    refusals.extend(replace_refs(&updates));
    if updates.iter().any(messages::is_for_inbox) {
        refusals.extend(messages::vet(&Gate::new(repo, Destination::of_server(repo, &[])?, tips.clone())?, &updates)?);
    }
    if !refusals.is_empty() || !updates.iter().any(|update| is_gated_kind(&update.name)) {
        return Ok(refusals);
    }
    tips.0.extend(updates.iter().filter_map(|update| Some((notes::owner_of(&update.name)?, CommitId(update.new?)))));
    judge(&Gate::new(repo, Destination::of_server(repo, &created(&updates))?, tips)?, &updates)
}

/// A push that pre-push must judge.
pub struct Outgoing<'a> {
    repo: &'a Repo,
    updates: &'a [Update],
    destination: Destination,
}

impl<'a> Outgoing<'a> {
    /// `None` where the gate has no business: no policy, or a remote other than the authority's.
    pub fn gated(repo: &'a Repo, remote: &str, url: &str, updates: &'a [Update]) -> Result<Option<Self>> {
        let destination = match authority::remote(repo) {
            Ok(Some(name)) if name != remote && !has_url(repo, name, url)? => return Ok(None),
            Ok(Some(name)) => Destination::of_remote(repo, name, Some(&created(updates)))?.0,
            other => other.map(|_| Destination::default()),
        };
        let policies = Policies::new(&repo.objects);
        let known = destination.iter().flat_map(|found| &found.default).map(|branch| branch.tip.0);
        let pushed = updates
            .iter()
            .filter(|update| is_gated_kind(&update.name))
            .flat_map(|update| update.old.into_iter().chain(update.new));
        let mut has_policy = false;
        for id in known.chain(pushed).filter(|id| repo.objects.has(*id)) {
            let Some(commit) = repo.objects.peel(id)?.filter(|_| !has_policy) else { continue };
            // Where the authority is not known, deleting the policy must not be a way out.
            has_policy = policies.in_commit(commit)?.is_some()
                || (destination.is_err() && repo.last_change(commit, FILE)?.is_some());
        }
        if !has_policy {
            return Ok(None);
        }

        // The push itself tells where the default branch really stands.
        let mut destination = destination?;
        let usual = ["refs/heads/main", "refs/heads/master"];
        let default = destination.default.clone();
        let is_default = |name: &str| {
            default.as_ref().map_or(usual.contains(&name), |branch| branch.full_name.as_deref() == Some(name))
        };
        if let Some((update, old)) = updates.iter().find_map(|update| {
            Some((update, update.old.filter(|old| is_default(&update.name) && repo.objects.has(*old))?))
        }) {
            let label = default.map_or_else(|| update.name.replacen(HEADS, "", 1), |branch| branch.label);
            destination.default = Some(Branch { label, full_name: Some(update.name.clone()), tip: CommitId(old) });
        }
        match &destination.default {
            Some(branch) => repo.fetch_promised_policy(branch.tip)?,
            // An empty remote and one that was never fetched look the same from here.
            None if destination.is_blank => {
                let theirs = Peer { repo, url, label: remote }.branches()?;
                if !theirs.iter().all(|name| name.starts_with(authority::UNFINISHED)) {
                    return Err(authority::unfetched(authority::remote(repo)?.unwrap_or(remote)));
                }
            }
            None => {}
        }
        Ok(Some(Self { repo, updates, destination }))
    }

    /// The gate with the receipts that this clone has now.
    pub fn gate(&self) -> Result<Gate<'a>> {
        Gate::new(self.repo, self.destination.clone(), Tips::read(self.repo)?)
    }

    pub fn judge(&self) -> Result<Refusals> {
        let mut refusals = vet_receipts(&self.repo.objects, self.updates)?;
        refusals.extend(replace_refs(self.updates));
        if refusals.is_empty() { judge(&self.gate()?, self.updates) } else { Ok(refusals) }
    }
}

fn has_url(repo: &Repo, remote: &str, url: &str) -> Result<bool> {
    let top = repo.work_tree.as_ref().unwrap_or(&repo.git_dir);
    // One repository has many spellings: a path or file://, and ssh://user@host/path, user@host:path or https://host/path.
    let plain = |url: &str| match top.join(url.trim_start_matches("file://")).canonicalize() {
        Ok(path) => path.to_string_lossy().trim_end_matches("/.git").to_owned(),
        Err(_) => {
            let address = url.split_once("://").map_or(url, |(_, rest)| rest);
            let address = address.split_once('@').map_or(address, |(_, rest)| rest);
            address.replacen(':', "/", 1).trim_end_matches('/').trim_end_matches(".git").to_lowercase()
        }
    };
    Ok([repo.urls(remote, false)?, repo.urls(remote, true)?].concat().iter().any(|known| plain(known) == plain(url)))
}

fn is_gated_kind(name: &str) -> bool {
    name.starts_with(HEADS) || name.starts_with(TAGS)
}

/// With one, every other tool on that side would show a good tree for a bad commit.
fn replace_refs(updates: &[Update]) -> impl Iterator<Item = (String, Refusal)> {
    updates
        .iter()
        .filter(|update| update.name.starts_with("refs/replace/") && update.new.is_some())
        .map(|update| (update.name.clone(), Refusal::ReplaceRef))
}

fn judge(gate: &Gate<'_>, updates: &[Update]) -> Result<Refusals> {
    let mut refusals = Vec::new();
    for update in updates.iter().filter(|update| is_gated_kind(&update.name)) {
        refusals.extend(judge_ref(gate, update)?.map(|refusal| (update.name.clone(), refusal)));
    }
    Ok(refusals)
}

fn judge_ref(gate: &Gate<'_>, update: &Update) -> Result<Option<Refusal>> {
    let repo = gate.repo;
    let commit = update.new.map(|new| repo.objects.peel(new)).transpose()?;
    if let Some(authority) = &gate.authority {
        let Branch { full_name, tip, .. } = &authority.branch;
        // On macOS, `Main` is the same file as `main`.
        let is_default = full_name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(&update.name));
        let descends = |ancestor: CommitId| {
            Ok::<_, Error>(
                repo.objects.has(ancestor.0)
                    && commit.flatten().map(|new| repo.is_ancestor(ancestor, new)).transpose()? == Some(true),
            )
        };
        if is_default && commit.is_none() {
            return Ok(Some(Refusal::DeletesDefault));
        } else if is_default
            && !(descends(*tip)?
                && update.old.filter(|old| *old != tip.0).map_or(Ok(true), |old| descends(CommitId(old)))?)
        {
            return Ok(Some(Refusal::RewindsDefault));
        } else if commit.is_some() && gate.destination.heirs.iter().any(|heir| heir.eq_ignore_ascii_case(&update.name))
        {
            return Ok(Some(Refusal::Usurps(full_name.as_deref().unwrap_or_default().replacen(HEADS, "", 1))));
        }
    }

    let Some(commit) = commit else { return Ok(None) };
    let Some(commit) = commit else {
        let is_gated =
            gate.authority.as_ref().is_some_and(|authority| !gate.is_exempt(&authority.policy, &update.name));
        return Ok(is_gated.then_some(Refusal::NotACommit));
    };
    let target = Target::of_commit(repo, commit)?;
    let governing = gate.governing(&target)?;
    if governing.as_ref().is_some_and(|policy| gate.is_exempt(policy, &update.name)) {
        return Ok(None);
    }
    if gate.policies.of_tree(target.tree)?.is_none() {
        let Some(policy) = governing else { return Ok(None) };
        let is_old_history =
            update.name.starts_with(TAGS) && repo.commits_beyond(&[commit], &gate.gated_tips(&policy)?)?.is_empty();
        if is_old_history {
            return Ok(None);
        }
    }
    let report = gate.judge(&gate.with_new_commits(vec![target])?)?;
    Ok((!report.verified).then_some(Refusal::Unverified(report)))
}

/// Each receipt ref only grows, and only by lines that its own key signed.
fn vet_receipts(objects: &Objects, updates: &[Update]) -> Result<Refusals> {
    let mut room = (MAX_LINES, MAX_BYTES);
    let mut refusals = Vec::new();
    // A ref at refs/notes/shadow itself would block every ref below it.
    for update in updates.iter().filter(|update| format!("{}/", update.name).starts_with(notes::PREFIX)) {
        refusals.extend(vet_receipt_ref(objects, update, &mut room)?.map(|refusal| (update.name.clone(), refusal)));
    }
    Ok(refusals)
}

fn vet_receipt_ref(
    objects: &Objects,
    update: &Update,
    (lines_left, bytes_left): &mut (usize, u64),
) -> Result<Option<Refusal>> {
    let Some(owner) = notes::owner_of(&update.name) else { return Ok(update.new.map(|_| Refusal::NotAKeysRef)) };
    let Some(new) = update.new else { return Ok(Some(Refusal::DropsReceipts)) };
    if update.old.is_some_and(|old| !objects.has(old)) {
        return Ok(Some(Refusal::Moved));
    }
    let Ok(after) = Notes::at(objects, Some(CommitId(new))) else { return Ok(Some(Refusal::NotNotes)) };
    let before = Notes::at(objects, update.old.map(CommitId))?;
    let Some(changes) = before.changes_to(&after, MAX_LINES)?.filter(|changes| changes.bytes <= *bytes_left) else {
        return Ok(Some(Refusal::TooManyReceipts));
    };
    *bytes_left -= changes.bytes;
    if changes.other_files {
        return Ok(Some(Refusal::NotNotes));
    }
    for subject in changes.subjects {
        let (had, has) = (before.lines(subject)?, after.lines(subject)?);
        if !had.is_subset(&has) {
            return Ok(Some(Refusal::DropsReceipts));
        }
        let Some(left) = lines_left.checked_sub(has.len() - had.len()) else {
            return Ok(Some(Refusal::TooManyReceipts));
        };
        *lines_left = left;
        if let Some(flaw) = has.difference(&had).find_map(|line| Signed::open(line, owner, subject).err()) {
            return Ok(Some(Refusal::BadLine(subject, flaw)));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_hook_input_never_loses_a_line() {
        let [old, new] = ["0", "a1"].map(|digits| digits.repeat(40 / digits.len()));
        crate::fuzz::run(
            &[
                &format!("{old} {new} refs/heads/a\n{new} {old} refs/tags/b\n"),
                &format!("HEAD@{{1 day ago}} {new} refs/heads/a {old}\n"),
            ],
            |text| {
                for updates in [Update::received(text), Update::pushed(text)].into_iter().flatten() {
                    assert_eq!(updates.len(), text.lines().filter(|line| !line.is_empty()).count());
                }
            },
        );
    }
}
