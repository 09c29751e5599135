//! The close gate: an agent that has changed a repository with a policy ends its turn only with fresh receipts, or with
//! the user told that the work is unverified.
//!
//! It knows nothing of any one agent. An adapter reports a turn's events and carries out the decisions.

mod calls;
mod session;
mod watch;

use std::collections::BTreeSet;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use session::{Session, Turn};
pub use watch::{Drift, Shortfall};
use watch::{Mark, Watched};

/// For one turn, by all routes together.
pub const MOST_HOLDS: u32 = 3;

/// What `git shadow hook agent` reads.
#[derive(Deserialize, JsonSchema)]
pub struct Event {
    /// Policies stay pinned for as long as this stays the same.
    pub session: String,
    pub turn: String,
    /// When the turn began, in seconds since 1970.
    pub started: f64,
    /// The agent's folders, the current one first. The default is this process's.
    #[serde(default)]
    pub folders: Vec<PathBuf>,
    /// The `repositories` of the last reply.
    #[serde(default)]
    pub repositories: Vec<PathBuf>,
    /// Count what has changed since the last turn ended, because the agent's helpers were at work.
    #[serde(default)]
    pub continues: bool,
    #[serde(flatten)]
    pub moment: Moment,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Moment {
    /// A turn begins. With `greet`, the reply has a line of status for the agent.
    Start {
        #[serde(default)]
        greet: bool,
    },
    BeforeTool(Call),
    AfterTool(Call),
    /// The agent is about to give this answer, and can still be held.
    Stop {
        answer: String,
    },
    /// The turn is over.
    End {
        answer: String,
    },
}

#[derive(Deserialize, JsonSchema)]
pub struct Call {
    pub tool: String,
    #[serde(default)]
    pub args: serde_json::Value,
}

pub enum Decision {
    Nothing,
    /// Each repository, with what keeps it from being verified.
    Greet(Vec<(PathBuf, Option<Shortfall>)>),
    /// The call would close a task while these are unverified.
    Veto(Vec<Shortfall>),
    /// The call would close a task after doing other things, whose outcome cannot be known yet.
    VetoCompound,
    Hold(Vec<Shortfall>),
    Mark(Vec<Shortfall>),
    /// The work is verified, but this held answer was never given again.
    Restore(String),
}

/// Also returns the repositories that the turn is watching.
pub fn decide(event: &Event) -> Result<(Decision, Vec<PathBuf>)> {
    let named = match &event.moment {
        Moment::BeforeTool(call) | Moment::AfterTool(call) => calls::paths(call),
        _ => Vec::new(),
    };
    let mut tops: BTreeSet<_> = watch::gated_repositories(&event.folders, &named)
        .into_iter()
        .chain(event.repositories.iter().cloned())
        .collect();
    let Some(mut store) = session::Store::open(&event.session, !tops.is_empty())? else {
        return Ok((Decision::Nothing, Vec::new()));
    };
    let session = &mut store.session;
    tops.extend(session.pins.keys().cloned());
    // A worktree may be removed once its work is merged.
    tops.retain(|top| top.is_dir());

    let mut turn = session.take_turn(&event.turn, event.continues);
    let is_in_time = matches!(event.moment, Moment::Start { .. } | Moment::BeforeTool(_));
    for top in tops.iter().filter(|top| !turn.marks.contains_key(*top)).cloned().collect::<Vec<_>>() {
        let (mark, pin) = watch::first_sight(&top, (!is_in_time).then_some(event.started));
        let pinned = session.pins.entry(top.clone()).or_insert_with(|| pin.clone());
        // A policy that the agent wrote or mended binds it from the next turn on.
        pinned.policy = pinned.policy.take().or(pin.policy);
        turn.marks.insert(top, mark);
    }
    let decision = react(&event.moment, session, &mut turn, &tops);
    session.turns.push(turn);
    store.save()?;
    Ok((decision, tops.into_iter().collect()))
}

fn react(moment: &Moment, session: &mut Session, turn: &mut Turn, tops: &BTreeSet<PathBuf>) -> Decision {
    let look = || tops.iter().map(|top| Watched::now(top)).collect::<Vec<_>>();
    let shortfall = |now: &Watched| now.shortfall(&session.pins[&now.top], &turn.marks[&now.top]);
    let unverified = |watched: &[Watched], since: &dyn Fn(&PathBuf) -> Mark| -> Vec<Shortfall> {
        watched.iter().filter(|now| now.mark.differs_from(&since(&now.top))).filter_map(shortfall).collect()
    };
    let turn_start = |top: &PathBuf| turn.marks[top].clone();
    match moment {
        Moment::Start { greet: true } if !tops.is_empty() => {
            Decision::Greet(look().iter().map(|now| (now.top.clone(), shortfall(now))).collect())
        }
        Moment::Start { .. } | Moment::AfterTool(_) => Decision::Nothing,
        Moment::BeforeTool(call) => match calls::closing(call) {
            calls::Closing::No => Decision::Nothing,
            calls::Closing::GivesUp => {
                turn.holds = MOST_HOLDS;
                Decision::Nothing
            }
            // A task may take several turns, so all of the session's work counts.
            closing => match unverified(&look(), &|top| session.pins[top].origin.clone()) {
                shortfalls if !shortfalls.is_empty() => Decision::Veto(shortfalls),
                _ if closing == calls::Closing::AfterOtherCommands && !tops.is_empty() => Decision::VetoCompound,
                _ => Decision::Nothing,
            },
        },
        Moment::Stop { .. } if turn.holds >= MOST_HOLDS => Decision::Nothing,
        Moment::Stop { answer } => {
            let watched = look();
            let mut shortfalls = unverified(&watched, &turn_start);
            // Asking once to put a policy back is enough: the user may have wanted the change.
            shortfalls.retain(|found| found.can_be_mended(turn.holds == 0));
            if shortfalls.is_empty() {
                return Decision::Nothing;
            }
            turn.holds += 1;
            turn.held = Some((answer.clone(), watched.into_iter().map(|now| now.mark).collect()));
            Decision::Hold(shortfalls)
        }
        Moment::End { answer } => {
            let watched = look();
            let shortfalls = unverified(&watched, &turn_start);
            session.at_last_end = watched.iter().map(|now| (now.top.clone(), now.mark.clone())).collect();
            match turn.held.take() {
                _ if !shortfalls.is_empty() => Decision::Mark(shortfalls),
                // After a repair the held answer may no longer be true.
                Some((held, marks))
                    if marks.iter().eq(watched.iter().map(|now| &now.mark)) && !restates(answer, &held) =>
                {
                    Decision::Restore(held)
                }
                _ => Decision::Nothing,
            }
        }
    }
}

/// Whether most of the held answer's words are there again, or as much has been said in others.
fn restates(answer: &str, held: &str) -> bool {
    let words = |text: &str| -> BTreeSet<String> {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    let (new, old) = (words(answer), words(held));
    let shared = old.intersection(&new).count();
    shared * 2 >= old.len() || (shared * 4 >= old.len() && new.len() >= old.len() && old.len() >= 20)
}
