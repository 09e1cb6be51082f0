//! Reflection on a module's constants and class variables.

use crate::library::ruby::require::CORE_PREFIX;
use crate::runtime::Flow;
use crate::runtime::ruby::{Outcome, Ruby, characters, constant_homes, is_label, methods, raise};
use crate::value::ruby::{ConstantNotes, Module, Symbol, sym};
use crate::value::{Table, Value};

methods! { MODULE = |ruby, module: Module, call|
    "constants" (inherits: Option<&Value>) => {
        let mut modules = searched(module, inherits);
        modules.retain(|ancestor| *ancestor == module || module == ruby.core.object || !ruby.core.object.descends_from(*ancestor));
        let (mut names, mut seen) = (Vec::new(), hashbrown::HashSet::new());
        for home in modules {
            let mut own = names_in(&[home], |module| &module.constants);
            own.extend(ruby.autoloads.borrow().keys().filter(|(other, _)| *other == home).map(|(_, name)| *name));
            names.extend(own.into_iter().filter(|name| seen.insert(*name) && !home.is_private_constant(*name)));
        }
        names.retain(|name| module != ruby.core.object || name.name() != "Perlite");
        names
    };
    "const_get" (path: &Value, inherits: Option<&Value>) => {
        let (homes, name) = resolve(ruby, module, path, inherits, Missing::Raises)?;
        constant_in(ruby, &homes, name)?
    };
    "const_defined?" (path: &Value, inherits: Option<&Value>) => {
        let (homes, name) = resolve(ruby, module, path, inherits, Missing::Allowed)?;
        ruby.constant_owner(&homes, name)?.is_some()
    };
    "const_source_location" (path: &Value, inherits: Option<&Value>) => {
        let (homes, name) = resolve(ruby, module, path, inherits, Missing::Raises)?;
        ruby.constant_owner(&homes, name)?.map(|owner| match owner.constant_notes.borrow().get(&name).and_then(|it| it.place.clone()) {
            Some((file, line)) => (characters::utf8(file.bytes()), line).into_value(),
            None => Vec::<Value>::new().into_value(),
        })
    };
    "const_set" (name: Symbol, value: &Value) => {
        check_constant_name(ruby, module, name)?;
        ruby.set_constant(module, name, value.clone()).map(|()| value)?
    };
    "const_missing" (name: Symbol) => {
        let message = format!("uninitialized constant {}{}", ruby.qualified(module, name), unsupported(name));
        Err::<(), _>(ruby.name_error(message, call.receiver, name))?
    };
    "private_constant" (names: &[Value]) => annotate(ruby, module, names, |notes| notes.is_private = true)?;
    "public_constant" (names: &[Value]) => annotate(ruby, module, names, |notes| notes.is_private = false)?;
    "deprecate_constant" (names: &[Value]) => annotate(ruby, module, names, |notes| notes.is_deprecated = true)?;
    "autoload" (name: Symbol, feature: &Value) => autoload(ruby, module, name, feature)?;
    "autoload?" (name: Symbol, inherits: Option<&Value>) => match ruby.constant_owner(&searched(module, inherits), name)? {
        Some(owner) => ruby.awaited_feature(owner, name)?,
        None => None,
    };
    "class_variables" (inherits: Option<&Value>) => {
        let mut modules = searched(module, inherits);
        if let (Some(attached), true) = (module.attached().and_then(Value::as_module), modules.len() > 1) {
            modules.extend(attached.ancestors());
        }
        names_in(&modules, |module| &module.class_variables)
    };
    "class_variable_get" (name: &Value) => {
        variable_name(ruby, module, name).and_then(|name| ruby.class_variable(module, name))?
    };
    "class_variable_defined?" (name: &Value) => {
        variable_name(ruby, module, name).map(|name| ruby.class_variable_owner(module, name).is_some())?
    };
    "class_variable_set" (name: &Value, value: &Value) => variable_name(ruby, module, name)
        .and_then(|name| ruby.set_class_variable(module, name, value.clone()))
        .map(|()| value)?;
    "remove_class_variable" (name: &Value) => {
        let name = variable_name(ruby, module, name)?;
        ruby.check_frozen(call.receiver)?;
        let removed = module.class_variables.borrow_mut().remove(&name);
        let message = format!("class variable {name} not defined for {}", ruby.module_name(module));
        removed.ok_or_else(|| ruby.name_error(message, call.receiver, name))?
    };
}

methods! { PRIVATE = |ruby, module: Module, call|
    "remove_const" (name: Symbol) => {
        if !is_constant_name(name.name()) {
            return Err(ruby.name_error(format!("'{name}' is not allowed as a constant name"), call.receiver, name));
        }
        ruby.check_frozen(call.receiver)?;
        require_own(ruby, module, name)?;
        ruby.warn_if_deprecated(module, name)?;
        ruby.constant_epoch.update(|epoch| epoch + 1);
        ruby.autoloads.borrow_mut().remove(&(module, name));
        module.constant_notes.borrow_mut().remove(&name);
        module.constants.borrow_mut().remove(&name)
    };
}

/// What becomes of a path when a module in the middle of it is not there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Missing {
    Raises,
    Allowed,
}

