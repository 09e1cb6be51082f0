//! The facts about Perl's ops that decide when a lowering is safe.

use super::{Use, text};
use crate::optree::perl::operator;
use crate::optree::{Access, Detail, Flags, OpCode, OpRef, Operand, Output, descend};
use crate::runtime::perl::convert;
use crate::runtime::perl::operators::Binary;
use crate::runtime::perl::regex::Operator;
use crate::runtime::{Hints, Want};
use crate::value::Value;

/// The most ops that are inspected to show that an expression changes nothing. It keeps lowering linear.
const INSPECTION_LIMIT: usize = 48;

/// The operand for a constant, a scalar variable or `$_[N]` that is only read.
pub fn inline_operand(op: OpRef) -> Option<Operand> {
    let op = op.unwrapped();
    if op.has(Flags::INTRO) || op.want() == Want::Void || matches!(op.access(), Access::Vivify(_)) {
        return None;
    }
    if text::group_read_by(op).is_some() {
        return None;
    }
    Operand::of_scalar(op).or_else(|| if op.access() == Access::Modify { None } else { argument_operand(op) })
}

/// Whether the first part of a concatenation looks like `variable`, in its kind and in its last subscript.
pub fn may_start_with(concatenation: OpRef, variable: OpRef) -> bool {
    let inner = |op: &OpRef| {
        if matches!(op.code(), OpCode::Concat | OpCode::Stringify) { op.items().first().copied() } else { None }
    };
    let Some(first) = std::iter::successors(Some(concatenation), inner).last() else { return false };
    let last_part =
        |op: OpRef| Some(op.kids().last()?).map(|part| (part.code(), part.constant().map(convert::plain_text)));
    first.code() == variable.code() && !variable.has(Flags::INTRO) && last_part(first) == last_part(variable)
}

pub fn is_argument_array(op: OpRef) -> bool {
    op.is(OpCode::Rv2Av)
        && !op.has(Flags::INTRO)
        && op.named_glob().is_some_and(|glob| glob.name == *"_" && glob.package == *"main")
}

/// Has a `foreach` over `@_` take it as a list, which needs no array, if nothing in the loop could change its length.
pub fn list_arguments(exit: OpRef) {
    let &[enter, body] = exit.kids() else { return };
    let is_forward = enter.own_region().and_then(|region| region.iteration.as_ref()).is_some_and(|walk| !walk.reversed);
    let (OpCode::EnterIter, true) = (enter.code(), is_forward && enter.has(Flags::ON_ARRAY)) else { return };
    let Some(array) = enter.kid(1).items().first().filter(|array| is_argument_array(array)) else { return };
    let mut inspected = 0;
    let may_reach_it = |op: OpRef| {
        inspected += 1;
        inspected > 8 * INSPECTION_LIMIT
            || op.is(OpCode::Rv2Av) && op.named_glob().is_none() && !op.site.get().has(Hints::STRICT_REFS)
            || is_argument_array(op)
            || op.is(OpCode::Rv2Gv)
            || op.has(Flags::SHARES_ARGUMENTS)
            || matches!(op.code(), OpCode::EnterEval | OpCode::Goto | OpCode::DoFile | OpCode::Require)
    };
    if !body.any(may_reach_it) {
        enter.unflagged(Flags::STACKED | Flags::ON_ARRAY);
        crate::optree::context::in_list(array.unflagged(Flags::WHOLE)).access.set(Access::Argument);
    }
}

pub fn argument_operand(op: OpRef) -> Option<Operand> {
    let (OpCode::ArrayElement, &[array, index]) = (op.code(), op.kids()) else { return None };
    let &Value::Int(index @ 0..256) = index.constant()? else { return None };
    is_argument_array(array).then_some(Operand::Argument(index as u32))
}

/// The operand for a scalar variable that is assigned to.
pub fn target_operand(op: OpRef) -> Option<Operand> {
    Operand::of_scalar(op).filter(|operand| operand.constant().is_none())
}

pub fn is_comparison(op: OpRef) -> bool {
    let is_question = |operator: Binary| operator.three_way().is_some_and(|three_way| three_way != operator);
    operator::binary(op.code()).is_some_and(is_question)
}

