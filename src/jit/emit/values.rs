//! Values in registers: reading, testing, counting and storing them.

use std::mem::ManuallyDrop;

use super::ir::{Address, Condition, Heat, Word, Words, below, equal};
use super::state::Known;
use super::{Emitter, Place};
use crate::jit::executable::{payload_of, status};
use crate::jit::kinds::Kinds;
use crate::jit::layout::{PAYLOAD, header};
use crate::value::{Marks, Value, released};

/// A value that native code passes to a helper, and goes on holding.
pub type Borrowed = ManuallyDrop<Value>;

/// The address of a helper. It takes and returns words, with C's convention, and runs none of the program's code.
///
/// A `Value` must lie within its first six words. C would pass a later one in memory as a whole, and not word by word.
macro_rules! helper {
    ($function:expr) => {
        $crate::jit::emit::ir::Word::from(($function as *const ()).expose_provenance())
    };
}
pub(crate) use helper;

#[derive(Clone, Copy)]
pub struct Item {
    pub kinds: Kinds,
    pub tag: Word,
    pub payload: Word,
    /// It has a count of its own. Otherwise it lasts only as long as what it was read from.
    pub is_owned: bool,
}

impl Item {
    pub const UNDEF: Item =
        Item { kinds: Kinds::UNDEF, tag: Word::Constant(3), payload: Word::Constant(0), is_owned: false };

    /// `kind` is a single one.
    pub fn of(kind: Kinds, payload: impl Into<Word>) -> Item {
        Item { kinds: kind, tag: kind.tag().into(), payload: payload.into(), is_owned: false }
    }

    pub fn constant(value: &'static Value) -> Item {
        Item::of(Kinds::of(value), payload_of(value))
    }

    /// What a helper has returned.
    pub fn returned(kinds: Kinds, words: &[Word]) -> Item {
        Item { kinds: Kinds::ANY, tag: words[0], payload: words[1], is_owned: true }.known_as(kinds)
    }

    pub fn known_as(self, kinds: Kinds) -> Item {
        Item { kinds, tag: if kinds.is_single() { kinds.tag().into() } else { self.tag }, ..self }
    }

    pub fn owned(self) -> Item {
        Item { is_owned: true, ..self }
    }

    pub fn borrowed(self) -> Item {
        Item { is_owned: false, ..self }
    }
}

/// Returns how many objects that has left waiting for their destructors.
extern "C" fn free(value: Value) -> usize {
    let before = released::length();
    value.discard();
    released::length().saturating_sub(before)
}

