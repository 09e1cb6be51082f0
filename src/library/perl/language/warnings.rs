//! `warnings` and `warnings::register`.
//!
//! `%warnings::Offsets` is the record of which categories exist, as in perl, because modules read it.

use super::carp;
use super::pragmas::{Keyword, names, pragma};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::magic::HashMagic;
use crate::runtime::perl::warnings::{CATEGORIES, Category, WarningBits};
use crate::runtime::perl::{convert, magic, methods, scalars};
use crate::runtime::{Flow, Host, Native, Site, current_package};
use crate::value::{Hash, Str, Value};

pub static WARNINGS: &[Native] = pragma!(
    switch,
    Native::scalar("bits", 0, |host, arguments| Ok(changed(host, WarningBits::none(), arguments, Keyword::Use)?
        .0
        .into())),
    Native::scalar("register_categories", 0, register_categories),
    Native::scalar("enabled", 0, |host, arguments| Ok(CategoryState::of(host, arguments.first(), None)?.is_on.into())),
    Native::scalar("fatal_enabled", 0, |host, given| Ok(CategoryState::of(host, given.first(), None)?.is_fatal.into())),
    Native::scalar("enabled_at_level", 2, |host, given| Ok(CategoryState::at_level(host, given)?.is_on.into())),
    Native::scalar("fatal_enabled_at_level", 2, |host, given| Ok(CategoryState::at_level(host, given)?
        .is_fatal
        .into())),
    Native::scalar("warn", 1, |host, arguments| warn(host, arguments, When::Always)),
    Native::scalar("warnif", 1, |host, arguments| warn(host, arguments, When::Enabled)),
    Native::scalar("warn_at_level", 3, |host, arguments| warn_at_level(host, arguments, When::Always)),
    Native::scalar("warnif_at_level", 3, |host, arguments| warn_at_level(host, arguments, When::Enabled)),
);

pub static REGISTER: &[Native] = &[Native::scalar("import", 1, register_package)];

/// Categories that came after 5.36 and have no warning any more, and that a program may still name.
const RETIRED: [&str; 4] = [
    "deprecated::missing_import_called_with_args",
    "deprecated::apostrophe_as_package_separator",
    "deprecated::goto_construct",
    "deprecated::smartmatch",
];

fn offsets(host: &mut dyn Host) -> Hash {
    host.symbols.global("warnings::Offsets").hash()
}

pub fn publish_categories(host: &mut dyn Host) -> Flow<()> {
    let offsets = offsets(host);
    for (category, name) in CATEGORIES {
        offsets.table_mut().insert(&(*name).into(), (2 * *category as usize).into());
    }
    super::set_variable(host, "warnings::DEFAULT", WarningBits::defaults().0);
    super::set_variable(host, "warnings::NONE", WarningBits::none().0);
    super::set_variable(host, "warnings::BYTES", WarningBits::none().0.len());
    for (table, shift) in [("warnings::Bits", 0), ("warnings::DeadBits", 1)] {
        magic::attach_to_hash(&host.symbols.global(table).hash(), Masks { shift });
    }
    Ok(())
}

/// `%warnings::Bits` or `%warnings::DeadBits`, worked out for the few programs that look.
struct Masks {
    shift: usize,
}

impl HashMagic for Masks {
    fn fetch(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        let Some(offset) = offset_of(host, &convert::plain_text(key)) else { return Ok(Value::Undef) };
        let mut mask = WarningBits::none();
        members(host, offset).into_iter().rev().for_each(|bit| mask.set(bit + self.shift, true));
        Ok(mask.0.into())
    }

    fn exists(&self, host: &mut dyn Host, key: &Value) -> Flow<bool> {
        Ok(offset_of(host, &convert::plain_text(key)).is_some())
    }

