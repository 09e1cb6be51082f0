//! Turns a tree of concatenations, with any assignment around it, into one `multiconcat`.
//!
//! One pass then builds the string, with no temporary for each dot.

use crate::optree::Operand;
use crate::optree::{Arena, Builder, Concatenation, Detail, Flags, OpCode, OpRef};
use crate::value::{Str, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// Where it saves ops, as perl decides.
    AsPerl,
    Always,
}

/// Returns the op that replaces `op`, whose kids have not been rewritten yet.
pub fn combine(arena: &'static Arena, op: OpRef, occasion: Occasion) -> Option<OpRef> {
    let (destination, source) = match (op.code(), op.kids()) {
        (OpCode::Concat, &[target, source]) if op.has(Flags::STACKED) => (Some(target), source),
        (OpCode::Assign, &[source, target]) if is_concatenation(source) => (Some(target), source),
        _ if is_concatenation(op) => (None, op),
        _ => return None,
    };
    let stringifies = source.is(OpCode::Stringify);
    let (segments, mut operands) = flatten(if stringifies { source.items()[0] } else { source });
    let target = destination.filter(|target| target.is(OpCode::PadSv)).and_then(Operand::of);
    let saved_ops = operands.len() + usize::from(destination.is_some());
    let pays =
        occasion == Occasion::Always || segments.iter().any(Option::is_some) || saved_ops > 2 || target.is_some();
    let appends_text = occasion == Occasion::AsPerl && op.has(Flags::STACKED);
    if operands.is_empty() && !appends_text
        || !pays
        || stringifies && segments.iter().all(Option::is_none) && operands.len() == 1
    {
        return None;
    }

    let builder = Builder::beside(arena, op);
    let mut flags = op.flags.get() & Flags::PARENS;
    flags.set(Flags::STRINGIFY, stringifies);
    flags.set(Flags::APPEND, op.has(Flags::STACKED));
    match (destination, target) {
        (Some(destination), Some(_)) => flags |= Flags::TARGET | destination.flags.get() & Flags::INTRO,
        (Some(destination), None) => {
            flags |= Flags::STACKED;
            operands.insert(if flags.contains(Flags::APPEND) { 0 } else { operands.len() }, destination);
        }
        (None, _) => {}
    }
    let arity = operands.len() as u32;
    if stringifies {
        operands.insert(0, source.kid(0));
    }
    let combined = builder.op(OpCode::MultiConcat, &operands).flagged(flags);
    combined.arity.set(arity);
    combined.want.set(op.want());
    combined.access.set(op.access());
    if let Some(target) = target {
        combined.fold(arena, |folded| folded.target = target);
    }
    let length = segments.iter().flatten().map(Str::len).sum();
    Some(combined.detailed(Detail::Concatenation(arena.keep(Concatenation { segments, length }))))
}

fn is_concatenation(op: OpRef) -> bool {
    op.is(OpCode::Stringify) || op.is(OpCode::Concat) && !op.has(Flags::STACKED)
}

/// Splits a left-leaning tree into its operands, and the constant text around them.
fn flatten(mut tree: OpRef) -> (Vec<Option<Str>>, Vec<OpRef>) {
    let mut parts = Vec::new();
    while tree.is(OpCode::Concat) && !tree.has(Flags::STACKED) {
        // The left side is concatenated before this part runs, so it must not see this part's side effects.
        parts.push(tree.kid(1));
        tree = tree.kid(0);
        if tree.is(OpCode::Concat) && has_side_effects(parts[parts.len() - 1]) {
            break;
        }
    }
    parts.push(tree);

    let (mut segments, mut operands) = (vec![None], Vec::new());
    for part in parts.into_iter().rev() {
        match (part.constant(), segments.last_mut()) {
            (Some(Value::Str(text)), Some(segment @ None)) => *segment = Some(text.clone()),
            _ => {
                operands.push(part);
                segments.push(None);
            }
        }
    }
    (segments, operands)
}

fn has_side_effects(op: OpRef) -> bool {
    use OpCode::*;
    op.any(|op| {
        op.has(Flags::STACKED)
            || matches!(op.code(), Assign | ListAssign | PreIncrement | PreDecrement | PostIncrement | PostDecrement)
    })
}
