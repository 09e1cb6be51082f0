//! Arrays, hashes and their elements.

use std::mem::ManuallyDrop;

use super::arithmetic::Operation;
use crate::jit::emit::ir::{Condition, Word, below, equal};
use crate::jit::emit::values::{Borrowed, Item, helper};
use crate::jit::emit::{ABSENT, Absence, Emitter, MOST_PUSHED, Place, Purpose, Storage, Variable};
use crate::jit::feedback::{Events, Traits};
use crate::jit::kinds::Kinds;
use crate::jit::layout::{PAYLOAD, address_of, address_of_place};
use crate::machine::Machine;
use crate::optree::instruction::perl::{
    self, ContainerAction, ContainerOp, Element, ElementRead, ElementStore, ElementUpdate, ElementUse, Subject,
    TestElement, Update,
};
use crate::optree::path::{Aggregate, Base};
use crate::pp::perl::instructions::{containers, elements, routes};
use crate::runtime::peek;
use crate::value::{Array, Hash, Marks, Value};

/// The address of a hash's element, or of `Missing`. Zero means that the key is not a plain one.
extern "C" fn find_in_hash(vm: &Machine, hash: ManuallyDrop<Hash>, key: Borrowed, element: &Element) -> usize {
    let found = || {
        let table = peek::table(vm, &hash)?;
        Some(
            routes::find_with_hint(vm, table, &key, &element.hint)?
                .and_then(|position| table.at(position))
                .unwrap_or(ABSENT),
        )
    };
    found().map_or(0, address_of)
}

/// As [`find_in_hash`], and adds the key if need be.
extern "C" fn place_in_hash(vm: &Machine, hash: ManuallyDrop<Hash>, key: Borrowed, element: &Element) -> usize {
    let found = || {
        let mut table = hash.plain_mut()?;
        let position = routes::find_with_hint(vm, &table, &key, &element.hint)?
            .unwrap_or_else(|| table.append(routes::text_of(vm, &key)));
        table.at_mut(position).map(address_of_place)
    };
    found().unwrap_or(0)
}

/// The address of an array's element, which is added if it comes just after the last.
extern "C" fn place_in_array(array: ManuallyDrop<Array>, index: i64) -> usize {
    let found = || {
        let mut elements = array.plain_mut()?;
        let count = elements.count() as i64;
        if index == count {
            elements.push(Value::Undef);
        }
        elements.at_mut(usize::try_from(if index < 0 { index + count } else { index }).ok()?).map(address_of_place)
    };
    found().unwrap_or(0)
}

extern "C" fn promote(element: &mut Value) -> Value {
    Value::Alias(element.promote())
}

extern "C" fn shift(array: ManuallyDrop<Array>) -> Value {
    containers::shift(&array).unwrap_or(Value::Missing)
}

extern "C" fn pop(array: ManuallyDrop<Array>) -> Value {
    containers::pop(&array).unwrap_or(Value::Missing)
}

extern "C" fn push(array: ManuallyDrop<Array>, value: Borrowed) -> usize {
    array.plain_mut().map(|mut elements| elements.push(Value::clone(&value))).is_some().into()
}

