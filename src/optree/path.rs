//! Paths of subscripts, such as `$r->{a}[$i]`.
//!
//! `multideref` and the instructions for elements share this form, and the one function that recognises a path in a tree.

use std::cell::Cell;

use super::{Access, Flags, OpCode, OpRef, Operand};
use crate::runtime::Referent;
use crate::value::Str;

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

/// What a path starts from.
#[derive(Clone, Copy)]
pub struct Base {
    pub operand: Operand,
    /// The operand is an array or a hash itself, and not a reference to one.
    pub is_container: bool,
}

/// One subscript of a path.
#[derive(Clone, Copy)]
pub struct Step {
    pub aggregate: Aggregate,
    pub subscript: Operand,
    /// The op that the subscript stands for, which messages name.
    pub origin: OpRef,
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

/// The path inside a `multideref` or an `aelemfast`.
pub struct Multideref {
    pub base: Base,
    pub steps: Vec<Step>,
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
            subscript: operand(element.kid(1)),
            origin: element.kid(1).unwrapped(),
        };
        self.elements.iter().map(step).collect()
    }
}
