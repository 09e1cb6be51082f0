//! perl's notation for what an op holds, and for its flags.

use super::line::Labels;
use crate::optree::Operand;
use crate::optree::path::{Base, Step};
pub use crate::optree::perl::names::name;
use crate::optree::{Access, Concatenation, Detail, Flags, Inputs, Lexical, OpClass, OpCode, OpRef, Output};
use crate::runtime::perl::regex::{Operator, Part};
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Hints, Referent, Want};
use crate::value::{Glob, Str, Value};

/// The pattern of an op, if it is fixed, and where any replacement starts.
fn pattern(op: OpRef, operator: &Operator, labels: &Labels) -> String {
    let text = match operator.template.parts.as_slice() {
        [] => "/\"\"/".into(),
        [Part::Text(text)] => format!("/{}/", quoted(text)),
        _ => String::new(),
    };
    let replacement = op.other.get().map(|start| format!(" replstart->{}", labels.of(start)));
    format!("({text}{})", replacement.unwrap_or_default())
}

/// The names of lexicals, as an op shows those that it works on.
fn lexical_names<'a>(lexicals: impl Iterator<Item = &'a Lexical>) -> String {
    let names: Vec<String> = lexicals.map(|lexical| lexical.name.to_string()).collect();
    if names.is_empty() { String::new() } else { format!("[{}]", names.join("; ")) }
}

pub fn quoted(text: &Str) -> String {
    let escape = |code: u32| match char::from_u32(code) {
        Some('\n') => "\\n".into(),
        Some('\t') => "\\t".into(),
        Some('\r') => "\\r".into(),
        Some(special @ ('"' | '\\' | '$' | '@')) => format!("\\{special}"),
        Some(printable @ ' '..='~') => printable.into(),
        _ if code < 256 => format!("\\{code:03o}"),
        _ => format!("\\x{{{code:x}}}"),
    };
    format!("\"{}\"", text.characters().map(escape).collect::<String>())
}

/// The type and the spelling of a constant.
fn constant(value: &Value) -> (&'static str, String) {
    let value: Value = scalars::fetch_quietly(value).into();
    match &value {
        Value::Int(_) | Value::Unsigned(_) => ("IV", convert::plain_text(&value).to_string()),
        Value::Float(_) => ("NV", convert::plain_text(&value).to_string()),
        Value::True => ("SPECIAL", "sv_yes".into()),
        Value::False => ("SPECIAL", "sv_no".into()),
        Value::Undef => ("SPECIAL", "sv_undef".into()),
        Value::ArrayRef(_) => ("AV", "ARRAY".into()),
        _ if value.is_reference() => ("IV", format!("\\{}", convert::reference_type(&value).unwrap_or_default())),
        _ => ("PV", quoted(&convert::plain_text(&value))),
    }
}

pub fn glob_name(glob: &Glob) -> String {
    let name = match glob.name.bytes() {
        [control @ ..32, rest @ ..] => format!("^{}{}", char::from(control ^ 0x40), String::from_utf8_lossy(rest)),
        _ => glob.name.to_string(),
    };
    if glob.package == *"main" { name } else { format!("{}::{name}", glob.package) }
}

/// A constant or a variable inside a `multideref`, with `$` for any sigil.
fn operand(operand: &Operand) -> String {
    match operand {
        _ if let Some(lexical) = operand.name() => format!("${}", lexical.name.slice(1..lexical.name.len())),
        Operand::Global(glob) => format!("${}", glob_name(glob)),
        Operand::Argument(index) => format!("$_[{index}]"),
        _ => operand.constant().map_or("pop".into(), |value| constant(value).1),
    }
}

/// As [`operand`], with a lexical's own sigil.
pub fn whole_operand(variable: &Operand) -> String {
    variable.name().map_or_else(|| operand(variable), |lexical| lexical.name.to_string())
}

/// `popped` is what to call a base that is on the stack.
pub fn path(base: &Base, steps: &[Step], popped: &str) -> String {
    let subscripts = steps.iter().map(|step| {
        let (open, close) = if step.is_on_array() { ('[', ']') } else { ('{', '}') };
        format!("{open}{}{close}", operand(&step.subscript))
    });
    format!(
        "{}{}{}",
        if base.operand.is_stack() { popped.into() } else { operand(&base.operand) },
        if base.is_container { "" } else { "->" },
        subscripts.collect::<String>()
    )
}

/// All the constant text, and then the length of each piece, or -1 where there is none.
pub fn concatenation(layout: &Concatenation) -> String {
    let mut text = Str::default();
    layout.segments.iter().flatten().for_each(|segment| text.push(segment));
    let lengths =
        layout.segments.iter().map(|segment| format!(",{}", segment.as_ref().map_or(-1, |text| text.len() as i64)));
    format!("{}{}", quoted(&text), lengths.collect::<String>())
}

