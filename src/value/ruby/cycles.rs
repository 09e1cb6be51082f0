//! Collects the cycles that reference counts cannot free.
//!
//! A cycle can be closed only by storing into an object that already exists, so each such object is noted as
//! a *suspect*. A collection walks what the suspects reach, and counts the references that it finds. An object
//! with more references than that is held from outside; whatever no such object reaches is garbage, and is
//! emptied. No roots are needed, so native code can hold values wherever it likes.
//!
//! Most collections start from the new suspects alone, and stop at the objects that have survived an earlier one. A
//! full collection waits until the survivors have doubled, so the cost of each suspect stays constant. A small heap, which
//! is quick to walk, waits only until they have grown by a quarter.

use super::collectable::CollectableClasses;
use super::reachability::{Extent, Graph};
use super::text::TextBody;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::OnceLock;

use super::EnvironmentBody;
use super::map::MapBody;
use super::object::ObjectBody;
use crate::value::array::ArrayBody;
use crate::value::heap::WeakHandle;
use crate::value::{Header, Marks, Value};

/// So few that their garbage is still in the processor's cache when its memory is used again.
const SUSPECTS_BETWEEN_COLLECTIONS: usize = 700;
const BYTES_OF_A_SUSPECT: usize = 256;
const FEWEST_SURVIVORS: usize = 10_000;
/// In objects.
const SMALL_HEAP: usize = 150_000;

const LARGE_COLLECTION: usize = 20_000;

static AFTER_LARGE_COLLECTIONS: OnceLock<fn()> = OnceLock::new();

