//! Constants, variables and dereferences.

use crate::machine::perl::Container;
use crate::machine::{Machine, Next};
use crate::optree::path::Aggregate;
use crate::optree::{Access, Detail, Flags, OpCode, OpRef};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::numify;
use crate::runtime::perl::{arrays, deref, hashes};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Array, Glob, GlobSlots, Hash, Marks, Str, Value};

/// `( -- glob )`
pub fn glob(vm: &mut Machine, op: OpRef) -> Next {
    vm.push_if_wanted(op, op.glob().cloned().map(Value::Glob).into());
    op.next.get()
}

/// Pushes a scalar variable as the op's access asks.
#[inline]
fn give_place(vm: &mut Machine, op: OpRef, place: Value) -> Flow<()> {
    vm.numify_ahead(op, &place);
    let result = if let Access::Vivify(kind) = op.access() { vm.vivify(&place, kind)? } else { place };
    vm.push_if_wanted(op, result);
    Ok(())
}

fn give_global(vm: &mut Machine, op: OpRef, glob: &Glob) -> Flow<()> {
    let cell = if op.has(Flags::INTRO) { vm.localize_scalar(glob)? } else { glob.scalar() };
    give_place(vm, op, Value::Alias(cell))
}

/// `( -- variable )`
pub fn global_scalar(vm: &mut Machine, op: OpRef) -> Flow<()> {
    op.glob().map_or(Ok(()), |glob| give_global(vm, op, glob))
}

/// `( -- variable )`
#[inline]
pub fn lexical_scalar(vm: &mut Machine, op: OpRef) -> Flow<()> {
    op.lexical().map_or(Ok(()), |lexical| give_place(vm, op, vm.scalar_place(lexical.home)))
}

/// `( -- list )`
pub fn lexical_container(vm: &mut Machine, op: OpRef) -> Flow<()> {
    if op.want() == Want::Void {
        return Ok(());
    }
    let Some(lexical) = op.lexical() else { return Ok(()) };
    let container = vm.container(lexical.home, Aggregate::of(op).referent());
    give_container(vm, op, Container::pushed(container))
}

/// `( -- mark variables )`, after `( -- mark @_ )` if it starts a list assignment from `@_`.
pub fn pad_range(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (Detail::Pads(pads), Want::List) = (op.detail.get(), op.want()) else { return Ok(()) };
    if op.has(Flags::SHARES_ARGUMENTS) {
        vm.marks.push(vm.stack.height());
        for index in 0..vm.argument_count()? {
            let argument = vm.argument(index)?;
            vm.stack.push(argument);
        }
    }
    vm.marks.push(vm.stack.height());
    pads.iter()
        .try_for_each(|pad| if pad.is(OpCode::PadSv) { lexical_scalar(vm, pad) } else { lexical_container(vm, pad) })
}

/// The glob that `local` applies to, when it is given a glob or a name.
fn glob_to_localize(vm: &mut Machine, operand: &Value) -> Flow<Glob> {
    if operand.is_reference() && !matches!(operand, Value::GlobRef(_)) {
        fail!(vm, "Can't localize through a reference");
    }
    deref::glob(vm, operand)
}

/// `( reference -- variable )`
pub fn dereference_scalar(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let operand = vm.pop_value()?;
    if op.has(Flags::INTRO) {
        let glob = glob_to_localize(vm, &operand)?;
        return give_global(vm, op, &glob);
    }
    if op.access() == Access::Read && deref::is_absent(vm, &operand)? {
        return vm.give(op, Value::Undef);
    }
    if op.has(Flags::PROBE) && deref::names_nothing(vm, &operand) {
        return vm.give(op, Value::Undef);
    }
    let cell = deref::scalar(vm, &operand)?;
    give_place(vm, op, Value::Alias(cell))
}

/// `( reference -- list )`
pub fn dereference_container(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (operand, aggregate) = (vm.pop_value()?, Aggregate::of(op));
    if op.access() == Access::Read && deref::is_absent(vm, &operand)? {
        return if op.has(Flags::WHOLE) { vm.give(op, aggregate.referent().create()) } else { vm.give_list(op, []) };
    }
    let mut container = Container::behind(vm, &operand, aggregate)?;
    if op.has(Flags::INTRO) {
        let glob = glob_to_localize(vm, &operand)?;
        container = match aggregate {
            Aggregate::Array => Container::Array(vm.localize_array(&glob)),
            Aggregate::Hash => Container::Hash(vm.localize_hash(&glob)),
        };
    }
    give_container(vm, op, container)
}

