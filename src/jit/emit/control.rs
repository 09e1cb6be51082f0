//! Control flow: entries, guards, jumps between ops, and the ways out of native code.

use super::ir::{Block, Condition, Heat, Ir, Word, Words, below, equal};
use super::values::Item;
use super::{Emitter, State};
use crate::jit::entries::{CALLED, FIRST_ORDINARY, Listed, STARTED, past_entries};
use crate::jit::executable::status;
use crate::jit::layout::address_of;
use crate::jit::plan::Treatment;
use crate::jit::run;
use crate::machine::Next;
use crate::optree::OpRef;

/// The blocks that all of a function's ops share, each with its parameters.
pub(super) struct Blocks {
    /// `(status, payload)`
    leave: (Block, Words),
    /// `(top, status, payload)`: writes the top of the stack back, and leaves.
    exit: (Block, Words),
    /// `(entry id, next op)`: goes on where the interpreter has stopped.
    dispatch: (Block, Words),
    /// One for each entry.
    entries: Vec<Block>,
}

impl Blocks {
    pub(super) fn new(ir: &Ir) -> Blocks {
        Blocks { leave: ir.new_block(2), exit: ir.new_block(3), dispatch: ir.new_block(2), entries: Vec::new() }
    }
}

/// The other side of a branch, which is emitted once the first has ended.
pub struct Fork(Block, State);

