//! Reading and writing variables and constants.

use std::mem::ManuallyDrop;

use super::give;
use super::operands::{Any, Mode, assign, by_mode, by_slot, sole};
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::Move;
use crate::optree::ruby::SELF_SLOT;
use crate::optree::{Instruction, OpRef, Operand};
use crate::runtime::peek;
use crate::runtime::ruby::{Outcome, raise};
use crate::runtime::{Flow, Want};
use crate::value::{Marks, Value};

pub fn load_for(op: OpRef, source: &Operand) -> Pp {
    match source {
        _ if op.want() == Want::Void => crate::pp::blocks::nothing,
        Operand::Constant(Value::Undef) => |vm, op| load_literal(vm, op, Value::Undef),
        Operand::Constant(Value::True) => |vm, op| load_literal(vm, op, Value::True),
        Operand::Constant(Value::False) => |vm, op| load_literal(vm, op, Value::False),
        Operand::Outer { level: 1, .. } => load_outer,
        _ => by_slot!(source, [Local, Constant], Source => load::<Source>),
    }
}

#[inline(always)]
fn load_literal(vm: &mut Machine, op: OpRef, value: Value) -> Next {
    vm.stack.push_in_room(value);
    vm.proceed(op.next.get())
}

/// `( -- value )`: a local of the scope just outside a block.
fn load_outer(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::Get(&Operand::Outer { slot, .. }) = op.instruction() else { return None };
    vm.stack.push_in_room(vm.stack.outer(1, slot).clone().or_undef());
    vm.proceed(op.next.get())
}

/// `( -- value )`
fn load<Source: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let source = sole::<Source>(op)?;
    let Some(value) = Source::take_fast_path(vm, source) else { return load_slow_path(vm, op, source) };
    vm.stack.push_in_room(value);
    vm.proceed(op.next.get())
}

#[inline(never)]
fn load_slow_path(vm: &mut Machine, op: OpRef, source: &Operand) -> Next {
    let value = Any::take(vm, source);
    give(vm, op, value)
}

pub fn store_for(op: OpRef, operands: &Move) -> Pp {
    match operands.target {
        Operand::Field(_) => by_mode!(operands.source, [Stack, Local], Source => store_field::<Source>),
        _ if op.want() != Want::Void => step!(store_slow_path),
        Operand::Local { .. } if operands.source.is_stack() => {
            by_slot!(operands.target, [Local], Target => pop_into::<Target>)
        }
        _ => {
            by_mode!(operands.source, [Stack, Local], Source => by_mode!(operands.target, [Local], Target => store::<Source, Target>))
        }
    }
}

/// `( value -- )`
fn pop_into<Target: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let target = if Target::IS_IMPLIED { &Operand::Stack } else { &op.fields::<Move>()?.target };
    if Target::variable(vm, target)?.is_last_owner() {
        return store_generic(vm, op);
    }
    let value = ManuallyDrop::new(vm.stack.pop());
    std::mem::replace(Target::variable(vm, target)?, ManuallyDrop::into_inner(value)).discard_shared();
    vm.proceed(op.next.get())
}

/// `( value? -- )`
fn store<Source: Mode, Target: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &Move = op.fields()?;
    if Target::variable(vm, &operands.target)?.is_last_owner() {
        return store_generic(vm, op);
    }
    let Some(value) = Source::take_fast_path(vm, &operands.source).map(ManuallyDrop::new) else {
        return store_generic(vm, op);
    };
    std::mem::replace(Target::variable(vm, &operands.target)?, ManuallyDrop::into_inner(value)).discard_shared();
    vm.proceed(op.next.get())
}

/// `( value? -- value )`
fn store_field<Source: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &Move = op.fields()?;
    let (field, value) = (operands.target.field()?, Source::read(vm, &operands.source, 0));
    let Value::Object(object) = vm.stack.local(SELF_SLOT) else { return store_generic(vm, op) };
    if !can_write(field, object, value) || !field.write_fast_path(object, value) {
        return store_generic(vm, op);
    }
    match (op.want() == Want::Void, Source::taken(&operands.source)) {
        (true, _) => Source::release(vm, &operands.source),
        (false, 0) => vm.stack.push_in_room(value.clone()),
        _ => {}
    }
    vm.proceed(op.next.get())
}

/// Whether storing `value` in the field needs no more than the write.
#[inline(always)]
pub fn can_write(field: &crate::value::ruby::FieldCache, object: &crate::value::ruby::Object, value: &Value) -> bool {
    let header = object.header();
    field.knows(object)
        && !header.has(Marks::READ_ONLY)
        && !value.could_close_cycle(header)
        && !matches!(value, Value::Missing)
}

#[inline(never)]
fn store_generic(vm: &mut Machine, op: OpRef) -> Next {
    (step!(store_slow_path))(vm, op)
}

/// `( value? -- value )`
fn store_slow_path(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Some(Move { source, target }) = op.fields() else { return Ok(()) };
    let value = Any::take(vm, source);
    vm.push_if_wanted(op, value.clone());
    assign(vm, target, value)
}

/// `( -- value )`
pub fn get_global(vm: &mut Machine, op: OpRef) -> Next {
    let global = op.global()?;
    if global.is_computed.get() { (step!(compute_global))(vm, op) } else { give(vm, op, global.get()) }
}

#[inline(never)]
fn compute_global(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let value = op.global().map(|global| vm.ruby().read_global(global)).transpose()?;
    vm.push_if_wanted(op, value.unwrap_or_default());
    Ok(())
}

