//! Fibers: each has its own stack and frames, and its own native stack for the built-in code that it is inside of.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::mem::swap;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::machine::{Frame, Machine, Save, Stack};
use crate::optree::OpRef;
use crate::runtime::ruby::{Host, raise};
use crate::runtime::{Flow, ScopeKey, limits};
use crate::value::Value;

/// Address space, of which a fiber touches only what it uses.
const NATIVE_STACK: usize = 64 << 20;
const SPARE_STACKS: usize = 16;

type Message = Flow<Value>;
type NativeFrames = Coroutine<Message, Value, Message>;

#[derive(Default)]
pub(super) struct Fibers {
    /// The way out of the running fiber.
    yielder: Option<*const Yielder<Message, Value>>,
    spare_stacks: Vec<DefaultStack>,
}

impl super::Side {
    /// A native stack must not grow here: the guard would be left watching the wrong one after a switch.
    #[inline(always)]
    pub fn is_in_fiber(&self) -> bool {
        self.fibers.yielder.is_some()
    }
}

/// The part of the machine that changes with the fiber.
struct Thread {
    stack: Stack,
    marks: Vec<usize>,
    frames: Vec<Frame>,
    saves: Vec<(ScopeKey, Save)>,
    current: OpRef,
    native_depth: usize,
    catch_tags: Vec<Value>,
    yielder: Option<*const Yielder<Message, Value>>,
}

pub(super) struct Fiber {
    /// Absent while the fiber runs, and once it has ended.
    waiting: RefCell<Option<(NativeFrames, Thread)>>,
    /// Its native frames refer to the machine at this address.
    machine: *mut Machine,
}

impl Drop for Fiber {
    fn drop(&mut self) {
        if let Some((coroutine, _)) = self.waiting.get_mut().as_mut().filter(|(coroutine, _)| coroutine.started()) {
            // SAFETY: the native frames of an abandoned fiber hold only counted values, which then stay allocated.
            unsafe { coroutine.force_reset() };
        }
    }
}

impl Machine {
    pub(super) fn create_fiber(&mut self) -> Flow<Fiber> {
        let Ok(native) = self.ruby_side.fibers.spare_stacks.pop().map_or_else(|| DefaultStack::new(NATIVE_STACK), Ok)
        else {
            raise!(self.ruby(), Fiber, "can't allocate a stack for another fiber");
        };
        let (machine, idle) = (&raw mut *self, self.frames[0].call);
        let coroutine = Coroutine::with_stack(native, move |yielder: &Yielder<Message, Value>, body: Message| {
            // SAFETY: `switch_to` has checked the address, and leaves the machine alone until this suspends or ends.
            let vm = unsafe { &mut *machine };
            vm.ruby_side.fibers.yielder = Some(yielder);
            vm.yield_to(&body?, &[])
        });
        let (marks, saves, catch_tags, yielder) = Default::default();
        let (frames, native_depth) = (vec![Frame::outermost(idle)], limits::NATIVE_DEPTH - limits::FIBER_NATIVE_DEPTH);
        let thread =
            Thread { stack: Stack::new(), marks, frames, saves, current: idle, native_depth, catch_tags, yielder };
        Ok(Fiber { waiting: RefCell::new(Some((coroutine, thread))), machine })
    }

    fn exchange(&mut self, thread: &mut Thread) {
        swap(&mut self.stack, &mut thread.stack);
        swap(&mut self.marks, &mut thread.marks);
        swap(&mut self.frames, &mut thread.frames);
        swap(&mut self.saves, &mut thread.saves);
        swap(&mut self.current, &mut thread.current);
        swap(&mut self.native_depth, &mut thread.native_depth);
        swap(&mut *self.ruby_state().catch_tags.borrow_mut(), &mut thread.catch_tags);
        swap(&mut self.ruby_side.fibers.yielder, &mut thread.yielder);
    }

    pub(super) fn switch_to(&mut self, fiber: &Fiber, message: Message) -> Flow<Value> {
        let waiting = std::ptr::eq(fiber.machine, self).then(|| fiber.waiting.take()).flatten();
        let Some((mut coroutine, mut thread)) = waiting else {
            raise!(self.ruby(), Fiber, "this fiber cannot be resumed")
        };
        self.exchange(&mut thread);
        let outcome = coroutine.resume(message);
        self.exchange(&mut thread);
        match outcome {
            CoroutineResult::Yield(value) => {
                fiber.waiting.replace(Some((coroutine, thread)));
                Ok(value)
            }
            CoroutineResult::Return(result) => {
                let spare = &mut self.ruby_side.fibers.spare_stacks;
                spare.extend((spare.len() < SPARE_STACKS).then(|| coroutine.into_stack()));
                result
            }
        }
    }

    pub(super) fn switch_back(&mut self, value: Value) -> Flow<Value> {
        let Some(yielder) = self.ruby_side.fibers.yielder else {
            raise!(self.ruby(), Fiber, "attempt to yield on a not resumed fiber")
        };
        // SAFETY: the yielder lives at the bottom of the running fiber's native stack.
        unsafe { &*yielder }.suspend(value)
    }
}
