//! Reading an instruction's inputs, and delivering its result. The guards come first, and the writes last.

use super::ir::{Address, Condition, Word, below, equal};
use super::state::Entry;
use super::values::Item;
use super::{Emitter, Place, Storage};
use crate::jit::feedback::{Seen, Traits};
use crate::jit::kinds::Kinds;
use crate::jit::layout::{PAYLOAD, VALUE};
use crate::optree::Operand;
use crate::value::{Marks, Value};

/// What an element that does not exist reads as.
pub const ABSENT: &Value = &Value::Missing;

/// A place that has been checked, and can be written to with no more guards.
#[derive(Clone, Copy)]
pub struct Variable {
    pub place: Place,
    /// What it holds.
    pub kinds: Kinds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Write,
}

impl<'a> Emitter<'a> {
    fn seen(list: &'a [Seen], index: usize) -> Seen {
        list.get(index).cloned().unwrap_or_default()
    }

    pub fn seen_input(&self, index: usize) -> Seen {
        Self::seen(&self.feedback.inputs, index)
    }

    pub fn seen_overwritten(&self, index: usize) -> Seen {
        Self::seen(&self.feedback.overwritten, index)
    }

    /// What to guard for, where code is ready for the `supported` kinds. `None` means that others have been seen.
    pub fn expected(&self, seen: &Seen, supported: Kinds) -> Option<Kinds> {
        let expected = if self.exits_often() { supported } else { seen.kinds.widened(supported) };
        seen.kinds.is_within(supported).then_some(expected)
    }

    /// Borrows one of the op's [inputs](crate::jit::feedback::inputs), and leaves the stack as high as it is.
    pub fn input(&mut self, index: usize, supported: Kinds) -> Option<Item> {
        self.input_seen_as(index, &self.seen_input(index), supported)
    }

    pub fn input_seen_as(&mut self, index: usize, seen: &Seen, supported: Kinds) -> Option<Item> {
        let (input, expected) = (self.inputs[index], self.expected(seen, supported)?);
        let is_indirect = seen.has(Traits::SLOT | Traits::CELL);
        let place = match input.operand {
            Operand::Constant(value) | Operand::Literal(value) => {
                return Kinds::of(value).is_within(supported).then(|| Item::constant(value));
            }
            Operand::Stack => match *self.entry(input.depth) {
                Entry::Variable(slot) => self.local(slot),
                Entry::Held(item) if item.kinds.is_within(Kinds::DIRECT) || !is_indirect => {
                    let item = self.narrow(item, expected);
                    *self.entry(input.depth) = Entry::Held(item);
                    return Some(item.borrowed());
                }
                Entry::Stored(kinds) if kinds.is_within(Kinds::DIRECT) || !is_indirect => {
                    return Some(self.stored_input(input.depth, kinds, expected));
                }
                Entry::Held(cell) if cell.kinds == Kinds::ALIAS => {
                    let content = self.cell_content(cell.payload, Purpose::Read);
                    return Some(self.read(content, expected));
                }
                entry => {
                    if let Entry::Held(_) = entry {
                        self.flush();
                    }
                    self.follow_slot(self.stack_address(input.depth as i32).into(), seen)
                }
            },
            Operand::Argument(index) if self.is_inlining() => {
                let argument = self.inlined_argument(index)?;
                return Some(self.narrow(argument, expected));
            }
            Operand::Argument(index) => {
                let argument = self.argument(index, seen);
                self.follow_slot(argument, seen)
            }
            variable => self.place_of(variable, seen, Purpose::Read)?,
        };
        let content = self.follow_cell(place, seen, Purpose::Read);
        Some(self.read(content, expected))
    }

    fn stored_input(&mut self, depth: usize, known: Kinds, expected: Kinds) -> Item {
        let address = self.stack_address(depth as i32);
        let item = if known.is_within(expected) {
            self.load_item(address, known)
        } else {
            self.read(address.into(), expected)
        };
        // If it is all that is in the machine's stack from here up, it can be moved without being counted again.
        let is_uppermost = (0..depth).all(|above| !matches!(self.entry(above), Entry::Stored(_)));
        let is_moved = is_uppermost && self.op.control() != crate::optree::Control::Call;
        *self.entry(depth) = if is_moved { Entry::Held(item.owned()) } else { Entry::Stored(item.kinds) };
        item
    }

    /// How many of the op's inputs are on the stack.
    pub fn taken(&self) -> usize {
        self.inputs.iter().map(|input| input.operand.taken()).sum()
    }

    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    pub fn operand(&self, index: usize) -> Operand {
        self.inputs[index].operand
    }

    /// Where a variable is, which may hold a cell.
    fn place_of(&mut self, variable: Operand, seen: &Seen, purpose: Purpose) -> Option<Place> {
        match variable {
            Operand::Local { slot, .. } => Some(self.local(slot)),
            Operand::Captured { index, .. } => Some(self.capture(index)),
            Operand::Global(glob) => Some(self.cell_content(self.global_cell(glob), purpose)),
            Operand::Outer { level, slot } => Some(self.outer(level, slot)),
            Operand::Field(_) => self.own_field(seen, purpose),
            Operand::Stack | Operand::Constant(_) | Operand::Literal(_) | Operand::Argument(_) => None,
        }
    }

