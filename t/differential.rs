//! Runs random programs on perlite and on an installed reference, and counts those on which they differ.
//!
//! `cargo test --test differential -- perl 2000` tries 2,000 programs on the `perl` in the path, and likewise `ruby`.
//! Each run tries new ones, and prints each that differs once it has been shrunk. Some will show the differences that
//! the manual lists. Only standard output counts: the generators send errors there, and not warnings.

mod generators;

use std::process::{Command, ExitCode};

use proptest::prelude::*;
use proptest::test_runner::{Config, TestError, TestRunner};

fn output(interpreter: &str, switches: &[&str], program: &str) -> String {
    let finished = Command::new(interpreter).args(switches).args(["-e", program]).output();
    let finished = finished.unwrap_or_else(|error| panic!("{interpreter} does not start: {error}"));
    String::from_utf8_lossy(&finished.stdout).into_owned()
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (reference, switches, programs): (_, &[&str], _) = match arguments.first().map(String::as_str) {
        Some("perl") => ("perl", &[], generators::perl::program().boxed()),
        Some("ruby") => ("ruby", &["--ruby"], generators::ruby::program().boxed()),
        _ => {
            eprintln!("usage: cargo test --test differential -- perl|ruby [COUNT]");
            return ExitCode::FAILURE;
        }
    };
    let compare = |program: String| {
        let (expected, found) =
            (output(reference, &[], &program), output(env!("CARGO_BIN_EXE_perlite"), switches, &program));
        prop_assert!(expected == found, "{} prints\n{}perlite prints\n{}", reference, expected, found);
        Ok(())
    };
    let count = arguments.get(1).and_then(|count| count.parse().ok()).unwrap_or(500);
    // A runner stops at its first failure, so each program gets its own.
    let one_program = Config { cases: 1, failure_persistence: None, max_shrink_iters: 300, ..Config::default() };
    let mut differing = 0;
    for _ in 0..count {
        if let Err(TestError::Fail(difference, program)) = TestRunner::new(one_program.clone()).run(&programs, compare)
        {
            println!("{program}\n\n{difference}\n");
            differing += 1;
        }
    }
    println!("{differing} of {count} programs differ");
    ExitCode::from(u8::from(differing > 0))
}
