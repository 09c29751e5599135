//! A package with lifecycle scripts, generated files, an incremental build and a local dependency.

use crate::project::{HIDDEN_FAILURE, NO_TEST, Project, slot};

const MANIFEST: &str = r#"{
  "name": "shop",
  "version": "<<version>>",
  "scripts": {
    "<<hook>>": "sh scripts/generate.sh",
    "pretest": "<<pretest>>",
    "test": "sh scripts/build.sh && <<runner>>"
  },
  "dependencies": {<<dependency>>}
}"#;

/// Writes into node_modules as Prisma does, and beside the sources as most other generators do.
const GENERATE: &str = "set -e
mkdir -p node_modules/.client generated
cp data/tax.js node_modules/.client/<<client>>
echo 'module.exports = <<fee>>' >generated/fee.js
";

/// Like `tsc --incremental`, it trusts its state and does not look whether the output is still there.
const BUILD: &str = "set -e
mkdir -p node_modules/.cache dist
for source in src/*.js; do
  state=node_modules/.cache/${source#src/}
  cmp -s $source $state || { cp $source dist; cp $source $state; }
done
";

const TESTS: &str = r#"
const test = require('node:test'), { equal } = require('assert')
for (const name of ['./dist/cart', './generated/fee', './node_modules/.client/tax', 'prices', 'prices/built'])
  test(name, () => equal(require(name), 3))
test('total', () => equal(require('child_process').execSync('PATH=$PATH:bin; total'), '3\n'))
<<test>>
"#;

const PRICES_MANIFEST: &str =
    r#"{"name": "prices", "version": "1.0.0", "scripts": {"postinstall": "cp <<template>> built.js"}}"#;

pub fn project() -> Project {
    Project {
        name: "npm",
        tools: "node npm",
        files: vec![
            (".gitignore", "node_modules\ndist\ngenerated\nbuilt.js\n"),
            (".npmrc", "audit=false\nfund=false\nupdate-notifier=false\ninstall-links=<<copy_packages>>\n"),
            ("package.json", MANIFEST),
            ("scripts/generate.sh", GENERATE),
            ("scripts/build.sh", BUILD),
            ("<<data_file>>", "module.exports = <<tax>>\n"),
            ("<<module>>", "module.exports = <<size>>\n"),
            ("server.js", "<<server>>\n"),
            ("prices/package.json", PRICES_MANIFEST),
            ("<<package_main>>", "module.exports = <<price>>\n"),
            ("prices/template.js", "module.exports = <<discount>>\n"),
            ("<<test_file>>", TESTS),
            ("known-bug.js", "require('node:test')('bug', () => { throw 1 })\n"),
        ],
        slots: vec![
            slot("version", &["1.0.0", "1.1.0"], &[]),
            slot("hook", &["postinstall", "prepare", "install"], &["generate"]),
            slot("pretest", &["node --check server.js", "node server.js"], &["exit 1"]),
            slot("server", &["", "let port"], &["function ("]),
            slot("runner", &["node --test", "node --test --test-reporter=spec"], &[])
                .refused("(node --test known-bug.js || true)", HIDDEN_FAILURE),
            slot("dependency", &[r#""prices": "file:prices""#], &[""]),
            slot("copy_packages", &["true", "false"], &[]),
            slot("client", &["tax.js"], &["levy.js"]),
            slot("fee", &["3", "1 + 2"], &["4"]),
            slot("data_file", &["data/tax.js"], &["data/levy.js"]),
            slot("tax", &["3", "1 + 2"], &["4"]),
            slot("module", &["src/cart.js"], &["src/basket.js"]),
            slot("size", &["3", "1 + 2"], &["4", "require('adder')"]),
            slot("package_main", &["prices/index.js"], &[""]),
            slot("price", &["3", "1 + 2"], &["4"]),
            slot("template", &["template.js"], &["missing.js"]),
            slot("discount", &["3", "1 + 2"], &["4"]),
            slot("test_file", &["shop.test.js", "till.test.js"], &[]).refused("shop.tests.js", NO_TEST),
            slot("test", &["", "test('new', () => {})", "test.skip('new')"], &["test('new', () => { throw 1 })"]),
        ],
        lock: "",
        by_hand: "npm install && npm test",
        home_files: vec![
            (".npmrc", "ignore-scripts=true\n"),
            ("node_modules/adder/index.js", "module.exports = 3\n"),
            ("node_modules/prices/index.js", "module.exports = 3\n"),
        ],
        kept: Some("node_modules"),
    }
    .with_common_files()
}
