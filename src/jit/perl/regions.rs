//! The ends of statements, blocks and loops, and the steps of `foreach`, `map` and `grep`.

use super::cleared_by;
use crate::jit::emit::ir::{Condition, Heat, Word, Words, below, equal, less};
use crate::jit::emit::values::{Answer, Item, helper};
use crate::jit::emit::{Emitter, Purpose};
use crate::jit::feedback::Events;
use crate::jit::kinds::Kinds;
use crate::jit::layout::{ScopedList, VALUE, frame, header};
use crate::machine::Machine;
use crate::optree::instruction::perl::{Iterate, LoopControl};
use crate::optree::regions::State;
use crate::optree::{Instruction, Operand, Region, RegionKind};
use crate::pp::perl::instructions::{loops, transforms};
use crate::runtime::ScopeKey;

extern "C" fn forget_matches(vm: &mut Machine, scope: ScopeKey) {
    vm.matches.leave(scope);
}

extern "C" fn next_element<const IS_GLOBAL: bool>(vm: &mut Machine, region: &Region, variable: &Operand) -> Answer {
    loops::bind_next_element::<IS_GLOBAL>(vm, region, variable).into()
}

extern "C" fn map_step(vm: &mut Machine, region: &Region) -> usize {
    transforms::try_map_step(vm, region).into()
}

extern "C" fn grep_step(vm: &mut Machine, region: &Region) -> usize {
    transforms::try_grep_step(vm, region).into()
}

