//! List assignments whose targets are all known: they need no list of places, and often no marks.

use super::facts::{as_single, inline_operand, is_argument_array, is_pure, is_single, target_operand};
use super::{Kids, Lowerer, Use};
use crate::optree::instruction::perl::{ContainerAction, ContainerOp, StoreList};
use crate::optree::path::Aggregate;
use crate::optree::{Access, Builder, Flags, Instruction, Op, OpCode, OpRef, Operand};
use crate::runtime::Want;
use crate::value::{Array, Value};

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

impl Lowerer {
    pub(super) fn list_assignment(&mut self, op: OpRef) -> Option<OpRef> {
        let (sources, targets) = (items_of(op.kid(0)), items_of(op.kid(1)));
        let variables: Option<Vec<Operand>> = targets.iter().map(|target| target_operand(target)).collect();
        if op.want() == Want::Void {
            if let (&[source], Some(variables)) = (sources.as_slice(), &variables)
                && is_argument_array(source)
                && variables.iter().all(|variable| variable.local_slot().is_some())
            {
                let generic = self.store_list(op, variables);
                return Some(self.emit_guard(op, &[], Instruction::BindArguments(generic.fields()?), generic));
            }
            if let Some(pairwise) = self.pairwise(op, &sources, &targets) {
                return Some(pairwise);
            }
            if let Some(filling) = self.store_ending_in_container(op, &targets) {
                let list: &StoreList = filling.fields()?;
                if matches!(sources[..], [source] if is_argument_array(source))
                    && list.targets().all(|target| target.local_slot().is_some())
                {
                    return Some(self.emit_guard(op, &[], Instruction::BindArguments(list), filling));
                }
                return Some(filling);
            }
        }
        if matches!(op.want(), Want::Void | Want::Scalar) { Some(self.store_list(op, &variables?)) } else { None }
    }

    /// Makes each run of constants among the items of `list` one op.
    pub(super) fn join_constants(&self, list: OpRef) -> OpRef {
        let is_listed = |op: &OpRef| op.is(OpCode::Const) && op.want() == Want::List;
        let runs = || list.kids().chunk_by(|left, right| is_listed(left) && is_listed(right));
        if runs().count() < list.kids().len() {
            let joined = |run: &[OpRef]| match run {
                &[only] => only,
                _ => {
                    let values = Array::holding(run.iter().filter_map(|op| op.constant()).cloned().collect());
                    self.emit(run[0], &[], Instruction::LoadList(self.keep(values)))
                }
            };
            list.kids.set(self.arena.keep_all(runs().map(joined).collect()));
        }
        list
    }

    /// Of a lone array, a slice by one constant needs only the elements between that and the end that it counts from.
    pub(super) fn list_slice(&mut self, op: OpRef) -> OpRef {
        self.keep_generic(op);
        if let (&[index], &[array]) = (op.kid(0).items(), op.kid(1).items())
            && let (Some(&Value::Int(index)), Some(all @ ContainerOp { action: ContainerAction::Items(_), .. })) =
                (index.constant(), array.fields())
        {
            let action = match usize::try_from(index) {
                Ok(index) => ContainerAction::Items(index + 1),
                Err(_) => ContainerAction::LastItems(index.unsigned_abs() as usize),
            };
            array.lowered(Instruction::Container(self.keep(ContainerOp { action, ..*all })));
        }
        op
    }

    /// Any list into scalar variables.
    fn store_list(&mut self, op: OpRef, variables: &[Operand]) -> OpRef {
        let list = self.lower(op.kid(0), Use::Copy);
        // Of a lone array, only as many elements are needed as there are variables.
        if let (&[array], Want::Void) = (list.items(), op.want())
            && let Some(all @ ContainerOp { action: ContainerAction::Items(_), .. }) = array.fields()
        {
            let first_few = ContainerOp { action: ContainerAction::Items(variables.len()), ..*all };
            array.lowered(Instruction::Container(self.keep(first_few)));
        }
        let fields = StoreList { scalars: self.arena.keep_slice(variables), rest: None };
        self.emit(op, &[list], Instruction::StoreList(self.keep(fields)))
    }

    /// Any list into scalar variables, and then a lexical array or hash that takes the rest.
    fn store_ending_in_container(&mut self, op: OpRef, targets: &[OpRef]) -> Option<OpRef> {
        let (container, leading) =
            targets.split_last().filter(|(last, _)| matches!(last.code(), OpCode::PadAv | OpCode::PadHv))?;
        let variables: Vec<Operand> = leading.iter().map(|target| target_operand(target)).collect::<Option<_>>()?;
        let rest = Some((Operand::of(container)?, Aggregate::of(container)));
        let list = self.lower(op.kid(0), Use::Copy);
        let fields = StoreList { scalars: self.arena.keep_slice(&variables), rest };
        Some(self.emit(op, &[list], Instruction::StoreList(self.keep(fields))))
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
        let values: Kids = sources.iter().map(|source| self.lower(as_single(source), usage)).collect();
        let mut ops = vec![self.emit(op, &values, Instruction::Reverse)];
        for target in targets {
            let pushed = Kids::from_elem(self.nothing(op), 1);
            ops.push(match target_operand(target) {
                Some(variable) => self.store(op, &pushed, Operand::Stack, variable),
                None => self.store_element(op, pushed, Operand::Stack, target),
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
    super::elements::base_operand(container).is_some() || is_behind_variable()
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
