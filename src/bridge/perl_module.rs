//! `use Ruby`: what a Perl program calls Ruby through. The overloads of its proxies are in `Ruby.pm`.

use super::crossing::into_ruby;
use super::proxies::{self, Role};
use super::{machine, values};
use crate::machine::{Builtin, Machine};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{convert, scalars, symbols};
use crate::runtime::ruby::{Call, Origin, Outcome, Script, characters};
use crate::runtime::{Flow, Host, Native};
use crate::value::ruby::{Map, Symbol, sym};
use crate::value::{Str, Value};

pub const FILE: &str = "Ruby.pm";

pub fn load(host: &mut dyn Host, file: &Str) -> Option<Builtin> {
    (*file == *FILE).then(|| {
        host.symbols.define_natives("Ruby", RUBY);
        host.symbols.define_natives("Ruby::Object", OBJECT);
        Builtin::Source(include_str!("Ruby.pm"))
    })
}

static RUBY: &[Native] = &[
    Native::scalar("eval", 1, evaluate),
    Native::scalar("require", 1, |host, given| on_main(host, sym!("require"), &given[..1])),
    Native::scalar("call", 1, |host, given| symbol(host, &given[0]).and_then(|name| on_main(host, name, &given[1..]))),
    Native::scalar("send", 2, |host, given| {
        symbol(host, &given[1]).and_then(|name| on_object(host, &given[0], name, &given[2..]))
    }),
    Native::scalar("symbol", 1, |host, given| {
        symbol(host, &given[0]).map(|name| proxies::for_perl(machine(host), name.into(), Role::Object))
    }),
    Native::scalar("keywords", 0, keywords),
];

static OBJECT: &[Native] = &[Native::scalar("AUTOLOAD", 1, |host, given| {
    let called = host.symbols.global("Ruby::Object::AUTOLOAD").scalar();
    let (_, name) = symbols::split_name(&convert::plain_text(&scalars::get(host, &called)?));
    on_object(host, &given[0], Symbol::new(&name.to_string()), &given[1..])
})];

fn symbol(host: &mut dyn Host, name: &Value) -> Flow<Symbol> {
    convert::text(host, name).map(|name| Symbol::new(&String::from_utf8_lossy(name.bytes())))
}

/// The source is UTF-8 whether Perl holds it as characters or, without `use utf8`, as bytes.
fn evaluate(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let text = characters::utf8(convert::text(host, &arguments[0])?.bytes());
    let file = format!("(eval at {}:{})", host.site().pragmas.file, host.site().line.get()).into();
    into_ruby(machine(host), |vm| vm.ruby().host.evaluate(Script { text, file, line: 1, origin: Origin::File }, None))
}

fn on_main(host: &mut dyn Host, name: Symbol, arguments: &[Value]) -> Flow<Value> {
    let vm = machine(host);
    let main = &vm.ruby_state().main;
    into_ruby(vm, |vm| send(vm, main, sym!("__send__"), name, arguments))
}

fn on_object(host: &mut dyn Host, receiver: &Value, name: Symbol, arguments: &[Value]) -> Flow<Value> {
    into_ruby(machine(host), |vm| {
        let receiver = values::for_ruby(vm, receiver)?;
        send(vm, &receiver, sym!("public_send"), name, arguments)
    })
}

/// A last argument that is a code reference becomes the block.
fn send(vm: &mut Machine, receiver: &Value, sender: Symbol, name: Symbol, arguments: &[Value]) -> Flow<Value> {
    let (block, given) = match arguments {
        [given @ .., block @ Value::CodeRef(_)] if block.class().is_none() => (values::for_ruby(vm, block)?, given),
        _ => (Value::Undef, arguments),
    };
    let has_keywords = given.last().and_then(proxies::held_by).is_some_and(|held| matches!(held.role, Role::Keywords));
    let copies = given.iter().map(|argument| values::for_ruby(vm, argument));
    let arguments = std::iter::once(Ok(name.into())).chain(copies).collect::<Flow<Vec<_>>>()?;
    vm.ruby().send_call(sender, &Call { receiver, arguments: &arguments, block: &block, has_keywords })
}

fn keywords(host: &mut dyn Host, pairs: &[Value]) -> Flow<Value> {
    if pairs.len() % 2 == 1 {
        fail!(host, "Odd number of arguments for Ruby::keywords");
    }
    let keywords = Map::default();
    into_ruby(machine(host), |vm| {
        for pair in pairs.chunks_exact(2) {
            let (name, value) = (symbol(vm, &pair[0])?, values::for_ruby(vm, &pair[1])?);
            vm.ruby().insert(&keywords, &name.into(), value)?;
        }
        Ok(Value::Undef)
    })?;
    Ok(proxies::for_perl(machine(host), keywords.into_value(), Role::Keywords))
}
