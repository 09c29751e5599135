//! Installing beside other hooks and their managers, the real ones.

use crate::team::Team;
use crate::world::{Shell, tool};

/// A clone with no gate of its own, whose server has none either.
fn ungated() -> Shell {
    let Team { dev, server, .. } = Team::new();
    server.ok("git shadow uninstall");
    dev.ok("git shadow uninstall");
    dev
}

/// A push is refused until verified. Then the other hook, which saves what it gets in `$W/got`, has run as git would run it.
#[track_caller]
fn gates_and_chains(dev: &Shell) {
    dev.run("git shadow doctor").exits(0).says("a push reaches git-shadow");
    dev.does("work $RANDOM$RANDOM; rm -f $W/got");
    let refused = dev.run("git push origin HEAD:main").exits(1).says("is not verified");
    assert_eq!(format!("{}{}", refused.out, refused.err).matches("is not verified").count(), 1, "{refused}");
    let expected =
        dev.ok("echo origin $W/server; echo HEAD $(git rev-parse HEAD) refs/heads/main $(git rev-parse origin/main)");
    dev.does("land");
    assert_eq!(dev.ok("cat $W/got"), expected);
}

const RECORDER: &str = "(echo \"$@\"; cat) >$W/got";

#[test]
fn an_existing_hook_keeps_running_and_uninstall_restores_it() {
    let python = "#!/usr/bin/env python3\nimport os, sys\nassert os.path.basename(sys.argv[0]) == 'pre-push'\n\
                  open(os.path.dirname(sys.argv[0]) + '/neighbour')\nprint(*sys.argv[1:], end='\\n' + sys.stdin.read(), file=open('$W/got', 'w'))";
    let linked = format!("#!/bin/sh\n{RECORDER}");
    for (script, is_link) in [
        (format!("#!/bin/bash -eu\n{RECORDER}"), false),
        (RECORDER.to_owned(), false),
        (python.to_owned(), false),
        (linked, true),
    ] {
        let dev = ungated();
        dev.write("../hook", &script);
        dev.ok(if is_link {
            "chmod +x $W/hook; ln -s ../../../hook .git/hooks/pre-push"
        } else {
            "install $W/hook .git/hooks/pre-push; touch .git/hooks/neighbour"
        });
        let state =
            || dev.fingerprint("$W/hook .git/hooks*") + &dev.ok("ls -ld .git/hooks* .git/hooks/pre-push | cut -c1-10");
        let before = state();
        dev.run("git shadow install --dry-run").exits(0).says("would install");
        assert_eq!(state(), before);
        dev.run("git shadow install; git shadow install").exits(0).says("installed already");
        gates_and_chains(&dev);
        dev.ok("git shadow uninstall");
        assert_eq!(state(), before);
    }
}

#[test]
fn an_existing_hooks_refusal_stands_and_a_disabled_one_stays_disabled() {
    let dev = ungated();
    dev.does("printf '#!/bin/sh\\nexit 1' >.git/hooks/pre-push; git shadow install; work; land; git shadow uninstall");
    dev.does("chmod +x .git/hooks/pre-push; git shadow install; work 2; verify");
    dev.run("git push").exits(1);
}

#[test]
fn git_lfs_still_uploads() {
    let dev = ungated();
    dev.does("git lfs install; git shadow install; git lfs track '*.bin'; echo real >a.bin; git remote set-url origin file://$W/server; save");
    dev.run("git push").exits(1).says("is not verified");
    dev.does("land; grep -rq real $W/server/lfs/objects; git shadow uninstall; git lfs update");
}

#[test]
fn a_hooks_folder_in_the_working_tree_gets_no_path_of_this_machine() {
    let dev = ungated();
    dev.write(".githooks/pre-push", &format!("#!/bin/sh\n{}\n", RECORDER.replace("$W", "${W}")));
    dev.run("chmod +x .githooks/*; git config core.hooksPath .githooks; git shadow install")
        .says(".githooks/pre-push (commit this)");
    assert!(!dev.read(".githooks/pre-push").contains("/git-shadow"));
    gates_and_chains(&dev);
}

