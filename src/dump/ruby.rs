//! What listings say of Ruby: each scope with its local table, depth and catch table, and each op's operands.

use super::Dump;
use super::line::Labels;
use super::listing::Listing;
use crate::machine::Machine;
use crate::optree::Operand;
use crate::optree::ruby::{BlockArgument, CallSite, Local, Scope, ScopeKind};
use crate::optree::{Detail, OpCode, OpRef, RegionKind};
use crate::runtime::Flow;
use crate::runtime::ruby::Error;
use crate::runtime::ruby::{Bounds, float_text, quoted, raise};

use crate::value::{Erased, Value};

/// Makes a scope ready to run, and returns its first op and the depth of its stack.
pub type Prepare = fn(&'static Scope) -> Result<(OpRef, u32), String>;

/// Lists the scopes named in `dump`, or else all, each before those written inside it.
pub fn render(vm: &mut Machine, code: &Erased, source: &[u8], dump: &Dump, prepare: Prepare) -> Flow<String> {
    if dump.style == super::Style::Deparse || !dump.packages.is_empty() {
        raise!(vm.ruby(), Argument, "--deparse and --stash are for Perl");
    }
    let (mut listing, mut waiting, mut is_empty) =
        (Listing::new(dump, source), Vec::from_iter(code.get::<Scope>()), true);
    while let Some(scope) = waiting.pop() {
        waiting.extend(scope.inner.iter().rev());
        if dump.subs.is_empty() || dump.subs.iter().any(|name| name == scope.name.name()) {
            let (start, depth) = prepare(scope).map_err(|fault| vm.ruby().error(Error::Script, fault))?;

            listing.section(title(scope));
            listing.restart_labels();
            listing.remark(&format!("local table: {}", local_table(scope)));
            listing.remark(&format!("stack depth: {depth}"));
            listing.body(scope.body.root.get(), start);
            catch_table(scope, listing.labels()).iter().for_each(|entry| listing.remark(entry));
            is_empty = false;
        }
    }
    if is_empty {
        raise!(vm.ruby(), Name, "can't list the method {}, which is not defined", dump.subs.join(", "));
    }
    Ok(listing.finish())
}

pub fn title(scope: &Scope) -> String {
    match scope.block_depth {
        _ if scope.kind != ScopeKind::Block => scope.name.to_string(),
        1 => format!("block in {}", scope.name),
        depth => format!("block ({depth} levels) in {}", scope.name),
    }
}

fn local_table(scope: &Scope) -> String {
    let entry =
        |local: &Local| format!("{}@{}{}", local.name, local.index, if local.is_parameter { "<arg>" } else { "" });
    let entries: Vec<_> = scope.locals.iter().filter(|local| local.is_named()).map(entry).collect();
    if entries.is_empty() { "(none)".into() } else { entries.join(", ") }
}

/// The ops that each `rescue` and `ensure` guards, and the op that gets what leaves them.
fn catch_table(scope: &Scope, labels: &Labels) -> Vec<String> {
    let mut entries = Vec::new();
    scope.body.root.get().any(|op| {
        if op.is(OpCode::Attempt)
            && let Some(region) = op.own_region()
        {
            let kind = if region.kind == RegionKind::Ensured { "ensure" } else { "rescue" };
            let mut guarded = Vec::new();
            op.kid(0).any(|inner| {
                guarded.extend(labels.runs(inner).then(|| labels.of(inner)));
                false
            });
            guarded.sort_by_key(|label| (label.len(), label.clone()));
            let (first, last) = (guarded.first().map_or("-", |label| label), guarded.last().map_or("-", |label| label));
            entries.push(format!("catch table: {kind} {first}..{last} -> {}", labels.of(op)));
        }
        false
    });
    entries
}

/// A constant, as Ruby would write it. It runs no method.
pub fn constant(value: &Value) -> Option<String> {
    Some(match value {
        _ if let Some(name) = value.symbol_name() => format!(":{name}"),
        Value::Text(text) => quoted(&text.content()),
        Value::Big(number) => number.to_string(),
        Value::Module(module) => module.name.borrow().clone()?,
        _ => {
            let range = Bounds::of(value)?;
            let [first, last] =
                [range.first, range.last].map(|end| if end.is_nil() { String::new() } else { plain(&end) });
            format!("{first}{}{last}", if range.is_exclusive { "..." } else { ".." })
        }
    })
}

pub fn plain(value: &Value) -> String {
    match value {
        Value::Int(number) => number.to_string(),
        Value::Float(number) => float_text(number.get()),
        Value::True => "true".into(),
        Value::False => "false".into(),
        _ => constant(value).unwrap_or("nil".into()),
    }
}

pub fn call(site: &CallSite) -> String {
    let block = match site.block {
        BlockArgument::None => "",
        BlockArgument::Literal(_) => ", block",
        BlockArgument::Passed => ", &block",
    };
    let (spread, keywords) =
        (if site.is_spread { ", splat" } else { "" }, if site.has_keywords { ", keywords" } else { "" });
    let names: String = site.keyword_names.iter().map(|name| format!(", {name}:")).collect();
    format!("{}, argc {}{spread}{keywords}{names}{block}", site.name, site.argument_count)
}

pub fn operand(operand: &Operand) -> String {
    match operand {
        Operand::Local { slot, .. } => format!("slot {slot}"),
        Operand::Outer { level, slot } => format!("slot {slot} at level {level}"),
        Operand::Field(field) => field.name.to_string(),
        Operand::Constant(value) | Operand::Literal(value) => plain(value),
        _ => "pop".into(),
    }
}

/// What follows the name of one of Ruby's ops.
pub fn argument(op: OpRef, labels: &Labels) -> String {
    let inside = match op.detail.get() {
        Detail::Local(local) => format!("{}@{}, level {}", local.name, local.index, local.level),
        Detail::Field(field) => field.name.to_string(),
        Detail::Global(global) => global.name.into(),
        Detail::ConstantName(site) => site.name.to_string(),
        Detail::Scope(scope) => scope.name.to_string(),
        Detail::Call(site) if !op.code().is_ruby_operator() => call(site),
        _ if matches!(op.code(), OpCode::Restart | OpCode::ExitLabel) => {
            op.other.get().map_or(String::new(), |target| format!("to {}", labels.of(target)))
        }
        _ => op.constant().map(plain).unwrap_or_default(),
    };
    if inside.is_empty() { inside } else { format!("({inside})") }
}
