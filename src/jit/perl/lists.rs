//! Lists on the stack. A short one of a known length stays in registers, and a helper works on any other.

use crate::jit::emit::ir::{Word, below, equal};
use crate::jit::emit::values::{Item, helper};
use crate::jit::emit::{Emitter, Variable};
use crate::jit::feedback::Traits;
use crate::jit::kinds::Kinds;
use crate::jit::layout::VALUE;
use crate::machine::Machine;
use crate::optree::instruction::perl::StoreList;
use crate::optree::{Instruction, OpRef};
use crate::pp::perl::instructions::{containers, lists};
use crate::value::{Marks, Value};

/// A helper for one of the interpreter's fast paths. Afterwards the stack has `room` again.
macro_rules! helper_for {
    ($fast_path:path) => {{
        extern "C" fn attempt(vm: &mut Machine, op: OpRef, room: usize) -> usize {
            $fast_path(vm, op).map(|()| vm.stack.reserve(room)).is_some().into()
        }
        helper!(attempt)
    }};
}

extern "C" fn new_array(vm: &mut Machine) -> Value {
    lists::take_anonymous_array(vm).unwrap_or(Value::Missing)
}

impl Emitter<'_> {
    /// An instruction whose fast path changes the stack and containers, but no variable.
    pub(super) fn work_on_stack(&mut self) -> Option<()> {
        let helper = match self.op.instruction() {
            Instruction::PushList => helper_for!(lists::try_push),
            Instruction::Splice => helper_for!(lists::try_splice),
            Instruction::ReverseList => helper_for!(lists::try_reverse),
            Instruction::NewHash => helper_for!(lists::try_new_hash),
            Instruction::Container(_) => helper_for!(containers::try_list),
            _ => return None,
        };
        self.write_back();
        self.call_for_word(helper, &[self.vm, Word::address_of(self.op), self.room().into()]);
        self.reload_stack();
        self.proceed();
        Some(())
    }

    pub(super) fn new_array(&mut self) -> Option<()> {
        self.write_back();
        let array = self.call_for_value(helper!(new_array), &[self.vm], Kinds::ARRAY);
        self.move_top(self.ir.load(self.vm.at(self.layout.stack_top)));
        self.deliver(None, array)
    }

    /// Pushes the first elements of an array, as they are stored.
    pub(super) fn first_items(&mut self, array: Item, count: usize) -> Option<()> {
        let elements = self.elements(array.payload, Marks::all());
        self.guard(!below(elements.extent, count));
        let read = |index| self.read(elements.items.at(index * VALUE).into(), Kinds::ANY - Kinds::MISSING);
        let mut items: Vec<Item> = (0..count as i32).map(read).collect();
        if self.may_free(self.taken()) {
            items.iter_mut().for_each(|item| *item = self.own(*item));
        }
        self.discard(self.taken());
        items.into_iter().for_each(|item| self.push(item));
        self.proceed();
        Some(())
    }

    /// Takes the op's inputs off the stack as direct values, the topmost first. No guard may follow.
    fn take_inputs(&mut self) -> Option<Vec<Item>> {
        let count = self.taken();
        let values = (0..count).map(|index| self.input(index, Kinds::DIRECT)).collect::<Option<Vec<_>>>()?;
        let is_indirect = |index| self.seen_input(index).has(Traits::SLOT | Traits::CELL);
        if !self.is_unprofiled() && !(0..count).any(is_indirect) && !self.has_variables(count) {
            return Some((0..count).map(|_| self.pop()).collect());
        }
        let owned = values.iter().rev().map(|value| self.own(*value)).collect();
        self.discard(count);
        Some(owned)
    }

    pub(super) fn reverse(&mut self) -> Option<()> {
        self.take_inputs()?.into_iter().for_each(|value| self.push(value));
        self.proceed();
        Some(())
    }

    /// As many values as there are variables, which are locals that hold nothing yet.
    pub(super) fn store_list(&mut self, list: &StoreList) -> Option<()> {
        if list.rest.is_some() || self.is_wanted() {
            return None;
        }
        let first = self.stack_address(list.scalars.len() as i32 - 1);
        self.guard(equal(self.last_mark(), self.height_of(first)));
        let mut variables = Vec::new();
        for (index, variable) in list.scalars.iter().enumerate() {
            let (place, seen) = (self.local(variable.local_slot()?), self.seen_overwritten(index));
            if seen.has(Traits::CELL) || !seen.kinds.is_within(Kinds::OWNS_NOTHING) {
                return None;
            }
            self.check(place, Kinds::OWNS_NOTHING);
            variables.push(place);
        }
        let values = self.take_inputs()?;
        self.pop_mark();
        for (place, value) in variables.into_iter().zip(values.into_iter().rev()) {
            let old = self.replace(Variable { place, kinds: self.kinds_at(place) }, value);
            self.release(old);
        }
        self.proceed();
        Some(())
    }
}
