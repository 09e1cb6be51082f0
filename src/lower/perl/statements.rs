//! Statements, blocks and returns.
//!
//! An instruction finds its line and pragmas for itself, so `nextstate` is left with one duty: destroying the last
//! statement's temporaries. It stays, as a `cleanup`, only after ops that could have made one.

use super::facts::{as_single, is_single};
use super::{Kids, Lowerer, Use};
use crate::optree::context::value_kids;
use crate::optree::{Body, Detail, Flags, Instruction, OpCode, OpRef, RegionKind, descend};
use crate::runtime::Want;

impl Lowerer {
    pub(super) fn control(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        use OpCode::*;
        Some(match op.code() {
            NextState => self.statement_boundary(op),
            // It ends the first clause of a `for`, as a statement.
            Unstack if op.own_region().is_none() => self.statement_boundary(op),
            CondExpr | And | Or | Dor => {
                let lowered = self.branch(op, |lowerer, side| lowerer.lower(side, usage));
                lowered.unwrap_or_else(|| {
                    self.with_kids(op, |lowerer, _, side| lowerer.apart(|lowerer| lowerer.lower(side, usage)))
                })
            }
            Null if op.was.get() == List => {
                // An item may be read early only if nothing after it can change it.
                let can_copy = usage == Use::Copy && op.items().iter().skip(1).all(|item| super::facts::is_pure(item));
                self.with_kids(op, |lowerer, _, kid| lowerer.lower(kid, if can_copy { Use::Copy } else { Use::Place }));
                self.join_constants(op)
            }
            Null | Scalar | Scope | LineSeq => self.with_kids(op, |lowerer, _, kid| lowerer.lower(kid, usage)),
            Leave | LeaveLoop | LeaveTry => self.block(op),
            LeaveSub => {
                self.note_comparator(op, op.kid(0).kids());
                self.with_kids(op, |lowerer, _, body| lowerer.result(body))
            }
            Return if self.may_return_directly && op.items().len() == 1 && is_single(op.items()[0]) => {
                let result = self.leaving(|lowerer| lowerer.result(op.items()[0]));
                self.never_continuing(op, result)
            }
            Return if self.may_return_directly => self.leaving(|lowerer| lowerer.keep_generic(op)),
            _ => return None,
        })
    }

    fn statement_boundary(&mut self, op: OpRef) -> OpRef {
        let is_label = matches!(op.detail.get(), Detail::Label(_));
        if is_label {
            return op;
        }
        if std::mem::replace(&mut self.cleaned_at, self.temporaries) == self.temporaries {
            op.nulled()
        } else {
            self.emit(op, &[], Instruction::Cleanup)
        }
    }

    /// Lowers code that may not run, so that its clean-ups do not count for what follows.
    pub(super) fn apart(&mut self, lower: impl FnOnce(&mut Lowerer) -> OpRef) -> OpRef {
        let cleaned_at = self.cleaned_at;
        let lowered = lower(self);
        self.cleaned_at = cleaned_at;
        lowered
    }

    /// Lowers code that ends by leaving the frame, and so leaves nothing for the statements after it to clean up.
    fn leaving(&mut self, lower: impl FnOnce(&mut Lowerer) -> OpRef) -> OpRef {
        let counts = (self.temporaries, self.cleaned_at);
        let lowered = lower(self);
        (self.temporaries, self.cleaned_at) = counts;
        lowered
    }

    fn block(&mut self, op: OpRef) -> OpRef {
        super::facts::list_arguments(op);
        let takes_returns =
            op.own_region().is_some_and(|region| matches!(region.kind, RegionKind::Eval | RegionKind::Barrier));
        let outer = self.may_return_directly;
        self.may_return_directly &= !takes_returns;
        let block = self.apart(|lowerer| lowerer.with_kids(op, |lowerer, _, kid| lowerer.lower(kid, Use::Copy)));
        self.may_return_directly = outer;
        block
    }

    /// Lowers what gives the frame its result. Each path that ends in a single value returns on the spot.
    fn result(&mut self, op: OpRef) -> OpRef {
        use OpCode::*;
        if !self.may_return_directly || op.want() != Want::Caller {
            return self.lower(op, Use::Place);
        }
        let is_plain_block = op.is(Leave) && op.own_region().is_some_and(|region| region.kind == RegionKind::Block);
        descend(|| match op.code() {
            CondExpr => self.branch(op, Lowerer::result).unwrap_or(op),
            Null | Scope | LineSeq | Leave if !value_kids(op).is_empty() && (is_plain_block || !op.is(Leave)) => {
                let last = op.kids().len() - 1;
                self.with_kids(
                    op,
                    |lowerer, index, kid| {
                        if index == last { lowerer.result(kid) } else { lowerer.lower(kid, Use::Copy) }
                    },
                )
            }
            Return if op.items().len() == 1 && !is_single(op.items()[0]) => self.result(op.items()[0]),
            _ if is_single(op) => self.return_one(op),
            _ => self.lower(op, Use::Copy),
        })
    }

    fn return_one(&mut self, result: OpRef) -> OpRef {
        let mut kids = Kids::new();
        let value = self.operand(&mut kids, as_single(result), Use::Copy);
        let op = self.emit(result, &kids, Instruction::Return(self.keep(value)));
        op.want.set(Want::Caller);
        op
    }

    /// Code that always returns, in the place of `beside`, whose context the verifier will expect to be honoured.
    fn never_continuing(&self, beside: OpRef, returns: OpRef) -> OpRef {
        if beside.want() != Want::Scalar {
            return returns;
        }
        self.make(OpCode::LineSeq, beside, &[returns, self.make(OpCode::Stub, beside, &[])])
    }
}

/// Removes the entry and exit of blocks that turn out to have nothing to do. Runs once regions are laid out.
pub fn prune_regions(body: &Body) {
    body.root.get().any(|op| {
        if let Some(region) = op.own_region().filter(|region| region.state_slots().is_empty()) {
            let is_idle_exit = op.is(OpCode::Leave)
                && !std::ptr::eq(op, body.root.get())
                && region.kind == RegionKind::Block
                && region.label.is_none()
                && (op.has(Flags::TAIL) || region.variables.is_empty() && !region.layout.has_saves.get());
            if is_idle_exit || op.is(OpCode::Enter) {
                op.nulled();
            }
        }
        false
    });
}
