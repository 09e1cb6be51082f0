//! Procs, and methods as objects.

use super::bindings;
use crate::optree::ruby::DeferredMethod;
use crate::runtime::Flow;
use crate::runtime::ruby::Signature;
use crate::runtime::ruby::{
    Binding, Call, Closure, Description, NativeMethod, Outcome, ParameterKind, ProcKind, Receiver, Ruby, Strictness,
    characters, methods, raise,
};
use crate::value::Value;
use crate::value::ruby::MapKey;
use crate::value::ruby::Object;
use crate::value::ruby::{Method, MethodBody, Module, Symbol, sym};
use std::borrow::Cow;

methods! { PROC = |ruby, proc: &Value, call|
    "to_proc" () => proc;
    "lambda?" () => is_lambda(proc);
    "ruby2_keywords" () => {
        ruby.check_frozen(proc)?;
        let code = describe(ruby, proc);
        forward_keywords(ruby, code, "proc", "proc").map(|()| proc)?
    };
    "arity" () => stand_in(proc)
        .and_then(|method| method.payload::<Unbound>().map(|unbound| arity(ruby, unbound.method)))
        .transpose()?
        .or_else(|| describe(ruby, proc).map(|code| code.signature.arity(strictness(proc))));
    "__parameters" (is_lambda: &Value) => {
        describe(ruby, proc).map(|code| parameters(code.signature, if is_lambda.is_truthy() { Strictness::Strict } else { Strictness::Lenient }))
    };
    "__source_location" () => describe(ruby, proc).and_then(location);
    "hash" () => proc.payload::<Closure>().map(|closure| MapKey::mix(std::ptr::from_ref(closure).addr() as u64));
    "== eql?" (other: &Value) => {
        let (payload, other) = (proc.payload::<Closure>(), other.payload::<Closure>());
        payload.zip(other).is_some_and(|(payload, other)| std::ptr::eq(payload, other))
    };
    "binding" () => match (proc.holder().map(|object| object.field_at(0)), proc.payload::<Closure>()) {
        (Some(Value::Environment(environment)), Some(closure)) if describe(ruby, proc).is_some_and(|code| !code.is_built_in) || stand_in(proc).is_some() => {
            let receiver = environment.slots.borrow()[0].clone();
            bindings::wrap(ruby, Binding { environment, receiver, context: closure.context })
        }
        _ => raise!(ruby, Argument, "Can't create Binding from C level Proc"),
    };
}

/// The payload of an `UnboundMethod`.
pub(super) struct Unbound {
    pub method: &'static Method,
    name: Symbol,
    /// The module that it was looked up in.
    origin: Module,
}

impl<'a> Receiver<'a> for &'a Unbound {
    fn of(value: &'a Value) -> Option<Self> {
        value.payload()
    }
}

methods! { UNBOUND_METHOD = |ruby, unbound: &Unbound, call|
    "name" () => unbound.name;
    "original_name" () => unbound.method.name;
    "owner" () => unbound.method.owner;
    "__origin" () => unbound.origin;
    // The module in which it was written, from which `super` goes on.
    "__home" () => unbound.method.context.method.map_or(unbound.method.owner, |(home, _)| home);
    "arity" () => arity(ruby, unbound.method)?;
    "hash" () => unbound.method.order as i64;
    "== eql?" (other: &Value) => {
        other.payload::<Unbound>().is_some_and(|other| other.method.order == unbound.method.order)
    };
    "source_location" () => match &unbound.method.body {
        MethodBody::Reader(attribute) | MethodBody::Writer(attribute) => {
            attribute.location.as_ref().map(|(file, line)| (characters::utf8(file.bytes()), *line as i32).into_value())
        }
        _ => describe_method(ruby, unbound.method)?.and_then(location),
    };
    "parameters" () => parameters(&*signature_of(ruby, unbound.method)?, Strictness::Strict);
    "bind_call" (receiver: &Value, arguments: &[Value]) => {
        let owner = unbound.method.owner;
        let owner = unbound.method.context.method.map_or(owner, |(home, _)| home);
        if owner.is_class() && !ruby.is_a(receiver, owner) {
            raise!(ruby, Type, "bind argument must be an instance of {}", ruby.module_name(owner));
        }
        call_bound(ruby, unbound.method, &Call { receiver, arguments, ..*call })?
    };
}

methods! { METHOD = |ruby, bound: &Object, call|
    "call [] ===" (arguments: &[Value]) => {
        let (unbound, receiver) = (bound.field_at(0), bound.field_at(1));
        let Some(Unbound { method, .. }) = unbound.payload() else { return Err(ruby.wrong_receiver(call.receiver)) };
        call_bound(ruby, method, &Call { receiver: &receiver, ..*call })?
    };
}

/// The receiver need not be of the method's module. That is then pinned, since a proc made in the call would not hold it.
fn call_bound(ruby: &mut Ruby, method: &'static Method, call: &Call) -> Flow<Value> {
    let home = method.context.method.map_or(method.owner, |(home, _)| home);
    if home.unpinned().is_some() && !ruby.is_a(call.receiver, home) {
        ruby.pin(home);
    }
    ruby.host.call_method(method, call)
}

