//! A `sort` whose comparator is known, which sorts by keys and runs no code.
//!
//! It declines as soon as a key is missing, or could warn or be overloaded. Nothing has changed by then.

use std::borrow::Cow;

use super::generic;
use super::operands::plain_array;
use super::routes::element_behind;
use super::text::recased;
use crate::machine::{Machine, Next};
use crate::optree::Operand;
use crate::optree::path::Aggregate;
use crate::optree::perl::comparator::{Fixed, Term};
use crate::optree::{Access, Body, Detail, Flags, OpCode, OpRef, SortOrder};
use crate::runtime::peek;
use crate::runtime::perl::number::Number;
use crate::runtime::perl::numify::{self, WholeFloat};
use crate::runtime::perl::{convert, operators};
use crate::runtime::sorting::Ranking;
use crate::runtime::{Hints, Want};
use crate::value::{Definition, Short, Str, Value};

/// `( mark comparator? list -- list )`
pub fn sort(vm: &mut Machine, op: OpRef) -> Next {
    let mark = vm.marks.last().copied().unwrap_or_default();
    let first = mark + usize::from(op.has(Flags::STACKED) && op.other.get().is_none());
    let applies = vm.want(op) == Want::List
        && !op.has(Flags::INTEGER)
        && !op.site.get().has(Hints::OWN_ORDER)
        && (op.access() != Access::Read || vm.stack.settle_above(first));
    if applies && sort_integers(&mut vm.stack.all_mut()[first..], op) {
        vm.marks.pop();
        return op.next.get();
    }
    let Some(order) = applies.then(|| order_of(vm, op, mark, first)).flatten() else { return generic(vm, op) };
    let mut items: Vec<Value> = vm.stack.take_above(first);
    vm.stack.truncate(mark);
    vm.marks.pop();
    if matches!(op.detail.get(), Detail::Order(order) if order.numeric) {
        items.iter_mut().for_each(|item| numify::place(item, WholeFloat::Stays));
    }
    order.into_iter().for_each(|index| vm.stack.push_in_room(std::mem::take(&mut items[index as usize])));
    op.next.get()
}

/// Integers that are compared as numbers are their own keys. Returns whether that is the case.
fn sort_integers(items: &mut [Value], op: OpRef) -> bool {
    let Detail::Order(SortOrder { numeric: true, descending }) = op.detail.get() else { return false };
    // Flipping every bit reverses the order.
    let flip = -i64::from(descending);
    let mut keys = Vec::with_capacity(items.len());
    keys.extend(items.iter().map_while(|item| if let Value::Int(number) = item { Some(number ^ flip) } else { None }));
    if keys.len() < items.len() {
        return false;
    }
    keys.sort();
    items.iter_mut().zip(keys).for_each(|(item, key)| item.overwrite_plain(Value::Int(key ^ flip)));
    true
}

fn order_of(vm: &Machine, op: OpRef, mark: usize, first: usize) -> Option<Vec<u32>> {
    let (detail, captures) = if first > mark { named_comparator(vm, mark)? } else { (op.detail.get(), vm.captures()) };
    let sorter = Sorter { vm, items: &vm.stack.all()[first..], captures };
    match detail {
        Detail::Order(direction) => sorter.arrange(&[(Term::Item, direction)]),
        Detail::Comparator(comparator) if comparator.package == op.site.get().pragmas.package.name => {
            sorter.arrange(&comparator.keys)
        }
        _ => None,
    }
}

/// What is known of the sub that stays at `position` on the stack, and its captures.
fn named_comparator(vm: &Machine, position: usize) -> Option<(Detail, &[Value])> {
    let code = match vm.through(&vm.stack.all()[position]) {
        Value::Glob(glob) => peek::global_code(vm, glob)?,
        Value::CodeRef(code) if !code.header().is_blessed() => code,
        _ => return None,
    };
    let Definition::Compiled { body, captures } = peek::definition(vm, code) else { return None };
    if code.label().prototype.is_some() {
        return None;
    }
    let body: &Body = body.get()?;
    if body.start.get().is_none() && body.seeds.borrow().is_empty() {
        body.start.set((vm.stages.prepare)(body).ok());
    }
    Some((body.root.get().detail.get(), captures))
}

struct Sorter<'a> {
    vm: &'a Machine,
    items: &'a [Value],
    captures: &'a [Value],
}

