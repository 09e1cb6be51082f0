//! Ruby's operators on numbers, arrays and hashes.

use std::mem::ManuallyDrop;

use crate::jit::emit::ir::{Condition, Word, below, equal};
use crate::jit::emit::numbers::{Basic, Relation};
use crate::jit::emit::values::{Answer, Borrowed, Item, helper};
use crate::jit::emit::{Absence, Emitter, Place};
use crate::jit::feedback::Traits;
use crate::jit::kinds::Kinds;
use crate::jit::layout::address_of;
use crate::jit::layout::address_of_place;
use crate::machine::Machine;
use crate::optree::Operand;
use crate::optree::instruction::ruby::{Operation, Operator};
use crate::pp::ruby::collections;
use crate::runtime::ruby::arithmetic::simply_equal;
use crate::value::ruby::Map;
use crate::value::{Array, Marks, Value};

/// An array with either of these is not only its own elements.
pub const UNUSUAL: Marks = Marks::SHADOWED.union(Marks::SHARING);

extern "C" fn are_equal(left: Borrowed, right: Borrowed) -> Answer {
    simply_equal(&left, &right).into()
}

extern "C" fn length_of(collection: Borrowed) -> Value {
    collections::length_of(&collection).map_or(Value::Missing, Value::from)
}

extern "C" fn find_in_map(vm: &Machine, map: ManuallyDrop<Map>, key: Borrowed) -> usize {
    collections::entry(vm, &map, &key).map_or(0, address_of)
}

/// The address of an element that exists, and that can be given `value` without a word to the collector.
extern "C" fn place_for(collection: &Value, key: &Value, value: Borrowed, held_as: &Operand) -> usize {
    collections::place_for(collection, key, &value, held_as).map_or(0, |mut place| address_of_place(&mut place))
}

pub extern "C" fn append(array: ManuallyDrop<Array>, value: Borrowed, held_as: &Operand) -> usize {
    collections::accepts(array.header(), held_as, &value)
        .then(|| array.elements_mut().push(Value::clone(&value)))
        .is_some()
        .into()
}

fn basic(operator: Operator) -> Option<Basic> {
    match operator {
        Operator::Plus => Some(Basic::Add),
        Operator::Minus => Some(Basic::Subtract),
        Operator::Multiply => Some(Basic::Multiply),
        _ => None,
    }
}

fn relation(operator: Operator) -> Option<Relation> {
    Some(match operator {
        Operator::Less => Relation::Less,
        Operator::LessEqual => Relation::LessEqual,
        Operator::Greater => Relation::Greater,
        Operator::GreaterEqual => Relation::GreaterEqual,
        Operator::Equal | Operator::CaseEqual => Relation::Equal,
        Operator::NotEqual => Relation::NotEqual,
        _ => return None,
    })
}

