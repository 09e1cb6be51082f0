//! The map from each instruction, and from each op of a tree, to the function that executes it.

use super::blocks;
use super::branches;
use super::perl::{self, instructions as perl_instructions};
use super::ruby;
use crate::machine::{Pp, action};
use crate::optree::instruction::perl::Trigger;
use crate::optree::{Body, Instruction, OpCode, OpRef};

/// Gives every op of a body its function.
pub fn link(body: &Body) {
    link_with(body, function_for);
}

/// Gives every op of a tree as it was built a function that follows taint.
pub fn link_with_taint(body: &Body) {
    link_with(body, perl::taint::function_for);
}

#[inline]
fn link_with(body: &Body, function_for: fn(OpRef) -> Pp) {
    body.root.get().any(|op| {
        op.action.set(action(function_for(op)));
        false
    });
}

/// The function for an op's instruction, specialised for where its operands are.
pub fn function_for(op: OpRef) -> Pp {
    use Instruction::*;
    use perl_instructions::*;
    match op.instruction() {
        Generic(_) => perl::optimized::function_for(op).unwrap_or_else(|| generic_function_for(op)),
        Pause => blocks::nothing,
        Native(_) => |vm, op| (vm.stages.enter_native)(vm, op),

        Constant(_) => blocks::push_constant,
        PushMark => blocks::push_mark,
        Load(source) => scalars::load_for(op, source),
        LoadPlace(variable) => scalars::place_for(op, variable),
        LoadList(_) => lists::load_list,
        LoadGroup(_) => text::load_group,
        Store(fields) => scalars::store_for(op, fields),
        Binary(fields) => arithmetic::binary_for(op, fields),
        Increment(fields) => arithmetic::increment_for(op, fields),
        Function(fields) => functions::function_for(fields),
        Concat(fields) => concatenation::function_for(fields),
        AssignPart(part) => text::part_assignment_for(*part),
        ReplacePart => text::replace_part,

        Reverse => lists::reversal_for(op),
        StoreList(_) => step!(lists::store_list),
        Container(fields) => containers::function_for(fields),
        ElementRead(fields) => elements::read_for(fields),
        ElementStore(fields) => elements::store_for(op, fields),
        ElementUpdate(fields) => elements::update_for(op, fields),
        ElementExtend(_) => elements::extend,
        Push => elements::push_one,
        PushList => |vm, op| lists::or_generic(vm, op, lists::try_push),
        Splice => |vm, op| lists::or_generic(vm, op, lists::try_splice),
        ReverseList => |vm, op| lists::or_generic(vm, op, lists::try_reverse),
        NewArray => |vm, op| lists::or_generic(vm, op, lists::try_new_array),
        NewHash => |vm, op| lists::or_generic(vm, op, lists::try_new_hash),
        Join => concatenation::join,
        Sort => sorting::sort,

        TestCompare(fields) => conditions::comparison_for(op, fields),
        TestValue(fields) => conditions::truth_for(fields),
        TestElement(fields) => elements::test_for(fields),
        TestIter(fields) => foreach::iterator_for(fields),
        Logical(trigger) => conditions::logical_for(*trigger),
        LogicalAssign(_) => conditions::logical_assignment,

        Cleanup => loops::cleanup,
        EnterRegion(_) => loops::enter_region,
        EnterRange(_) => foreach::enter_range,
        LeaveRegion(region) => loops::exit_for(region),
        LeaveWithValue => loops::leave_with_value,
        BackEdge(region) => loops::back_edge_for(region),
        LoopControl(_) => loops::control,
        MapStep(_) => transforms::map_while,
        GrepStep(_) => transforms::grep_while,

        Call(callee) | CallList(callee) => calls::call_for(op, callee),
        CallSearch(_) => step!(calls::call_search),
        CallComputed => calls::call_computed,
        MethodStart(_) => generic_function_for(op),
        CheckArguments(_) => calls::check_arguments,
        BindArguments(_) => calls::bind_arguments,
        ShiftArgument(target) => calls::shift_for(target),
        Arguments => calls::arguments,
        Return(value) => calls::return_for(value),
        ReturnList => calls::return_list_for(op),

        ReadLine(_) => lines::read,
        ReadLineInto(_) => lines::read_into_variable,
        Chomp => lines::chomp,
        Print => lines::print,
        Split(_) => fields::split_onto_stack,
        SplitInto(_) => fields::split_into_array,
        Match(_) => patterns::match_once,
        MatchNext(_) => patterns::match_next,
        Substitute(_) => patterns::substitute_nothing,

        Get(source) => ruby::variables::load_for(op, source),
        Set(fields) => ruby::variables::store_for(op, fields),
        GetConstant(_) => ruby::variables::constant_for(op),
        Operator(operation) => ruby::operators::function_for(op, operation),
        TestOperator(operation) => ruby::operators::comparison_for(operation),
        TestTruthy(value) => ruby::control::test_for(value),
        TestMissing(_) => ruby::variables::test_missing,
        Choose => ruby::control::choose,
        ShortCircuit(true) => ruby::control::short_circuit::<true>,
        ShortCircuit(false) => ruby::control::short_circuit::<false>,
        ChainAnd => ruby::control::cmpchain_and,
        Jump(jump) => ruby::control::jump_for(*jump),
        Send(receiver) => ruby::calls::send_for(op, receiver),
        Yield(block) => ruby::blocks::invoke_for(op, block),
        CountedYield(counted) => ruby::blocks::invoke_for(op, &counted.block),
        LeaveScope(value) => ruby::control::leave_for(value),
        LeaveBlock(value) => ruby::control::leave_block_for(value),
        LeaveEnsured(_) => jump!(ruby::control::leave_through_ensure),
    }
}

/// The pp function of an op of the tree, whatever instruction it may have.
pub fn generic_function_for(op: OpRef) -> Pp {
    use OpCode::*;
    match op.code() {
        Null | Scalar | LineSeq | Scope | If | TestAnd | TestOr | TestNot => blocks::nothing,
        Stub => blocks::stub,
        PushMark => blocks::push_mark,
        List => blocks::list,
        NextState => step!(blocks::next_state),
        Enter | EnterLoop => blocks::enter,
        Leave | LeaveLoop => step!(blocks::leave),
        Unstack => step!(blocks::unstack),

        Const => blocks::constant,

        CmpChainDup => branches::cmpchain_dup,
        CmpChainAnd => jump!(branches::cmpchain_and),
        And => jump!(|vm, op| branches::logical(vm, op, Trigger::True)),
        Or => jump!(|vm, op| branches::logical(vm, op, Trigger::False)),
        Dor => jump!(|vm, op| branches::logical(vm, op, Trigger::Undefined)),
        CondExpr => jump!(branches::cond_expr),

        _ => ruby::function_for(op).unwrap_or_else(|| perl::link::function_for(op)),
    }
}
