//! What warnings say of the running op: its name, and which of its operands is undefined.
//!
//! Nothing is recorded while a program runs well. When an operand turns out undefined, the op's kids are
//! inspected for variables and simple elements that are undefined now.

use crate::machine::Machine;
use crate::optree::path::{Kind, Operand, Path};
use crate::optree::perl::operator;
use crate::optree::{Detail, Flags, Home, OpCode, OpRef};
use crate::runtime::perl::operators::Binary;
use crate::runtime::perl::{convert, scalars};
use crate::value::{Str, Value};

pub fn operation(op: OpRef) -> Str {
    let op = op.original();
    let description = op.code().info().description;
    match (op.code(), op.detail.get()) {
        (_, Detail::Letter(letter)) => format!("-{}", char::from(letter)).into(),
        (OpCode::Join, _) => "join or string".into(),
        (OpCode::MultiDeref, _)
            if op.operands.get().steps.last().is_some_and(|step| step.on_array)
                && op.was.get() == OpCode::ArrayElement =>
        {
            "array element".into()
        }
        (OpCode::MultiDeref, _) => op.was.get().info().description.into(),
        (OpCode::Add | OpCode::Subtract | OpCode::Multiply | OpCode::Divide | OpCode::Modulo, _)
            if op.has(Flags::INTEGER) =>
        {
            format!("integer {description}").into()
        }
        _ if op.has(Flags::INTEGER) => description.replace("numeric", "integer").into(),
        _ => description.into(),
    }
}

/// The name of the next undefined operand, in the order in which the op converts them.
pub fn next_undefined(vm: &mut Machine) -> Option<Str> {
    let op = vm.current.original();
    let operands = operands(op);
    // With several suspects, perl names an element only if it can find the very value in its container.
    let must_exist = operands.iter().filter(|operand| !operand.is_or_was(OpCode::Const)).count() > 1;
    let mut names: Vec<Option<Str>> =
        operands.into_iter().flat_map(|operand| undefined_names(vm, operand, must_exist)).collect();
    names.retain(|name| !name.as_ref().is_some_and(|name| is_set_capture(vm, name)));
    let is_numeric = operator::binary(op.code())
        .is_some_and(|operator| operator != Binary::Concat && operator.three_way() != Some(Binary::StringCompare));
    if is_numeric {
        names.reverse();
    }
    let (previous, count) = vm.blamed;
    let index =
        if previous.is_some_and(|previous| std::ptr::eq(previous, op)) && count < names.len() { count } else { 0 };
    vm.blamed = (Some(op), index + 1);
    names.into_iter().nth(index).flatten()
}

/// Reading `$1` and its like runs no user code, though they are magic.
fn is_set_capture(vm: &mut Machine, name: &Str) -> bool {
    name.bytes().get(1).is_some_and(u8::is_ascii_digit) && {
        let variable = vm.symbols.global(&name.to_string()[1..]).scalar();
        scalars::get(vm, &variable).is_ok_and(|value| value.is_defined())
    }
}

fn operands(op: OpRef) -> Vec<OpRef> {
    let is_accumulating = op.has(Flags::APPEND) && op.has(Flags::STACKED)
        || op.has(Flags::STACKED)
            && matches!(op.code(), OpCode::Add | OpCode::Subtract | OpCode::Concat | OpCode::BitOr | OpCode::BitXor);
    let subscripts = op.operands.get().steps.iter().filter_map(|step| step.subscript.origin);
    let mut pending: Vec<OpRef> =
        op.items().iter().copied().skip(usize::from(is_accumulating)).chain(subscripts).rev().collect();
    let mut found = Vec::new();
    while let Some(operand) = pending.pop().map(|operand| operand.original()) {
        match operand.code() {
            OpCode::Null | OpCode::Scalar | OpCode::CmpChainDup
                if !operand.was.get().is_variable() || !operand.kids().is_empty() =>
            {
                pending.extend(operand.kids().iter().rev());
            }
            _ => found.push(operand),
        }
        if operand.is(OpCode::Null) && operand.kids().first().is_some_and(|kid| kid.is(OpCode::MultiDeref)) {
            pending.truncate(pending.len() - operand.kids().len());
            found.push(operand.kid(0));
        }
    }
    found
}

impl OpCode {
    fn is_variable(self) -> bool {
        matches!(self, OpCode::PadSv | OpCode::PadAv | OpCode::PadHv)
    }
}