impl Emitter<'_> {
    /// The array or hash that the input at `index` is or refers to, unless overloading may have a say.
    fn base(&mut self, index: usize, base: &Base, aggregate: Aggregate) -> Option<Item> {
        let (kind, slot) = match aggregate {
            Aggregate::Array => (Kinds::ARRAY, self.layout.slots_array),
            Aggregate::Hash => (Kinds::HASH, self.layout.slots_hash),
        };
        if let (Some(glob), true) = (base.operand.glob(), base.is_container) {
            let container = self.glob_slot(glob, slot);
            self.guard(!equal(container, 0));
            return Some(Item::of(kind, container));
        }
        // A variable that has yet to be vivified is rare beside one that has been.
        let mut seen = self.seen_input(index);
        seen.kinds -= Kinds::UNDEF;
        let container = self.input_seen_as(index, &seen, kind)?;
        if self.state.storage(container.payload).is_none() {
            self.guard_not_overloaded(container, &seen, self.layout.class_plain_dereference_at);
        }
        Some(container)
    }

    fn entries(&mut self, hash: Word) -> Storage {
        self.state.storage(hash).unwrap_or_else(|| {
            self.guard(self.lacks(hash, Marks::all()));
            let table = self.layout.table;
            let storage =
                Storage { items: self.ir.load(hash.at(table.items)), extent: self.ir.load(hash.at(table.length)) };
            self.state.storages.push((hash, storage));
            storage
        })
    }

    /// Calls a helper that may add to a container, or take from it.
    fn call_on_container(&mut self, helper: Word, arguments: &[Word]) -> Word {
        self.state.storages.clear();
        self.call_for_word(helper, arguments)
    }

    /// The element as it is stored, whose container and subscript are the inputs from `first` on. One that is to be
    /// written may be created, which the interpreter would do too.
    fn find(&mut self, first: usize, element: &'static Element, purpose: Purpose) -> Option<Place> {
        let container = self.base(first, &element.base, element.step.aggregate)?.payload;
        let may_be_absent = self.feedback.found.has(Traits::ABSENT) || self.exits_often() || self.is_unprofiled();
        if element.step.is_on_array() {
            let index = self.input(first + 1, Kinds::INT)?.payload;
            if may_be_absent && purpose == Purpose::Write {
                return Some(self.call_on_container(helper!(place_in_array), &[container, index]).at(0).into());
            }
            let (elements, absence) = (
                self.elements(container, Marks::all()),
                if may_be_absent { Absence::ReadsAsMissing } else { Absence::Guarded },
            );
            return Some(self.element_at(elements, index, &self.seen_input(first + 1), absence));
        }
        let key = self.input(first + 1, Kinds::STR | Kinds::INT)?;
        if let (Some(position), false) = (self.feedback.position, may_be_absent || self.feedback.has(Events::KEY_MOVED))
        {
            let (entries, size) = (self.entries(container), self.layout.table.item_size);
            let entry = entries.items.at(i32::try_from(position).ok()?.checked_mul(size)?);
            if !self.state.keys.iter().any(|(items, found, _)| *items == entries.items && *found >= position) {
                self.guard(below(position, entries.extent));
            }
            if !self.state.keys.contains(&(entries.items, position, key.payload)) {
                self.guard(equal(self.ir.load(entry.plus(self.layout.entry_key)), key.payload));
                self.state.keys.push((entries.items, position, key.payload));
            }
            return Some(entry.plus(self.layout.entry_value).into());
        }
        let arguments = [self.vm, container, key.tag, key.payload, Word::address_of(element)];
        let found = match purpose {
            Purpose::Read => self.query(helper!(find_in_hash), &arguments),
            Purpose::Write => self.call_on_container(helper!(place_in_hash), &arguments),
        };
        Some(found.at(0).into())
    }

    /// The value of an element that has been found, where one that does not exist is undefined.
    fn content_of(&mut self, element: Place, supported: Kinds) -> Option<Item> {
        let seen = &self.feedback.found;
        let (expected, content) = (self.expected(seen, supported)?, self.follow_cell(element, seen, Purpose::Read));
        let value = self.read(content, expected);
        Some(self.or_undef(value))
    }

    fn exists(&mut self, element: Place, path: &Element) -> Condition {
        if path.step.is_on_array() {
            // A cell with magic may stand for a hole.
            let (tag, cell) = (self.ir.load(element.address), self.ir.load(element.address.plus(PAYLOAD)));
            let cell = self.ir.select(equal(tag, Kinds::ALIAS.tag()), cell, Word::address_of(&[0u64; 2]));
            self.guard(self.lacks(cell, Marks::MAGIC));
        }
        !equal(self.ir.load(element.address), Kinds::MISSING.tag())
    }

    pub(super) fn element_read(&mut self, read: &'static ElementRead) -> Option<()> {
        let (target, element) = (self.target(read.target)?, self.find(0, &read.element, Purpose::Read)?);
        let result = match read.usage {
            ElementUse::Value => self.content_of(element, Kinds::DIRECT | Kinds::MISSING)?,
            ElementUse::Number => {
                let number = self.content_of(element, Kinds::NUMBER)?;
                self.guard_fraction(number, Condition::Known(true));
                number
            }
            ElementUse::Vivify(_) => {
                let (seen, kinds) = (&self.feedback.found, self.feedback.found.kinds & Kinds::REFERENCE);
                let content = self.follow_cell(element, seen, Purpose::Read);
                self.read(content, kinds.widened(Kinds::REFERENCE))
            }
            ElementUse::Exists => {
                let exists = self.exists(element, &read.element);
                self.truth(exists)
            }
            ElementUse::Late | ElementUse::Place | ElementUse::Argument(None) => {
                self.check(element, Kinds::ANY - Kinds::MISSING);
                self.call_for_value(helper!(promote), &[self.ir.locate(element.address)], Kinds::ALIAS)
            }
            ElementUse::Argument(Some(_)) | ElementUse::Delete => return None,
        };
        self.deliver(target, result)
    }

    pub(super) fn test_element(&mut self, test: &'static TestElement) -> Option<()> {
        let (element, seen) = (self.find(0, &test.element, Purpose::Read)?, &self.feedback.found);
        let holds = match (test.subject, test.condition) {
            (Subject::Existence, perl::Condition::True) => self.exists(element, &test.element),
            (Subject::Existence, perl::Condition::Not) => !self.exists(element, &test.element),
            (Subject::Existence, perl::Condition::Defined) => Condition::Known(true),
            (Subject::Value, condition) => {
                let value = self.content_of(element, self.testable(seen, condition))?;
                self.holds(condition, value, seen)
            }
        };
        self.decide(holds)
    }

    /// An element that has been found for writing. One that was absent is undefined by now, or is a hole in an array.
    fn writable_element(&mut self, element: Place) -> Option<Variable> {
        let mut seen = self.feedback.found.clone();
        if seen.kinds.contains(Kinds::MISSING) {
            seen.kinds |= Kinds::UNDEF;
        }
        let variable = self.writable(element, &seen)?;
        // A deleted entry keeps its key. It reads as what it is, but only its table can bring it back.
        let is_by_position = !self.feedback.has(Events::KEY_MOVED) && self.feedback.position.is_some();
        let kinds = if is_by_position { variable.kinds - Kinds::MISSING } else { variable.kinds };
        Some(Variable {
            kinds: if kinds == variable.kinds { kinds } else { self.check(variable.place, kinds) },
            ..variable
        })
    }

    pub(super) fn element_store(&mut self, store: &'static ElementStore) -> Option<()> {
        let (value, element) = (self.input(0, Kinds::DIRECT)?, self.find(1, &store.element, Purpose::Write)?);
        let variable = self.writable_element(element)?;
        self.deliver_to_element(variable, value, value)
    }

    pub(super) fn element_update(&mut self, update: &'static ElementUpdate) -> Option<()> {
        let nothing = if elements::starts_at_zero(update) { Kinds::UNDEF | Kinds::MISSING } else { Kinds::empty() };
        let (seen, operand) = (&self.feedback.found, self.input(2, Kinds::NUMBER)?);
        // `++` has rules of its own for floats.
        let numbers = if update.form == Update::Assigning { Kinds::NUMBER } else { Kinds::INT };
        let can_start = seen.kinds.intersects(nothing) || self.exits_often() && !nothing.is_empty();
        let expected = self.expected(seen, if can_start { numbers | nothing } else { numbers })?;
        let element = self.find(0, &update.element, Purpose::Write)?;
        let place = self.follow_cell(element, seen, Purpose::Write);
        // Whatever has been found for writing is no longer missing from a hash.
        let stored = self.read(place, if can_start { (expected - Kinds::MISSING) | Kinds::UNDEF } else { expected });
        let is_nothing = self.is(stored, Kinds::UNDEF);
        let [tag, payload] = [stored.tag, stored.payload].map(|word| self.ir.select(is_nothing, 0, word));
        let old = Item { tag, payload, ..stored }.known_as(if can_start {
            (stored.kinds - Kinds::UNDEF) | Kinds::INT
        } else {
            stored.kinds
        });
        let operation =
            Operation { operator: &update.operator, domain: &update.domain, variables: [false, self.is_variable(2)] };
        let new = self.arithmetic(operation, [old, operand])?;
        self.deliver_to_element(
            Variable { place, kinds: stored.kinds },
            new,
            if update.form == Update::Postfix { old } else { new },
        )
    }

    /// An element that exists needs nothing.
    pub(super) fn element_extend(&mut self, element: &Element) -> Option<()> {
        let (array, index) = (self.base(0, &element.base, Aggregate::Array)?, self.input(1, Kinds::INT)?);
        let elements = self.elements(array.payload, Marks::all());
        self.guard(crate::jit::emit::ir::less(index.payload, elements.extent));
        self.proceed();
        Some(())
    }

    pub(super) fn container(&mut self, fields: &ContainerOp) -> Option<()> {
        let (target, container) = (self.target(fields.target)?, self.base(0, &fields.base, fields.aggregate)?);
        let result = match (fields.action, fields.aggregate) {
            (ContainerAction::Whole, _) => container,
            (ContainerAction::Count, Aggregate::Array) => {
                Item::of(Kinds::INT, self.elements(container.payload, Marks::all()).extent)
            }
            (ContainerAction::LastIndex, _) => {
                let count = self.elements(container.payload, Marks::all()).extent;
                Item::of(Kinds::INT, self.ir.add(count, -1))
            }
            (action @ (ContainerAction::Shift | ContainerAction::Pop), _) => {
                self.own_stack();
                self.state.storages.clear();
                let helper = if matches!(action, ContainerAction::Shift) { helper!(shift) } else { helper!(pop) };
                self.call_for_value(helper, &[container.payload], Kinds::DIRECT)
            }
            (ContainerAction::Items(count @ ..=MOST_PUSHED), _) => return self.first_items(container, count),
            (ContainerAction::Items(_) | ContainerAction::Aliases, _) => return self.work_on_stack(),
            _ => return None,
        };
        self.deliver(target, result)
    }

    pub(super) fn push_one(&mut self) -> Option<()> {
        let (array, value) = (self.input(0, Kinds::ARRAY)?, self.input(1, Kinds::DIRECT)?);
        self.call_on_container(helper!(push), &[array.payload, value.tag, value.payload]);
        self.discard(2);
        self.proceed();
        Some(())
    }
}
