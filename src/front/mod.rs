//! From source text to op trees.
//!
//! Nothing here knows how ops run. Code that must run while compiling goes through the host.

pub mod perl;
pub mod ruby;
mod scopes;
pub mod source;
