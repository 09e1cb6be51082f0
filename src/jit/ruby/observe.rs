//! Records what one of Ruby's instructions is about to work on. It changes nothing.

use crate::optree::Body;
use smallvec::SmallVec;

use crate::jit::feedback::{Events, Feedback, Input, Profile, Seen, Traits, inputs};
use crate::jit::kinds::Kinds;
use crate::jit::layout::address_of;
use crate::machine::Machine;
use crate::machine::ruby::{Activation, Role};
use crate::optree::instruction::ruby::{Operation, Operator};
use crate::optree::ruby::{BlockArgument, Callee, LINK_SLOT, SELF_SLOT, Scope};
use crate::optree::{Instruction, OpRef, Operand};
use crate::pp::ruby::collections;
use crate::runtime::ruby::arithmetic::simply_equal;
use crate::value::Value;
use crate::value::ruby::{FieldCache, Module};

/// A site that has seen more is left to the interpreter's caches.
const MOST_TARGETS: usize = 4;

/// Where a call has gone, or which counted loops a block has ended in.
#[derive(Clone, Default)]
pub struct Targets {
    pub methods: Vec<Target>,
    /// Their `yield`s, which are the library's and so are never freed.
    pub loops: Vec<OpRef>,
}

/// A method may be gone before this is compiled, so nothing here is looked into again. The guard on the serial then fails.
#[derive(Clone)]
pub struct Target {
    pub receiver: Kinds,
    /// The class of a receiver that is neither an object nor a module.
    pub core_class: Option<Module>,
    pub serial: u64,
    pub action: Action,
}

#[derive(Clone)]
pub enum Action {
    Enter(Method),
    Read(Seen),
    Write(Seen, &'static FieldCache),
}

#[derive(Clone, Copy)]
pub struct Method {
    pub activation: Activation,
    /// The address of its body.
    pub body: usize,
    pub slot_count: u32,
    pub frame_size: u32,
    pub block_slot: Option<u32>,
}

/// Returns the body of the method that it is about to call, if any.
pub fn observe(vm: &Machine, op: OpRef, profile: &mut Profile) -> Option<&'static Body> {
    if let Instruction::Generic(_) = op.instruction() {
        return None;
    }
    let (reads, writes) = op.instruction().operands();
    reads.iter().chain(&writes).for_each(|operand| note_links(vm, operand, &mut profile.links));
    let feedback = profile.entry(op);
    let values: SmallVec<[&Value; 4]> = inputs(op)
        .iter()
        .enumerate()
        .map(|(index, input)| note_operand(vm, feedback.input_mut(index), input))
        .collect();
    for (index, operand) in writes.into_iter().filter(|target| !target.is_stack()).enumerate() {
        note_operand(vm, feedback.overwritten_mut(index), &Input { operand, depth: 0 });
    }
    if feedback.inputs.iter().any(|seen| seen.has(Traits::ABSENT)) {
        feedback.events |= Events::IRREGULAR;
    }
    match op.instruction() {
        Instruction::Operator(operation) | Instruction::TestOperator(operation) => {
            note_operator(vm, feedback, operation, &values)
        }
        Instruction::GetConstant(site) => _ = feedback.found.note_content(&site.value.borrow()),
        Instruction::Send(_) => match note_target(vm, op, feedback, values[0]) {
            Some(Callee::Simple(scope, _)) => return Some(&scope.body),
            Some(_) => {}
            None => feedback.note(Events::IRREGULAR),
        },
        Instruction::LeaveScope(_) | Instruction::LeaveBlock(_) => _ = note_leaving(vm, feedback),
        _ => {}
    }
    None
}

fn note_links(vm: &Machine, operand: &Operand, links: &mut Vec<Kinds>) {
    let Operand::Outer { level, .. } = *operand else { return };
    links.resize(links.len().max(level.into()), Kinds::empty());
    for (level, kinds) in (0..level).zip(links) {
        *kinds |= Kinds::of(if level == 0 { vm.stack.local(LINK_SLOT) } else { vm.stack.outer(level, LINK_SLOT) });
    }
}

fn note_operand<'a>(vm: &'a Machine, seen: &mut Seen, input: &Input) -> &'a Value {
    let value = match input.operand {
        Operand::Stack => vm.stack.peek(input.depth),
        Operand::Local { slot, .. } => vm.stack.local(slot),
        Operand::Outer { level, slot } => vm.stack.outer(level, slot),
        Operand::Field(field) => return note_field(vm, seen, vm.stack.local(SELF_SLOT), field),
        Operand::Constant(value) | Operand::Literal(value) => value,
        Operand::Captured { .. } | Operand::Global(_) | Operand::Argument(_) => Value::UNDEF,
    };
    seen.note_content(value)
}

fn note_field<'a>(vm: &'a Machine, seen: &mut Seen, receiver: &'a Value, field: &FieldCache) -> &'a Value {
    let found = || {
        let Value::Object(object) = receiver else { return None };
        field.know(object);
        let shape = (address_of(object.shape.get()), object.shape.get().index_of(field.name)?);
        field.peek(vm, receiver).map(|value| (shape, value))
    };
    let Some((shape, value)) =
        found().filter(|(shape, _)| seen.shapes.len() < MOST_TARGETS || seen.shapes.contains(shape))
    else {
        seen.traits |= Traits::ABSENT;
        return Value::UNDEF;
    };
    seen.shapes.extend((!seen.shapes.contains(&shape)).then_some(shape));
    seen.note_content(value)
}

