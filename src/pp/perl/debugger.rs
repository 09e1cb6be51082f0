//! The ops through which a debugger sees a program run. They are built only while `$^P` asks for them.

use super::calls;
use crate::machine::{Arguments, FrameKind, Machine, Next, Save};
use crate::optree::{Access, Detail, Flags, OpRef};
use crate::runtime::perl::debugger::Hooks;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{convert, deref, hashes, scalars};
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
        Some(handler) if handler.is_running() => Ok(()),
        Some(handler) => vm.call_block(&handler, Want::List).map(drop),
        None => fail!(vm, "No DB::DB routine defined"),
    }
}

/// `( mark arguments code -- results )`: calls `DB::sub` in place of the sub, which it finds in `$DB::sub`.
///
/// A built-in sub is called directly, since many look at the statement that calls them.
pub fn enter_sub(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let (callee, bottom, hooks) = (vm.pop_value()?, vm.pop_mark(), Hooks::of(vm));
    let code = deref::code(vm, &callee)?;
    let is_compiled = matches!(*code.definition.borrow(), Definition::Compiled { .. });
    let wrapper = if code.label().is_lvalue { &hooks.lvalue_call } else { &hooks.call }.code().filter(Code::is_defined);
    let Some(wrapper) = wrapper.filter(|_| is_compiled && code.label().package != *"DB") else {
        return calls::call(vm, op, &code.into(), bottom);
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
