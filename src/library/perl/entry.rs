//! How a built-in module is declared, and what its preparation can use to set up its package.

use super::Module;
use crate::runtime::perl::{arrays, convert, scalars};
use crate::runtime::{Flow, Host, Native};
use crate::value::{Array, Str, Value};

type Preparation = fn(&mut dyn Host) -> Flow<()>;

/// A module, with the package variables that it starts with.
pub struct Entry {
    pub module: Module,
    /// That of the module in perl 5.36. A [`half`] has none.
    version: Option<&'static str>,
    /// The modules that perl's loads. Programs call into those without loading them.
    companions: &'static [&'static str],
    prepare: Preparation,
}

pub const fn entry(name: &'static str, version: &'static str, natives: &'static [Native]) -> Entry {
    Entry {
        module: Module { name, natives, source: None },
        version: Some(version),
        companions: &[],
        prepare: |_| Ok(()),
    }
}

/// What an installed module expects of its C half. `XSLoader` asks for it as the file `Some/Module.so`.
pub const fn half(name: &'static str, natives: &'static [Native]) -> Entry {
    Entry { version: None, ..entry(name, "", natives) }
}

impl Entry {
    pub fn is_half(&self) -> bool {
        self.version.is_none()
    }

    pub const fn prepared(self, prepare: Preparation) -> Entry {
        Entry { prepare, ..self }
    }

    pub const fn loading(self, companions: &'static [&'static str]) -> Entry {
        Entry { companions, ..self }
    }

    pub const fn with_source(self, source: &'static str) -> Entry {
        Entry { module: Module { source: Some(source), ..self.module }, ..self }
    }

    /// Does all but run the module's source.
    pub fn load(&'static self, host: &mut dyn Host) -> Flow<&'static Module> {
        let Module { name, natives, .. } = self.module;
        self.companions.iter().try_for_each(|companion| require(host, companion))?;
        host.symbols.define_natives(name, natives);
        self.version.inspect(|version| set_variable(host, &format!("{name}::VERSION"), *version));
        (self.prepare)(host).map(|()| &self.module)
    }
}

pub fn require(host: &mut dyn Host, module: &str) -> Flow<()> {
    host.require(&format!("{}.pm", module.replace("::", "/")).into()).map(drop)
}

pub fn set_variable(host: &mut dyn Host, name: &str, value: impl Into<Value>) {
    host.symbols.global(name).scalar().replace(value.into());
}

pub fn variable(host: &mut dyn Host, name: &str) -> Flow<Value> {
    let cell = host.symbols.global(name).scalar();
    scalars::get(host, &cell)
}

pub fn set_list<'a>(host: &mut dyn Host, name: &str, words: impl IntoIterator<Item = &'a str>) {
    host.symbols.global(name).array().elements_mut().replace(words.into_iter().map(Value::from).collect());
}

pub fn texts(host: &mut dyn Host, values: &[Value]) -> Flow<Vec<Str>> {
    values.iter().map(|value| convert::text(host, value)).collect()
}

pub fn texts_in(host: &mut dyn Host, array: &Array) -> Flow<Vec<Str>> {
    let values = arrays::values(host, array)?;
    texts(host, &values)
}

/// Makes `package` export any of `natives` on request.
pub fn offer(host: &mut dyn Host, package: &str, natives: &[Native]) -> Flow<()> {
    set_list(host, &format!("{package}::ISA"), ["Exporter"]);
    set_list(host, &format!("{package}::EXPORT_OK"), natives.iter().map(|native| native.name));
    require(host, "Exporter")
}
