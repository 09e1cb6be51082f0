//! `substr`: reading and replacing a part of a string, by its offsets in characters.

use crate::runtime::Hints;
use crate::runtime::perl::taint;
use std::cell::Cell;
use std::ops::Range;

use crate::runtime::perl::errors::fail;
use crate::runtime::perl::magic::ScalarMagic;
use crate::runtime::perl::operators::operand_text;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{Scalar, Str, Value};

/// The characters that `substr` selects from `total`, unless they lie wholly outside.
#[inline]
pub fn selection(total: usize, offset: i64, length: Option<i64>) -> Option<Range<usize>> {
    let total = total as i64;
    let start = if offset < 0 { offset + total } else { offset };
    let end = length.map_or(total, |length| if length < 0 { total + length } else { start.saturating_add(length) });
    (start <= total && (start >= 0 || end >= 0)).then(|| start.max(0) as usize..end.clamp(start.max(0), total) as usize)
}

fn stored_selection(host: &mut dyn Host, text: &Str, offset: i64, length: Option<i64>) -> Option<Range<usize>> {
    let characters = selection(host.offsets.length(text), offset, length)?;
    Some(host.offsets.byte_offset(text, characters.start)..host.offsets.byte_offset(text, characters.end))
}

/// The offset and length among the arguments of `substr`.
pub fn bounds(host: &mut dyn Host, arguments: &[Value]) -> Flow<(i64, Option<i64>)> {
    let length = arguments.get(2).map(|length| convert::integer(host, length)).transpose()?;
    Ok((convert::integer(host, &arguments[1])?, length))
}

fn read_part(host: &mut dyn Host, string: &Value, offset: i64, length: Option<i64>) -> Flow<Value> {
    let text = convert::text(host, string)?;
    let part = match host.site().has(Hints::BYTES) {
        true => selection(text.len(), offset, length).map(|range| Str::from_bytes(&text.bytes()[range])),
        false => stored_selection(host, &text, offset, length).map(|range| text.slice(range)),
    };
    if part.is_none() {
        warnings::warn(host, Category::Substr, "substr outside of string")?;
    }
    Ok(part.into())
}

/// Replaces part of the string in `cell`, in place where it can, and returns that part.
pub(super) fn replace_part(
    host: &mut dyn Host,
    cell: &Scalar,
    offset: i64,
    length: Option<i64>,
    replacement: &Str,
) -> Flow<Str> {
    let string = scalars::get(host, cell)?;
    if string.is_reference() {
        warnings::warn(host, Category::Substr, "Attempt to use reference as lvalue in substr")?;
    }
    let mut text = operand_text(host, &string)?;
    drop(string);
    if replacement.is_wide() {
        text = text.widened();
    }
    let Some(range) = stored_selection(host, &text, offset, length) else { fail!(host, "substr outside of string") };
    let old = text.slice(range.clone());
    if cell.header().is_plain() {
        // Taking the variable's handle away leaves this one unshared.
        cell.replace(Value::Undef);
    }
    let bytes = if text.is_wide() { replacement.encoded() } else { replacement.bytes().into() };
    host.offsets.splice(&mut text, range, &bytes);
    scalars::set(host, cell, text.into()).map(|()| old)
}

/// With a fourth argument, the first is a reference to the variable.
pub fn substr(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (offset, length) = bounds(host, arguments)?;
    let (Value::ScalarRef(cell), Some(replacement)) = (&arguments[0], arguments.get(3)) else {
        return read_part(host, &arguments[0], offset, length);
    };
    let replacement = operand_text(host, replacement)?;
    replace_part(host, cell, offset, length, &replacement).map(Value::from)
}

/// `substr` as a variable. After an assignment it stands for what was assigned.
pub struct Substring {
    pub string: Scalar,
    pub bounds: Cell<(i64, Option<i64>)>,
}

impl ScalarMagic for Substring {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        let (offset, length) = self.bounds.get();
        taint::following(|| read_part(host, &Value::Alias(self.string.clone()), offset, length))
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        let ((offset, length), replacement) = (self.bounds.get(), operand_text(host, &value)?);
        let old = replace_part(host, &self.string, offset, length, &replacement)?;
        let new_length = replacement.character_count() as i64;
        let growth = new_length - old.character_count() as i64;
        self.bounds.set((
            if offset < 0 { offset - growth } else { offset },
            length.map(|length| if length < 0 { length } else { new_length }),
        ));
        taint::spread_to(host, &self.string)
    }

    fn is_lvalue(&self) -> bool {
        true
    }
}
