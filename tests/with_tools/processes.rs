//! A check's processes end with it, however it ends.

use crate::world::{Shell, check};

/// Starts children that ignore SIGTERM or leave the process group, and lists them all in `$W/pids`.
const BROOD: &str = "echo $$ >$W/pids; (trap '' TERM; exec sleep 600) & echo $! >>$W/pids\n\
    if [ $(uname) = Linux ]; then setsid sleep 600 & echo $! >>$W/pids; fi; sleep 0.2; touch $W/started";
const ALL_GONE: &str =
    "test -s $W/pids; for pid in $(cat $W/pids); do if kill -0 $pid 2>/dev/null; then exit 1; fi; done";

#[test]
fn a_timeout_ends_every_process_and_signs_nothing() {
    let repo = Shell::with_policy(&(check(&format!("trap 'exit 0' TERM; {BROOD}; wait")) + "timeout = '2s'"));
    repo.run("git shadow verify").exits(2).says("timed out after 2s");
    repo.ok(ALL_GONE);
    assert!(repo.receipts().is_empty());
}

#[test]
fn what_a_passing_check_leaves_running_is_ended() {
    let repo = Shell::with_check(BROOD);
    repo.ok("git shadow verify");
    repo.ok(ALL_GONE);
}

#[test]
fn a_signal_is_an_error_and_not_a_failure() {
    for (run, cause) in [
        ("kill -KILL $$", "killed by signal 9"),
        ("kill 0", "killed by signal 15"),
        ("sleep 1; kill -KILL $PPID; sleep 60", "was killed"),
    ] {
        let repo = Shell::with_check(run);
        repo.run("git shadow verify").exits(2).says(cause);
        assert!(repo.receipts().is_empty());
    }
}

#[test]
fn an_interrupt_or_a_kill_leaves_the_users_work_untouched() {
    for signal in ["INT", "KILL"] {
        let repo = Shell::with_check(&format!("test ! -e $W/started || exit 0; echo so far; {BROOD}; wait"));
        repo.ok("echo staged >state; git add state; echo unstaged >>state; echo intended >new; git add -N new; echo loose >untracked");
        let before = repo.fingerprint(".");
        let mut verify = repo.command("exec git-shadow verify >/dev/null 2>&1").spawn().unwrap();
        repo.wait_until("test -e $W/started");
        repo.ok(&format!("kill -{signal} {}", verify.id()));
        assert!(!verify.wait().unwrap().success());
        repo.wait_until(ALL_GONE);
        assert_eq!(repo.fingerprint("."), before);
        assert_eq!(repo.run("git shadow show --log").out.contains("so far"), signal == "INT");
        repo.ok("git shadow verify");
    }
}
