//! The native part of `B` that looks at packages, handles and the blocks that are waiting.

use crate::runtime::perl::io::{Handle, Mode};
use crate::runtime::perl::{convert, deref, symbols};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::Value;

static NATIVES: &[Native] = &[
    Native::list("_waiting_blocks", 1, waiting_blocks),
    Native::scalar("_mode_of", 1, mode_of),
    Native::scalar("_package_of", 1, |host, given| {
        Ok(symbols::class_of_stash(&deref::hash(host, &given[0])?).map(|class| class.name.clone()).into())
    }),
];

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    host.symbols.define_natives("B", NATIVES);
    Ok(())
}

/// In the order in which they will run.
fn waiting_blocks(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    Ok(match convert::text(host, &arguments[0])?.bytes() {
        b"check" => host.phases.check.iter().rev().cloned().map(Value::from).collect(),
        b"init" => host.phases.init.iter().cloned().map(Value::from).collect(),
        _ => host.phases.end.iter().rev().cloned().map(Value::from).collect(),
    })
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