/// What Concise shows after the name.
pub fn argument(op: OpRef, labels: &Labels) -> String {
    let (operands, site) = (op.folded(), op.site.get());
    let own_operand = op.has(Flags::OWN_OPERAND).then_some(operands.operand);
    let variables = own_operand.into_iter().chain([operands.target]).filter_map(|variable| variable.name());
    let target = match operands.target.glob() {
        Some(glob) => format!("[@{}]", glob_name(glob)),
        None => lexical_names(variables),
    };
    let own = match (op.code(), op.detail.get()) {
        (_, detail) if op.is_or_was(OpCode::NextState) => {
            let label = if let Detail::Label(label) = detail { format!("{label}: ") } else { String::new() };
            format!("({label}{} {}:{})", site.pragmas.package.name, site.pragmas.file, site.line.get())
        }
        (OpCode::Null | OpCode::SharedUndef, _) => String::new(),
        _ if labels.parent(op).is_none() => "[1 ref]".into(),
        (OpCode::MultiDeref, _) if let Some(own) = operands.path => format!("({})", path(&own.base, &own.steps, "")),
        (OpCode::RegComp | OpCode::RegCompList, _) => String::new(),
        (_, Detail::Compiled(_)) if let Some(operator) = op.compiled() => pattern(op, operator, labels),
        (OpCode::EnterIter, Detail::Region(region)) => {
            lexical_names(region.iteration.iter().flat_map(|iteration| iteration.lexicals).copied())
        }
        (OpCode::ArgElement, Detail::Parameter(parameter)) => {
            format!("({}){}", parameter.index, lexical_names(parameter.variable.into_iter()))
        }
        (OpCode::FileTest | OpCode::Stat | OpCode::Lstat, _) if let Some(glob) = operands.operand.glob() => {
            format!("(*{})", glob_name(glob))
        }
        (_, Detail::Constant(value)) => format!("({} {})", constant(value).0, constant(value).1),
        (_, Detail::Glob(glob)) => format!("(*{})", glob_name(glob)),
        (_, Detail::Lexical(lexical)) => format!("[{}]", lexical.name),
        (_, Detail::Pads(pads)) => lexical_names(pads.iter().filter_map(|pad| pad.lexical())),
        (_, Detail::Label(label)) => format!("({})", quoted(label)),
        (_, Detail::Method(call)) => format!("(PV {})", quoted(&call.name)),
        (_, Detail::Concatenation(layout)) => format!("({})", concatenation(layout)),
        _ => String::new(),
    };
    own + &target
}

/// What Terse shows after the name.
pub fn terse_argument(op: OpRef) -> String {
    match op.detail.get() {
        _ if op.is(OpCode::Null) => String::new(),
        Detail::Constant(value) => format!("{} ({:p}) {}", constant(value).0, value, constant(value).1),
        Detail::Glob(glob) => format!(" GV ({:#x}) *{}", glob.header().address(), glob_name(glob)),
        Detail::Method(call) => format!("PV ({call:p}) {}", quoted(&call.name)),
        Detail::Label(label) => quoted(label),
        _ => String::new(),
    }
}

/// The op that this one is, or was before it was nulled.
fn meaning(op: OpRef) -> OpCode {
    if op.is(OpCode::Null) { op.was.get() } else { op.code() }
}

/// perl shows an op that always gives one value as scalar, even in a list.
fn context(op: OpRef) -> &'static str {
    match (op.want(), if op.is(OpCode::Instruction) { op.stack_effect().1 } else { meaning(op).info().output }) {
        _ if op.has(Flags::SHOWN_SCALAR) => "s",
        (Want::Void, _) => "v",
        (Want::Scalar, _) | (_, Output::Scalar | Output::Mark) => "s",
        (Want::List, _) => "l",
        (Want::Caller, _) => "",
    }
}

fn is_assigned(op: OpRef, labels: &Labels) -> bool {
    let mut ancestors = std::iter::successors(labels.parent(op), |op| labels.parent(op));
    ancestors
        .find(|op| !op.is_or_was(OpCode::List))
        .is_some_and(|op| matches!(op.code(), OpCode::Assign | OpCode::ListAssign))
}

