//! The classes of error, raising them, and the wording of the common ones.

use super::{Missing, Outcome, Ruby, State};
use crate::runtime::{Cause, Flow, Unwind, limits};
use crate::value::ruby::{Module, Symbol, sym};
use crate::value::{Str, Value};

macro_rules! errors {
    ($($class:ident $name:literal $(< $parent:ident)?;)*) => {
        #[derive(Clone, Copy)]
        pub enum Error { $($class),* }

        const HIERARCHY: &[(Error, &str, Option<Error>)] = &[$((Error::$class, $name, errors!(@parent $($parent)?))),*];
    };
    (@parent) => { None };
    (@parent $parent:ident) => { Some(Error::$parent) };
}

errors! {
    NoMemory "NoMemoryError";
    Script "ScriptError";
    Load "LoadError" < Script;
    NotImplemented "NotImplementedError" < Script;
    Syntax "SyntaxError" < Script;
    Security "SecurityError";
    Signal "SignalException";
    Interrupt "Interrupt" < Signal;
    Exit "SystemExit";
    Stack "SystemStackError";
    Standard "StandardError";
    Argument "ArgumentError" < Standard;
    UncaughtThrow "UncaughtThrowError" < Argument;
    Encoding "EncodingError" < Standard;
    Fiber "FiberError" < Standard;
    Io "IOError" < Standard;
    EndOfFile "EOFError" < Io;
    Index "IndexError" < Standard;
    Key "KeyError" < Index;
    StopIteration "StopIteration" < Index;
    LocalJump "LocalJumpError" < Standard;
    Name "NameError" < Standard;
    NoMethod "NoMethodError" < Name;
    NoMatchingPattern "NoMatchingPatternError" < Standard;
    NoMatchingPatternKey "NoMatchingPatternKeyError" < NoMatchingPattern;
    Range "RangeError" < Standard;
    FloatDomain "FloatDomainError" < Range;
    Regexp "RegexpError" < Standard;
    Runtime "RuntimeError" < Standard;
    Frozen "FrozenError" < Runtime;
    SystemCall "SystemCallError" < Standard;
    Thread "ThreadError" < Standard;
    Type "TypeError" < Standard;
    ZeroDivision "ZeroDivisionError" < Standard;
}

impl Error {
    pub(super) fn define_all(state: &State) {
        for (_, name, parent) in HIERARCHY {
            let class = state.new_class(parent.map_or(state.core.exception, |parent| state.error_class(parent)));
            state.put_constant(state.core.object, Symbol::new(name), class.into());
            state.errors.borrow_mut().push(class);
        }
    }
}

/// Returns an error of a class of [`Error`], with a formatted message.
macro_rules! raise {
    ($ruby:expr, $class:ident, $($message:tt)+) => {{
        let message = format!($($message)+);
        return Err($ruby.error($crate::runtime::ruby::Error::$class, message));
    }};
}
pub(crate) use raise;

/// One line of a backtrace.
#[derive(Clone)]
pub struct Location {
    pub file: Str,
    /// `eval` can number lines from below zero, and those wrap round.
    pub line: u32,
    pub name: Symbol,
    /// Never a collectable class, which a backtrace may outlive.
    pub owner: Option<Module>,
    pub block_depth: u32,
    /// Where the running op is in its source.
    pub span: std::ops::Range<usize>,
}

/// The payload of an exception that has been raised.
pub struct Backtrace(pub std::cell::RefCell<Vec<Location>>);

impl Location {
    /// The code that was running, such as `block in Shape#area`.
    pub fn label(&self) -> String {
        let blocks = match self.block_depth {
            0 => String::new(),
            1 => "block in ".into(),
            depth => format!("block ({depth} levels) in "),
        };
        let lasting_name =
            |module: Module| if module.has_lasting_name.get() { module.name.borrow().clone() } else { None };
        let owner = self.owner.and_then(|owner| match owner.attached() {
            Some(attached) => Some(lasting_name(attached.as_module()?)? + "."),
            _ => Some(lasting_name(owner)? + "#"),
        });
        format!("{blocks}{}{}", owner.unwrap_or_default(), self.name)
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}:in '{}'", String::from_utf8_lossy(self.file.bytes()), self.line as i32, self.label())
    }
}

