//! Stopping a running program from another thread.
//!
//! A request is noticed where signals are: at back edges and calls, and when it cuts a system call short. It
//! unwinds as an exit does, which no program can catch.

use super::{Unwind, meter};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::pthread::{Pthread, pthread_kill, pthread_self};
use nix::sys::signal::{SigSet, Signal};

use super::perl::signals;
use super::perl::system::calls::{self, Disposition};
use super::{Cause, Flow, Host};

/// The exit status of a program that was stopped, as `timeout` has it.
pub const STATUS: i32 = 124;

/// How long clean-up code has, once a time limit has stopped the rest.
const GRACE: Duration = Duration::from_secs(1);

/// A smaller block is counted only once it has been allocated.
pub const LARGE_BLOCK: usize = 1 << 20;

/// The requests, of all interpreters, that have not been noticed yet.
static OUTSTANDING: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Interrupted,
    TimeLimit,
    MemoryLimit,
}

/// Why a program was stopped, and the file and line that it had reached.
pub struct Stop {
    pub reason: Reason,
    pub place: String,
}

#[derive(Default)]
struct Run {
    /// Present while code is running.
    thread: Option<Pthread>,
    request: Option<Reason>,
    stop: Option<Stop>,
    /// When the time limit falls, and the thread that waits for that.
    timer: Option<(Instant, Sender<()>)>,
}

impl Run {
    fn take_request(&mut self) -> Option<Reason> {
        self.request.take().inspect(|_| _ = OUTSTANDING.fetch_sub(1, Ordering::SeqCst))
    }
}

/// Stops whatever an [`Interpreter`](crate::Interpreter) is running. It can be sent to another thread.
#[derive(Clone, Default)]
pub struct Interrupter(Arc<Mutex<Run>>);

impl Interrupter {
    /// Does nothing if the interpreter is idle.
    pub fn interrupt(&self) {
        self.request(Reason::Interrupted);
    }

    fn run(&self) -> MutexGuard<'_, Run> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn request(&self, reason: Reason) {
        let mut run = self.run();
        let Some(thread) = run.thread else { return };
        if run.request.replace(reason).is_none() {
            OUTSTANDING.fetch_add(1, Ordering::SeqCst);
        }
        signals::ask_for_attention();
        wake(thread);
    }

    /// Lets requests reach this thread until [`end`](Self::end).
    pub(crate) fn begin(&self, limit: Option<Duration>) {
        let mut run = self.run();
        run.thread = Some(pthread_self());
        run.timer =
            limit.and_then(|limit| Instant::now().checked_add(limit)).map(|deadline| self.start_timer(deadline));
    }

    fn start_timer(&self, deadline: Instant) -> (Instant, Sender<()>) {
        let (interrupter, mut wait) = (self.clone(), Some(deadline.saturating_duration_since(Instant::now())));
        (deadline, repeatedly(move || wait.take().unwrap_or(GRACE), move || interrupter.request(Reason::TimeLimit)))
    }

    /// Forks while no other thread holds the lock. The child has the same time limit.
    pub(crate) fn fork(&self) -> std::io::Result<i32> {
        let mut run = self.run();
        let child = calls::fork()?;
        if let Some((deadline, parents_timer)) = run.timer.take_if(|_| child == 0) {
            // Dropping it would try to wake a thread that only the parent has.
            std::mem::forget(parents_timer);
            run.timer = Some(self.start_timer(deadline));
        }
        Ok(child)
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.run().stop.is_some()
    }

    pub(crate) fn reason_for_stop(&self) -> Option<Reason> {
        self.run().stop.as_ref().map(|stop| stop.reason)
    }

    /// Returns the first stop since [`begin`](Self::begin).
    pub(crate) fn end(&self) -> Option<Stop> {
        let mut run = self.run();
        (run.thread, run.timer) = (None, None);
        run.take_request();
        run.stop.take()
    }
}

/// Calls `act` after each wait, on a thread of its own, until the result is dropped.
pub fn repeatedly(mut wait: impl FnMut() -> Duration + Send + 'static, act: impl Fn() + Send + 'static) -> Sender<()> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        // The program's signals must reach the thread that runs it.
        _ = SigSet::all().thread_block();
        while receiver.recv_timeout(wait()) == Err(RecvTimeoutError::Timeout) {
            act();
        }
    });
    sender
}

/// Cuts short any system call that `thread` waits in, with a signal that does nothing by default.
fn wake(thread: Pthread) {
    extern "C" fn do_nothing(_: i32) {}
    if calls::swap_disposition(libc::SIGURG, None).is_default() {
        calls::swap_disposition(libc::SIGURG, Some(Disposition::Catch(do_nothing)));
    }
    // The thread is alive, since it has not yet called `end`.
    _ = pthread_kill(thread, Signal::SIGURG);
}

pub fn are_outstanding() -> bool {
    OUTSTANDING.load(Ordering::SeqCst) > 0
}

/// Unwinds if this interpreter has been asked to stop.
pub fn check(host: &mut dyn Host) -> Flow<()> {
    let request = are_outstanding().then(|| host.extension::<Interrupter>().run().take_request()).flatten();
    let reason = request.or_else(|| meter::take_limit_exceeded().then_some(Reason::MemoryLimit));
    reason.map_or(Ok(()), |reason| Err(stop(host, reason)))
}

/// Unwinds if one block of this size would take the interpreter past its memory limit.
#[inline]
pub fn check_memory(host: &mut dyn Host, bytes: usize) -> Flow<()> {
    if bytes < LARGE_BLOCK || meter::has_room_for(bytes) { Ok(()) } else { Err(stop(host, Reason::MemoryLimit)) }
}

#[cold]
fn stop(host: &mut dyn Host, reason: Reason) -> Unwind {
    let place = format!("{} line {}", host.own_site().pragmas.file, host.own_site().line.get());
    host.extension::<Interrupter>().run().stop.get_or_insert(Stop { reason, place });
    Cause::Exit(STATUS).into()
}
