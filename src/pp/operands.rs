//! Addressing modes: where an instruction's operands are, as types, so that each combination compiles to its own
//! function. Each language's `Mode` trait says how to read them.

use crate::machine::Machine;

pub struct Stack;
pub struct Local;
pub struct Constant;
/// Any kind, decided as the op runs.
pub struct Any;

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
