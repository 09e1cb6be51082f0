//! The C half of `Text::CharWidth`: how many columns text takes on a terminal, by the locale.
#![allow(unsafe_code)]

use std::ffi::c_int;

use super::interface::*;
use crate::runtime::perl::text::locale;

pub const XS: Entry = xs_module("Text::CharWidth", subs![mblen, mbwidth, mbswidth]).serving("0.04", "0.04");

unsafe extern "C" {
    fn mbtowc(character: Option<&mut libc::wchar_t>, bytes: *const u8, length: usize) -> c_int;
    safe fn wcwidth(character: libc::wchar_t) -> c_int;
}

/// The length in bytes and the width of the first character, unless it is malformed. A NUL ends the text.
fn first_character(bytes: &[u8]) -> Option<(usize, i64)> {
    if bytes.is_empty() {
        return Some((0, 0));
    }
    locale::adopt();
    let mut character = 0;
    // The C library keeps a truncated character for its next call, and a null pointer makes it forget that.
    // SAFETY: it accepts null pointers, reads no more than the given length, and writes at most one character.
    let length = unsafe {
        mbtowc(None, std::ptr::null(), 0);
        mbtowc(Some(&mut character), bytes.as_ptr(), bytes.len())
    };
    usize::try_from(length).ok().map(|length| (length, wcwidth(character).into()))
}

fn mblen(_: &mut dyn Host, text: Str) -> Flow<i64> {
    Ok(first_character(text.bytes()).map_or(-1, |(length, _)| length as i64))
}

fn mbwidth(_: &mut dyn Host, text: Str) -> Flow<i64> {
    Ok(first_character(text.bytes()).map_or(-1, |(_, width)| width))
}

fn mbswidth(_: &mut dyn Host, text: Str) -> Flow<i64> {
    let (mut rest, mut total) = (text.bytes(), 0);
    loop {
        match first_character(rest) {
            None => return Ok(-1),
            Some((0, _)) => return Ok(total),
            Some((length, width)) => (rest, total) = (&rest[length..], total + width),
        }
    }
}
