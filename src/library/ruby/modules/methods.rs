//! Defining, hiding and listing a module's methods.

use super::constants::searched;
use crate::library::ruby::procs::{self, Unbound};
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Closure, Outcome, Ruby, is_label, methods, raise};
use crate::value::Value;
use crate::value::ruby::Visibility::{self, Private, Protected, Public};
use crate::value::ruby::{DefaultVisibility, FieldCache, Method, MethodBody, Module, Symbol};

type Inherits<'a> = Option<&'a Value>;

methods! { MODULE = |ruby, module: Module, call|
    "attr_reader attr" (names: &[Value]) => define_attributes(ruby, module, names, &[""])?;
    "attr_writer" (names: &[Value]) => define_attributes(ruby, module, names, &["="])?;
    "attr_accessor" (names: &[Value]) => define_attributes(ruby, module, names, &["", "="])?;
    "define_method" (name: Symbol, body: Option<&Value>) => match body {
        None if !call.has_block() => raise!(ruby, Argument, "tried to create Proc object without a block"),
        _ => define_method(ruby, module, name, body.unwrap_or(call.block)).map(|()| name)?,
    };
    "alias_method" (new: Symbol, old: Symbol) => alias(ruby, module, new, old).map(|()| new)?;
    "undef_method" (names: &[Value]) => undefine(ruby, module, names).map(|()| module)?;
    "remove_method" (names: &[Value]) => names.iter().try_for_each(|name| remove(ruby, module, name)).map(|()| module)?;
    "instance_method" (name: Symbol) => {
        ruby.existing_method(module, name).map(|method| procs::unbound(ruby, method, name))?
    };
    "instance_methods" (inherits: Inherits) => list(module, inherits, &[Public, Protected]);
    "public_instance_methods" (inherits: Inherits) => list(module, inherits, &[Public]);
    "protected_instance_methods" (inherits: Inherits) => list(module, inherits, &[Protected]);
    "private_instance_methods" (inherits: Inherits) => list(module, inherits, &[Private]);
    "method_defined?" (name: Symbol, inherits: Inherits) => {
        visibility(module, name, inherits).is_some_and(|found| found != Private)
    };
    "public_method_defined?" (name: Symbol, inherits: Inherits) => visibility(module, name, inherits) == Some(Public);
    "protected_method_defined?" (name: Symbol, inherits: Inherits) => {
        visibility(module, name, inherits) == Some(Protected)
    };
    "private_method_defined?" (name: Symbol, inherits: Inherits) => visibility(module, name, inherits) == Some(Private);
}

methods! { PRIVATE = |ruby, module: Module, call|
    "public" (names: &[Value]) => restrict(ruby, module, call, DefaultVisibility::Is(Public))?;
    "protected" (names: &[Value]) => restrict(ruby, module, call, DefaultVisibility::Is(Protected))?;
    "private" (names: &[Value]) => restrict(ruby, module, call, DefaultVisibility::Is(Private))?;
    "ruby2_keywords" (names: &[Value]) => for name in names {
        let name = ruby.name(name)?;
        let method = ruby.existing_method(module, name)?;
        if module.methods.borrow().contains_key(&name) {
            procs::describe_method(ruby, method).and_then(|code| procs::forward_keywords(ruby, code, name.name(), "method"))?
        } else {
            ruby.warn(&format!("Skipping set of ruby2_keywords flag for {name} (can only set in method defining module)"))?
        }
    };
    "module_function" (names: &[Value]) => restrict(ruby, module, call, DefaultVisibility::ModuleFunction)?;
}

fn define_attributes(ruby: &mut Ruby, module: Module, names: &[Value], suffixes: &[&str]) -> Flow<Vec<Symbol>> {
    let mut defined = Vec::new();
    for name in names {
        let name = ruby.name(name)?;
        if !is_label(name.name()) || name.name().ends_with(['?', '!']) {
            return Err(ruby.name_error(format!("invalid attribute name '{name}'"), &module.into(), name));
        }
        for method in suffixes.iter().map(|suffix| Symbol::new(&format!("{name}{suffix}"))) {
            define_attribute(ruby, module, method, Symbol::new(&format!("@{name}")))?;
            defined.push(method);
        }
    }
    Ok(defined)
}

