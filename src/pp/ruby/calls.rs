//! Calls of methods. The quickest way serves a site that has seen the receiver's class, and each hands on to a more general one.

use std::mem::ManuallyDrop;

use super::operands::{Mode, by_mode};
use super::variables::can_write;
use super::{blocks, give};
use crate::machine::ruby::{Activation, Invocation, Role};
use crate::machine::{FrameKind, Machine, Next, Pp};
use crate::optree::ruby::{BlockArgument, CallSite, Callee};
use crate::optree::{Instruction, OpRef, Operand};
use crate::runtime::ruby::{Call, Closure, NativeMethod, raise};
use crate::runtime::{Flow, Want};
use crate::value::Value;
use crate::value::ruby::Method;
use crate::value::ruby::{Map, sym};

/// Stands for any greater number of arguments.
const MANY: usize = 4;

pub fn send_for(op: OpRef, receiver: &Operand) -> Pp {
    match op.call_site().and_then(CallSite::plain_count) {
        _ if op.call_site().is_some_and(|site| site.block == BlockArgument::Passed) => send_slow_path,
        _ if !receiver.is_stack() => by_mode!(receiver, [Local], Receiver => send_to::<Receiver>),
        Some(count) => [send::<0>, send::<1>, send::<2>, send::<3>, send::<MANY>][count.min(MANY)],
        None => send_fallback::<MANY>,
    }
}

/// `( -- result )`: a call without arguments, whose receiver is a variable. An attribute is read in place.
fn send_to<Receiver: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::Send(operand) = op.instruction() else { return None };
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
        _ => send_fallback::<COUNT>(vm, op),
    }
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
        (Callee::Constructor(scope, context), &Value::Module(class)) if vm.has_room_for(scope) => {
            std::mem::forget(std::mem::replace(vm.stack.peek_mut(count), state.new_object(class).into()));
            Activation::new(scope, context, Role::Constructor)
        }
        (Callee::Reader(field), _) if COUNT == 0 => {
            let value = field.peek(vm, receiver).map_or_else(|| field.read(receiver), Value::clone);
            vm.stack.pop().discard();
            return give(vm, op, value);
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
    (jump!(|vm: &mut Machine, _| gather(vm, site, 1).and_then(|invocation| vm.dispatch(site, invocation))))(vm, op)
}

/// `( receiver arguments block? -- result )`
pub fn invoke_super(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let Some(site) = op.call_site() else { return Ok(None) };
    gather(vm, site, 1).and_then(|invocation| vm.dispatch_super(site, invocation))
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
        let values: Vec<Value> = vm.stack.take_above(vm.stack.height() - site.keyword_names.len());
        vm.stack.push(Map::of_keywords(site.keyword_names.iter().copied().zip(values)).into());
        return Ok(true);
    }
    if site.is_spread {
        let arguments = match vm.stack.pop() {
            Value::ArrayRef(arguments) => arguments,
            other => vm.ruby().splat(&other)?,
        };
        vm.stack.extend(arguments.elements().iter().cloned());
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

/// What `&value` passes.
fn passed_block(vm: &mut Machine) -> Flow<Value> {
    let value = vm.stack.pop();
    if matches!(value, Value::Undef | Value::Block(_) | Value::Symbol(_)) || value.payload::<Closure>().is_some() {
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
