//! Where a git process or a walk is spared, the answer is still the one that the long way gives.

use serde_json::Value;

use crate::team::Team;
use crate::world::Shell;

const LOGGED_STATUS: &str = "GIT_SHADOW_LOG=debug git shadow status HEAD";

/// The authority and the commit that `status HEAD` takes.
fn authority_and_head(repo: &Shell) -> String {
    let report = repo.run("git shadow status --json HEAD").json();
    format!("{} {}", report["authority"].as_str().unwrap(), report["trees"][0]["commit"].as_str().unwrap())
}

#[test]
fn plain_refs_are_read_without_git_whether_loose_or_packed() {
    let Team { dev, .. } = Team::new();
    dev.ok("git remote set-head origin main; git shadow verify");
    for step in ["true", "git pack-refs --all", "git checkout -q --detach"] {
        dev.ok(step);
        dev.run(LOGGED_STATUS).exits(0).omits("for-each-ref").omits("--verify");
    }
}

#[test]
fn refs_are_read_as_git_reads_them() {
    let Team { dev, .. } = Team::new();
    dev.ok(
        "git branch trunk; for name in trunk main-2 master/sub; do git update-ref refs/remotes/origin/$name HEAD; done",
    );
    for (step, authority) in [
        ("git pack-refs --all; git commit -q --allow-empty -m loose-over-packed", "origin/main"),
        ("git remote set-head origin trunk", "origin/trunk"),
        ("touch .git/refs/remotes/origin/trunk.lock .git/refs/heads/main.lock", "origin/trunk"),
        ("git symbolic-ref refs/remotes/origin/via refs/remotes/origin/main-2", "origin/trunk"),
        ("git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/via", "origin/main-2"),
        ("git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/gone", "origin/main"),
        ("git -c core.preferSymlinkRefs=true symbolic-ref HEAD refs/heads/trunk", "origin/main"),
        ("git checkout -q -b größe; git commit -q --allow-empty -m more; git tag HEAD trunk || true", "origin/main"),
    ] {
        dev.ok(step);
        assert_eq!(authority_and_head(&dev), format!("{authority} {}", dev.ok("git rev-parse HEAD")), "after {step}");
    }
}

