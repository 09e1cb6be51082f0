//! The pp functions of Ruby's ops, and the map from an op to its function.
//!
//! One function serves an op whether or not it has been fused: unfused, all its [operands](operands) are on the
//! stack. A frame is entered only with room for its greatest depth, so nothing here checks before a push.

mod blocks;
mod calls;
mod collections;
mod control;
mod definitions;
mod literals;
mod operands;
mod operators;
mod stepping;
mod variables;

use super::blocks::{constant, nothing};
use super::branches;
use crate::machine::{Machine, Next, Pp, action};
use crate::optree::ruby::Scope;
use crate::optree::{OpCode, OpRef};
use crate::runtime::Want;
use crate::value::Value;

/// Gives every op of a scope its function. The `redefined` operators must call their methods.
pub fn link(scope: &'static Scope, redefined: &[OpCode]) {
    scope.body.root.get().any(|op| {
        let code = if op.is(OpCode::TestCompare) { op.was.get() } else { op.code() };
        op.action.set(action(if redefined.contains(&code) {
            operators::send_operator
        } else {
            function_for(op, scope)
        }));
        false
    });
    // The loops of a program are left alone: it may redefine their operators, or trace them.
    scope.body.root.get().any(|op| {
        if scope.is_built_in && op.is(OpCode::InvokeBlock) {
            stepping::recognise(op);
        }
        false
    });
}

fn function_for(op: OpRef, scope: &Scope) -> Pp {
    use OpCode::*;
    match op.code() {
        Const => constant,
        PutSelf | GetLocal | GetField | Load => variables::load_for(op),
        SetLocal | SetField => variables::store_for(op),
        GetGlobal => variables::get_global,
        SetGlobal => variables::set_global,
        GetConstant => variables::get_constant,
        CheckMissing => variables::check_missing,
        ExpandArray => variables::expand_array,

        PutString => literals::put_string,
        ToString => step!(literals::to_string),
        ConcatStrings => step!(literals::concatenate),
        NewArray => literals::new_array,
        NewHash => step!(literals::new_hash),

        DefineMethod => step!(definitions::define_method),
        DefineClass => jump!(definitions::define_class),
        SendMessage => calls::send_for(op),
        InvokeSuper => jump!(calls::invoke_super),
        InvokeBlock => blocks::invoke_for(op),

        CmpChainDup => branches::cmpchain_dup,
        CmpChainAnd => control::cmpchain_and,
        And => control::logical::<true>,
        Or => control::logical::<false>,
        CondExpr | TestTruth => control::test_for(op),
        Restart | ExitLabel => control::jump_for(op),
        Attempt => |vm, op| give(vm, op, Value::Undef),
        Rethrow => step!(control::rethrow),
        LeaveFrame => control::leave_for(op, scope),
        ThrowReturn => jump!(|vm: &mut Machine, _| control::throw(vm, Machine::escape_by_return)),
        ThrowBreak => jump!(|vm: &mut Machine, _| control::throw(vm, Machine::escape_by_break)),

        TestCompare => operators::comparison_for(op),
        code if code.is_ruby_operator() => operators::function_for(op),
        _ => nothing,
    }
}

/// Ends an op by giving its result, if that is wanted.
#[inline(always)]
fn give(vm: &mut Machine, op: OpRef, result: Value) -> Next {
    if op.want() == Want::Void {
        result.discard()
    } else {
        vm.stack.push_in_room(result)
    }
    vm.proceed(op.next.get())
}
