//! Random programs, which must do the same once they have been deparsed.

use proptest::prelude::*;

use crate::generators::perl;
use crate::support::{Outcome, run};

/// The copy has its own lines.
fn without_line_numbers(outcome: Outcome) -> Outcome {
    let stripped = |text: &str| {
        text.lines().map(|line| line.split(" at - line ").next().unwrap_or(line).to_owned() + "\n").collect()
    };
    Outcome { status: outcome.status, output: stripped(&outcome.output), errors: stripped(&outcome.errors) }
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn a_deparsed_program_runs_like_the_original(program in perl::program(), parenthesizes: bool) {
        let copy = run(&[if parenthesizes { "-MO=Deparse,-p" } else { "-MO=Deparse" }], &program);
        prop_assert_eq!(copy.status, Some(0), "{}", copy.errors);
        let [original, again] = [&program, &copy.output].map(|source| without_line_numbers(run(&[], source)));
        prop_assert_eq!(original, again, "{}", copy.output);
    }
}
