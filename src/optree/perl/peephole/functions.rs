//! The shapes of named functions: their handles, their implied operands, and assignments and tests folded into them.

use super::{Peephole, in_context};
use crate::optree::Operand;
use crate::optree::{Access, Builder, Flags, OpCode, OpRef};
use crate::runtime::Want;
use crate::value::Value;

impl Peephole {
    pub(super) fn function(&self, op: OpRef) -> Option<OpRef> {
        use OpCode::*;
        match (op.code(), op.kids()) {
            (Assign, &[value, target]) => self.assignment(op, value, target),
            (Shift | Pop, &[array]) if array.has(Flags::IMPLIED) => Some(self.take_in(op, Operand::of(array)?)),
            (FileTest | Stat | Lstat, &[glob]) if glob.is(Gv) => Some(self.take_in(op, Operand::Global(glob.glob()?))),
            (Keys, &[hash]) if op.access() == Access::Read => self.key_count(op, hash),
            (Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual, &[left, right]) => {
                index_test(op, left, right)
            }
            (Print | Printf | Say, &[_, handle, ..]) if op.has(Flags::STACKED) => {
                Some(self.with_kid(op, 1, self.make(Rv2Handle, handle, &[handle])))
            }
            (Stat | Lstat | ReadLine, _) => None,
            (Glob | Backtick, &[only]) => Some(self.with_kids(op, &[self.former(PushMark, op, &[]), only])),
            (QuoteMeta | Uc | Lc | Fc | UcFirst | LcFirst, &[only]) if op.has(Flags::IMPLIED) => {
                Some(self.with_kids(op, &[self.former(PushMark, op, &[]), only]))
            }
            (code, _) => Some(self.with_handles(op, code.info().prototype?)),
        }
    }

    /// Each handle that is not written as a glob is converted to one.
    fn with_handles(&self, op: OpRef, prototype: &str) -> OpRef {
        let first = op.kids().len() - op.items().len();
        let count = prototype.trim_start_matches(';').bytes().take_while(|slot| *slot == b'*').count();
        for (index, handle) in op.items().iter().enumerate().take(count) {
            if !matches!(handle.code(), OpCode::Gv | OpCode::Rv2Gv) {
                self.with_kid(op, first + index, self.make(OpCode::Rv2Handle, handle, &[handle]));
            }
        }
        op
    }

    fn assignment(&self, assignment: OpRef, value: OpRef, target: OpRef) -> Option<OpRef> {
        if value.is(OpCode::ReadLine) && value.arity() == 1 {
            value.code.set(OpCode::ReadLineAssign);
            value.arity.set(2);
            let line = in_context(value.flagged(Flags::STACKED), assignment.want());
            return Some(self.make(OpCode::Null, assignment, &[target, line]));
        }
        if target.is(OpCode::Substr) && target.arity() < 4 && assignment.want() == Want::Void {
            if target.arity() == 2 {
                let to_the_end = Operand::of(Builder::beside(self.arena, target).constant(i64::from(i32::MAX) << 16))?;
                target.fold(self.arena, |folded| folded.operand = to_the_end).flagged(Flags::OWN_OPERAND);
            }
            self.with_kids(target, &[&[target.kid(0), value], target.items()].concat()).arity.set(4);
            target.access.set(Access::Read);
            return Some(
                self.with_kids(assignment, &[in_context(target.flagged(Flags::REVERSED), Want::Void)]).nulled(),
            );
        }
        if !can_store(value.code())
            || value.has(Flags::STACKED | Flags::TARGET)
            || !target.is(OpCode::PadSv)
            || target.has(Flags::INTRO)
        {
            return None;
        }
        let variable = Operand::of(target)?;
        Some(
            in_context(value.fold(self.arena, |folded| folded.target = variable), assignment.want())
                .flagged(Flags::TARGET),
        )
    }

    /// Where only the number of keys is wanted, the hash's own op counts them.
    fn key_count(&self, keys: OpRef, hash: OpRef) -> Option<OpRef> {
        if !matches!(keys.want(), Want::Void | Want::Scalar) || hash.has(Flags::INTRO) {
            return None;
        }
        match hash.code() {
            OpCode::PadHv => {
                let variable = Operand::of(hash)?;
                hash.fold(self.arena, |folded| folded.operand = variable).code.set(OpCode::PadKeys);
                keys.flagged(Flags::BYPASSED);
            }
            OpCode::Rv2Hv => {
                hash.code.set(OpCode::Rv2Keys);
                keys.nulled();
            }
            _ => return None,
        }
        in_context(hash, keys.want());
        Some(keys)
    }
}

/// Whether the op can put its result straight into a lexical.
fn can_store(code: OpCode) -> bool {
    use OpCode::*;
    matches!(code, Add | Subtract | Multiply | Divide | Modulo | Power | LeftShift | RightShift)
        || matches!(code, Concat | Stringify | Repeat | Length | Index | Rindex | Ord | Chr | Crypt)
        || matches!(code, Atan2 | Sin | Cos | Rand | Exp | Log | Sqrt | Int | Hex | Oct | Abs)
        || matches!(code, ScalarChomp | Chomp | Flock | Chdir | Chown | Chroot | Unlink | Chmod | Utime | Rename)
        || matches!(code, Link | Symlink | Mkdir | Rmdir | Wait | WaitPid | System | Exec | Kill | Time | Sleep)
        || matches!(code, GetPpid | GetPgrp | SetPgrp | GetPriority | SetPriority)
}

/// `index(...) == -1`, and each other way to ask whether it found anything, becomes an `index` that answers.
fn index_test(comparison: OpRef, left: OpRef, right: OpRef) -> Option<OpRef> {
    use OpCode::*;
    if !right.is(Const) {
        return None;
    }
    let is_found = match (comparison.code(), right.constant()?) {
        (Less, Value::Int(0)) | (LessEqual | Equal, Value::Int(-1)) => false,
        (GreaterEqual, Value::Int(0)) | (Greater | NotEqual, Value::Int(-1)) => true,
        _ => return None,
    };
    if left.has(Flags::TARGET) {
        return None;
    }
    left.code.set(match left.code() {
        Index => IndexTest,
        Rindex => RindexTest,
        _ => return None,
    });
    Some(in_context(left, comparison.want()).flagged(if is_found { Flags::empty() } else { Flags::REVERSED }))
}
