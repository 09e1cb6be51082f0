//! Elements and slices.

use crate::machine::Machine;
use crate::machine::perl::Container;
use crate::optree::{Access, Flags, OpCode, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::functions::lists;
use crate::runtime::perl::{arrays, convert, magic};
use crate::value::Value;

/// Does to one element what `op` is for. `code` tells `exists` and `delete` from plain access.
pub fn access(vm: &mut Machine, op: OpRef, code: OpCode, container: &Container, subscript: &Value) -> Flow<Value> {
    if op.has(Flags::INTRO) {
        let old =
            matches!(code, OpCode::Delete | OpCode::DeleteSlice).then(|| container.fetch(vm, subscript)).transpose()?;
        vm.localize_element(container, subscript)?;
        if let Some(old) = old {
            return container.delete(vm, subscript).map(|_| old);
        }
    }
    match (code, op.access()) {
        (OpCode::Exists, _) => container.exists(vm, subscript).map(Value::from),
        (OpCode::Delete | OpCode::DeleteSlice, Access::Read) => container.delete(vm, subscript),
        (OpCode::Delete | OpCode::DeleteSlice, _) => container.delete_itself(vm, subscript),
        (_, Access::Read) if op.has(Flags::LATE) => container.fetch_late(vm, subscript),
        (_, Access::Read) if op.has(Flags::NUMIFIED) => container.fetch_number(vm, subscript),
        (_, Access::Read) => container.fetch(vm, subscript),
        (_, Access::Modify) => container.place(vm, subscript).map(Value::Alias),
        (_, Access::Argument) => container.argument(vm, subscript).map(Value::Alias),
        (_, Access::Vivify(kind)) => container.vivify(vm, subscript, kind),
    }
}

/// `( container subscript -- element )`
pub fn element(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (container, subscript) = vm.pop_pair()?;
    let element = access(vm, op, op.code(), &Container::pushed(container), &subscript)?;
    vm.give(op, element)
}

/// `( -- element )`, with the whole path inside the op.
pub fn path(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Some(path) = op.folded().path else { return Ok(()) };
    let (container, subscript) = vm.follow_path(&path.base, &path.steps)?;
    let element = access(vm, op, op.was.get(), &container, &subscript)?;
    vm.give(op, element)
}

/// `( code -- exists )`
pub fn sub_exists(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let code = vm.stack.pop();
    vm.give(op, code.is_defined())
}

/// `( mark subscripts container -- elements )`
pub fn slice(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (container, mark) = (Container::pushed(vm.stack.pop()), vm.pop_mark());
    vm.fetch_above(mark)?;
    let mut done = mark;
    if op.access() == Access::Read && !op.has(Flags::INTRO | Flags::PAIRS | Flags::LATE) && !op.is(OpCode::DeleteSlice)
    {
        while let Some(element) = vm.stack.at(done).and_then(|subscript| container.plain_element(vm, subscript)) {
            vm.stack.all_mut()[done].overwrite(element);
            done += 1;
        }
    }
    let subscripts: smallvec::SmallVec<[Value; 8]> = vm.stack.take_above(done);
    for subscript in subscripts {
        let element = access(vm, op, op.code(), &container, &subscript)?;
        vm.stack.extend(op.has(Flags::PAIRS).then_some(subscript).into_iter().chain([element]));
    }
    vm.shape_result(mark, vm.want(op));
    Ok(())
}

/// `( mark indexes mark list -- elements )`. A slice of an empty list is empty.
pub fn list_slice(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (list_mark, mark) = (vm.pop_mark(), vm.pop_mark());
    let count = vm.stack.height() - list_mark;
    for height in mark..if count == 0 { mark } else { list_mark } {
        let index = vm.stack.all()[height].clone();
        let index = vm.fetch(index).and_then(|index| convert::integer(vm, &index))?;
        let position = usize::try_from(if index < 0 { index + count as i64 } else { index });
        let item = position.ok().and_then(|position| vm.stack.all()[list_mark..].get(position)).cloned();
        vm.stack.all_mut()[height] = item.into();
    }
    vm.stack.truncate_list(if count == 0 { mark } else { list_mark });
    vm.shape_result(mark, vm.want(op));
    Ok(())
}

/// `( array -- index )`
pub fn last_index(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Value::ArrayRef(array) = vm.stack.pop() else { return vm.give(op, -1) };
    if op.has(Flags::INTRO) {
        return Err(crate::runtime::perl::errors::error(vm, "Can't localize through a reference"));
    }
    let index = match op.access() {
        access if access == Access::Read || access == Access::Argument && array.header().count() == 1 => {
            Value::Int(arrays::length(vm, &array)? as i64 - 1)
        }
        _ => Value::Alias(magic::cell(arrays::LastIndex::of(array))),
    };
    vm.give(op, index)
}

/// `( array -- element )`: `shift` or `pop`, where the element itself is wanted and not its value.
pub fn remove_end(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (array, is_shift) = (vm.stack.pop(), op.is(OpCode::Shift));
    let element = match &array {
        Value::ArrayRef(array) if array.header().is_plain() => {
            if is_shift { array.elements_mut().shift() } else { array.elements_mut().pop() }
                .unwrap_or_default()
                .or_undef()
        }
        _ if is_shift => lists::shift(vm, &[array])?,
        _ => lists::pop(vm, &[array])?,
    };
    vm.give(op, element)
}