impl Emitter<'_> {
    pub(super) fn emit_entries(&mut self, listed: &Listed) {
        self.count_running(1);
        self.blocks.entries = (0..FIRST_ORDINARY + listed.ordinary.len()).map(|_| self.ir.new_block(0).0).collect();
        let entries = self.blocks.entries.clone();
        self.ir.unless(!equal(self.entry_index, CALLED), entries[CALLED], &[], Heat::Hot);
        self.ir.jump(self.blocks.dispatch.0, &[self.ir.add(self.entry_index, listed.first_id), Word::Constant(0)]);

        let (dispatch, stop) = self.blocks.dispatch.clone();
        self.ir.switch_to(dispatch, Heat::Hot);
        let index = self.ir.sub(stop[0], listed.first_id);
        self.ir.unless(
            below(index, entries.len()),
            self.blocks.leave.0,
            &[status::CONTINUE.into(), stop[1]],
            Heat::Hot,
        );
        self.ir.switch(index, &entries);

        self.ir.switch_to(entries[CALLED], Heat::Hot);
        if listed.start.is_some() && self.subject.scope.is_none() {
            self.make_locals(listed.room);
        }
        self.ir.jump(entries[STARTED], &[]);
        let starts = [listed.start].into_iter().chain(listed.ordinary.iter().copied().map(Some));
        for (index, op) in (STARTED..).zip(starts) {
            self.ir.switch_to(entries[index], Heat::Hot);
            self.state = self.state_from_machine();
            if index == STARTED && self.subject.scope.is_none() {
                self.know_locals_are_fresh();
            }
            self.goto(op);
        }
    }

    pub(super) fn emit_exits(&mut self) {
        let (exit, parameters) = self.blocks.exit.clone();
        self.ir.switch_to(exit, Heat::Cold);
        self.ir.store(self.vm.at(self.layout.stack_top), parameters[0]);
        self.ir.jump(self.blocks.leave.0, &parameters[1..]);
        self.ir.switch_to(self.blocks.leave.0, Heat::Hot);
        self.count_running(-1);
        self.ir.give(&self.blocks.leave.1);
    }

    fn count_running(&self, change: i64) {
        let count = Word::address_of(&*self.data.running).at(0);
        self.ir.store(count, self.ir.add(self.ir.load(count), change));
    }

    /// Returns from the function. The stack in the machine must be up to date.
    pub fn leave(&self, status: Word, payload: Word) {
        self.ir.jump(self.blocks.leave.0, &[status, payload]);
    }

    /// Writes the stack back, and returns this outcome.
    pub(super) fn exit(&mut self, status: Word, payload: Word) {
        self.flush();
        self.ir.jump(self.blocks.exit.0, &[self.top(), status, payload]);
    }

    /// Emits code in another block, with a state of its own, and comes back.
    pub(super) fn aside(&mut self, block: Block, emit: impl FnOnce(&mut Self)) {
        let (here, state, failure) = (self.ir.current_block(), self.state.clone(), self.failure);
        self.ir.switch_to(block, Heat::Cold);
        emit(self);
        self.ir.switch_to(here, Heat::Hot);
        (self.state, self.failure) = (state, failure);
    }

    /// Leaves the op to the interpreter, unless the condition holds. The op must have changed nothing so far.
    pub fn guard(&mut self, condition: Condition) {
        if let Condition::Known(true) = condition {
            return;
        }
        let failure = self.failure_block();
        self.ir.unless(condition, failure, &[], self.ir.heat());
    }

    /// Ends the op as a failed guard would.
    pub fn fail(&mut self) {
        let failure = self.failure_block();
        self.ir.jump(failure, &[]);
    }

    fn failure_block(&mut self) -> Block {
        let failure = self.failure.unwrap_or_else(|| {
            let ((block, _), op) = (self.ir.new_block(0), self.op);
            self.aside(block, |emitter| match emitter.treatment {
                _ if emitter.is_inlining() => emitter.give_up_inlining(),
                Treatment::Native => emitter.exit(status::EXIT.into(), Word::address_of(op)),
                _ => emitter.interpret(op),
            });
            block
        });
        *self.failure.insert(failure)
    }

    /// Emits code whose failed guards go to the fork that is returned. It must not change the stack before its last.
    pub fn attempt(&mut self, emit: impl FnOnce(&mut Self) -> Option<()>) -> Option<Fork> {
        let (block, _) = self.ir.new_block(0);
        let fork = Fork(block, self.state.clone());
        self.failure = Some(block);
        emit(self).map(|()| fork)
    }

    /// The result of `usual`, or of `otherwise` where that has no code or its guards fail. Neither may change the state.
    pub fn either(
        &mut self,
        usual: impl FnOnce(&mut Self) -> Option<Item>,
        otherwise: impl FnOnce(&mut Self) -> Item,
    ) -> Item {
        let ((other, _), (join, words)) = (self.ir.new_block(0), self.ir.new_block(2));
        let failure = self.failure.replace(other);
        let first = usual(self);
        self.failure = failure;
        match first {
            Some(first) => self.ir.jump(join, &[first.tag, first.payload]),
            None => self.ir.jump(other, &[]),
        }
        self.ir.switch_to(other, Heat::Hot);
        let second = otherwise(self);
        self.ir.jump(join, &[second.tag, second.payload]);
        self.ir.switch_to(join, Heat::Hot);
        Item::returned(first.map_or(second.kinds, |first| first.kinds | second.kinds), &words)
    }

    /// Goes on where the condition holds. The code for where it does not follows [`resume`](Self::resume).
    pub fn fork(&mut self, condition: Condition) -> Fork {
        let (block, _) = self.ir.new_block(0);
        self.ir.unless(condition, block, &[], Heat::Hot);
        Fork(block, self.state.clone())
    }

    pub fn resume(&mut self, Fork(block, state): Fork) {
        self.ir.switch_to(block, Heat::Hot);
        (self.state, self.failure) = (state, None);
    }

    /// Ends a test.
    pub fn branch(&mut self, holds: Condition) {
        if let Condition::Known(truth) = holds {
            return self.goto(if truth { &self.op.other } else { &self.op.next }.get());
        }
        let otherwise = self.fork(holds);
        self.goto(self.op.other.get());
        self.resume(otherwise);
        self.proceed();
    }

    pub fn proceed(&mut self) {
        self.goto(self.op.next.get());
    }

    pub fn goto(&mut self, link: Next) {
        let target = past_entries(link);
        if self.is_inlining() {
            return self.goto_inlined(target);
        }
        let Some((plan, _)) = self.plan else { return self.dry_run.successors.extend(target) };
        let Some(target) = target else { return self.exit(status::CONTINUE.into(), Word::Constant(0)) };
        let Some(node) = plan.node(target) else { return self.exit(status::EXIT.into(), Word::address_of(target)) };
        // What is known at a call can give its inlined code more ways to return than the plan has counted.
        let is_taken = !node.is_join && self.pending.contains_key(&address_of(target));
        if node.treatment == Treatment::Interpreted || is_taken {
            return self.interpret(target);
        }
        if !node.is_join {
            self.pending.insert(address_of(target), (self.ir.current_block(), self.state.clone()));
            return;
        }
        self.flush();
        let (block, state) = self.pending.entry(address_of(target)).or_insert_with(|| {
            let (block, pointers) = self.ir.new_block(2);
            let blank = State::new(pointers[0], pointers[1]);
            (block, if node.is_loop_header { blank } else { self.state.kinds_in(blank) })
        });
        state.meet(&self.state);
        let block = *block;
        self.ir.jump(block, &[self.top(), self.state.base]);
    }

    /// Has the interpreter run `op`, and goes on from where it stops.
    pub(super) fn interpret(&mut self, op: OpRef) {
        self.write_back();
        let stop = self.ir.call(
            (run::interpret as *const ()).addr().into(),
            &[self.vm, Word::address_of(op), self.depth_left],
            2,
        );
        self.rejoin(op, &stop);
    }

    /// Goes to the entry at which the interpreter has stopped, after `op`.
    pub(super) fn rejoin(&mut self, op: OpRef, stop: &[Word]) {
        let likely = self.plan.and_then(|(plan, listed)| {
            let entry = plan.likely_entry_after(op)?;
            let index = FIRST_ORDINARY + listed.ordinary.iter().position(|listed| std::ptr::eq(*listed, entry))?;
            Some((listed.first_id + index as u64, self.blocks.entries[index]))
        });
        if let Some((id, entry)) = likely {
            self.ir.unless(!equal(stop[0], id), entry, &[], Heat::Cold);
        }
        self.ir.jump(self.blocks.dispatch.0, stop);
    }
}
