//! perl's own rewrites of the tree: `gvsv`, `aelemfast`, `multideref`, `multiconcat`, and assignment folded
//! into the op that computes the value.
//!
//! An op that a rewrite makes redundant is nulled and stays in the tree, as in perl, so the dumps match.

use super::concatenation;
use crate::optree::path::{Kind, Operand, Operands, Path};
use crate::optree::{Access, Arena, Body, Builder, Detail, Flags, OpCode, OpRef, descend};
use crate::value::Value;

pub fn rewrite(body: &Body) {
    body.root.set(visit(body.arena, body.root.get()));
}

fn visit(arena: &'static Arena, op: OpRef) -> OpRef {
    let op = concatenation::combine(arena, op, concatenation::Occasion::AsPerl)
        .or_else(|| assign_in_place(arena, op))
        .unwrap_or(op);
    if let Some(replacement) = fast_element(arena, op).or_else(|| multideref(arena, op)).or_else(|| global_scalar(op)) {
        return replacement;
    }
    replace_kids(arena, op, |kid| visit(arena, kid));
    drop_empty_statements(op);
    op
}

pub fn replace_kids(arena: &'static Arena, op: OpRef, mut replace: impl FnMut(OpRef) -> OpRef) {
    let kids: smallvec::SmallVec<[OpRef; 4]> = descend(|| op.kids().iter().map(|kid| replace(kid)).collect());
    if kids.iter().zip(op.kids()).any(|(new, old)| !std::ptr::eq(*new, *old)) {
        op.kids.set(arena.keep_slice(&kids));
    }
}

/// A statement that runs no op needs no `nextstate`, if another follows.
fn drop_empty_statements(sequence: OpRef) {
    for window in sequence.kids().windows(3) {
        if let &[state, statement, following] = window
            && state.is(OpCode::NextState)
            && following.is(OpCode::NextState)
            && matches!(state.detail.get(), Detail::None)
            && !statement.any(|op| !op.is(OpCode::Null))
        {
            state.nulled();
        }
    }
}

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

/// `$lexical = $a + $b` becomes an `add` that stores its result.
fn assign_in_place(arena: &'static Arena, assignment: OpRef) -> Option<OpRef> {
    use OpCode::*;
    let (Assign, &[source, variable]) = (assignment.code(), assignment.kids()) else { return None };
    let can_store = matches!(
        source.code(),
        Add | Subtract
            | Multiply
            | Divide
            | Modulo
            | Power
            | LeftShift
            | RightShift
            | Concat
            | Stringify
            | Atan2
            | Sin
            | Cos
            | Rand
            | Exp
            | Log
            | Sqrt
            | Int
            | Hex
            | Oct
            | Abs
            | Length
            | Index
            | Rindex
            | Ord
            | Chr
            | Time
    );
    if !can_store || source.has(Flags::STACKED) || !variable.is(PadSv) || variable.has(Flags::INTRO) {
        return None;
    }
    source.operands.set(arena.keep(Operands { target: Operand::of(variable)?, ..Operands::NONE }));
    source.want.set(assignment.want());
    Some(source.flagged(Flags::TARGET))
}

/// A small constant index into a named array needs no operands on the stack.
fn fast_element(arena: &'static Arena, element: OpRef) -> Option<OpRef> {
    let (OpCode::ArrayElement, &[array, index]) = (element.code(), element.kids()) else { return None };
    let is_plain = matches!(element.access(), Access::Read | Access::Modify) && !element.has(Flags::INTRO);
    if !is_plain || !matches!(index.constant(), Some(Value::Int(-128..=127))) {
        return None;
    }
    let operands =
        path_operands(arena, &Path::ending_at(element, |_| false)).filter(|path| path.starts_at_container)?;
    let (fast, code) = match operands.left.kind {
        Kind::Global => (array.nulled().kid(0), OpCode::GlobalElement),
        _ => (array, OpCode::LexicalElement),
    };
    index.nulled();
    fast.code.set(code);
    fast.operands.set(arena.keep(operands));
    fast.unflagged(Flags::WHOLE)
        .flagged(element.flags.get() & (Flags::LATE | Flags::NUMIFIED))
        .want
        .set(element.want());
    fast.access.set(element.access());
    Some(element.nulled())
}

/// A run of simple subscripts on a variable becomes one op.
fn multideref(arena: &'static Arena, last: OpRef) -> Option<OpRef> {
    let is_simple = |element: OpRef| Operand::of_scalar(element.kid(1)).is_some();
    let is_element =
        matches!(last.code(), OpCode::ArrayElement | OpCode::HashElement | OpCode::Exists | OpCode::Delete);
    if !is_element || last.kids().len() != 2 || !is_simple(last) || matches!(last.access(), Access::Vivify(_)) {
        return None;
    }
    let operands = path_operands(arena, &Path::ending_at(last, is_simple))?;
    let combined = Builder::beside(arena, last).leaf(OpCode::MultiDeref).flagged(last.flags.get() - Flags::PARENS);
    combined.was.set(last.code());
    combined.operands.set(arena.keep(operands));
    combined.want.set(last.want());
    combined.access.set(last.access());
    last.any(|op| !op.nulled().is(OpCode::Null));
    last.kids.set(arena.keep_slice(&[combined, last.kid(0), last.kid(1)]));
    Some(last)
}

fn path_operands(arena: &'static Arena, path: &Path) -> Option<Operands> {
    let left = if path.starts_at_container { Operand::of(path.start) } else { Operand::of_scalar(path.start) }?;
    let steps = arena.keep(path.steps(|subscript| Operand::of_scalar(subscript).unwrap_or(Operand::STACK)));
    let operands = Operands { left, steps, starts_at_container: path.starts_at_container, ..Operands::NONE };
    (left.kind != Kind::Constant).then_some(operands)
}
