//! Finding a method in its call site's cache, accessors, and the start of a method of a `class`.

use std::mem::offset_of;
use std::rc::Rc;

use crate::jit::emit::ir::{Heat, Word, below, equal};
use crate::jit::emit::values::{Borrowed, Item, helper};
use crate::jit::emit::{Emitter, Storage};
use crate::jit::executable::words_of;
use crate::jit::kinds::Kinds;
use crate::jit::layout::{VALUE, header};
use crate::machine::Machine;
use crate::optree::{Body, CachedMethod, Member, MethodCall, MethodStart, OpRef};
use crate::pp::perl::instructions::calls;
use crate::runtime::perl::classes::{Layout, layout_of};
use crate::value::Value;

/// The address of the method that the call site has found before for this invocant, which the site keeps alive.
extern "C" fn known_method(vm: &Machine, op: OpRef, invocant: &Value) -> usize {
    calls::known_method(vm, op, Some(invocant)).map_or(0, |code| code.header().address())
}

extern "C" fn known_method_of(vm: &Machine, op: OpRef, invocant: Borrowed) -> usize {
    known_method(vm, op, &invocant)
}

extern "C" fn read_accessor(vm: &Machine, body: &Body, invocant: Borrowed) -> Value {
    body.accessor.get().and_then(|accessor| calls::read_field(vm, &invocant, accessor)).unwrap_or(Value::Missing)
}

impl Emitter<'_> {
    /// `count` is that of the arguments, unless they are above a mark.
    pub(super) fn find_method(&mut self, call: &'static MethodCall, count: Option<usize>) -> Option<Word> {
        let op = Word::address_of(self.op);
        if count.is_none() {
            self.write_back();
            let invocant = self.address_at_height(self.last_mark());
            self.guard(below(invocant, self.top()));
            return Some(self.query(helper!(known_method), &[self.vm, op, invocant]));
        }
        let objects = Kinds::SCALAR | Kinds::REFERENCE;
        if self.seen_input(0).kinds.is_within(objects) {
            let object = self.input(0, objects)?;
            return Some(self.search_cache(call, self.ir.load(object.payload.at(header::CLASS))));
        }
        let invocant = self.input(0, Kinds::DIRECT)?;
        Some(self.query(helper!(known_method_of), &[self.vm, op, invocant.tag, invocant.payload]))
    }

    fn search_cache(&mut self, call: &'static MethodCall, class: Word) -> Word {
        let [cached_at, now] =
            [Word::address_of(&call.cached_at), self.layout.epoch.into()].map(|at| self.ir.load(at.at(0)));
        self.guard(equal(cached_at, now));
        let (found, code) = self.ir.new_block(1);
        for entry in call.cache.borrow().iter().map(Word::address_of) {
            let [own_class, own_code] = [offset_of!(CachedMethod, class), offset_of!(CachedMethod, code)]
                .map(|offset| self.ir.load(entry.at(offset as i32)));
            self.ir.unless(!equal(own_class, class), found, &[own_code], Heat::Cold);
        }
        self.ir.jump(found, &[Word::Constant(0)]);
        self.ir.switch_to(found, Heat::Hot);
        self.guard(!equal(code[0], 0));
        code[0]
    }

    pub(super) fn call_accessor(&mut self, body: Word) -> Option<()> {
        let invocant = self.input(0, Kinds::DIRECT)?;
        let field = self.call_for_value(
            helper!(read_accessor),
            &[self.vm, body, invocant.tag, invocant.payload],
            Kinds::DIRECT,
        );
        self.discard(1);
        self.give_to_caller(field);
        Some(())
    }

    /// The first field of an object, and a guard that it is an instance of `class`.
    fn fields_of(&mut self, object: Item, class: &Rc<Layout>) -> Word {
        let (layout, wanted) = (&self.layout.instance, Word::from(words_of(class)[0]));
        if let Some(known) = self.state.storage(object.payload).filter(|known| known.extent == wanted) {
            return known.items;
        }
        let magic = self.read(object.payload.at(self.layout.cell_content).into(), Kinds::MAGIC).payload;
        layout.kind.iter().for_each(|(at, word)| self.guard(equal(self.ir.load(magic.at(*at)), *word)));
        let instance = self.ir.load(magic.at(layout.content));
        let (own_class, (is_instance, _)) = (self.ir.load(instance.at(layout.class)), self.ir.new_block(0));
        self.ir.unless(!equal(own_class, wanted), is_instance, &[], Heat::Cold);
        self.guard_inherits(own_class, class);
        self.ir.jump(is_instance, &[]);
        self.ir.switch_to(is_instance, Heat::Hot);
        let items = self.ir.load(instance.at(layout.fields.items));
        self.state.storages.push((object.payload, Storage { items, extent: wanted }));
        items
    }

    /// A lineage ends with that of each ancestor.
    fn guard_inherits(&mut self, class: Word, ancestor: &Layout) {
        let (lineage, depth) = (self.layout.instance.lineage, ancestor.lineage.len() as i32);
        let length = self.ir.load(class.at(lineage.length));
        self.guard(below(depth, length));
        let end = self.ir.add(self.ir.load(class.at(lineage.items)), self.ir.scaled(length, lineage.item_size));
        self.guard(equal(self.ir.load(end.at(-depth * lineage.item_size)), words_of(&ancestor.lineage[0])[0]));
    }

    pub(super) fn start_method(&mut self, start: &'static MethodStart) -> Option<()> {
        let (object, class) = (self.first_argument(Kinds::SCALAR)?, layout_of(&start.class)?);
        let fields = self.fields_of(object, &class);
        let mut locals = vec![(start.invocant, object)];
        for (member, slot) in &start.bindings {
            let Member::Field(index) = *member else { return None };
            let kind = match class.fields.borrow().get(index as usize)?.sigil {
                b'@' => Kinds::ARRAY,
                b'%' => Kinds::HASH,
                _ => Kinds::ALIAS,
            };
            locals.push((*slot, self.load_item(fields.at(index as i32 * VALUE), kind)));
        }
        let old: Vec<Kinds> =
            locals.iter().map(|(slot, _)| self.check(self.local(*slot), Kinds::OWNS_NOTHING)).collect();
        self.drop_first_argument();
        for ((slot, value), old) in locals.into_iter().zip(old) {
            self.write(self.local(slot), old, self.own(value));
        }
        self.proceed();
        Some(())
    }
}
