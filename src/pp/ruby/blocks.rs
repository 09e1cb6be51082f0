//! Calls of blocks and procs.

use super::calls::{self, discard_all, gather, take_arguments};
use super::operands::{self, Any, Mode, by_mode};
use crate::machine::{FrameKind, Machine, Next, Pp};
use crate::optree::ruby::{CallSite, Calling};
use crate::optree::{Instruction, OpRef, Operand};
use crate::runtime::ruby::{Missing, NativeMethod};
use crate::value::Value;
use crate::value::ruby::Method;
use crate::value::ruby::{MethodBody, Symbol, Visibility};

#[inline(always)]
pub fn block_of(op: OpRef) -> Option<&'static Operand> {
    match op.instruction() {
        Instruction::Yield(block) => Some(block),
        Instruction::CountedYield(counted) => Some(&counted.block),
        _ => None,
    }
}

pub fn invoke_for(op: OpRef, block: &Operand) -> Pp {
    by_mode!(block, [Local], Block => match op.call_site().and_then(CallSite::plain_count) {
        Some(0) => invoke::<Block, 0>,
        Some(1) => invoke::<Block, 1>,
        Some(2) => invoke::<Block, 2>,
        _ => invoke_slow_path,
    })
}

/// `( arguments block? -- result )`, where the block is lent and takes the arguments as they are.
fn invoke<Block: Mode, const COUNT: usize>(vm: &mut Machine, op: OpRef) -> Next {
    let operand = block_of(op)?;
    let &Value::Block(lent) = Block::read(vm, operand, 0) else { return invoke_fallback::<COUNT>(vm, op) };
    let scope = vm.scope_of_lent(lent)?;
    if scope.signature.exact != COUNT || COUNT == 1 && scope.signature.spreads || !vm.has_room_for(scope) {
        return invoke_fallback::<COUNT>(vm, op);
    }
    let start = vm.open_lent(lent, scope)?;
    operands::forget(vm, Block::taken(operand));
    let base = vm.stack.height() - COUNT;
    vm.stack.insert_in_room(COUNT, [start.receiver, start.link]);
    vm.enter_scope(start.activation, base, op, FrameKind::Sub)
}

#[inline(never)]
fn invoke_fallback<const COUNT: usize>(vm: &mut Machine, op: OpRef) -> Next {
    let block = Any::take(vm, block_of(op)?);
    if let (Value::Symbol(name), 1) = (&block, COUNT)
        && let Some((native, method)) = native_named(vm, *name)
    {
        return calls::call_native::<0>(vm, op, native, method);
    }
    let start = start_fast_path::<COUNT>(vm, op, &block);
    if start.is_none() {
        return start_generic(vm, op, block);
    }
    block.discard();
    start
}

/// The public native method that the top value has for a symbol's block.
#[inline(always)]
fn native_named(vm: &Machine, name: Symbol) -> Option<(&'static NativeMethod, &'static Method)> {
    let method = vm
        .ruby_side
        .state
        .filter(|state| !state.has_refinements.get())?
        .class_of(vm.stack.peek(0))
        .find_method(name)?;
    let (MethodBody::Native(native), Visibility::Public) = (&method.body, method.visibility) else { return None };
    native.get::<NativeMethod>().filter(|native| native.accepts(0)).zip(Some(method))
}

/// Leaves the arguments on the stack if it cannot start the block.
#[inline(always)]
fn start_fast_path<const COUNT: usize>(vm: &mut Machine, op: OpRef, block: &Value) -> Next {
    let mut arguments = take_arguments::<COUNT>(vm);
    let start = vm.start_block_fast_path(block, &*arguments, op, FrameKind::Sub);
    if start.is_some() {
        discard_all(&mut *arguments)
    } else {
        vm.stack.extend(arguments.iter_mut().map(std::mem::take))
    }
    start
}

/// `( proc arguments -- result )`
#[inline(never)]
pub fn call_proc<const COUNT: usize>(vm: &mut Machine, op: OpRef) -> Next {
    let (mut arguments, proc) = (take_arguments::<COUNT>(vm), vm.stack.pop());
    let Some(start) = vm.start_block_fast_path(&proc, &*arguments, op, FrameKind::Sub) else {
        vm.stack.extend([proc].into_iter().chain(arguments.iter_mut().map(std::mem::take)));
        return calls::send_slow_path(vm, op);
    };
    discard_all(&mut *arguments);
    proc.discard();
    Some(start)
}

#[inline(never)]
fn invoke_slow_path(vm: &mut Machine, op: OpRef) -> Next {
    let (block, site) = (Any::take(vm, block_of(op)?), op.call_site()?);
    if site.is_spread && !site.has_keywords {
        let all = vm.stack.pop();
        if let Value::ArrayRef(arguments) = &all
            && let start @ Some(_) = vm.start_block_fast_path(&block, &arguments.elements(), op, FrameKind::Sub)
        {
            return start;
        }
        vm.stack.push_in_room(all);
    }
    start_generic(vm, op, block)
}

fn start_generic(vm: &mut Machine, op: OpRef, block: Value) -> Next {
    let site = op.call_site()?;
    let start = |vm: &mut Machine, _| {
        if block.is_nil() && site.calling == Calling::WithReceiver {
            vm.ruby_state().missing.set(Missing::Undefined);
            return Err(vm.ruby().no_method(&block, site.name, &[]));
        }
        gather(vm, site, 0).and_then(|invocation| vm.start_block(&block, invocation, None))
    };
    (jump!(start))(vm, op)
}
