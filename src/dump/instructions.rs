//! What listings say of an instruction: `name(what it does, and its operands) => its target`.
//!
//! An operand that is on the stack is `pop`.

use super::{perl, ruby};

use crate::optree::instruction::perl::{Callee, Condition, ContainerAction, Element, ElementUse, Subject};
use crate::optree::{Detail, Instruction, OpCode, OpRef, Operand};

pub fn title(op: OpRef, links: &str, labels: &super::line::Labels) -> String {
    let instruction = op.instruction();
    let spell = |operand: &Operand| if labels.is_ruby { ruby::operand(operand) } else { perl::whole_operand(operand) };
    let (reads, writes) = instruction.operands();
    let mut inputs: Vec<String> = reads.iter().map(spell).collect();
    if let Some(element) = element_of(instruction) {
        let base = usize::from(matches!(instruction, Instruction::ElementStore(_)));
        inputs.splice(base..base + 2, [perl::path(&element.base, &[element.step], "pop")]);
    }
    let inputs = (!inputs.is_empty()).then(|| inputs.join(", "));
    let words: Vec<String> = meaning(op).into_iter().chain(inputs).collect();
    let inside = if words.is_empty() { String::new() } else { format!("({})", words.join(" ")) };
    let targets: Vec<String> = writes.iter().filter(|target| !target.is_stack()).map(spell).collect();
    let targets = if targets.is_empty() { String::new() } else { format!(" => {}", targets.join(", ")) };
    format!("{}{links}{inside}{targets}", instruction.effects().name)
}

fn element_of(instruction: Instruction) -> Option<&'static Element> {
    match instruction {
        Instruction::ElementRead(read) => Some(&read.element),
        Instruction::ElementStore(store) => Some(&store.element),
        Instruction::ElementUpdate(update) => Some(&update.element),
        Instruction::TestElement(test) => Some(&test.element),
        _ => None,
    }
}

/// Which operator, function or callee it is, where the instruction's name does not say.
fn meaning(op: OpRef) -> Option<String> {
    use Instruction::*;
    let word = match op.instruction() {
        Binary(_) | TestCompare(_) | Increment(_) | Function(_) | ElementUpdate(_) | LoopControl(_) | Logical(_)
        | LogicalAssign(_) | Print | ShortCircuit(_) => return Some(perl::name(op.original())),
        Operator(operation) | TestOperator(operation) if operation.is_redefined.get() => {
            return Some(format!("redefined {}", operation.operator.code().info().name));
        }
        Operator(operation) | TestOperator(operation) => operation.operator.code().info().name,
        Call(&Callee::Named(glob)) | CallList(&Callee::Named(glob)) | CallSearch(glob) => {
            return Some(format!("&{}", perl::glob_name(glob)));
        }
        Call(Callee::Method(call)) | CallList(Callee::Method(call)) => return Some(format!("->{}", call.name)),
        Constant(value) => return Some(perl::whole_operand(&Operand::Constant(value))),
        Concat(concat) => return Some(perl::concatenation(concat.layout)),
        Send(_) if let Detail::Call(site) = op.detail.get() => return Some(ruby::call(site)),
        GetConstant(site) => site.name.name(),
        Jump(_) if op.is(OpCode::Restart) => "back",
        TestValue(test) => condition(test.condition)?,
        TestElement(test) if test.subject == Subject::Existence => match test.condition {
            Condition::Not => "not exists",
            _ => "exists",
        },
        TestElement(test) => condition(test.condition)?,
        ElementRead(read) => element_use(read.usage)?,
        Container(container) => container_action(container.action),
        _ => return None,
    };
    Some(word.into())
}

fn condition(condition: Condition) -> Option<&'static str> {
    match condition {
        Condition::True => None,
        Condition::Not => Some("not"),
        Condition::Defined => Some("defined"),
    }
}

fn element_use(usage: ElementUse) -> Option<&'static str> {
    Some(match usage {
        ElementUse::Value => return None,
        ElementUse::Number => "number",
        ElementUse::Late => "late",
        ElementUse::Vivify(_) => "vivify",
        ElementUse::Place => "place",
        ElementUse::Argument(_) => "argument",
        ElementUse::Exists => "exists",
        ElementUse::Delete => "delete",
    })
}

fn container_action(action: ContainerAction) -> &'static str {
    match action {
        ContainerAction::Whole => "whole",
        ContainerAction::Count => "count",
        ContainerAction::Keys => "keys",
        ContainerAction::LastIndex => "last index",
        ContainerAction::Shift => "shift",
        ContainerAction::Pop => "pop",
        ContainerAction::Aliases => "aliases",
        ContainerAction::Items(_) | ContainerAction::ValuesFor(_) | ContainerAction::LastItems(_) => "items",
    }
}
