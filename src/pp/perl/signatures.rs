//! The start of a sub: taking a method's instance, checking the arguments, and binding the parameters.

use crate::machine::{Arguments, Machine, Next};
use crate::optree::{Arity, Detail, Member, MethodStart, OpRef, Parameter, Passing};
use crate::runtime::perl::classes::Instance;
use crate::runtime::perl::functions::lists;
use crate::runtime::perl::{arrays, convert, errors, hashes};
use crate::runtime::{Flow, Host, Unwind};
use crate::value::{Str, Value};

/// The mistake is the caller's, so the message has the caller's line.
#[cold]
fn error_at_caller(vm: &mut Machine, message: String) -> Unwind {
    let op = vm.current;
    vm.current = vm.frame().call;
    let message = errors::located(vm, message.into());
    vm.current = op;
    errors::throw(vm, message)
}

fn sub_name(vm: &Machine) -> Str {
    vm.frame().code.as_ref().map(|code| code.label().full_name()).unwrap_or_default()
}

/// `( -- )`: moves the first argument to `$self`, and gives the method's lexicals their fields.
pub fn start_method(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Detail::MethodStart(start) = op.detail.get() else { return Ok(()) };
    let object = shift_invocant(vm)?;
    let holder = Instance::holder(&object);
    let instance = holder.as_ref().and_then(|holder| holder.get::<Instance>());
    let Some(instance) = instance.filter(|instance| instance.is_a(&start.class)) else {
        return Err(refuse_invocant(vm, start, &object));
    };
    for (member, slot) in &start.bindings {
        vm.stack.local_mut(*slot).overwrite(match member {
            Member::Field(index) => instance.fields[*index as usize].clone(),
            Member::ClassName => instance.class_name().into(),
        });
    }
    vm.stack.local_mut(start.invocant).overwrite(object);
    Ok(())
}

#[inline(always)]
fn shift_invocant(vm: &mut Machine) -> Flow<Value> {
    match vm.argument_in_window(0).map(|argument| vm.through(argument)) {
        Some(object) if object.is_direct() => {
            let object = object.clone();
            vm.frame_mut().first_argument += 1;
            Ok(object)
        }
        None if vm.frame().arguments == Arguments::Window => Ok(Value::Undef),
        _ => {
            vm.expose_arguments();
            let arguments = vm.globals.topic.array().into();
            lists::shift(vm, &[arguments]).and_then(|object| vm.fetch(object))
        }
    }
}

#[cold]
fn refuse_invocant(vm: &mut Machine, start: &MethodStart, object: &Value) -> Unwind {
    let name = vm.frame().code.as_ref().map(|code| code.label().name.clone()).filter(|name| *name != *"__ANON__");
    let message = match (Instance::behind(vm, object).map(Instance::class_name), name) {
        (Some(class), _) => format!("Cannot invoke a method of \"{}\" on an instance of \"{class}\"", start.class.name),
        (None, Some(name)) => format!("Cannot invoke method \"{name}\" on a non-instance"),
        (None, None) => "Cannot invoke method on a non-instance".into(),
    };
    error_at_caller(vm, message)
}

/// `( -- )`
pub fn check_arguments(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Detail::Arity(arity) = op.detail.get() else { return Ok(()) };
    let problem = match arity_error(arity, vm.argument_count()?) {
        Some((problem, counts)) => Some(format!("{problem} for subroutine '{}'{counts}", sub_name(vm))),
        None if arity.named.is_empty() => None,
        None => named_argument_error(vm, arity)?.map(|problem| format!("{problem} to subroutine '{}'", sub_name(vm))),
    };
    problem.map_or(Ok(()), |problem| Err(error_at_caller(vm, problem)))
}

