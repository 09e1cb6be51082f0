//! Calls and returns.
//!
//! The caller pushes the frame, and the callee makes its own locals, so a call needs to know nothing of the sub that it
//! finds. The callee releases those locals, and the caller pops the frame and the arguments.

use crate::jit::emit::Emitter;
use crate::jit::emit::frames::MOST_LOCALS;
use crate::jit::emit::frames::Return;
use crate::jit::emit::inlining::{Coverage, InlinedFrame};
use crate::jit::emit::ir::{Condition, Heat, Word, below, equal};
use crate::jit::emit::values::{Item, helper};
use crate::jit::feedback::{Events, Profile};
use crate::jit::kinds::Kinds;
use crate::jit::layout::{NATIVE_START, VALUE, frame, header};
use crate::machine::{Arguments, DEEP_RECURSION, Frame, FrameKind, Machine};
use crate::optree::instruction::perl::Callee;
use crate::optree::{Instruction, OpCode};
use crate::runtime::Want;
use crate::value::Value;

extern "C" fn make_locals(vm: &mut Machine, count: usize, room: usize) {
    vm.stack.reserve(count + room);
    vm.stack.extend(std::iter::repeat_n(Value::Undef, count));
}

extern "C" fn drop_arguments(vm: &mut Machine, bottom: usize) {
    vm.stack.truncate(bottom);
}

impl<'a> Emitter<'a> {
    /// The start of the entry for native callers.
    pub(in crate::jit) fn make_locals(&mut self, room: usize) {
        let (count, top) =
            (self.subject.body.slot_count.get() as usize, self.ir.load(self.vm.at(self.layout.stack_top)));
        let ((done, _), (by_helper, _)) = (self.ir.new_block(0), self.ir.new_block(0));
        let fits = self.has_room_to(self.ir.add(top, (count + room) * VALUE as usize));
        self.ir.unless(
            if count <= MOST_LOCALS as usize { fits } else { Condition::Known(false) },
            by_helper,
            &[],
            Heat::Hot,
        );
        (0..count.min(MOST_LOCALS as usize) as i32).for_each(|slot| self.store_item(top.at(slot * VALUE), Item::UNDEF));
        self.ir.store(self.vm.at(self.layout.stack_top), self.ir.add(top, count * VALUE as usize));
        self.ir.jump(done, &[]);
        self.ir.switch_to(by_helper, Heat::Cold);
        self.ir.call(helper!(make_locals), &[self.vm, count.into(), room.into()], 0);
        self.ir.jump(done, &[]);
        self.ir.switch_to(done, Heat::Hot);
    }

    /// `callee` is absent if the sub is on top of the stack.
    pub(super) fn call(&mut self, callee: Option<Callee>) -> Option<()> {
        let count = matches!(self.op.instruction(), Instruction::Call(_)).then(|| self.op.arity());
        let code = self.find_callee(callee, count)?;
        self.guard(equal(self.ir.load(code.at(self.layout.code_definition)), self.layout.compiled_tag));
        let (depth, body) =
            (self.ir.load32(code.at(self.layout.code_depth)), self.ir.load(code.at(self.layout.code_body)));
        self.guard(!equal(depth, DEEP_RECURSION - 1));
        let coverage = self.inline_subs(code, body);
        if self.suffices(coverage) {
            self.fail();
            return Some(());
        }
        if self.is_inlining() {
            return None;
        }
        if self.feedback.has(Events::ACCESSOR) && !self.feedback.has(Events::FRAME) {
            return self.call_accessor(body);
        }
        self.write_back();
        let start = self.ir.load(body.at(NATIVE_START));
        let frame_count = self.guard_call(start);

        self.own(Item::of(Kinds::CODE, code));
        self.ir.store32(code.at(self.layout.code_depth), self.ir.add(depth, 1));
        self.discard(usize::from(callee.is_none()));
        let base = self.push_perl_frame(frame_count, code, count);
        let returned = self.call_native(start, frame_count);
        self.pop_perl_frame(&returned, base, count);
        Some(())
    }

