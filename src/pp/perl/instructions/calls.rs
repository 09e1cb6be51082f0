//! Calls and returns that build no `@_`: the arguments stay on the stack, and the callee reads them there.

use super::operands::plain_hash;
use crate::machine::accessor_of;
use crate::optree::path::{Accessor, Aggregate};
use crate::runtime::peek;
use crate::runtime::perl::classes::Instance;
use crate::runtime::perl::convert;
use std::rc::Rc;

use super::generic;
use super::operands::{Any, Local, Mode, Stack, by_mode, can_deliver, deliver};
use crate::machine::{Arguments, FrameKind, Machine, Next, Pp};
use crate::optree::instruction::perl::{Callee, StoreList};
use crate::optree::{Access, Flags, Instruction, OpCode, OpRef, Operand};
use crate::pp::perl::{calls, variables};
use crate::runtime::native::{self, Items};
use crate::runtime::perl::deref;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{destruction, overload, signals};
use crate::runtime::{Flow, Want};
use crate::value::{Array, Code, Hash, Table, Value, released};

#[inline(always)]
fn has_fixed_count(op: OpRef) -> bool {
    matches!(op.instruction(), Instruction::Call(_))
}

pub fn call_for(op: OpRef, callee: &Callee) -> Pp {
    match (callee, has_fixed_count(op)) {
        (Callee::Method(_), true) if op.arity() == 1 => call_accessor,
        (Callee::Method(_), true) => call_method::<true>,
        (Callee::Method(_), false) => call_method::<false>,
        (_, true) => call::<true>,
        (_, false) => call::<false>,
    }
}

#[inline(always)]
fn bottom_of<const IS_FIXED: bool>(vm: &Machine, op: OpRef) -> usize {
    if IS_FIXED { vm.stack.height() - op.arity() } else { vm.marks.last().copied().unwrap_or_default() }
}

#[inline(always)]
fn start<const IS_FIXED: bool>(vm: &mut Machine, op: OpRef, code: Option<Code>) -> Next {
    let bottom = bottom_of::<IS_FIXED>(vm, op);
    let Some(code) = code else { return call_slow_path(vm, op) };
    if !IS_FIXED {
        vm.marks.pop();
    }
    if vm.can_enter_fast_path(&code) { vm.enter_fast_path(code, op, bottom) } else { invoke(vm, op, code, bottom) }
}

/// Calls a native sub, or one that has yet to be prepared.
#[inline(never)]
fn invoke(vm: &mut Machine, op: OpRef, code: Code, bottom: usize) -> Next {
    jump!(|vm: &mut Machine, op| Ok(vm.invoke(&code, bottom, vm.want(op), FrameKind::Sub)?.or(op.next.get())))(vm, op)
}

/// `( mark arguments sub -- results )`, when what has been computed is a plain reference to a sub.
pub fn call_computed(vm: &mut Machine, op: OpRef) -> Next {
    match vm.through(vm.stack.peek(0)) {
        Value::CodeRef(code) if !overload::may_redirect(code.header()) && !signals::are_pending() => {
            let code = code.clone();
            vm.stack.pop().discard();
            let bottom = vm.pop_mark();
            if vm.can_enter_fast_path(&code) {
                vm.enter_fast_path(code, op, bottom)
            } else {
                invoke(vm, op, code, bottom)
            }
        }
        _ => generic(vm, op),
    }
}

/// `( block array -- results )`
pub fn call_search(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (Instruction::CallSearch(glob), Value::ArrayRef(array)) = (op.instruction(), vm.stack.pop()) else {
        return Ok(());
    };
    if let (Some(search), true) = (native::search_in(glob), array.header().is_plain()) {
        let block = vm.stack.pop();
        return search(vm, &block, Items::Array(&array)).and_then(|result| vm.give_list(op, [result]));
    }
    let bottom = vm.stack.height() - 1;
    variables::push_elements(vm, &array, Access::Argument)?;
    let code = deref::code(vm, &Value::Glob(glob.clone()))?;
    let start = vm.invoke(&code, bottom, vm.want(op), FrameKind::Callback)?;
    vm.run(start)
}

/// `argcheck`, when a signature has been given a number of arguments that it accepts.
pub fn check_arguments(vm: &mut Machine, op: OpRef) -> Next {
    match (op.instruction(), vm.window()) {
        (Instruction::CheckArguments(arity), Some(window))
            if (arity.required..=arity.required + arity.optional).contains(&window.len()) =>
        {
            op.next.get()
        }
        _ => generic(vm, op),
    }
}

