//! Modules that are mostly the constants of C headers, and the tags under which they export them.

use crate::library::perl::entry::{require, set_list, variable};
use crate::runtime::peek;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{convert, symbols};
use crate::runtime::{Flow, Host};
use crate::value::{Array, Class, Definition, Str, Value};

pub type Constants = &'static [(&'static str, i64)];

/// `NAME` has its value in the C library, and `NAME = VALUE` the one given. Those after `linux:` exist only there.
macro_rules! constants {
    (@value $name:ident) => { libc::$name as i64 };
    (@value $name:ident $value:tt) => { $value as i64 };
    ($($name:ident $(= $value:tt)?)* $(; linux: $($rare:ident $(= $rare_value:tt)?)*)?) => {
        &[
            $((stringify!($name), constants!(@value $name $($value)?)),)*
            $($(#[cfg(target_os = "linux")] (stringify!($rare), constants!(@value $rare $($rare_value)?)),)*)?
        ]
    };
}

#[derive(Clone, Copy)]
pub enum Export {
    ByDefault,
    OnRequest,
}

/// Symbols that are exported together.
pub struct Group {
    pub export: Export,
    /// Each tag that has them, between spaces.
    pub tags: &'static str,
    pub constants: Constants,
    /// The names of subs and variables, and of constants that only other systems have.
    pub others: &'static str,
}

impl Export {
    pub const fn group(self, tags: &'static str, constants: Constants, others: &'static str) -> Group {
        Group { export: self, tags, constants, others }
    }
}

pub fn define_constant(host: &mut dyn Host, class: &Class, name: &str, value: impl Into<Value>) {
    let glob = host.symbols.entry(class, &name.into());
    let code = host.symbols.redeclare_sub(&glob);
    code.relabel(|label| label.prototype = Some(Str::default()));
    code.definition.replace(Definition::Constant(value.into()));
}

/// Adds names to the lists that `Exporter` reads.
pub fn list(host: &mut dyn Host, class: &Class, export: Export, tags: &str, names: &[Value]) {
    let list = match export {
        Export::ByDefault => "EXPORT",
        Export::OnRequest => "EXPORT_OK",
    };
    host.symbols.entry(class, &list.into()).array().elements_mut().extend(names.iter().cloned());
    let all_tags = host.symbols.entry(class, &"EXPORT_TAGS".into()).hash();
    for tag in tags.split_whitespace() {
        let mut table = all_tags.table_mut();
        let members = table.entry(&tag.into());
        if let Value::ArrayRef(members) = members {
            members.elements_mut().extend(names.iter().cloned());
        } else {
            *members = Array::holding(names.to_vec()).into();
        }
    }
}

/// Defines the constants of `groups` in `package`, and makes it export all that they name.
pub fn publish(host: &mut dyn Host, package: &str, groups: &[Group]) -> Flow<Class> {
    let class = host.symbols.class(&package.into());
    for Group { export, tags, constants, others } in groups {
        constants.iter().for_each(|(name, value)| define_constant(host, &class, name, *value));
        // A declaration lets the name be a bareword, though only `AUTOLOAD` can answer for it.
        for name in others.split_whitespace().filter(|name| !name.starts_with(['$', '%'])) {
            let glob = host.symbols.entry(&class, &name.into());
            host.symbols.declare(&glob);
        }
        let names = constants.iter().map(|(name, _)| *name).chain(others.split_whitespace());
        list(host, &class, *export, tags, &names.map(Value::from).collect::<Vec<_>>());
    }
    set_list(host, &format!("{package}::ISA"), ["Exporter"]);
    require(host, "Exporter").map(|()| class)
}

/// The `AUTOLOAD` of such a module, which a call of another system's constant reaches.
pub fn missing_constant(host: &mut dyn Host, package: &str) -> Flow<Value> {
    let called = variable(host, &format!("{package}::AUTOLOAD"))?;
    let (class, (_, name)) = (host.symbols.class(&package.into()), symbols::split_name(&convert::plain_text(&called)));
    let is_exported = ["EXPORT", "EXPORT_OK"].into_iter().any(|list| {
        let names = host.symbols.entry(&class, &list.into()).array();
        names.elements().iter().any(|exported| convert::plain_text(peek::content(host, exported)) == name)
    });
    let message = if is_exported {
        format!("Your vendor has not defined {package} macro {name}, used")
    } else {
        format!("{name} is not a valid {package} macro")
    };
    let site = host.site();
    fail!(host, "{message} at {} line {}\n", site.pragmas.file, site.line.get())
}
