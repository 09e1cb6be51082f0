//! What is known at one point of the code: the top of the stack, and the locals.
//!
//! Invariant: the entries that are in the machine's stack lie below all those that are only in registers. A local is
//! always in its slot, and what is known of it is a copy.

use smallvec::SmallVec;

use super::Emitter;
use super::ir::{Address, Word};
use super::values::Item;
use crate::jit::kinds::Kinds;
use crate::jit::layout::VALUE;

/// A slot of the running frame, or of the Ruby scope so many levels out.
pub type Local = (u16, u32);

/// Where a value is stored.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: Address,
    pub local: Option<Local>,
}

impl From<Address> for Place {
    fn from(address: Address) -> Place {
        Place { address, local: None }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Entry {
    /// In the machine's stack.
    Stored(Kinds),
    Held(Item),
    /// A [`Value::Slot`](crate::value::Value::Slot) for this local, which has yet to be computed.
    Variable(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Known {
    pub kinds: Kinds,
    pub item: Option<Item>,
}

/// The items of an array, the entries of a table, or the fields of an object, that has been found to be plain.
#[derive(Clone, Copy)]
pub struct Storage {
    pub items: Word,
    /// Their number, or for an object its shape or its class.
    pub extent: Word,
}

#[derive(Clone)]
pub struct State {
    /// The top of the stack is `height` values above this.
    anchor: Word,
    height: i32,
    pub base: Word,
    /// The top few values.
    pub(super) stack: SmallVec<[Entry; 4]>,
    pub(super) locals: Vec<(Local, Known)>,
    /// By the payload of the container.
    pub storages: Vec<(Word, Storage)>,
    /// The keys that have been found in those: the items of the table, the position and the key's payload.
    pub keys: Vec<(Word, usize, Word)>,
    /// Objects, by their payload, with the serial that their class has been found to have.
    pub classes: Vec<(Word, u64)>,
    /// The first locals of the Ruby scopes further out, as far as they have been found.
    pub outer_bases: SmallVec<[Word; 4]>,
    pub frame: Option<Word>,
    /// The first of a Perl sub's arguments that are still on the stack, and their number.
    pub window: Option<Storage>,
    /// Nothing can have been released for its destructor since that was last checked.
    pub is_clean: bool,
    pub inlined: Option<super::inlining::InlinedFrame>,
}

impl State {
    pub fn new(top: Word, base: Word) -> State {
        let (height, stack, locals, storages, keys, classes, outer_bases, frame, window, is_clean) = Default::default();
        State {
            anchor: top,
            height,
            base,
            stack,
            locals,
            storages,
            keys,
            classes,
            outer_bases,
            frame,
            window,
            is_clean,
            inlined: None,
        }
    }

    /// `blank`, with the kinds that are known here. The stack must have been flushed.
    pub(super) fn kinds_in(&self, blank: State) -> State {
        let locals = self.locals.iter().map(|(local, known)| (*local, Known { item: None, ..*known })).collect();
        State { stack: self.stack.clone(), locals, is_clean: self.is_clean, ..blank }
    }

    /// Keeps only what is also true on another path to the same op.
    pub(super) fn meet(&mut self, other: &State) {
        self.locals.retain_mut(|(local, known)| other.known(*local).map(|other| known.kinds |= other.kinds).is_some());
        self.stack.drain(..self.stack.len().saturating_sub(other.stack.len()));
        for (own, other) in self.stack.iter_mut().rev().zip(other.stack.iter().rev()) {
            *own = Entry::Stored(own.kinds() | other.kinds());
        }
        self.is_clean &= other.is_clean;
    }

    pub(super) fn known(&self, local: Local) -> Option<Known> {
        self.locals.iter().find(|(other, _)| *other == local).map(|(_, known)| *known)
    }

    pub(super) fn learn(&mut self, local: Local, known: Known) {
        /// Knowing more would only keep registers from better use, and make copying the state slow.
        const MOST_KNOWN: usize = 48;
        self.forget(local);
        self.locals.drain(..usize::from(self.locals.len() == MOST_KNOWN));
        self.locals.push((local, known));
    }

    pub fn forget(&mut self, local: Local) {
        self.locals.retain(|(other, _)| *other != local);
    }

    /// How many values have been pushed since the top was last read from the machine.
    pub fn pushed(&self) -> i32 {
        self.height
    }

    pub fn storage(&self, container: Word) -> Option<Storage> {
        self.storages.iter().find(|(other, _)| *other == container).map(|(_, storage)| *storage)
    }
}

impl Entry {
    pub(super) fn kinds(&self) -> Kinds {
        match self {
            Entry::Stored(kinds) => *kinds,
            Entry::Held(item) => item.kinds,
            Entry::Variable(_) => Kinds::SLOT,
        }
    }
}

impl Emitter<'_> {
    pub fn state_from_machine(&self) -> State {
        State::new(self.ir.load(self.vm.at(self.layout.stack_top)), self.ir.load(self.vm.at(self.layout.stack_base)))
    }

    /// Where the value with `depth` others above it belongs. At -1 is the top.
    pub fn stack_address(&self, depth: i32) -> Address {
        self.state.anchor.at((self.state.height - 1 - depth) * VALUE)
    }

    pub fn top(&self) -> Word {
        self.ir.locate(self.stack_address(-1))
    }

    /// Takes a new top for the stack, of which nothing is then known. It must have been flushed.
    pub fn move_top(&mut self, top: Word) {
        (self.state.anchor, self.state.height, self.failure) = (top, 0, None);
        self.state.stack.clear();
    }

    /// After a helper has worked on the stack, which may have moved. It has left the locals as they were.
    pub fn reload_stack(&mut self) {
        (self.state, self.failure) = (self.state.kinds_in(self.state_from_machine()), None);
        self.state.stack.clear();
        self.state.is_clean = false;
    }

    /// The index in the stack of the value at an address.
    pub fn height_of(&self, address: Address) -> Word {
        let offset = self.ir.sub(address.base, self.ir.load(self.vm.at(self.layout.stack_start)));
        self.ir.add(self.ir.shift_right(offset, VALUE.ilog2()), address.offset / VALUE)
    }

    pub fn address_at_height(&self, height: Word) -> Word {
        self.ir.add(self.ir.load(self.vm.at(self.layout.stack_start)), self.ir.scaled(height, VALUE))
    }

    pub fn local(&self, slot: u32) -> Place {
        Place { address: self.state.base.at(slot as i32 * VALUE), local: Some((0, slot)) }
    }

    pub(super) fn entry(&mut self, depth: usize) -> &mut Entry {
        let stack = &mut self.state.stack;
        stack.insert_many(0, std::iter::repeat_n(Entry::Stored(Kinds::ANY), (depth + 1).saturating_sub(stack.len())));
        let index = stack.len() - 1 - depth;
        &mut stack[index]
    }

    fn push_entry(&mut self, entry: Entry) {
        self.state.stack.push(entry);
        self.state.height += 1;
        self.failure = None;
    }

    pub fn push(&mut self, item: Item) {
        self.push_entry(Entry::Held(item));
    }

    pub fn push_variable(&mut self, slot: u32) {
        self.push_entry(Entry::Variable(slot));
    }

    /// Takes the top value off, with its count if it has one.
    pub fn pop(&mut self) -> Item {
        let item = self.item_at(0);
        self.forget_top();
        item
    }

    /// As [`pop`](Self::pop), for a value in the machine's stack that is known to be one of `kinds`.
    pub fn pop_as(&mut self, kinds: Kinds) -> Item {
        *self.entry(0) = Entry::Stored(kinds);
        self.pop()
    }

    /// At the start of a Perl sub.
    pub(super) fn know_locals_are_fresh(&mut self) {
        for slot in (0..self.subject.body.slot_count.get()).rev() {
            self.state.learn((0, slot), Known { kinds: Kinds::UNDEF, item: Some(Item::UNDEF) });
        }
        self.state.is_clean = true;
    }

    fn forget_top(&mut self) {
        self.state.stack.pop();
        self.state.height -= 1;
        self.failure = None;
    }

    /// The value with `depth` others above it, as it is on the stack.
    pub fn item_at(&mut self, depth: usize) -> Item {
        match *self.entry(depth) {
            Entry::Stored(kinds) => self.load_item(self.stack_address(depth as i32), kinds).owned(),
            Entry::Held(item) => item,
            Entry::Variable(slot) => Item::of(Kinds::SLOT, self.height_of(self.local(slot).address)),
        }
    }

    /// Drops the top values.
    pub fn discard(&mut self, count: usize) {
        for _ in 0..count {
            if self.entry(0).kinds().is_within(Kinds::OWNS_NOTHING) {
                self.forget_top();
            } else {
                let item = self.pop();
                self.release(item);
            }
        }
    }

    /// Whether any of the top values may stand for a variable.
    pub fn has_variables(&mut self, count: usize) -> bool {
        (0..count).any(|depth| !self.entry(depth).kinds().is_within(Kinds::DIRECT))
    }

    /// Whether dropping the top values could free anything.
    pub fn may_free(&mut self, count: usize) -> bool {
        (0..count).any(|depth| match *self.entry(depth) {
            Entry::Held(item) if !item.is_owned => false,
            entry => !entry.kinds().is_within(Kinds::OWNS_NOTHING),
        })
    }

    /// Counts each value on the stack that is only borrowed, before whatever it is borrowed from can go.
    pub fn own_stack(&mut self) {
        for index in 0..self.state.stack.len() {
            if let Entry::Held(item) = self.state.stack[index]
                && !item.is_owned
                && !item.kinds.is_within(Kinds::OWNS_NOTHING)
            {
                (self.state.stack[index], self.failure) = (Entry::Held(self.own(item)), None);
            }
        }
    }

    /// Puts every value that is only in registers in its place on the stack.
    pub fn flush(&mut self) {
        for depth in (0..self.state.stack.len()).rev() {
            if !matches!(self.entry(depth), Entry::Stored(_)) {
                let item = self.item_at(depth);
                self.store_item(self.stack_address(depth as i32), self.own(item));
                (*self.entry(depth), self.failure) = (Entry::Stored(item.kinds), None);
            }
        }
    }

    /// Brings the machine's stack up to date, for code that will use it.
    pub fn write_back(&mut self) {
        self.flush();
        self.ir.store(self.vm.at(self.layout.stack_top), self.top());
    }

    /// Makes the machine's stack whole, without what is only in registers. A call that may allocate needs that, since
    /// running out of memory ends the program from where it stands.
    pub fn prepare_to_allocate(&self) {
        if self.is_inlining() {
            return;
        }
        let held = self.state.stack.iter().filter(|entry| !matches!(entry, Entry::Stored(_))).count();
        self.ir.store(self.vm.at(self.layout.stack_top), self.ir.locate(self.stack_address(held as i32 - 1)));
    }
}
