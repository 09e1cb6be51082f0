//! Popping the operands that a fast path has read in place, for the ops of both languages.

use crate::machine::Machine;

/// Pops operands that are known to own nothing.
#[inline(always)]
pub fn forget_operands(vm: &mut Machine, count: usize) {
    (0..count).for_each(|_| std::mem::forget(vm.stack.pop()));
}

#[inline(always)]
pub fn discard_operands(vm: &mut Machine, count: usize) {
    (0..count).for_each(|_| vm.stack.pop().discard());
}
