//! Random programs of pure computation, in each language.
//!
//! They mix what fusion has to be careful of: aliases, side effects inside operands, overloaded and undefined
//! values, numbers at the edge of their range, exceptions, and code that is redefined. Each statement is on a
//! line of its own, and reports its own failure.

pub mod perl;
pub mod ruby;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// One of `templates`, with an operand in place of each `#` that does not start an interpolation.
fn filled(
    templates: &'static [&'static str],
    operand: impl Strategy<Value = String> + Clone,
) -> impl Strategy<Value = String> + Clone {
    (select(templates), vec(operand, 3)).prop_map(|(template, operands)| {
        let mut operands = operands.iter().map(String::as_str).cycle();
        let mut gap = |after: &str| if after.starts_with('{') { "#" } else { operands.next().unwrap_or_default() };
        template
            .split('#')
            .enumerate()
            .flat_map(|(index, text)| [if index == 0 { "" } else { gap(text) }, text])
            .collect()
    })
}
