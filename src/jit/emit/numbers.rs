//! Arithmetic that is the same in both languages: integers that must not overflow, floats, and comparisons.

use super::Emitter;
use super::ir::{Condition, FloatCC, Heat, IntCC, Word, below, compare, equal, less};
use super::values::Item;
use crate::jit::feedback::{Events, Traits};
use crate::jit::kinds::Kinds;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basic {
    Add,
    Subtract,
    Multiply,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
}

impl Relation {
    fn codes(self) -> (IntCC, FloatCC) {
        match self {
            Relation::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Relation::LessEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Relation::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
            Relation::GreaterEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
            Relation::Equal => (IntCC::Equal, FloatCC::Equal),
            Relation::NotEqual => (IntCC::NotEqual, FloatCC::NotEqual),
        }
    }
}

impl Emitter<'_> {
    /// Emits an operator on two numbers: the code for two integers, that for a float and any number, or both, as the
    /// op has needed. The closures must not change the state.
    pub fn on_numbers(
        &mut self,
        [left, right]: [Item; 2],
        integers: impl FnOnce(&mut Self, Word, Word) -> Item,
        floats: impl FnOnce(&mut Self, Item, Item) -> Item,
    ) -> Item {
        let is_expected = |event| self.feedback.has(event) || self.exits_often() || self.is_unprofiled();
        let can_be_integers = (left.kinds & right.kinds).contains(Kinds::INT);
        let can_have_float = (left.kinds | right.kinds).contains(Kinds::FLOAT);
        if !can_have_float || can_be_integers && !is_expected(Events::SOME_FLOAT) {
            let (left, right) = (self.narrow(left, Kinds::INT), self.narrow(right, Kinds::INT));
            return integers(self, left.payload, right.payload);
        }
        if !can_be_integers {
            return floats(self, left, right);
        }
        // The tag of an integer is zero.
        let are_integers = equal(self.ir.or(left.tag, right.tag), 0);
        if !is_expected(Events::TWO_INTEGERS) {
            self.guard(!are_integers);
            return floats(self, left, right);
        }
        let ((other, _), (join, words)) = (self.ir.new_block(0), self.ir.new_block(2));
        self.ir.unless(are_integers, other, &[], Heat::Hot);
        let first = integers(self, left.payload, right.payload);
        self.ir.jump(join, &[first.tag, first.payload]);
        self.ir.switch_to(other, Heat::Hot);
        let second = floats(self, left, right);
        self.ir.jump(join, &[second.tag, second.payload]);
        self.ir.switch_to(join, Heat::Hot);
        Item::returned(first.kinds | second.kinds, &words)
    }

    pub fn as_float(&self, number: Item) -> Word {
        match number.kinds {
            Kinds::FLOAT => number.payload,
            Kinds::INT => self.ir.to_float(number.payload),
            _ => self.ir.select(self.is(number, Kinds::INT), self.ir.to_float(number.payload), number.payload),
        }
    }

    /// As [`as_float`](Self::as_float), and guards that nothing is lost.
    pub fn as_exact_float(&mut self, number: Item) -> Word {
        if number.kinds.contains(Kinds::INT) {
            self.guard_fits_float(self.ir.select(self.is(number, Kinds::INT), number.payload, 0));
        }
        self.as_float(number)
    }

    pub fn guard_fits_float(&mut self, integer: Word) {
        const LIMIT: i64 = (1 << 53) - 1;
        self.guard(below(self.ir.add(integer, LIMIT), 2 * LIMIT + 1));
    }

    pub fn checked(&mut self, operator: Basic, left: Word, right: Word) -> Item {
        let (result, overflows) = match (operator, right) {
            // One comparison is quicker than keeping the processor's flag.
            (Basic::Add | Basic::Subtract, Word::Constant(step @ 1..)) => {
                let result = self.ir.add(left, if operator == Basic::Add { step } else { -step });
                (result, if operator == Basic::Add { less(result, left) } else { less(left, result) })
            }
            (Basic::Add, Word::Constant(step @ ..=0)) => {
                let result = self.ir.add(left, step);
                (result, less(left, result))
            }
            (Basic::Add, _) => self.ir.checked_add(left, right),
            (Basic::Subtract, _) => self.ir.checked_sub(left, right),
            (Basic::Multiply, _) => self.ir.checked_mul(left, right),
        };
        self.guard(!overflows);
        Item::of(Kinds::INT, result)
    }

    pub fn on_floats(&self, operator: Basic, left: Word, right: Word) -> Word {
        match operator {
            Basic::Add => self.ir.float_add(left, right),
            Basic::Subtract => self.ir.float_sub(left, right),
            Basic::Multiply => self.ir.float_mul(left, right),
        }
    }

    /// `prepare` guards whatever else the language asks of a float that meets another number.
    pub fn relate(&mut self, relation: Relation, numbers: [Item; 2], prepare: fn(&mut Self, [Item; 2])) -> Condition {
        let (codes, conditions) = (relation.codes(), std::cell::RefCell::new(Vec::new()));
        let noted = |emitter: &Self, holds| {
            conditions.borrow_mut().push(holds);
            emitter.truth(holds)
        };
        let answer = self.on_numbers(
            numbers,
            |emitter, left, right| noted(emitter, compare(codes.0, left, right)),
            |emitter, left, right| {
                prepare(emitter, [left, right]);
                let (left, right) = (emitter.as_exact_float(left), emitter.as_exact_float(right));
                noted(emitter, Condition::Floats(codes.1, left, right))
            },
        );
        if let [only] = conditions.borrow()[..] { only } else { self.is(answer, Kinds::TRUE) }
    }

    /// The quotient rounded down, and the remainder. It guards that the divisor is positive.
    pub fn floor_divide(&mut self, left: Word, right: Word) -> (Word, Word) {
        self.guard(less(0, right));
        let has_been =
            |traits| self.feedback.inputs.iter().any(|seen| seen.has(traits)) || self.feedback.found.has(traits);
        let is_general = has_been(Traits::NEGATIVE) || self.exits_often() || self.is_unprofiled();
        let quotient = match right {
            Word::Constant(divisor @ 1..) if divisor.count_ones() == 1 => {
                return (self.ir.shift_right_signed(left, divisor.ilog2()), self.ir.and(left, divisor - 1));
            }
            Word::Constant(divisor @ 1..) => self.divide_by_constant(left, divisor as u64),
            _ if is_general || has_been(Traits::WIDE) => {
                let truncated = self.ir.div(left, right);
                let is_above = less(self.ir.sub(left, self.ir.mul(truncated, right)), 0);
                self.ir.select(is_above, self.ir.add(truncated, -1), truncated)
            }
            // Dividing in 32 bits is much quicker on many processors.
            _ => {
                self.guard(equal(self.ir.shift_right(self.ir.or(left, right), 32), 0));
                self.ir.div32(left, right)
            }
        };
        (quotient, self.ir.sub(left, self.ir.mul(quotient, right)))
    }

    /// Multiplies by the reciprocal, which is exact for 63 bits. A negative dividend is complemented before and after.
    fn divide_by_constant(&self, dividend: Word, divisor: u64) -> Word {
        let shift = divisor.ilog2();
        let reciprocal = ((1u128 << (64 + shift)) / u128::from(divisor) + 1) as u64;
        let sign = self.ir.shift_right_signed(dividend, 63);
        self.ir.xor(self.ir.shift_right(self.ir.mul_high(self.ir.xor(dividend, sign), reciprocal), shift), sign)
    }
}
