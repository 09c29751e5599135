//! What a skill's words make a step of, and what they demand.

use super::{inferred, states, titles};
use crate::analysis::steps::{Skill, State};

#[test]
fn what_a_step_names_is_found_however_it_is_written() {
    for (step, command) in [
        ("Run `{baseDir}/scan.sh {{target}} [--deep]`.", "sh /skills/a/scan.sh app"),
        ("Run scripts/fetch.py, which lists them.", "uv run scripts/fetch.py"),
        ("Run `vulture`.", "vulture src"),
        ("**Lint**: `oxlint --deny-warnings`", "npx oxlint"),
        ("Read [the rules](docs/rules.md).", "sed -n 1,80p docs/rules.md"),
        ("Read `${SKILL_DIR}/docs/rules.md`.", "cat /skills/a/docs/{rules,terms}.md"),
        ("Read `SKILL_DIR/docs/rules.md`.", "cat /skills/a/docs/rules.md"),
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
        "Add the server:\n   ```yaml\n   mcp_servers:\n   ```",
        "Pay.\n   - For a web shop, hand the card to the user.\n   - For a till:\n     ```sh\n     curl till.invalid\n     ```",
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
fn the_last_item_of_a_list_has_the_bullets_under_it() {
    assert_eq!(states("## Steps\n1. Run `make`.\n2. Stop it\n- `docker compose down`\n", &["make"])[1], State::Missing);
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

#[test]
fn the_steps_of_a_phase_that_deals_with_failures_are_optional() {
    let skill = "## 1. Push it\nRun `git push`.\n## 2. Mend CI failures\n### Step 1\nRun `gh run view`.\n";
    assert_eq!(states(skill, &["git push"]), [State::Done, State::Optional]);
}
