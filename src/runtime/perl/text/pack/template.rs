//! Reads a template into a tree of items.

use std::rc::Rc;

use hashbrown::HashMap;

use super::numbers::{FloatType, IntegerType, Order};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::number::is_space;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::{Flow, Host, limits};
use crate::value::Str;

const DEEPEST_GROUP: usize = 100;
const CACHE_SIZE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Count {
    Absent,
    Exactly(usize),
    Star,
}

impl Count {
    pub fn or_star(self, star: usize) -> usize {
        match self {
            Count::Absent => 1,
            Count::Exactly(count) => count,
            Count::Star => star,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Padding {
    /// `a`
    Nulls,
    /// `A`
    Spaces,
    /// `Z`
    Terminated,
}

/// `b`, `B`, `h` and `H`: each character of the value is a digit of `bits` bits.
#[derive(Clone, Copy)]
pub struct Digits {
    pub bits: usize,
    pub order: Order,
}

impl Digits {
    pub fn per_byte(self) -> usize {
        8 >> self.bits.trailing_zeros()
    }

    /// Where digit number `index` lies in its byte.
    pub fn shift(self, index: usize) -> usize {
        let low_first = index * self.bits % 8;
        if self.order == Order::Little { low_first } else { 8 - self.bits - low_first }
    }
}

/// What `@` and `.` count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OffsetUnit {
    Characters,
    /// With the `!` modifier.
    Bytes,
}

pub enum Kind {
    Text(Padding),
    Digits(Digits),
    Integer(IntegerType),
    Float(FloatType),
    /// `W`
    Character,
    /// `U`
    CodePoint,
    /// `w`
    Compressed,
    /// `u`
    Uuencoded,
    /// `p`, and `P`, whose count is the length of what it points at.
    Pointer {
        order: Order,
        is_sized: bool,
    },
    /// `x`
    Forward {
        aligns: bool,
    },
    /// `X`
    Back {
        aligns: bool,
    },
    /// `@`
    Seek {
        unit: OffsetUnit,
    },
    /// `.`
    Position {
        unit: OffsetUnit,
    },
    /// `%`
    Checksum,
    Group(Vec<Item>),
}

pub struct Item {
    pub kind: Kind,
    /// For messages.
    pub letter: char,
    pub count: Count,
    /// A `/` follows: its value is the count of the next item.
    pub is_length: bool,
}

#[derive(Default)]
struct Cache(HashMap<Str, Rc<[Item]>>);

#[derive(Clone, Copy)]
pub enum Direction {
    Pack,
    Unpack,
}

impl std::fmt::Display for Direction {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(["pack", "unpack"][*self as usize])
    }
}

pub fn read(host: &mut dyn Host, text: &Str, direction: Direction) -> Flow<Rc<[Item]>> {
    if let Some(known) = host.extension::<Cache>().0.get(text) {
        return Ok(known.clone());
    }
    let mut reader = Reader { host, rest: text.bytes(), direction, has_warned: false };
    let items: Rc<[Item]> = reader.items(None, 0)?.into();
    if items.iter().any(|item| matches!(item.kind, Kind::Group(_)) && steps(item) > limits::TEMPLATE_STEPS) {
        fail!(reader.host, "Template has a group of more than {} steps", limits::TEMPLATE_STEPS);
    }
    if !reader.has_warned {
        let cache = &mut host.extension::<Cache>().0;
        if cache.len() >= CACHE_SIZE {
            cache.clear();
        }
        cache.insert(text.clone(), items.clone());
    }
    Ok(items)
}

/// How many fields and moves an item stands for, by the counts that are written on it and inside it.
fn steps(item: &Item) -> usize {
    let repetitions = item.count.or_star(1).max(1);
    match &item.kind {
        Kind::Group(inner) => inner.iter().map(steps).fold(0, usize::saturating_add).max(1).saturating_mul(repetitions),
        Kind::Integer(_) | Kind::Float(_) | Kind::Character | Kind::CodePoint | Kind::Compressed => repetitions,
        Kind::Pointer { is_sized: false, .. } => repetitions,
        _ => 1,
    }
}

struct Reader<'a> {
    host: &'a mut dyn Host,
    rest: &'a [u8],
    direction: Direction,
    has_warned: bool,
}

#[derive(Default)]
struct Modifiers {
    is_native: bool,
    order: Option<Order>,
}

