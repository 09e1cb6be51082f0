//! Moving the locals of a frame to the heap, when a proc or a binding may outlive it.
//!
//! Invariant: an environment holds no link to the stack and no lent block. Moving a frame therefore moves the
//! frames around it too, and those of the blocks that it was given.

use std::cell::RefCell;

use super::{Activation, Role};
use crate::machine::Machine;
use crate::optree::descend;
use crate::optree::ruby::{LINK_SLOT, Scope};
use crate::runtime::ruby::{Closure, ProcKind};
use crate::value::Value;
use crate::value::ruby::{Environment, EnvironmentBody, LentBlock, Object};

impl Activation {
    /// Whether this is the frame that `return` leaves, in it or in its blocks.
    pub(super) fn takes_returns(&self) -> bool {
        self.role == Role::Lambda || !self.scope.kind.is_open()
    }
}

/// An environment's scope, then those around it, each with its environment.
pub(super) fn outward(innermost: &Environment) -> impl Iterator<Item = (&'static Scope, Environment)> {
    let with_scope = |environment: &Environment| Some((environment.scope.get::<Scope>()?, environment.clone()));
    std::iter::successors(with_scope(innermost), move |(scope, environment)| {
        match environment.slots.borrow().get(LINK_SLOT as usize) {
            Some(Value::Environment(outer)) if scope.kind.is_open() => with_scope(outer),
            _ => None,
        }
    })
}

impl Machine {
    /// The index of the frame that a link leads to, if it is still running.
    pub(super) fn linked_frame(&self, link: &Value) -> Option<usize> {
        self.frames.iter().rposition(|frame| match (link, &frame.activation) {
            (Value::Slot(base), Some(_)) => frame.base as usize == *base,
            (_, Some(activation)) => activation.is_moved && self.stack.all()[frame.base as usize].is_same(link),
            (_, None) => false,
        })
    }

    /// One slot of any Ruby frame.
    pub(super) fn slot_of(&self, frame: usize, slot: u32) -> Value {
        match &self.stack.all()[self.frames[frame].base as usize..] {
            [Value::Environment(environment), ..] => environment.slots.borrow()[slot as usize].clone(),
            slots => slots[slot as usize].clone(),
        }
    }

    pub(super) fn environment_of(&mut self, index: usize) -> Option<Environment> {
        let (base, activation) = (self.frames.get(index)?.base as usize, self.frames[index].activation?);
        if let Value::Environment(environment) = &self.stack.all()[base] {
            return Some(environment.clone());
        }
        let slots = base..base + activation.scope.body.slot_count.get() as usize;
        for at in slots.clone() {
            // Moving the frame that a link is to also rewrites the link.
            match self.stack.all()[at] {
                Value::Slot(outer) => _ = descend(|| self.environment_of(self.linked_frame(&Value::Slot(outer))?)),
                Value::Block(lent) => {
                    self.stack.all_mut()[at] = descend(|| self.proc_from(lent, ProcKind::Ordinary)).into()
                }
                _ => {}
            }
        }
        let environment = Environment::new(EnvironmentBody {
            slots: RefCell::new(self.stack.all_mut()[slots].iter_mut().map(std::mem::take).collect()),
            scope: activation.scope.held(),
            takes_returns: activation.takes_returns(),
        });
        self.adopt(index, Value::Environment(environment.clone()));
        Some(environment)
    }

    /// Makes a frame, and those of its blocks that are running, use its new environment.
    fn adopt(&mut self, index: usize, environment: Value) {
        let base = self.frames[index].base as usize;
        for frame in &self.frames[index + 1..] {
            let link = self.stack.all_mut().get_mut((frame.base + LINK_SLOT) as usize);
            if let Some(link) =
                link.filter(|link| frame.activation.is_some() && matches!(link, Value::Slot(at) if *at == base))
            {
                *link = environment.clone();
            }
        }
        self.frames[index].activation.iter_mut().for_each(|activation| activation.is_moved = true);
        self.ruby_state().collector.suspect(&environment);
        self.stack.all_mut()[base] = environment;
        self.find_locals();
    }

    pub(super) fn proc_from(&mut self, block: LentBlock, kind: ProcKind) -> Option<Object> {
        let (scope, environment) = (self.scope_of_lent(block)?, self.environment_of(block.frame as usize)?);
        let (state, context) = (self.ruby_state(), self.frames[block.frame as usize].activation?.context);
        let proc = Object::of(state.core.proc, state.proc_shape);
        proc.fields.borrow_mut().push(Value::Environment(environment));
        Some(proc.carrying(Closure { scope: scope.held(), context, kind }))
    }
}
