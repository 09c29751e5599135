//! At a stop: whether the answer is held for a required step, or the agent is nudged about an inferred one.

use tracing::debug;

use super::open_steps::OpenSteps;
use super::project;
use super::session::{Loaded, Session};
use crate::agent::close::MOST_HOLDS;
use crate::agent::protocol::Event;
use crate::analysis::steps::{CheckResults, Evidence, Line, Stage, State};

/// The steps that the agent is asked for now. Unfinished work is spared the inferred ones, and never a required one.
pub fn hold_for(session: &mut Session, event: &Event, checks: &CheckResults, stage: Stage) -> Vec<OpenSteps> {
    let is_blocked = project::blocks_in(event.folder().as_deref());
    let mut open = Vec::new();
    for loaded in &mut session.skills {
        if loaded.is_reported {
            debug!("steps: no hold for {}, since the agent has done nothing after its last answer", loaded.name);
            continue;
        }
        loaded.is_finished = stage == Stage::Finished;
        let steps = ask_for_open_steps(loaded, checks, &is_blocked);
        if !steps.is_empty() {
            open.push(OpenSteps { skill: loaded.name.clone(), steps, fault: None });
        }
    }
    open
}

/// Picks the steps that the agent is asked for now, and notes that it has been.
fn ask_for_open_steps(loaded: &mut Loaded, checks: &CheckResults, is_blocked: &dyn Fn(&str) -> bool) -> Vec<Line> {
    let mut asked_for = Vec::new();
    for (number, line) in (1..).zip(loaded.checklist(checks).steps) {
        if !should_hold(loaded, &line) && !should_nudge(loaded, &line) {
            if matches!(line.state, State::Missing | State::Failed) {
                debug!("steps: step {number} of {} is {:?}, and is let go", loaded.name, line.state);
            }
            continue;
        }
        let mut commands = loaded.definition.steps[line.index].evidence.iter().filter_map(Evidence::as_command);
        if commands.any(|command| is_blocked(&command)) {
            debug!("steps: step {number} of {} is not asked for, since the guard would block it", loaded.name);
            continue;
        }
        if line.required {
            debug!("steps: hold for required step {number} of {}, which is {:?}", loaded.name, line.state);
        } else {
            debug!("steps: nudge for step {number} of {}, which is missing", loaded.name);
            loaded.nudged.push(line.index);
        }
        asked_for.push(line);
    }
    if asked_for.iter().any(|line| line.required) {
        loaded.holds += 1;
    }
    asked_for
}

/// A required step holds the answer until it is done, or the skill has used up its holds.
fn should_hold(loaded: &Loaded, line: &Line) -> bool {
    line.is_owed() && loaded.holds < MOST_HOLDS
}

/// An inferred step only advises, so the agent is told once in the session that it is missing.
fn should_nudge(loaded: &Loaded, line: &Line) -> bool {
    loaded.is_finished && !line.required && line.state == State::Missing && !loaded.nudged.contains(&line.index)
}
