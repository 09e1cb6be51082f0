//! `unpack`: a string into values.

use std::borrow::Cow;
use std::ops::Range;

use num_bigint::BigUint;
use smallvec::SmallVec;

use super::character_counts::CharacterCounts;
use super::pointers;
use super::template::{self, Count, Digits, Direction, Item, Kind, OffsetUnit, Padding};
use crate::runtime::perl::convert;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::number::{Number, is_space};
use crate::runtime::perl::operators::operand_text;
use crate::runtime::perl::text::malformed;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Str, Value, utf8};

/// About what a string takes beside its bytes.
const STRING_OVERHEAD: usize = 32;

struct Unpacker<'a> {
    host: &'a mut dyn Host,
    data: &'a [u8],
    character_counts: CharacterCounts,
    /// In bytes.
    position: usize,
    /// A unit is a character of UTF-8, and not a byte.
    has_wide_units: bool,
    /// What `C0` goes back to.
    starts_with_wide_units: bool,
    was_given_wide: bool,
    /// Where each open group starts, innermost last.
    group_starts: SmallVec<[usize; 4]>,
    /// In scalar context, only the first value is needed.
    wants_one: bool,
    out: Vec<Value>,
    /// The bytes in the strings of `out`. A template that steps back can take the same data any number of times.
    text_size: usize,
}

/// Whether the template has a `U0`, which reads a string of bytes as if it were stored wide.
fn switches_to_utf8(items: &[Item]) -> bool {
    items.iter().any(|item| match &item.kind {
        Kind::Group(inner) => switches_to_utf8(inner),
        kind => matches!(kind, Kind::CodePoint) && item.count == Count::Exactly(0),
    })
}

pub fn unpack(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let (text, given) = (convert::text(host, &arguments[0])?, operand_text(host, &arguments[1])?);
    let items = template::read(host, &text, Direction::Unpack)?;
    let starts_in_utf8 = matches!(items.first(), Some(Item { kind: Kind::CodePoint, .. }));
    let data = if starts_in_utf8 || switches_to_utf8(&items) { given.widened() } else { given.clone() };
    let has_wide_units = data.is_wide() && !starts_in_utf8;
    let mut unpacker = Unpacker {
        host,
        data: data.bytes(),
        character_counts: CharacterCounts::default(),
        position: 0,
        has_wide_units,
        starts_with_wide_units: has_wide_units,
        was_given_wide: given.is_wide(),
        group_starts: SmallVec::new(),
        wants_one: want == Want::Scalar,
        out: Vec::new(),
        text_size: 0,
    };
    unpacker.group(&items)?;
    unpacker.out.truncate(if unpacker.wants_one { 1 } else { usize::MAX });
    Ok(unpacker.out)
}

