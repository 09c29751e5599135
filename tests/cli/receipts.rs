//! The stored form: what other tools can read, and what does not count.

use time::Duration;

use crate::world::{COUNTED, Shell, check};

const READ_NOTE: &str = r#"
import base64, json, sys
envelope = json.loads(sys.stdin.read())
statement = json.loads(base64.b64decode(envelope["payload"], validate=True))
"#;

/// Runs Python on the receipt for HEAD's tree.
fn with_note(repo: &Shell, python: &str) -> String {
    let shell = repo.with("SCRIPT", &format!("{READ_NOTE}{python}"));
    shell.ok(&format!(
        "git notes --ref {} show HEAD^{{tree}} | python3 -c \"$SCRIPT\" \"$(git shadow key)\"",
        repo.notes_ref()
    ))
}

fn set_note(repo: &Shell, notes_ref: &str, note: &str) {
    repo.write("../note", note);
    repo.ok(&format!("git notes --ref {notes_ref} add -f -C $(git hash-object -w $W/note) HEAD^{{tree}}"));
}

#[test]
fn securesystemslib_verifies_what_stock_git_prints() {
    let repo = Shell::with_check("true");
    repo.ok("git shadow verify");
    let python = r#"
from cryptography.hazmat.primitives.serialization import load_ssh_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey
key = SSlibKey.from_crypto(load_ssh_public_key(sys.argv[1].encode()), keyid=envelope["signatures"][0]["keyid"])
Envelope.from_dict(envelope).verify([key], 1)
check = statement["predicate"]["configuration"][0]
print(statement["_type"], statement["predicateType"], statement["predicate"]["result"], check["name"], check["digest"]["sha256"])
print(statement["subject"][0]["digest"]["gitTree"])
"#;
    let digest =
        repo.ok("python3 -c 'import hashlib; print(hashlib.sha256(b\"{\\\"run\\\":\\\"true\\\"}\").hexdigest())'");
    let expected = format!(
        "https://in-toto.io/Statement/v1 https://in-toto.io/attestation/test-result/v0.1 PASSED test {digest}\n{}",
        repo.hash()
    );
    assert_eq!(with_note(&repo, python), expected);
}

#[test]
fn a_receipt_tells_nothing_of_the_machine() {
    let repo = Shell::with_policy(&(check("echo sesame-output") + "env = { A = 'sesame-value' }"));
    repo.ok("git shadow verify");
    let published = with_note(&repo, "print(statement)") + &repo.ok(&format!("git cat-file -p {}", repo.notes_ref()));
    for private in ["sesame", repo.top().to_str().unwrap(), &repo.ok("uname -n")] {
        assert!(private.len() < 4 || !published.contains(private), "{private} in {published}");
    }
}

#[test]
fn a_copied_or_edited_receipt_does_not_count() {
    let repo = Shell::with_check(COUNTED);
    let notes = repo.notes_ref();
    repo.ok("git shadow verify; echo bad >state; git commit -qam bad");
    repo.ok(&format!("git notes --ref {notes} copy HEAD~^{{tree}} HEAD^{{tree}}"));
    repo.run("git shadow status").exits(1).says("was signed for another tree");
    let retarget = format!("statement['subject'][0]['digest']['gitTree'] = '{}'\n", repo.hash());
    let edited = with_note(
        &repo,
        &(retarget
            + "envelope['payload'] = base64.b64encode(json.dumps(statement).encode()).decode()\nprint(json.dumps(envelope))"),
    );
    set_note(&repo, &notes, &edited);
    repo.run("git shadow status").exits(1).says("has a bad signature");
}

#[test]
fn a_strangers_line_does_not_count_by_lying_in_a_listed_keys_ref() {
    let repo = Shell::with_check("true");
    let stranger = repo.user("stranger");
    stranger.ok("git shadow verify");
    repo.ok(&format!("git update-ref {} {}", repo.notes_ref(), stranger.notes_ref()));
    assert_eq!(repo.states(""), "untrusted");
}

