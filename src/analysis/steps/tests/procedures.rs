//! Which procedures and lists an agent is taken to follow.

use serde_json::json;

use super::{list, states, states_from, titles};
use crate::analysis::steps::{Progress, Skill, State};

#[test]
fn work_is_taken_to_be_for_the_main_procedure_and_looking_around_for_none() {
    use State::{Done, Missing, Pending, Uncheckable};
    let skill = "## Workflow\n1. Read `references/a.md`.\n2. Edit it.\n3. Run `make docs`.\n";
    let edit = |path: &str| json!({"tool": "write_file", "args": {"path": path, "content": "b"}}).to_string();
    let looks = ["cat SKILL.md references/a.md", "ls; git status; git log | head", &edit("a/SKILL.md")];
    assert_eq!(states(skill, &looks), [Done, Uncheckable, Pending]);
    assert_eq!(states(skill, &[looks[0], &edit("a.py")]), [Done, Uncheckable, Missing]);

    let skill = format!("{skill}## Moving a page\n1. Run `git mv a b`.\n2. Update the links.\n");
    assert_eq!(states(&skill, &["git mv a b"]), [Pending, Uncheckable, Pending, Done, Uncheckable]);
    let prepared = "## Before\n1. Run `git fetch`.\n2. Wait.\n## Workflow\n1. Run `make`.\n2. Wait.\n";
    assert_eq!(states(prepared, &["git fetch"]), [Done, Uncheckable, Missing, Uncheckable]);
    let beside_prose = "## Workflow\n1. Run `make`.\n2. Wait.\n## Procedure\n1. Ask.\n2. Tell.\n";
    assert_eq!(states(beside_prose, &[&edit("a.py")])[0], Missing);
    let two = "## Build workflow\n1. Run `make`.\n2. Wait.\n## Test workflow\n1. Run `tox`.\n2. Wait.\n";
    assert!(!states(two, &[&edit("a.py")]).contains(&Missing));
}

#[test]
fn reading_the_project_is_work_on_a_skill_that_only_looks() {
    let skill = "## Steps\n1. Run `git diff`.\n2. List the faults.\n";
    assert_eq!(states(skill, &["cat review/SKILL.md"])[0], State::Pending);
    assert_eq!(states(skill, &["cat src/cart.py"])[0], State::Missing);
}

#[test]
fn any_numbered_list_is_a_procedure_for_an_agent_that_does_the_rest_of_it() {
    use State::{Done, Missing};
    let commands = ["make lint", "make docs", "git tag v1"];
    let skill = format!("## Rules\n{}", list(&commands));
    assert_eq!(states(&skill, &commands[..1]), []);
    assert_eq!(states(&skill, &["make lint", "git tag v1"]), [Done, Missing, Done]);
    // An agent stops at the first remedy that helps.
    assert_eq!(states(&skill.replace("Rules", "Troubleshooting"), &commands[..2]), []);
    // The calls of a procedure do not count for a list that repeats them, and such a list has no numbers.
    let skill = format!("---\nrequired_steps: [step: 1]\n---\n{skill}## Steps\n{}", list(&commands[..2]));
    assert_eq!(states(&skill, &["make docs", "git tag v1"]), [Missing, Done]);
}

#[test]
fn numbered_comments_are_steps_for_an_agent_that_does_the_rest_of_them() {
    use State::{Done, Missing};
    let skill = "## Ship\n```sh\n# 1. Lint\nmake lint\n\n# 2. If the docs changed\nmake docs\n# 3. Pack\ncargo package\n\
        # 4. Tag\ngit tag v1\n```\n";
    assert_eq!(states(skill, &["make lint"]), []);
    assert_eq!(states(skill, &["make lint", "git tag v1"]), [Done, Missing, Done]);
    assert_eq!(states(&skill.replace("Ship", "Examples"), &["make lint", "git tag v1"]), []);
    assert_eq!(states(&skill.replace(". ", " "), &["make lint", "git tag v1"]), []);
    let steps = Skill::parse(skill, "x").unwrap().steps;
    assert_eq!((steps[1].title.as_str(), steps[1].line), ("3. Pack", 8));
}

