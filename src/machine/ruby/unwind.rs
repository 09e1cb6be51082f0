//! Unwinding through Ruby's frames, and finding where `return` and `break` in a block go.

use std::cell::Cell;

use super::{Role, environments};
use crate::machine::Frame;
use crate::machine::{Machine, Next};
use crate::optree::ruby::SINGLETON_CLASS;
use crate::optree::ruby::{BlockArgument, LINK_SLOT, ScopeKind};
use crate::optree::verify::depth_before;
use crate::optree::{Op, OpRef, Region, RegionKind};
use crate::runtime::{Cause, Escape, Flow, Unwind};
use crate::value::Value;

/// The payload of the object that stands for a jump while an `ensure` clause runs.
struct Interrupted(Cell<Option<Unwind>>);

impl Machine {
    /// Goes on in the running frame if something there takes `unwind`, and otherwise leaves the frame.
    pub(in crate::machine) fn unwind_ruby_frame(&mut self, unwind: Unwind) -> Flow<Next> {
        let (here, op) = (self.frames.len() - 1, self.current);
        let jump = match &*unwind.0 {
            Cause::Escape(Escape::Break(frame), value) if *frame == here => {
                self.cut_operands(depth_before(op) - op.arity());
                self.push_if_wanted(op, value.clone());
                return Ok(op.next.get());
            }
            Cause::Escape(Escape::Within(frame, jump), _) if *frame == here => jump.get::<Op>(),
            _ => None,
        };
        let is_exception = matches!(*unwind.0, Cause::Exception(_));
        let runs_code = !matches!(*unwind.0, Cause::Escape(Escape::Abandon, _));
        let catches = |region: &&Region| {
            region.kind == RegionKind::Ensured && runs_code || region.kind == RegionKind::Rescued && is_exception
        };
        if let Some(attempt) = Region::crossed(op, jump.and_then(Op::own_region)).find(catches) {
            return Ok(self.give_to(attempt.targets.exit.get(), unwind));
        }
        match *unwind.0 {
            Cause::Escape(Escape::Return(frame), value) if frame == here => Ok(self.leave_scope(value)),
            _ if jump.is_some() => Ok(jump.and_then(|jump| self.jump_to(jump.other.get()?))),
            _ if self.pop_scope().1 => Ok(self.hand_to_native(unwind)),
            _ => Err(unwind),
        }
    }

    fn cut_operands(&mut self, depth: usize) {
        let frame = self.frame();
        let slots = frame.activation.map_or(0, |activation| activation.scope.body.slot_count.get());
        self.stack.truncate((frame.base + slots) as usize + depth);
    }

    pub fn jump_to(&mut self, target: OpRef) -> Next {
        self.cut_operands(depth_before(target));
        Some(target)
    }

    /// Makes what was caught the value of an `attempt`.
    fn give_to(&mut self, attempt: Next, unwind: Unwind) -> Next {
        let state = self.ruby_state();
        let wrap = |jump| state.new_object(state.core.basic_object).carrying(Interrupted(Cell::new(Some(jump)))).into();
        self.jump_to(attempt?);
        self.stack.push(unwind.into_exception().unwrap_or_else(wrap));
        attempt?.next.get()
    }

    /// Goes on with what an `attempt` gave, unless that is `nil`.
    pub fn resume_unwinding(&mut self, caught: Value) -> Flow<()> {
        match caught.payload::<Interrupted>() {
            Some(jump) => jump.0.take().map_or(Ok(()), Err),
            None if caught.is_nil() => Ok(()),
            None => Err(Cause::Exception(caught).into()),
        }
    }

    /// `$!`: what the innermost running `rescue` or `ensure` clause has caught.
    pub(super) fn exception_in_hand(&self) -> Value {
        let caught = self.positions().flat_map(|(frame, op)| {
            let handlers = Region::outward(op.region.get()).filter(|region| region.kind == RegionKind::Handler);
            handlers.flat_map(|handler| &handler.variables).map(move |slot| self.slot_of(frame, *slot))
        });
        caught
            .into_iter()
            .find(|caught| !caught.is_nil() && caught.payload::<Interrupted>().is_none())
            .unwrap_or_default()
    }

    pub fn escape_by_return(&mut self, value: Value) -> Unwind {
        // The body of a singleton class returns from the code around it.
        let is_own = |frame: &Frame| {
            frame
                .activation
                .is_none_or(|it| it.scope.kind != ScopeKind::Class || it.scope.name.name() != SINGLETON_CLASS)
        };
        let mut frame = self.frames.iter().rposition(is_own);
        while let Some(index) =
            frame.filter(|index| self.frames[*index].activation.is_some_and(|it| !it.takes_returns()))
        {
            let link = match self.slot_of(index, LINK_SLOT) {
                Value::Environment(outer) => {
                    let home = environments::outward(&outer).find(|(_, environment)| environment.takes_returns);
                    home.map(|(_, environment)| Value::Environment(environment)).into()
                }
                link => link,
            };
            frame = self.linked_frame(&link);
        }
        let can_return =
            |index: &usize| self.frames[*index].activation.is_some_and(|it| it.scope.kind != ScopeKind::Class);
        match frame.filter(can_return) {
            Some(frame) => Cause::Escape(Escape::Return(frame), value).into(),
            None => self.ruby().local_jump("unexpected return", "return", value),
        }
    }

    /// `break` ends the call that its block was written for, which must still be running.
    pub fn escape_by_break(&mut self, value: Value) -> Unwind {
        let (here, activation) = (self.frames.len() - 1, self.frame().activation);
        let is_calling_this = |home: &usize| {
            let site = self.frames[home + 1].call.call_site();
            let Some(BlockArgument::Literal(index)) = site.map(|site| site.block) else { return false };
            let scopes = self.frames[*home].activation.zip(activation);
            scopes.is_some_and(|(home, block)| std::ptr::eq(home.scope.inner[index as usize], block.scope))
        };
        match self.linked_frame(self.stack.local(LINK_SLOT)).filter(is_calling_this) {
            _ if activation.is_some_and(|block| block.role == Role::Lambda) => {
                Cause::Escape(Escape::Return(here), value).into()
            }
            Some(home) => Cause::Escape(Escape::Break(home), value).into(),
            None => self.ruby().local_jump("break from proc-closure", "break", value),
        }
    }
}
