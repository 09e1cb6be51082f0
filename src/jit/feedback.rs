//! What instructions have been seen to work on. It is recorded for a short while, once a body is hot.
//!
//! Feedback only chooses which guards to emit. Native code is right whatever it says.

use crate::optree::Body;
use crate::runtime::peek;
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::rc::Weak;

use super::kinds::Kinds;
use super::layout::address_of;
use crate::machine::Machine;
use crate::optree::instruction::Operands;
use crate::optree::{Instruction, OpRef, Operand};
use crate::value::Value;

bitflags::bitflags! {
    /// What else has been true of a value, at least once.
    #[derive(Clone, Copy, Default)]
    pub struct Traits: u16 {
        /// It was reached through a [`Value::Slot`], or not.
        const SLOT = 1;
        const NO_SLOT = 1 << 1;
        /// It was in a cell, or not.
        const CELL = 1 << 2;
        const NO_CELL = 1 << 3;
        const BLESSED = 1 << 4;
        const NEGATIVE = 1 << 5;
        /// An integer that needs more than 32 bits.
        const WIDE = 1 << 6;
        /// An argument past the last, or an element past the end.
        const ABSENT = 1 << 7;
        /// A string that is stored as UTF-8.
        const UTF8 = 1 << 8;
    }
}

#[derive(Clone, Default)]
pub struct Seen {
    pub kinds: Kinds,
    pub traits: Traits,
    /// For an instance variable: the address of each shape of its object, and its index there.
    pub shapes: SmallVec<[(usize, usize); 2]>,
}

impl Seen {
    /// Notes a value as it is stored, and returns its content.
    pub fn note<'a>(&mut self, vm: &'a Machine, stored: &'a Value) -> &'a Value {
        let variable = if let Value::Slot(height) = stored { vm.stack.at(*height) } else { None };
        self.traits |= if variable.is_some() { Traits::SLOT } else { Traits::NO_SLOT };
        let variable = variable.unwrap_or(stored);
        self.traits |= if matches!(variable, Value::Alias(_)) { Traits::CELL } else { Traits::NO_CELL };
        self.note_content(peek::content(vm, variable))
    }

    pub fn note_content<'a>(&mut self, content: &'a Value) -> &'a Value {
        self.kinds |= Kinds::of(content);
        if let Value::Int(number) = content {
            self.traits.set(Traits::NEGATIVE, self.has(Traits::NEGATIVE) || *number < 0);
            self.traits.set(Traits::WIDE, self.has(Traits::WIDE) || number >> 32 != 0);
        } else if matches!(content, Value::Str(text) if text.is_wide()) {
            self.traits |= Traits::UTF8;
        } else if content.referent().is_some_and(|referent| referent.is_blessed()) {
            self.traits |= Traits::BLESSED;
        }
        content
    }

    pub fn has(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }
}

bitflags::bitflags! {
    /// What an instruction has done, at least once.
    #[derive(Clone, Copy, Default)]
    pub struct Events: u16 {
        const TWO_INTEGERS = 1;
        const SOME_FLOAT = 1 << 1;
        /// Perl's arithmetic on floats gave a whole number, which may have to be an integer.
        const WHOLE_RESULT = 1 << 2;
        /// Its key was not the very string at `position`.
        const KEY_MOVED = 1 << 3;
        /// It called a method that only reads a field, or some other sub.
        const ACCESSOR = 1 << 4;
        const FRAME = 1 << 5;
        /// Objects were waiting for their destructors.
        const RELEASED = 1 << 6;
        /// It returned no value.
        const EMPTY_LIST = 1 << 7;
        /// It did what native code leaves to the interpreter. That code must then be able to rejoin after it.
        const IRREGULAR = 1 << 8;
        /// It ended a block whose loop goes through an array.
        const OVER_ARRAY = 1 << 9;
        /// It called a body that is not among its `callees`.
        const OTHER_CALLEE = 1 << 10;
        /// It found other than `length` values.
        const OTHER_LENGTH = 1 << 11;
        /// It stepped through a list that only its loop has, or through some other array.
        const OWN_LIST = 1 << 12;
        const SHARED_LIST = 1 << 13;
        /// The items of its loop, or the results, were variables and not values.
        const ALIASES = 1 << 14;
    }
}

#[derive(Clone, Default)]
pub struct Feedback {
    /// How often it ran in the latest recording that it was in.
    pub count: u32,
    /// Which recording that was.
    pub recording: u32,
    /// How often native code has left at it.
    pub exits: u32,
    pub events: Events,
    /// How many of `count` were [irregular](Events::IRREGULAR).
    pub irregular: u32,
    /// One for each of its [`inputs`].
    pub inputs: Vec<Seen>,
    /// What its targets held before, or else the variables that it clears.
    pub overwritten: Vec<Seen>,
    /// The element, the attribute or the constant that it found.
    pub found: Seen,
    /// Where its key was in the table.
    pub position: Option<usize>,
    /// Of the list that it found.
    pub length: Option<usize>,
    pub targets: super::ruby::Targets,
    /// The addresses of the first few bodies that it called, of those that have a profile.
    pub callees: Vec<usize>,
}

