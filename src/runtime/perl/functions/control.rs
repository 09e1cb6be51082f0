//! `die`, `warn`, `exit` and `caller`.

use crate::runtime::perl::errors::fail;
use crate::runtime::perl::warnings::WarningBits;
use crate::runtime::perl::{convert, errors, methods, scalars};
use crate::runtime::{Called, Caller, Cause, Flow, Host, Want};
use crate::value::{Code, Hash, Marks, Str, Value};

/// The object or the message that the arguments make, unless they come to nothing.
fn payload(host: &mut dyn Host, arguments: &[Value]) -> Flow<Option<Value>> {
    if let [object] = arguments
        && object.is_reference()
    {
        return Ok(Some(object.clone()));
    }
    let message = convert::join(host, &Str::default(), arguments)?;
    Ok((!message.is_empty()).then(|| errors::located(host, message)))
}

/// Builds on `$@`, as `die` and `warn` do when they have nothing to say.
fn continue_previous(host: &mut dyn Host, suffix: &str, otherwise: &str) -> Flow<Value> {
    let variable = host.globals.error.scalar();
    let previous = scalars::get(host, &variable)?;
    if previous.is_reference() {
        return Ok(previous);
    }
    let mut message = convert::plain_text(&previous);
    message.push_str(if message.is_empty() { otherwise } else { suffix });
    Ok(errors::located(host, message))
}

pub fn die(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if let Some(exception) = payload(host, arguments)? {
        return Err(errors::throw(host, exception));
    }
    let mut exception = continue_previous(host, "\t...propagated", "Died")?;
    if methods::can(host, &exception, "PROPAGATE") {
        let position = [host.site().pragmas.file.clone().into(), host.site().line.get().into()];
        exception = methods::call(host, &exception, "PROPAGATE", &position, Want::Scalar)?.pop().into();
    }
    Err(errors::throw(host, exception))
}

pub fn warn(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let mut message = match payload(host, arguments)? {
        Some(message) => message,
        None => continue_previous(host, "\t...caught", "Warning: something's wrong")?,
    };
    if message.is_reference() && !host.hooks.warn.is_defined() {
        let text = convert::text(host, &message)?;
        message = errors::located(host, text);
    }
    errors::emit_warning(host, &message).map(|()| Value::Int(1))
}

pub fn exit(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let status = arguments.first().map_or(Ok(0), |status| convert::integer(host, status))?;
    Err(Cause::Exit(status as i32).into())
}

pub fn want_value(want: Want) -> Value {
    match want {
        Want::List => Value::True,
        Want::Scalar => Value::False,
        _ => Value::Undef,
    }
}

pub fn caller(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let level = arguments.first().map_or(Ok(0), |level| convert::integer(host, level))?;
    let Some(frame) = usize::try_from(level).ok().and_then(|level| host.caller(level)) else { return Ok(Vec::new()) };
    let pragmas = &frame.site.pragmas;
    let mut facts = vec![pragmas.package.name.clone().into()];
    if want == Want::List {
        facts.extend([pragmas.file.clone().into(), frame.site.line.get().into()]);
    }
    if want == Want::List && !arguments.is_empty() {
        facts.extend(call_details(host, frame)?);
    }
    Ok(facts)
}

/// `local *__ANON__ = "name"` gives the anonymous subs of a package the name of that other glob.
fn reported_name(host: &mut dyn Host, code: &Code) -> Str {
    let label = code.label();
    let class = if label.name == *"__ANON__" { host.symbols.find_class(&label.package) } else { None };
    let glob = class.and_then(|class| host.symbols.find_entry(&class, &label.name));
    glob.map_or_else(|| crate::runtime::perl::globs::sub_name(host, &label), |glob| glob.effective_name())
}

fn call_details(host: &mut dyn Host, frame: Caller) -> Flow<[Value; 8]> {
    let (name, has_arguments, text, is_require) = match frame.called {
        Called::Sub { code, arguments } => {
            let has_arguments = arguments.is_some();
            if host.site().pragmas.package.name == *"DB"
                && let Some(arguments) = arguments
            {
                let array = host.symbols.global("DB::args").array();
                if array.header().has(Marks::MAGIC) {
                    fail!(host, "Cannot set tied @DB::args");
                }
                array.elements_mut().replace(arguments);
            }
            (reported_name(host, &code), has_arguments.into(), Value::Undef, Value::Undef)
        }
        Called::EvalBlock => ("(eval)".into(), Value::Int(0), Value::Undef, Value::Undef),
        Called::EvalText(text) => ("(eval)".into(), Value::Int(0), text.into(), Value::False),
        Called::File(name) => ("(eval)".into(), Value::Int(0), name.into(), Value::True),
    };
    let pragmas = &frame.site.pragmas;
    let is_switched_on = convert::plain_truth(&host.globals.warn_switch.scalar().raw());
    let mask = pragmas.warnings.clone().or_else(|| is_switched_on.then(WarningBits::all)).map(|bits| bits.0);
    let hints = pragmas.hint_hash.as_ref().map(|pairs| {
        let hash = Hash::default();
        let as_text =
            |value: &Value| if value.is_reference() { convert::plain_text(value).into() } else { value.clone() };
        pairs.iter().for_each(|(key, value)| hash.table_mut().insert(key, as_text(value)));
        hash
    });
    Ok([
        name.into(),
        has_arguments,
        want_value(frame.want),
        text,
        is_require,
        pragmas.hints.bits().into(),
        mask.into(),
        hints.into(),
    ])
}
