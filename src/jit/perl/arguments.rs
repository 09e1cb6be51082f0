//! A sub's arguments, while they are still on the stack.

use crate::jit::emit::ir::{Word, below, equal};
use crate::jit::emit::values::Item;
use crate::jit::emit::{Emitter, Place, Storage};
use crate::jit::feedback::{Seen, Traits};
use crate::jit::kinds::Kinds;
use crate::jit::layout::{VALUE, frame};
use crate::machine::Arguments;
use crate::optree::{Arity, Operand};
use crate::runtime::Want;
use crate::value::Value;

impl Emitter<'_> {
    /// The arguments, and a guard that they are still on the stack.
    fn window(&mut self) -> Storage {
        if let Some(frame) = &self.state.inlined {
            return Storage { items: Word::Absent, extent: frame.arguments.len().into() };
        }
        self.state.window.unwrap_or_else(|| {
            let frame = self.frame();
            self.guard(equal(self.ir.load8(frame.at(frame::ARGUMENTS)), Arguments::Window as u8));
            let count =
                self.ir.sub(self.ir.load32(frame.at(frame::BASE)), self.ir.load32(frame.at(frame::FIRST_ARGUMENT)));
            *self
                .state
                .window
                .insert(Storage { items: self.ir.sub(self.state.base, self.ir.scaled(count, VALUE)), extent: count })
        })
    }

    /// An argument as it was passed. If it has been `seen` past the end, it is undefined there.
    pub(in crate::jit) fn argument(&mut self, index: u32, seen: &Seen) -> Place {
        let window = self.window();
        let (is_passed, address) = (below(index, window.extent), window.items.at(index as i32 * VALUE));
        if seen.has(Traits::ABSENT) {
            return self.choose(is_passed, address, Word::address_of(Value::UNDEF).at(0)).into();
        }
        self.guard(is_passed);
        address.into()
    }

    pub(super) fn argument_count(&mut self) -> Option<()> {
        if self.op.want() != Want::Scalar {
            return None;
        }
        let count = self.window().extent;
        self.deliver(None, Item::of(Kinds::INT, count))
    }

    pub(super) fn check_arguments(&mut self, arity: &Arity) -> Option<()> {
        let count = self.window().extent;
        self.guard(below(self.ir.add(count, -(arity.required as i64)), arity.optional + 1));
        self.proceed();
        Some(())
    }

    /// Leaving part of the way through is harmless: the interpreter assigns them all again.
    pub(super) fn bind_arguments(&mut self, variables: &[Operand]) -> Option<()> {
        for (index, variable) in variables.iter().enumerate() {
            let (value, place) = (self.input(index, Kinds::DIRECT)?, self.local(variable.local_slot()?));
            let old = self.check(place, Kinds::OWNS_NOTHING);
            self.write(place, old, self.own(value));
        }
        self.proceed();
        Some(())
    }

    /// Takes the first argument out of `@_`, once nothing can fail.
    pub(super) fn drop_first_argument(&mut self) {
        if let Some(frame) = &mut self.state.inlined {
            frame.arguments.drain(..frame.arguments.len().min(1));
            return;
        }
        let (window, first) = (self.window(), self.frame().at(frame::FIRST_ARGUMENT));
        self.ir.store32(first, self.ir.add(self.ir.load32(first), 1));
        self.state.window =
            Some(Storage { items: self.ir.add(window.items, VALUE), extent: self.ir.add(window.extent, -1) });
    }

    /// The op's first input, which is the first argument, and a guard that there is one.
    pub(super) fn first_argument(&mut self, supported: Kinds) -> Option<Item> {
        let window = self.window();
        self.guard(!equal(window.extent, 0));
        self.input(0, supported)
    }

    pub(super) fn shift_argument(&mut self, target: Operand) -> Option<()> {
        let (target, value) = (self.target(target)?, self.first_argument(Kinds::DIRECT)?);
        self.drop_first_argument();
        self.deliver(target, value)
    }
}