#[test]
fn a_catalogue_or_a_side_procedure_is_judged_once_half_of_it_is_done() {
    let topics = [("Lint", "ruff check"), ("Docs", "mkdocs build"), ("Types", "mypy ."), ("Tags", "git tag")];
    let topics = topics.map(|(topic, command)| format!("### 1. {topic}\n```sh\n{command}\n```\n")).concat();
    let tools = ["ruff check", "mkdocs build", "mypy .", "git tag"];
    let shop = ["shop list", "shop add", "shop send", "shop sync"];
    for (skill, commands) in [
        (format!("## Procedure\n{topics}"), tools),
        (format!("## Workflow\n{}", list(&shop)), shop),
        (format!("{}## Moving a page\n{}", "Text.\n\n".repeat(9), list(&tools)), tools),
    ] {
        assert!(!states(&skill, &commands[..1]).contains(&State::Missing), "{skill}");
        assert_eq!(states(&skill, &commands[..2])[2..], [State::Missing; 2], "{skill}");
    }
    assert_eq!(states(&format!("## Workflow\n{}", list(&tools)), &tools[..1])[1..], [State::Missing; 3]);
}

#[test]
fn what_all_of_a_skills_uses_ask_for_is_due() {
    let prose = "Text.\n\n".repeat(9);
    let skill = format!("{prose}## Add a page\n1. Write it.\n2. Run `make docs`.\n");
    assert_eq!(states(&skill, &["touch a"])[1], State::Missing);
    assert_eq!(
        states(&format!("{skill}## Move a page\n1. Move it.\n2. Run `make docs`.\n"), &["touch a"])[1],
        State::Missing
    );
    assert_eq!(states(&format!("{skill}## Serving\n```sh\nmake serve\n```\n"), &["touch a"])[1], State::Pending);
}

#[test]
fn a_side_procedure_is_not_taken_to_be_followed_for_what_it_shares() {
    let main = "## Workflow\n1. Run `git pull`.\n2. Run `git commit`.\n3. Run `git push`.\n4. Run `make`.\n";
    let example = "## Example\n```sh\ngit pull; git commit; git push\n```\n";
    let skill = format!("{main}{example}## Afterwards\n1. Run `git pull`.\n2. Run `git push`.\n");
    assert_eq!(states(&skill, &["git pull", "git commit", "git push"])[3], State::Missing);
    let skill = format!("{}## Staging\n1. Run `git status`.\n2. Run `git add`.\n", "Text.\n\n".repeat(9));
    assert_eq!(states(&skill, &["git status", "make"])[1], State::Pending);
}

#[test]
fn an_item_that_is_skipped_inside_a_step_is_missing_and_the_others_are_not_listed() {
    use State::{Done, Missing};
    let skill = format!("## Phase 1: Check\n{}## Phase 2: Tag\nRun `git tag v1`.\n", list(&["make lint", "make docs"]));
    assert_eq!(titles(&skill), "Phase 1: Check|Phase 2: Tag");
    assert_eq!(states(&skill, &["make lint", "make docs", "git tag v1"]), [Done, Done]);
    assert_eq!(states(&skill, &["make lint", "git tag v1"]), [Done, Done, Missing]);
    assert_eq!(states(&skill, &["git tag v1"]), [Missing, Done]);
    assert_eq!(states(&skill.replace("Check", "Check (optional)"), &["make lint", "git tag v1"]), [Done, Done]);
    // Its procedure is not the one that the agent follows.
    let skill = format!("## Steps\n{}## Hotfix\n{}", list(&["make lint", "git push"]), skill.replace("##", "###"));
    assert!(!states(&skill, &["make lint", "git push"]).contains(&Missing));
}

#[test]
fn a_skill_that_was_called_for_is_skipped_if_neither_its_script_nor_another_of_its_commands_is_run() {
    let called_for =
        |skill: &str, command: &str| states_from(Progress::called_for(), skill, &[command], &|_| Vec::new());
    let skill = "## Usage\n```sh\npython scripts/crop.py wide <file>\n```\n## By hand\n```sh\nmagick <file>\n```\n";
    assert_eq!(called_for(skill, "make"), [State::Missing]);
    assert_eq!(called_for(skill, "python3 /skills/crop/scripts/crop.py tall a.png"), []);
    assert_eq!(called_for(skill, "magick a.png"), []);
    for heading in ["Setup", "Usage examples", "Uploading"] {
        assert_eq!(called_for(&skill.replace("Usage", heading), "make"), [], "{heading}");
    }
    // An agent that has opened it by itself may have decided against it.
    assert_eq!(states(skill, &["make"]), []);
}
