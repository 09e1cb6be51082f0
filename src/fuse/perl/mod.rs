//! The fusions of Perl's ops, and the facts about those ops that decide when a fusion is safe.

pub mod accessors;
mod calls;
mod elements;
mod guards;
mod lists;
mod scalars;
mod text;

use super::{Fuser, Use};
use crate::optree::path::{Kind, Operand};
use crate::optree::perl::comparator::Comparator;
use crate::optree::perl::{concatenation, operator, peephole};
use crate::optree::{Access, Detail, Flags, OpCode, OpRef};
use crate::runtime::perl::convert;
use crate::runtime::perl::operators::Binary;
use crate::runtime::perl::regex::Operator;
use crate::runtime::{Hints, Want};
use crate::value::Value;

/// The most ops that are inspected to show that an expression changes nothing. It keeps fusion linear.
const INSPECTION_LIMIT: usize = 48;

impl Fuser {
    pub(super) fn fuse_perl(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        use OpCode::*;
        // An element needs a cell to be the target of a concatenation, which pays only if it may be appended to.
        let is_store = op.is(Assign)
            && op.kids().get(1).is_some_and(|target| !target.is(PadSv) && !may_start_with(op.kid(0), target));
        if !is_store && let Some(combined) = concatenation::combine(self.arena, op, concatenation::Occasion::Always) {
            return Some(self.concatenation(combined));
        }
        match op.code() {
            Rv2Sv
                if usage == Use::Copy
                    && let Some(group) = self.group(op) =>
            {
                Some(group)
            }
            Rv2Sv if usage == Use::Copy && op.access() == Access::Read && op.named_glob().is_none() => {
                self.guarded(op, None)
            }
            PadSv | Rv2Sv => self.variable(op, usage).or_else(|| peephole::global_scalar(op)),
            // Its source is an element that may be its target.
            Assign if op.kid(0).access() == Access::Argument => None,
            Assign => self.assignment(op, usage),
            ListAssign if !op.has(Flags::REVERSED) => self.list_assignment(op),
            List => self.bare_declaration(op).or_else(|| self.comma_sequence(op)),
            PreIncrement | PreDecrement | PostIncrement | PostDecrement => self.step(op, usage),
            ArrayElement | HashElement | Exists => {
                self.variable(op, usage).or_else(|| self.element(op, Operand::STACK))
            }
            Delete => self.element(op, Operand::STACK).inspect(|_| self.loud_ops += 1),
            Sort => {
                let block = op.items().first().filter(|block| op.has(Flags::STACKED) && block.is(Leave))?;
                self.note_comparator(op, &block.kids()[1..]);
                None
            }
            EnterSub => self.call(op),
            ArgElement => self.parameter(op),
            code if operator::binary(code).is_some() => self.operation(op, usage),
            _ => self.guarded(op, None),
        }
    }

    /// Tells `op` what `statements` compare, before fusion changes their shape.
    pub(super) fn note_comparator(&self, op: OpRef, statements: &[OpRef]) {
        if let Some(comparator) = Comparator::recognize(statements) {
            op.detailed(Detail::Comparator(self.arena.keep(comparator)));
        }
    }
}

/// The operand for a constant, a scalar variable or `$_[N]` that is only read.
pub fn inline_operand(op: OpRef) -> Option<Operand> {
    let op = op.unwrapped();
    if op.has(Flags::INTRO) || op.want() == Want::Void || matches!(op.access(), Access::Vivify(_)) {
        return None;
    }
    if text::group_read_by(op).is_some() {
        return None;
    }
    Operand::of_scalar(op).or_else(|| argument_operand(op).filter(|_| op.access() != Access::Modify))
}

/// Whether the first part of a concatenation looks like `variable`, in its kind and in its last subscript.
fn may_start_with(concatenation: OpRef, variable: OpRef) -> bool {
    let inner =
        |op: &OpRef| op.items().first().copied().filter(|_| matches!(op.code(), OpCode::Concat | OpCode::Stringify));
    let Some(first) = std::iter::successors(Some(concatenation), inner).last() else { return false };
    let last_part =
        |op: OpRef| Some(op.kids().last()?).map(|part| (part.code(), part.constant().map(convert::plain_text)));
    first.code() == variable.code() && !variable.has(Flags::INTRO) && last_part(first) == last_part(variable)
}

fn is_argument_array(op: OpRef) -> bool {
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

fn argument_operand(op: OpRef) -> Option<Operand> {
    let (OpCode::ArrayElement, &[array, index]) = (op.code(), op.kids()) else { return None };
    let &Value::Int(index @ 0..256) = index.constant()? else { return None };
    is_argument_array(array).then_some(Operand {
        kind: Kind::Argument,
        index: index as u32,
        origin: Some(op),
        ..Operand::STACK
    })
}

/// The operand for a scalar variable that is assigned to.
fn target_operand(op: OpRef) -> Option<Operand> {
    Operand::of_scalar(op).filter(|operand| operand.kind != Kind::Constant)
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
fn only_looks(block: OpRef) -> bool {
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
            | Join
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