impl Emitter<'_> {
    pub fn truth(&self, holds: Condition) -> Item {
        let tag = self.ir.select(holds, Kinds::TRUE.tag(), Kinds::FALSE.tag());
        Item { kinds: Kinds::TRUTH, tag, payload: Word::Constant(0), is_owned: false }
    }

    /// Whether the item is one of `kinds`.
    pub fn is(&self, item: Item, kinds: Kinds) -> Condition {
        let (yes, no) = (item.kinds & kinds, item.kinds - kinds);
        let run = |kinds: Kinds| match kinds.run_length()? {
            1 => Some(equal(item.tag, kinds.tag())),
            length => Some(below(self.ir.add(item.tag, -kinds.tag()), length)),
        };
        if yes.is_empty() || no.is_empty() {
            return Condition::Known(no.is_empty());
        }
        let by_mask = || !equal(self.ir.and(self.ir.shift_right(yes.bits(), item.tag), 1), 0);
        run(yes).or_else(|| run(no).map(|is_other| !is_other)).or_else(|| run(kinds)).unwrap_or_else(by_mask)
    }

    /// Guards that the item is one of `kinds`.
    pub fn narrow(&mut self, item: Item, kinds: Kinds) -> Item {
        self.guard(self.is(item, kinds));
        item.known_as(if item.kinds.intersects(kinds) { item.kinds & kinds } else { kinds })
    }

    /// The tag of a value that is known to be one of `kinds`, as an item without its payload.
    fn load_tag(&self, address: Address, kinds: Kinds) -> Item {
        let tag = if kinds.is_single() { kinds.tag().into() } else { self.ir.load(address) };
        Item { kinds, tag, payload: Word::Constant(0), is_owned: false }
    }

    fn with_payload(&self, item: Item, address: Address) -> Item {
        let payload = match item.kinds {
            kinds if kinds.is_within(Kinds::NO_PAYLOAD) => Word::Constant(0),
            Kinds::FLOAT => self.ir.load_float(address.plus(PAYLOAD)),
            _ => self.ir.load(address.plus(PAYLOAD)),
        };
        Item { payload, ..item }
    }

    /// A value that is known to be one of `kinds`.
    pub fn load_item(&self, address: Address, kinds: Kinds) -> Item {
        self.with_payload(self.load_tag(address, kinds), address)
    }

    fn known_at(&self, place: Place) -> Known {
        place.local.and_then(|local| self.state.known(local)).unwrap_or(Known { kinds: Kinds::ANY, item: None })
    }

    /// The kinds that the value at `place` is known to be one of.
    pub fn kinds_at(&self, place: Place) -> Kinds {
        self.known_at(place).kinds
    }

    /// Guards that the value at `place` is one of `kinds`, and returns those that it can be.
    pub fn check(&mut self, place: Place, kinds: Kinds) -> Kinds {
        let known = self.known_at(place);
        if known.kinds.is_within(kinds) {
            return known.kinds;
        }
        let item = self.narrow(known.item.unwrap_or_else(|| self.load_tag(place.address, known.kinds)), kinds);
        let narrowed = Known { kinds: item.kinds, item: known.item.map(|_| item) };
        place.local.inspect(|local| self.state.learn(*local, narrowed));
        item.kinds
    }

    /// Borrows the value at `place`, and guards that it is one of `kinds`.
    pub fn read(&mut self, place: Place, kinds: Kinds) -> Item {
        let known = self.known_at(place);
        let item = self.narrow(known.item.unwrap_or_else(|| self.load_tag(place.address, known.kinds)), kinds);
        let item = if known.item.is_some() { item } else { self.with_payload(item, place.address) };
        place.local.inspect(|local| self.state.learn(*local, Known { kinds: item.kinds, item: Some(item) }));
        item
    }

    /// Writes both words, where nothing is initialised or owned.
    pub fn store_item(&self, address: Address, item: Item) {
        self.ir.store(address, item.tag);
        self.store_payload(address, item);
    }

    fn store_payload(&self, address: Address, item: Item) {
        if !item.kinds.is_within(Kinds::NO_PAYLOAD) {
            self.ir.store(address.plus(PAYLOAD), item.payload);
        }
    }

    pub(super) fn overwrite(&self, address: Address, old: Kinds, item: Item) {
        if old.is_single() && old == item.kinds {
            self.store_payload(address, item);
        } else {
            self.store_item(address, item);
        }
    }

    /// Stores over a value that is one of `old`, and that owns nothing or will be released. The item must be owned.
    pub fn write(&mut self, place: Place, old: Kinds, item: Item) {
        match (self.is_inlining(), place.local) {
            (false, _) => self.overwrite(place.address, old, item),
            (true, None) => self.write_inlined(place.address, old, item),
            (true, Some(_)) => {}
        }
        place.local.inspect(|local| self.state.learn(*local, Known { kinds: item.kinds, item: Some(item.borrowed()) }));
    }

    /// Where the count of an item is, if it owns anything. A string's address may carry a mark.
    fn count_of(&self, item: Item) -> Address {
        if item.kinds.contains(Kinds::STR) { self.ir.and(item.payload, !1) } else { item.payload }.at(header::COUNT)
    }

    /// The same item, with a count of its own. Inlined code needs none, since it frees nothing.
    pub fn own(&self, item: Item) -> Item {
        if self.is_inlining() {
            return item;
        }
        if !item.is_owned {
            self.ir.when(!self.is(item, Kinds::OWNS_NOTHING), Heat::Hot, &[], || {
                let count = self.count_of(item);
                self.ir.store32(count, self.ir.add(self.ir.load32(count), 1));
                Words::new()
            });
        }
        item.owned()
    }

    /// Gives up the item's count, if it has one. `freed` emits what follows a free, given the result of [`free`].
    fn count_down(&mut self, item: Item, freed: impl FnOnce(&mut Self, Word)) {
        if !item.is_owned || item.kinds.is_within(Kinds::OWNS_NOTHING) {
            return;
        }
        let ((done, _), (last, _), heat) = (self.ir.new_block(0), self.ir.new_block(0), self.ir.heat());
        if item.kinds.intersects(Kinds::OWNS_NOTHING) {
            self.ir.unless(!self.is(item, Kinds::OWNS_NOTHING), done, &[], heat);
        }
        let count = self.count_of(item);
        let remaining = self.ir.add(self.ir.load32(count), -1);
        self.ir.unless(!equal(remaining, 0), last, &[], heat);
        self.ir.store32(count, remaining);
        self.ir.jump(done, &[]);
        self.ir.switch_to(last, Heat::Cold);
        freed(self, self.ir.call(helper!(free), &[item.tag, item.payload], 1)[0]);
        self.ir.jump(done, &[]);
        self.ir.switch_to(done, heat);
        self.state.is_clean &= item.kinds.is_within(Kinds::OWNS_NOTHING | Kinds::STR);
    }

    /// Drops an item. What is on the stack must not be borrowed from it.
    pub fn release(&mut self, item: Item) {
        self.count_down(item, |_, _| {});
    }

    /// Drops what a Perl store has replaced, and leaves native code if that is owed a destructor. It must be the last
    /// thing that its op does.
    pub fn release_replaced(&mut self, item: Item) {
        if item.kinds.is_within(Kinds::OWNS_NOTHING | Kinds::STR) || self.subject.scope.is_some() {
            return self.release(item);
        }
        let was_clean = self.state.is_clean;
        self.count_down(item, |emitter, waiting| {
            let ((destroy, _), op) = (emitter.ir.new_block(0), Word::address_of(emitter.op));
            emitter.aside(destroy, |emitter| emitter.exit(emitter.ir.add(waiting, status::DESTROY), op));
            emitter.ir.unless(equal(waiting, 0), destroy, &[], Heat::Cold);
        });
        self.state.is_clean = was_clean;
    }

    /// Whether the object at `header` has none of these marks.
    pub fn lacks(&self, header: Word, marks: Marks) -> Condition {
        let all = self.ir.load8(header.at(header::STATE));
        equal(if marks.is_all() { all } else { self.ir.and(all, marks.bits()) }, 0)
    }

    /// Calls a helper that gives a value, and guards that it has not declined by giving `Missing`.
    pub fn call_for_value(&mut self, helper: Word, arguments: &[Word], kinds: Kinds) -> Item {
        self.prepare_to_allocate();
        let result = self.ir.call(helper, arguments, 2);
        self.guard(!equal(result[0], Kinds::MISSING.tag()));
        Item::returned(kinds, &result)
    }

    /// Calls a helper that gives a word, and guards that it has not declined by giving zero.
    pub fn call_for_word(&mut self, helper: Word, arguments: &[Word]) -> Word {
        self.prepare_to_allocate();
        let result = self.ir.call(helper, arguments, 1)[0];
        self.guard(!equal(result, 0));
        result
    }

    /// As [`call_for_word`](Self::call_for_word), for a helper that changes nothing and knows nothing of the frame.
    pub fn query(&mut self, helper: Word, arguments: &[Word]) -> Word {
        self.prepare_to_allocate();
        let result = self.call_purely(helper, arguments, 1)[0];
        self.guard(!equal(result, 0));
        result
    }

    pub fn call_purely(&self, helper: Word, arguments: &[Word], results: usize) -> Words {
        self.ir.harmlessly(|| self.ir.call(helper, arguments, results))
    }

    /// Queries a helper that gives an [`Answer`].
    pub fn ask(&mut self, helper: Word, arguments: &[Word]) -> Condition {
        equal(self.query(helper, arguments), Answer::Yes as i64)
    }
}

/// What a helper says to a question.
#[repr(u64)]
pub enum Answer {
    Declined,
    No,
    Yes,
}

impl From<Option<bool>> for Answer {
    #[inline(always)]
    fn from(answer: Option<bool>) -> Answer {
        answer.map_or(Answer::Declined, |holds| if holds { Answer::Yes } else { Answer::No })
    }
}