impl State {
    pub fn error_class(&self, error: Error) -> Module {
        self.errors.borrow()[error as usize]
    }

    pub fn is_exception(&self, value: &Value) -> bool {
        self.is_a(value, self.core.exception)
    }

    /// The status, if the exception is a request to exit.
    pub fn exit_status_in(&self, exception: &Value) -> Option<i32> {
        if !self.is_a(exception, self.error_class(Error::Exit)) {
            return None;
        }
        let request = exception.holder()?;
        Some(if let Some(Value::Int(status)) = request.field(sym!("@__status")) { status as i32 } else { 0 })
    }
}

impl Ruby<'_> {
    #[cold]
    pub fn error(&mut self, class: Error, message: impl Outcome) -> Unwind {
        self.error_with(class, message, &[])
    }

    /// `details` are hidden fields, which methods such as `name` and `key` read.
    #[cold]
    pub fn error_with(&mut self, class: Error, message: impl Outcome, details: &[(&str, Value)]) -> Unwind {
        let exception = self.new_object(self.error_class(class));
        exception.put_field(sym!("@__message"), message.into_value());
        details.iter().for_each(|(name, value)| exception.put_field(Symbol::new(name), value.clone()));
        self.throw(exception.into())
    }

    /// An error of a class that the library defines in Ruby, such as `Math::DomainError`.
    #[cold]
    pub fn error_of(&mut self, class: &str, message: impl Outcome) -> Unwind {
        let message = [message.into_value()];
        let exception = self.library_class(class).and_then(|class| self.send(&class.into(), sym!("new"), &message));
        exception.map_or_else(|unwind| unwind, |exception| self.throw(exception))
    }

    /// Gives an exception its backtrace and its cause, unless it has been raised before.
    #[cold]
    pub fn throw(&mut self, exception: Value) -> Unwind {
        if let Value::Object(object) = &exception
            && object.payload.get().is_none()
        {
            object.clone().carrying(Backtrace(self.host.backtrace(usize::MAX).into()));
            let cause = self.host.handled_exception();
            let mut causes =
                std::iter::successors(Some(cause.clone()), |cause| cause.holder()?.field(sym!("@__cause")));
            if object.field(sym!("@__cause")).is_none() && !causes.any(|cause| cause.is_same(&exception)) {
                object.put_field(sym!("@__cause"), cause);
            }
        }
        Cause::Exception(exception).into()
    }

    /// The message and the class, for code that is not Ruby. It is only the class if asking for the message fails.
    pub fn summary_of(&mut self, exception: &Value) -> Str {
        let message = self.send(exception, sym!("detailed_message"), &[]).and_then(|message| self.text_of(&message));
        message.unwrap_or_else(|_| self.class_name(exception).into())
    }

    pub fn name_error(&mut self, message: String, receiver: &Value, name: Symbol) -> Unwind {
        self.error_with(Error::Name, message, &[("@__name", name.into()), ("@__receiver", receiver.clone())])
    }

    /// The error of the default `method_missing`.
    pub fn no_method(&mut self, receiver: &Value, name: Symbol, arguments: &[Value]) -> Unwind {
        let whom = match receiver {
            Value::Undef | Value::True | Value::False => self.kind_name(receiver),
            _ if let Some(module) = receiver.as_module() => {
                format!("{} {}", module.keyword(), self.module_name(module))
            }
            _ if receiver.is_same(&self.main) => "main".into(),
            _ if self.class_of(receiver).attached().is_some() => self.address_text(receiver),
            _ => format!("an instance of {}", self.class_name(receiver)),
        };
        let message = match self.missing.replace(Missing::Undefined) {
            Missing::Variable => {
                return self.name_error(
                    format!("undefined local variable or method '{name}' for {whom}"),
                    receiver,
                    name,
                );
            }
            Missing::Undefined => format!("undefined method '{name}' for {whom}"),
            Missing::Private => format!("private method '{name}' called for {whom}"),
            Missing::Protected => format!("protected method '{name}' called for {whom}"),
            Missing::Super => format!("super: no superclass method '{name}' for {whom}"),
        };
        let arguments = arguments.to_vec().into_value();
        let details = [("@__name", name.into()), ("@__receiver", receiver.clone()), ("@__args", arguments)];
        self.error_with(Error::NoMethod, message, &details)
    }

    pub fn wrong_count(&mut self, given: usize, fewest: usize, most: Option<usize>, more: &str) -> Unwind {
        let expected = match most {
            Some(most) if most == fewest => fewest.to_string(),
            Some(most) => format!("{fewest}..{most}"),
            None => format!("{fewest}+"),
        };
        self.error(Error::Argument, format!("wrong number of arguments (given {given}, expected {expected}{more})"))
    }

    pub fn wrong_receiver(&mut self, receiver: &Value) -> Unwind {
        self.error(Error::Type, format!("uninitialized {}", self.class_name(receiver)))
    }

    pub fn local_jump(&mut self, message: &str, reason: &str, value: Value) -> Unwind {
        self.error_with(
            Error::LocalJump,
            message,
            &[("@__reason", Symbol::new(reason).into()), ("@__exit_value", value)],
        )
    }

    /// The `Errno` class for a failed system call.
    pub fn system_error(&mut self, error: &std::io::Error, subject: &str) -> Unwind {
        let arguments = [subject.into_value(), error.raw_os_error().unwrap_or(libc::EINVAL).into()];
        let class = self.error_class(Error::SystemCall).into();
        self.send(&class, sym!("new"), &arguments).map_or_else(|unwind| unwind, |exception| self.throw(exception))
    }

    /// Fails unless the program may do `deed`, which affects the whole process.
    pub fn claim_process(&mut self, deed: &str) -> Flow<()> {
        let objection = crate::runtime::process::denial_reason(self.host.perl(), deed);
        objection.map_or(Ok(()), |objection| Err(self.error(Error::Security, objection)))
    }

    #[inline]
    pub fn check_frozen(&mut self, value: &Value) -> Flow<()> {
        if value.is_frozen() { Err(self.frozen_error(value)) } else { Ok(()) }
    }

    #[cold]
    fn frozen_error(&mut self, value: &Value) -> Unwind {
        let shown = self.unless_recursive(sym!("frozen?"), [value, Value::UNDEF], |ruby| ruby.inspected(value));
        let shown = shown.unwrap_or_default().unwrap_or_else(|| " ...".into());
        let message = format!("can't modify frozen {}: {shown}", self.module_name(self.class_of(value)));
        self.error_with(Error::Frozen, message, &[("@__receiver", value.clone())])
    }

    /// Refuses to make a string or an array of `count` items, if that is absurd.
    pub fn check_size(&mut self, count: usize, item_size: usize) -> Flow<usize> {
        let bytes = count.saturating_mul(item_size);
        if bytes >= crate::runtime::interrupt::LARGE_BLOCK {
            crate::runtime::interrupt::check_memory(self.host.perl(), bytes)?;
        }
        if bytes > limits::ALLOCATION {
            raise!(self, Argument, "{} too big", if item_size == 1 { "argument" } else { "array size" });
        }
        Ok(count)
    }

    /// Prints a warning with the caller's place, unless `$VERBOSE` is `nil`.
    pub fn warn(&mut self, message: &str) -> Flow<()> {
        let place = self.host.backtrace(1).first().map(|place| format!("{}:{}: ", place.file, place.line));
        self.warn_at(&place.unwrap_or_default(), message)
    }

    pub fn warn_at(&mut self, place: &str, message: &str) -> Flow<()> {
        self.send(&self.core.kernel.into(), sym!("warn"), &[format!("{place}warning: {message}").into_value()])
            .map(drop)
    }

    /// As [`warn`](Self::warn), only under `-w`.
    pub fn warn_if_verbose(&mut self, message: &str) -> Flow<()> {
        if self.global("$VERBOSE").get().is_truthy() { self.warn(message) } else { Ok(()) }
    }
}
