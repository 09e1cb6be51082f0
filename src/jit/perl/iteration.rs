//! The steps of `foreach`, `map` and `grep`. Values only change places, so no count changes and nothing is freed.

use crate::jit::emit::ir::{Address, Condition, Word, below, equal, less};
use crate::jit::emit::values::{Answer, Item, helper};
use crate::jit::emit::{Emitter, Fork, MOST_PUSHED, Place, Purpose};
use crate::jit::feedback::Events;
use crate::jit::kinds::Kinds;
use crate::jit::layout::{VALUE, header};
use crate::machine::Machine;
use crate::optree::instruction::perl::{self, Iterate};
use crate::optree::regions::State;
use crate::optree::{Operand, Region};
use crate::pp::perl::instructions::{foreach, transforms};
use crate::value::Marks;

extern "C" fn next_element<const IS_GLOBAL: bool>(vm: &mut Machine, region: &Region, variable: &Operand) -> Answer {
    foreach::bind_next_element::<IS_GLOBAL>(vm, region, variable).into()
}

extern "C" fn map_step(vm: &mut Machine, region: &Region) -> usize {
    transforms::try_map_step(vm, region).into()
}

extern "C" fn grep_step(vm: &mut Machine, region: &Region) -> usize {
    transforms::try_grep_step(vm, region).into()
}

/// How far a loop has got in its list.
struct Progress {
    list: Word,
    index: Word,
    has_more: Condition,
    /// Where the next item is, if there is one.
    item: Address,
}

