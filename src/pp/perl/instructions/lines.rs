//! Reading, chomping and printing a line, while a handle's buffer can do all that is needed.

use super::generic;
use super::operands::{Any, Mode, discard_operands};
use crate::machine::{Machine, Next};
use crate::optree::{Flags, Instruction, OpCode, OpRef};
use crate::pp::perl::strings::string_in;
use crate::runtime::Want;
use crate::runtime::perl::io::buffered::{self, Ending};
use crate::value::{Str, Value};

/// `( handle -- line )`
pub fn read(vm: &mut Machine, op: OpRef) -> Next {
    let mut line = Str::single(0);
    if !buffered::read_line(vm, vm.through(vm.stack.peek(0)), &mut line) {
        return generic(vm, op);
    }
    vm.stack.peek_mut(0).overwrite(line.into());
    op.next.get()
}

/// `( handle -- line? )`
pub fn read_into_variable(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::ReadLineInto(target) = op.instruction() else { return None };
    let Some(Value::Str(old)) = Any::variable(vm, target) else { return op.other.get() };
    let mut line = std::mem::replace(old, Str::single(0));
    let is_read = buffered::read_line(vm, vm.through(vm.stack.peek(0)), &mut line);
    let copy = (is_read && op.want() != Want::Void).then(|| line.clone());
    Any::variable(vm, target)?.overwrite(line.into());
    if !is_read {
        return op.other.get();
    }
    discard_operands(vm, 1);
    copy.into_iter().for_each(|copy| vm.stack.push_in_room(copy.into()));
    op.next.get()
}

/// `( variable -- )`
pub fn chomp(vm: &mut Machine, op: OpRef) -> Next {
    let Some(ending) = buffered::line_ending(vm) else { return generic(vm, op) };
    let variable = vm.stack.pop();
    let Some(text) = string_in(vm, &variable) else {
        vm.stack.push_in_room(variable);
        return generic(vm, op);
    };
    if text.bytes().last() == Some(&ending) {
        text.truncate(text.len() - 1);
    }
    variable.discard();
    op.next.get()
}

/// `( mark handle? list -- success )`
pub fn print(vm: &mut Machine, op: OpRef) -> Next {
    let mark = vm.marks.last().copied().unwrap_or_default();
    let (handle, items) = vm.stack.all()[mark..].split_at(usize::from(op.has(Flags::STACKED)));
    let ending = if op.is(OpCode::Say) { Ending::Newline } else { Ending::RecordTerminator };
    if !buffered::print(
        vm,
        handle.first().map(|handle| vm.through(handle)),
        items.iter().map(|item| vm.through(item)),
        ending,
    ) {
        return generic(vm, op);
    }
    vm.marks.pop();
    discard_operands(vm, vm.stack.height() - mark);
    vm.push_if_wanted(op, Value::Int(1));
    op.next.get()
}
