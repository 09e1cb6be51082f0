//! The built-in library: static tables of native functions, which cost nothing until they are loaded.
//!
//! Nothing here knows about ops.

pub mod perl;
pub mod ruby;
