//! Strings: concatenation, the groups of a match, and writes into the storage that a string or a line has already.

use super::elements::base_operand;
use super::facts::{inline_operand, is_pure};
use super::lists::items_of;
use super::{Kids, Lowerer, Use};
use crate::optree::instruction::Concat;
use crate::optree::instruction::perl::{ConcatMode, Group, Part, SplitInto};
use crate::optree::path::Base;
use crate::optree::{Access, Detail, Flags, Instruction, OpCode, OpRef, Operand};
use crate::runtime::perl::regex::Operator;
use crate::runtime::{Hints, Want};

/// The number of the group that `op` reads, if it is `$1` or its like.
pub fn group_read_by(op: OpRef) -> Option<u32> {
    if !op.is(OpCode::Rv2Sv) || op.access() != Access::Read || op.want() == Want::Void || op.has(Flags::INTRO) {
        return None;
    }
    let glob = op.named_glob()?;
    let is_group = matches!(glob.name.bytes(), [b'1'..=b'9', ..]) && glob.package == *"main";
    is_group.then(|| glob.name.to_string().parse().ok())?
}

impl Lowerer {
    /// Only where a copy will do, since the variable shows whatever matched last.
    pub(super) fn group(&mut self, op: OpRef) -> Option<OpRef> {
        let group = Group { number: group_read_by(op)?, variable: Operand::of(op)? };
        Some(self.emit(op, &[], Instruction::LoadGroup(self.keep(group))))
    }

    /// `op` is a `multiconcat`.
    pub(super) fn concatenation(&mut self, op: OpRef) -> OpRef {
        let usage = if op.items().iter().skip(1).all(|item| is_pure(item)) { Use::Copy } else { Use::Place };
        let target = op.folded().target;
        let gives_variable = op.has(Flags::STACKED | Flags::TARGET) && op.want() != Want::Void;
        let (Detail::Concatenation(layout), false) =
            (op.detail.get(), gives_variable || op.site.get().has(Hints::BYTES))
        else {
            return self.with_kids(op, |lowerer, _, kid| lowerer.lower(kid, usage));
        };
        let first = inline_operand(op.items()[0]);
        let starts_with_target = layout.segments[0].is_none() && first.is_some_and(|it| it.is_same_variable(&target));
        let mode = match (op.has(Flags::APPEND), op.has(Flags::STACKED)) {
            (true, true) => ConcatMode::AppendToPlace,
            (true, false) => ConcatMode::Append,
            (false, true) => ConcatMode::ExtendPlace,
            (false, false) if starts_with_target => ConcatMode::Extend,
            (false, false) => ConcatMode::New,
        };
        let only = if op.items().len() == 1 && mode != ConcatMode::Extend { first } else { None };
        let stacked = if only.is_some() { &[] } else { op.items() };
        let kids: Kids = stacked.iter().map(|item| self.lower(item, usage)).collect();
        let concat = Instruction::Concat(self.keep(Concat { layout, only, target, mode }));
        self.emit_guard(op, &kids, concat, self.after_kids(op, &kids))
    }

    /// An assignment to a `substr`, a `vec` or `$#array`.
    pub(super) fn part_assignment(&mut self, op: OpRef) -> Option<OpRef> {
        let &[value, target] = op.kids() else { return None };
        let part = match target.code() {
            OpCode::LastIndex => &Part::LastIndex,
            _ if target.items().len() != 3 || op.site.get().has(Hints::BYTES) => return None,
            OpCode::Substr => &Part::Substring,
            OpCode::Vec => &Part::VectorElement,
            _ => return None,
        };
        self.assign_part(op, &[value], target, part)
    }

    /// `op` changes `target` by `values`. Its own value must not be wanted.
    pub(super) fn assign_part(
        &mut self,
        op: OpRef,
        values: &[OpRef],
        target: OpRef,
        part: &'static Part,
    ) -> Option<OpRef> {
        if op.want() != Want::Void || target.has(Flags::INTRO) {
            return None;
        }
        self.temporaries += 1;
        let kids: Kids = values.iter().chain(target.items()).map(|kid| self.lower(kid, Use::Place)).collect();
        let generic = self.after_kids(op, &kids);
        generic.kids.set(self.arena.keep_slice(&[self.after_kids(target, &kids)]));
        Some(self.emit_guard(op, &kids, Instruction::AssignPart(part), generic))
    }

    /// `$line = <$handle>`
    pub(super) fn read_line_into(&mut self, assignment: OpRef, source: OpRef, target: Operand) -> Option<OpRef> {
        let (OpCode::ReadLine, &[handle]) = (source.code(), source.items()) else { return None };
        self.temporaries += 1;
        let kids = [self.lower(handle, Use::Place)];
        let generic = self.store(assignment, &[self.after_kids(source, &kids)], Operand::Stack, target);
        Some(self.emit_guard(assignment, &kids, Instruction::ReadLineInto(self.keep(target)), generic))
    }

    /// `@fields = split ...`, with a fixed pattern and an array that may still hold the fields of the last line.
    pub(super) fn split_into(&mut self, op: OpRef) -> Option<OpRef> {
        let (list, Want::Void) = (op.kid(0), op.want()) else { return None };
        let (&[mark, split], &[array]) = (list.kids(), items_of(op.kid(1)).as_slice()) else { return None };
        let is_shape = mark.is(OpCode::PushMark) && split.is(OpCode::Split) && split.kids().len() == 2;
        if !is_shape || !matches!(array.code(), OpCode::PadAv | OpCode::Rv2Av) {
            return None;
        }
        let pattern = split.compiled::<Operator>().filter(|pattern| pattern.template.operand_count == 0)?;
        let array = Base { operand: base_operand(array)?, is_container: true };
        let kids = [mark, self.lower(split.kid(0), Use::Place), self.lower(split.kid(1), Use::Place)];
        list.kids.set(self.arena.keep_slice(&[self.after_kids(split, &kids)]));
        let generic = self.lower(op, Use::Place);
        Some(self.emit_guard(op, &kids, Instruction::SplitInto(self.keep(SplitInto { pattern, array })), generic))
    }
}
