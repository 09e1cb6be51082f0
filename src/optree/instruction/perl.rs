//! The fields of Perl's instructions.

use std::cell::Cell;

use super::Operand;
use crate::optree::path::{Aggregate, Base, Step};
use crate::optree::{MethodCall, OpCode, Region};
use crate::runtime::Referent;
use crate::runtime::perl::operators::{Binary, Domain};
use crate::runtime::perl::regex::Operator;
use crate::value::{Glob, Str, Value};

/// `$1` and its like.
pub struct Group {
    pub number: u32,
    pub variable: Operand,
}

pub struct BinaryOp {
    pub operator: Binary,
    pub domain: Domain,
    pub left: Operand,
    pub right: Operand,
    pub target: Operand,
}

/// How a variable or an element is updated in place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update {
    /// `+=` and its like.
    Assigning,
    Prefix,
    Postfix,
}

impl Update {
    /// The form and the operator of `++` or `--`.
    pub fn of_increment(code: OpCode) -> Option<(Update, Binary)> {
        match code {
            OpCode::PreIncrement => Some((Update::Prefix, Binary::Add)),
            OpCode::PreDecrement => Some((Update::Prefix, Binary::Subtract)),
            OpCode::PostIncrement => Some((Update::Postfix, Binary::Add)),
            OpCode::PostDecrement => Some((Update::Postfix, Binary::Subtract)),
            _ => None,
        }
    }
}

pub struct Increment {
    pub variable: Operand,
    /// 1 or -1.
    pub by: i64,
    pub form: Update,
}

/// The functions that have a fast path.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u64)]
pub enum Builtin {
    Sqrt,
    Sin,
    Cos,
    Exp,
    Log,
    Int,
    Negate,
    /// Under `use integer`.
    NegateInteger,
    /// `length` under `use bytes`.
    ByteLength,
    Abs,
    Defined,
    Not,
    Length,
    Ord,
    Chr,
    Hex,
    Lc,
    Uc,
    Ref,
    /// `$$reference`
    Dereference,
    Substr,
    SubstrToEnd,
    Index,
    IndexFrom,
    Vec,
}

impl Builtin {
    pub fn of(code: OpCode, argument_count: usize) -> Option<Builtin> {
        macro_rules! of_one_argument {
            ($($name:ident)*) => {
                match (code, argument_count) {
                    $((OpCode::$name, 1) => Builtin::$name,)*
                    (OpCode::Rv2Sv, 1) => Builtin::Dereference,
                    (OpCode::Substr, 2) => Builtin::SubstrToEnd,
                    (OpCode::Substr, 3) => Builtin::Substr,
                    (OpCode::Index, 2) => Builtin::Index,
                    (OpCode::Index, 3) => Builtin::IndexFrom,
                    (OpCode::Vec, 3) => Builtin::Vec,
                    _ => return None,
                }
            };
        }
        Some(of_one_argument!(Sqrt Sin Cos Exp Log Int Negate Abs Defined Not Length Ord Chr Hex Lc Uc Ref))
    }

    #[inline(always)]
    pub const fn argument_count(self) -> usize {
        match self {
            Builtin::Substr | Builtin::IndexFrom | Builtin::Vec => 3,
            Builtin::SubstrToEnd | Builtin::Index => 2,
            _ => 1,
        }
    }
}

pub struct FunctionCall {
    pub function: Builtin,
    /// Either all those that it has are on the stack, or none is.
    pub operands: [Operand; 3],
    pub target: Operand,
}

