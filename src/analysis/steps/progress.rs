//! Crediting tool calls to a skill's steps, and the state of each step that follows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Not, Range};
use std::{fmt, mem};

use serde::{Deserialize, Serialize};

use super::call::Action;
pub use super::call::Call;
pub use super::checklist::Checklist;
use super::checklist::{CheckResults, Line, State};
use super::evidence::Evidence;
use super::followed::Tallies;
use super::skill::{Skill, Step};
use crate::analysis::shell::runs::runs;

/// All that is kept of the calls since a skill was loaded.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    /// Whether the last attempt at a step succeeded, by the step's index.
    attempts: BTreeMap<usize, bool>,
    /// The procedures for which something was done that belongs to them alone.
    begun: BTreeSet<usize>,
    /// The borrowed commands that have taken their one call, each by the indexes of its step and its evidence.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    spent: BTreeSet<(usize, usize)>,
    /// Work went to a subagent, and none of its calls has been seen.
    is_delegated: bool,
    /// A subagent has made a call since the last one that delegated, which may end after its subagent's do.
    #[serde(default, skip_serializing_if = "Not::not")]
    has_seen_subagent: bool,
    /// The agent has done more than read the skill and look around.
    #[serde(default, skip_serializing_if = "Not::not")]
    has_worked: bool,
    /// The user has called for the skill, so the agent was not to decide against it.
    #[serde(default, skip_serializing_if = "Not::not")]
    is_called_for: bool,
}

/// A step that a call was credited to. It is displayed for the debug log.
pub struct Attempt {
    index: usize,
    succeeded: bool,
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "step {} {}", self.index + 1, if self.succeeded { "is done" } else { "has failed" })
    }
}

/// A step that an action matches.
struct Match<'a> {
    index: usize,
    step: &'a Step,
    /// The closest of the step's evidence.
    evidence: &'a Evidence,
    /// Its index in the step's evidence.
    position: usize,
    closeness: usize,
}

/// Which of several matching steps gets an action: the greatest, by these fields in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    closeness: usize,
    follows_last_attempt: bool,
    /// The last attempt was at this step, which has several commands.
    goes_on_with_step: bool,
    is_next_in_line: bool,
    is_repeat: bool,
    earliest: Reverse<usize>,
}

/// How far the agent says that it has come with a skill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    UnderWay,
    /// Steps that it never reached are missing.
    Finished,
}

impl Progress {
    /// For a skill that the user has called for. To answer without any of its steps is to skip them.
    pub fn called_for() -> Self {
        Self { has_worked: true, is_called_for: true, ..Self::default() }
    }

    /// Credits a call's actions to the steps that they do, and returns those. An action does one step of a procedure.
    pub fn add(&mut self, skill: &Skill, call: &Call, actions: &[Action]) -> Vec<Attempt> {
        let mut attempts = Vec::new();
        for action in actions {
            self.has_worked |=
                action.is_work() || call.delegates() || (action.reads_the_project() && only_looks(skill));
            let mut matches = matching_steps(skill, action);
            matches.retain(|found| !self.spent.contains(&(found.index, found.position)));
            let is_listed = |found: &&Match<'_>| found.step.procedure.is_some() && !found.step.is_tentative;
            let matches_in_procedures = matches.iter().filter(is_listed).count();
            for rivals in matches.chunk_by(are_in_one_procedure) {
                let Some(best) = self.best_of(skill, rivals) else { continue };
                if !best.step.is_shown_by(best.evidence) && !self.attempts.contains_key(&best.index) {
                    self.spent.insert((best.index, best.position));
                    continue;
                }
                let succeeded = self.counts_as_success(skill, best, call, action);
                self.attempts.insert(best.index, succeeded);
                attempts.push(Attempt { index: best.index, succeeded });

                if best.evidence.is_incidental() || best.step.is_tentative {
                    continue;
                }
                self.has_worked = true;
                let fits_no_other_procedure = rivals.len() == matches_in_procedures && !best.evidence.is_shared();
                if let Some(procedure) = best.step.procedure
                    && fits_no_other_procedure
                {
                    self.begun.insert(procedure);
                }
            }
        }
        if call.subagent {
            self.is_delegated = false;
            self.has_seen_subagent = true;
        } else if call.delegates() && !call.has_failed() {
            self.is_delegated = !mem::take(&mut self.has_seen_subagent) && attempts.is_empty();
        }
        attempts
    }

