//! Operations on arrays, tied or not. An index below zero counts from the end.

use std::rc::Rc;

use super::errors::{self, fail};
use super::magic::{self, ArrayMagic, ScalarMagic};
use super::methods::{self, Resolution};
use super::warnings::Category;
use super::{convert, overload, scalars, warnings};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Array, Marks, Scalar, Value, WeakReference};

pub fn length(host: &mut dyn Host, array: &Array) -> Flow<usize> {
    magic::of_array(array).map_or_else(|| Ok(array.elements().count()), |magic| magic.length(host))
}

/// A subscript as an index.
#[inline]
pub fn index(host: &mut dyn Host, subscript: &Value) -> Flow<i64> {
    if subscript.is_reference() && overload::overloading_class(host, subscript).is_none() {
        let address = convert::address_text(subscript);
        warnings::warn(host, Category::Misc, format_args!("Use of reference \"{address}\" as array index"))?;
    }
    convert::integer(host, subscript)
}

/// The position that `index` names, unless it is before the start.
fn position(host: &mut dyn Host, array: &Array, index: i64) -> Flow<Option<i64>> {
    if index >= 0 || magic::of_array(array).is_some_and(|magic| magic.takes_negative_indexes(host)) {
        return Ok(Some(index));
    }
    Ok(Some(index + length(host, array)? as i64).filter(|position| *position >= 0))
}

fn position_to_create(host: &mut dyn Host, array: &Array, index: i64) -> Flow<i64> {
    match position(host, array, index)? {
        Some(position) => Ok(position),
        None => fail!(host, "Modification of non-creatable array value attempted, subscript {index}"),
    }
}

/// The hooks that must make a change, if the array has any. A read-only array refuses.
pub fn hooks_for_change(host: &mut dyn Host, array: &Array) -> Flow<Option<Rc<dyn ArrayMagic>>> {
    if array.header().has(Marks::READ_ONLY) { Err(errors::read_only(host)) } else { Ok(magic::of_array(array)) }
}

pub fn fetch(host: &mut dyn Host, array: &Array, index: i64) -> Flow<Value> {
    let Some(position) = position(host, array, index)? else { return Ok(Value::Undef) };
    if let Some(magic) = magic::of_array(array) {
        return magic.fetch(host, position);
    }
    let element = array.elements().at(position as usize).cloned().unwrap_or_default();
    scalars::fetch(host, &element)
}

fn reach(host: &mut dyn Host, array: &Array, position: usize) -> Flow<()> {
    if position >= array.elements().count() { resize(host, array, position + 1) } else { Ok(()) }
}

pub fn store(host: &mut dyn Host, array: &Array, index: i64, value: Value) -> Flow<()> {
    let position = position_to_create(host, array, index)?;
    if let Some(magic) = magic::of_array(array) {
        return magic.change(host, "STORE", &[position.into(), value], Want::Void).map(drop);
    }
    let position = position as usize;
    reach(host, array, position)?;
    let mut elements = array.elements_mut();
    let Value::Alias(cell) = &elements[position] else {
        elements[position].overwrite(value);
        return Ok(());
    };
    let cell = cell.clone();
    drop(elements);
    scalars::set(host, &cell, value)
}

/// The element as a variable, created if need be.
pub fn place(host: &mut dyn Host, array: &Array, index: i64) -> Flow<Scalar> {
    let position = position_to_create(host, array, index)?;
    if array.header().has(Marks::MAGIC) {
        return Ok(magic::cell(Element { array: array.clone(), index: position }));
    }
    let position = position as usize;
    reach(host, array, position)?;
    let cell = array.elements_mut()[position].promote();
    fill_hole(&cell);
    if array.header().has(Marks::WATCHED) {
        cell.header().mark(Marks::WATCHED);
    }
    Ok(cell)
}

/// The element as a variable that is created only when it is assigned to.
pub fn argument(host: &mut dyn Host, array: &Array, index: i64) -> Flow<Scalar> {
    if array.header().has(Marks::MAGIC) || exists(host, array, index)? {
        return place(host, array, index);
    }
    let index = position(host, array, index)?.unwrap_or(index);
    Ok(magic::cell(Element { array: array.clone(), index }))
}

/// As [`argument`], but one for a hole moves with the hole when the array is shifted or spliced.
pub fn anchored_argument(host: &mut dyn Host, array: &Array, index: i64) -> Flow<Scalar> {
    if array.header().is_plain()
        && let Some(position) = position(host, array, index)?
        && let Some(element) = array.elements_mut().at_mut(position as usize)
    {
        if matches!(element, Value::Missing) {
            *element = Value::Alias(magic::cell(Hole));
        }
        return Ok(element.promote());
    }
    argument(host, array, index)
}

/// An element that still does not exist, until it is assigned to or referred to.
struct Hole;

impl ScalarMagic for Hole {
    fn get(&self, _host: &mut dyn Host) -> Flow<Value> {
        Ok(Value::Undef)
    }

    fn is_hole(&self) -> bool {
        true
    }
}

/// Whether an element as it is stored does not exist.
pub fn is_hole(element: &Value) -> bool {
    match element {
        Value::Alias(cell) => magic::of_scalar(cell).is_some_and(|magic| magic.is_hole()),
        _ => matches!(element, Value::Missing),
    }
}

/// Makes the element exist, if `cell` stands for a hole.
#[inline]
pub fn fill_hole(cell: &Scalar) {
    if cell.header().has(Marks::MAGIC) && magic::of_scalar(cell).is_some_and(|magic| magic.is_hole()) {
        cell.remove_magic(Value::Undef);
    }
}

