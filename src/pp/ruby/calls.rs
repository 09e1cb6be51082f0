//! Calls of methods and blocks, and definitions.

use super::operands::{Any, Place, by_kind};
use super::variables::can_write;
use crate::machine::ruby::{Activation, Invocation, Role};
use crate::machine::{FrameKind, Machine, Next, Pp};
use crate::optree::OpRef;
use crate::optree::ruby::{BlockArgument, CallSite, Callee, Calling, SELF_SLOT};
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Closure, Missing, NativeMethod, raise};
use crate::value::Value;
use crate::value::ruby::{DefaultVisibility, MethodBody, Visibility, sym};

pub fn send_for(op: OpRef) -> Pp {
    let Some(site) = op.call_site().filter(|site| !site.is_spread && !site.has_keywords) else { return send_slowly };
    let receiver = op.operands.get().left;
    match (site.argument_count, site.block) {
        _ if !receiver.is_stack() => by_kind!(receiver, [Local], Receiver => send_to::<Receiver>),
        (_, BlockArgument::Passed) => send_slowly,
        (0, _) => send::<0>,
        (1, _) => send::<1>,
        (2, _) => send::<2>,
        (3, _) => send::<3>,
        _ => send::<MANY>,
    }
}

/// Stands for any greater number of arguments.
const MANY: usize = 4;

/// `( -- result )`: a call without arguments, whose receiver is a variable. An attribute is read in place.
fn send_to<Receiver: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let operand = &op.operands.get().left;
    if let receiver @ Value::Object(object) = Receiver::read(vm, operand, 0)
        && let Callee::Reader(field) = op.call_site()?.cached(object.class.get().serial.get())
        && let Some(value) = field.peek(receiver)
    {
        let value = value.clone();
        return super::give(vm, op, value);
    }
    let receiver = Receiver::take(vm, operand);
    vm.stack.push_in_room(receiver);
    send::<0>(vm, op)
}

/// `( receiver arguments -- result )`
#[inline(never)]
pub fn send<const COUNT: usize>(vm: &mut Machine, op: OpRef) -> Next {
    let (site, state) = (op.call_site()?, vm.ruby_side.state?);
    let count = if COUNT == MANY { site.argument_count as usize } else { COUNT };
    let receiver = vm.stack.peek(count);
    let activation = match (site.cached(state.class_of(receiver).serial.get()), receiver) {
        (Callee::Simple(scope, context), _) if vm.has_room_for(scope) => {
            Activation::new(scope, context, Role::Ordinary)
        }
        (Callee::Constructor(scope, context), &Value::Module(class)) if vm.has_room_for(scope) => {
            std::mem::forget(std::mem::replace(vm.stack.peek_mut(count), state.new_object(class).into()));
            Activation::new(scope, context, Role::Constructor)
        }
        (Callee::Native(native), _) if COUNT < MANY => return call_native::<COUNT>(vm, op, native),
        (Callee::Reader(field), _) if COUNT == 0 => {
            let value = field.peek(receiver).map_or_else(|| field.read(receiver), Value::clone);
            vm.stack.pop().discard();
            return super::give(vm, op, value);
        }
        (Callee::Writer(field), Value::Object(object)) if COUNT == 1 && can_write(field, object, vm.stack.peek(0)) => {
            field.replace(object, vm.stack.peek(0).clone()).discard();
            let value = vm.stack.pop();
            vm.stack.pop().discard();
            return super::give(vm, op, value);
        }
        _ => return send_slowly(vm, op),
    };
    let block = literal_block(vm, site);
    let start = vm.enter_scope(activation, vm.stack.height() - count - 1, op, FrameKind::Sub);
    vm.give_block(activation.scope, block);
    start
}

#[inline(always)]
fn literal_block(vm: &Machine, site: &CallSite) -> Value {
    if let BlockArgument::Literal(index) = site.block { vm.lend(index) } else { Value::Undef }
}

#[inline(never)]
pub fn call_native<const COUNT: usize>(vm: &mut Machine, op: OpRef, native: &NativeMethod) -> Next {
    let block = std::mem::ManuallyDrop::new(literal_block(vm, op.call_site()?));
    // The method may call back, and so move the stack.
    let mut arguments: [Value; COUNT] = std::array::from_fn(|_| vm.stack.pop());
    arguments.reverse();
    let receiver = vm.stack.pop();
    vm.current = op;
    let outcome = (native.function)(
        &mut vm.ruby(),
        &Call { receiver: &receiver, arguments: &arguments, block: &block, has_keywords: false },
    );
    receiver.discard();
    arguments.into_iter().for_each(Value::discard);
    match outcome {
        Ok(result) => {
            vm.push_if_wanted(op, result);
            op.next.get()
        }
        Err(unwind) => vm.unwind(unwind),
    }
}

#[inline(never)]
fn send_slowly(vm: &mut Machine, op: OpRef) -> Next {
    let site = op.call_site()?;
    (jump!(|vm: &mut Machine, _| gather(vm, site, 1).and_then(|invocation| vm.dispatch(site, invocation))))(vm, op)
}

/// `( receiver arguments block? -- result )`
pub fn invoke_super(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let Some(site) = op.call_site() else { return Ok(None) };
    gather(vm, site, 1).and_then(|invocation| vm.dispatch_super(site, invocation))
}

