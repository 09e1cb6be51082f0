//! List assignments whose targets are all known: they need no list of places, and often no marks.

use crate::optree::Detail;
use crate::value::Array;
use std::cell::Cell;

use super::{inline_operand, is_argument_array, is_pure, target_operand};
use crate::fuse::{Fuser, Parts, Use, as_single, is_single};
use crate::optree::path::{Aggregate, Kind, Operand, Step};
use crate::optree::{Access, Builder, Flags, Op, OpCode, OpRef};
use crate::runtime::Want;

/// The items of a list, with inner lists opened.
fn flatten(op: OpRef, items: &mut Vec<OpRef>) {
    if op.is_or_was(OpCode::List) {
        crate::optree::descend(|| op.items().iter().for_each(|item| flatten(item, items)));
    } else if !op.is(OpCode::Stub) {
        items.push(op);
    }
}

pub fn items_of(list: OpRef) -> Vec<OpRef> {
    let mut items = Vec::new();
    flatten(list, &mut items);
    items
}

impl Fuser {
    pub(super) fn list_assignment(&mut self, op: OpRef) -> Option<OpRef> {
        let (sources, targets) = (items_of(op.kid(0)), items_of(op.kid(1)));
        let variables: Option<Vec<Operand>> = targets.iter().map(|target| target_operand(target)).collect();
        if op.want() == Want::Void {
            if let (&[source], Some(variables)) = (sources.as_slice(), &variables)
                && is_argument_array(source)
                && variables.iter().all(|variable| variable.kind == Kind::Local)
            {
                let general = self.store_list(op, variables);
                return Some(self.guard(OpCode::BindArguments, self.with_targets(op, variables), general));
            }
            if let Some(pairwise) = self.pairwise(op, &sources, &targets) {
                return Some(pairwise);
            }
            if let Some(filling) = self.store_ending_in_container(op, &targets) {
                return Some(filling);
            }
        }
        let variables = variables.filter(|_| matches!(op.want(), Want::Void | Want::Scalar))?;
        Some(self.store_list(op, &variables))
    }

    /// Makes each run of constants among the items of `list` one op.
    pub(in crate::fuse) fn join_constants(&self, list: OpRef) -> OpRef {
        let is_listed = |op: &OpRef| op.is(OpCode::Const) && op.want() == Want::List;
        let runs = || list.kids().chunk_by(|left, right| is_listed(left) && is_listed(right));
        if runs().count() < list.kids().len() {
            let joined = |run: &[OpRef]| match run {
                &[only] => only,
                _ => {
                    let values = Array::holding(run.iter().filter_map(|op| op.constant()).cloned().collect());
                    self.make(OpCode::LoadList, run[0], &[]).detailed(Detail::Constant(self.arena.keep(values.into())))
                }
            };
            list.kids.set(self.arena.keep_all(runs().map(joined).collect()));
        }
        list
    }

    fn with_targets(&self, op: OpRef, variables: &[Operand]) -> Parts {
        let steps: Vec<Step> = variables
            .iter()
            .map(|variable| Step { aggregate: Aggregate::Hash, subscript: *variable, hint: Cell::new(0) })
            .collect();
        let mut parts = Parts::of(op);
        parts.operands.steps = self.arena.keep_all(steps);
        parts
    }

    /// Any list into scalar variables.
    fn store_list(&mut self, op: OpRef, variables: &[Operand]) -> OpRef {
        let mut parts = self.with_targets(op, variables);
        self.stacked_operand(&mut parts, op.kid(0), Use::Copy);
        // Of a lone array, only as many elements are needed as there are variables.
        if let (&[array], Want::Void) = (parts.kids[0].items(), op.want())
            && array.is(OpCode::QuickArray)
            && array.want() == Want::List
        {
            let most = self.arena.constant(variables.len().into());
            let right = Operand { kind: Kind::Constant, value: most, ..Operand::STACK };
            array.operands.set(self.arena.keep(crate::optree::path::Operands { right, ..*array.operands.get() }));
        }
        self.assemble(OpCode::StoreList, parts)
    }

