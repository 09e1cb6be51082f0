//! The C half of `DBI`: handles, their attributes, and the dispatcher between a program and a driver. Most of it
//! is in Perl.

mod rows;

use super::interface::*;

static PACKAGES: &[(&str, &[Native])] = &[("DBI::_Rows", rows::SUBS)];

pub const XS: Entry = xs_module("DBI", subs![alias_element as "_alias_element"])
    .serving("1.640", "1.647")
    .with_packages(PACKAGES)
    .loading(&["Scalar::Util"])
    .with_source(concat!(
        include_str!("utilities.pm"),
        include_str!("handles.pm"),
        include_str!("attributes.pm"),
        include_str!("dispatch.pm"),
        include_str!("statements.pm"),
        include_str!("tracing.pm"),
    ));

/// Makes a variable itself an element of the row's buffer, as `bind_col` does.
fn alias_element(host: &mut dyn Host, row: Array, index: usize, variable: Value) -> Flow<()> {
    let variable = deref::scalar(host, &variable)?;
    if let Some(element) = row.elements_mut().at_mut(index) {
        *element = Value::Alias(variable);
    }
    Ok(())
}
