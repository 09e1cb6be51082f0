//! The `opt_` ops on numbers, and what all `opt_` ops do when they cannot answer: call the method.

use std::mem::ManuallyDrop;

use super::control::branch;
use super::operands::{self, Any, Mode, by_mode, by_slot};
use super::{calls, collections, give};
use crate::machine::ruby::Invocation;
use crate::machine::{FrameKind, Machine, Next, Pp};
use crate::optree::instruction::ruby::{Operation, Operator};
use crate::optree::ruby::{CallSite, Callee, Calling};
use crate::optree::{Instruction, OpRef, Operand};
use crate::runtime::ruby::arithmetic::{self, Operation as Arithmetic};
use crate::runtime::{Flow, Want};
use crate::value::Value;
use crate::value::ruby::Method;

/// `$operation` names the type for the operator.
macro_rules! by_operation {
    ($code:expr, [$($name:ident),*], $operation:ident => $function:expr) => {
        match $code {
            $(Operator::$name => {
                type $operation = arithmetic::$name;
                Some($function)
            })*
            _ => None,
        }
    };
}

pub fn function_for(op: OpRef, operands: &Operation) -> Pp {
    if operands.is_redefined.get() {
        return send_operator;
    }
    let (code, general) = (operands.operator, collections::function_for(op, operands));
    if op.want() == Want::Void && operands.target.is_stack() {
        return general;
    }
    let hot = by_operation!(code, [
        Plus, Minus, Multiply, Divide, Modulo, And
    ], Function => {
        by_mode!(operands.left, [Stack, Local], Left => by_mode!(operands.right, [Stack, Local, Constant], Right => {
            by_mode!(operands.target, [Stack, Local], Target => operate::<Function, Left, Right, Target> as Pp)
        }))
    });
    let others = by_operation!(code, [
        Or, Xor, ShiftRight, Less, LessEqual, Greater,
        GreaterEqual
    ], Function => operate::<Function, Any, Any, Any> as Pp);
    let in_place = by_operation!(code, [Plus, Minus], Function => {
        by_mode!(operands.right, [Stack, Local, Constant], Right => update::<Function, Right> as Pp)
    });
    let is_update = matches!(operands.left, Operand::Outer { .. } | Operand::Field(_))
        && operands.left.is_same_variable(&operands.target);
    if is_update { in_place.or(hot) } else { hot }.or(others).unwrap_or(general)
}

/// `( right? -- )`: `+=` on a variable that takes some finding.
fn update<Function: Arithmetic, Right: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &Operation = op.fields()?;
    let right = match *Right::read(vm, &operands.right, 0) {
        Value::Int(number) => ManuallyDrop::new(Value::Int(number)),
        Value::Float(number) => ManuallyDrop::new(Value::Float(number)),
        _ => return send_operator(vm, op),
    };
    let Some(variable) = Any::variable(vm, &operands.target) else { return send_operator(vm, op) };
    let Some(result) = Function::apply(variable, &right).map(ManuallyDrop::new) else { return send_operator(vm, op) };
    std::mem::forget(std::mem::replace(variable, ManuallyDrop::into_inner(result)));
    operands::forget(vm, Right::taken(&operands.right));
    vm.proceed(op.next.get())
}

/// `( left? right? -- result? )`, where the result goes either to the stack or to a variable.
#[inline(always)]
pub fn operate<Function: Arithmetic, Left: Mode, Right: Mode, Target: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &Operation = op.fields()?;
    let taken = Left::taken(&operands.left) + Right::taken(&operands.right);
    let (left, right) =
        (Left::read(vm, &operands.left, Right::taken(&operands.right)), Right::read(vm, &operands.right, 0));
    let Some(result) = Function::apply(left, right).map(ManuallyDrop::new) else {
        return send_operator(vm, op);
    };
    if Target::taken(&operands.target) == 1 {
        operands::forget(vm, taken);
        vm.stack.push_in_room(ManuallyDrop::into_inner(result));
    } else {
        let Some(variable) = Target::variable(vm, &operands.target).filter(|old| old.owns_nothing()) else {
            return send_operator(vm, op);
        };
        std::mem::forget(std::mem::replace(variable, ManuallyDrop::into_inner(result)));
        operands::forget(vm, taken);
    }
    vm.proceed(op.next.get())
}