    /// Any list into scalar variables, and then a lexical array or hash that takes the rest.
    fn store_ending_in_container(&mut self, op: OpRef, targets: &[OpRef]) -> Option<OpRef> {
        let (container, leading) =
            targets.split_last().filter(|(last, _)| matches!(last.code(), OpCode::PadAv | OpCode::PadHv))?;
        let variables: Vec<Operand> = leading.iter().map(|target| target_operand(target)).collect::<Option<_>>()?;
        let mut parts = self.with_targets(op, &variables);
        parts.operands.third = Operand::of(container)?;
        self.stacked_operand(&mut parts, op.kid(0), Use::Copy);
        let kind = if container.is(OpCode::PadAv) { Flags::ON_ARRAY } else { Flags::empty() };
        Some(self.assemble(OpCode::StoreList, parts).flagged(kind))
    }

    /// The elements of a slice whose container and subscripts are all simple.
    fn expand(&self, item: OpRef) -> Vec<OpRef> {
        let code = match item.code() {
            OpCode::ArraySlice => OpCode::ArrayElement,
            OpCode::HashSlice => OpCode::HashElement,
            _ => return vec![item],
        };
        let (subscripts, container) = (items_of(item.kid(1)), item.kid(2));
        let is_simple = subscripts.iter().all(|subscript| is_simple_subscript(subscript)) && is_named(container);
        if !is_simple || item.has(Flags::INTRO) {
            return vec![item];
        }
        let element = |subscript: &OpRef| {
            let subscript = as_single(self.arena.keep(Op::clone(subscript)));
            let element = Builder::beside(self.arena, item).op(code, &[container, subscript]);
            element.access.set(item.access());
            element
        };
        subscripts.iter().map(element).collect()
    }

    /// As many single values as targets: all are pushed, and then stored from left to right.
    fn pairwise(&mut self, op: OpRef, sources: &[OpRef], targets: &[OpRef]) -> Option<OpRef> {
        let [sources, targets] =
            [sources, targets].map(|items| items.iter().flat_map(|item| self.expand(item)).collect::<Vec<_>>());
        // Perl finds every target before it stores to any, so no target may depend on another.
        let are_independent = targets.iter().all(|target| target_operand(target).is_some())
            || targets.iter().all(|target| is_simple_element(target));
        if sources.len() != targets.len() || !are_independent || !sources.iter().all(|source| is_single(source)) {
            return None;
        }
        let usage = if sources.iter().skip(1).all(|source| is_pure(source)) { Use::Copy } else { Use::Place };
        let mut parts = Parts::of(op);
        sources.iter().for_each(|source| _ = self.stacked_operand(&mut parts, as_single(source), usage));
        let mut ops = vec![self.assemble(OpCode::ReverseTop, parts)];
        for target in targets {
            let mut parts = Parts::of(op);
            parts.kids.push(self.nothing(op));
            ops.push(match target_operand(target) {
                Some(variable) => self.assemble(
                    OpCode::Store,
                    Parts { operands: crate::optree::path::Operands { target: variable, ..parts.operands }, ..parts },
                ),
                None => self.store_element(parts, target),
            });
        }
        Some(self.make(OpCode::LineSeq, op, &ops))
    }
}

/// Whether an array or hash is a variable, or is behind a reference in one.
fn is_named(container: OpRef) -> bool {
    let is_behind_variable = || {
        container.kids().first().is_some_and(|reference| reference.is(OpCode::PadSv) && !reference.has(Flags::INTRO))
    };
    super::elements::start_operand(container).is_some() || is_behind_variable()
}

fn is_simple_element(op: OpRef) -> bool {
    matches!(op.code(), OpCode::ArrayElement | OpCode::HashElement)
        && op.access() == Access::Modify
        && !op.has(Flags::INTRO)
        && is_named(op.kid(0))
        && !is_argument_array(op.kid(0))
        && is_simple_subscript(op.kid(1))
}

/// A variable or a constant, or the sum or difference of two.
fn is_simple_subscript(op: OpRef) -> bool {
    let is_offset = matches!(op.code(), OpCode::Add | OpCode::Subtract) && !op.has(Flags::STACKED);
    if is_offset { op.kids() } else { std::slice::from_ref(&op) }.iter().all(|part| inline_operand(part).is_some())
}
