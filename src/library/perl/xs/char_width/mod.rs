//! The C half of `Text::CharWidth`: how many columns text takes on a terminal, by the locale.

use super::interface::*;
use crate::runtime::perl::system::calls;
use crate::runtime::perl::text::locale;

pub const XS: Entry = xs_module("Text::CharWidth", subs![mblen, mbwidth, mbswidth]).serving("0.04", "0.04");

/// The length in bytes and the width of the first character, unless it is malformed. A NUL ends the text.
fn first_character(bytes: &[u8]) -> Option<(usize, i64)> {
    if bytes.is_empty() {
        return Some((0, 0));
    }
    locale::adopt();
    let (length, character) = calls::first_character(bytes);
    usize::try_from(length).ok().map(|length| (length, calls::wcwidth(character).into()))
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
