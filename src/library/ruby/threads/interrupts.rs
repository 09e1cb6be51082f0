//! Interrupts from outside a thread: an exception, a request to die, or a signal to the main thread.
//!
//! Each waits in the thread's own queue, and takes effect in that thread, as soon as `Thread.handle_interrupt` allows.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use super::scheduler::{Scheduler, Thread};
use crate::runtime::process::signals;
use crate::runtime::ruby::Ruby;
use crate::runtime::{Cause, Escape, Flow};
use crate::value::Value;
use crate::value::ruby::{Module, sym};

pub enum Interrupt {
    Raise(Value),
    Kill,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    Immediate,
    OnBlocking,
    Never,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Running,
    Blocking,
}

#[derive(Default)]
pub struct Interrupts {
    pub waiting: RefCell<Vec<Interrupt>>,
    /// The arguments of each `handle_interrupt` that the thread is inside of, outermost first.
    pub masks: RefCell<Vec<Vec<(Module, Timing)>>>,
    signals: RefCell<VecDeque<i32>>,
    pub is_in_trap: Cell<bool>,
    pub is_dying: Cell<bool>,
}

impl Interrupts {
    pub fn has_signals(&self) -> bool {
        !self.signals.borrow().is_empty() && !self.is_in_trap.get()
    }

    fn timing_of(&self, ruby: &Ruby, interrupt: &Interrupt) -> Timing {
        let class = match interrupt {
            Interrupt::Raise(exception) => ruby.class_of(exception),
            Interrupt::Kill => ruby.core.integer,
        };
        let in_mask = |mask: &Vec<(Module, Timing)>| {
            class.ancestors().into_iter().find_map(|ancestor| Some(mask.iter().find(|entry| entry.0 == ancestor)?.1))
        };
        self.masks.borrow().iter().rev().find_map(in_mask).unwrap_or(Timing::Immediate)
    }

    fn take_due(&self, ruby: &Ruby, moment: Moment) -> Option<Interrupt> {
        let place = self.waiting.borrow().iter().position(|interrupt| match self.timing_of(ruby, interrupt) {
            Timing::Immediate => true,
            Timing::OnBlocking => moment == Moment::Blocking,
            Timing::Never => false,
        })?;
        Some(self.waiting.borrow_mut().remove(place))
    }
}

pub fn post(ruby: &mut Ruby, thread: &Rc<Thread>, interrupt: Interrupt) {
    thread.interrupts.waiting.borrow_mut().push(interrupt);
    Scheduler::of(ruby).wake(thread);
}

/// A signal's handler runs in the main thread.
pub fn post_signal(ruby: &mut Ruby, signal: i32) {
    let scheduler = Scheduler::of(ruby);
    scheduler.main().interrupts.signals.borrow_mut().push_back(signal);
    scheduler.wake(&scheduler.main());
}

pub fn report_deadlock(ruby: &mut Ruby) -> Flow<()> {
    let class = ruby.own_constant(ruby.core.object, sym!("Thread"))?.unwrap_or_default();
    let (error, main) = (ruby.send(&class, sym!("__deadlock"), &[])?, Scheduler::of(ruby).main());
    if error.is_nil() {
        // Only a signal can help now.
        crate::runtime::process::poll(&[], None);
        return Ok(());
    }
    main.interrupts.masks.borrow_mut().iter_mut().for_each(Vec::clear);
    post(ruby, &main, Interrupt::Raise(error));
    Ok(())
}

/// Lets whatever is due take effect in `thread`, which is the current one. Returns how many signal handlers ran.
pub fn handle(ruby: &mut Ruby, thread: &Thread, moment: Moment) -> Flow<usize> {
    let (interrupts, mut handled) = (&thread.interrupts, 0);
    while interrupts.has_signals() {
        let signal = interrupts.signals.borrow_mut().pop_front();
        interrupts.is_in_trap.set(true);
        let outcome = ruby.send(&ruby.core.support.into(), sym!("deliver_signal"), &[signal.into()]);
        interrupts.is_in_trap.set(false);
        outcome.inspect_err(|_| signals::ask_for_attention())?;
        handled += 1;
    }
    match interrupts.take_due(ruby, moment) {
        None => Ok(handled),
        Some(Interrupt::Raise(exception)) => Err(ruby.throw(exception)),
        Some(Interrupt::Kill) => {
            interrupts.is_dying.set(true);
            interrupts.waiting.borrow_mut().clear();
            Err(Cause::Escape(Escape::Throw(thread.object.borrow().clone()), Value::Undef).into())
        }
    }
}
