//! Replaces character references with what they stand for.

use super::super::interface::*;
use crate::value::Marks;

pub static SUBS: &[Native] = subs![decode_entities, decode_with as "_decode_entities", probe as "_probably_utf8_chunk"];

/// What to make of a word such as `&notit`, which only starts with the name of an entity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefixes {
    Expand,
    Keep,
}

/// No entity has a longer name.
const LONGEST_NAME: usize = 64;
const REPLACEMENT: u32 = 0xFFFD;

pub fn standard(host: &mut dyn Host) -> Hash {
    host.symbols.global("HTML::Entities::entity2char").hash()
}

/// In void context it changes its arguments.
fn decode_entities(host: &mut dyn Host, places: Lvalues, want: Want) -> Flow<Vec<Value>> {
    let (table, mut results) = (standard(host), Vec::new());
    for place in places.0.iter().take(if want == Want::Scalar { 1 } else { usize::MAX }) {
        let cell = if want == Want::Void { place.clone() } else { Scalar::holding(scalars::get(host, place)?) };
        decode_in_place(host, &cell, &table, Prefixes::Keep, "decode_entities")?;
        results.push(cell.raw());
    }
    Ok(if want == Want::Void { Vec::new() } else { results })
}

fn decode_with(host: &mut dyn Host, text: Lvalue, table: Value, expands_prefixes: Option<bool>) -> Flow<()> {
    let table = match table {
        Value::HashRef(table) => table,
        Value::Undef => Hash::default(),
        _ => fail!(host, "2nd argument must be hash reference"),
    };
    decode_in_place(
        host,
        &text.0,
        &table,
        if expands_prefixes == Some(true) { Prefixes::Expand } else { Prefixes::Keep },
        "_decode_entities",
    )
}

fn decode_in_place(host: &mut dyn Host, cell: &Scalar, table: &Hash, prefixes: Prefixes, caller: &str) -> Flow<()> {
    if cell.header().has(Marks::READ_ONLY) {
        fail!(host, "Can't inline decode readonly string in {caller}()");
    }
    let value = scalars::get(host, cell)?;
    if !value.is_defined() {
        return Ok(());
    }
    let text = convert::text(host, &value)?;
    scalars::set(host, cell, decode(text, table, prefixes).into())
}

pub fn decode(text: Str, table: &Hash, prefixes: Prefixes) -> Str {
    let (mut out, mut rest) = (None::<Str>, text.bytes());
    while let Some(at) = memchr::memchr(b'&', rest) {
        let (out, name) = (out.get_or_insert_with(|| Str::from_storage(&[], text.is_wide())), &rest[at + 1..]);
        out.push_stored(&rest[..at], text.is_wide());
        let found = match name.strip_prefix(b"#") {
            Some(digits) => numbered(digits).map(|(code, length)| (std::iter::once(code).collect(), length + 1)),
            None => named(name, table, prefixes),
        };
        let (replacement, length) = found.unwrap_or_else(|| (Str::from_bytes(b"&"), 0));
        out.push(&replacement);
        rest = &name[length..];
    }
    let Some(mut out) = out else { return text };
    out.push_stored(rest, text.is_wide());
    out
}

/// A code point, and the length of its digits with any semicolon.
fn code_point(text: &[u8]) -> Option<(u32, usize)> {
    let (start, radix) = if matches!(text, [b'x' | b'X', ..]) { (1, 16) } else { (0, 10) };
    let end = start + text[start..].iter().take_while(|byte| char::from(**byte).is_digit(radix)).count();
    let code = u32::from_str_radix(str::from_utf8(&text[start..end]).ok()?, radix)
        .ok()
        .filter(|code| (1..=0x10_FFFF).contains(code))?;
    Some((code, end + usize::from(text.get(end) == Some(&b';'))))
}

fn numbered(text: &[u8]) -> Option<(u32, usize)> {
    let (code, length) = code_point(text)?;
    let next = || text[length..].strip_prefix(b"&#").and_then(code_point);
    Some(match code {
        0xD800..0xDC00 if let Some((low @ 0xDC00..0xE000, more)) = next() => {
            (0x1_0000 + ((code & 0x3FF) << 10) + (low & 0x3FF), length + 2 + more)
        }
        0xFFFE | 0xFFFF => return None,
        0xD800..0xE000 | 0xFDD0..=0xFDEF => (REPLACEMENT, length),
        _ if code & 0xFFFE == 0xFFFE => (REPLACEMENT, length),
        _ => (code, length),
    })
}

fn named(text: &[u8], table: &Hash, prefixes: Prefixes) -> Option<(Str, usize)> {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    let whole = length + usize::from(text.get(length) == Some(&b';'));
    let find = |length: usize| table.text(str::from_utf8(&text[..length]).ok().filter(|name| !name.is_empty())?);
    let prefix = || (1..length.min(LONGEST_NAME)).rev().find_map(|length| Some((find(length)?, length)));
    find(length)
        .or_else(|| find(whole))
        .map(|found| (found, whole))
        .or_else(|| if prefixes == Prefixes::Expand { prefix() } else { None })
}

fn probe(_: &mut dyn Host, bytes: Bytes) -> Flow<bool> {
    Ok(is_probably_utf8(&bytes))
}

/// Whether it has characters of several bytes, and nothing that UTF-8 forbids. The last may be cut short.
pub fn is_probably_utf8(bytes: &[u8]) -> bool {
    match str::from_utf8(bytes) {
        Ok(text) => !text.is_ascii(),
        Err(error) => error.error_len().is_none() && !bytes[..error.valid_up_to()].is_ascii(),
    }
}
