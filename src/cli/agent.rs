//! `hook agent`: the close gate's decisions, worded for the agent and for its user.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::output::{self, Page, Stream};
use super::{Answer, verdict};
use crate::close::{self, Decision, Drift, Event, Moment, Shortfall};
use crate::error::{Context, Result};
use crate::policy::FILE;
use crate::text::{self, shell_word};

/// What `git shadow hook agent` prints.
#[derive(Default, Serialize, JsonSchema)]
pub struct Reply {
    /// Of git-shadow.
    version: &'static str,
    /// Those that the turn is watching. Send them back with the next event.
    repositories: Vec<PathBuf>,
    /// For `start`: tell the agent this.
    context: Option<String>,
    /// For `before_tool`: refuse the call with this message.
    veto: Option<String>,
    /// For `stop`: keep the turn going, in either of two ways.
    hold: Option<Hold>,
    /// For `end`: the work is unverified, and the user must see this.
    notice: Option<String>,
    /// For `end`: give the user this answer in place of the agent's.
    answer: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Hold {
    /// Run this as the agent's own shell command.
    command: String,
    /// Or send the agent this.
    message: String,
}

const RESTATE: &str = "Then give your whole answer to the user again: they may not have seen it.";
const PUT_BACK: &str = "Put it back as it was. If the user asked for that change, leave it and tell them.";

pub fn after_held_run(passed: bool) -> &'static str {
    if passed {
        "[git-shadow] Your answer was held until these checks had run. Now give your whole answer to the user again: they may not have seen it."
    } else {
        "[git-shadow] Your answer is held, because your changes are not verified. Mend the cause without weakening tests or \
         the policy, or tell the user plainly what still fails. Then give your whole answer again: they may not have seen it."
    }
}

pub fn answer(input: &str) -> Result<Answer> {
    let event: Event = serde_json::from_str(input).context("cannot read the event")?;
    let (decision, repositories) = close::decide(&event)?;
    // An agent's login shell may have a PATH without this program.
    let program = shell_word(&std::env::current_exe().context("cannot find this program")?.to_string_lossy());
    let verify = |top: &Path| format!("{program} -C {} verify", shell_word(&top.to_string_lossy()));
    let for_agent = |found: &Shortfall| {
        let step = match found.drift {
            Some(Drift::ThisTurn) => PUT_BACK.to_owned(),
            _ if found.wants_run => format!("Run `{}`, and mend what fails.", verify(&found.top)),
            _ => "You cannot mend this: tell the user.".to_owned(),
        };
        format!("[git-shadow] Your changes are not verified.\n{}\n{step}", reasons(found).0)
    };
    let all = |shortfalls: &[Shortfall]| shortfalls.iter().map(for_agent).collect::<Vec<_>>().join("\n");

    let mut reply = Reply { version: env!("CARGO_PKG_VERSION"), repositories, ..Reply::default() };
    let said = if let Moment::End { answer } = &event.moment { answer.as_str() } else { "" };
    match decision {
        Decision::Nothing => {}
        Decision::Greet(found) => {
            let line = |(top, shortfall): &(PathBuf, Option<Shortfall>)| {
                let state = shortfall
                    .as_ref()
                    .map_or("verified".to_owned(), |found| format!("not verified ({})", in_brief(found)));
                format!(
                    "[git-shadow] {} is {state}. If you change it, run `{}` before you answer; see the skill git-shadow:close-gate.",
                    text::path(top),
                    verify(top)
                )
            };
            reply.context = Some(found.iter().map(line).collect::<Vec<_>>().join("\n"));
        }
        Decision::Veto(shortfalls) => {
            let way_out =
                "The task was not completed. Verify and retry this call, or call kanban_block with the reason.";
            reply.veto = Some(format!("{}\n{way_out}", all(&shortfalls)));
        }
        Decision::VetoCompound => {
            reply.veto = Some("[git-shadow] Nothing was run. Run the other commands first, verify, and then retry completing the task in a call of its own; or call kanban_block.".to_owned());
        }
        Decision::Hold(shortfalls) => {
            let command = |found: &Shortfall| match found.drift {
                Some(Drift::ThisTurn) => {
                    let note = format!(
                        "[git-shadow] Your answer is held. In {}, you changed {FILE}, which cannot verify your work. {PUT_BACK} {RESTATE}",
                        text::path(&found.top)
                    );
                    format!("echo {}", shell_word(&note))
                }
                _ => format!("{} --held", verify(&found.top)),
            };
            reply.hold = Some(Hold {
                command: shortfalls.iter().map(command).collect::<Vec<_>>().join("; "),
                message: format!("{}\n{RESTATE}", all(&shortfalls)),
            });
        }
        Decision::Mark(shortfalls) => {
            let for_user = |found: &Shortfall| {
                let (reasons, hints) = reasons(found);
                [reasons]
                    .into_iter()
                    .chain(hints.iter().map(|hint| format!("hint: {hint}")))
                    .collect::<Vec<_>>()
                    .join("\n")
            };
            let notice = format!(
                "git-shadow: this work is unverified.\n{}",
                shortfalls.iter().map(for_user).collect::<Vec<_>>().join("\n")
            );
            (reply.answer, reply.notice) = (Some(format!("{said}\n\n{notice}")), Some(notice));
        }
        Decision::Restore(held) => reply.answer = Some(format!("{held}\n\n{said}")),
    }
    output::json(&reply);
    Ok(Answer::Yes)
}

/// In the words of `status`, with its hints apart.
fn reasons(found: &Shortfall) -> (String, Vec<String>) {
    let mut page = Page::new(Stream::Out);
    let place = format!("In {}", text::path(&found.top));
    let report = found.report.as_ref().filter(|report| !report.verified);
    report.iter().for_each(|report| verdict::report(&mut page, report));
    let indent = if report.is_some() { "  " } else { "" };
    if found.drift.is_some() {
        page.line(&format!("{indent}{FILE} is not the policy that this session began with"));
        page.hint(format!("review the change to {FILE}; a new session takes it as it is"));
    }
    if let Some(error) = &found.error {
        page.line(&format!("{indent}{error}"));
        error.hints.iter().for_each(|hint| page.hint(hint));
    }
    let (lines, hints) = page.into_parts();
    (format!("{place}, {lines}"), hints)
}

fn in_brief(found: &Shortfall) -> String {
    let checks = found.report.iter().flat_map(|report| &report.trees).flat_map(|tree| &tree.checks);
    let states: Vec<_> =
        checks.map(|check| format!("{} {}", check.name, verdict::state(check.verdict.state).1)).collect();
    match &found.error {
        Some(error) => text::printable(&error.cause),
        None if states.is_empty() => format!("{FILE} is at fault"),
        None => text::some_of(&states),
    }
}
