//! Fast paths for strings that are stored as bytes, where a character is found by its offset.

use super::operands::discard_operands;
use super::{containers, generic};
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::perl::{Group, Part};
use crate::optree::{Instruction, OpRef};
use crate::pp::perl::strings::string_in;
use crate::runtime::Want;
use crate::runtime::peek;
use crate::runtime::perl::functions::strings;
use crate::runtime::perl::regex::Match;
use crate::runtime::perl::text::bit_vectors::Element;
use crate::value::{Marks, Str, Value, utf8};

#[inline(always)]
pub fn narrow(value: &Value) -> Option<&Str> {
    if let Value::Str(text) = value { (!text.is_wide()).then_some(text) } else { None }
}

/// A string in which each character takes one byte, whichever way it is stored.
#[inline(always)]
pub fn bytewise(value: &Value) -> Option<&Str> {
    if let Value::Str(text) = value { text.is_bytewise().then_some(text) } else { None }
}

#[inline(always)]
pub fn integer(value: &Value) -> Option<i64> {
    if let Value::Int(number) = value { Some(*number) } else { None }
}

#[inline(always)]
pub fn substring(text: &Value, offset: &Value, length: Option<i64>) -> Option<Value> {
    let (Value::Str(text), offset) = (text, integer(offset)?) else { return None };
    match (usize::try_from(offset), length.map_or(Ok(usize::MAX / 2), usize::try_from)) {
        (Ok(start), Ok(length)) if start <= text.len() && !text.is_wide() => {
            Some(text.slice(start..text.len().min(start + length)).into())
        }
        _ => any_substring(text, offset, length).map(Value::from),
    }
}

/// Declines a long text, for which the general code remembers offsets.
#[inline(never)]
pub fn short_length(text: &Str) -> Option<Value> {
    (text.len() <= SHORT_TEXT).then(|| text.character_count().into())
}

/// Declines a long text outside ASCII, for which the general code remembers offsets.
#[inline(never)]
fn any_substring(text: &Str, offset: i64, length: Option<i64>) -> Option<Str> {
    if text.is_bytewise() {
        return strings::selection(text.len(), offset, length).map(|range| text.slice(range));
    }
    let (offset, length) = (usize::try_from(offset).ok()?, usize::try_from(length?).ok()?);
    let start =
        (text.len() <= SHORT_TEXT).then(|| utf8::offset(text.bytes(), offset)).filter(|start| *start < text.len())?;
    Some(text.slice(start..start + utf8::offset(&text.bytes()[start..], length)))
}

/// Bytes through which counting characters from the start is as quick as remembering a place.
const SHORT_TEXT: usize = 160;

#[inline(always)]
pub fn index(haystack: &Value, needle: &Value, position: i64) -> Option<Value> {
    let (haystack, needle) = (bytewise(haystack)?.bytes(), bytewise(needle)?.bytes());
    let start = haystack.len().min(position.max(0) as usize);
    Some(Value::Int(strings::find(&haystack[start..], needle).map_or(-1, |at| (start + at) as i64)))
}

/// The number that up to eight bare digits spell. More would be warned of.
#[inline]
pub fn short_hexadecimal(text: &Value) -> Option<Value> {
    let digits = Some(bytewise(text)?.bytes()).filter(|digits| digits.len() <= 8)?;
    digits.iter().try_fold(0, |sum, digit| Some(sum << 4 | char::from(*digit).to_digit(16)?)).map(Value::from)
}

/// ASCII text with the case of the letters from `FIRST` on changed.
#[inline]
pub fn recased<const FIRST: u8>(text: &Value) -> Option<Value> {
    let Value::Str(text) = text else { return None };
    match text.short() {
        Some(short) => short.is_ascii().then(|| Str::ascii_key(short.recased(FIRST), text.is_wide()).into()),
        None => text.is_ascii().then(|| long_recased::<FIRST>(text).into()),
    }
}

#[inline(never)]
fn long_recased<const FIRST: u8>(text: &Str) -> Str {
    let mut copy = Str::from_storage(text.bytes(), text.is_wide());
    if FIRST == b'A' {
        copy.bytes_mut().make_ascii_lowercase()
    } else {
        copy.bytes_mut().make_ascii_uppercase()
    }
    copy
}

/// `( -- text )`: `$1` and its like. A group that did not match is pushed as its variable, for a warning to name.
pub fn load_group(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::LoadGroup(Group { number, variable }) = op.instruction() else { return None };
    let cell = peek::global_scalar(vm, variable.glob()?);
    let last = if cell.header().has(Marks::MAGIC) { vm.matches.last() } else { None };
    let text = last.and_then(|last: &Match| last.group(*number as usize));
    let group = text.map_or_else(|| Value::Alias(cell.clone()), Value::from);
    vm.stack.push(group);
    vm.proceed(op.next.get())
}

pub fn part_assignment_for(part: Part) -> Pp {
    match part {
        Part::VectorElement => |vm, op| {
            assign_part(vm, op, |text, index, bits, value| {
                Element::portable(index, bits)?.overwrite(text, integer(value)? as u64)
            })
        },
        Part::Substring => |vm, op| {
            assign_part(vm, op, |text, offset, length, value| {
                let range = strings::selection(text.len(), offset, Some(length))?;
                narrow(value).map(|value| text.splice_storage(range, value.bytes()))
            })
        },
        Part::LastIndex => {
            |vm, op| containers::resize(vm, op, |vm, _| integer(vm.through(vm.stack.peek(1)))?.checked_add(1))
        }
        Part::LastIndexLessOne => |vm, op| containers::resize(vm, op, |_, count| Some(count - 1)),
    }
}

/// `( string offset length replacement -- part? )`
pub fn replace_part(vm: &mut Machine, op: OpRef) -> Next {
    let [length, offset] = [1, 2].map(|depth| integer(vm.through(vm.stack.peek(depth))));
    let (string, replacement) = (vm.stack.peek(3).clone(), narrow(vm.through(vm.stack.peek(0))).cloned());
    let replaced = string_in(vm, &string).filter(|text| !text.is_wide()).and_then(|text| {
        let (range, replacement) = (strings::selection(text.len(), offset?, Some(length?))?, replacement?);
        let part = if op.want() == Want::Void { Value::Undef } else { text.slice(range.clone()).into() };
        text.splice_storage(range, replacement.bytes());
        Some(part)
    });
    string.discard();
    let Some(part) = replaced else { return generic(vm, op) };
    discard_operands(vm, 4);
    vm.push_if_wanted(op, part);
    op.next.get()
}

/// `( value string place size -- )`
#[inline(always)]
fn assign_part(vm: &mut Machine, op: OpRef, change: impl FnOnce(&mut Str, i64, i64, &Value) -> Option<()>) -> Next {
    let [size, place] = [0, 1].map(|depth| integer(vm.through(vm.stack.peek(depth))));
    let (string, value) = (vm.stack.peek(2).clone(), vm.through(vm.stack.peek(3)).clone());
    let text = string_in(vm, &string).filter(|text| !text.is_wide());
    let is_done = (|| change(text?, place?, size?, &value))().is_some();
    drop((string, value));
    if !is_done {
        return op.other.get();
    }
    discard_operands(vm, 4);
    op.next.get()
}

#[inline(always)]
pub fn vector_element(text: &Value, index: &Value, bits: &Value) -> Option<Value> {
    Some(Element::portable(integer(index)?, integer(bits)?)?.within(narrow(text)?.bytes()).into())
}
