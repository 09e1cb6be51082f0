//! The lists and the letters of `tr///`.

use crate::runtime::Literal;
use crate::runtime::perl::convert;
use crate::runtime::perl::warnings::Category;
use crate::value::{Str, Value};
use std::any::Any;

use crate::front::perl::Parser;
use crate::front::perl::quotes::Quoted;
use crate::optree::{Detail, OpCode, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::text::transliteration::{Options, Ranges, Transliteration};

/// A character of a list, or an unescaped hyphen.
#[derive(Clone, Copy)]
enum Item {
    Character(u32),
    Hyphen,
}

impl Item {
    fn code(self) -> u32 {
        if let Item::Character(code) = self { code } else { b'-'.into() }
    }
}

impl Parser<'_> {
    pub(super) fn transliteration(&mut self, search: &Quoted, replacement: &Quoted, letters: &[u8]) -> Flow<OpRef> {
        if letters.iter().any(|letter| !b"cdsr".contains(letter)) {
            return self.syntax_error();
        }
        let [complement, delete, squeeze, returns_copy] = b"cdsr".map(|letter| letters.contains(&letter));
        let options = Options { complement, delete, squeeze, returns_copy };
        let (search, replacement) = (self.handled_ranges(search)?, self.handled_ranges(replacement)?);
        let [searched, replacing] = [&search, &replacement]
            .map(|ranges| ranges.iter().map(|range| u64::from(range.end() - range.start()) + 1).sum::<u64>());
        if !complement && replacing > searched {
            self.warn(Category::Misc, "Replacement list is longer than search list")?;
        } else if !complement && delete && replacing == searched && searched > 0 {
            self.warn(Category::Misc, "Useless use of /d modifier in transliteration operator")?;
        }
        let table = Transliteration::new(search, replacement, options);
        Ok(self
            .build
            .leaf(OpCode::Transliterate)
            .detailed(Detail::Compiled(self.keep(Box::new(table) as Box<dyn Any>))))
    }

    /// The characters of a list, after any handler from `overload::constant` has seen them.
    fn handled_ranges(&mut self, list: &Quoted) -> Flow<Ranges> {
        let ranges = self.ranges(list)?;
        if !self.has_hint(Literal::String.hint()) || ranges.iter().any(|range| *range.end() > char::MAX.into()) {
            return Ok(ranges);
        }
        let characters: Str = ranges.into_iter().flatten().collect();
        let handled =
            self.literal(Literal::String, self.decode(&list.unprotected()).into(), characters.into(), Some("tr"))?;
        let text = self.here(|host| convert::text(host, handled.constant().unwrap_or(Value::UNDEF)))?;
        Ok(text.characters().map(|character| character..=character).collect())
    }

    fn ranges(&mut self, list: &Quoted) -> Flow<Ranges> {
        let items = match list.open {
            b'\'' => self.decode(&list.literal()).characters().map(Item::Character).collect(),
            _ => self.inside(list.unprotected(), list.start, Self::list_items)?,
        };
        let (mut ranges, mut rest) = (Ranges::new(), items.as_slice());
        loop {
            let (first, last, length) = match *rest {
                [] => return Ok(ranges),
                [_, Item::Hyphen, _, Item::Hyphen, _, ..] => {
                    return self.fatal("Ambiguous range in transliteration operator");
                }
                [first, Item::Hyphen, last, ..] => (first.code(), last.code(), 3),
                [only, ..] => (only.code(), only.code(), 1),
            };
            if first > last {
                let [first, last] = [first, last].map(|code| match code {
                    0x20..0x7F => char::from(code as u8).to_string(),
                    _ => format!("\\x{{{code:04X}}}"),
                });
                return self.fatal(format_args!("Invalid range \"{first}-{last}\" in transliteration operator"));
            }
            ranges.push(first..=last);
            rest = &rest[length..];
        }
    }

    fn list_items(&mut self) -> Flow<Vec<Item>> {
        let mut items = Vec::new();
        loop {
            let start = self.source.position;
            let rest = &self.source.text()[start..];
            let text = match *rest {
                [] => return Ok(items),
                [b'-', ..] => {
                    self.source.position += 1;
                    items.push(Item::Hyphen);
                    continue;
                }
                [b'\\', letter, ..] => {
                    self.source.position += 2;
                    let text = self.escaped_text(letter)?;
                    if letter == b'N' && text.character_count() > 1 {
                        let name = self.decode(&self.source.text()[start..self.source.position]);
                        return self
                            .fatal(format_args!("{name} must not be a named sequence in transliteration operator"));
                    }
                    text
                }
                _ => {
                    let length = 1 + memchr::memchr2(b'-', b'\\', &rest[1..]).unwrap_or(rest.len() - 1);
                    let text = self.decode(&rest[..length]);
                    self.source.position += length;
                    text
                }
            };
            items.extend(text.characters().map(Item::Character));
        }
    }
}
