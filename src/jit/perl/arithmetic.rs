//! Perl's operators on numbers, and its comparisons of strings.
//!
//! A whole float is the hard case. It may stand for an integer in the result, and it becomes one in its variable when
//! it meets one. So code for floats guards that it deals in fractions, and leaves the rest to the generic arithmetic.

use crate::jit::emit::Emitter;
use crate::jit::emit::ir::{Condition, FloatCC, Heat, Word, Words, below, equal, less};
use crate::jit::emit::numbers::{Basic, Relation};
use crate::jit::emit::values::{Answer, Borrowed, Item, helper};
use crate::jit::feedback::{Events, Traits};
use crate::jit::kinds::Kinds;
use crate::optree::Operand;
use crate::optree::instruction::perl::{BinaryOp, Increment, Update};
use crate::runtime::Hints;
use crate::runtime::perl::number::PRINTED_IN_FULL;
use crate::runtime::perl::operators::{Binary, Domain, quietly};
use crate::value::Value;

/// An operator, and which of its operands are variables that it could change.
#[derive(Clone, Copy)]
pub struct Operation {
    pub operator: &'static Binary,
    pub domain: &'static Domain,
    pub variables: [bool; 2],
}

extern "C" fn apply(left: Borrowed, right: Borrowed, operator: &Binary, domain: &Domain) -> Value {
    quietly(*operator, *domain, &left, &right).unwrap_or(Value::Missing)
}

extern "C" fn are_equal(left: Borrowed, right: Borrowed) -> Answer {
    if let (Value::Str(left), Value::Str(right)) = (&*left, &*right) { Some(left.equals(right)) } else { None }.into()
}

fn basic(operator: Binary) -> Option<Basic> {
    match operator {
        Binary::Add => Some(Basic::Add),
        Binary::Subtract => Some(Basic::Subtract),
        Binary::Multiply => Some(Basic::Multiply),
        _ => None,
    }
}

fn relation(operator: Binary) -> Option<Relation> {
    macro_rules! same_names {
        ($($name:ident)*) => {
            match operator {
                $(Binary::$name => Some(Relation::$name),)*
                _ => None,
            }
        };
    }
    same_names!(Less LessEqual Greater GreaterEqual Equal NotEqual)
}

