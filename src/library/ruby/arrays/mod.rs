//! `Array`. This file has the methods that only read one.
//!
//! Invariant: a method that calls back reads one element at a time, or works on a copy, since the array may change.

pub mod changing;
pub mod combining;
pub mod grouping;
pub mod sorting;

use std::cmp::Ordering;

use crate::runtime::Flow;
use crate::runtime::ruby::arithmetic::{self, Operation};
use crate::runtime::ruby::{Call, Outcome, Ruby, methods, raise, span_within};
use crate::value::ruby::Encoded;
use crate::value::ruby::sym;
use crate::value::{Array, Value};

methods! { READING = |ruby, array: &Array, call|
    "length size" () => array.length();
    // Whether its `each` is the built-in one, so that the methods of `Enumerable` can do without it.
    "__plain?" () => ruby.class_of(call.receiver).find_method(sym!("each")).is_some_and(|each| each.owner == ruby.core.array);
    "empty?" () => array.length() == 0;
    "at" (index: i64) => array.item(index);
    "[] slice" (first: &Value, length: Option<&Value>) => match ruby.selection(first, length, array.length())? {
        Some((start, length)) => array.part(start, length).into_value(),
        None if matches!(first, Value::Object(_)) && ruby.has_method(first, sym!("__slice"))? => {
            ruby.send(first, sym!("__slice"), std::slice::from_ref(call.receiver))?
        }
        None => array.item(ruby.integer(first)?).into(),
    };
    "first" (count: Option<i64>) => match count {
        Some(count) => array.part(0, checked_count(ruby, count)? as i64).into_value(),
        None => array.item(0).into(),
    };
    "last" (count: Option<i64>) => match count {
        Some(count) => {
            array.part(array.length().saturating_sub(checked_count(ruby, count)?) as i64, count).into_value()
        }
        None => array.item(-1).into(),
    };
    "take" (count: i64) => match count {
        ..0 => raise!(ruby, Argument, "attempt to take negative size"),
        _ => array.part(0, count),
    };
    "drop" (count: i64) => match count {
        ..0 => raise!(ruby, Argument, "attempt to drop negative size"),
        _ => array.part(count, i64::MAX).unwrap_or_default(),
    };
    "to_ary deconstruct" () => call.receiver;
    "to_a" () => {
        if ruby.class_of(call.receiver).real() == ruby.core.array {
            array.clone()
        } else {
            Array::holding(array.to_vec())
        }
    };
    "include?" (wanted: &Value) => position(ruby, array, wanted)?.is_some();
    "reverse" () => array.elements().iter().rev().collect::<Vec<_>>();
    "compact" () => array.elements().iter().filter(|item| !item.is_nil()).collect::<Vec<_>>();
    "inspect to_s" () => {
        let shown = ruby.unless_recursive(sym!("inspect"), [call.receiver, Value::UNDEF], |ruby| inspect(ruby, array))?;
        shown.unwrap_or_else(|| Encoded::ascii("[...]"))
    };
    "join" (separator: Option<&Value>) => {
        let separator = separator.filter(|it| !it.is_nil()).cloned().map_or_else(|| ruby.item_separator(), Ok)?;
        let separator = if separator.is_nil() || array.length() == 0 { None } else { Some(ruby.encoded(&separator)?) };
        let mut joined = None;
        join(ruby, array, separator.as_ref(), &mut joined)?;
        joined.unwrap_or_else(|| Encoded::ascii(""))
    };
    "==" (other: &Value) => match other {
        Value::Object(_) if ruby.has_method(other, sym!("to_ary"))? => ruby.send(other, sym!("=="), std::slice::from_ref(call.receiver))?.is_truthy(),
        _ => all_pairs(ruby, call, array, other, |ruby, left, right| ruby.are_equal(left, right))?,
    };
    "eql?" (other: &Value) => all_pairs(ruby, call, array, other, |ruby, left, right| ruby.are_same_key(left, right))?;
    "<=>" (other: &Value) => match ruby.try_array(other)? {
        Some(others) => ruby
            .unless_recursive(sym!("<=>"), [call.receiver, other], |ruby| compare(ruby, array, &others))?
            .unwrap_or_else(|| array.length().cmp(&others.length()).into_value()), None => Value::Undef,
    };
    "hash" () => {
        ruby.hash_of_container(call.receiver, |ruby| array.items().try_fold(0, |hash, item| Ok(Ruby::combine(hash, ruby.hash_code(&item)?))))?
    };
    "sort" () => sorting::sorted(ruby, array.to_vec(), call.block)?;
    "min" (count: Option<&Value>) => sorting::extreme(ruby, call, array, Ordering::Less)?;
    "max" (count: Option<&Value>) => sorting::extreme(ruby, call, array, Ordering::Greater)?;
    "sum" (initial: Option<&Value>) => sum(ruby, array, initial.cloned().unwrap_or(0.into()), call.block)?;
}

impl Array {
    /// Counts from the end if `index` is negative.
    #[inline]
    fn item(&self, index: i64) -> Option<Value> {
        self.element(if index < 0 { self.length().checked_add_signed(index as isize)? } else { index as usize })
    }

    /// The elements, each as it is when its turn comes.
    fn items(&self) -> impl Iterator<Item = Value> {
        (0..).map_while(|index| self.item(index))
    }

    fn part(&self, start: i64, length: i64) -> Option<Array> {
        span_within(start, length, self.length()).map(|span| self.subarray(span))
    }
}