#[test]
fn a_global_hooks_folder_gates_only_the_repositories_that_asked() {
    let dev = ungated();
    dev.write("../hooks/pre-push", &format!("#!/bin/sh\n{RECORDER}\n"));
    dev.ok("chmod +x $W/hooks/*; git config --global core.hooksPath $W/hooks; git clone -q $W/server $W/other");
    let before = dev.fingerprint("$W/hooks");
    dev.ok("git shadow install");
    gates_and_chains(&dev);
    let other = dev.at("other");
    other.does("break_it; git push -q origin HEAD:refs/heads/x; git shadow install; git -C $W/repo shadow uninstall");
    other.run("git push origin HEAD:refs/heads/y").exits(1);
    other.ok("git shadow uninstall");
    assert_eq!(dev.fingerprint("$W/hooks"), before);
}

#[test]
fn linked_worktrees_are_gated() {
    let dev = ungated();
    dev.write(".git/hooks/pre-push", RECORDER);
    dev.ok("chmod +x .git/hooks/pre-push; git worktree add -q $W/linked; git -C $W/linked shadow install");
    gates_and_chains(&dev.at("linked"));
}

#[test]
fn husky_whether_it_takes_over_before_or_after() {
    for order in ["husky; git shadow install; husky", "git shadow install; husky"] {
        let dev = ungated();
        dev.write(".husky/pre-push", &format!("{RECORDER}\n"));
        let before = dev.read(".husky/pre-push");
        dev.ok(order);
        gates_and_chains(&dev);
        dev.ok("git shadow uninstall; test ! -e .git/hooks/pre-push");
        assert_eq!(dev.read(".husky/pre-push"), before);
    }
}

#[test]
fn lefthook_with_any_layout_of_its_configuration() {
    let scripts = "# ours\npre-push:\n    parallel: false\n    scripts:\n        record:\n            runner: sh\n            use_stdin: true\n";
    let jobs = "pre-push:\n  jobs:\n    - script: record\n      runner: sh\n      use_stdin: true\npre-commit:\n  commands: {}\n";
    let toml = "[pre-push.scripts.record]\nrunner = 'sh'\nuse_stdin = true\n";
    for (name, config, order) in [
        ("lefthook.yml", scripts, "lefthook install; git shadow install"),
        ("lefthook.yml", jobs, "git shadow install; lefthook install"),
        ("lefthook.toml", toml, "lefthook install; git shadow install; lefthook install"),
    ] {
        let dev = ungated();
        dev.write(name, config);
        dev.write(".lefthook/pre-push/record", RECORDER);
        dev.ok(&format!("chmod +x .lefthook/*/*; {order}"));
        gates_and_chains(&dev);
        dev.ok("git shadow uninstall; ! grep -rq shadow_program .git/hooks .lefthook");
        assert_eq!(dev.read(name), config);
    }
}

#[test]
fn lefthook_that_has_no_pre_push_hook_of_its_own() {
    let dev = ungated();
    dev.write("lefthook.yml", "pre-commit:\n  commands:\n    ok:\n      run: 'true'\n");
    dev.does("lefthook install; git shadow install; git shadow doctor; break_it; git shadow doctor");
    dev.run("git push").exits(1).says("is not verified");
}

#[test]
fn pre_commit_whether_it_comes_before_or_after() {
    for order in [
        "pre-commit install -t pre-push; git shadow install; pre-commit install -t pre-push",
        "git shadow install; pre-commit install -t pre-push",
    ] {
        let dev = ungated();
        let hook = "{id: mark, name: mark, entry: 'touch $W/marked', language: system, stages: [pre-push], always_run: true, pass_filenames: false}";
        dev.write(".pre-commit-config.yaml", &format!("repos: [{{repo: local, hooks: [{hook}]}}]"));
        dev.write(".git/hooks/pre-push", &format!("#!/bin/sh\n{RECORDER}"));
        dev.ok(&format!("chmod +x .git/hooks/pre-push; git add .; {order}"));
        gates_and_chains(&dev);
        dev.ok("test -e $W/marked; git shadow uninstall; ! grep -rq shadow_program .git/hooks");
    }
}

