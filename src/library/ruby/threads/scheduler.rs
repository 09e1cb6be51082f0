//! Threads that share one native thread: which of them runs, and what the others wait for.
//!
//! Each thread but the main one is a fiber. The main thread resumes the others in turn whenever it would wait itself,
//! and a thread that would wait suspends back to it. A thread is also switched out when its time slice ends, at the
//! points where signal handlers run. Native code is therefore atomic unless it calls [`block`] or runs Ruby.

use crate::library::ruby::special_variables;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::os::fd::RawFd;
use std::rc::Rc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use nix::poll::PollFlags;

use super::interrupts::{self, Interrupts, Moment};
use crate::library::ruby::fibers::{self, Departure};
use crate::runtime::process::{self, signals};
use crate::runtime::ruby::{Location, Ruby};
use crate::runtime::{Cause, Flow, Host, interrupt};
use crate::value::Value;
use crate::value::ruby::sym;

const TIME_SLICE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Until {
    /// Only another thread can end the wait, so it is a deadlock if none is left to.
    #[default]
    Woken,
    Forever,
    Time(Instant),
}

impl Until {
    /// With no limit, that is [`Until::Woken`].
    pub fn after(limit: Option<Duration>) -> Until {
        limit.map_or(Until::Woken, |limit| Instant::now().checked_add(limit).map_or(Until::Forever, Until::Time))
    }

    pub fn has_come(self) -> bool {
        matches!(self, Until::Time(deadline) if deadline <= Instant::now())
    }
}

#[derive(Default)]
pub enum State {
    /// Running, or waiting for its turn.
    #[default]
    Ready,
    Blocked(Until, Vec<(RawFd, PollFlags)>),
    Dead,
}

#[derive(Default)]
pub struct Thread {
    /// Its `Thread` object while it lives. The main thread's is made when it is first asked for.
    pub object: RefCell<Value>,
    /// The fiber that it starts in, and the one that it is in now.
    pub root: RefCell<Value>,
    pub fiber: RefCell<Value>,
    pub departure: RefCell<Departure>,
    /// The proc that it is to run, until it has started.
    pub body: RefCell<Value>,
    pub state: RefCell<State>,
    /// Whether `wakeup` or a condition variable has asked it to stop sleeping.
    pub is_woken: Cell<bool>,
    pub interrupts: Interrupts,
    pub joiners: WaitList,
    pub locks_held: Cell<usize>,
    /// Where it was when it was last switched out.
    pub backtrace: RefCell<Vec<Location>>,
}

impl Thread {
    pub fn is_dead(&self) -> bool {
        matches!(*self.state.borrow(), State::Dead)
    }

    pub fn is_blocked(&self) -> bool {
        matches!(*self.state.borrow(), State::Blocked(..))
    }
}

/// The threads that wait for one thing, the earliest first.
#[derive(Default)]
pub struct WaitList(RefCell<VecDeque<Rc<Thread>>>);

impl WaitList {
    /// As [`block`], on this list.
    pub fn wait(&self, ruby: &mut Ruby, until: Until) -> Flow<()> {
        let scheduler = Scheduler::of(ruby);
        let thread = self.enter(&scheduler);
        let outcome = block(ruby, until, &[]);
        // A thread that was woken and then interrupted must pass its turn on.
        if !self.leave(&thread) && outcome.is_err() {
            self.wake_one(ruby);
        }
        outcome
    }

    pub fn enter(&self, scheduler: &Scheduler) -> Rc<Thread> {
        self.0.borrow_mut().push_back(scheduler.current());
        scheduler.current()
    }

    /// Returns whether the thread was still on the list.
    pub fn leave(&self, thread: &Rc<Thread>) -> bool {
        let mut waiting = self.0.borrow_mut();
        let place = waiting.iter().rposition(|other| Rc::ptr_eq(other, thread));
        place.and_then(|place| waiting.remove(place)).is_some()
    }

    pub fn wake_one(&self, ruby: &mut Ruby) -> Option<Rc<Thread>> {
        let mut waiting = self.0.borrow_mut();
        let thread = std::iter::from_fn(|| waiting.pop_front()).find(|thread| !thread.is_dead())?;
        Scheduler::of(ruby).wake(&thread);
        Some(thread)
    }

    pub fn wake_all(&self, ruby: &mut Ruby) {
        while self.wake_one(ruby).is_some() {}
    }

    pub fn count(&self) -> usize {
        self.0.borrow().iter().filter(|thread| !thread.is_dead()).count()
    }
}

pub struct Scheduler {
    main: RefCell<Rc<Thread>>,
    current: RefCell<Rc<Thread>>,
    /// Those that live, apart from the main one.
    others: RefCell<Vec<Rc<Thread>>>,
    ready: RefCell<VecDeque<Rc<Thread>>>,
    /// How many more threads run before those that are blocked are looked at again.
    turns_left: Cell<usize>,
    slice_start: Cell<Instant>,
    /// It asks for attention at the end of each time slice, while there is more than one thread.
    timer: RefCell<Option<Sender<()>>>,
    /// While this is not zero, a thread is switched out only if it blocks.
    pub holds: Cell<u32>,
    /// The main thread is choosing another, so no thread's own code is running.
    is_choosing: Cell<bool>,
}

