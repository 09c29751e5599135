//! The state of each of a skill's steps, as data. The doc comments here feed schemas/steps.json.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whether each of the policy's checks holds or has failed, by its name. The others are left out.
pub type CheckResults = BTreeMap<String, bool>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Done,
    Failed,
    Missing,
    Pending,
    Optional,
    Uncheckable,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Checklist {
    pub skill: String,
    /// Of the steps that could be checked, the share that is done, in percent; null if none could be.
    pub score: Option<usize>,
    pub done: usize,
    /// The steps that are asked for, and can be told from tool calls, in the procedures that were begun.
    pub checked: usize,
    pub total: usize,
    pub steps: Vec<Line>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Line {
    /// Among the skill's steps, of which a checklist may leave some out.
    #[serde(skip)]
    pub index: usize,
    pub title: String,
    pub line: usize,
    /// Counted from 0; null for a step that only the front matter has.
    pub procedure: Option<usize>,
    pub state: State,
    /// The front matter requires it.
    pub required: bool,
    /// It counts in the score.
    pub checked: bool,
    /// Any one of these would show that it was done.
    pub evidence: Vec<String>,
}

impl Checklist {
    pub(super) fn new(skill: String, steps: Vec<Line>) -> Self {
        let checked = steps.iter().filter(|step| step.checked).count();
        let done = steps.iter().filter(|step| step.checked && step.state == State::Done).count();
        Self { skill, score: (100 * done).checked_div(checked), done, checked, total: steps.len(), steps }
    }

    /// Whether every step that could be checked is done. A skill that was never started is not complete.
    pub fn is_complete(&self) -> bool {
        let is_not_started = self.checked == 0 && self.steps.iter().any(|step| step.state == State::Pending);
        self.done == self.checked && !is_not_started
    }
}

impl Line {
    /// Whether the step is required and not done.
    pub fn is_owed(&self) -> bool {
        self.required && self.state != State::Done
    }
}