impl Emitter<'_> {
    pub(super) fn iterate(&mut self, Iterate { region, variable }: &'static Iterate) -> Option<()> {
        let variable = variable.as_ref()?;
        if !self.feedback.found.kinds.contains(Kinds::ARRAY) {
            return self.next_number(region, variable);
        }
        // The first element needs a cell, which the interpreter finds for it.
        self.expect_to_rejoin();
        self.own_stack();
        match (self.feedback.has(Events::OWN_LIST), self.feedback.has(Events::SHARED_LIST)) {
            _ if self.feedback.has(Events::ALIASES) => self.next_by_helper(region, variable),
            (true, false) => self.hand_over(region, variable),
            (false, true) => self.pass_cell_on(region, variable),
            _ => self.next_by_helper(region, variable),
        }
    }

    fn next_number(&mut self, region: &Region, variable: &Operand) -> Option<()> {
        let last = self.read(self.local(region.state(State::Items)), Kinds::INT).payload;
        let number = self.read(self.local(region.state(State::Index)), Kinds::INT);
        let finished = self.fork(!less(last, number.payload));
        let place = self.reusable_variable(variable)?;
        let old = self.check(place, Kinds::OWNS_NOTHING);
        self.guard(!equal(number.payload, i64::MAX));
        self.write(place, old, number);
        self.end_step(region, number.payload, finished)
    }

    /// Swaps the variable with the next item of a list that only the loop has.
    fn hand_over(&mut self, region: &Region, variable: &Operand) -> Option<()> {
        let progress = self.progress(region);
        let finished = self.fork(progress.has_more);
        self.guard_private(progress.list, 1);
        let place = self.reusable_variable(variable)?;
        let kinds = if variable.glob().is_some() { Kinds::DIRECT } else { Kinds::DIRECT | Kinds::ALIAS };
        let (item, old) = (self.read(progress.item.into(), kinds), self.read(place, kinds));
        self.write(place, old.kinds, item);
        self.store_item(progress.item, old);
        self.end_step(region, progress.index, finished)
    }

    /// Moves the variable's cell from the previous element to the next.
    fn pass_cell_on(&mut self, region: &Region, variable: &Operand) -> Option<()> {
        let progress = self.progress(region);
        let finished = self.fork(progress.has_more);
        let cell = match variable.glob() {
            Some(glob) => self.global_cell(glob),
            None => self.read(self.local(variable.local_slot()?), Kinds::ALIAS).payload,
        };
        self.guard(!equal(progress.index, 0));
        let (previous, content) = (progress.item.plus(-VALUE), self.cell_content(cell, Purpose::Read));
        let lent = self.read(previous.into(), Kinds::ALIAS);
        self.guard(equal(lent.payload, cell));
        self.guard_private(cell, 2);
        let (item, old) = (self.read(progress.item.into(), Kinds::DIRECT), self.read(content, Kinds::DIRECT));
        self.store_item(previous, old);
        self.store_item(content.address, item);
        self.store_item(progress.item, lent);
        self.end_step(region, progress.index, finished)
    }

    fn next_by_helper(&mut self, region: &'static Region, variable: &'static Operand) -> Option<()> {
        let helper =
            if variable.glob().is_some() { helper!(next_element::<true>) } else { helper!(next_element::<false>) };
        let answer = self.call_for_word(helper, &[self.vm, Word::address_of(region), Word::address_of(variable)]);
        self.forget_iteration(region);
        self.branch(equal(answer, Answer::Yes as i64));
        Some(())
    }

    /// Goes into the loop's body with the item at `index`, and past the loop from `finished`.
    fn end_step(&mut self, region: &Region, index: Word, finished: Fork) -> Option<()> {
        self.set_state(region, State::Index, self.ir.add(index, 1));
        self.goto(self.op.other.get());
        self.resume(finished);
        self.proceed();
        Some(())
    }

    fn progress(&mut self, region: &Region) -> Progress {
        let list = self.read(self.local(region.state(State::Items)), Kinds::ARRAY).payload;
        let index = self.read(self.local(region.state(State::Index)), Kinds::INT).payload;
        let elements = self.elements(list, Marks::all());
        let item = self.ir.add(elements.items, self.ir.scaled(index, VALUE)).at(0);
        Progress { list, index, has_more: below(index, elements.extent), item }
    }

    /// Where the loop's variable is kept: its slot, or the content of a cell that nothing else has hold of.
    fn reusable_variable(&mut self, variable: &Operand) -> Option<Place> {
        let Some(glob) = variable.glob() else { return Some(self.local(variable.local_slot()?)) };
        Some(self.private_content(self.global_cell(glob)))
    }

    fn private_content(&mut self, cell: Word) -> Place {
        self.guard_private(cell, 1);
        self.cell_content(cell, Purpose::Read)
    }

    /// See [`Header::is_private`](crate::value::Header::is_private).
    fn guard_private(&mut self, object: Word, handles: u32) {
        let (state, class) = (self.ir.load32(object.at(header::STATE)), self.ir.load(object.at(header::CLASS)));
        let other_handles = self.ir.xor(self.ir.load32(object.at(header::COUNT)), handles);
        self.guard(equal(self.ir.or(other_handles, self.ir.or(state, class)), 0));
    }

    /// After a helper has moved a loop on.
    fn forget_iteration(&mut self, region: &Region) {
        let variables = region.iteration.iter().flat_map(|iteration| &iteration.variables).copied();
        region.state_slots().chain(variables).for_each(|slot| self.state.forget((0, slot)));
        self.state.is_clean = false;
    }

    pub(super) fn map_step(&mut self, region: &'static Region) -> Option<()> {
        self.start_transform_step();
        let count = match self.feedback.length {
            Some(count @ ..=MOST_PUSHED) if self.swaps_values(region) && !self.feedback.has(Events::OTHER_LENGTH) => {
                count
            }
            _ => return self.transform_by_helper(region, helper!(map_step)),
        };
        self.flush();
        let checkpoint = self.read(self.local(region.state(State::Checkpoint)), Kinds::INT);
        self.guard(equal(self.ir.add(checkpoint.payload, count), self.heights()));
        for depth in 0..count {
            let result = self.item_at(depth);
            self.guard(self.is(result, Kinds::DIRECT));
        }
        let (progress, old) = self.swap_in_next(region)?;
        self.store_item(progress.item, old);
        self.go_round(region, progress.index, self.top())
    }

    /// Whether an item is kept cannot be predicted, so no branch depends on it.
    pub(super) fn grep_step(&mut self, region: &'static Region) -> Option<()> {
        self.start_transform_step();
        if !self.swaps_values(region) {
            return self.transform_by_helper(region, helper!(grep_step));
        }
        let is_kept = self.input_holds(perl::Condition::True)?;
        let (progress, tested) = self.swap_in_next(region)?;
        self.discard(1);
        self.flush();
        self.store_item(progress.item, Item { tag: self.ir.select(is_kept, Kinds::UNDEF.tag(), tested.tag), ..tested });
        self.store_item(self.stack_address(-1), tested);
        self.go_round(region, progress.index, self.ir.add(self.top(), self.ir.select(is_kept, VALUE, 0)))
    }

    /// The last step ends the region, which the interpreter does. The results pile up, so each step checks for room.
    fn start_transform_step(&mut self) {
        self.expect_to_rejoin();
        self.guard(self.has_room_to(self.ir.add(self.top(), self.room() as i64 * i64::from(VALUE))));
    }

    fn swaps_values(&self, region: &Region) -> bool {
        !self.is_unprofiled() && !self.feedback.has(Events::ALIASES) && !region.layout.has_saves.get()
    }

    /// Copies the next item to `$_`, and returns what was there, which the caller must put in the item's place. No guard
    /// may follow.
    fn swap_in_next(&mut self, region: &Region) -> Option<(Progress, Item)> {
        let progress = self.progress(region);
        self.guard(progress.has_more);
        let topic = self.private_content(self.global_cell(region.iteration?.global.as_ref()?));
        let (item, old) = (self.read(progress.item.into(), Kinds::DIRECT), self.read(topic, Kinds::DIRECT));
        self.store_item(topic.address, item);
        Some((progress, old))
    }

    fn go_round(&mut self, region: &Region, index: Word, top: Word) -> Option<()> {
        self.move_top(top);
        self.set_state(region, State::Index, self.ir.add(index, 1));
        self.set_state(region, State::Checkpoint, self.heights());
        self.goto(self.op.other.get());
        Some(())
    }

    fn transform_by_helper(&mut self, region: &'static Region, helper: Word) -> Option<()> {
        self.write_back();
        self.call_for_word(helper, &[self.vm, Word::address_of(region)]);
        self.move_top(self.ir.load(self.vm.at(self.layout.stack_top)));
        self.forget_iteration(region);
        self.goto(self.op.other.get());
        Some(())
    }
}
