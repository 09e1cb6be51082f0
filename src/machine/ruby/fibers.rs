//! Fibers: each has its own stack and frames, and its own native stack for the built-in code that it is inside of.
//!
//! A suspended fiber's stack refers to the fiber, so only the cycle collector finds that nothing else does. Such a fiber
//! is unwound when the next one starts, which frees what its native frames hold.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::RefCell;
use std::mem::swap;
use std::rc::{Rc, Weak};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use hashbrown::HashSet;

use super::Invocation;
use crate::machine::{Frame, FrameKind, Machine, Save, Stack};
use crate::optree::OpRef;
use crate::runtime::native_stack::Floor;
use crate::runtime::ruby::raise;
use crate::runtime::{Cause, Escape, Flow, ScopeKey, limits};
use crate::value::Value;
use crate::value::ruby::{Holder, Holding, Symbol};

/// Address space, of which a fiber touches only what it uses. One that needs more goes on in a further segment.
const NATIVE_STACK: usize = 384 << 10;
const SPARE_STACKS: usize = 16;
/// A collection is due when there are this many more fibers than the last one left.
const FIBERS_BETWEEN_COLLECTIONS: usize = 1_000;
/// The system limits a process's mappings, and the rest of the interpreter aborts without them. Among more fibers than
/// this, a new one must leave room for a few.
const MANY_FIBERS: usize = 8_000;
const SPARE_MAPPINGS: usize = 8;

type Message = Flow<Value>;
/// The machine goes along with each switch. Otherwise the optimiser could take it that the other side cannot change it.
type WithMachine<T> = (*mut Machine, T);
type NativeFrames = Coroutine<WithMachine<Message>, WithMachine<Value>, Message>;
type Suspender = Yielder<WithMachine<Message>, WithMachine<Value>>;

#[derive(Default)]
pub(super) struct Fibers {
    /// The way out of the running fiber.
    yielder: Option<*const Suspender>,
    spare_stacks: Vec<DefaultStack>,
    /// Each fiber that has started and not ended has a weak handle to this.
    abandoned: Rc<Abandoned>,
    left_by_collection: usize,
}

type Abandoned = RefCell<Vec<Waiting>>;

impl Fibers {
    fn count(&self) -> usize {
        Rc::weak_count(&self.abandoned)
    }

    fn take_stack(&mut self) -> Option<DefaultStack> {
        let stack = self.spare_stacks.pop().or_else(|| DefaultStack::new(NATIVE_STACK).ok())?;
        let has_room = || [(); SPARE_MAPPINGS].map(|()| DefaultStack::new(0)).iter().all(Result::is_ok);
        (self.count() < MANY_FIBERS || has_room()).then_some(stack)
    }
}

impl super::Side {
    #[inline(always)]
    pub fn is_in_fiber(&self) -> bool {
        self.fibers.yielder.is_some()
    }
}

/// The part of the machine that changes with the fiber.
struct Execution {
    stack: Stack,
    marks: Vec<usize>,
    frames: Vec<Frame>,
    saves: Vec<(ScopeKey, Save)>,
    current: OpRef,
    native_depth: usize,
    native_floor: Floor,
    recursion: HashSet<(Symbol, usize, usize)>,
    catch_tags: Vec<Value>,
    yielder: Option<*const Suspender>,
}

/// A fiber that is not running.
struct Waiting {
    native: Native,
    execution: Execution,
    abandoned: Weak<Abandoned>,
    /// Its native frames refer to the machine at this address.
    machine: *mut Machine,
}

/// Empty only once the fiber has ended.
struct Native(Option<NativeFrames>);

impl Drop for Native {
    fn drop(&mut self) {
        if let Some(coroutine) = self.0.as_mut().filter(|coroutine| coroutine.started()) {
            // SAFETY: nothing outside refers to the native frames. They hold counted values, which then stay allocated.
            unsafe { coroutine.force_reset() };
        }
    }
}

pub(super) struct Fiber {
    /// Absent while the fiber runs, and once it has ended.
    waiting: RefCell<Option<Waiting>>,
}

impl Fiber {
    pub(super) fn of(value: &Value) -> Option<&Fiber> {
        value.payload().and_then(|Holding(holder)| (&**holder as &dyn Any).downcast_ref())
    }
}

impl Holder for Fiber {
    fn for_each_held(&self, look: &mut dyn FnMut(&Value)) {
        if let Some(Waiting { execution, .. }) = &*self.waiting.borrow() {
            execution.stack.all().iter().chain(&execution.catch_tags).for_each(look);
        }
    }

    fn abandon(&self) {
        if let Some(waiting) = self.waiting.take()
            && let Some(abandoned) = waiting.abandoned.upgrade()
        {
            abandoned.borrow_mut().push(waiting);
        }
    }
}

