//! Runs random programs on perlite and on an installed reference, and prints the smallest on which they differ.
//!
//! `cargo test --test differential -- perl 2000` tries 2,000 programs on the `perl` in the path, and likewise `ruby`.
//! Each run tries new ones. Only standard output counts: the generators send errors there, and not warnings.

mod generators;

use std::process::{Command, ExitCode};

use proptest::prelude::*;
use proptest::test_runner::{Config, TestError, TestRunner};

fn output(interpreter: &str, switches: &[&str], program: &str) -> Result<String, TestCaseError> {
    let finished = Command::new(interpreter).args(switches).args(["-e", program]).output()?;
    Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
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
    let cases = arguments.get(1).and_then(|count| count.parse().ok()).unwrap_or(500);
    let mut runner =
        TestRunner::new(Config { cases, failure_persistence: None, max_shrink_iters: 300, ..Config::default() });
    let outcome = runner.run(&programs, |program| {
        let (expected, found) =
            (output(reference, &[], &program)?, output(env!("CARGO_BIN_EXE_perlite"), switches, &program)?);
        prop_assert!(expected == found, "{} prints\n{}perlite prints\n{}", reference, expected, found);
        Ok(())
    });
    match &outcome {
        Ok(()) => println!("{cases} programs agree"),
        Err(TestError::Fail(difference, program)) => println!("{program}\n\n{difference}"),
        Err(TestError::Abort(reason)) => println!("{reason}"),
    }
    ExitCode::from(u8::from(outcome.is_err()))
}
