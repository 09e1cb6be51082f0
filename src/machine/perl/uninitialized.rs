//! What warnings say of the running op: its name, and which of its operands is undefined.
//!
//! Nothing is recorded while a program runs well. When an operand turns out undefined, the op's kids are
//! inspected for variables and simple elements that are undefined now.

use crate::machine::Machine;
use crate::optree::path::{Aggregate, Path, Step};
use crate::optree::perl::operator;
use crate::optree::{Detail, Flags, OpCode, OpRef, Operand};
use crate::runtime::Flow;
use crate::runtime::perl::operators::Binary;
use crate::runtime::perl::regex::Operator;
use crate::runtime::perl::warnings::{self, Category, UndefinedUse};
use crate::runtime::perl::{convert, scalars, symbols, tie};
use crate::value::{Array, Glob, Str, Value};

/// The name of an undefined value, if it has one.
type VariableName = Option<String>;

/// How sure it is that an operand is the undefined one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Certainty {
    /// No other operand could be.
    OnlyCandidate,
    /// perl then names an element only if it finds the very value in its container.
    OneOfSeveral,
}

pub fn operation(op: OpRef) -> Str {
    let op = op.original();
    let code = op.code();
    match (op.detail.get(), code.wording()) {
        (Detail::Letter(letter), _) => format!("-{}", char::from(letter)).into(),
        (_, wording) if !op.has(Flags::INTEGER) => wording.into(),
        (_, wording) if is_arithmetic(code) => format!("integer {wording}").into(),
        (_, wording) => wording.replace("numeric", "integer").into(),
    }
}

fn is_arithmetic(code: OpCode) -> bool {
    use OpCode::*;
    matches!(code, Add | Subtract | Multiply | Divide | Modulo | Negate)
}

/// The next undefined operand of the running op, in the order in which the op converts them.
pub fn next_undefined(vm: &mut Machine) -> UndefinedUse {
    let op = vm.current.original();
    let (pattern, operands) = operands(op);
    let candidates = pattern.iter().chain(&operands).filter(|operand| !operand.is_or_was(OpCode::Const)).count();
    let is_output = matches!(op.code(), OpCode::Print | OpCode::Printf | OpCode::Say);
    let certainty = if candidates > 1 || is_output { Certainty::OneOfSeveral } else { Certainty::OnlyCandidate };

    let mut suspects: Vec<VariableName> = pattern.iter().flat_map(|part| undefined_in(vm, part, certainty)).collect();
    let in_pattern = suspects.len();
    let works_on_topic =
        matches!(op.code(), OpCode::Match | OpCode::Substitute | OpCode::Transliterate) && !op.has(Flags::STACKED);
    if works_on_topic && is_undefined(&Value::Alias(vm.globals.topic.scalar())) {
        suspects.push(Some("$_".into()));
    }
    suspects.extend(operands.iter().flat_map(|operand| undefined_in(vm, operand, certainty)));

    let (previous, count) = vm.blamed;
    let is_same_run = previous.is_some_and(|previous| std::ptr::eq(previous, op)) && count < suspects.len();
    let index = if is_same_run { count } else { 0 };
    vm.blamed = (Some(op), index + 1);
    UndefinedUse {
        name: suspects.into_iter().nth(index).flatten(),
        operation: if index < in_pattern { "regexp compilation".into() } else { operation(op) },
    }
}

/// Where a step is in its path of subscripts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepPosition {
    Inner,
    /// The step that the running op acts on.
    Last,
}

/// Warns that one subscript of a path is undefined.
#[cold]
pub fn warn_of_subscript(vm: &mut Machine, step: &Step, position: StepPosition) -> Flow<()> {
    if !warnings::is_enabled(vm, Category::Uninitialized) {
        return Ok(());
    }
    let op = vm.current.original();
    let acts = [OpCode::Exists, OpCode::Delete].into_iter().find(|code| op.is(*code) || op.was.get() == *code);
    let element = if step.is_on_array() { OpCode::ArrayElement } else { OpCode::HashElement };
    let name = undefined_in(vm, step.origin.original(), Certainty::OnlyCandidate).into_iter().next().flatten();
    let operation = if position == StepPosition::Last { acts.unwrap_or(element) } else { element };
    UndefinedUse { name, operation: operation.wording().into() }.warn(vm)
}

