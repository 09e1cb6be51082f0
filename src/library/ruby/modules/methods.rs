//! Defining, hiding and listing a module's methods.

use super::constants::searched;
use crate::library::ruby::procs::{self, Unbound};
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Closure, Outcome, Ruby, is_label, methods, raise};
use crate::value::Value;
use crate::value::ruby::Visibility::{self, Private, Protected, Public};
use crate::value::ruby::{Attribute, Context, DefaultVisibility, FieldCache, Method, MethodBody, Module, Symbol, sym};
use std::rc::Rc;

type Inherits<'a> = Option<&'a Value>;

methods! { MODULE = |ruby, module: Module, call|
    "attr_reader" (names: &[Value]) => define_attributes(ruby, module, names, &[""])?;
    "attr" (names: &[Value]) => match names {
        [_, is_writable @ (Value::True | Value::False)] => {
            ruby.send(&ruby.core.support.into(), sym!("deprecated"), &["optional boolean argument is obsoleted".into_value()])?;
            define_attributes(ruby, module, &names[..1], if is_writable.is_truthy() { &["", "="] } else { &[""] })?
        }
        _ => define_attributes(ruby, module, names, &[""])?,
    };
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
        match module.find_refined_method(name, ruby.host.context_of_caller().using) {
            Some(method) => procs::unbound_in(ruby, module, method, name),
            None => return Err(ruby.undefined_method(module, name)),
        }
    };
    "undefined_instance_methods" () => {
        let is_undefined = |(name, method): (&Symbol, &&Method)| matches!(method.body, MethodBody::Undefined).then_some(*name);
        module.methods.borrow().iter().filter_map(is_undefined).collect::<Vec<_>>()
    };
    "instance_methods" (inherits: Inherits) => list(ruby, module, inherits, &[Public, Protected]);
    "public_instance_methods" (inherits: Inherits) => list(ruby, module, inherits, &[Public]);
    "protected_instance_methods" (inherits: Inherits) => list(ruby, module, inherits, &[Protected]);
    "private_instance_methods" (inherits: Inherits) => list(ruby, module, inherits, &[Private]);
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

methods! { MAIN = |ruby, main: &Value, call|
    "public" (names: &[Value]) => restrict(ruby, ruby.core.object, call, DefaultVisibility::Is(Public))?;
    "private" (names: &[Value]) => restrict(ruby, ruby.core.object, call, DefaultVisibility::Is(Private))?;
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
    let location = ruby.host.running_place().map(|place| (place.file, place.line));
    let attribute = Rc::new(Attribute { field: FieldCache::new(field), location });
    let body = if name.name().ends_with('=') { MethodBody::Writer(attribute) } else { MethodBody::Reader(attribute) };
    let context = ruby.host.context_of_caller();
    ruby.define_in(module, ruby.new_method(module, name, body, context), context)
}

