//! The methods that every class has.

use super::version::Version;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, globs, methods, scalars, search_path, versions};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Class, Value};

pub static UNIVERSAL: &[Native] = &[
    Native::scalar("isa", 0, isa),
    Native::scalar("can", 0, can),
    Native::scalar("DOES", 0, does),
    Native::scalar("VERSION", 1, version),
    Native::list("import", 0, |host, given, _| ignore_import(host, "import", given)),
    Native::list("unimport", 0, |host, given, _| ignore_import(host, "unimport", given)),
];

/// What stands in for the `import` and `unimport` of a package that has none.
fn ignore_import(host: &mut dyn Host, method: &str, arguments: &[Value]) -> Flow<Vec<Value>> {
    let [package, first, rest @ ..] = arguments else { return Ok(Vec::new()) };
    let [package, first] = [package, first].map(convert::plain_text);
    if package == *"UNIVERSAL" {
        fail!(host, "UNIVERSAL does not export anything");
    }
    // An installed library was written for its own perl, which may be too old to have warned of this.
    if !host.site().is_built_in() && !search_path::is_installed(&host.site().pragmas.file) {
        let more = if rest.is_empty() { "" } else { " ..." };
        let message = format_args!(
            "Attempt to call missing {method} method with arguments (\"{first}\"{more}) via package \"{package}\" (Perhaps you forgot to load the package?)"
        );
        warnings::warn_by_default(host, Category::MissingImport, message)?;
    }
    Ok(Vec::new())
}

/// The class of an object, a handle or a name.
fn class_of(host: &mut dyn Host, invocant: &Value) -> Option<Class> {
    let is_handle = globs::held_by(invocant).is_some_and(|glob| glob.io().is_some());
    if invocant.is_reference() && !is_handle || !invocant.is_defined() {
        return invocant.class();
    }
    let is_named = is_handle || !matches!(invocant, Value::Glob(_)) && !convert::plain_text(invocant).is_empty();
    is_named.then(|| methods::class_of_invocant(host, &mut invocant.clone(), &"can".into()).ok()?.ok()).flatten()
}

fn is_blank(invocant: &Value) -> bool {
    !invocant.is_reference() && convert::plain_text(invocant).is_empty()
}

fn isa(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [subject, wanted] = arguments else { fail!(host, "Usage: UNIVERSAL::isa(reference, kind)") };
    if is_blank(subject) {
        return Ok(Value::Undef);
    }
    let wanted = convert::text(host, wanted)?;
    if convert::reference_type(subject).is_some_and(|kind| wanted == *kind) {
        return Ok(Value::True);
    }
    match if subject.is_reference() { subject.class() } else { class_of(host, subject) } {
        Some(class) if methods::is_subclass(host, &class, &wanted)? => return Ok(Value::True),
        None if subject.is_reference() => return Ok(Value::False),
        _ => {}
    }
    let universal = host.symbols.universal();
    methods::is_subclass(host, &universal, &wanted).map(Value::from)
}

fn can(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [subject, name] = arguments else { fail!(host, "Usage: UNIVERSAL::can(object-ref, method)") };
    if is_blank(subject) {
        return Ok(Value::Undef);
    }
    let name = convert::text(host, name)?;
    let class = class_of(host, subject).or_else(|| (!subject.is_reference()).then(|| host.symbols.universal()));
    Ok(class.and_then(|class| methods::find_qualified(host, &class, &name)).map_or(Value::Undef, Value::from))
}

fn does(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [subject, role] = arguments else { fail!(host, "Usage: UNIVERSAL::DOES(reference, kind)") };
    if subject.is_reference() && subject.class().is_none() {
        fail!(host, "Can't call method \"DOES\" on unblessed reference");
    }
    if is_blank(subject) {
        fail!(host, "Can't invoke DOES() on non-instance");
    }
    let name = subject.class().map_or_else(|| convert::plain_text(subject), |class| class.name.clone());
    if name == convert::text(host, role)? {
        return Ok(Value::True);
    }
    let answer = methods::call(host, subject, "isa", &arguments[1..], Want::Scalar)?.pop().into();
    convert::truth(host, &answer).map(Value::from)
}

pub fn version(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if arguments[0].is_reference() && arguments[0].class().is_none() {
        fail!(host, "Cannot find version of an unblessed reference");
    }
    let class = class_of(host, &arguments[0]);
    let glob = class.as_ref().and_then(|class| host.symbols.find_entry(class, &"VERSION".into()));
    let own = glob.map_or(Ok(Value::Undef), |glob| scalars::get(host, &glob.scalar()))?;
    if let Some(wanted) = arguments.get(1) {
        let Some(name) = class.map(|class| class.name.clone()) else {
            fail!(
                host,
                "{} defines neither package nor VERSION--version check failed",
                convert::plain_text(&arguments[0])
            );
        };
        if !own.is_defined() {
            fail!(host, "{name} does not define ${name}::VERSION--version check failed");
        }
        let (own, wanted) = (Version::of(host, &own)?, Version::of(host, wanted)?);
        if own.compare(&wanted).is_lt() {
            let [wanted, own] = [&wanted, &own].map(|side| if wanted.is_dotted { side.normal() } else { side.text() });
            fail!(host, "{name} version {wanted} required--this is only version {own}");
        }
    }
    match &own {
        Value::Dual(_) | Value::HashRef(_) if versions::is_dotted(&own) || own.class().is_some() => {
            Ok(Version::of(host, &own)?.text().into())
        }
        _ => Ok(own),
    }
}
