//! The C half of `XML::Parser::Expat`, on the system's expat.
//!
//! Elements and text go straight to the program's handlers. Declarations and external entities pass through Perl.

mod encodings;
mod handlers;
mod parser;
mod sys;

use super::interface::*;

pub const XS: Entry = xs_module("XML::Parser::Expat", parser::SUBS)
    .serving("2.44", "2.47")
    .binding(sys::open)
    .with_source(include_str!("Expat.pm"));
