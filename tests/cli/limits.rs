//! Past each stated limit there is a refusal, within a cap on memory and time.

use crate::team::Team;
use crate::world::{CAPPED, Shell, check};

/// Commits a notes tree made by Python statements, which call `note(name, content)`.
fn notes_commit(shell: &Shell, python: &str) {
    let stream = format!(
        "import sys\nout = sys.stdout.buffer\nout.write(b'commit refs/bulk\\ncommitter a <a@b> 1 +0000\\ndata 0\\n')\n\
         def note(name, data): out.write(b'M 100644 inline %s/%s\\ndata %d\\n%s\\n' % (name[:2].encode(), name[2:].encode(), len(data), data))\n{python}"
    );
    shell.with("PYTHON", &stream).ok("python3 -c \"$PYTHON\" | git fast-import --quiet --force");
}

#[test]
fn a_policy() {
    let many = |count: usize, form: &str| (0..count).map(|n| form.replace('N', &n.to_string())).collect::<String>();
    for (policy, cause) in [
        ("#".repeat(50 << 20), "limit of 256 KiB"),
        (many(201, "[checks.cN]\nrun = 'true'\n"), "limit of 200 checks"),
        (format!("{}inputs = [{}]", check("true"), many(501, "'N',")), "limit of 500 patterns"),
        (format!("{}inputs = ['{}']", check("true"), "{a,b}".repeat(20_000)), "limit of 500 patterns"),
        (format!("a = {}", "[".repeat(100_000)), ".shadow.toml:1:"),
    ] {
        let Team { dev, .. } = Team::new();
        dev.write(".shadow.toml", &policy);
        dev.run(&format!("{CAPPED} git shadow status")).exits(2).says(cause);
        dev.commit();
        dev.run(&format!("{CAPPED} git push --no-verify")).exits(1).says(cause);
    }
}

#[test]
fn a_note_and_a_line() {
    let Team { dev, .. } = Team::new();
    let (tree, notes) = (dev.hash(), dev.notes_ref());
    for (content, cause) in [
        ("b'x' * (300 << 20)", "past the limit of 4 MiB"),
        ("b'\\n'.join(b'%x' % n for n in range(600_000))", "20000 lines"),
    ] {
        notes_commit(&dev, &format!("note('{tree}', {content})"));
        dev.ok(&format!("git update-ref {notes} refs/bulk"));
        dev.run(&format!("{CAPPED} git shadow status")).exits(2).says(cause);
        dev.run(&format!("{CAPPED} git shadow sync")).exits(0).says("published 0");
    }
    dev.run(&format!("{CAPPED} git push --no-verify origin {notes}")).exits(1).says("20000 lines");

    // Valid but for its length, which JSON's white space makes up.
    dev.ok(&format!("git update-ref -d {notes}; git shadow verify"));
    let padded =
        |spaces| format!("note('{tree}', b'{{' + b' ' * {spaces} + b'{}')", &dev.receipts()[0].replace(' ', "")[1..]);
    for (python, state) in [(padded(60_000), "passed"), (padded(66_000), "missing")] {
        notes_commit(&dev, &python);
        dev.ok(&format!("git update-ref {notes} refs/bulk"));
        assert_eq!(dev.states(""), state);
    }
}

#[test]
fn the_receipts_in_one_push() {
    let Team { dev, .. } = Team::new();
    notes_commit(&dev, "for n in range(20_001): note(('%040x' % n)[::-1], b'x')");
    dev.run(&format!("{CAPPED} git push --no-verify origin refs/bulk:{}", dev.notes_ref()))
        .exits(1)
        .says("at most 20000 receipts");
}

#[test]
fn a_tree_that_a_few_objects_make_enormous() {
    let Team { dev, .. } = Team::with_policy(&(check("true") + "inputs = ['state']"));
    let layer = |width: usize| {
        format!("tree=$(for n in $(seq {width}); do printf '040000 tree %s\\t%s\\n' $tree $n; done | git mktree)")
    };
    for (levels, width) in [(6, 100), (300, 1)] {
        let build = format!("tree=$(git mktree </dev/null); for level in $(seq {levels}); do {}; done", layer(width));
        let commit = dev.ok(&format!("{build}; git commit-tree -p HEAD -m bomb $( (git ls-tree HEAD; printf '040000 tree %s\\tbomb\\n' $tree) | git mktree)"));
        dev.run(&format!("{CAPPED} git push --no-verify origin {commit}:refs/heads/x"))
            .exits(1)
            .says("past the limit of");
    }
}

#[test]
fn sync_moves_more_receipts_than_one_push_may_hold() {
    let Team { dev, bob, .. } = Team::new();
    let sign = dev.signing(0, time::Duration::ZERO);
    let trees = (0..20_001).map(|n| format!("{n:040x}").chars().rev().collect::<String>());
    dev.write("../lines", &trees.map(|tree| format!("{tree} {}\n", sign(&tree))).collect::<String>());
    notes_commit(&dev, "for line in open('../lines'): note(line[:40], line[41:].encode())");
    dev.run(&format!("git update-ref {} refs/bulk; git shadow sync", dev.notes_ref())).exits(0).says("published 20001");
    bob.run("git shadow sync").exits(0).says("fetched 20001");
}
