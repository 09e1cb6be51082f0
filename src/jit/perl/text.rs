//! Going through a string of bytes one character at a time: `length`, `substr`, `ord`, `chr`, and `eq` with a short word.
//!
//! None of it allocates, since every string of one byte is in a table that outlives the code.

use crate::jit::emit::Emitter;
use crate::jit::emit::ir::{Condition, Word, below, equal};
use crate::jit::emit::values::Item;
use crate::jit::feedback::Traits;
use crate::jit::kinds::Kinds;
use crate::optree::instruction::perl::{Builtin, FunctionCall};
use crate::value::{Value, string_layout as layout};

/// A longer word is compared by a helper.
const LONGEST_WORD: usize = 6;

/// The storage of a string.
struct Bytes {
    header: Word,
    length: Word,
}

impl Emitter<'_> {
    /// Whether [`Self::bytewise_function`] has code for a call, as it has been seen.
    pub(super) fn is_bytewise(&self, call: &FunctionCall) -> bool {
        let has_been = |index, kind| {
            let seen = self.seen_input(index);
            seen.kinds == kind && !seen.has(Traits::UTF8 | Traits::NEGATIVE | Traits::WIDE)
        };
        let takes_one_character = matches!(call.operands[2].constant(), Some(Value::Int(1)));
        !self.exits_often()
            && match call.function {
                Builtin::Length | Builtin::Ord => has_been(0, Kinds::STR),
                Builtin::Substr => has_been(0, Kinds::STR) && has_been(1, Kinds::INT) && takes_one_character,
                Builtin::Chr => has_been(0, Kinds::INT),
                _ => false,
            }
    }

    pub(super) fn bytewise_function(&mut self, function: Builtin) -> Option<Item> {
        if function == Builtin::Chr {
            let code = self.input(0, Kinds::INT)?.payload;
            self.guard(below(code, 256));
            return Some(self.single(code));
        }
        let text = self.input(0, Kinds::STR)?;
        let bytes = self.bytes_of(text);
        self.guard(equal(self.ir.and(self.ir.load32(bytes.header.at(layout::FACTS)), layout::WIDE), 0));
        if function == Builtin::Length {
            return Some(Item::of(Kinds::INT, bytes.length));
        }
        let offset = if function == Builtin::Ord { Word::Constant(0) } else { self.input(1, Kinds::INT)?.payload };
        self.guard(below(offset, bytes.length));
        let code = self.ir.load8(self.ir.add(self.start_of(&bytes), offset).at(0));
        Some(if function == Builtin::Ord { Item::of(Kinds::INT, code) } else { self.single(code) })
    }

    /// Whether a string equals the op's second operand, if that is a short constant. ASCII is stored alike in all strings.
    pub(super) fn equals_word(&self, text: Item) -> Option<Condition> {
        let Some(Value::Str(word)) = self.operand(1).constant() else { return None };
        let word = (word.is_ascii() && word.len() <= LONGEST_WORD).then(|| word.bytes())?;
        let bytes = self.bytes_of(text);
        // A string of another length may be too short to read.
        let start =
            self.ir.select(equal(bytes.length, word.len()), self.start_of(&bytes), Word::address_of(&[0u64; 2]));
        let differences = (0..).zip(word).map(|(at, byte)| self.ir.xor(self.ir.load8(start.at(at)), i64::from(*byte)));
        Some(equal(differences.fold(self.ir.xor(bytes.length, word.len()), |all, next| self.ir.or(all, next)), 0))
    }

    fn bytes_of(&self, text: Item) -> Bytes {
        let header = self.ir.and(text.payload, !layout::NUMIFIED);
        Bytes { header, length: self.ir.load(header.at(layout::LENGTH)) }
    }

    fn start_of(&self, bytes: &Bytes) -> Word {
        self.ir.add(self.ir.add(bytes.header, self.ir.load32(bytes.header.at(layout::START))), layout::STORAGE)
    }

    /// The string of one byte.
    fn single(&self, code: Word) -> Item {
        Item::of(Kinds::STR, self.ir.add(self.ir.scaled(code, layout::SINGLE_SIZE), layout::address_of_singles()))
    }
}