fn define_method(ruby: &mut Ruby, module: Module, name: Symbol, body: &Value) -> Flow<()> {
    let body = ruby.proc_of(body)?;
    let method =
        match (body.payload::<Closure>(), procs::stand_in(&body).as_ref().unwrap_or(&body).payload::<Unbound>()) {
            (Some(closure), _) => ruby.new_method(module, name, MethodBody::Proc(body.clone()), closure.context),
            (_, Some(Unbound { method: Method { owner, .. }, .. }))
                if owner.is_class() && !module.descends_from(*owner) =>
            {
                match owner.attached() {
                    Some(_) => raise!(ruby, Type, "can't bind singleton method to a different class"),
                    None => raise!(ruby, Type, "bind argument must be a subclass of {}", ruby.module_name(*owner)),
                }
            }
            (_, Some(Unbound { method, .. })) => {
                Method { order: method.order, ..ruby.new_method(module, name, method.body.clone(), method.context) }
            }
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
    ruby.check_frozen_module(module)?;
    let method = ruby.existing_method(module, old)?;
    let context = ruby.context(Context { alias: Some(new), ..*method.context });
    let visibility = match ruby.new_method(module, new, MethodBody::Undefined, context).visibility {
        Public => method.visibility,
        forced => forced,
    };
    ruby.define(module, new, Method { context, visibility, owner: module, ..method.clone() })
}

pub fn undefine(ruby: &mut Ruby, module: Module, names: &[Value]) -> Flow<()> {
    names.iter().try_for_each(|name| {
        let name = ruby.name(name)?;
        ruby.check_frozen_module(module)?;
        warn_if_essential(ruby, "undefining", name)?;
        ruby.existing_method(module, name)?;
        ruby.define(module, name, ruby.new_method(module, name, MethodBody::Undefined, ruby.top_context))
    })
}

fn warn_if_essential(ruby: &mut Ruby, deed: &str, name: Symbol) -> Flow<()> {
    match name.name() {
        "object_id" | "__id__" | "__send__" | "initialize" => {
            ruby.warn(&format!("{deed} '{name}' may cause serious problems"))
        }
        _ => Ok(()),
    }
}

fn remove(ruby: &mut Ruby, module: Module, name: &Value) -> Flow<()> {
    let name = ruby.name(name)?;
    ruby.prepare_change(module, name)?;
    warn_if_essential(ruby, "removing", name)?;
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
            let context = *ruby.host.context_of_caller();
            ruby.host.set_context(Context { visibility: Some(wanted), ..context });
            return Ok(Value::Undef);
        }
        [Value::ArrayRef(names)] => (names.to_vec(), names.clone().into()),
        [name] => (vec![name.clone()], name.clone()),
        names => (names.to_vec(), names.to_vec().into_value()),
    };
    for name in &names {
        let name = ruby.name(name)?;
        let own = module.methods.borrow().get(&name).copied();
        let is_own = own.is_some_and(|own| !matches!(own.body, MethodBody::Inherited(_)));
        let method = own.filter(|_| is_own).map_or_else(|| ruby.existing_method(module, name), Ok)?;
        ruby.prepare_change(module, name)?;
        match wanted {
            DefaultVisibility::Is(visibility) if visibility == method.visibility => {}
            DefaultVisibility::Is(visibility) if is_own => {
                ruby.put_method(module, name, Method { visibility, ..method.clone() })
            }
            DefaultVisibility::Is(visibility) => reexport(ruby, module, name, visibility)?,
            DefaultVisibility::ModuleFunction => ruby.define_module_function(module, name, method.clone())?,
        }
    }
    Ok(result)
}

/// Gives an inherited method another visibility, whatever it may be redefined as.
fn reexport(ruby: &mut Ruby, module: Module, name: Symbol, visibility: Visibility) -> Flow<()> {
    let reserve = if module.is_class() { None } else { ruby.core.object.find_method(name) };
    let entry = ruby.new_method(module, name, MethodBody::Inherited(reserve), ruby.top_context);
    ruby.define(module, name, Method { visibility, ..entry })
}

fn visibility(module: Module, name: Symbol, inherits: Inherits) -> Option<Visibility> {
    let method = searched(module, inherits).iter().find_map(|module| module.methods.borrow().get(&name).copied())?;
    (!matches!(method.body, MethodBody::Undefined)).then_some(method.visibility)
}

/// Those of each ancestor are in the order of their definition.
fn list(ruby: &Ruby, module: Module, inherits: Inherits, wanted: &[Visibility]) -> Vec<Symbol> {
    let (mut seen, mut names) = (hashbrown::HashSet::new(), Vec::new());
    for ancestor in searched(module, inherits) {
        let mut own: Vec<_> = ancestor.methods.borrow().iter().map(|(name, method)| (*name, *method)).collect();
        own.sort_by_key(|(name, method)| (method.order, *name != method.name, name.name()));
        own.retain(|(name, method)| {
            seen.insert(*name) && !matches!(method.body, MethodBody::Undefined) && !is_internal(ruby, *name, method)
        });
        names.extend(own.iter().filter(|(_, method)| wanted.contains(&method.visibility)).map(|(name, _)| *name));
    }
    names
}

/// Whether it is one of the library's own helpers.
fn is_internal(ruby: &Ruby, name: Symbol, method: &Method) -> bool {
    name.name().starts_with("__") && !name.name().ends_with("__") && procs::is_built_in(ruby, method)
}
