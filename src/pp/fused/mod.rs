//! The pp functions of fused ops.
//!
//! Each is a fast path that changes nothing until it knows that it can finish, and a slow path, out of line,
//! that does the whole job with the general code. A fast path ends by calling the next op directly.
//!
//! A *shortcut* is such a fast path for an ordinary op. It returns to the run loop, since threading counts only fused
//! ops when it bounds a run of direct calls.
//!
//! The hottest are generic over where their operands are ([`operands`]), and linking picks the instance.

mod arithmetic;
mod calls;
mod concatenation;
mod conditions;
mod containers;
mod elements;
mod fields;
mod guards;
mod lines;
mod lists;
mod loops;
mod operands;
mod operations;
mod patterns;
mod routes;
mod scalars;
mod sorting;
mod text;
mod transforms;

use crate::machine::{Machine, Next, Pp};
use crate::optree::{OpCode, OpRef};
use crate::runtime::Flow;

pub fn function_for(op: OpRef) -> Pp {
    use OpCode::*;
    match op.code() {
        TestCompare => conditions::comparison_for(op),
        TestTruth => conditions::truth_for(op),
        TestElement => elements::test_for(op),
        TestIter => loops::iterator_for(op),
        Load => scalars::load_for(op),
        LoadList => lists::load_list,
        LoadGroup => text::load_group,
        PushPlace => scalars::place_for(op),
        Store => scalars::store_for(op),
        Operate => arithmetic::operate_for(op),
        Step => arithmetic::step_for(op),
        ReverseTop => lists::reversal_for(op),
        StoreList => step!(lists::store_list),
        ElementRead => elements::read_for(op),
        ElementStore => elements::store_for(op),
        ElementUpdate => elements::update_for(op),
        ElementExtend => elements::extend,
        PushOne => elements::push_one,
        CallFixed | CallMarked => calls::call_for(op),
        ReturnOne => calls::return_for(op),
        BindArguments => calls::bind_arguments,
        ShiftArgument => calls::shift_for(op),
        Arguments => calls::arguments,
        QuickFunction => guards::function_for(op),
        QuickArray => containers::function_for(op),
        QuickConcat => concatenation::function_for(op),
        Cleanup => loops::cleanup,
        _ => super::blocks::nothing,
    }
}

/// A fast path for an ordinary op, which falls back on that op's own function.
pub fn shortcut_for(op: OpRef) -> Option<Pp> {
    match op.code() {
        OpCode::Unstack => Some(loops::back_edge_for(op)),
        OpCode::EnterLoop => Some(loops::enter_loop),
        OpCode::Enter if op.own_region().is_some_and(|region| !region.state_slots().is_empty()) => {
            Some(loops::enter_loop)
        }
        OpCode::Next | OpCode::Last => loops::control_for(op),
        OpCode::MapWhile => transforms::step_for(op, transforms::map_while),
        OpCode::GrepWhile => transforms::step_for(op, transforms::grep_while),
        OpCode::Substr | OpCode::Vec => text::part_assignment_for(op),
        OpCode::Sort => Some(sorting::sort),
        OpCode::EnterSub => calls::entry_for(op),
        OpCode::ArgCheck => Some(calls::check_arguments),
        OpCode::EnterIter => loops::range_entry_for(op),
        OpCode::AndAssign | OpCode::OrAssign | OpCode::DorAssign => Some(conditions::logical_assignment),
        OpCode::ReadLine => lines::reader_for(op),
        OpCode::ScalarChomp if op.want() == crate::runtime::Want::Void => Some(lines::chomp),
        OpCode::Print | OpCode::Say => Some(lines::print),
        OpCode::Split => fields::split_for(op),
        OpCode::Match => patterns::match_for(op),
        OpCode::Substitute => patterns::substitution_for(op),
        OpCode::Join => Some(concatenation::join),
        OpCode::AnonList => Some(lists::anonymous_array),
        OpCode::AnonHash => Some(lists::anonymous_hash),
        OpCode::Leave | OpCode::LeaveLoop => loops::block_exit_for(op),
        OpCode::LeaveSub | OpCode::Return => calls::return_list_for(op),
        OpCode::And | OpCode::Or | OpCode::Dor => Some(conditions::logical_for(op)),
        _ => None,
    }
}

/// Runs a slow path, after which the op's `next` follows.
#[inline(never)]
fn slowly(vm: &mut Machine, op: OpRef, path: fn(&mut Machine, OpRef) -> Flow<()>) -> Next {
    vm.current = op;
    // A statement that is all fused ops has no clean-up after it, and only a slow path can give it temporaries.
    let is_statement = op.want() == crate::runtime::Want::Void;
    match path(vm, op).and_then(|()| if is_statement { vm.destroy_released() } else { Ok(()) }) {
        Ok(()) => op.next.get(),
        Err(unwind) => vm.unwind(unwind),
    }
}

/// Runs an ordinary op without its shortcut.
#[inline(never)]
fn generally(vm: &mut Machine, op: OpRef) -> Next {
    super::link::function_for(op)(vm, op)
}
