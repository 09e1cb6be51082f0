//! What Ruby's operations mean: classes, constants, conversions, equality and errors.
//!
//! Everything takes a [`Ruby`]: the state of the interpreter, and the door to the machine.

pub mod arithmetic;
pub mod big_integers;
pub mod characters;
mod classes;
mod compare;
mod constants;
mod convert;
mod errors;
mod fields;
pub mod format;
mod globals;
mod inspect;
pub mod keywords;
mod lifetimes;
mod native;
mod quoting;
pub mod regexp;
mod signature;
mod singletons;
mod state;
pub mod transcoding;

use std::ops::Deref;

pub use classes::{MethodSet, Mixing};
pub use constants::constant_homes;
pub use convert::{Bounds, span_within};
pub(crate) use errors::raise;
pub use errors::{Backtrace, Error, Location};
pub use inspect::{float_text, is_label, is_plain_symbol};
pub(crate) use native::methods;
pub use native::{NativeMethod, Outcome, Parameter, Receiver};
pub use quoting::{dumped, quoted, quoted_text, undumped};
pub use signature::{KeywordRest, ParameterKind, Signature, Strictness};
pub use state::{Global, State};

use super::Flow;
use crate::value::ruby::{Context, Encoding, Environment, Method, Symbol, sym};
use crate::value::{Erased, Str, Value};

/// A call, as native code gets or makes one.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub receiver: &'a Value,
    pub arguments: &'a [Value],
    /// `nil`, a lent block, a proc or a symbol.
    pub block: &'a Value,
    /// The last argument is a hash of keywords.
    pub has_keywords: bool,
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub fn on(receiver: &'a Value, arguments: &'a [Value]) -> Call<'a> {
        Call { receiver, arguments, block: Value::UNDEF, has_keywords: false }
    }

    pub fn with_block(self, block: &'a Value) -> Call<'a> {
        Call { block, ..self }
    }

    #[inline(always)]
    pub fn has_block(&self) -> bool {
        !self.block.is_nil()
    }

    /// The arguments before any keywords.
    pub fn positional(&self) -> &'a [Value] {
        &self.arguments[..self.arguments.len() - usize::from(self.has_keywords)]
    }

    pub fn keyword(&self, name: &str) -> Option<Value> {
        if !self.has_keywords {
            return None;
        }
        let Some(Value::Map(keywords)) = self.arguments.last() else { return None };
        keywords.keyword(Symbol::new(name))
    }

    pub fn asks(&self, keyword: &str) -> bool {
        self.keyword(keyword).is_some_and(|value| value.is_truthy())
    }
}

