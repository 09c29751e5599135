//! Skills and calls as tables.

use serde_json::json;

use super::{Call, CheckResults, Progress, Skill, Stage, State, Tasks};
use crate::analysis::shell::runs::runs;

/// A command in braces is a whole call.
fn states_with(skill: &str, commands: &[&str], tasks: Tasks<'_>) -> Vec<State> {
    let mut skill = Skill::parse(skill, "x").unwrap();
    skill.add_commands_of_tasks(tasks);
    let mut progress = Progress::default();
    for command in commands {
        let by_shell = || json!({"tool": "terminal", "args": {"command": command}, "exit_code": 0});
        let call: Call = serde_json::from_value(serde_json::from_str(command).unwrap_or_else(|_| by_shell())).unwrap();
        progress.add(&skill, &call, &call.actions_with(tasks));
    }
    progress.checklist(&skill, Stage::Finished, &CheckResults::new()).steps.iter().map(|step| step.state).collect()
}

fn states(skill: &str, commands: &[&str]) -> Vec<State> {
    states_with(skill, commands, &|_| Vec::new())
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

#[test]
fn a_command_in_an_equivalent_form_does_even_a_required_step() {
    for (step, command) in [
        ("pytest", "python -m pytest"),
        ("pytest", "coverage run -m pytest"),
        ("pytest", "uv run --with x python3.12 -m pytest -q"),
        ("pytest", "mise exec -- poetry run py.test"),
        ("coverage run -m pytest", "python -m coverage run -m pytest"),
        ("mypy src", "python -m mypy ./src"),
        ("cargo clippy --all-targets --locked", "cargo clippy --locked --all-targets"),
        ("mypy src", "mypy /home/dev/shop/src"),
        ("flake8 src", "flake8 src/"),
        ("ruff check", "uvx --from ruff==0.9 ruff check ."),
        ("ruff check", "uv tool run ruff@latest check"),
        ("python scripts/check.py", "python3 -m scripts.check"),
        ("python -m scripts.check", "cd scripts && ./check.py"),
        ("python scripts/check.py <file>", "python3 scripts/check.py data.csv"),
        ("./scripts/check.sh", "bash /skills/a/scripts/check.sh"),
        ("node tools/gen.mjs", "bun run tools/gen.mjs"),
        ("npx eslint .", "pnpm exec eslint ."),
        ("npx prettier@3 --check", "node_modules/.bin/prettier --check ."),
        ("npx tsc", "bun x tsc"),
        ("npm test", "npm run test"),
        ("npm test", "yarn test"),
        ("npm run test", "pnpm t"),
        ("pnpm lint", "npm run-script lint"),
        ("npm run build", "yarn workspace web build"),
        ("npm run build", "bun run build"),
        ("pnpm build", "pnpm -w run build"),
        ("git checkout -b <name>", "git -C shop switch -c fix"),
        ("git diff --staged", "git --no-pager diff --cached"),
        ("git branch --show-current", "git rev-parse --abbrev-ref HEAD"),
        ("docker compose up -d", "docker-compose up -d"),
        ("docker build", "docker buildx build ."),
        ("composer run-script lint", "composer lint"),
        ("mvn verify", "./mvnw -q clean verify"),
        ("make test", "cd app && gmake -j4 test"),
        ("cargo test", "cargo t"),
        ("shop sync", "shop store=a sync"),
    ] {
        assert_eq!(required(step, command), State::Done, "{step}: {command}");
        let step = format!("Run `{step}`.");
        assert_eq!(inferred(&step, command), State::Done, "{step}: {command}");
        assert_eq!(inferred(&step, &format!("echo '{command}'")), State::Missing, "{step}: {command}");
    }
}

#[test]
fn a_likely_form_does_only_an_inferred_step() {
    for (step, command) in [
        ("python scripts/check.py your-project", "python3 scripts/check.py shop"),
        ("mypy src", "mypy ."),
        ("xcodebuild build", "xcodebuild -scheme App build"),
        ("pytest", "docker compose exec web python -m pytest"),
        ("curl https://api.example.invalid/tags", "gh api tags"),
        ("npx eslint .", "pnpm eslint ."),
        ("npm test", "bun test"),
        ("op signin", "tmux send-keys -t a 'op signin' Enter"),
        ("go vet", "go -C app vet ./..."),
        ("./gradlew lint", "gradle :app:lint"),
        ("pre-commit run", "python -m pre_commit run"),
        ("coverage run -m pytest", "pytest"),
        ("scripts/check.sh", "other/check.sh"),
    ] {
        assert_eq!(inferred(&format!("Run `{step}`."), command), State::Done, "{step}: {command}");
        assert_eq!(required(step, command), State::Missing, "{step}: {command}");
    }
}

#[test]
fn another_command_does_no_step() {
    for (step, command) in [
        ("python scripts/check.py", "python scripts/clean.py"),
        ("ruff check", "ruff format"),
        ("terraform plan", "terraform init"),
        ("just check", "just fmt"),
        ("git push", "git --no-pager stash push"),
        ("./gradlew lintDebug", "./gradlew assembleDebug"),
        ("shop auth login", "shop auth status"),
        ("mise run lint", "mise run docs"),
        ("npm run lint", "yarn build"),
        ("npm test", "test -f package.json"),
        ("npm run test:e2e", "npm test"),
        ("git worktree remove <path>", "git worktree add ../a"),
        ("git branch --show-current", "git rev-parse HEAD"),
        ("pytest", "coverage run -m pytest --collect-only"),
        ("./release.sh --dry-run", "./release.sh"),
    ] {
        assert_eq!(inferred(&format!("Run `{step}`."), command), State::Missing, "{step}: {command}");
        assert_eq!(required(step, command), State::Missing, "{step}: {command}");
    }
}

#[test]
fn a_task_and_its_command_stand_for_each_other_unless_the_step_is_required() {
    let tasks = |_: &str| runs("make lint; ruff check .").into_iter().map(|run| run.call).collect();
    let skill = "---\nrequired_steps: [run: ruff check]\n---\n## Steps\n1. Run `ruff check`.\n";
    assert_eq!(states_with(skill, &["make lint"], &tasks), [State::Done, State::Missing]);
    let skill = "---\nrequired_steps: [run: make lint]\n---\n## Steps\n1. Run `make lint`.\n";
    assert_eq!(states_with(skill, &["ruff check ."], &tasks), [State::Done, State::Missing]);
}

#[test]
fn what_a_step_names_is_found_however_it_is_written() {
    for (step, command) in [
        ("Run `{baseDir}/scan.sh {{target}} [--deep]`.", "sh /skills/a/scan.sh app"),
        ("Run scripts/fetch.py, which lists them.", "uv run scripts/fetch.py"),
        ("Run `vulture`.", "vulture src"),
        ("**Lint**: `oxlint --deny-warnings`", "npx oxlint"),
        ("Read [the rules](docs/rules.md).", "sed -n 1,80p docs/rules.md"),
        ("Read `${SKILL_DIR}/docs/rules.md`.", "cat /skills/a/docs/{rules,terms}.md"),
        ("Read `.github/CONTRIBUTING.md`.", "cd .github && head CONTRIBUTING.md"),
        ("Build it, which may take a while:\n   ```sh\n   make all\n   ```", "make all"),
        ("Test it.\n   - For Go: `go vet`\n   - For Rust: `cargo clippy`", "cargo clippy"),
        ("Push it. Never push if it is `main`.\n   ```sh\n   git push\n   ```", "git push"),
        ("Run `node pin.mjs --version 2 --ref a`.", "node pin.mjs --version 3 --ref b"),
        ("Run `git status`.", "git status -sb"),
        ("First, run `make docs`.", "make docs"),
        ("Run `pytest` (optionally with `-k`).", "pytest"),
        ("Add it: `pnpm add left-pad`", "pnpm add left-pad"),
        ("**Format**: `black`", "black ."),
        ("Read the template: `docs/page.md`", "cat docs/page.md"),
        ("Ask the MCP server with `ci_get_build`.", r#"{"tool": "mcp__ci__ci_get_build"}"#),
        ("Publish:\n   ```\n   CODE=$(cat code) && ./publish.sh\n   ```", "sh publish.sh"),
        ("Before you finish, check it with `git show --stat`.", "git show"),
        ("Smoke test. `/opt/bin/shop status`", "shop status"),
        ("Only after all checks pass:\n   ```sh\n   git push\n   ```", "git push"),
        ("Publish.\n   ```sh\n   shop build\n   shop serve  # Optional\n   ```", "shop build"),
        ("Commit.\n   ```sh\n   git commit -m \"Title\n\n   Body\"\n   ```", "git commit -m a"),
        ("Undo:\n   ```\n   bin/undo.sh --to <a> \\\n     [--hard] \\\n     [--all]\n   ```", "bin/undo.sh --to b"),
        ("Run the tests. For example:\n   ```sh\n   npm test\n   ```", "pytest"),
        ("Get the length → `ffprobe -v error a.mp4`", "ffprobe b.mp4"),
        ("Use `Notion:create-page` of the MCP server.", r#"{"tool": "mcp__notion__create-page"}"#),
        ("Build it: `forge build`", "forge build"),
        ("Sign in: `op signin`, and not `op account`.", "op signin"),
        ("Search for duplicates with `gh issue list`.", "gh issue list"),
        ("Find the version with `git tag` and ask if it is right.", "git tag"),
        ("Read the CHANGELOG.md to find the version.", "head CHANGELOG.md"),
        ("Read the log:\n   ```sh\n   cat docs/log.md\n   ```", "cat docs/log.md"),
        ("Install it:\n   ```sh\n   pip install shop\n   ```", "uv pip install shop"),
        ("Get the version with `node -p 1`.", "node -p 2"),
        ("Send it:\n   ```sh\n   echo a | ./send.sh\n   ```", "./send.sh a"),
        ("Get the notes:\n   ```sh\n   cat NEWS.md\n   ```", "head NEWS.md"),
        ("Read the report:\n   ```sh\n   out/report.json\n   ```", "cat out/report.json"),
        ("Read these files:\n   - `styles/root.scss`", "cat styles/root.scss"),
        ("Run `git log` (or a wider range if asked).", "git log"),
        ("Run `make docs` to build them — if it warns, say so.", "make docs"),
        ("Push it: `git push` (pull first if it is refused)", "git push"),
        ("Read `NEWS.md`, the audit if there is one, and the log.", "cat NEWS.md"),
        ("Take a screenshot (`mcp__ios__view`).", r#"{"tool": "mcp__ios__view"}"#),
        ("Add the key to the macOS keychain: `ssh-add -K key`", "ssh-add -K id"),
        ("Use the `WebFetch` tool to get the page.", r#"{"tool": "webfetch"}"#),
        ("Use `run_command(\"git log\")`.", "git log"),
        ("Call the `list_issues` MCP tool.", r#"{"tool": "mcp__linear__list_issues"}"#),
        ("List them:\n   ```\n   mcp__my-linear__list_issues with:\n   ```", r#"{"tool": "mcp_linear_list_issues"}"#),
        ("Commit.\n   ```sh\n   git commit\n   # Only if asked:\n   git push\n   ```", "git commit -m a"),
    ] {
        assert_eq!(inferred(step, command), State::Done, "{step}");
        assert_eq!(inferred(step, "ls"), State::Missing, "{step}");
    }
}

#[test]
fn what_is_only_described_or_offered_is_not_demanded() {
    for step in [
        "Wait. The script runs `make format` first.",
        "Use a scanner like `semgrep --sarif`.",
        "Run `git diff` or read the files.",
        "Check it.\n   - If it fails:\n     - Run `make clean`.",
        "Tell them:\n   > ```sh\n   > git push\n   > ```",
        "Write this file:\n   ```\n   npm run lint\n   ```",
        "Run the `audit` skill.",
        "Test files: such runners load them as a side effect of `npm test`.",
        "Add the import and call it from `tools.py`.",
        "Check the output:\n   - `./out/page.png`",
        "For an app, note that `npm start` is slow.",
        "Look for `task 12` in the messages.",
        "For a large change, read `docs/design.md`.",
        "Try it:\n   ```sh\n   /plugin list\n   ```",
        "Use `pnpm --silent` throughout.",
        "Open `http://localhost/index.html`.",
        "Names start with `use` (`useCart.ts`).",
        "Run the linter (`pnpm lint`, `eslint .`, etc.) if there is one.",
        "If the tests do not pass, run `make clean`.",
        "Run the linter. For example:\n   ```sh\n   eslint .\n   ```",
        "First run only: read `docs/setup.md`.",
        "Run `list` to see them.",
        "Run `npm install -g shop`.",
        "Ask the MCP server with `max_results`.",
        "Present the command to start it:\n   ```sh\n   make serve\n   ```",
        "Call `load_config` at the start.",
        "Install it. Check first that it is missing:\n   ```sh\n   pip install shop\n   ```",
        "Run all the gates when feasible:\n   - `make docs`",
        "Offer the next steps:\n   - Build it (`make all`)",
        "Run `make docs`, but only if they changed.",
        "Ask the MCP server, then use `read_file` to see the page.",
        "Map them:\n   ```\n   sidebars.js → docs.json\n   ```",
        "On macOS, run `brew bundle`.",
        "Use `import type` for types, and use `import json` for data.",
        "Clean up:\n   ```sh\n   [ -d a ] && git worktree remove a\n   ```",
        "Check:\n   ```sh\n   probe() { true; }\n   probe a\n   ```",
        "Report the link, `make check` result and so on.",
        "Wait for approval before pushing:\n   ```sh\n   git push\n   ```",
    ] {
        assert!(matches!(inferred(step, "ls"), State::Optional | State::Uncheckable), "{step}");
    }
}

#[test]
fn numbered_orders_are_steps_in_any_markup_and_numbered_tips_are_not() {
    let tips = "\n## Tips\n\n**1. Check the size**\n\nRun `git gc`.\n\n**2. Check the store**\n\nRun `git fsck`.\n";
    for (skill, expected) in [
        ("# Release\n\n**1. Run tests**\n\nRun `pytest`.\n\n**2. Tag it**\n", "1. Run tests|2. Tag it"),
        ("# Release\n\nStep 1: Tests\n\nStep 2: Tag\n", "Step 1: Tests|Step 2: Tag"),
        ("## For each issue\n### 1) Find it\n### 2) Fix it\n", "1) Find it|2) Fix it"),
        ("## Workflow\n### Build it\n### Test it\n", "Build it|Test it"),
        ("## Checklist\n- [ ] Build it\n- [ ] Test it\n", "Build it|Test it"),
        ("## Phase 1\n**Step 1** a\n\n**Step 2** b\n## Phase 2\n1. Run\n2. Run\n", "Step 1 a|Step 2 b|Phase 2"),
        ("# A\n1. Build\n2. Test\n## Workflow\n### Step 1\n### Step 2\n", "Step 1|Step 2"),
        ("## Phase A: Frame\n## Phase B: Report\n", "Phase A: Frame|Phase B: Report"),
        ("## Workflow\n```sh\n./ship.sh\n```\n", "Workflow"),
        ("## Before\n1. Build\n2. Test\n## Later\n3. Tag\n## Last\n4. Push\n5. Tell\n", "Build|Test|Tag|Push|Tell"),
        ("### Step 1\n## Style\n### Names\n### Step 2\n", "Step 1|Step 2"),
        ("## 1. Gates\n```sh\ngo vet\n```\n## 2. Chart\n```sh\nhelm lint\n```\n", "1. Gates|2. Chart"),
        ("## Step 1\n```md\n```sh\na\n```\n## Step 7\n```\n## Step 2\n", "Step 1|Step 2"),
        ("## Workflow\n```\n1. Look\n2. Mend\n```\n", "Look|Mend"),
        ("## How it works\n### Step 1\n### Step 2\n### Step 3\n", "Step 1|Step 2|Step 3"),
        ("## Setup steps\n1. Build\n2. Wait\n## Names\n- a\n- b\n- c\n- d\n", "Build|Wait"),
        ("## Setup steps\n1. Build\n2. Wait\n## Workflow\n1. Look\n2. Mend\n", "Look|Mend"),
        ("## Commands\n### 1) Initialize it\n### 2) Send it\n", "1) Initialize it|2) Send it"),
        ("## Use\nStep 1. Connect\n\nStep 2. Send\n", "Step 1. Connect|Step 2. Send"),
        ("## Workflow\n### When the user has tests\n1. Read them\n2. Write it\n", "Read them|Write it"),
        ("# Stage1 runner\nIt runs.\n", ""),
        ("## Capabilities\n1. Extract text\n2. Compare files\n", ""),
        ("## Your task\n1. Diff\n2. Verdict\n", "Diff|Verdict"),
        ("## Flow\n1. Run `make`.\n2. Tag\n## 1. Build\nRun `make`.\n## 2. Tag\n", "1. Build|2. Tag"),
        ("## Workflow\n1. Look\n2. Mend\n## Style\n1. Use tabs\n2. Write tests\n3. Add docs\n", "Look|Mend"),
        ("## Execution\nThe script handles:\n1. Drafts\n2. Commits\n", ""),
        ("## How it works\n1. Read the file\n2. Write the index\n", ""),
        ("## 1. Open it\n## 1b. Watch it\n", "1. Open it|1b. Watch it"),
        ("The bot will:\n1. Connect\n2. Reply\n", ""),
        ("## Common tasks\n### 1. Create a user\n### 2. Delete a user\n", ""),
        (
            "# A\n## 1. Tests\n1. Run `tox`.\n2. Wait\n## 2. Docs\n1. Run `make`.\n2. Wait\n",
            "Run `tox`.|Wait|Run `make`.|Wait",
        ),
        ("## Design\n**1. Speed**\n\n**2. Size**\n", ""),
    ] {
        assert_eq!(titles(&format!("{skill}{tips}")), expected, "{skill}");
    }
}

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
fn a_ban_in_a_list_does_not_hide_the_commands_after_it() {
    let skill =
        "## Step 1\n- No emoji\n\n```sh\ngit commit\n```\n## Step 2\n- Never do this:\n\n```sh\ngit push\n```\n";
    assert_eq!(states(skill, &["make"]), [State::Missing, State::Uncheckable]);
}

#[test]
fn setting_up_is_a_procedure_only_in_a_skill_that_is_mostly_about_it() {
    let setup = "## Setup\n1. Run `make`.\n2. Run `tox`.\n";
    assert_eq!(titles(setup), "Run `make`.|Run `tox`.");
    assert_eq!(titles(&format!("{setup}## Names\n- Short\n- Plain\n- English\n")), "");
}

/// A numbered list with an item for each command.
fn list(commands: &[&str]) -> String {
    commands.iter().map(|command| format!("1. Run `{command}`.\n")).collect()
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
fn a_name_is_a_tools_once_the_agent_calls_another_such() {
    use State::{Done, Missing, Uncheckable};
    let skill = "## Steps\n1. Call `list_pages`.\n2. Check them:\n   ```python\n   check_page(id=1)\n   ```\n";
    assert_eq!(states(skill, &["make"]), [Uncheckable, Uncheckable]);
    assert_eq!(states(skill, &[r#"{"tool": "mcp__wiki__list_pages"}"#]), [Done, Missing]);
    // It does no step that names a command.
    for step in ["Run `make`.", "If it is new, run `make`."] {
        let skill = format!("---\nrequired_steps: [step: 1]\n---\n## Steps\n1. Call `list_pages`.\n\n   {step}\n");
        assert_eq!(states(&skill, &[r#"{"tool": "list_pages"}"#]), [Missing], "{step}");
    }
}

#[test]
fn a_word_that_the_skill_uses_as_a_subcommand_is_no_sample_value() {
    let skill = "## Steps\n1. Run `shop list orders`.\n2. Run `shop tally`.\n## More\n```sh\nshop list carts\nshop health\n```\n";
    assert_eq!(states(skill, &["shop list carts", "shop health"]), [State::Missing; 2]);
    assert_eq!(states(skill, &["shop list refunds", "shop tally"]), [State::Done; 2]);
}

#[test]
fn a_file_that_two_steps_name_is_read_once() {
    let skill = "## Steps\n1. Read `NEWS.md`.\n2. Read `NEWS.md` and add an entry.\n";
    assert_eq!(states(skill, &["cat NEWS.md"]), [State::Done, State::Optional]);
}

#[test]
fn a_command_that_the_next_step_only_speaks_of_is_run_once() {
    let second = |step: &str| states(&format!("## Steps\n1. Run `git log`.\n2. {step}\n"), &["git log"])[1];
    assert_eq!(second("Take the author from `git log`."), State::Optional);
    assert_eq!(second("Run `git log` again."), State::Missing);
    let skill = "## Steps\n1. Run `npm run check`.\n2. Fix each fault of `npm run check`.\n";
    assert_eq!(states(skill, &["npm run check"])[1], State::Optional);
}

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
fn a_side_procedure_is_not_taken_to_be_followed_for_what_it_shares() {
    let main = "## Workflow\n1. Run `git pull`.\n2. Run `git commit`.\n3. Run `git push`.\n4. Run `make`.\n";
    let example = "## Example\n```sh\ngit pull; git commit; git push\n```\n";
    let skill = format!("{main}{example}## Afterwards\n1. Run `git pull`.\n2. Run `git push`.\n");
    assert_eq!(states(&skill, &["git pull", "git commit", "git push"])[3], State::Missing);
    let skill = format!("{}## Staging\n1. Run `git status`.\n2. Run `git add`.\n", "Text.\n\n".repeat(9));
    assert_eq!(states(&skill, &["git status", "make"])[1], State::Pending);
}

#[test]
fn the_last_item_of_a_list_has_the_bullets_under_it() {
    assert_eq!(states("## Steps\n1. Run `make`.\n2. Stop it\n- `docker compose down`\n", &["make"])[1], State::Missing);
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
fn lettered_headings_are_cases_unless_they_give_orders() {
    let skill = |title: &str| format!("## Steps\n### 1. Ask\n### 2a. Short form\n### 2b. {title}\nRun `make`.\n");
    assert_eq!(states(&skill("Long form"), &["tox"])[2], State::Optional);
    assert_eq!(states(&skill("Build it"), &["tox"])[2], State::Missing);
}

#[test]
fn fuzzed_skills_are_read_or_refused() {
    let samples = [
        "---\nname: a\nrequired_steps:\n  - run: make é\n  - step: 1\n---\n## Steps\n1. Run `git diff`.\n2. If so:\n```sh\n$ a <b> | c\n```",
        "# T\n### Step 1: é\n**Step 2** x\n```python\nterminal(command=\"a b\")\n```\n- [ ] Step 3: read `a/b.md`",
        "**1. Run a/b.py** [x](y.md)\n\n**2. Run** `git switch -c {a} [b]`\n- Run `uv tool run é@1`",
    ];
    crate::base::fuzz::run(&samples, |text| {
        assert!(Skill::parse(text, "x").map_or(true, |skill| skill.steps.iter().all(|step| step.line > 0)));
    });
}
