//! An access such as `$r->{a}` as one instruction, which reads, stores or updates without making a cell.
//!
//! `$r->{a}[$i]` is two. Each is specialised for its container and its subscript, and together they take half the
//! machine instructions of one that walks any path.

use std::cell::Cell;

use super::facts::{argument_operand, inline_operand, is_argument_array, is_pure, use_before};
use super::{Kids, Lowerer, Use};
use crate::optree::instruction::perl::{
    Condition, Element, ElementRead, ElementStore, ElementUpdate, ElementUse, Subject, TestElement, Update,
};
use crate::optree::path::{Aggregate, Base, Path, Step};
use crate::optree::perl::operator;
use crate::optree::{Access, Flags, Instruction, OpCode, OpRef, Operand};
use crate::runtime::Features;
use crate::value::{Glob, Value};

fn is_element(op: OpRef) -> bool {
    matches!(op.code(), OpCode::ArrayElement | OpCode::HashElement) && !op.has(Flags::INTRO)
}

/// The operand for a variable that holds a reference, or is an array or a hash.
pub fn base_operand(op: OpRef) -> Option<Operand> {
    Operand::of(op)
        .or_else(|| argument_operand(op))
        .filter(|operand| operand.constant().is_none() && !is_argument_array(op) && !op.has(Flags::INTRO))
}

/// `callee` is as for [`ElementUse::Argument`].
fn use_of(op: OpRef, callee: Option<&'static Glob>) -> ElementUse {
    match (op.code(), op.access()) {
        (OpCode::Exists, _) => ElementUse::Exists,
        (OpCode::Delete, _) => ElementUse::Delete,
        (_, Access::Read) if op.has(Flags::LATE) => ElementUse::Late,
        (_, Access::Read) if op.has(Flags::NUMIFIED) => ElementUse::Number,
        (_, Access::Read) => ElementUse::Value,
        (_, Access::Vivify(kind)) => ElementUse::Vivify(kind),
        (_, Access::Modify) => ElementUse::Place,
        (_, Access::Argument) => ElementUse::Argument(callee),
    }
}

impl Lowerer {
    /// The container and the subscript of `op`.
    fn locate(&mut self, kids: &mut Kids, op: OpRef) -> Element {
        let (mut path, subscript) = (Path::ending_at(op, |_| false), op.kid(1));
        let is_settled = inline_operand(subscript).is_some() || is_pure(subscript);
        if !is_settled && !path.starts_at_container {
            // The subscript could change the reference, so the container is found first.
            (path.start, path.starts_at_container) = (op.kid(0), true);
        }
        let is_variable = path.starts_at_container
            == matches!(path.start.code(), OpCode::PadAv | OpCode::PadHv | OpCode::Rv2Av | OpCode::Rv2Hv);
        if path.start.is(OpCode::Rv2Gv) && path.start.access() == Access::Read {
            // The glob is only looked into, so it need not be copied.
            path.start.access.set(Access::Modify);
        }
        let variable = if is_variable { base_operand(path.start) } else { None };
        let operand = variable.unwrap_or_else(|| self.stacked_operand(kids, path.start, Use::Copy));
        let origin = subscript.unwrapped();
        let step = Step { aggregate: Aggregate::of(op), subscript: self.operand(kids, subscript, Use::Copy), origin };
        Element { base: Base { operand, is_container: path.starts_at_container }, step, hint: Cell::new(0) }
    }

    pub(super) fn element(&mut self, op: OpRef, target: Operand, callee: Option<&'static Glob>) -> Option<OpRef> {
        if op.has(Flags::INTRO) || op.kids().len() != 2 {
            return None;
        }
        let mut kids = Kids::new();
        let read = ElementRead { element: self.locate(&mut kids, op), usage: use_of(op, callee), target };
        Some(self.emit(op, &kids, Instruction::ElementRead(self.keep(read))))
    }

