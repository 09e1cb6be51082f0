//! The C half of `Moose` and `Class::MOP`: readers, the map of a class's methods, and the mark on re-exported subs.

use super::interface::*;
use crate::runtime::perl::globs;

pub const XS: Entry = xs_module(
    "Moose",
    subs![code_info as "_code_info", is_pattern as "_is_pattern", mark as "_mark", is_marked as "_is_marked"],
)
.serving("2.2000", "2.4000")
.with_source(include_str!("Moose.pm"));

fn code_info(_: &mut dyn Host, value: Value) -> Flow<Vec<Value>> {
    let Value::CodeRef(code) = value else { return Ok(Vec::new()) };
    let label = code.label();
    Ok(vec![(&label.package).into(), (&label.name).into()])
}

fn mark(_: &mut dyn Host, glob: Value) -> Flow<()> {
    globs::held_by(&glob).inspect(|glob| glob.is_reexport.set(true));
    Ok(())
}

fn is_marked(_: &mut dyn Host, glob: Value) -> Flow<bool> {
    Ok(globs::held_by(&glob).is_some_and(|glob| glob.is_reexport.get()))
}

fn is_pattern(_: &mut dyn Host, value: Value) -> Flow<bool> {
    Ok(matches!(value, Value::ScalarRef(cell) if matches!(cell.raw(), Value::Pattern(_))))
}
