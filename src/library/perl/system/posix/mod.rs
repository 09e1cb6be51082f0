//! `POSIX`. Its classes, and the functions that only stand for a named operator, are in `POSIX.pm`.

pub mod calendar;
mod calls;
mod headers;
mod numbers;
mod signals;
mod system;

use super::exports::{self, Export};
use super::file_control;
use crate::runtime::perl::text::locale;
use crate::runtime::{Flow, Host};

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    locale::adopt();
    let families = [calendar::CALENDAR, numbers::NUMBERS, signals::SIGNALS, system::SYSTEM, file_control::TYPE_TESTS];
    families.into_iter().for_each(|natives| host.symbols.define_natives("POSIX", natives));
    let class = exports::publish(host, "POSIX", headers::GROUPS)?;
    headers::FLOATS.iter().for_each(|(name, value)| exports::define_constant(host, &class, name, *value));
    let errors = file_control::define_errors(host, &class, file_control::is_portable_error);
    exports::list(host, &class, Export::ByDefault, "errno_h", &errors);
    Ok(())
}
