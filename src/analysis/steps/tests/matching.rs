//! Which calls count for a command.

use super::{inferred, required, states, states_from};
use crate::analysis::shell::runs::runs;
use crate::analysis::steps::{Progress, State};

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
        ("search <title>", "scripts/films.sh search Dune"),
        ("list_issues <team>", r#"{"tool": "mcp__linear__list_issues"}"#),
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
    assert_eq!(states_from(Progress::default(), skill, &["make lint"], &tasks), [State::Done, State::Missing]);
    let skill = "---\nrequired_steps: [run: make lint]\n---\n## Steps\n1. Run `make lint`.\n";
    assert_eq!(states_from(Progress::default(), skill, &["ruff check ."], &tasks), [State::Done, State::Missing]);
}

#[test]
fn a_word_that_the_skill_uses_as_a_subcommand_is_no_sample_value() {
    let skill = "## Steps\n1. Run `shop list orders`.\n2. Run `shop tally`.\n## More\n```sh\nshop list carts\nshop health\n```\n";
    assert_eq!(states(skill, &["shop list carts", "shop health"]), [State::Missing; 2]);
    assert_eq!(states(skill, &["shop list refunds", "shop tally"]), [State::Done; 2]);
}
