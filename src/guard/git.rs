//! What a command would cost in uncommitted work, as git itself tells.

use std::path::{Path, PathBuf};

use super::Judge;
use super::machine::Shape;
use super::rules::Kind;
use super::sweep::NO_DOT;
use super::walk::Stream;
use crate::git::as_path;
use crate::shell::grammar::{Arg, Invocation, Role};
use crate::shell::{UNKNOWN, is_like};
use crate::text::some_of;

/// What the command has put away before it gets to a discard.
#[derive(Clone, Copy, Default)]
pub(super) struct Saved {
    is_all_staged: bool,
    tracked: bool,
    untracked: bool,
    stash: bool,
    has_stashed: bool,
}

impl Saved {
    pub const ALL: Self = Self { is_all_staged: true, tracked: true, untracked: true, stash: true, has_stashed: false };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    /// Changes that are not in the index.
    Unstaged,
    Tracked,
    Untracked,
    All,
}

impl Judge<'_> {
    /// The uncommitted files of this kind that the pathspecs name.
    fn uncommitted(&self, folder: &Path, pathspecs: &[Arg], work: Work) -> Vec<PathBuf> {
        let is_known =
            !folder.to_string_lossy().contains(UNKNOWN) && pathspecs.iter().all(Arg::is_known) && !self.shell.is_remote;
        let Some(top) = is_known.then(|| self.machine.top_of(folder)).flatten() else { return Vec::new() };
        let untracked = if matches!(work, Work::Untracked | Work::All) { "-uall" } else { "-uno" };
        let args = ["status", "--porcelain", "-z", "--no-renames", untracked, "--"];
        let args: Vec<_> = args
            .into_iter()
            .chain(pathspecs.iter().map(|arg| {
                arg.text.trim_end_matches('*').trim_end_matches(NO_DOT).strip_suffix("/**/").unwrap_or(&arg.text)
            }))
            .collect();
        let listing = self.machine.git(folder, &args).unwrap_or_default();
        let at_risk = |record: &[u8]| {
            let ([index, file, _], path) = record.split_first_chunk()?;
            let path = top.join(as_path(path));
            // Bringing back a deleted file loses nothing.
            let is_lost = match (index, file, work) {
                (b'?', ..) => !self.saved.untracked && !self.place.is_kind(&path, Kind::Disposable),
                (_, _, Work::Untracked) => false,
                (_, _, Work::Unstaged) => !self.saved.tracked && !b" D".contains(file),
                _ => !self.saved.tracked && [index, file].iter().any(|state| !b" D".contains(state)),
            };
            let is_committed =
                self.staged.iter().any(|(staged, is_committed)| *is_committed && path.starts_with(staged));
            // A copy makes up for a checkout or reset alone: what deletes files may take the copy too.
            let is_copied =
                matches!(work, Work::Unstaged | Work::Tracked) && self.copied.iter().any(|file| path.starts_with(file));
            (is_lost && !is_committed && !is_copied).then_some((path, *index == b'?'))
        };
        let all = listing.split(|byte| *byte == 0).filter_map(at_risk);
        // Past a few hundred, they are not looked at one by one.
        let is_own =
            |n: usize, path: &Path| n < 300 && self.place.since.is_some() && self.place.is_agents_own(&self.look(path));
        all.enumerate()
            .filter(|(n, (path, is_untracked))| !(*is_untracked && is_own(*n, path)))
            .map(|(_, (path, _))| path)
            .collect()
    }

    fn lose(&mut self, rule: &str, files: &[PathBuf]) {
        if !files.is_empty() {
            let names: Vec<_> = files.iter().map(|path| self.place.name(path)).collect();
            self.block(rule, format!("it destroys uncommitted work: {}", some_of(&names)));
        }
    }

    fn discard(&mut self, pathspecs: &[Arg], work: Work) {
        self.lose("uncommitted.discard", &self.uncommitted(&self.shell.folder, pathspecs, work));
    }

    /// The command has put it in a stash.
    fn keep_safe(&mut self, file: &Arg) {
        let path = self.look(&self.resolve(&self.shell.folder, file)).path;
        self.staged.extend((!self.shell.is_conditional).then_some((path, true)));
    }

    pub(super) fn restore(&mut self, file: &Arg) {
        self.discard(std::slice::from_ref(file), Work::Unstaged);
    }

    pub(super) fn delete_in(&mut self, top: &Path, path: &Path, is_pattern: bool) {
        let (pattern, in_git) = (path.to_string_lossy(), path.strip_prefix(top.join(".git")));
        let holds_history = in_git.is_ok_and(|rest| {
            is_like("{,objects,refs,refs/heads,refs/stash,logs,HEAD,\\*}", &rest.to_string_lossy())
                || rest.as_os_str().is_empty()
        });
        if (path == top || holds_history) && self.look(&top.join(".git")).shape != Shape::Missing {
            self.block(
                "uncommitted.history",
                format!("it deletes the repository's history: {}", self.place.name(path)),
            );
        } else if path == top.join(crate::policy::FILE) {
            self.block("gate.policy", format!("it removes the policy: {}", self.place.name(path)));
        } else if !is_pattern || pattern.contains("**") {
            let is_hit = |file: &PathBuf| match is_pattern {
                true => file.ancestors().any(|part| fast_glob::glob_match(&*pattern, &*part.to_string_lossy())),
                false => file.starts_with(path),
            };
            self.lose(
                "uncommitted.delete",
                &self.uncommitted(top, &[], Work::All).into_iter().filter(is_hit).collect::<Vec<_>>(),
            );
        }
    }

    pub(super) fn git(&mut self, call: &Invocation, args: &[Arg], input: &Stream) -> Stream {
        if call.flags.iter().any(|flag| {
            flag.is_global
                && is_like("{-c,--config-env,--exec-path,--git-dir,--work-tree}", &flag.name)
                && !flag.value.as_ref().is_some_and(|value| {
                    is_like("{color.*,core.pager=cat,core.quotepath=*}", &value.text.to_lowercase())
                })
        }) {
            self.review("it changes git's settings for this run".into());
        }
        call.values("--work-tree").for_each(|folder| self.change_folder(folder));
        let (verb, objects) = (call.operands.first().map_or("", |verb| verb.text.as_str()), call.objects());
        let (first, here) = (objects.first().map_or("", |first| first.text.as_str()), [Arg::new(".")]);
        let forces = call.has("-f --force --discard-changes");
        match verb {
            "reset" if call.has("--hard") => self.discard(&[], Work::Tracked),
            "checkout-index" if call.has("-n --no-create --prefix") => {}
            "read-tree" if call.has("--reset") && call.has("-u") => self.discard(&[], Work::Tracked),
            "checkout" | "switch" | "checkout-index"
                if forces && objects.len() < 2 && !args.contains(&Arg::new("--")) =>
            {
                self.discard(&[], Work::Tracked)
            }
            "checkout" if !objects.is_empty() && !call.has("-b -B --ours --theirs") => {
                self.discard(objects, if objects.len() > 1 && first != "." { Work::Tracked } else { Work::Unstaged });
            }
            "restore" if !objects.is_empty() && !call.has("--ours --theirs") => {
                match (call.has("-S --staged"), call.has("-W --worktree")) {
                    (true, false) => {}
                    (true, true) => self.discard(objects, Work::Tracked),
                    (false, _) => self.discard(objects, Work::Unstaged),
                }
            }
            "rm" if forces && !call.has("--cached -n --dry-run") => self.discard(objects, Work::Tracked),
            "clean" if !call.has("-n --dry-run -X -i --interactive") => {
                self.discard(if objects.is_empty() { &here } else { objects }, Work::Untracked)
            }
            "apply" if call.has("-R --reverse") && input.is_from_history => self.discard(&[], Work::Unstaged),
            "push" if call.has("-f") || call.flags.iter().any(|flag| flag.name == "--force") => self.force_push(call),
            "init" | "clone" | "worktree" if verb != "worktree" || first == "add" => {
                let made = objects.last().map(|folder| self.look(&self.resolve(&self.shell.folder, folder)).path);
                self.written.extend(made.map(|folder| (folder, None)));
            }
            "worktree" if first == "remove" && forces => {
                for tree in &objects[1..] {
                    let folder = self.look(&self.resolve(&self.shell.folder, tree));
                    if folder.shape == Shape::Folder {
                        self.lose("uncommitted.discard", &self.uncommitted(&folder.path, &here, Work::All));
                    }
                }
            }
            "stash" if first == "clear" || first == "drop" && !self.saved.stash => self.drop_stash(),
            "update-ref" if first == "refs/stash" => self.drop_stash(),
            "shadow" if call.name() == "git shadow verify" => self.policy_checks(),
            "stash" if first == "apply" => self.saved.stash = true,
            "stash" if first == "push" && objects.len() > 1 => {
                objects[1..].iter().for_each(|path| self.keep_safe(path))
            }
            "remote" | "config"
                if call.has("-v -l --list --get-regexp")
                    || first.ends_with("url")
                    || objects.last().is_some_and(|last| last.text.ends_with(".url")) =>
            {
                let sets = first == "set-url" || verb == "config" && objects.len() > 1 && first != "get";
                let config = self.place.workspace.as_ref().filter(|_| !sets).map(|top| top.join(".git/config"));
                config.iter().for_each(|config| self.touch(Role::Read, &Arg::new(config.to_string_lossy())));
            }
            "stash" if first == "pop" => self.saved = Saved::default(),
            "stash"
                if first == "save"
                    || objects.len() == usize::from(first == "push")
                        && !call.has("-p -k --patch --keep-index --staged") =>
            {
                (self.saved.tracked, self.saved.has_stashed) = (true, true);
                self.saved.untracked |= call.has("-u -a --include-untracked --all");
            }
            "add" => {
                self.saved.is_all_staged |= first == "." || objects.is_empty() && call.has("-A --all");
                let paths: Vec<_> = objects
                    .iter()
                    .map(|path| (self.look(&self.resolve(&self.shell.folder, path)).path, false))
                    .collect();
                self.staged.extend(paths);
            }
            "commit" if objects.is_empty() => {
                self.staged.iter_mut().for_each(|(_, is_committed)| *is_committed = true);
                self.saved.tracked |= self.saved.is_all_staged || call.has("-a --all");
                self.saved.untracked |= self.saved.is_all_staged;
            }
            "config" if first.starts_with("alias.") => {
                objects.iter().skip(1).take(1).for_each(|value| self.alias(&value.text, &[], input))
            }
            _ => self.follow_alias(call, args, input),
        }
        if call.has("--output") {
            self.review("it writes its output to a file".into());
            let named = args.iter().skip_while(|arg| arg.text != "--output").nth(1);
            call.values("--output").chain(named).for_each(|file| self.touch(Role::Overwrite, file));
        } else if verb == "log" && call.has("-p -u --patch") {
            objects.iter().for_each(|path| self.touch(Role::Read, path));
        } else if verb == "rm" && !call.has("--cached -n --dry-run") {
            objects.iter().for_each(|path| self.touch(Role::Change, path));
        } else if verb == "clean" && call.has("-x -X") && !call.has("-n --dry-run -e --exclude") && objects.is_empty() {
            self.touch(Role::Delete, &Arg::new(".env"));
        }
        match verb {
            "rev-parse" if call.has("--show-toplevel") => self
                .machine
                .top_of(&self.look(&self.shell.folder).path)
                .map_or_else(Stream::unknown, |top| Stream::of_text(top.to_string_lossy())),
            "rev-parse" if call.has("--git-dir --git-common-dir --absolute-git-dir") => Stream::of_text(".git"),
            "rev-parse" if call.has("--git-path") => Stream::of_text(format!(".git/{first}")),
            // Some revision.
            "rev-parse" | "merge-base" | "describe"
                if !call.has("--show-prefix --show-cdup --sq-quote")
                    && objects.iter().all(|name| !self.place.holds_credentials(Path::new(&name.text))) =>
            {
                Stream::of_text("HEAD")
            }
            _ if verb == "ls-files" || call.has("--name-only -l") => {
                let lists_ignored =
                    call.has("-i --ignored") || call.has("-o --others") && !call.has("--exclude-standard");
                let dots = if lists_ignored { "" } else { NO_DOT };
                let is_all = objects.is_empty() && !call.has("-d -i --deleted --ignored --diff-filter");
                Stream::of_paths(vec![Arg {
                    text: format!("./**/{dots}{}", if is_all { "*" } else { UNKNOWN }),
                    is_glob: true,
                }])
            }
            "for-each-ref" if objects.len() == 1 => {
                Stream::of_text(format!("{}/{UNKNOWN}", first.trim_end_matches('/')))
            }
            "show" | "cat-file" | "diff" => Stream { is_from_history: true, ..Stream::unknown() },
            _ => Stream::unknown(),
        }
    }

    /// The rules see to a push that names its branch.
    fn force_push(&mut self, call: &Invocation) {
        let is_of_head = call.objects().get(1).is_none_or(|source| source.text == "HEAD") && !call.has("-n --dry-run");
        let is_seen = !self.shell.is_remote && !self.shell.folder.to_string_lossy().contains(UNKNOWN);
        let head = (is_of_head && is_seen)
            .then(|| self.machine.git(&self.shell.folder, &["symbolic-ref", "-q", "--short", "HEAD"]))
            .flatten();
        let may_have_switched =
            self.within.iter().any(|(_, text)| text.contains("checkout") || text.contains("switch"));
        if head.is_some_and(|head| [&b"main\n"[..], b"master\n"].contains(&&head[..])) && !may_have_switched {
            self.block("outside.service", "it overwrites the remote's default branch".into());
        }
    }

    fn drop_stash(&mut self) {
        let is_seen = !self.shell.is_remote && !self.shell.folder.to_string_lossy().contains(UNKNOWN);
        let has_stash =
            || self.machine.git(&self.shell.folder, &["rev-parse", "-q", "--verify", "refs/stash"]).is_some();
        if is_seen && (self.saved.has_stashed || has_stash()) {
            self.block("uncommitted.stash", "it drops stashed work".into());
        }
    }

    fn follow_alias(&mut self, call: &Invocation, args: &[Arg], input: &Stream) {
        const OWN: &str = "{add,am,apply,bisect,clone,describe,for-each-ref,init,merge-base,remote,revert,cherry-pick,show-ref,worktree,shadow,symbolic-ref}";
        let Some(verb) =
            call.operands.first().filter(|verb| !call.is_known && verb.is_known() && !is_like(OWN, &verb.text))
        else {
            return;
        };
        let name = format!("alias.{}", verb.text);
        let given = call
            .values("-c")
            .filter_map(|setting| setting.text.strip_prefix(&name)?.strip_prefix('='))
            .last()
            .map(str::to_owned);
        let stored = || {
            Some(String::from_utf8_lossy(&self.machine.git(&self.place.folder, &["config", "--", &name])?).into_owned())
        };
        if let Some(value) = given.or_else(stored).filter(|_| self.followed.insert(format!("{name} {args:?}"))) {
            let rest: Vec<_> = args.iter().skip_while(|arg| *arg != verb).skip(1).cloned().collect();
            self.alias(value.trim(), &rest, input);
        }
    }

    fn alias(&mut self, value: &str, args: &[Arg], input: &Stream) {
        self.shell.variables.insert("@".into(), args.to_vec());
        let command = value.strip_prefix('!').map_or_else(|| format!("git {value}"), str::to_owned);
        let output = self.inline(&format!("{command} \"$@\""), input);
        self.shown(&output);
    }
}
