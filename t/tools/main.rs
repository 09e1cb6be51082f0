//! The tools around the interpreter: the trace, the profile, the REPL, and the API for embedding.

mod embedding;
mod native;
mod profile;
mod sessions;
mod terminal;
mod typed_embedding;

const PERLITE: &str = env!("CARGO_BIN_EXE_perlite");
