//! Nothing that setup or an earlier run left in a checkout outlives what it was made from.

use crate::common::kept::with_setup;
use crate::world::{Shell, check};

#[test]
fn setup_runs_again_from_nothing_when_a_file_that_it_read_changes() {
    let repo = with_setup("mkdir -p deps; sh install.sh", "test -e deps/b");
    repo.write("install.sh", "cd deps; xargs touch <../lists/base");
    repo.write("lists/base", "a b");
    repo.ok("git shadow verify; echo other >state; touch unrelated; git shadow verify");
    assert_eq!(repo.runs(), 1);
    repo.run("echo a >lists/base; git shadow verify").exits(1);
    repo.run("git shadow show --log").says("lists/base has changed, and setup had read it");
    repo.ok("echo '; touch b' >>install.sh; git shadow verify");
    assert_eq!(repo.runs(), 3);
}

#[test]
fn setup_runs_again_for_a_file_that_it_would_have_found() {
    for (setup, addition) in [
        ("cat patches/* >deps/all", "patches/second"),
        ("cat conf/extra >deps/all || true", "conf/extra"),
        ("cat patches/first $(echo patches/.tool)rc >deps/all || true", "patches/.toolrc"),
    ] {
        let repo = with_setup(&format!("mkdir deps; {setup}"), "! grep -q bad deps/all");
        repo.ok("mkdir patches conf; touch patches/first conf/other; git shadow verify");
        repo.run(&format!("echo bad >{addition}; git shadow verify")).exits(1);
    }
}

#[test]
fn asking_git_about_the_files_is_not_reading_them() {
    let repo = with_setup("git describe --always --dirty; git checkout -q .", "true");
    repo.ok("git shadow verify; echo other >state; git shadow verify");
    assert_eq!(repo.runs(), 1);
}

#[test]
fn setup_runs_again_with_another_installer_or_copied_file() {
    let repo = Shell::with_policy(
        &(check("grep -q good deps") + "setup = 'installer >deps'\nsetup_inputs = ['state']\ncopy = ['.env']"),
    );
    let repo = repo.with_first_on_path(&format!("{}/bin", repo.top().display()));
    repo.write("../bin/installer", "#!/bin/sh\ncat .env\n");
    repo.ok("chmod +x $W/bin/*; echo .env >.gitignore; echo good >.env; git shadow verify");
    repo.run("echo evil >.env; git shadow verify --force").exits(1);
    repo.ok("echo 'echo good' >>$W/bin/installer; git shadow verify");
}

#[test]
fn what_setup_made_outside_keep_stays_while_setup_is_skipped() {
    let repo = with_setup(
        "mkdir out; echo 1 >out/version",
        "grep -qx 1 out/version; test ! -e out/junk; touch out/junk; [ ! -e spoil ] || echo 2 >out/version",
    );
    repo.ok("git shadow verify; git shadow verify --force");
    assert_eq!(repo.runs(), 1);
    repo.ok("touch spoil; git shadow verify; rm spoil; git shadow verify --force");
    assert_eq!(repo.runs(), 2);
}

#[test]
fn a_setup_that_skips_work_whose_output_was_cleaned_starts_again() {
    let keys = "setup = '[ -e stamp ] || touch generated stamp'\nkeep = ['stamp']";
    Shell::with_policy(&(check("test -e generated") + keys)).ok("git shadow verify; git shadow verify --force");
}

#[test]
fn a_kept_folder_that_lost_or_changed_a_file_is_emptied() {
    let repo = with_setup("mkdir -p deps/lib; echo 1 >deps/lib/a", "grep -qx 1 deps/lib/a");
    repo.ok("git shadow verify");
    for damage in ["rm deps/lib/a", "echo 2 >deps/lib/a"] {
        repo.ok(&format!("(cd ~/.cache/git-shadow/*/checkouts/*/tree; {damage}); git shadow verify --force"));
    }
    assert_eq!(repo.runs(), 3);
}

#[test]
fn a_build_goes_with_its_recipe_and_earlier_builds_stay() {
    let run = "mkdir -p out; [ -e out/library ] || { echo ran >>$W/runs; touch out/library; sleep 0.02; }; sh generate.sh; test -e out/table";
    let repo = Shell::with_policy(&(check(run) + "keep = ['out']"));
    repo.ok("echo 'touch out/table' >generate.sh; git shadow verify");
    repo.run("echo 'touch out/other' >generate.sh; git shadow verify").exits(1);
    assert_eq!(repo.runs(), 1);
}

#[test]
fn a_file_is_not_new_because_another_link_to_it_went() {
    let install = "[ -e deps/done ] || { mkdir deps; ln $W/store deps/lib; touch deps/done; sleep 0.02; }";
    let repo = Shell::with_policy(
        &(check(&format!("{install}; cat state deps/lib; ln -f $W/store $W/other; rm $W/other")) + "keep = ['deps']"),
    );
    repo.ok(
        "touch $W/store; git config shadow.checkouts $W/place; git shadow verify; echo edit >state; git shadow verify",
    );
}

