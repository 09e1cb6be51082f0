//! `Mutex`, `Monitor` and `ConditionVariable`.
//!
//! A lock belongs to a fiber, and is free again once that fiber's thread has ended.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use super::scheduler::{Scheduler, Thread, Until, WaitList};
use super::{limit_of, sleep, state_of, wake_up};
use crate::library::ruby::fibers;
use crate::runtime::Flow;
use crate::runtime::ruby::{Outcome, Receiver, Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::sym;

#[derive(Default)]
struct Lock {
    /// The thread, and the address of its fiber.
    owner: RefCell<Option<(Rc<Thread>, usize)>>,
    /// How many times a monitor has been entered.
    depth: Cell<usize>,
    waiting: WaitList,
}

impl<'a> Receiver<'a> for &'a Lock {
    fn of(value: &'a Value) -> Option<Self> {
        state_of(value.holder()?)
    }
}

impl<'a> Receiver<'a> for &'a WaitList {
    fn of(value: &'a Value) -> Option<Self> {
        state_of(value.holder()?)
    }
}

methods! { MUTEX = |ruby, lock: &Lock, call|
    "locked?" () => lock.is_locked();
    "owned?" () => lock.is_owned(ruby);
    "try_lock" () => lock.try_lock(ruby);
    "lock" () => lock.lock(ruby).map(|()| call.receiver)?;
    "unlock" () => lock.unlock(ruby).map(|()| call.receiver)?;
    "synchronize" () => {
        if !call.has_block() {
            raise!(ruby, Thread, "must be called with a block");
        }
        lock.lock(ruby)?;
        let outcome = ruby.yield_to(call.block, &[]);
        lock.unlock(ruby).and(outcome)?
    };
    "sleep" (length: Option<&Value>) => {
        let (start, limit) = (Instant::now(), limit_of(ruby, length.unwrap_or(Value::UNDEF))?);
        let was_roused = lock.released_during(ruby, |ruby| sleep(ruby, Until::after(limit)))?;
        was_roused.then(|| start.elapsed().as_secs_f64().round() as i64)
    };
}

methods! { MONITOR = |ruby, lock: &Lock, call|
    "mon_locked?" () => lock.is_locked();
    "mon_owned?" () => lock.is_owned(ruby);
    "mon_check_owner" () => lock.check_owner(ruby)?;
    "enter mon_enter" () => lock.enter(ruby)?;
    "try_enter try_mon_enter mon_try_enter" () => (lock.is_owned(ruby) || !lock.is_locked()) && lock.enter(ruby).is_ok();
    "exit mon_exit" () => lock.exit(ruby)?;
    "synchronize mon_synchronize" () => {
        lock.enter(ruby)?;
        let outcome = ruby.yield_to(call.block, &[]);
        lock.exit(ruby).and(outcome)?
    };
    "wait_for_cond" (condition: &Value, length: &Value) => {
        let Some(waiting) = <&WaitList>::of(condition) else { return Err(ruby.wrong_receiver(condition)) };
        let (until, depth) = (Until::after(limit_of(ruby, length)?), lock.depth.get());
        let outcome = while_listed(ruby, waiting, |ruby| lock.released_during(ruby, |ruby| sleep(ruby, until)));
        lock.depth.set(depth);
        outcome?
    };
}

methods! { CONDITION_VARIABLE = |ruby, waiting: &WaitList, call|
    "wait" (mutex: &Value, length: Option<&Value>) => {
        while_listed(ruby, waiting, |ruby| ruby.send(mutex, sym!("sleep"), &[length.into_value()]))?
    };
    "signal" () => {
        waiting.wake_one(ruby).inspect(|thread| wake_up(ruby, thread));
        call.receiver
    };
    "broadcast" () => {
        while let Some(thread) = waiting.wake_one(ruby) {
            wake_up(ruby, &thread);
        }
        call.receiver
    };
}

