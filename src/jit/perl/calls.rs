//! Calls and returns.
//!
//! The caller pushes the frame, and the callee makes its own locals, so a call needs to know nothing of the sub that it
//! finds. The callee releases those locals, and the caller pops the frame and the arguments.

use crate::jit::emit::frames::Return;
use crate::jit::emit::ir::{Condition, Heat, Word, below, equal};
use crate::jit::emit::values::{Borrowed, Item, helper};
use crate::jit::emit::{Emitter, Place, Storage};
use crate::jit::feedback::{Events, Seen, Traits};
use crate::jit::kinds::Kinds;
use crate::jit::layout::{NATIVE_START, VALUE, frame, header};
use crate::machine::{Arguments, DEEP_RECURSION, Frame, FrameKind, Machine, accessor_of};
use crate::optree::instruction::perl::Callee;
use crate::optree::{Arity, Instruction, OpCode, OpRef, Operand};
use crate::pp::perl::instructions::calls;
use crate::runtime::Want;
use crate::value::Value;

/// A frame with more is made by a helper, and left by the interpreter.
pub const MOST_LOCALS: usize = 48;

extern "C" fn make_locals(vm: &mut Machine, count: usize, room: usize) {
    vm.stack.reserve(count + room);
    vm.stack.extend(std::iter::repeat_n(Value::Undef, count));
}

extern "C" fn drop_arguments(vm: &mut Machine, bottom: usize) {
    vm.stack.truncate(bottom);
}

/// The address of the method that the call site has found before for this invocant, which the site keeps alive.
extern "C" fn known_method(vm: &Machine, op: OpRef, invocant: &Value) -> usize {
    calls::known_method(vm, op, Some(invocant)).map_or(0, |code| code.header().address())
}

extern "C" fn read_accessor(vm: &Machine, op: OpRef, invocant: Borrowed) -> Value {
    let accessor = calls::known_method(vm, op, Some(&invocant)).as_ref().and_then(accessor_of);
    accessor.and_then(|accessor| calls::read_field(&invocant, accessor)).unwrap_or(Value::Missing)
}

impl Emitter<'_> {
    /// The start of the entry for native callers.
    pub(in crate::jit) fn make_locals(&mut self, room: usize) {
        let (count, top) =
            (self.subject.body.slot_count.get() as usize, self.ir.load(self.vm.at(self.layout.stack_top)));
        let ((done, _), (by_helper, _)) = (self.ir.new_block(0), self.ir.new_block(0));
        let fits = self.has_room_to(self.ir.add(top, (count + room) * VALUE as usize));
        self.ir.unless(if count <= MOST_LOCALS { fits } else { Condition::Known(false) }, by_helper, &[], Heat::Hot);
        (0..count.min(MOST_LOCALS) as i32).for_each(|slot| self.store_item(top.at(slot * VALUE), Item::UNDEF));
        self.ir.store(self.vm.at(self.layout.stack_top), self.ir.add(top, count * VALUE as usize));
        self.ir.jump(done, &[]);
        self.ir.switch_to(by_helper, Heat::Cold);
        self.ir.call(helper!(make_locals), &[self.vm, count.into(), room.into()], 0);
        self.ir.jump(done, &[]);
        self.ir.switch_to(done, Heat::Hot);
    }

    /// The arguments, and a guard that they are still on the stack.
    fn window(&mut self) -> Storage {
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
        self.guard(below(self.ir.sub(count, arity.required), arity.optional + 1));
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

    pub(super) fn shift_argument(&mut self, target: Operand) -> Option<()> {
        let (target, window) = (self.target(target)?, self.window());
        self.guard(!equal(window.extent, 0));
        let (value, first) = (self.input(0, Kinds::DIRECT)?, self.frame().at(frame::FIRST_ARGUMENT));
        self.ir.store32(first, self.ir.add(self.ir.load32(first), 1));
        self.state.window =
            Some(Storage { items: self.ir.add(window.items, VALUE), extent: self.ir.add(window.extent, -1) });
        self.deliver(target, value)
    }

    /// `callee` is absent if the sub is on top of the stack.
    pub(super) fn call(&mut self, callee: Option<Callee>) -> Option<()> {
        if self.feedback.has(Events::ACCESSOR) && !self.feedback.has(Events::FRAME) {
            return self.call_accessor();
        }
        let count = matches!(self.op.instruction(), Instruction::Call(_)).then(|| self.op.arity());
        self.write_back();
        let code = self.find_callee(callee, count)?;
        self.guard(equal(self.ir.load(code.at(self.layout.code_definition)), self.layout.compiled_tag));
        let depth = self.ir.load32(code.at(self.layout.code_depth));
        self.guard(!equal(depth, DEEP_RECURSION - 1));
        let start = self.ir.load(self.ir.load(code.at(self.layout.code_body)).at(NATIVE_START));
        let frame_count = self.guard_call(start);

        self.own(Item::of(Kinds::CODE, code));
        self.ir.store32(code.at(self.layout.code_depth), self.ir.add(depth, 1));
        self.discard(usize::from(callee.is_none()));
        let base = self.push_perl_frame(frame_count, code, count);
        let returned = self.call_native(start, frame_count);
        self.pop_perl_frame(&returned, base, count);
        Some(())
    }

    fn call_accessor(&mut self) -> Option<()> {
        let invocant = self.input(0, Kinds::DIRECT)?;
        let field = self.call_for_value(
            helper!(read_accessor),
            &[self.vm, Word::address_of(self.op), invocant.tag, invocant.payload],
            Kinds::DIRECT,
        );
        self.discard(1);
        self.give_to_caller(field);
        Some(())
    }

    fn find_callee(&mut self, callee: Option<Callee>, count: Option<usize>) -> Option<Word> {
        let code = match callee {
            Some(Callee::Named(glob)) => self.glob_slot(glob, self.layout.slots_code),
            Some(Callee::Method(_)) => {
                let invocant = match count {
                    Some(count) => self.ir.locate(self.stack_address(count as i32 - 1)),
                    None => self.address_at_height(self.last_mark()),
                };
                self.guard(below(invocant, self.top()));
                self.ir.call(helper!(known_method), &[self.vm, Word::address_of(self.op), invocant], 1)[0]
            }
            Some(Callee::Variable(_)) | None => {
                let code = self.input(0, Kinds::CODE)?;
                self.guard_not_overloaded(code, &self.seen_input(0), self.layout.class_plain_dereference_at);
                return Some(code.payload);
            }
        };
        self.guard(!equal(code, 0));
        Some(code)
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
    fn give_to_caller(&mut self, result: Item) {
        if self.op.want() == Want::Caller {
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
        if !self.subject.is_sub || self.subject.body.label.is_lvalue || count as usize > MOST_LOCALS {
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