/// Takes the block, and spreads the arguments if they came as an array. `receivers` counts what lies below them.
fn gather(vm: &mut Machine, site: &CallSite, receivers: usize) -> Flow<Invocation> {
    let block = if site.block == BlockArgument::Passed { passed_block(vm)? } else { literal_block(vm, site) };
    let bottom = vm.stack.height() - site.argument_count as usize - receivers;
    if site.is_spread
        && let Value::ArrayRef(arguments) = vm.stack.pop()
    {
        vm.stack.extend(arguments.elements().iter().cloned());
    }
    let has_keywords = site.has_keywords && matches!(vm.stack.peek(0), Value::Map(keywords) if keywords.count() > 0);
    if site.has_keywords && !has_keywords {
        vm.stack.pop().discard();
    }
    Ok(Invocation { bottom, block, has_keywords, kind: FrameKind::Sub })
}

/// What `&value` passes.
fn passed_block(vm: &mut Machine) -> Flow<Value> {
    let value = vm.stack.pop();
    if matches!(value, Value::Undef | Value::Block(_) | Value::Symbol(_)) || value.payload::<Closure>().is_some() {
        return Ok(value);
    }
    let ruby = &mut vm.ruby();
    match ruby.try_send(&value, sym!("to_proc"), &[])? {
        Some(proc) if proc.payload::<Closure>().is_some() => Ok(proc),
        _ => raise!(ruby, Type, "wrong argument type {} (expected Proc)", ruby.class_name(&value)),
    }
}

pub fn invoke_block_for(op: OpRef) -> Pp {
    let count = op.call_site().filter(|site| !site.is_spread && !site.has_keywords).map(|site| site.argument_count);
    by_kind!(op.operands.get().right, [Local], Block => match count {
        Some(0) => invoke_block::<Block, 0>,
        Some(1) => invoke_block::<Block, 1>,
        Some(2) => invoke_block::<Block, 2>,
        _ => invoke_block_slowly,
    })
}

/// `( arguments block? -- result )`
fn invoke_block<Block: Place, const COUNT: usize>(vm: &mut Machine, op: OpRef) -> Next {
    let operand = &op.operands.get().right;
    let &Value::Block(lent) = Block::read(vm, operand, 0) else { return invoke_block_slowly(vm, op) };
    let scope = vm.scope_of_lent(lent)?;
    let signature = &scope.signature;
    let takes_as_given = signature.exact <= COUNT && !(if COUNT == 1 { signature.spreads } else { signature.gathers });
    if !takes_as_given || !vm.has_room_for(scope) {
        return invoke_block_slowly(vm, op);
    }
    let start = vm.open_lent(lent, scope)?;
    super::operands::forget(vm, Block::taken(operand));
    let arguments: [Value; COUNT] = std::array::from_fn(|_| vm.stack.pop());
    let base = vm.stack.height();
    vm.stack.push_in_room(start.receiver);
    vm.stack.push_in_room(start.link);
    for (index, argument) in arguments.into_iter().rev().enumerate() {
        if index < signature.exact { vm.stack.push_in_room(argument) } else { argument.discard() }
    }
    vm.enter_scope(start.activation, base, op, FrameKind::Sub)
}

#[inline(never)]
fn invoke_block_slowly(vm: &mut Machine, op: OpRef) -> Next {
    let (block, site) = (Any::take(vm, &op.operands.get().right), op.call_site()?);
    let invoke = |vm: &mut Machine, _| {
        if block.is_nil() && site.calling == Calling::WithReceiver {
            vm.ruby_state().missing.set(Missing::Undefined);
            return Err(vm.ruby().no_method(&block, site.name, &[]));
        }
        gather(vm, site, 0).and_then(|invocation| vm.start_block(&block, invocation, None))
    };
    (jump!(invoke))(vm, op)
}

/// `( object? -- name )`: with an object, the method is that one's alone.
pub fn define_method(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Some(scope) = op.scope() else { return Ok(()) };
    let (context, object) = (vm.context(), (op.arity() == 1).then(|| vm.stack.pop()));
    let receiver = vm.stack.local(SELF_SLOT).clone();
    let ruby = &mut vm.ruby();
    let module =
        if let Some(object) = &object { ruby.singleton_class(object)? } else { ruby.definee(context, &receiver)? };
    let method = ruby.new_method(module, scope.name, MethodBody::Compiled(scope.held()), context);
    if object.is_some() {
        ruby.define(module, scope.name, method)?
    } else {
        ruby.define_in(module, method, context)?
    }
    vm.push_if_wanted(op, scope.name.into());
    Ok(())
}

/// `( module -- result )`: runs the body of a class or a module.
pub fn define_class(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let (Some(scope), &Value::Module(module)) = (op.scope(), vm.stack.peek(0)) else { return Ok(None) };
    let context = vm.ruby_state().context_inside(module, vm.context());
    module.default_visibility.set(DefaultVisibility::Is(Visibility::Public));
    vm.start_scope(
        Activation::new(scope, context, Role::Ordinary),
        Invocation::plain(vm.stack.height() - 1, FrameKind::Sub),
    )
}
