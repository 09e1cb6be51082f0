//! The ops that only [perl's peephole](crate::optree::perl::peephole) makes.
//!
//! Some are a general op whose operands are somewhere else, or in another order. Those put the operands where the
//! general function expects them, and then hand over to it.

use smallvec::SmallVec;

use super::named::scalar;
use super::{elements, link, patterns, strings, variables};
use crate::machine::perl::Container;
use crate::machine::{Machine, Next, Pp};
use crate::optree::path::Aggregate;
use crate::optree::{Access, Detail, Flags, OpCode, OpRef};
use crate::pp::blocks;
use crate::runtime::perl::functions::{self, lists};
use crate::runtime::perl::io::input::{self, Names};
use crate::runtime::perl::regex::{Operator, Part, Regex};
use crate::runtime::perl::{arrays, convert};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Opaque, Value};

pub fn function_for(op: OpRef) -> Option<Pp> {
    use OpCode::*;
    let is_reversed = op.has(Flags::REVERSED);
    Some(match op.code() {
        _ if op.has(Flags::OWN_OPERAND) => rearranged,
        Substitute | Substr | EnterIter if is_reversed => rearranged,
        RegComp | RegCompList => step!(compile_pattern),
        RegCompOnce => blocks::nothing,
        SharedUndef => blocks::constant,
        SubstCont => step!(blocks::leave),
        SplitAssign => step!(split_into),
        ReadLineAssign => step!(read_line_into),
        Rv2Handle => step!(handle),
        PadKeys | Rv2Keys => step!(count_keys),
        MultiFormat => step!(join_formatted),
        MultiDeref if op.has(Flags::WHOLE) => step!(inner_container),
        IndexTest if is_reversed => {
            scalar!(|host, given| Ok((!is_found(functions::strings::index(host, given)?)).into()))
        }
        IndexTest => scalar!(|host, given| Ok(is_found(functions::strings::index(host, given)?).into())),
        RindexTest if is_reversed => {
            scalar!(|host, given| Ok((!is_found(functions::strings::rindex(host, given)?)).into()))
        }
        RindexTest => scalar!(|host, given| Ok(is_found(functions::strings::rindex(host, given)?).into())),
        _ => return None,
    })
}

fn is_found(position: Value) -> bool {
    !matches!(position, Value::Int(-1))
}

fn rearranged(vm: &mut Machine, op: OpRef) -> Next {
    if op.has(Flags::OWN_OPERAND) {
        let own = &op.folded().operand;
        let operand = match op.code() {
            OpCode::Shift | OpCode::Pop => {
                vm.expose_arguments();
                vm.globals.topic.array().into()
            }
            OpCode::FileTest | OpCode::Stat | OpCode::Lstat => own.glob().cloned().map(Value::Glob).into(),
            _ => vm.operand_place(own),
        };
        // That of a `substr` is the length that the program left out.
        let later_operands = if op.is(OpCode::Substr) { 0 } else { op.arity() - 1 };
        vm.stack.insert(vm.stack.height() - later_operands, operand);
    }
    if op.has(Flags::REVERSED) {
        let height = vm.stack.height();
        match op.code() {
            // The replacement is computed first, but is the last operand.
            OpCode::Substitute => vm.stack.all_mut()[height - 2..].rotate_left(1),
            OpCode::Substr => vm.stack.all_mut()[height - 4..].rotate_left(1),
            _ => {
                let (mark, globs) = (vm.marks.last().copied().unwrap_or_default(), op.kids().len() - 2);
                vm.stack.all_mut()[mark..height - globs].reverse();
            }
        }
    }
    link::function_for(op)(vm, op)
}

/// `( part -- pattern )` or `( mark parts -- pattern )`
fn compile_pattern(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let template = &patterns::compiled::<Operator>(op).template;
    let start = super::named::arguments_start(vm, op);
    let parts = vm.take_values::<SmallVec<[Value; 4]>>(start)?.into_iter().zip(&template.parts);
    let operands: SmallVec<[Value; 4]> =
        parts.filter(|(_, part)| !matches!(part, Part::Text(_))).map(|(operand, _)| operand).collect();
    let regex = template.regex(vm, &operands)?;
    // These two have a meaning of their own as text, which an object lacks.
    let is_special = matches!(regex.pattern.source.bytes(), b"" | b" ")
        && !matches!(operands.as_slice(), [only] if Regex::within(vm, only).is_some());
    let pattern =
        if is_special { regex.pattern.source.clone().into() } else { Value::Pattern(Opaque::wrapping(regex)) };
    vm.give(op, pattern)
}

/// `( pattern? string limit array? -- fields )`
fn split_into(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Container::Array(array) = vm.operand_container(&op.folded().target, Aggregate::Array)? else {
        return Ok(());
    };
    let fields = patterns::fields(vm, op)?;
    let count = fields.len();
    arrays::assign(vm, &array, fields)?;
    if vm.want(op) == Want::List { variables::push_elements(vm, &array, Access::Read) } else { vm.give(op, count) }
}

/// `( variable handle -- variable )`
fn read_line_into(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (source, variable) = (vm.pop_value()?, vm.stack.pop());
    let names = if op.has(Flags::PROBE) { Names::Literal } else { Names::Interpreted };
    let line = input::read_line(vm, &source, names)?;
    vm.store(&variable, line)?;
    vm.push_if_wanted(op, variable);
    Ok(())
}

/// `( handle -- glob )`. A name or an object is left for the function, since each has its own rules for those.
fn handle(vm: &mut Machine, op: OpRef) -> Flow<()> {
    match vm.pop_value()? {
        Value::GlobRef(glob) if Value::GlobRef(glob.clone()).class().is_none() => vm.give(op, Value::Glob(glob)),
        other => vm.give(op, other),
    }
}

/// `( reference? -- count )`, which also starts the hash's iteration again.
fn count_keys(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let hash = match op.code() {
        OpCode::PadKeys => vm.operand_container(&op.folded().operand, Aggregate::Hash)?,
        _ => vm.pop_value().and_then(|reference| Container::behind(vm, &reference, Aggregate::Hash))?,
    };
    let Container::Hash(hash) = hash else { return Ok(()) };
    let count = lists::keys(vm, &[hash.into()], op.want())?;
    vm.give_list(op, count)
}

/// As `multiconcat`, with each argument made a string first.
fn join_formatted(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Detail::Concatenation(layout) = op.detail.get() else { return Ok(()) };
    let end = vm.stack.height() - usize::from(op.has(Flags::STACKED) && !op.has(Flags::APPEND));
    for position in end + 1 - layout.segments.len()..end {
        let argument = vm.fetch(vm.stack.all()[position].clone())?;
        let text = convert::text(vm, &argument)?;
        vm.stack.all_mut()[position] = text.into();
    }
    strings::multi_concat(vm, op)
}

/// `( reference? -- container )`: a `multideref` that stops before a subscript which it cannot read for itself.
fn inner_container(vm: &mut Machine, op: OpRef) -> Flow<()> {
    elements::path(vm, op)?;
    let is_array = op.access() == Access::Vivify(crate::runtime::Referent::Array);
    let reference = vm.pop_value()?;
    match Container::behind(vm, &reference, if is_array { Aggregate::Array } else { Aggregate::Hash })? {
        Container::Array(array) => vm.give(op, array),
        Container::Hash(hash) => vm.give(op, hash),
    }
}
