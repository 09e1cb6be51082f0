//! `Exporter`: copying a module's symbols into the package that uses it.

use hashbrown::HashSet;

use super::{texts, texts_in};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::{convert, deref, hashes, methods};
use crate::runtime::{Flow, Host, Native, Want, current_package};
use crate::value::{Array, Class, Glob, Str, Value};

pub static EXPORTER: &[Native] = &[
    Native::scalar("import", 1, import),
    Native::scalar("export", 2, export_to_package),
    Native::scalar("export_to_level", 2, export_to_level),
    Native::scalar("export_tags", 0, |host, tags| add_tags(host, tags, "EXPORT")),
    Native::scalar("export_ok_tags", 0, |host, tags| add_tags(host, tags, "EXPORT_OK")),
    Native::list("export_fail", 1, |_, arguments, _| Ok(arguments[1..].to_vec())),
    Native::scalar("require_version", 2, |host, given| super::universal::version(host, given)),
];

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    for setting in ["Exporter::ExportLevel", "Exporter::Verbose", "Exporter::Debug"] {
        if !super::variable(host, setting)?.is_defined() {
            super::set_variable(host, setting, 0);
        }
    }
    Ok(())
}

fn package_at(host: &mut dyn Host, level: &Value) -> Class {
    let outer = usize::try_from(convert::plain_number(level).clamped() - 1).ok().and_then(|level| host.caller(level));
    outer.map_or_else(|| current_package(host), |call| call.site.pragmas.package.clone())
}

fn class_named(host: &mut dyn Host, name: &Value) -> Flow<Class> {
    name.class().map_or_else(|| convert::text(host, name).map(|name| host.symbols.class(&name)), Ok)
}

fn import(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let level = super::variable(host, "Exporter::ExportLevel")?;
    let (from, to) = (class_named(host, &arguments[0])?, package_at(host, &level));
    if from.name == *"Exporter" {
        super::set_list(host, "Exporter::EXPORT_OK", ["import"]);
    }
    export(host, &from, &to, &arguments[1..])
}

fn export_to_package(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (from, to) = (class_named(host, &arguments[0])?, class_named(host, &arguments[1])?);
    export(host, &from, &to, &arguments[2..])
}

fn export_to_level(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    // Programs change what this does by loading Exporter::Heavy and replacing its sub.
    let heavy = host.symbols.find_class(&"Exporter::Heavy".into());
    let glob = heavy.and_then(|heavy| host.symbols.find_entry(&heavy, &"heavy_export_to_level".into()));
    if let Some(code) = glob.and_then(|glob| glob.code()).filter(|code| code.label().package != *"Exporter::Heavy") {
        return Ok(host.call(&code, arguments, Want::Scalar)?.pop().into());
    }
    let (from, to) = (class_named(host, &arguments[0])?, package_at(host, &arguments[1]));
    export(host, &from, &to, arguments.get(3..).unwrap_or_default())
}

fn list(host: &mut dyn Host, module: &Class, name: &str) -> Flow<Vec<Str>> {
    let array = host.symbols.find_entry(module, &name.into()).map_or_else(Array::default, |glob| glob.array());
    texts_in(host, &array)
}

fn tag(host: &mut dyn Host, module: &Class, name: &Str) -> Flow<Option<Vec<Str>>> {
    let tags = host.symbols.entry(module, &"EXPORT_TAGS".into()).hash();
    let members = hashes::fetch(host, &tags, &name.into())?;
    members.is_defined().then(|| deref::array(host, &members).and_then(|array| texts_in(host, &array))).transpose()
}

fn without(text: &Str, prefix: u8) -> Option<Str> {
    (text.bytes().first() == Some(&prefix)).then(|| text.slice(1..text.len()))
}

fn bare(symbol: &Str) -> Str {
    without(symbol, b'&').unwrap_or_else(|| symbol.clone())
}

/// What one request stands for: a tag, a pattern or a name. `None` is an unknown tag.
fn expand(host: &mut dyn Host, module: &Class, request: &Str, offered: &[Str]) -> Flow<Option<Vec<Str>>> {
    if let Some(name) = without(request, b':') {
        return if name == *"DEFAULT" { list(host, module, "EXPORT").map(Some) } else { tag(host, module, &name) };
    }
    let Some(pattern) = without(request, b'/').filter(|rest| rest.bytes().ends_with(b"/")) else {
        return Ok(Some(vec![request.clone()]));
    };
    super::require(host, "Exporter::Patterns")?;
    let names: Vec<Value> =
        std::iter::once(&pattern.slice(0..pattern.len() - 1)).chain(offered).map(Value::from).collect();
    let matching = methods::call(host, &"Exporter::Patterns".into(), "matching", &names, Want::List)?;
    texts(host, &matching).map(Some)
}

