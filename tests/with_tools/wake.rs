//! What `hook wake` decides, with these tests in the place of Hermes's gateway. tests/hermes has the real one.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::agent;
use crate::team::Team;
use crate::world::Shell;

struct Gateway {
    program: Child,
    tasks: Receiver<Value>,
}

impl Gateway {
    fn start(shell: &Shell) -> Self {
        let mut command = shell.with("GIT_SHADOW_WAKE_INTERVAL", "200ms").command("cd /; exec git-shadow hook wake");
        let mut program = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(program.stdout.take().unwrap()).lines();
        let (sender, tasks) = mpsc::channel();
        thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let gateway = Self { program, tasks };
        gateway.next("begin");
        gateway
    }

    #[track_caller]
    fn next(&self, kind: &str) -> Value {
        let task = self.tasks.recv_timeout(Duration::from_secs(120)).unwrap();
        assert_eq!(task["task"], kind, "{task}");
        task
    }

    /// The next task must be a turn on a message with this text.
    #[track_caller]
    fn turn(&self, text: &str) -> Value {
        let turn = self.next("turn");
        assert!(turn["prompt"].as_str().unwrap().contains(&format!("\n| {text}\n")), "{turn}");
        turn
    }

    fn answer(&mut self, turn: &Value, text: &str) {
        let report = json!({"report": "answered", "id": turn["id"], "said": {"text": text, "is_marked": false}});
        writeln!(self.program.stdin.as_mut().unwrap(), "{report}").unwrap();
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.program.kill().unwrap();
        self.program.wait().unwrap();
    }
}

#[test]
fn the_user_names_who_may_wake_the_agent() {
    let Team { dev, .. } = Team::new();
    dev.run("git shadow wake").exits(0).says("nobody may wake your agent");
    dev.run("git shadow wake allow bob eve").exits(2).says("no signer named `eve`");
    dev.run("git shadow wake announce telegram").exits(2).says("PLATFORM:ID");
    dev.run("git shadow wake deny bob").exits(2).says("nothing was changed");
    dev.run("git shadow wake allow bob").exits(0).says("its answers wait for you").says("start `hermes gateway`");
    dev.run("git shadow doctor").exits(1).says("it is on, but Hermes lacks the plugin");
    dev.ok("git shadow wake deny bob; test ! -e ~/.config/git-shadow/wake.json");

    dev.ok("git clone -q $W/server $W/other; git -C $W/other shadow wake allow bob; rm -rf $W/other");
    dev.run("git shadow wake").exits(1).says("the folder is gone").says("git shadow wake off");
    dev.ok("git shadow wake off $W/other");
    dev.run("git shadow wake").exits(0).says("nobody may wake your agent");
}

