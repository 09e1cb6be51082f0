//! A small builder over Cranelift's IR, in which expressions nest and constants fold.
//!
//! Every integer and every address is 64 bits wide. Nothing here knows about values or the machine.

use std::cell::{Cell, RefCell};

use cranelift_codegen::cursor::{Cursor, FuncCursor};
pub use cranelift_codegen::ir::Block;
use cranelift_codegen::ir::condcodes::CondCode;
pub use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I32, I64, I64X2};
use cranelift_codegen::ir::{self, AbiParam, BlockArg, Function, InstBuilder, MemFlagsData, Signature, UserFuncName};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;

/// An integer, an address or a float.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Constant(i64),
    Computed(ir::Value),
    /// The address of something that inlined code does not have, such as a frame. Using it counts as an effect.
    Absent,
}

macro_rules! word_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Word {
            fn from(number: $source) -> Word {
                Word::Constant(number as i64)
            }
        }
    )*};
}
word_from!(i64, i32, u32, u64, usize, u8);

impl Word {
    pub fn address_of<T>(thing: &T) -> Word {
        crate::jit::layout::address_of(thing).into()
    }

    pub fn float(number: f64) -> Word {
        number.to_bits().into()
    }

    pub fn at(self, offset: i32) -> Address {
        Address { base: self, offset }
    }
}

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Word,
    pub offset: i32,
}

impl Address {
    pub fn plus(self, offset: i32) -> Address {
        self.base.at(self.offset + offset)
    }
}

/// It is computed where it is used, so that it joins the branch or the selection.
#[derive(Clone, Copy)]
pub enum Condition {
    Known(bool),
    Integers(IntCC, Word, Word),
    Floats(FloatCC, Word, Word),
    /// Whether a flag is set, or clear.
    Flag(ir::Value, bool),
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        match self {
            Condition::Known(truth) => Condition::Known(!truth),
            Condition::Integers(code, left, right) => Condition::Integers(code.complement(), left, right),
            Condition::Floats(code, left, right) => Condition::Floats(code.complement(), left, right),
            Condition::Flag(flag, is_set) => Condition::Flag(flag, !is_set),
        }
    }
}

pub fn compare(code: IntCC, left: impl Into<Word>, right: impl Into<Word>) -> Condition {
    match (code, left.into(), right.into()) {
        (IntCC::Equal, Word::Constant(left), Word::Constant(right)) => Condition::Known(left == right),
        (IntCC::SignedLessThan, Word::Constant(left), Word::Constant(right)) => Condition::Known(left < right),
        (IntCC::UnsignedLessThan, Word::Constant(left), Word::Constant(right)) => {
            Condition::Known((left as u64) < right as u64)
        }
        (code, left, right) => Condition::Integers(code, left, right),
    }
}

pub fn equal(left: impl Into<Word>, right: impl Into<Word>) -> Condition {
    compare(IntCC::Equal, left, right)
}

/// As unsigned numbers.
pub fn below(left: impl Into<Word>, right: impl Into<Word>) -> Condition {
    compare(IntCC::UnsignedLessThan, left, right)
}

pub fn less(left: impl Into<Word>, right: impl Into<Word>) -> Condition {
    compare(IntCC::SignedLessThan, left, right)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heat {
    Hot,
    Cold,
}

pub type Words = SmallVec<[Word; 3]>;

pub struct Ir {
    function: RefCell<Function>,
    block: Cell<Block>,
    /// How many stores and calls have been emitted.
    effects: Cell<usize>,
}

/// A point that the function can be rolled back to.
#[derive(Clone, Copy)]
pub struct Mark {
    block: Block,
    effects: usize,
}

fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    let words = |count| vec![AbiParam::new(I64); count];
    Signature { params: words(parameters), returns: words(results), call_conv: convention }
}

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

macro_rules! operations {
    ($convert:ident: $($name:ident $instruction:ident),*) => {$(
        pub fn $name(&self, left: impl Into<Word>, right: impl Into<Word>) -> Word {
            let (left, right) = (self.$convert(left.into()), self.$convert(right.into()));
            Word::Computed(self.insert(|at| at.ins().$instruction(left, right)))
        }
    )*};
}

macro_rules! checked_operations {
    ($($name:ident $instruction:ident),*) => {$(
        /// The result, and whether it has overflowed.
        pub fn $name(&self, left: Word, right: Word) -> (Word, Condition) {
            let (left, right) = (self.integer(left), self.integer(right));
            let (result, overflow) = self.insert(|at| at.ins().$instruction(left, right));
            (Word::Computed(result), Condition::Flag(overflow, true))
        }
    )*};
}

