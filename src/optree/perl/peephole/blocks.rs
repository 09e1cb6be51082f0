//! The shapes of statements, blocks and loops.

use super::{Peephole, in_context, revived};
use crate::optree::thread::is_idle;
use crate::optree::{Access, Detail, Flags, OpCode, OpRef, Region, RegionKind};
use crate::runtime::Want;

impl Peephole {
    pub(super) fn control(&self, op: OpRef) -> Option<OpRef> {
        use OpCode::*;
        match op.code() {
            Scope if op.original().any(needs_scope) => Some(self.with_region(op)),
            Leave if can_do_without_region(op) => {
                op.kid(1).nulled();
                Some(self.make(Scope, op, &op.kids()[1..]))
            }
            LineSeq | Leave | LeaveTry | LeaveLoop => {
                drop_empty_statements(op);
                self.join_declarations(op);
                self.loop_test(op);
                Some(op)
            }
            EnterIter => Some(self.loop_entry(op)),
            code if code.starts_transform() => Some(self.transform_block(op)),
            Sort if op.has(Flags::STACKED) && !op.kid(1).is(Leave) => {
                Some(self.with_kid(op, 1, self.make(Null, op.kid(1), &[op.kid(1)])))
            }
            _ => None,
        }
    }

    /// The block in `@{ ... }`, which the front end leaves out where it has nothing to do.
    pub(super) fn in_braces(&self, op: OpRef) -> OpRef {
        let state = in_context(self.former(OpCode::NextState, op, &[]), Want::Void);
        let block = self.make(OpCode::Scope, op, &[state, op.unflagged(Flags::BRACED)]);
        self.stands_for(block, op.original())
    }

    /// Puts `enter` and `leave` around the statements of `block`.
    fn with_region(&self, block: OpRef) -> OpRef {
        let region = Detail::Region(self.arena.keep(Region::new(RegionKind::Block, Vec::new())));
        let enter = in_context(self.make(OpCode::Enter, block, &[]), Want::Void).detailed(region);
        if let Some(state) = block.kids().first().filter(|state| state.was.get() == OpCode::NextState) {
            revived(state);
        }
        let leave = self.make(OpCode::Leave, block, &[&[enter], block.kids()].concat()).detailed(region);
        drop_empty_statements(leave);
        leave
    }

    fn transform_block(&self, start: OpRef) -> OpRef {
        let (holder, block) = (start.kid(1), start.kid(1).kid(0));
        let block = match block.code() {
            OpCode::LineSeq => self.with_region(block),
            OpCode::Scope | OpCode::Leave => block,
            _ => return start,
        };
        self.with_kids(holder, &[self.make(OpCode::Null, block, &[block])]);
        start
    }

    /// `until` negates its test, and the negation is then folded into the branch. That of `while (!TEST)` is folded
    /// only where the loop's value is known to be unwanted.
    fn loop_test(&self, exit: OpRef) {
        let repeats = !exit.is(OpCode::LineSeq) && exit.own_region().is_some_and(|region| region.kind.repeats());
        let Some(branch) = exit.kids().last().map(|body| body.unwrapped()).filter(|op| repeats && op.is(OpCode::Or))
        else {
            return;
        };
        let test = branch.kid(0);
        if !(test.is(OpCode::Null) && test.was.get() == OpCode::Not) {
            self.with_kid(branch, 0, self.former(OpCode::Not, test, &[test]));
        } else if exit.want() != Want::Void {
            revived(test);
            branch.code.set(OpCode::And);
        }
    }

    fn loop_entry(&self, enter: OpRef) -> OpRef {
        let iteration = enter.own_region().and_then(|region| region.iteration.as_ref());
        let list = enter.kid(1);
        match *list.items() {
            [array] if iteration.is_some_and(|iteration| iteration.reversed) => {
                let mark = self.former(OpCode::PushMark, array, &[]);
                self.with_kid(list, 1, self.former(OpCode::Reverse, array, &[mark, array]));
            }
            [reversal] if reversal.is(OpCode::Reverse) && reversal.kid(0).is(OpCode::PushMark) => {
                reversal.nulled().kid(0).nulled();
                enter.flagged(Flags::REVERSED);
            }
            _ => {}
        }
        match enter.kids().get(2) {
            Some(glob) if glob.glob().is_some_and(|glob| glob.name != *"_") => {
                self.with_kid(enter, 2, self.make(OpCode::Rv2Gv, glob, &[glob]))
            }
            _ => enter,
        }
    }

