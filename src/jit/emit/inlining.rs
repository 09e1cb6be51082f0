//! Runs the simple paths of a callee in the place of a call, with no frame.
//!
//! The callee's locals and operands are only in registers, and borrowed. An instruction that needs more than that, such
//! as the machine's stack, a count or a helper with an effect, is left out. So is all that follows it.
//!
//! Invariant: inlined code that cannot go on has changed nothing. It may overwrite a number with a number, and then puts
//! the old one back. The real call follows, and runs the callee from its start.

use super::ir::{Address, Block, Heat, Word};
use super::state::Known;
use super::values::Item;
use super::{Emitter, State};
use crate::jit::entries::past_entries;
use crate::jit::feedback::Profile;
use crate::jit::kinds::Kinds;
use crate::optree::OpRef;

/// How many instructions one call may become, over all paths and the calls within them.
const BUDGET: u32 = 48;
const DEEPEST: usize = 4;
const MOST_INLINED_LOCALS: u32 = 16;

/// What stands for the frame of a callee that is inlined.
#[derive(Clone, Default)]
pub struct InlinedFrame {
    /// Perl's `@_`.
    pub arguments: Vec<Item>,
    /// The sub, for its captures.
    pub code: Option<Word>,
    /// Where it has written, and what was there.
    pub overwritten: Vec<(Address, Item)>,
}

/// How much of what a callee has been seen to do is inlined.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Nothing,
    Part,
    Whole,
}

/// A way through the callee, up to an op or to its return.
struct Path<Next> {
    block: Block,
    state: State,
    next: Next,
    /// The share of all calls that take it.
    share: f32,
}

/// A call that is being inlined.
pub(super) struct Inlining {
    /// Where the real call is made.
    fallback: Block,
    unfinished: Vec<Path<OpRef>>,
    returned: Vec<Path<Item>>,
}

impl<'a> Emitter<'a> {
    pub fn is_inlining(&self) -> bool {
        !self.inlinings.is_empty()
    }

    /// Emits `callee`, and then goes on where that has given up, with the state as it is now. `enter` guards that this is
    /// the callee and gives its frame and its first locals. `finish` ends the op, once for each return.
    pub fn inline(
        &mut self,
        callee: &'a Profile,
        enter: impl FnOnce(&mut Self) -> Option<(InlinedFrame, Vec<Item>)>,
        finish: impl Fn(&mut Self, Item),
    ) -> Coverage {
        if !self.is_inlining() {
            self.inlining_budget = BUDGET;
            self.prepare_to_allocate();
        }
        let (mark, (fallback, _)) = (self.ir.mark(), self.ir.new_block(0));
        let (at_call, failure) = (self.state.clone(), self.failure.replace(fallback));
        let entered = enter(self);
        let entered = if self.ir.has_effect_since(mark) { None } else { entered };
        let caller = self.state.clone();
        let returned = entered.and_then(|(frame, locals)| self.emit_callee(callee, fallback, frame, locals));
        let share: f32 = returned.iter().flatten().map(|path| path.share).sum();
        let coverage = match share {
            0.999.. => Coverage::Whole,
            0.3.. if !self.is_inlining() => Coverage::Part,
            _ => Coverage::Nothing,
        };
        if coverage == Coverage::Nothing {
            self.ir.roll_back(mark);
        } else {
            returned.into_iter().flatten().for_each(|path| self.return_to(&caller, path, &finish));
            self.ir.switch_to(fallback, if coverage == Coverage::Whole { Heat::Cold } else { Heat::Hot });
        }
        (self.state, self.failure) = (at_call, failure);
        coverage
    }

    /// Whether a call needs no code but what has been inlined.
    pub fn suffices(&self, coverage: Coverage) -> bool {
        coverage == Coverage::Whole && (self.is_inlining() || !self.exits_often())
    }

    fn return_to(&mut self, caller: &State, path: Path<Item>, finish: impl Fn(&mut Self, Item)) {
        self.ir.switch_to(path.block, Heat::Hot);
        (self.state, self.failure) = (caller.clone(), None);
        (self.state.storages, self.state.classes) = (path.state.storages, path.state.classes);
        if let (Some(own), Some(callee)) = (&mut self.state.inlined, path.state.inlined) {
            own.overwritten.extend(callee.overwritten);
        }
        finish(self, path.next);
    }

    fn emit_callee(
        &mut self,
        callee: &'a Profile,
        fallback: Block,
        frame: InlinedFrame,
        locals: Vec<Item>,
    ) -> Option<Vec<Path<Item>>> {
        let (start, slot_count) = (past_entries(callee.body.start.get())?, callee.body.slot_count.get());
        if slot_count > MOST_INLINED_LOCALS || self.inlinings.len() == DEEPEST {
            return None;
        }
        let mut state = State::new(Word::Absent, Word::Absent);
        (state.storages, state.classes) = (self.state.storages.clone(), self.state.classes.clone());
        (state.frame, state.is_clean, state.inlined) = (Some(Word::Absent), true, Some(frame));
        for (slot, item) in (0..slot_count).zip(locals.into_iter().chain(std::iter::repeat(Item::UNDEF))) {
            state.learn((0, slot), Known { kinds: item.kinds, item: Some(item.borrowed()) });
        }
        let first = Path { block: self.ir.current_block(), state, next: start, share: 1.0 };
        self.inlinings.push(Inlining { fallback, unfinished: vec![first], returned: Vec::new() });
        let (op, feedback, inputs) = (self.op, self.feedback, self.inputs.clone());
        while let Some(path) = self.inlinings.last_mut()?.unfinished.pop() {
            self.extend_path(callee, path);
        }
        (self.op, self.feedback, self.inputs) = (op, feedback, inputs);
        Some(self.inlinings.pop()?.returned)
    }

