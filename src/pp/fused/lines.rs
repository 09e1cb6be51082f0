//! The shortcuts for reading, chomping and printing a line, while a handle's buffer can do all that is needed.

use super::generally;
use super::operands::{Any, Place, discard_operands, through};
use crate::machine::{Machine, Next, Pp};
use crate::optree::{Flags, OpCode, OpRef};
use crate::pp::perl::strings::string_in;
use crate::runtime::Want;
use crate::runtime::perl::io::buffered::{self, Ending};
use crate::value::{Str, Value};

pub fn reader_for(op: OpRef) -> Option<Pp> {
    let is_stored = op.next.get().is_some_and(|next| next.is(OpCode::Store) && next.operands.get().right.is_stack());
    (op.want() == Want::Scalar && op.arity() == 1).then_some(if is_stored { read_into_variable } else { read })
}

/// `( handle -- line )`
fn read(vm: &mut Machine, op: OpRef) -> Next {
    let mut line = Str::single(0);
    if !buffered::read_line(vm, through(vm, vm.stack.peek(0)), &mut line) {
        return generally(vm, op);
    }
    vm.stack.peek_mut(0).overwrite(line.into());
    op.next.get()
}

/// `( handle -- line? )`, and on past the store. The line goes into the string that the last one left.
fn read_into_variable(vm: &mut Machine, op: OpRef) -> Next {
    let store = op.next.get()?;
    let Some(Value::Str(old)) = Any::variable(vm, &store.operands.get().target) else { return read(vm, op) };
    let mut line = std::mem::replace(old, Str::single(0));
    let is_read = buffered::read_line(vm, through(vm, vm.stack.peek(0)), &mut line);
    let test = test_of(store).filter(|test| test.has(Flags::DEFINED));
    let copy = (is_read && test.is_none() && store.want() != Want::Void).then(|| line.clone());
    Any::variable(vm, &store.operands.get().target)?.overwrite(line.into());
    if !is_read {
        return generally(vm, op);
    }
    discard_operands(vm, 1);
    copy.into_iter().for_each(|copy| vm.stack.push_in_room(copy.into()));
    test.map_or(store.next.get(), |test| test.other.get())
}

/// The branch that takes the result of `op`, as in `while (<$in>)` and `print or die`. A shortcut that knows the answer
/// goes past it.
#[inline(always)]
fn test_of(op: OpRef) -> Option<OpRef> {
    let is_test = |next: &OpRef| next.is(OpCode::TestTruth) && next.operands.get().left.is_stack();
    op.next.get().filter(|next| is_test(next) && !next.has(Flags::REVERSED) && op.want() != Want::Void)
}

/// `( variable -- )`
pub fn chomp(vm: &mut Machine, op: OpRef) -> Next {
    let Some(ending) = buffered::line_ending(vm) else { return generally(vm, op) };
    let variable = vm.stack.pop();
    let Some(text) = string_in(vm, &variable) else {
        vm.stack.push_in_room(variable);
        return generally(vm, op);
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
        handle.first().map(|handle| through(vm, handle)),
        items.iter().map(|item| through(vm, item)),
        ending,
    ) {
        return generally(vm, op);
    }
    vm.marks.pop();
    discard_operands(vm, vm.stack.height() - mark);
    if let Some(test) = test_of(op) {
        return test.other.get();
    }
    vm.push_if_wanted(op, Value::Int(1));
    op.next.get()
}
