//! Finds which of the objects that some suspects reach are held from outside them.
//!
//! One walk over the heap makes a graph of the objects that have several references. The rest is done on that graph.

use std::ops::Range;

use hashbrown::HashTable;

use super::{Holding, MapKey, collectable};
use crate::value::{Header, Value};

/// The objects that a collection looks at. What the others hold counts as held from outside.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub has_survivors: bool,
    /// Their classes must not be looked at once those have gone with the interpreter.
    pub has_classes: bool,
    /// Strings rarely hold anything, and asking each costs a cache miss.
    pub has_strings: bool,
}

pub(super) struct Node {
    pub value: Value,
    pub is_live: bool,
    /// References from inside the graph, and the one above.
    known: u32,
    /// A measure of the work of walking it, and what it alone holds: about how many objects that is.
    pub weight: u32,
    edges: Range<u32>,
}

/// An object with one reference has no node: it lives and dies with its holder, and is walked as part of it.
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    /// Positions in `nodes`: those that each node holds, and all by the address of the object.
    edges: Vec<u32>,
    index: HashTable<u32>,
    extent: Extent,
}

fn address_of(value: &Value) -> usize {
    value.identity().map_or(0, Header::address)
}

fn hash_of(address: usize) -> u64 {
    u64::from(MapKey::mix(address as u64)) * 0x1_0000_0001
}

impl Graph {
    pub fn reached_from(suspects: impl Iterator<Item = Value>, count: usize, extent: Extent) -> Graph {
        let (nodes, index) = (Vec::with_capacity(count), HashTable::with_capacity(count));
        let mut graph = Graph { nodes, edges: Vec::new(), index, extent };
        suspects.for_each(|suspect| _ = graph.add(suspect));
        let (mut pending, mut walked) = (Vec::new(), 0);
        while walked < graph.nodes.len() {
            graph.walk(walked, &mut pending);
            walked += 1;
        }
        graph.mark_live();
        graph
    }

    /// Whatever is walked counts as a survivor, since all else is about to be freed.
    fn walk(&mut self, at: usize, pending: &mut Vec<Value>) {
        let (first_edge, extent, mut weight) = (self.edges.len() as u32, self.extent, 0);
        pending.push(self.nodes[at].value.clone());
        while let Some(holder) = pending.pop() {
            holder.identity().inspect(|header| header.mark_survivor());
            let count = for_each_held(&holder, extent, |held, header| {
                let is_ignored = !extent.has_survivors && header.is_survivor();
                if header.count() == 1 {
                    return pending.extend((!is_ignored).then(|| held.clone()));
                }
                if let Some(target) = self.find(header).or_else(|| (!is_ignored).then(|| self.add(held.clone()))) {
                    self.nodes[target as usize].known += 1;
                    self.edges.push(target);
                }
            });
            weight += 1 + count / 8;
        }
        (self.nodes[at].edges, self.nodes[at].weight) = (first_edge..self.edges.len() as u32, weight as u32);
    }

    fn add(&mut self, value: Value) -> u32 {
        let (at, nodes) = (self.nodes.len() as u32, &self.nodes);
        self.index.insert_unique(hash_of(address_of(&value)), at, |at| hash_of(address_of(&nodes[*at as usize].value)));
        self.nodes.push(Node { value, is_live: false, known: 1, weight: 0, edges: 0..0 });
        at
    }

    fn find(&self, header: &Header) -> Option<u32> {
        let is_it = |at: &u32| address_of(&self.nodes[*at as usize].value) == header.address();
        self.index.find(hash_of(header.address()), is_it).copied()
    }

    fn mark_live(&mut self) {
        let is_held = |node: &Node| node.value.identity().is_some_and(|header| header.count() > node.known);
        let mut pending: Vec<u32> =
            (0..).zip(&self.nodes).filter(|(_, node)| is_held(node)).map(|(at, _)| at).collect();
        while let Some(at) = pending.pop() {
            let node = &mut self.nodes[at as usize];
            if !std::mem::replace(&mut node.is_live, true) {
                pending.extend(&self.edges[node.edges.start as usize..node.edges.end as usize]);
            }
        }
    }
}

/// Visits the containers that `holder` holds, and returns how many values it looked at. One that is being
/// written shows nothing, so what it holds counts as held from outside.
#[inline]
fn for_each_held(holder: &Value, extent: Extent, mut visit: impl FnMut(&Value, &Header)) -> usize {
    let mut count = 0;
    let mut look = |held: &Value| {
        count += 1;
        if let Some(header) = if extent.has_strings { held.traced() } else { held.container() } {
            visit(held, header);
        }
    };
    holder.holder().inspect(|object| _ = object.fields.try_borrow().map(|fields| fields.iter().for_each(&mut look)));
    if extent.has_classes {
        collectable::for_each_held(holder, &mut look);
    }
    match holder {
        Value::Object(_) => _ = holder.payload().map(|Holding(payload)| payload.for_each_held(&mut look)),
        Value::ArrayRef(array) if array.with_share(|share| look(&share.root)).is_some() => {}
        Value::ArrayRef(array) => _ = array.elements.try_borrow().map(|items| items.iter().for_each(&mut look)),
        Value::Environment(locals) => _ = locals.slots.try_borrow().map(|slots| slots.iter().for_each(&mut look)),
        Value::Map(map) => {
            if let Ok(table) = map.table.try_borrow() {
                table.iter().for_each(|(key, value)| _ = [&key.value, value].map(&mut look));
            }
            _ = map.default.try_borrow().map(|default| look(&default));
        }
        _ => {}
    }
    count
}
