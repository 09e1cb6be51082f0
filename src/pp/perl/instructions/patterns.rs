//! A match whose pattern is ready to run as native code and whose subject is plain bytes, and a
//! substitution that finds nothing.

use super::operands::discard_operands;
use super::{generic, routes};
use crate::machine::{Machine, Next};
use crate::optree::{Flags, OpRef};
use crate::pp::perl::patterns::substitution;
use crate::runtime::pcre::Start;
use crate::runtime::peek;
use crate::runtime::perl::regex::{Operator, Regex};
use crate::runtime::{Host, Want};
use crate::value::{Marks, Position, Scalar, Str, Value};

/// `( subject? parts -- false )`
pub fn substitute_nothing(vm: &mut Machine, op: OpRef) -> Next {
    let operator: &Operator = op.fields()?;
    let Some((regex, subject)) = operands(vm, op, operator) else { return substitution(vm, op) };
    let plain = |cell| Scalar::header(cell).is_plain().then(|| peek::scalar(vm, cell));
    let content = match subject {
        None => plain(peek::global_scalar(vm, &vm.globals.topic)),
        Some(Value::Alias(cell)) => plain(cell),
        Some(Value::Slot(height)) => vm.stack.at(*height),
        Some(_) => None,
    };
    if !matches!(content, Some(Value::Str(text)) if regex.pattern.rules_out(text)) {
        return substitution(vm, op);
    }
    discard_operands(vm, operator.template.operand_count + usize::from(op.has(Flags::STACKED)));
    vm.push_if_wanted(op, Value::False);
    op.next.get()
}

/// The regex of `op`, if it needs no compiling, and the variable or value that it is to search.
#[inline(always)]
fn operands<'a>(vm: &'a Machine, op: OpRef, operator: &'a Operator) -> Option<(&'a Regex, Option<&'a Value>)> {
    let (template, count) = (&operator.template, operator.template.operand_count);
    let regex = match template.fixed.get() {
        Some(regex) if count == 0 => regex,
        _ => template.known_regex(vm, vm.stack.top(count).iter().map(|operand| vm.through(operand)))?,
    };
    Some((regex, op.has(Flags::STACKED).then(|| vm.stack.peek(count))))
}

/// Searches, and makes a match the one that the match variables show. Returns where the next search would start.
#[inline(always)]
fn search(vm: &mut Machine, op: OpRef, regex: &Regex, text: &Str, start: Start) -> Option<Option<Position>> {
    regex.pattern.find_plainly(text, start, |spans| {
        vm.current = op;
        let scope = vm.match_scope();
        vm.matches.record(scope, regex, text, spans);
        Position { offset: spans[1], after_empty_match: spans[0] >= spans[1] }
    })
}

/// `( subject? regex? -- truth | groups )`
pub fn match_once(vm: &mut Machine, op: OpRef) -> Next {
    let Some((regex, subject)) = operands(vm, op, op.fields()?) else { return generic(vm, op) };
    let subject = subject.map_or_else(|| peek::global_value(vm, &vm.globals.topic), |subject| vm.through(subject));
    let text = match subject {
        _ if regex.pattern.syntax.facts.has_position_anchor => return generic(vm, op),
        Value::Str(text) => text.clone(),
        Value::Int(_) => routes::text_of(vm, subject),
        _ => return generic(vm, op),
    };
    let (regex, group_count) = (regex.clone(), regex.pattern.syntax.facts.group_count);
    let Some(found) = search(vm, op, &regex, &text, Start { offset: 0, must_advance: false }) else {
        return generic(vm, op);
    };
    discard_operands(vm, op.arity());
    match vm.want(op) {
        Want::List if found.is_none() => {}
        Want::List if group_count > 0 => {
            for number in 1..=group_count {
                let group = vm.matches.last().and_then(|last| last.group(number));
                vm.stack.push(group.into());
            }
        }
        _ => vm.push_if_wanted(op, found.is_some().into()),
    }
    op.next.get()
}

/// `( subject? regex? -- truth )`: a match from the position of a variable that has a cell.
pub fn match_next(vm: &mut Machine, op: OpRef) -> Next {
    let operator: &Operator = op.fields()?;
    let Some((regex, subject)) = operands(vm, op, operator) else { return generic(vm, op) };
    let cell: Option<Scalar> =
        subject.map_or_else(|| Some(vm.globals.topic.scalar()), |subject| vm.cell_if_shared(subject));
    let Some(cell) = cell.filter(|cell| !cell.header().has(Marks::MAGIC)) else { return generic(vm, op) };
    let Value::Str(text) = peek::scalar(vm, &cell) else { return generic(vm, op) };
    let Position { offset, after_empty_match } =
        cell.position().unwrap_or(Position { offset: 0, after_empty_match: false });
    let start = Start { offset: offset.min(text.len()), must_advance: after_empty_match };
    let (regex, text) = (regex.clone(), text.clone());
    let Some(found) = search(vm, op, &regex, &text, start) else { return generic(vm, op) };
    if found.is_some() || !operator.keeps_position {
        cell.set_position(found);
    }
    discard_operands(vm, op.arity());
    vm.push_if_wanted(op, found.is_some().into());
    op.next.get()
}