impl FunctionCall {
    pub fn arguments(&self) -> &[Operand] {
        &self.operands[..self.function.argument_count()]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConcatMode {
    /// A new string goes to the target.
    New,
    /// `.=` on the target.
    Append,
    /// `.=` on the variable that is under the operands.
    AppendToPlace,
    /// `$text = "$text more"`, which appends if the first operand turns out to be the target's own string.
    Extend,
    /// The same, for the variable that is above the operands.
    ExtendPlace,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Substring,
    VectorElement,
    LastIndex,
    /// `$#array--`, which has no value on the stack.
    LastIndexLessOne,
}

pub struct StoreList {
    pub scalars: &'static [Operand],
    /// The lexical array or hash that takes the rest.
    pub rest: Option<(Operand, Aggregate)>,
}

impl StoreList {
    pub fn targets(&self) -> impl Iterator<Item = Operand> {
        self.scalars.iter().copied().chain(self.rest.map(|(variable, _)| variable))
    }
}

/// Something done to a whole array or hash.
pub struct ContainerOp {
    pub base: Base,
    pub aggregate: Aggregate,
    pub action: ContainerAction,
    pub target: Operand,
}

#[derive(Clone, Copy)]
pub enum ContainerAction {
    /// Gives the container itself.
    Whole,
    Count,
    /// Counts a hash's keys, and starts its iteration again.
    Keys,
    LastIndex,
    Shift,
    Pop,
    /// Copies of at most this many of an array's elements.
    Items(usize),
    /// The same, from its end.
    LastItems(usize),
    /// The elements themselves.
    Aliases,
    /// Copies of the elements, while the sub that they are for takes only values.
    ValuesFor(&'static Glob),
}

/// One subscript of one container. `$r->{a}[$i]` is two instructions.
#[derive(Clone)]
pub struct Element {
    pub base: Base,
    pub step: Step,
    /// Where the key was last found in its table.
    pub hint: Cell<u32>,
}

impl Element {
    pub fn operands(&self) -> [Operand; 2] {
        [self.base.operand, self.step.subscript]
    }

    /// How many of its operands are on the stack.
    pub fn taken(&self) -> usize {
        self.base.operand.taken() + self.step.subscript.taken()
    }

    /// The subscript of a hash, if it is a constant in ASCII.
    pub fn field_name(&self) -> Option<&'static Str> {
        match self.step.subscript.constant()? {
            Value::Str(key) if key.is_ascii() && !self.step.is_on_array() => Some(key),
            _ => None,
        }
    }
}

pub struct ElementRead {
    pub element: Element,
    pub usage: ElementUse,
    pub target: Operand,
}

#[derive(Clone, Copy)]
pub enum ElementUse {
    Value,
    /// It is about to be used as a number, which may change it.
    Number,
    /// It is read only after later operands have run, so it is pushed as itself.
    Late,
    /// It is dereferenced, and becomes a new reference if it is undefined.
    Vivify(Referent),
    Place,
    /// It is passed to a sub, as a value if that is this one and takes only values.
    Argument(Option<&'static Glob>),
    Exists,
    Delete,
}

/// The value is computed first, so it lies under the operands of the element.
pub struct ElementStore {
    pub element: Element,
    pub value: Operand,
}

/// The value lies above the operands of the element.
pub struct ElementUpdate {
    pub element: Element,
    pub operator: Binary,
    pub domain: Domain,
    pub form: Update,
    pub value: Operand,
}

/// What a test asks of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    True,
    /// `!`, which an object may overload.
    Not,
    Defined,
}

pub struct TestValue {
    pub value: Operand,
    pub condition: Condition,
}

pub struct TestElement {
    pub element: Element,
    pub subject: Subject,
    pub condition: Condition,
}

/// What the condition of a [`TestElement`] is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Value,
    Existence,
}

pub struct Iterate {
    pub region: &'static Region,
    /// Present if the loop goes forward, with one variable.
    pub variable: Option<Operand>,
}

/// What makes `and`, `or` or `dor` run its right side.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    True,
    False,
    Undefined,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoopControl {
    Next,
    Last,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Named(&'static Glob),
    /// A variable that holds a reference to it.
    Variable(Operand),
    Method(&'static MethodCall),
}

impl Callee {
    pub fn operand(&self) -> Option<Operand> {
        if let Callee::Variable(variable) = self { Some(*variable) } else { None }
    }

    pub fn is_method(&self) -> bool {
        matches!(self, Callee::Method(_))
    }

    pub fn glob(&self) -> Option<&'static Glob> {
        if let Callee::Named(glob) = self { Some(glob) } else { None }
    }
}

pub struct SplitInto {
    pub pattern: &'static Operator,
    pub array: Base,
}
