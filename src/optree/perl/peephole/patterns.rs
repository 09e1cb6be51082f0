//! The shapes of pattern ops: `regcomp` for a pattern with variables, `substcont` for a replacement with code, and a
//! lexical subject inside the op.

use std::any::Any;

use super::{Peephole, in_context};
use crate::optree::Operand;
use crate::optree::{Builder, Detail, Flags, Op, OpCode, OpRef, Region, RegionKind};
use crate::runtime::Want;
use crate::runtime::perl::regex::{Operator, Part, Recompile, Replacement, Template};

impl Peephole {
    /// Rearranges the kids of `op`, which have not been rewritten yet.
    pub(super) fn pattern_operands(&self, op: OpRef) -> Option<OpRef> {
        use OpCode::*;
        match op.code() {
            Transliterate => {}
            Match | Substitute | QuoteRegex | Split => self.separate_steps(op, op.compiled()?),
            _ => return None,
        }
        if !op.has(Flags::STACKED) {
            return None;
        }
        let subject = op.kids().first()?;
        match Operand::of(subject) {
            Some(variable) if subject.is(PadSv) && !subject.has(Flags::INTRO) => Some(self.take_in(op, variable)),
            _ if op.is(Transliterate) => {
                // The op itself would be visited again as a kid, and by then must have nothing left to move.
                let kids = [*subject, self.with_kids(op, &[])];
                Some(self.former(Null, op, &kids))
            }
            _ => None,
        }
    }

    fn separate_steps(&self, op: OpRef, operator: &'static Operator) {
        let (subject, rest) = op.kids().split_at(op.has(Flags::STACKED).into());
        let (parts, rest) = rest.split_at(operator.template.operand_count);
        let (mut kids, mut own) = (subject.to_vec(), operator.clone());
        let compiling = (!parts.is_empty()).then(|| self.compiling(op, &operator.template, parts));
        if compiling.is_some() {
            own.template = Template::new(vec![Part::Operand], operator.template.modifiers, Recompile::WhenChanged);
        }
        match op.is(OpCode::Substitute).then(|| self.replacement(op, operator, rest)) {
            Some((replacement, None)) => {
                own.replacement = Replacement::Operand;
                kids.extend([replacement].into_iter().chain(compiling));
                op.flagged(if compiling.is_some() { Flags::REVERSED } else { Flags::empty() });
            }
            Some((replacement, Some(region))) => {
                own.replacement = Replacement::Code;
                let step = self.make(OpCode::SubstCont, replacement, &[replacement]).detailed(Detail::Region(region));
                kids.extend(compiling.into_iter().chain([step]));
            }
            None => kids.extend(compiling.iter().chain(rest)),
        }
        op.arity.set(kids.iter().filter(|kid| !kid.is(OpCode::SubstCont)).count() as u32);
        self.with_kids(op, &kids).detailed(Detail::Compiled(self.arena.keep(Box::new(own) as Box<dyn Any>)));
    }

    /// The op that puts a pattern together from its text and `operands`.
    fn compiling(&self, op: OpRef, template: &Template, operands: &[OpRef]) -> OpRef {
        let (builder, mut operands) = (Builder::beside(self.arena, op), operands.iter().copied());
        let parts = template.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(builder.constant(text)),
            _ => operands.next(),
        });
        let (code, mut operand) = match *parts.collect::<Vec<_>>() {
            [only] => (OpCode::RegComp, only),
            ref parts => (OpCode::RegCompList, builder.marked(OpCode::List, parts).nulled()),
        };
        if template.is_compiled_once {
            operand = builder.op(OpCode::RegCompOnce, &[operand]);
        }
        let compiling = builder.op(code, &[operand]);
        self.stands_for(compiling, op.original()).detailed(op.detail.get())
    }

    /// The op that gives the replacement, and the region that it runs in if it must run for each match.
    fn replacement(&self, op: OpRef, operator: &Operator, kids: &[OpRef]) -> (OpRef, Option<&'static Region>) {
        let (replacement, region) = match (&operator.replacement, kids) {
            (Replacement::Code, [block]) => (block.kid(1), block.own_region()),
            (_, [variable]) => (*variable, None),
            _ => (self.joined_pieces(op, operator), None),
        };
        let value = match (replacement.unwrapped().code(), replacement.unwrapped().kids()) {
            (OpCode::Scope, &[_, only]) => only,
            _ => replacement,
        };
        let has_fixed_pattern = matches!(operator.template.parts.as_slice(), [Part::Text(text)] if !text.is_empty());
        if value.is(OpCode::Const) || has_fixed_pattern && Operand::of_scalar(value).is_some() {
            let source = op.original();
            if kids.is_empty() {
                // The front end has no op for a group, and a warning must be able to name it.
                let kids = [source.kids(), &[self.arena.keep(Op::clone(replacement))]].concat();
                self.stands_for(op, self.with_kids(self.arena.keep(Op::clone(source)), &kids));
            }
            return (replacement, None);
        }
        let region = region.unwrap_or_else(|| self.arena.keep(Region::new(RegionKind::Barrier, Vec::new())));
        (in_context(replacement, Want::Scalar), Some(region))
    }

    /// The ops for a replacement that is only text and groups.
    fn joined_pieces(&self, op: OpRef, operator: &Operator) -> OpRef {
        let builder = Builder::beside(self.arena, op);
        let Replacement::Pieces(pieces) = &operator.replacement else { return builder.constant("") };
        let mut variables =
            operator.group_variables.iter().map(|glob| builder.unary(OpCode::Rv2Sv, builder.glob(glob)));
        let parts = pieces.iter().flat_map(|(text, group)| {
            [(!text.is_empty()).then(|| builder.constant(text)), group.and_then(|_| variables.next())]
        });
        let joined = parts.flatten().reduce(|left, right| builder.binary(OpCode::Concat, left, right));
        self.copy(joined.unwrap_or_else(|| builder.constant("")))
    }
}
