//! The module `Perl`: what a Ruby program calls Perl through, and the classes of what comes back.

use super::crossing::into_perl;
use super::proxies::{self, Classes};
use super::{machine, perl_module, values};
use crate::library::ruby::define_methods;
use crate::machine::Machine;
use crate::runtime::perl::{convert, deref, methods as perl_methods};
use crate::runtime::ruby::{Call, Error, Outcome, Ruby, methods};
use crate::runtime::{Flow, Host, Want};
use crate::value::ruby::{MethodBody, Symbol, sym};
use crate::value::{Str, Value};

/// Methods of every Ruby object whose names Perl classes often use too. A proxy passes them on.
const PASSED_ON: [&str; 5] = ["clone", "display", "extend", "method", "send"];

/// The constant is in `Kernel`, so that a program can still have a `Perl` of its own.
pub fn install(vm: &mut Machine) {
    let state = vm.ruby_state();
    let perl = state.new_module();
    let classes = Classes {
        object: state.new_class(state.core.object),
        error: state.new_class(state.error_class(Error::Standard)),
    };
    perl.name.replace(Some("Perl".into()));
    state.put_constant(state.core.kernel, sym!("Perl"), perl.into());
    state.put_constant(perl, sym!("Object"), classes.object.into());
    state.put_constant(perl, sym!("Error"), classes.error.into());
    define_methods(state, state.singleton(&perl.into()).unwrap_or(perl), PERL);
    define_methods(state, classes.object, OBJECT);
    define_methods(state, classes.error, ERROR);
    for name in PASSED_ON.map(Symbol::new) {
        let hidden = state.new_method(classes.object, name, MethodBody::Undefined, state.top_context);
        state.put_method(classes.object, name, hidden);
    }
    *vm.extension() = Some(classes);
}

methods! { PERL = |ruby, perl: &Value, call|
    "eval" (source: Str) => {
        run_perl(ruby, Want::Scalar, |vm| Ok(vec![vm.eval_for_value(values::perl_text(&source))?]))?
    };
    "require" (name: Str) => run_perl(ruby, Want::Void, |vm| Ok(vec![vm.require(&file_of(&name))?])).map(|_| true)?;
    "call" (sub: &Value, arguments: &[Value]) => call_sub(ruby, call, Want::Scalar)?;
    "call_list" (sub: &Value, arguments: &[Value]) => call_sub(ruby, call, Want::List)?;
    "call_method" (object: &Value, name: Symbol, arguments: &[Value]) => {
        call_method(ruby, name, &Call { receiver: object, arguments, ..*call }, Want::Scalar)?
    };
    "call_method_list" (object: &Value, name: Symbol, arguments: &[Value]) => {
        call_method(ruby, name, &Call { receiver: object, arguments, ..*call }, Want::List)?
    };
    "package" (name: Str) => proxies::for_ruby(machine(ruby.host.perl()), values::perl_text(&name).into());
}

methods! { OBJECT = |ruby, proxy: &Value, call|
    "method_missing" (name: Symbol, arguments: &[Value]) => {
        call_method(ruby, name, &Call { arguments, ..*call }, Want::Scalar)?
    };
    "respond_to_missing?" (name: Symbol, includes_private: Option<&Value>) => {
        with_original(ruby, proxy, |vm, mut object| {
            let class = perl_methods::class_of_invocant(vm, &mut object, &name.name().into()).ok().and_then(Result::ok);
            Ok(class.is_some_and(|class| perl_methods::find(vm, &class, &name.name().into()).is_some()).into())
        })?
    };
    "to_s" () => with_original(ruby, proxy, |vm, object| Ok(values::ruby_text(&convert::text(vm, &object)?)))?;
    "inspect" () => format!("#<Perl::Object {}>", address(proxy));
    "== eql?" (other: &Value) => proxies::perl_original(other).is_some() && address(proxy) == address(other);
    "hash" () => address(proxy).hash_code();
}

methods! { ERROR = |ruby, error: &Value, call|
    "value" () => with_original(ruby, error, |vm, original| values::for_ruby(vm, &original))?;
}

/// What the original reads as in Perl, without its overloads.
fn address(proxy: &Value) -> Str {
    let original = proxies::perl_original(proxy).unwrap_or_default();
    if original.is_reference() { convert::address_text(&original) } else { convert::plain_text(&original) }
}

fn with_original(
    ruby: &mut Ruby,
    proxy: &Value,
    action: impl FnOnce(&mut Machine, Value) -> Flow<Value>,
) -> Flow<Value> {
    into_perl(ruby, |vm| action(vm, proxies::perl_original(proxy).unwrap_or_default()))
}

/// `Some::Module` stands for `Some/Module.pm`, as a bareword does after `require`.
fn file_of(name: &Str) -> Str {
    let is_module = !name.bytes().iter().any(|byte| b"./".contains(byte));
    if is_module { format!("{name}.pm").replace("::", "/").into() } else { Str::from_bytes(name.bytes()) }
}

fn run_perl(ruby: &mut Ruby, want: Want, action: impl FnOnce(&mut Machine) -> Flow<Vec<Value>>) -> Flow<Value> {
    into_perl(ruby, |vm| {
        // It has the classes of the proxies that Perl may be given.
        vm.require(&perl_module::FILE.into())?;
        let mut results = action(vm)?;
        values::for_ruby(vm, &if want == Want::List { results.into_value() } else { results.pop().into() })
    })
}

/// A block becomes a code reference after the other arguments, and keywords become pairs.
fn arguments_of(ruby: &mut Ruby, call: &Call) -> Flow<Vec<Value>> {
    let mut arguments = call.positional().to_vec();
    if call.has_keywords
        && let Some(Value::Map(keywords)) = call.arguments.last()
    {
        arguments.extend(keywords.entries().into_iter().flat_map(<[Value; 2]>::from));
    }
    arguments.extend(call.has_block().then(|| ruby.proc_of(call.block)).transpose()?);
    Ok(arguments)
}

fn copies(vm: &mut Machine, arguments: &[Value]) -> Flow<Vec<Value>> {
    arguments.iter().map(|argument| values::for_perl(vm, argument)).collect()
}

/// The first argument is the sub, or its name.
fn call_sub(ruby: &mut Ruby, call: &Call, want: Want) -> Flow<Value> {
    let arguments = arguments_of(ruby, call)?;
    run_perl(ruby, want, |vm| {
        let arguments = copies(vm, &arguments)?;
        let sub = deref::code(vm, arguments.first().unwrap_or(Value::UNDEF))?;
        vm.call(&sub, arguments.get(1..).unwrap_or_default(), want)
    })
}

fn call_method(ruby: &mut Ruby, name: Symbol, call: &Call, want: Want) -> Flow<Value> {
    let arguments = arguments_of(ruby, call)?;
    run_perl(ruby, want, |vm| {
        let (invocant, arguments) = (values::for_perl(vm, call.receiver)?, copies(vm, &arguments)?);
        perl_methods::call(vm, &invocant, name.name(), &arguments, want)
    })
}
