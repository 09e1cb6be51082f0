//! `pack`: values into a string.

use num_bigint::BigUint;
use num_traits::FromPrimitive;
use smallvec::SmallVec;

use super::character_counts::CharacterCounts;
use super::numbers::IntegerType;
use super::pointers;
use super::template::{self, Count, Digits, Direction, Item, Kind, OffsetUnit, Padding};
use crate::runtime::perl::convert;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::functions::strings::code_point;
use crate::runtime::perl::number::Number;
use crate::runtime::perl::operators::operand_text;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::{Flow, Hints, Host};
use crate::value::{Str, Value, utf8};

struct Packer<'a> {
    host: &'a mut dyn Host,
    values: &'a [Value],
    out: Str,
    /// `U0` is in force. The string is then wide.
    in_utf8: bool,
    /// Where each open group starts, in bytes, innermost last.
    group_starts: SmallVec<[usize; 4]>,
    /// Of `out`, once it is wide.
    character_counts: CharacterCounts,
}

/// The first value is the template.
pub fn pack(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let text = convert::text(host, arguments.first().unwrap_or(Value::UNDEF))?;
    let items = template::read(host, &text, Direction::Pack)?;
    let in_utf8 = matches!(items.first(), Some(Item { kind: Kind::CodePoint, .. }));
    let (values, mut out) = (arguments.get(1..).unwrap_or_default(), Str::with_capacity(24));
    out.set_wide(in_utf8);
    let mut packer = Packer {
        host,
        values,
        out,
        in_utf8,
        group_starts: SmallVec::new(),
        character_counts: CharacterCounts::default(),
    };
    packer.group(&items)?;
    let Packer { host, out, .. } = packer;
    if out.is_wide() && !utf8::is_well_formed(out.bytes()) {
        fail!(host, "Malformed UTF-8 string in pack");
    }
    Ok(out.into())
}