fn note_operator(vm: &Machine, feedback: &mut Feedback, operation: &Operation, values: &[&Value]) {
    let is_regular = match (operation.operator, values) {
        (Operator::Element | Operator::Store, &[Value::ArrayRef(array), &Value::Int(index), ..]) => {
            let elements = array.elements();
            let found = elements.at(if index < 0 { index + elements.count() as i64 } else { index } as usize);
            feedback.found.traits.set(Traits::ABSENT, feedback.found.has(Traits::ABSENT) || found.is_none());
            feedback.found.note_content(found.unwrap_or(&Value::Missing));
            found.is_some() || operation.operator == Operator::Element
        }
        (Operator::Element, [Value::Map(map), key]) => {
            collections::entry(vm, map, key).map(|found| feedback.found.note_content(found)).is_some()
        }
        (Operator::Store, [Value::Map(map), key, _]) => {
            let position = map.locate_simple(key).and_then(|(_, position)| position);
            position.map(|position| _ = feedback.found.note_content(&map.value_at(position))).is_some()
        }
        (_, [Value::Int(_), Value::Int(_)]) => return feedback.note(Events::TWO_INTEGERS),
        (_, [Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)]) => {
            return feedback.note(Events::SOME_FLOAT);
        }
        (Operator::Equal | Operator::NotEqual | Operator::CaseEqual, [left, right]) => {
            simply_equal(left, right).is_some()
        }
        (Operator::Length | Operator::Size | Operator::IsEmpty, [collection]) => {
            collections::length_of(collection).is_some()
        }
        _ => true,
    };
    if !is_regular {
        feedback.note(Events::IRREGULAR);
    }
}

fn note_target(vm: &Machine, op: OpRef, feedback: &mut Feedback, receiver: &Value) -> Option<Callee> {
    let (site, class) = (op.call_site()?, vm.ruby_side.state?.plain_class_of(receiver)?);
    let (serial, count, methods) = (class.serial.get(), site.plain_count()?, &mut feedback.targets.methods);
    let method = |scope: &'static Scope, context, role| {
        let (slot_count, frame_size, block_slot) =
            (scope.body.slot_count.get(), scope.frame_size.get(), scope.block_slot);
        let (activation, body) = (Activation::new(scope, context, role), address_of(&scope.body));
        let is_ready =
            frame_size != Scope::UNPREPARED && scope.signature.exact == count && site.block != BlockArgument::Passed;
        is_ready.then_some(Action::Enter(Method { activation, body, slot_count, frame_size, block_slot }))
    };
    let action = match (site.cached(serial), receiver) {
        (Callee::Simple(scope, context), _) => method(scope, context, Role::Ordinary)?,
        (Callee::Constructor(scope, context), Value::Module(_)) => method(scope, context, Role::Constructor)?,
        (Callee::Reader(_), Value::Object(_)) => Action::Read(Seen::default()),
        (Callee::Writer(field), Value::Object(_)) => Action::Write(Seen::default(), field),
        _ => return None,
    };
    if !methods.iter().any(|target| target.serial == serial && target.receiver == Kinds::of(receiver)) {
        let core_class = (!matches!(receiver, Value::Object(_) | Value::Module(_))).then_some(class);
        methods.extend((methods.len() < MOST_TARGETS).then_some(Target {
            receiver: Kinds::of(receiver),
            core_class,
            serial,
            action,
        }));
    }
    let target = methods.iter_mut().find(|target| target.serial == serial && target.receiver == Kinds::of(receiver))?;
    if let (Action::Read(seen) | Action::Write(seen, _), Callee::Reader(field) | Callee::Writer(field)) =
        (&mut target.action, site.cached(serial))
    {
        note_field(vm, seen, receiver, field);
    }
    Some(site.cached(serial))
}

fn note_leaving(vm: &Machine, feedback: &mut Feedback) -> Option<()> {
    let [.., looping, frame] = vm.frames() else { return None };
    let activation = frame.activation?;
    if activation.is_moved {
        feedback.note(Events::IRREGULAR);
    }
    feedback.note_cleared(vm, 1..activation.scope.body.slot_count.get().min(crate::jit::emit::frames::MOST_LOCALS));
    let (Instruction::CountedYield(counted), false) = (frame.call.instruction(), looping.activation?.is_moved) else {
        return None;
    };
    let loops = &mut feedback.targets.loops;
    if loops.len() < MOST_TARGETS && !loops.iter().any(|known| std::ptr::eq(*known, frame.call)) {
        loops.push(frame.call);
    }
    let local = |slot| vm.stack.slot_at(looping.base as usize, slot);
    if let (Value::ArrayRef(array), &Value::Int(index)) = (local(counted.limit), local(counted.counter)) {
        feedback.found.note_content(array.elements().at(index as usize)?);
        feedback.note(Events::OVER_ARRAY);
    }
    Some(())
}
