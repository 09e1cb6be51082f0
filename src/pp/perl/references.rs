//! Making references, and anonymous arrays, hashes and subs.

use crate::machine::perl::Container;
use crate::machine::{Machine, Next};
use crate::optree::OpCode;
use crate::optree::{Capture, Detail, Flags, Lexical, OpRef};
use crate::runtime::peek;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::magic;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{arrays, convert};
use crate::runtime::perl::{deref, globs, hashes};
use crate::runtime::{Flow, Want};
use crate::value::{Array, Code, Definition, Hash, Marks, Scalar, Value};

fn refer_to(vm: &mut Machine, place: Value) -> Value {
    match place {
        Value::Glob(glob) => Value::GlobRef(glob),
        place if let Some(glob) = vm.cell_if_shared(&place).as_ref().and_then(globs::behind_entry) => {
            Value::GlobRef(glob)
        }
        place => {
            let cell = vm.cell(place);
            // An argument that was a missing element stands for that element once it exists.
            let element = magic::of_scalar(&cell).and_then(|magic| magic.created_element(vm).ok().flatten());
            let cell = element.unwrap_or(cell);
            arrays::fill_hole(&cell);
            cell.header().publish_address();
            Value::ScalarRef(cell)
        }
    }
}

/// `( thing -- reference )`. An array, hash or sub is on the stack as a reference already.
pub fn reference(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let thing = vm.stack.pop();
    let reference = if op.has(Flags::WHOLE) { thing } else { refer_to(vm, thing) };
    vm.give(op, reference)
}

/// `( mark list -- references )`
pub fn references(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let mark = vm.pop_mark();
    let mut places: Vec<Value> = vm.stack.take_above(mark);
    if places.is_empty() && vm.want(op) == Want::Scalar {
        places.push(Value::Undef);
    }
    let references: Vec<Value> = places.into_iter().map(|place| refer_to(vm, place)).collect();
    vm.give_list(op, references)
}

/// `( mark list -- reference )`
pub fn anonymous_array(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let mark = vm.pop_mark();
    let array = Array::holding(vm.take_values(mark)?);
    vm.give(op, array)
}

/// `( mark pairs -- reference )`
pub fn anonymous_hash(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (mark, hash) = (vm.pop_mark(), Hash::default());
    let pairs: Vec<Value> = vm.take_values(mark)?;
    if pairs.len() % 2 == 1 {
        warnings::warn(vm, Category::Misc, "Odd number of elements in anonymous hash")?;
    }
    hashes::extend(vm, &hash, pairs.into_iter())?;
    vm.give(op, hash)
}

/// `( -- code )`: a closure over the running frame's variables. A sub that captures none is made once, and kept in
/// the op's operand.
pub fn anonymous_sub(vm: &mut Machine, op: OpRef) -> Next {
    let keeper = &op.folded().operand;
    let keeper = (!keeper.is_stack()).then(|| vm.operand_place(keeper)).map(|place| vm.cell(place));
    if let Some(shared) = keeper.as_ref().map(Scalar::raw).filter(Value::is_defined) {
        vm.push_if_wanted(op, shared);
        return op.next.get();
    }
    let Detail::Body(body) = op.detail.get() else {
        return op.next.get();
    };
    let capture = |capture: &Capture| match capture {
        Capture::Outer(lexical) => vm.share(lexical.home, lexical.sigil()),
        Capture::Weak(lexical) => Capture::weakened(vm.share(lexical.home, lexical.sigil())),
        Capture::Fresh(sigil) => Capture::fresh(*sigil),
    };
    let captures: Box<[Value]> = body.captures.iter().map(capture).collect();
    let constant =
        body.constant_result().cloned().or_else(|| body.constant_variable().and_then(|slot| freeze(vm, slot)));
    let definition = match constant {
        Some(value) => Definition::Constant(value),
        None => Definition::Compiled { body: body.erased(), captures },
    };
    let closure = Code::with(body.label.clone(), definition);
    keeper.inspect(|keeper| drop(keeper.replace(closure.clone().into())));
    vm.push_if_wanted(op, closure.into());
    op.next.get()
}

/// The value of a variable that only its frame and one new closure have. perl refuses a program that could change such a
/// variable, so it becomes read-only.
fn freeze(vm: &Machine, slot: u32) -> Option<Value> {
    let Value::Alias(cell) = vm.stack.local(slot) else { return None };
    let value = cell.header().is_private(2).then(|| cell.raw()).filter(Value::is_direct)?;
    cell.header().mark(Marks::READ_ONLY);
    Some(value)
}

/// `( glob name -- reference )`
pub fn glob_element(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (glob, name) = vm.pop_pair()?;
    let glob = deref::glob(vm, &glob)?;
    let element = globs::element(vm, &glob, &name)?;
    vm.give(op, element)
}

