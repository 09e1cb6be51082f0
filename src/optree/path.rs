//! Operands that an op reads for itself: variables, constants, and paths such as `$r->{a}[$i]`.
//!
//! `multideref` and the fused ops share this form, and the one function that recognises a path in a tree.

use crate::value::Str;
use std::cell::Cell;

use super::{Access, Action, Flags, Home, OpCode, OpRef};
use crate::runtime::Referent;
use crate::value::{Glob, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Stack,
    Local,
    Constant,
    Captured,
    Global,
    /// An element of `@_`.
    Argument,
    /// A local of a Ruby scope further out.
    Outer,
    /// An instance variable, which the origin names.
    Field,
}

/// Flat, and not an enum, so that code which knows the kind reads it without checking again.
#[derive(Clone, Copy)]
pub struct Operand {
    pub kind: Kind,
    /// The slot, the capture or the argument.
    pub index: u32,
    /// How many scopes out the slot is.
    pub level: u16,
    /// The constant, or the glob of a global.
    pub value: &'static Value,
    /// The op that this stands for, which messages name.
    pub origin: Option<OpRef>,
}

impl Operand {
    pub const STACK: Operand = Operand { kind: Kind::Stack, index: 0, level: 0, value: Value::UNDEF, origin: None };

    #[inline(always)]
    pub fn glob(&self) -> Option<&'static Glob> {
        if let Value::Glob(glob) = self.value { Some(glob) } else { None }
    }

    pub fn is_stack(&self) -> bool {
        self.kind == Kind::Stack
    }

    /// The operand for a constant, or for a variable of any sigil.
    pub fn of(op: OpRef) -> Option<Operand> {
        let operand = |kind, index, value| Some(Operand { kind, index, level: 0, value, origin: Some(op) });
        match op.code() {
            OpCode::Const => operand(Kind::Constant, 0, op.constant()?),
            OpCode::PadSv | OpCode::PadAv | OpCode::PadHv => match op.lexical()?.home {
                Home::Local(slot) => operand(Kind::Local, slot, Value::UNDEF),
                Home::Captured(index) => operand(Kind::Captured, index, Value::UNDEF),
            },
            OpCode::Rv2Sv | OpCode::Rv2Av | OpCode::Rv2Hv if !op.has(Flags::INTRO) && op.kid(0).is(OpCode::Gv) => {
                operand(Kind::Global, 0, op.kid(0).operands.get().left.value)
            }
            _ => None,
        }
    }

    /// The operand for a constant or a scalar variable.
    pub fn of_scalar(op: OpRef) -> Option<Operand> {
        Operand::of(op).filter(|_| matches!(op.code(), OpCode::Const | OpCode::PadSv | OpCode::Rv2Sv))
    }
}

/// The kinds of variable that have elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    Array,
    Hash,
}

impl Aggregate {
    /// What `op` is, or takes an element of, or fills.
    #[inline]
    pub fn of(op: OpRef) -> Aggregate {
        let is_array = matches!(op.code(), OpCode::PadAv | OpCode::Rv2Av | OpCode::ArrayElement);
        if is_array || op.has(Flags::ON_ARRAY) { Aggregate::Array } else { Aggregate::Hash }
    }

    pub fn referent(self) -> Referent {
        match self {
            Aggregate::Array => Referent::Array,
            Aggregate::Hash => Referent::Hash,
        }
    }
}

/// One subscript of a path.
pub struct Step {
    pub aggregate: Aggregate,
    pub subscript: Operand,
    /// Where the key was last found in its table.
    pub hint: Cell<u32>,
}

/// The field of its invocant that a sub gives, when that exists and the sub has no other argument.
pub enum Accessor {
    Element {
        /// In ASCII.
        key: &'static Str,
        /// Where the key was last found in its table.
        hint: Cell<u32>,
        /// The sub does more if the field is false.
        needs_truth: bool,
    },
    /// A scalar field of a class.
    Field { class: &'static crate::value::Class, index: u32 },
}

impl Step {
    #[inline(always)]
    pub fn is_on_array(&self) -> bool {
        self.aggregate == Aggregate::Array
    }
}

#[derive(Clone, Copy)]
pub struct Operands {
    /// The left operand, or the start of a path.
    pub left: Operand,
    pub right: Operand,
    pub third: Operand,
    /// Where the result goes.
    pub target: Operand,
    pub steps: &'static [Step],
    /// The path starts at an array or hash variable, and not at a reference.
    pub starts_at_container: bool,
    /// The op that a fused op stands for, which messages name.
    pub original: Option<OpRef>,
    /// The op's own function, while a trace or a profile has put its watcher in that place.
    pub diverted: Option<Action>,
}

impl Operands {
    pub const NONE: Operands = Operands {
        left: Operand::STACK,
        right: Operand::STACK,
        third: Operand::STACK,
        target: Operand::STACK,
        steps: &[],
        starts_at_container: false,
        original: None,
        diverted: None,
    };
}

/// The ops that make up a run of subscripts.
pub struct Path {
    /// An array or hash variable, or else an expression that gives a reference.
    pub start: OpRef,
    pub starts_at_container: bool,
    /// The element ops, innermost first.
    pub elements: Vec<OpRef>,
}

impl Path {
    /// The longest path that ends in `element`, with only subscripts that `accepts` before that one.
    pub fn ending_at(element: OpRef, accepts: impl Fn(OpRef) -> bool) -> Path {
        let mut elements = vec![element];
        let (start, starts_at_container) = loop {
            let container = elements[elements.len() - 1].kid(0);
            if !matches!(container.code(), OpCode::Rv2Av | OpCode::Rv2Hv) || container.kid(0).is(OpCode::Gv) {
                break (container, true);
            }
            let inner = container.kid(0);
            let continues = matches!(inner.code(), OpCode::ArrayElement | OpCode::HashElement)
                && matches!(inner.access(), Access::Vivify(_))
                && accepts(inner);
            if !continues {
                break (inner, false);
            }
            elements.push(inner);
        };
        elements.reverse();
        Path { start, starts_at_container, elements }
    }

    /// The steps, with `operand` giving each subscript.
    pub fn steps(&self, mut operand: impl FnMut(OpRef) -> Operand) -> Vec<Step> {
        let step = |element: &OpRef| Step {
            aggregate: Aggregate::of(element),
            subscript: Operand { origin: Some(element.kid(1).unwrapped()), ..operand(element.kid(1)) },
            hint: Cell::new(0),
        };
        self.elements.iter().map(step).collect()
    }
}
