//! The methods that take sets of characters, such as `"a-z"` and `"^aeiou"`.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::trimming::Ends;
use super::update;
use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Character, Encoded};

methods! { SETS = |ruby, text: Encoded, call|
    "count" (first: &Value, others: &[Value]) => match call.arguments {
        [Value::Text(only)] if only.byte_count() == 1 && only.is_ascii() && text.encoding().is_within_utf8() => {
            memchr::memchr_iter(only.content().bytes()[0], text.bytes()).count()
        }
        sets => {
            let (members, mut count) = (Intersection::of(ruby, &text, sets)?, 0);
            if let Some(table) = tabulated(&text, |code| members.has(code)) {
                return Ok(text.bytes().iter().filter(|byte| table[usize::from(**byte)]).count().into());
            }
            each_code(ruby, &text, |code, _| count += usize::from(members.has(code))).map(|()| count)?
        }
    };
    "delete" (first: &Value, others: &[Value]) => deleted(ruby, &text, call.arguments)?;
    "delete!" (first: &Value, others: &[Value]) => update(ruby, call, |ruby, text| deleted(ruby, text, call.arguments))?;
    "squeeze" (sets: &[Value]) => squeezed(ruby, &text, sets)?;
    "squeeze!" (sets: &[Value]) => update(ruby, call, |ruby, text| squeezed(ruby, text, sets))?;
    "tr" (from: Encoded, to: Encoded) => translated(ruby, &text, &from, &to, Runs::Kept)?;
    "tr_s" (from: Encoded, to: Encoded) => translated(ruby, &text, &from, &to, Runs::Squeezed)?;
    "tr!" (from: Encoded, to: Encoded) => update(ruby, call, |ruby, text| translated(ruby, text, &from, &to, Runs::Kept))?;
    "tr_s!" (from: Encoded, to: Encoded) => update(ruby, call, |ruby, text| translated(ruby, text, &from, &to, Runs::Squeezed))?;
}

type Ranges = SmallVec<[RangeInclusive<u32>; 4]>;

struct Set {
    ranges: Ranges,
    is_negated: bool,
}

impl Set {
    fn read(ruby: &mut Ruby, text: &Encoded) -> Flow<Set> {
        let caret = text.encoding().unit();
        let is_negated = text.len() > caret && text.ascii_at(0) == Some(b'^');
        Ok(Set {
            ranges: Set::ranges_in(ruby, &text.slice(if is_negated { caret } else { 0 }..text.len()))?,
            is_negated,
        })
    }

    fn ranges_in(ruby: &mut Ruby, text: &Encoded) -> Flow<Ranges> {
        let [caret, hyphen, backslash] = ['^', '-', '\\'].map(u32::from);
        let mut codes = SmallVec::<[u32; 16]>::new();
        each_code(ruby, text, |code, _| codes.push(code))?;
        let (mut rest, mut ranges) = (&codes[..], Ranges::new());
        while !rest.is_empty() {
            let is_escape =
                rest[0] == backslash && rest.get(1).is_some_and(|next| [caret, hyphen, backslash].contains(next));
            rest = &rest[usize::from(is_escape)..];
            let last = if rest.len() > 2 && rest[1] == hyphen { 2 } else { 0 };
            if rest[0] > rest[last] {
                let shown: String = rest[..3].iter().copied().filter_map(char::from_u32).collect();
                raise!(ruby, Argument, "invalid range \"{shown}\" in string transliteration");
            }
            ranges.push(rest[0]..=rest[last]);
            rest = &rest[last + 1..];
        }
        Ok(ranges)
    }

    #[inline]
    fn has(&self, code: u32) -> bool {
        self.ranges.iter().any(|range| range.contains(&code)) != self.is_negated
    }

    /// Where a member last comes in the set. All that a negated set holds comes after everything.
    fn position(&self, code: u32) -> usize {
        let mut found = usize::MAX;
        self.ranges.iter().fold(0, |before, range| {
            if range.contains(&code) {
                found = before + (code - range.start()) as usize;
            }
            before + (range.end() - range.start()) as usize + 1
        });
        found
    }
}

struct Intersection(SmallVec<[Set; 1]>);

impl Intersection {
    fn of(ruby: &mut Ruby, text: &Encoded, sets: &[Value]) -> Flow<Intersection> {
        let read = |set: &Value| {
            let set = ruby.encoded(set)?;
            ruby.common_encoding(text, &set).and_then(|_| Set::read(ruby, &set))
        };
        sets.iter().map(read).collect::<Flow<_>>().map(Intersection)
    }

    #[inline]
    fn has(&self, code: u32) -> bool {
        self.0.iter().all(|set| set.has(code))
    }
}

