//! The native part of `B` that looks at ops, packages, handles and the blocks that are waiting.

use crate::library::perl::deparse::body_of;
use crate::optree::perl::{names, peephole};
use crate::optree::{Arena, Detail, Flags, OpRef, class, descend};
use crate::runtime::perl::io::{Handle, Mode};
use crate::runtime::perl::scalars;
use crate::runtime::perl::{convert, deref, symbols};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Array, Hash, Scalar, Value};

static NATIVES: &[Native] = &[
    Native::list("_waiting_blocks", 1, waiting_blocks),
    Native::scalar("_add_last_block", 2, add_last_block),
    Native::scalar("_mode_of", 1, mode_of),
    Native::scalar("_op_tree", 1, op_tree),
    Native::list("_stored_keys", 1, |host, given, _| {
        Ok(deref::hash(host, &given[0])?.table().iter().map(|(key, _)| key.into()).collect())
    }),
    Native::scalar("_package_of", 1, |host, given| {
        Ok(symbols::class_of_stash(&deref::hash(host, &given[0])?).map(|class| class.name.clone()).into())
    }),
];

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    host.symbols.define_natives("B", NATIVES);
    Ok(())
}

/// The ops of a sub in perl's shape, as nested hashes.
fn op_tree(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (code, owner) = (deref::code(host, &arguments[0])?, std::rc::Rc::<Arena>::default());
    // SAFETY: the description copies what it needs of the ops.
    #[expect(unsafe_code, reason = "the copy of the tree has an arena of its own")]
    let arena = unsafe { Arena::borrowed(&owner) };
    Ok(body_of(&code).map(|body| described(peephole::optimized(body.root.as_built(arena), arena))).into())
}

fn described(op: OpRef) -> Value {
    const CLASSES: [&str; 12] =
        ["OP", "UNOP", "UNOP_AUX", "BINOP", "LOGOP", "LISTOP", "PMOP", "SVOP", "PVOP", "LOOP", "COP", "METHOP"];
    let (node, site) = (Hash::default(), op.site.get());
    let context = match op.want() {
        Want::Caller => 0,
        Want::Void => 1,
        Want::Scalar => 2,
        Want::List => 3,
    };
    let target = match op.detail.get() {
        Detail::Glob(glob) => Value::GlobRef(glob.clone()),
        Detail::Constant(value) => Value::ScalarRef(Scalar::holding(scalars::fetch_quietly(value).into())),
        Detail::Method(call) => Value::ScalarRef(Scalar::holding(call.name.clone().into())),
        _ => Value::Undef,
    };
    let fields: [(&str, Value); 9] = [
        ("name", names::name(op).into()),
        ("desc", op.code().wording().into()),
        ("class", CLASSES[class(op) as usize].into()),
        ("flags", (context | i64::from(!op.kids().is_empty()) << 2 | i64::from(op.has(Flags::PARENS)) << 3).into()),
        ("kids", Array::holding(descend(|| op.kids().iter().copied().map(described).collect())).into()),
        ("target", target),
        ("line", site.line.get().into()),
        ("file", site.pragmas.file.clone().into()),
        ("package", site.pragmas.package.name.clone().into()),
    ];
    fields.into_iter().for_each(|(key, value)| node.table_mut().insert(&key.into(), value));
    node.into()
}

/// In the order in which they will run.
fn waiting_blocks(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    Ok(match convert::text(host, &arguments[0])?.bytes() {
        b"check" => host.phases.check.iter().rev().cloned().map(Value::from).collect(),
        b"init" => host.phases.init.iter().cloned().map(Value::from).collect(),
        _ => host.phases.end.iter().rev().cloned().map(Value::from).collect(),
    })
}

/// Adds a sub that will run after all the blocks that are waiting for a phase.
fn add_last_block(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let block = crate::runtime::perl::deref::code(host, &arguments[1])?;
    match convert::text(host, &arguments[0])?.bytes() {
        b"check" => host.phases.check.insert(0, block),
        b"init" => host.phases.init.push(block),
        _ => host.phases.end.insert(0, block),
    }
    Ok(Value::Undef)
}

/// The letter that perl keeps for how a handle was opened.
fn mode_of(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = Handle::of(host, &arguments[0])?;
    let letter = handle.channel.borrow().as_ref().map(|channel| match channel.mode {
        _ if channel.child.is_some() => "|",
        Mode::Read => "<",
        Mode::Write => ">",
        Mode::Append => "a",
        Mode::Update | Mode::Rewrite | Mode::ReadAndAppend => "+",
    });
    Ok(letter.into())
}
