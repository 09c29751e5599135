//! A command that a skill names.

use std::ops::Not;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::normal::{details_of, folder_of, is_usual_subcommand, operands_of, piped_into};
use super::phrases::{VERBS, starts_with};
use crate::analysis::shell::grammar::Invocation;
use crate::analysis::shell::runs::Run;
use crate::analysis::shell::{UNKNOWN, is_like};
use crate::base::text::shell_word;

/// These happen in any work, and show nothing.
const TRIVIAL_PROGRAMS: &str = "{cd,ls,pwd,echo,printf,export,set,test,\\[,true,false,sleep,exit,read,which,command,\
    mkdir,cat,head,tail,wc,grep,rg,find,sed,awk,jq,sort,tr,cut,touch,chmod,cp,mv,rm,date,mktemp,open,python,node,sh,\
    bash,tree,tee,xargs,source,break,continue,pushd,popd,basename,dirname,uniq,stat,file,fd,xdg-open,unset,return,local,\
    activate,base64,patch,realpath,venv,id,type}";
pub(super) const TAKE_SEVERAL_TARGETS: &str = "{make,gmake,just,task,rake,turbo,mvn,mvnw,gradle,gradlew}";
/// Without one they would match nearly any call.
const NEED_A_SUBCOMMAND: &str = "{git,gh,npm,pnpm,uv,cargo,go,docker}";
/// Their second word is a subcommand too.
const NESTED_COMMANDS: &str = "{{gh,glab,aws,gcloud,az,hermes} *,docker compose,go mod,jj git,mise run,turbo run,deno task,git {shadow,worktree,submodule}}";
const TOO_LONG_FOR_A_PROGRAM: usize = 60;
/// A sample keeps only its first few details, and only short ones.
const MOST_SAMPLE_DETAILS: usize = 8;
const TOO_LONG_FOR_A_SAMPLE_DETAIL: usize = 40;

/// How closely an action must match a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// The step only advises, so a likely match will do.
    Inferred,
    /// The step holds the close gate, so nothing is taken on trust.
    Required,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    /// It is empty if a variable names it.
    pub(super) program: String,
    /// The folder in the project or the skill where the program lies, if the skill names one.
    #[serde(default, rename = "place")]
    pub(super) folder: PathBuf,
    /// The first operands must be these.
    #[serde(rename = "verbs")]
    pub(super) subcommands: Vec<String>,
    /// Flags and further words. They may be samples, so they only tell alike steps apart, unless it is `exact`.
    pub(super) details: Vec<String>,
    /// Its text, if the front matter gives it.
    pub(super) exact: Option<String>,
    /// Elsewhere the skill names it too, so that it alone does not show which procedure the agent follows.
    pub is_shared: bool,
    /// Another step names it too, and its own step has a better sign. It takes its call, and does not do the step.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(super) is_borrowed: bool,
    /// It is to run under `coverage run`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(super) needs_coverage: bool,
}

impl Command {
    /// A command as the front matter gives it: every word counts.
    pub fn exact(run: &Run, text: &str) -> Self {
        let call = &run.call;
        let subcommands: Vec<_> = operands_of(call).into_iter().take(call.verbs).map(str::to_owned).collect();
        Self {
            program: call.program.clone(),
            folder: folder_of(run),
            details: details_of(call, subcommands.len()),
            subcommands,
            exact: Some(text.to_owned()),
            is_shared: false,
            is_borrowed: false,
            needs_coverage: run.is_under_coverage,
        }
    }

    /// A command as prose or a fence gives it. `None` if running it would show nothing.
    pub fn sample(run: &Run) -> Option<Self> {
        let call = &run.call;
        let program = if call.program.contains(UNKNOWN) { String::new() } else { call.program.clone() };
        let subcommands = likely_subcommands(call);
        let is_too_vague = subcommands.is_empty() && (program.is_empty() || is_like(NEED_A_SUBCOMMAND, &program));
        let is_slash_command = run.path.parent() == Some(Path::new("/"));
        if is_too_vague || is_slash_command || !could_be_program(&program) || is_trivial(&program, call) {
            return None;
        }
        let mut details = details_of(call, subcommands.len());
        details.retain(|word| word.len() < TOO_LONG_FOR_A_SAMPLE_DETAIL);
        details.truncate(MOST_SAMPLE_DETAILS);
        if let Some(next_stage) = piped_into(run) {
            details.push(next_stage);
        }
        let (folder, needs_coverage) = (folder_of(run), run.is_under_coverage);
        Some(Self {
            program,
            folder,
            subcommands,
            details,
            exact: None,
            is_shared: false,
            is_borrowed: false,
            needs_coverage,
        })
    }

    pub fn program(&self) -> &str {
        &self.program
    }

    /// Whether both have the same program and subcommands.
    pub fn is_same_kind(&self, other: &Self) -> bool {
        self.program == other.program && self.subcommands == other.subcommands
    }

