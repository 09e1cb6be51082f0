//! The characters that have each property in Unicode 17.
//!
//! `tables.bin`, which `make_tables.pl` writes, starts with an index, and a blank line ends that. A line of the index
//! is a loosely spelt name, such as `alpha` or `sc=greek`, and the offset of its list, after a `!` if it has the
//! characters that are not listed. A line such as `script= sc` gives the name under which a property's values stand.
//! A list is a count, and then the steps between the edges of its ranges, each a number in base 128.

use std::sync::LazyLock;

use memchr::memmem;

use super::transliteration::{Ranges, complement};

static TABLES: &[u8] = include_bytes!("tables.bin");

/// The index, and the lists.
static PARTS: LazyLock<(&[u8], &[u8])> =
    LazyLock::new(|| TABLES.split_at(memmem::find(TABLES, b"\n\n").map_or(0, |end| end + 2)));

static NEWEST: LazyLock<Ranges> = LazyLock::new(|| known("age=17"));

/// A name without the spaces, dashes and case that do not count.
pub fn loosely(name: &str) -> String {
    name.replace([' ', '\t', '_', '-'], "").to_ascii_lowercase()
}

fn entry(key: &str) -> Option<&'static str> {
    let (index, start) = (PARTS.0, format!("\n{key} "));
    let rest = &index[memmem::find(index, start.as_bytes())? + start.len()..];
    str::from_utf8(&rest[..memchr::memchr(b'\n', rest)?]).ok()
}

/// The name under which the index has `Alphabetic`, `Script: Greek` or `nv=1/2`.
pub fn key(name: &str) -> String {
    let without_prefix = |name: &str| match name.strip_prefix("is") {
        Some(rest) if entry(name).is_none() => rest.to_owned(),
        _ => name.to_owned(),
    };
    // `L_` and `L&` are `LC`, and only here does an underscore count.
    let name = match name.trim_end().strip_suffix(['_', '&']) {
        Some(start) if matches!(loosely(start).rsplit(['=', ':']).next(), Some("l" | "isl")) => format!("{start}c"),
        _ => name.to_owned(),
    };
    let Some((property, value)) = name.split_once(['=', ':']) else { return without_prefix(&loosely(&name)) };
    let alias = without_prefix(&format!("{}=", loosely(property)));
    let property = entry(&alias).unwrap_or(alias.trim_end_matches('='));
    match number(value) {
        Some(number) if number.fract() == 0.0 => format!("{property}={number}"),
        Some(number) => format!("{property}={number:.3e}"),
        None => format!("{property}={}", loosely(value)),
    }
}

fn number(text: &str) -> Option<f64> {
    let parse = |text: &str| text.trim().replace('_', "").parse().ok().filter(|number: &f64| number.is_finite());
    match text.split_once('/') {
        Some((above, below)) => Some(parse(above)? / parse(below)?),
        None => parse(text),
    }
}

/// The characters that a [key] stands for, in order.
pub fn find(key: &str) -> Option<Ranges> {
    let place = entry(key)?;
    let list = PARTS.1.get(place.trim_start_matches('!').parse().ok()?..)?;
    let mut numbers = list
        .split_inclusive(|byte| *byte < 0x80)
        .map(|digits| digits.iter().fold(0, |number, digit| number << 7 | u32::from(digit & 0x7F)));
    let count = numbers.next()? as usize;
    let edges: Vec<u32> = numbers
        .take(count)
        .scan(0, |edge, step| {
            *edge += step;
            Some(*edge)
        })
        .collect();
    let ranges = edges.chunks(2).map(|pair| pair[0]..=pair.get(1).map_or(u32::MAX, |end| end - 1)).collect();
    Some(if place.starts_with('!') { complement(ranges, u32::MAX) } else { ranges })
}

/// For a key that is written in perlite's own source.
pub fn known(key: &str) -> Ranges {
    find(key).expect("the tables have every property that perlite names")
}

/// The characters that Unicode 17 has added. PCRE2's tables are Unicode 16's, and lack them.
pub fn newest() -> &'static Ranges {
    &NEWEST
}

/// Whether ranges that are in order have `code`.
pub fn contains(ranges: &Ranges, code: u32) -> bool {
    ranges.get(ranges.partition_point(|range| *range.end() < code)).is_some_and(|range| range.contains(&code))
}