fn checked_count(ruby: &mut Ruby, count: i64) -> Flow<usize> {
    let Ok(count) = count.try_into() else { raise!(ruby, Argument, "negative array size") };
    Ok(count)
}

pub(super) fn position(ruby: &mut Ruby, array: &Array, wanted: &Value) -> Flow<Option<usize>> {
    // Numbers, symbols and strings are compared where they are, up to the first item that needs a method.
    let mut start = 0;
    if !ruby.has_redefined_operator.get() {
        let elements = array.elements();
        start = elements
            .iter()
            .position(|item| arithmetic::simply_equal(item, wanted) != Some(false) || item.is_same(wanted))
            .unwrap_or(elements.len());
    }
    for (index, item) in (start..).map_while(|index| Some((index, array.element(index)?))) {
        if ruby.are_equal(&item, wanted)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// The first piece gives the whole its encoding.
#[inline]
fn add_piece(ruby: &mut Ruby, whole: &mut Option<Encoded>, piece: &Encoded) -> Flow<()> {
    let whole = whole.get_or_insert_with(|| Encoded::with_capacity(piece.len() + 32, piece.encoding()));
    ruby.join(whole, piece)?;
    ruby.check_size(whole.len(), 1).map(drop)
}

fn inspect(ruby: &mut Ruby, array: &Array) -> Flow<Encoded> {
    let mut shown = Encoded::ascii("[");
    for (index, item) in array.items().enumerate() {
        let item = ruby.inspection(&item)?;
        if index == 0 {
            shown.relabel(item.encoding())
        } else {
            shown.push_bytes(b", ")
        }
        ruby.join(&mut shown, &item)?;
    }
    shown.push_bytes(b"]");
    Ok(shown)
}

fn join(ruby: &mut Ruby, array: &Array, separator: Option<&Encoded>, joined: &mut Option<Encoded>) -> Flow<()> {
    for (index, item) in array.items().enumerate() {
        if let (1.., Some(separator)) = (index, separator) {
            add_piece(ruby, joined, separator)?;
        }
        let text = if matches!(item, Value::Object(_)) {
            ruby.try_convert(&item, ruby.core.string, sym!("to_str"))?
        } else {
            None
        };
        let Some(inner) = (if text.is_some() { None } else { ruby.try_array(&item)? }) else {
            ruby.displayed(text.as_ref().unwrap_or(&item)).and_then(|text| add_piece(ruby, joined, &text))?;
            continue;
        };
        if ruby
            .unless_recursive(sym!("join"), [&item, Value::UNDEF], |ruby| join(ruby, &inner, separator, joined))?
            .is_none()
        {
            raise!(ruby, Argument, "recursive array join");
        }
    }
    Ok(())
}

fn all_pairs(
    ruby: &mut Ruby,
    call: &Call,
    array: &Array,
    other: &Value,
    test: fn(&mut Ruby, &Value, &Value) -> Flow<bool>,
) -> Flow<bool> {
    let Value::ArrayRef(others) = other else { return Ok(false) };
    let walk = |ruby: &mut Ruby| {
        let mut answers = array.items().zip(others.items()).map(|(left, right)| test(ruby, &left, &right));
        answers.find(|answer| !matches!(answer, Ok(true))).unwrap_or(Ok(true))
    };
    if array.length() != others.length() {
        Ok(false)
    } else if array.elements().iter().all(|item| item.container().is_none()) {
        walk(ruby)
    } else {
        Ok(ruby.unless_recursive(sym!("=="), [call.receiver, other], walk)?.unwrap_or(true))
    }
}

fn compare(ruby: &mut Ruby, left: &Array, right: &Array) -> Flow<Value> {
    for (first, second) in left.items().zip(right.items()) {
        match ruby.send(&first, sym!("<=>"), &[second])? {
            Value::Int(0) => {}
            answer => return Ok(answer),
        }
    }
    Ok(left.length().cmp(&right.length()).into_value())
}

/// Floats are added with Kahan and Babuška's compensation for what each addition loses.
fn sum(ruby: &mut Ruby, array: &Array, mut total: Value, block: &Value) -> Flow<Value> {
    let exact = |sum: i64, item: &Value| if let Value::Int(item) = item { sum.checked_add(*item) } else { None };
    if let (Value::Int(initial), true) = (&total, block.is_nil() && !ruby.has_redefined_operator.get())
        && let Some(sum) = array.elements().iter().try_fold(*initial, exact)
    {
        return Ok(sum.into());
    }
    let mut lost = 0.0;
    let settled = |total: &Value, lost: f64| {
        if let Value::Float(sum) = total { (sum.get() + lost).into() } else { total.clone() }
    };
    for item in array.items() {
        let item = if block.is_nil() { item } else { ruby.yield_to(block, &[item])? };
        let sum = if ruby.has_redefined_operator.get() { None } else { arithmetic::Plus::apply(&total, &item) };
        total = match sum {
            Some(Value::Float(sum)) if sum.get().is_finite() => {
                let [left, right] = [&total, &item].map(|number| arithmetic::as_float(number).unwrap_or(0.0));
                lost += if left.abs() >= right.abs() { left - sum.get() + right } else { right - sum.get() + left };
                Value::Float(sum)
            }
            Some(sum) => sum,
            None => ruby.send(&settled(&total, std::mem::take(&mut lost)), sym!("+"), &[item])?,
        };
    }
    Ok(settled(&total, lost))
}
