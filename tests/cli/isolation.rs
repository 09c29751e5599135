//! Nothing of the author's working tree or shell takes part in a check, and nothing of the check reaches back.

use crate::world::{Shell, check};

#[test]
fn an_ignored_file_is_missing_as_in_a_fresh_clone() {
    for list in [".gitignore", ".git/info/exclude"] {
        let repo = Shell::with_check("cat local.cfg");
        repo.ok(&format!("echo local.cfg >{list}; touch local.cfg"));
        repo.run("git shadow verify").exits(1).says("copy = [\"local.cfg\"]");
    }
}

#[test]
fn a_variable_of_the_authors_shell_is_unseen_until_it_is_declared() {
    let run = check("test \"$DATABASE_URL\" = here");
    let repo = Shell::with_policy(&run).with("DATABASE_URL", "here");
    repo.run("git shadow verify").exits(1).says("pass_env = [\"DATABASE_URL\"]");
    repo.ok("git -c shadow.passEnv='OTHER DATABASE_URL' shadow verify");
    repo.policy(&(run + "pass_env = ['DATABASE_*']"));
    repo.ok("git shadow verify");
}

#[test]
fn the_environment_is_an_allowlist() {
    let repo = Shell::with_check("env >$W/env; cat >$W/stdin");
    repo.ok("mkdir -p .venv/bin; ln -s $PWD/.venv/bin $W/sneaky");
    let steering = "CARGO_TARGET_DIR=x SSH_AUTH_SOCK=x RUSTFLAGS=x GOFLAGS=x NODE_OPTIONS=x PYTEST_ADDOPTS=x VIRTUAL_ENV=x npm_config_ignore_scripts=x";
    repo.ok(&format!("echo typed | {steering} https_proxy=kept PYTHONPATH=$PWD PATH=$PWD/.venv/bin:$W/sneaky:bin:$PATH git shadow verify"));
    let seen = repo.read("../env");
    assert!(
        seen.contains("https_proxy=kept")
            && !seen.contains("=x\n")
            && !seen.replace("GIT_TRACE2_", "").contains("GIT_"),
        "{seen}"
    );
    assert!(
        !seen.contains(&format!("{}/", repo.dir.display())) && !seen.contains("sneaky") && !seen.contains(":bin:"),
        "{seen}"
    );
    assert_eq!(repo.read("../stdin"), "");
}

#[test]
fn a_failure_inside_a_pipe_or_a_list_fails() {
    for run in ["false | tee log", "false; true"] {
        Shell::with_check(run).run("git shadow verify").exits(1);
    }
}

#[test]
fn a_check_that_changes_tracked_files_signs_nothing() {
    for run in [
        "echo more >>state",
        "echo evil >state",
        "rm state",
        "chmod +x state",
        "git update-index --assume-unchanged state; echo evil >state",
        "echo evil >state; git commit -qam x; rm -rf .git",
    ] {
        let repo = Shell::with_check(run);
        repo.run("git shadow verify").exits(2).says("changed tracked files: state").says("nothing was signed");
        assert_eq!((repo.receipts().len(), repo.read("state").as_str()), (0, "good\n"));
    }
    Shell::with_check("touch state; cp state copy; mv copy state").ok("git shadow verify");
}

#[test]
fn setup_cannot_change_tracked_files_for_the_command_to_put_back() {
    let repo = Shell::with_policy(&(check("grep -q fixed state; git checkout state") + "setup = 'echo fixed >state'"));
    repo.run("git shadow verify").exits(2).says("setup changed tracked files: state");
}

#[test]
fn an_edit_during_a_run_is_not_what_gets_signed() {
    let repo = Shell::with_check("touch $W/started; until [ -e $W/edited ]; do sleep 0.05; done; grep -q good state");
    repo.ok("echo good enough >state");
    let start = repo.hash();
    repo.ok(
        "git shadow verify & until [ -e $W/started ]; do sleep 0.05; done; echo bad >state; touch $W/edited; wait $!",
    );
    assert_eq!(repo.states(""), "stale");
    repo.ok("echo good enough >state");
    assert_eq!((repo.hash(), repo.states("").as_str()), (start, "passed"));
}