    /// `my $x; my $y;` becomes `my ($x, $y);`. The `padrange` for that list takes in any that follow it.
    fn join_declarations(&self, sequence: OpRef) {
        let (mut kids, mut rest) = (Vec::new(), sequence.kids());
        let mut follows_list = false;
        while let [first, later @ ..] = rest {
            match *rest {
                [one, between, other, after, ..]
                    if !follows_list
                        && [one, other].into_iter().all(is_bare_declaration)
                        && is_unlabelled_state(between)
                        && after.is(OpCode::NextState) =>
                {
                    let mark = self.make(OpCode::PushMark, one, &[]);
                    kids.push(self.make(OpCode::List, one, &[mark, one, other]));
                    (follows_list, rest) = (true, &rest[3..]);
                }
                _ => {
                    let is_list = first.is(OpCode::List) && first.items().iter().copied().all(is_bare_declaration);
                    follows_list =
                        is_list || follows_list && (is_unlabelled_state(first) || is_bare_declaration(first));
                    kids.push(*first);
                    rest = later;
                }
            }
        }
        self.with_kids(sequence, &kids);
    }
}

pub(super) fn is_bare_declaration(op: OpRef) -> bool {
    matches!(op.code(), OpCode::PadSv | OpCode::PadAv | OpCode::PadHv)
        && op.want() == Want::Void
        && op.has(Flags::INTRO)
        && !op.has(Flags::OUR)
}

pub(super) fn is_unlabelled_state(op: OpRef) -> bool {
    op.is(OpCode::NextState) && matches!(op.detail.get(), Detail::None)
}

/// Whether perl gives the block around the front end's `op` a scope.
fn needs_scope(op: OpRef) -> bool {
    use OpCode::*;
    match op.code() {
        _ if op.has(Flags::INTRO | Flags::OUR) => true,
        Match | Substitute | QuoteRegex | Split | Transliterate | Die | Warn | LeaveTry | EnterEval | Defer => true,
        Next | Last | Redo | Goto | LeaveWhen | RefAssign => true,
        NextState => matches!(op.detail.get(), Detail::Label(_)),
        LineSeq | Leave => op.kids().iter().filter(|kid| kid.is(NextState)).nth(1).is_some(),
        Rv2Sv | LastIndex => matches!(op.access(), Access::Modify | Access::Argument),
        _ => false,
    }
}

/// The front end gives a scope to any block with a loop in it, and perl does not. Both give one to every `else`.
fn can_do_without_region(leave: OpRef) -> bool {
    let is_plain =
        |region: &Region| region.kind == RegionKind::Block && region.label.is_none() && region.variables.is_empty();
    leave.own_region().is_some_and(is_plain)
        && !leave.has(Flags::IN_SCOPE)
        && leave.kid(1).is(OpCode::NextState)
        && !leave.original().any(needs_scope)
}

/// A statement that runs no op needs no `nextstate`, if another follows.
fn drop_empty_statements(sequence: OpRef) {
    for window in sequence.kids().windows(3) {
        if let &[state, statement, following] = window
            && is_unlabelled_state(state)
            && following.is(OpCode::NextState)
            && !statement.any(|op| !is_idle(op))
        {
            state.nulled();
        }
    }
}

/// A sub that ends in `return LIST` can just end in the list.
pub(super) fn bypass_final_return(root: OpRef) {
    let statements = if root.is(OpCode::LeaveSub) { root.kid(0).kids() } else { &[] };
    if let &[.., state, last] = statements
        && state.is(OpCode::NextState)
        && last.is(OpCode::Return)
        && !last.items().is_empty()
    {
        last.flagged(Flags::BYPASSED).kid(0).flagged(Flags::BYPASSED);
    }
}
