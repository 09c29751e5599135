//! What shows that a step was done, and whether an action of the agent's is that.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::call::Action;
use super::command::{Command, Strictness};
use crate::analysis::shell::is_like;
use crate::base::text::shell_word;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    Command(Command),
    /// A file that is read, by the end of its path.
    File(String),
    Tool(String),
    /// A check of the policy passes on the working tree.
    Check(String),
}

impl Evidence {
    /// `None` if the action is not this evidence. Otherwise, the higher the number, the closer the match.
    pub(super) fn closeness(&self, action: &Action, strictness: Strictness) -> Option<usize> {
        match (self, action) {
            (Self::Command(command), Action::Ran(run)) => command.closeness(run, strictness),
            (Self::File(end), Action::Read(path)) if Path::new(path).ends_with(end) => Some(0),
            (Self::File(end), Action::Read(path)) if strictness == Strictness::Inferred && may_be(path, end) => Some(0),
            (Self::Tool(tool), Action::Called(called)) if plain_tool_name(tool) == plain_tool_name(called) => Some(0),
            (Self::Tool(tool), Action::Called(called)) if strictness == Strictness::Inferred => {
                is_tool_of_a_server(tool, called).then_some(0)
            }
            // In "Run `list_issues`", what reads as a program may be a tool.
            (Self::Command(command), Action::Called(called)) if strictness == Strictness::Inferred => {
                (command.program().contains('_') && is_tool_of_a_server(command.program(), called)).then_some(0)
            }
            _ => None,
        }
    }

    /// Whether the skill names it outside its procedure too.
    pub(super) fn is_shared(&self) -> bool {
        matches!(self, Self::Command(command) if command.is_shared)
    }

    /// Whether it may come of merely looking at the skill and the project.
    pub(super) fn is_incidental(&self) -> bool {
        match self {
            Self::Command(command) => command.is_incidental(),
            Self::File(path) => is_like("{reference,references,assets,templates,examples}/*", path),
            Self::Tool(_) | Self::Check(_) => false,
        }
    }

    /// Whether both are the same but for a command's flags and values.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Command(one), Self::Command(other)) => one.is_same_kind(other),
            _ => self == other,
        }
    }

    pub(super) fn program(&self) -> Option<&str> {
        if let Self::Command(command) = self { Some(command.program()) } else { None }
    }

    /// A shell command that would give this evidence, near enough for the guard to judge.
    pub fn as_command(&self) -> Option<String> {
        match self {
            Self::Command(command) => Some(command.with_all_words()),
            Self::File(path) => Some(format!("cat {}", shell_word(path))),
            Self::Tool(_) | Self::Check(_) => None,
        }
    }

    /// What the agent is to do, such as "read docs/release.md".
    pub(super) fn describe(&self, strictness: Strictness) -> String {
        match self {
            Self::Command(command) => format!("run `{}`", command.with_needed_words(strictness)),
            Self::File(path) => format!("read {path}"),
            Self::Tool(tool) => format!("call {tool}"),
            Self::Check(name) => format!("pass the check `{name}` with `git shadow verify`"),
        }
    }
}

/// Whether a path, which may have wildcards or start in a deeper folder, agrees with this end as far as both go.
fn may_be(path: &str, end: &str) -> bool {
    let parts = path.rsplit('/').take_while(|part| !matches!(*part, "." | ".."));
    let mut pairs = parts.zip(end.rsplit('/')).peekable();
    pairs.peek().is_some() && pairs.all(|(pattern, name)| is_like(pattern, name))
}

/// Each agent puts a server's name before that of its tool in a way of its own.
fn is_tool_of_a_server(tool: &str, called: &str) -> bool {
    let own_name = tool.replace(':', "__").rsplit("__").next().unwrap_or(tool).replace('-', "_");
    format!("_{}", called.replace('-', "_")).ends_with(&format!("_{own_name}"))
}

/// Hermes may put `mcp_` before a tool's name, and has renamed three tools. Other agents have names of their own.
fn plain_tool_name(name: &str) -> &str {
    match name.trim_start_matches("mcp_").trim_start_matches('_') {
        "process_manage" => "process",
        "cronjob_manage" => "cronjob",
        "todo_list" => "todo",
        "WebSearch" | "websearch" | "google_web_search" => "web_search",
        "WebFetch" | "webfetch" | "web_fetch" => "web_extract",
        "Agent" | "Task" | "task" | "spawn_agent" | "invoke_agent" => "delegate_task",
        name => name,
    }
}