struct Element {
    array: Array,
    index: i64,
}

impl ScalarMagic for Element {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        fetch(host, &self.array, self.index)
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        store(host, &self.array, self.index, value)
    }

    fn created_element(&self, host: &mut dyn Host) -> Flow<Option<Scalar>> {
        let is_there = !self.array.header().has(Marks::MAGIC) && exists(host, &self.array, self.index)?;
        is_there.then(|| place(host, &self.array, self.index)).transpose()
    }
}

pub fn exists(host: &mut dyn Host, array: &Array, index: i64) -> Flow<bool> {
    let Some(position) = position(host, array, index)? else { return Ok(false) };
    match magic::of_array(array) {
        Some(magic) => magic.exists(host, position),
        None => Ok(!array.elements().at(position as usize).is_none_or(is_hole)),
    }
}

pub fn delete(host: &mut dyn Host, array: &Array, index: i64) -> Flow<Value> {
    let Some(position) = position(host, array, index)? else { return Ok(Value::Undef) };
    if let Some(magic) = hooks_for_change(host, array)? {
        return Ok(magic.change(host, "DELETE", &[position.into()], Want::Scalar)?.pop().into());
    }
    let mut elements = array.elements_mut();
    let position = position as usize;
    let removed = elements.at_mut(position).map_or(Value::Undef, |place| std::mem::replace(place, Value::Missing));
    while position + 1 >= elements.count() && elements.last().is_some_and(is_hole) {
        elements.pop();
    }
    drop(elements);
    scalars::fetch(host, &removed)
}

pub fn resize(host: &mut dyn Host, array: &Array, length: usize) -> Flow<()> {
    if let Some(magic) = hooks_for_change(host, array)? {
        return magic.change(host, "STORESIZE", &[length.into()], Want::Void).map(drop);
    }
    errors::check_size(host, length, size_of::<Value>(), "array extend")?;
    array.elements_mut().resize(length);
    Ok(())
}

/// Copies of all the elements.
pub fn values(host: &mut dyn Host, array: &Array) -> Flow<Vec<Value>> {
    if array.header().has(Marks::MAGIC) {
        return (0..length(host, array)?).map(|index| fetch(host, array, index as i64)).collect();
    }
    let mut values = array.elements().to_vec();
    scalars::fetch_all(host, &mut values)?;
    Ok(values)
}

/// An alias to each element.
pub fn aliases(host: &mut dyn Host, array: &Array) -> Flow<Vec<Value>> {
    (0..length(host, array)?).map(|index| argument(host, array, index as i64).map(Value::Alias)).collect()
}

/// Replaces the content with direct values.
pub fn assign(host: &mut dyn Host, array: &Array, values: Vec<Value>) -> Flow<()> {
    let Some(magic) = hooks_for_change(host, array)? else {
        array.elements_mut().replace(values);

        return check_parents(host, array);
    };
    magic.change(host, "CLEAR", &[], Want::Void)?;
    if !values.is_empty() {
        magic.change(host, "EXTEND", &[values.len().into()], Want::Void)?;
    }
    values.into_iter().zip(0..).try_for_each(|(value, index)| store(host, array, index, value))
}

/// After a change to an array that may be an `@ISA`, refuses a class that inherits from itself.
#[inline]
pub fn check_parents(host: &mut dyn Host, array: &Array) -> Flow<()> {
    if !array.header().has(Marks::WATCHED) {
        return Ok(());
    }
    values(host, array)?.iter().map(convert::plain_text).try_for_each(|name| {
        let class = host.symbols.find_class(&name);
        methods::linearize(host, &name, class.as_ref(), Resolution::DepthFirst).map(drop)
    })
}

/// `$#array` as a variable, which does not keep the array alive.
pub struct LastIndex(Option<WeakReference>);

impl LastIndex {
    pub fn of(array: Array) -> LastIndex {
        LastIndex(WeakReference::to(&array.into()))
    }

    fn array(&self) -> Option<Array> {
        if let Value::ArrayRef(array) = self.0.as_ref()?.upgrade()? { Some(array) } else { None }
    }
}

impl ScalarMagic for LastIndex {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        self.array().map_or(Ok(Value::Undef), |array| Ok(Value::Int(length(host, &array)? as i64 - 1)))
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        let last = convert::integer(host, &value)?;
        match self.array() {
            Some(array) => resize(host, &array, last.saturating_add(1).max(0) as usize),
            None => warnings::warn(host, Category::Misc, "Attempt to set length of freed array"),
        }
    }
}

/// Reverses the elements and the holes where they are, and returns how many there are.
pub fn reverse(host: &mut dyn Host, array: &Array) -> Flow<usize> {
    let count = length(host, array)?;
    if array.header().is_plain() {
        array.elements_mut().reverse();
        return Ok(count);
    }
    // A tied array need not be able to tell its holes.
    let object = super::tie::tied(host, &[array.clone().into()])?;
    let keeps_holes = ["EXISTS", "DELETE"].iter().all(|method| super::methods::can(host, &object, method));
    for (front, back) in (0..count as i64 / 2).zip((0..count as i64).rev()) {
        let mut taken =
            |index| (!keeps_holes || exists(host, array, index)?).then(|| fetch(host, array, index)).transpose();
        for (index, value) in [(back, taken(front)?), (front, taken(back)?)] {
            match value {
                Some(value) => store(host, array, index, value)?,
                None => drop(delete(host, array, index)?),
            }
        }
    }
    Ok(count)
}
