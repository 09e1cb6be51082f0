//! `Fiber`: its states, and switching to and from one.

use super::exceptions;
use crate::runtime::ruby::{Outcome, Ruby, methods, raise};
use crate::runtime::{Cause, Escape, Flow};
use crate::value::Value;
use crate::value::ruby::{Object, Symbol, sym};

methods! { FIBER = |ruby, fiber: &Object, call|
    "resume" (values: &[Value]) => {
        let is_new = state(fiber) == sym!("created");
        let message = if is_new { start(ruby, fiber, values)? } else { as_one(values) };
        switch(ruby, fiber, Ok(message))?
    };
    "raise" (arguments: &[Value]) => {
        if state(fiber) == sym!("created") {
            raise!(ruby, Fiber, "cannot raise exception on unborn fiber");
        }
        let unwind = exceptions::described_by(ruby, call).map(|exception| ruby.throw(exception))?;
        switch(ruby, fiber, Err(unwind))?
    };
    "kill" () => {
        if state(fiber) == sym!("suspended") {
            switch(ruby, fiber, Err(Cause::Escape(Escape::Throw(call.receiver.clone()), Value::Undef).into()))?;
        }
        set_state(fiber, sym!("terminated"));
        call.receiver
    };
}

methods! { FIBER_CLASS = |ruby, class: &Value, call|
    "yield" (values: &[Value]) => ruby.host.suspend_fiber(as_one(values))?;
    "current" () => running(ruby);
}

fn as_one(values: &[Value]) -> Value {
    if values.len() > 1 { values.to_vec().into_value() } else { values.first().cloned().into() }
}

fn state(fiber: &Object) -> Symbol {
    if let Some(Value::Symbol(state)) = fiber.field(sym!("@__state")) { state } else { sym!("resumed") }
}

fn set_state(fiber: &Object, state: Symbol) {
    fiber.put_field(sym!("@__state"), state.into());
}

/// The fiber that a program starts in is made when it is first asked for.
fn running(ruby: &Ruby) -> Value {
    ruby.core.fiber.object().field(sym!("@__running")).unwrap_or_else(|| {
        let root = Value::from(ruby.new_object(ruby.core.fiber));
        set_running(ruby, root.clone());
        root
    })
}

fn set_running(ruby: &Ruby, fiber: Value) {
    ruby.core.fiber.object().put_field(sym!("@__running"), fiber);
}

/// Gives the fiber its stacks, and returns the proc that it is to run.
fn start(ruby: &mut Ruby, fiber: &Object, values: &[Value]) -> Flow<Value> {
    _ = fiber.payload.set(ruby.host.new_fiber()?);
    ruby.send(&fiber.clone().into(), sym!("__whole_run"), values)
}

fn switch(ruby: &mut Ruby, fiber: &Object, message: Flow<Value>) -> Flow<Value> {
    let (resumer, resumed) = (running(ruby), Value::from(fiber.clone()));
    match state(fiber) {
        _ if resumer.is_same(&resumed) => raise!(ruby, Fiber, "attempt to resume the current fiber"),
        state if state == sym!("terminated") => raise!(ruby, Fiber, "attempt to resume a terminated fiber"),
        state if state == sym!("resumed") => raise!(ruby, Fiber, "attempt to resume a resuming fiber"),
        _ => set_state(fiber, sym!("resumed")),
    }
    set_running(ruby, resumed.clone());
    let outcome = ruby.host.resume_fiber(&resumed, message);
    set_running(ruby, resumer);
    if state(fiber) == sym!("resumed") {
        set_state(fiber, sym!("suspended"));
    }
    // Killing a fiber throws it.
    outcome.or_else(|unwind| match &*unwind.0 {
        Cause::Escape(Escape::Throw(tag), _) if tag.is_same(&resumed) => Ok(Value::Undef),
        _ => Err(unwind),
    })
}
