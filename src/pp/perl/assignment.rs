//! Assignment in all its forms.

use crate::runtime::peek;
use crate::runtime::perl::warnings::{self, Category};
use smallvec::SmallVec;

use super::variables;
use crate::machine::{Machine, Next};
use crate::value::Marks;

use crate::optree::{Access, Flags, OpCode, OpRef};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{arrays, destruction, globs, hashes, operators};
use crate::runtime::{Flow, Want};
use crate::value::{Code, Definition, Value, released};

/// `( value variable -- variable )`, or `( variable value -- variable )` after `||=` and its like.
pub fn assign(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (top, below) = (vm.stack.pop(), vm.stack.pop());
    let (variable, value) = if op.has(Flags::REVERSED) { (below, top) } else { (top, below) };
    if !is_same_constant(vm, &variable, &value) {
        let value = vm.fetch(value)?;
        vm.store(&variable, value)?;
    }
    vm.push_if_wanted(op, variable);
    Ok(())
}

/// perl does nothing for `$x = $x`, and so does not notice that `$x` is read-only.
pub fn is_same_constant(vm: &Machine, variable: &Value, source: &Value) -> bool {
    let cell = vm.cell_if_shared(variable).filter(|cell| cell.header().has(Marks::READ_ONLY));
    cell.is_some_and(|cell| vm.cell_if_shared(source).is_some_and(|source| source.is(&cell)))
}

/// `( mark values mark targets -- targets )`, or the number of values in scalar context.
///
/// Every value is copied before any target is written, so `($a, $b) = ($b, $a)` needs no special care.
/// A target that is a plain reference is a whole array or hash, and `undef` skips a value. A reversed op has no values, and reverses its array in place.
pub fn list_assign(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (target_mark, mark) = (vm.pop_mark(), vm.pop_mark());
    let targets: SmallVec<[Value; 8]> = vm.stack.take_above(target_mark);
    let values: Vec<Value> = if targets.is_empty() { vm.stack.take_above(mark) } else { vm.take_values(mark)? };
    let (mut count, floor) = (values.len(), released::length());
    let mut values = values.into_iter();
    for target in &targets {
        match target {
            Value::ArrayRef(array) if op.has(Flags::REVERSED) => count = arrays::reverse(vm, array)?,
            Value::ArrayRef(array) => arrays::assign(vm, array, std::mem::take(&mut values).collect())?,
            Value::HashRef(hash) => hashes::assign(vm, hash, std::mem::take(&mut values).collect())?,
            // An argument that was a literal `undef` skips its value too.
            Value::Alias(cell) if vm.globals.immortal(Value::UNDEF).is_some_and(|undef| undef.is(cell)) => {
                drop(values.next())
            }
            _ => vm.store(target, values.next().into())?,
        }
    }
    destruction::drain(vm, floor)?;
    if vm.want(op) != Want::List {
        return vm.give(op, count);
    }
    targets.into_iter().try_for_each(|target| push_target(vm, target, op.access()))
}

fn push_target(vm: &mut Machine, target: Value, access: Access) -> Flow<()> {
    match target {
        Value::ArrayRef(array) => variables::push_elements(vm, &array, access)?,
        Value::HashRef(hash) => variables::push_pairs(vm, &hash, access)?,
        scalar => vm.stack.push(scalar),
    }
    Ok(())
}

/// `( variable -- variable )`, or its old value for the postfix forms.
pub fn step(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let variable = vm.stack.pop();
    let result = step_place(vm, op, variable)?;
    vm.push_if_wanted(op, result);
    Ok(())
}

pub fn step_place(vm: &mut Machine, op: OpRef, variable: Value) -> Flow<Value> {
    let is_up = matches!(op.code(), OpCode::PreIncrement | OpCode::PostIncrement);
    let old = vm.fetch_place(&variable)?;

    // Holding a reference to the old value forces an overloaded object to be copied before it is changed.
    let kept = matches!(op.code(), OpCode::PostIncrement | OpCode::PostDecrement).then(|| old.clone());
    let new = operators::step(vm, &old, if is_up { 1 } else { -1 })?;
    drop(old);
    vm.store(&variable, new)?;
    Ok(kept.map_or(variable, |old| if is_up && !old.is_defined() { Value::Int(0) } else { old }))
}

/// `( variable? -- undef )`
pub fn undefine(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let floor = released::length();
    match (op.arity() == 1).then(|| vm.stack.pop()) {
        Some(Value::ArrayRef(array)) => arrays::assign(vm, &array, Vec::new())?,
        Some(Value::HashRef(hash)) => hashes::dismantle(vm, &hash)?,
        Some(Value::CodeRef(code)) => undefine_sub(vm, &code)?,
        Some(Value::Glob(glob)) => globs::clear(vm, &glob),
        Some(Value::Alias(entry)) if let Some(glob) = globs::behind_entry(&entry) => globs::clear(vm, &glob),
        Some(variable) => vm.store(&variable, Value::Undef)?,
        None => {}
    }
    destruction::drain(vm, floor)?;
    vm.give(op, Value::Undef)
}

fn undefine_sub(vm: &mut Machine, code: &Code) -> Flow<()> {
    if code.is_running() {
        fail!(vm, "Can't undef active subroutine");
    }
    if matches!(*code.definition.borrow(), Definition::Constant(_) | Definition::ConstantList(_)) {
        let name = Some(code.label().name.clone()).filter(|name| *name != *"__ANON__").unwrap_or("(anonymous)".into());
        warnings::warn(vm, Category::Misc, format_args!("Constant subroutine {name} undefined"))?;
    }
    code.definition.replace(Definition::Declared);
    code.relabel(|label| label.prototype = None);
    vm.symbols.epoch.advance();
    Ok(())
}

/// `( -- )`, and on to the initialisation of a `state` variable the first time.
pub fn once(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let Some(flag) = op.lexical().filter(|flag| !peek::content(vm, vm.variable(flag.home)).is_defined()) else {
        return Ok(op.next.get());
    };
    vm.store(&vm.scalar_place(flag.home), Value::True)?;
    Ok(op.other.get())
}
