//! Calls of methods. The quickest way serves a site that has seen the receiver's class, and each hands on to a more general one.

use std::mem::ManuallyDrop;

use super::operands::{Mode, by_slot, sole};
use super::variables::can_write;
use super::{blocks, give};
use crate::machine::ruby::{Activation, Invocation, Role};
use crate::machine::{FrameKind, Machine, Next, Pp};
use crate::optree::ruby::{BlockArgument, CallSite, Callee};
use crate::optree::{OpCode, OpRef, Operand};
use crate::runtime::ruby::{Call, Closure, NativeMethod, raise};
use crate::runtime::{Flow, Want};
use crate::value::Value;
use crate::value::ruby::Method;
use crate::value::ruby::{FieldCache, Map, MethodBody, sym};

/// Stands for any greater number of arguments.
const MANY: usize = 4;

pub fn send_for(op: OpRef, receiver: &Operand) -> Pp {
    match op.call_site().and_then(CallSite::plain_count) {
        _ if op.call_site().is_some_and(|site| site.block == BlockArgument::Passed) => send_passing_block,
        _ if !receiver.is_stack() => by_slot!(receiver, [Local], Receiver => send_to::<Receiver>),
        Some(count) => [send::<0>, send::<1>, send::<2>, send::<3>, send::<MANY>][count.min(MANY)],
        None => send_fallback::<MANY>,
    }
}

/// `( -- result )`: a call without arguments, whose receiver is a variable. An attribute is read in place.
fn send_to<Receiver: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let operand = sole::<Receiver>(op)?;
    let Some(receiver) = Receiver::find(vm, operand, 0) else { return find_receiver(vm, op, operand) };
    if let Value::Object(object) = receiver
        && let Callee::Reader(field) = op.call_site()?.cached(object.class.get().serial.get())
        && let Some(value) = field.peek(vm, receiver)
        && op.want() != Want::Void
    {
        vm.stack.push_in_room(value.clone());
        return vm.proceed(op.next.get());
    }
    vm.stack.push_in_room(receiver.clone());
    send::<0>(vm, op)
}

#[inline(never)]
fn find_receiver(vm: &mut Machine, op: OpRef, receiver: &Operand) -> Next {
    super::operands::stack_all(vm, &[*receiver]);
    send::<0>(vm, op)
}

/// `( receiver arguments -- result )`
#[inline(never)]
pub fn send<const COUNT: usize>(vm: &mut Machine, op: OpRef) -> Next {
    let site = op.call_site()?;
    let count = if COUNT == MANY { site.argument_count as usize } else { COUNT };
    match vm.ruby_side.state?.plain_class_of(vm.stack.peek(count)).map(|class| site.cached(class.serial.get())) {
        Some(Callee::Simple(scope, context)) if vm.has_room_for(scope) => {
            enter(vm, op, site, Activation::new(scope, context, Role::Ordinary), vm.stack.height() - count - 1)
        }
        Some(Callee::Native(native, method)) if COUNT < MANY => call_native::<COUNT>(vm, op, native, method),
        Some(Callee::Reader(field)) if COUNT == 0 => read_attribute(vm, op, field),
        _ => send_fallback::<COUNT>(vm, op),
    }
}

/// `( receiver -- value )`
#[inline(never)]
fn read_attribute(vm: &mut Machine, op: OpRef, field: &FieldCache) -> Next {
    let receiver = vm.stack.pop();
    let value = field.peek(vm, &receiver).map_or_else(|| field.read(&receiver), Value::clone);
    receiver.discard();
    give(vm, op, value)
}

/// `( receiver arguments block -- result )`
#[inline(never)]
fn send_passing_block(vm: &mut Machine, op: OpRef) -> Next {
    let (site, state) = (op.call_site()?, vm.ruby_side.state?);
    let count = site.argument_count as usize;
    let (Callee::Simple(scope, context) | Callee::Arranged(scope, context)) =
        site.cached(state.class_of(vm.stack.peek(count + 1)).serial.get())
    else {
        return send_slow_path(vm, op);
    };
    if !is_block(vm.stack.peek(0)) || !vm.has_room_for(scope) {
        return send_slow_path(vm, op);
    }
    let (block, bottom) = (vm.stack.pop(), vm.stack.height() - count - 1);
    if scope.signature.exact != count {
        vm.arrange(&scope.signature, bottom + 1, site.keyword_names);
    }
    let start = vm.enter_scope(Activation::new(scope, context, Role::Ordinary), bottom, op, FrameKind::Sub);
    vm.give_block(scope, block);
    start
}