/// `( value -- value )`
pub fn set_global(vm: &mut Machine, op: OpRef) -> Next {
    let global = op.global()?;
    if global.is_watched.get() && vm.frame().activation.is_some_and(|running| !running.scope.is_built_in) {
        return (step!(set_watched_global))(vm, op);
    }
    let value = vm.stack.pop();
    global.set(value.clone());
    give(vm, op, value)
}

#[inline(never)]
fn set_watched_global(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let value = vm.stack.pop();
    op.global().map(|global| vm.ruby().write_global(global, value.clone())).transpose()?;
    vm.push_if_wanted(op, value);
    Ok(())
}

/// `( -- truth )`: whether the caller omitted an argument, whose parameter is then `nil` until it gets its default.
pub fn check_missing(vm: &mut Machine, op: OpRef) -> Next {
    let parameter = vm.stack.local_mut(op.local()?.slot);
    let is_missing = matches!(parameter, Value::Missing);
    if is_missing {
        *parameter = Value::Undef;
    }
    give(vm, op, is_missing.into())
}

/// `( -- )`: [`check_missing`], as a test.
pub fn test_missing(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::TestMissing(parameter) = op.instruction() else { return None };
    let parameter = vm.stack.local_mut(parameter.local_slot()?);
    let is_missing = matches!(parameter, Value::Missing);
    if is_missing {
        parameter.overwrite_plain(Value::Undef);
    }
    super::control::branch(vm, op, is_missing)
}

/// What a cached constant depends on: all other constants, and where it is sought.
#[inline(always)]
pub fn constant_key(vm: &Machine, module: Option<&Value>) -> Option<(u64, usize)> {
    let place = match module {
        None => vm.frame().activation?.context.nesting.as_ptr().addr(),
        Some(module) => module.identity().map_or(0, |header| header.address()),
    };
    Some((vm.ruby_side.state?.constant_epoch.get(), place))
}

#[inline(always)]
fn key_for(vm: &Machine, op: OpRef) -> Option<(u64, usize)> {
    constant_key(vm, (op.arity() == 1).then(|| vm.stack.peek(0)))
}

pub fn constant_for(op: OpRef) -> Pp {
    if op.arity() == 0 && op.want() != Want::Void { get_lexical_constant } else { get_constant }
}

/// `( -- value )`
fn get_lexical_constant(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::GetConstant(site) = op.instruction() else { return None };
    if Some(site.cached_at.get()) != constant_key(vm, None) {
        return get_constant(vm, op);
    }
    vm.stack.push_in_room(peek::inside(vm, &site.value).clone());
    vm.proceed(op.next.get())
}

/// `( module? -- value )`
#[inline(never)]
fn get_constant(vm: &mut Machine, op: OpRef) -> Next {
    let site = op.constant_site()?;
    if Some(site.cached_at.get()) != key_for(vm, op) {
        return (step!(look_up_constant))(vm, op);
    }
    super::operands::discard(vm, op.arity());
    let value = peek::inside(vm, &site.value).clone();
    give(vm, op, value)
}

#[inline(never)]
fn look_up_constant(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (Some(site), Some(key)) = (op.constant_site(), key_for(vm, op)) else { return Ok(()) };
    let (nesting, scope) = (vm.context().nesting, (op.arity() == 1).then(|| vm.stack.pop()));
    let ruby = &mut vm.ruby();
    let (module, found) = match &scope {
        None => (ruby.innermost(nesting), ruby.lexical_constant(nesting, site.name)?),
        Some(scope) if let Some(module) = scope.as_module() => (module, ruby.public_constant(module, site.name)?),
        Some(other) => raise!(ruby, Type, "{} is not a class/module", ruby.inspected(other)?),
    };
    if let (Some(value), true) = (&found, key.0 == ruby.constant_epoch.get()) {
        site.cached_at.set(key);
        site.value.replace(value.clone());
    }
    let value = found.map_or_else(|| ruby.missing_constant(module, site.name), Ok)?;
    vm.push_if_wanted(op, value);
    Ok(())
}

/// `( value -- )`: takes an array apart into a row of temporaries.
pub fn expand_array(vm: &mut Machine, op: OpRef) -> Next {
    let expansion = op.expansion()?;
    let (Value::ArrayRef(array), None) = (vm.stack.peek(0), expansion.trailing) else {
        return (step!(expand_any))(vm, op);
    };
    let array = array.clone();
    vm.stack.pop().discard_shared();
    for index in 0..expansion.leading {
        let item = array.elements().at(index).cloned().unwrap_or_default();
        vm.stack.local_mut(expansion.first_slot + index as u32).overwrite(item);
    }
    op.next.get()
}

#[inline(never)]
fn expand_any(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Some(expansion) = op.expansion() else { return Ok(()) };
    let value = vm.stack.pop();
    let array = vm.ruby().try_array(&value)?;
    let elements = array.as_ref().map(|array| array.elements());
    let items = elements.as_deref().map_or(std::slice::from_ref(&value), |elements| elements);
    let item = |index: usize| items.get(index).cloned().unwrap_or_default();
    let after_splat = items.len().saturating_sub(expansion.trailing.unwrap_or(0)).max(expansion.leading);
    let splat =
        expansion.trailing.map(|_| items.get(expansion.leading..after_splat).unwrap_or_default().to_vec().into_value());
    let trailing = (after_splat..).take(expansion.trailing.unwrap_or(0)).map(item);
    for (slot, value) in (expansion.first_slot..).zip((0..expansion.leading).map(item).chain(splat).chain(trailing)) {
        vm.stack.local_mut(slot).overwrite(value);
    }
    Ok(())
}