    /// Inlines each sub that the op has been seen to call, and returns the least coverage.
    fn inline_subs(&mut self, code: Word, body: Word) -> Coverage {
        let (first, count) = (self.input_count() - self.taken(), self.taken());
        let callees: Vec<_> = self.callees().collect();
        let finish = |emitter: &mut Self, result| {
            let result = emitter.consume_inputs(result);
            emitter.give_to_caller(result);
        };
        let inline = |callee: &'a Profile| {
            let enter = |emitter: &mut Self| {
                emitter.guard_body(body, callee);
                let arguments = (first..first + count).map(|index| emitter.input(index, Kinds::DIRECT));
                let frame = InlinedFrame {
                    arguments: arguments.collect::<Option<_>>()?,
                    code: Some(code),
                    ..Default::default()
                };
                Some((frame, Vec::new()))
            };
            if callee.body.label.is_lvalue { Coverage::Nothing } else { self.inline(callee, enter, finish) }
        };
        let least = callees.into_iter().map(inline).min().unwrap_or(Coverage::Nothing);
        if self.feedback.has(Events::OTHER_CALLEE | Events::IRREGULAR) { least.min(Coverage::Part) } else { least }
    }

    fn find_callee(&mut self, callee: Option<Callee>, count: Option<usize>) -> Option<Word> {
        match callee {
            Some(Callee::Named(glob)) => {
                let code = self.glob_slot(glob, self.layout.slots_code);
                self.guard(!equal(code, 0));
                Some(code)
            }
            Some(Callee::Method(call)) => self.find_method(call, count),
            Some(Callee::Variable(_)) | None => {
                let code = self.input(0, Kinds::CODE)?;
                self.guard_not_overloaded(code, &self.seen_input(0), self.layout.class_plain_dereference_at);
                Some(code.payload)
            }
        }
    }

    /// Returns the height of its base. `count` is absent if the arguments are above a mark.
    fn push_perl_frame(&mut self, frame_count: Word, code: Word, count: Option<usize>) -> Word {
        let base = self.height_of(self.stack_address(-1));
        let bottom = count.map_or_else(|| self.last_mark(), |count| self.ir.add(base, -(count as i64)));
        if count.is_none() {
            self.pop_mark();
        }
        let (want, kind, arguments) = (self.op.want(), FrameKind::Sub, Arguments::Window);
        let frame = self.push_frame(frame_count, Frame { want, kind, arguments, ..Frame::outermost(self.op) });
        let (own, given) = (self.layout.code_captures, self.layout.frame_captures);
        self.ir.store(frame.at(frame::CODE), code);
        self.ir.store(frame.at(given.items), self.ir.load(code.at(own.items)));
        self.ir.store(frame.at(given.length), self.ir.load(code.at(own.length)));
        let marks = self.length_of(self.layout.marks);
        let heights =
            [(frame::BOTTOM, bottom), (frame::FIRST_ARGUMENT, bottom), (frame::BASE, base), (frame::MARKS, marks)];
        heights.into_iter().for_each(|(field, height)| self.ir.store32(frame.at(field), height));
        self.ir.store32(frame.at(frame::RELEASE_FLOOR), self.released_length());
        if want == Want::Caller {
            self.ir.store8(frame.at(frame::WANT), self.ir.load8(frame.at(frame::WANT - frame::SIZE)));
        }
        let top = self.top();
        [self.layout.stack_top, self.layout.stack_base]
            .into_iter()
            .for_each(|pointer| self.ir.store(self.vm.at(pointer), top));
        base
    }

    /// `goto &sub` may have put another sub in the frame, with other arguments.
    fn pop_perl_frame(&mut self, returned: &Return, base: Word, count: Option<usize>) {
        let (frame, scope) = (returned.frame, self.frame_scope(self.ir.add(returned.frame_count, 1)));
        let code = self.ir.load(frame.at(frame::CODE));
        let remaining = self.ir.add(self.ir.load32(code.at(header::COUNT)), -1);
        self.guard_return(returned, !equal(remaining, 0));
        self.guard_return(returned, equal(self.ir.load32(frame.at(frame::BASE)), base));
        self.guard_return(returned, !below(self.ir.load32(frame.at(frame::RELEASE_FLOOR)), self.released_length()));
        self.guard_return(returned, !self.reaches(self.layout.matches, scope));

        self.ir.store32(code.at(header::COUNT), remaining);
        self.ir
            .store32(code.at(self.layout.code_depth), self.ir.add(self.ir.load32(code.at(self.layout.code_depth)), -1));
        self.ir.store(self.vm.at(self.layout.marks.length), self.ir.load32(frame.at(frame::MARKS)));
        if count.is_none() {
            self.ir.call(helper!(drop_arguments), &[self.vm, self.ir.load32(frame.at(frame::BOTTOM))], 0);
        }
        let own_base = self.pop_frame(returned);
        self.continue_in_caller(self.ir.load(self.vm.at(self.layout.stack_top)), own_base);
        self.state.frame = Some(self.ir.add(frame, -frame::SIZE));
        self.discard(count.unwrap_or(0));
        self.give_to_caller(returned.result);
    }

    /// Delivers the result of a call, whose context may be that of the running sub.
    pub(super) fn give_to_caller(&mut self, result: Item) {
        if self.op.want() == Want::Caller && !self.is_inlining() {
            let frame = self.frame();
            let is_wanted = self.fork(equal(self.ir.load8(frame.at(frame::WANT)), Want::Void as u8));
            self.release(result);
            self.proceed();
            self.resume(is_wanted);
        }
        if self.is_wanted() {
            self.push(result)
        } else {
            self.release(result)
        }
        self.proceed();
    }

    /// Returns `result`, which is the op's input or else is undefined.
    fn leave_sub(&mut self, result: Item, operands: usize) -> Option<()> {
        let count = self.subject.body.slot_count.get();
        if !self.subject.is_sub || self.subject.body.label.is_lvalue || count > MOST_LOCALS {
            return None;
        }
        self.guard_bare_frame(operands);
        self.guard(!self.reaches(self.layout.saves, self.frame_scope(self.length_of(self.layout.frames))));
        let locals = self.clearable(0..count);
        let result = if operands > 0 { self.consume_inputs(result) } else { result };
        let result = self.own(result);
        self.release_locals(&locals);
        self.give_result(result, 0);
        Some(())
    }

    pub(super) fn return_one(&mut self) -> Option<()> {
        let result = self.input(0, Kinds::DIRECT)?;
        self.leave_sub(result, self.taken())
    }

    pub(super) fn return_list(&mut self) -> Option<()> {
        let has_had_one = !self.seen_input(0).kinds.is_empty();
        if self.feedback.has(Events::EMPTY_LIST) {
            let give_nothing = |emitter: &mut Self| {
                let frame = emitter.frame();
                emitter.guard(!equal(emitter.ir.load8(frame.at(frame::WANT)), Want::List as u8));
                emitter.leave_sub(Item::UNDEF, 0)
            };
            if !has_had_one {
                return give_nothing(self);
            }
            let otherwise = self.attempt(give_nothing)?;
            self.resume(otherwise);
        }
        self.guard_bare_frame(1);
        if self.op.is(OpCode::Return) {
            self.guard(equal(self.last_mark(), self.height_of(self.stack_address(0))));
        }
        self.return_one()
    }
}