impl<'a> Packer<'a> {
    fn next(&mut self) -> &'a Value {
        self.values.split_off_first().unwrap_or(const { &Value::False })
    }

    fn next_text(&mut self) -> Flow<Str> {
        let value = self.next();
        operand_text(self.host, value)
    }

    #[inline]
    fn next_finite(&mut self, item: &Item) -> Flow<Number> {
        let value = self.next();
        let number = convert::number(self.host, value)?;
        match (number.float().is_finite(), &item.kind) {
            (true, _) => Ok(number),
            (_, Kind::Compressed) => {
                fail!(self.host, "Cannot compress {} in pack", convert::plain_text(&number.into()))
            }
            _ => fail!(self.host, "Cannot pack {} with '{}'", convert::plain_text(&number.into()), item.letter),
        }
    }

    fn warn_of_wrapping(&mut self, what: &str, item: &Item) -> Flow<()> {
        warnings::warn(self.host, Category::Pack, format_args!("{what} in '{}' format wrapped in pack", item.letter))
    }

    /// Whether a unit may take more than a byte.
    fn has_wide_units(&self) -> bool {
        self.out.is_wide() && !self.in_utf8
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        if self.in_utf8 { self.out.push_storage(bytes) } else { self.out.push_stored(bytes, false) }
    }

    fn fill(&mut self, byte: u8, count: usize) -> Flow<()> {
        errors::check_size(self.host, count.saturating_add(self.out.len()), 1, "pack")?;
        self.out.reserve(count);
        (0..count).step_by(64).for_each(|done| self.out.push_storage(&[byte; 64][..64.min(count - done)]));
        Ok(())
    }

    fn widen(&mut self) {
        if !self.out.is_wide() {
            let bytes = self.out.bytes();
            self.group_starts.iter_mut().for_each(|start| *start = utf8::from_latin1(&bytes[..*start]).len());
            self.out = self.out.widened();
        }
    }

    fn group(&mut self, items: &[Item]) -> Flow<()> {
        let (was_in_utf8, mut given_count) = (self.in_utf8, None);
        self.group_starts.push(self.out.len());
        for (index, item) in items.iter().enumerate() {
            let count = given_count.take().map_or(item.count, Count::Exactly);
            if item.is_length {
                let Some(counted) = items.get(index + 1) else { fail!(self.host, "Code missing after '/' in pack") };
                let length = *given_count.insert(self.length_of(counted)?);
                self.length(item, count, length)?;
            } else {
                self.item(item, count)?;
            }
            errors::check_size(self.host, self.out.len(), 1, "pack")?;
        }
        self.group_starts.pop();
        self.in_utf8 = was_in_utf8;
        Ok(())
    }

    fn length_of(&mut self, counted: &Item) -> Flow<usize> {
        Ok(match (&counted.kind, counted.count) {
            (Kind::Text(_), Count::Exactly(count)) => count,
            (Kind::Text(padding), _) => {
                let text = self.values.first().map(|value| operand_text(self.host, value)).transpose()?;
                text.map_or(0, |text| text.character_count()) + usize::from(*padding == Padding::Terminated)
            }
            (_, Count::Exactly(count)) => count.min(self.values.len()),
            _ => self.values.len(),
        })
    }

    /// Packs the item before a `/`, whose value is not among the arguments.
    fn length(&mut self, item: &Item, count: Count, length: usize) -> Flow<()> {
        let (out, group_starts) = (std::mem::take(&mut self.out), std::mem::take(&mut self.group_starts));
        let (values, character_counts) = (&[length.into()], std::mem::take(&mut self.character_counts));
        let mut inner = Packer { host: self.host, values, out, in_utf8: self.in_utf8, group_starts, character_counts };
        inner.item(item, count)?;
        (self.out, self.group_starts, self.character_counts) = (inner.out, inner.group_starts, inner.character_counts);
        Ok(())
    }

    fn item(&mut self, item: &Item, count: Count) -> Flow<()> {
        match &item.kind {
            Kind::Text(padding) => self.text(item, *padding, count),
            Kind::Digits(digits) => self.digits(*digits, count),
            Kind::Uuencoded => self.uuencode(item, count.or_star(0)),
            Kind::Forward { aligns } => {
                let count = count.or_star(0);
                let count = if *aligns { (count - self.units() % count.max(1)) % count.max(1) } else { count };
                self.fill(0, count)
            }
            Kind::Back { aligns } => {
                let count = if *aligns { self.units() % count.or_star(0).max(1) } else { count.or_star(0) };
                self.move_to(item, self.out.len(), -(count as i64), OffsetUnit::Characters)
            }
            Kind::Seek { unit } => self.move_to(item, self.group_start(1), count.or_star(0) as i64, *unit),
            Kind::Position { unit } => {
                let offset = self.next_finite(item)?.clamped();
                self.move_to(item, self.group_start(count.or_star(usize::MAX)), offset, *unit)
            }
            Kind::Checksum => fail!(self.host, "'%' may not be used in pack"),
            Kind::Pointer { is_sized: true, .. } => self.value(item),
            Kind::CodePoint if count == Count::Exactly(0) => {
                self.widen();
                self.in_utf8 = true;
                Ok(())
            }
            Kind::Integer(_) if item.letter == 'C' && count == Count::Exactly(0) => {
                self.in_utf8 = false;
                Ok(())
            }
            Kind::Group(items) => {
                for _ in 0..count.or_star(self.values.len()) {
                    self.group(items)?;
                    if count == Count::Star && self.values.is_empty() {
                        break;
                    }
                }
                Ok(())
            }
            _ => {
                errors::check_size(self.host, count.or_star(0), 8, "pack")?;
                (0..count.or_star(self.values.len())).try_for_each(|_| self.value(item))
            }
        }
    }

    /// One repetition of an item that takes a value each time.
    fn value(&mut self, item: &Item) -> Flow<()> {
        match &item.kind {
            Kind::Integer(integer) => return self.integer(item, *integer),
            Kind::Character => return self.character(item),
            Kind::Compressed => return self.compressed(item),
            Kind::Float(float) => {
                let value = self.next();
                let bits = float.bits(convert::float(self.host, value)?);
                self.put(&float.order.encode(bits, float.size)[..float.size]);
            }
            Kind::Pointer { order, .. } => {
                let (value, size) = (self.next(), size_of::<usize>());
                let text = value.is_defined().then(|| convert::text(self.host, value)).transpose()?;
                let address = text.map_or(0, |text| pointers::address_of(self.host, &text));
                self.put(&order.encode(address as u128, size)[..size]);
            }
            _ => {
                let number = self.next_finite(item)?;
                let code = code_point(self.host, number.bits())?;
                self.put(&utf8::encode(code));
            }
        }
        Ok(())
    }

    fn integer(&mut self, item: &Item, IntegerType { size, is_signed, order }: IntegerType) -> Flow<()> {
        if let (1, [Value::Int(ascii @ 0..0x80), rest @ ..]) = (size, self.values) {
            self.values = rest;
            self.out.push_storage(&[*ascii as u8]);
            return Ok(());
        }
        let number = self.next_finite(item)?;
        if size == 1 && !(if is_signed { -128..128 } else { 0..256 }).contains(&number.wrapped()) {
            self.warn_of_wrapping("Character", item)?;
        }
        self.put(&order.encode(number.bits().into(), size)[..size]);
        Ok(())
    }

    fn character(&mut self, item: &Item) -> Flow<()> {
        let bits = self.next_finite(item)?.bits();
        if bits > 0xFF && self.in_utf8 {
            self.warn_of_wrapping("Character", item)?;
        } else if bits > 0xFF && !self.host.site().has(Hints::BYTES) {
            self.widen();
            return code_point(self.host, bits).map(|code| self.out.push_character(code));
        }
        self.put(&[bits as u8]);
        Ok(())
    }

    /// Base 128, high digit first, with the top bit set in all but the last.
    fn compressed(&mut self, item: &Item) -> Flow<()> {
        let given = self.values.first();
        let number = match (self.next_finite(item)?, given) {
            (number, _) if number.float() < 0.0 => fail!(self.host, "Cannot compress negative numbers in pack"),
            (Number::Float(large), Some(Value::Float(_))) => BigUint::from_f64(large),
            (Number::Float(large), Some(given)) if large >= u64::MAX as f64 => {
                let text = convert::text(self.host, given)?.to_string();
                text.trim().parse().ok()
            }
            (number, _) => Some(number.bits().into()),
        };
        let Some(number) = number else { fail!(self.host, "Can only compress unsigned integers in pack") };
        let mut digits = number.to_radix_be(128);
        digits.iter_mut().rev().skip(1).for_each(|digit| *digit |= 0x80);
        self.put(&digits);
        Ok(())
    }

    fn next_bytes(&mut self, item: &Item) -> Flow<Str> {
        let text = self.next_text()?;
        text.narrowed().map_or_else(
            || {
                self.warn_of_wrapping("Character(s)", item)
                    .map(|()| text.characters().map(|code| code & 0xFF).collect())
            },
            Ok,
        )
    }

    fn text(&mut self, item: &Item, padding: Padding, count: Count) -> Flow<()> {
        let text = if self.in_utf8 { self.next_bytes(item) } else { self.next_text() }?;
        let (length, terminator) = (text.character_count(), usize::from(padding == Padding::Terminated));
        let width = count.or_star(length + terminator);
        let kept = length.min(width.saturating_sub(terminator));
        if text.is_wide() {
            self.widen();
            self.out.push_storage(&text.bytes()[..utf8::offset(text.bytes(), kept)]);
        } else {
            self.put(&text.bytes()[..kept]);
        }
        self.fill(if padding == Padding::Spaces { b' ' } else { 0 }, width - kept)
    }

    fn digits(&mut self, digits: Digits, count: Count) -> Flow<()> {
        let text = self.next_text()?;
        let count = count.or_star(text.character_count());
        let mut bytes = vec![0; count.min(text.character_count()).div_ceil(digits.per_byte())];
        for (index, code) in text.characters().take(count).enumerate() {
            let is_letter = digits.bits == 4 && u8::try_from(code).is_ok_and(|byte| byte.is_ascii_alphabetic());
            let digit = (if is_letter { code + 9 } else { code }) as u8 & ((1 << digits.bits) - 1);
            bytes[index / digits.per_byte()] |= digit << digits.shift(index);
        }
        self.put(&bytes);
        self.fill(0, count.div_ceil(digits.per_byte()) - bytes.len())
    }

    fn uuencode(&mut self, item: &Item, count: usize) -> Flow<()> {
        let width = if count <= 2 { 45 } else { count / 3 * 3 };
        if width > 63 {
            warnings::warn(self.host, Category::Pack, "Field too wide in 'u' format in pack")?;
        }
        let symbol = |digit: usize| if digit == 0 { b'`' } else { b' ' + digit as u8 };
        for line in self.next_bytes(item)?.bytes().chunks(width.min(63)) {
            self.put(&[symbol(line.len())]);
            for triple in line.chunks(3) {
                let bits = (0..3).fold(0, |bits, index| bits << 8 | usize::from(*triple.get(index).unwrap_or(&0)));
                self.put(&[18, 12, 6, 0].map(|shift| symbol(bits >> shift & 63)));
            }
            self.put(b"\n");
        }
        Ok(())
    }

    fn units(&mut self) -> usize {
        if self.has_wide_units() {
            self.character_counts.characters(self.out.bytes(), 0..self.out.len())
        } else {
            self.out.len()
        }
    }

    /// Level 1 is the innermost group, and level 0 the current position.
    fn group_start(&self, level: usize) -> usize {
        let start = self.group_starts.len().checked_sub(level).map(|index| self.group_starts.get(index));
        start.map_or(0, |start| start.copied().unwrap_or(self.out.len()))
    }

    /// Truncates or pads the string to end `offset` units after the byte at `origin`.
    fn move_to(&mut self, item: &Item, origin: usize, offset: i64, unit: OffsetUnit) -> Flow<()> {
        let counts_characters = self.has_wide_units() && unit == OffsetUnit::Characters;
        let (before, after) = self.out.bytes().split_at(origin);
        let present = if counts_characters {
            self.character_counts.characters(self.out.bytes(), origin..self.out.len())
        } else {
            after.len()
        };
        let end = match usize::try_from(offset) {
            Ok(ahead) => match ahead.checked_sub(present) {
                Some(missing) => return self.fill(0, missing),
                None => Some(origin + if counts_characters { utf8::offset(after, ahead) } else { ahead }),
            },
            Err(_) => (0..origin)
                .rev()
                .filter(|at| !counts_characters || !utf8::is_continuation(before[*at]))
                .nth(offset.unsigned_abs() as usize - 1),
        };
        let Some(end) = end else {
            fail!(self.host, "'{}' outside of string in pack", if item.letter == '.' { '.' } else { 'X' })
        };
        self.out.truncate(end);
        self.character_counts.truncate(end);
        self.group_starts.iter_mut().for_each(|start| *start = end.min(*start));
        Ok(())
    }
}
