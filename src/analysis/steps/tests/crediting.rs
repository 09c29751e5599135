//! Which of several steps a call is credited to.

use super::states;
use crate::analysis::steps::State;

#[test]
fn an_optional_step_does_not_take_the_only_run_of_a_command() {
    let skill = "## Steps\n1. Run `shop add <url>`.\n2. If it is red, run `shop add red.json`.\n";
    assert_eq!(states(skill, &["shop add red.json"]), [State::Done, State::Optional]);
}

#[test]
fn a_step_that_is_left_behind_does_not_take_the_run_of_the_one_that_is_due() {
    let skill = "## Steps\n1. Run `shop --app a --all`.\n2. Run `make`.\n3. Run `shop --fast`.\n";
    assert_eq!(states(skill, &["shop --app a --all", "make", "shop --app a --fast"]), [State::Done; 3]);
}

#[test]
fn a_step_is_not_done_by_the_call_of_another() {
    let skill = "## Steps\n1. Run `git status`, then `make docs`. You can also run `git push`.\n2. Run `git push`.\n";
    assert_eq!(states(skill, &["git status", "git push"]), [State::Missing, State::Done]);
    let skill = "## Steps\n1. Run `make`.\n2. Run `git tag`.\n3. Run `make`.\n";
    assert_eq!(states(skill, &["git tag", "make"]), [State::Missing, State::Done, State::Done]);
    assert_eq!(states(skill, &["git tag", "make", "make"]), [State::Done; 3]);
    let skill = "## Steps\n1. Run `git push`.\n2. Run `git tag`, then run `git push`.\n";
    assert_eq!(states(skill, &["git tag", "git push"]), [State::Missing, State::Done]);
    let skill = "## Phase 1\nRun `shop.py cookies`.\n## Crawling a feed\n## Phase 1\nRun `shop.py crawl`.\n";
    assert_ne!(states(skill, &["./shop.py cookies"])[1], State::Done);
    let skill = "## Steps\n1. Run `pytest <file> -v`.\n2. Run `pytest -q`.\n";
    assert_eq!(states(skill, &["pytest -q a.py", "pytest -q"]), [State::Done, State::Done]);
}

#[test]
fn a_step_with_a_command_of_its_own_is_not_done_by_one_that_it_shares() {
    use State::{Done, Missing};
    let skill = "## Steps\n1. Run `make`.\n2. Run `make`, then run `git push`.\n";
    assert_eq!(states(skill, &["make", "make"]), [Done, Missing]);
    assert_eq!(states(skill, &["make", "git push"]), [Done, Done]);
    assert_eq!(states(&skill.replace(", then run", " or"), &["make", "make"]), [Done, Done]);
    // It takes one run of the shared command, and leaves the next to the other step.
    for front in ["", "---\nrequired_steps: [step: 2]\n---\n"] {
        let skill = format!("{front}## Steps\n1. Run `git diff`, then run `git log`.\n2. Run `git diff`.\n");
        assert_eq!(states(&skill, &["git diff", "git log"]), [Done, Missing]);
        assert_eq!(states(&skill, &["git diff", "git diff"]), [Missing, Done]);
    }
}

#[test]
fn an_unseen_subagent_may_have_done_any_step_unless_the_skill_says_what_to_delegate() {
    use State::{Missing, Uncheckable};
    let calls = ["touch a", r#"{"tool": "delegate_task"}"#];
    let skill = "## Steps\n1. Run `git fetch`.\n2. Run `make docs`.\n";
    assert_eq!(states(skill, &calls), [Uncheckable, Uncheckable]);
    assert_eq!(states(&skill.replace("2. Run", "2. Spawn a subagent and run"), &calls), [Missing, Uncheckable]);
}

#[test]
fn a_step_that_is_done_does_not_take_the_call_of_a_tool_that_an_open_one_waits_for() {
    let skill = "## Steps\n1. Call `web_search`.\n2. Call `web_search`. If it is late, run `git stash`.\n";
    assert_eq!(states(skill, &["git stash", r#"{"tool": "web_search"}"#]), [State::Done; 2]);
}