macro_rules! float_functions {
    ($($name:ident $instruction:ident),*) => {$(
        pub fn $name(&self, operand: Word) -> Word {
            let operand = self.float(operand);
            Word::Computed(self.insert(|at| at.ins().$instruction(operand)))
        }
    )*};
}

macro_rules! accesses {
    ($($load:ident $load_instruction:ident $store:ident $store_instruction:ident),*) => {$(
        pub fn $load(&self, from: Address) -> Word {
            let base = self.integer(from.base);
            Word::Computed(self.insert(|at| $load_instruction!(at, base, from.offset)))
        }

        pub fn $store(&self, to: Address, word: impl Into<Word>) {
            let (base, word) = (self.integer(to.base), self.integer(word.into()));
            self.affect(|at| at.ins().$store_instruction(TRUSTED, word, base, to.offset));
        }
    )*};
}

macro_rules! load_byte {
    ($at:ident, $base:ident, $offset:expr) => {
        $at.ins().uload8(I64, TRUSTED, $base, $offset)
    };
}

macro_rules! load_half {
    ($at:ident, $base:ident, $offset:expr) => {
        $at.ins().uload32(TRUSTED, $base, $offset)
    };
}

impl Ir {
    /// A function of so many words that returns two, and its parameters.
    pub fn new(convention: CallConv, parameters: usize) -> (Ir, Words) {
        let mut function = Function::with_name_signature(UserFuncName::default(), signature(convention, parameters, 2));
        let block = function.dfg.make_block();
        function.layout.append_block(block);
        let parameters = (0..parameters).map(|_| Word::Computed(function.dfg.append_block_param(block, I64))).collect();
        (Ir { function: RefCell::new(function), block: Cell::new(block), effects: Cell::new(0) }, parameters)
    }

    pub fn finish(self) -> Function {
        self.function.into_inner()
    }

    pub fn size(&self) -> usize {
        self.function.borrow().dfg.num_insts()
    }

    fn insert<R>(&self, build: impl FnOnce(&mut FuncCursor) -> R) -> R {
        build(&mut FuncCursor::new(&mut self.function.borrow_mut()).at_bottom(self.block.get()))
    }

    fn affect<R>(&self, build: impl FnOnce(&mut FuncCursor) -> R) -> R {
        self.effects.update(|count| count + 1);
        self.insert(build)
    }

    /// Emits stores or calls that do not count as effects.
    pub fn harmlessly<R>(&self, emit: impl FnOnce() -> R) -> R {
        let (effects, result) = (self.effects.get(), emit());
        self.effects.set(effects);
        result
    }

    pub fn mark(&self) -> Mark {
        let ((block, _), heat) = (self.new_block(0), self.heat());
        self.jump(block, &[]);
        self.switch_to(block, heat);
        Mark { block, effects: self.effects.get() }
    }

    pub fn has_effect_since(&self, mark: Mark) -> bool {
        self.effects.get() > mark.effects
    }

    /// Removes all that has been emitted since the mark, which must all be in blocks that are newer.
    pub fn roll_back(&self, mark: Mark) {
        let layout = &mut self.function.borrow_mut().layout;
        while let Some(block) = layout.last_block() {
            while let Some(instruction) = layout.last_inst(block) {
                layout.remove_inst(instruction);
            }
            if block == mark.block {
                break;
            }
            layout.remove_block(block);
        }
        self.block.set(mark.block);
        self.effects.set(mark.effects);
    }

    fn is_float(&self, word: Word) -> bool {
        matches!(word, Word::Computed(value) if self.function.borrow().dfg.value_type(value) == F64)
    }

    /// The bits of a word, in an integer register.
    fn integer(&self, word: Word) -> ir::Value {
        match word {
            Word::Constant(number) => self.insert(|at| at.ins().iconst(I64, number)),
            Word::Computed(value) if self.is_float(word) => {
                self.insert(|at| at.ins().bitcast(I64, MemFlagsData::new(), value))
            }
            Word::Computed(value) => value,
            Word::Absent => self.affect(|at| at.ins().iconst(I64, 0)),
        }
    }

    fn float(&self, word: Word) -> ir::Value {
        match word {
            Word::Constant(bits) => self.insert(|at| at.ins().f64const(f64::from_bits(bits as u64))),
            Word::Computed(value) if self.is_float(word) => value,
            _ => {
                let bits = self.integer(word);
                self.insert(|at| at.ins().bitcast(F64, MemFlagsData::new(), bits))
            }
        }
    }