impl<'a> Sorter<'a> {
    /// The indexes of the items, in order.
    fn arrange(&self, keys: &[(Term, SortOrder)]) -> Option<Vec<u32>> {
        let mut ranking = Ranking::of(self.items.len().try_into().ok()?);
        for (term, direction) in keys {
            let key = |index: u32| self.key(term, *direction, self.vm.through(&self.items[index as usize]));
            if direction.numeric {
                ranking.refine(direction.descending, |index| rank(key(index)?.as_ref()))?;
            } else {
                ranking.refine(direction.descending, |index| prefixed(key(index)?.as_ref()))?;
            }
        }
        Some(ranking.order)
    }

    /// Comparing an element as a number numifies it, as the comparator would have.
    fn key(&self, term: &Term, order: SortOrder, item: &'a Value) -> Option<Cow<'a, Value>> {
        let (Term::Element { aggregate, container, subscript }, true) = (term, order.numeric) else {
            return self.evaluate(term, item);
        };
        let (container, subscript) = (self.container(container, *aggregate, item)?, self.evaluate(subscript, item)?);
        let mut element = element_behind(self.vm, &container, *aggregate, &subscript)?;
        if element.with_content(numify::is_numeral) {
            numify::place(&mut element, WholeFloat::Stays);
        }
        Some(Cow::Owned(element.with_content(Value::clone)))
    }

    fn evaluate(&self, term: &Term, item: &'a Value) -> Option<Cow<'a, Value>> {
        Some(match term {
            Term::Item => Cow::Borrowed(item),
            Term::Fixed(Fixed(operand)) => Cow::Borrowed(peek::content(
                self.vm,
                match *operand {
                    Operand::Local { slot, .. } => self.vm.stack.local(slot),
                    Operand::Captured { index, .. } => self.captures.get(index as usize)?,
                    _ => operand.constant()?,
                },
            )),
            Term::Element { aggregate, container, subscript } => {
                let (container, subscript) =
                    (self.container(container, *aggregate, item)?, self.evaluate(subscript, item)?);
                Cow::Owned(element_behind(self.vm, &container, *aggregate, &subscript)?.with_content(Value::clone))
            }
            Term::Function(OpCode::Rv2Av, array) => {
                let array = self.container(array, Aggregate::Array, item)?;
                Cow::Owned(peek::elements(self.vm, plain_array(&array)?)?.count().into())
            }
            Term::Function(function, operand) => Cow::Owned(apply(*function, self.evaluate(operand, item)?.as_ref())?),
            Term::Operation(operator, domain, left, right) => {
                let (left, right) = (self.evaluate(left, item)?, self.evaluate(right, item)?);
                Cow::Owned(operators::quietly(*operator, *domain, &left, &right)?)
            }
        })
    }

    fn container(&self, term: &Term, aggregate: Aggregate, item: &'a Value) -> Option<Cow<'a, Value>> {
        match term {
            Term::Fixed(Fixed(Operand::Global(glob))) => Some(Cow::Owned(match aggregate {
                Aggregate::Array => peek::global_array(self.vm, glob)?.clone().into(),
                Aggregate::Hash => peek::global_hash(self.vm, glob)?.clone().into(),
            })),
            _ => self.evaluate(term, item),
        }
    }
}

fn apply(function: OpCode, operand: &Value) -> Option<Value> {
    match (function, operand) {
        (OpCode::Length, Value::Str(text)) => Some(text.character_count().into()),
        (OpCode::Abs, _) => Number::of(operand).map(super::functions::absolute),
        (OpCode::Uc, _) => recased::<b'a'>(operand),
        (OpCode::Lc | OpCode::Fc, _) => recased::<b'A'>(operand),
        _ => None,
    }
}

/// An integer that is in the same order among others as the number in `value`.
#[inline]
fn rank(value: &Value) -> Option<i64> {
    let number = match convert::quiet_number(value)? {
        Number::Float(number) if !number.is_nan() => number + 0.0,
        Number::Int(number) if number.unsigned_abs() < 1 << 53 => number as f64,
        _ => return None,
    };
    let bits = number.to_bits() as i64;
    Some(if bits < 0 { bits ^ i64::MAX } else { bits })
}

/// The text of `value` in UTF-8, after its first bytes as a number, which settles most comparisons.
#[inline]
fn prefixed(value: &Value) -> Option<(u128, Str)> {
    let text = match value {
        Value::Str(text) if text.is_wide() || text.is_ascii() => text.clone(),
        Value::Str(text) => text.widened(),
        _ => Number::of(value).map(|_| convert::plain_text(value))?,
    };
    Some((text.short_part(0..text.len().min(Short::MOST))?.rank(), text))
}
