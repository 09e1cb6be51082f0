//! What the API asks of a language, and the table of the values that the host has handles to.

use std::any::Any;
use std::rc::Rc;

use hashbrown::HashMap;

use super::data::Returns;
use super::{Data, Error, Handle, Mismatch, Reply, perl, ruby};
use crate::dump::Dump;
use crate::machine::Machine;
use crate::program::{Language, Program};
use crate::runtime::{Flow, Unwind};
use crate::value::Value;

/// Compiled source, as a function that runs it.
pub type Runner = Rc<dyn Fn(&mut Machine) -> Flow<Value>>;

/// A host function, on the values of the language that it was defined for.
pub type Callback = Rc<dyn Fn(&mut Machine, &[Value]) -> Flow<Value>>;

/// Source, and what messages call it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

pub trait Guest {
    fn eval(&self, vm: &mut Machine, source: &str) -> Flow<Value>;

    fn compile(&self, vm: &mut Machine, input: Input) -> Flow<Runner>;

    fn call(&self, vm: &mut Machine, name: &str, arguments: &[Value]) -> Flow<Value>;

    /// Calls a sub or a block.
    fn apply(&self, vm: &mut Machine, code: &Value, arguments: &[Value]) -> Flow<Value>;

    fn call_method(&self, vm: &mut Machine, object: &Value, name: &str, arguments: &[Value]) -> Flow<Value>;

    /// `name` has its sigil.
    fn global(&self, vm: &mut Machine, name: &str) -> Flow<Value>;

    fn set_global(&self, vm: &mut Machine, name: &str, value: Value) -> Flow<()>;

    /// Makes `name` call one of the [`Callbacks`]. As a method of `class`, it passes its object first.
    fn define(&self, vm: &mut Machine, class: Option<&str>, name: &str, callback: usize) -> Flow<()>;

    /// An object of `class` that owns a value of the host's.
    fn wrap(&self, vm: &mut Machine, class: &str, content: Rc<dyn Any>) -> Flow<Value>;

    fn content_of(&self, object: &Value) -> Option<Rc<dyn Any>>;

    fn value_of(&self, vm: &mut Machine, data: &Data) -> Result<Value, Failure>;

    fn data_of(&self, vm: &mut Machine, value: &Value, depth: usize) -> Result<Data, Failure>;

    /// Does what the switches of `program` ask for, before the first code that is not that program.
    fn apply_switches(&self, vm: &mut Machine, program: &Program) -> Flow<()>;

    /// Evaluates what was typed, in the scope that earlier input has left, and shows its value.
    fn interact(&self, vm: &mut Machine, input: Input) -> Flow<Reply>;

    /// Lists the ops of what was typed, in that same scope.
    fn list(&self, vm: &mut Machine, input: Input, dump: &Dump) -> Flow<String>;

    fn error_for(&self, vm: &mut Machine, exception: &Value) -> Error;

    /// Raises the error of a host function.
    fn raise(&self, vm: &mut Machine, error: &Error) -> Unwind;

    /// The source that raised an exception, if the program's [`Pointing`](crate::Pointing) asks for it.
    fn snippet(&self, vm: &mut Machine, exception: &Value, message: &str) -> Option<String>;
}

impl Language {
    pub(super) fn guest(self) -> &'static dyn Guest {
        match self {
            Language::Perl => &perl::PerlGuest,
            Language::Ruby => &ruby::RubyGuest,
        }
    }
}

/// Why something that was asked of a language gave no result.
pub enum Failure {
    Unwound(Unwind),
    Mismatch(Mismatch),
}

impl Failure {
    /// The same failure, in a part of a larger value.
    pub fn inside(self, step: impl std::fmt::Display) -> Failure {
        if let Failure::Mismatch(mismatch) = self { mismatch.inside(step).into() } else { self }
    }

    pub fn too_deep() -> Failure {
        Mismatch::new(format_args!("cyclic, or nested more than {} deep", super::data::DEEPEST)).into()
    }
}

impl From<Unwind> for Failure {
    fn from(unwind: Unwind) -> Failure {
        Failure::Unwound(unwind)
    }
}

impl From<Mismatch> for Failure {
    fn from(mismatch: Mismatch) -> Failure {
        Failure::Mismatch(mismatch)
    }
}

/// Converts each of `items`, and says which one failed.
pub fn each<T, R>(items: &[T], mut convert: impl FnMut(&T) -> Result<R, Failure>) -> Result<Vec<R>, Failure> {
    let convert = |(index, item)| convert(item).map_err(|failure: Failure| failure.inside(format_args!("[{index}]")));
    crate::optree::descend(|| items.iter().enumerate().map(convert).collect())
}

/// The host functions that programs can call, by number.
#[derive(Default)]
pub struct Callbacks(pub Vec<Callback>);

#[derive(Clone)]
pub enum Held {
    Value(Value),
    Script(Runner),
}

#[derive(Default)]
pub struct Handles {
    held: HashMap<u64, Held>,
    count: u64,
    returns: Returns,
}

impl Handles {
    pub fn hold(&mut self, language: Language, held: Held) -> Handle {
        self.count += 1;
        self.held.insert(self.count, held);
        Handle::new(self.count, language, self.returns.clone())
    }

    pub fn get(&self, handle: &Handle) -> Result<Held, Mismatch> {
        let held = handle.number_in(&self.returns).and_then(|number| self.held.get(&number));
        held.cloned().ok_or_else(|| Mismatch::new("the handle is from another interpreter"))
    }

    pub fn value(&self, handle: &Handle, language: Language) -> Result<Value, Mismatch> {
        match self.get(handle)? {
            Held::Value(value) if handle.language() == language => Ok(value),
            _ => Err(Mismatch::new(format_args!("the handle is not to a value of {}", language.name()))),
        }
    }

    /// Lets go of what the host has no more handles to.
    pub fn release_returned(&mut self) {
        self.returns.take().iter().for_each(|number| drop(self.held.remove(number)));
    }
}