/// The payload of a proc. Its one field is the environment that it was written in.
#[derive(Clone)]
pub struct Closure {
    pub scope: Erased,
    pub context: &'static Context,
    pub kind: ProcKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProcKind {
    Ordinary,
    /// It checks its arguments, and `return` and `break` leave it.
    Lambda,
}

/// A scope that a string can be evaluated in.
#[derive(Clone)]
pub struct Binding {
    pub environment: Environment,
    pub receiver: Value,
    pub context: &'static Context,
}

/// Source text to compile.
pub struct Script {
    pub text: Str,
    pub file: Str,
    pub line: u32,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The main program, which the command line's switches apply to.
    Program,
    File,
    /// With the encoding of the string.
    Eval(Encoding),
    /// Part of the library.
    BuiltIn,
}

impl Origin {
    /// That of source that names none.
    pub fn encoding(self) -> Encoding {
        if let Origin::Eval(encoding) = self { encoding } else { Encoding::UTF_8 }
    }
}

/// What looks like a global variable and is a local of the method.
#[derive(Clone, Copy)]
pub enum SpecialVariable {
    LastMatch,
    LastLine,
}

/// What the switches `--enable` and `--disable` have changed.
#[derive(Default)]
pub struct Features {
    pub lacks_gems: bool,
    pub freezes_string_literals: bool,
}

/// What reflection can say of compiled code.
pub struct Description {
    pub signature: &'static Signature,
    pub file: Str,
    pub line: u32,
    pub is_built_in: bool,
}

/// The machine, as Ruby's runtime sees it. "The caller" is the innermost scope that is not built in.
pub trait Host {
    fn call_method(&mut self, method: &'static Method, call: &Call) -> Flow<Value>;

    fn yield_to(&mut self, block: &Value, arguments: &[Value]) -> Flow<Value>;

    /// Whether the block takes a pair in the same way as its two parts.
    fn block_spreads(&self, block: &Value) -> bool;

    /// Calls `block`. With a context, it runs there, and with the call's receiver as `self`.
    fn call_block(&mut self, block: &Value, call: &Call, context: Option<&'static Context>) -> Flow<Value>;

    /// Makes a lent block into a proc, and leaves anything else as it is.
    fn capture(&mut self, block: &Value, kind: ProcKind) -> Value;

    fn binding_of_caller(&mut self) -> Option<Binding>;

    /// That of the outermost scope.
    fn binding_of_program(&mut self) -> Option<Binding>;

    /// That of the running frame, built in or not.
    fn context_of_caller(&mut self) -> &'static Context;
    /// That of the innermost frame of the program's own.
    fn context_of_program(&self) -> &'static Context;

    /// The names that code in `environment` can see, innermost first, each with its environment and slot.
    fn locals_of(&self, environment: &Environment) -> Vec<(Symbol, Environment, usize)>;

    /// Runs a script. With a binding, that afterwards also has the locals that the script made.
    fn evaluate(&mut self, script: Script, binding: Option<&mut Binding>) -> Flow<Value>;

    /// The listing of a script's ops, which does not run.
    fn disassemble(&mut self, script: Script) -> Flow<String>;
    fn describe(&self, scope: &Erased) -> Option<Description>;

    /// The compiled code of a method that is written in Ruby.
    fn scope_of(&mut self, method: &'static Method) -> Flow<Option<Erased>>;

    fn backtrace(&self, most: usize) -> Vec<Location>;
    /// Where the running frame is, unless it is built in.
    fn running_place(&self) -> Option<Location>;
    /// Whether built-in code has called the running frame.
    fn is_called_by_library(&self) -> bool;
    /// Gives the running frame another context for the rest of its code.
    fn set_context(&mut self, context: Context);

    /// `$!`
    fn handled_exception(&self) -> Value;

    /// The caller's `$~` or `$_`, if it ever reads that.
    fn special_variable(&mut self, variable: SpecialVariable) -> Option<&mut Value>;

    /// The environment and the slot in which the blocks written in `environment` find the variable.
    fn home_of(&self, variable: SpecialVariable, environment: &Environment) -> Option<(Environment, usize)>;

    /// Stops the `opt_` ops for `name` from answering for core classes.
    fn notice_redefinition(&mut self, name: Symbol);

    /// Runs one level of a recursive walk over data, under the guard on native depth.
    fn descend(&mut self, walk: &mut dyn FnMut(&mut Ruby) -> Flow<()>) -> Flow<()>;

    /// The payload of a fiber that has not started.
    fn new_fiber(&mut self) -> Flow<std::rc::Rc<dyn std::any::Any>>;

    /// Runs a fiber until it suspends itself or ends. Its first resumption is with the proc that it runs.
    fn resume_fiber(&mut self, fiber: &Value, message: Flow<Value>) -> Flow<Value>;

    fn suspend_fiber(&mut self, value: Value) -> Flow<Value>;

    /// The same machine, as Perl's runtime sees it.
    fn perl(&mut self) -> &mut dyn super::Host;
}

pub struct Ruby<'a> {
    pub state: &'static State,
    pub host: &'a mut dyn Host,
}

impl Deref for Ruby<'_> {
    type Target = State;

    #[inline(always)]
    fn deref(&self) -> &State {
        self.state
    }
}

impl Ruby<'_> {
    /// Calls a method, whatever its visibility.
    pub fn send(&mut self, receiver: &Value, name: Symbol, arguments: &[Value]) -> Flow<Value> {
        self.send_call(name, &Call::on(receiver, arguments))
    }

    pub fn send_call(&mut self, name: Symbol, call: &Call) -> Flow<Value> {
        if let Some(method) = self.class_of(call.receiver).find_method(name) {
            return self.host.call_method(method, call);
        }
        self.missing.set(Missing::Undefined);
        let arguments = [&[name.into()], call.arguments].concat();
        match self.class_of(call.receiver).find_method(sym!("method_missing")) {
            Some(method) => self.host.call_method(method, &Call { arguments: &arguments, ..*call }),
            None => Err(self.no_method(call.receiver, name, call.arguments)),
        }
    }

    /// The method, if a refinement that the running code is using gives the object one.
    #[inline]
    pub fn refined_method(&mut self, receiver: &Value, name: Symbol) -> Option<&'static Method> {
        let using = Some(self.host.context_of_caller().using).filter(|using| !using.is_empty())?;
        self.class_of(receiver).find_refined_method(name, using).filter(|method| method.owner.refined().is_some())
    }

    /// As [`try_send`](Self::try_send), for a call that syntax makes, and that therefore sees refinements.
    pub fn try_send_refined(&mut self, receiver: &Value, name: Symbol, arguments: &[Value]) -> Flow<Option<Value>> {
        match self.refined_method(receiver, name) {
            Some(method) => self.host.call_method(method, &Call::on(receiver, arguments)).map(Some),
            None => self.try_send(receiver, name, arguments),
        }
    }

    #[inline]
    pub fn yield_to(&mut self, block: &Value, arguments: &[Value]) -> Flow<Value> {
        self.host.yield_to(block, arguments)
    }

    /// The proc for a block of any kind.
    pub fn proc_of(&mut self, block: &Value) -> Flow<Value> {
        if let Value::Symbol(_) = block {
            self.send(block, sym!("to_proc"), &[])
        } else {
            Ok(self.host.capture(block, ProcKind::Ordinary))
        }
    }

    /// State that one part of the library keeps for itself.
    pub fn extension<T: std::any::Any + Default>(&mut self) -> &mut T {
        self.host.perl().extension()
    }

    pub fn descend<R: Default>(&mut self, mut walk: impl FnMut(&mut Ruby) -> Flow<R>) -> Flow<R> {
        let mut result = R::default();
        self.host.descend(&mut |ruby| walk(ruby).map(|found| result = found))?;
        Ok(result)
    }
}

/// Why `method_missing` is being called, for its message.
#[derive(Clone, Copy)]
pub enum Missing {
    Undefined,
    Variable,
    Private,
    Protected,
    Super,
}