    operations!(integer: sum iadd, sub isub, mul imul, mul_high umulhi, and band, or bor, xor bxor, shift_left ishl,
        shift_right ushr, shift_right_signed sshr, div sdiv);
    operations!(float: float_add fadd, float_sub fsub, float_mul fmul, float_div fdiv);
    checked_operations!(checked_add sadd_overflow, checked_sub ssub_overflow, checked_mul smul_overflow);
    float_functions!(sqrt sqrt, abs fabs, trunc trunc);
    accesses!(load8 load_byte store8 istore8, load32 load_half store32 istore32);

    pub fn add(&self, left: impl Into<Word>, right: impl Into<Word>) -> Word {
        match (left.into(), right.into()) {
            (Word::Constant(left), Word::Constant(right)) => left.wrapping_add(right).into(),
            (word, Word::Constant(0)) => word,
            (left, right) => self.sum(left, right),
        }
    }

    /// `index` times the size of an item.
    pub fn scaled(&self, index: Word, size: i32) -> Word {
        match index {
            Word::Constant(index) => index.wrapping_mul(size.into()).into(),
            _ if size.count_ones() == 1 => self.shift_left(index, size.ilog2()),
            _ => self.mul(index, size),
        }
    }

    /// The quotient of two numbers that fit in 32 bits.
    pub fn div32(&self, left: Word, right: Word) -> Word {
        let (left, right) = (self.integer(left), self.integer(right));
        Word::Computed(self.insert(|at| {
            let (left, right) = (at.ins().ireduce(I32, left), at.ins().ireduce(I32, right));
            let quotient = at.ins().udiv(left, right);
            at.ins().uextend(I64, quotient)
        }))
    }

    pub fn to_float(&self, integer: Word) -> Word {
        if let Word::Constant(number) = integer {
            return Word::float(number as f64);
        }
        let integer = self.integer(integer);
        Word::Computed(self.insert(|at| at.ins().fcvt_from_sint(F64, integer)))
    }

    /// Rounds toward zero.
    pub fn to_integer(&self, float: Word) -> Word {
        let float = self.float(float);
        Word::Computed(self.insert(|at| at.ins().fcvt_to_sint_sat(I64, float)))
    }

    pub fn locate(&self, address: Address) -> Word {
        self.add(address.base, address.offset)
    }

    pub fn load(&self, from: Address) -> Word {
        let base = self.integer(from.base);
        Word::Computed(self.insert(|at| at.ins().load(I64, TRUSTED, base, from.offset)))
    }

    pub fn load_float(&self, from: Address) -> Word {
        let base = self.integer(from.base);
        Word::Computed(self.insert(|at| at.ins().load(F64, TRUSTED, base, from.offset)))
    }

    pub fn store(&self, to: Address, word: impl Into<Word>) {
        let (base, word) = (self.integer(to.base), word.into());
        let value = if self.is_float(word) { self.float(word) } else { self.integer(word) };
        self.affect(|at| at.ins().store(TRUSTED, value, base, to.offset));
    }

    /// Copies at least 16 bytes.
    pub fn copy(&self, from: Word, to: Word, size: i32) {
        let (from, to, unaligned) = (self.integer(from), self.integer(to), MemFlagsData::new().with_notrap());
        for offset in (0..size).step_by(16).map(|offset| offset.min(size - 16)) {
            let part = self.insert(|at| at.ins().load(I64X2, unaligned, from, offset));
            self.affect(|at| at.ins().store(unaligned, part, to, offset));
        }
    }

    /// A value that is not zero if the condition is as the second result says.
    fn flag(&self, condition: Condition) -> (ir::Value, bool) {
        match condition {
            Condition::Known(truth) => (self.integer(Word::Constant(1)), truth),
            Condition::Integers(code, left, right) => {
                let (left, right) = (self.integer(left), self.integer(right));
                (self.insert(|at| at.ins().icmp(code, left, right)), true)
            }
            Condition::Floats(code, left, right) => {
                // Not every back end has the comparisons that are true of a NaN.
                let is_ordered = matches!(
                    code,
                    FloatCC::Equal
                        | FloatCC::LessThan
                        | FloatCC::LessThanOrEqual
                        | FloatCC::GreaterThan
                        | FloatCC::GreaterThanOrEqual
                );
                let (code, left, right) =
                    (if is_ordered { code } else { code.complement() }, self.float(left), self.float(right));
                (self.insert(|at| at.ins().fcmp(code, left, right)), is_ordered)
            }
            Condition::Flag(flag, is_set) => (flag, is_set),
        }
    }

