//! The ops of Perl.

pub mod assignment;
pub mod calls;
pub mod control;
pub mod debugger;
pub mod elements;
mod formats;
pub mod instructions;
mod io;
pub mod iteration;
pub mod link;
pub mod named;
pub mod operators;
pub mod optimized;
pub mod patterns;
pub mod references;
mod signatures;
mod sort;
pub mod strings;
pub mod taint;
pub mod variables;
