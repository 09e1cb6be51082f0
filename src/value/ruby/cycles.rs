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

use super::singleton::{self, SingletonClasses};
use super::text::TextBody;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::EnvironmentBody;
use super::map::MapBody;
use super::object::ObjectBody;
use crate::value::array::ArrayBody;
use crate::value::heap::WeakHandle;
use crate::value::{Header, Marks, Value};

const SUSPECTS_BETWEEN_COLLECTIONS: usize = 3_000;
const FEWEST_SUSPECTS: usize = 500;
const BYTES_OF_A_SUSPECT: usize = 256;
const FEWEST_SURVIVORS: usize = 10_000;
/// In objects.
const SMALL_HEAP: usize = 150_000;

/// The objects that a collection looks at. What the others hold counts as held from outside.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Generations {
    Young,
    All,
}

/// Whether a collection looks at the classes of objects. It need not if none is collectable, and must not once they
/// have gone with the interpreter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Classes {
    Ignored,
    Followed,
}

enum Suspect {
    Object(WeakHandle<ObjectBody>),
    Array(WeakHandle<ArrayBody>),
    Map(WeakHandle<MapBody>),
    Environment(WeakHandle<EnvironmentBody>),
    Text(WeakHandle<TextBody>),
}

impl Suspect {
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
    /// How many suspects sooner the next one comes, because those of the last each led to many survivors.
    haste: Cell<usize>,
    pub is_paused: Cell<bool>,
    pub collections: Cell<usize>,
    pub singleton_classes: SingletonClasses,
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
    fn traced(&self) -> Option<&Header> {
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
            header.mark(Marks::SUSPECT, true);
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
        if waiting + self.pressure.get() + self.haste.get() >= SUSPECTS_BETWEEN_COLLECTIONS && !self.is_paused.get() {
            let live = self.live.get();
            if self.promoted.get() > FEWEST_SURVIVORS + (live / 4).max(live.saturating_sub(SMALL_HEAP)) {
                self.collect();
            } else {
                let survivors = self.collect_in(Generations::Young);
                let enough = (waiting * FEWEST_SURVIVORS / survivors.max(1)).max(FEWEST_SUSPECTS);
                self.promoted.update(|before| before + survivors);
                self.haste.set(SUSPECTS_BETWEEN_COLLECTIONS.saturating_sub(enough));
            }
        }
        self.suspects.borrow_mut().push(match container {
            Value::Object(object) => Suspect::Object(object.downgrade()),
            Value::ArrayRef(array) => Suspect::Array(array.downgrade()),
            Value::Map(map) => Suspect::Map(map.downgrade()),
            Value::Environment(environment) => Suspect::Environment(environment.downgrade()),
            Value::Text(text) => Suspect::Text(text.downgrade()),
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
        let classes = if self.singleton_classes.is_empty() { Classes::Ignored } else { Classes::Followed };
        let mut graph = Graph::reached_from(&suspects, generations, classes);
        let live = graph.mark_live();
        let garbage = || graph.nodes.iter().filter(|node| !node.is_live).map(|node| &node.value);
        garbage().for_each(empty);
        // An abandoned fiber has yet to be unwound, and its frames may be those of singleton methods.
        if classes == Classes::Followed && !garbage().any(|value| value.payload::<Holding>().is_some()) {
            self.singleton_classes.free(&garbage().filter_map(Value::as_collectable_class).collect());
        }
        drop(graph);
        suspects.retain(|suspect| !suspect.is_gone());
        self.old_suspects.borrow_mut().append(&mut suspects);
        self.collections.set(self.collections.get() + 1);
        live
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.singleton_classes.free_all();
        self.collect();
    }
}

struct Node {
    value: Value,
    /// References from inside the graph, and the one above.
    known: u32,
    is_live: bool,
}

/// An object with one reference has no node: it lives and dies with its holder, and is walked as part of it.
struct Graph {
    nodes: Vec<Node>,
    /// Positions in `nodes`, by the address of the object.
    index: HashTable<u32>,
    classes: Classes,
    generations: Generations,
}

fn hash_of(address: usize) -> u64 {
    foldhash::fast::FixedState::default().hash_one(address)
}

impl Node {
    fn address(&self) -> usize {
        self.value.traced().map_or(0, Header::address)
    }
}

impl Graph {
    fn reached_from(suspects: &[Suspect], generations: Generations, classes: Classes) -> Graph {
        let count = suspects.len();
        let mut graph =
            Graph { nodes: Vec::with_capacity(count), index: HashTable::with_capacity(count), classes, generations };
        suspects.iter().filter_map(Suspect::upgrade).for_each(|suspect| graph.add(suspect, 1));
        let (mut pending, mut walked) = (Vec::new(), 0);
        while let Some(node) = graph.nodes.get(walked) {
            pending.push(node.value.clone());
            walked += 1;
            while let Some(holder) = pending.pop() {
                for_each_held(&holder, classes, |held, header| match graph.find(header) {
                    Some(node) => node.known += 1,
                    None if generations == Generations::Young && header.is_survivor() => {}
                    None if header.count() == 1 => pending.push(held.clone()),
                    None => graph.add(held.clone(), 2),
                });
            }
        }
        graph
    }

    fn add(&mut self, value: Value, known: u32) {
        let (node, nodes) = (Node { value, known, is_live: false }, &self.nodes);
        self.index
            .insert_unique(hash_of(node.address()), nodes.len() as u32, |at| hash_of(nodes[*at as usize].address()));
        self.nodes.push(node);
    }

    fn find(&mut self, header: &Header) -> Option<&mut Node> {
        if header.count() == 1 {
            return None;
        }
        let at =
            self.index.find(hash_of(header.address()), |at| self.nodes[*at as usize].address() == header.address())?;
        self.nodes.get_mut(*at as usize)
    }

    /// Returns a measure of the work: how many objects are live.
    fn mark_live(&mut self) -> usize {
        let (mut pending, mut live, generations) = (Vec::new(), 0, self.generations);
        for at in 0..self.nodes.len() {
            let node = &mut self.nodes[at];
            if !node.is_live && node.value.traced().is_some_and(|header| header.count() > node.known) {
                node.is_live = true;
                pending.push(node.value.clone());
            }
            while let Some(holder) = pending.pop() {
                holder.traced().inspect(|header| header.mark_survivor());
                live += 1 + for_each_held(&holder, self.classes, |held, header| {
                    let is_new = match self.find(header) {
                        Some(node) => !std::mem::replace(&mut node.is_live, true),
                        None => header.count() == 1 && (generations == Generations::All || !header.is_survivor()),
                    };
                    pending.extend(is_new.then(|| held.clone()));
                }) / 8;
            }
        }
        live
    }
}

/// Visits the containers that `holder` holds, and returns how many values it looked at. One that is being
/// written shows nothing, so what it holds counts as held from outside.
fn for_each_held(holder: &Value, classes: Classes, mut visit: impl FnMut(&Value, &Header)) -> usize {
    let mut count = 0;
    let mut look = |held: &Value| {
        count += 1;
        if let Some(header) = held.traced() {
            visit(held, header);
        }
    };
    holder.holder().inspect(|object| _ = object.fields.try_borrow().map(|fields| fields.iter().for_each(&mut look)));
    if classes == Classes::Followed {
        singleton::for_each_held(holder, &mut look);
    }
    match holder {
        Value::Object(_) => _ = holder.payload().map(|Holding(payload)| payload.for_each_held(&mut look)),
        Value::ArrayRef(array) if array.with_share(|share| look(&share.root)).is_some() => {}
        Value::ArrayRef(array) => _ = array.elements.try_borrow().map(|items| items.iter().for_each(&mut look)),
        Value::Environment(locals) => _ = locals.slots.try_borrow().map(|slots| slots.iter().for_each(&mut look)),
        Value::Map(map) => {
            _ = map
                .table
                .try_borrow()
                .map(|table| table.iter().for_each(|(key, value)| _ = [&key.value, value].map(&mut look)));
            _ = map.default.try_borrow().map(|default| look(&default));
        }
        _ => {}
    }
    count
}

fn empty(garbage: &Value) {
    garbage.holder().inspect(|object| object.fields.borrow_mut().fill(Value::Undef));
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