#[test]
fn a_name_stands_for_the_commit_that_git_takes_it_for() {
    let Team { dev, .. } = Team::new();
    dev.ok("for n in 1 2 3 4; do git commit -q --allow-empty -m $n; done; git branch plain HEAD~; git tag -a v1 -m v1 HEAD~2
         git branch both HEAD~; git tag both HEAD~2; git branch origin/main HEAD~3; git remote set-head origin main
         git branch direct HEAD~; git update-ref refs/direct HEAD~2; git branch ORIG_HEAD; git update-ref ORIG_HEAD HEAD~
         git update-ref refs/heads/refs/heads/plain HEAD~3; git branch heads/plain HEAD~4; git branch dir/one HEAD~
         git update-ref refs/heads/@ HEAD~; git branch bisect/bad HEAD~; git update-ref refs/bisect/bad HEAD~2
         git branch $(git rev-parse HEAD~) HEAD~2; git branch $(git rev-parse --short HEAD~) HEAD~3");
    let names = "plain v1 both origin/main origin direct ORIG_HEAD refs/heads/plain heads/plain dir/one @ bisect/bad \
         $(git rev-parse HEAD~) $(git rev-parse --short HEAD~)";
    for step in ["true", "git pack-refs --all"] {
        dev.ok(step);
        let ours = format!(
            "for name in {names}; do git shadow status $name | sed -n 's/^commit \\(\\w*\\).*/\\1/p' || true; done"
        );
        assert_eq!(dev.ok(&ours), dev.ok(&format!("for name in {names}; do git rev-parse $name^0 | cut -c1-7; done")));
        dev.run("git shadow status dir").exits(2).says("does not name a commit");
        dev.run("GIT_SHADOW_LOG=debug git shadow status v1..plain").exits(1).omits("rev-parse");
    }
}

#[test]
fn the_repository_is_the_one_that_git_finds() {
    let repo = Shell::with_check("true");
    repo.ok("mkdir -p a/b; git shadow verify");
    repo.at("repo/a/b").run(LOGGED_STATUS).exits(0).omits("rev-parse");

    let inner = "git clone -q . $W/other; git -C $W/other commit -q --allow-empty -m other";
    for (layout, folder) in [
        ("mkdir a/.git", "a"),
        ("cp -r $W/other/.git a; echo broken >a/.git/HEAD", "a"),
        ("cp -r $W/other/.git a; rm -r a/.git/refs", "a"),
        ("ln -s $W/other/.git a/.git", "a"),
        ("echo gitdir: $W/other/.git >a/.git", "a"),
        ("git clone -q --bare $W/other a/bare", "a/bare/refs"),
        ("git clone -q $W/other a/clone", "a/clone/.git/refs"),
    ] {
        repo.ok(&format!("rm -rf a $W/other; mkdir a; {inner}; {layout}"));
        let below = repo.at(&format!("repo/{folder}"));
        let report = below.run("git shadow status --json HEAD").json();
        assert_eq!(report["trees"][0]["commit"], below.ok("git rev-parse HEAD"), "{layout}");
    }
    repo.run("cd a; GIT_CEILING_DIRECTORIES=$W/repo git shadow status HEAD").exits(2).says("not in a git repository");
    repo.run("GIT_TEST_ASSUME_DIFFERENT_OWNER=1 git-shadow status HEAD").exits(2).says("dubious ownership");

    repo.ok("mkdir $W/moved; cp .shadow.toml $W/moved; git config core.worktree $W/moved");
    assert_eq!(repo.hash(), repo.ok("git add -A; git write-tree"));
    repo.ok("git config --unset core.worktree; git config core.bare true");
    repo.run("git shadow shell").exits(2).says("no working tree");
}

#[test]
fn a_setting_counts_wherever_git_would_find_it() {
    let Team { dev, .. } = Team::new();
    dev.ok("git remote add fork $W/none; git update-ref refs/remotes/fork/main HEAD
         printf '[shadow]\\nremote = fork\\n' >$W/extra; cp .git/config $W/own; touch ~/.gitconfig; cp ~/.gitconfig $W/global");
    for (step, remote) in [
        ("true", "origin"),
        ("cat $W/extra >>.git/config", "fork"),
        ("cat $W/extra >>~/.gitconfig", "fork"),
        ("cat $W/extra >>~/.gitconfig; git config shadow.remote origin", "origin"),
        ("mkdir -p $W/xdg/git; cp $W/extra $W/xdg/git/config; export XDG_CONFIG_HOME=$W/xdg", "fork"),
        ("git config --global shadow.remote origin; export XDG_CONFIG_HOME=$W/xdg", "origin"),
        ("git config include.path $W/extra", "fork"),
        ("git config --global includeIf.gitdir:$PWD/.path $W/extra", "fork"),
        ("git config extensions.worktreeConfig true; cp $W/extra .git/config.worktree", "fork"),
        ("export GIT_CONFIG_GLOBAL=$W/extra", "fork"),
        ("export GIT_CONFIG_NOSYSTEM=0 GIT_CONFIG_SYSTEM=$W/extra", "fork"),
        ("export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=shadow.remote GIT_CONFIG_VALUE_0=fork", "fork"),
    ] {
        let script = format!("cp $W/own .git/config; cp $W/global ~/.gitconfig; {step}; git shadow status --json HEAD");
        assert_eq!(dev.run(&script).json()["authority"], format!("{remote}/main"), "after {step}");
    }
    for damage in ["echo '[broken' >>.git/config", "git config core.repositoryFormatVersion 2"] {
        dev.run(&format!("cp $W/own .git/config; {damage}; git-shadow status HEAD")).exits(2);
    }
}

#[test]
fn a_file_that_is_added_during_the_scan_is_in_the_hash() {
    let repo = Shell::with_check("true");
    // The search for untracked files sees the new index, and the look at the tracked ones has seen the old.
    let git = format!(
        "#!/bin/sh\ncase $* in\n*ls-files*) until [ -e $W/looked ]; do sleep 0.01; done; {git} add new;;\n\
         *' status '*) {git} \"$@\"; touch $W/looked; exit;;\nesac\nexec {git} \"$@\"\n",
        git = repo.ok("command -v git")
    );
    repo.write("../bin/git", &git);
    repo.ok("chmod +x $W/bin/git; git shadow verify; echo new >new");
    repo.run("PATH=$W/bin:$PATH git-shadow status").exits(1).says("new");
    assert_eq!(repo.ok("git diff --cached --name-only"), "new");
}

#[test]
fn among_many_receipts_that_are_checked_at_once_only_the_forged_ones_fail() {
    let Team { dev, .. } = Team::new();
    dev.ok("for n in $(seq 70); do echo $n >state; git commit -qam $n; done");
    let sign = dev.signing(0, time::Duration::ZERO);
    let trees = dev.ok("git log --reverse --format=%T origin/main..");
    let mut lines: Vec<Value> = trees.lines().map(|tree| serde_json::from_str(&sign(tree)).unwrap()).collect();
    lines[3]["signatures"] = lines[4]["signatures"].clone();
    lines[40] = "junk".into();
    lines[60] = lines[61].clone();
    let notes: String =
        trees.lines().zip(&lines).map(|(tree, line)| format!("M 644 inline {tree}\ndata <<E\n{line}\nE\n")).collect();
    dev.write("../notes", &format!("commit {}\ncommitter a <a> 0 +0000\ndata 0\n{notes}", dev.notes_ref()));
    dev.ok("git for-each-ref --format='delete %(refname)' refs/notes refs/shadow | git update-ref --stdin; git fast-import <$W/notes");

    let report = dev.run("git shadow status --json origin/main..").exits(1).json();
    let refused = report["trees"].as_array().unwrap().iter().enumerate().filter(|(_, tree)| tree["verified"] == false);
    let flaws: Vec<_> = refused.map(|(n, tree)| format!("{n} {}", tree["checks"][0]["flaws"][0])).collect();
    assert_eq!(flaws, [r#"3 "bad_signature""#, r#"40 "not_a_statement""#, r#"60 "other_subject""#]);
}

#[test]
fn a_failure_in_a_loose_ref_hides_the_pass_in_its_packed_one() {
    let repo = Shell::with_check("test ! -e $W/broken");
    repo.ok("git shadow verify; git pack-refs --all; touch $W/broken");
    repo.run("git shadow verify --force").exits(1);
    assert_eq!(repo.states(""), "failed");
}

#[test]
fn packed_refs_that_are_cut_short_get_no_verdict() {
    let Team { dev, .. } = Team::new();
    dev.ok("git shadow verify; git pack-refs --all; head -c 80 .git/packed-refs >cut; mv cut .git/packed-refs");
    dev.run("git shadow status").exits(2).says("packed-refs");
}

#[test]
fn the_hash_is_the_same_from_any_folder() {
    let repo = Shell::with_check("true");
    repo.ok("git config status.relativePaths true; mkdir -p a/b; echo new >a/b/new; echo new >new; echo 2 >state");
    let from_below = repo.at("repo/a").hash();
    assert_eq!(from_below, repo.ok("git add -A; git write-tree"));
}

#[test]
fn one_walk_gives_each_check_the_tree_that_git_makes_of_its_inputs() {
    // Each check's `inputs`, and the files that they stand for.
    let checks = [
        ("'a'", ".gitattributes a/x.rs a/y.md a/deep"),
        ("'a/**'", ".gitattributes a/x.rs a/y.md a/deep"),
        ("'a', '!**/*.md'", ".gitattributes a/x.rs a/deep/.gitattributes a/deep/z.rs"),
        ("'**/*.md', '!a', 'a/deep/*.md'", ".gitattributes a/deep/.gitattributes a/deep/z.md ab/y.md b/y.md"),
        ("'{a,b}/x.rs', 'state'", ".gitattributes a/x.rs b/x.rs state"),
        ("'.gitattributes'", ".gitattributes"),
    ];
    let table =
        |(n, (inputs, _)): (usize, &(&str, &str))| format!("[checks.c{n}]\nrun = 'true'\ninputs = [{inputs}]\n");
    let repo = Shell::with_policy(&checks.iter().enumerate().map(table).collect::<String>());
    repo.ok("mkdir -p a/deep b ab; touch .gitattributes a/deep/.gitattributes
         for file in {a,b,ab}/{x.rs,y.md} a/deep/z.{rs,md}; do echo $file >$file; done");

    let report = repo.run("git shadow status --json").json();
    for (n, (inputs, files)) in checks.iter().enumerate() {
        let by_git = repo.ok(&format!("export GIT_INDEX_FILE=$W/index{n}; git add {files}; git write-tree"));
        assert_eq!(report["trees"][0]["checks"][n]["subject"], by_git, "{inputs}");
    }
    // `verify` finds each subject alone.
    repo.ok("git shadow verify; git shadow status");
}