/// `( mark? arguments -- results )`
fn call<const IS_FIXED: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let code = if signals::are_pending() { None } else { plain_callee(vm, op.fields()?).cloned() };
    start::<IS_FIXED>(vm, op, code)
}

/// The sub that a name or a variable leads to, unless overloading may have a say.
#[inline(always)]
pub fn plain_callee<'a>(vm: &'a Machine, callee: &Callee) -> Option<&'a Code> {
    match callee {
        Callee::Named(glob) => peek::global_code(vm, glob),
        Callee::Variable(variable) => match Any::read(vm, variable, 0) {
            Value::Glob(glob) => peek::global_code(vm, glob),
            Value::CodeRef(code) if !overload::may_redirect(code.header()) => Some(code),
            _ => None,
        },
        Callee::Method(_) => None,
    }
}

/// `( mark? invocant arguments -- results )`
pub fn call_method<const IS_FIXED: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let code = known_method(vm, op, vm.stack.at(bottom_of::<IS_FIXED>(vm, op)));
    start::<IS_FIXED>(vm, op, code)
}

/// `( invocant -- results )`: a method call with no arguments, which needs no frame if it only reads a field.
fn call_accessor(vm: &mut Machine, op: OpRef) -> Next {
    let code = known_method(vm, op, Some(vm.stack.peek(0)));
    let field =
        code.as_ref().and_then(accessor_of).and_then(|accessor| read_field(vm, vm.through(vm.stack.peek(0)), accessor));
    let Some(field) = field else { return start::<true>(vm, op, code) };
    code.into_iter().for_each(|code| Value::CodeRef(code).discard_shared());
    vm.stack.pop().discard();
    if vm.want(op) == Want::Void {
        field.discard()
    } else {
        vm.stack.push_in_room(field)
    }
    vm.proceed(op.next.get())
}

#[inline(always)]
pub fn read_field(vm: &Machine, invocant: &Value, accessor: &Accessor) -> Option<Value> {
    let (key, hint, needs_truth) = match accessor {
        Accessor::Element { key, hint, needs_truth } => (*key, hint, *needs_truth),
        Accessor::Field { class, index } => {
            let instance = Instance::behind(vm, invocant).filter(|instance| instance.is_a(class))?;
            return Some(peek::content(vm, instance.fields.get(*index as usize)?))
                .filter(|field| field.is_direct())
                .cloned();
        }
    };
    let table = peek::table(vm, plain_hash(invocant)?)?;
    if !table.has_short_key_at(hint.get() as usize, key) {
        hint.set(table.position_of_text(key)? as u32);
    }
    let field = peek::content(vm, table.at(hint.get() as usize)?);
    let is_given = if needs_truth { convert::simple_truth(field) == Some(true) } else { field.is_direct() };
    is_given.then(|| field.clone())
}

/// The method that this call site has found before for the class of `invocant`.
#[inline(always)]
pub fn known_method(vm: &Machine, op: OpRef, invocant: Option<&Value>) -> Option<Code> {
    match (op.fields()?, invocant.map(|invocant| vm.through(invocant))) {
        _ if signals::are_pending() => None,
        (Callee::Method(call), Some(Value::Str(name))) => calls::cached_method(vm, call, |known| known.name == *name),
        (Callee::Method(call), Some(object)) => object.referent().and_then(|object| {
            object.with_class(|class| {
                calls::cached_method(vm, call, |known| class.is_some_and(|class| Rc::ptr_eq(known, class)))
            })
        }),
        _ => None,
    }
}

#[inline(never)]
fn call_slow_path(vm: &mut Machine, op: OpRef) -> Next {
    let callee = op.fields()?;
    jump!(|vm: &mut Machine, op: OpRef| {
        let bottom = if has_fixed_count(op) { vm.stack.height() - op.arity() } else { vm.pop_mark() };
        let callee = match *callee {
            Callee::Method(call) => calls::resolve(vm, call, bottom)?.into(),
            Callee::Named(glob) => Value::Glob(glob.clone()),
            Callee::Variable(variable) => vm.operand_place(&variable),
        };
        let callee = vm.fetch(callee)?;
        calls::call(vm, op, &callee, bottom)
    })(vm, op)
}

pub fn return_for(value: &Operand) -> Pp {
    by_mode!(value, [Stack, Local], Source => return_one::<Source>)
}