/// What an alias to the target of `reference` is stored as, if it is of the kind that `variable` needs.
fn alias_to(vm: &mut Machine, variable: OpCode, reference: &Value) -> Flow<Value> {
    let kind = match (variable, reference) {
        (OpCode::PadAv | OpCode::Rv2Av, Value::ArrayRef(_))
        | (OpCode::PadHv | OpCode::Rv2Hv, Value::HashRef(_))
        | (OpCode::Rv2Cv, Value::CodeRef(_)) => return Ok(reference.clone()),
        _ if !reference.is_reference() => "a",
        (OpCode::PadAv | OpCode::Rv2Av, _) => "an ARRAY",
        (OpCode::PadHv | OpCode::Rv2Hv, _) => "a HASH",
        (OpCode::Rv2Cv, _) => "a CODE",
        (_, Value::ScalarRef(cell)) => return Ok(Value::Alias(cell.clone())),
        (_, Value::GlobRef(glob)) => return Ok(Value::Alias(Scalar::holding(Value::Glob(glob.clone())))),
        _ => "a SCALAR",
    };
    fail!(vm, "Assigned value is not {kind} reference")
}

/// `( reference place -- reference )`, where the place is nothing for a lexical, a glob, or a container and a
/// subscript. A stacked op aliases each element of an array, and is given an array of references.
pub fn assign_reference(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let operands: Vec<Value> = vm.take_values(vm.stack.height() - op.arity())?;
    let alias = alias_to(vm, op.was.get(), &operands[0])?;
    match (&operands[1..], op.lexical(), &alias) {
        (place, lexical, Value::ArrayRef(references)) if op.has(Flags::STACKED) => {
            let array = match (place, lexical) {
                ([Value::Glob(glob)], _) if op.has(Flags::INTRO) => vm.localize_array(glob),
                ([Value::Glob(glob)], _) => glob.array(),
                _ => lexical.map(|lexical| vm.lexical_array(lexical.home)).unwrap_or_default(),
            };
            let references = arrays::values(vm, references)?;
            let aliases = references.iter().map(|item| alias_to(vm, OpCode::PadSv, item)).collect::<Flow<_>>()?;
            array.elements_mut().replace(aliases);
        }
        ([Value::Glob(glob)], ..) => {
            match op.was.get() {
                OpCode::Rv2Sv if op.has(Flags::INTRO) => drop(vm.localize_scalar(glob)?),
                OpCode::Rv2Av if op.has(Flags::INTRO) => drop(vm.localize_array(glob)),
                OpCode::Rv2Hv if op.has(Flags::INTRO) => drop(vm.localize_hash(glob)),
                _ => {}
            }
            globs::assign(vm, glob, &operands[0])?;
        }
        ([container, subscript], ..) => alias_element(vm, op, &Container::pushed(container.clone()), subscript, alias)?,
        (_, Some(lexical), Value::CodeRef(code)) => define_lexical_sub(vm, op, lexical, code)?,
        (_, Some(lexical), _) => vm.rebind(lexical.home, alias),
        _ => {}
    }
    vm.give(op, operands[0].clone())
}

/// A definition fills in a sub that was only declared, since code that ran earlier may refer to that one.
fn define_lexical_sub(vm: &mut Machine, op: OpRef, variable: &Lexical, code: &Code) -> Flow<()> {
    match &peek::content(vm, vm.variable(variable.home)).clone() {
        Value::CodeRef(declared) if op.has(Flags::DEFINED) && !declared.is_defined() => {
            declared.define_as(code);
            Ok(())
        }
        // Each entry of the block has a declaration of its own to fill in.
        _ if op.has(Flags::DEFINED) && !code.is_defined() => {
            vm.store(&vm.scalar_place(variable.home), Code::with(code.label(), Definition::Declared).into())
        }
        _ => vm.store(&vm.scalar_place(variable.home), code.clone().into()),
    }
}

/// `( mark subscripts container references -- )`: each element takes one reference from the front of an array.
pub fn assign_reference_slice(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (references, container, mark) = (vm.stack.pop(), Container::pushed(vm.stack.pop()), vm.pop_mark());
    for subscript in vm.take_values::<Vec<Value>>(mark)? {
        let reference = crate::runtime::perl::functions::lists::shift(vm, std::slice::from_ref(&references))?;
        let alias = alias_to(vm, OpCode::PadSv, &reference)?;
        alias_element(vm, op, &container, &subscript, alias)?;
    }
    Ok(())
}

fn alias_element(vm: &mut Machine, op: OpRef, container: &Container, subscript: &Value, alias: Value) -> Flow<()> {
    if op.has(Flags::INTRO) {
        vm.localize_element(container, subscript)?;
    }
    container.place(vm, subscript)?;
    match container {
        Container::Hash(hash) => convert::text(vm, subscript).map(|key| hash.table_mut().insert(&key, alias)),
        Container::Array(array) => {
            let (index, mut elements) = (convert::integer(vm, subscript)?, array.elements_mut());
            let position = if index < 0 { index + elements.count() as i64 } else { index };
            elements.at_mut(position as usize).into_iter().for_each(|element| *element = alias.clone());
            Ok(())
        }
    }
}
