//! Property tests over generated programs. The seed is fixed, so every run tries the same ones.

mod chains;
mod deparse;
#[path = "../generators/mod.rs"]
mod generators;
#[path = "../generators/loops.rs"]
mod loops;
mod scopes;
#[path = "../support/mod.rs"]
mod support;
mod text;
mod tiers;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5EED),
        failure_persistence: None,
        max_shrink_iters: 400,
        ..Config::default()
    }
}
