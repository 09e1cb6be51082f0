//! Ruby on the machine: its frames, calls, blocks, jumps and fibers.
//!
//! ```text
//! ... caller's operands | self | link | parameters | locals and temporaries | operands ...
//!                       ^ base
//! ```
//!
//! A block is *lent*: it is the index of its frame, and its own frame links to that one on the stack. Only when it
//! becomes a proc do the locals of its frame move to an environment on the heap, where that frame goes on using them.

mod arguments;
mod backtraces;
mod blocks;
mod calls;
mod environments;
mod fibers;
mod frames;
mod host;
mod unwind;

use std::rc::{Rc, Weak};

pub use calls::Invocation;

use super::Machine;
use crate::optree::ruby::DeferredMethod;
use crate::optree::ruby::Scope;
use crate::optree::{Arena, OpCode, OpRef};
use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, Script, State};
use crate::value::Erased;
use crate::value::ruby::{Context, Method};

#[derive(Clone, Copy)]
pub struct Stages {
    /// Defines the methods of the core classes.
    pub install: fn(&mut Machine),
    /// Compiles a script that sees these scopes, innermost first. The result holds a [`Scope`].
    pub compile: fn(&mut Ruby, Script, &[&'static Scope]) -> Flow<Erased>,
    pub compile_method: fn(&mut Ruby, &'static DeferredMethod) -> Flow<&'static Scope>,
    /// Threads and verifies a scope. Returns its first op and its greatest depth.
    pub prepare: fn(&'static Scope) -> Result<(OpRef, u32), String>,
    /// Gives each op its function. Those with the codes listed must call their methods.
    pub link: fn(&'static Scope, &[OpCode]),
    /// Lists what has been compiled from this source. It cannot run afterwards.
    pub disassemble: fn(&mut Machine, &Erased, &[u8]) -> Flow<String>,
}

/// What the machine keeps for Ruby. A Perl program leaves it empty.
#[derive(Default)]
pub struct Side {
    pub state: Option<&'static State>,
    /// The scopes that have been linked, to link again if an operator is redefined.
    linked: Vec<(Weak<Arena>, &'static Scope)>,
    redefined: Vec<OpCode>,
    fibers: fibers::Fibers,
    /// Holds the state.
    arena: Rc<Arena>,
}

/// What a frame's result is for.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Role {
    Ordinary,
    /// `initialize`, called by `new`, which gives `self` instead.
    Constructor,
    /// A block that checks its arguments, and that `return` and `break` leave.
    Lambda,
}

#[derive(Clone, Copy)]
pub struct Activation {
    pub scope: &'static Scope,
    pub context: &'static Context,
    pub role: Role,
    /// The locals are in the environment that the frame's first slot holds.
    pub is_moved: bool,
    /// The native method that it is calling, which has no frame of its own.
    pub native: Option<&'static Method>,
}

impl Machine {
    #[inline(always)]
    pub fn ruby(&mut self) -> Ruby<'_> {
        Ruby { state: self.ruby_state(), host: self }
    }

    #[inline(always)]
    pub fn ruby_state(&mut self) -> &'static State {
        self.ruby_side.state.unwrap_or_else(|| self.start_ruby())
    }

    #[cold]
    fn start_ruby(&mut self) -> &'static State {
        // SAFETY: the machine drops this arena after all else that holds Ruby's values.
        #[expect(unsafe_code, reason = "the machine owns the arena of Ruby's classes")]
        let arena = unsafe { Arena::borrowed(&self.ruby_side.arena) };
        let state = *self.ruby_side.state.insert(State::new(arena));
        (self.stages.ruby.install)(self);
        state.is_running.set(true);
        state
    }

    /// The context of the running frame.
    #[inline(always)]
    pub fn context(&mut self) -> &'static Context {
        match &self.frame().activation {
            Some(activation) => activation.context,
            None => self.ruby_state().top_context,
        }
    }
}
