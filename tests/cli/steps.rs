//! A skill's steps against a trace.

use serde_json::{Value, json};

use crate::world::Shell;

const SKILL: &str = r#"---
name: ship
description: it has: a colon, which YAML would refuse
---
# Ship

## Setup

1. Install it with `brew install shipit`.
2. Run `shipit login`.

## Workflow

### Step 1: Learn the rules

Read `references/rules.md` first.

### Step 2: Test

```bash
# 1. This is a comment, not a step
pytest tests/test_<module>.py -q
```

Never run `git push --force` here.

### Step 3: Think

1. Consider the risks.
2. Consider the users.

### Step 4: Open the pull request

With gh:

```bash
gh pr create --title "<title>"
```

Or with curl:

```bash
curl -X POST https://api.example.invalid/repos/$OWNER/pulls
```

### Step 5 (optional): Announce it

Run `python3 scripts/announce.py 123`.

### Step 6: Record

```console
$ python scripts/record.py add --id 123
recorded
```

## Pitfalls

1. Run `git gc` rarely.
2. Check the logs.
"#;

pub fn skill(text: &str) -> Shell {
    let shell = Shell::with_check("grep -q good state");
    shell.write("../SKILL.md", text);
    shell
}

/// A command may end in `=> CODE`. One that starts with `{` is a whole call.
pub fn call(command: &str) -> Value {
    let (command, code) = command.split_once(" => ").unwrap_or((command, "0"));
    serde_json::from_str(command).unwrap_or_else(
        |_| json!({"tool": "terminal", "args": {"command": command}, "exit_code": code.parse::<i32>().unwrap()}),
    )
}

