//! Calls of methods, returns, and blocks that go round their counted loop without leaving native code.
//!
//! The caller pushes the frame and makes its locals. The callee releases them all but `self`, which the caller takes.

use super::observe::{Action, Method, Target};
use super::operators::{UNUSUAL, append};
use crate::jit::emit::frames::MOST_LOCALS;
use crate::jit::emit::inlining::{Coverage, InlinedFrame};
use crate::jit::emit::ir::{IntCC, Word, compare, equal};
use crate::jit::emit::values::{Borrowed, Item, helper};
use crate::jit::emit::{Absence, Emitter, Place, Purpose, Variable};
use crate::jit::feedback::{Events, Seen};
use crate::jit::kinds::Kinds;
use crate::jit::layout::NATIVE_START;
use crate::jit::layout::{SERIAL, VALUE, address_of, frame};
use crate::machine::ruby::Role;
use crate::machine::{Frame, FrameKind};
use crate::optree::instruction::ruby::{CountedLoop, Results, Yields};
use crate::optree::ruby::{BlockArgument, LINK_SLOT};
use crate::optree::{Instruction, OpRef, Operand};
use crate::runtime::ruby::{Signature, State};
use crate::value::{Marks, Value};

extern "C" fn new_object(state: &State, class: Borrowed) -> Value {
    if let Value::Module(class) = *class { state.new_object(class).into() } else { Value::Undef }
}

