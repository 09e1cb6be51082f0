//! Pragmas that switch hints and features: their `import` changes how the code after it is compiled.

use crate::runtime::perl::errors::fail;
use crate::runtime::perl::overload::MASK_HINT;
use crate::runtime::perl::specials::VERSION;
use crate::runtime::perl::{convert, features};
use crate::runtime::{Features, Flow, Hints, Host, Native, Pragmas, Want};
use crate::value::{Array, Value};

/// The keyword that invoked a pragma.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Use,
    No,
}

/// The subs of a pragma whose `import` and `unimport` are one function, told which of them it is.
macro_rules! pragma {
    ($apply:expr $(, $other:expr)* $(,)?) => {
        &[
            Native::scalar("import", 0, |host, arguments| {
                $apply(host, arguments.get(1..).unwrap_or_default(), Keyword::Use).map(|()| Value::Undef)
            }),
            Native::scalar("unimport", 0, |host, arguments| {
                $apply(host, arguments.get(1..).unwrap_or_default(), Keyword::No).map(|()| Value::Undef)
            }),
            $($other),*
        ]
    };
}
pub(super) use pragma;

pub static STRICT: &[Native] = pragma!(strict, Native::scalar("bits", 0, strict_bits));
pub static INTEGER: &[Native] = pragma!(|host, _, keyword| hint(host, Hints::INTEGER, keyword));
pub static UTF8: &[Native] = pragma!(|host, _, keyword| hint(host, Hints::UTF8, keyword));
pub static BYTES: &[Native] = pragma!(|host, _, keyword| hint(host, Hints::BYTES, keyword));
pub static SOURCE_ENCODING: &[Native] = pragma!(source_encoding);
pub static OVERLOADING: &[Native] = pragma!(overloading);
pub static FEATURE: &[Native] = pragma!(
    feature,
    Native::scalar("feature_enabled", 1, feature_enabled),
    Native::list("features_enabled", 0, features_enabled),
    Native::scalar("feature_bundle", 0, feature_bundle),
);

fn hint(host: &mut dyn Host, hints: Hints, keyword: Keyword) -> Flow<()> {
    host.compiling.hints.set(hints, keyword == Keyword::Use);
    Ok(())
}

fn source_encoding(host: &mut dyn Host, arguments: &[Value], keyword: Keyword) -> Flow<()> {
    let name = names(arguments).concat();
    if keyword == Keyword::Use && !matches!(name.as_str(), "ascii" | "utf8") {
        fail!(host, "Bad argument for source::encoding: '{name}'");
    }
    host.compiling.is_ascii_only = keyword == Keyword::Use && name == "ascii";
    host.compiling.hints.set(Hints::UTF8, keyword == Keyword::Use && name == "utf8");
    Ok(())
}

/// Sets `$PRAGMA::hint_bits`, which modules compare with `$^H`.
pub fn publish_hint(host: &mut dyn Host, pragma: &str, hints: Hints) -> Flow<()> {
    super::set_variable(host, &format!("{pragma}::hint_bits"), hints.bits());
    Ok(())
}

pub fn names(arguments: &[Value]) -> Vec<String> {
    arguments.iter().map(|name| convert::plain_text(name).to_string()).collect()
}

/// The hints for some strictures, and those which record that they were asked for by name.
fn strictures(host: &mut dyn Host, tags: &[String]) -> Flow<(Hints, Hints)> {
    let named = |tag: &str| Hints::STRICTURES.iter().find(|(name, ..)| *name == tag);
    let unknown: Vec<&str> = tags.iter().map(String::as_str).filter(|tag| named(tag).is_none()).collect();
    if !unknown.is_empty() {
        fail!(host, "Unknown 'strict' tag(s) '{}'", unknown.join(" "));
    }
    let rows = tags.iter().filter_map(|tag| named(tag));
    Ok(rows.fold((Hints::empty(), Hints::empty()), |all, row| (all.0 | row.1, all.1 | row.2)))
}

fn strict(host: &mut dyn Host, arguments: &[Value], keyword: Keyword) -> Flow<()> {
    let tags =
        if arguments.is_empty() { Hints::STRICTURES.map(|row| row.0.to_owned()).into() } else { names(arguments) };
    let (strictures, explicit) = strictures(host, &tags)?;
    host.compiling.hints |= explicit;
    hint(host, strictures, keyword)
}

fn strict_bits(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(strictures(host, &names(arguments))?.0.bits().into())
}

/// `no overloading LIST` keeps its operators in `%^H`, each between spaces. With no list it applies to all.
fn overloading(host: &mut dyn Host, arguments: &[Value], keyword: Keyword) -> Flow<()> {
    let (hints, key, named) = (host.globals.hints.hash(), MASK_HINT.into(), names(arguments));
    if let Some(unknown) = named.iter().find(|name| !super::overload_pragma::is_overloadable(name)) {
        fail!(host, "'{unknown}' is not a valid overload arg");
    }
    let mask = hints.table_mut().remove(&key).map(|mask| convert::plain_text(&mask).to_string());
    if mask.is_none() && keyword == Keyword::No && host.compiling.hints.contains(Hints::NO_OVERLOADING) {
        return Ok(());
    }
    let before = mask.unwrap_or_default();
    let kept = before.split_whitespace().filter(|old| !named.is_empty() && !named.iter().any(|name| name == old));
    let mut masked: Vec<&str> = kept.collect();
    if keyword == Keyword::No {
        masked.extend(named.iter().map(String::as_str));
    }
    if !masked.is_empty() {
        hints.table_mut().insert(&key, masked.join(" ").into());
    }
    host.compiling.hints.set(Hints::NO_OVERLOADING, keyword == Keyword::No || !masked.is_empty());
    Ok(())
}