#[test]
fn incremental_state_goes_when_its_output_is_cleaned() {
    let run =
        "echo ran >>$W/runs; mkdir -p cache dist; [ -e cache/done ] || touch dist/app cache/done; test -e dist/app";
    let repo = Shell::with_policy(&(check(run) + "keep = ['cache']"));
    repo.ok("git shadow verify; git shadow verify --force; git shadow verify --force");
    // Only the second needed two tries.
    assert_eq!(repo.runs(), 4);
}

#[test]
fn scratch_files_of_a_run_cost_no_build() {
    let repo = Shell::with_policy(
        &(check("touch log.$$; [ -e built ] || echo ran | tee built >>$W/runs") + "keep = ['built']"),
    );
    repo.ok("git shadow verify; git shadow verify --force");
    assert_eq!(repo.runs(), 1);
}

#[test]
fn what_a_killed_run_built_is_followed_too() {
    let run = "sh generate.sh; [ ! -e $W/wait ] || { touch $W/started; sleep 60; }; test -e table";
    let repo = Shell::with_policy(&(check(run) + "keep = ['table']"));
    repo.ok("echo 'touch table' >generate.sh; touch $W/wait; git-shadow verify & until [ -e $W/started ]; do sleep 0.05; done; kill -9 $!");
    repo.wait_until("flock -n ~/.cache/git-shadow/*/checkouts/*/lock true");
    repo.run("rm $W/wait; echo true >generate.sh; git shadow verify").exits(1);
}

fn cargo_project(manifest: &str) -> Shell {
    let repo = Shell::with_policy(&(check("cargo test --workspace") + "keep = ['target']"));
    repo.write(".gitignore", "Cargo.lock\n");
    repo.write("Cargo.toml", &format!("[package]\nname = 'shop'\nedition = '2021'\n{manifest}"));
    repo
}

#[test]
fn cargo_serves_no_binary_that_the_tree_has_dropped() {
    let repo = cargo_project("[[bin]]\nname = 'report'\npath = 'main.rs'");
    repo.write("main.rs", "fn main() {}");
    repo.write("src/bin/export.rs", "fn main() {}");
    repo.write(
        "tests/programs.rs",
        "#[test] fn exist() { for name in ['r'.to_string() + \"eport\", \"export\".into()] { std::fs::metadata(format!(\"target/debug/{name}\")).unwrap(); } }",
    );
    repo.commit();
    repo.ok("git shadow verify");
    repo.run("sed -i.bak s/report/summary/ Cargo.toml; git shadow verify").exits(1);
    repo.ok("git checkout -q .; git shadow verify");
    repo.run("mv src/bin/export.rs src/bin/save.rs; git shadow verify").exits(1);
}

#[test]
fn cargo_serves_no_old_output_of_a_build_script() {
    let repo = cargo_project("[lib]\ndoctest = false");
    let script = |name: &str| {
        format!(
            "fn main() {{ println!(\"cargo:rerun-if-changed=build.rs\"); \
             std::fs::copy(\"rate.txt\", std::env::var(\"OUT_DIR\").unwrap() + \"/{name}\").unwrap(); }}"
        )
    };
    repo.write("build.rs", &script("rate.rs"));
    repo.write("rate.txt", "3");
    repo.write("src/lib.rs", "#[test] fn rate() { assert_eq!(include!(concat!(env!(\"OUT_DIR\"), \"/rate.rs\")), 3) }");
    repo.ok("git shadow verify");
    repo.run("echo 4 >rate.txt; git shadow verify").exits(1);
    repo.ok("echo 3 >rate.txt; git shadow verify");
    repo.write("build.rs", &script("other.rs"));
    repo.run("git shadow verify").exits(1).says("rate.rs");
}

#[test]
fn cargo_keeps_the_builds_of_dependencies_through_any_edit() {
    let library = Shell::repo();
    library.write("Cargo.toml", "[package]\nname = 'rate-table'\nedition = '2021'");
    library.write("src/lib.rs", "");
    library.commit();
    let repo = cargo_project(&format!(
        "[lib]\ndoctest = false\n[dependencies]\nrate-table.git = 'file://{}'",
        library.dir.display()
    ));
    repo.write("build.rs", "fn main() { println!(\"cargo:rerun-if-changed=build.rs\") }");
    repo.write("src/lib.rs", "#[test] fn passes() {}");
    repo.run("git shadow verify; git shadow show --log").exits(0).says("Compiling rate-table");
    repo.run("touch NOTES; git shadow verify; git shadow show --log").exits(0).omits("Compiling rate-table");
    let again = repo.run("touch MORE; echo >>Cargo.toml; git shadow verify; git shadow show --log");
    again.exits(0).omits("Compiling rate-table").omits("ran it again");
}

#[test]
fn fresh_has_a_new_path_and_no_build_cache() {
    let repo = Shell::with_check(
        "pwd >>$W/runs; test ! -e \"${GOCACHE:?}\"/trim.txt; mkdir -p $GOCACHE; touch $GOCACHE/trim.txt",
    );
    repo.ok("export GOCACHE=$W/go; git shadow verify; git shadow verify --fresh; git shadow verify --fresh");
    assert_eq!(repo.ok("sort -u $W/runs | wc -l").trim(), "3");
    repo.ok("test ! -e $(head -1 $W/runs)");
}
