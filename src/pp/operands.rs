//! Addressing modes: where an instruction's operands are, as types, so that each combination compiles to its own
//! function. Each language's `Mode` trait says how to read them.

use crate::machine::Machine;
use crate::optree::Operand;

pub struct Stack;
pub struct Local;
pub struct Constant;
/// Any kind, decided as the op runs.
pub struct Any;

pub trait Addressing {
    /// How many values the operand takes from the stack.
    #[inline(always)]
    fn taken(_: &Operand) -> usize {
        0
    }
}

impl Addressing for Local {}
impl Addressing for Constant {}

impl Addressing for Stack {
    #[inline(always)]
    fn taken(_: &Operand) -> usize {
        1
    }
}

impl Addressing for Any {
    #[inline(always)]
    fn taken(operand: &Operand) -> usize {
        operand.taken()
    }
}

/// Binds `$place` to the type for an operand's kind, from those listed and else [`Any`], in `$function`.
macro_rules! by_mode {
    ($operand:expr, [$($kind:ident),*], $place:ident => $function:expr) => {
        match $operand {
            $($crate::optree::Operand::$kind { .. } => {
                type $place = $crate::pp::operands::$kind;
                $function
            })*
            _ => {
                type $place = $crate::pp::operands::Any;
                $function
            }
        }
    };
}
pub(super) use by_mode;

/// Pops operands that are known to own nothing.
#[inline(always)]
pub fn forget_operands(vm: &mut Machine, count: usize) {
    (0..count).for_each(|_| std::mem::forget(vm.stack.pop()));
}

#[inline(always)]
pub fn discard_operands(vm: &mut Machine, count: usize) {
    (0..count).for_each(|_| vm.stack.pop().discard());
}