pub fn comparison_for(operands: &Operation) -> Pp {
    if operands.is_redefined.get() {
        return send_operator;
    }
    let is_name = |operand: &Operand| matches!(operand.constant(), Some(Value::Undef | Value::Symbol(_)));
    match operands.operator {
        Operator::Not => return by_mode!(operands.left, [Stack, Local], Source => test_falsy::<Source, true>),
        Operator::IsNil => return by_slot!(operands.left, [Stack, Local], Source => test_falsy::<Source, false>),
        Operator::CaseEqual if is_name(&operands.left) => {
            return by_mode!(operands.right, [Local], Right => test_name::<operands::Constant, Right>);
        }
        Operator::CaseEqual if operands.left.is_stack() => {
            return by_mode!(operands.right, [Local], Right => test_kind::<Right>);
        }
        Operator::Equal | Operator::NotEqual if is_name(&operands.right) => {
            return by_mode!(operands.left, [Stack, Local], Left => test_name::<Left, operands::Constant>);
        }
        _ => {}
    }
    let on_numbers = by_operation!(if operands.operator == Operator::CaseEqual { Operator::Equal } else { operands.operator }, [
        Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual
    ], Function => {
        by_mode!(operands.left, [Stack, Local], Left => by_mode!(operands.right, [Stack, Local, Constant], Right => compare::<Function, Left, Right> as Pp))
    });
    on_numbers.unwrap_or(ask)
}

/// `( value? -- )`: `!`, which also holds of `false`, or `nil?`.
fn test_falsy<Source: Mode, const TAKES_FALSE: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let operand = if Source::IS_IMPLIED { &Operand::Stack } else { &op.fields::<Operation>()?.left };
    let Some(value) = Source::find(vm, operand, 0).filter(|value| Source::is_shared(operand, value)) else {
        return ask(vm, op);
    };
    let holds = if TAKES_FALSE { !value.is_truthy() } else { value.is_nil() };
    Source::release(vm, operand);
    branch(vm, op, holds)
}

/// `( left? right? -- )`: equality, where one side is a literal symbol or `nil`.
fn test_name<Left: Mode, Right: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let Operation { operator, left, right, .. } = op.fields()?;
    let is_equal = match (Left::read(vm, left, Right::taken(right)), Right::read(vm, right, 0)) {
        (_, Value::Missing) => return ask(vm, op),
        _ if Right::taken(right) == 1 => return ask(vm, op),
        (Value::Symbol(name), other) => matches!(other, Value::Symbol(other) if name == other),
        (Value::Undef, other) => other.is_nil(),
        _ => return ask(vm, op),
    };
    operands::forget(vm, Left::taken(left));
    branch(vm, op, is_equal != (*operator == Operator::NotEqual))
}

/// `( pattern subject? -- )`: `===`, where the pattern is most likely a class.
fn test_kind<Right: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let (right, state) = (&op.fields::<Operation>()?.right, vm.ruby_side.state?);
    let (&Value::Module(module), Some(subject), 0) = (vm.stack.peek(0), Right::find(vm, right, 0), Right::taken(right))
    else {
        return ask(vm, op);
    };
    let (Callee::KindTest, Some(class)) =
        (op.call_site()?.cached(module.object().class.get().serial.get()), state.plain_class_of(subject))
    else {
        return ask(vm, op);
    };
    operands::forget(vm, 1);
    branch(vm, op, class.descends_from(module))
}

/// `( left? right? -- )`
fn compare<Function: Arithmetic, Left: Mode, Right: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &Operation = op.fields()?;
    let (left, right) =
        (Left::read(vm, &operands.left, Right::taken(&operands.right)), Right::read(vm, &operands.right, 0));
    let Some(answer) = Function::apply(left, right).map(ManuallyDrop::new) else { return ask(vm, op) };
    operands::forget(vm, Left::taken(&operands.left) + Right::taken(&operands.right));
    branch(vm, op, answer.is_truthy())
}