    fn follow_slot(&mut self, place: Place, seen: &Seen) -> Place {
        if !seen.has(Traits::SLOT) && !self.is_unprofiled() {
            return place;
        }
        let kinds = if seen.has(Traits::NO_SLOT) || self.is_unprofiled() { Kinds::ANY } else { Kinds::SLOT };
        let stored = self.read(place, kinds);
        self.choose(self.is(stored, Kinds::SLOT), self.address_at_height(stored.payload).at(0), place.address).into()
    }

    /// The content of a variable or an element, which may have been promoted to a cell.
    pub fn follow_cell(&mut self, place: Place, seen: &Seen, purpose: Purpose) -> Place {
        let may_be_cell = seen.has(Traits::CELL) || self.is_unprofiled() && self.subject.scope.is_none();
        if !may_be_cell || !self.kinds_at(place).contains(Kinds::ALIAS) {
            return place;
        }
        if seen.has(Traits::CELL) && !seen.has(Traits::NO_CELL) {
            let cell = self.read(place, Kinds::ALIAS);
            return self.cell_content(cell.payload, purpose);
        }
        // What is written there may go to the local itself.
        place.local.inspect(|local| self.state.forget(*local));
        let (tag, cell) = (self.ir.load(place.address), self.ir.load(place.address.plus(PAYLOAD)));
        let is_cell = equal(tag, Kinds::ALIAS.tag());
        if purpose == Purpose::Write {
            self.guard(self.lacks(self.ir.select(is_cell, cell, Word::address_of(&[0u64; 2])), Marks::all()));
        }
        self.choose(is_cell, cell.at(self.layout.cell_content), place.address).into()
    }

    pub fn cell_content(&mut self, cell: Word, purpose: Purpose) -> Place {
        if purpose == Purpose::Write {
            self.guard(self.lacks(cell, Marks::all()));
        }
        cell.at(self.layout.cell_content).into()
    }

    pub fn choose(&self, condition: Condition, yes: Address, no: Address) -> Address {
        match condition {
            Condition::Known(true) => yes,
            Condition::Known(false) => no,
            _ => self.ir.select(condition, self.ir.locate(yes), self.ir.locate(no)).at(0),
        }
    }

    /// Checks the op's target. Inside, `None` is the stack.
    pub fn target(&mut self, target: Operand) -> Option<Option<Variable>> {
        if target.is_stack() { Some(None) } else { self.variable(0, target).map(Some) }
    }

    /// Checks one of the variables that the op writes to.
    pub fn variable(&mut self, index: usize, variable: Operand) -> Option<Variable> {
        let seen = self.seen_overwritten(index);
        let place = self.place_of(variable, &seen, Purpose::Write)?;
        self.writable(place, &seen)
    }

    /// Checks a variable or an element that is about to be written to.
    pub fn writable(&mut self, place: Place, seen: &Seen) -> Option<Variable> {
        let place = self.follow_cell(place, seen, Purpose::Write);
        let supported = Kinds::DIRECT | Kinds::MISSING;
        let expected = self.expected(seen, supported)?;
        // It is the same to overwrite one plain value as another, but for a tag that need not be stored again.
        let is_plain = expected.is_within(Kinds::OWNS_NOTHING) && !expected.is_within(Kinds::NUMBER);
        let known = self.kinds_at(place);
        let expected = if is_plain || known.is_within(Kinds::IMMEDIATE) {
            supported & Kinds::OWNS_NOTHING | expected
        } else {
            expected
        };
        Some(Variable { place, kinds: self.check(place, expected) })
    }

    /// Stores an item, and returns what was there for the caller to release.
    pub fn replace(&mut self, variable: Variable, item: Item) -> Item {
        let item = self.own(item);
        let old = if variable.kinds.is_within(Kinds::OWNS_NOTHING) {
            Item::UNDEF
        } else {
            self.own_stack();
            let known = variable.place.local.and_then(|local| self.state.known(local)?.item);
            known.unwrap_or_else(|| self.load_item(variable.place.address, variable.kinds)).owned()
        };
        self.write(variable.place, variable.kinds, item);
        old
    }

    /// Drops the op's stack inputs, and returns `result`, which may have been borrowed from them.
    pub fn consume_inputs(&mut self, result: Item) -> Item {
        let taken = self.taken();
        // A value that is only being moved keeps its count.
        if taken > 0
            && let Entry::Held(lowest) = *self.entry(taken - 1)
            && (lowest.tag, lowest.payload) == (result.tag, result.payload)
            && !result.is_owned
        {
            let is_at_risk = !lowest.is_owned && self.may_free(taken - 1);
            let result = if is_at_risk { self.own(result) } else { Item { is_owned: lowest.is_owned, ..result } };
            self.discard(taken - 1);
            self.pop();
            return result;
        }
        let result = if self.may_free(taken) { self.own(result) } else { result };
        self.discard(taken);
        result
    }

