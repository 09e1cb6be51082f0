//! The ways of finding an element of a plain container. Each declines whatever is not plain.

use super::operands::{Any, Mode, plain_array, plain_hash};
use crate::machine::Machine;
use crate::optree::instruction::perl::Element;
use crate::optree::path::Aggregate;
use crate::runtime::perl::convert;
use crate::runtime::perl::overload;
use crate::value::{Elements, Table, Value, peek};

/// What an element that does not exist reads as.
const ABSENT: &Value = &Value::Missing;

pub trait Route {
    /// The route to try next, which finds all that a fast path can.
    type General: Route;

    /// Whether this is such a route. Any other finds only elements that exist, by operands that free nothing.
    const IS_GENERAL: bool;

    /// How many of the op's operands for the path are on the stack.
    fn taken(path: &Element) -> usize;

    /// The element as it is stored, or `Value::Missing`.
    fn find<'a>(vm: &'a Machine, path: &Element) -> Option<&'a Value>;

    /// The element as it is stored. It may be created.
    #[expect(clippy::mut_from_ref, reason = "the element is inside a container, under the rule of `peek`")]
    fn find_mut<'a>(vm: &'a Machine, path: &Element) -> Option<&'a mut Value>;
}

#[inline(always)]
fn taken_by<Start: Mode, Subscript: Mode>(path: &Element) -> usize {
    Start::taken(&path.base.operand) + Subscript::taken(&path.step.subscript)
}

/// Whether popping the start of the path would free it.
#[inline(always)]
fn is_temporary<Start: Mode>(path: &Element, owners: u32) -> bool {
    Start::taken(&path.base.operand) == 1 && owners == 1
}

/// An array and an integer.
pub struct Index<Start, Subscript>(Start, Subscript);

impl<Start: Mode, Subscript: Mode> Route for Index<Start, Subscript> {
    type General = Position;
    const IS_GENERAL: bool = false;

    #[inline(always)]
    fn taken(path: &Element) -> usize {
        taken_by::<Start, Subscript>(path)
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, path: &Element) -> Option<&'a Value> {
        Self::find_mut(vm, path).map(|element| &*element)
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a Machine, path: &Element) -> Option<&'a mut Value> {
        let subscript = &path.step.subscript;
        let Value::Int(index) = *Subscript::read(vm, subscript, 0) else { return None };
        let array = Start::array(vm, &path.base, Subscript::taken(subscript))?;
        if is_temporary::<Start>(path, array.header().count()) {
            return None;
        }
        let elements = peek::elements_mut(array)?;
        if index < 0 {
            std::hint::cold_path();
            return elements.at_mut(usize::try_from(index + elements.count() as i64).ok()?);
        }
        elements.at_mut(index as usize)
    }
}

/// An array and any plain subscript.
pub struct Position;

#[inline(always)]
fn position(elements: &Elements, subscript: &Value) -> Option<usize> {
    // The general code must numify a string first.
    if matches!(subscript, Value::Str(text) if !text.is_numified()) {
        return None;
    }
    let index = convert::quiet_number(subscript)?.clamped();
    usize::try_from(if index < 0 { index + elements.count() as i64 } else { index }).ok()
}

impl Position {
    /// Makes the array long enough to have the element, if it is plain and that takes no great allocation.
    #[inline(always)]
    pub fn extend(vm: &Machine, path: &Element) -> Option<()> {
        let subscript = &path.step.subscript;
        let elements = peek::elements_mut(Any::array(vm, &path.base, Any::taken(subscript))?)?;
        let index = convert::quiet_number(vm.stack.through(Any::read(vm, subscript, 0)))?.clamped();
        let addressable = crate::runtime::limits::ALLOCATION / size_of::<Value>();
        (elements.count()..addressable)
            .contains(&usize::try_from(index).ok()?)
            .then(|| elements.resize(index as usize + 1))
    }
}

impl Route for Position {
    type General = Position;
    const IS_GENERAL: bool = true;

    #[inline(always)]
    fn taken(path: &Element) -> usize {
        taken_by::<Any, Any>(path)
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, path: &Element) -> Option<&'a Value> {
        let subscript = &path.step.subscript;
        let elements = peek::elements(Any::array(vm, &path.base, Any::taken(subscript))?)?;
        Some(elements.at(position(elements, vm.stack.through(Any::read(vm, subscript, 0)))?).unwrap_or(ABSENT))
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a Machine, path: &Element) -> Option<&'a mut Value> {
        let subscript = &path.step.subscript;
        let array = Any::array(vm, &path.base, Any::taken(subscript))?;
        let position = position(peek::elements(array)?, vm.stack.through(Any::read(vm, subscript, 0)))?;
        let elements = peek::elements_mut(array)?;
        if position == elements.count() {
            elements.push(Value::Undef);
        }
        elements.at_mut(position)
    }
}

/// A hash and a constant key in ASCII, which is where it was last time.
pub struct Field<Start>(Start);

impl<Start: Mode> Route for Field<Start> {
    type General = Key<Any, Any>;
    const IS_GENERAL: bool = false;

    #[inline(always)]
    fn taken(path: &Element) -> usize {
        Start::taken(&path.base.operand)
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, path: &Element) -> Option<&'a Value> {
        Self::find_mut(vm, path).map(|element| &*element)
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a Machine, path: &Element) -> Option<&'a mut Value> {
        let hash = Start::hash(vm, &path.base, 0)?;
        let (Value::Str(key), false) =
            (path.step.subscript.constant()?, is_temporary::<Start>(path, hash.header().count()))
        else {
            return None;
        };
        peek::table_mut(hash)?.at_cached(path.hint.get() as usize, key)
    }
}

