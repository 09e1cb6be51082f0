//! The map from each op to the function that executes it.

use super::blocks;
use super::branches::{self, Trigger};
use super::{fused, perl};
use crate::machine::{Pp, action};
use crate::optree::{Body, OpCode, OpRef};

/// Gives every op of a body its function.
pub fn link(body: &Body) {
    body.root.get().any(|op| {
        op.action.set(action(fused::shortcut_for(op).unwrap_or_else(|| function_for(op))));
        false
    });
}

/// Gives every op of a tree in perl's shape its general function.
pub fn link_unfused(body: &Body) {
    body.root.get().any(|op| {
        op.action.set(action(perl::optimized::function_for(op).unwrap_or_else(|| function_for(op))));
        false
    });
}

/// Gives every op of a tree as it was built a function that follows taint.
pub fn link_with_taint(body: &Body) {
    body.root.get().any(|op| {
        op.action.set(action(perl::taint::function_for(op)));
        false
    });
}

pub fn function_for(op: OpRef) -> Pp {
    use OpCode::*;
    match op.code() {
        Null | Scalar | LineSeq | Scope => blocks::nothing,
        Stub => blocks::stub,
        PushMark => blocks::push_mark,
        List => blocks::list,
        code if code.is_fused() => fused::function_for(op),
        NextState => step!(blocks::next_state),
        Enter | EnterLoop => blocks::enter,
        Leave | LeaveLoop => step!(blocks::leave),
        Unstack => step!(blocks::unstack),

        Const => blocks::constant,

        CmpChainDup => branches::cmpchain_dup,
        CmpChainAnd => jump!(branches::cmpchain_and),
        And => jump!(|vm, op| branches::logical(vm, op, Trigger::True)),
        Or => jump!(|vm, op| branches::logical(vm, op, Trigger::False)),
        Dor => jump!(|vm, op| branches::logical(vm, op, Trigger::Undefined)),
        CondExpr => jump!(branches::cond_expr),

        _ => perl::link::function_for(op),
    }
}
