//! `Fiber`: its states, and switching to and from one.
//!
//! A fiber runs inside the one that resumed it. So a thread that must wait suspends each fiber that it is in, from the
//! inside out, and resumes them all when its turn comes.

use std::rc::Rc;

use super::exceptions;
use super::threads::scheduler::{Scheduler, Thread};
use crate::runtime::ruby::{Call, Outcome, Ruby, methods, raise};
use crate::runtime::{Cause, Escape, Flow};
use crate::value::Value;
use crate::value::ruby::{Object, Symbol, sym};

/// Why a fiber has suspended itself.
#[derive(Default)]
pub enum Departure {
    #[default]
    Yield,
    /// Its thread is to wait.
    Park,
    /// This fiber is to run in its place.
    Transfer(Object),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Created,
    /// Running, or waiting for one that it has resumed.
    Resumed,
    /// Running, after a transfer to it.
    Entered,
    Yielded,
    /// It has transferred to another, and is suspended.
    Left,
    /// It has transferred to another, which runs inside it.
    Hosting,
    Terminated,
}

const STATES: [State; 7] =
    [State::Created, State::Resumed, State::Entered, State::Yielded, State::Left, State::Hosting, State::Terminated];

methods! { FIBER = |ruby, fiber: &Object, call|
    "resume" (_values: &[Value]) => {
        check_resumable(ruby, fiber)?;
        let message = first_message(ruby, fiber, call)?;
        run(ruby, fiber.clone(), State::Resumed, Ok(message))?
    };
    "transfer" (_values: &[Value]) => {
        let message = first_message(ruby, fiber, call)?;
        transfer(ruby, fiber, message)?
    };
    "raise" (arguments: &[Value]) => {
        let unwind = exceptions::described_by(ruby, call).map(|exception| ruby.throw(exception))?;
        match state(fiber) {
            _ if running(ruby).is_same(call.receiver) => return Err(unwind),
            State::Created => raise!(ruby, Fiber, "cannot raise exception on unborn fiber"),
            State::Terminated => raise!(ruby, Fiber, "dead fiber called"),
            State::Left => run(ruby, fiber.clone(), State::Entered, Err(unwind))?,
            _ => check_resumable(ruby, fiber).and_then(|()| run(ruby, fiber.clone(), State::Resumed, Err(unwind)))?,
        }
    };
    "kill" () => {
        check_thread(ruby, fiber)?;
        let unwind = Cause::Escape(Escape::Throw(call.receiver.clone()), Value::Undef).into();
        match state(fiber) {
            _ if running(ruby).is_same(call.receiver) => return Err(unwind),
            State::Yielded | State::Left => _ = run(ruby, fiber.clone(), State::Resumed, Err(unwind))?,
            State::Created | State::Terminated => set_state(fiber, State::Terminated),
            _ => raise!(ruby, Fiber, "perlite does not support killing a fiber that has resumed another"),
        }
        call.receiver
    };
    "alive?" () => state(fiber) != State::Terminated;
    "__status" () => match state(fiber) {
        _ if running(ruby).is_same(call.receiver) => "resumed",
        State::Created => "created",
        State::Terminated => "terminated",
        _ => "suspended",
    };
    "__created" () => {
        set_state(fiber, State::Created);
        fiber.put_field(sym!("@__thread"), thread_number(ruby))
    };
    "__terminated" () => set_state(fiber, State::Terminated);
}

methods! { FIBER_CLASS = |ruby, class: &Value, call|
    "yield" (values: &[Value]) => {
        let (thread, fiber) = (Scheduler::of(ruby).current(), running(ruby));
        if fiber.is_same(&thread.root.borrow()) || fiber.holder().map(state) == Some(State::Entered) {
            raise!(ruby, Fiber, "attempt to yield on a not resumed fiber");
        }
        // The collector must find no reference to a suspended fiber but those on its own stack.
        drop((thread, fiber));
        ruby.host.suspend_fiber(as_one(values))?
    };
    "current" () => running(ruby);
}

fn as_one(values: &[Value]) -> Value {
    if values.len() > 1 { values.to_vec().into_value() } else { values.first().cloned().into() }
}

fn state_field() -> Symbol {
    sym!("@__state")
}

fn state(fiber: &Object) -> State {
    let Some(Value::Int(index)) = fiber.field(state_field()) else { return State::Resumed };
    STATES.get(index as usize).copied().unwrap_or(State::Terminated)
}

fn set_state(fiber: &Object, state: State) {
    fiber.put_field(state_field(), (state as i64).into());
}

pub fn mark_terminated(fiber: &Value) {
    fiber.holder().inspect(|fiber| set_state(fiber, State::Terminated));
}

