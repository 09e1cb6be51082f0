//! `Module` and `Class`: making them, and their ancestors.

pub mod constants;
pub mod methods;
pub mod refinements;

use super::objects;
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Mixing, Ruby, is_label, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Context, Definee, Encoded, Method, Module, ModuleKind, Symbol, Text, sym};
use std::rc::Rc;

methods! { MODULE = |ruby, module: Module, call|
    "name" () => module.name.borrow().as_deref().map(|name| ruby.intern(Text::holding(Encoded::of_name(name))));
    "to_s inspect" () => Encoded::of_name(&ruby.module_name(module));
    "set_temporary_name" (name: &Value) => set_temporary_name(ruby, module, name).map(|()| module)?;
    "==" (other: &Value) => call.receiver.is_same(other);
    "===" (object: &Value) => ruby.is_a(object, module);
    "ancestors" () => module.ancestors();
    "singleton_class?" () => module.attached().is_some();
    "<=" (other: &Value) => match other.as_module() {
        Some(other) if module.descends_from(other) => Some(true),
        Some(other) => other.descends_from(module).then_some(false),
        _ => raise!(ruby, Type, "compared with non class/module"),
    };
    "class_eval module_eval" (source: &[Value]) => objects::run_as(ruby, call, Definee::Module(module), source)?;
    "class_exec module_exec" (arguments: &[Value]) => objects::execute(ruby, call, Definee::Module(module))?;
}

methods! { PRIVATE = |ruby, module: Module, call|
    "append_features" (host: Module) => mix_in(ruby, host, module, Mixing::Include)?;
    "prepend_features" (host: Module) => mix_in(ruby, host, module, Mixing::Prepend)?;
    "extend_object" (object: &Value) => {
        // These three are frozen, but extending one changes only its class.
        if !matches!(object, Value::Undef | Value::True | Value::False) {
            ruby.check_frozen(object)?;
        }
        if ruby.extend_without_singleton(object, module).is_none() {
            ruby.singleton_class(object).and_then(|singleton| mix_in(ruby, singleton, module, Mixing::Include))?;
        }
        object
    };
    "included extended prepended" (subject: &Value) => ();
    "const_added method_added method_removed method_undefined" (name: &Value) => ();
}

methods! { CLASS_HOOKS = |ruby, class: Module, call|
    "inherited" (subclass: &Value) => ();
}

methods! { CLASS = |ruby, class: Module, call|
    "allocate" () => ruby.allocate(class)?;
    "superclass" () => class.superclass;
    "subclasses" () => {
        let is_child = |other: &Module| other.superclass == Some(class) && matches!(other.kind, ModuleKind::Class);
        class.dependents.borrow().iter().rev().copied().filter(is_child).collect::<Vec<_>>()
    };
    "attached_object" () => match class.attached() {
        Some(object) => object,
        None => raise!(ruby, Type, "'{}' is not a singleton class", ruby.module_name(class)),
    };
}

methods! { MAKERS = |ruby, maker: Module, call|
    "nesting" () => ruby.host.context_of_caller().nesting.to_vec();
    "new" (arguments: &[Value]) => {
        if maker == ruby.core.class {
            return new_class(ruby, call);
        }
        let (module, value) = ruby.new_anonymous(None);
        ruby.hold(module, maker);
        module.object().class.set(maker);
        ruby.send_call(sym!("initialize"), &Call { receiver: &value, ..*call }).map(|_| value)?
    };
}

fn set_temporary_name(ruby: &mut Ruby, module: Module, name: &Value) -> Flow<()> {
    if module.has_lasting_name.get() {
        raise!(ruby, Runtime, "can't change permanent name");
    }
    let name = if name.is_nil() { None } else { Some(ruby.text(name)?.lossy()) };
    match name.as_deref() {
        Some("") => raise!(ruby, Argument, "empty class/module name"),
        Some(path) if path.trim_start_matches("::").split("::").all(constants::is_constant_name) => {
            raise!(ruby, Argument, "the temporary name must not be a constant path to avoid confusion")
        }
        _ => module.name.replace(name),
    };
    Ok(())
}

