//! A workspace of modules, whose tests start a script and read a data file.

use crate::project::{NO_TEST, Project, slot};

/// Go's test cache does not know what a child process reads.
const TESTS: &str = r#"package shop

import ("os/exec"; "testing")

func TestScripts(t *testing.T) {
	for _, script := range []string{"PATH=$PATH:bin; total", "sh scripts/tax.sh"} {
		if out, _ := exec.Command("sh", "-c", script).Output(); string(out) != "3\n" { t.Error(script) }
	}
}

func TestSize(t *testing.T) { if Size != 3 { t.Fail() } }

<<test>>
"#;

const API_TESTS: &str = r#"package api

import "testing"

func TestPrice(t *testing.T) { if <<price>> != 3 { t.Fail() } }
"#;

const LEGACY_TESTS: &str = r#"package legacy

import "testing"

func TestBug(t *testing.T) { t.Fail() }
"#;

pub fn project() -> Project {
    Project {
        name: "Go",
        tools: "go",
        files: vec![
            ("<<workspace>>", "go 1.21\nuse (\n.\n./api\n<<member>>\n)\n"),
            ("go.mod", "module shop\ngo 1.21\n"),
            ("shop.go", "package shop\nconst Size = <<size>>\n"),
            ("shop<<test_suffix>>", TESTS),
            ("<<script>>", "cat testdata/tax.txt\n"),
            ("testdata/tax.txt", "<<tax>>\n"),
            ("api/go.mod", "module api\ngo 1.21\n"),
            ("api/api.go", "package api\n"),
            ("api/api<<test_suffix>>", API_TESTS),
            ("untested/go.mod", "module untested\ngo 1.21\n"),
            ("untested/untested.go", "package untested\n"),
            ("legacy/go.mod", "module legacy\ngo 1.21\n"),
            ("legacy/legacy_test.go", LEGACY_TESTS),
        ],
        slots: vec![
            slot("workspace", &["go.work", ""], &[]),
            slot("member", &["", "./untested"], &["./legacy", "./missing"]),
            slot("size", &["3", "1 + 2"], &["4"]),
            slot("script", &["scripts/tax.sh"], &["scripts/levy.sh"]),
            slot("tax", &["3"], &["4"]),
            slot("price", &["3", "1 + 2"], &["4"]),
            slot("test_suffix", &["_test.go", "_all_test.go"], &[]).refused("_test.go.off", NO_TEST),
            slot("test", &["", "func TestNew(t *testing.T) {}", "func TestNew(t *testing.T) { t.Skip() }"], &[]),
        ],
        lock: "",
        // The stranger shares the compiled standard library, but no test results.
        by_hand: "go test -count=1 work",
        home_files: vec![("go.work", "go 1.21\nuse ./elsewhere\n")],
        kept: None,
    }
    .with_common_files()
}