/// Visits the code and the bytes of each character.
#[inline]
fn each_code(ruby: &mut Ruby, text: &Encoded, mut visit: impl FnMut(u32, &[u8])) -> Flow<()> {
    if text.is_narrow() {
        text.bytes().chunks(1).for_each(|byte| visit(byte[0].into(), byte));
        return Ok(());
    }
    for Character { span, code } in text.characters() {
        visit(code.ok_or_else(|| ruby.broken(text.encoding()))?, &text.bytes()[span]);
    }
    Ok(())
}

#[inline]
fn filtered(ruby: &mut Ruby, text: &Encoded, mut keeps: impl FnMut(u32) -> bool) -> Flow<Encoded> {
    let mut kept = Encoded::with_capacity(text.len(), text.encoding());
    each_code(ruby, text, |code, bytes| kept.push_bytes(if keeps(code) { bytes } else { &[] })).map(|()| kept)
}

/// The answer for each byte, if each is a character and the text is long enough to repay asking.
fn tabulated<T>(text: &Encoded, answer: impl Fn(u32) -> T) -> Option<[T; 256]> {
    (text.len() > 128 && text.is_narrow()).then(|| std::array::from_fn(|byte| answer(byte as u32)))
}

fn filtered_bytes(text: &Encoded, mut keeps: impl FnMut(u8) -> bool) -> Encoded {
    let (mut kept, mut count) = (vec![0; text.len()], 0);
    for &byte in text.bytes() {
        kept[count] = byte;
        count += usize::from(keeps(byte));
    }
    text.alike(&kept[..count])
}

fn deleted(ruby: &mut Ruby, text: &Encoded, sets: &[Value]) -> Flow<Encoded> {
    let members = Intersection::of(ruby, text, sets)?;
    if let Some(table) = tabulated(text, |code| members.has(code)) {
        return Ok(filtered_bytes(text, |byte| !table[usize::from(byte)]));
    }
    filtered(ruby, text, |code| !members.has(code))
}

fn squeezed(ruby: &mut Ruby, text: &Encoded, sets: &[Value]) -> Flow<Encoded> {
    let (members, mut last) = (Intersection::of(ruby, text, sets)?, None);
    if let Some(table) = tabulated(text, |code| members.has(code)) {
        return Ok(filtered_bytes(text, |byte| {
            last.replace(byte.into()) != Some(byte.into()) || !table[usize::from(byte)]
        }));
    }
    filtered(ruby, text, |code| last.replace(code) != Some(code) || !members.has(code))
}

/// Drops the members of the sets from those ends.
pub(super) fn without_ends(ruby: &mut Ruby, text: &Encoded, sets: &[Value], ends: Ends) -> Flow<Encoded> {
    let members = Intersection::of(ruby, text, sets)?;
    let mut others = text.characters().filter(|character| !character.code.is_some_and(|code| members.has(code)));
    let Some(first) = others.next() else { return Ok(text.alike("")) };
    let start = if ends == Ends::Last { 0 } else { first.span.start };
    Ok(text.slice(start..if ends == Ends::First { text.len() } else { others.last().unwrap_or(first).span.end }))
}

/// What becomes of neighbours that translate to the same character.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runs {
    Kept,
    Squeezed,
}

fn translated(ruby: &mut Ruby, text: &Encoded, from: &Encoded, to: &Encoded, runs: Runs) -> Flow<Encoded> {
    let encoding = match (ruby.common_encoding(text, from)?, ruby.common_encoding(text, to)?) {
        (first, second) if first == second => first,
        _ => ruby.common_encoding(from, to)?,
    };
    let (from, to) = (Set::read(ruby, from)?, Set::ranges_in(ruby, to)?);
    let keeps_widths = runs == Runs::Kept && !to.is_empty() && to.iter().all(|range| *range.end() < 0x80);
    let translation =
        |code| if from.has(code) { code_at(&to, from.position(code)).unwrap_or(code) } else { code } as u8;
    if keeps_widths && let Some(table) = tabulated(text, translation) {
        let mut out = text.clone().relabelled(encoding);
        out.bytes_mut().iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]);
        return Ok(out);
    }
    let (mut out, mut last) = (Encoded::with_capacity(text.len(), encoding), None);
    each_code(ruby, text, |code, bytes| {
        if !from.has(code) {
            last = None;
            return out.push_bytes(bytes);
        }
        let new =
            code_at(&to, from.position(code)).filter(|new| last.replace(*new) != Some(*new) || runs == Runs::Kept);
        out.push_bytes(&new.and_then(|new| encoding.character(new)).unwrap_or_default());
    })?;
    Ok(out)
}

/// Past the end, it is the last.
fn code_at(ranges: &Ranges, mut position: usize) -> Option<u32> {
    for range in ranges {
        match position.checked_sub((range.end() - range.start()) as usize + 1) {
            Some(beyond) => position = beyond,
            None => return Some(range.start() + position as u32),
        }
    }
    ranges.last().map(|range| *range.end())
}
