//! The map from each of Perl's ops to the function that executes it.

use super::{assignment, calls, control, elements, iteration, named, operators, references, sort, strings, variables};
use super::{debugger, signatures};
use crate::machine::Pp;
use crate::optree::Flags;
use crate::optree::instruction::perl::Trigger;
use crate::optree::{OpCode, OpRef};
use crate::pp::blocks;
use crate::pp::branches;

pub fn function_for(op: OpRef) -> Pp {
    use OpCode::*;
    match op.code() {
        Catch => blocks::nothing,
        EnterTry => blocks::enter,
        LeaveTry => step!(blocks::leave),

        Gv => variables::glob,
        GvSv => step!(variables::global_scalar),
        PadSv => step!(variables::lexical_scalar),
        PadAv | PadHv => step!(variables::lexical_container),
        PadRange => step!(variables::pad_range),
        Rv2Sv => step!(variables::dereference_scalar),
        Rv2Av | Rv2Hv => step!(variables::dereference_container),
        Rv2Gv => step!(variables::dereference_glob),
        Rv2Cv => step!(variables::dereference_code),

        GlobElement => step!(references::glob_element),
        Reference => step!(references::reference),
        References => step!(references::references),
        AnonList => step!(references::anonymous_array),
        AnonHash => step!(references::anonymous_hash),
        AnonCode => references::anonymous_sub,

        LastIndex => step!(elements::last_index),
        ArrayElement | HashElement | Delete => step!(elements::element),
        Exists if op.arity() == 2 => step!(elements::element),
        Exists => step!(elements::sub_exists),
        GlobalElement | LexicalElement | MultiDeref => step!(elements::path),
        ArraySlice | HashSlice | ArrayPairs | HashPairs | DeleteSlice => step!(elements::slice),
        ListSlice => step!(elements::list_slice),

        Assign => step!(assignment::assign),
        ListAssign => step!(assignment::list_assign),
        RefAssign => step!(references::assign_reference),
        RefSlice => step!(references::assign_reference_slice),
        AndAssign => jump!(|vm, op| branches::logical_assign(vm, op, Trigger::True)),
        OrAssign => jump!(|vm, op| branches::logical_assign(vm, op, Trigger::False)),
        DorAssign => jump!(|vm, op| branches::logical_assign(vm, op, Trigger::Undefined)),
        PreIncrement | PreDecrement | PostIncrement | PostDecrement => step!(assignment::step),
        Undef => step!(assignment::undefine),
        Once => jump!(assignment::once),

        Add | Subtract | Multiply | Divide | Modulo | Power | LeftShift | RightShift | BitAnd | BitOr | BitXor
        | StringAnd | StringOr | StringXor | Concat | Repeat | Less | Greater | LessEqual | GreaterEqual | Equal
        | NotEqual | Compare | StringLess | StringGreater | StringLessEqual | StringGreaterEqual | StringEqual
        | StringNotEqual | StringCompare => step!(operators::binary),
        Negate | Complement | StringComplement | Not | Defined | Stringify => step!(operators::unary),
        Xor => step!(operators::exclusive_or),
        RepeatList => step!(operators::repeat_list),
        Reverse => step!(operators::reverse),
        MultiConcat => step!(strings::multi_concat),
        Chop | Chomp | ScalarChop | ScalarChomp => step!(strings::trim),
        Substr => step!(strings::substr),

        Range => control::range,
        Flip => jump!(control::flip),
        Flop => step!(control::flop),

        EnterIter => step!(iteration::enter_iter),
        Iter => step!(iteration::iter),
        AnyWhile => jump!(iteration::any_while),
        GrepStart | MapStart | AnyStart | AllStart => jump!(iteration::start_transform),
        GrepWhile => jump!(iteration::grep_while),
        MapWhile => jump!(iteration::map_while),
        Sort => step!(sort::sort),
        Next | Last | Redo => jump!(control::loop_control),
        LeaveWhen => jump!(control::leave_case),
        SmartMatch => step!(operators::smart_match),
        Goto => jump!(control::goto),
        Defer => step!(control::defer),
        EnterEval => step!(control::eval_text),
        Require => step!(control::require),
        DoFile => step!(control::do_file),

        DbState => step!(debugger::statement),
        EnterSub if op.has(Flags::DEBUGGED) => jump!(debugger::enter_sub),
        EnterSub => jump!(calls::enter_sub),
        LeaveSub => jump!(calls::leave_sub),
        Return => jump!(calls::return_from),
        MethodNamed | Method => step!(calls::method),
        MethodStart => step!(signatures::start_method),
        ArgCheck => step!(signatures::check_arguments),
        ArgElement => step!(signatures::bind_parameter),
        ArgDefault => jump!(signatures::default_parameter),
        WantArray => step!(calls::want_array),
        CurrentSub => step!(calls::current_sub),
        Prototype => step!(calls::prototype),

        _ => named::function_for(op),
    }
}
