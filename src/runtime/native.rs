//! Functions written in Rust that programs call: named operators, and the subs of built-in modules.

use super::{Flow, Host, Want};
use crate::value::{Definition, Glob, Value};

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
    /// As `Aliasing`, for a function like `first`: it passes each variable to a block, and keeps none but its result.
    Iterating(ListFunction),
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

    pub const fn iterating(name: &'static str, required: usize, function: ListFunction) -> Native {
        Native { name, prototype: None, required, function: Function::Iterating(function) }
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

/// Whether the sub in `glob` is a native one that [only passes its arguments to a block](Function::Iterating).
#[inline]
pub fn only_iterates(glob: &Glob) -> bool {
    matches!(function_in(glob), Some(Function::Iterating(_)))
}