impl Feedback {
    pub fn has(&self, events: Events) -> bool {
        self.events.intersects(events)
    }

    pub fn note(&mut self, event: Events) {
        self.events |= event;
        self.irregular += u32::from(event.contains(Events::IRREGULAR));
    }

    pub fn note_length(&mut self, length: usize) {
        if *self.length.get_or_insert(length) != length {
            self.note(Events::OTHER_LENGTH);
        }
    }

    pub fn input_mut(&mut self, index: usize) -> &mut Seen {
        grown(&mut self.inputs, index)
    }

    pub fn overwritten_mut(&mut self, index: usize) -> &mut Seen {
        grown(&mut self.overwritten, index)
    }

    /// Notes what is in these locals, which the instruction is about to clear.
    pub fn note_cleared(&mut self, vm: &Machine, slots: impl Iterator<Item = u32>) {
        slots.enumerate().for_each(|(index, slot)| _ = self.overwritten_mut(index).note_content(vm.stack.local(slot)));
    }
}

fn grown(list: &mut Vec<Seen>, index: usize) -> &mut Seen {
    list.resize_with(list.len().max(index + 1), Seen::default);
    &mut list[index]
}

/// The feedback of one body.
pub struct Profile {
    pub body: &'static Body,
    /// A profile goes when its body does.
    pub callees: Vec<Weak<RefCell<Profile>>>,
    by_op: HashMap<usize, Feedback>,
    /// The ops that have any, in the order in which they first ran.
    pub ops: Vec<OpRef>,
    /// What has been seen in the link of a Ruby block, and in those of the scopes further out.
    pub links: Vec<Kinds>,
}

impl Profile {
    pub fn new(body: &'static Body) -> Profile {
        Profile { body, callees: Vec::new(), by_op: HashMap::new(), ops: Vec::new(), links: Vec::new() }
    }

    pub fn note_callee(&mut self, op: OpRef, callee: &Body, profile: Option<Weak<RefCell<Profile>>>) {
        const MOST_CALLEES: usize = 4;
        let feedback = self.entry(op);
        match profile {
            _ if feedback.callees.contains(&address_of(callee)) => {}
            Some(profile) if feedback.callees.len() < MOST_CALLEES => {
                feedback.callees.push(address_of(callee));
                self.callees.push(profile);
            }
            _ => feedback.note(Events::OTHER_CALLEE),
        }
    }
    pub fn get(&self, op: OpRef) -> Option<&Feedback> {
        self.by_op.get(&address_of(op))
    }

    pub fn entry(&mut self, op: OpRef) -> &mut Feedback {
        self.by_op.entry(address_of(op)).or_insert_with(|| {
            self.ops.push(op);
            Feedback::default()
        })
    }

    pub fn get_mut(&mut self, op: OpRef) -> Option<&mut Feedback> {
        self.by_op.get_mut(&address_of(op))
    }
}

/// A value that an instruction reads.
#[derive(Clone, Copy)]
pub struct Input {
    pub operand: Operand,
    /// How many values are above it, if it is on the stack.
    pub depth: usize,
}

/// What `op` reads: the operands of its instruction, or else the values that it finds on top of the stack.
pub fn inputs(op: OpRef) -> SmallVec<[Input; 4]> {
    use Instruction::*;
    let on_top = |count| Operands::from_elem(Operand::Stack, count);
    let arguments = || op.call_site().map_or(0, |site| site.argument_count as usize);
    let operands = match op.instruction() {
        Logical(_) | LogicalAssign(_) | ShortCircuit(_) | CallComputed | ReturnList | GrepStep(_) => on_top(1),
        Push | EnterRange(_) => on_top(2),
        StoreList(list) => on_top(list.scalars.len()),
        Reverse | GetConstant(_) => on_top(op.arity()),
        Call(callee) => callee.operand().into_iter().chain(on_top(op.arity())).collect(),
        MethodStart(_) => Operands::from_elem(Operand::Argument(0), 1),
        Send(receiver) => [*receiver].into_iter().chain(on_top(arguments())).collect(),
        ElementExtend(element) => element.operands().into_iter().collect(),
        ShiftArgument(_) => Operands::from_elem(Operand::Argument(0), 1),
        BindArguments(list) => (0..list.scalars.len() as u32).map(Operand::Argument).collect(),
        instruction => instruction.operands().0,
    };
    let input = |(index, operand): (usize, &Operand)| Input {
        operand: *operand,
        depth: operands[index + 1..].iter().map(Operand::taken).sum(),
    };
    operands.iter().enumerate().map(input).collect()
}
