//! The functions of `Perlite` that let the library's Ruby look into objects, methods and the interpreter.

use super::{procs, regexps, require};
use crate::runtime::ruby::methods;
use crate::runtime::ruby::{Origin, Script, SpecialVariable};
use crate::value::Str;
use crate::value::Value;
use crate::value::ruby::Encoded;
use crate::value::ruby::{Map, Module, ModuleKind, Symbol, WeakValue};

methods! { SUPPORT = |ruby, support: &Value, call|
    "method_of" (object: &Value, name: Symbol) => {
        let using = ruby.host.context_of_program().using;
        let class = ruby.class_of(object);
        class.find_refined_method(name, using).map(|method| procs::unbound(ruby, class, method, name))
    };
    "method_after" (class: Module, owner: Module, name: Symbol) => {
        class.find_method_after(owner, u8::MAX, name, &[]).map(|(method, _)| procs::unbound(ruby, class, method, name))
    };
    // Where looking up its methods starts. A singleton class is made only for an object that has been extended.
    "class_or_singleton" (object: &Value) => match ruby.class_of(object) {
        class if matches!(class.kind, ModuleKind::Extended) => ruby.singleton_class(object)?,
        class => class,
    };
    // Its singleton class if it has one, and the modules that extend it.
    "extensions" (object: &Value) => match ruby.class_of(object) {
        class if class == class.real() => Vec::new(),
        class => class.own_ancestors.borrow().iter().copied().filter(|it| !matches!(it.kind, ModuleKind::Extended)).collect(),
    };
    "field" (object: &Value, name: Symbol) => object.holder().and_then(|holder| holder.field(name));
    "set_field" (object: &Value, name: Symbol, value: &Value) => {
        ruby.collector.suspect(object);
        ruby.holder_of(object).map(|holder| holder.put_field(name, value.clone()))
    };
    "inspection" (object: &Value) => ruby.inspection(object)?;
    "identical?" (left: &Value, right: &Value) => left.is_same(right);
    "called_by_library?" () => ruby.host.is_called_by_library();
    "address_text" (object: &Value) => ruby.address_text(object);
    "name_of" (module: Module) => ruby.module_name(module);
    "all_symbols" () => Value::all_symbols();
    "all_modules" () => all_modules(ruby.core.basic_object);
    "keywords?" (hash: Map) => hash.is_keywords.get();
    "mark_keywords" (hash: Map) => hash.is_keywords.set(true);
    "weaken" (object: &Value) => ruby.new_object(ruby.core.object).carrying(WeakValue::of(object));
    // Gives an array of the object, or an empty one if that has gone.
    "strengthen" (weak: &Value) => Vec::from_iter(weak.payload().and_then(WeakValue::get));
    "watch_global" (name: Symbol) => {
        let global = ruby.global(name.name());
        global.is_watched.set(true);
        Symbol::new(global.name)
    };
    // Under the usual name, the library's own method that called it would get a match of its own.
    "callers_match" () => ruby.host.special_variable(SpecialVariable::LastMatch).cloned();
    "callers_line" () => super::special_variables::last_line(ruby);
    "callers_line=" (line: &Value) => super::special_variables::set_last_line(ruby, line);
    "last_match=" (found: &Value) => regexps::set_last_match(ruby, found.clone());
    "disassemble" (text: Encoded, file: Str, line: i64) => ruby.host.disassemble(script(&text, file, line))?;
    // At the top level, as if it were a file.
    "run" (text: Encoded, file: Str, line: i64) => ruby.host.evaluate(script(&text, file, line), None)?;
    "preloaded_constant" (name: Symbol) => require::preloaded_constant(ruby, name)?;
    "awaited?" (feature: &Value) => require::is_awaited(ruby, feature)?;
    "autoload" (feature: &Value) => require::autoload(ruby, feature)?;
}

fn script(text: &Encoded, file: Str, line: i64) -> Script {
    let line = line as u32;
    Script { text: text.storage().clone(), file, line, origin: Origin::Eval(text.encoding()) }
}

/// Every class, and every module that a constant or a class leads to.
fn all_modules(root: Module) -> Vec<Module> {
    let (mut found, mut seen, mut next) = (vec![root], hashbrown::HashSet::<_>::from_iter([root]), 0);
    while let Some(module) = found.get(next).copied() {
        let constants = module.constants.borrow();
        let named = constants
            .iter()
            .filter_map(|(_, value)| if let Value::Module(inner) = value { Some(*inner) } else { None });
        let related = [module.dependents.borrow().clone(), module.own_ancestors.borrow().clone()].concat();
        found.extend(related.into_iter().chain(named).filter(|other| seen.insert(*other)));
        next += 1;
    }
    found.retain(|module| !matches!(module.kind, ModuleKind::Extended));
    found
}