    /// Ends the op: drops its inputs, stores the result if it has a target, and pushes it if it is wanted.
    pub fn deliver(&mut self, target: Option<Variable>, result: Item) -> Option<()> {
        let result = self.consume_inputs(result);
        match target {
            Some(variable) => {
                if self.is_wanted() {
                    self.push(self.own(result.borrowed()));
                }
                let old = self.replace(variable, result);
                self.release_replaced(old);
            }
            None if self.is_wanted() => self.push(result),
            None => self.release(result),
        }
        self.proceed();
        Some(())
    }

    /// Ends an op that stores `value`, and gives `result`. It stores before it drops its inputs, one of which may be all
    /// that keeps the container.
    pub fn deliver_to_element(&mut self, element: Variable, value: Item, result: Item) -> Option<()> {
        let old = self.replace(element, value.borrowed());
        let result = if self.is_wanted() { self.own(result.borrowed()) } else { Item::UNDEF };
        self.discard(self.taken());
        if self.is_wanted() {
            self.push(result);
        }
        self.release_replaced(old);
        self.proceed();
        Some(())
    }

    /// Ends `&&` or its like, which drops so many values if it goes on to its right side.
    pub fn short_circuit(&mut self, goes_on: Condition, dropped: usize) -> Option<()> {
        let is_decided = self.fork(goes_on);
        self.discard(dropped);
        self.goto(self.op.other.get());
        self.resume(is_decided);
        self.discard(usize::from(!self.is_wanted()));
        self.proceed();
        Some(())
    }

    /// Ends a test: drops its inputs, and branches.
    pub fn decide(&mut self, holds: Condition) -> Option<()> {
        self.discard(self.taken());
        self.branch(holds);
        Some(())
    }

    /// The elements of an array that has none of these marks.
    pub fn elements(&mut self, array: Word, marks: Marks) -> Storage {
        self.state.storage(array).unwrap_or_else(|| {
            self.guard(self.lacks(array, marks));
            let (list, start) = (self.layout.array, self.ir.load(array.at(self.layout.array_start)));
            let items = self.ir.add(self.ir.load(array.at(list.items)), self.ir.scaled(start, VALUE));
            let storage = Storage { items, extent: self.ir.sub(self.ir.load(array.at(list.length)), start) };
            self.state.storages.push((array, storage));
            storage
        })
    }

    /// The element at an index, which has been seen as `seen`. If one past the end `may_be_absent`, it is `Missing`.
    pub fn element_at(&mut self, elements: Storage, index: Word, seen: &Seen, absence: Absence) -> Place {
        let mut index = index;
        if seen.has(Traits::NEGATIVE) || self.exits_often() {
            index = self.ir.select(super::ir::less(index, 0), self.ir.add(index, elements.extent), index);
        }
        let exists = below(index, elements.extent);
        let address = match index {
            Word::Constant(index @ 0..0x10000) => elements.items.at(index as i32 * VALUE),
            _ => self.ir.add(elements.items, self.ir.scaled(index, VALUE)).at(0),
        };
        if absence == Absence::Guarded {
            self.guard(exists);
            return address.into();
        }
        self.guard(!super::ir::less(index, 0));
        self.choose(exists, address, Word::address_of(ABSENT).at(0)).into()
    }

    /// An element on its way out of its container, where a hole reads as undefined.
    pub fn or_undef(&self, item: Item) -> Item {
        if !item.kinds.contains(Kinds::MISSING) {
            return item;
        }
        let tag = self.ir.select(self.is(item, Kinds::MISSING), Kinds::UNDEF.tag(), item.tag);
        Item { tag, ..item }.known_as((item.kinds - Kinds::MISSING) | Kinds::UNDEF)
    }

    /// Checks the locals that the op is about to clear, in the order in which they were recorded.
    pub fn clearable(&mut self, slots: impl Iterator<Item = u32>) -> Vec<Variable> {
        let check = |(index, slot)| {
            let (place, seen) = (self.local(slot), self.seen_overwritten(index).kinds);
            let expected = match seen {
                _ if seen.is_empty() || self.exits_often() => Kinds::ANY,
                _ if seen.is_within(Kinds::OWNS_NOTHING) => Kinds::OWNS_NOTHING,
                _ if seen.is_single() => seen,
                _ => Kinds::ANY,
            };
            Variable { place, kinds: self.check(place, expected) }
        };
        slots.enumerate().map(check).collect()
    }

    /// Makes variables undefined, the last first.
    pub fn clear(&mut self, variables: &[Variable]) {
        for variable in variables.iter().rev().filter(|variable| variable.kinds != Kinds::UNDEF) {
            let old = self.replace(*variable, Item::UNDEF);
            self.release(old);
        }
    }

    /// Drops what the locals of a frame hold, the last first, and leaves their slots uninitialised.
    pub fn release_locals(&mut self, variables: &[Variable]) {
        for variable in variables.iter().rev().filter(|variable| !variable.kinds.is_within(Kinds::OWNS_NOTHING)) {
            let old = self.read(variable.place, variable.kinds);
            self.release(old.owned());
        }
    }
}

/// What an index past the end leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    Guarded,
    ReadsAsMissing,
}
