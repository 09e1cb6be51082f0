//! Pragmas: modules whose `import` changes how the code after it is compiled.

use super::Module;
use crate::runtime::perl::convert;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::warnings::{CATEGORIES, Category, WarningBits};
use crate::runtime::{Features, Flow, Hints, Host, Native};
use crate::value::Value;

/// A pragma whose `import` and `unimport` are one function, told which of them it is.
macro_rules! pragma {
    ($name:literal, $apply:expr) => {
        Module {
            name: $name,
            natives: &[
                Native::scalar("import", 1, |host, arguments| {
                    $apply(host, &arguments[1..], true).map(|()| Value::Undef)
                }),
                Native::scalar("unimport", 1, |host, arguments| {
                    $apply(host, &arguments[1..], false).map(|()| Value::Undef)
                }),
            ],
            source: None,
        }
    };
}

pub static MODULES: &[Module] = &[
    pragma!("strict", strict),
    pragma!("warnings", warnings),
    pragma!("feature", feature),
    pragma!("integer", |host, _, on| hint(host, Hints::INTEGER, on)),
    pragma!("utf8", |host, _, on| hint(host, Hints::UTF8, on)),
];

fn hint(host: &mut dyn Host, hints: Hints, on: bool) -> Flow<()> {
    host.compiling.hints.set(hints, on);
    Ok(())
}

fn names(arguments: &[Value], default: &[&str]) -> Vec<String> {
    let given = arguments.iter().map(|name| convert::plain_text(name).to_string());
    if arguments.is_empty() { default.iter().map(|name| (*name).to_owned()).collect() } else { given.collect() }
}

fn strict(host: &mut dyn Host, arguments: &[Value], on: bool) -> Flow<()> {
    for name in names(arguments, &["refs", "subs", "vars"]) {
        let (stricture, explicit) = match name.as_str() {
            "refs" => (Hints::STRICT_REFS, Hints::EXPLICIT_STRICT_REFS),
            "subs" => (Hints::STRICT_SUBS, Hints::EXPLICIT_STRICT_SUBS),
            "vars" => (Hints::STRICT_VARS, Hints::EXPLICIT_STRICT_VARS),
            _ => fail!(host, "Unknown 'strict' tag(s) '{name}'"),
        };
        host.compiling.hints.set(stricture, on);
        host.compiling.hints |= explicit;
    }
    Ok(())
}

fn warnings(host: &mut dyn Host, arguments: &[Value], on: bool) -> Flow<()> {
    let mut bits = host.compiling.warnings.clone().unwrap_or_else(WarningBits::defaults);
    let mut is_fatal = false;
    for name in names(arguments, &["all"]) {
        if matches!(name.as_str(), "FATAL" | "NONFATAL") {
            is_fatal = name == "FATAL";
            continue;
        }
        let Some(&(named, _)) = CATEGORIES.iter().find(|(_, known)| *known == name) else {
            fail!(host, "Unknown warnings category '{name}'");
        };
        for (category, _) in
            CATEGORIES.iter().filter(|(other, _)| [Category::All, *other, other.parent()].contains(&named))
        {
            bits.set(2 * *category as usize, on);
            bits.set(2 * *category as usize + 1, on && is_fatal);
        }
    }
    host.compiling.warnings = Some(bits);
    Ok(())
}

fn feature(host: &mut dyn Host, arguments: &[Value], on: bool) -> Flow<()> {
    for name in names(arguments, &[]) {
        let bundle =
            name.strip_prefix(":5.").and_then(|minor| minor.split('.').next()?.parse().ok()).map(Features::bundle);
        let Some(features) = bundle.or_else(|| Features::from_name(&name.to_uppercase())) else {
            fail!(host, "Feature \"{name}\" is not supported by Perl 5.36.0");
        };
        host.compiling.features.set(features, on);
    }
    Ok(())
}
