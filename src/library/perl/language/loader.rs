//! What takes part in loading code: source filters, `XSLoader` and `DynaLoader`.
//!
//! perlite loads no C code, so the loaders fail as perl's do when the code is missing.

use crate::runtime::perl::errors::fail;
use crate::runtime::perl::phases::FilterChange;
use crate::runtime::perl::phases::SourceFilters;
use crate::runtime::perl::{convert, deref};
use crate::runtime::{Flow, Host, Native, current_package};
use crate::value::Value;

pub static XS_LOADER: &[Native] = &[Native::scalar("load", 0, load), Native::scalar("bootstrap_inherit", 0, load)];
pub static DYNA_LOADER: &[Native] = &[
    Native::scalar("bootstrap", 0, |host, given| {
        if given.is_empty() {
            fail!(host, "Usage: DynaLoader::bootstrap(module)");
        }
        load(host, given)
    }),
    Native::scalar("bootstrap_inherit", 0, load),
];
/// Programs take a perl without this sub for miniperl, which lacks most modules.
pub static BOOT: &[Native] = &[Native::scalar("boot_DynaLoader", 0, load)];

/// Loads the C half of a module, if that or the whole module is built in.
fn load(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let module = arguments.first().map_or_else(|| current_package(host).name.clone(), convert::plain_text);
    let file = module.to_string().replace("::", "/");
    let names = ["so", "pm"].map(|extension| format!("{file}.{extension}").into());
    if let Some((name, entry)) = names.iter().find_map(|name| Some((name, crate::library::perl::find(name)?))) {
        entry.check_version(host, arguments.get(1))?;
        return host.require(name);
    }
    // Programs tell a module that is absent from one that is broken by either of perl's two wordings.
    fail!(
        host,
        "Can't locate {file}.pm in @INC without C code: Can't locate loadable object for module {module}, which is \
         written in C and is not built into perlite"
    )
}

pub static FILTER: &[Native] = &[
    Native::scalar("_add", 1, |host, given| {
        let install = deref::code(host, &given[0])?;
        host.extension::<SourceFilters>().0.push(FilterChange::Add(install));
        Ok(Value::Undef)
    }),
    Native::scalar("_remove", 0, |host, _| {
        host.extension::<SourceFilters>().0.push(FilterChange::RemoveLast);
        Ok(Value::Undef)
    }),
];
