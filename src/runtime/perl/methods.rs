//! Method resolution: the order of a class's ancestors, the search through them, and `AUTOLOAD`.
//!
//! Answers are cached in each class until the symbol table's epoch advances.

use super::taint;
use crate::runtime::Features;
use std::rc::Rc;

use smallvec::SmallVec;

use super::errors::{self, fail};
use super::warnings::Category;
use super::{convert, globs, io, scalars, symbols, warnings};
use crate::runtime::{Flow, Host, Unwind, Want, current_package};
use crate::value::{Class, Code, Glob, Str, Value};

const MAX_INHERITANCE_DEPTH: usize = 100;

/// The names in a class's `@ISA`.
pub fn parents(host: &mut dyn Host, class: &Class) -> Vec<Str> {
    let Some(glob) = host.symbols.find_entry(class, &"ISA".into()) else { return Vec::new() };
    let parents = glob.array();
    parents.extras.watch(parents.header(), &host.symbols.epoch);
    parents.elements().iter().filter_map(scalars::fetch_quietly).map(|name| convert::plain_text(&name)).collect()
}

/// The class and its ancestors, in the order in which methods are sought.
pub fn ancestors(host: &mut dyn Host, class: &Class) -> Flow<Rc<[Str]>> {
    if let Some(known) = class.cache().ancestors.clone() {
        return Ok(known);
    }
    let order: Rc<[Str]> = linearize(host, &class.name, Some(class), Resolution::of(class))?.into();
    class.cache().ancestors = Some(order.clone());
    Ok(order)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resolution {
    DepthFirst,
    C3,
}

impl Resolution {
    pub fn of(class: &Class) -> Resolution {
        if class.uses_c3.get() { Resolution::C3 } else { Resolution::DepthFirst }
    }
}

/// As [`ancestors`], in a given order and with no cache. A name that has no class stands alone.
pub fn linearize(host: &mut dyn Host, name: &Str, class: Option<&Class>, resolution: Resolution) -> Flow<Vec<Str>> {
    linearize_at(host, name, class, resolution, 0)
}

fn linearize_at(
    host: &mut dyn Host,
    name: &Str,
    class: Option<&Class>,
    resolution: Resolution,
    depth: usize,
) -> Flow<Vec<Str>> {
    let Some(class) = class else { return Ok(vec![name.clone()]) };
    if depth > MAX_INHERITANCE_DEPTH {
        fail!(host, "Recursive inheritance detected in package '{name}'");
    }
    let mut lines = Vec::new();
    for parent in parents(host, class) {
        let parent_class = host.symbols.find_class(&parent);
        lines.push(linearize_at(host, &parent, parent_class.as_ref(), resolution, depth + 1)?);
    }
    let mut order = vec![host.symbols.effective_name(class).unwrap_or_else(|| class.name.clone())];
    if resolution == Resolution::C3 {
        lines.push(lines.iter().map(|line| line[0].clone()).collect());
        return merge_c3(host, order, lines);
    }
    for ancestor in lines.into_iter().flatten() {
        if !order.contains(&ancestor) {
            order.push(ancestor);
        }
    }
    Ok(order)
}

fn merge_c3(host: &mut dyn Host, mut order: Vec<Str>, mut lines: Vec<Vec<Str>>) -> Flow<Vec<Str>> {
    loop {
        lines.retain(|line| !line.is_empty());
        let heads = || lines.iter().map(|line| &line[0]);
        let Some(stuck) = heads().next_back() else { return Ok(order) };
        let Some(next) = heads().find(|head| lines.iter().all(|line| !line[1..].contains(head))).cloned() else {
            let merged: String = order.iter().map(|name| format!("\t\t{name},\n")).collect();
            let class = &order[0];
            fail!(
                host,
                "Inconsistent hierarchy during C3 merge of class '{class}'\n\tcurrent merge results [\n{merged}\t]\n\tmerging failed on '{stuck}'"
            );
        };
        lines.iter_mut().for_each(|line| line.retain(|name| *name != next));
        order.push(next);
    }
}

pub fn is_subclass(host: &mut dyn Host, class: &Class, ancestor: &Str) -> Flow<bool> {
    let ancestors = ancestors(host, class)?;
    if class.name == *ancestor {
        return Ok(true);
    }
    let effective = host.symbols.find_class(ancestor).and_then(|ancestor| host.symbols.effective_name(&ancestor));
    Ok(ancestors.contains(effective.as_ref().unwrap_or(ancestor)))
}

/// The glob of the first sub called `name` among the ancestors, after the first `skipped` of them.
fn search(host: &mut dyn Host, class: &Class, name: &Str, skipped: usize) -> Option<Glob> {
    host.symbols.note_method_name(name);
    let universal = host.symbols.universal();
    let (own, common) = (ancestors(host, class).ok()?, ancestors(host, &universal).ok()?);
    own.iter().chain(common.iter()).enumerate().skip(skipped).find_map(|(index, ancestor)| {
        let ancestor = if index == 0 { class.clone() } else { host.symbols.find_class(ancestor)? };
        host.symbols.find_entry(&ancestor, name).filter(|glob| glob.code().is_some())
    })
}

pub fn find_glob(host: &mut dyn Host, class: &Class, name: &Str) -> Option<Glob> {
    search(host, class, name, 0)
}

/// The method `name` of `class`. It may be declared and not yet defined.
pub fn find(host: &mut dyn Host, class: &Class, name: &Str) -> Option<Code> {
    if let Some(known) = class.cache().methods.get(name) {
        return known.clone();
    }
    let code = search(host, class, name, 0).and_then(|glob| glob.code());
    class.cache().methods.insert(name.clone(), code.clone());
    code
}

/// As [`find`], where the name may start with a package or with `SUPER::`.
pub fn find_qualified(host: &mut dyn Host, class: &Class, name: &Str) -> Option<Code> {
    match symbols::split_name(name) {
        (None, _) => find(host, class, name),
        (Some(package), name) if package == *"SUPER" => {
            let class = current_package(host);
            search(host, &class, &name, 1)?.code()
        }
        (Some(package), name) if let Some(length) = package.bytes().strip_suffix(b"::SUPER").map(<[u8]>::len) => {
            let class = host.symbols.find_class(&package.slice(0..length))?;
            search(host, &class, &name, 1)?.code()
        }
        (Some(package), name) => host.symbols.find_class(&package).and_then(|class| find(host, &class, &name)),
    }
}

pub fn find_or_autoload(host: &mut dyn Host, class: &Class, name: &Str) -> Flow<Option<Code>> {
    find(host, class, name).map_or_else(|| autoload(host, class, &class.name, name, 0), |code| Ok(Some(code)))
}

/// An inherited `AUTOLOAD`, told that it stands in for `name` in `package`.
fn autoload(host: &mut dyn Host, class: &Class, package: &Str, name: &Str, skipped: usize) -> Flow<Option<Code>> {
    let key = Str::from("AUTOLOAD");
    let found = if skipped == 0 {
        find(host, class, &key)
    } else {
        search(host, class, &key, skipped).and_then(|glob| glob.code())
    };
    let Some(code) = found.filter(Code::is_defined) else { return Ok(None) };
    let home = host.symbols.class(&code.label().package);
    let variable = host.symbols.entry(&home, &key).scalar();
    let mut full_name = Str::with_capacity(package.len() + name.len() + 8);
    full_name.push(package);
    full_name.push_str(if skipped == 0 { "::" } else { "::SUPER::" });
    full_name.push(name);
    scalars::set(host, &variable, taint::tainted_if(taint::is_noted(), full_name.into()))?;
    Ok(Some(code))
}

/// What to call in place of a sub that has no definition.
pub fn stand_in(host: &mut dyn Host, declared: &Code) -> Flow<Code> {
    let label = declared.label();
    if label.name == *"__ANON__" {
        fail!(host, "Undefined subroutine called");
    }
    if label.is_lexical {
        fail!(host, "Undefined subroutine &{} called", label.name);
    }
    let class = host.symbols.class(&label.package);
    if let Some(code) =
        host.symbols.find_entry(&class, &label.name).and_then(|glob| glob.code()).filter(Code::is_defined)
    {
        return Ok(code);
    }
    let was_declared = host.symbols.find_entry(&class, &label.name).is_some_and(|glob| glob.code().is_some());
    let has_own = host.symbols.find_entry(&class, &"AUTOLOAD".into()).is_some_and(|glob| glob.code().is_some());
    match autoload(host, &class, &class.name, &label.name, 0)? {
        Some(code) if has_own || was_declared => Ok(code),
        Some(_) => fail!(host, "Use of inherited AUTOLOAD for non-method {}() is no longer allowed", label.full_name()),
        None => fail!(host, "Undefined subroutine &{} called", label.full_name()),
    }
}

/// The class whose methods `invocant` has. A handle is replaced by a reference to its glob.
pub fn class_of_invocant(host: &mut dyn Host, invocant: &mut Value, method: &Str) -> Flow<Result<Class, Str>> {
    if let Some(class) = invocant.class() {
        return Ok(Ok(class));
    }
    let glob = match &*invocant {
        Value::Undef => fail!(host, "Can't call method \"{method}\" on an undefined value"),
        Value::Glob(_) => globs::held_by(invocant),
        _ if invocant.is_reference() => globs::held_by(invocant),
        _ => {
            let (name, package) = (convert::plain_text(invocant), current_package(host));
            if name.is_empty() {
                fail!(host, "Can't call method \"{method}\" without a package or object reference");
            }
            let may_be_handle = host.site().pragmas.features.contains(Features::BAREWORD_FILEHANDLES)
                || symbols::is_always_global(name.bytes())
                || name == *"DATA";
            let handle = host.symbols.find_glob(&name, &package).filter(|glob| may_be_handle && glob.io().is_some());
            let Some(handle) = handle else {
                return Ok(host.symbols.find_class(&name).ok_or(name));
            };
            Some(handle)
        }
    };
    let Some((io, glob)) = glob.and_then(|glob| Some((glob.io()?, glob))) else {
        fail!(host, "Can't call method \"{method}\" on unblessed reference");
    };
    if !invocant.is_reference() {
        *invocant = Value::GlobRef(glob);
    }
    Ok(Ok(io::class_of_handle(host, &io)))
}

/// A method that was found, and whether the same class and name would find it again.
pub struct Resolved {
    pub code: Code,
    pub cacheable_for: Option<Class>,
}

/// The sub for `$invocant->name`, where the name may start with a package or with `SUPER::`.
pub fn resolve(host: &mut dyn Host, invocant: &mut Value, name: &Str) -> Flow<Resolved> {
    let receiver = class_of_invocant(host, invocant, name)?;
    // A name with a package in it is never found in the cache.
    if let Some(code) = receiver.as_ref().ok().and_then(|class| class.cache().methods.get(name)?.clone()) {
        return Ok(Resolved { code, cacheable_for: receiver.ok() });
    }
    super::deref::define_core_sub(host, name);
    let (qualifier, method) = symbols::split_name(name);
    let (start, skipped) = match qualifier {
        None => (receiver.clone(), 0),
        Some(package) if package == *"SUPER" => (Ok(current_package(host)), 1),
        Some(package) => {
            let own = package.bytes().strip_suffix(b"::SUPER").map(|own| package.slice(0..own.len()));
            let (skipped, package) = (usize::from(own.is_some()), own.unwrap_or(package));
            (host.symbols.find_class(&package).ok_or(package), skipped)
        }
    };
    let class = start.clone().unwrap_or_else(|_| host.symbols.universal());
    ancestors(host, &class)?;
    let found = if skipped == 0 {
        find(host, &class, &method)
    } else {
        search(host, &class, &method, 1).and_then(|glob| glob.code())
    };
    if let Some(code) = found {
        return Ok(Resolved { code, cacheable_for: receiver.ok() });
    }
    if class.name == *"IO::File" && host.symbols.find_entry(&class, &"new".into()).is_none() {
        host.require(&"IO/File.pm".into())?;
        return resolve(host, invocant, name);
    }
    if class.is_anonymous.get() && invocant.is_reference() {
        fail!(host, "Can't use anonymous symbol table for method lookup");
    }
    let package = start.as_ref().err().unwrap_or(&class.name).clone();
    warn_of_missing_parents(host, &class, &method)?;
    let code = autoload(host, &class, &package, &method, skipped)?.ok_or_else(|| not_found(host, &method, start))?;
    Ok(Resolved { code, cacheable_for: None })
}

fn warn_of_missing_parents(host: &mut dyn Host, class: &Class, method: &Str) -> Flow<()> {
    for parent in ancestors(host, class)?.iter().skip(1) {
        if host.symbols.find_class(parent).is_none() {
            let name = &class.name;
            let message = format!(
                "While trying to resolve method call {name}->{method}() can not locate package \"{parent}\" yet it is mentioned in @{name}::ISA (perhaps you forgot to load \"{parent}\"?)"
            );
            warnings::warn(host, Category::Syntax, message)?;
        }
    }
    Ok(())
}

fn not_found(host: &mut dyn Host, method: &Str, class: Result<Class, Str>) -> Unwind {
    let advice =
        class.as_ref().err().map_or(String::new(), |name| format!(" (perhaps you forgot to load \"{name}\"?)"));
    let name = class.map_or_else(|name| name, |class| class.name.clone());
    errors::error(host, format_args!("Can't locate object method \"{method}\" via package \"{name}\"{advice}"))
}

/// The sub for `$invocant->method(arguments)`, and what to pass to it.
fn prepare_call(
    host: &mut dyn Host,
    invocant: &Value,
    method: &str,
    arguments: &[Value],
) -> Flow<(Code, SmallVec<[Value; 3]>)> {
    let mut all: SmallVec<_> = std::iter::once(invocant).chain(arguments).cloned().collect();
    Ok((resolve(host, &mut all[0], &method.into())?.code, all))
}

/// `$invocant->method(arguments)`
pub fn call(host: &mut dyn Host, invocant: &Value, method: &str, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let (code, all) = prepare_call(host, invocant, method, arguments)?;
    host.call(&code, &all, want)
}

/// As [`call`], in scalar context.
pub fn call_scalar(host: &mut dyn Host, invocant: &Value, method: &str, arguments: &[Value]) -> Flow<Value> {
    let (code, all) = prepare_call(host, invocant, method, arguments)?;
    host.call_scalar(&code, &all)
}

/// Whether `object` is blessed into a class that has `method`.
pub fn can(host: &mut dyn Host, object: &Value, method: &str) -> bool {
    object.class().is_some_and(|class| find(host, &class, &method.into()).is_some())
}
