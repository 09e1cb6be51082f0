//! Aliasing via reference: `\$x = \$y`, `\(@a) = ...` and `foreach \%h (...)`.
//!
//! One `refassign` op makes one alias. A list of them goes through a hidden array, an item at a time.

use super::Parser;
use super::assignments::is_list_target;
use crate::optree::context::{self, in_scalar, in_void};
use crate::optree::{Access, Flags, Op, OpCode, OpRef, descend};
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Features, Flow};

pub fn has_reference_target(target: OpRef) -> bool {
    match target.code() {
        OpCode::Reference | OpCode::References => true,
        OpCode::List => target.items().iter().any(|item| has_reference_target(item)),
        OpCode::Null | OpCode::CondExpr => {
            descend(|| context::value_kids(target).iter().any(|side| has_reference_target(side)))
        }
        _ => false,
    }
}

/// The targets of a list assignment, with inner lists opened.
fn flatten(target: OpRef, targets: &mut Vec<OpRef>) {
    match target.code() {
        OpCode::List => target.items().iter().for_each(|item| flatten(item, targets)),
        _ => targets.push(target),
    }
}

impl Parser<'_> {
    pub(super) fn allow_aliasing(&mut self) -> Flow<()> {
        if !self.has_feature(Features::REFALIASING) {
            return self.fatal("Experimental aliasing via reference not enabled");
        }
        self.warn(Category::ExperimentalRefaliasing, "Aliasing via reference is experimental")
    }

    pub(super) fn allow_declared_reference(&mut self) -> Flow<()> {
        if !self.has_feature(Features::DECLARED_REFS) {
            return self.fatal("The experimental declared_refs feature is not enabled");
        }
        self.warn(Category::ExperimentalDeclaredRefs, "Declaring references is experimental")
    }

    pub(super) fn aliasing_assignment(&mut self, target: OpRef, value: OpRef) -> Flow<OpRef> {
        self.allow_aliasing()?;
        let is_parenthesized = target.is(OpCode::Reference) && target.kid(0).has(Flags::PARENS);
        if target.is(OpCode::Reference) && !is_parenthesized && !is_list_target(target) {
            return Ok(self.alias(target.kid(0), value));
        }
        self.needs_scope = true;
        let pending = self.scopes.declare(&"@<references>".into());
        let mut steps = vec![self.assignment(self.build.lexical(pending).flagged(Flags::INTRO), value)?];
        let mut targets = Vec::new();
        flatten(target, &mut targets);
        for target in targets {
            let rest = self.build.lexical(pending);
            steps.push(self.alias_from(target, rest)?);
        }
        steps.iter().for_each(|step| _ = in_void(step));
        steps.push(self.build.leaf(OpCode::Stub));
        Ok(self.build.op(OpCode::LineSeq, &steps))
    }

    /// Aliases one target of a list assignment, taking its references from the front of the array `rest`.
    fn alias_from(&mut self, target: OpRef, rest: OpRef) -> Flow<OpRef> {
        if target.is(OpCode::References) && target.items()[0].unwrapped().is(OpCode::CondExpr) {
            return self.alias_from(self.reference_to_choice(target.items()[0]), rest);
        }
        let is_flattened = target.is(OpCode::References) && Self::is_aggregate(target.items()[0]);
        if is_flattened || Self::is_aggregate(target) {
            let all = self.function_op(OpCode::Splice, vec![rest])?;
            if !is_flattened {
                return self.assignment(target, all);
            }
            let references = self.build.listed(OpCode::AnonList, &[all]);
            return Ok(self.alias(target.items()[0], references).flagged(Flags::STACKED));
        }
        if let (OpCode::References, &[slice]) = (target.code(), target.items())
            && matches!(slice.code(), OpCode::ArraySlice | OpCode::HashSlice)
        {
            let operands = [slice.items()[0], slice.items()[1], context::whole(rest)];
            return Ok(self.build.marked(OpCode::RefSlice, &operands).flagged(slice.flags.get() & Flags::INTRO));
        }
        let first = self.function_op(OpCode::Shift, vec![rest])?;
        match target.code() {
            OpCode::Reference => Ok(self.alias(target.kid(0), first)),
            OpCode::References => Ok(self.alias(target.items()[0], first)),
            OpCode::Undef => Ok(first),
            OpCode::Null
                if let [choice] = target.kids()
                    && choice.is(OpCode::CondExpr) =>
            {
                let [then, otherwise] =
                    [1, 2].map(|side| descend(|| self.alias_from(choice.kid(side), self.keep(Op::clone(rest)))));
                Ok(self.build.conditional(choice.kid(0), then?, otherwise?))
            }
            _ => self.assignment(target, first),
        }
    }

    /// The op that makes `variable` whatever `reference` points at. What it takes from the stack says where.
    pub(super) fn alias(&mut self, variable: OpRef, reference: OpRef) -> OpRef {
        use OpCode::*;
        let place = match variable.code() {
            PadSv | PadAv | PadHv => &[],
            Rv2Cv if variable.kid(0).is(PadSv) => &[],
            Rv2Sv | Rv2Av | Rv2Hv | Rv2Cv if variable.kid(0).is(Gv) => variable.kids(),
            ArrayElement | HashElement => variable.kids(),

            code => {
                self.error_near(format_args!(
                    "Can't modify reference to {} in scalar assignment",
                    code.info().description
                ));
                return reference;
            }
        };
        let operands: std::vec::Vec<OpRef> =
            std::iter::once(in_scalar(reference)).chain(place.iter().copied()).collect();
        let op = self.build.scalars(RefAssign, &operands);
        let named = if variable.is(Rv2Cv) { variable.kid(0) } else { variable };
        op.was.set(variable.code());
        op.access.set(Access::Modify);
        let is_local = named.lexical().is_none() && variable.has(Flags::INTRO);
        op.flagged(if named.lexical().is_some() && named.has(Flags::INTRO) { Flags::OUR } else { Flags::empty() });
        op.detailed(named.detail.get()).flagged(if is_local { Flags::INTRO } else { Flags::empty() })
    }
}