    /// Forgets the attempts at required steps, for a new task.
    pub fn forget_required(&mut self, skill: &Skill) {
        self.attempts.retain(|index, _| skill.steps.get(*index).is_some_and(|step| !step.is_declared));
    }

    /// An optional step does not take the run that an open one with the same command waits for. Nor does a step that the
    /// agent has left behind take it from the one that is due.
    fn best_of<'a>(&self, skill: &Skill, rivals: &'a [Match<'a>]) -> Option<&'a Match<'a>> {
        let best = rivals.iter().max_by_key(|found| self.rank(skill, found))?;
        let is_left_behind = self.is_done(best.index) && self.has_tried_later(skill, best.index);
        // A tool's name alone cannot tell which step it was called for.
        let is_tool_again = self.is_done(best.index) && matches!(best.evidence, Evidence::Tool(_));
        let waits = |other: &&Match<'_>| {
            let is_open = other.step.is_expected() && !self.is_done(other.index);
            let goes_first = best.step.is_optional
                || is_tool_again
                || (is_left_behind && self.rank(skill, other).follows_last_attempt);
            is_open && goes_first && other.evidence.is_like(best.evidence)
        };
        Some(rivals.iter().find(waits).unwrap_or(best))
    }

    fn rank(&self, skill: &Skill, found: &Match<'_>) -> Rank {
        let is_repeat = self.is_done(found.index);
        let is_open = !is_repeat && found.step.is_expected();
        let is_in_procedure = |index: &&usize| skill.steps[**index].procedure == found.step.procedure;
        let after_last_attempt = self.attempts.keys().rfind(is_in_procedure).map_or(0, |last| last + 1);
        let has_tried_all_from =
            |start: usize| is_open && start <= found.index && self.has_tried_all(skill, start..found.index);
        Rank {
            closeness: found.closeness,
            follows_last_attempt: has_tried_all_from(after_last_attempt),
            goes_on_with_step: found.index + 1 == after_last_attempt && found.step.evidence.len() > 1,
            is_next_in_line: has_tried_all_from(0),
            is_repeat,
            earliest: Reverse(found.index),
        }
    }

    fn counts_as_success(&self, skill: &Skill, found: &Match<'_>, call: &Call, action: &Action) -> bool {
        if found.step.may_fail {
            return true;
        }
        if found.step.is_declared {
            return !call.has_failed();
        }
        // A failure takes back a pass, unless a later step has been begun: then it is part of that work.
        !call.may_have_failed_in(action) || (self.is_done(found.index) && self.has_tried_later(skill, found.index))
    }

    fn is_done(&self, index: usize) -> bool {
        self.attempts.get(&index) == Some(&true)
    }

    /// Whether each expected step has been tried that is in the range, and in the procedure of the step after it.
    fn has_tried_all(&self, skill: &Skill, range: Range<usize>) -> bool {
        let procedure = skill.steps[range.end].procedure;
        range
            .filter(|index| skill.steps[*index].procedure == procedure && skill.steps[*index].is_expected())
            .all(|index| self.attempts.contains_key(&index))
    }

    /// Whether any step after this one in its procedure has been tried.
    fn has_tried_later(&self, skill: &Skill, index: usize) -> bool {
        let procedure = skill.steps[index].procedure;
        self.attempts.range(index + 1..).any(|(later, _)| skill.steps[*later].procedure == procedure)
    }

    pub fn checklist(&self, skill: &Skill, stage: Stage, checks: &CheckResults) -> Checklist {
        let followed = self.followed_procedures(skill, stage);
        let mut lines = Vec::new();
        for (index, step) in skill.steps.iter().enumerate() {
            let is_followed = step.procedure.is_some_and(|procedure| followed.contains(&procedure))
                && step.outer_procedure.is_none_or(|outer| followed.contains(&outer));
            if step.is_tentative && !is_followed {
                continue;
            }
            let applies = is_followed || step.is_declared;
            let is_skipped =
                (stage == Stage::Finished && applies) || (is_followed && self.has_tried_later(skill, index));
            let state = match self.state_by_evidence(skill, index, checks) {
                Some(state) => state,
                None if is_skipped => State::Missing,
                None => State::Pending,
            };
            if step.is_hidden && state != State::Missing {
                continue;
            }
            let telling = step.evidence.iter().filter(|each| step.is_shown_by(each));
            let mut evidence: Vec<_> = telling.map(|each| each.describe(step.strictness())).collect();
            evidence.dedup();
            lines.push(Line {
                index,
                title: step.title.clone(),
                line: step.line,
                procedure: step.procedure,
                state,
                required: step.is_declared,
                checked: applies && step.is_expected() && state != State::Uncheckable,
                evidence,
            });
        }
        Checklist::new(skill.name.clone(), lines)
    }

    /// `None` for a step that should have evidence and has none.
    fn state_by_evidence(&self, skill: &Skill, index: usize, checks: &CheckResults) -> Option<State> {
        let step = &skill.steps[index];
        let outcome = match step.evidence.first() {
            Some(Evidence::Check(name)) => checks.get(name),
            _ => self.attempts.get(&index),
        };
        if let Some(&succeeded) = outcome {
            return Some(if succeeded { State::Done } else { State::Failed });
        }
        if step.is_optional {
            return Some(State::Optional);
        }
        // Where the skill itself says what to delegate, that is what the subagent was for.
        let may_be_delegated = step.delegates || !skill.steps.iter().any(|other| other.delegates);
        let may_be_done_unseen = self.is_delegated && may_be_delegated && !step.is_declared;
        let may_be_code = step.may_name_code && !self.attempts.keys().any(|other| skill.steps[*other].may_name_code);
        if step.evidence.is_empty() || may_be_done_unseen || may_be_code {
            return Some(State::Uncheckable);
        }
        None
    }

    /// If nothing else tells, the work of an agent that has finished was for the main one.
    fn followed_procedures(&self, skill: &Skill, stage: Stage) -> BTreeSet<usize> {
        if !self.has_worked && self.begun.is_empty() && self.attempts.len() < 2 {
            return BTreeSet::new();
        }
        let tallies = Tallies::new(skill, &self.attempts, &self.begun);
        let mut followed = tallies.followed();
        if stage == Stage::Finished {
            followed.extend(tallies.main_if_due());
            if self.is_called_for {
                followed.extend(skill.script_procedure);
            }
        }
        followed
    }
}

