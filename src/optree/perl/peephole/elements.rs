//! The shapes of variables and elements: `gvsv`, `aelemfast` and `multideref`.

use super::{Peephole, in_context};
use crate::optree::path::{Aggregate, Base, Multideref, Path};
use crate::optree::{Access, Flags, OpCode, OpRef, Operand};
use crate::runtime::Want;
use crate::value::Value;

/// `rv2sv(gv)` becomes `gvsv`.
pub fn global_scalar(op: OpRef) -> Option<OpRef> {
    let glob = op.kids().first().filter(|kid| op.is(OpCode::Rv2Sv) && kid.is(OpCode::Gv))?;
    if matches!(op.access(), Access::Vivify(_)) {
        return None;
    }
    glob.code.set(OpCode::GvSv);
    glob.flagged(op.flags.get() & (Flags::INTRO | Flags::OUR | Flags::NUMIFIED)).want.set(op.want());
    Some(op.nulled())
}

fn has_simple_subscript(element: OpRef) -> bool {
    let subscript = element.kid(1);
    let is_usable = |value: &Value| match Aggregate::of(element) {
        Aggregate::Array => matches!(value, Value::Int(_)),
        Aggregate::Hash => value.is_defined() && !value.is_reference(),
    };
    Operand::of_scalar(subscript).is_some() && subscript.constant().is_none_or(is_usable)
}

impl Peephole {
    /// Finishes `op` and all below it, if it takes a container and a subscript.
    pub(super) fn element(&self, op: OpRef) -> Option<OpRef> {
        use OpCode::*;
        let (ArrayElement | HashElement | Exists | Delete, &[container, subscript]) = (op.code(), op.kids()) else {
            return None;
        };
        if has_simple_subscript(op) && !matches!(op.access(), Access::Vivify(_)) {
            return self.fast_element(op).or_else(|| Some(self.with_kids(op, &[self.multideref(op)]).nulled()));
        }
        let kids = [self.container(container), self.visit(subscript)];
        if matches!(op.code(), ArrayElement | HashElement) {
            return Some(self.with_kids(op, &kids));
        }
        let element = if op.has(Flags::ON_ARRAY) { ArrayElement } else { HashElement };
        Some(self.with_kids(op, &[self.former(element, op, &kids)]))
    }

    /// The simple steps before a subscript that is not simple become a `multideref` which gives the container.
    fn container(&self, container: OpRef) -> OpRef {
        match *container.kids() {
            [inner]
                if matches!(inner.code(), OpCode::ArrayElement | OpCode::HashElement)
                    && matches!(inner.access(), Access::Vivify(_))
                    && has_simple_subscript(inner) =>
            {
                self.with_kids(container, &[self.multideref(inner).flagged(Flags::WHOLE)]).nulled()
            }
            _ => self.visit(container),
        }
    }

    /// A small constant index into a named array needs no operands on the stack.
    fn fast_element(&self, element: OpRef) -> Option<OpRef> {
        let (OpCode::ArrayElement, &[array, index]) = (element.code(), element.kids()) else { return None };
        let is_plain = matches!(element.access(), Access::Read | Access::Modify) && !element.has(Flags::INTRO);
        let path = Path::ending_at(element, |_| false);
        if !is_plain || !matches!(index.constant(), Some(Value::Int(-128..=127))) || !path.starts_at_container {
            return None;
        }
        let operands = self.path_operands(&path);
        let (fast, code) = match operands.base.operand {
            Operand::Stack => return None,
            Operand::Global(_) => (array.nulled().kid(0), OpCode::GlobalElement),
            _ => (array, OpCode::LexicalElement),
        };
        index.nulled();
        fast.code.set(code);
        self.stands_for(fast, element.original()).fold(self.arena, |folded| folded.path = Some(operands));
        fast.unflagged(Flags::WHOLE).flagged(element.flags.get() & (Flags::LATE | Flags::NUMIFIED));
        in_context(fast, element.want()).access.set(element.access());
        Some(element.nulled())
    }

    /// One op for the run of simple subscripts that ends in `last`. Its kid is what the run starts from.
    fn multideref(&self, last: OpRef) -> OpRef {
        let path = Path::ending_at(last, has_simple_subscript);
        let operands = self.path_operands(&path);
        let start = match operands.base.operand {
            Operand::Stack if path.starts_at_container => self.visit(path.start),
            Operand::Stack => self.with_kids(path.elements[0].kid(0), &[self.visit(path.start)]).nulled(),
            Operand::Global(_) => self.former(OpCode::Gv, path.start, &[]),
            _ => self.former(path.start.code(), path.start, &[]),
        };
        let combined = self.make(OpCode::MultiDeref, last, &[in_context(start, Want::Scalar)]);
        combined.was.set(last.code());
        combined.arity.set(operands.base.operand.is_stack().into());
        self.stands_for(combined, last.original()).fold(self.arena, |folded| folded.path = Some(operands));
        combined.access.set(last.access());
        combined.flagged(last.flags.get() - Flags::PARENS)
    }

    fn path_operands(&self, path: &Path) -> &'static Multideref {
        let start = if path.starts_at_container { Operand::of(path.start) } else { Operand::of_scalar(path.start) };
        let operand = start.filter(|start| start.constant().is_none()).unwrap_or(Operand::Stack);
        self.arena.keep(Multideref {
            base: Base { operand, is_container: path.starts_at_container },
            steps: path.steps(|subscript| Operand::of_scalar(subscript).unwrap_or(Operand::Stack)),
        })
    }
}
