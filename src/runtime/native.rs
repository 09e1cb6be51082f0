//! Functions written in Rust that programs call: named operators, and the subs of built-in modules.

use super::{Flow, Host, Want};
use crate::value::{Array, Definition, Glob, Value};

/// Gives one value in any context. Its arguments are plain values, already fetched.
pub type ScalarFunction = fn(&mut dyn Host, &[Value]) -> Flow<Value>;

/// Gives a list. In scalar context the caller takes its last value, or `undef`.
pub type ListFunction = fn(&mut dyn Host, &[Value], Want) -> Flow<Vec<Value>>;

#[derive(Clone, Copy)]
pub enum Function {
    Scalar(ScalarFunction),
    List(ListFunction),
    /// Each argument that is a variable arrives as a `Value::Alias`, not yet fetched.
    Aliasing(ListFunction),
    Searching(SearchFunction),
}

/// A function like `first`, of a block and a list. It passes each item to the block, and keeps none but its result.
pub type SearchFunction = fn(&mut dyn Host, &Value, Items) -> Flow<Value>;

#[derive(Clone, Copy)]
pub enum Items<'a> {
    /// As for [`Function::Aliasing`].
    List(&'a [Value]),
    /// A plain array, which the block does not change.
    Array(&'a Array),
}

impl Items<'_> {
    /// Even a block that only looks makes a reference of an undefined element, by looking through it. So that one comes
    /// as an alias.
    #[inline]
    pub fn get(self, host: &mut dyn Host, index: usize) -> Flow<Option<Value>> {
        let item = match self {
            Items::List(items) => return Ok(items.get(index).cloned()),
            Items::Array(array) => array.elements.borrow().at(index).cloned(),
        };
        match (item, self) {
            (Some(Value::Missing | Value::Undef), Items::Array(array)) => {
                super::perl::arrays::anchored_argument(host, array, index as i64).map(|cell| Some(Value::Alias(cell)))
            }
            (item, _) => Ok(item),
        }
    }
}

/// One row of a built-in module's table.
pub struct Native {
    pub name: &'static str,
    pub prototype: Option<&'static str>,
    /// The caller checks this, so the function can index that many arguments.
    pub required: usize,
    pub function: Function,
}

impl Native {
    pub const fn scalar(name: &'static str, required: usize, function: ScalarFunction) -> Native {
        Native { name, prototype: None, required, function: Function::Scalar(function) }
    }

    pub const fn list(name: &'static str, required: usize, function: ListFunction) -> Native {
        Native { name, prototype: None, required, function: Function::List(function) }
    }

    pub const fn aliasing(name: &'static str, required: usize, function: ListFunction) -> Native {
        Native { name, prototype: None, required, function: Function::Aliasing(function) }
    }

    pub const fn searching(name: &'static str, function: SearchFunction) -> Native {
        Native { name, prototype: Some("&@"), required: 1, function: Function::Searching(function) }
    }

    pub const fn prototyped(self, prototype: &'static str) -> Native {
        Native { prototype: Some(prototype), ..self }
    }
}

#[inline]
fn function_in(glob: &Glob) -> Option<Function> {
    let slots = glob.slots_cell().borrow();
    let code = slots.code.borrow();
    let Definition::Native(native) = &*code.as_ref()?.definition.borrow() else { return None };
    native.get::<Native>().map(|native| native.function)
}

/// Whether the sub in `glob` is a native one that is given the values of its arguments, and not the variables.
#[inline]
pub fn takes_values(glob: &Glob) -> bool {
    matches!(function_in(glob), Some(Function::Scalar(_) | Function::List(_)))
}

#[inline]
pub fn search_in(glob: &Glob) -> Option<SearchFunction> {
    if let Function::Searching(search) = function_in(glob)? { Some(search) } else { None }
}