impl<'a> Unpacker<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.data[self.position..]
    }

    fn units_in(&mut self, span: Range<usize>) -> usize {
        if self.has_wide_units { self.character_counts.characters(self.data, span) } else { span.len() }
    }

    /// Takes the storage of `count` units, or of as many as are left.
    fn take(&mut self, count: usize) -> &'a [u8] {
        let rest = self.rest();
        let length = if self.has_wide_units { utf8::offset(rest, count) } else { count.min(rest.len()) };
        self.position += length;
        &rest[..length]
    }

    /// As [`take`](Self::take), with each unit as a byte.
    fn take_bytes(&mut self, item: &Item, count: usize) -> Flow<Cow<'a, [u8]>> {
        let stored = self.take(count);
        if !self.has_wide_units || stored.is_ascii() {
            return Ok(stored.into());
        }
        let text = Str::from_wide_storage(stored);
        if text.characters().any(|code| code > 0xFF) {
            let what = if count == 1 || matches!(item.kind, Kind::Digits(_)) { "Character" } else { "Character(s)" };
            let message = format_args!("{what} in '{}' format wrapped in unpack", item.letter);
            warnings::warn(self.host, Category::Unpack, message)?;
        }
        Ok(text.characters().map(|code| code as u8).collect())
    }

    /// Takes `size` units, or nothing if there are fewer.
    #[inline]
    fn take_exactly(&mut self, item: &Item, size: usize) -> Flow<Option<Cow<'a, [u8]>>> {
        let start = self.position;
        let bytes = self.take_bytes(item, size)?;
        if bytes.len() < size {
            self.position = start;
        }
        Ok((bytes.len() == size).then_some(bytes))
    }

    fn group(&mut self, items: &[Item]) -> Flow<()> {
        let outer_units = (self.has_wide_units, self.starts_with_wide_units);
        self.starts_with_wide_units = self.has_wide_units;
        self.group_starts.push(self.position);
        let (first_value, mut rest) = (self.out.len(), items);
        while !rest.is_empty() && (!self.wants_one || self.out.is_empty()) {
            self.sequence(&mut rest, first_value)?;
        }
        self.group_starts.pop();
        (self.has_wide_units, self.starts_with_wide_units) = outer_units;
        Ok(())
    }

    /// Unpacks the next item, with the checksum before it and any that a `/` joins to it.
    fn sequence(&mut self, rest: &mut &[Item], first_value: usize) -> Flow<()> {
        let (mut checksum_bits, mut given_count) = (0, None);
        while let Some(item) = rest.split_off_first() {
            if let Kind::Checksum = item.kind {
                checksum_bits = if item.count == Count::Absent { 16 } else { item.count.or_star(self.data.len()) };
                continue;
            }
            let (count, was_at_end) = (given_count.map_or(item.count, Count::Exactly), self.rest().is_empty());
            match std::mem::take(&mut checksum_bits) {
                0 if given_count == Some(0) && matches!(item.letter, 'U' | 'C') => {}
                0 => self.item(item, count)?,
                bits => self.checksum(item, count, bits)?,
            }
            match rest.first().map(|next| next.count) {
                _ if !item.is_length => break,
                _ if self.out.len() == first_value => {
                    *rest = &[];
                    return Ok(());
                }
                None => fail!(self.host, "Code missing after '/' in unpack"),
                Some(Count::Exactly(_)) => fail!(self.host, "Count after length/code in unpack"),
                Some(_) if was_at_end => fail!(self.host, "length/code after end of string in unpack"),
                Some(_) => {
                    let length = self.out.pop().into();
                    let Ok(length) = usize::try_from(convert::integer(self.host, &length)?) else {
                        fail!(self.host, "Negative '/' count in unpack")
                    };
                    given_count = Some(length);
                }
            }
        }
        Ok(())
    }

    fn item(&mut self, item: &Item, count: Count) -> Flow<()> {
        let length = count.or_star(self.data.len());
        let value: Value = match &item.kind {
            Kind::Text(padding) => self.text(*padding, count).into(),
            Kind::Digits(digits) => {
                let digits = self.digits(item, *digits, count)?;
                digits.into_iter().map(|digit| b"0123456789abcdef"[usize::from(digit)]).collect::<Vec<_>>()[..].into()
            }
            Kind::Uuencoded => self.uudecode().as_slice().into(),
            Kind::Position { unit } => self.offset_from(count.or_star(usize::MAX), *unit).into(),
            Kind::Pointer { is_sized: true, .. } if count == Count::Star => {
                fail!(self.host, "'P' must have an explicit size in unpack")
            }
            Kind::Pointer { is_sized: true, .. } => {
                return self.value(item, Some(length)).map(|value| self.out.extend(value));
            }
            Kind::Forward { .. } | Kind::Back { .. } | Kind::Seek { .. } => return self.reposition(item, length),
            Kind::Group(items) => return self.repeat_group(items, count),
            _ if count == Count::Exactly(0) && matches!(item.letter, 'U' | 'C') => {
                self.has_wide_units = item.letter == 'C' && self.starts_with_wide_units;
                return Ok(());
            }
            Kind::Integer(integer) if !self.has_wide_units && !self.wants_one => {
                let bytes = self.take(length.min(self.rest().len() / integer.size) * integer.size);
                self.out.extend(bytes.chunks_exact(integer.size).map(|bytes| Value::from(integer.read(bytes))));
                return Ok(());
            }
            _ => {
                for _ in 0..if self.wants_one && !item.is_length { length.min(1) } else { length } {
                    let Some(value) = self.value(item, None)? else { break };
                    self.out.push(value);
                }
                return Ok(());
            }
        };
        if let Value::Str(text) = &value {
            self.text_size += text.len() + STRING_OVERHEAD;
        }
        self.out.push(value);
        Ok(())
    }

    fn repeat_group(&mut self, items: &[Item], count: Count) -> Flow<()> {
        errors::check_size(self.host, count.or_star(0), size_of::<Value>(), "unpack")?;
        for _ in 0..count.or_star(self.data.len()) {
            self.group(items)?;
            errors::check_size(self.host, size_of_val(&self.out[..]) + self.text_size, 1, "unpack")?;
            if count == Count::Star && self.rest().is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// One repetition of an item that gives a value each time, unless the data has run out.
    #[inline]
    fn value(&mut self, item: &Item, pointed_length: Option<usize>) -> Flow<Option<Value>> {
        Ok(match &item.kind {
            Kind::Integer(integer) => self.take_exactly(item, integer.size)?.map(|bytes| integer.read(&bytes).into()),
            Kind::Float(float) => self.take_exactly(item, float.size)?.map(|bytes| float.read(&bytes).into()),
            Kind::Pointer { order, .. } => match self.take_exactly(item, size_of::<usize>())? {
                Some(bytes) if order.read(&bytes) == 0 => Some(Value::Undef),
                Some(bytes) => Some(pointers::follow(self.host, order.read(&bytes) as usize, pointed_length)?.into()),
                None => None,
            },
            _ if self.rest().is_empty() => None,
            Kind::CodePoint => self.code_point(item)?.map(Value::from),
            Kind::Compressed => Some(self.compressed(item)?),
            _ if self.has_wide_units => Some(utf8::decode(self.take(1)).0.into()),
            _ => Some(u32::from(self.take(1)[0]).into()),
        })
    }

    fn code_point(&mut self, item: &Item) -> Flow<Option<u32>> {
        let (start, mut bytes) = (self.position, self.take_bytes(item, 1)?.into_owned());
        bytes.extend(self.take_bytes(item, malformed::width(bytes[0]) - 1)?.iter());
        if !utf8::is_well_formed(&bytes) {
            let (length, faults) = malformed::faults(&bytes);
            if faults.is_empty() || self.has_wide_units {
                fail!(self.host, "Malformed UTF-8 string in unpack");
            }
            self.position = start + length;
            faults.iter().try_for_each(|fault| {
                warnings::warn_by_default(self.host, Category::Utf8, format_args!("{fault} in unpack"))
            })?;
            return Ok(Some(0));
        }
        Ok(Some(utf8::decode(&bytes).0))
    }

    fn compressed(&mut self, item: &Item) -> Flow<Value> {
        let mut digits = SmallVec::<[u8; 16]>::new();
        loop {
            let Some(&byte) = self.take_bytes(item, 1)?.first() else {
                fail!(self.host, "Unterminated compressed integer in unpack")
            };
            digits.push(byte & 0x7F);
            if byte < 0x80 {
                break;
            }
        }
        let number = BigUint::from_radix_be(&digits, 128).unwrap_or_default();
        Ok(u64::try_from(&number).map_or_else(|_| number.to_string().into(), Value::from))
    }

    fn text(&mut self, padding: Padding, count: Count) -> Str {
        let (start, mut field) = (self.position, self.take(count.or_star(usize::MAX)));
        match (padding, memchr::memchr(0, field)) {
            (Padding::Terminated, Some(end)) => {
                field = &field[..end];
                self.position = if count == Count::Star { start + end + 1 } else { self.position };
            }
            (Padding::Spaces, _) => field = self.trimmed(field),
            _ => {}
        }
        let text = Str::from_storage(field, self.has_wide_units);
        if self.was_given_wide { text } else { text.narrowed().unwrap_or(text) }
    }

    fn trimmed(&self, field: &'a [u8]) -> &'a [u8] {
        match std::str::from_utf8(field) {
            Ok(text) if self.has_wide_units && self.was_given_wide => {
                text.trim_end_matches(|last: char| last == '\0' || last.is_whitespace()).as_bytes()
            }
            _ => &field[..field.iter().rposition(|byte| *byte != 0 && !is_space(*byte)).map_or(0, |at| at + 1)],
        }
    }

    fn digits(&mut self, item: &Item, digits: Digits, count: Count) -> Flow<Vec<u8>> {
        let (count, per_byte) = (count.or_star(usize::MAX), digits.per_byte());
        let bytes = self.take_bytes(item, count.div_ceil(per_byte))?;
        let digit = |index| bytes[index * digits.bits / 8] >> digits.shift(index) & ((1 << digits.bits) - 1);
        Ok((0..count.min(bytes.len() * per_byte)).map(digit).collect())
    }

    fn uudecode(&mut self) -> Vec<u8> {
        let (mut decoded, mut rest) = (Vec::new(), self.rest());
        let digit = |symbol: &u8| (b' '..=b'`').contains(symbol).then(|| usize::from((symbol - b' ') & 63));
        while let Some(length) = rest.first().filter(|symbol| **symbol != b' ').and_then(digit) {
            let end = decoded.len() + length;
            rest = &rest[1..];
            while decoded.len() < end && !rest.is_empty() {
                let bits = (0..4).fold(0, |bits, _| {
                    bits << 6 | rest.first().and_then(digit).inspect(|_| rest = &rest[1..]).unwrap_or(0)
                });
                decoded.extend([16, 8, 0].map(|shift| (bits >> shift) as u8));
            }
            decoded.truncate(end);
            // A line may have a checksum after its data.
            if let [b'\n', next @ ..] | [_, b'\n', next @ ..] = rest {
                rest = next;
            }
        }
        self.position = self.data.len() - rest.len();
        decoded
    }

    /// Level 1 is the innermost group, and level 0 the current position.
    fn offset_from(&mut self, level: usize, unit: OffsetUnit) -> i64 {
        let start = self.group_starts.len().checked_sub(level).map(|index| self.group_starts.get(index));
        let start = start.map_or(0, |start| start.copied().unwrap_or(self.position));
        let between = start.min(self.position)..start.max(self.position);
        let distance = if unit == OffsetUnit::Bytes { between.len() } else { self.units_in(between) } as i64;
        if start <= self.position { distance } else { -distance }
    }

    fn reposition(&mut self, item: &Item, count: usize) -> Flow<()> {
        let aligns = matches!(item.kind, Kind::Back { aligns: true } | Kind::Forward { aligns: true });
        let overhang = if aligns { self.units_in(0..self.position) % count.max(1) } else { 0 };
        let is_inside = match item.kind {
            Kind::Back { .. } => self.go_back(if aligns { overhang } else { count }),
            Kind::Forward { .. } if aligns => self.go_on((count - overhang) % count.max(1)),
            Kind::Seek { unit } => {
                let had_wide_units = self.has_wide_units;
                (self.position, self.has_wide_units) =
                    (self.group_starts[self.group_starts.len() - 1], had_wide_units && unit == OffsetUnit::Characters);
                let is_inside = self.go_on(count);
                self.has_wide_units = had_wide_units;
                is_inside
            }
            _ => self.go_on(count),
        };
        if !is_inside {
            fail!(self.host, "'{}' outside of string in unpack", item.letter);
        }
        Ok(())
    }

    fn go_on(&mut self, count: usize) -> bool {
        let start = self.position;
        self.take(count);
        self.units_in(start..self.position) == count
    }

    fn go_back(&mut self, count: usize) -> bool {
        let starts =
            (0..self.position).rev().filter(|at| !self.has_wide_units || !utf8::is_continuation(self.data[*at]));
        let found = std::iter::once(self.position).chain(starts).nth(count);
        found.inspect(|found| self.position = *found).is_some()
    }

    /// The sum of the item's values, modulo two to the power of `bits`.
    fn checksum(&mut self, item: &Item, count: Count, bits: usize) -> Flow<()> {
        let (first, wanted_one) = (self.out.len(), std::mem::take(&mut self.wants_one));
        match item.kind {
            Kind::Text(_) => self.item(&Item { kind: Kind::Character, ..*item }, count)?,
            Kind::Digits(Digits { bits: 1, .. }) if count == Count::Star => {
                let bytes = self.take_bytes(item, usize::MAX / 8)?;
                let (words, rest) = bytes.as_chunks();
                let words =
                    words.iter().map(|word| u64::from_ne_bytes(*word)).chain(rest.iter().map(|byte| u64::from(*byte)));
                let ones: u64 = words.map(|word| u64::from(word.count_ones())).sum();
                self.out.push(ones.into());
            }
            Kind::Digits(digits) => {
                let ones =
                    self.digits(item, digits, count)?.into_iter().filter(|digit| digits.bits == 1 && *digit == 1);
                self.out.push(ones.count().into());
            }
            _ => self.item(item, count)?,
        }
        self.wants_one = wanted_one;
        let terms = self.out.drain(first..).map(|term| convert::plain_number(&term));
        let sum = if bits > 64 || matches!(item.kind, Kind::Float(_)) {
            // The remainder of a small negative sum is rounded up to the modulus.
            let modulus = 2f64.powi(bits.min(1023) as i32);
            Number::Float(terms.map(Number::float).sum::<f64>().rem_euclid(modulus) % modulus)
        } else {
            Number::from_wide(
                (terms.fold(0, |sum, term| term.bits().wrapping_add(sum)) << (64 - bits) >> (64 - bits)).into(),
            )
        };
        self.out.push(sum.into());
        Ok(())
    }
}
