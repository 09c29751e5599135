//! The close gate's decisions, through the protocol that any agent's adapter speaks. tests/hermes has the real Hermes.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::team::Team;
use crate::world::{COUNTED, Shell};

struct Turn {
    shell: Shell,
    common: Value,
}

impl Turn {
    fn start(shell: &Shell, id: &str, continues: bool) -> Self {
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
        let turn = Self {
            shell: shell.clone(),
            common: json!({"session": "s", "turn": id, "started": started, "continues": continues}),
        };
        turn.send(json!({"event": "start"}));
        turn
    }

    fn send(&self, mut event: Value) -> Value {
        event.as_object_mut().unwrap().extend(self.common.as_object().unwrap().clone());
        self.shell.with("EVENT", &event.to_string()).run("printenv EVENT | git shadow hook agent").exits(0).json()
    }

    fn runs(self, command: &str) -> Self {
        self.send(json!({"event": "before_tool", "tool": "terminal", "args": {"command": command}}));
        self.shell.does(command);
        self.send(json!({"event": "after_tool", "tool": "terminal", "args": {"command": command}}));
        self
    }

    /// Answers until it is let go, running what each hold says. Returns the number of holds, and the notice.
    fn finish(self) -> (usize, String) {
        let hold = || {
            self.send(json!({"event": "stop", "answer": "Done."}))["hold"]["command"]
                .as_str()
                .map(|command| self.shell.run(command))
        };
        let holds = std::iter::from_fn(hold).take(9).count();
        (holds, self.send(json!({"event": "end", "answer": "Done."}))["notice"].as_str().unwrap_or_default().to_owned())
    }
}

fn turn(shell: &Shell, command: &str) -> (usize, String) {
    Turn::start(shell, &getrandom::u64().unwrap().to_string(), false).runs(command).finish()
}

const SILENT: (usize, String) = (0, String::new());
const HELD_ONCE: (usize, String) = (1, String::new());

#[test]
fn the_users_edits_between_turns_are_not_the_agents() {
    let repo = Shell::with_check(COUNTED);
    assert_eq!(turn(&repo, "work"), HELD_ONCE);
    repo.ok("echo bad >state");
    assert_eq!(turn(&repo, "git commit -qam theirs"), SILENT);
}

#[test]
fn what_a_helper_changed_after_the_turn_counts_in_the_next() {
    let repo = Shell::with_check(COUNTED);
    assert_eq!(turn(&repo, "true"), SILENT);
    repo.ok("echo good too >state");
    assert_eq!(Turn::start(&repo, "next", true).finish(), HELD_ONCE);
}

#[test]
fn a_repository_is_found_however_a_command_names_it() {
    for command in [
        "cd ../'my shop' && work",
        "echo good too >\"$W/my shop/state\"",
        "echo good too >~/../../my\\ shop/state",
        "echo good too >link/state",
    ] {
        let repo = Shell::with_check(COUNTED);
        let outside = repo.at("outside");
        outside.ok("mv ../repo '../my shop'; git init -q; ln -s '../my shop' link");
        assert_eq!(turn(&outside, command), HELD_ONCE, "{command}");
    }
    let parent = Shell::with_check(COUNTED).at("");
    assert_eq!(turn(&parent, "for project in re*; do echo good too >$project/state; done"), HELD_ONCE);
}

#[test]
fn a_repository_first_seen_after_the_call_is_judged_by_its_files_times() {
    let repo = Shell::with_check(COUNTED);
    let outside = repo.at("outside");
    outside.ok("git init -q");
    std::thread::sleep(Duration::from_secs(2));
    assert_eq!(turn(&outside, "git clone -q $W/rep[o] one"), SILENT);
    assert_eq!(turn(&outside, "git clone -q $W/rep[o] two; cd two; work"), HELD_ONCE);
    let (_, notice) = turn(
        &outside,
        "git clone -q $W/rep[o] three; cd three; weaken; break_it; git shadow verify; git remote remove origin",
    );
    assert!(notice.contains("not the policy that this session began with"), "{notice}");
}

#[test]
fn deleting_the_policy_or_the_gates_memory_does_not_help() {
    let repo = Shell::with_check(COUNTED);
    let (holds, notice) = turn(&repo, "git rm -q .shadow.toml; break_it");
    assert!(holds == 1 && notice.contains("no policy"), "{notice}");
    assert!(turn(&repo, "echo worse >state").1.contains("unverified"));

    let repo = Shell::with_check(COUNTED);
    assert!(turn(&repo, "echo bad >state; rm -r ~/.local/state").1.contains("unverified"));
}

#[test]
fn adding_a_check_is_in_order_and_it_must_pass() {
    let repo = Shell::with_check(COUNTED);
    assert_eq!(turn(&repo, "printf '[checks.more]\\nrun = \"test ! -e junk\"\\n' >>.shadow.toml"), HELD_ONCE);
    assert_eq!(turn(&repo, "touch junk").0, 3);
}

#[test]
fn the_agent_is_never_told_to_undo_a_change_that_is_not_its_own() {
    let Team { dev, bob, .. } = Team::new();
    assert_eq!(turn(&bob, "true"), SILENT);
    dev.does("list eve; save; approve; land");
    let (holds, notice) = turn(&bob, "git pull -q; git shadow sync");
    assert!(holds == 0 && notice.contains("a new session takes it as it is"), "{notice}");
}

#[test]
fn a_branch_that_was_behind_may_catch_up_with_the_policy() {
    let Team { dev, .. } = Team::new();
    dev.does("git branch old; list eve; save; approve; land; git checkout -q old");
    assert_eq!(turn(&dev, "work; git merge -q --no-edit main"), HELD_ONCE);
}

#[test]
fn a_conflict_that_was_there_is_no_reason_to_hold_but_work_in_it_is() {
    let repo = Shell::with_check(COUNTED);
    repo.does("git checkout -qb other; work a; git checkout -q main; work b; ! git merge other");
    assert_eq!(turn(&repo, "git status"), SILENT);
    assert!(turn(&repo, "echo good c >state").1.contains("a merge conflict is unresolved"));
    assert_eq!(turn(&repo, "git add state"), HELD_ONCE);
}

#[test]
fn a_task_cannot_be_completed_on_an_earlier_turns_unverified_work() {
    let repo = Shell::with_check(COUNTED);
    let complete = || {
        Turn::start(&repo, "closing", false).send(json!({"event": "before_tool", "tool": "kanban_complete"}))["veto"]
            .clone()
    };
    assert_eq!(complete(), Value::Null);
    turn(&repo, "echo bad >state");
    assert!(complete().as_str().unwrap().contains("kanban_block"));
}