    fn next_key(&self, host: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>> {
        let offsets = offsets(host);
        let table = offsets.table();
        let next = previous.and_then(|key| table.position(&convert::plain_text(key))).map_or(0, |at| at + 1);
        Ok(table.iter().nth(next).map(|(name, _)| name.into()))
    }
}

fn offset_of(host: &mut dyn Host, category: &Str) -> Option<usize> {
    let offset = scalars::fetch_quietly(offsets(host).table().get(category)?)?;
    Some(convert::plain_number(&offset).clamped() as u16 as usize)
}

/// The offsets of a category and of all that it includes.
fn members(host: &mut dyn Host, offset: usize) -> Vec<usize> {
    // The spare bits of a mask's last byte follow "all", since categories that are registered later will get them.
    let count = offsets(host).table().len().next_multiple_of(4);
    let parent = |index: usize| CATEGORIES.get(index).map_or(Category::All, |(category, _)| category.parent());
    (0..count).filter(|index| [0, *index, parent(*index) as usize].contains(&(offset / 2))).map(|at| 2 * at).collect()
}

pub fn register(host: &mut dyn Host, category: &str) -> Flow<()> {
    super::require(host, "warnings")?;
    let (offsets, name) = (offsets(host), Str::from(category));
    let count = offsets.table().len();
    if offsets.table().get(&name).is_none() {
        offsets.table_mut().insert(&name, (2 * count).into());
    }
    Ok(())
}

fn register_categories(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    names(arguments).iter().try_for_each(|name| register(host, name)).map(|()| Value::Undef)
}

fn register_package(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let package = current_package(host).name.to_string();
    register(host, &package)?;
    names(&arguments[1..]).iter().try_for_each(|name| register(host, &format!("{package}::{name}")))?;
    Ok(Value::Undef)
}

fn switch(host: &mut dyn Host, arguments: &[Value], keyword: Keyword) -> Flow<()> {
    let is_switched_on = convert::plain_truth(&host.globals.warn_switch.scalar().raw());
    let unset = if is_switched_on { WarningBits::all } else { WarningBits::defaults };
    let before = host.compiling.warnings.clone().unwrap_or_else(unset);
    host.compiling.warnings = Some(changed(host, before, arguments, keyword)?);
    Ok(())
}

fn changed(host: &mut dyn Host, mut bits: WarningBits, arguments: &[Value], keyword: Keyword) -> Flow<WarningBits> {
    let mut words = names(arguments);
    if words.len() <= 1 && words.iter().all(|word| word.ends_with("FATAL")) {
        words.push("all".into());
    }
    let mut fatality = None;
    for word in &words {
        if matches!(word.as_str(), "FATAL" | "NONFATAL") {
            fatality = Some(word == "FATAL");
            continue;
        }
        let (name, on) = word.strip_prefix('-').map_or((word.as_str(), keyword == Keyword::Use), |name| (name, false));
        if RETIRED.contains(&name) {
            continue;
        }
        let Some(offset) = offset_of(host, &name.into()) else { fail!(host, "Unknown warnings category '{name}'") };
        for bit in members(host, offset) {
            bits.set(bit, on);
            if let Some(is_fatal) = if on { fatality } else { Some(false) } {
                bits.set(bit + 1, is_fatal);
            }
        }
    }
    Ok(bits)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    Always,
    Enabled,
}

/// How a category stands in the code that called into a module.
struct CategoryState {
    is_on: bool,
    is_fatal: bool,
    site: Option<Site>,
}

impl CategoryState {
    /// `subject` is a category or an object, and otherwise the category is the current package.
    fn of(host: &mut dyn Host, subject: Option<&Value>, level: Option<usize>) -> Flow<CategoryState> {
        let class = subject.and_then(Value::class);
        let category = match (&class, subject) {
            (Some(class), _) => class.name.clone(),
            (_, Some(name)) => convert::text(host, name)?,
            _ => current_package(host).name.clone(),
        };
        let Some(offset) = offset_of(host, &category) else {
            return Err(carp::croak(host, format!("Unknown warnings category '{category}'")));
        };
        let level = match (level, class) {
            (Some(level), _) => Some(level),
            (_, Some(class)) => {
                let family = methods::ancestors(host, &class)?;
                (0..)
                    .map_while(|level| host.caller(level))
                    .position(|call| !family.contains(&call.site.pragmas.package.name))
            }
            _ => carp::blamed_level(host)?,
        };
        let site = level.and_then(|level| host.caller(level)).map(|call| call.site);
        let is_switched_on = convert::plain_truth(&host.globals.warn_switch.scalar().raw());
        let unset = if is_switched_on { WarningBits::all } else { WarningBits::defaults };
        let bits = site.as_ref().unwrap_or(host.site()).pragmas.warnings.clone().unwrap_or_else(unset);
        let is_on = host.globals.forced_warnings.0.unwrap_or(bits.get(offset));
        Ok(CategoryState { is_on, is_fatal: bits.get(offset + 1), site })
    }

    fn at_level(host: &mut dyn Host, arguments: &[Value]) -> Flow<CategoryState> {
        let level = convert::integer(host, &arguments[1])?.max(0) as usize;
        CategoryState::of(host, arguments.first(), Some(level))
    }

    fn report(&self, host: &mut dyn Host, message: Value, when: When) -> Flow<Value> {
        if self.is_fatal {
            return Err(errors::throw(host, message));
        }
        if self.is_on || when == When::Always {
            errors::emit_warning(host, &message)?;
        }
        Ok(Value::Undef)
    }
}

fn warn(host: &mut dyn Host, arguments: &[Value], when: When) -> Flow<Value> {
    let (subject, message) = arguments.split_at(arguments.len() - 1);
    let inquiry = CategoryState::of(host, subject.first(), None)?;
    let message = carp::short_message(host, message)?;
    inquiry.report(host, message, when)
}

fn warn_at_level(host: &mut dyn Host, arguments: &[Value], when: When) -> Flow<Value> {
    let (inquiry, message) = (CategoryState::at_level(host, arguments)?, convert::text(host, &arguments[2])?);
    let message = format!("{message}{}.\n", carp::place(inquiry.site.as_ref().unwrap_or(host.site())));
    inquiry.report(host, message.into(), when)
}

/// Warns as `warnings::warnif` does, for a pragma written in Rust.
pub fn warn_user(host: &mut dyn Host, category: &str, message: String) -> Flow<()> {
    let offset = offset_of(host, &category.into()).unwrap_or(0);
    let is_switched_on = convert::plain_truth(&host.globals.warn_switch.scalar().raw());
    if host.site().pragmas.warnings.as_ref().map_or(is_switched_on, |bits| bits.get(offset)) {
        let message = errors::located(host, message.into());
        errors::emit_warning(host, &message)?;
    }
    Ok(())
}
