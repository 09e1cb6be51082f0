//! An access such as `$r->{a}` as one op, which reads, stores or updates without making a cell.
//!
//! `$r->{a}[$i]` is two. Each is specialised for its container and its subscript, and together they take half the
//! instructions of one op that walks any path.

use super::{argument_operand, inline_operand, is_argument_array, is_pure};
use crate::fuse::{Fuser, Parts, Use};
use crate::optree::Access;
use crate::optree::path::{Kind, Operand, Path};
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::Features;
use crate::value::Value;

fn is_element(op: OpRef) -> bool {
    matches!(op.code(), OpCode::ArrayElement | OpCode::HashElement) && !op.has(Flags::INTRO)
}

/// The operand for a variable that holds a reference, or is an array or a hash.
pub fn start_operand(op: OpRef) -> Option<Operand> {
    Operand::of(op)
        .or_else(|| argument_operand(op))
        .filter(|operand| operand.kind != Kind::Constant && !is_argument_array(op) && !op.has(Flags::INTRO))
}

impl Fuser {
    /// Adds the path to `element` to a fused op.
    fn add_path(&mut self, parts: &mut Parts, element: OpRef) {
        let (mut path, subscript) = (Path::ending_at(element, |_| false), element.kid(1));
        let is_settled = inline_operand(subscript).is_some() || is_pure(subscript);
        if !is_settled && !path.starts_at_container {
            // The subscript could change the reference, so the container is found first.
            (path.start, path.starts_at_container) = (element.kid(0), true);
        }
        let is_variable = path.starts_at_container
            == matches!(path.start.code(), OpCode::PadAv | OpCode::PadHv | OpCode::Rv2Av | OpCode::Rv2Hv);
        if path.start.is(OpCode::Rv2Gv) && path.start.access() == Access::Read {
            // The glob is only looked into, so it need not be copied.
            path.start.access.set(Access::Modify);
        }
        let start = start_operand(path.start).filter(|_| is_variable);
        parts.operands.left = start.unwrap_or_else(|| self.stacked_operand(parts, path.start, Use::Copy));
        parts.operands.starts_at_container = path.starts_at_container;
        let steps = path.steps(|subscript| self.operand(parts, subscript, Use::Copy));
        parts.operands.steps = self.arena.keep_all(steps);
    }

    pub(super) fn element(&mut self, op: OpRef, target: Operand) -> Option<OpRef> {
        if op.has(Flags::INTRO) || op.kids().len() != 2 {
            return None;
        }
        let mut parts = Parts::of(op);
        self.add_path(&mut parts, op);
        parts.operands.target = target;
        Some(self.assemble(OpCode::ElementRead, parts).flagged(op.flags.get() & (Flags::LATE | Flags::NUMIFIED)))
    }

    /// A test of an element, or of whether it exists.
    pub(in crate::fuse) fn element_test(&mut self, op: OpRef) -> Option<OpRef> {
        let is_plain = op.access() == Access::Read && !op.has(Flags::LATE | Flags::NUMIFIED);
        let is_asked =
            is_element(op) && argument_operand(op).is_none() || op.is(OpCode::Exists) && op.kids().len() == 2;
        (is_plain && is_asked).then(|| {
            let mut parts = Parts::of(op);
            self.add_path(&mut parts, op);
            self.assemble(OpCode::TestElement, parts)
        })
    }

    /// The value is computed first, so it lies under the operands of the path.
    pub(super) fn element_assignment(&mut self, op: OpRef, source: OpRef, element: OpRef, usage: Use) -> Option<OpRef> {
        if !is_element(element) || !super::scalars::can_give_copy(op, usage) {
            return None;
        }
        let mut parts = Parts::of(op);
        parts.operands.right = self.operand(&mut parts, source, super::use_before(element));
        Some(self.store_element(parts, element))
    }

    pub(super) fn store_element(&mut self, mut parts: Parts, element: OpRef) -> OpRef {
        self.add_path(&mut parts, element);
        self.assemble(OpCode::ElementStore, parts)
    }

    /// `ELEMENT += VALUE` and its like, or `ELEMENT++` if there is no `value`.
    pub(super) fn element_update(&mut self, op: OpRef, value: Option<OpRef>) -> Option<OpRef> {
        let element = op.kid(0);
        // The element is found after its value has been computed, which nothing may be able to notice.
        let can_wait = |value: OpRef| inline_operand(value).is_some() || is_pure(value) && !reads_container(value);
        if !is_element(element) || !value.is_none_or(can_wait) {
            return None;
        }
        let mut parts = Parts::of(op);
        self.add_path(&mut parts, element);
        let extends = value.is_some_and(|value| may_count_from_end(value, element));
        if extends {
            let extension = self.assemble(OpCode::ElementExtend, Parts { operands: parts.operands, ..Parts::of(op) });
            parts.kids.push(extension);
        }
        let one = Operand { kind: Kind::Constant, value: &Value::Int(1), ..Operand::STACK };
        parts.operands.right = value.map_or(one, |value| self.number_operand(&mut parts, op, value, Use::Copy));
        let update = self.assemble(OpCode::ElementUpdate, parts);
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