    /// A test of an element, or of whether it exists.
    pub(super) fn element_test(&mut self, op: OpRef, condition: Condition) -> Option<OpRef> {
        let subject = match op.code() {
            _ if op.access() != Access::Read || op.has(Flags::LATE | Flags::NUMIFIED) => return None,
            OpCode::Exists if op.kids().len() == 2 => Subject::Existence,
            _ if is_element(op) && argument_operand(op).is_none() => Subject::Value,
            _ => return None,
        };
        let mut kids = Kids::new();
        let test = TestElement { element: self.locate(&mut kids, op), subject, condition };
        Some(self.emit(op, &kids, Instruction::TestElement(self.keep(test))))
    }

    pub(super) fn element_assignment(&mut self, op: OpRef, source: OpRef, element: OpRef, usage: Use) -> Option<OpRef> {
        if !is_element(element) || !super::scalars::can_give_copy(op, usage) {
            return None;
        }
        let mut kids = Kids::new();
        let value = self.operand(&mut kids, source, use_before(element));
        Some(self.store_element(op, kids, value, element))
    }

    pub(super) fn store_element(&mut self, op: OpRef, mut kids: Kids, value: Operand, element: OpRef) -> OpRef {
        let store = ElementStore { element: self.locate(&mut kids, element), value };
        self.emit(op, &kids, Instruction::ElementStore(self.keep(store)))
    }

    /// `ELEMENT += VALUE` and its like, or `ELEMENT++` if there is no `value`.
    pub(super) fn element_update(&mut self, op: OpRef, value: Option<OpRef>) -> Option<OpRef> {
        // The element is found after its value has been computed, which nothing may be able to notice.
        let can_wait = |value: OpRef| {
            inline_operand(value).is_some()
                || is_pure(value) && !reads_container(value) && !may_name_element(value, op.kid(0))
        };
        if !is_element(op.kid(0)) || !value.is_none_or(can_wait) {
            return None;
        }
        let (form, operator) =
            Update::of_increment(op.code()).or_else(|| Some((Update::Assigning, operator::binary(op.code())?)))?;
        let mut kids = Kids::new();
        let element = self.locate(&mut kids, op.kid(0));
        let extends = value.is_some_and(|value| may_count_from_end(value, op.kid(0)));
        kids.extend(extends.then(|| self.emit(op, &[], Instruction::ElementExtend(self.keep(element.clone())))));
        let one = Operand::Constant(&Value::Int(1));
        let value = value.map_or(one, |value| self.number_operand(&mut kids, op, value, Use::Copy));
        let fields = self.keep(ElementUpdate { element, operator, domain: operator::domain(op), form, value });
        let update = self.emit(op, &kids, Instruction::ElementUpdate(fields));
        update.arity.update(|arity| arity - u32::from(extends));
        Some(update)
    }
}

/// Whether `op` looks at a whole array or hash, and so could see an element being created.
fn reads_container(op: OpRef) -> bool {
    use OpCode::*;
    op.any(|op| match op.code() {
        PadAv | PadHv | Rv2Av | Rv2Hv => !op.has(Flags::WHOLE),
        code => code == LastIndex,
    })
}

/// Whether `value` has a computed subscript on the variable that `element` is in. A warning names such an element
/// only if it exists.
fn may_name_element(value: OpRef, element: OpRef) -> bool {
    let variable = |op: OpRef| (op.lexical().map(|lexical| lexical.home), op.named_glob().map(std::ptr::from_ref));
    let container = variable(element.kid(0));
    let is_such =
        |op: OpRef| op.is(element.code()) && variable(op.kid(0)) == container && inline_operand(op.kid(1)).is_none();
    container != (None, None) && value.any(is_such)
}

/// Whether `value` may use a negative subscript on the array that `element` is in.
fn may_count_from_end(value: OpRef, element: OpRef) -> bool {
    let can_be_aliased = element.site.get().pragmas.features.contains(Features::REFALIASING);
    let is_another = |array: OpRef| match (array.lexical(), element.kid(0).lexical()) {
        (Some(one), Some(other)) => one.home != other.home && !can_be_aliased,
        _ => false,
    };
    let may_do_so = |op: OpRef| match (op.code(), op.items()) {
        (OpCode::ArrayElement, &[array, index]) => {
            !matches!(index.constant(), Some(Value::Int(0..))) && !is_another(array)
        }
        (OpCode::ArraySlice, &[_, array]) => !is_another(array),
        _ => false,
    };
    element.is(OpCode::ArrayElement) && value.any(may_do_so)
}
