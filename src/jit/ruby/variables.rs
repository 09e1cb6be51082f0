//! The locals of outer scopes, instance variables and constants.

use crate::jit::emit::ir::{Heat, Word, Words, below, equal};
use crate::jit::emit::values::{Borrowed, Item, helper};
use crate::jit::emit::{Emitter, Place, Purpose, Storage};
use crate::jit::feedback::{Seen, Traits};
use crate::jit::kinds::Kinds;
use crate::jit::layout::{VALUE, address_of};
use crate::machine::Machine;
use crate::optree::ruby::{LINK_SLOT, SELF_SLOT};
use crate::optree::{OpRef, Operand};
use crate::pp::ruby::variables;
use crate::value::Marks;
use crate::value::Value;
use crate::value::ruby::{FieldCache, Object};

/// Adds or replaces an instance variable, unless the object is frozen or the collector must hear of it.
extern "C" fn write_field(object: std::mem::ManuallyDrop<Object>, field: &FieldCache, value: Borrowed) -> usize {
    field.know(&object);
    variables::can_write(field, &object, &value)
        .then(|| field.replace(&object, Value::clone(&value)).discard())
        .is_some()
        .into()
}

/// The address of the constant's value, if the site's cache still holds.
extern "C" fn cached_constant(vm: &Machine, op: OpRef, module: Borrowed) -> usize {
    let site = op
        .constant_site()
        .filter(|site| Some(site.cached_at.get()) == variables::constant_key(vm, (op.arity() == 1).then_some(&module)));
    site.map_or(0, |site| address_of(&*site.value.borrow()))
}

impl Emitter<'_> {
    /// The first local of the frame that a link leads to.
    pub(super) fn locals_behind(&self, link: Item) -> Word {
        let on_heap = || Words::from_slice(&[self.ir.load(link.payload.at(self.layout.environment_slots))]);
        if link.kinds == Kinds::ENVIRONMENT {
            return on_heap()[0];
        }
        self.ir.when(self.is(link, Kinds::ENVIRONMENT), Heat::Hot, &[self.address_at_height(link.payload)], on_heap)[0]
    }

    pub(in crate::jit) fn outer(&mut self, level: u16, slot: u32) -> Place {
        for known in self.state.outer_bases.len()..level.into() {
            let base = self.state.outer_bases.last().copied().unwrap_or(self.state.base);
            let seen =
                self.subject.profile.links.get(known).copied().filter(|seen| seen.is_single() && !self.exits_often());
            let link =
                self.read(base.at(LINK_SLOT as i32 * VALUE).into(), seen.unwrap_or(Kinds::SLOT | Kinds::ENVIRONMENT));
            let base = self.locals_behind(link);
            self.state.outer_bases.push(base);
        }
        Place {
            address: self.state.outer_bases[usize::from(level) - 1].at(slot as i32 * VALUE),
            local: Some((level, slot)),
        }
    }

    fn fields(&mut self, object: Word) -> Storage {
        self.state.storage(object).unwrap_or_else(|| {
            let fields = &self.layout.fields;
            let is_spilled = below(fields.inline_capacity, self.ir.load(object.at(fields.capacity)));
            let items =
                self.ir.select(is_spilled, self.ir.load(object.at(fields.spilled)), self.ir.add(object, fields.inline));
            Storage { items, extent: self.ir.load(object.at(self.layout.object_shape)) }
        })
    }

    /// An instance variable of an object that has one of the shapes that have been `seen`.
    pub(super) fn field_of(&mut self, object: Word, seen: &Seen, purpose: Purpose) -> Option<Place> {
        let (&(first_shape, first_index), others) = seen.shapes.split_first()?;
        if purpose == Purpose::Write {
            self.guard(self.lacks(object, Marks::READ_ONLY));
        }
        let (mut fields, offset_of) = (self.fields(object), |index: usize| index as i32 * VALUE);
        let address = if others.is_empty() {
            self.guard(equal(fields.extent, first_shape));
            fields.extent = first_shape.into();
            fields.items.at(offset_of(first_index))
        } else {
            let choose = |otherwise, &(shape, index): &(usize, usize)| {
                self.ir.select(equal(fields.extent, shape), offset_of(index), otherwise)
            };
            let offset = seen.shapes.iter().fold(Word::Constant(-1), choose);
            self.guard(!equal(offset, -1));
            self.ir.add(fields.items, offset).at(0)
        };
        self.state.storages.retain(|(other, _)| *other != object);
        self.state.storages.push((object, fields));
        Some(address.into())
    }

    fn own_object(&mut self) -> Word {
        self.read(self.local(SELF_SLOT), Kinds::OBJECT).payload
    }

    pub(in crate::jit) fn own_field(&mut self, seen: &Seen, purpose: Purpose) -> Option<Place> {
        let object = self.own_object();
        self.field_of(object, seen, purpose)
    }

    pub(super) fn set(&mut self, target: Operand) -> Option<()> {
        let value = self.input(0, Kinds::DIRECT)?;
        let Some(field) = target.field() else {
            let target = self.target(target)?;
            return self.deliver(target, value);
        };
        let object = self.own_object();
        self.write_field(object, &self.seen_overwritten(0), field, value)
    }

    /// Ends an op that writes `value` to an instance variable, and gives it.
    pub(super) fn write_field(
        &mut self,
        object: Word,
        seen: &Seen,
        field: &'static FieldCache,
        value: Item,
    ) -> Option<()> {
        if seen.has(Traits::ABSENT) || seen.shapes.is_empty() || value.kinds.intersects(Kinds::CONTAINER) {
            // The collector goes by the object's count, which must have all that hold it.
            self.own_stack();
            self.state.storages.clear();
            self.call_for_word(helper!(write_field), &[object, Word::address_of(field), value.tag, value.payload]);
            return self.deliver(None, value);
        }
        let place = self.field_of(object, seen, Purpose::Write)?;
        let variable = self.writable(place, seen)?;
        self.deliver_to_element(variable, value, value)
    }

    pub(super) fn get_constant(&mut self) -> Option<()> {
        let module = if self.op.arity() == 1 { self.input(0, Kinds::MODULE)? } else { Item::UNDEF };
        let value = self
            .call_for_word(helper!(cached_constant), &[self.vm, Word::address_of(self.op), module.tag, module.payload]);
        let expected = self.expected(&self.feedback.found, Kinds::DIRECT)?;
        let value = self.read(value.at(0).into(), expected);
        self.deliver(None, value)
    }
}