impl Emitter<'_> {
    /// Whether an input may be a variable, and not a constant or a copy.
    pub(super) fn is_variable(&self, index: usize) -> bool {
        match self.operand(index) {
            Operand::Constant(_) => false,
            Operand::Stack => self.is_unprofiled() || self.seen_input(index).has(Traits::SLOT | Traits::CELL),
            _ => true,
        }
    }

    fn is_fraction(&self, float: Word) -> Condition {
        Condition::Floats(FloatCC::NotEqual, self.ir.trunc(float), float)
    }

    /// Guards that a number is not a whole float, in the cases where that `matters`.
    pub(super) fn guard_fraction(&mut self, number: Item, matters: Condition) {
        if number.kinds.contains(Kinds::FLOAT) && !matches!(matters, Condition::Known(false)) {
            let float = self.ir.select(self.is(number, Kinds::FLOAT), number.payload, Word::float(0.5));
            self.guard(self.is_fraction(self.ir.select(matters, float, Word::float(0.5))));
        }
    }

    /// Guards that no variable holds a whole float that the other operand would make an integer.
    fn guard_no_conversion(&mut self, numbers: [Item; 2], variables: [bool; 2]) {
        for side in (0..2).filter(|side| variables[*side]) {
            self.guard_fraction(numbers[side], self.is(numbers[1 - side], Kinds::INT));
        }
    }

    fn operation(&self, binary: &'static BinaryOp) -> Operation {
        Operation {
            operator: &binary.operator,
            domain: &binary.domain,
            variables: [0, 1].map(|index| self.is_variable(index)),
        }
    }

    pub(super) fn binary(&mut self, binary: &'static BinaryOp) -> Option<()> {
        let target = self.target(binary.target)?;
        let result = if binary.operator.three_way().is_some_and(|three_way| three_way != binary.operator) {
            let holds = self.comparison(binary)?;
            self.truth(holds)
        } else {
            let numbers = [self.input(0, Kinds::NUMBER)?, self.input(1, Kinds::NUMBER)?];
            self.arithmetic(self.operation(binary), numbers)?
        };
        self.deliver(target, result)
    }

    pub(super) fn test_compare(&mut self, binary: &'static BinaryOp) -> Option<()> {
        let holds = self.comparison(binary)?;
        self.decide(holds)
    }

    fn comparison(&mut self, binary: &'static BinaryOp) -> Option<Condition> {
        let Some(relation) = relation(binary.operator) else { return self.string_comparison(binary) };
        let kinds = if binary.domain.integer { Kinds::INT } else { Kinds::NUMBER };
        let numbers = [self.input(0, kinds)?, self.input(1, kinds)?];
        let prepare = |emitter: &mut Self, numbers| {
            emitter.guard_no_conversion(numbers, [0, 1].map(|index| emitter.is_variable(index)))
        };
        Some(self.relate(relation, numbers, prepare))
    }

    fn string_comparison(&mut self, binary: &'static BinaryOp) -> Option<Condition> {
        if self.op.site.get().has(Hints::BYTES | Hints::OWN_ORDER) {
            return None;
        }
        let [left, right] = [self.input(0, Kinds::STR | Kinds::INT)?, self.input(1, Kinds::STR | Kinds::INT)?];
        if left.kinds | right.kinds == Kinds::STR
            && matches!(binary.operator, Binary::StringEqual | Binary::StringNotEqual)
        {
            let words = [left.tag, left.payload, right.tag, right.payload];
            let are_equal = self.equals_word(left).unwrap_or_else(|| self.ask(helper!(are_equal), &words));
            return Some(if binary.operator == Binary::StringEqual { are_equal } else { !are_equal });
        }
        let answer = self.generic_arithmetic(self.operation(binary), [left, right], Kinds::TRUTH);
        Some(self.is(answer, Kinds::TRUE))
    }

    /// The runtime's own arithmetic, and a guard that its result is one of `kinds`, which own nothing.
    fn generic_arithmetic(&mut self, operation: Operation, [left, right]: [Item; 2], kinds: Kinds) -> Item {
        let (operator, domain) = (Word::address_of(operation.operator), Word::address_of(operation.domain));
        self.prepare_to_allocate();
        let result =
            self.call_purely(helper!(apply), &[left.tag, left.payload, right.tag, right.payload, operator, domain], 2);
        self.narrow(Item::returned(Kinds::OWNS_NOTHING, &result), kinds)
    }

    pub(super) fn arithmetic(&mut self, operation: Operation, numbers: [Item; 2]) -> Option<Item> {
        use Binary::*;
        if !matches!(operation.operator, Add | Subtract | Multiply | Divide | Modulo | Power | Compare)
            && !matches!(operation.operator, BitAnd | BitOr | BitXor | LeftShift | RightShift)
        {
            return None;
        }
        Some(self.on_numbers(
            numbers,
            |emitter, left, right| {
                let integers = [left, right].map(|integer| Item::of(Kinds::INT, integer));
                let inline = |emitter: &mut Self| match operation.domain.integer {
                    true => emitter.wrapping(*operation.operator, left, right),
                    false => emitter.on_integers(*operation.operator, left, right),
                };
                let generic = |emitter: &mut Self| emitter.generic_arithmetic(operation, integers, Kinds::NUMBER);
                // An operator that has often left its range goes on in the generic arithmetic.
                if emitter.exits_often() {
                    return emitter.either(inline, generic);
                }
                inline(emitter).unwrap_or_else(|| generic(emitter))
            },
            |emitter, left, right| emitter.with_float(operation, [left, right]),
        ))
    }

    fn on_integers(&mut self, operator: Binary, left: Word, right: Word) -> Option<Item> {
        let bits = match operator {
            _ if let Some(basic) = basic(operator) => return Some(self.checked(basic, left, right)),
            Binary::Modulo => return Some(Item::of(Kinds::INT, self.floor_divide(left, right).1)),
            Binary::Divide => {
                self.guard(!equal(right, 0));
                self.guard_fits_float(left);
                return Some(Item::of(
                    Kinds::FLOAT,
                    self.ir.float_div(self.ir.to_float(left), self.ir.to_float(right)),
                ));
            }
            Binary::BitAnd => self.ir.and(left, right),
            Binary::BitOr => self.ir.or(left, right),
            Binary::BitXor => self.ir.xor(left, right),
            Binary::LeftShift => {
                self.guard(below(right, 64));
                let shifted = self.ir.shift_left(left, right);
                self.guard(equal(self.ir.shift_right(shifted, right), left));
                shifted
            }
            Binary::RightShift => {
                self.guard(below(right, 64));
                self.ir.shift_right(left, right)
            }
            _ => return None,
        };
        // With its top bit set, the result would be an unsigned integer.
        self.guard(!less(bits, 0));
        Some(Item::of(Kinds::INT, bits))
    }

    /// Under `use integer`.
    fn wrapping(&mut self, operator: Binary, left: Word, right: Word) -> Option<Item> {
        let result = match operator {
            Binary::Add => self.ir.add(left, right),
            Binary::Subtract => self.ir.sub(left, right),
            Binary::Multiply => self.ir.mul(left, right),
            Binary::BitAnd => self.ir.and(left, right),
            Binary::BitOr => self.ir.or(left, right),
            Binary::BitXor => self.ir.xor(left, right),
            Binary::Divide | Binary::Modulo => {
                self.guard(!less(left, 0));
                let (quotient, remainder) = self.floor_divide(left, right);
                if operator == Binary::Divide { quotient } else { remainder }
            }
            _ => return None,
        };
        Some(Item::of(Kinds::INT, result))
    }

    /// At least one of the numbers is a float.
    fn with_float(&mut self, operation: Operation, numbers: [Item; 2]) -> Item {
        let is_square =
            *operation.operator == Binary::Power && (numbers[1].kinds, numbers[1].payload) == (Kinds::INT, 2.into());
        match basic(*operation.operator) {
            _ if operation.domain.integer => {}
            Some(basic) => return self.basic_with_float(operation, basic, numbers),
            None if *operation.operator == Binary::Divide => return self.divide_with_float(operation, numbers),
            None if is_square && !self.exits_often() => {
                self.guard_fraction(numbers[0], Condition::Known(true));
                return Item::of(Kinds::FLOAT, self.ir.float_mul(numbers[0].payload, numbers[0].payload));
            }
            None => {}
        }
        (0..2)
            .filter(|side| operation.variables[*side])
            .for_each(|side| self.guard_fraction(numbers[side], Condition::Known(true)));
        self.generic_arithmetic(operation, numbers, Kinds::NUMBER)
    }

    /// A result with a fraction shows that no operand was a whole float that met an integer.
    fn basic_with_float(&mut self, operation: Operation, basic: Basic, numbers: [Item; 2]) -> Item {
        let result = self.on_floats(basic, self.as_float(numbers[0]), self.as_float(numbers[1]));
        if !self.feedback.has(Events::WHOLE_RESULT) && !self.exits_often() && !self.is_unprofiled() {
            self.guard(self.is_fraction(result));
            return Item::of(Kinds::FLOAT, result);
        }
        let ((join, words), fraction): ((_, Words), _) = (self.ir.new_block(2), [Kinds::FLOAT.tag().into(), result]);
        self.ir.unless(!self.is_fraction(result), join, &fraction, Heat::Cold);
        self.guard_no_conversion(numbers, operation.variables);
        let whole = self.generic_arithmetic(operation, numbers, Kinds::NUMBER);
        self.ir.jump(join, &[whole.tag, whole.payload]);
        self.ir.switch_to(join, Heat::Hot);
        Item::returned(Kinds::NUMBER, &words)
    }

    fn divide_with_float(&mut self, operation: Operation, numbers: [Item; 2]) -> Item {
        self.guard_no_conversion(numbers, operation.variables);
        let (left, right) = (self.as_float(numbers[0]), self.as_exact_float(numbers[1]));
        self.guard(Condition::Floats(FloatCC::GreaterThan, self.ir.abs(right), Word::float(0.0)));
        self.guard(Condition::Floats(FloatCC::LessThan, self.ir.abs(left), Word::float(PRINTED_IN_FULL)));
        Item::of(Kinds::FLOAT, self.ir.float_div(left, right))
    }

    pub(super) fn increment(&mut self, increment: &Increment) -> Option<()> {
        self.expected(&self.seen_input(0), Kinds::INT)?;
        let variable = self.variable(0, increment.variable)?;
        let old = self.read(variable.place, Kinds::INT);
        let new = self.checked(Basic::Add, old.payload, increment.by.into());
        self.write(variable.place, Kinds::INT, new);
        if self.is_wanted() {
            self.push(if increment.form == Update::Postfix { old } else { new });
        }
        self.proceed();
        Some(())
    }
}
