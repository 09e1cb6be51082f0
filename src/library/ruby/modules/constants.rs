//! Reflection on a module's constants and class variables.

use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, is_label, methods};
use crate::value::ruby::{Module, Symbol};
use crate::value::{Table, Value};

methods! { MODULE = |ruby, module: Module, call|
    "constants" (inherits: Option<&Value>) => {
        let mut modules = searched(module, inherits);
        modules.retain(|ancestor| *ancestor == module || !ruby.core.object.descends_from(*ancestor));
        let mut names = names_in(&modules, |module| &module.constants);
        names.retain(|name| !modules.iter().any(|module| module.private_constants.borrow().contains(name)));
        names.extend(ruby.autoloads.borrow().keys().filter(|(home, _)| modules.contains(home)).map(|(_, name)| *name));
        names
    };
    "const_get" (path: Symbol, inherits: Option<&Value>) => {
        let mut value = Value::from(module);
        for name in path.name().trim_start_matches("::").split("::").map(Symbol::new) {
            let home = ruby.module(&value)?;
            value = find(ruby, home, name, inherits)?.map_or_else(|| ruby.missing_constant(home, name), Ok)?;
        }
        value
    };
    "const_defined?" (path: Symbol, inherits: Option<&Value>) => {
        let mut value = Some(Value::from(module));
        for name in path.name().trim_start_matches("::").split("::").map(Symbol::new) {
            value = if let Some(Value::Module(home)) = value { find(ruby, home, name, inherits)? } else { None };
        }
        value.is_some()
    };
    "const_set" (name: Symbol, value: &Value) => {
        check_constant_name(ruby, module, name)?;
        ruby.set_constant(module, name, value.clone()).map(|()| value)?
    };
    "const_missing" (name: Symbol) => {
        if let Some(value) = crate::library::ruby::require::preloaded_constant(ruby, name)? {
            return Ok(value);
        }
        let message = format!("uninitialized constant {}{}", ruby.qualified(module, name), unsupported(name));
        Err::<(), _>(ruby.name_error(message, call.receiver, name))?
    };
    "remove_const" (name: Symbol) => {
        check_constant_name(ruby, module, name)?;
        let value = required(ruby, module, name)?;
        ruby.check_frozen(call.receiver)?;
        module.constants.borrow_mut().remove(&name);
        ruby.constant_epoch.update(|epoch| epoch + 1);
        value
    };
    "private_constant" (names: &[Value]) => for name in names {
        let name = ruby.name(name)?;
        required(ruby, module, name)?;
        module.private_constants.borrow_mut().push(name);
        ruby.constant_epoch.update(|epoch| epoch + 1);
    };
    "public_constant" (names: &[Value]) => for name in names {
        let name = ruby.name(name)?;
        module.private_constants.borrow_mut().retain(|other| *other != name);
    };
    "autoload" (name: Symbol, feature: &Value) => if module.constants.borrow().get(&name).is_none() {
        ruby.autoloads.borrow_mut().insert((module, name), feature.clone());
    };
    "autoload?" (name: Symbol) => ruby.autoloads.borrow().get(&(module, name)).cloned();
    "class_variables" (inherits: Option<&Value>) => {
        names_in(&searched(module, inherits), |module| &module.class_variables)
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

/// What to add to the message, for a constant that CRuby has.
fn unsupported(name: Symbol) -> String {
    let feature = match name.name() {
        "Ractor" => "Ractors",
        whole @ ("ObjectSpace" | "TracePoint" | "RubyVM") => whole,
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

fn check_constant_name(ruby: &mut Ruby, module: Module, name: Symbol) -> Flow<()> {
    let text = name.name();
    if is_label(text) && text.starts_with(char::is_uppercase) && !text.ends_with(['?', '!']) {
        return Ok(());
    }
    Err(ruby.name_error(format!("wrong constant name {name}"), &module.into(), name))
}

fn find(ruby: &mut Ruby, module: Module, name: Symbol, inherits: Option<&Value>) -> Flow<Option<Value>> {
    check_constant_name(ruby, module, name)?;
    if !inherits.is_none_or(Value::is_truthy) {
        return ruby.own_constant(module, name);
    }
    let nesting = ruby.context_inside(module, ruby.top_context).nesting;
    ruby.lexical_constant(nesting, name)
}

fn required(ruby: &mut Ruby, module: Module, name: Symbol) -> Flow<Value> {
    let message = format!("constant {}::{name} not defined", ruby.module_name(module));
    ruby.own_constant(module, name)?.ok_or_else(|| ruby.name_error(message, &module.into(), name))
}

fn variable_name(ruby: &mut Ruby, module: Module, name: &Value) -> Flow<Symbol> {
    super::checked_name(ruby, &module.into(), name, "@@", "a class variable")
}