/// Whether the main procedure asks only to look around, as a review does. To read is then to work on it.
fn only_looks(skill: &Skill) -> bool {
    let mut expected = skill.steps.iter().filter(|step| step.is_expected() && step.procedure == skill.main_procedure);
    let looks = |command: String| runs(&command).into_iter().all(|run| !Action::Ran(run).is_work());
    expected.all(|step| step.evidence.iter().filter_map(Evidence::as_command).any(looks))
}

fn matching_steps<'a>(skill: &'a Skill, action: &Action) -> Vec<Match<'a>> {
    let mut matches = Vec::new();
    for (index, step) in skill.steps.iter().enumerate() {
        let by_evidence = step.evidence.iter().enumerate().filter_map(|(position, evidence)| {
            let closeness = evidence.closeness(action, step.strictness())?;
            if let (Evidence::Command(command), Action::Ran(run)) = (evidence, action)
                && !step.is_declared
                && skill.subcommands.iter().any(|other| command.is_rather(other, &run.call))
            {
                return None;
            }
            Some(Match { index, step, evidence, position, closeness })
        });
        if let Some(closest) = by_evidence.max_by_key(|found| found.closeness) {
            matches.push(closest);
        }
    }
    matches
}

/// Steps that only the front matter has are in no procedure, so one action can do several of them.
fn are_in_one_procedure(one: &Match<'_>, other: &Match<'_>) -> bool {
    one.step.procedure.is_some() && one.step.procedure == other.step.procedure
}
