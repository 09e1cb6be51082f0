//! The parts of the machine that only Perl needs.

mod calls;
mod loading;
mod localize;
mod paths;
mod taint;
pub mod uninitialized;

pub use paths::Container;
