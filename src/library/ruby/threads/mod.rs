//! `Thread`, and the ways in which the rest of the library waits without stopping other threads.

mod interrupts;
pub(super) mod locks;
pub(super) mod queues;
pub(super) mod scheduler;

use std::any::Any;
use std::os::fd::RawFd;
use std::rc::Rc;
use std::time::{Duration, Instant};

pub(super) use interrupts::post_signal;
use interrupts::{Interrupt, Moment, Timing};
use nix::poll::PollFlags;
use scheduler::{Scheduler, State, Thread, Until, block, object_of};

use super::{exceptions, fibers};
use crate::runtime::Flow;
use crate::runtime::process::{self, signals};
use crate::runtime::ruby::{Receiver, Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Map, Module, Object, Symbol, sym};

/// How long to wait before asking again for something that cannot be waited for, such as a lock on a file.
const NAP: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Id(usize);

impl Receiver<'_> for Rc<Thread> {
    fn of(value: &Value) -> Option<Self> {
        value.holder()?.payload.get()?.clone().downcast().ok()
    }
}

methods! { FUNCTIONS = |ruby, caller: &Value, call|
    "sleep" (length: Option<&Value>) => {
        let (start, limit) = (Instant::now(), limit_of(ruby, length.unwrap_or(Value::UNDEF))?);
        sleep(ruby, if limit.is_some() { Until::after(limit) } else { Until::Forever })?;
        start.elapsed().as_secs_f64().round() as i64
    };
}

methods! { THREAD_CLASS = |ruby, class: &Value, call|
    "current" () => {
        let thread = Scheduler::of(ruby).current();
        object_of(ruby, &thread)?
    };
    "main" () => {
        let thread = Scheduler::of(ruby).main();
        object_of(ruby, &thread)?
    };
    "list" () => Scheduler::of(ruby).living().iter().map(|thread| object_of(ruby, thread)).collect::<Flow<Vec<_>>>()?;
    "pass" () => scheduler::pass(ruby)?;
    "stop" () => {
        if !Scheduler::of(ruby).has_others() {
            raise!(ruby, Thread, "stopping only thread\n\tnote: use sleep to stop forever");
        }
        sleep(ruby, Until::Woken)?
    };
    "handle_interrupt" (mask: Map) => {
        if !call.has_block() {
            raise!(ruby, Argument, "block is needed.");
        }
        masking(ruby, &mask, call.block)?
    };
    "__start" (object: &Value, block: &Value, body: &Value) => start(ruby, object, block, body)?;
    "__attend" () => handle_interrupts(ruby)?;
}

methods! { THREAD = |ruby, thread: Rc<Thread>, call|
    "alive?" () => !thread.is_dead();
    "stop?" () => thread.is_dead() || thread.is_blocked();
    "__status" () => match *thread.state.borrow() {
        State::Dead => "dead",
        State::Blocked(Until::Time(_), _) => "sleep_timed",
        State::Blocked(_, ref descriptors) if descriptors.is_empty() => "sleep_forever",
        State::Blocked(..) => "sleep",
        State::Ready if thread.interrupts.is_dying.get() => "aborting",
        State::Ready => "run",
    };
    "wakeup" () => {
        if thread.is_dead() {
            raise!(ruby, Thread, "killed thread");
        }
        wake_up(ruby, &thread);
        call.receiver
    };
    "raise" (arguments: &[Value]) => if !thread.is_dead() {
        let exception = exceptions::described_by(ruby, call)?;
        interrupts::post(ruby, &thread, Interrupt::Raise(exception));
        if Scheduler::of(ruby).is_current(&thread) { handle_interrupts(ruby)? } else { scheduler::pass(ruby)? }
    };
    "__kill" () => if !thread.is_dead() && !thread.interrupts.is_dying.get() {
        interrupts::post(ruby, &thread, Interrupt::Kill);
        handle_interrupts(ruby)?
    };
    "__join" (limit: &Value) => {
        let until = Until::after(if limit.is_nil() { None } else { Some(process::duration(ruby.float(limit)?)) });
        join(ruby, &thread, until)?
    };
    "__pending" () => {
        let exception = |interrupt: &Interrupt| if let Interrupt::Raise(error) = interrupt { error.clone() } else { 0.into() };
        thread.interrupts.waiting.borrow().iter().map(exception).collect::<Vec<_>>()
    };
    // A thread keeps its outcome even if it has been frozen.
    "__record" (name: Symbol, value: &Value) => {
        ruby.collector.suspect(call.receiver);
        call.receiver.holder().inspect(|object| object.put_field(name, value.clone()));
    };
    "__fiber" () => fibers::running_in(ruby, &thread);
    "__backtrace" () => match Scheduler::of(ruby).is_current(&thread) {
        true => exceptions::objects_for(ruby, ruby.host.backtrace(usize::MAX))?,
        false => exceptions::objects_for(ruby, thread.backtrace.clone().into_inner())?,
    };
}

/// `body` is the proc that calls the program's `block`.
fn start(ruby: &mut Ruby, object: &Value, block: &Value, body: &Value) -> Flow<()> {
    let (thread, root) = (Rc::<Thread>::default(), fibers::new_root(ruby, block)?);
    if object.holder().is_none_or(|holder| holder.payload.set(thread.clone()).is_err()) {
        raise!(ruby, Thread, "already initialized thread");
    }
    thread.object.replace(object.clone());
    thread.body.replace(body.clone());
    thread.fiber.replace(root.clone());
    thread.root.replace(root);
    let scheduler = Scheduler::of(ruby);
    thread.interrupts.masks.replace(scheduler.current().interrupts.masks.borrow().clone());
    scheduler.add(&thread);
    Ok(())
}

