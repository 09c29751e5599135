//! Clones of every shape can be verified.

use crate::world::Shell;

#[test]
fn a_partial_sparse_clone_fetches_what_the_tree_lacks() {
    let repo = Shell::with_check("grep -q 3 rates/table; git grep -q 3");
    repo.ok("mkdir rates; echo 3 >rates/table; git add .; git commit -qm a; echo 33 >rates/table; git commit -qam b");
    repo.ok("git config uploadpack.allowFilter true");
    for filter in ["blob:none", "tree:0"] {
        repo.ok(&format!(
            "git clone -q --sparse --filter={filter} file://$PWD $W/{filter}-clone; mv $W/{filter}-clone $W/part"
        ));
        repo.at("part").ok("git shadow verify; git shadow verify HEAD~; test ! -e rates; rm -rf $W/part");
    }
    repo.ok("git clone -q --sparse --filter=blob:none file://$PWD $W/part; mv .git $W/gone");
    repo.at("part").run("git shadow verify").exits(2).says("must reach origin");
}

#[test]
fn a_worktree_inside_the_repository_is_no_part_of_its_tree() {
    let repo = Shell::with_check("test ! -e .worktrees; grep -q good state");
    let before = repo.hash();
    repo.ok("git worktree add -q .worktrees/rates; echo bad >.worktrees/rates/state; git shadow verify");
    assert_eq!(repo.hash(), before);
    repo.run("cd .worktrees/rates; git shadow verify").exits(1);
}

fn with_submodule(run: &str) -> Shell {
    let repo = Shell::with_check(run);
    repo.at("theme").ok("git init -q; touch style; git add .; git commit -qm style");
    repo.ok("git submodule -q add $W/theme 'docs/my theme'; git commit -qm theme");
    repo
}

#[test]
fn a_submodule_is_empty_where_the_tree_says_so_whatever_the_clone_has() {
    let repo = with_submodule("test -z \"$(ls -A 'docs/my theme')\"");
    repo.run("git shadow verify").exits(1);
    repo.ok(
        "git config -f .gitmodules 'submodule.docs/my theme.update' none; git shadow verify; git commit -qam optional",
    );
    repo.ok("git clone -q . $W/clone; cd $W/clone; git shadow verify");
}

#[test]
fn any_other_missing_submodule_is_refused_with_a_command_that_works() {
    let repo = with_submodule("test -e docs/*/style");
    let follow_advice = |shell: &Shell, revision: &str| {
        let refusal = shell.run(&format!("git shadow verify {revision}")).exits(2).says("is not in this clone");
        shell.ok(refusal.out.rsplit('`').nth(1).unwrap());
        shell.ok(&format!("git shadow verify {revision}"));
    };
    repo.ok("git clone -q . $W/clone; git -C $W/clone config 'submodule.docs/my theme.update' none");
    follow_advice(&repo.at("clone/docs"), "");

    repo.ok(
        "git -C $W/theme commit -q --allow-empty -m later; git submodule -q update --remote; git commit -qam later",
    );
    repo.at("clone").ok("git fetch -q --no-recurse-submodules");
    follow_advice(&repo.at("clone"), "origin/main");
}
