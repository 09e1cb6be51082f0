//! Bindings, and the evaluation of strings in them.

use crate::runtime::Flow;
use crate::runtime::ruby::{Binding, Origin, Outcome, Ruby, Script, characters, is_label, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Context, Environment, Symbol, sym};

methods! { FUNCTIONS = |ruby, caller: &Value, call|
    "binding" () => {
        let object = of_caller(ruby).map(|binding| wrap(ruby, binding))?;
        if let Some((holder, place)) = object.holder().zip(ruby.host.backtrace(1).first()) {
            holder.put_field(sym!("@__file"), characters::utf8(place.file.bytes()).into_value());
            holder.put_field(sym!("@__line"), (place.line as i32).into());
        }
        object
    };
    "local_variables" () => of_caller(ruby).map(|binding| names(ruby, &binding))?;
    "eval" (text: &Value, object: Option<&Value>, place: &[Value]) => match object.filter(|object| !object.is_nil()) {
        Some(object) => evaluate_in(ruby, object, text, place)?,
        None => of_caller(ruby).and_then(|mut binding| evaluate(ruby, text, &mut binding, place))?,
    };
}

methods! { BINDING = |ruby, object: &Value, call|
    "receiver" () => unwrap(ruby, object)?.receiver;
    "eval" (text: &Value, place: &[Value]) => evaluate_in(ruby, object, text, place)?;
    "local_variables" () => unwrap(ruby, object).map(|binding| names(ruby, &binding))?;
    "local_variable_defined?" (name: Symbol) => find(ruby, object, name)?.is_some();
    "local_variable_get" (name: Symbol) => match find(ruby, object, name)? {
        Some((environment, slot)) => environment.slots.borrow()[slot].clone().or_undef(),
        None => {
            let message = format!("local variable '{name}' is not defined for {}", ruby.address_text(object));
            return Err(ruby.name_error(message, object, name));
        }
    };
    "local_variable_set" (name: Symbol, value: &Value) => {
        if find(ruby, object, name)?.is_none() {
            evaluate_in(ruby, object, &format!("{name} = nil").into_value(), &[])?;
        }
        let place = find(ruby, object, name)?;
        drop(
            place
                .map(|(environment, slot)| std::mem::replace(&mut environment.slots.borrow_mut()[slot], value.clone())),
        );
        value
    };
}

pub(super) fn of_caller(ruby: &mut Ruby) -> Flow<Binding> {
    let Some(binding) = ruby.host.binding_of_caller() else { raise!(ruby, Runtime, "no Ruby code is running") };
    Ok(binding)
}

pub(super) fn wrap(ruby: &Ruby, binding: Binding) -> Value {
    let object = ruby.new_object(ruby.core.binding);
    object.put_field(sym!("@__environment"), Value::Environment(binding.environment));
    object.put_field(sym!("@__receiver"), binding.receiver);
    object.carrying(binding.context).into()
}

pub fn unwrap(ruby: &mut Ruby, value: &Value) -> Flow<Binding> {
    match (value, value.payload::<&'static Context>()) {
        (Value::Object(object), Some(context)) if let Value::Environment(environment) = object.field_at(0) => {
            Ok(Binding { environment, receiver: object.field_at(1), context })
        }
        _ => raise!(ruby, Type, "wrong argument type {} (expected binding)", ruby.class_name(value)),
    }
}

fn names(ruby: &Ruby, binding: &Binding) -> Vec<Symbol> {
    let mut seen = hashbrown::HashSet::new();
    ruby.host
        .locals_of(&binding.environment)
        .into_iter()
        .map(|(name, ..)| name)
        .filter(|name| seen.insert(*name))
        .collect()
}

fn find(ruby: &mut Ruby, object: &Value, name: Symbol) -> Flow<Option<(Environment, usize)>> {
    let text = name.name();
    if !is_label(text) || text.starts_with(char::is_uppercase) || text.ends_with(['?', '!']) {
        return Err(ruby.name_error(format!("'{name}' is not allowed as a local variable name"), object, name));
    }
    let environment = unwrap(ruby, object)?.environment;
    let local = ruby.host.locals_of(&environment).into_iter().find(|(other, ..)| *other == name);
    Ok(local.map(|(_, environment, slot)| (environment, slot)))
}

/// The binding keeps the locals that the text makes.
fn evaluate_in(ruby: &mut Ruby, object: &Value, text: &Value, place: &[Value]) -> Flow<Value> {
    let mut binding = unwrap(ruby, object)?;
    let outcome = evaluate(ruby, text, &mut binding, place);
    ruby.collector.suspect(object);
    object.holder().inspect(|holder| holder.put_field(sym!("@__environment"), Value::Environment(binding.environment)));
    outcome
}

/// `place` may give a file, and then a line.
pub(super) fn evaluate(ruby: &mut Ruby, text: &Value, binding: &mut Binding, place: &[Value]) -> Flow<Value> {
    let file = match place.first().filter(|file| !file.is_nil()) {
        Some(file) => ruby.string(file)?,
        None => {
            let caller = ruby.host.backtrace(1).first().map(|caller| format!(" at {}:{}", caller.file, caller.line));
            characters::utf8(format!("(eval{})", caller.unwrap_or_default()))
        }
    };
    let line = place.get(1).map_or(Ok(1), |line| ruby.integer(line))? as u32;
    let text = ruby.encoded(text)?;
    if !text.encoding().is_ascii_compatible() {
        raise!(ruby, Argument, "ASCII incompatible encoding");
    }
    // The code lasts as long as any environment that it makes, and its ops are much larger than its text.
    ruby.collector.add_pressure(2048 + 64 * text.len());
    let script = Script { text: text.storage().clone(), file, line, origin: Origin::Eval(text.encoding()) };
    ruby.host.evaluate(script, Some(binding))
}
