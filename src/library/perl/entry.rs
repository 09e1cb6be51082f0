//! How a built-in module is declared, and what its preparation can use to set up its package.

use super::Module;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{arrays, convert, scalars};
use crate::runtime::{Flow, Host, Native};
use crate::value::{Array, Str, Value};

type Preparation = fn(&mut dyn Host) -> Flow<()>;

/// A module, with the package variables that it starts with.
pub struct Entry {
    pub module: Module,
    /// The version of the module in perl 5.36. An [`xs_module`] has none.
    version: Option<&'static str>,
    /// The modules that perl's loads. Programs call into those without loading them.
    companions: &'static [&'static str],
    /// The first and the last version of the installed module that an [`xs_module`] works with.
    served: Option<(&'static str, &'static str)>,
    /// Subs in other packages than the module's own.
    packages: &'static [(&'static str, &'static [Native])],
    /// Opens the system library that the subs call. None is defined unless this succeeds.
    open_library: Preparation,
    prepare: Preparation,
}

pub const fn entry(name: &'static str, version: &'static str, natives: &'static [Native]) -> Entry {
    Entry {
        module: Module { name, natives, source: None },
        version: Some(version),
        companions: &[],
        served: None,
        packages: &[],
        open_library: |_| Ok(()),
        prepare: |_| Ok(()),
    }
}

/// Replaces the XS (C) half of an installed module. `XSLoader` asks for it as the file `Some/Module.so`.
pub const fn xs_module(name: &'static str, natives: &'static [Native]) -> Entry {
    Entry { version: None, ..entry(name, "", natives) }
}

impl Entry {
    pub fn is_xs_module(&self) -> bool {
        self.version.is_none()
    }

    pub const fn prepared(self, prepare: Preparation) -> Entry {
        Entry { prepare, ..self }
    }

    pub const fn loading(self, companions: &'static [&'static str]) -> Entry {
        Entry { companions, ..self }
    }

    pub const fn serving(self, first: &'static str, last: &'static str) -> Entry {
        Entry { served: Some((first, last)), ..self }
    }

    pub const fn with_packages(self, packages: &'static [(&'static str, &'static [Native])]) -> Entry {
        Entry { packages, ..self }
    }

    pub const fn binding(self, open_library: Preparation) -> Entry {
        Entry { open_library, ..self }
    }

    /// Refuses an installed module that may expect other subs of its half. `asked` is what it told its loader.
    pub fn check_version(&self, host: &mut dyn Host, asked: Option<&Value>) -> Flow<()> {
        let (name, Some((first, last))) = (self.module.name, self.served) else { return Ok(()) };
        let version = asked.cloned().map_or_else(|| variable(host, &format!("{name}::VERSION")), Ok)?;
        let text = convert::text(host, &if version.is_defined() { version } else { first.into() })?.to_string();
        let number = |text: &str| convert::plain_number(&text.replace('_', "").into()).float();
        if !(number(first)..=number(last)).contains(&number(&text)) {
            fail!(
                host,
                "Can't locate loadable object for module {name} {text}: perlite has the C half of versions {first} to {last}"
            );
        }
        Ok(())
    }

    pub const fn with_source(self, source: &'static str) -> Entry {
        Entry { module: Module { source: Some(source), ..self.module }, ..self }
    }

    /// Does all but run the module's source.
    pub fn load(&'static self, host: &mut dyn Host) -> Flow<&'static Module> {
        let Module { name, natives, .. } = self.module;
        super::xs::check_loadable(host, name)?;
        self.companions.iter().try_for_each(|companion| require(host, companion))?;
        (self.open_library)(host)?;
        host.symbols.define_natives(name, natives);
        self.packages.iter().for_each(|(package, natives)| host.symbols.define_natives(package, natives));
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
