//! Finds the library's counted loops, such as those of `times`, `each` and `map`.
//!
//! ```text
//! while index < size; yield self[index]; index += 1; end
//! ```

use crate::optree::instruction::ruby::{CountedLoop, Operation, Operator, Results, Yields};
use crate::optree::{Instruction, OpCode, OpRef, Operand};
use crate::runtime::Want;
use crate::value::Value;

/// The loop that the thread leads round, from a `yield` and back to it.
pub fn around(invocation: OpRef) -> Option<CountedLoop> {
    let (Instruction::Yield(&block @ Operand::Local { .. }), after) =
        (invocation.instruction(), invocation.next.get()?)
    else {
        return None;
    };
    let round = |first, results| loop_from(first, invocation, block, results);
    match after.instruction() {
        _ if invocation.want() == Want::Void => round(Some(after), Results::Ignored),
        Instruction::Operator(Operation { operator: Operator::ShiftLeft, left, .. }) if after.want() == Want::Void => {
            round(after.next.get(), Results::AppendedTo(left.local_slot()?))
        }
        Instruction::TestTruthy(_) => round(after.other.get(), Results::IgnoredIf(true))
            .or_else(|| round(after.next.get(), Results::IgnoredIf(false))),
        _ => None,
    }
}

/// Matches the instructions from `first`: an increment, the jump back, the test, the arguments, and `invocation`.
fn loop_from(first: Option<OpRef>, invocation: OpRef, block: Operand, results: Results) -> Option<CountedLoop> {
    let is_test = |op: OpRef| matches!(op.instruction(), Instruction::TestOperator(_));
    let onward = |op: &OpRef| if op.is(OpCode::Restart) || is_test(op) { op.other.get() } else { op.next.get() };
    let ops = &mut std::iter::successors(first, onward).peekable();
    let increment = take_operation(ops, &[Operator::Plus])?;
    let counter = increment.left.local_slot()?;
    if !matches!(increment.right.constant(), Some(Value::Int(1))) || increment.target.local_slot() != Some(counter) {
        return None;
    }
    ops.next_if(|op| op.is(OpCode::Restart))?;
    let array = take_operation(ops, &[Operator::Size]).and_then(|size| size.left.local_slot());
    ops.peek().filter(|op| is_test(op))?;
    let test = take_operation(ops, &[Operator::Less, Operator::LessEqual])
        .filter(|test| test.left.local_slot() == Some(counter))?;
    let element = take_operation(ops, &[Operator::Element]);
    let item = element.and_then(|element| element.target.local_slot());
    let read = ops.next_if(|op| op.is(OpCode::GetLocal)).and_then(|op| super::inline_operand(op)?.local_slot());
    let is_own_element =
        |it: &Operation| array.is_some() && [it.left.local_slot(), it.right.local_slot()] == [array, Some(counter)];
    let yields = match element.map(is_own_element) {
        None if read == Some(counter) => Yields::Counter,
        Some(true) if read == item => Yields::Element,
        Some(true) if read == Some(counter) && item.is_none() => Yields::ElementAndCounter,
        _ => return None,
    };
    let (limit, is_inclusive) = (array.or(test.right.local_slot())?, test.operator == Operator::LessEqual);
    let found = CountedLoop { block, counter, limit, is_inclusive, yields, item, results };
    ops.next().is_some_and(|op| std::ptr::eq(op, invocation)).then_some(found)
}

fn take_operation(
    ops: &mut std::iter::Peekable<impl Iterator<Item = OpRef>>,
    operators: &[Operator],
) -> Option<&'static Operation> {
    ops.next_if(|op| op.fields::<Operation>().is_some_and(|it| operators.contains(&it.operator)))?.fields()
}
