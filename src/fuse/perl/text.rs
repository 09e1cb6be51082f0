//! The groups of a match, read without their variables.

use crate::fuse::{Fuser, Parts};
use crate::optree::path::Operand;
use crate::optree::{Access, Flags, OpCode, OpRef};
use crate::runtime::Want;

/// The number of the group that `op` reads, if it is `$1` or its like.
pub fn group_read_by(op: OpRef) -> Option<u32> {
    let is_read = op.is(OpCode::Rv2Sv) && op.access() == Access::Read && op.want() != Want::Void;
    let glob = op.named_glob().filter(|_| is_read && !op.has(Flags::INTRO))?;
    let is_group = matches!(glob.name.bytes(), [b'1'..=b'9', ..]) && glob.package == *"main";
    is_group.then(|| glob.name.to_string().parse().ok())?
}

impl Fuser {
    /// Only where a copy will do, since the variable shows whatever matched last.
    pub(super) fn group(&mut self, op: OpRef) -> Option<OpRef> {
        let mut parts = Parts::of(op);
        parts.operands.right = Operand { index: group_read_by(op)?, ..Operand::STACK };
        parts.operands.left = Operand::of(op)?;
        Some(self.assemble(OpCode::LoadGroup, parts))
    }
}
