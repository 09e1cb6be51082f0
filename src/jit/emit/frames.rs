//! The machine's frames: reading the running one, and pushing one for a native call.

use super::Emitter;
use super::ir::{Block, Condition, Heat, Word, Words, below, equal};
use super::values::{Item, helper};
use crate::jit::entries::CALLED;
use crate::jit::kinds::Kinds;
use crate::jit::layout::{List, frame};
use crate::jit::run;
use crate::machine::Frame;

/// Native code does not make or clear a frame with more locals itself.
pub const MOST_LOCALS: u32 = 48;

/// A native call that has come back with a value, and whose frame is still there.
pub struct Return {
    pub result: Item,
    /// The callee's.
    pub frame: Word,
    /// How many frames there were before the call.
    pub frame_count: Word,
    /// Where the interpreter finishes the call.
    slow_path: Block,
}

impl Emitter<'_> {
    pub fn length_of(&self, list: List) -> Word {
        self.ir.load(self.vm.at(list.length))
    }

    /// The address of the item at `index` in one of the machine's lists.
    pub fn item_of(&self, list: List, index: Word) -> Word {
        self.ir.add(self.ir.load(self.vm.at(list.items)), self.ir.scaled(index, list.item_size))
    }

    /// The running frame.
    pub fn frame(&mut self) -> Word {
        let frames = self.layout.frames;
        let frame =
            self.state.frame.unwrap_or_else(|| self.ir.add(self.item_of(frames, self.length_of(frames)), -frame::SIZE));
        *self.state.frame.insert(frame)
    }

    pub fn no_signal_is_pending(&self) -> Condition {
        equal(self.ir.load8(Word::from(self.layout.signals_pending).at(0)), 0)
    }

    /// Whether the stack has room up to this address.
    pub fn has_room_to(&self, end: Word) -> Condition {
        !below(self.ir.load(self.vm.at(self.layout.stack_end)), end)
    }

    /// Guards that a native call can be made, and returns the number of frames.
    pub fn guard_call(&mut self, code: Word) -> Word {
        self.expect_to_rejoin();
        self.guard(!equal(code, 0));
        self.guard(!equal(self.depth_left, 0));
        self.guard(self.no_signal_is_pending());
        let count = self.length_of(self.layout.frames);
        self.guard(below(count, self.ir.load(self.vm.at(self.layout.frames.capacity))));
        count
    }

    /// Pushes a copy of `template`, and returns its address.
    pub fn push_frame(&mut self, frame_count: Word, template: Frame) -> Word {
        let (template, frame) = (Box::new(template), self.item_of(self.layout.frames, frame_count));
        self.ir.copy(Word::address_of(&*template), frame, frame::SIZE);
        self.ir.store(self.vm.at(self.layout.frames.length), self.ir.add(frame_count, 1));
        self.data.frames.push(template);
        frame
    }

    /// Runs the code of the frame that has just been pushed. The state is then that of the machine, as the callee left it.
    pub fn call_native(&mut self, code: Word, frame_count: Word) -> Return {
        let outcome = self.ir.call(code, &[self.vm, CALLED.into(), self.ir.add(self.depth_left, -1)], 2);
        let ((slow_path, _), op) = (self.ir.new_block(0), self.op);
        self.aside(slow_path, |emitter| {
            let arguments = [emitter.vm, outcome[0], outcome[1], frame_count, emitter.depth_left];
            let stop: Words = emitter.ir.call(helper!(run::resume), &arguments, 2);
            emitter.rejoin(op, &stop);
        });
        self.ir.unless(below(outcome[0], Kinds::TAG_LIMIT), slow_path, &[], Heat::Hot);
        let frame = self.item_of(self.layout.frames, frame_count);
        Return { result: Item::returned(Kinds::DIRECT, &outcome), frame, frame_count, slow_path }
    }

    /// Has the interpreter finish the call, unless the condition holds.
    pub fn guard_return(&self, returned: &Return, condition: Condition) {
        self.ir.unless(condition, returned.slow_path, &[], Heat::Hot);
    }

    /// Pops the callee's frame, and returns where the caller's starts on the stack.
    pub fn pop_frame(&self, returned: &Return) -> Word {
        self.ir.store(self.vm.at(self.layout.frames.length), returned.frame_count);
        self.ir.store(self.vm.at(self.layout.current), Word::address_of(self.op));
        self.address_at_height(self.ir.load32(returned.frame.at(frame::BASE - frame::SIZE)))
    }

    /// Goes on in the caller, of which nothing is known any more.
    pub fn continue_in_caller(&mut self, top: Word, base: Word) {
        self.ir.store(self.vm.at(self.layout.stack_base), base);
        (self.state, self.failure) = (super::State::new(top, base), None);
    }

    /// Guards that the frame has its locals on the stack, and above them only the op's own inputs.
    pub fn guard_bare_frame(&mut self, operands: usize) {
        let end = self.local(self.subject.body.slot_count.get()).address;
        self.guard(equal(self.ir.locate(self.stack_address(operands as i32 - 1)), self.ir.locate(end)));
    }

    /// Returns from the function with a result, leaving the stack at this local.
    pub fn give_result(&mut self, result: Item, first_released: u32) {
        self.ir.store(self.vm.at(self.layout.stack_top), self.ir.locate(self.local(first_released).address));
        self.leave(result.tag, result.payload);
    }
}