/// The context and public flags, then the private ones after a slash, then a statement's hints after a colon.
pub fn flags(op: OpRef, labels: &Labels) -> String {
    if labels.runs_instruction(op) {
        let is_leaf = op.instruction().effects().runs == crate::optree::instruction::Runs::Nothing;
        return format!("{}{}", context(op), if is_leaf { "/LEAF" } else { "" });
    }
    let is_written = op.access() == Access::Modify && !op.has(Flags::WHOLE) && !op.is(OpCode::GvSv);
    let is_stacked = op.has(Flags::STACKED) && !op.has(Flags::OWN_OPERAND)
        || matches!(op.code(), OpCode::Assign | OpCode::ListAssign | OpCode::EnterSub);
    let is_special = op.access() == Access::Modify && !op.is(OpCode::GvSv) && is_assigned(op, labels)
        || matches!(op.code(), OpCode::Shift | OpCode::Pop) && op.kids().is_empty();
    let letters = [
        (!op.kids().is_empty(), 'K'),
        (op.has(Flags::PARENS), 'P'),
        (is_written || op.has(Flags::WHOLE) && !op.is(OpCode::Reference), 'R'),
        (is_written || matches!(op.access(), Access::Argument | Access::Vivify(_)), 'M'),
        (is_stacked, 'S'),
        (is_special, '*'),
    ];
    let public: String = letters.into_iter().filter_map(|(is_set, letter)| is_set.then_some(letter)).collect();
    let joined = |separator: char, parts: Vec<String>| {
        if parts.is_empty() { String::new() } else { format!("{separator}{}", parts.join(",")) }
    };
    format!("{}{public}{}{}", context(op), joined('/', private_flags(op, labels)), joined(':', hints(op)))
}

fn set_names<const N: usize>(names: [(bool, &str); N]) -> Vec<String> {
    names.into_iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name.into()).collect()
}

fn private_flags(op: OpRef, labels: &Labels) -> Vec<String> {
    let is_dereference = matches!(meaning(op), OpCode::Rv2Sv | OpCode::Rv2Av | OpCode::Rv2Hv | OpCode::Rv2Gv);
    let mut names = set_names([
        (labels.parent(op).is_none(), "REFC"),
        (op.has(Flags::INTRO), "LVINTRO"),
        (op.has(Flags::OUR) && op.lexical().is_none(), "OURINTR"),
        (op.access() == Access::Vivify(Referent::Array), "DREFAV"),
        (op.access() == Access::Vivify(Referent::Hash), "DREFHV"),
        (op.access() == Access::Vivify(Referent::Scalar), "DREFSV"),
        (op.has(Flags::APPEND), "APPEND"),
        (op.has(Flags::STRINGIFY), "STRINGIFY"),
        (op.has(Flags::TARGET), "TARGMY"),
        (op.is(OpCode::Const) && op.has(Flags::FOLDED) && !op.has(Flags::IMPLIED), "FOLD"),
        (op.is(OpCode::Const) && op.has(Flags::BARE | Flags::IMPLIED), "BARE"),
        (op.has(Flags::AMPERSAND) && !op.is(OpCode::Const), "AMPER"),
        (op.is(OpCode::MultiFormat), "FAKE"),
        (op.is(OpCode::SplitAssign), "ASSIGN"),
        (matches!(op.code(), OpCode::PadKeys | OpCode::Rv2Keys), "KEYS"),
        (matches!(op.code(), OpCode::IndexTest | OpCode::RindexTest), "BOOL"),
        (matches!(op.code(), OpCode::IndexTest | OpCode::RindexTest) && op.has(Flags::REVERSED), "NEG"),
        (op.is(OpCode::Substr) && op.has(Flags::REVERSED), "REPL1ST"),
        (op.is(OpCode::EnterIter) && op.has(Flags::REVERSED), "REVERSED"),
        (op.is(OpCode::MultiDeref) && op.was.get() == OpCode::Exists, "EXISTS"),
        (op.is(OpCode::MultiDeref) && op.was.get() == OpCode::Delete, "DELETE"),
        (is_dereference && op.site.get().has(Hints::STRICT_REFS), "STRICT"),
    ]);
    let info = meaning(op).info();
    match op.detail.get() {
        Detail::Pads(pads) => names.push(format!("range={}", pads.len())),
        _ if info.class == OpClass::UnopAux || info.inputs == Inputs::Marks(1) && info.prototype.is_none() => {}
        _ => names.extend((op.arity() > 0).then(|| op.arity().to_string())),
    }
    names
}

fn hints(op: OpRef) -> Vec<String> {
    let has = |hints: Hints| op.is_or_was(OpCode::NextState) && op.site.get().has(hints);
    set_names([
        (has(Hints::INTEGER), "i"),
        (has(Hints::STRICT_REFS), "*"),
        (has(Hints::STRICT_SUBS), "&"),
        (op.is_or_was(OpCode::NextState) && op.has(Flags::IN_SCOPE), "{"),
        (has(Hints::EXPLICIT_STRICT_REFS), "x*"),
        (has(Hints::EXPLICIT_STRICT_SUBS), "x&"),
        (has(Hints::EXPLICIT_STRICT_VARS), "x$"),
        (has(Hints::STRICT_VARS), "$"),
    ])
}
