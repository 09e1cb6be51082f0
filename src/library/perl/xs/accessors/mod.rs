//! The C half of `Class::XSAccessor`. Its accessors are compiled Perl, which is called faster than a native sub is.

use super::interface::*;

pub const XS: Entry =
    xs_module("Class::XSAccessor", &[]).serving("1.16", "1.19").with_source(include_str!("accessors.pm"));