#[test]
fn junk_lines_are_skipped_and_other_spellings_are_read() {
    let repo = Shell::with_check("true");
    repo.ok("git shadow verify");
    let line = repo.receipts().remove(0);
    let respelled = "sig = envelope['signatures'][0]\nsig['sig'] = base64.urlsafe_b64encode(base64.b64decode(sig['sig'])).decode().rstrip('=')\n\
                     del sig['keyid']\nprint(json.dumps(envelope))";
    let junk = format!(
        "hello\n{{}}\n{}\n\0\u{1b}\n{}\n{}\n",
        &line[..line.len() / 2],
        "[".repeat(50_000),
        "x".repeat(100_000)
    );
    let good = with_note(&repo, respelled);
    set_note(&repo, &repo.notes_ref(), &junk);
    assert_eq!(repo.states(""), "missing");
    set_note(&repo, &repo.notes_ref(), &format!("{junk}{good}\r\n"));
    assert_eq!(repo.states(""), "passed");
    repo.run("git shadow show").exits(0).says("passed  dev on").says("6 lines skipped");
}

#[test]
fn notes_are_read_at_every_depth_and_gathered_on_the_next_write() {
    let repo = Shell::with_check("true");
    repo.ok("git shadow verify; git shadow verify --force; git shadow verify --force");
    let (tree, notes) = (repo.hash(), repo.notes_ref());
    let paths = [
        tree.clone(),
        format!("{}/{}", &tree[..2], &tree[2..]),
        format!("{}/{}/{}", &tree[..2], &tree[2..4], &tree[4..]),
    ];
    let shell = repo.with("GIT_INDEX_FILE", &format!("{}/index", repo.top().display()));
    for (path, line) in paths.iter().zip(repo.receipts()) {
        shell.ok(&format!(
            "git update-index --add --cacheinfo 100644,$(echo '{line}' | git hash-object -w --stdin),{path}"
        ));
    }
    shell.ok(&format!("git update-ref {notes} $(git commit-tree -m mixed $(git write-tree))"));
    assert_eq!(repo.ok("git shadow show | grep -c passed"), "3");
    repo.ok("git shadow verify --force");
    assert_eq!((repo.ok(&format!("git ls-tree -r --name-only {notes}")), repo.receipts().len()), (paths[1].clone(), 4));
}

#[test]
fn thirty_two_writers_at_once_keep_thirty_two_receipts() {
    let repo = Shell::with_check("true");
    repo.ok("for n in $(seq 32); do git shadow verify --force & pids=\"$pids $!\"; done; for pid in $pids; do wait $pid; done; git fsck");
    assert_eq!(repo.receipts().len(), 32);
}

#[test]
fn a_writer_that_loses_the_swap_keeps_the_winners_line() {
    let repo = Shell::with_check("true");
    // This git lets stock `git notes` in just before the first swap.
    let meddle = format!(
        "case \"$*\" in *update-ref*) [ -e $W/met ] || {{ touch $W/met; $REAL notes --ref {} add -m rival HEAD; }} ;; esac",
        repo.notes_ref()
    );
    repo.write("../bin/git", &format!("#!/bin/sh\n{meddle}\nexec $REAL \"$@\"\n"));
    repo.ok("chmod +x $W/bin/git; REAL=$(command -v git) PATH=$W/bin:$PATH git-shadow verify; git shadow status");
    assert_eq!(repo.receipts().len(), 2);
}

#[test]
fn a_lock_left_by_a_killed_git_does_not_need_removing_by_hand() {
    let repo = Shell::with_check("true");
    repo.ok(&format!("git shadow verify; touch .git/{}.lock; git shadow verify --force", repo.notes_ref()));
    assert_eq!(repo.receipts().len(), 2);
}

#[test]
fn a_clock_that_was_set_back_does_not_revive_a_pass() {
    let repo = Shell::with_check("false");
    repo.sign_by_hand(0, Duration::minutes(30));
    assert_eq!(repo.states(""), "passed");
    repo.run("git shadow verify --force").exits(1);
    assert_eq!(repo.states(""), "failed");
}

#[test]
fn a_pass_from_the_future_does_not_count_and_does_not_block_a_new_one() {
    let repo = Shell::with_check("true");
    repo.sign_by_hand(0, Duration::days(400));
    repo.run("git shadow status").exits(1).says("dated in the future");
    repo.ok("git shadow verify; git shadow status");
}
