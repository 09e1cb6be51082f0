//! Tells each op whether its value is wanted, and whether it is read or written.
//!
//! An operator fixes the contexts of its operands when it is built. The ops here are the transparent ones,
//! whose own context passes down to whichever kid gives their value.
//!
//! Invariant: an op in void context leaves nothing on the stack, and one in scalar context leaves one value.

use super::{Access, Flags, OpCode, OpRef, RegionKind, descend};
use crate::runtime::{Referent, Want};

/// The labels of the blocks that `given` and `when` make.
pub const GIVEN: &str = "<given>";
pub const WHEN: &str = "<when>";
/// The label of a `sort` block.
pub const COMPARATOR: &str = "<comparator>";

pub fn in_void(op: OpRef) -> OpRef {
    apply(op, Want::Void)
}

pub fn in_scalar(op: OpRef) -> OpRef {
    apply(op, Want::Scalar)
}

pub fn in_list(op: OpRef) -> OpRef {
    apply(op, Want::List)
}

pub fn apply(op: OpRef, want: Want) -> OpRef {
    op.want.set(want);
    match op.code() {
        OpCode::List => apply_to_list(op, want),
        // A sub can tell scalar context from void, so the value must be computed, and some op must then drop it.
        OpCode::Scalar if want == Want::Void && op.kid(0).any(runs_other_code) => op.code.set(OpCode::Defined),
        OpCode::Scalar => _ = apply(op.kid(0), want_of_one(want)),
        OpCode::PostIncrement if want == Want::Void => op.code.set(OpCode::PreIncrement),
        OpCode::PostDecrement if want == Want::Void => op.code.set(OpCode::PreDecrement),
        OpCode::Const if want == Want::Void => _ = op.nulled(),
        // `our $x;` only declares.
        OpCode::Rv2Sv | OpCode::Rv2Av | OpCode::Rv2Hv if want == Want::Void && op.has(Flags::OUR) => {
            if !op.has(Flags::INTRO) {
                op.nulled().kid(0).nulled();
            }
        }
        OpCode::And | OpCode::Or if want == Want::Void && op.kid(0).is(OpCode::Not) => {
            op.code.set(if op.is(OpCode::And) { OpCode::Or } else { OpCode::And });
            op.kid(0).nulled();
            apply(op, want);
        }
        OpCode::LeaveTry | OpCode::Leave if takes_returns(op) => {
            apply_to_returns(op, want);
            descend(|| value_kids(op).iter().for_each(|kid| _ = apply(kid, want)));
        }
        OpCode::Leave if is_given(op) => {
            apply_to_cases(op, want);
            descend(|| value_kids(op).iter().for_each(|kid| _ = apply(kid, want)));
        }
        OpCode::Flop => {
            let flip = op.kid(0);
            flip.want.set(want);
            flip.kid(0).want.set(want);
        }
        OpCode::MapWhile | OpCode::GrepWhile | OpCode::AnyWhile => op.kid(0).want.set(want),
        // Outside list context it repeats a string.
        OpCode::RepeatList if !op.kid(0).items().is_empty() && op.access() == Access::Read => {
            let is_scalar = matches!(want, Want::Void | Want::Scalar);
            let is_call = |item: &&OpRef| item.is(OpCode::EnterSub);
            op.kid(0)
                .items()
                .iter()
                .filter(is_call)
                .for_each(|call| call.want.set(if is_scalar { Want::Scalar } else { Want::List }));
        }
        _ if value_kids(op).is_empty() => {}
        _ => descend(|| value_kids(op).iter().for_each(|kid| _ = apply(kid, want))),
    }
    op
}

fn runs_other_code(op: OpRef) -> bool {
    matches!(op.code(), OpCode::EnterSub | OpCode::EnterEval | OpCode::DoFile)
}

/// `scalar(...)` has no op at run time, so its operand's one value is its own. The verifier counts that
/// value only in scalar context, and `scalar` tells it so.
fn want_of_one(want: Want) -> Want {
    if want == Want::Void { Want::Void } else { Want::Scalar }
}

/// Whether a `return` inside this block leaves the block, and not the sub.
fn takes_returns(block: OpRef) -> bool {
    let is_exit = matches!(block.code(), OpCode::Leave | OpCode::LeaveTry);
    is_exit && block.own_region().is_some_and(ends_return)
}

/// A `return` ends an `eval` block or a `sort` block. From the replacement of an `s///e` it goes on outward.
pub fn ends_return(region: &super::Region) -> bool {
    region.kind == RegionKind::Eval || region.label.as_ref().is_some_and(|label| *label == *COMPARATOR)
}