impl Scheduler {
    pub fn of(ruby: &mut Ruby) -> Rc<Scheduler> {
        if let Some(scheduler) = ruby.extension::<Option<Rc<Scheduler>>>() {
            return scheduler.clone();
        }
        signals::run_after_handlers(ruby.host.perl(), handle_interrupts);
        let main = Rc::<Thread>::default();
        let scheduler = Rc::new(Scheduler {
            current: RefCell::new(main.clone()),
            main: RefCell::new(main),
            others: RefCell::default(),
            ready: RefCell::default(),
            turns_left: Cell::new(0),
            slice_start: Cell::new(Instant::now()),
            timer: RefCell::new(None),
            holds: Cell::new(0),
            is_choosing: Cell::new(false),
        });
        ruby.extension::<Option<Rc<Scheduler>>>().insert(scheduler).clone()
    }

    pub fn main(&self) -> Rc<Thread> {
        self.main.borrow().clone()
    }

    pub fn current(&self) -> Rc<Thread> {
        self.current.borrow().clone()
    }

    pub fn is_main(&self, thread: &Rc<Thread>) -> bool {
        Rc::ptr_eq(thread, &self.main.borrow())
    }

    pub fn is_current(&self, thread: &Rc<Thread>) -> bool {
        Rc::ptr_eq(thread, &self.current.borrow())
    }

    pub fn has_others(&self) -> bool {
        !self.others.borrow().is_empty()
    }

    /// The main thread first.
    pub fn living(&self) -> Vec<Rc<Thread>> {
        std::iter::once(self.main()).chain(self.others.borrow().iter().cloned()).collect()
    }

    pub fn add(&self, thread: &Rc<Thread>) {
        if !self.has_others() {
            self.slice_start.set(Instant::now());
        }
        self.timer.borrow_mut().get_or_insert_with(|| interrupt::repeatedly(|| TIME_SLICE, signals::ask_for_attention));
        self.others.borrow_mut().push(thread.clone());
        self.ready.borrow_mut().push_back(thread.clone());
    }

    pub fn wake(&self, thread: &Rc<Thread>) {
        if thread.is_blocked() {
            thread.state.replace(State::Ready);
            self.ready.borrow_mut().push_back(thread.clone());
        }
    }

    /// Wakes the threads that wait for a descriptor which is about to be closed.
    pub fn wake_watchers_of(&self, descriptor: RawFd) {
        for thread in self.living() {
            let watches =
                |state: &State| matches!(state, State::Blocked(_, all) if all.iter().any(|it| it.0 == descriptor));
            if watches(&thread.state.borrow()) {
                self.wake(&thread);
            }
        }
    }

    /// In a new process, only the thread that forked lives on. It is the main one there.
    pub fn keep_only_current(&self) {
        // Dropping it would try to wake a native thread that only the parent has.
        std::mem::forget(self.timer.take());
        for thread in self.living().iter().filter(|thread| !self.is_current(thread)) {
            thread.state.replace(State::Dead);
        }
        self.others.borrow_mut().clear();
        self.ready.borrow_mut().clear();
        self.main.replace(self.current());
    }

    /// Runs other threads until it is the main one's turn.
    fn run_others(&self, ruby: &mut Ruby) -> Flow<()> {
        loop {
            if self.turns_left.get() == 0 || self.ready.borrow().is_empty() {
                self.is_choosing.set(true);
                let outcome = self.wake_those_due(ruby);
                self.is_choosing.set(false);
                outcome?;
                self.turns_left.set(self.ready.borrow().len());
            }
            let Some(next) = self.ready.borrow_mut().pop_front() else { continue };
            self.turns_left.update(|turns| turns - 1);
            self.slice_start.set(Instant::now());
            if self.is_main(&next) {
                return Ok(());
            }
            self.resume(ruby, &next)?;
        }
    }

    /// Wakes each thread whose time has come or whose descriptor is ready. If none can run yet, it waits for one.
    fn wake_those_due(&self, ruby: &mut Ruby) -> Flow<()> {
        process::poll_signals(ruby.host.perl())?;
        let (mut watched, mut watchers, mut deadlines, mut has_hope) = (Vec::new(), Vec::new(), Vec::new(), false);
        for thread in self.living() {
            let State::Blocked(until, descriptors) = &*thread.state.borrow() else { continue };
            has_hope |= *until != Until::Woken || !descriptors.is_empty();
            watched.extend(descriptors);
            watchers.extend(descriptors.iter().map(|_| thread.clone()));
            if let Until::Time(deadline) = until {
                deadlines.push((*deadline, thread.clone()));
            }
        }
        deadlines.sort_by_key(|(deadline, _)| *deadline);
        let is_idle = self.ready.borrow().is_empty();
        if is_idle && !has_hope {
            return interrupts::report_deadlock(ruby);
        }
        if is_idle || !watched.is_empty() {
            let first = deadlines.first().map(|(deadline, _)| deadline.saturating_duration_since(Instant::now()));
            let are_ready = process::poll(&watched, if is_idle { first } else { Some(Duration::ZERO) });
            watchers.iter().zip(are_ready).filter(|(_, is_ready)| *is_ready).for_each(|(thread, _)| self.wake(thread));
        }
        let now = Instant::now();
        deadlines.iter().take_while(|(deadline, _)| *deadline <= now).for_each(|(_, thread)| self.wake(thread));
        Ok(())
    }