/// A variable's name without its sigil, and its value or container.
fn variable(vm: &Machine, op: OpRef) -> Option<(Str, Value)> {
    if let Some(lexical) = op.lexical() {
        return Some((lexical.name.slice(1..lexical.name.len()), vm.variable(lexical.home).clone()));
    }
    let glob = op.glob().or_else(|| op.kids().first()?.glob())?;
    let is_short = crate::runtime::perl::symbols::is_always_global(glob.name.bytes()) || glob.package == *"main";
    let name = if is_short { glob.name.clone() } else { glob.full_name() };
    let content = match op.code() {
        _ if op.is_or_was(OpCode::Rv2Av) && glob.name == *"_" && vm.window().is_some() => {
            let stack = vm.stack.all();
            let resolve =
                |argument: &Value| if let Value::Slot(slot) = argument { &stack[*slot] } else { argument }.clone();
            crate::value::Array::holding(vm.window()?.iter().map(resolve).collect()).into()
        }
        _ if op.is_or_was(OpCode::Rv2Av) => glob.array().into(),
        _ if op.is_or_was(OpCode::Rv2Hv) => glob.hash().into(),
        _ if glob.name.bytes()[0].is_ascii_digit() => Value::Undef,
        _ => Value::Alias(glob.scalar()),
    };
    Some((name, content))
}

fn is_undefined(place: &Value) -> bool {
    scalars::fetch_quietly(place).is_some_and(|value| !value.is_defined())
}

/// The name of each undefined element of an array or hash variable.
fn undefined_elements(vm: &Machine, container: OpRef) -> Vec<Option<Str>> {
    match variable(vm, container.original()) {
        Some((name, Value::ArrayRef(array))) => {
            let elements = array.elements();
            let undefined = elements.iter().enumerate().filter(|(_, element)| is_undefined(element));
            undefined.map(|(index, _)| Some(format!("${name}[{index}]").into())).collect()
        }
        Some((name, Value::HashRef(hash))) => {
            let table = hash.table();
            let undefined = table.iter().filter(|(_, value)| is_undefined(value));
            undefined.map(|(key, _)| Some(format!("${name}{{\"{key}\"}}").into())).collect()
        }
        _ => Vec::new(),
    }
}

/// An entry for each undefined value that `op` gives, with its name if it has one.
fn undefined_names(vm: &Machine, op: OpRef, must_exist: bool) -> Vec<Option<Str>> {
    use OpCode::*;
    let named = match if op.is(Null) { op.was.get() } else { op.code() } {
        PadSv | GvSv | Rv2Sv => variable(vm, op).map(|(name, value)| (format!("${name}"), value)),
        ArrayElement | HashElement => {
            let path = Path::ending_at(op, |_| true);
            element(
                vm,
                path.start,
                path.starts_at_container,
                &path.steps(|kid| Operand::of_scalar(kid.original()).unwrap_or(Operand::STACK)),
            )
        }
        GlobalElement | LexicalElement | MultiDeref => {
            let path = op.operands.get();
            path.left.origin.and_then(|start| element(vm, start, path.starts_at_container, path.steps))
        }
        PadAv | Rv2Av | PadHv | Rv2Hv => return undefined_elements(vm, op),
        Values | ArraySlice | HashSlice => {
            return op.kids().last().map(|container| undefined_elements(vm, container)).unwrap_or_default();
        }
        Undef => return vec![None],
        _ => None,
    };
    let undefined = named.into_iter().filter(|(_, value)| is_undefined(value));
    undefined.map(|(name, value)| (!(must_exist && matches!(value, Value::Missing))).then(|| name.into())).collect()
}

/// Only an element one step from a variable has a name.
fn element(
    vm: &Machine,
    start: OpRef,
    starts_at_container: bool,
    steps: &[crate::optree::path::Step],
) -> Option<(String, Value)> {
    let [step] = steps else { return None };
    let (name, container) = variable(vm, start.original())?;
    let subscript = match step.subscript.kind {
        Kind::Constant => step.subscript.value.clone(),
        Kind::Local => vm.variable(Home::Local(step.subscript.index)).clone(),
        Kind::Captured => vm.variable(Home::Captured(step.subscript.index)).clone(),
        _ => Value::Alias(step.subscript.glob()?.scalar()),
    };
    let (subscript, prefix) = (scalars::fetch_quietly(&subscript)?, if starts_at_container { "$" } else { "$$" });
    let (index, key) = (convert::plain_number(&subscript).clamped(), convert::plain_text(&subscript));
    let value = match scalars::fetch_quietly(&container)? {
        Value::ArrayRef(array) if array.header().is_plain() => {
            let elements = array.elements();
            elements.at(if index < 0 { index + elements.count() as i64 } else { index } as usize).cloned()
        }
        Value::HashRef(hash) if hash.header().is_plain() => hash.table().get(&key).cloned(),
        _ => None,
    };
    let subscript = if step.on_array { format!("[{index}]") } else { format!("{{\"{key}\"}}") };
    Some((format!("{prefix}{name}{subscript}"), value.unwrap_or(Value::Missing)))
}