#[test]
fn a_shim_whose_binary_is_gone_refuses_and_says_so() {
    let dev = ungated();
    let odd = "$W/\"it's \\$(touch pwned) here\"";
    dev.does(&format!("mkdir {odd}; cp $(command -v git-shadow) {odd}; {odd}/git-shadow install; cd $W/server; {odd}/git-shadow install --server; cd $W/repo; work; verify"));
    // As in an editor's git, whose PATH lacks the program.
    let bare_path = "git=$(command -v git); PATH=/usr/bin:/bin";
    dev.ok(&format!("{bare_path}; $git push -q origin HEAD:refs/heads/x; test ! -e pwned; rm {odd}/git-shadow"));
    for flags in ["", "--no-verify"] {
        dev.run(&format!("{bare_path}; $git push {flags}")).exits(1).says("that program is gone");
    }
}

#[test]
fn doctor_notices_each_way_that_a_gate_is_missed() {
    let Team { dev, server, .. } = Team::new();
    let before = server.ok("git for-each-ref");
    dev.run("git shadow doctor").exits(0).says("a push to origin reaches git-shadow").says("signs as dev");
    server.run("git shadow doctor").exits(0).says("reaches git-shadow");
    for fault in [
        "chmod -x .git/hooks/pre-push",
        "git config core.hooksPath /dev/null",
        "sed -i.bak '1a\\\nexit 0' .git/hooks/pre-push",
        "sed -i.bak 's/|| exit \"/|| : \"/' .git/hooks/pre-push",
    ] {
        dev.run(&format!("{fault}; git shadow doctor")).exits(1).says("pre-push     broken");
        dev.ok("git config --unset core.hooksPath || true; git shadow install; git shadow doctor");
    }
    server.run("git shadow uninstall; git shadow doctor").exits(1).says("does not reach git-shadow");
    dev.run("git shadow doctor").exits(0).says("a push to origin does not reach git-shadow");
    assert_eq!(server.ok("git for-each-ref"), before);
}

#[test]
fn each_gate_goes_only_where_it_belongs() {
    let Team { dev, server, .. } = Team::new();
    dev.run("git shadow install --server").exits(2).says("not a bare repository");
    server.run("git shadow install").exits(2).says("--server");
}

#[test]
fn lfs_content_is_uploaded_when_lfs_comes_after_the_gate() {
    let dev = ungated();
    dev.does("git lfs install --skip-repo; git shadow install; git remote set-url origin file://$W/server; git lfs track '*.bin'; echo real >a.bin; save; land");
    dev.ok("grep -rq real $W/server/lfs/objects");
}

#[test]
fn a_hook_that_was_moved_aside_outlives_a_second_install() {
    for between in ["echo '# note' >>.git/hooks/pre-push", "pre-commit install -t pre-push"] {
        let dev = ungated();
        dev.write(".git/hooks/pre-push", "#!/usr/bin/env python3\nexit('the old hook objects')\n");
        dev.does(&format!("chmod +x .git/hooks/pre-push; echo 'repos: []' >.pre-commit-config.yaml; git shadow install; {between}; git shadow install; save; verify"));
        dev.run("git push").exits(1).says("the old hook objects");
    }
}

#[test]
fn a_script_that_serves_as_several_hooks_is_gated_only_as_pre_push() {
    let dev = ungated();
    dev.write(".git/hooks/pre-push", &format!("#!/bin/sh\n{RECORDER}"));
    dev.ok("chmod +x .git/hooks/pre-push; ln -s pre-push .git/hooks/pre-commit; git shadow install");
    gates_and_chains(&dev);
}

