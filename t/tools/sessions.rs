//! Replays the `console` blocks of the docs. Each `$ ` line is a command, and what follows is all that it prints.
//!
//! `BLESS=1 cargo test --test tools` writes what they print now into the docs.

use std::path::Path;
use std::process::{Command, Stdio};

const OPENING: &str = "```console\n";

fn transcript(block: &str, folder: &Path) -> String {
    let path = format!("{}:/usr/bin:/bin", Path::new(crate::PERLITE).with_file_name("").display());
    let replay = |command: &str| {
        let mut shell = Command::new("bash");
        shell.args(["-c", &format!("exec 2>&1; {command}")]).current_dir(folder).stdin(Stdio::null());
        let finished = shell.env_clear().env("PATH", &path).output().expect("bash starts");
        format!("$ {command}\n{}", String::from_utf8_lossy(&finished.stdout))
    };
    block.lines().filter_map(|line| line.strip_prefix("$ ")).map(replay).collect()
}

fn check(page: &str) {
    let (file, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(page), tempfile::tempdir().unwrap());
    let text = std::fs::read_to_string(&file).unwrap();
    let mut parts = text.split(OPENING);
    let mut replayed = parts.next().unwrap_or_default().to_owned();
    assert_ne!(replayed, text, "{page} has no sessions");
    for (block, after) in parts.map(|part| part.split_once("```").expect("a block is closed")) {
        let actual = transcript(block, folder.path());
        assert!(actual == block || std::env::var_os("BLESS").is_some(), "{page} has:\n{block}\nand not:\n{actual}");
        replayed += &format!("{OPENING}{actual}```{after}");
    }
    if replayed != text {
        std::fs::write(file, replayed).unwrap();
    }
}

#[test]
fn inspecting() {
    check("docs/inspecting.md");
}

#[test]
fn bridge() {
    check("docs/bridge.md");
}

#[test]
fn tour() {
    check("docs/tour.md");
}

#[test]
fn text_in_perl() {
    check("docs/perl-text.md");
}

#[test]
fn perl_and_the_system() {
    check("docs/perl-system.md");
}

#[test]
fn limits() {
    check("docs/limits.md");
}

#[test]
fn debugger_and_taint_checks() {
    check("docs/perl-tools.md");
}