fn new_class(ruby: &mut Ruby, call: &Call) -> Flow<Value> {
    let parent = call.arguments.first().cloned().unwrap_or(ruby.core.object.into());
    let (class, value) = ruby.superclass(&parent).map(|parent| ruby.new_anonymous(Some(parent)))?;
    ruby.send(&parent, sym!("inherited"), std::slice::from_ref(&value))?;
    if call.has_block() {
        objects::run_as(ruby, &Call::on(&value, &[]).with_block(call.block), Definee::Module(class), &[])?;
    }
    Ok(value)
}

fn mix_in(ruby: &mut Ruby, host: Module, mixin: Module, mixing: Mixing) -> Flow<Module> {
    if mixin.descends_from(host) {
        raise!(ruby, Argument, "cyclic {} detected", if mixing == Mixing::Prepend { "prepend" } else { "include" });
    }
    ruby.check_frozen_module(host)?;
    if mixing == Mixing::Prepend {
        let names: Vec<Symbol> = mixin.methods.borrow().keys().copied().collect();
        names.into_iter().try_for_each(|name| ruby.prepare_change(host, name))?;
    }
    ruby.mix_in(host, mixin, mixing);
    Ok(mixin)
}

pub(super) fn copy(ruby: &mut Ruby, original: Module) -> Flow<Value> {
    if original.attached().is_some() {
        raise!(ruby, Type, "can't copy singleton class");
    }
    if original == ruby.core.basic_object {
        raise!(ruby, Type, "can't copy the root class");
    }
    let (copy, value) = ruby.new_anonymous(original.superclass);
    original.layout.get().inspect(|layout| _ = copy.layout.set(Rc::clone(layout)));
    copy.storage.set(original.storage.get());
    copy_contents(ruby, original, copy);
    if let Some(singleton) = ruby.existing_singleton(&original.into()) {
        let own = ruby.singleton_class(&copy.into())?;
        copy_contents(ruby, singleton, own);
    }
    Ok(value)
}

pub(super) fn copy_contents(ruby: &Ruby, original: Module, copy: Module) {
    let (ancestors, own) =
        (original.own_ancestors.borrow().clone(), |module| if module == original { copy } else { module });
    for mixin in ancestors.iter().filter(|mixin| **mixin != original) {
        mixin.dependents.borrow_mut().push(copy);
        ruby.hold(copy, *mixin);
    }
    copy.own_ancestors.replace(ancestors.into_iter().map(own).collect());
    for (name, method) in original.methods.borrow().iter() {
        let written_in = method.context;
        let context = Context {
            method: written_in.method.map(|(owner, name)| (own(owner), name)),
            nesting: ruby.module_list(&written_in.nesting.iter().copied().map(own).collect::<Vec<_>>()),
            definee: if let Definee::Module(module) = written_in.definee {
                Definee::Module(own(module))
            } else {
                written_in.definee
            },
            ..*written_in
        };
        ruby.put_method(
            copy,
            *name,
            Method { owner: own(method.owner), context: ruby.context(context), ..(*method).clone() },
        );
    }
    for (from, to) in [(&original.constants, &copy.constants), (&original.class_variables, &copy.class_variables)] {
        from.borrow().iter().for_each(|(name, value)| to.borrow_mut().insert(name, value.clone()));
    }
    copy.constant_notes.replace(original.constant_notes.borrow().clone());
    let of_original = |((home, name), feature): (&(Module, Symbol), &Value)| {
        (*home == original).then(|| ((copy, *name), feature.clone()))
    };
    let autoloads: Vec<_> = ruby.autoloads.borrow().iter().filter_map(of_original).collect();
    if !autoloads.is_empty() {
        ruby.pin(copy);
    }
    ruby.autoloads.borrow_mut().extend(autoloads);
    copy.invalidate();
}

/// The name of a variable, which must start with `sigil`.
pub(super) fn checked_name(ruby: &mut Ruby, object: &Value, name: &Value, sigil: &str, kind: &str) -> Flow<Symbol> {
    let name = ruby.name(name)?;
    if !name.name().strip_prefix(sigil).is_some_and(|rest| is_label(rest) && !rest.ends_with(['?', '!'])) {
        return Err(ruby.name_error(format!("'{name}' is not allowed as {kind} name"), object, name));
    }
    Ok(name)
}
