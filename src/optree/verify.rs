//! Checks the stack discipline of a threaded body, by walking it with the effects in the op table.
//!
//! Depth counts single values and open marks. A list may have any length, so it counts as nothing: only the
//! op that consumes its mark can take it, and that op restores the depth at the mark.
//!
//! No body runs unless it has passed here, so the machine's checks of the stack's bounds never fail.

use std::rc::Rc;

use super::thread::{is_idle, skip_idle};
use super::{Control, Flags, Inputs, OpCode, OpRef, Output, RegionKind};
use crate::runtime::Want;

pub struct Fault {
    pub op: OpRef,
    pub problem: Problem,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Problem {
    Underflow,
    /// The op is reached at two depths.
    Mismatch(u32, u32),
}

impl std::fmt::Display for Problem {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Problem::Underflow => write!(out, "the stack underflows"),
            Problem::Mismatch(first, second) => write!(out, "one op is reached at depths {first} and {second}"),
        }
    }
}

/// Marks are shared between the paths that fork above them.
struct OpenMark {
    depth: u32,
    below: Option<Rc<OpenMark>>,
}

#[derive(Clone, Default)]
struct Height {
    /// Single values and marks below the innermost mark, and that mark.
    base: u32,
    /// Single values above the innermost mark.
    singles: u32,
    marks: Option<Rc<OpenMark>>,
}

impl Height {
    fn depth(&self) -> u32 {
        self.base + self.singles
    }

    fn pop(mut self, count: u32) -> Option<Height> {
        self.singles = self.singles.checked_sub(count)?;
        Some(self)
    }

    fn push(mut self, count: u32) -> Height {
        self.singles += count;
        self
    }

    fn open_mark(self) -> Height {
        let depth = self.depth();
        Height { base: depth + 1, singles: 0, marks: Some(Rc::new(OpenMark { depth, below: self.marks })) }
    }

    fn close_mark(self) -> Option<Height> {
        let mark = self.marks?;
        let base = mark.below.as_ref().map_or(0, |below| below.depth + 1);
        Some(Height { base, singles: mark.depth - base, marks: mark.below.clone() })
    }

    /// Two paths may leave different numbers of values above a mark, as in `$c ? @list : scalar(@list)`.
    fn comparable(&self) -> u32 {
        if self.marks.is_some() { self.base } else { self.depth() }
    }
}

/// Set in `Op::visit` along with the depth at which the op was reached.
const VISITED: u32 = 1 << 31;

/// How many operands are on the stack just before `op` runs, in a verified body that has no marks.
#[inline(always)]
pub fn depth_before(op: OpRef) -> usize {
    (op.visit.get() & !VISITED) as usize
}

/// Returns the greatest depth that the body reaches.
pub fn verify(start: Option<OpRef>) -> Result<u32, Fault> {
    let mut pending = vec![(start, Height::default())];
    let mut greatest = 0;
    while let Some((link, height)) = pending.pop() {
        let Some(op) = link else { continue };
        greatest = greatest.max(height.depth());
        let (seen, depth) = (op.visit.get(), height.comparable());
        if seen & VISITED == 0 {
            op.visit.set(VISITED | depth);
            follow(op, height, &mut pending).ok_or(Fault { op, problem: Problem::Underflow })?;
        } else if seen != VISITED | depth && !is_open_ended(op) {
            return Err(Fault { op, problem: Problem::Mismatch(seen & !VISITED, depth) });
        }
    }
    Ok(greatest)
}

/// Whether the op takes, or hands on, whatever the body has produced for its caller.
fn is_open_ended(op: OpRef) -> bool {
    op.is(OpCode::LeaveSub) || op.want() == Want::Caller && op.stack_effect().1 == Output::Nothing
}