#[test]
fn lefthook_keeps_what_the_user_added_under_the_gates_keys() {
    let dev = ungated();
    let config = "# checks are run by git-shadow\npre-commit:\n  parallel: true\n";
    dev.write("lefthook.yml", config);
    dev.ok("git shadow install; lefthook install; git shadow doctor; echo '  piped: true' >>lefthook.yml; git shadow uninstall");
    assert_eq!(dev.read("lefthook.yml"), format!("{config}pre-push:\n  piped: true\n"));
}

#[test]
fn lefthook_files_of_any_shape_stay_whole() {
    let own = "pre-push:\n    commands:\n        mine:\n            run: touch $W/ran\n";
    let indented: String = own.lines().map(|line| format!("  {line}\n")).collect();
    let closed = "---\n  pre-commit:\n    parallel: true\n...\n";
    for config in
        [&indented, &format!("\u{feff}{}", own.replace('\n', "\r\n")), &own.replacen(':', ": &all", 1), closed]
    {
        let dev = ungated();
        dev.write("lefthook.yml", config);
        let before = dev.read("lefthook.yml");
        dev.run("git shadow install; lefthook dump").exits(0).says("git-shadow").says(if config == closed {
            "parallel"
        } else {
            "mine"
        });
        dev.ok("git shadow uninstall");
        assert_eq!(dev.read("lefthook.yml"), before);
    }
    let dev = ungated();
    dev.run("echo '{pre-commit: {parallel: true}}' | tee lefthook.yml >$W/before; git shadow install")
        .exits(2)
        .says("cannot add the gate");
    dev.ok("cmp lefthook.yml $W/before");
}

#[test]
fn a_new_worktree_is_gated_before_its_hook_manager_has_run_there() {
    for manager in [
        "husky",
        "mkdir .hooks; git config core.hooksPath .hooks",
        "echo 'colors: false' >lefthook.yml; lefthook install",
    ] {
        let dev = ungated();
        dev.ok(&format!("{manager}; git shadow install; git worktree add -q $W/linked"));
        let linked = dev.at("linked");
        linked.run("git shadow install --dry-run; git shadow doctor").exits(0);
        linked.does("break_it");
        linked.run("git push origin HEAD").exits(1).says("is not verified");
        dev.ok("git shadow uninstall; git -C $W/linked push -q origin HEAD");
    }
}

#[test]
fn a_linked_worktrees_own_hooks_still_run() {
    let dev = ungated();
    dev.ok("husky; git shadow install; git worktree add -q $W/linked");
    let linked = dev.at("linked");
    linked.ok("husky; echo 'echo mine objects; exit 1' >.husky/pre-commit");
    linked.run("git commit --allow-empty -m x").exits(1).says("mine objects");
}

#[test]
fn a_git_with_configured_hooks_gets_one_and_no_file_of_the_users_is_edited() {
    let old = ungated();
    let dev = old.with_first_on_path(&tool("conda-new-git/bin"));
    dev.ok("git shadow install");
    old.does("break_it");
    for shell in [&old, &dev] {
        let refused = shell.run("git push").exits(1);
        assert_eq!(refused.err.matches("is not verified").count(), 1, "{refused}");
    }

    dev.write(".husky/pre-push", &format!("{RECORDER}\n"));
    dev.ok("git shadow uninstall; git reset -q --hard origin/main; husky");
    let before = dev.fingerprint(".husky");
    dev.run("git shadow install; git shadow install")
        .exits(0)
        .says("hook.git-shadow.command")
        .says("installed already");
    assert_eq!(dev.fingerprint(".husky"), before);
    gates_and_chains(&dev);
    dev.run("git worktree add -q $W/linked; cd $W/linked; git shadow doctor").exits(0);
    dev.run("git config hook.git-shadow.enabled false; git shadow doctor").exits(1);
    dev.ok("git shadow install; git shadow doctor; git shadow uninstall; ! grep -q shadow .git/config");
}
