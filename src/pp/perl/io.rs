//! Ops on files, processes and the rest of the system.

use super::named::scalar;
use crate::machine::{Machine, Pp};
use crate::optree::{Detail, Flags, OpCode, OpRef};
use crate::runtime::perl::io::Handle;
use crate::runtime::perl::io::input::{self, Names};
use crate::runtime::perl::system::commands::CommandLine;
use crate::runtime::perl::system::{status, wildcards};
use crate::runtime::perl::{convert, deref, errors, overload};
use crate::runtime::{Flow, Host, Want};
use crate::value::Value;

/// The pp function for a list function that may change its arguments.
macro_rules! aliasing {
    ($function:expr) => {
        step!(|vm: &mut $crate::machine::Machine, op| {
            let start = $crate::pp::perl::named::arguments_start(vm, op);
            vm.apply($crate::runtime::Function::Aliasing($function), start, vm.want(op))
        })
    };
}
pub(super) use aliasing;

/// `( mark handle? list -- success )`
#[inline]
pub(super) fn write(
    vm: &mut Machine,
    op: OpRef,
    function: fn(&mut dyn Host, &Handle, &[Value]) -> Flow<Value>,
) -> Flow<()> {
    let mark = vm.pop_mark();
    let success = vm.with_values(mark, |vm, arguments| {
        let (handle, items) = arguments.split_at(usize::from(op.has(Flags::STACKED)));
        match handle {
            [Value::Undef] => return Err(errors::error(vm, "Can't use an undefined value as a symbol reference")),
            // Only a constant may name a handle under `strict refs`.
            [name @ Value::Str(_)] if op.original().kids().get(1).is_some_and(|kid| kid.constant().is_none()) => {
                deref::glob(vm, name)?;
            }
            _ => {}
        }
        let handle = Handle::of_or_selected(vm, handle.first())?;
        function(vm, &handle, items)
    })?;
    vm.give(op, success)
}

/// `( handle? -- lines )`
pub(super) fn read_line(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let source = if op.arity() == 0 { Value::Glob(vm.symbols.global("ARGV")) } else { vm.pop_value()? };
    let names = if op.has(Flags::PROBE) { Names::Literal } else { Names::Interpreted };
    if vm.want(op) == Want::List {
        let lines = input::read_lines(vm, &source, names)?;
        return vm.give_list(op, lines);
    }
    let line = input::read_line(vm, &source, names)?;
    give_one(vm, op, line)
}

/// For an op that could give a list, and whose context may be known only now.
#[inline]
fn give_one(vm: &mut Machine, op: OpRef, result: Value) -> Flow<()> {
    if op.want() == Want::Caller { vm.give_list(op, [result]) } else { vm.give(op, result) }
}

/// `( mark program? words -- status )`
pub(super) fn run(vm: &mut Machine, op: OpRef, function: fn(&mut dyn Host, &CommandLine) -> Flow<Value>) -> Flow<()> {
    let mark = vm.pop_mark();
    let arguments: Vec<Value> = vm.take_values(mark)?;
    let (program, words) = arguments.split_at(usize::from(op.has(Flags::STACKED)));
    let line = CommandLine::of(vm, program.first(), words)?;
    let status = function(vm, &line)?;
    vm.give(op, status)
}

/// `( patterns -- names )`
pub(super) fn glob(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let patterns = vm.pop_value()?;
    if let Some(class) = overload::overloading_class(vm, &patterns)
        && let Some(method) = overload::method(vm, &class, "<>")?
    {
        let items = vm.call(&method, &[patterns, Value::Undef, Value::False], vm.want(op))?;
        return vm.give_list(op, items);
    }
    if vm.want(op) == Want::List {
        let names = wildcards::all(vm, &patterns)?;
        return vm.give_list(op, names);
    }
    let name = wildcards::next(vm, std::ptr::from_ref(op).addr(), &patterns)?;
    give_one(vm, op, name)
}

/// The operand of the last file test, for the next in a stack such as `-f -r FILE`.
#[derive(Default)]
struct StackedOperand(Value);

/// `( file -- result )`, or in a stack `( inner-result -- result )`
pub(super) fn file_test(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Detail::Letter(letter) = op.detail.get() else { return Err(errors::unsupported(vm, "this file test")) };
    let (mut operand, is_stacked) = (vm.pop_value()?, op.has(Flags::PROBE));
    if is_stacked {
        if !convert::truth(vm, &operand)? {
            return vm.give(op, operand);
        }
        operand = std::mem::take(&mut vm.extension::<StackedOperand>().0);
    }
    let result = status::test(vm, letter, &operand, is_stacked)?;
    if op.next.get().is_some_and(|next| next.is(OpCode::FileTest) && next.has(Flags::PROBE)) {
        vm.extension::<StackedOperand>().0 = operand;
    }
    vm.give(op, result)
}

#[cfg(target_os = "linux")]
pub(super) fn ipc_function_for(op: OpRef) -> Option<Pp> {
    use OpCode::*;

    use crate::runtime::perl::system::ipc::{self, Facility};
    Some(match op.code() {
        Msgget => scalar!(|host, arguments| Facility::Messages.get(host, arguments)),
        Semget => scalar!(|host, arguments| Facility::Semaphores.get(host, arguments)),
        Shmget => scalar!(|host, arguments| Facility::Memory.get(host, arguments)),
        Msgctl => aliasing!(|host, arguments, _| Facility::Messages.control(host, arguments)),
        Semctl => aliasing!(|host, arguments, _| Facility::Semaphores.control(host, arguments)),
        Shmctl => aliasing!(|host, arguments, _| Facility::Memory.control(host, arguments)),
        Msgsnd => scalar!(ipc::send_message),
        Msgrcv => aliasing!(ipc::receive_message),
        Semop => scalar!(ipc::change_semaphores),
        Shmread => aliasing!(ipc::read_memory),
        Shmwrite => scalar!(ipc::write_memory),
        _ => return None,
    })
}

#[cfg(not(target_os = "linux"))]
pub(super) fn ipc_function_for(_: OpRef) -> Option<Pp> {
    None
}
