//! The methods that take sets of characters, such as `"a-z"` and `"^aeiou"`.

use std::ops::RangeInclusive;

use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, characters, methods, raise};
use crate::value::{Str, Value};

methods! { SETS = |ruby, text: Str, call|
    "count" (first: &Value, others: &[Value]) => {
        let is_member = intersection(ruby, call.arguments)?;
        characters::codes(&text).filter(|code| is_member(*code)).count()
    };
    "delete" (first: &Value, others: &[Value]) => {
        let is_member = intersection(ruby, call.arguments)?;
        characters::from_codes(&text, characters::codes(&text).filter(|code| !is_member(*code)))
    };
    "squeeze" (sets: &[Value]) => {
        let (is_member, mut last) = (intersection(ruby, sets)?, None);
        characters::from_codes(
            &text,
            characters::codes(&text).filter(|code| last.replace(*code) != Some(*code) || !is_member(*code)),
        )
    };
    "tr" (from: Str, to: Str) => translate(ruby, &text, &from, &to, Runs::Kept)?;
    "tr_s" (from: Str, to: Str) => translate(ruby, &text, &from, &to, Runs::Squeezed)?;
}

struct Set {
    ranges: Vec<RangeInclusive<u32>>,
    is_negated: bool,
}

impl Set {
    fn read(ruby: &mut Ruby, text: &Str) -> Flow<Set> {
        let is_negated = text.len() > 1 && text.bytes()[0] == b'^';
        let listed = if is_negated { &text.slice(1..text.len()) } else { text };
        Ok(Set { ranges: Set::ranges_in(ruby, listed)?, is_negated })
    }

    fn ranges_in(ruby: &mut Ruby, text: &Str) -> Flow<Vec<RangeInclusive<u32>>> {
        let [caret, hyphen, backslash] = ['^', '-', '\\'].map(u32::from);
        let codes: Vec<u32> = characters::codes(text).collect();
        let (mut rest, mut ranges) = (&codes[..], Vec::new());
        while !rest.is_empty() {
            let is_escape =
                rest[0] == backslash && rest.get(1).is_some_and(|next| [caret, hyphen, backslash].contains(next));
            rest = &rest[usize::from(is_escape)..];
            let last = if rest.len() > 2 && rest[1] == hyphen { 2 } else { 0 };
            if rest[0] > rest[last] {
                raise!(
                    ruby,
                    Argument,
                    "invalid range \"{}\" in string transliteration",
                    characters::from_codes(text, rest[..3].to_vec())
                );
            }
            ranges.push(rest[0]..=rest[last]);
            rest = &rest[last + 1..];
        }
        Ok(ranges)
    }

    /// Where `code` last comes in the set. All that a negated set holds comes after everything.
    fn position(&self, code: u32) -> Option<usize> {
        let mut found = None;
        self.ranges.iter().fold(0, |before, range| {
            found = range.contains(&code).then(|| before + (code - range.start()) as usize).or(found);
            before + (range.end() - range.start()) as usize + 1
        });
        if self.is_negated { found.is_none().then_some(usize::MAX) } else { found }
    }
}

fn intersection(ruby: &mut Ruby, sets: &[Value]) -> Flow<impl Fn(u32) -> bool + use<>> {
    let sets =
        sets.iter().map(|set| ruby.string(set).and_then(|set| Set::read(ruby, &set))).collect::<Flow<Vec<_>>>()?;
    Ok(move |code| sets.iter().all(|set| set.position(code).is_some()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ends {
    First,
    Last,
    Both,
}

/// Drops the members of the sets from those ends.
pub(super) fn without_ends(ruby: &mut Ruby, text: &Str, sets: &[Value], ends: Ends) -> Flow<Str> {
    let is_member = intersection(ruby, sets)?;
    let mut codes: Vec<u32> =
        characters::codes(text).skip_while(|code| ends != Ends::Last && is_member(*code)).collect();
    while codes.pop_if(|code| ends != Ends::First && is_member(*code)).is_some() {}
    Ok(characters::from_codes(text, codes))
}

/// What becomes of neighbours that translate to the same character.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runs {
    Kept,
    Squeezed,
}

fn translate(ruby: &mut Ruby, text: &Str, from: &Str, to: &Str, runs: Runs) -> Flow<Str> {
    let (from, to) = (Set::read(ruby, from)?, Set::ranges_in(ruby, to)?.into_iter().flatten().collect::<Vec<_>>());
    let mut last = None;
    let convert = |code| {
        let Some(position) = from.position(code) else {
            last = None;
            return Some(code);
        };
        to.get(position).or(to.last()).copied().filter(|new| last.replace(*new) != Some(*new) || runs == Runs::Kept)
    };
    Ok(characters::from_codes(text, characters::codes(text).filter_map(convert)))
}
