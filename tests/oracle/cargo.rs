//! A workspace with a library, a binary, a build script and a local dependency.

use crate::project::{NO_SUMMARY, NO_TEST, Project, slot};

const MANIFEST: &str = r#"
[package]
name = "shop"
version = "<<version>>"
edition = "2021"
[lib]
test = false
doctest = false
[features]
default = [<<features>>]
cart = []
[dependencies]
<<dependency>>
[profile.dev]
debug = false
[workspace]
"#;

const PRICES_MANIFEST: &str = r#"
[package]
name = "prices"
version = "1.0.0"
edition = "2021"
[lib]
test = false
doctest = false
"#;

const BUILD_SCRIPT: &str = r#"
fn main() {
    println!("<<watch>>");
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR").unwrap());
    std::fs::copy("data/tax.txt", out.join("<<output>>")).unwrap();
}
"#;

const LIBRARY: &str = r#"
#[cfg(feature = "cart")]
pub mod cart;
pub const TAX: u8 = include!(concat!(env!("OUT_DIR"), "/tax.rs"));
pub const PRICE: u8 = prices::PRICE;
"#;

const TESTS: &str = r#"
use std::process::Command;
#[test]
fn numbers() {
    assert_eq!([shop::cart::SIZE, shop::TAX, shop::PRICE], [3; 3]);
}
#[test]
fn programs() {
    let report = std::env::current_exe().unwrap().parent().unwrap().with_file_name("report");
    assert_eq!(Command::new(report).output().unwrap().stdout, b"3\n");
    assert_eq!(Command::new("sh").args(["-c", "PATH=$PATH:bin; total"]).output().unwrap().stdout, b"3\n");
}
<<test>>
"#;

pub fn project() -> Project {
    Project {
        name: "Cargo",
        tools: "cargo",
        files: vec![
            (".gitignore", "target\nCargo.lock\n"),
            ("Cargo.toml", MANIFEST),
            ("<<build_script>>", BUILD_SCRIPT),
            ("<<data_file>>", "<<tax>>"),
            ("src/lib.rs", LIBRARY),
            ("<<module>>", "pub const SIZE: u8 = <<size>>;\n"),
            ("<<binary>>", "fn main() { println!(\"{}\", <<report>>) }\n"),
            ("prices/Cargo.toml", PRICES_MANIFEST),
            ("prices/src/lib.rs", "pub const PRICE: u8 = <<price>>;\n"),
            ("<<test_file>>", TESTS),
        ],
        slots: vec![
            slot("version", &["1.0.0", "1.1.0"], &[]),
            slot("features", &["'cart'"], &[""]),
            slot("dependency", &["prices.path = 'prices'"], &[""]),
            slot("build_script", &["build.rs"], &[""]),
            // Many build scripts name less than they read.
            slot("watch", &["cargo:rerun-if-changed=build.rs", "cargo:rerun-if-changed=data", ""], &[]),
            slot("output", &["tax.rs"], &["levy.rs"]),
            slot("data_file", &["data/tax.txt"], &["data/levy.txt"]),
            slot("tax", &["3", "1 + 2"], &["4"]),
            slot("module", &["src/cart.rs", "src/cart/mod.rs"], &["src/basket.rs"]),
            slot("size", &["3", "1 + 2"], &["4", "("]),
            slot("binary", &["src/bin/report.rs", "src/bin/report/main.rs"], &["src/bin/summary.rs", ""]),
            slot("report", &["3", "shop::PRICE"], &["4"]),
            slot("price", &["3", "1 + 2"], &["4"]),
            slot("test_file", &["tests/shop.rs", "tests/till/main.rs"], &[]).refused("", NO_TEST),
            slot(
                "test",
                &["", "#[test] fn new() {}", "#[test] #[ignore] fn new() {}"],
                &["#[test] fn new() { panic!() }"],
            )
            .refused("#[test] fn new() { std::process::exit(0) }", NO_SUMMARY),
        ],
        lock: "",
        by_hand: "cargo test --workspace",
        home_files: vec![("Cargo.toml", "[workspace]\n")],
        kept: Some("target"),
    }
    .with_common_files()
}
