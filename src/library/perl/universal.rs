//! The methods that every class has.

use crate::runtime::perl::{convert, methods};
use crate::runtime::{Flow, Host, Native};
use crate::value::{Class, Value};

pub static UNIVERSAL: &[Native] = &[Native::scalar("isa", 2, isa), Native::scalar("can", 2, can)];

fn class_of(host: &mut dyn Host, invocant: &Value) -> Option<Class> {
    if invocant.is_reference() { invocant.class() } else { host.symbols.find_class(&convert::plain_text(invocant)) }
}

fn isa(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let wanted = convert::text(host, &arguments[1])?;
    if convert::reference_type(&arguments[0]).is_some_and(|kind| wanted == *kind) {
        return Ok(Value::True);
    }
    class_of(host, &arguments[0])
        .map_or(Ok(false), |class| methods::is_subclass(host, &class, &wanted))
        .map(Value::from)
}

fn can(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let name = convert::text(host, &arguments[1])?;
    Ok(class_of(host, &arguments[0])
        .and_then(|class| methods::find(host, &class, &name))
        .map_or(Value::False, Value::from))
}
