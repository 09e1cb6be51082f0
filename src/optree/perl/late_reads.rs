//! Finds the elements that must be pushed as aliases, not as copies, because a later operand may change them.
//!
//! perl pushes every element as itself, so `($h{n}, advance())` shows what `advance` did to `$h{n}`. That takes a cell
//! for the element. Where no later operand can run code or store, a copy of its value does as well.

use crate::optree::context::value_kids;
use crate::optree::{Access, Body, Flags, OpCode, OpRef, descend};

/// When the value of an op is looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    AtOnce,
    AfterStores,
}

/// The same walk marks the [operands that are numbers](super::numeric_operands).
pub fn mark(body: &Body) {
    visit(body.root.get(), When::AtOnce);
}

/// Returns whether running `op` may store into an element.
fn visit(op: OpRef, read: When) -> bool {
    if read == When::AfterStores && is_copied_out(op) {
        op.flagged(Flags::LATE);
    }
    super::numeric_operands::mark(op);
    let kids_store = !op.kids().is_empty() && descend(|| visit_kids(op, read));
    kids_store || may_store(op)
}

fn visit_kids(op: OpRef, read: When) -> bool {
    use OpCode::*;
    let stacks_kids = !matches!(op.code(), LineSeq | Scope | Leave | LeaveLoop | LeaveTry | LeaveSub | Catch | Once)
        && !matches!(op.code(), And | Or | Dor | CondExpr | CmpChainAnd | AndAssign | OrAssign | DorAssign);
    // A run of dots becomes one `multiconcat`, which reads all its parts at the end.
    let passes_all =
        op.is_or_was(List) || op.is(Concat) && !op.has(Flags::STACKED) || matches!(op.code(), Scalar | And | Or | Dor);
    let passed = if matches!(op.code(), Leave | LeaveLoop | LeaveTry) { &[] } else { value_kids(op) };
    let mut later_kids_store = false;
    for kid in op.kids().iter().rev() {
        let is_passed = passes_all || passed.iter().any(|passed| std::ptr::eq(*passed, *kid));
        let is_late = stacks_kids && later_kids_store || is_passed && read == When::AfterStores;
        later_kids_store |= visit(kid, if is_late { When::AfterStores } else { When::AtOnce });
    }
    later_kids_store
}

/// Whether `op` gives copies of elements.
fn is_copied_out(op: OpRef) -> bool {
    use OpCode::*;
    let gives_elements = match op.code() {
        ArrayElement | HashElement | ArraySlice | HashSlice => true,
        PadAv | PadHv | Rv2Av | Rv2Hv => !op.has(Flags::WHOLE) && op.want() != crate::runtime::Want::Scalar,
        _ => false,
    };
    gives_elements && op.access() == Access::Read && !op.has(Flags::INTRO)
}

fn may_store(op: OpRef) -> bool {
    use OpCode::*;
    match op.code() {
        Assign => !op.kids().last().is_some_and(|target| target.is(PadSv) && target.has(Flags::INTRO)),
        EnterSub | EnterEval | DoFile | Require | ListAssign | Substitute | Transliterate | Read | SysRead | Recv => {
            true
        }
        PreIncrement | PreDecrement | PostIncrement | PostDecrement | Chop | Chomp | ScalarChop | ScalarChomp => true,
        Undef => op.arity() > 0,
        Substr => op.arity() == 4,
        code => op.has(Flags::STACKED) && super::operator::binary(code).is_some(),
    }
}
