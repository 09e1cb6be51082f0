//! The fields of Ruby's instructions.

use std::cell::Cell;

use super::Operand;
use crate::optree::OpCode;

macro_rules! operators {
    ($($name:ident $code:ident $operands:literal;)*) => {
        /// A method that the core classes answer without a lookup.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Operator { $($name),* }

        impl Operator {
            pub fn of(code: OpCode) -> Option<Operator> {
                match code {
                    $(OpCode::$code => Some(Operator::$name),)*
                    _ => None,
                }
            }

            pub fn code(self) -> OpCode {
                match self { $(Operator::$name => OpCode::$code),* }
            }

            /// The receiver is the first.
            #[inline(always)]
            pub fn operand_count(self) -> usize {
                match self { $(Operator::$name => $operands),* }
            }
        }
    };
}

#[rustfmt::skip]
operators! {
    Plus OptPlus 2; Minus OptMinus 2; Multiply OptMultiply 2; Divide OptDivide 2; Modulo OptModulo 2;
    And OptAnd 2; Or OptOr 2; Xor OptXor 2; ShiftRight OptShiftRight 2; ShiftLeft OptShiftLeft 2;
    Less OptLess 2; LessEqual OptLessEqual 2; Greater OptGreater 2; GreaterEqual OptGreaterEqual 2;
    Equal OptEqual 2; NotEqual OptNotEqual 2; CaseEqual OptCaseEqual 2;
    Element OptElement 2; Store OptStore 3; Length OptLength 1; Size OptSize 1;
    IsEmpty OptIsEmpty 1; IsNil OptIsNil 1; Not OptNot 1;
}

impl Operator {
    /// Whether its result for numbers is a number. `<<` is more often an append.
    pub fn is_arithmetic(self) -> bool {
        use Operator::*;
        matches!(self, Plus | Minus | Multiply | Divide | Modulo | And | Or | Xor | ShiftRight)
    }

    /// Whether the core classes answer it with true or false.
    pub fn is_question(self) -> bool {
        use Operator::*;
        matches!(self, Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual | CaseEqual | IsEmpty | IsNil | Not)
    }
}

#[derive(Clone)]
pub struct Operation {
    pub operator: Operator,
    /// The receiver.
    pub left: Operand,
    pub right: Operand,
    /// What `[]=` stores.
    pub value: Operand,
    pub target: Operand,
    /// The program has given a core class its own method of this name, so the instruction must make the call.
    pub is_redefined: Cell<bool>,
}

impl Operation {
    pub fn operands(&self) -> super::Operands {
        super::Operands::from_slice(&[self.left, self.right, self.value][..self.operator.operand_count()])
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Plain,
    /// It leaves operands behind, which it must drop.
    Dropping,
    /// It must run an `ensure` clause on its way.
    Ensured,
}

/// The loop that a `yield` is the whole body of. Each number is a slot of the frame that yields.
#[derive(Clone, Copy)]
pub struct CountedLoop {
    pub block: Operand,
    pub counter: u32,
    /// An integer, or the array whose length is the limit.
    pub limit: u32,
    pub is_inclusive: bool,
    pub yields: Yields,
    /// The local that keeps the element meanwhile.
    pub item: Option<u32>,
    pub results: Results,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Yields {
    Counter,
    Element,
    ElementAndCounter,
}

/// What a loop does with the result of its block.
#[derive(Clone, Copy)]
pub enum Results {
    Ignored,
    AppendedTo(u32),
    /// Only a result of the other truth is of interest.
    IgnoredIf(bool),
}
