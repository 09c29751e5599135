//! The guard's decision on one tool call. It keeps nothing between events: where it needs the model's opinion or another
//! machine's files, it says so, and the adapter sends the call again with the answers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::log::{self, Entry, Outcome, excerpt};
use super::machine::Machine;
use super::mode::Mode;
pub use super::reviewer::Prompt;
use super::reviewer::{self, Opinion, Rating};
use super::rules::Rules;
use super::{Action, Judgement, Situation, Verdict, memory};
use crate::error::{Error, Result};
use crate::id::Id;
use crate::receipt::statement::{Grant, Grantor};
use crate::review::secrets::mask_all;
use crate::shell::grammar::Role;

/// What `git shadow hook guard` reads.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Call(Call),
    /// A person has said yes to this.
    Approved(Ticket),
}

#[derive(Deserialize, JsonSchema)]
pub struct Call {
    tool: String,
    #[serde(default)]
    args: Value,
    /// The agent's current folder, then the one that it began in.
    #[serde(default)]
    folders: Vec<PathBuf>,
    /// When the session began, in seconds since 1970.
    since: Option<f64>,
    /// Whether a real person would see a question.
    #[serde(default)]
    can_ask: bool,
    hermes_home: Option<PathBuf>,
    /// Names the machine where the call will run, unless it is this one.
    machine: Option<String>,
    /// What each of that machine's `questions` printed, in hex.
    #[serde(default)]
    answers: BTreeMap<String, String>,
    /// The model's answers to each prompt, by its subject. Send "" for a failure.
    #[serde(default)]
    opinions: BTreeMap<String, Vec<String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Ticket {
    pub subject: String,
    pub grant: Grant,
}

pub enum Decision {
    Run,
    Block { rule: String, reason: String, remedy: Remedy },
    Ask { reason: String, command: String, ticket: Ticket },
    Consult(Prompt),
    Inquire(Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    None,
    /// The agent can make the code readable.
    Split,
    Approval,
}

impl Call {
    fn text(&self, name: &str) -> &str {
        self.args[name].as_str().unwrap_or_default()
    }

    /// What is typed into a program may be a password.
    fn recorded<'a>(&self, text: &'a str) -> &'a str {
        if self.tool == "process" && !text.trim().contains(' ') { "(one typed word)" } else { text }
    }

    /// The action, and its text. `None` for a tool that the guard has no say in.
    fn action<'a>(&'a self, job: &'a std::path::Path) -> Option<(Action<'a>, String)> {
        let files = |role, text: &str| {
            Some((
                Action::Files(vec![(role, self.text("path"))], text.to_owned()),
                format!("{}\n{text}", self.text("path")),
            ))
        };
        let plain =
            |action: fn(&'a str) -> Action<'a>, name| Some((action(self.text(name)), self.text(name).to_owned()));
        match self.tool.as_str() {
            "terminal" => plain(Action::Command, "command"),
            "execute_code" => plain(Action::Python, "code"),
            "process" if ["write", "submit"].contains(&self.text("action")) => plain(Action::Input, "data"),
            "cronjob" if !self.text("script").trim().is_empty() => {
                Some((Action::Job(job), self.text("script").to_owned()))
            }
            "read_file" => files(Role::Read, ""),
            "search_files" if self.text("target") != "files" => {
                let paths = vec![(Role::Search, self.text("path")), (Role::Read, self.text("file_glob"))];
                Some((Action::Files(paths, String::new()), format!("{} {}", self.text("path"), self.text("file_glob"))))
            }
            "write_file" => files(Role::Overwrite, self.text("content")),
            "patch" if !self.text("patch").is_empty() => {
                let headings = self
                    .text("patch")
                    .lines()
                    .filter_map(|line| line.trim_start().strip_prefix("***")?.split_once(':'));
                let role = |heading: &str| if heading.contains("Delete") { Role::Delete } else { Role::Change };
                let named = headings
                    .flat_map(|(heading, paths)| paths.split("->").map(move |path| (role(heading), path.trim())));
                Some((
                    Action::Files(
                        named.chain([(Role::Change, self.text("path"))]).collect(),
                        self.text("patch").to_owned(),
                    ),
                    self.text("patch").to_owned(),
                ))
            }
            "patch" => {
                files(Role::Change, &format!("{}\nbecomes\n{}", self.text("old_string"), self.text("new_string")))
            }
            _ => None,
        }
    }
}

pub fn decide(event: &Event) -> Result<Decision> {
    match event {
        Event::Call(call) => decide_call(call),
        Event::Approved(Ticket { subject, grant }) => {
            let subject = Id::from_hex(subject).ok_or_else(|| Error::new("the ticket names no subject"))?;
            memory::remember(subject, grant).map(|()| Decision::Run)
        }
    }
}