impl Reader<'_> {
    fn accept(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).inspect(|rest| self.rest = rest).is_some()
    }

    fn warn(&mut self, problem: std::fmt::Arguments) -> Flow<()> {
        self.has_warned = true;
        warnings::warn(self.host, Category::Unpack, format_args!("{problem} in {}", self.direction))
    }

    fn skip_space(&mut self) {
        loop {
            self.rest = match self.rest {
                [b'#', rest @ ..] => &rest[memchr::memchr(b'\n', rest).unwrap_or(rest.len())..],
                [byte, rest @ ..] if is_space(*byte) => rest,
                _ => return,
            }
        }
    }

    fn is_at_count(&self) -> bool {
        matches!(self.rest, [b'0'..=b'9' | b'*' | b'[', ..])
    }

    /// The items up to `closing`, or up to the end.
    fn items(&mut self, closing: Option<u8>, depth: usize) -> Flow<Vec<Item>> {
        if depth > DEEPEST_GROUP {
            fail!(self.host, "Too deeply nested ()-groups in {}", self.direction);
        }
        let mut items = Vec::new();
        loop {
            self.skip_space();
            match (self.rest.split_first(), closing) {
                (None, None) => return Ok(items),
                (None, Some(closing)) => {
                    fail!(self.host, "No group ending character '{}' found in template", char::from(closing))
                }
                (Some((b')' | b']', _)), Some(closing)) if self.accept(closing) => return Ok(items),
                (Some((b')' | b']', _)), Some(_)) => fail!(self.host, "Mismatched brackets in template"),
                (Some((b',', rest)), _) => {
                    self.rest = rest;
                    if !self.has_warned {
                        self.warn(format_args!("Invalid type ','"))?;
                    }
                }
                (Some((letter, rest)), _) => {
                    self.rest = rest;
                    items.push(self.item(*letter, depth)?);
                }
            }
        }
    }

    fn item(&mut self, letter: u8, depth: usize) -> Flow<Item> {
        let kind = if letter == b'(' {
            self.group(depth)?
        } else {
            let modifiers = self.modifiers(letter)?;
            self.kind(letter, modifiers)?
        };
        let count = self.count(depth)?;
        self.skip_space();
        let is_length = self.accept(b'/');
        if is_length && self.is_at_count() {
            fail!(self.host, "'/' does not take a repeat count in {}", self.direction);
        }
        Ok(Item { kind, letter: letter.into(), count, is_length })
    }

    /// A group's byte order follows it, and applies to what is inside.
    fn group(&mut self, depth: usize) -> Flow<Kind> {
        if self.is_at_count() {
            fail!(self.host, "()-group starts with a count in {}", self.direction);
        }
        let mut items = self.items(Some(b')'), depth + 1)?;
        if let Some(order) = self.modifiers(b'(')?.order {
            self.impose(order, &mut items)?;
        }
        Ok(Kind::Group(items))
    }

    fn impose(&mut self, order: Order, items: &mut [Item]) -> Flow<()> {
        for item in items {
            let own = match &mut item.kind {
                Kind::Group(inner) => {
                    self.impose(order, inner)?;
                    continue;
                }
                _ if "nNvV".contains(item.letter) => continue,
                Kind::Integer(IntegerType { order, .. }) | Kind::Float(FloatType { order, .. }) => order,
                Kind::Pointer { order, .. } => order,
                _ => continue,
            };
            if ![Order::Native, order].contains(&std::mem::replace(own, order)) {
                let symbol = if order == Order::Little { '>' } else { '<' };
                fail!(self.host, "Can't use '{symbol}' in a group with different byte-order in {}", self.direction);
            }
        }
        Ok(())
    }

    fn modifiers(&mut self, letter: u8) -> Flow<Modifiers> {
        let (mut modifiers, letter, direction) = (Modifiers::default(), char::from(letter), self.direction);
        while let [symbol @ (b'!' | b'<' | b'>'), rest @ ..] = self.rest {
            let (symbol, order) = (char::from(*symbol), if *symbol == b'<' { Order::Little } else { Order::Big });
            let allowed = if symbol == '!' { "sSiIlLxXnNvV@." } else { "sSiIlLqQjJfFdDpP(" };
            self.rest = rest;
            if !allowed.contains(letter) {
                fail!(self.host, "'{symbol}' allowed only after types {allowed} in {direction}");
            }
            let is_repeated = match (symbol, modifiers.order) {
                ('!', _) => std::mem::replace(&mut modifiers.is_native, true),
                (_, Some(other)) if other != order => {
                    fail!(self.host, "Can't use both '<' and '>' after type '{letter}' in {direction}")
                }
                _ => modifiers.order.replace(order).is_some(),
            };
            if is_repeated {
                self.warn(format_args!("Duplicate modifier '{symbol}' after '{letter}'"))?;
            }
        }
        Ok(modifiers)
    }

    fn kind(&mut self, letter: u8, Modifiers { is_native, order }: Modifiers) -> Flow<Kind> {
        let (order, is_lower) = (order.unwrap_or(Order::Native), letter.is_ascii_lowercase());
        let integer = |size| Kind::Integer(IntegerType { size, is_signed: is_lower, order });
        let portable =
            |order| Kind::Integer(IntegerType { size: if is_lower { 2 } else { 4 }, is_signed: is_native, order });
        let digits = |bits| Kind::Digits(Digits { bits, order: if is_lower { Order::Little } else { Order::Big } });
        Ok(match letter {
            b'a' => Kind::Text(Padding::Nulls),
            b'A' => Kind::Text(Padding::Spaces),
            b'Z' => Kind::Text(Padding::Terminated),
            b'b' | b'B' => digits(1),
            b'h' | b'H' => digits(4),
            b'c' | b'C' => integer(1),
            b's' | b'S' => integer(2),
            b'l' | b'L' if is_native => integer(size_of::<libc::c_long>()),
            b'i' | b'I' | b'l' | b'L' => integer(4),
            b'q' | b'Q' | b'j' | b'J' => integer(8),
            b'n' | b'N' => portable(Order::Big),
            b'v' | b'V' => portable(Order::Little),
            b'f' => Kind::Float(FloatType { size: 4, order }),
            b'd' | b'F' => Kind::Float(FloatType { size: 8, order }),
            b'D' => Kind::Float(FloatType { size: 16, order }),
            b'W' => Kind::Character,
            b'U' => Kind::CodePoint,
            b'w' => Kind::Compressed,
            b'u' => Kind::Uuencoded,
            b'p' | b'P' => Kind::Pointer { order, is_sized: !is_lower },
            b'x' => Kind::Forward { aligns: is_native },
            b'X' => Kind::Back { aligns: is_native },
            b'@' => Kind::Seek { unit: if is_native { OffsetUnit::Bytes } else { OffsetUnit::Characters } },
            b'.' => Kind::Position { unit: if is_native { OffsetUnit::Bytes } else { OffsetUnit::Characters } },
            b'%' => Kind::Checksum,
            b'/' if matches!(self.direction, Direction::Unpack) => {
                fail!(self.host, "'/' must follow a numeric type in unpack")
            }
            _ => fail!(self.host, "Invalid type '{}' in {}", char::from(letter), self.direction),
        })
    }

    fn number(&mut self) -> Flow<Option<usize>> {
        let (digits, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.rest = rest;
        match String::from_utf8_lossy(digits).parse::<isize>() {
            Ok(number) => Ok(Some(number as usize)),
            Err(_) if digits.is_empty() => Ok(None),
            Err(_) => fail!(self.host, "pack/unpack repeat count overflow"),
        }
    }

    fn count(&mut self, depth: usize) -> Flow<Count> {
        if self.accept(b'*') {
            return Ok(Count::Star);
        }
        if !self.accept(b'[') {
            return Ok(self.number()?.map_or(Count::Absent, Count::Exactly));
        }
        match self.number()? {
            Some(number) if self.accept(b']') => Ok(Count::Exactly(number)),
            Some(_) if self.rest.contains(&b']') => fail!(self.host, "Malformed integer in []"),
            Some(_) => fail!(self.host, "No group ending character ']' found in template"),
            None => self.items(Some(b']'), depth + 1).and_then(|items| self.measure(&items)).map(Count::Exactly),
        }
    }

    /// How many bytes `items` would pack into.
    fn measure(&mut self, items: &[Item]) -> Flow<usize> {
        let (mut total, direction) = (0usize, self.direction);
        for item in items {
            if item.count == Count::Star {
                fail!(self.host, "Within []-length '*' not allowed in {direction}");
            }
            let count = item.count.or_star(0);
            let size = match &item.kind {
                Kind::Integer(IntegerType { size, .. }) | Kind::Float(FloatType { size, .. }) => {
                    count.checked_mul(*size)
                }
                Kind::Digits(digits) => Some(count.div_ceil(digits.per_byte())),
                Kind::Pointer { is_sized, .. } => size_of::<usize>().checked_mul(if *is_sized { 1 } else { count }),
                Kind::Group(inner) => self.measure(inner)?.checked_mul(count),
                Kind::Forward { aligns: true } => Some(total.next_multiple_of(count.max(1)) - total),
                Kind::Checksum => Some(0),
                Kind::Back { aligns } => {
                    let Some(rest) = total.checked_sub(if *aligns { total % count.max(1) } else { count }) else {
                        fail!(self.host, "'X' outside of string in {direction}")
                    };
                    total = rest;
                    continue;
                }
                Kind::Seek { .. } | Kind::Position { .. } | Kind::Uuencoded => {
                    fail!(self.host, "Within []-length '{}' not allowed in {direction}", item.letter)
                }
                _ => Some(count),
            };
            match size.and_then(|size| total.checked_add(size)).filter(|sum| isize::try_from(*sum).is_ok()) {
                Some(sum) => total = sum,
                None => fail!(self.host, "Pack template structure size too large"),
            }
        }
        Ok(total)
    }
}