    /// Emits the next op of a path, or else gives up there.
    fn extend_path(&mut self, callee: &'a Profile, path: Path<OpRef>) -> Option<()> {
        self.ir.switch_to(path.block, Heat::Hot);
        let (mark, inlining) = (self.ir.mark(), self.inlinings.last()?);
        let (unfinished, returned) = (inlining.unfinished.len(), inlining.returned.len());
        self.state = path.state.clone();
        let is_emitted = self.inlining_budget > 0
            && callee.get(path.next).is_some_and(|feedback| {
                self.inlining_budget -= 1;
                feedback.irregular == 0 && self.instruction(path.next, feedback).is_some()
            });
        let inlining = self.inlinings.last_mut()?;
        if !is_emitted || self.ir.has_effect_since(mark) {
            inlining.unfinished.truncate(unfinished);
            inlining.returned.truncate(returned);
            self.ir.roll_back(mark);
            (self.state, self.failure) = (path.state, None);
            self.fail();
            return Some(());
        }
        let runs = |path: &Path<OpRef>| callee.get(path.next).map_or(0.0, |feedback| feedback.count as f32);
        let all_runs: f32 = inlining.unfinished[unfinished..].iter().map(runs).sum();
        inlining.unfinished[unfinished..]
            .iter_mut()
            .for_each(|next| next.share = path.share * runs(next) / all_runs.max(1.0));
        // The likeliest path comes first to the budget.
        inlining.unfinished[unfinished..].sort_by(|one, other| one.share.total_cmp(&other.share));
        inlining.returned[returned..].iter_mut().for_each(|end| end.share = path.share);
        Some(())
    }

    fn path_to<Next>(&self, next: Next) -> Path<Next> {
        Path { block: self.ir.current_block(), state: self.state.clone(), next, share: 0.0 }
    }

    pub(super) fn goto_inlined(&mut self, target: Option<OpRef>) {
        match (target.map(|target| self.path_to(target)), self.inlinings.last_mut()) {
            (Some(path), Some(inlining)) => inlining.unfinished.push(path),
            _ => self.fail(),
        }
    }

    /// Ends the callee, with its op's first input as the result.
    pub fn return_inlined(&mut self) -> Option<()> {
        let result = self.input(0, Kinds::DIRECT)?;
        let path = self.path_to(result.borrowed());
        self.inlinings.last_mut()?.returned.push(path);
        Some(())
    }

    /// Puts back what the callee has overwritten, and goes to the real call.
    pub(super) fn give_up_inlining(&self) {
        let overwritten = self.state.inlined.iter().flat_map(|frame| &frame.overwritten);
        self.ir.harmlessly(|| overwritten.rev().for_each(|(address, old)| self.store_item(*address, *old)));
        self.inlinings.last().inspect(|inlining| self.ir.jump(inlining.fallback, &[]));
    }

    /// Stores over a value that is one of `old`. Unless both own nothing, that is an effect, and the op is left out.
    pub(super) fn write_inlined(&mut self, address: Address, old: Kinds, item: Item) {
        if !(old | item.kinds).is_within(Kinds::OWNS_NOTHING) {
            return self.store_item(address, item);
        }
        let old = self.load_item(address, old);
        self.state.inlined.iter_mut().for_each(|frame| frame.overwritten.push((address, old)));
        self.ir.harmlessly(|| self.overwrite(address, old.kinds, item));
        self.failure = None;
    }

    /// An argument of a Perl sub. It was read at the call, so it is of no use once anything has been written.
    pub(super) fn inlined_argument(&self, index: u32) -> Option<Item> {
        let frame = self.state.inlined.as_ref()?;
        frame.overwritten.is_empty().then(|| frame.arguments.get(index as usize).copied().unwrap_or(Item::UNDEF))
    }

    /// The profiles of the bodies that the op has been seen to call.
    pub fn callees(&self) -> impl Iterator<Item = &'a Profile> + use<'a> {
        let (seen, known) = (&self.feedback.callees, self.subject.callees);
        known.iter().copied().filter(|callee| seen.contains(&crate::jit::layout::address_of(callee.body)))
    }

    /// Guards that the body at this address is the callee's, and means what it does now.
    pub fn guard_body(&mut self, body: Word, callee: &Profile) {
        if callee.body.inlined_as.get() == 0 {
            callee.body.inlined_as.set(super::new_ids(1));
        }
        let id = self.ir.load(body.at(crate::jit::layout::INLINED_AS));
        self.guard(super::ir::equal(id, callee.body.inlined_as.get()));
    }
}
