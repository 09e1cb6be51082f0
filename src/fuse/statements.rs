//! Statements, blocks and returns.
//!
//! A fused op finds its line and pragmas for itself, so `nextstate` is left with one duty: destroying the last
//! statement's temporaries. It stays, as a `cleanup`, only after ops that could have made one.

use super::{Fuser, Parts, Use, as_single, is_single};
use crate::optree::context::value_kids;
use crate::optree::{Detail, OpCode, OpRef, RegionKind, descend};
use crate::runtime::Want;

impl Fuser {
    pub(super) fn fuse_control(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        use OpCode::*;
        Some(match op.code() {
            NextState => self.statement_boundary(op),
            CondExpr | And | Or | Dor => {
                let fused = self.fuse_branch(op, |fuser, side| fuser.fuse(side, usage));
                fused.unwrap_or_else(|| {
                    self.with_kids(op, |fuser, _, side| fuser.apart(|fuser| fuser.fuse(side, usage)))
                })
            }
            Null if op.was.get() == List => {
                // An item may be read early only if nothing after it can change it.
                let can_copy = usage == Use::Copy && op.items().iter().skip(1).all(|item| super::perl::is_pure(item));
                self.with_kids(op, |fuser, _, kid| fuser.fuse(kid, if can_copy { Use::Copy } else { Use::Place }));
                self.join_constants(op)
            }
            Null | Scalar | Scope | LineSeq => self.with_kids(op, |fuser, _, kid| fuser.fuse(kid, usage)),
            Leave | LeaveLoop | LeaveTry => self.block(op),
            LeaveSub => {
                self.note_comparator(op, op.kid(0).kids());
                self.with_kids(op, |fuser, _, body| fuser.fuse_result(body))
            }
            Return if self.may_return_directly && op.items().len() == 1 && is_single(op.items()[0]) => {
                let result = self.leaving(|fuser| fuser.fuse_result(op.items()[0]));
                self.never_continuing(op, result)
            }
            Return if self.may_return_directly => self.leaving(|fuser| fuser.keep_general(op)),
            _ => return None,
        })
    }

    fn statement_boundary(&mut self, op: OpRef) -> OpRef {
        let is_label = matches!(op.detail.get(), Detail::Label(_));
        if is_label {
            return op;
        }
        if std::mem::replace(&mut self.cleaned_at, self.loud_ops) == self.loud_ops {
            op.nulled()
        } else {
            self.make(OpCode::Cleanup, op, &[])
        }
    }

    /// Fuses code that may not run, so that its clean-ups do not count for what follows.
    pub(super) fn apart(&mut self, fuse: impl FnOnce(&mut Fuser) -> OpRef) -> OpRef {
        let cleaned_at = self.cleaned_at;
        let fused = fuse(self);
        self.cleaned_at = cleaned_at;
        fused
    }

    /// Fuses code that ends by leaving the frame, and so leaves nothing for the statements after it to clean up.
    fn leaving(&mut self, fuse: impl FnOnce(&mut Fuser) -> OpRef) -> OpRef {
        let counts = (self.loud_ops, self.cleaned_at);
        let fused = fuse(self);
        (self.loud_ops, self.cleaned_at) = counts;
        fused
    }

    fn block(&mut self, op: OpRef) -> OpRef {
        super::perl::list_arguments(op);
        let takes_returns =
            op.own_region().is_some_and(|region| matches!(region.kind, RegionKind::Eval | RegionKind::Barrier));
        let outer = self.may_return_directly;
        self.may_return_directly &= !takes_returns;
        let block = self.apart(|fuser| fuser.with_kids(op, |fuser, _, kid| fuser.fuse(kid, Use::Copy)));
        self.may_return_directly = outer;
        block
    }

    /// Fuses what gives the frame its result. Each path that ends in a single value returns on the spot.
    fn fuse_result(&mut self, op: OpRef) -> OpRef {
        use OpCode::*;
        if !self.may_return_directly || op.want() != Want::Caller {
            return self.fuse(op, Use::Place);
        }
        let is_plain_block = op.is(Leave) && op.own_region().is_some_and(|region| region.kind == RegionKind::Block);
        descend(|| match op.code() {
            CondExpr => self.fuse_branch(op, Fuser::fuse_result).unwrap_or(op),
            Null | Scope | LineSeq | Leave if !value_kids(op).is_empty() && (is_plain_block || !op.is(Leave)) => {
                let last = op.kids().len() - 1;
                self.with_kids(
                    op,
                    |fuser, index, kid| if index == last { fuser.fuse_result(kid) } else { fuser.fuse(kid, Use::Copy) },
                )
            }
            Return if op.items().len() == 1 && !is_single(op.items()[0]) => self.fuse_result(op.items()[0]),
            _ if is_single(op) => self.return_one(op),
            _ => self.fuse(op, Use::Copy),
        })
    }

    fn return_one(&mut self, result: OpRef) -> OpRef {
        let mut parts = Parts::of(result);
        parts.operands.left = self.operand(&mut parts, as_single(result), Use::Copy);
        let op = self.assemble(OpCode::ReturnOne, parts);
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
