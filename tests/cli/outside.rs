//! Where a checkout lies, and that nothing around it sways a check.

use crate::world::{Shell, check};

#[test]
fn a_checkout_has_a_short_private_path_that_ends_in_the_repositorys_name() {
    let repo = Shell::with_check("pwd >$W/path; test ! -e ../beside; touch ../beside");
    repo.ok("git worktree add -q $W/linked; git shadow verify; git -C $W/linked shadow verify --force");
    let path = repo.ok("cat $W/path");
    assert!(path.contains(&format!("/var/tmp/git-shadow-{}/", repo.ok("id -u"))), "{path}");
    assert!(path.ends_with("/repo") && !path.contains("/.") && path.len() < 60, "{path}");
    assert_eq!(repo.ok(&format!("find {path}/../.. {path}/.. -prune -perm -004")), "");

    repo.ok("rm -r ~/.cache; git shadow verify --force");
    assert_ne!(repo.ok("cat $W/path"), path);
    repo.wait_until(&format!("test ! -e {path}"));
}

#[test]
fn a_place_that_others_can_reach_is_refused() {
    let repo = Shell::with_check("pwd >$W/path");
    repo.ok("mkdir -p $W/shared/place; touch $W/shared/place/mine; git config shadow.checkouts $W/shared/place");
    for (step, cause, remedy) in [
        ("chmod 777 place", "others can write in it", "chmod 700 place"),
        ("chmod 777 .", "others can replace it", "chmod +t ."),
        ("mkdir node_modules", "shared/node_modules lies above the checkouts", "rmdir node_modules"),
        ("touch place/pytest.ini", "place/pytest.ini lies above the checkouts", "rm place/pytest.ini"),
    ] {
        repo.run(&format!("(cd $W/shared; {step}); git shadow verify --force")).exits(2).says(cause);
        repo.ok(&format!("(cd $W/shared; {remedy}); git shadow verify --force"));
    }
    repo.ok("grep -q /shared/place/ $W/path; test -e $W/shared/place/mine");
    repo.run("git -c shadow.checkouts=$PWD/inside shadow verify --force").exits(2).says("is inside the working tree");
    repo.run("git -c shadow.checkouts=relative shadow verify --force").exits(2).says("is not a full path");
    assert_eq!(repo.ok("git status --porcelain; ls"), "state");
}

#[test]
fn a_file_that_appears_above_during_the_run_voids_it() {
    let repo = Shell::with_check("touch $W/go.work");
    repo.run("git -c shadow.checkouts=$W/place shadow verify").exits(2).says("go.work lies above the checkouts");
    assert!(repo.receipts().is_empty());
}

#[test]
fn a_checkout_that_is_removed_or_replaced_during_a_run_is_an_error() {
    for run in ["rm -rf $PWD", "cp -a $PWD ../copy; rm -rf $PWD; mv $(dirname $PWD)/copy $PWD"] {
        let repo = Shell::with_check(run);
        repo.run("git shadow verify").exits(2).says("removed or replaced during the run");
        assert!(repo.receipts().is_empty());
    }
}

#[test]
fn a_program_on_path_that_leads_into_the_working_tree_is_passed_over() {
    for install in
        ["ln -s $PWD/bin/shop $W/bin", "printf '#!/bin/sh\\nexec %s' $PWD/bin/shop >$W/bin/shop; chmod +x $W/bin/shop"]
    {
        let repo = Shell::with_policy("[checks.own]\nrun = 'PATH=$PATH:$PWD/bin; shop'\n[checks.linked]\nrun = 'shop'");
        let repo = repo.with_first_on_path(&format!("{}/bin", repo.top().display()));
        repo.ok(&format!("mkdir bin $W/bin; echo 'exit 1' >bin/shop; chmod +x bin/shop; {install}"));
        repo.commit();
        repo.ok("echo 'exit 0' >bin/shop; shop");
        for hides in ["true", "false"] {
            let verify = format!("git -c shadow.hideWorkTree={hides} shadow verify --force --check");
            repo.run(&format!("{verify} own HEAD")).exits(1);
            repo.ok(&format!("{verify} own"));
            repo.run(&format!("{verify} linked")).exits(2).says("leads into the working tree");
        }
    }
}

#[test]
fn such_a_program_is_passed_over_after_a_check_with_a_path_of_its_own() {
    let policy = "[checks.a]\nrun = 'true'\nenv = { PATH = '/usr/bin:/bin' }\n[checks.b]\nrun = 'shop'\nneeds = ['a']";
    let repo = Shell::with_policy(policy);
    let repo = repo.with_first_on_path(&format!("{}/bin", repo.top().display()));
    repo.ok("mkdir bin $W/bin; echo 'exit 1' >bin/shop; chmod +x bin/shop; ln -s $PWD/bin/shop $W/bin");
    repo.commit();
    repo.ok("echo 'exit 0' >bin/shop; shop");
    repo.run("git -c shadow.hideWorkTree=false shadow verify HEAD").exits(2).says("leads into the working tree");
}

#[test]
fn toolchain_variables_pass_but_steer_nothing() {
    let repo = Shell::with_policy(
        &(check("echo \"$CC|$CPPFLAGS|$PYENV_VERSION|$(ls built)\" >$W/seen; touch built") + "keep = ['built']"),
    );
    let variables = "CPPFLAGS=\"-DNDEBUG -isystem /opt/a -I$PWD/include -I/opt/b\" PYENV_VERSION=system";
    repo.ok(&format!("CC=clang {variables} git shadow verify"));
    assert_eq!(repo.read("../seen"), "clang|-isystem/opt/a -I/opt/b|system|\n");
    repo.ok("echo system >.python-version; CC=gcc PYENV_VERSION=3 git shadow verify");
    assert_eq!(repo.read("../seen"), "gcc|||\n");
}

#[test]
fn a_pretended_version_is_the_projects_alone() {
    let run = "env | grep SETUPTOOLS >$W/seen; git describe --tags >>$W/seen";
    let repo = Shell::with_policy(&(check(run) + "env = { SETUPTOOLS_SCM_PRETEND_VERSION = '9999' }"));
    repo.write("pyproject.toml", "[project]\nname = 'my.Cart-kit'\n");
    repo.ok("git shadow verify");
    assert_eq!(repo.read("../seen"), "SETUPTOOLS_SCM_PRETEND_VERSION_FOR_MY_CART_KIT=9999\n9999\n");
}

#[test]
fn a_missing_program_is_an_error_and_a_missing_script_a_failure() {
    for run in [
        "shoplint state",
        "sh -c shoplint",
        "env shoplint",
        "test -z \"$(shoplint)\"",
        "cargo shoplint",
        "timeout 9 shoplint",
        "find state -exec shoplint {} \\;",
    ] {
        let repo = Shell::with_check(run);
        repo.run("git shadow verify").exits(2).says("the program `shoplint` was not found").says("nothing was signed");
        assert!(repo.receipts().is_empty());
    }
    for run in ["./lint.sh", "echo 'user: command not found'; false", "shoplint || true; false"] {
        Shell::with_check(run).run("git shadow verify").exits(1);
    }
    Shell::with_check("shoplint || echo skipped; if other --version; then other; fi").ok("git shadow verify");
}

#[test]
fn a_folder_beside_the_repository_is_named() {
    let repo = Shell::with_check("cd sub; cat ../docs/absent || cat ../../rates/table");
    repo.ok("mkdir sub docs $W/docs; touch sub/f docs/f");
    repo.run("git shadow verify").exits(1).omits("outside the tree");
    repo.run("mkdir $W/rates; git shadow verify").exits(1).says("hint: ../rates is outside the tree");
}
