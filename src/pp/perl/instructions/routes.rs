//! The ways of finding an element of a plain container. Each declines whatever is not plain.

use std::cell::{RefCell, RefMut};

use super::operands::{Any, Mode, plain_array, plain_hash};
use crate::machine::Machine;
use crate::optree::instruction::perl::Element;
use crate::optree::path::Aggregate;
use crate::pp::operands::Addressing;
use crate::runtime::peek;
use crate::runtime::perl::convert;
use crate::runtime::perl::overload;
use crate::value::{Elements, Str, Table, Value};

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
    fn find_mut<'a>(vm: &'a mut Machine, path: &Element) -> Option<&'a mut Value>;

    /// The content of that element, if a write needs no more than overwriting it.
    #[inline(always)]
    fn content_mut<'a>(vm: &'a mut Machine, path: &Element) -> Option<&'a mut Value> {
        peek::content_mut(
            vm,
            #[inline(always)]
            |vm| Self::find_mut(vm, path),
        )
    }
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

impl<Start: Mode, Subscript: Mode> Index<Start, Subscript> {
    /// The elements and the position.
    #[inline(always)]
    fn locate<'a>(vm: &'a Machine, path: &Element) -> Option<(&'a RefCell<Elements>, usize)> {
        let subscript = &path.step.subscript;
        let Value::Int(mut index) = *Subscript::read(vm, subscript, 0) else { return None };
        let array = Start::array(vm, &path.base, Subscript::taken(subscript))?;
        if is_temporary::<Start>(path, array.header().count()) {
            return None;
        }
        if index < 0 {
            std::hint::cold_path();
            index += peek::elements(vm, array)?.count() as i64;
        }
        Some((array.plain()?, index as usize))
    }
}

impl<Start: Mode, Subscript: Mode> Route for Index<Start, Subscript> {
    type General = Position;
    const IS_GENERAL: bool = false;

    #[inline(always)]
    fn taken(path: &Element) -> usize {
        taken_by::<Start, Subscript>(path)
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, path: &Element) -> Option<&'a Value> {
        let (elements, position) = Self::locate(vm, path)?;
        peek::inside(vm, elements).at(position)
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a mut Machine, path: &Element) -> Option<&'a mut Value> {
        let (elements, position) = peek::inside_mut(
            vm,
            #[inline(always)]
            |vm| Self::locate(vm, path),
        )?;
        elements.at_mut(position)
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
        let index = convert::quiet_number(vm.through(Any::read(vm, subscript, 0)))?.clamped();
        let mut elements = Any::array(vm, &path.base, Any::taken(subscript))?.plain_mut()?;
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
        let elements = peek::elements(vm, Any::array(vm, &path.base, Any::taken(subscript))?)?;
        Some(elements.at(position(elements, vm.through(Any::read(vm, subscript, 0)))?).unwrap_or(ABSENT))
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a mut Machine, path: &Element) -> Option<&'a mut Value> {
        let subscript = &path.step.subscript;
        let (elements, position) = peek::inside_mut(vm, |vm| {
            let elements = Any::array(vm, &path.base, Any::taken(subscript))?.plain()?;
            Some((elements, position(peek::inside(vm, elements), vm.through(Any::read(vm, subscript, 0)))?))
        })?;
        if position == elements.count() {
            elements.push(Value::Undef);
        }
        elements.at_mut(position)
    }
}

/// A hash and a constant key in ASCII, which is where it was last time.
pub struct Field<Start>(Start);

impl<Start: Mode> Field<Start> {
    /// The table and the position.
    #[inline(always)]
    fn locate<'a>(vm: &'a Machine, path: &Element) -> Option<(&'a RefCell<Table>, usize)> {
        let hash = Start::hash(vm, &path.base, 0)?;
        let (Value::Str(key), false) =
            (path.step.subscript.constant()?, is_temporary::<Start>(path, hash.header().count()))
        else {
            return None;
        };
        let (table, position) = (hash.plain()?, path.hint.get() as usize);
        peek::inside(vm, table).has_short_key_at(position, key).then_some((table, position))
    }
}

impl<Start: Mode> Route for Field<Start> {
    type General = Key<Any, Any>;
    const IS_GENERAL: bool = false;

    #[inline(always)]
    fn taken(path: &Element) -> usize {
        Start::taken(&path.base.operand)
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, path: &Element) -> Option<&'a Value> {
        let (table, position) = Self::locate(vm, path)?;
        peek::inside(vm, table).at(position)
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a mut Machine, path: &Element) -> Option<&'a mut Value> {
        let (table, position) = peek::inside_mut(
            vm,
            #[inline(always)]
            |vm| Self::locate(vm, path),
        )?;
        table.at_mut(position)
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
    match vm.through(subscript) {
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

/// The string of a plain operand, such as the key under which a subscript is added.
#[inline(never)]
pub fn text_of(vm: &Machine, subscript: &Value) -> Str {
    let subscript = vm.through(subscript);
    let numeral = if let Value::Int(number) = subscript { vm.integer_strings.get(*number).cloned() } else { None };
    numeral.unwrap_or_else(|| convert::plain_text(subscript))
}

impl<Start: Mode, Subscript: Mode> Key<Start, Subscript> {
    /// The table, the subscript, and where that is. A [`Field`] will look there first.
    #[inline(always)]
    pub fn locate<'a>(vm: &'a Machine, path: &Element) -> Option<(&'a RefCell<Table>, &'a Value, Option<usize>)> {
        let step = &path.step;
        let table = Start::hash(vm, &path.base, Subscript::taken(&step.subscript))?.plain()?;
        let subscript = Subscript::read(vm, &step.subscript, 0);
        let position = find_with_hint(vm, peek::inside(vm, table), subscript, &path.hint)?;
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
        position.map_or(Some(ABSENT), |position| peek::inside(vm, table).at(position))
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a mut Machine, path: &Element) -> Option<&'a mut Value> {
        let (table, found) = peek::inside_mut(
            vm,
            #[inline(always)]
            |vm| {
                let (table, subscript, position) = Self::locate(vm, path)?;
                Some((table, position.ok_or_else(|| text_of(vm, subscript))))
            },
        )?;
        let position = found.unwrap_or_else(|key| table.append(key));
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
) -> Option<RefMut<'a, Value>> {
    if aggregate == Aggregate::Array {
        let elements = plain_array(reference)?.plain_mut()?;
        return RefMut::filter_map(elements, |elements| elements.at_mut(position(elements, subscript)?)).ok();
    }
    let table = plain_hash(reference)?.plain_mut()?;
    RefMut::filter_map(table, |table| table.at_mut(find_key(vm, table, subscript)??)).ok()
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