#[test]
fn a_checks_scratch_repository_leaves_the_real_one_alone_under_a_hook() {
    let run = "cd $(mktemp -d); git init -q; touch f; git add f; git commit -qm scratch; git config core.bare true";
    let repo = Shell::with_policy(&(check(run) + "pass_env = ['*']"));
    repo.ok("git worktree add -q $W/linked; git init -q --bare $W/server; printf '#!/bin/sh\\ngit shadow verify' >.git/hooks/pre-push; chmod +x .git/hooks/pre-push");
    let state = || repo.fingerprint(".git/config .git/index .git/worktrees/linked/index .git/refs/heads");
    let before = state();
    repo.at("linked").run("git push $W/server HEAD:refs/heads/x").exits(0).says("is verified");
    assert_eq!(state(), before);
}

#[test]
fn a_check_may_call_git_and_sees_only_the_tree() {
    let repo = Shell::with_check(
        "test -z \"$(git status --porcelain)\"; git grep -q new; test $(git rev-list --all --count) = 1; git rev-parse HEAD^{tree} >$W/tree; git tag left-behind",
    );
    repo.ok("git tag v1; echo new >untracked; git shadow verify; git shadow verify --force");
    assert_eq!(repo.read("../tree").trim(), repo.hash());
    assert_eq!(repo.ok("git tag"), "v1");
}

#[test]
fn the_users_git_configuration_does_not_alter_the_checkout() {
    let repo = Shell::with_check("test $(wc -c <state) = 5");
    repo.ok("git config --global core.autocrlf true; mkdir -p ~/.config/git; echo '* text eol=crlf' >~/.config/git/attributes; git shadow verify HEAD");
}

#[test]
fn a_link_into_the_working_tree_is_refused() {
    let repo = Shell::with_check("grep -q fixed link");
    repo.ok("ln -s $PWD/state link; git add link; git commit -qm link; echo fixed >state");
    repo.run("git shadow verify HEAD").exits(2).says("the link link leads into the working tree");
}

#[test]
fn a_cache_inside_the_working_tree_is_refused() {
    let repo = Shell::with_check("true");
    repo.run("XDG_CACHE_HOME=$PWD/.cache git shadow verify").exits(2).says("inside the working tree");
    assert_eq!(repo.ok("git status --porcelain --ignored"), "");
}

#[test]
fn a_replace_ref_does_not_lend_a_good_tree_to_a_bad_commit() {
    let repo = Shell::with_check("grep -q good state");
    repo.ok("git shadow verify; echo bad >state; git commit -qam bad; git replace HEAD HEAD~; git replace -f $(git --no-replace-objects rev-parse HEAD:state) HEAD:state || true");
    assert_eq!(repo.states("HEAD"), "stale");
    repo.run("git shadow verify HEAD").exits(1);
}

#[test]
fn a_toolchain_home_inside_the_working_tree_is_withheld() {
    let repo = Shell::with_check("grep -q fixed ${GOPATH:-.}/state");
    repo.run("echo fixed >state; GOPATH=$PWD git shadow verify HEAD").exits(1);
}

#[test]
fn a_file_committed_before_its_attributes_is_not_taken_for_changed() {
    let repo = Shell::with_check("test ! -e $W/vandal || printf 'b\\r\\n' >run.bat");
    repo.ok("printf 'a\\r\\n' >run.bat; git add .; echo '*.bat text eol=crlf' >.gitattributes; git add .gitattributes; git commit -qm attributes");
    repo.ok("git shadow verify HEAD; git shadow verify HEAD --force");
    repo.run("touch $W/vandal; git shadow verify HEAD --force").exits(2).says("changed tracked files: run.bat");
}
