//! The C half of `PerlIO::utf8_strict`: a layer that reads UTF-8, and dies of anything else.

use super::interface::*;
use crate::library::perl::entry::entry;

pub const XS: Entry = xs_module("PerlIO::utf8_strict", &[]).serving("0.007", "0.010");

pub const DRIVER: Entry =
    entry("PerlIO::utf8_strict::Driver", "0.010", subs![check as "_check"]).with_source(include_str!("Driver.pm"));

/// Gives the length of the whole sequences that `bytes` start with, and the complaint about what follows, if that is
/// more than a sequence cut short.
fn check(_: &mut dyn Host, bytes: Bytes, allowed: Hash, is_at_end: bool) -> Flow<Vec<Value>> {
    let [surrogates, noncharacters, nonshortest] =
        ["surrogates", "noncharacters", "nonshortest"].map(|kind| allowed.is_set(kind));
    let mut at = 0;
    while let Some(skipped) = bytes[at..].iter().position(|byte| !byte.is_ascii()) {
        at += skipped;
        let length = bytes[at].leading_ones() as usize;
        let tail = bytes[at + 1..].iter().take(length - 1).take_while(|byte| **byte & 0xC0 == 0x80);
        let (code, found) = tail.fold((u32::from(bytes[at]) & 0x7F >> length, 1), |(code, found), byte| {
            (code.wrapping_shl(6) | u32::from(byte & 0x3F), found + 1)
        });
        let is_cut_short = (2..=4).contains(&length) && found < length && at + found == bytes.len();
        let is_shortest = code >= [0, 0, 0x80, 0x800, 0x1_0000][length.min(4)];
        let is_sequence =
            (2..=4).contains(&length) && found == length && (is_shortest || nonshortest) && code <= 0x10_FFFF;
        let complaint = match code {
            _ if is_cut_short && !is_at_end => return Ok(vec![at.into()]),
            _ if !is_sequence || (0xD800..0xE000).contains(&code) && !surrogates => {
                let shown: Vec<String> = bytes[at..at + found].iter().map(|byte| format!("{byte:02X}")).collect();
                format!(
                    "Can't decode ill-formed UTF-8 octet sequence <{}>{}",
                    shown.join(" "),
                    if is_cut_short { " at end of file" } else { "" }
                )
            }
            _ if !noncharacters && (code & 0xFFFE == 0xFFFE || (0xFDD0..=0xFDEF).contains(&code)) => {
                format!("Can't interchange noncharacter code point U+{code:X}")
            }
            _ => {
                at += length;
                continue;
            }
        };
        return Ok(vec![at.into(), complaint.into()]);
    }
    Ok(vec![bytes.len().into()])
}