fn apply_to_returns(op: OpRef, want: Want) {
    for kid in op.kids().iter().filter(|kid| !takes_returns(kid)) {
        if kid.is(OpCode::Return) {
            kid.items().iter().for_each(|item| _ = apply(item, want));
        }
        descend(|| apply_to_returns(kid, want));
    }
}

fn is_given(op: OpRef) -> bool {
    op.is(OpCode::Leave)
        && op.own_region().is_some_and(|region| region.label.as_ref().is_some_and(|label| *label == *GIVEN))
}

/// Each `when` inside a `given` may give it its value.
fn apply_to_cases(op: OpRef, want: Want) {
    for kid in op.kids().iter().filter(|kid| !is_given(kid)) {
        if kid.is(OpCode::LeaveWhen) {
            kid.items().iter().for_each(|item| _ = apply(item, want));
        }
        descend(|| apply_to_cases(kid, want));
    }
}

fn apply_to_list(list: OpRef, want: Want) {
    let Some((last, leading)) = list.items().split_last() else { return };
    let leading_want = if want == Want::Scalar { Want::Void } else { want };
    descend(|| {
        leading.iter().for_each(|item| _ = apply(item, leading_want));
        apply(last, want);
    });
    if want == Want::List {
        list.nulled().kid(0).nulled();
    }
}

/// The kids that may give a transparent op its value.
pub fn value_kids(op: OpRef) -> &'static [OpRef] {
    let kids = op.kids();
    let last = &kids[kids.len().saturating_sub(1)..];
    match op.code() {
        OpCode::Null if op.was.get() == OpCode::Null => kids,
        OpCode::And | OpCode::Or | OpCode::Dor | OpCode::CmpChainAnd | OpCode::CondExpr => &kids[1..],
        OpCode::AndAssign | OpCode::OrAssign | OpCode::DorAssign => &kids[1..],
        OpCode::Once => &kids[1..],
        OpCode::Catch => kids,
        OpCode::Leave | OpCode::LeaveLoop if op.own_region().is_some_and(|region| region.kind.repeats()) => &[],
        OpCode::LineSeq | OpCode::Scope | OpCode::Leave | OpCode::LeaveLoop | OpCode::LeaveTry => last,
        _ => &[],
    }
}

/// Marks `op` as written to. The error is the part of it that cannot be.
pub fn modify(op: OpRef) -> Result<OpRef, OpRef> {
    mark(op, Access::Modify).map(|()| op)
}

/// Marks whatever in `op` is a variable or an element as aliased. Other values are left as they are.
pub fn alias(op: OpRef, access: Access) -> OpRef {
    match op.code() {
        OpCode::Shift | OpCode::Pop if access == Access::Modify => op.access.set(access),
        OpCode::Delete | OpCode::DeleteSlice => op.access.set(access),
        OpCode::RepeatList => {
            op.access.set(access);
            alias(op.kid(0), access);
        }
        _ if is_place(op) => set_access(op, access),
        // An element that is only tested must not be created.
        OpCode::And | OpCode::Or | OpCode::Dor => {
            descend(|| op.kids().iter().for_each(|kid| _ = alias(kid, Access::Argument)))
        }
        _ => descend(|| place_kids(op).iter().for_each(|kid| _ = alias(kid, access))),
    }
    op
}

/// Marks the result of an lvalue sub. An array or hash is flagged, so that it is returned unflattened if the call is
/// assigned to.
pub fn returned_place(op: OpRef) -> OpRef {
    match op.code() {
        OpCode::PadAv | OpCode::PadHv | OpCode::Rv2Av | OpCode::Rv2Hv => {
            set_access(op.flagged(Flags::ASSIGNED), Access::Argument)
        }
        OpCode::Substr | OpCode::Vec | OpCode::Pos | OpCode::LastIndex | OpCode::Keys if is_place(op) => {
            set_access(op, Access::Modify)
        }
        _ if is_place(op) => set_access(op, Access::Argument),
        OpCode::Shift | OpCode::Pop => op.access.set(Access::Modify),
        OpCode::Leave | OpCode::Scope | OpCode::LeaveLoop => {
            descend(|| value_kids(op).iter().for_each(|kid| _ = returned_place(kid)))
        }
        _ => descend(|| place_kids(op).iter().for_each(|kid| _ = returned_place(kid))),
    }
    op
}

