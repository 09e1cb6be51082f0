//! Variables, truth and named functions.

use crate::jit::emit::ir::{Condition, FloatCC, Word, below, equal};
use crate::jit::emit::values::{Answer, Borrowed, Item, helper};
use crate::jit::emit::{Emitter, Place};
use crate::jit::feedback::{Seen, Traits};
use crate::jit::kinds::Kinds;
use crate::jit::layout::{VALUE, header};
use crate::machine::Machine;
use crate::optree::instruction::perl::{self, Builtin, FunctionCall, Trigger};
use crate::optree::{Flags, Operand};
use crate::pp::perl::instructions::functions::{self, by_builtin};
use crate::runtime::perl::convert;
use crate::value::{Glob, Value};

extern "C" fn simple_truth(value: Borrowed) -> Answer {
    convert::simple_truth(&value).into()
}

/// The helper that applies a function to up to three values.
fn helper_for(function: Builtin) -> Word {
    by_builtin!(function, FUNCTION => {
        extern "C" fn apply(first: Borrowed, second: Borrowed, third: Borrowed, vm: &Machine) -> Value {
            functions::apply(vm, FUNCTION, [&first, &second, &third]).unwrap_or(Value::Missing)
        }
        helper!(apply)
    })
}

impl Emitter<'_> {
    pub(in crate::jit) fn capture(&mut self, index: u32) -> Place {
        let captures = match self.state.inlined.as_ref().and_then(|frame| frame.code) {
            Some(code) => code.at(self.layout.code_captures.items),
            None => self.frame().at(self.layout.frame_captures.items),
        };
        self.ir.load(captures).at(index as i32 * VALUE).into()
    }

    /// One of the slots of a glob, by its offset.
    pub(super) fn glob_slot(&self, glob: &Glob, slot: i32) -> Word {
        self.ir.load(self.ir.load(Word::address_of(glob.header()).at(self.layout.glob_slots)).at(slot))
    }

    pub(in crate::jit) fn global_cell(&self, glob: &Glob) -> Word {
        self.glob_slot(glob, self.layout.slots_scalar)
    }

    pub(super) fn constant(&mut self, value: &'static Value) -> Option<()> {
        self.push(Item::constant(value));
        self.proceed();
        Some(())
    }

    pub(super) fn push_mark(&mut self) -> Option<()> {
        let (marks, count) = (self.layout.marks, self.length_of(self.layout.marks));
        self.guard(below(count, self.ir.load(self.vm.at(marks.capacity))));
        self.ir.store(self.item_of(marks, count).at(0), self.height_of(self.stack_address(-1)));
        self.ir.store(self.vm.at(marks.length), self.ir.add(count, 1));
        self.proceed();
        Some(())
    }

    /// The height at which the innermost open list starts.
    pub(super) fn last_mark(&self) -> Word {
        let marks = self.layout.marks;
        self.ir.load(self.item_of(marks, self.length_of(marks)).at(-marks.item_size))
    }

    pub(super) fn pop_mark(&self) {
        self.ir.store(self.vm.at(self.layout.marks.length), self.ir.add(self.length_of(self.layout.marks), -1));
    }

    pub(super) fn load(&mut self) -> Option<()> {
        let is_number = self.op.original().has(Flags::NUMIFIED);
        let value = self.input(0, if is_number { Kinds::NUMBER } else { Kinds::DIRECT })?;
        if is_number {
            self.guard_fraction(value, Condition::Known(true));
        }
        self.push(value);
        self.proceed();
        Some(())
    }

    pub(super) fn load_place(&mut self, variable: Operand) -> Option<()> {
        if self.op.original().has(Flags::NUMIFIED) {
            self.input(0, Kinds::NUMBER)?;
        }
        let place = match variable {
            Operand::Local { slot, .. } => {
                self.push_variable(slot);
                self.proceed();
                return Some(());
            }
            Operand::Captured { index, .. } => {
                let capture = self.capture(index);
                self.read(capture, Kinds::ALIAS)
            }
            Operand::Global(glob) => Item::of(Kinds::ALIAS, self.global_cell(glob)),
            // Arithmetic can change a variable that holds a float, so only anything else may be a copy.
            Operand::Argument(_) if self.is_inlining() => self.input(0, Kinds::DIRECT - Kinds::FLOAT)?,
            Operand::Argument(index) => {
                let argument = self.argument(index, &Seen::default());
                self.read(argument, Kinds::ANY - Kinds::UNDEF - Kinds::MISSING)
            }
            _ => Item::constant(variable.constant()?),
        };
        self.push(place);
        self.proceed();
        Some(())
    }

    pub(super) fn assign(&mut self, target: Operand) -> Option<()> {
        let (value, target) = (self.input(0, Kinds::DIRECT)?, self.target(target)?);
        self.deliver(target, value)
    }

    /// Guards that what a reference points at is not blessed, or else that its class has been found not to overload
    /// anything since it last changed. `found_at` is the offset of the epoch at which it was.
    pub(super) fn guard_not_overloaded(&mut self, reference: Item, seen: &Seen, found_at: i32) {
        let header =
            self.ir.select(self.is(reference, Kinds::REFERENCE), reference.payload, Word::address_of(&[0u64; 2]));
        let class = self.ir.load(header.at(header::CLASS));
        if !seen.has(Traits::BLESSED) && !self.exits_often() && !self.is_unprofiled() {
            return self.guard(equal(class, 0));
        }
        let epoch = Word::from(self.layout.epoch).at(0);
        let stamp = self.choose(equal(class, 0), epoch, class.at(found_at));
        self.guard(equal(self.ir.load(stamp), self.ir.load(epoch)));
    }

    /// Whether a direct value is true.
    fn is_true(&mut self, value: Item, seen: &Seen) -> Condition {
        let always_true = Kinds::TRUE | Kinds::REFERENCE;
        if value.kinds == Kinds::FLOAT {
            return Condition::Floats(FloatCC::NotEqual, value.payload, Word::float(0.0));
        }
        if !value.kinds.is_within(always_true | Kinds::INT | Kinds::UNDEF | Kinds::FALSE) {
            return self.ask(helper!(simple_truth), &[value.tag, value.payload]);
        }
        if value.kinds.intersects(Kinds::REFERENCE) {
            self.guard_not_overloaded(value, seen, self.layout.class_not_overloaded_at);
        }
        if !value.kinds.contains(Kinds::INT) {
            return self.is(value, always_true);
        }
        let otherwise = self.ir.select(self.is(value, always_true), 1, 0);
        !equal(self.ir.select(self.is(value, Kinds::INT), value.payload, otherwise), 0)
    }

    /// The kinds to read a value as, for a test: the few whose truth takes no call, if those are all that it has been.
    pub(super) fn testable(&self, seen: &Seen, condition: perl::Condition) -> Kinds {
        let plain = Kinds::INT | Kinds::UNDEF | Kinds::TRUTH | Kinds::MISSING;
        let fits = |kinds: &Kinds| {
            seen.kinds.is_within(*kinds) && !self.exits_often() && condition != perl::Condition::Defined
        };
        [Kinds::TRUTH, plain, plain | Kinds::REFERENCE].into_iter().find(fits).unwrap_or(Kinds::DIRECT | Kinds::MISSING)
    }

    pub(super) fn holds(&mut self, condition: perl::Condition, value: Item, seen: &Seen) -> Condition {
        match condition {
            perl::Condition::True => self.is_true(value, seen),
            perl::Condition::Not => !self.is_true(value, seen),
            perl::Condition::Defined => !self.is(value, Kinds::UNDEF),
        }
    }

    /// Whether the op's first input meets a condition.
    pub(super) fn input_holds(&mut self, condition: perl::Condition) -> Option<Condition> {
        let seen = self.seen_input(0);
        let value = self.input(0, self.testable(&seen, condition) - Kinds::MISSING)?;
        Some(self.holds(condition, value, &seen))
    }

    pub(super) fn test_value(&mut self, condition: perl::Condition) -> Option<()> {
        let holds = self.input_holds(condition)?;
        self.decide(holds)
    }

    fn fires(&mut self, trigger: Trigger) -> Option<Condition> {
        match trigger {
            Trigger::True => self.input_holds(perl::Condition::True),
            Trigger::False => self.input_holds(perl::Condition::Not),
            Trigger::Undefined => self.input_holds(perl::Condition::Defined).map(|is_defined| !is_defined),
        }
    }

    pub(super) fn logical(&mut self, trigger: Trigger) -> Option<()> {
        let fires = self.fires(trigger)?;
        self.short_circuit(fires, 1)
    }

    pub(super) fn logical_assign(&mut self, trigger: Trigger) -> Option<()> {
        let fires = self.fires(trigger)?;
        self.short_circuit(fires, 0)
    }

    pub(super) fn function(&mut self, call: &FunctionCall) -> Option<()> {
        use Builtin::*;
        let target = self.target(call.target)?;
        let is_seen_as = |kinds| self.seen_input(0).kinds.is_within(kinds) && !self.is_unprofiled();
        let result = match call.function {
            Defined | Not => {
                let holds = self.input_holds(if call.function == Not {
                    perl::Condition::Not
                } else {
                    perl::Condition::Defined
                })?;
                self.truth(holds)
            }
            Sqrt | Int if is_seen_as(Kinds::NUMBER) => {
                let number = self.input(0, Kinds::NUMBER)?;
                if call.function == Sqrt { self.square_root(number) } else { self.truncate(number) }
            }
            function if self.is_bytewise(call) => self.bytewise_function(function)?,
            function => {
                let mut arguments = [Item::UNDEF; 3];
                for (index, argument) in arguments.iter_mut().enumerate().take(function.argument_count()) {
                    *argument = self.input(index, Kinds::DIRECT)?;
                }
                let words = arguments.map(|argument| [argument.tag, argument.payload]);
                self.call_for_value(
                    helper_for(function),
                    &[words.as_flattened(), &[self.vm]].concat(),
                    result_of(function),
                )
            }
        };
        self.deliver(target, result)
    }

    fn square_root(&mut self, number: Item) -> Item {
        let number = self.as_float(number);
        self.guard(Condition::Floats(FloatCC::GreaterThanOrEqual, number, Word::float(0.0)));
        Item::of(Kinds::FLOAT, self.ir.sqrt(number))
    }

    fn truncate(&mut self, number: Item) -> Item {
        if number.kinds == Kinds::INT {
            return number;
        }
        let float = self.as_exact_float(number);
        self.guard(Condition::Floats(FloatCC::LessThan, self.ir.abs(float), Word::float(1e18)));
        Item::of(Kinds::INT, self.ir.to_integer(float))
    }
}

/// What the fast path of a function can give.
fn result_of(function: Builtin) -> Kinds {
    use Builtin::*;
    match function {
        Sqrt | Sin | Cos | Exp | Log => Kinds::FLOAT,
        Int | Negate | Abs | Vec => Kinds::NUMBER | Kinds::UNSIGNED,
        NegateInteger | Length | ByteLength | Ord | Hex | Index | IndexFrom => Kinds::INT,
        Defined | Not => Kinds::TRUTH,
        Chr | Lc | Uc | Substr | SubstrToEnd => Kinds::STR,
        Ref | Dereference => Kinds::DIRECT,
    }
}