/// Pushes an array or hash as the op asks: whole, as its size, or as its content.
pub fn give_container(vm: &mut Machine, op: OpRef, container: Container) -> Flow<()> {
    let is_whole =
        op.has(Flags::WHOLE) || op.has(Flags::ASSIGNED) && vm.is_call_assigned() && vm.want(op) == Want::List;
    let result = match (container, vm.want(op)) {
        (_, Want::Void) => return Ok(()),
        (Container::Array(array), _) if is_whole => array.into(),
        (Container::Hash(hash), _) if is_whole => hash.into(),
        (Container::Array(array), Want::Scalar) => arrays::length(vm, &array)?.into(),
        (Container::Hash(hash), Want::Scalar) => hashes::summary(vm, &hash)?,
        (Container::Array(array), _) if op.has(Flags::NUMIFIED) => {
            numify::elements(&array);
            return push_elements(vm, &array, op.access());
        }
        (Container::Array(array), _) if op.has(Flags::LATE) && array.header().is_plain() => {
            let itself = |element: &mut Value| match element {
                Value::Missing => Value::Undef,
                _ => Value::Alias(element.promote()),
            };
            vm.stack.extend(array.elements_mut().iter_mut().map(itself));
            return Ok(());
        }
        (Container::Hash(hash), _) if op.has(Flags::LATE) => return push_pairs(vm, &hash, Access::Argument),
        (Container::Array(array), _) => return push_elements(vm, &array, op.access()),
        (Container::Hash(hash), _) => return push_pairs(vm, &hash, op.access()),
    };
    vm.stack.push(result);
    Ok(())
}

pub fn push_elements(vm: &mut Machine, array: &Array, access: Access) -> Flow<()> {
    if access == Access::Read && !array.header().has(Marks::MAGIC) {
        vm.stack.extend(array.elements().iter().map(|element| element.clone().or_undef()));
    } else if array.header().is_plain() {
        let count = vm.stack.push_aliases(&mut array.elements_mut());
        for index in count..arrays::length(vm, array)? {
            let element = arrays::anchored_argument(vm, array, index as i64)?;
            vm.stack.push(Value::Alias(element));
        }
    } else {
        let elements = if access == Access::Read { arrays::values(vm, array)? } else { arrays::aliases(vm, array)? };
        vm.stack.extend(elements);
    }
    Ok(())
}

pub fn push_pairs(vm: &mut Machine, hash: &Hash, access: Access) -> Flow<()> {
    if access == Access::Read || !hash.header().is_plain() {
        let pairs = hashes::pairs(vm, hash)?;
        vm.stack.extend(pairs);
    } else {
        hashes::rewind(hash);
        vm.stack
            .extend(hash.table_mut().iter_mut().flat_map(|(key, value)| [key.into(), Value::Alias(value.promote())]));
    }
    Ok(())
}

/// `( reference -- glob )`. A glob that is only read is a copy, which a later `local` or assignment to the
/// original leaves alone.
pub fn dereference_glob(vm: &mut Machine, op: OpRef) -> Flow<()> {
    if let Detail::Label(name) = op.detail.get() {
        return vivify_handle(vm, op, name);
    }
    let operand = vm.pop_value()?;
    // `defined` may ask after a glob by name, even under `strict refs`.
    if op.has(Flags::PROBE) && deref::names_no_glob(vm, &operand) {
        return vm.give(op, Value::Undef);
    }
    let glob = if op.has(Flags::PROBE) { deref::glob_or_name(vm, &operand) } else { deref::glob(vm, &operand) }?;
    if glob.is(&vm.globals.topic) {
        vm.expose_arguments();
    }
    if op.has(Flags::INTRO) {
        let slots = if op.has(Flags::ASSIGNED) { GlobSlots::clone(&glob.slots()) } else { GlobSlots::default() };
        slots.awaits_assignment.set(op.has(Flags::ASSIGNED));
        vm.localize_glob(&glob, slots);
    }
    vm.give(op, Value::Glob(if op.access() == Access::Modify { glob } else { glob.duplicate() }))
}

/// `( reference -- code )`, for `\&name`, `goto &name`, and `defined` or `exists` of a sub.
pub fn dereference_code(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let operand = vm.pop_value()?;
    let code = if op.has(Flags::PROBE) {
        deref::existing_code(vm, &operand)
    } else {
        Some(deref::declared_code(vm, &operand)?)
    };
    vm.give(op, code.filter(|code| !op.has(Flags::DEFINED) || code.is_defined()))
}

/// `( variable -- handle )`, for `open` and its like. A new handle is named after its variable.
fn vivify_handle(vm: &mut Machine, op: OpRef, name: &Str) -> Flow<()> {
    let variable = vm.stack.pop();
    let mut handle = vm.fetch_place(&variable)?;
    if !handle.is_defined() && !variable.is_direct() {
        handle = Value::GlobRef(Glob::named(vm.site().pragmas.package.name.clone(), name.clone()));
        vm.store(&variable, handle.clone())?;
    }
    vm.give(op, handle)
}