impl Machine {
    pub(super) fn create_fiber(&mut self) -> Flow<Fiber> {
        let fibers = &self.ruby_side.fibers;
        self.free_abandoned_fibers(fibers.count() >= fibers.left_by_collection + FIBERS_BETWEEN_COLLECTIONS);
        let Some(native) = self.ruby_side.fibers.take_stack() else {
            raise!(self.ruby(), Fiber, "can't allocate a stack for another fiber");
        };
        let (machine, idle, native_floor) = (&raw mut *self, self.frames[0].call, Floor::of(&native));
        let coroutine = Coroutine::with_stack(native, |yielder: &Suspender, (machine, body): WithMachine<Message>| {
            // SAFETY: `switch_to` passes its own machine, and leaves it alone until this suspends or ends.
            let vm = unsafe { &mut *machine };
            vm.ruby_side.fibers.yielder = Some(yielder);
            // The proc leads to the fiber, so it must not stay in a native frame, where the collector cannot see it.
            vm.run_to_result(0, |vm| vm.start_block(&body?, Invocation::plain(0, FrameKind::Callback), None))
        });
        let (marks, saves, catch_tags, yielder, recursion) = Default::default();
        let (frames, native_depth) = (vec![Frame::outermost(idle)], limits::NATIVE_DEPTH - limits::FIBER_NATIVE_DEPTH);
        let execution = Execution {
            stack: Stack::new(),
            marks,
            frames,
            saves,
            current: idle,
            native_depth,
            native_floor,
            recursion,
            catch_tags,
            yielder,
        };
        let abandoned = Rc::downgrade(&self.ruby_side.fibers.abandoned);
        Ok(Fiber {
            waiting: RefCell::new(Some(Waiting { native: Native(Some(coroutine)), execution, abandoned, machine })),
        })
    }

    fn free_abandoned_fibers(&mut self, collects_first: bool) {
        let collector = &self.ruby_state().collector;
        if collects_first && !collector.is_paused.get() {
            collector.collect();
        }
        for waiting in self.ruby_side.fibers.abandoned.take() {
            let fiber = Fiber { waiting: RefCell::new(Some(waiting)) };
            _ = self.switch_to(&fiber, Err(Cause::Escape(Escape::Abandon, Value::Undef).into()));
        }
        let fibers = &mut self.ruby_side.fibers;
        fibers.left_by_collection =
            fibers.count().min(if collects_first { usize::MAX } else { fibers.left_by_collection });
    }

    fn exchange(&mut self, execution: &mut Execution) {
        swap(&mut self.stack, &mut execution.stack);
        swap(&mut self.marks, &mut execution.marks);
        swap(&mut self.frames, &mut execution.frames);
        swap(&mut self.saves, &mut execution.saves);
        swap(&mut self.current, &mut execution.current);
        swap(&mut self.native_depth, &mut execution.native_depth);
        execution.native_floor.exchange();
        swap(&mut *self.ruby_state().recursion.borrow_mut(), &mut execution.recursion);
        swap(&mut *self.ruby_state().catch_tags.borrow_mut(), &mut execution.catch_tags);
        swap(&mut self.ruby_side.fibers.yielder, &mut execution.yielder);
    }

    pub(super) fn switch_to(&mut self, fiber: &Fiber, message: Message) -> Flow<Value> {
        let mut waiting = fiber.waiting.borrow_mut().take_if(|waiting| std::ptr::eq(waiting.machine, self));
        let Some(Waiting { native: Native(Some(coroutine)), execution, .. }) = &mut waiting else {
            raise!(self.ruby(), Fiber, "this fiber cannot be resumed")
        };
        self.exchange(execution);
        let outcome = coroutine.resume((self, message));
        self.exchange(execution);
        match outcome {
            CoroutineResult::Yield((_, value)) => {
                fiber.waiting.replace(waiting);
                Ok(value)
            }
            CoroutineResult::Return(result) => {
                let (ended, spare) =
                    (waiting.and_then(|mut it| it.native.0.take()), &mut self.ruby_side.fibers.spare_stacks);
                if let Some(ended) = ended
                    && spare.len() < SPARE_STACKS
                {
                    spare.push(ended.into_stack());
                }
                result
            }
        }
    }

    pub(super) fn switch_back(&mut self, value: Value) -> Flow<Value> {
        let Some(yielder) = self.ruby_side.fibers.yielder else {
            raise!(self.ruby(), Fiber, "attempt to yield on a not resumed fiber")
        };
        // SAFETY: the yielder lives at the bottom of the running fiber's native stack.
        unsafe { &*yielder }.suspend((self, value)).1
    }
}