/// A hash and a string or an integer.
pub struct Key<Start, Subscript>(Start, Subscript);

/// Where a key is, if the subscript is a plain one.
#[inline(always)]
pub fn find_key(vm: &Machine, table: &Table, subscript: &Value) -> Option<Option<usize>> {
    match subscript {
        Value::Str(key) => Some(table.position_of_text(key)),
        Value::Int(number) => Some(find_integer(vm, table, *number)),
        _ => find_other(vm, table, subscript),
    }
}

/// As [`find_key`], looking first where the key was last found, and noting where it is now.
#[inline(always)]
pub fn find_with_hint(
    vm: &Machine,
    table: &Table,
    subscript: &Value,
    hint: &std::cell::Cell<u32>,
) -> Option<Option<usize>> {
    let position = match subscript {
        Value::Str(key) if let Some(position) = table.position_near(hint.get() as usize, key) => Some(position),
        _ => find_key(vm, table, subscript)?,
    };
    Some(position.inspect(|position| hint.set(*position as u32)))
}

/// A variable that has come as itself, or a reference whose text is its address.
#[inline(never)]
fn find_other(vm: &Machine, table: &Table, subscript: &Value) -> Option<Option<usize>> {
    match vm.stack.through(subscript) {
        Value::Str(key) => Some(table.position_of_text(key)),
        Value::Int(number) => Some(find_integer(vm, table, *number)),
        key @ (Value::ArrayRef(_) | Value::HashRef(_) | Value::CodeRef(_)) if !overload::may_apply(key.referent()?) => {
            Some(table.position_of_text(&convert::address_text(key)))
        }
        _ => None,
    }
}

#[inline(never)]
fn find_integer(vm: &Machine, table: &Table, number: i64) -> Option<usize> {
    vm.integer_strings.get(number).map_or_else(|| table.position_of_integer(number), |key| table.position_of_text(key))
}

#[inline(never)]
pub fn append_key(vm: &Machine, table: &mut Table, subscript: &Value) -> usize {
    let subscript = vm.stack.through(subscript);
    let numeral = if let Value::Int(number) = subscript { vm.integer_strings.get(*number).cloned() } else { None };
    table.append(numeral.unwrap_or_else(|| convert::plain_text(subscript)))
}

impl<Start: Mode, Subscript: Mode> Key<Start, Subscript> {
    /// The table, the subscript, and where that is. A [`Field`] will look there first.
    #[inline(always)]
    pub fn locate<'a>(vm: &'a Machine, path: &Element) -> Option<(&'a mut Table, &'a Value, Option<usize>)> {
        let step = &path.step;
        let table = peek::table_mut(Start::hash(vm, &path.base, Subscript::taken(&step.subscript))?)?;
        let subscript = Subscript::read(vm, &step.subscript, 0);
        let position = find_with_hint(vm, table, subscript, &path.hint)?;
        Some((table, subscript, position))
    }
}

impl<Start: Mode, Subscript: Mode> Route for Key<Start, Subscript> {
    type General = Self;
    const IS_GENERAL: bool = true;

    #[inline(always)]
    fn taken(path: &Element) -> usize {
        taken_by::<Start, Subscript>(path)
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, path: &Element) -> Option<&'a Value> {
        let (table, _, position) = Self::locate(vm, path)?;
        position.map_or(Some(ABSENT), |position| table.at(position))
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a Machine, path: &Element) -> Option<&'a mut Value> {
        let (table, subscript, position) = Self::locate(vm, path)?;
        let position = position.unwrap_or_else(|| append_key(vm, table, subscript));
        table.at_mut(position)
    }
}

/// An element as it is stored, if it exists and the reference, its target and the subscript are plain.
#[inline]
pub fn element_behind<'a>(
    vm: &Machine,
    reference: &'a Value,
    aggregate: Aggregate,
    subscript: &Value,
) -> Option<&'a mut Value> {
    if aggregate == Aggregate::Array {
        let elements = peek::elements_mut(plain_array(reference)?)?;
        return elements.at_mut(position(elements, subscript)?);
    }
    let table = peek::table_mut(plain_hash(reference)?)?;
    table.at_mut(find_key(vm, table, subscript)??)
}

/// Binds `$route` to the type that suits a path, in `$function`.
macro_rules! by_route {
    ($path:expr, $route:ident => $function:expr) => {
        by_mode!($path.base.operand, [Stack, Local], Start => match &$path.step {
            step if step.is_on_array() => by_mode!(step.subscript, [Stack, Local], Subscript => {
                type $route = $crate::pp::perl::instructions::routes::Index<Start, Subscript>;
                $function
            }),
            _ if $path.field_name().is_some() => {
                type $route = $crate::pp::perl::instructions::routes::Field<Start>;
                $function
            }
            step => by_mode!(step.subscript, [Stack], Subscript => {
                type $route = $crate::pp::perl::instructions::routes::Key<Start, Subscript>;
                $function
            }),
        })
    };
}

/// As [`by_route`], for an op that is not worth an instance for each kind of operand.
macro_rules! by_general_route {
    ($path:expr, $route:ident => $function:expr) => {
        if $path.step.is_on_array() {
            type $route = $crate::pp::perl::instructions::routes::Position;
            $function
        } else {
            type $route = $crate::pp::perl::instructions::routes::Key<Any, Any>;
            $function
        }
    };
}
pub(super) use {by_general_route, by_route};