/// The symbols that `requests` ask for, and a line for each request that the module cannot meet.
fn select(host: &mut dyn Host, module: &Class, requests: &[Str]) -> Flow<(Vec<Str>, String)> {
    let defaults = list(host, module, "EXPORT")?;
    let is_version = |request: &Str| request.bytes().first().is_some_and(u8::is_ascii_digit);
    for version in requests.iter().filter(|request| is_version(request)) {
        methods::call(host, &module.name.clone().into(), "VERSION", &[version.into()], Want::Void)?;
    }
    let Some(first) = requests.iter().find(|request| !is_version(request)) else {
        return Ok((defaults, String::new()));
    };
    let offered: Vec<Str> = defaults.iter().chain(&list(host, module, "EXPORT_OK")?).map(bare).collect();
    let (mut chosen, mut problems) =
        (if without(first, b'!').is_some() { defaults } else { Vec::new() }, String::new());
    let mut has_failed = false;
    for request in requests.iter().filter(|request| !is_version(request) && !request.is_empty()) {
        let removed = without(request, b'!');
        let request = removed.as_ref().unwrap_or(request);
        match expand(host, module, request, &offered)? {
            None => {
                let problem =
                    format!("\"{}\" is not defined in %{}::EXPORT_TAGS", request.slice(1..request.len()), module.name);
                let warning = errors::located(host, problem.into());
                errors::emit_warning(host, &warning)?;
                has_failed = true;
            }
            Some(names) if removed.is_some() => {
                chosen.retain(|name| !names.iter().any(|other| bare(other) == bare(name)))
            }
            Some(names) => chosen.extend(names),
        }
    }
    let offered: HashSet<Str> = offered.into_iter().collect();
    for name in chosen.iter().filter(|name| !offered.contains(&bare(name))) {
        problems += &format!("\"{name}\" is not exported by the {} module\n", module.name);
    }
    if has_failed {
        fail!(host, "{problems}Can't continue after import errors");
    }
    Ok((chosen, problems))
}

/// The symbols in `@EXPORT_FAIL` that the module's `export_fail` cannot provide after all.
fn refused(host: &mut dyn Host, module: &Class, chosen: &[Str]) -> Flow<Vec<Str>> {
    let doubtful = list(host, module, "EXPORT_FAIL")?;
    let asked = chosen.iter().filter(|name| doubtful.iter().any(|other| bare(other) == bare(name)));
    let asked: Vec<Value> = asked.map(Value::from).collect();
    if asked.is_empty() {
        return Ok(Vec::new());
    }
    let refused = methods::call(host, &module.name.clone().into(), "export_fail", &asked, Want::List)?;
    texts(host, &refused)
}

fn export(host: &mut dyn Host, from: &Class, to: &Class, requests: &[Value]) -> Flow<Value> {
    let requests = texts(host, requests)?;
    let (chosen, mut problems) = select(host, from, &requests)?;
    for name in refused(host, from, &chosen)? {
        problems += &format!("\"{name}\" is not implemented by the {} module on this architecture\n", from.name);
    }
    if !problems.is_empty() {
        fail!(host, "{problems}Can't continue after import errors");
    }
    for symbol in chosen {
        let (sigil, name) = match symbol.bytes().first() {
            Some(&sigil @ (b'$' | b'@' | b'%' | b'&' | b'*')) => (sigil, symbol.slice(1..symbol.len())),
            Some(other) if other.is_ascii_punctuation() && *other != b'_' => {
                fail!(host, "Can't export symbol: {symbol}")
            }
            _ => (b'&', symbol),
        };
        let (source, target) = (host.symbols.entry(from, &name), host.symbols.entry(to, &name));
        share(host, sigil, &source, &target);
    }
    Ok(Value::Undef)
}

/// Makes one slot of `target` that of `source`.
pub fn share(host: &mut dyn Host, sigil: u8, source: &Glob, target: &Glob) {
    match sigil {
        b'$' => drop(target.replace_scalar(source.scalar())),
        b'@' => drop(target.slots().array.replace(Some(source.array()))),
        b'%' => drop(target.slots().hash.replace(Some(source.hash()))),
        b'&' => drop(target.slots().code.replace(Some(host.symbols.declare(source)))),
        _ => drop(target.replace_slots(source.slots())),
    }
    target.is_reexport.set(false);
    target.mark_imported(sigil);
    host.symbols.note_change(target);
}

/// Adds the members of some tags, or of all, to `@EXPORT` or `@EXPORT_OK`.
fn add_tags(host: &mut dyn Host, tags: &[Value], list_name: &str) -> Flow<Value> {
    let module = current_package(host);
    let all = host.symbols.entry(&module, &"EXPORT_TAGS".into()).hash();
    let tags = if tags.is_empty() { hashes::keys(host, &all)? } else { tags.to_vec() };
    let (array, mut strays) = (host.symbols.entry(&module, &list_name.into()).array(), Vec::new());
    for name in texts(host, &tags)? {
        let members = tag(host, &module, &name)?;
        strays.extend(members.is_none().then(|| name.to_string()));
        array.elements_mut().extend(members.unwrap_or(vec![name]).into_iter().map(Value::from));
    }
    if !strays.is_empty() && convert::plain_truth(&host.globals.warn_switch.scalar().raw()) {
        let message = errors::located(host, format!("{} are not tags of {}", strays.join(", "), module.name).into());
        errors::emit_warning(host, &message)?;
    }
    Ok(Value::Undef)
}

/// Patterns in an import list are rare, and are Perl's to match.
pub const PATTERNS: &str =
    "sub Exporter::Patterns::matching { my (undef, $pattern, @names) = @_; grep /$pattern/, @names } 1";