/// What is wrong with this number of arguments, in the parts that go before and after the name of the sub.
fn arity_error(arity: &Arity, count: usize) -> Option<(&'static str, String)> {
    let most = arity.required + arity.optional;
    let rest = arity.slurpy.or((!arity.named.is_empty()).then_some(b'%'));
    let (problem, bound, expected) = match rest {
        _ if count < arity.required => ("Too few arguments", "at least ", arity.required),
        None if count > most => ("Too many arguments", "at most ", most),
        Some(b'%') if count.saturating_sub(most) % 2 == 1 => return Some(("Odd name/value argument", String::new())),
        _ => return None,
    };
    let bound = if arity.optional == 0 && rest.is_none() { "" } else { bound };
    Some((problem, format!(" (got {}; expected {bound}{})", count + arity.shifted, expected + arity.shifted)))
}

fn named_argument_error(vm: &mut Machine, arity: &Arity) -> Flow<Option<String>> {
    let given: Vec<Str> = names(vm, arity.required + arity.optional)?.into_iter().map(|(_, name)| name).collect();
    let is_unknown = |name: &&Str| arity.slurpy.is_none() && arity.named.iter().all(|known| known.name != **name);
    let missing = arity.named.iter().filter(|known| known.is_required && !given.contains(&known.name));
    let listed = |problem: &str, names: Vec<&Str>| {
        let quoted: Vec<String> = names.iter().map(|name| format!("'{name}'")).collect();
        let plural = if names.len() > 1 { "s" } else { "" };
        (!names.is_empty()).then(|| format!("{problem} named parameter{plural} {}", quoted.join(", ")))
    };
    let unrecognized = listed("Unrecognized", given.iter().filter(is_unknown).collect());
    Ok(unrecognized.or_else(|| listed("Missing required", missing.map(|known| &known.name).collect())))
}

/// Every other argument from `first` on, with its index.
fn names(vm: &mut Machine, first: usize) -> Flow<Vec<(usize, Str)>> {
    let indexes = (first..vm.argument_count()?).step_by(2);
    indexes.map(|index| vm.argument(index).and_then(|name| Ok((index, convert::text(vm, &name)?)))).collect()
}

/// The argument for a scalar parameter. Of several with one name, the last counts.
fn argument_for(vm: &mut Machine, parameter: &Parameter) -> Flow<Option<Value>> {
    let index = match &parameter.passing {
        Passing::ByName(own) => {
            names(vm, parameter.index)?.into_iter().rfind(|(_, name)| name == own).map(|(index, _)| index + 1)
        }
        _ => (parameter.index < vm.argument_count()?).then_some(parameter.index),
    };
    index.map(|index| vm.argument(index)).transpose()
}

/// The arguments for a slurpy parameter.
fn remaining_arguments(vm: &mut Machine, parameter: &Parameter) -> Flow<Vec<Value>> {
    let count = vm.argument_count()?;
    let Passing::AllBut(taken) = &parameter.passing else {
        return (parameter.index..count).map(|index| vm.argument(index)).collect();
    };
    let others = names(vm, parameter.index)?.into_iter().filter(|(_, name)| !taken.contains(name));
    others.flat_map(|(index, _)| index..count.min(index + 2)).map(|index| vm.argument(index)).collect()
}

/// `( value? -- )`
pub fn bind_parameter(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let given = (op.arity() == 1).then(|| vm.pop_value()).transpose()?;
    let Detail::Parameter(parameter) = op.detail.get() else { return Ok(()) };
    let Some(variable) = parameter.variable else { return Ok(()) };
    if variable.sigil() == b'$' {
        let value = if given.is_some() { given } else { argument_for(vm, parameter)? };
        return vm.store(&vm.scalar_place(variable.home), value.into());
    }
    let rest = remaining_arguments(vm, parameter)?;
    if variable.sigil() == b'@' {
        let array = vm.lexical_array(variable.home);
        return arrays::assign(vm, &array, rest);
    }
    let hash = vm.lexical_hash(variable.home);
    hashes::assign(vm, &hash, rest)
}

/// `( -- argument )`, or on to the default.
pub fn default_parameter(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let Detail::Parameter(parameter) = op.detail.get() else { return Ok(None) };
    let given = argument_for(vm, parameter)?;
    let Some(argument) = parameter.default_when.keep(vm, given)? else { return Ok(op.other.get()) };
    vm.stack.push(argument);
    Ok(op.next.get())
}