/// Has `trim` called whenever Ruby's cycle collector has freed a great deal, so that an allocator can give that memory
/// back to the system. Only the first call has an effect.
pub fn after_large_collections(trim: fn()) {
    _ = AFTER_LARGE_COLLECTIONS.set(trim);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Generations {
    Young,
    All,
}

enum Suspect {
    Object(WeakHandle<ObjectBody>),
    Array(WeakHandle<ArrayBody>),
    Map(WeakHandle<MapBody>),
    Environment(WeakHandle<EnvironmentBody>),
    Text(WeakHandle<TextBody>),
}

impl Suspect {
    #[inline]
    fn is_gone(&self) -> bool {
        self.upgrade().is_none()
    }
    fn upgrade(&self) -> Option<Value> {
        match self {
            Suspect::Object(object) => object.upgrade().map(Value::Object),
            Suspect::Array(array) => array.upgrade().map(Value::ArrayRef),
            Suspect::Map(map) => map.upgrade().map(Value::Map),
            Suspect::Environment(environment) => environment.upgrade().map(Value::Environment),
            Suspect::Text(text) => text.upgrade().map(Value::Text),
        }
    }
}

/// What holds values outside any container, as a suspended fiber does on its stack.
pub trait Holder: Any {
    fn for_each_held(&self, look: &mut dyn FnMut(&Value));

    /// Nothing can reach it any more.
    fn abandon(&self);
}

/// The one kind of payload that the collector looks into.
pub struct Holding(pub Box<dyn Holder>);

#[derive(Default)]
pub struct Collector {
    suspects: RefCell<Vec<Suspect>>,
    /// The suspects that have been through a collection.
    old_suspects: RefCell<Vec<Suspect>>,
    /// How many objects the last full collection found alive, and how many more have survived since.
    live: Cell<usize>,
    promoted: Cell<usize>,
    /// What else has been allocated since the last collection, counted as suspects.
    pressure: Cell<usize>,
    /// Whether any string has been able to close a cycle.
    pub follows_strings: Cell<bool>,
    pub is_paused: Cell<bool>,
    pub collections: Cell<usize>,
    pub classes: CollectableClasses,
}

impl Value {
    /// The header of a value that can hold others.
    #[inline(always)]
    pub fn container(&self) -> Option<&Header> {
        match self {
            Value::Object(object) => Some(object.header()),
            Value::ArrayRef(array) => Some(array.header()),
            Value::Map(map) => Some(map.header()),
            Value::Environment(environment) => Some(environment.header()),
            _ => None,
        }
    }

    /// The header of a value that the collector looks into: a container, or a string with instance variables or a class.
    #[inline(always)]
    pub(super) fn traced(&self) -> Option<&Header> {
        match self {
            Value::Text(text) if text.header().has(Marks::SHADOWED) => Some(text.header()),
            _ => self.container(),
        }
    }

    /// Whether the collector must hear of storing this value in the object with that header. Nothing can lead
    /// back to an object whose only reference is the one being used.
    #[inline(always)]
    pub fn could_close_cycle(&self, holder: &Header) -> bool {
        self.container().is_some() && !holder.has(Marks::SUSPECT) && holder.count() > 1
    }
}

impl Collector {
    /// Notes that something may be stored in `container`.
    #[inline]
    pub fn suspect(&self, container: &Value) {
        if let Some(header) = container.traced().filter(|header| !header.has(Marks::SUSPECT)) {
            header.mark(Marks::SUSPECT);
            self.add(container);
        }
    }

    /// Brings the next collection nearer, for something large that only a cycle may come to hold.
    pub fn add_pressure(&self, bytes: usize) {
        self.pressure.update(|pressure| pressure + bytes / BYTES_OF_A_SUSPECT);
    }

    fn add(&self, container: &Value) {
        // Most suspects die young and in no cycle. Forgetting one at once frees its memory while that is in the cache.
        while self.suspects.borrow_mut().pop_if(|latest| latest.is_gone()).is_some() {}
        let waiting = self.suspects.borrow().len();
        if waiting + self.pressure.get() >= SUSPECTS_BETWEEN_COLLECTIONS && !self.is_paused.get() {
            let live = self.live.get();
            if self.promoted.get() > FEWEST_SURVIVORS + (live / 4).max(live.saturating_sub(SMALL_HEAP)) {
                self.collect();
            } else {
                let survivors = self.collect_in(Generations::Young);

                self.promoted.update(|before| before + survivors);
            }
        }
        self.suspects.borrow_mut().push(match container {
            Value::Object(object) => Suspect::Object(object.downgrade()),
            Value::ArrayRef(array) => Suspect::Array(array.downgrade()),
            Value::Map(map) => Suspect::Map(map.downgrade()),
            Value::Environment(environment) => Suspect::Environment(environment.downgrade()),
            Value::Text(text) => {
                self.follows_strings.set(true);
                Suspect::Text(text.downgrade())
            }
            _ => return,
        });
    }

    pub fn collect(&self) {
        self.suspects.borrow_mut().append(&mut self.old_suspects.take());
        self.live.set(self.collect_in(Generations::All));
        self.promoted.set(0);
    }

    /// Returns how many objects it found alive.
    fn collect_in(&self, generations: Generations) -> usize {
        let mut suspects = self.suspects.take();
        self.pressure.set(0);
        let extent = Extent {
            has_survivors: generations == Generations::All,
            has_classes: !self.classes.is_empty(),
            has_strings: self.follows_strings.get(),
        };
        let graph = Graph::reached_from(suspects.iter().filter_map(Suspect::upgrade), suspects.len(), extent);
        let [freed, live] = [false, true].map(|is_live| {
            graph.nodes.iter().filter(|node| node.is_live == is_live).map(|node| node.weight as usize).sum::<usize>()
        });
        let garbage = || graph.nodes.iter().filter(|node| !node.is_live).map(|node| &node.value);
        garbage().for_each(empty);
        // An abandoned fiber has yet to be unwound, and its frames may be those of singleton methods.
        if extent.has_classes && !garbage().any(|value| value.payload::<Holding>().is_some()) {
            self.classes.free(&garbage().filter_map(Value::as_collectable_class).collect());
        }
        drop(graph);
        suspects.retain(|suspect| !suspect.is_gone());
        self.old_suspects.borrow_mut().append(&mut suspects);
        self.collections.set(self.collections.get() + 1);
        if freed >= LARGE_COLLECTION.max(live / 2) {
            AFTER_LARGE_COLLECTIONS.get().inspect(|trim| trim());
        }
        live
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.classes.free_all();
        self.collect();
    }
}

fn empty(garbage: &Value) {
    // An instance holds its class to the last. Freeing the class breaks any cycle through it.
    if let Some(object) = garbage.holder() {
        let mut fields = object.fields.borrow_mut();
        fields
            .iter_mut()
            .filter(|field| field.as_collectable_class().is_none())
            .for_each(|field| *field = Value::Undef);
    }
    match garbage {
        Value::Object(_) => _ = garbage.payload().map(|Holding(payload)| payload.abandon()),
        Value::ArrayRef(array) => array.elements_mut().clear(),
        Value::Environment(locals) => locals.slots.borrow_mut().fill(Value::Undef),
        Value::Map(map) => drop((map.table.take(), map.default.take())),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Array;

    #[test]
    fn frees_a_cycle_once_nothing_outside_holds_it() {
        let (collector, witness, array) = (Collector::default(), Array::default(), Array::default());
        let inner = Array::holding(vec![array.clone().into(), witness.clone().into()]);
        collector.suspect(&array.clone().into());
        array.elements_mut().push(inner.into());
        collector.collect();
        assert_eq!((array.elements().count(), witness.header().count()), (1, 2));
        drop(array);
        collector.collect();
        assert_eq!(witness.header().count(), 1);
    }
}
