//! Runs a program with the `perlite` binary.

use std::io::Write;
use std::process::{Command, Stdio};

/// The switches for lowered instructions, for the tree and for native code, which must never differ in effect.
pub const MODES: [&[&str]; 3] = [&[], &["--no-fuse"], &["--jit-eager"]];

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub status: Option<i32>,
    pub output: String,
    pub errors: String,
}

pub fn run(switches: &[&str], source: &str) -> Outcome {
    let mut child = Command::new(env!("CARGO_BIN_EXE_perlite"))
        .args(switches)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("perlite starts");
    child.stdin.take().expect("its input is a pipe").write_all(source.as_bytes()).expect("it reads its program");
    let finished = child.wait_with_output().expect("it ends");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Outcome { status: finished.status.code(), output: text(&finished.stdout), errors: text(&finished.stderr) }
}
