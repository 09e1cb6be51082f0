//! `$~` and `$_`, which are locals of a method. Each thread and fiber has its own for the method that its block is in.

use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, SpecialVariable};
use crate::value::Value;
use crate::value::ruby::{Symbol, sym};

pub fn last_line(ruby: &mut Ruby) -> Value {
    ruby.host.special_variable(SpecialVariable::LastLine).cloned().unwrap_or_default()
}

pub fn set_last_line(ruby: &mut Ruby, line: &Value) {
    ruby.host.special_variable(SpecialVariable::LastLine).into_iter().for_each(|place| place.overwrite(line.clone()));
}

/// Resumes a fiber, with its own values in the variables that its block sees.
pub fn resume_with_own(ruby: &mut Ruby, fiber: &Value, message: Flow<Value>) -> Flow<Value> {
    exchange(ruby, fiber);
    let outcome = ruby.host.resume_fiber(fiber, message);
    exchange(ruby, fiber);
    outcome
}

fn exchange(ruby: &Ruby, fiber: &Value) {
    let Some(fiber) = fiber.holder() else { return };
    let Some(Value::Object(block)) = fiber.field(sym!("@__body")) else { return };
    let Value::Environment(environment) = block.field_at(0) else { return };
    let kept_in: [(_, Symbol); 2] =
        [(SpecialVariable::LastMatch, sym!("@__last_match")), (SpecialVariable::LastLine, sym!("@__last_line"))];
    for (variable, field) in kept_in {
        if let Some((home, slot)) = ruby.host.home_of(variable, &environment) {
            let other = std::mem::replace(&mut home.slots.borrow_mut()[slot], fiber.field(field).unwrap_or_default());
            fiber.put_field(field, other);
        }
    }
}
