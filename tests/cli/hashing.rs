//! The working tree's hash, with real git as the oracle.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::world::{COUNTED, Shell};

/// Few enough that steps meet, and both files and folders.
const PATHS: &[&str] = &[
    "a",
    "a/b",
    "a/b/c",
    "a.txt",
    "a-b",
    "d/e.txt",
    "d/f.log",
    "d/g/h",
    "' sp ace'",
    "$'new\\nline'",
    "$'\\xff\\xfe'",
    "./-dash",
    "'é/*'",
    "'q\"\\'",
    "':(top)x'",
];

fn step() -> impl Strategy<Value = String> {
    let on_path = [
        "put @ 'one\\n'",
        "put @ 'two\\n'",
        "put @ 'cr\\r\\nlf\\r\\n'",
        "put @ ''",
        "put @ '$Id: x $\\n'",
        "rm -rf @",
        "[ -L @ ] || [ ! -f @ ] || chmod +x @",
        "room @; ln -s d @",
        "room @; ln -s nowhere @",
        "git add -f -- @",
        "git add -N -- @",
        "git rm -qr --cached -- @",
        "git update-index --chmod=+x -- @",
        "git update-index --assume-unchanged -- @",
        "git update-index --skip-worktree -- @",
        "git mv -- @ moved",
    ];
    let alone = [
        "git add -A",
        "git add -A; git commit -qm x",
        "git commit -qm x",
        "printf '*.log\\na/\\n' >.gitignore",
        "echo a.txt >.git/info/exclude",
        "echo '* text=auto' >.gitattributes",
        "printf '*.txt text eol=crlf\\na ident\\nh filter=upper\\n' >.gitattributes",
        "git config core.autocrlf true",
        "git config core.fileMode false",
        "git config core.ignoreStat true",
        "git config core.symlinks false",
        "git config status.showUntrackedFiles no",
        "git config core.untrackedCache true; git status",
        "git update-index --split-index",
        "git update-index --index-version 4",
        "git sparse-checkout set --cone d",
        "git sparse-checkout set --cone --sparse-index a",
    ];
    let with_path = (prop::sample::select(on_path.to_vec()), prop::sample::select(PATHS))
        .prop_map(|(step, path)| step.replace('@', path));
    prop_oneof![2 => with_path, 1 => prop::sample::select(alone.to_vec()).prop_map(str::to_owned)]
}

const HELPERS: &str = r#"
export GIT_LITERAL_PATHSPECS=1
room() { local up=$1; while up=$(dirname -- "$up"); [ "$up" != . ]; do [ -d "$up" ] && [ ! -L "$up" ] || rm -f -- "$up"; done; rm -rf -- "$1"; mkdir -p -- "$(dirname -- "$1")"; }
put() { room "$1"; printf "$2" >"$1"; }
"#;

/// What `git add -A` records once no flag hides a file. Only a sparse checkout may leave files off the disk.
const ORACLE: &str = r#"
git ls-files -z >$W/paths
git update-index -z --no-assume-unchanged --stdin <$W/paths
[ "$(git config core.sparseCheckout)" = true ] || git update-index -z --no-skip-worktree --stdin <$W/paths
git -c core.ignoreStat=false add -A --sparse
git write-tree
"#;

