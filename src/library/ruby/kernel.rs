//! The functions of `Kernel` that control a program's flow.

use super::exceptions;
use crate::runtime::ruby::{Call, Closure, Error, ProcKind, Ruby, format, methods, raise};
use crate::runtime::{Cause, Escape, Flow};
use crate::value::Value;
use crate::value::ruby::{Encoded, Module, Symbol, sym};

methods! { FUNCTIONS = |ruby, caller: &Value, call|
    "raise fail" (arguments: &[Value]) => {
        let exception = exceptions::described_by(ruby, call)?;
        Err::<(), _>(ruby.throw(exception))?
    };
    "proc" () => required_block(ruby, call).and_then(|block| ruby.proc_of(block))?;
    "lambda" () => {
        let lambda = required_block(ruby, call).map(|block| ruby.host.capture(block, ProcKind::Lambda))?;
        if lambda.payload::<Closure>().is_some_and(|closure| closure.kind == ProcKind::Ordinary) {
            raise!(ruby, Argument, "the lambda method requires a literal block");
        }
        ruby.proc_of(&lambda)?
    };
    "catch" (tag: Option<&Value>) => {
        catch(ruby, tag.cloned().unwrap_or_else(|| ruby.new_object(ruby.core.object).into()), call.block)?
    };
    "throw" (tag: &Value, value: Option<&Value>) => throw(ruby, tag, value.cloned().unwrap_or_default())?;
    "format sprintf" (template: Encoded, arguments: &[Value]) => format::format(ruby, &template, arguments)?;
    "__method__" () => ruby.host.context_of_caller().method.map(|(_, name)| name);
    "__callee__" () => {
        let context = ruby.host.context_of_caller();
        context.alias.or(context.method.map(|(_, name)| name))
    };
    "autoload" (name: Symbol, feature: &Value) => {
        let home = autoload_home(ruby);
        super::modules::constants::autoload(ruby, home, name, feature)?
    };
    "autoload?" (name: &Value, inherits: Option<&Value>) => {
        let home = autoload_home(ruby).into();
        ruby.send(&home, sym!("autoload?"), call.arguments)?
    };
    "global_variables" () => {
        let groups = (1..=9).map(|group| Symbol::new(&format!("${group}")));
        ruby.globals.borrow().keys().copied().chain(groups).collect::<Vec<_>>()
    };
}

fn autoload_home(ruby: &mut Ruby) -> Module {
    ruby.innermost(ruby.host.context_of_program().nesting).real()
}

fn required_block<'a>(ruby: &mut Ruby, call: &Call<'a>) -> Flow<&'a Value> {
    if !call.has_block() {
        raise!(ruby, Argument, "tried to create Proc object without a block");
    }
    Ok(call.block)
}

fn catch(ruby: &mut Ruby, tag: Value, block: &Value) -> Flow<Value> {
    ruby.catch_tags.borrow_mut().push(tag.clone());
    let outcome = ruby.yield_to(block, std::slice::from_ref(&tag));
    ruby.catch_tags.borrow_mut().pop();
    outcome.or_else(|unwind| match &*unwind.0 {
        Cause::Escape(Escape::Throw(thrown), value) if thrown.is_same(&tag) => Ok(value.clone()),
        _ => Err(unwind),
    })
}

fn throw(ruby: &mut Ruby, tag: &Value, value: Value) -> Flow<()> {
    if ruby.catch_tags.borrow().iter().any(|waiting| waiting.is_same(tag)) {
        return Err(Cause::Escape(Escape::Throw(tag.clone()), value).into());
    }
    let message = format!("uncaught throw {}", ruby.inspected(tag)?);
    Err(ruby.error_with(Error::UncaughtThrow, message, &[("@__tag", tag.clone()), ("@__value", value)]))
}