impl Emitter<'_> {
    fn is_seen_as(&self, index: usize, kinds: Kinds) -> bool {
        self.seen_input(index).kinds.is_within(kinds)
    }

    pub(super) fn operator(&mut self, operation: &'static Operation) -> Option<()> {
        let target = self.target(operation.target)?;
        let result = match operation.operator {
            operator if operator.is_question() => {
                let holds = self.question(operation)?;
                self.truth(holds)
            }
            Operator::Length | Operator::Size => Item::of(Kinds::INT, self.length()?),
            Operator::Element => self.element()?,
            Operator::Store => return self.store_element(operation),
            Operator::ShiftLeft if !self.is_seen_as(0, Kinds::INT) => self.append(operation)?,
            operator => self.number(operator)?,
        };
        self.deliver(target, result)
    }

    pub(super) fn question(&mut self, operation: &Operation) -> Option<Condition> {
        let are_numbers = self.is_seen_as(0, Kinds::NUMBER) && self.is_seen_as(1, Kinds::NUMBER);
        Some(match operation.operator {
            operator if are_numbers && let Some(relation) = relation(operator) => {
                let numbers = [self.input(0, Kinds::NUMBER)?, self.input(1, Kinds::NUMBER)?];
                self.relate(relation, numbers, |_, _| {})
            }
            Operator::Equal | Operator::CaseEqual => self.are_equal()?,
            Operator::NotEqual => !self.are_equal()?,
            Operator::IsEmpty => equal(self.length()?, 0),
            Operator::IsNil | Operator::Not => {
                let value = self.input(0, Kinds::DIRECT)?;
                self.is(
                    value,
                    if operation.operator == Operator::Not { Kinds::UNDEF | Kinds::FALSE } else { Kinds::UNDEF },
                )
            }
            _ => return None,
        })
    }

    fn are_equal(&mut self) -> Option<Condition> {
        let (left, right) = (self.input(0, Kinds::DIRECT)?, self.input(1, Kinds::DIRECT)?);
        Some(match left.kinds | right.kinds {
            Kinds::SYMBOL => equal(left.payload, right.payload),
            _ => self.ask(helper!(are_equal), &[left.tag, left.payload, right.tag, right.payload]),
        })
    }

    fn number(&mut self, operator: Operator) -> Option<Item> {
        let takes_floats = basic(operator).is_some() || operator == Operator::Divide;
        let kinds = if takes_floats { Kinds::NUMBER } else { Kinds::INT };
        let numbers = [self.input(0, kinds)?, self.input(1, kinds)?];
        let on_floats = |emitter: &mut Self, left, right| {
            let (left, right) = (emitter.as_exact_float(left), emitter.as_exact_float(right));
            let result = basic(operator)
                .map_or_else(|| emitter.ir.float_div(left, right), |basic| emitter.on_floats(basic, left, right));
            Item::of(Kinds::FLOAT, result)
        };
        Some(self.on_numbers(
            numbers,
            |emitter, left, right| Item::of(Kinds::INT, emitter.integer(operator, left, right)),
            on_floats,
        ))
    }

    fn integer(&mut self, operator: Operator, left: Word, right: Word) -> Word {
        match operator {
            _ if let Some(basic) = basic(operator) => self.checked(basic, left, right).payload,
            Operator::Divide => self.floor_divide(left, right).0,
            Operator::Modulo => self.floor_divide(left, right).1,
            Operator::And => self.ir.and(left, right),
            Operator::Or => self.ir.or(left, right),
            Operator::Xor => self.ir.xor(left, right),
            Operator::ShiftRight => {
                self.guard(below(right, 64));
                self.ir.shift_right_signed(left, right)
            }
            _ => {
                self.guard(below(right, 63));
                let shifted = self.ir.shift_left(left, right);
                self.guard(equal(self.ir.shift_right_signed(shifted, right), left));
                shifted
            }
        }
    }

    fn length(&mut self) -> Option<Word> {
        let collection = self.input(0, Kinds::ARRAY | Kinds::TEXT | Kinds::MAP)?;
        Some(match collection.kinds {
            Kinds::ARRAY => self.elements(collection.payload, UNUSUAL).extent,
            _ => self.call_for_value(helper!(length_of), &[collection.tag, collection.payload], Kinds::INT).payload,
        })
    }

    fn array_element(&mut self, absence: Absence) -> Option<(Word, Place)> {
        let (array, index) = (self.input(0, Kinds::ARRAY)?.payload, self.input(1, Kinds::INT)?.payload);
        let elements = self.elements(array, UNUSUAL);
        Some((array, self.element_at(elements, index, &self.seen_input(1), absence)))
    }

    fn element(&mut self) -> Option<Item> {
        let seen = &self.feedback.found;
        let place = if self.is_seen_as(0, Kinds::ARRAY) {
            let may_be_absent = seen.has(Traits::ABSENT) || self.exits_often();
            self.array_element(if may_be_absent { Absence::ReadsAsMissing } else { Absence::Guarded })?.1
        } else {
            let (map, key) = (self.input(0, Kinds::MAP)?.payload, self.input(1, Kinds::DIRECT)?);
            self.guard(self.lacks(map, UNUSUAL));
            self.query(helper!(find_in_map), &[self.vm, map, key.tag, key.payload]).at(0).into()
        };
        let expected = self.expected(seen, Kinds::DIRECT | Kinds::MISSING)?;
        let found = self.read(place, expected);
        Some(self.or_undef(found))
    }

    fn store_element(&mut self, operation: &'static Operation) -> Option<()> {
        let value = self.input(2, Kinds::DIRECT)?;
        let place = if self.is_seen_as(0, Kinds::ARRAY) && !value.kinds.intersects(Kinds::CONTAINER) {
            let (array, place) = self.array_element(Absence::Guarded)?;
            self.guard(self.lacks(array, Marks::READ_ONLY));
            place
        } else {
            let operands = [self.input(0, Kinds::ARRAY | Kinds::MAP)?, self.input(1, Kinds::DIRECT)?];
            // The collector goes by the container's count, which must have all that hold it.
            self.own_stack();
            let [collection, key] = [0, 1].map(|index| self.lend(index, operands[index]));
            let arguments = [collection, key, value.tag, value.payload, Word::address_of(&operation.left)];
            self.call_for_word(helper!(place_for), &arguments).at(0).into()
        };
        let variable = self.writable(place, &self.feedback.found)?;
        self.deliver_to_element(variable, value, value)
    }

    /// The address of a copy of `item`, in the spare room above the stack.
    fn lend(&self, index: usize, item: Item) -> Word {
        let address = self.stack_address(-1 - index as i32);
        self.store_item(address, item);
        self.ir.locate(address)
    }

    fn append(&mut self, operation: &'static Operation) -> Option<Item> {
        if let Operand::Literal(_) = operation.right {
            return None;
        }
        let (array, value) = (self.input(0, Kinds::ARRAY)?, self.input(1, Kinds::DIRECT)?);
        self.own_stack();
        self.state.storages.clear();
        self.call_for_word(
            helper!(append),
            &[array.payload, value.tag, value.payload, Word::address_of(&operation.left)],
        );
        Some(array)
    }
}