#[inline(always)]
fn can_return_fast_path(vm: &Machine) -> bool {
    matches!(vm.frame().kind, FrameKind::Sub | FrameKind::Callback) && !vm.has_saves(vm.frame_scope())
}

/// `( value? -- )`
fn return_one<Source: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::Return(operand) = op.instruction() else { return None };
    let source = Source::read(vm, operand, 0);
    if !source.is_direct() || !can_return_fast_path(vm) {
        return return_slow_path(vm, op, operand);
    }
    let result = if Source::taken(operand) == 1 { vm.stack.pop() } else { source.clone() };
    finish_call(vm, result)
}

/// Most returns free nothing and have nothing else to do, and so need no native frame.
#[inline(always)]
pub fn finish_call(vm: &mut Machine, mut result: Value) -> Next {
    let crate::machine::Frame { call, want, .. } = *vm.frame();
    if want == Want::Void && !result.is_last_owner() {
        std::mem::take(&mut result).discard_shared();
    }
    let can_give = if want == Want::Void { result.owns_nothing() } else { vm.stack.has_room(1) };
    if !can_give || !vm.pop_frame_fast_path() {
        vm.replaced.overwrite_plain(result);
        return finish_call_fallback(vm);
    }
    if want == Want::Void {
        std::mem::forget(result)
    } else {
        vm.stack.push_in_room(result)
    }
    call.next.get()
}

/// The result comes through the machine, and not as an argument, so that the call can be a jump.
#[inline(never)]
fn finish_call_fallback(vm: &mut Machine) -> Next {
    let result = vm.replaced.take();
    if vm.frame().is_repeated && !result.is_reference() && vm.rewind_frame() {
        vm.stack.push(result);
        return None;
    }
    finish(vm, |vm, want| if want == Want::Void { result.discard() } else { vm.stack.push(result) })
}

/// Leaves the frame, and has `give` push the results for the caller's context.
#[inline(always)]
fn finish(vm: &mut Machine, give: impl FnOnce(&mut Machine, Want)) -> Next {
    let crate::machine::Frame { call, bottom, release_floor, want, kind, .. } = *vm.frame();
    let scope = vm.frame_scope();
    vm.matches.leave(scope);
    vm.pop_frame();
    if released::length() > release_floor as usize
        && let Err(unwind) = destruction::drain(vm, release_floor as usize)
    {
        return if kind == FrameKind::Sub { vm.unwind(unwind) } else { vm.hand_to_native(unwind) };
    }
    vm.stack.truncate(bottom as usize);
    give(vm, want);
    if kind == FrameKind::Sub { call.next.get() } else { None }
}

#[inline(never)]
fn return_slow_path(vm: &mut Machine, op: OpRef, value: &Operand) -> Next {
    jump!(|vm: &mut Machine, _| -> Flow<Next> {
        if vm.frame().kind == FrameKind::Program {
            fail!(vm, "Can't return outside a subroutine");
        }
        let result = vm.operand_place(value);
        vm.stack.push(result);
        vm.leave(vm.stack.height() - 1)
    })(vm, op)
}

pub fn return_list_for(op: OpRef) -> Pp {
    if op.is(OpCode::Return) { return_list::<true> } else { return_list::<false> }
}

/// `return` and `leavesub`, when the list turns out to be plain values.
fn return_list<const IS_MARKED: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let start = if IS_MARKED { vm.marks.last().copied().unwrap_or_default() } else { vm.operand_base() };
    let is_assigned = vm.frame().call.has(Flags::ASSIGNED);
    let is_lvalue = || vm.frame().body().is_some_and(|body| body.label.is_lvalue);
    if is_assigned || !can_return_fast_path(vm) || vm.frame().call.access() != Access::Read && is_lvalue() {
        return generic(vm, op);
    }
    let (count, is_list) = (vm.stack.height() - start, vm.frame().want == Want::List);
    if count > 1 && !is_list || !vm.stack.settle_above(start) {
        return generic(vm, op);
    }
    if is_list && count != 1 {
        return finish_with_list(vm, start);
    }
    let result = if count == 1 { vm.stack.pop() } else { Value::Undef };
    finish_call(vm, result)
}

/// Returns the direct values above `start`.
#[inline(never)]
fn finish_with_list(vm: &mut Machine, start: usize) -> Next {
    let mut results = std::mem::take(&mut vm.spare_list);
    vm.stack.move_above(start, &mut results);
    finish(vm, |vm, _| {
        vm.stack.extend(results.drain(..));
        vm.keep_spare(results);
    })
}