/// A name that ends in `=` writes the field, and any other reads it.
pub fn define_attribute(ruby: &mut Ruby, module: Module, name: Symbol, field: Symbol) -> Flow<()> {
    let cache = ruby.arena.keep(FieldCache::new(field));
    let body = if name.name().ends_with('=') { MethodBody::Writer(cache) } else { MethodBody::Reader(cache) };
    let context = ruby.host.context_of_caller();
    ruby.define_in(module, ruby.new_method(module, name, body, context), context)
}

fn define_method(ruby: &mut Ruby, module: Module, name: Symbol, body: &Value) -> Flow<()> {
    let body = ruby.proc_of(body)?;
    let method =
        match (body.payload::<Closure>(), procs::stand_in(&body).as_ref().unwrap_or(&body).payload::<Unbound>()) {
            (Some(closure), _) => ruby.new_method(module, name, MethodBody::Proc(body.clone()), closure.context),
            (_, Some(unbound)) => ruby.new_method(module, name, unbound.method.body.clone(), unbound.method.context),
            _ => raise!(
                ruby,
                Type,
                "wrong argument type {} (expected Proc/Method/UnboundMethod)",
                ruby.class_name(&body)
            ),
        };
    let context = ruby.host.context_of_caller();
    ruby.define_in(module, method, context)
}

pub fn alias(ruby: &mut Ruby, module: Module, new: Symbol, old: Symbol) -> Flow<()> {
    let method = ruby.existing_method(module, old)?;
    ruby.define(module, new, method.clone())
}

pub fn undefine(ruby: &mut Ruby, module: Module, names: &[Value]) -> Flow<()> {
    names.iter().try_for_each(|name| {
        let name = ruby.name(name)?;
        ruby.existing_method(module, name)?;
        ruby.define(module, name, ruby.new_method(module, name, MethodBody::Undefined, ruby.top_context))
    })
}

fn remove(ruby: &mut Ruby, module: Module, name: &Value) -> Flow<()> {
    let name = ruby.name(name)?;
    ruby.prepare_change(module, name)?;
    if module.methods.borrow_mut().remove(&name).is_none() {
        let message = format!("method '{name}' not defined in {}", ruby.module_name(module));
        return Err(ruby.name_error(message, &module.into(), name));
    }
    module.invalidate();
    ruby.announce(module, "method_removed", name)
}

/// `private` and its like: of the methods named, or else of those that follow.
fn restrict(ruby: &mut Ruby, module: Module, call: &Call, wanted: DefaultVisibility) -> Flow<Value> {
    let (names, result) = match call.arguments {
        [] => {
            module.default_visibility.set(wanted);
            return Ok(Value::Undef);
        }
        [Value::ArrayRef(names)] => (names.to_vec(), names.clone().into()),
        [name] => (vec![name.clone()], name.clone()),
        names => (names.to_vec(), names.to_vec().into_value()),
    };
    for name in &names {
        let name = ruby.name(name)?;
        let own = module.methods.borrow().get(&name).copied();
        let method = own.map_or_else(|| ruby.existing_method(module, name), Ok)?.clone();
        ruby.prepare_change(module, name)?;
        match wanted {
            DefaultVisibility::Is(visibility) => ruby.put_method(module, name, Method { visibility, ..method }),
            DefaultVisibility::ModuleFunction => ruby.define_module_function(module, name, method)?,
        }
    }
    Ok(result)
}

fn visibility(module: Module, name: Symbol, inherits: Inherits) -> Option<Visibility> {
    let method = searched(module, inherits).iter().find_map(|module| module.methods.borrow().get(&name).copied())?;
    (!matches!(method.body, MethodBody::Undefined)).then_some(method.visibility)
}

/// Those of each ancestor are in the order of their definition.
fn list(module: Module, inherits: Inherits, wanted: &[Visibility]) -> Vec<Symbol> {
    let (mut seen, mut names) = (hashbrown::HashSet::new(), Vec::new());
    for ancestor in searched(module, inherits) {
        let mut own: Vec<_> = ancestor.methods.borrow().iter().map(|(name, method)| (*name, *method)).collect();
        own.sort_by_key(|(name, method)| (method.order, *name != method.name, name.name()));
        own.retain(|(name, method)| seen.insert(*name) && !matches!(method.body, MethodBody::Undefined));
        names.extend(own.iter().filter(|(_, method)| wanted.contains(&method.visibility)).map(|(name, _)| *name));
    }
    names
}
