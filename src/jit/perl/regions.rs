//! The starts and ends of statements, blocks and loops.

use super::cleared_by;
use crate::jit::emit::Emitter;
use crate::jit::emit::ir::{Condition, Heat, Word, Words, below, equal};
use crate::jit::emit::values::{Item, helper};
use crate::jit::feedback::Events;
use crate::jit::kinds::Kinds;
use crate::jit::layout::{ScopedList, frame};
use crate::machine::Machine;
use crate::optree::instruction::perl::LoopControl;
use crate::optree::regions::State;
use crate::optree::{Region, RegionKind};
use crate::runtime::ScopeKey;

extern "C" fn forget_matches(vm: &mut Machine, scope: ScopeKey) {
    vm.matches.leave(scope);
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
    pub(super) fn heights(&self) -> Word {
        self.ir.or(self.ir.shift_left(self.length_of(self.layout.marks), 32), self.height_of(self.stack_address(-1)))
    }

    pub(super) fn set_state(&mut self, region: &Region, part: State, number: Word) {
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
        if let Some(iteration) = region.iteration {
            if iteration.global.is_some() || self.is_wanted() {
                return None;
            }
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
}
