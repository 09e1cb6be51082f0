//! `pack` and `unpack`. See their entries in perlfunc.
//!
//! Both work in *units*. A unit is a character of the packed string, except after `U0`, where it is a byte of
//! that string's UTF-8.

mod character_counts;
mod numbers;
mod packing;
mod pointers;
mod template;
mod unpacking;

pub use packing::pack;
pub use unpacking::unpack;
