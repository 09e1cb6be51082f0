//! The ops through which a debugger sees a program run. They are built only while `$^P` asks for them.

use super::calls;
use crate::machine::{Arguments, FrameKind, Machine, Next, Save};
use crate::optree::{Access, Detail, Flags, OpRef};
use crate::runtime::perl::debugger::{self, Hooks, Request};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{convert, deref, hashes, methods, scalars};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Code, Definition, Scalar, Value};

/// `( -- )`: calls `DB::DB` before a statement, if the debugger is stepping or has a breakpoint there.
pub fn statement(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (Detail::Statement(statement), hooks) = (op.detail.get(), Hooks::of(vm)) else { return Ok(()) };
    let line = op.site.get().line.get().into();
    let mut stops = convert::plain_truth(&hashes::fetch(vm, &statement.file.hash(), &line)?);
    for switch in &hooks.switches {
        stops = stops || convert::plain_truth(&scalars::get(vm, &switch.scalar())?);
    }
    match hooks.statement.code().filter(Code::is_defined) {
        _ if !stops => Ok(()),
        Some(handler) => stop(vm, &handler),
        None => fail!(vm, "No DB::DB routine defined"),
    }
}

/// A debugger sets this bit of `$^D` to step through an expression that its user has typed.
const MAY_RECURSE: i64 = 1 << 30;

/// Calls `DB::DB` with `$^D` cleared, unless it is running already and has not asked for that.
fn stop(vm: &mut Machine, handler: &Code) -> Flow<()> {
    let variable = vm.symbols.global("\x04").scalar();
    let flags = scalars::get(vm, &variable)?;
    if handler.is_running() && convert::plain_number(&flags).clamped() & MAY_RECURSE == 0 {
        return Ok(());
    }
    scalars::set(vm, &variable, 0.into())?;
    let outcome = vm.call_block(handler, Want::List);
    scalars::set(vm, &variable, flags).and(outcome.map(drop))
}

/// Before `goto &code`: puts the sub in `$DB::sub`, and calls `DB::goto` if `$^P` asks for that.
pub fn announce_goto(vm: &mut Machine, code: &Code) -> Flow<()> {
    if !debugger::asks(vm, Request::CALLS) || !matches!(*code.definition.borrow(), Definition::Compiled { .. }) {
        return Ok(());
    }
    let (name, variable) = (name_or_reference(vm, code.clone()), Hooks::of(vm).call.scalar());
    scalars::set(vm, &variable, name)?;
    match vm.symbols.global("DB::goto").code() {
        Some(handler) if handler.is_defined() && debugger::asks(vm, Request::GOTOS) => {
            vm.call(&handler, &[], Want::Scalar).map(drop)
        }
        _ => Ok(()),
    }
}

/// `( mark arguments code -- results )`: calls `DB::sub` in place of the sub, which it finds in `$DB::sub`.
///
/// A built-in sub is called directly, since many look at the statement that calls them.
pub fn enter_sub(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let (callee, bottom, hooks) = (vm.pop_value()?, vm.pop_mark(), Hooks::of(vm));
    let code = deref::code(vm, &callee)?;
    let code = if code.is_defined() { code } else { methods::stand_in(vm, &code)? };
    let is_compiled = matches!(*code.definition.borrow(), Definition::Compiled { .. });
    let wrapper = if code.label().is_lvalue { &hooks.lvalue_call } else { &hooks.call }.code().filter(Code::is_defined);
    let wrapper = match wrapper {
        Some(wrapper) if is_compiled && code.label().package != *"DB" => wrapper,
        _ => return calls::call(vm, op, &code.into(), bottom),
    };
    if op.has(Flags::SHARES_ARGUMENTS) {
        vm.expose_arguments();
        super::variables::push_elements(vm, &vm.globals.topic.array(), Access::Argument)?;
    }
    let name = Scalar::holding(name_or_reference(vm, code));
    let Some(start) = vm.invoke(&wrapper, bottom, vm.want(op), FrameKind::Sub)? else { return Ok(op.next.get()) };
    if op.has(Flags::SHARES_ARGUMENTS) {
        vm.frame_mut().arguments = Arguments::Inherited;
    }
    vm.save_under(vm.frame_scope(), Save::Scalar(hooks.call.slots(), hooks.call.replace_scalar(name)));
    Ok(Some(start))
}

/// A sub's name, if that leads back to it.
fn name_or_reference(vm: &mut Machine, code: Code) -> Value {
    let name = Value::from(code.label().full_name());
    if deref::existing_code(vm, &name).is_some_and(|named| named.is(&code)) { name } else { code.into() }
}