/// The operands that make up the op's pattern, and the others, each in the order in which they are converted.
fn operands(op: OpRef) -> (Vec<OpRef>, Vec<OpRef>) {
    use OpCode::*;
    if matches!(op.code(), Leave | SubstCont) {
        return (Default::default(), opened(op.kids().last().copied().into_iter().collect()));
    }
    let mut items = if op.is(Flop) { op.kid(0).kid(0).kids() } else { op.items() }.to_vec();
    let is_accumulating = op.has(Flags::STACKED)
        && (op.has(Flags::APPEND) || matches!(op.code(), Add | Subtract | Concat | BitOr | BitXor));
    if is_accumulating && !items.is_empty() {
        items.remove(0);
    }
    let first_part = usize::from(op.has(Flags::STACKED) && !op.is(Split));
    let pattern = items
        .extract_if(first_part.min(items.len())..items.len().min(first_part + pattern_parts(op)), |_| true)
        .collect();
    if converts_right_first(op.code()) {
        items.reverse();
    }
    (opened(pattern), opened(items))
}

fn pattern_parts(op: OpRef) -> usize {
    let Detail::Compiled(compiled) = op.detail.get() else { return 0 };
    compiled.downcast_ref::<Operator>().map_or(0, |operator| operator.template.operand_count)
}

fn converts_right_first(code: OpCode) -> bool {
    use Binary::*;
    let is_numeric = |operator: Binary| {
        !matches!(operator, Concat | BitAnd | BitOr | BitXor | StringAnd | StringOr | StringXor)
            && operator.three_way() != Some(StringCompare)
    };
    operator::binary(code).is_some_and(is_numeric) || matches!(code, OpCode::Atan2 | OpCode::Substr | OpCode::Vec)
}

/// The ops that give the values of `operands`, without the wrappers and lists around them.
fn opened(mut operands: Vec<OpRef>) -> Vec<OpRef> {
    use OpCode::{CmpChainDup, Leave, LineSeq, Null, PadAv, PadHv, PadSv, PushMark, Scalar, Scope};
    operands.reverse();
    let mut found = Vec::new();
    while let Some(operand) = operands.pop().map(|operand| operand.original()) {
        match (operand.code(), operand.kids()) {
            _ if operand.has(Flags::WHOLE) || operand.is_or_was(PushMark) => {}

            (Null | Scalar | CmpChainDup, kids) if !matches!(operand.was.get(), PadSv | PadAv | PadHv) => {
                operands.extend(kids.iter().rev())
            }
            (Scope | Leave | LineSeq, [.., last]) => operands.push(last),
            _ => found.push(operand),
        }
    }
    found
}

/// A variable's name without its sigil, and its value or container.
fn variable(vm: &mut Machine, op: OpRef) -> Option<(String, Value)> {
    if let Some(lexical) = op.lexical() {
        return Some((lexical.name.slice(1..lexical.name.len()).to_string(), vm.variable(lexical.home).clone()));
    }
    let glob = op.glob().or_else(|| op.kids().first()?.glob())?;
    let content = match vm.window() {
        Some(window) if op.is_or_was(OpCode::Rv2Av) && glob.is(&vm.globals.topic) => {
            let stack = vm.stack.all();
            let resolve =
                |argument: &Value| if let Value::Slot(slot) = argument { &stack[*slot] } else { argument }.clone();
            Array::holding(window.iter().map(resolve).collect()).into()
        }
        _ if op.is_or_was(OpCode::Rv2Av) => glob.array().into(),
        _ if op.is_or_was(OpCode::Rv2Hv) => glob.hash().into(),
        // Reading `$1` and its like runs no user code, though they are magic.
        _ if is_match_variable(glob) => scalars::get(vm, &glob.scalar()).ok()?,
        _ => Value::Alias(glob.scalar()),
    };
    Some((glob_name(glob), content))
}

fn is_match_variable(glob: &Glob) -> bool {
    matches!(glob.name.bytes(), [b'1'..=b'9', ..] | [b'&' | b'`' | b'\'' | b'+'])
}

fn glob_name(glob: &Glob) -> String {
    match glob.name.bytes() {
        [control @ ..b' ', rest @ ..] => format!("^{}{}", char::from(control ^ 0x40), rest.escape_ascii()),
        name if symbols::is_always_global(name) || glob.package == *"main" => glob.name.to_string(),
        _ => glob.full_name().to_string(),
    }
}

fn is_undefined(place: &Value) -> bool {
    let remembered = || if let Value::Alias(cell) = place { tie::last_value(cell) } else { None };
    scalars::fetch_quietly(place).or_else(remembered).is_some_and(|value| !value.is_defined())
}

fn key_name(hash: &str, key: &Str) -> String {
    format!("${hash}{{{}}}", convert::quoted_excerpt(key))
}

/// Each undefined element of an array or hash variable.
fn undefined_elements(vm: &mut Machine, container: OpRef) -> Vec<VariableName> {
    match variable(vm, container.original()) {
        Some((name, Value::ArrayRef(array))) => {
            let elements = array.elements();
            let undefined = elements.iter().enumerate().filter(|(_, element)| is_undefined(element));
            undefined.map(|(index, _)| Some(format!("${name}[{index}]"))).collect()
        }
        Some((name, Value::HashRef(hash))) => {
            let table = hash.table();
            table.iter().filter(|(_, value)| is_undefined(value)).map(|(key, _)| Some(key_name(&name, key))).collect()
        }
        _ => Vec::new(),
    }
}

