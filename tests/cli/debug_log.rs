//! `GIT_SHADOW_LOG=debug`.

use regex::Regex;

use crate::team::Team;
use crate::world::{Done, Shell};

/// The log has a line that is the time since the start and then this pattern.
#[track_caller]
fn assert_logs(done: &Done, pattern: &str) {
    let line = Regex::new(&format!(r"(?m)^(remote:)? *\d+\.\d+s {pattern} *$")).unwrap();
    assert!(line.is_match(&done.err), "expected {pattern:?} from {done}");
}

const TOOK: &str = r"took=[\d.]+[nµm]?s";

#[test]
fn the_log_shows_git_calls_and_decisions_and_leaves_the_answer_alone() {
    let Team { dev, .. } = Team::new();
    let plain = dev.run("git shadow status HEAD").exits(1);
    let logged = dev.run("GIT_SHADOW_LOG=debug git shadow status HEAD").exits(1);
    assert_eq!(plain.err, "");
    assert_eq!(logged.out, plain.out);

    assert_logs(&logged, "the authority is origin/main at [0-9a-f]{7}");
    assert_logs(&logged, &format!("check test on commit [0-9a-f]{{7}}: missing {TOOK}"));
    assert_logs(&logged, &format!("commit [0-9a-f]{{7}} is not verified {TOOK}"));
    let scanned = dev.run("GIT_SHADOW_LOG=debug git shadow status");
    assert_logs(&scanned, &format!(r"git .* status --porcelain=v2 .* \(exit status: 0\) {TOOK}"));
}

#[test]
fn the_log_shows_the_fate_of_each_pushed_ref() {
    let Team { dev, .. } = Team::new();
    let dev = dev.with("GIT_SHADOW_LOG", "debug");
    let refused = dev.run("git push origin HEAD:refs/heads/topic HEAD:refs/heads/wip/a").exits(1);
    assert_logs(&refused, "refs/heads/topic is refused: not verified");
    assert_logs(&refused, "refs/heads/wip/a needs no receipts: it is exempt");
    assert_logs(&refused, &format!(r"git ls-remote .* \(exit status: 0\) {TOOK}"));

    let accepted = dev.run("git shadow verify; git push --no-verify origin HEAD:refs/heads/wip/a").exits(0);
    assert_logs(&accepted, "refs/heads/wip/a is accepted");
}

#[test]
fn the_log_hides_a_password_in_a_url() {
    let shell = Shell::with_check("true");
    // Git refuses the protocol, so nothing is contacted.
    shell.ok("git config protocol.https.allow never");
    for password in ["hunter2", "it's a $ecret"] {
        let url = format!("https://me:{password}@forge.example/shop");
        let shell = shell.with("URL", &url).with("GIT_SHADOW_LOG", "debug");
        let done = shell.run("git config remote.origin.url \"$URL\"; git shadow sync").exits(2);
        assert_logs(&done, &format!(r"git ls-remote .*https://forge.example/shop.* \(exit status: 128\) {TOOK}"));
        done.omits("hunter2").omits("ecret");
    }
}

#[test]
fn a_wrong_level_only_warns() {
    let shell = Shell::with_check("true");
    let plain = shell.run("git shadow status").exits(1);
    let warned = shell.run("GIT_SHADOW_LOG=loud git shadow status").exits(1).omits("took=");
    assert_eq!(warned.out, plain.out);
    warned.says("warning: GIT_SHADOW_LOG is `loud`, which is no level");
}