impl Emitter<'_> {
    pub(super) fn send(&mut self) -> Option<()> {
        let targets = &self.feedback.targets.methods;
        let receiver = self.input(0, Kinds::DIRECT)?;
        let is_known = |target: &&Target| self.state.classes.contains(&(receiver.payload, target.serial));
        let targets = targets.iter().find(is_known).map_or(&targets[..], std::slice::from_ref);
        let (last, others) = targets.split_last()?;
        let argument = if targets.iter().any(|target| matches!(target.action, Action::Write(..))) {
            self.input(1, Kinds::DIRECT)?
        } else {
            Item::UNDEF
        };
        if argument.kinds.intersects(Kinds::CONTAINER) {
            self.own_stack();
        }
        for target in others {
            let otherwise = self.attempt(|emitter| emitter.send_to(target, receiver, argument))?;
            self.resume(otherwise);
        }
        self.send_to(last, receiver, argument)
    }

    fn send_to(&mut self, target: &Target, receiver: Item, argument: Item) -> Option<()> {
        let receiver = self.narrow(receiver, target.receiver);
        self.guard_class(target, receiver.payload)?;
        match &target.action {
            Action::Enter(method) => {
                let coverage = self.inline_method(method, receiver);
                if self.suffices(coverage) {
                    self.fail();
                    return Some(());
                }
                self.enter(method, receiver)
            }
            Action::Read(seen) => {
                let (place, expected) =
                    (self.field_of(receiver.payload, seen, Purpose::Read)?, self.expected(seen, Kinds::DIRECT)?);
                let value = self.read(place, expected);
                self.deliver(None, value)
            }
            Action::Write(seen, field) => self.write_field(receiver.payload, seen, field, argument),
        }
    }

    fn guard_class(&mut self, target: &Target, receiver: Word) -> Option<()> {
        if self.state.classes.contains(&(receiver, target.serial)) {
            return Some(());
        }
        let class_of = |object: Word| self.ir.load(object.at(self.layout.object_class));
        let serial = match (target.core_class, target.receiver) {
            (Some(class), _) => Word::address_of(&class.serial).at(0),
            (None, Kinds::OBJECT) => class_of(receiver).at(SERIAL),
            (None, _) => {
                let sample = self.subject.state?.core.object;
                let object = (address_of(sample.object()) - address_of(&*sample)) as i32;
                class_of(self.ir.load(receiver.at(object))).at(SERIAL)
            }
        };
        if target.receiver.is_within(Kinds::ARRAY | Kinds::TEXT | Kinds::MAP) {
            self.guard(self.lacks(receiver, Marks::SHADOWED));
        }
        self.guard(equal(self.ir.load(serial), target.serial));
        // Only an object is known by its payload alone.
        self.state.classes.extend((target.receiver == Kinds::OBJECT).then_some((receiver, target.serial)));
        Some(())
    }

    fn inline_method(&mut self, method: &Method, receiver: Item) -> Coverage {
        let Some(site) = self.op.call_site().filter(|site| site.block == BlockArgument::None) else {
            return Coverage::Nothing;
        };
        let callee = self.callees().find(|callee| address_of(callee.body) == method.body);
        let (Some(callee), Role::Ordinary) = (callee, method.activation.role) else { return Coverage::Nothing };
        let enter = |emitter: &mut Self| {
            emitter.guard_body(method.body.into(), callee);
            let arguments = (1..=site.argument_count as usize).map(|index| emitter.input(index, Kinds::DIRECT));
            Some((InlinedFrame::default(), [Some(receiver)].into_iter().chain(arguments).collect::<Option<_>>()?))
        };
        self.inline(callee, enter, |emitter, result| _ = emitter.deliver(None, result))
    }

    fn enter(&mut self, method: &Method, receiver: Item) -> Option<()> {
        let (site, is_constructor) = (self.op.call_site()?, method.activation.role == Role::Constructor);
        if method.slot_count > MOST_LOCALS || self.is_inlining() {
            return None;
        }
        let start = self.ir.load(Word::from(method.body).at(NATIVE_START));
        let frame_count = self.guard_call(start);
        self.guard(self.has_room_to(self.ir.locate(self.stack_address(-2 - method.frame_size as i32))));

        if !self.operand(0).is_stack() {
            self.push(receiver);
        }
        self.flush();
        let first = self.stack_address(site.argument_count as i32);
        if is_constructor {
            self.prepare_to_allocate();
            let object = self.ir.call(
                helper!(new_object),
                &[Word::address_of(self.subject.state?), receiver.tag, receiver.payload],
                2,
            );
            self.store_item(first, Item::returned(Kinds::OBJECT, &object));
        }
        for slot in site.argument_count + 1..method.slot_count {
            let value = match site.block {
                BlockArgument::Literal(index) if method.block_slot == Some(slot) => self.lent_block(frame_count, index),
                _ => Item::UNDEF,
            };
            self.store_item(first.plus(slot as i32 * VALUE), value);
        }
        let template = Frame { kind: FrameKind::Sub, activation: Some(method.activation), ..Frame::outermost(self.op) };
        let frame = self.push_frame(frame_count, template);
        self.ir.store32(frame.at(frame::BASE), self.height_of(first));
        self.ir.store(self.vm.at(self.layout.stack_base), self.ir.locate(first));
        self.ir.store(self.vm.at(self.layout.stack_top), self.ir.locate(first.plus(method.slot_count as i32 * VALUE)));

        let returned = self.call_native(start, frame_count);
        let own_start = self.pop_frame(&returned);
        let first = self.load_item(own_start.at(0), Kinds::ANY);
        let own_base = self.locals_from(first, own_start);
        self.continue_in_caller(self.ir.load(self.vm.at(self.layout.stack_top)), own_base);
        let receiver = self.pop_as(if is_constructor { Kinds::OBJECT } else { receiver.kinds });
        let (result, unwanted) = if is_constructor { (receiver, returned.result) } else { (returned.result, receiver) };
        self.release(unwanted);
        if self.is_wanted() {
            self.push(result)
        } else {
            self.release(result)
        }
        self.proceed();
        Some(())
    }

    /// The block with this index among those of the running frame.
    fn lent_block(&self, frame_count: Word, index: u32) -> Item {
        use crate::value::ruby::LentBlock;
        let [frame_shift, index_shift] =
            [std::mem::offset_of!(LentBlock, frame), std::mem::offset_of!(LentBlock, index)].map(|at| 8 * at);
        Item::of(
            Kinds::BLOCK,
            self.ir.or(self.ir.shift_left(self.ir.add(frame_count, -1), frame_shift), u64::from(index) << index_shift),
        )
    }

    /// The locals of a frame that starts at `start` on the stack, and has `first` there.
    fn locals_from(&self, first: Item, start: Word) -> Word {
        let moved = || [self.locals_behind(first.known_as(Kinds::ENVIRONMENT))].into_iter().collect();
        self.ir.when(self.is(first, Kinds::ENVIRONMENT), crate::jit::emit::ir::Heat::Cold, &[start], moved)[0]
    }

    pub(super) fn leave_scope(&mut self) -> Option<()> {
        let count = Some(self.subject.body.slot_count.get()).filter(|count| *count <= MOST_LOCALS)?;
        let result = self.input(0, Kinds::DIRECT)?;
        self.guard_bare_frame(self.taken());
        let locals = self.clearable(1..count);
        for call in &self.feedback.targets.loops {
            if let Some(counted) = self.can_step(call) {
                let otherwise = self.attempt(|emitter| emitter.step(call, counted, result, &locals[1..]))?;
                self.resume(otherwise);
            }
        }
        let result = self.consume_inputs(result);
        let result = self.own(result);
        self.release_locals(&locals);
        self.give_result(result, 1);
        Some(())
    }

    /// The loop of `call`, if this block takes what it yields as it is.
    fn can_step(&self, call: OpRef) -> Option<&'static CountedLoop> {
        let (Instruction::CountedYield(counted), Instruction::LeaveBlock(_)) =
            (call.instruction(), self.op.instruction())
        else {
            return None;
        };
        let signature = &self.subject.scope?.signature;
        let takes_as_it_is = match counted.yields {
            Yields::Counter => true,
            Yields::Element => !signature.spreads,
            Yields::ElementAndCounter => !signature.gathers,
        };
        (takes_as_it_is && signature.exact != Signature::INEXACT).then_some(counted)
    }

    /// Takes the loop's next item, and starts the block again in the same frame. `locals` are those after the link.
    fn step(&mut self, call: OpRef, counted: &'static CountedLoop, result: Item, locals: &[Variable]) -> Option<()> {
        let frame = self.frame();
        self.guard(equal(self.ir.load(frame.at(frame::CALL)), Word::address_of(call)));
        self.guard(equal(self.ir.load8(frame.at(frame::ROLE)), Role::Ordinary as u8));
        self.guard(equal(self.ir.load8(frame.at(frame::KIND)), FrameKind::Sub as u8));
        self.guard(self.no_signal_is_pending());
        // If the loop's locals have moved, their old slots are undefined, and fail these guards.
        let looping = self.address_at_height(self.ir.load32(frame.at(frame::BASE - frame::SIZE)));
        let local = |slot: u32| Place::from(looping.at(slot as i32 * VALUE));
        self.check(local(counted.block.local_slot()?), Kinds::ANY - Kinds::SYMBOL);
        let counter = self.read(local(counted.counter), Kinds::INT).payload;
        let (counter, element) = self.next_item(counted, counter, local(counted.limit))?;
        match counted.results {
            Results::Ignored => {}
            Results::IgnoredIf(truth) => {
                let is_falsy = self.is(result, Kinds::UNDEF | Kinds::FALSE);
                self.guard(if truth { !is_falsy } else { is_falsy });
            }
            Results::AppendedTo(slot) => {
                const HELD_AS: &Operand = &Operand::Local { slot: 0, name: None };
                let results = self.read(local(slot), Kinds::ARRAY).payload;
                self.call_for_word(helper!(append), &[results, result.tag, result.payload, Word::address_of(HELD_AS)]);
            }
        }

        let arguments = match counted.yields {
            Yields::Counter => vec![counter],
            Yields::Element => vec![element],
            Yields::ElementAndCounter => vec![element, counter],
        };
        let arguments: Vec<Item> =
            arguments.into_iter().take(self.subject.scope?.signature.exact).map(|it| self.own(it)).collect();
        if let Some(slot) = counted.item {
            let kinds = if element.kinds.is_within(Kinds::OWNS_NOTHING) { Kinds::ANY } else { Kinds::DIRECT };
            let old = self.replace(Variable { place: local(slot), kinds }, element);
            self.release(old);
        }
        self.write(local(counted.counter), Kinds::INT, counter);
        self.discard(self.taken());
        self.release_locals(locals);
        for (index, slot) in (LINK_SLOT + 1..self.subject.body.slot_count.get()).enumerate() {
            self.write(self.local(slot), locals[index].kinds, arguments.get(index).copied().unwrap_or(Item::UNDEF));
        }
        self.goto(self.subject.body.start.get());
        Some(())
    }

    /// The next value of the counter and the element there, and a guard that the loop goes on.
    fn next_item(&mut self, counted: &CountedLoop, counter: Word, limit: Place) -> Option<(Item, Item)> {
        let next = Item::of(Kinds::INT, self.ir.add(counter, 1));
        if counted.yields == Yields::Counter && !self.feedback.has(Events::OVER_ARRAY) {
            let limit = self.read(limit, Kinds::INT).payload;
            self.guard(compare(IntCC::SignedLessThan, counter, limit));
            if !counted.is_inclusive {
                self.guard(!equal(next.payload, limit));
            }
            return Some((next, Item::UNDEF));
        }
        let array = self.read(limit, Kinds::ARRAY).payload;
        let elements = self.elements(array, UNUSUAL);
        let place = self.element_at(elements, next.payload, &Seen::default(), Absence::Guarded);
        let expected = self.expected(&self.feedback.found, Kinds::DIRECT)?;
        Some((next, self.read(place, expected)))
    }
}