fn states(shell: &Shell, commands: &[&str], flags: &str) -> String {
    shell.write("../trace", &commands.iter().map(|command| call(command).to_string() + "\n").collect::<String>());
    let listed = shell.run(&format!("git shadow steps $W/SKILL.md --trace $W/trace --json {flags}")).json();
    listed["steps"].as_array().unwrap().iter().map(|step| step["state"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

const FAITHFUL: [&str; 4] = [
    "cat skill/references/rules.md",
    "cd app && python3 -m pytest -x",
    "timeout 9 gh pr create -f",
    "uv run python /a/record.py add --id 7",
];

#[test]
fn only_the_procedure_has_steps_and_the_score_says_how_many_were_checked() {
    let shell = skill(SKILL);
    assert_eq!(states(&shell, &FAITHFUL, "--finished"), "done done uncheckable done optional done");
    shell
        .run("git shadow steps $W --trace $W/trace")
        .exits(0)
        .says("ship: 100%, 4 of 4 done; 4 of 6 steps could be checked");
    shell
        .run("git shadow steps $W/SKILL.md")
        .exits(0)
        .says("4 of 6 steps can be checked")
        .omits("push")
        .omits("shipit")
        .omits("git gc");
    shell
        .run("git shadow steps $W/SKILL.md --trace /dev/null --finished")
        .says("has no tool calls")
        .exits(1)
        .says("not started")
        .omits("missing");
}

#[test]
fn a_step_is_missing_once_a_later_one_has_run_or_the_agent_has_finished() {
    let shell = skill(SKILL);
    assert_eq!(states(&shell, &FAITHFUL[..2], ""), "done done uncheckable pending optional pending");
    shell.run("git shadow steps $W/SKILL.md --trace $W/trace").exits(1);
    assert_eq!(states(&shell, &FAITHFUL[..2], "--finished"), "done done uncheckable missing optional missing");
    assert_eq!(states(&shell, &FAITHFUL[2..3], ""), "missing missing uncheckable done optional pending");
    assert_eq!(states(&shell, &["ls"], "--finished"), "missing missing uncheckable missing optional missing");
}

#[test]
fn naming_a_command_is_not_running_it() {
    let shell = skill(SKILL);
    let second = |command| states(&shell, &[command, FAITHFUL[2]], "").split(' ').nth(1).unwrap().to_owned();
    for command in [
        "echo pytest",
        "grep -r pytest .",
        "git commit -m 'pytest'",
        "cat <<E\npytest\nE",
        "pytest --help",
        "pytest => -1",
        "# pytest",
        "command -v pytest",
    ] {
        assert_eq!(second(command), "missing", "{command}");
    }
    for command in ["bash -lc 'pytest'", "CI=1 .venv/bin/pytest", "npm test", "out=$(pytest)", "pytest; false => 1"] {
        assert_eq!(second(command), "done", "{command}");
    }
    assert_eq!(second("pytest => 1"), "failed");
    assert!(states(&shell, &["pytest => 1", "pytest"], "").starts_with("missing done"));
    assert!(states(&shell, &["grep x references/rules.md", "pytest"], "").starts_with("missing"));
    for read in [
        r#"{"tool": "read_file", "args": {"path": "/s/references/rules.md"}}"#,
        r#"{"tool": "skill_view", "args": {"file_path": "references/rules.md"}}"#,
    ] {
        assert!(states(&shell, &[read], "").starts_with("done"));
    }
}

#[test]
fn work_that_went_to_an_unseen_subagent_is_uncheckable() {
    let (shell, delegate) = (skill(SKILL), r#"{"tool": "delegate_task"}"#);
    assert!(states(&shell, &[FAITHFUL[0], delegate], "--finished").starts_with("done uncheckable"));
    assert!(
        states(&shell, &[FAITHFUL[0], delegate, r#"{"tool": "todo", "subagent": true}"#], "--finished")
            .starts_with("done missing")
    );
}

#[test]
fn each_sequence_is_a_procedure_of_its_own() {
    let shell = skill(
        "## Review workflow\n1. Run `git diff`.\n2. Run `gh pr review`.\n\n## Release workflow\n1. Run `git diff`.\n\n```sh\ngit log\n```\n2. Run `git tag`.\n3. If asked, run `gh release create`.\n",
    );
    assert_eq!(states(&shell, &["git diff"], "--finished"), "done pending done pending optional");
    assert_eq!(states(&shell, &["gh pr review 7"], "--finished"), "missing done pending pending optional");
    skill("## Tips\n1. Run `git gc`.\n2. Run `git fsck`.\n").run("git shadow steps $W").says("no procedure found");
}

pub const REQUIRES: &str = "---\nrequired_steps:\n  - run: cargo clippy --all-targets\n  - {check: test, title: Prove it}\n  - step: 2\n---\n## Steps\n1. Run `git fetch`.\n2. Optionally run `git log`.\n";

#[test]
fn declared_steps_need_every_word_and_a_check_needs_its_receipt() {
    let shell = skill(REQUIRES);
    assert_eq!(
        states(&shell, &["cargo clippy", "true || cargo clippy --all-targets", "git shadow verify"], "--finished"),
        "missing missing missing missing"
    );
    shell.ok("git shadow verify");
    assert_eq!(
        states(&shell, &["cargo clippy -q --all-targets", "git fetch; git log"], "--finished"),
        "done done done done"
    );
    shell.run("echo bad >state; git shadow verify").exits(1);
    assert!(states(&shell, &[], "").ends_with("failed"));
}

#[test]
fn nothing_is_taken_on_trust_for_a_required_step() {
    let shell = skill(
        "---\ndescription: Use when: testing\nmetadata:\n  required_steps:\n  - run: cargo test -p <crate> a b\n  - step: 1\n  other: 1\n---\n## Steps\n- Run `pytest` and fix any failures.\n",
    );
    for (command, expected) in [
        ("if cargo +nightly test -p x a b; then pytest; fi", "pending done"),
        ("cargo test -p x a b; pytest; exit $? => 1", "failed failed"),
        ("cargo test -p x b a; npm test", "pending pending"),
        ("cargo test --no-run -p x a b; false && pytest; true", "pending pending"),
        (r#"{"tool": "terminal", "args": {"command": "pytest", "background": true}}"#, "pending pending"),
    ] {
        assert_eq!(states(&shell, &[command], ""), expected, "{command}");
    }
    shell.write("../SKILL.md", "---\nrequired_steps:\n  - run: make\n\n# Title\n");
    shell.run("git shadow steps $W").exits(2).says("outside the front matter");
}

#[test]
fn a_required_step_needs_each_of_its_commands_on_its_own_paths_and_run_to_the_end() {
    let shell = skill(
        "---\nrequired_steps: [step: 1, step: 2, step: 3, run: ./scripts/check.sh]\n---\n## Steps\n1. Run `pytest tests/slow -k sample`.\n\
        2. Run `git add -A`, then `git push`.\n3. Run `gh pr create` or `docker push`.\n4. Seed the data: `./seed.sh`\n",
    );
    for (command, expected) in [
        ("pytest tests/fast; git add .; other/check.sh", "missing done missing missing missing missing"),
        ("pytest tests/slow & git push; exit 0; scripts/check.sh", "missing missing missing missing done missing"),
        (
            "exec >log; pytest ./tests/slow/; docker push; cd scripts; sh check.sh",
            "done missing done missing missing done",
        ),
        ("git add -A && git push && ./seed.sh && /skills/a/scripts/check.sh", "missing done missing done done done"),
    ] {
        assert_eq!(states(&shell, &[command], "--finished"), expected, "{command}");
    }
    shell.run("git shadow steps $W --trace $W/trace --finished").says("(run `pytest tests/slow`)");
    shell.write(
        "../SKILL.md",
        "---\nrequired_steps: [run: ~/skills/a/scripts/x.py, run: .venv/bin/ruff, run: a/ci/x.sh]\n---\n",
    );
    assert_eq!(states(&shell, &["python /opt/scripts/x.py; ruff; b/ci/x.sh"], "--finished"), "done done missing");
}

#[test]
fn wording_decides_what_is_asked_of_the_agent() {
    let steps = [
        "When done, run `git push`.",
        "Run `pytest` to see if it passes.",
        "Do not forget to run `ruff check`.",
        "On failure, run `git reset`.",
        "Ask the user to run `gh auth login`.",
        "CI will then run `npm publish`.",
        "Run `make docs`. Skip this step if only code changed.",
    ];
    let others = "## Rollback\n1. Run `git revert`.\n2. Run `git push`.\n## Never do this\n1. Run `git push`.\n2. Run `git gc`.\n";
    let shell = skill(&format!("## Steps to publish release notes\n1. {}\n{others}", steps.join("\n1. ")));
    assert_eq!(
        states(&shell, &["git push"], "--finished"),
        "done missing missing optional uncheckable uncheckable optional"
    );
    shell.write("../SKILL.md", "# Release\n## 1. Build\n```sh\nmake all\n```\n## 2. Test\n```sh\nnpm run e2e\n```\n");
    assert_eq!(states(&shell, &["make clean all", "npm run lint"], "--finished"), "done missing");
}

#[test]
fn a_package_script_or_a_make_target_does_the_steps_whose_commands_it_runs() {
    let shell = skill("## Steps\n1. Run `ruff check`.\n2. Run `npx tsc`.\n3. Run `make docs`.\n4. Run `git tag`.\n");
    shell.write("Makefile", "check:\n\tpython -m ruff check .\ndocs:\n\tmkdocs build\n");
    shell.write("package.json", r#"{"scripts": {"types": "tsc --noEmit"}}"#);
    assert_eq!(
        states(&shell, &["make check", "npm run types", "mkdocs build"], "--finished"),
        "done done done missing"
    );
}

#[test]
fn bad_input_names_its_cause() {
    let shell = skill(&format!("\u{feff}{}", REQUIRES.replace('\n', "\r\n").replace(' ', "\u{a0}")));
    assert_eq!(states(&shell, &[], "--finished"), "pending missing missing missing");
    shell.run("echo '{}' | git shadow steps $W --trace -").exits(2).says("its format is not known");
    for (from, to, cause) in [
        ("run:", "rnu:", "unknown field `rnu`"),
        ("step: 2", "step: 9", "entry 3 names a step"),
        ("required_steps", "required-steps", "missing field"),
        ("cargo", "a && b", "one command"),
    ] {
        shell.write("../SKILL.md", &REQUIRES.replace(from, to));
        shell.run("git shadow steps $W").exits(2).says(cause);
    }
    shell.run("yes | head -c 2000000 >$W/SKILL.md || true; git shadow steps $W").exits(2).says("limit of 1 MiB");
    shell.run("printf '## Steps\\n1. Run \\033[2J\\n2. Run' >$W/SKILL.md; git shadow steps $W").exits(0).omits("\x1b");
}

#[test]
fn a_step_counts_whichever_tool_ran_it() {
    let shell = skill("---\nrequired_steps: [run: make, read: a.md]\n---\n");
    for (call, expected) in [
        (r#"{"tool": "Bash", "args": {"command": "make; cat a.md"}}"#, "done done"),
        (r#"{"tool": "box", "args": {"cmd": ["make", "-j2"]}, "exit_code": 0}"#, "done pending"),
        (r#"{"tool": "Read", "args": {"file_path": "/x/a.md"}}"#, "pending done"),
        (r#"{"tool": "Bash", "args": {"command": "make", "run_in_background": true}}"#, "pending pending"),
        (r#"{"tool": "save_snippet", "args": {"command": "make", "path": "a.md"}}"#, "pending pending"),
    ] {
        assert_eq!(states(&shell, &[call], ""), expected, "{call}");
    }
}
