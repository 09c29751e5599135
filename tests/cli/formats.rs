//! What users have stored must open in every later version. Never rewrite a fixture: add one for each new format.

use crate::world::{PROJECT, Shell};

#[test]
fn format_1_is_read_and_extended() {
    let repo = Shell::new().with("FIXTURE", &format!("{PROJECT}/tests/fixtures/format-1"));
    repo.ok("git init -q -b other; git fetch -q \"$FIXTURE\"/repository.bundle 'refs/*:refs/*'; git checkout -q main");
    assert_eq!(repo.receipts().len(), 9);
    for (branch, states, code) in [
        ("main", "passed passed", 0),
        ("failed", "failed passed", 1),
        ("approved", "passed passed", 0),
        ("unapproved", "passed passed", 1),
    ] {
        assert_eq!(repo.states(&format!("{branch} --base main")), states, "{branch}");
        repo.run(&format!("git shadow status {branch} --base main")).exits(code).omits("a receipt here");
    }

    repo.ok("mkdir -p ~/.config/git-shadow; cp \"$FIXTURE\"/test-only.key ~/.config/git-shadow/signing.key; git shadow verify --force");
    repo.run("git shadow show").says("dev on").omits("not listed").omits("another definition");
    repo.ok("git init -q --bare $W/server; git -C $W/server shadow install --server; git shadow sync $W/server");
    assert_eq!(repo.at("server").receipts().len(), 11);
}

#[test]
fn a_loop_in_format_1_stays_proven() {
    let repo = Shell::new().with("FIXTURE", &format!("{PROJECT}/tests/fixtures/format-1"));
    repo.ok("git init -q -b other; git fetch -q \"$FIXTURE\"/loop.bundle 'refs/*:refs/*'; git checkout -q main");
    repo.ok("mkdir .hermes-loop; echo '*' >.hermes-loop/.gitignore; cp \"$FIXTURE\"/LOOP.md .hermes-loop");
    assert_eq!(repo.run("git shadow loop check --json").json()["proven"], true);
    repo.write("state", "good enough\n");
    assert_eq!(repo.run("git shadow loop check --json").json()["proven"], false);
}