/// Returns whether the thread has ended.
fn join(ruby: &mut Ruby, thread: &Rc<Thread>, until: Until) -> Flow<bool> {
    let scheduler = Scheduler::of(ruby);
    if scheduler.is_current(thread) {
        raise!(ruby, Thread, "Target thread must not be current thread");
    }
    if scheduler.is_main(thread) {
        raise!(ruby, Thread, "Target thread must not be main thread");
    }
    while !thread.is_dead() {
        thread.joiners.wait(ruby, until)?;
        if until.has_come() {
            break;
        }
    }
    Ok(thread.is_dead())
}

fn masking(ruby: &mut Ruby, mask: &Map, block: &Value) -> Flow<Value> {
    let mut entries: Vec<(Module, Timing)> = Vec::new();
    for (class, timing) in mask.entries() {
        let timing = match timing.symbol_name() {
            Some("immediate") => Timing::Immediate,
            Some("on_blocking") => Timing::OnBlocking,
            Some("never") => Timing::Never,
            _ => raise!(ruby, Argument, "unknown mask signature"),
        };
        entries.push((ruby.module(&class).inspect(|class| ruby.pin(*class))?, timing));
    }
    let thread = Scheduler::of(ruby).current();
    thread.interrupts.masks.borrow_mut().push(entries);
    let outcome = handle_interrupts(ruby).and_then(|()| ruby.yield_to(block, &[Value::Undef]));
    thread.interrupts.masks.borrow_mut().pop();
    handle_interrupts(ruby).and(outcome)
}

fn handle_interrupts(ruby: &mut Ruby) -> Flow<()> {
    let thread = Scheduler::of(ruby).current();
    interrupts::handle(ruby, &thread, Moment::Running).map(drop)
}

fn wake_up(ruby: &mut Ruby, thread: &Rc<Thread>) {
    thread.is_woken.set(true);
    Scheduler::of(ruby).wake(thread);
}

/// Returns whether it was roused before its time.
fn sleep(ruby: &mut Ruby, until: Until) -> Flow<bool> {
    let thread = Scheduler::of(ruby).current();
    thread.is_woken.set(false);
    loop {
        block(ruby, until, &[])?;
        if thread.is_woken.get() || until.has_come() {
            return Ok(thread.is_woken.take());
        }
    }
}

/// A number of seconds to wait, where `nil` is no limit.
pub(super) fn limit_of(ruby: &mut Ruby, length: &Value) -> Flow<Option<Duration>> {
    let seconds = match length {
        Value::Undef => return Ok(None),
        _ if ruby.is_a(length, ruby.core.numeric) => ruby.float(length)?,
        _ => match ruby.try_send(length, sym!("divmod"), &[1.into()])? {
            Some(Value::ArrayRef(parts)) => parts.to_vec().iter().map(|part| ruby.float(part)).sum::<Flow<f64>>()?,
            _ => raise!(ruby, Type, "can't convert {} into time interval", ruby.class_name(length)),
        },
    };
    match seconds {
        ..0.0 => raise!(ruby, Argument, "time interval must not be negative"),
        _ if seconds.is_nan() => raise!(ruby, FloatDomain, "NaN out of Time range"),
        _ => Ok(Some(process::duration(seconds))),
    }
}

/// The state of an object that needs no `initialize`, made when it is first used.
fn state_of<T: Any + Default>(object: &Object) -> Option<&T> {
    object.payload.get_or_init(|| Rc::new(T::default())).downcast_ref()
}

pub(super) fn current_id(ruby: &mut Ruby) -> Id {
    Id(Rc::as_ptr(&Scheduler::of(ruby).current()).addr())
}

/// Whether a call that blocks the process would keep another thread from running.
pub(super) fn are_several(ruby: &mut Ruby) -> bool {
    ruby.extension::<Option<Rc<Scheduler>>>().as_ref().is_some_and(|scheduler| scheduler.has_others())
}

pub(super) fn nap(ruby: &mut Ruby) -> Flow<()> {
    block(ruby, Until::after(Some(NAP)), &[])
}

/// Waits for one of the descriptors, or until `deadline`. It may return sooner.
pub(super) fn await_descriptors(
    ruby: &mut Ruby,
    watched: &[(RawFd, PollFlags)],
    deadline: Option<Instant>,
) -> Flow<()> {
    block(ruby, deadline.map_or(Until::Forever, Until::Time), watched)
}

/// Runs `action` with no switch of threads and no interrupt, unless it blocks.
pub(super) fn without_switching<R>(ruby: &mut Ruby, action: impl FnOnce(&mut Ruby) -> R) -> R {
    let scheduler = Scheduler::of(ruby);
    scheduler.holds.update(|holds| holds + 1);
    let result = action(ruby);
    scheduler.holds.update(|holds| holds - 1);
    if scheduler.main().interrupts.has_signals() {
        signals::ask_for_attention();
    }
    result
}

/// At the end of a program: kills the other threads, and lets their `ensure` clauses run.
pub fn end_others(ruby: &mut Ruby) -> Flow<()> {
    while are_several(ruby) {
        let others = Scheduler::of(ruby).living().split_off(1);
        for thread in &others {
            interrupts::post(ruby, thread, Interrupt::Kill);
        }
        others.iter().try_for_each(|thread| join(ruby, thread, Until::Woken).map(drop))?;
    }
    Ok(())
}