#[inline(always)]
fn enter(vm: &mut Machine, op: OpRef, site: &CallSite, activation: Activation, bottom: usize) -> Next {
    let caller = vm.frames().len() - 1;
    let start = vm.enter_scope(activation, bottom, op, FrameKind::Sub);
    if let (BlockArgument::Literal(index), Some(slot)) = (site.block, activation.scope.block_slot) {
        std::mem::forget(std::mem::replace(vm.stack.local_mut(slot), Machine::lent_by(caller, index)));
    }
    start
}

#[inline(never)]
fn send_fallback<const COUNT: usize>(vm: &mut Machine, op: OpRef) -> Next {
    let (site, state) = (op.call_site()?, vm.ruby_side.state?);
    let count = if COUNT == MANY { site.argument_count as usize } else { COUNT };
    let (receiver, bottom) = (vm.stack.peek(count), vm.stack.height() - count - 1);
    let activation = match (site.cached(state.class_of(receiver).serial.get()), receiver) {
        (Callee::Arranged(scope, context), _) if vm.has_room_for(scope) => {
            Activation::new(scope, context, Role::Ordinary)
        }
        (Callee::Constructor(scope, context), _)
            if vm.has_room_for(scope)
                && let Some(class) = receiver.as_module() =>
        {
            vm.stack.peek_mut(count).overwrite(state.new_object(class).into());
            Activation::new(scope, context, Role::Constructor)
        }
        (Callee::Reader(field), _) if COUNT == 0 => return read_attribute(vm, op, field),
        (Callee::Defined(scope, method), _)
            if vm.has_room_for(scope)
                && let MethodBody::Proc(Value::Object(proc)) = &method.body =>
        {
            if scope.signature.exact != count {
                vm.arrange(&scope.signature, bottom + 1, site.keyword_names);
            }
            vm.stack.insert_in_room(vm.stack.height() - bottom - 1, [proc.field_at(0)]);
            return enter(vm, op, site, Activation::new(scope, method.context, Role::Lambda), bottom);
        }
        (Callee::Writer(field), Value::Object(object)) if COUNT == 1 && can_write(field, object, vm.stack.peek(0)) => {
            field.replace(object, vm.stack.peek(0).clone()).discard();
            let value = vm.stack.pop();
            vm.stack.pop().discard();
            return give(vm, op, value);
        }
        (Callee::Proc, _) if COUNT < MANY => return blocks::call_proc::<COUNT>(vm, op),
        _ => return send_slow_path(vm, op),
    };
    if activation.scope.signature.exact != count {
        vm.arrange(&activation.scope.signature, bottom + 1, site.keyword_names);
    }
    enter(vm, op, site, activation, bottom)
}

#[inline(always)]
fn literal_block(vm: &Machine, site: &CallSite) -> Value {
    if let BlockArgument::Literal(index) = site.block {
        Machine::lent_by(vm.frames().len() - 1, index)
    } else {
        Value::Undef
    }
}

/// Takes the top values off the stack, in order.
#[inline(always)]
pub fn take_arguments<const COUNT: usize>(vm: &mut Machine) -> ManuallyDrop<[Value; COUNT]> {
    let mut arguments = ManuallyDrop::new([const { Value::Undef }; COUNT]);
    for argument in arguments.iter_mut().rev() {
        std::mem::forget(std::mem::replace(argument, vm.stack.pop()));
    }
    arguments
}

#[inline(always)]
pub fn discard_all(values: &mut [Value]) {
    values.iter_mut().for_each(|value| std::mem::take(value).discard());
}

/// Takes the receiver and the arguments off the stack, since the method may call back and so move it.
#[inline(always)]
pub fn apply_native<const COUNT: usize>(
    vm: &mut Machine,
    op: OpRef,
    native: &NativeMethod,
    method: &'static Method,
    block: &Value,
) -> Flow<Value> {
    let (mut arguments, receiver) = (take_arguments::<COUNT>(vm), vm.stack.pop());
    vm.current = op;
    let outcome = vm.running_native(method, |vm| {
        (native.function)(&mut vm.ruby(), &Call::on(&receiver, &*arguments).with_block(block))
    });
    receiver.discard();
    discard_all(&mut *arguments);
    outcome
}

