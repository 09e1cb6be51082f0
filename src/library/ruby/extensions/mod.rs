//! The native halves of what CRuby ships as C extensions. Each has its Ruby half beside it.

pub mod date;
pub mod etc;
pub mod json;
pub mod psych;
pub mod stringio;