fn while_listed<R>(ruby: &mut Ruby, waiting: &WaitList, wait: impl FnOnce(&mut Ruby) -> R) -> R {
    let thread = waiting.enter(&Scheduler::of(ruby));
    let result = wait(ruby);
    waiting.leave(&thread);
    result
}

fn lock_owner(ruby: &mut Ruby) -> (Rc<Thread>, usize) {
    let thread = Scheduler::of(ruby).current();
    let fiber = fibers::running_in(ruby, &thread).identity().map_or(0, |header| header.address());
    (thread, fiber)
}

impl Lock {
    fn is_locked(&self) -> bool {
        self.owner.borrow().as_ref().is_some_and(|(thread, _)| !thread.is_dead())
    }

    fn is_owned(&self, ruby: &mut Ruby) -> bool {
        self.is_locked() && self.owner.borrow().as_ref().is_some_and(|(_, fiber)| *fiber == lock_owner(ruby).1)
    }

    fn try_lock(&self, ruby: &mut Ruby) -> bool {
        if self.is_locked() {
            return false;
        }
        let (thread, fiber) = lock_owner(ruby);
        thread.locks_held.update(|count| count + 1);
        self.owner.replace(Some((thread, fiber)));
        self.depth.set(0);
        true
    }

    fn lock(&self, ruby: &mut Ruby) -> Flow<()> {
        let thread = Scheduler::of(ruby).current();
        if thread.interrupts.is_in_trap.get() {
            raise!(ruby, Thread, "can't be called from trap context");
        }
        while !self.try_lock(ruby) {
            if self.is_owned(ruby) {
                raise!(ruby, Thread, "deadlock; recursive locking");
            }
            if self.owner.borrow().as_ref().is_some_and(|(owner, _)| Rc::ptr_eq(owner, &thread)) {
                raise!(ruby, Thread, "deadlock; lock already owned by another fiber belonging to the same thread");
            }
            self.waiting.wait(ruby, Until::Woken)?;
        }
        Ok(())
    }

    fn unlock(&self, ruby: &mut Ruby) -> Flow<()> {
        if !self.is_locked() {
            raise!(ruby, Thread, "Attempt to unlock a mutex which is not locked");
        }
        if !self.is_owned(ruby) {
            raise!(ruby, Thread, "Attempt to unlock a mutex which is locked by another thread/fiber");
        }
        self.owner.take().inspect(|(thread, _)| thread.locks_held.update(|count| count - 1));
        self.waiting.wake_one(ruby);
        Ok(())
    }

    /// The lock is held again afterwards, even if the thread is interrupted while it waits for that.
    fn released_during<R>(&self, ruby: &mut Ruby, wait: impl FnOnce(&mut Ruby) -> Flow<R>) -> Flow<R> {
        self.unlock(ruby)?;
        let (mut outcome, thread) = (wait(ruby), Scheduler::of(ruby).current());
        while !self.try_lock(ruby) {
            if let Err(interrupt) = self.waiting.wait(ruby, Until::Woken) {
                outcome = Err(interrupt);
                // The main thread must be able to end, or a deadlock would be reported for ever.
                if Scheduler::of(ruby).is_main(&thread) {
                    break;
                }
            }
        }
        outcome
    }

    fn check_owner(&self, ruby: &mut Ruby) -> Flow<()> {
        if !self.is_owned(ruby) {
            raise!(ruby, Thread, "current thread not owner");
        }
        Ok(())
    }

    fn enter(&self, ruby: &mut Ruby) -> Flow<()> {
        if !self.is_owned(ruby) {
            self.lock(ruby)?;
        }
        self.depth.update(|depth| depth + 1);
        Ok(())
    }

    fn exit(&self, ruby: &mut Ruby) -> Flow<()> {
        self.check_owner(ruby)?;
        self.depth.update(|depth| depth.saturating_sub(1));
        if self.depth.get() == 0 { self.unlock(ruby) } else { Ok(()) }
    }
}