/// The name of the one element that exists and is undefined, if there is just one.
fn only_undefined_element(name: &str, container: &Value) -> VariableName {
    let is_it = |element: &Value| !matches!(element, Value::Missing) && is_undefined(element);
    let names: Vec<String> = match container {
        Value::ArrayRef(array) => {
            let elements = array.elements();
            let found = elements.iter().enumerate().filter(|(_, element)| is_it(element));
            found.take(2).map(|(index, _)| format!("${name}[{index}]")).collect()
        }
        Value::HashRef(hash) => {
            hash.table().iter().filter(|(_, value)| is_it(value)).take(2).map(|(key, _)| key_name(name, key)).collect()
        }
        _ => Vec::new(),
    };
    <[String; 1]>::try_from(names).ok().map(|[only]| only)
}

/// An entry for each undefined value that `op` is known to give.
fn undefined_in(vm: &mut Machine, op: OpRef, certainty: Certainty) -> Vec<VariableName> {
    use OpCode::*;
    match if op.is(Null) { op.was.get() } else { op.code() } {
        PadSv | GvSv | Rv2Sv => {
            let undefined = variable(vm, op).filter(|(_, value)| is_undefined(value));
            undefined.map(|(name, _)| Some(format!("${name}"))).into_iter().collect()
        }
        ArrayElement | HashElement => {
            let path = Path::ending_at(op, |_| true);
            let steps = path.steps(|kid| Operand::of_scalar(kid.original()).unwrap_or(Operand::Stack));
            undefined_element(vm, path.start, path.starts_at_container, &steps, certainty).into_iter().collect()
        }

        PadAv | Rv2Av | PadHv | Rv2Hv => undefined_elements(vm, op),
        Values | ArraySlice | HashSlice => {
            op.kids().last().map(|container| undefined_elements(vm, container)).unwrap_or_default()
        }
        Undef => vec![None],
        _ => vec![],
    }
}

/// Only an element of an array or hash variable has a name. `None` means that it is not known to be undefined.
fn undefined_element(
    vm: &mut Machine,
    start: OpRef,
    starts_at_container: bool,
    steps: &[Step],
    certainty: Certainty,
) -> Option<VariableName> {
    let (name, mut value) = variable(vm, start.original())?;
    let named_step = if starts_at_container && steps.len() == 1 { steps.first() } else { None };
    // A computed subscript is gone by now, and reading a magic one such as `$1` could run code.
    let is_unknown = |step: &&Step| step.subscript.is_stack() || subscript_of(vm, step).is_none();
    if let Some(step) = named_step.filter(is_unknown).filter(|_| certainty == Certainty::OnlyCandidate) {
        let within = || format!("within {}{name}", if step.is_on_array() { '@' } else { '%' });
        return Some(only_undefined_element(&name, &value).or_else(|| Some(within())));
    }
    let mut subscript = Value::Undef;
    for step in steps {
        subscript = subscript_of(vm, step)?;
        value = element_of(&scalars::fetch_quietly(&value)?, &subscript)?;
    }
    let is_named = certainty == Certainty::OnlyCandidate || !matches!(value, Value::Missing);
    is_undefined(&value).then(|| match named_step?.aggregate {
        _ if !is_named => None,
        Aggregate::Array => Some(format!("${name}[{}]", convert::plain_number(&subscript).clamped())),
        Aggregate::Hash => Some(key_name(&name, &convert::plain_text(&subscript))),
    })
}

fn subscript_of(vm: &Machine, step: &Step) -> Option<Value> {
    scalars::fetch_quietly(&match step.subscript {
        Operand::Constant(value) => value.clone(),
        Operand::Global(glob) => Value::Alias(glob.scalar()),
        lexical => vm.variable(lexical.home()?).clone(),
    })
}

/// An element as it is stored, unless finding it would run user code.
fn element_of(container: &Value, subscript: &Value) -> Option<Value> {
    let element = match container {
        Value::ArrayRef(array) if array.header().is_plain() => {
            let (index, elements) = (convert::plain_number(subscript).clamped(), array.elements());
            elements.at(if index < 0 { index + elements.count() as i64 } else { index } as usize).cloned()
        }
        Value::HashRef(hash) if hash.header().is_plain() => hash.table().get(&convert::plain_text(subscript)).cloned(),
        // Such a hash, `%ENV` above all, is most often asked for a key that it lacks.
        Value::Undef | Value::HashRef(_) => None,
        _ => return None,
    };
    Some(element.unwrap_or(Value::Missing))
}
