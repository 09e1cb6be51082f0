//! `Queue` and `SizedQueue`. The items are in a hidden array, where the cycle collector sees them.

use std::cell::Cell;

use super::scheduler::{Until, WaitList};
use super::state_of;
use crate::runtime::ruby::{Call, Receiver, Ruby, keywords, methods, raise};
use crate::runtime::{Flow, process};
use crate::value::ruby::sym;
use crate::value::{Array, Value};

#[derive(Default)]
struct State {
    capacity: Cell<Option<usize>>,
    is_closed: Cell<bool>,
    consumers: WaitList,
    producers: WaitList,
}

struct Queue<'a> {
    state: &'a State,
    items: Array,
}

impl<'a> Receiver<'a> for Queue<'a> {
    fn of(value: &'a Value) -> Option<Self> {
        let Value::ArrayRef(items) = value.holder()?.field(sym!("@__items"))? else { return None };
        Some(Queue { state: state_of(value.holder()?)?, items })
    }
}

/// What a call does when it cannot go ahead at once.
#[derive(Clone, Copy)]
enum WhenBlocked {
    Raise,
    Wait(Until),
}

methods! { QUEUE = |ruby, queue: Queue, call|
    "push << enq" (item: &Value) => queue.push(ruby, item, WhenBlocked::Raise).map(|_| call.receiver)?;
    "__push_within_limit" (item: &Value, options: &[Value]) => {
        let when_blocked = when_blocked(ruby, &Call { arguments: options, ..*call })?;
        queue.push(ruby, item, when_blocked)?.then_some(call.receiver)
    };
    "pop shift deq" (options: &[Value]) => when_blocked(ruby, call).and_then(|when_blocked| queue.pop(ruby, when_blocked))?;
    "length size" () => queue.items.elements().count();
    "empty?" () => queue.items.elements().count() == 0;
    "num_waiting" () => queue.state.consumers.count() + queue.state.producers.count();
    "closed?" () => queue.state.is_closed.get();
    "close" () => {
        queue.state.is_closed.set(true);
        queue.state.consumers.wake_all(ruby);
        queue.state.producers.wake_all(ruby);
        call.receiver
    };
    "clear" () => {
        ruby.send(&queue.items.clone().into(), sym!("clear"), &[])?;
        queue.state.producers.wake_all(ruby);
        call.receiver
    };
    "__capacity" () => queue.state.capacity.get();
    "__limit_to" (capacity: i64) => {
        if capacity <= 0 {
            raise!(ruby, Argument, "queue size must be positive");
        }
        queue.state.capacity.set(Some(capacity as usize));
        queue.state.producers.wake_all(ruby)
    };
}

/// Reads `non_block = false, timeout: nil`.
fn when_blocked(ruby: &mut Ruby, call: &Call) -> Flow<WhenBlocked> {
    let call = Call { has_keywords: call.has_keywords && !call.arguments.is_empty(), ..*call };
    let never_waits = keywords::admit(ruby, &call, 1, &["timeout"])?.first().is_some_and(Value::is_truthy);
    match call.keyword("timeout").unwrap_or_default() {
        Value::Undef if never_waits => Ok(WhenBlocked::Raise),
        Value::Undef => Ok(WhenBlocked::Wait(Until::Woken)),
        _ if never_waits => raise!(ruby, Argument, "can't set a timeout if non_block is enabled"),
        seconds => Ok(WhenBlocked::Wait(Until::after(Some(process::duration(ruby.float(&seconds)?))))),
    }
}

impl Queue<'_> {
    /// Returns false if the time ran out.
    fn push(&self, ruby: &mut Ruby, item: &Value, when_blocked: WhenBlocked) -> Flow<bool> {
        let is_full = || self.state.capacity.get().is_some_and(|capacity| self.items.elements().count() >= capacity);
        while is_full() && !self.state.is_closed.get() {
            match when_blocked {
                WhenBlocked::Raise => raise!(ruby, Thread, "queue full"),
                WhenBlocked::Wait(until) if until.has_come() => return Ok(false),
                WhenBlocked::Wait(until) => self.state.producers.wait(ruby, until)?,
            }
        }
        if self.state.is_closed.get() {
            return Err(ruby.error_of("ClosedQueueError", "queue closed"));
        }
        ruby.collector.suspect(&self.items.clone().into());
        self.items.elements_mut().push(item.clone());
        self.state.consumers.wake_one(ruby);
        Ok(true)
    }

    fn pop(&self, ruby: &mut Ruby, when_blocked: WhenBlocked) -> Flow<Option<Value>> {
        while self.items.elements().count() == 0 {
            match when_blocked {
                WhenBlocked::Raise => raise!(ruby, Thread, "queue empty"),
                WhenBlocked::Wait(until) if self.state.is_closed.get() || until.has_come() => return Ok(None),
                WhenBlocked::Wait(until) => self.state.consumers.wait(ruby, until)?,
            }
        }
        self.state.producers.wake_one(ruby);
        Ok(self.items.elements_mut().shift())
    }
}
