//! An application with a local package, installed by uv from a lock file or by pip from nested requirement files.

use crate::project::{NO_SUMMARY, NO_TEST, Project, slot};

const UV_MANIFEST: &str = r#"
[project]
name = "shop"
version = "1"
requires-python = ">=3.11"
dependencies = ["prices", <<dependency>>]
[dependency-groups]
dev = ["pytest"]
[tool.uv]
no-index = true
find-links = ["$WHEELS"]
environments = ["sys_platform != 'win32'"]
sources.prices = { path = "libs/prices", editable = <<editable>> }
"#;

const PRICES_MANIFEST: &str = r#"
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "prices"
version = "<<version>>"
scripts.<<program>> = "prices:main"
"#;

const TESTS: &str = r#"
import os, subprocess, sys, pytest, wheel
import cart, prices.tax

def test_numbers():
    assert [cart.SIZE, prices.PRICE, prices.tax.TAX] == [3] * 3

def test_programs():
    assert os.path.exists(sys.prefix + "/bin/report")
    assert subprocess.check_output("PATH=$PATH:bin; total", shell=True) == b"3\n"

<<test>>
"#;

pub fn with_uv() -> Project {
    let mut project = Project {
        name: "Python (uv)",
        lock: "uv lock -q",
        by_hand: "uv sync -q && .venv/bin/python -m pytest",
        ..application()
    };
    project.files.push(("pyproject.toml", UV_MANIFEST));
    project.slots.extend([
        slot("dependency", &["'wheel'", "'wheel', 'pip'"], &[""]),
        slot("editable", &["false", "true"], &[]),
        slot("version", &["1.0", "1.1"], &[]),
        slot("program", &["report"], &["summary"]),
        slot("module", &["cart.py", "cart/__init__.py"], &["basket.py"]),
        slot("size", &["3", "1 + 2"], &["4"]),
        slot("test_file", &["test_shop.py", "tests/test_till.py"], &[""]),
        slot("test", &["", "def test_new(): pass", "def test_new(): pytest.skip()"], &["def test_new(): assert 0"])
            .refused("pytestmark = pytest.mark.skip", NO_TEST)
            .refused("def test_new(): os._exit(0)", NO_SUMMARY),
    ]);
    project
}

/// Each setup takes seconds, so the few edits that it gets all go to what pip installs.
pub fn with_pip() -> Project {
    let mut project = Project {
        name: "Python (pip)",
        by_hand: "uv venv -q && uv pip install -q --no-index -f $PIP_FIND_LINKS -r requirements.txt pytest &&
            .venv/bin/python -m pytest",
        ..application()
    };
    project.files.extend([
        ("requirements.txt", "-r requirements/base.txt\n"),
        ("requirements/base.txt", "-r deep.txt\n<<local_package>>\n"),
        ("<<nested_file>>", "<<dependency>>\n"),
    ]);
    project.slots.extend([
        slot("dependency", &["wheel", "wheel\nsetuptools"], &["packaging"]),
        slot("nested_file", &["requirements/deep.txt"], &["requirements/deeper.txt"]),
        slot("local_package", &["./libs/prices", "-e ./libs/prices"], &[""]),
        slot("version", &["1.0"], &[]),
        slot("program", &["report"], &["summary"]),
        slot("module", &["cart.py"], &[]),
        slot("size", &["3"], &[]),
        slot("test_file", &["test_shop.py"], &[]),
        slot("test", &[""], &[]),
    ]);
    project
}

fn application() -> Project {
    Project {
        name: "",
        tools: "python3 uv",
        files: vec![
            (".gitignore", ".venv\n__pycache__\nbuild\n*.egg-info\n"),
            ("<<module>>", "SIZE = <<size>>\n"),
            ("libs/prices/pyproject.toml", PRICES_MANIFEST),
            ("libs/prices/prices/__init__.py", "PRICE = <<price>>\n"),
            ("libs/prices/prices/<<package_module>>", "TAX = 3\n"),
            ("<<test_file>>", TESTS),
        ],
        slots: vec![
            slot("price", &["3", "1 + 2"], &["4"]),
            slot("package_module", &["tax.py", "tax/__init__.py"], &["levy.py"]),
        ],
        lock: "",
        by_hand: "",
        home_files: vec![("pytest.ini", "[pytest]\naddopts = -k 'not numbers'\n")],
        kept: Some(".venv"),
    }
    .with_common_files()
}
