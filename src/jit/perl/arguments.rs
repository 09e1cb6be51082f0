//! A sub's arguments, while they are still on the stack.

use crate::jit::emit::ir::{Word, below, equal};
use crate::jit::emit::values::{Item, helper};
use crate::jit::emit::{Emitter, MOST_PUSHED, Place, Storage};
use crate::jit::feedback::{Events, Seen, Traits};
use crate::jit::kinds::Kinds;
use crate::jit::layout::{VALUE, frame};
use crate::machine::{Arguments, Machine};
use crate::optree::instruction::perl::StoreList;
use crate::optree::{Arity, Operand};
use crate::pp::perl::instructions::calls;
use crate::runtime::Want;
use crate::value::Value;

extern "C" fn rest_of_arguments(vm: &Machine, list: &StoreList) -> Value {
    calls::rest_of_arguments(vm, list).unwrap_or(Value::Missing)
}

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

    pub(super) fn arguments(&mut self) -> Option<()> {
        let window = self.window();
        if self.op.want() == Want::Scalar {
            return self.deliver(None, Item::of(Kinds::INT, window.extent));
        }
        let count = self.feedback.length?;
        if self.op.want() != Want::List
            || calls::copies_arguments(self.op)
            || count > MOST_PUSHED
            || self.feedback.has(Events::OTHER_LENGTH)
        {
            return None;
        }
        self.guard(equal(window.extent, count));
        (0..count as i32).for_each(|index| self.push(self.load_item(window.items.at(index * VALUE), Kinds::ANY)));
        self.proceed();
        Some(())
    }

    pub(super) fn check_arguments(&mut self, arity: &Arity) -> Option<()> {
        let count = self.window().extent;
        self.guard(below(self.ir.add(count, -(arity.required as i64)), arity.optional + 1));
        self.proceed();
        Some(())
    }

    /// Leaving part of the way through is harmless: the interpreter assigns them all again.
    pub(super) fn bind_arguments(&mut self, list: &'static StoreList) -> Option<()> {
        for (index, variable) in list.scalars.iter().enumerate() {
            let (value, place) = (self.input(index, Kinds::DIRECT)?, self.local(variable.local_slot()?));
            let old = self.check(place, Kinds::OWNS_NOTHING);
            self.write(place, old, self.own(value));
        }
        if let Some((variable, _)) = list.rest {
            let place = self.local(variable.local_slot()?);
            let old = self.check(place, Kinds::UNDEF);
            let rest =
                self.call_for_value(helper!(rest_of_arguments), &[self.vm, Word::address_of(list)], Kinds::REFERENCE);
            self.write(place, old, rest);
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
