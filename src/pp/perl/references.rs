//! Making references, and anonymous arrays, hashes and subs.

use crate::machine::{Machine, Next};
use crate::optree::{Capture, Detail, Flags, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{deref, globs, hashes};
use crate::value::{Array, Code, Definition, Erased, Hash, Value};

fn refer_to(vm: &mut Machine, place: Value) -> Value {
    match place {
        Value::Glob(glob) => Value::GlobRef(glob),
        place => Value::ScalarRef(vm.cell(place)),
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
    let places: Vec<Value> = vm.stack.take_above(mark);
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
    let pairs: smallvec::SmallVec<[Value; 16]> = vm.take_values(mark)?;
    if pairs.len() % 2 == 1 {
        warnings::warn(vm, Category::Misc, "Odd number of elements in anonymous hash")?;
    }
    hashes::extend(vm, &hash, pairs.into_iter())?;
    vm.give(op, hash)
}

/// `( -- code )`: a closure over the running frame's variables.
pub fn anonymous_sub(vm: &mut Machine, op: OpRef) -> Next {
    let (Detail::Body(body), Some(enclosing)) = (op.detail.get(), vm.frame().code.clone()) else {
        return op.next.get();
    };
    let capture = |capture: &Capture| match capture {
        Capture::Outer(lexical) => vm.share(lexical.home, lexical.sigil()),
        Capture::Fresh(sigil) => Capture::fresh(*sigil),
    };
    let captures = body.captures.iter().map(capture).collect();
    // The inner body is in the same arena as the outer.
    let owner =
        if let Definition::Compiled { body, .. } = &*enclosing.definition.borrow() { body.owner() } else { None };
    let closure = Code::with(body.label.clone(), Definition::Compiled { body: Erased::new(body, owner), captures });
    vm.push_if_wanted(op, closure.into());
    op.next.get()
}

/// `( glob name -- reference )`
pub fn glob_element(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (glob, name) = vm.pop_pair()?;
    let glob = deref::glob(vm, &glob)?;
    let element = globs::element(vm, &glob, &name)?;
    vm.give(op, element)
}