/// Lists the successors of `op`, each with the height on that path.
fn follow(op: OpRef, before: Height, pending: &mut Vec<(Option<OpRef>, Height)>) -> Option<()> {
    use OpCode::*;
    let (next, other) = (op.next.get(), op.other.get());
    let result = u32::from(op.want() == Want::Scalar);
    let is_flip_flop = matches!(op.want(), Want::Void | Want::Scalar);
    let mut go = |link, height| pending.push((link, height));
    match op.code() {
        And | Or | Dor => {
            go(other, before.clone().pop(1)?);
            go(next, before.pop(1)?.push(result));
        }
        AndAssign | OrAssign | DorAssign => {
            go(other, before.clone());
            go(next, before.pop(1)?.push(result));
        }
        CmpChainAnd => {
            go(other, before.clone().pop(2)?.push(1));
            go(next, before.pop(2)?.push(result));
        }
        Flip => {
            go(other, before.clone().pop(1)?.push(u32::from(!is_flip_flop)));
            go(next, before.pop(1)?.push(result));
        }
        Flop if is_flip_flop => go(next, before.pop(1)?.push(result)),
        Range if !is_flip_flop => go(next, before),
        ArgDefault => {
            go(other, before.clone());
            go(next, before.push(1));
        }
        MapStart | GrepStart | AnyStart | AllStart => go(other, before.close_mark()?.open_mark()),
        MapWhile | GrepWhile | AnyWhile => go(next, before.close_mark()?.push(result)),
        Enter | EnterLoop | EnterIter | EnterTry => {
            let after = take_inputs(op, before)?;
            follow_early_exits(op, &after, &mut go);
            go(next, after);
        }
        Leave | LeaveLoop if op.own_region().is_some_and(|region| region.kind.repeats()) => {
            go(next, before.push(result))
        }
        Instruction if op.control() == Control::Guard => {
            go(other, before.clone());
            go(next, give_output(op, take_inputs(op, before)?));
        }
        PadRange if op.want() == Want::Void => go(next, before),
        PadRange => go(next, follow_pad_range(op, before)),
        _ => {
            let taken = take_inputs(op, before)?;
            let is_branch = op.code().info().class == super::OpClass::Logop || op.control() == Control::Test;
            go(other, if is_branch { taken.clone() } else { Height::default() });
            go(next, give_output(op, taken));
        }
    }
    Some(())
}

/// A loop control or an exception arrives after the region as if its body had ended normally.
fn follow_early_exits(enter: OpRef, inside: &Height, go: &mut impl FnMut(Option<OpRef>, Height)) {
    let Some(region) = enter.own_region() else { return };
    go(region.targets.handler.get().and_then(|catch| skip_idle(catch.next.get())), inside.clone());
    if region.kind == RegionKind::Loop
        && let Some(exit) = region.targets.exit.get()
    {
        go(exit.next.get(), inside.clone().push(u32::from(exit.want() == Want::Scalar)));
    }
}

fn follow_pad_range(op: OpRef, before: Height) -> Height {
    let before = if op.has(Flags::SHARES_ARGUMENTS) { before.open_mark() } else { before };
    let super::Detail::Pads(pads) = op.detail.get() else { return before.open_mark() };
    pads.iter().fold(before.open_mark(), |height, pad| give_output(pad, height))
}

fn take_inputs(op: OpRef, height: Height) -> Option<Height> {
    match op.stack_effect().0 {
        Inputs::Fixed(count) => height.pop(count.into()),
        Inputs::Arity if op.has(Flags::OWN_OPERAND) => height.pop(op.arity.get() - 1),
        Inputs::Arity => height.pop(op.arity.get()),
        Inputs::Marks(count) => (0..count).try_fold(height, |height, _| height.close_mark()),
    }
}

fn give_output(op: OpRef, height: Height) -> Height {
    match op.stack_effect().1 {
        _ if is_idle(op) => height,
        Output::Nothing => height,
        Output::Scalar | Output::List => height.push(u32::from(op.want() == Want::Scalar)),
        Output::Exactly(count) => height.push(count.into()),
        Output::Mark => height.open_mark(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::optree::{Arena, Builder};
    use crate::runtime::{Runtime, Site};

    /// Links ops in a row, lets `change` add to that, and verifies the result.
    fn check(codes: &[OpCode], change: impl FnOnce(&[OpRef])) -> Result<u32, Problem> {
        let arena: &Arena = Box::leak(Box::default());
        let site = arena.keep(Site { line: 1.into(), pragmas: Rc::new(Runtime::new().compiling) });
        let ops: Vec<OpRef> = codes.iter().map(|code| Builder::new(arena, site).leaf(*code)).collect();
        ops.windows(2).for_each(|pair| pair[0].next.set(Some(pair[1])));
        change(&ops);
        verify(Some(ops[0])).map_err(|fault| fault.problem)
    }

    #[test]
    fn finds_the_greatest_depth() {
        use OpCode::*;
        assert_eq!(check(&[PushMark, Const, Const, CmpChainDup, Less, Add, AnonList], |_| {}), Ok(4));
    }

    #[test]
    fn rejects_an_underflow_even_below_a_mark() {
        use OpCode::*;
        assert_eq!(check(&[Const, Add], |_| {}), Err(Problem::Underflow));
        assert_eq!(check(&[Const, PushMark, Const, Add], |_| {}), Err(Problem::Underflow));
    }

    #[test]
    fn rejects_an_op_that_is_reached_at_two_depths() {
        use OpCode::*;
        let skips_the_constant = |ops: &[OpRef]| ops[1].other.set(Some(ops[3]));
        assert_eq!(check(&[Const, CondExpr, Const, NextState], skips_the_constant), Err(Problem::Mismatch(1, 0)));
    }
}
