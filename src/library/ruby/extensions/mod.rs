//! The native halves of what CRuby ships as C extensions. Each has its Ruby half beside it.

pub mod console;
pub mod date;
pub mod digest;
pub mod etc;
pub mod fcntl;
pub mod json;
pub mod psych;
pub mod socket;
pub mod stringio;
pub mod zlib;