#[test]
fn a_key_that_the_policy_adds_later_starts_no_turn() {
    let team = Team::new();
    team.dev.ok("git shadow wake allow bob");
    team.dev.does(r#"edit "s|$(as bob git shadow key)|&\", \"$(as eve git shadow key)|"; save; approve; land"#);
    team.clone_for("eve", "eve").ok("git shadow send dev 'from the new key'");
    team.bob.ok("git shadow send dev 'from the old key'");
    let mut gateway = Gateway::start(&team.dev);
    let turn = gateway.turn("from the old key");
    team.dev.run("git shadow wake").exits(1).says("bob has a new key");
    team.dev.ok("git shadow wake allow bob");
    gateway.answer(&turn, "NO_REPLY");
    gateway.turn("from the new key");
    team.dev.run("git shadow wake").exits(0).omits("waits:");
}

#[test]
fn an_answer_that_the_remote_refuses_outlives_a_kill_and_goes_out_once() {
    let team = Team::new();
    team.dev
        .ok("git shadow wake allow bob --reply; git clone -q $W/server $W/two; git -C $W/two shadow wake allow bob");
    team.bob.ok("git shadow send dev first");
    let mut gateway = Gateway::start(&team.dev.with("SHADOWNET_CONNECT_URL", "nonsense"));
    let turn = gateway.turn("first");
    team.dev.ok("git -C $W/two shadow wake allow bob --reply");
    team.server.ok("git config receive.hideRefs refs/shadow");
    gateway.answer(&turn, "the answer");
    team.dev.wait_until("(git shadow wake || true) | grep 'did not take the message'");
    team.dev.run("git shadow wake").exits(1).says("SHADOWNET_CONNECT_URL: that is no connect URL");
    drop(gateway);

    // As if the kill had come just after the push, and bob had read the answer since.
    team.dev.ok("cp ~/.local/state/git-shadow/wake/journal.json $W/journal");
    team.server.ok("git config --unset receive.hideRefs");
    for next in ["second", "third"] {
        team.dev.ok("cp $W/journal ~/.local/state/git-shadow/wake/journal.json");
        team.bob.ok(&format!("git shadow send dev {next}"));
        let gateway = Gateway::start(&team.dev);
        let id = gateway.turn(next)["id"].as_str().unwrap().to_owned();
        team.dev.wait_until("! grep outgoing ~/.local/state/git-shadow/wake/journal.json");
        team.dev.ok(&format!("git shadow inbox {id}; git -C $W/two shadow inbox {id} || true"));
        let received = team.bob.run("git shadow inbox --all --json").json()["messages"].take();
        assert_eq!(received.as_array().unwrap().len(), 1);
        assert_eq!((&received[0]["text"], &received[0]["inReplyTo"]), (&json!("the answer"), &turn["id"]));
        team.bob.ok(&format!("git shadow inbox {}", received[0]["id"]));
    }
}

#[test]
fn a_message_whose_turn_is_cut_off_three_times_is_left_to_the_user() {
    let team = Team::new();
    team.dev.ok("git shadow wake allow bob");
    team.bob.ok("git shadow send dev deadly");
    for _ in 0..3 {
        Gateway::start(&team.dev).turn("deadly");
    }
    team.dev.ok("git shadow wake announce telegram:1");
    let news = Gateway::start(&team.dev).next("announce");
    assert!(news["text"].as_str().unwrap().contains("could not answer bob's message"), "{news}");
    assert_eq!(Gateway::start(&team.dev).next("announce"), news);
    team.dev.run("git shadow inbox").says("deadly");
}

#[test]
fn a_signer_starts_twenty_turns_in_an_hour() {
    let team = Team::new();
    team.dev.ok("git shadow wake allow bob dev");
    team.bob.ok("for n in $(seq 21); do git shadow send dev $n; done");
    team.dev.ok("git shadow send dev 'a later one'");
    let mut gateway = Gateway::start(&team.dev);
    for number in 1..=20 {
        let turn = gateway.turn(&number.to_string());
        gateway.answer(&turn, "NO_REPLY");
    }
    gateway.turn("a later one");
}

#[test]
fn no_turn_starts_without_the_close_gate_or_the_guard() {
    let team = Team::new();
    team.dev.ok("git shadow wake allow bob; echo nonsense >~/.config/git-shadow/guard.toml; mv .shadow.toml $W/policy");
    team.bob.ok("git shadow send dev hello");
    let gateway = Gateway::start(&team.dev);
    team.dev.wait_until("grep 'the close gate is off' ~/.local/state/git-shadow/wake/journal.json");
    team.dev.ok("mv $W/policy .shadow.toml");
    team.dev.wait_until("grep guard.toml ~/.local/state/git-shadow/wake/journal.json");
    team.dev.run("git shadow wake").exits(1).says("guard.toml");
    assert!(gateway.tasks.try_recv().is_err());
    team.dev.ok("rm ~/.config/git-shadow/guard.toml");
    gateway.turn("hello");
}

#[test]
fn such_a_turn_changes_only_its_working_tree_and_runs_only_what_a_person_has_approved() {
    let dev = Shell::with_check("true");
    dev.ok("git shadow guard mode off; ln -s ~ away; git shadow guard approve -- 'git push origin wip/a'");
    let here = dev.ok("pwd -P");
    let is_denied = |tool: &str, args: Value| {
        let event = json!({
            "event": "before_tool", "session": "s", "folders": [here], "woken_in": here,
            "tool": tool, "args": args, "can_ask": true, "can_consult": true,
        });
        let reply = agent::send(&dev, &event);
        assert!(reply["ask"].is_null() && reply["consult"].is_null(), "{reply}");
        reply["deny"].is_string()
    };
    for path in ["../outside", "~/note", "~root/note", "away/note", ".git/refs/remotes/origin/main", "a/../../b"] {
        assert!(is_denied("write_file", json!({"path": path, "content": "x"})), "{path}");
    }
    assert!(!is_denied("write_file", json!({"path": "src/new.py", "content": "x"})));
    assert!(is_denied("shadow_messages", json!({"action": "send", "to": "bob", "text": "x"})));
    assert!(is_denied("terminal", json!({"command": "git push origin wip/b"})));
    assert!(!is_denied("terminal", json!({"command": "git push origin wip/a"})));
}
