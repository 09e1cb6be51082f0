//! The reasons why a call gives no result.

use std::fmt;
use std::ops::Deref;

use super::Handle;

/// Why code gave no result. The interpreter can be used again after any of these.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// It did not compile, or it raised an exception.
    Exception(Exception),
    /// A value did not fit the type that was asked for, or the language that it was given to.
    Conversion(Mismatch),
    /// It called `exit` with this status.
    Exit(i32),
    /// An [`Interrupter`](crate::Interrupter) stopped it.
    Interrupted,
    /// It ran past the [time limit](crate::Interpreter::set_time_limit).
    TimeLimit,
    /// It needed more than the [memory limit](crate::Interpreter::set_memory_limit).
    MemoryLimit,
}

/// A syntax error or an exception. It reads, and compares, as its message.
#[derive(Clone, Debug, Default)]
pub struct Exception(pub(super) Box<Details>);

#[derive(Clone, Debug, Default)]
pub(super) struct Details {
    pub message: String,
    pub is_syntax_error: bool,
    pub class: Option<String>,
    pub backtrace: Vec<Location>,
    pub object: Option<Handle>,
}

/// One step of a backtrace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    pub file: String,
    pub line: u32,
    /// The sub, method or block that the line is in. It is empty outside any.
    pub label: String,
}

impl Exception {
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether the source did not compile, and so never ran.
    pub fn is_syntax_error(&self) -> bool {
        self.0.is_syntax_error
    }

    /// The class of what was raised. A Perl string has none.
    pub fn class(&self) -> Option<&str> {
        self.0.class.as_deref()
    }

    /// What was raised, unless that is a Perl string.
    pub fn object(&self) -> Option<&Handle> {
        self.0.object.as_ref()
    }

    pub fn file(&self) -> Option<&str> {
        self.backtrace().first().map(|place| place.file.as_str())
    }

    pub fn line(&self) -> Option<u32> {
        self.backtrace().first().map(|place| place.line)
    }

    /// Where it was raised, and then the calls that led there.
    pub fn backtrace(&self) -> &[Location] {
        &self.0.backtrace
    }
}

impl Deref for Exception {
    type Target = str;

    fn deref(&self) -> &str {
        self.message()
    }
}

impl PartialEq for Exception {
    fn eq(&self, other: &Exception) -> bool {
        self.message() == other.message()
    }
}

impl Eq for Exception {}

impl From<String> for Exception {
    fn from(message: String) -> Exception {
        Exception(Box::new(Details { message, ..Details::default() }))
    }
}

impl From<&str> for Exception {
    fn from(message: &str) -> Exception {
        String::from(message).into()
    }
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::Exception(message.into())
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        Error::Exception(message.into())
    }
}

/// A value that does not fit, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The way to it from the whole value, such as `.servers[2].port`.
    pub path: String,
    pub problem: String,
}

impl Mismatch {
    pub(super) fn new(problem: impl fmt::Display) -> Mismatch {
        Mismatch { path: String::new(), problem: problem.to_string() }
    }

    /// The same fault, as seen from one step further out.
    pub(super) fn inside(mut self, step: impl fmt::Display) -> Mismatch {
        self.path.insert_str(0, &step.to_string());
        self
    }
}

impl From<Mismatch> for Error {
    fn from(mismatch: Mismatch) -> Error {
        Error::Conversion(mismatch)
    }
}

impl serde::ser::Error for Mismatch {
    fn custom<T: fmt::Display>(problem: T) -> Mismatch {
        Mismatch::new(problem)
    }
}

impl serde::de::Error for Mismatch {
    fn custom<T: fmt::Display>(problem: T) -> Mismatch {
        Mismatch::new(problem)
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.path.trim_start_matches('.') {
            "" => out.write_str(&self.problem),
            path => write!(out, "{path}: {}", self.problem),
        }
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.message())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Exception(exception) => out.write_str(exception.trim_end()),
            Error::Conversion(mismatch) => mismatch.fmt(out),
            Error::Exit(status) => write!(out, "The program exited with status {status}"),
            Error::Interrupted => out.write_str("Interrupted"),
            Error::TimeLimit => out.write_str("The time limit was reached"),
            Error::MemoryLimit => out.write_str("The memory limit was reached"),
        }
    }
}

impl std::error::Error for Error {}

impl std::error::Error for Exception {}

impl std::error::Error for Mismatch {}