fn mark(op: OpRef, access: Access) -> Result<(), OpRef> {
    use OpCode::{ArrayPairs, GrepWhile, HashPairs, Reverse, Sort, Values};
    let is_aggregate_view = matches!(op.code(), Values | Reverse | Sort | GrepWhile | HashPairs | ArrayPairs);
    if is_place(op) && !is_aggregate_view {
        set_access(op, access);
        if op.is(OpCode::EnterSub) {
            op.flagged(Flags::ASSIGNED);
        }
        return Ok(());
    }
    match (op.code(), place_kids(op)) {
        (OpCode::Undef, _) if op.arity() == 0 => Ok(()),
        (OpCode::Stub, _) => Ok(()),
        (OpCode::And | OpCode::Or | OpCode::Dor, _) => Err(op),
        (OpCode::RepeatList, [list]) => {
            op.access.set(access);
            mark(list, access)
        }
        (_, []) => Err(op),
        (_, kids) => descend(|| kids.iter().try_for_each(|kid| mark(kid, access))),
    }
}

fn place_kids(op: OpRef) -> &'static [OpRef] {
    match op.code() {
        OpCode::Scalar => op.kids(),
        OpCode::And | OpCode::Or | OpCode::Dor => op.kids(),
        OpCode::RepeatList => &op.kids()[..1],
        OpCode::ListSlice => &op.kids()[1..],
        _ if op.is_or_was(OpCode::List) => op.items(),
        OpCode::Leave | OpCode::Scope | OpCode::LeaveTry | OpCode::CmpChainAnd => &[],
        _ => value_kids(op),
    }
}

/// Whether the op can yield a variable or an element itself.
fn is_place(op: OpRef) -> bool {
    use OpCode::*;
    match op.code() {
        PadSv | PadAv | PadHv | Rv2Sv | Rv2Av | Rv2Hv | Rv2Gv | ArrayElement | HashElement | ArraySlice | HashSlice
        | LastIndex | Assign | ListAssign | AndAssign | OrAssign | DorAssign | PreIncrement | PreDecrement
        | EnterSub | Vec | Pos | Keys | Values | Reverse | Sort | GrepWhile | HashPairs | ArrayPairs => true,
        Substr => op.arity() < 4,
        code => op.has(Flags::STACKED) && super::perl::operator::binary(code).is_some(),
    }
}

fn set_access(op: OpRef, access: Access) {
    use OpCode::*;
    op.access.set(access);
    match op.code() {
        Rv2Sv => vivify(op.kid(0), Referent::Scalar),
        Rv2Av | Rv2Hv => _ = vivify_container(op),
        LastIndex | Keys | Values => _ = vivify_container(op.kid(0)),
        ArraySlice | HashSlice => _ = op.kids().last().map(|container| vivify_container(container)),
        Substr | Vec if access == Access::Modify => _ = alias(op.items()[0], access),
        Reverse | Sort => {
            op.items()[usize::from(op.has(Flags::STACKED))..].iter().for_each(|item| _ = alias(item, access))
        }
        GrepWhile => {
            op.kid(0).access.set(access);
            op.kid(0).items()[1..].iter().for_each(|item| _ = alias(item, access));
        }
        _ => {}
    }
}

/// Makes an array or hash op push the container itself, not its elements.
pub fn whole(container: OpRef) -> OpRef {
    in_scalar(container).flagged(Flags::WHOLE)
}

/// Autovivifies the arrays and hashes in a list that is only read, as aliasing the list would.
pub fn vivified(list: OpRef) -> OpRef {
    match list.code() {
        OpCode::Rv2Av => vivify(list.kid(0), Referent::Array),
        OpCode::Rv2Hv => vivify(list.kid(0), Referent::Hash),
        _ => descend(|| place_kids(list).iter().for_each(|kid| _ = vivified(kid))),
    }
    list
}

/// Makes a dereference create its container when the reference is undefined.
pub fn vivify_container(container: OpRef) -> OpRef {
    match container.code() {
        OpCode::Rv2Av => vivify(container.kid(0), Referent::Array),
        OpCode::Rv2Hv => vivify(container.kid(0), Referent::Hash),
        _ => return container,
    }
    if container.access() == Access::Read {
        container.access.set(Access::Modify);
    }
    container
}

/// Makes a variable or an element become a new reference when it is undefined.
pub fn vivify(op: OpRef, referent: Referent) {
    match op.code() {
        OpCode::PadSv | OpCode::ArrayElement | OpCode::HashElement | OpCode::EnterSub => {
            op.access.set(Access::Vivify(referent))
        }
        OpCode::Rv2Sv => {
            op.access.set(Access::Vivify(referent));
            vivify(op.kid(0), Referent::Scalar);
        }
        OpCode::List => op.items().last().iter().for_each(|last| vivify(last, referent)),
        OpCode::And | OpCode::Or | OpCode::Dor => {}
        OpCode::Leave if op.own_region().is_some_and(|region| region.kind != RegionKind::Block) => {}
        _ => descend(|| value_kids(op).iter().for_each(|kid| vivify(kid, referent))),
    }
}
