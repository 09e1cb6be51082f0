//! Making an exception from the arguments of `raise`, and reading its backtrace.

use crate::runtime::Flow;
use crate::runtime::ruby::{Backtrace, Call, Error, Location, Outcome, Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Object, sym};

methods! { EXCEPTION = |ruby, exception: &Object, call|
    "backtrace" () => exception.field(sym!("@__backtrace")).unwrap_or_else(|| {
        call.receiver.payload::<Backtrace>().map(|backtrace| lines(&backtrace.0)).into_value()
    });
}

pub(super) fn lines(locations: &[Location]) -> Vec<String> {
    locations.iter().map(Location::to_string).collect()
}

pub(super) fn described_by(ruby: &mut Ruby, call: &Call) -> Flow<Value> {
    let cause = call.keyword("cause");
    let arguments = if cause.is_some() { call.positional() } else { call.arguments };
    let runtime_error = ruby.error_class(Error::Runtime).into();
    let exception = match (arguments, ruby.host.handled_exception()) {
        ([], Value::Undef) => ruby.send(&runtime_error, sym!("new"), &["unhandled exception".into_value()])?,
        ([], handled) => handled,
        ([Value::Text(_)], _) => ruby.send(&runtime_error, sym!("new"), arguments)?,
        ([maker, rest @ ..], _) if ruby.has_method(maker, sym!("exception"))? => {
            let has_keywords = call.has_keywords && cause.is_none() && rest.len() == 1;
            ruby.send_call(sym!("exception"), &Call { has_keywords, ..Call::on(maker, &rest[..rest.len().min(1)]) })?
        }
        _ => raise!(ruby, Type, "exception class/object expected"),
    };
    if !ruby.is_a(&exception, ruby.core.exception) {
        raise!(ruby, Type, "exception object expected");
    }
    if let Some(backtrace) = arguments.get(2..3) {
        ruby.send(&exception, sym!("set_backtrace"), backtrace)?;
    }
    exception.holder().zip(cause).into_iter().for_each(|(holder, cause)| holder.put_field(sym!("@__cause"), cause));
    Ok(exception)
}
