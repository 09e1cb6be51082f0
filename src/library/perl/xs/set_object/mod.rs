//! The C half of `Set::Object`. A set is in Perl, and this tells it how a scalar is stored.

use super::interface::*;

pub const XS: Entry = xs_module("Set::Object", subs![is_int, is_double, is_string, rc, rvrc])
    .serving("1.38", "1.43")
    .with_source(include_str!("Set-Object.pm"));

fn is_int(_: &mut dyn Host, value: Value) -> Flow<Option<i32>> {
    Ok(matches!(value, Value::Int(_) | Value::Unsigned(_)).then_some(1))
}

fn is_double(_: &mut dyn Host, value: Value) -> Flow<Option<i32>> {
    Ok(matches!(value, Value::Float(_)).then_some(1))
}

fn is_string(_: &mut dyn Host, value: Value) -> Flow<Option<i32>> {
    Ok(matches!(value, Value::Str(_) | Value::Dual(_)).then_some(1))
}

/// The counts leave out the references that this call holds.
fn rc(_: &mut dyn Host, variable: Lvalue) -> Flow<u32> {
    Ok(variable.0.header().count().saturating_sub(2))
}

fn rvrc(_: &mut dyn Host, variable: Lvalue) -> Flow<Option<u32>> {
    Ok(variable.0.raw().referent().map(|target| target.count() - 1))
}