    pub fn select(&self, condition: Condition, yes: impl Into<Word>, no: impl Into<Word>) -> Word {
        let (yes, no) = (yes.into(), no.into());
        if let Condition::Known(truth) = condition {
            return if truth { yes } else { no };
        }
        let (yes, no) = (self.integer(yes), self.integer(no));
        let (flag, is_set) = self.flag(condition);
        Word::Computed(
            self.insert(|at| if is_set { at.ins().select(flag, yes, no) } else { at.ins().select(flag, no, yes) }),
        )
    }

    /// A block with so many parameters. It joins the function when code is first put in it.
    pub fn new_block(&self, parameters: usize) -> (Block, Words) {
        let graph = &mut self.function.borrow_mut().dfg;
        let block = graph.make_block();
        (block, (0..parameters).map(|_| Word::Computed(graph.append_block_param(block, I64))).collect())
    }

    pub fn current_block(&self) -> Block {
        self.block.get()
    }

    pub fn switch_to(&self, block: Block, heat: Heat) {
        let layout = &mut self.function.borrow_mut().layout;
        if !layout.is_block_inserted(block) {
            layout.append_block(block);
            if heat == Heat::Cold {
                layout.set_cold(block);
            }
        }
        self.block.set(block);
    }

    pub fn heat(&self) -> Heat {
        if self.function.borrow().layout.is_cold(self.block.get()) { Heat::Cold } else { Heat::Hot }
    }

    fn arguments(&self, words: &[Word]) -> SmallVec<[BlockArg; 3]> {
        words.iter().map(|word| self.integer(*word).into()).collect()
    }

    pub fn jump(&self, target: Block, arguments: &[Word]) {
        let arguments = self.arguments(arguments);
        self.insert(|at| at.ins().jump(target, &arguments));
    }

    /// Goes to `target` unless the condition holds. Code goes on in a new block, which is as warm as `heat`.
    pub fn unless(&self, condition: Condition, target: Block, arguments: &[Word], heat: Heat) {
        let (arguments, (onward, _)) = (self.arguments(arguments), self.new_block(0));
        let (flag, is_set) = self.flag(condition);
        self.insert(|at| {
            if is_set {
                at.ins().brif(flag, onward, &[], target, &arguments)
            } else {
                at.ins().brif(flag, target, &arguments, onward, &[])
            }
        });
        self.switch_to(onward, heat);
    }

    /// `then` if the condition holds, and otherwise the words given. `then` must leave the current block open.
    pub fn when(&self, condition: Condition, heat: Heat, otherwise: &[Word], then: impl FnOnce() -> Words) -> Words {
        match condition {
            Condition::Known(true) => return then(),
            Condition::Known(false) => return otherwise.into(),
            _ => {}
        }
        let ((join, results), outer) = (self.new_block(otherwise.len()), self.heat());
        self.unless(condition, join, otherwise, if outer == Heat::Cold { outer } else { heat });
        self.jump(join, &then());
        self.switch_to(join, outer);
        results
    }

    /// `index` must be that of one of the targets.
    pub fn switch(&self, index: Word, targets: &[Block]) {
        let index = self.integer(index);
        self.insert(|at| {
            let calls: Vec<_> = targets.iter().map(|target| at.func.dfg.block_call(*target, &[])).collect();
            let table = at.func.create_jump_table(ir::JumpTableData::new(calls[0], &calls));
            let index = at.ins().ireduce(I32, index);
            at.ins().br_table(index, table)
        });
    }

    /// Calls a function with C's convention, that takes and returns words.
    pub fn call(&self, function: Word, arguments: &[Word], results: usize) -> Words {
        let arguments: SmallVec<[ir::Value; 6]> = arguments.iter().map(|word| self.integer(*word)).collect();
        let function = self.integer(function);
        self.affect(|at| {
            let signature = signature(at.func.signature.call_conv, arguments.len(), results);
            let signature = at.func.import_signature(signature);
            let call = at.ins().call_indirect(signature, function, &arguments);
            at.func.dfg.inst_results(call).iter().copied().map(Word::Computed).collect()
        })
    }

    pub fn give(&self, results: &[Word]) {
        let results: SmallVec<[ir::Value; 2]> = results.iter().map(|word| self.integer(*word)).collect();
        self.insert(|at| at.ins().return_(&results));
    }
}
