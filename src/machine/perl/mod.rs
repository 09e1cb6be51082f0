//! The parts of the machine that only Perl needs.

pub mod blame;
mod calls;
mod loading;
mod localize;
mod paths;
mod taint;

pub use paths::Container;
