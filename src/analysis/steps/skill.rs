//! A skill as its steps. These types are stored in private notes, so their keys must not change.

use std::collections::BTreeSet;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::command::{Command, Strictness};
use super::evidence::Evidence;
use super::tasks::{TASK_RUNNERS, Tasks, runs_of_task};
use crate::analysis::shell::is_like;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
    pub steps: Vec<Step>,
    /// The one that an agent is taken to follow if it works and shows no sign of another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub main_procedure: Option<usize>,
    /// Where there is none: a tentative one, whose only step is to use the skill's script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script_procedure: Option<usize>,
    /// The first words of the commands that it names anywhere, for programs that the shell's grammar does not know.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub subcommands: BTreeSet<Vec<String>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Step {
    /// Each sequence of a skill is judged by itself. A step that only the front matter has belongs to none.
    pub procedure: Option<usize>,
    pub title: String,
    /// Where it stands in the skill, counted from 1.
    pub line: usize,
    /// The front matter requires it, so it holds the close gate.
    pub is_declared: bool,
    pub is_optional: bool,
    /// The wording does not make its list a procedure, so it is a step only for an agent that does the rest of that list.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_tentative: bool,
    /// Its tools may be only functions in the project's code, until the agent calls those of another such step.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub may_name_code: bool,
    /// A tentative step that would only repeat or clutter the checklist, and so is shown only while it is missing.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_hidden: bool,
    /// For an item inside a step: the procedure of that step, which the agent must be following too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outer_procedure: Option<usize>,
    /// It speaks of handing work to a subagent.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub delegates: bool,
    /// Its command is meant to fail, as a new test is.
    pub may_fail: bool,
    /// Any one of these shows that it was done.
    #[serde(rename = "signs")]
    pub evidence: Vec<Evidence>,
    /// What it orders one after another, with no choice. If the step is required, so is each of these.
    #[serde(skip)]
    pub(super) series: Vec<Evidence>,
}

impl Skill {
    /// Where an inferred step names a task that is one command, that command will do as well.
    pub fn add_commands_of_tasks(&mut self, tasks: Tasks<'_>) {
        for step in self.steps.iter_mut().filter(|step| !step.is_declared) {
            let named = step.evidence.iter().filter(|each| each.program().is_some_and(|it| is_like(TASK_RUNNERS, it)));
            for task in named.filter_map(Evidence::as_command).collect::<Vec<_>>() {
                let inside: Vec<_> = runs_of_task(&task, tasks).iter().filter_map(Command::sample).collect();
                if let [only] = inside.as_slice() {
                    step.evidence.push(Evidence::Command(only.clone()));
                }
            }
        }
    }
}

impl Step {
    /// Whether the agent is expected to do it, and tool calls can show that it has.
    pub(super) fn is_expected(&self) -> bool {
        !self.is_optional && !self.evidence.is_empty()
    }

    /// Whether this part of its evidence is enough to show that it was done.
    pub(super) fn is_shown_by(&self, evidence: &Evidence) -> bool {
        self.is_declared || !matches!(evidence, Evidence::Command(command) if command.is_borrowed)
    }

    pub(super) fn strictness(&self) -> Strictness {
        if self.is_declared { Strictness::Required } else { Strictness::Inferred }
    }
}
