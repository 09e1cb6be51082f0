//! Perl's named functions, by family.
//!
//! The compiler has checked the number of arguments against each function's prototype, and has supplied
//! `$_` where that is the default. An array or hash argument arrives as a reference.

pub mod control;
pub mod lists;
pub mod math;
pub mod objects;
pub mod strings;