#[inline(never)]
pub fn call_native<const COUNT: usize>(
    vm: &mut Machine,
    op: OpRef,
    native: &NativeMethod,
    method: &'static Method,
) -> Next {
    let block = ManuallyDrop::new(literal_block(vm, op.call_site()?));
    match apply_native::<COUNT>(vm, op, native, method, &block) {
        Ok(result) if op.want() == Want::Void => result.discard(),
        Ok(result) => vm.stack.push_in_room(result),
        Err(unwind) => return vm.unwind(unwind),
    }
    op.next.get()
}

#[inline(never)]
pub fn send_slow_path(vm: &mut Machine, op: OpRef) -> Next {
    let site = op.call_site()?;
    if op.is(OpCode::InvokeSuper) {
        return super_slow_path(vm, op);
    }
    (jump!(|vm: &mut Machine, _| gather(vm, site, 1).and_then(|invocation| vm.dispatch(site, invocation))))(vm, op)
}

/// `( receiver arguments block? -- result )`. The site's cache is an ordinary one while the same method uses it.
pub fn invoke_super(vm: &mut Machine, op: OpRef) -> Next {
    let site = op.call_site()?;
    match (site.cached_for.get(), site.block) {
        (known, _) if known.is_none_or(|known| !std::ptr::eq(known, vm.context())) => super_slow_path(vm, op),
        (_, BlockArgument::Passed) => send_passing_block(vm, op),
        _ => send::<MANY>(vm, op),
    }
}

#[inline(never)]
fn super_slow_path(vm: &mut Machine, op: OpRef) -> Next {
    let site = op.call_site()?;
    (jump!(|vm: &mut Machine, _| gather(vm, site, 1).and_then(|invocation| vm.dispatch_super(site, invocation))))(
        vm, op,
    )
}

/// Takes the block, and gives the arguments the form that any method accepts. `receivers` counts what lies below them.
#[inline(always)]
pub fn gather(vm: &mut Machine, site: &CallSite, receivers: usize) -> Flow<Invocation> {
    let block = if site.block == BlockArgument::Passed { passed_block(vm)? } else { literal_block(vm, site) };
    let bottom = vm.stack.height() - site.argument_count as usize - receivers;
    let has_keywords = site.plain_count().is_none() && unpack(vm, site)?;
    Ok(Invocation { bottom, block, has_keywords, kind: FrameKind::Sub })
}

/// Spreads an array of arguments, and makes keywords a hash. Returns whether there are any.
fn unpack(vm: &mut Machine, site: &CallSite) -> Flow<bool> {
    if !site.keyword_names.is_empty() {
        let values: smallvec::SmallVec<[Value; 4]> = vm.stack.take_above(vm.stack.height() - site.keyword_names.len());
        vm.stack.push(Map::of_keywords(site.keyword_names.iter().copied().zip(values)).into());
        return Ok(true);
    }
    if site.is_spread {
        let keywords = site.has_keywords.then(|| vm.stack.pop());
        let arguments = match vm.stack.pop() {
            Value::ArrayRef(arguments) => arguments,
            other => vm.ruby().splat(&other)?,
        };
        vm.stack.extend(arguments.elements().iter().cloned().chain(keywords));
        if let (false, Some(Value::Map(last))) = (site.has_keywords, arguments.elements().last())
            && last.is_keywords.get()
        {
            vm.stack.pop().discard();
            vm.stack.extend((last.count() > 0).then(|| Map::default().copying(last).into()));
            return Ok(last.count() > 0);
        }
    }
    let has_keywords = site.has_keywords && matches!(vm.stack.peek(0), Value::Map(keywords) if keywords.count() > 0);
    if site.has_keywords && !has_keywords {
        vm.stack.pop().discard();
    }
    Ok(has_keywords)
}

/// Whether `&value` passes the value as it is.
#[inline(always)]
fn is_block(value: &Value) -> bool {
    matches!(value, Value::Undef | Value::Block(_) | Value::Symbol(_)) || value.payload::<Closure>().is_some()
}

/// What `&value` passes.
fn passed_block(vm: &mut Machine) -> Flow<Value> {
    let value = vm.stack.pop();
    if is_block(&value) {
        return Ok(value);
    }
    let ruby = &mut vm.ruby();
    match ruby.try_send_refined(&value, sym!("to_proc"), &[])? {
        Some(proc) if proc.payload::<Closure>().is_some() => Ok(proc),
        Some(other) if !other.is_nil() => {
            let class = ruby.class_name(&value);
            raise!(ruby, Type, "can't convert {class} to Proc ({class}#to_proc gives {})", ruby.class_name(&other))
        }
        _ => raise!(ruby, Type, "wrong argument type {} (expected Proc)", ruby.class_name(&value)),
    }
}