/// Features that are always on, or gone, and that a program may still name.
const SETTLED_FEATURES: [&str; 3] = ["postderef", "lexical_subs", "array_base"];

/// In the order of the numbers that `$^H` has for them.
const BUNDLES: [&str; 10] = ["default", "5.10", "5.11", "5.15", "5.23", "5.27", "5.35", "5.37", "5.39", "5.41"];

fn bundle(name: &str) -> Option<Features> {
    match name {
        "all" => Some(Features::all()),
        "default" => Some(Features::DEFAULT),
        "5.9.5" => Some(Features::bundle(10)),
        _ => {
            let minor = name.strip_prefix("5.")?.split('.').next()?.parse().ok()?;
            (10..=VERSION[1]).contains(&minor).then(|| Features::bundle(minor))
        }
    }
}

fn feature_named(name: &str) -> Option<Features> {
    Features::all().iter_names().find(|(known, _)| known.to_lowercase() == name).map(|(_, feature)| feature)
}

fn feature(host: &mut dyn Host, arguments: &[Value], keyword: Keyword) -> Flow<()> {
    let table = host.globals.hints.hash();
    let mut chosen = host.compiling.features;
    match (arguments, keyword) {
        ([], Keyword::Use) => fail!(host, "No features specified"),
        ([], Keyword::No) => chosen = Features::DEFAULT,
        _ => {}
    }
    for name in names(arguments).iter().filter(|name| !SETTLED_FEATURES.contains(&name.as_str())) {
        let (features, kind, name) = match name.strip_prefix(':') {
            Some(name) => (bundle(name), "Feature bundle", name),
            None => (feature_named(name), "Feature", name.as_str()),
        };
        let Some(features) = features else {
            fail!(host, "{kind} \"{name}\" is not supported by Perl 5.{}.0", VERSION[1])
        };
        chosen.set(features, keyword == Keyword::Use);
    }
    host.compiling.features = chosen;
    host.compiling.hints = features::write(chosen, host.compiling.hints, &mut table.table_mut());
    Ok(())
}

fn feature_names(features: Features) -> Vec<Value> {
    let mut names: Vec<String> = features.iter_names().map(|(name, _)| name.to_lowercase()).collect();
    names.sort();
    names.into_iter().map(Value::from).collect()
}

/// The tables that modules such as `experimental` read.
pub fn publish_features(host: &mut dyn Host) -> Flow<()> {
    let (known, bundles) = (host.symbols.global("feature::feature"), host.symbols.global("feature::feature_bundle"));
    for name in feature_names(Features::all()).iter().map(convert::plain_text) {
        known.hash().table_mut().insert(&name, features::key(&name.to_string()).into());
    }
    super::set_variable(host, "feature::hint_shift", features::BUNDLE_SHIFT);
    super::set_variable(host, "feature::hint_mask", features::BUNDLE_MASK);
    super::set_variable(host, "feature::hint_uni8bit", features::UNICODE_STRINGS_HINT);
    super::set_list(host, "feature::hint_bundles", BUNDLES);
    for name in (10..=VERSION[1]).map(|minor| format!("5.{minor}")).chain(["all".into(), "default".into()]) {
        let members = bundle(&name).map(feature_names).map(Array::holding);
        bundles.hash().table_mut().insert(&name.into(), members.into());
    }
    Ok(())
}

fn pragmas_at(host: &mut dyn Host, depth: Option<&Value>) -> Option<std::rc::Rc<Pragmas>> {
    let depth = depth.map_or(0, |depth| convert::plain_number(depth).clamped());
    Some(host.caller(usize::try_from(depth).ok()?)?.site.pragmas)
}

fn feature_enabled(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let name = convert::text(host, &arguments[0])?.to_string();
    let Some(feature) = feature_named(&name) else { fail!(host, "Unknown feature {name}") };
    Ok(pragmas_at(host, arguments.get(1)).map(|pragmas| pragmas.features.contains(feature)).into())
}

fn features_enabled(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    Ok(pragmas_at(host, arguments.first()).map_or(Vec::new(), |pragmas| feature_names(pragmas.features)))
}

/// Gives nothing where features have been chosen one by one.
fn feature_bundle(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let number =
        |pragmas: std::rc::Rc<Pragmas>| (pragmas.hints.bits() & features::BUNDLE_MASK) >> features::BUNDLE_SHIFT;
    Ok(pragmas_at(host, arguments.first()).and_then(|pragmas| BUNDLES.get(number(pragmas) as usize)).copied().into())
}
