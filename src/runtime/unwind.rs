//! The ways in which running code can be abandoned.

use crate::value::{Erased, Str, Value};

pub type Flow<T> = Result<T, Unwind>;

/// Boxed, so that a `Flow<Value>` is no larger than a value.
pub struct Unwind(pub Box<Cause>);

pub enum Cause {
    Exception(Value),
    Exit(i32),
    /// A loop control or a `goto` whose target is known to exist further out.
    Jump(Jump),
    /// One of Ruby's jumps, and the value that it carries.
    Escape(Escape, Value),
}

/// Where a Ruby jump ends. Frames are counted from the outermost.
pub enum Escape {
    /// It leaves this frame.
    Return(usize),
    /// It ends the call that this frame is making.
    Break(usize),
    /// It does what this op says, once the `ensure` clauses between them have run.
    Within(usize, Erased),
    /// It ends the `catch` with this tag.
    Throw(Value),
    /// It leaves a fiber that nothing can reach, and runs no `ensure` clause.
    Abandon,
}

pub struct Jump {
    pub kind: JumpKind,
    pub label: Option<Str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JumpKind {
    Next,
    Last,
    Redo,
    Goto,
    /// A `return` on its way out of a barrier, to the op that is running the barrier.
    Return,
}

impl From<Cause> for Unwind {
    #[cold]
    fn from(cause: Cause) -> Unwind {
        Unwind(Box::new(cause))
    }
}

impl Unwind {
    /// The value that was thrown. Anything else cannot be caught, and is handed back.
    pub fn into_exception(self) -> Flow<Value> {
        match *self.0 {
            Cause::Exception(error) => Ok(error),
            _ => Err(self),
        }
    }
}
