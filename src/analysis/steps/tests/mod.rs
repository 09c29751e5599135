//! Skills and calls as tables.

mod crediting;
mod matching;
mod procedures;
mod wording;

use serde_json::json;

use super::{Call, CheckResults, Progress, Skill, Stage, State, Tasks};

/// A command in braces is a whole call.
fn states_from(mut progress: Progress, skill: &str, commands: &[&str], tasks: Tasks<'_>) -> Vec<State> {
    let mut skill = Skill::parse(skill, "x").unwrap();
    skill.add_commands_of_tasks(tasks);
    for command in commands {
        let by_shell = || json!({"tool": "terminal", "args": {"command": command}, "exit_code": 0});
        let call: Call = serde_json::from_value(serde_json::from_str(command).unwrap_or_else(|_| by_shell())).unwrap();
        progress.add(&skill, &call, &call.actions_with(tasks));
    }
    progress.checklist(&skill, Stage::Finished, &CheckResults::new()).steps.iter().map(|step| step.state).collect()
}

fn states(skill: &str, commands: &[&str]) -> Vec<State> {
    states_from(Progress::default(), skill, commands, &|_| Vec::new())
}

fn inferred(step: &str, command: &str) -> State {
    states(&format!("## Steps\n1. {step}\n2. Run `git tag v1`.\n"), &[command, "git tag v1"])[0]
}

fn required(run: &str, command: &str) -> State {
    states(&format!("---\nrequired_steps:\n  - run: {run}\n---\n"), &[command])[0]
}

fn titles(skill: &str) -> String {
    let skill = Skill::parse(skill, "x").unwrap();
    let steps = Progress::default().checklist(&skill, Stage::UnderWay, &CheckResults::new()).steps;
    steps.iter().map(|step| step.title.as_str()).collect::<Vec<_>>().join("|")
}

/// A numbered list with an item for each command.
fn list(commands: &[&str]) -> String {
    commands.iter().map(|command| format!("1. Run `{command}`.\n")).collect()
}
