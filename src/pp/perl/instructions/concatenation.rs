//! Joining strings and numbers in one pass. A guard that declines goes to `other`, having changed nothing.

use super::generic;
use super::operands::{Any, Mode, Stack, by_mode, can_deliver, deliver, discard_operands};
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::Concat;
use crate::optree::instruction::perl::ConcatMode;
use crate::optree::{Concatenation, OpRef, Operand};
use crate::runtime::limits;
use crate::runtime::peek;
use crate::runtime::perl::convert::append_simple;
use crate::value::{Str, Value};

pub fn function_for(Concat { only, target, mode, .. }: &Concat) -> Pp {
    by_mode!(only.unwrap_or(Operand::Stack), [Stack], Source => match mode {
        ConcatMode::New => by_mode!(target, [Stack, Local], Target => concatenate::<Source, Target>),
        ConcatMode::Append => by_mode!(target, [Local], Target => append::<Source, Target>),
        ConcatMode::AppendToPlace => append_to_place,
        ConcatMode::Extend | ConcatMode::ExtendPlace => extend,
    })
}

/// The constant text, and the operands between it: the one inside the instruction, or else those on the stack.
#[inline(always)]
fn parts<Source: Mode>(vm: &Machine, op: OpRef) -> Option<(&'static Concatenation, &[Value])> {
    let Concat { layout, only, .. } = op.fields()?;
    let operands = match only {
        Some(only) if Source::taken(only) == 0 => std::slice::from_ref(Source::read(vm, only, 0)),
        _ => vm.stack.top(layout.segments.len() - 1),
    };
    Some((layout, operands))
}

/// About how many bytes `operands` come to, if they are all strings and numbers.
#[inline(always)]
fn size_of_all(vm: &Machine, operands: &[Value]) -> Option<usize> {
    operands.iter().try_fold(0, |size, operand| match vm.through(operand) {
        Value::Str(text) => Some(size + text.len()),
        Value::Int(0..1_000_000) => Some(size + 6),
        Value::Int(_) | Value::Float(_) | Value::Unsigned(_) => Some(size + 20),
        _ => None,
    })
}

/// Appends an operand that [`size_of_all`] has accepted.
#[inline(always)]
fn write_operand(out: &mut Str, operand: &Value) {
    match operand {
        Value::Str(text) => out.push_stored(text.bytes(), text.is_wide()),
        number => _ = append_simple(out, number),
    }
}

#[inline(never)]
fn write(vm: &Machine, segments: &[Option<Str>], operands: &[Value], out: &mut Str) {
    let mut operands = operands.iter();
    for segment in segments {
        if let Some(segment) = segment {
            out.push_stored(segment.bytes(), segment.is_wide());
        }
        if let Some(operand) = operands.next() {
            write_operand(out, vm.through(operand));
        }
    }
}

/// `( operands? -- string? )`
fn concatenate<Source: Mode, Target: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let Concat { target, .. } = op.fields()?;
    if can_deliver::<Target>(vm, target)
        && let Some((layout, operands)) = parts::<Source>(vm, op)
        && let Some(size) = size_of_all(vm, operands)
    {
        let mut joined = Str::with_capacity(layout.length + size);
        write(vm, &layout.segments, operands, &mut joined);
        discard_operands(vm, op.arity());
        return deliver::<Target>(vm, op, target, joined.into());
    }
    op.other.get()
}

/// `( operands? -- )`
fn append<Source: Mode, Target: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    append_to::<Source>(vm, op, |vm| Target::variable(vm, &op.fields::<Concat>()?.target))
}

/// `( variable operands -- )`
fn append_to_place(vm: &mut Machine, op: OpRef) -> Next {
    append_to::<Stack>(vm, op, |vm| variable_at(vm, op.arity() - 1))
}

/// The content of the plain variable that is `depth` places below the top of the stack.
#[inline(always)]
fn variable_at(vm: &mut Machine, depth: usize) -> Option<&mut Value> {
    if let Value::Slot(height) = *vm.stack.peek(depth) {
        return peek::content_mut(vm, |vm| vm.stack.all_mut().get_mut(height));
    }
    peek::found_scalar_mut(vm, |vm| if let Value::Alias(cell) = vm.stack.peek(depth) { Some(cell) } else { None })
}