    /// Its program, its subcommands and the word after them, which may be one too. It is empty unless the program
    /// seems to have subcommands that the shell's grammar does not know.
    pub(super) fn first_words(&self) -> Vec<String> {
        if self.subcommands.is_empty() || Invocation::read(&self.program, &[]).is_known {
            return Vec::new();
        }
        let next = self.details.iter().find(|word| !word.starts_with('-')).filter(|word| is_plain_word(word));
        let words = [&self.program].into_iter().chain(&self.subcommands).chain(next);
        words.take_while(|word| word.len() < TOO_LONG_FOR_A_PROGRAM).cloned().collect()
    }

    /// Whether an agent runs it in any work.
    pub fn is_incidental(&self) -> bool {
        self.program == "git" && self.subcommands == ["status"]
    }

    /// In a required step, these details are not taken for samples.
    pub(super) fn paths(&self) -> impl Iterator<Item = &String> {
        self.details.iter().filter(|word| word.contains('/') && !word.contains("path/to"))
    }

    /// A shell command with all that is known of this one.
    pub fn with_all_words(&self) -> String {
        if let Some(text) = &self.exact {
            return text.clone();
        }
        let mut words = vec![shell_word(&self.program)];
        if self.is_package_script() {
            words.push("run".to_owned());
        }
        words.extend(self.subcommands.iter().chain(&self.details).map(|word| shell_word(word)));
        words.join(" ")
    }

    /// The command with only the words that a run must have in order to count.
    pub fn with_needed_words(&self, strictness: Strictness) -> String {
        if let Some(text) = &self.exact {
            return text.clone();
        }
        let program = match strictness {
            _ if self.program.is_empty() => "<program>".to_owned(),
            Strictness::Inferred => self.program.clone(),
            Strictness::Required => self.folder.join(&self.program).display().to_string(),
        };
        let mut words = vec![program.as_str()];
        if self.needs_coverage {
            words.insert(0, if program.ends_with(".py") { "coverage run" } else { "coverage run -m" });
        }
        if self.is_package_script() {
            words.push("run");
        }
        words.extend(self.subcommands.iter().map(String::as_str));
        if strictness == Strictness::Required {
            words.extend(self.paths().map(String::as_str));
        }
        words.join(" ")
    }

    /// Whether its subcommand is a script of package.json, which is matched without its `run` and shown with it.
    fn is_package_script(&self) -> bool {
        is_like("{npm,pnpm,yarn}", &self.program)
            && !is_like(
                "{test,start,ci,install,publish,version,pack,audit,add,remove,uninstall,update,outdated,init,ls,list,view,}",
                &self.subcommands.concat(),
            )
    }
}

/// The first operands of a sample, if they look like subcommands and stand where one would.
fn likely_subcommands(call: &Invocation) -> Vec<String> {
    let takes_subcommand = call.verbs > 0 || is_like("{make,just,task,rake}", &call.program);
    // The grammar may know only some of a program's words, and what follows a flag may be its value.
    let may_take_subcommand = call.leads_with_operand && (!call.is_known || is_usual_subcommand(call.verb()));
    if !takes_subcommand && !may_take_subcommand {
        return Vec::new();
    }
    let has_targets = is_like(TAKE_SEVERAL_TARGETS, &call.program);
    let is_name = |word: &str| {
        is_plain_word(word) || (has_targets && is_like("[a-z]*", word) && is_plain_word(&word.to_lowercase()))
    };
    // Where a subcommand is not sure to stand, digits suggest a sample value.
    let could_be_subcommand =
        |word: &&str| is_name(word) && (takes_subcommand || !word.contains(|c: char| c.is_ascii_digit()));
    let mut words: Vec<_> = operands_of(call).into_iter().take_while(could_be_subcommand).collect();
    if words.len() > 1 && words[0] == "clean" && has_targets {
        words.remove(0);
    }
    let is_nested = words.first().is_some_and(|first| is_like(NESTED_COMMANDS, &format!("{} {first}", call.program)));
    // An unknown program's verb may follow the name of a group, as in `shop auth login`.
    let has_group = !call.is_known
        && !has_targets
        && matches!(words[..], [group, verb, ..] if !starts_with(group, VERBS) && is_usual_subcommand(verb));
    let depth = if is_nested || has_group { 2 } else { 1 };
    words.into_iter().take(depth).map(str::to_owned).collect()
}

pub(super) fn is_plain_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_:".contains(c))
}

/// A fence may hold prose and output as well as commands.
fn could_be_program(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.@".contains(c))
        && name.len() < TOO_LONG_FOR_A_PROGRAM
        && !name.starts_with(['-', '_', '.'])
        && !name.starts_with(char::is_uppercase)
}

fn is_trivial(program: &str, call: &Invocation) -> bool {
    let runs_inline_code = call.has("-c -e -p") && is_like("{python,node}", program);
    // Among other flags it takes a value. The grammar reads `java -version` as seven flags.
    let asks_for_version = call.flags.iter().map(|flag| flag.name.trim_matches('-')).collect::<String>() == "version";
    (is_like(TRIVIAL_PROGRAMS, program) && !runs_inline_code) || asks_for_version || call.has("--help")
}