/// `( left? right? -- truth? )`: a question about any values, as an op of its own or as a test.
#[inline(never)]
pub fn ask(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &Operation = op.fields()?;
    let code = operands.operator;
    let right_depth = if code.operand_count() == 2 { operands.right.taken() } else { 0 };
    let (left, right) = (Any::read(vm, &operands.left, right_depth), || Any::read(vm, &operands.right, 0));
    let answer = match (code, left) {
        (_, Value::Missing) => None,
        (Operator::Not, _) => Some(!left.is_truthy()),
        (Operator::IsNil, _) => Some(left.is_nil()),
        (Operator::IsEmpty, _) => collections::length_of(left).map(|length| length == 0),
        _ if matches!(right(), Value::Missing) => None,
        (Operator::Equal | Operator::NotEqual, Value::Object(_) | Value::Module(_)) => {
            let callee = op.call_site()?.cached(vm.ruby_side.state?.class_of(left).serial.get());
            matches!(callee, Callee::Identity(_)).then(|| left.is_same(right()) == (code == Operator::Equal))
        }
        (Operator::CaseEqual, &Value::Module(module)) => {
            let callee = op.call_site()?.cached(module.object().class.get().serial.get());
            if matches!(callee, Callee::KindTest) {
                vm.ruby_side.state.map(|state| state.is_a(right(), module))
            } else {
                None
            }
        }
        (Operator::Equal | Operator::CaseEqual, _) => arithmetic::simply_equal(left, right()),
        (Operator::NotEqual, _) => arithmetic::simply_equal(left, right()).map(|is_equal| !is_equal),
        _ => None,
    };
    let Some(answer) = answer else { return send_operator(vm, op) };
    operands::discard(vm, op.arity());
    if is_test(op) { branch(vm, op, answer) } else { give(vm, op, answer.into()) }
}

#[inline(always)]
fn is_test(op: OpRef) -> bool {
    matches!(op.instruction(), Instruction::TestOperator(_))
}

/// Calls the operator's method.
#[inline(never)]
pub fn send_operator(vm: &mut Machine, op: OpRef) -> Next {
    let (site, Operation { left, right, value, target, .. }) = (op.call_site()?, op.fields()?);
    let count = site.argument_count as usize + 1;
    if op.arity() < count {
        operands::stack_all(vm, &[*left, *right, *value][..count]);
    }
    if target.is_stack() && !is_test(op) && arrays_own_method(vm, site).is_none() {
        return [calls::send::<0>, calls::send::<1>, calls::send::<2>][count - 1](vm, op);
    }
    (jump!(call_and_deliver))(vm, op)
}

/// An op that has more to do once the method returns waits for it.
fn call_and_deliver(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let (Some(site), Some(Operation { target, .. })) = (op.call_site(), op.fields()) else { return Ok(None) };
    let count = site.argument_count as usize;
    let (invocation, class) = (
        Invocation::plain(vm.stack.height() - count - 1, FrameKind::Callback),
        vm.ruby_state().class_of(vm.stack.peek(count)),
    );
    let result = match (arrays_own_method(vm, site), site.cached(class.serial.get())) {
        (Some(method), _) => vm.run_to_result(invocation.bottom, |vm| vm.start_method(method, invocation)),
        (_, Callee::Native(native, method)) if count == 1 => {
            calls::apply_native::<1>(vm, op, native, method, Value::UNDEF)
        }
        _ => vm.run_to_result(invocation.bottom, |vm| vm.dispatch(site, invocation)),
    }?;
    if is_test(op) {
        let holds = result.is_truthy();
        result.discard();
        return Ok(if holds { op.other.get() } else { op.next.get() });
    }
    if target.is_stack() {
        vm.push_if_wanted(op, result)
    } else {
        operands::assign(vm, target, result)?
    }
    Ok(op.next.get())
}

/// The methods of `Array` reach its elements directly, whatever a subclass has made of `[]` and `size`.
#[inline(always)]
fn arrays_own_method(vm: &Machine, site: &CallSite) -> Option<&'static Method> {
    let receiver @ Value::ArrayRef(_) = vm.stack.peek(site.argument_count as usize) else { return None };
    if site.calling == Calling::WithReceiver {
        return None;
    }
    receiver.holder()?;
    vm.frame().activation.filter(|activation| activation.scope.is_built_in)?;
    vm.ruby_side.state?.core.array.find_method(site.name)
}