/// `( operands variable? -- )`: an assignment such as `$text = "$text more"`, which appends in place if the first
/// operand turns out to be the variable's own string.
fn extend(vm: &mut Machine, op: OpRef) -> Next {
    fn variable(vm: &mut Machine, op: OpRef) -> Option<&mut Value> {
        let Concat { mode, target, .. } = op.fields()?;
        if *mode == ConcatMode::ExtendPlace { variable_at(vm, 0) } else { Any::variable(vm, target) }
    }
    let (Concat { layout: Concatenation { segments, .. }, mode, .. }, depth) = (op.fields()?, op.arity() - 1);
    let later =
        |vm: &Machine| vm.stack.height() - depth..vm.stack.height() - usize::from(*mode == ConcatMode::ExtendPlace);
    // A later operand that came as a variable could be this one, which is about to give up its string.
    let are_plain = vm.stack.all()[later(vm)]
        .iter()
        .all(|operand| matches!(operand, Value::Str(_) | Value::Int(_) | Value::Float(_)));
    let (Value::Str(first), true, [None, segments @ ..]) = (vm.through(vm.stack.peek(depth)), are_plain, &segments[..])
    else {
        return op.other.get();
    };
    let mut text = first.clone();
    match variable(vm, op) {
        Some(old) if matches!(old, Value::Str(_)) || old.owns_nothing() => old.overwrite(Value::Undef),
        _ => return op.other.get(),
    }
    vm.stack.peek_mut(depth).overwrite(Value::Undef);
    write(vm, segments, &vm.stack.all()[later(vm)], &mut text);
    variable(vm, op)?.overwrite_plain(text.into());
    discard_operands(vm, op.arity());
    op.next.get()
}

#[inline(always)]
fn append_to<Source: Mode>(vm: &mut Machine, op: OpRef, variable: impl Fn(&mut Machine) -> Option<&mut Value>) -> Next {
    // While its string is out, the variable is undefined, so an operand that is the variable itself declines.
    let Some(mut content) = variable(vm).filter(|old| matches!(old, Value::Str(_) | Value::Undef)).map(Value::take)
    else {
        return op.other.get();
    };
    let parts = parts::<Source>(vm, op).filter(|(_, operands)| size_of_all(vm, operands).is_some());
    if let Some((layout, operands)) = parts {
        let mut text = if let Value::Str(text) = content { text } else { Str::with_capacity(16) };
        write(vm, &layout.segments, operands, &mut text);
        content = text.into();
    }
    let is_done = parts.is_some();
    variable(vm).into_iter().zip([content]).for_each(|(variable, content)| variable.overwrite_plain(content));
    if !is_done {
        return op.other.get();
    }
    discard_operands(vm, op.arity());
    op.next.get()
}

/// `join`, when it is given only strings and numbers.
pub fn join(vm: &mut Machine, op: OpRef) -> Next {
    let count = vm.stack.height() - vm.marks.last().copied().unwrap_or_default();
    let Some(text) = joined(vm, vm.stack.top(count)) else { return generic(vm, op) };
    vm.marks.pop();
    discard_operands(vm, count);
    vm.stack.push_in_room(text.into());
    op.next.get()
}

#[inline(always)]
fn joined(vm: &Machine, operands: &[Value]) -> Option<Str> {
    let [separator, first, rest @ ..] = operands else { return None };
    let Value::Str(separator) = vm.through(separator) else { return None };
    let size = size_of_all(vm, &operands[1..])? + rest.len() * separator.len();
    let mut joined = Str::with_capacity(Some(size).filter(|size| *size < limits::ALLOCATION)?);
    append_simple(&mut joined, vm.through(first));
    for item in rest {
        joined.push_stored(separator.bytes(), separator.is_wide());
        write_operand(&mut joined, vm.through(item));
    }
    Some(joined)
}
