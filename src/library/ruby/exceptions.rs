//! Making an exception from the arguments of `raise`, and reading backtraces.

use crate::runtime::Flow;
use crate::runtime::ruby::{Backtrace, Call, Error, Location, Outcome, Receiver, Ruby, characters, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Map, Object, sym};

impl<'a> Receiver<'a> for &'a Location {
    fn of(value: &'a Value) -> Option<Self> {
        value.payload()
    }
}

methods! { EXCEPTION = |ruby, exception: &Object, call|
    "backtrace" () => match (exception.field(sym!("@__backtrace")), call.receiver.payload()) {
        (None, Some(Backtrace(locations))) => {
            let lines = lines(&locations.borrow()).into_value();
            exception.put_field(sym!("@__backtrace"), lines.clone());
            lines
        }
        (given, _) => given.into_value(),
    };
    "__locations" () => match call.receiver.payload() {
        Some(Backtrace(locations)) => Some(objects_for(ruby, locations.clone().into_inner())?),
        None => None,
    };
}

methods! { LOCATION = |ruby, location: &Location, call|
    "path" () => characters::utf8(location.file.bytes());
    "lineno" () => location.line as i32;
    "label" () => location.label();
    "base_label" () => location.name.name();
    "to_s" () => location.to_string();
}

methods! { SUPPORT = |ruby, support: &Value, call|
    // Both start with the frame of the built-in method that asks.
    "caller_lines" (most: i64) => lines(&ruby.host.backtrace(most as usize));
    "caller_locations" (most: i64) => objects_for(ruby, ruby.host.backtrace(most as usize))?;
}

pub(super) fn lines(locations: &[Location]) -> Vec<String> {
    locations.iter().map(Location::to_string).collect()
}

pub(super) fn objects_for(ruby: &mut Ruby, locations: Vec<Location>) -> Flow<Vec<Object>> {
    let class = ruby.library_class("Thread::Backtrace::Location")?;
    Ok(locations.into_iter().map(|location| ruby.new_object(class).carrying(location)).collect())
}

pub(super) fn described_by(ruby: &mut Ruby, call: &Call) -> Flow<Value> {
    let Some(cause) = call.keyword("cause") else { return made_of(ruby, call) };
    if call.positional().is_empty() {
        raise!(ruby, Argument, "only cause is given with no arguments");
    }
    let others = Map::default().copying(&ruby.map(&call.arguments[call.positional().len()])?);
    ruby.locate(&others, &sym!("cause").into())?.1.map(|position| others.remove_at(position));
    let has_keywords = others.count() > 0;
    let arguments: Vec<_> = call.positional().iter().cloned().chain(has_keywords.then(|| others.into())).collect();
    let exception = made_of(ruby, &Call { arguments: &arguments, has_keywords, ..*call })?;
    set_cause(ruby, &exception, cause).map(|()| exception)
}

fn set_cause(ruby: &mut Ruby, exception: &Value, cause: Value) -> Flow<()> {
    if !cause.is_nil() && !ruby.is_exception(&cause) {
        raise!(ruby, Type, "exception object expected");
    }
    let mut causes = std::iter::successors(Some(cause.clone()), |cause| cause.holder()?.field(sym!("@__cause")));
    match causes.position(|cause| cause.is_same(exception)) {
        Some(0) => {}
        Some(_) => raise!(ruby, Argument, "circular causes"),
        None => _ = exception.holder().inspect(|holder| holder.put_field(sym!("@__cause"), cause)),
    }
    Ok(())
}

fn made_of(ruby: &mut Ruby, call: &Call) -> Flow<Value> {
    let runtime_error = ruby.error_class(Error::Runtime).into();
    let exception = match call.arguments {
        [] => match ruby.host.handled_exception() {
            Value::Undef => ruby.send(&runtime_error, sym!("new"), &["".into_value()])?,
            handled => handled,
        },
        [Value::Text(_)] => ruby.send(&runtime_error, sym!("new"), call.arguments)?,
        [_, _, _, _, ..] => return Err(ruby.wrong_count(call.arguments.len(), 0, Some(3), "")),
        [maker, rest @ ..] if ruby.has_method(maker, sym!("exception"))? => {
            let has_keywords = call.has_keywords && rest.len() == 1;
            ruby.send_call(sym!("exception"), &Call { has_keywords, ..Call::on(maker, &rest[..rest.len().min(1)]) })?
        }
        _ => raise!(ruby, Type, "exception class/object expected"),
    };
    if !ruby.is_exception(&exception) {
        raise!(ruby, Type, "exception object expected");
    }
    if let Some(backtrace) = call.arguments.get(2..3) {
        ruby.send(&exception, sym!("set_backtrace"), backtrace)?;
    }
    Ok(exception)
}