    fn resume(&self, ruby: &mut Ruby, thread: &Rc<Thread>) -> Flow<()> {
        let (main, root) = (self.current.replace(thread.clone()), thread.root.borrow().clone());
        let outcome = special_variables::resume_with_own(ruby, &root, Ok(thread.body.take()));
        // After a fork, this thread has become the main one, and its end is that of the process.
        if self.is_main(thread) {
            return Err(Cause::Exit(0).into());
        }
        self.current.replace(main);
        if !matches!(thread.departure.take(), Departure::Park) {
            self.finish_thread(ruby, thread);
        }
        match outcome {
            Err(unwind) if matches!(*unwind.0, Cause::Exit(_)) => Err(unwind),
            _ => Ok(()),
        }
    }

    fn finish_thread(&self, ruby: &mut Ruby, thread: &Rc<Thread>) {
        thread.state.replace(State::Dead);
        thread.backtrace.take();
        thread.object.take();
        fibers::mark_terminated(&thread.root.borrow());
        self.others.borrow_mut().retain(|other| !Rc::ptr_eq(other, thread));
        thread.joiners.wake_all(ruby);
        // Its locks are free now, and whoever waits for one must look again.
        if thread.locks_held.get() > 0 {
            self.living().iter().for_each(|other| self.wake(other));
        }
        if !self.has_others() {
            self.timer.take();
        }
    }

    /// Lets other threads run. The current one must be blocked, or among the ready ones.
    fn switch(&self, ruby: &mut Ruby, thread: &Rc<Thread>) -> Flow<()> {
        if self.has_others() {
            thread.backtrace.replace(ruby.host.backtrace(usize::MAX));
        }
        // Each thread has its own `$?`.
        let (status, holds) = (ruby.global("$?").value.take(), self.holds.take());
        let outcome = if self.is_main(thread) { self.run_others(ruby) } else { fibers::park(ruby, thread).map(drop) };
        if outcome.is_err() {
            self.ready.borrow_mut().retain(|other| !Rc::ptr_eq(other, thread));
        }
        thread.state.replace(State::Ready);
        self.holds.set(holds);
        ruby.global("$?").value.replace(status);
        outcome
    }
}

/// Waits while other threads run, until the time comes or a descriptor is ready. It may return sooner, so a caller
/// must look again at what it waits for. Signal handlers run here, and another thread's `raise` is raised here.
pub fn block(ruby: &mut Ruby, until: Until, descriptors: &[(RawFd, PollFlags)]) -> Flow<()> {
    let scheduler = Scheduler::of(ruby);
    let thread = scheduler.current();
    if interrupts::handle(ruby, &thread, Moment::Blocking)? == 0 {
        thread.state.replace(State::Blocked(until, descriptors.to_vec()));
        scheduler.switch(ruby, &thread)?;
    }
    interrupts::handle(ruby, &thread, Moment::Blocking).map(drop)
}

/// `Thread.pass`
pub fn pass(ruby: &mut Ruby) -> Flow<()> {
    let scheduler = Scheduler::of(ruby);
    let thread = scheduler.current();
    if scheduler.has_others() {
        scheduler.ready.borrow_mut().push_back(thread.clone());
        scheduler.switch(ruby, &thread)?;
    }
    interrupts::handle(ruby, &thread, Moment::Running).map(drop)
}

/// Runs wherever signal handlers may.
fn handle_interrupts(host: &mut dyn Host) -> Flow<()> {
    let ruby = &mut host.as_ruby();
    let scheduler = Scheduler::of(ruby);
    if scheduler.is_choosing.get() || scheduler.holds.get() > 0 {
        return Ok(());
    }
    let thread = scheduler.current();
    let is_main_wanted = !scheduler.is_main(&thread) && scheduler.main().interrupts.has_signals();
    if is_main_wanted || scheduler.slice_start.get().elapsed() >= TIME_SLICE / 2 {
        return pass(ruby);
    }
    interrupts::handle(ruby, &thread, Moment::Running).map(drop)
}

/// The object of a living thread.
pub fn object_of(ruby: &mut Ruby, thread: &Rc<Thread>) -> Flow<Value> {
    if thread.object.borrow().is_nil() {
        let class = ruby.own_constant(ruby.core.object, sym!("Thread"))?.unwrap_or_default();
        let class = ruby.module(&class)?;
        let object = ruby.new_object(class);
        _ = object.payload.set(thread.clone());
        thread.object.replace(object.into());
    }
    Ok(thread.object.borrow().clone())
}