/// A method that was found by way of `class`, and that belongs to its owner.
pub(super) fn unbound(ruby: &Ruby, class: Module, method: &'static Method, name: Symbol) -> Value {
    wrap(ruby, class, Unbound { method, name, origin: method.owner })
}

pub(super) fn unbound_in(ruby: &Ruby, origin: Module, method: &'static Method, name: Symbol) -> Value {
    wrap(ruby, origin, Unbound { method, name, origin })
}

fn wrap(ruby: &Ruby, class: Module, unbound: Unbound) -> Value {
    let object = ruby.new_object(ruby.core.unbound_method).carrying(unbound);
    if class.collectable.get().is_some() {
        // This keeps the method.
        object.put_field(Symbol::OWN_CLASS, class.into());
    }
    object.into()
}

pub(super) fn is_built_in(ruby: &Ruby, method: &Method) -> bool {
    match &method.body {
        MethodBody::Compiled(code) if let Some(deferred) = code.get::<DeferredMethod>() => deferred.is_built_in,
        MethodBody::Compiled(scope) => ruby.host.describe(scope).is_some_and(|code| code.is_built_in),
        MethodBody::Proc(_) | MethodBody::Reader(_) | MethodBody::Writer(_) => false,
        _ => true,
    }
}

/// The `UnboundMethod` behind a `Method`, or behind the proc that one was made into.
pub(super) fn stand_in(object: &Value) -> Option<Value> {
    object.holder()?.field(sym!("@__method"))
}

pub(super) fn is_lambda(proc: &Value) -> bool {
    proc.payload::<Closure>().is_some_and(|closure| closure.kind == ProcKind::Lambda)
}

fn strictness(proc: &Value) -> Strictness {
    if is_lambda(proc) { Strictness::Strict } else { Strictness::Lenient }
}

fn describe(ruby: &Ruby, proc: &Value) -> Option<Description> {
    ruby.host.describe(&proc.payload::<Closure>()?.scope)
}

pub(super) fn describe_method(ruby: &mut Ruby, method: &'static Method) -> Flow<Option<Description>> {
    Ok(match &method.body {
        MethodBody::Proc(proc) => describe(ruby, proc),
        _ => ruby.host.scope_of(method)?.and_then(|scope| ruby.host.describe(&scope)),
    })
}

fn arity(ruby: &mut Ruby, method: &'static Method) -> Flow<i64> {
    signature_of(ruby, method).map(|signature| signature.arity(Strictness::Strict))
}

/// The parameters that a method reports.
fn signature_of(ruby: &mut Ruby, method: &'static Method) -> Flow<Cow<'static, Signature>> {
    let count = match (&method.body, describe_method(ruby, method)?) {
        (_, Some(code)) if !code.is_built_in => return Ok(Cow::Borrowed(code.signature)),
        (_, Some(code)) => usize::try_from(code.signature.arity(Strictness::Strict)).ok(),
        (MethodBody::Reader(_), _) => Some(0),
        (MethodBody::Writer(attribute), _) => {
            let mut signature = Signature::default();
            signature
                .add(ParameterKind::Required, attribute.field.name.name().starts_with("@__member_").then(|| sym!("_")));
            return Ok(Cow::Owned(signature));
        }
        (MethodBody::Native(native), _) => {
            native.get::<NativeMethod>().filter(|native| native.fewest == native.most).map(|native| native.most)
        }
        _ => None,
    };
    Ok(Cow::Owned(super::signatures::of_built_in(ruby, method, count)))
}

fn parameters(signature: &Signature, strictness: Strictness) -> Vec<Vec<Symbol>> {
    let entry = |(kind, name): &(ParameterKind, Option<Symbol>)| {
        let is_excused = *kind == ParameterKind::Required && strictness == Strictness::Lenient;
        std::iter::once(if is_excused { ParameterKind::Optional } else { *kind }.symbol()).chain(*name).collect()
    };
    signature.listed.iter().map(entry).collect()
}

fn location(code: Description) -> Option<Value> {
    (!code.is_built_in).then(|| (characters::utf8(code.file.bytes()), code.line as i32).into_value())
}

/// `ruby2_keywords`. A warning calls the code by its `name` and its `kind`.
pub(super) fn forward_keywords(ruby: &mut Ruby, code: Option<Description>, name: &str, kind: &str) -> Flow<()> {
    let reason = match code.map(|code| code.signature) {
        Some(signature) if signature.has_rest && signature.trailing == 0 && !signature.takes_keywords() => {
            signature.forwards_keywords.set(true);
            return Ok(());
        }
        Some(_) => format!("{kind} accepts keywords or post arguments or {kind} does not accept argument splat"),
        None => format!("{kind} not defined in Ruby"),
    };
    ruby.warn(&format!("Skipping set of ruby2_keywords flag for {name} ({reason})"))
}
