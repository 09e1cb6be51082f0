//! Blocks and ages, read from the two small files that an installed Perl library has for them.
//!
//! `Pod::Simple` asks for both as it loads, and `Unicode::UCD` would take more memory than all the rest of it.

use std::ops::RangeInclusive;

use super::sets::Set;
use crate::runtime::perl::search_path;
use crate::runtime::{Flow, Host};
use crate::value::Str;

/// A name without the spaces, dashes and case that do not count.
fn loosely(name: &str) -> String {
    name.replace([' ', '\t', '_', '-'], "").to_ascii_lowercase()
}

/// The characters of a block or of an age, if `name` is the full name of one.
pub fn find(host: &mut dyn Host, name: &str) -> Flow<Option<Set>> {
    let name = loosely(name).replace(':', "=");
    let ranges = match name.strip_prefix("is").unwrap_or(&name).split_once('=') {
        Some(("block" | "blk", block)) => read(host, "unicore/Blocks.txt", |line| of_block(line, block))?,
        Some(("age", age)) => read(host, "unicore/To/Age.pl", |line| of_age(line, age))?,
        None if let Some(block) = name.strip_prefix("in") => {
            read(host, "unicore/Blocks.txt", |line| of_block(line, block))?
        }
        _ => Vec::new(),
    };
    Ok((!ranges.is_empty()).then_some(Set::Ranges(ranges)))
}

fn read(
    host: &mut dyn Host,
    file: &str,
    range: impl Fn(&str) -> Option<RangeInclusive<u32>>,
) -> Flow<Vec<RangeInclusive<u32>>> {
    let (file, errno) = (Str::from(file), host.errno);
    let found = search_path::find(host, &file, &file.clone().into())?;
    host.errno = errno;
    Ok(found
        .map_or(Vec::new(), |found| String::from_utf8_lossy(found.text.bytes()).lines().filter_map(range).collect()))
}

fn range(first: &str, last: &str) -> Option<RangeInclusive<u32>> {
    Some(u32::from_str_radix(first, 16).ok()?..=u32::from_str_radix(last, 16).ok()?)
}

/// `0250..02AF; IPA Extensions`
fn of_block(line: &str, wanted: &str) -> Option<RangeInclusive<u32>> {
    let (codes, name) = line.split_once(';')?;
    let (first, last) = codes.split_once("..")?;
    if loosely(name) == wanted { range(first, last) } else { None }
}

/// The first character, the last unless that is the same, and the age, between tabs.
fn of_age(line: &str, wanted: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = line.strip_suffix(wanted)?.strip_suffix('\t')?.split_once('\t')?;
    range(first, if last.is_empty() { first } else { last })
}
