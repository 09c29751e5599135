//! Programs for files whose words get their roles from one another.

use super::Judge;
use super::machine::Shape;
use super::walk::Stream;
use crate::shell::grammar::{Arg, Invocation, Role};
use crate::shell::{UNKNOWN, is_like};

fn is_on_a_host(arg: &Arg) -> bool {
    arg.text.split('/').next().is_some_and(|first| first.contains(':'))
}

impl Judge<'_> {
    pub(super) fn file_roles(&mut self, call: &Invocation, input: &Stream) {
        let objects = call.objects();
        match call.program.as_str() {
            "cp" | "mv" | "ln" | "install" => self.copy(call),
            "tee" => objects.iter().for_each(|file| self.write(file, call.has("-a --append"), input)),
            "dd" => {
                for (key, path) in objects.iter().filter_map(|arg| arg.text.split_once('=')) {
                    let role =
                        [("if", Role::Read), ("of", Role::Overwrite)].into_iter().find(|(known, _)| *known == key);
                    role.into_iter().for_each(|(_, role)| self.touch(role, &Arg::new(path)));
                }
            }
            "chmod" | "chown" | "chgrp" => self.change_access(call),
            "rsync" if !call.has("-n --dry-run") => {
                let Some((target, sources)) = objects.split_last() else { return };
                let mirrors = call.flags.iter().any(|flag| flag.name.starts_with("--del")) && !is_on_a_host(target);
                self.touch(if mirrors { Role::Delete } else { Role::Change }, target);
                if call.has("--remove-source-files") {
                    sources.iter().for_each(|source| self.touch(Role::Change, source));
                }
            }
            "tar" => {
                let packs = call.has("-c -r -u --create --append");
                call.values("-f --file")
                    .for_each(|archive| self.touch(if packs { Role::Overwrite } else { Role::Read }, archive));
                call.values("-C --directory").for_each(|folder| self.change_folder(folder));
                if call.has("--remove-files") {
                    objects.iter().for_each(|member| self.touch(Role::Delete, member));
                }
                if packs {
                    objects.iter().for_each(|member| self.touch(Role::Copy, member));
                } else if call.has("-x --extract") {
                    self.touch(Role::Change, &Arg::new("."));
                }
            }
            "jq" => {
                let is_file = |flag: &&crate::shell::grammar::Flag| flag.is("--rawfile") || flag.is("--slurpfile");
                objects
                    .iter()
                    .take(call.flags.iter().filter(is_file).count())
                    .for_each(|file| self.touch(Role::Read, file));
            }
            _ => {}
        }
    }

    fn change_access(&mut self, call: &Invocation) {
        let objects = call.objects();
        let only_lets_run = objects.first().is_some_and(|mode| mode.text.trim_start_matches(['u', 'a']) == "+x");
        for file in objects.iter().filter(|_| !only_lets_run) {
            let path = self.located(file).path;
            // Its content stays as it is.
            let content = self.written.get(&path).cloned();
            self.touch(Role::Change, file);
            self.written.remove(&path);
            self.written.extend(content.map(|content| (path.clone(), content)));
            let is_system =
                path.components().count() == 2 && !file.is_glob && file.is_known() && file.text.starts_with('/');
            if call.has("-R --recursive") && call.program == "chmod" && path.ends_with(".git") {
                self.touch(Role::Change, &Arg::new(path.join("hooks").to_string_lossy()));
            }
            if call.has("-R --recursive")
                && (self.place.home.starts_with(&path) || is_system && !self.place.is_inside(&path))
            {
                self.block("outside.access", format!("it changes who may use all of {}", self.place.name(&path)));
            }
        }
    }

    fn copy(&mut self, call: &Invocation) {
        let (objects, moves) = (call.objects(), call.program == "mv");
        self.shell.replaces_links = call.program != "cp";
        let named = call.values("-t --target-directory").next();
        let Some((target, sources)) = named.map(|target| (target, objects)).or(objects.split_last()) else { return };
        let shape = self.located(target).shape;
        let is_folder = named.is_some() || target.text.ends_with('/') || shape == Shape::Folder;
        let keeps = call.has("-n -b --no-clobber --backup") || (call.program == "ln" && !call.has("-f --force"));
        for source in sources {
            let role = if call.program == "ln" || !moves && !call.has("-r -R -a --recursive --archive") {
                Role::Read
            } else {
                Role::Copy
            };
            self.touch(role, source);
            let (mut content, file) = (self.content_of(source), self.located(source));
            if is_like("*.{sh,py,js}", &source.text) && file.size < 60_000 && !self.written.contains_key(&file.path) {
                content.text = Some(self.peek(&file)).filter(|text| !text.is_empty());
            }
            if call.program == "ln" {
                // Whatever is written to the link changes its target.
                self.by_rules(Role::Change, &self.located(source).path);
            } else if moves {
                let is_made_here = self.written.contains_key(&file.path);
                let is_needed = file.path.ends_with(".git") || file.path.ends_with(crate::policy::FILE);
                self.touch(if is_needed || target.text == "/dev/null" { Role::Delete } else { Role::Change }, source);
                self.displace(&file.path);
                if !is_made_here {
                    self.written.remove(&file.path);
                }
            }
            let name = source.text.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let target = if is_folder { source.with_text(&format!("{}/{name}", target.text)) } else { target.clone() };
            self.write(&target, keeps, &content);
            if call.program != "ln" && !keeps && !target.text.starts_with("/dev/") && !self.shell.is_conditional {
                self.back_up(file.path, self.located(&target).path, moves);
            }
        }
    }

    pub(super) fn find_files(&mut self, args: &[Arg]) -> Stream {
        let args = &args[args.iter().take_while(|arg| ["-H", "-L", "-P", "-E"].contains(&arg.text.as_str())).count()..];
        let (roots, mut rest) =
            args.split_at(args.iter().take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).count());
        let roots = if roots.is_empty() { vec![Arg::new(".")] } else { roots.to_vec() };
        let (mut names, mut is_narrowed, mut is_negated, mut depth) = (Vec::new(), false, false, "**/");
        let found = |names: &[String], is_narrowed: bool, depth: &str| -> Vec<Arg> {
            let all = [if is_narrowed { UNKNOWN.to_owned() } else { "*".to_owned() }];
            let mut names = if names.is_empty() { all.to_vec() } else { names.to_vec() };
            let depth = if names == [UNKNOWN] { "**/" } else { depth };
            // Unlike the shell's, find's wildcards stand for a leading dot too.
            let hidden: Vec<_> = names
                .iter()
                .filter(|name| depth.is_empty() && name.starts_with('*'))
                .map(|name| format!(".{name}"))
                .collect();
            names.extend(hidden);
            let below = |root: &Arg| {
                names
                    .iter()
                    .map(|name| Arg { text: format!("{}/{depth}{name}", root.text), is_glob: true })
                    .collect::<Vec<_>>()
            };
            roots.iter().flat_map(below).collect()
        };
        let mut output = None;
        while let [word, after @ ..] = rest {
            let value = after.first();
            rest = after;
            match word.text.as_str() {
                "-name" | "-iname" if !is_negated && after.get(1).is_none_or(|next| next.text != "-prune") => {
                    names.extend(value.map(|name| name.text.clone()));
                    rest = after.get(1..).unwrap_or_default();
                }
                "-type" | "-maxdepth" | "-mindepth" => {
                    is_narrowed |= value.is_some_and(|kind| kind.text == "l" || kind.text == "d");
                    if word.text == "-maxdepth" && value.is_some_and(|depth| depth.text == "1") {
                        depth = "";
                    }
                    rest = after.get(1..).unwrap_or_default();
                }
                "-delete" => found(&names, is_narrowed, depth).iter().for_each(|files| self.touch(Role::Delete, files)),
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let (words, after) =
                        after.split_at(after.iter().take_while(|arg| arg.text != ";" && arg.text != "+").count());
                    output = Some(self.for_each_file(words, "{}", &found(&names, is_narrowed, depth)));
                    rest = after.get(1..).unwrap_or_default();
                }
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    value.into_iter().for_each(|file| self.touch(Role::Overwrite, file))
                }
                "-printf" | "-ls" => output = Some(Stream::unknown()),
                "(" | ")" | "-o" | "-or" | "-a" | "-print" | "-print0" | "-depth" | "-xdev" | "!" | "-not" => {}
                _ => is_narrowed = true,
            }
            is_negated = word.text == "!" || word.text == "-not";
        }
        output.unwrap_or_else(|| Stream::of_paths(found(&names, is_narrowed, depth)))
    }
}