fn decide_call(call: &Call) -> Result<Decision> {
    let mode = Mode::read()?;
    let scripts = call.hermes_home.clone().unwrap_or_default().join("scripts");
    let job = scripts.join(call.text("script").trim());
    let Some((action, text)) = call.action(&job).filter(|_| mode != Mode::Off) else { return Ok(Decision::Run) };
    // A slip in the user's file must not stop an agent that is only being watched.
    let rules =
        Rules::load().or_else(|error| if mode == Mode::Enforce { Err(error) } else { Ok(Rules::built_in()) })?;
    // Cron jobs run beside Hermes, whatever the backend.
    let is_job = matches!(action, Action::Job(_));
    let elsewhere = call.machine.as_ref().filter(|_| !is_job);
    let machine = elsewhere.map_or_else(Machine::default, |_| Machine::elsewhere(call.answers.clone()));
    let here = call.folders.first().cloned().unwrap_or_default();
    let situation = Situation {
        folder: if is_job {
            job.parent().unwrap_or(&scripts).to_owned()
        } else if call.text("workdir").starts_with('~') {
            call.text("workdir").into()
        } else {
            here.join(call.text("workdir"))
        },
        first_folder: call.folders.last().cloned(),
        since: call.since,
        hermes_home: call.hermes_home.clone().filter(|_| elsewhere.is_none()),
        ..Situation::default()
    };
    let judged = super::judge(&rules, &machine, &situation, &action);
    let questions = machine.questions();
    if !questions.is_empty() {
        return Ok(Decision::Inquire(questions));
    }

    let context = [call.tool.as_str(), elsewhere.map_or("", String::as_str), call.text("session_id")].join(" ");
    let subject = memory::subject(&judged, context.trim_end(), &text);
    let (decision, note) = enforce(call, &judged, subject, &text);
    let outcome = match &decision {
        Decision::Run => Outcome::Run,
        Decision::Block { .. } => Outcome::Block,
        Decision::Ask { .. } => Outcome::AskUser,
        _ if mode == Mode::Log => Outcome::AskModel,
        _ => return Ok(decision),
    };
    let is_enforced = mode == Mode::Enforce || judged.finding.is_gate;
    let is_file_tool = matches!(action, Action::Files(..));
    if !is_file_tool || judged.finding.verdict != Verdict::Allow {
        // A full disk must not decide a call.
        let _ = log::add(&Entry {
            time: crate::ledger::now(),
            mode,
            tool: call.tool.clone(),
            command: excerpt(if is_file_tool { call.text("path") } else { call.recorded(&text) }),
            folder: excerpt(&judged.folder.to_string_lossy()),
            verdict: judged.finding.verdict,
            rule: judged.finding.rule.clone(),
            reason: excerpt(&note),
            outcome,
            is_enforced,
        });
    }
    Ok(if is_enforced { decision } else { Decision::Run })
}

/// What the mode `enforce` does, and why.
fn enforce(call: &Call, judged: &Judgement, subject: Id, text: &str) -> (Decision, String) {
    let finding = &judged.finding;
    let block = |rule: &str, reason: String, remedy| {
        (Decision::Block { rule: rule.to_owned(), reason: excerpt(&reason), remedy }, reason)
    };
    let place = finding.script.as_ref().map(|script| format!(" (in {})", script.display())).unwrap_or_default();
    if finding.verdict == Verdict::Allow {
        return (Decision::Run, finding.reason.clone());
    }
    // Notes that cannot be read approve nothing.
    if let (true, Ok(Some(grant))) = (judged.may_be_approved(), memory::recall(subject)) {
        return (
            Decision::Run,
            format!("{} approved it before", if grant.by == Grantor::Model { "the model" } else { "you" }),
        );
    } else if finding.verdict == Verdict::Block {
        return block(&finding.rule, format!("{}{place}", finding.reason), Remedy::None);
    } else if !judged.unread.is_empty() {
        return block("unread", judged.unread.join("; "), Remedy::Split);
    }
    let answers = call.opinions.get(&subject.to_string()).map_or(&[][..], Vec::as_slice);
    let reason = match answers.iter().find_map(|answer| Opinion::read(answer)) {
        Some(Opinion { verdict: Rating::Safe, reason }) => {
            let _ = memory::remember(subject, &memory::grant(judged, call.recorded(text), Grantor::Model));
            return (Decision::Run, format!("the model found it safe: {reason}"));
        }
        Some(Opinion { verdict: Rating::Malicious, reason }) => {
            return block("model", format!("the model found it malicious: {reason}"), Remedy::Approval);
        }
        Some(Opinion { verdict: Rating::Suspicious, reason }) => format!("the model found it suspicious: {reason}"),
        None if answers.len() >= 2 => "the model gave no verdict".to_owned(),
        None => match reviewer::prompt(subject.to_string(), &call.tool, text, judged) {
            Some(prompt) => return (Decision::Consult(prompt), finding.reason.clone()),
            None => {
                return block(
                    "unread",
                    "it and its scripts are past the 200 KB that the model is shown".into(),
                    Remedy::Approval,
                );
            }
        },
    };
    if !call.can_ask {
        return block("nobody-to-ask", format!("{reason}; nobody is there to approve it"), Remedy::Approval);
    }
    let ticket =
        Ticket { subject: subject.to_string(), grant: memory::grant(judged, call.recorded(text), Grantor::Person) };
    (Decision::Ask { reason: excerpt(&reason), command: mask_all(text), ticket }, reason)
}