/// `( -- )`: `my ($x, $y) = @_`.
pub fn bind_arguments(vm: &mut Machine, op: OpRef) -> Next {
    let crate::machine::Frame { first_argument, base, arguments: Arguments::Window, .. } = *vm.frame() else {
        return op.other.get();
    };
    // Declining part of the way through is harmless: the ordinary ops assign them all again.
    let list @ StoreList { scalars, rest } = op.fields()?;
    for (index, variable) in (first_argument..).zip(*scalars) {
        let slot = variable.local_slot()?;
        let argument = if index < base { vm.through(vm.stack.at(index as usize)?) } else { Value::UNDEF };
        if !argument.is_direct() || !vm.stack.local(slot).owns_nothing() {
            return op.other.get();
        }
        let value = argument.clone();
        std::mem::forget(std::mem::replace(vm.stack.local_mut(slot), value));
    }
    if rest.is_some() { bind_rest(vm, op, list) } else { vm.proceed(op.next.get()) }
}

/// A `my` is undefined until it is first used, and can be given a new container.
#[inline(never)]
fn bind_rest(vm: &mut Machine, op: OpRef, list: &StoreList) -> Next {
    let slot = list.rest?.0.local_slot()?;
    let Some(rest) = (!vm.stack.local(slot).is_defined()).then(|| rest_of_arguments(vm, list)).flatten() else {
        return op.other.get();
    };
    vm.stack.local_mut(slot).overwrite_plain(rest);
    op.next.get()
}

/// A new array or hash of the arguments that the scalars of `list` leave, if they are plain.
#[inline(always)]
pub fn rest_of_arguments(vm: &Machine, list: &StoreList) -> Option<Value> {
    let rest = vm.window()?.get(list.scalars.len()..).unwrap_or_default();
    let copy = |argument| Some(vm.through(argument)).filter(|value| value.is_direct()).cloned();
    if list.rest?.1 == Aggregate::Array {
        let mut elements = Vec::with_capacity(rest.len());
        rest.iter().try_for_each(|argument| copy(argument).map(|value| elements.push(value)))?;
        return Some(Array::holding(elements).into());
    }
    let (pairs, []) = rest.as_chunks() else { return None };
    let mut table = Table::with_capacity(pairs.len());
    for [key, value] in pairs {
        let Value::Str(key) = vm.through(key) else { return None };
        table.store(key.clone(), copy(value)?);
    }
    Some(Hash::holding(table).into())
}

pub fn shift_for(target: &Operand) -> Pp {
    if target.is_stack() { shift_argument::<Stack> } else { shift_argument::<Local> }
}

/// `( -- value? )`: `shift`. The argument stays on the stack, where `caller` can still find it.
fn shift_argument<Target: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::ShiftArgument(target) = op.instruction() else { return None };
    if !can_deliver::<Target>(vm, target) {
        return op.other.get();
    }
    let value = match vm.argument_in_window(0).map(|argument| vm.through(argument)) {
        Some(argument) if argument.is_direct() => {
            let value = argument.clone();
            vm.frame_mut().first_argument += 1;
            value
        }
        None if vm.frame().arguments == Arguments::Window => Value::Undef,
        _ => return op.other.get(),
    };
    deliver::<Target>(vm, op, target, value)
}

/// Whether this `@_` gives values, and not the arguments themselves.
#[inline(always)]
pub fn copies_arguments(op: OpRef) -> bool {
    op.access() == Access::Read && !op.original().has(Flags::LATE)
}

/// `( -- list )`: `@_`, or its size.
pub fn arguments(vm: &mut Machine, op: OpRef) -> Next {
    let Some(count) = vm.window().map(<[Value]>::len) else {
        return match vm.exposed_arguments().map(|arguments| arguments.count()) {
            Some(count) if op.want() == Want::Scalar => {
                vm.stack.push(count.into());
                op.next.get()
            }
            _ => op.other.get(),
        };
    };
    match vm.want(op) {
        Want::List => {
            vm.stack.reserve(count);
            for height in vm.stack.base() - count..vm.stack.base() {
                let argument = vm.stack.at(height)?;
                let content = vm.through(argument);
                let value = if copies_arguments(op) && content.is_direct() { content } else { argument }.clone();
                vm.stack.push_in_room(value);
            }
        }
        _ => vm.push_if_wanted(op, count.into()),
    }
    vm.proceed(op.next.get())
}