#[test]
fn the_hash_is_what_git_would_commit() {
    let cases = std::env::var("PROPTEST_CASES").map_or(64, |cases| cases.parse().unwrap());
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&(any::<bool>(), prop::collection::vec(step(), 0..25)), |(born, mut steps)| {
        // Git 2.47 corrupts a sparse index that is split or has an intent-to-add entry.
        if steps.iter().any(|step| step.contains("--sparse-index")) {
            steps.retain(|step| !step.contains("add -N") && !step.contains("--split-index"));
        }
        let repo = Shell::repo();
        repo.write(".shadow.toml", "[checks.test]\nrun = 'true'\n");
        let start = if born { "put a/b 'one\\n'; put a.txt 'cr\\r\\n'; put d/e.txt 'one\\n'; put d/g/h 'one\\n'; git add -A; git commit -qm x" } else { "" };
        // A step may not apply.
        let steps: Vec<_> = steps.iter().map(|step| format!("({step}) >/dev/null 2>&1 || true")).collect();
        // Git judges files newer than the index by their content. Without that, the oracle would depend on the clock.
        let settle = "touch -c -t 200001010000 .git/index";
        repo.ok(&format!("{HELPERS}\ngit config filter.upper.clean 'tr a-z A-Z'\n{start}\n{}\n{settle}", steps.join("\n")));
        // Right after the index has changed, the working tree is scanned in another way. Half the cases wait.
        if steps.len() % 2 == 0 {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        let ours = repo.hash();
        let theirs = repo.ok(&ORACLE.replace("\ngit ", &format!("\n{settle}; git ")));
        prop_assert_eq!(ours, theirs);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn hashing_is_repeatable_and_writes_nothing_in_the_repository() {
    let repo = Shell::with_check("true");
    repo.ok("git update-index --split-index; printf '#!/bin/sh\\ntouch $W/fired' >.git/hooks/post-index-change; chmod +x .git/hooks/post-index-change");
    repo.ok("echo edit >>state; echo '# edit' >>.shadow.toml; echo TOKEN=hunter2 >secret");
    let before = repo.fingerprint(". $W/tmp");
    let first = repo.hash();
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_eq!(repo.hash(), first);
    assert_eq!(repo.fingerprint(". $W/tmp"), before);
    repo.ok("git shadow verify; test ! -e $W/fired");
    repo.run("git cat-file -e $(git hash-object secret)").exits(1);
}

#[test]
fn an_edit_that_a_flag_hides_from_git_changes_the_hash() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let repo = Shell::with_check(COUNTED);
        repo.ok(&format!("git shadow verify; git update-index {flag} state"));
        assert_eq!(repo.states(""), "passed");
        repo.ok("echo bad >state");
        assert_eq!(repo.states(""), "stale");
        repo.run("git shadow verify").exits(1);
    }
}

#[test]
fn a_quick_edit_of_the_same_size_is_seen() {
    let repo = Shell::with_check("true");
    for n in 0..5 {
        let staged = repo.ok(&format!("echo a{n} >state; git add state; git write-tree; echo b{n} >state"));
        assert_ne!(repo.hash(), staged);
    }
}

#[test]
fn a_sparse_checkout_is_verified_with_all_its_files() {
    let repo = Shell::with_check("test -f far/file");
    repo.ok("mkdir far near; echo 1 >far/file; echo 1 >near/file; git add .; git commit -qm more; git sparse-checkout set --sparse-index near");
    repo.ok("test ! -e far; echo 2 >near/file; git shadow verify");
}

#[test]
fn a_file_takes_the_place_of_a_folder_that_a_sparse_checkout_hides() {
    let repo = Shell::with_check("test -f far");
    repo.ok("mkdir far; touch far/file; git add .; git sparse-checkout set near; touch far; git shadow verify");
}

#[test]
fn trees_that_a_hash_cannot_describe_are_never_verified() {
    let submodule = "git init -q $W/lib; echo 1 >$W/lib/f; git -C $W/lib add f; git -C $W/lib commit -qm f; git submodule -q add $W/lib lib; git commit -qm lib; git shadow verify";
    let conflict = "git checkout -qb other; echo a >state; git commit -qam a; git checkout -q main; echo b >state; git commit -qam b; ! git merge other";
    for (setup, cause) in [
        (format!("{submodule}; echo 2 >lib/f"), "the submodule lib has uncommitted changes: f"),
        (
            format!("{submodule}; git config submodule.lib.ignore all; touch lib/new"),
            "the submodule lib has uncommitted changes: new",
        ),
        (
            format!("{submodule}; git -C lib update-index --assume-unchanged f; echo 2 >lib/f"),
            "the submodule lib has uncommitted changes: f",
        ),
        (conflict.to_owned(), "a merge conflict is unresolved in state"),
        ("git init -q tools/nested; touch tools/nested/f".to_owned(), "tools/nested/ is an untracked repository"),
        ("rm state; git init -q state; touch state/f".to_owned(), "state is an untracked repository"),
        (
            "dd if=/dev/null of=dump.bin bs=1048576 seek=101".to_owned(),
            "the untracked file dump.bin is larger than 100 MiB",
        ),
    ] {
        let repo = Shell::with_check("true");
        repo.ok(&setup);
        let before = repo.fingerprint(".git");
        for command in ["status", "verify"] {
            repo.run(&format!("git shadow {command}")).exits(2).says(cause).says("hint:");
        }
        assert_eq!(repo.fingerprint(".git"), before);
    }
}