impl Emitter<'_> {
    /// The key of the last of so many frames.
    pub(super) fn frame_scope(&self, frame_count: Word) -> Word {
        self.ir.shift_left(frame_count, 32)
    }

    fn region_scope(&self, region: &Region) -> Word {
        self.ir.add(self.frame_scope(self.length_of(self.layout.frames)), 2 * region.layout.depth.get())
    }

    /// Whether anything in the list is filed at or above `scope`.
    pub(super) fn reaches(&self, ScopedList { list, key }: ScopedList, scope: Word) -> Condition {
        let count = self.length_of(list);
        let last = self.choose(
            equal(count, 0),
            Word::address_of(&0u64).at(0),
            self.item_of(list, count).at(key - list.item_size),
        );
        !below(self.ir.load(last), scope)
    }

    pub(super) fn released_length(&self) -> Word {
        self.ir.load(Word::from(self.layout.released_length).at(0))
    }

    /// Guards that the running frame has left nothing waiting for its destructor.
    fn guard_clean(&mut self) {
        if std::mem::replace(&mut self.state.is_clean, true) {
            return;
        }
        if self.feedback.has(Events::RELEASED) || self.exits_often() {
            let frame = self.frame();
            self.guard(!below(self.ir.load32(frame.at(frame::RELEASE_FLOOR)), self.released_length()));
        } else {
            self.guard(equal(self.released_length(), 0));
        }
    }

    pub(super) fn cleanup(&mut self) -> Option<()> {
        if !self.state.is_clean {
            self.guard_clean();
            self.guard(self.no_signal_is_pending());
        }
        self.proceed();
        Some(())
    }

    /// What [`Machine::set_checkpoint`] would note.
    fn heights(&self) -> Word {
        self.ir.or(self.ir.shift_left(self.length_of(self.layout.marks), 32), self.height_of(self.stack_address(-1)))
    }

    fn set_state(&mut self, region: &Region, part: State, number: Word) {
        let place = self.local(region.state(part));
        self.write(place, self.kinds_at(place), Item::of(Kinds::INT, number));
    }

    pub(super) fn enter_region(&mut self, region: &Region) -> Option<()> {
        self.guard_clean();
        self.set_state(region, State::Checkpoint, self.heights());
        self.proceed();
        Some(())
    }

    pub(super) fn enter_range(&mut self, region: &Region) -> Option<()> {
        let (first, last) = (self.input(0, Kinds::INT)?, self.input(1, Kinds::INT)?);
        self.guard_clean();
        self.check(self.local(region.state(State::Items)), Kinds::OWNS_NOTHING);
        self.discard(2);
        self.pop_mark();
        self.set_state(region, State::Checkpoint, self.heights());
        self.set_state(region, State::Items, last.payload);
        self.set_state(region, State::Index, first.payload);
        self.proceed();
        Some(())
    }

    /// Ends the matches of a region, and guards that it has nothing else to restore.
    fn end_matches(&mut self, region: &Region) {
        if region.layout.has_saves.get() {
            let scope = self.region_scope(region);
            self.guard(!self.reaches(self.layout.saves, scope));
            self.ir.when(self.reaches(self.layout.matches, scope), Heat::Hot, &[], || {
                self.ir.call(helper!(forget_matches), &[self.vm, scope], 0);
                Words::new()
            });
        }
    }

    /// Clearing a variable twice does no harm, so guards may follow this.
    fn clear_variables(&mut self) {
        let variables = self.clearable(cleared_by(self.op).into_iter());
        self.clear(&variables);
        self.guard_clean();
    }

    pub(super) fn leave_region(&mut self, region: &Region) -> Option<()> {
        if !region.state_slots().is_empty() {
            self.check(self.local(region.state(State::Temporaries)), Kinds::UNDEF);
        }
        if region.iteration.is_some() {
            self.expected(&self.feedback.found, Kinds::INT)?;
            self.check(self.local(region.state(State::Items)), Kinds::INT);
        }
        self.end_matches(region);
        self.clear_variables();
        if region.iteration.is_some() {
            for place in region.state_slots().map(|slot| self.local(slot)).collect::<Vec<_>>() {
                self.write(place, self.kinds_at(place), Item::UNDEF);
            }
        }
        self.proceed();
        Some(())
    }

    pub(super) fn back_edge(&mut self, region: &Region) -> Option<()> {
        if region.layout.has_saves.get() {
            self.guard(!self.reaches(self.layout.saves, self.ir.add(self.region_scope(region), 1)));
        }
        self.guard(self.no_signal_is_pending());
        self.clear_variables();
        self.proceed();
        Some(())
    }

    pub(super) fn loop_control(&mut self, control: LoopControl) -> Option<()> {
        let regions = || Region::outward(self.op.region.get());
        let (blocks, target): (Vec<_>, _) = (
            regions().take_while(|it| it.kind == RegionKind::Block).collect(),
            regions().find(|it| it.kind != RegionKind::Block)?,
        );
        let checkpoint = self.read(self.local(target.state(State::Checkpoint)), Kinds::INT);
        self.guard(equal(checkpoint.payload, self.heights()));
        blocks.into_iter().for_each(|block| self.end_matches(block));
        self.clear_variables();
        if target.layout.has_saves.get() {
            self.ir.call(helper!(forget_matches), &[self.vm, self.region_scope(target)], 0);
        }
        self.goto(if control == LoopControl::Next { target.targets.next.get() } else { target.targets.exit.get() });
        Some(())
    }

    pub(super) fn iterate(&mut self, Iterate { region, variable }: &'static Iterate) -> Option<()> {
        let (variable, items) = (variable.as_ref()?, self.local(region.state(State::Items)));
        if self.feedback.found.kinds.contains(Kinds::ARRAY) {
            return self.next_element(region, variable);
        }
        let last = self.read(items, Kinds::INT).payload;
        let number = self.read(self.local(region.state(State::Index)), Kinds::INT);
        let finished = self.fork(!less(last, number.payload));
        let place = match variable.glob() {
            Some(glob) => self.private_cell(self.global_cell(glob)),
            None => self.local(variable.local_slot()?),
        };
        let old = self.check(place, Kinds::OWNS_NOTHING);
        self.guard(!equal(number.payload, i64::MAX));
        self.write(place, old, number);
        self.set_state(region, State::Index, self.ir.add(number.payload, 1));
        self.goto(self.op.other.get());
        self.resume(finished);
        self.proceed();
        Some(())
    }

    /// The content of a cell that [nothing else knows of](crate::value::Header::is_private).
    fn private_cell(&mut self, cell: Word) -> crate::jit::emit::Place {
        self.guard(equal(self.ir.load32(cell.at(header::COUNT)), 1));
        self.guard(equal(self.ir.or(self.ir.load32(cell.at(header::STATE)), self.ir.load(cell.at(header::CLASS))), 0));
        self.cell_content(cell, Purpose::Read)
    }

    /// The first element needs a cell, which the interpreter finds for it.
    fn next_element(&mut self, region: &'static Region, variable: &'static Operand) -> Option<()> {
        self.expect_to_rejoin();
        self.own_stack();
        let helper =
            if variable.glob().is_some() { helper!(next_element::<true>) } else { helper!(next_element::<false>) };
        let answer = self.call_for_word(helper, &[self.vm, Word::address_of(region), Word::address_of(variable)]);
        self.forget_iteration(region);
        self.branch(equal(answer, Answer::Yes as i64));
        Some(())
    }

    /// After a helper has moved a loop on.
    fn forget_iteration(&mut self, region: &Region) {
        let variables = region.iteration.iter().flat_map(|iteration| &iteration.variables).copied();
        region.state_slots().chain(variables).for_each(|slot| self.state.forget((0, slot)));
        self.state.is_clean = false;
    }

    /// The last step ends the region, which the interpreter does.
    pub(super) fn transform_step(&mut self, region: &'static Region) -> Option<()> {
        self.expect_to_rejoin();
        self.write_back();
        self.guard(self.has_room_to(self.ir.add(self.top(), self.room() as i64 * i64::from(VALUE))));
        let is_map = matches!(self.op.instruction(), Instruction::MapStep(_));
        self.call_for_word(
            if is_map { helper!(map_step) } else { helper!(grep_step) },
            &[self.vm, Word::address_of(region)],
        );
        self.move_top(self.ir.load(self.vm.at(self.layout.stack_top)));
        self.forget_iteration(region);
        self.goto(self.op.other.get());
        Some(())
    }
}