/// Whether the op's value is never an object.
pub fn gives_truth(op: OpRef) -> bool {
    matches!(
        op.code(),
        OpCode::Defined | OpCode::Exists | OpCode::Match | OpCode::Ref | OpCode::PadAv | OpCode::Rv2Av | OpCode::Length
    )
}

/// Whether running `op` leaves every variable as it was, tied and overloaded values aside.
pub fn is_pure(op: OpRef) -> bool {
    consists_of(op, is_harmless)
}

/// Whether `block` makes a closure that [is pure](is_pure), but for the match variables of its own scope.
pub fn only_looks(block: OpRef) -> bool {
    use OpCode::*;
    let block = if block.is(Scalar) { block.kid(0) } else { block };
    let (Reference, Some(Detail::Body(body))) =
        (block.code(), block.items().first().map(|code| code.unwrapped().detail.get()))
    else {
        return false;
    };
    consists_of(body.root.get(), |op| match (op.code(), op.detail.get()) {
        (Match, Detail::Compiled(operator)) => {
            operator.downcast_ref().is_some_and(|operator: &Operator| !operator.is_global)
        }
        (LeaveSub | LineSeq | NextState | Exists, _) => true,
        _ => is_harmless(op),
    })
}

fn consists_of(op: OpRef, is_allowed: impl Fn(OpRef) -> bool) -> bool {
    let mut inspected = 0;
    !op.any(|op| {
        inspected += 1;
        inspected > INSPECTION_LIMIT || !is_allowed(op)
    })
}

fn is_harmless(op: OpRef) -> bool {
    use OpCode::*;
    let only_computes = matches!(
        op.code(),
        Null | Scalar
            | PushMark
            | List
            | Stub
            | Const
            | Gv
            | PadSv
            | PadAv
            | PadHv
            | Rv2Sv
            | Rv2Av
            | Rv2Hv
            | ArrayElement
            | HashElement
            | LastIndex
            | And
            | Or
            | Dor
            | CondExpr
            | Not
            | Negate
            | Defined
            | Stringify
            | Length
            | Ord
            | Chr
            | Int
            | Abs
            | Sqrt
            | Sin
            | Cos
            | Exp
            | Log
            | Hex
            | Lc
            | Uc
            | Ref
            | Index
            | Join
            | Sprintf
            | AnonList
            | AnonHash
            | ArraySlice
            | HashSlice
    ) || op.is(Substr) && op.arity() < 4
        || operator::binary(op.code()).is_some();
    only_computes && !op.has(Flags::STACKED | Flags::INTRO)
}

/// How an operand is used, if `later` runs before it is read.
pub fn use_before(later: OpRef) -> Use {
    if is_pure(later) { Use::Copy } else { Use::Place }
}

/// How a general op uses its kids.
pub fn use_of_operands(op: OpRef) -> Use {
    use OpCode::*;
    let only_reads = matches!(
        op.code(),
        AnonList
            | AnonHash
            | Return
            | Sprintf
            | Print
            | Say
            | Push
            | Unshift
            | Index
            | Not
            | Negate
            | Stringify
            | Repeat
            | ArraySlice
            | HashSlice
    );
    if only_reads && op.items().iter().skip(1).all(|item| is_pure(item)) { Use::Copy } else { Use::Place }
}

/// Whether `op` gives exactly one value, whatever its context.
pub fn is_single(op: OpRef) -> bool {
    use OpCode::*;
    descend(|| match op.code() {
        Scalar => true,
        Null if op.was.get() != Null || op.kids().len() != 1 => false,
        Null => is_single(op.kid(0)),
        CondExpr | And | Or | Dor | CmpChainAnd => op.kids()[1..].iter().all(|side| is_single(side)),
        code => code.info().output == Output::Scalar,
    })
}

/// Puts an op that [is single](is_single) in scalar context, where the verifier counts its value.
pub fn as_single(op: OpRef) -> OpRef {
    crate::optree::context::apply(op, Want::Scalar)
}

/// Whether a generic op could leave an object that has to be destroyed at the end of its statement.
pub fn may_leave_temporary(op: OpRef) -> bool {
    use OpCode::*;
    let only_steers = matches!(op.code(), PushMark | Unstack | Enter | EnterLoop | Next | Last | Stub);
    !only_steers
        && !matches!(op.code(), Const | Gv | PadSv | PadAv | PadHv | Match | WantArray | ArgCheck | MethodStart)
}