/// Follows a path such as `A::B::C` up to its last name, and gives that and the modules to look for it in.
fn resolve(
    ruby: &mut Ruby,
    mut module: Module,
    path: &Value,
    inherits: Option<&Value>,
    missing: Missing,
) -> Flow<(Vec<Module>, Symbol)> {
    let whole = ruby.name(path)?;
    let mut names: Vec<&str> =
        if path.spelling().is_some() { vec![whole.name()] } else { whole.name().split("::").collect() };
    if let ["", _, ..] = names[..] {
        names.remove(0);
        module = ruby.core.object;
    }
    if !names.iter().all(|name| is_constant_name(name)) {
        return Err(ruby.name_error(format!("wrong constant name {whole}"), &module.into(), whole));
    }
    let inherits = inherits.is_none_or(Value::is_truthy);
    let mut homes = if inherits { constant_homes(module) } else { vec![module] };
    if inherits && !module.is_class() {
        homes.extend(constant_homes(ruby.core.object));
    }
    let last = Symbol::new(names.pop().unwrap_or_default());
    for name in names.into_iter().map(Symbol::new) {
        if missing == Missing::Allowed && ruby.constant_owner(&homes, name)?.is_none() {
            return Ok((Vec::new(), last));
        }
        let Some(inner) = constant_in(ruby, &homes, name)?.as_module().inspect(|inner| ruby.pin(*inner)) else {
            raise!(ruby, Type, "{name} does not refer to class/module")
        };
        homes = if inherits { ruby.scoped_homes(inner) } else { vec![inner] };
    }
    Ok((homes, last))
}

/// The first of `homes` is the module that was asked.
fn constant_in(ruby: &mut Ruby, homes: &[Module], name: Symbol) -> Flow<Value> {
    ruby.first_constant(homes, name)?.map_or_else(|| ruby.missing_constant(homes[0], name), |(_, value)| Ok(value))
}

fn annotate(ruby: &mut Ruby, module: Module, names: &[Value], change: fn(&mut ConstantNotes)) -> Flow<Module> {
    ruby.check_frozen_module(module)?;
    for name in names {
        let name = ruby.name(name)?;
        require_own(ruby, module, name)?;
        change(module.constant_notes.borrow_mut().entry(name).or_default());
        ruby.constant_epoch.update(|epoch| epoch + 1);
    }
    Ok(module)
}

pub fn autoload(ruby: &mut Ruby, module: Module, name: Symbol, feature: &Value) -> Flow<()> {
    let feature = crate::library::ruby::paths::text(ruby, feature)?;
    if !is_constant_name(name.name()) {
        return Err(ruby.name_error(format!("autoload must be constant name: {name}"), &module.into(), name));
    }
    if feature.is_empty() {
        raise!(ruby, Argument, "empty file name");
    }
    ruby.check_frozen_module(module)?;
    // A core class that is loaded late counts as defined.
    let is_core = |feature: &Value| matches!(feature, Value::Text(name) if name.content().bytes().starts_with(CORE_PREFIX.as_bytes()));
    if module.constants.borrow().get(&name).is_some()
        || ruby.autoloads.borrow().get(&(module, name)).is_some_and(is_core)
    {
        return Ok(());
    }
    ruby.pin(module);
    ruby.autoloads.borrow_mut().insert((module, name), characters::utf8(feature.bytes()).into_value().frozen());
    ruby.note_place_of_constant(module, name);
    ruby.constant_epoch.update(|epoch| epoch + 1);
    ruby.send(&module.into(), sym!("const_added"), &[name.into()]).map(drop)
}

/// What to add to the message, for a constant that CRuby has.
fn unsupported(name: Symbol) -> String {
    let feature = match name.name() {
        "Ractor" => "Ractors",
        "TracePoint" => "TracePoint",
        _ => return String::new(),
    };
    format!(" (perlite does not support {feature})")
}

pub(super) fn searched(module: Module, inherits: Option<&Value>) -> Vec<Module> {
    if inherits.is_none_or(Value::is_truthy) { module.ancestors() } else { vec![module] }
}

fn names_in(modules: &[Module], table: fn(&Module) -> &std::cell::RefCell<Table<Symbol>>) -> Vec<Symbol> {
    let mut seen = hashbrown::HashSet::new();
    let names =
        modules.iter().flat_map(|module| table(module).borrow().iter().map(|(name, _)| *name).collect::<Vec<_>>());
    names.filter(|name| seen.insert(*name)).collect()
}

pub(super) fn is_constant_name(name: &str) -> bool {
    let is_capital = |first: char| first.is_uppercase() || first.is_alphabetic() && !first.to_lowercase().eq([first]);
    is_label(name) && name.starts_with(is_capital) && !name.ends_with(['?', '!'])
}

fn check_constant_name(ruby: &mut Ruby, module: Module, name: Symbol) -> Flow<()> {
    if is_constant_name(name.name()) {
        return Ok(());
    }
    Err(ruby.name_error(format!("wrong constant name {name}"), &module.into(), name))
}

fn require_own(ruby: &mut Ruby, module: Module, name: Symbol) -> Flow<()> {
    if module.constants.borrow().get(&name).is_some() || ruby.autoloads.borrow().contains_key(&(module, name)) {
        return Ok(());
    }
    Err(ruby.name_error(format!("constant {}::{name} not defined", ruby.module_name(module)), &module.into(), name))
}

fn variable_name(ruby: &mut Ruby, module: Module, name: &Value) -> Flow<Symbol> {
    super::checked_name(ruby, &module.into(), name, "@@", "a class variable")
}