/// The fiber that a new thread starts in, to run `block`.
pub fn new_root(ruby: &mut Ruby, block: &Value) -> Flow<Value> {
    let root = ruby.new_object(ruby.core.fiber);
    root.put_field(sym!("@__body"), block.clone());
    _ = root.payload.set(ruby.host.new_fiber()?);
    Ok(root.into())
}

/// The fiber that the main thread starts in is made when it is first asked for.
pub fn running_in(ruby: &Ruby, thread: &Thread) -> Value {
    if thread.root.borrow().is_nil() {
        thread.root.replace(ruby.new_object(ruby.core.fiber).into());
        thread.fiber.replace(thread.root.borrow().clone());
    }
    thread.fiber.borrow().clone()
}

fn running(ruby: &mut Ruby) -> Value {
    let thread = Scheduler::of(ruby).current();
    running_in(ruby, &thread)
}

fn thread_number(ruby: &mut Ruby) -> Value {
    Rc::as_ptr(&Scheduler::of(ruby).current()).addr().into()
}

fn check_thread(ruby: &mut Ruby, fiber: &Object) -> Flow<()> {
    if fiber.field(sym!("@__thread")).is_some_and(|own| !own.is_same(&thread_number(ruby))) {
        raise!(ruby, Fiber, "fiber called across threads");
    }
    Ok(())
}

fn check_resumable(ruby: &mut Ruby, fiber: &Object) -> Flow<()> {
    check_thread(ruby, fiber)?;
    let problem = match state(fiber) {
        State::Created | State::Yielded => return Ok(()),
        _ if running(ruby).is_same(&fiber.clone().into()) => "the current fiber",
        State::Terminated => "a terminated fiber",
        State::Left | State::Hosting => "a transferring fiber",
        State::Resumed | State::Entered => "a resuming fiber",
    };
    raise!(ruby, Fiber, "attempt to resume {problem}")
}

/// A new fiber gets its stacks here, and its first message is the proc that it is to run.
fn first_message(ruby: &mut Ruby, fiber: &Object, call: &Call) -> Flow<Value> {
    if state(fiber) != State::Created {
        return Ok(as_one(call.arguments));
    }
    _ = fiber.payload.set(ruby.host.new_fiber()?);
    ruby.send_call(sym!("__whole_run"), call)
}

fn transfer(ruby: &mut Ruby, target: &Object, message: Value) -> Flow<Value> {
    check_thread(ruby, target)?;
    let Value::Object(own) = running(ruby) else { return Ok(message) };
    match state(target) {
        _ if own.is(target) => return Ok(message),
        State::Terminated => raise!(ruby, Fiber, "dead fiber called"),
        State::Yielded => raise!(ruby, Fiber, "attempt to transfer to a yielding fiber"),
        State::Resumed | State::Entered => raise!(ruby, Fiber, "attempt to transfer to a resuming fiber"),
        State::Created | State::Left | State::Hosting => {}
    }
    if state(&own) == State::Entered {
        drop(own);
        Scheduler::of(ruby).current().departure.replace(Departure::Transfer(target.clone()));
        return ruby.host.suspend_fiber(message);
    }
    set_state(&own, State::Hosting);
    let outcome = run(ruby, target.clone(), State::Entered, Ok(message));
    set_state(&own, State::Resumed);
    outcome
}

/// Runs `fiber`, and any that it transfers to, until one of them yields, ends or transfers back.
fn run(ruby: &mut Ruby, mut fiber: Object, entry: State, mut message: Flow<Value>) -> Flow<Value> {
    let (thread, resumer) = (Scheduler::of(ruby).current(), running(ruby));
    set_state(&fiber, entry);
    thread.fiber.replace(fiber.clone().into());
    let outcome = loop {
        let outcome = super::special_variables::resume_with_own(ruby, &fiber.clone().into(), message);
        message = match thread.departure.take() {
            Departure::Park => park(ruby, &thread),
            Departure::Yield => break outcome,
            Departure::Transfer(target) => {
                set_state(&std::mem::replace(&mut fiber, target), State::Left);
                if state(&fiber) == State::Hosting {
                    break outcome;
                }
                set_state(&fiber, State::Entered);
                thread.fiber.replace(fiber.clone().into());
                outcome
            }
        };
    };
    thread.fiber.replace(resumer);
    if state(&fiber) == State::Resumed {
        set_state(&fiber, State::Yielded);
    }
    // Killing a fiber throws it.
    outcome.or_else(|unwind| match &*unwind.0 {
        Cause::Escape(Escape::Throw(Value::Object(tag)), _) if tag.is(&fiber) => Ok(Value::Undef),
        _ => Err(unwind),
    })
}

/// Suspends the running fiber because its thread, which is not the main one, is to wait.
pub fn park(ruby: &mut Ruby, thread: &Thread) -> Flow<Value> {
    thread.departure.replace(Departure::Park);
    ruby.host.suspend_fiber(Value::Undef)
}
