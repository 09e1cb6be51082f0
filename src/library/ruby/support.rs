//! The functions of the module `Perlite`: what syntax compiles to, and what the library's Ruby builds on.

use super::{modules, procs, ranges, regexps};
use crate::runtime::Flow;
use crate::runtime::ruby::MethodSet;
use crate::runtime::ruby::{Call, Error};
use crate::runtime::ruby::{Outcome, ProcKind, Ruby, methods, raise};
use crate::value::ruby::{Context, Visibility};
use crate::value::ruby::{Encoded, Encoding, Map, Module, Symbol, sym};
use crate::value::{Array, Str, Value};

methods! { SYNTAX = |ruby, support: &Value, call|
    "lambda" () => ruby.host.capture(call.block, ProcKind::Lambda);
    "capture" (block: &Value) => ruby.proc_of(block)?;
    "innermost" () => innermost(ruby);
    "open_class" (home: &Value, name: Symbol, parent: Option<&Value>) => open_class(ruby, home, name, parent)?;
    "open_module" (home: &Value, name: Symbol) => match reopened(ruby, home, name)? {
        (_, Some(Value::Module(module))) if !module.is_class() => module,
        (home, Some(_)) => raise!(ruby, Type, "{name} is not a module{}", previous_definition(home, name)),
        (home, None) => {
            let module = ruby.new_module();
            ruby.set_constant(home, name, module.into()).map(|()| module)?
        }
    };
    "singleton_of" (object: &Value) => ruby.singleton_class(object)?;
    "alias" (receiver: &Value, new: Symbol, old: Symbol) => {
        let module = definee(ruby, receiver)?;
        modules::methods::alias(ruby, module, new, old)?
    };
    "undef" (receiver: &Value, names: Array) => {
        let module = definee(ruby, receiver)?;
        modules::methods::undefine(ruby, module, &names.to_vec())?
    };
    "set_constant" (home: &Value, name: Symbol, value: &Value) => {
        let home = namespace(ruby, home)?;
        ruby.set_constant(home, name, value.clone()).map(|()| value)?
    };
    "has_constant" (name: Symbol, home: Option<Module>) => match (home, ruby.host.context_of_caller().nesting) {
        (Some(home), _) => ruby.constant_owner(&ruby.scoped_homes(home), name)?.is_some_and(|it| !it.is_private_constant(name)),
        (None, nesting) => ruby.constant_owner(&ruby.lexical_homes(nesting), name)?.is_some(),
    };
    "alias_global" (new: Symbol, old: Symbol) => ruby.alias_global(new, old);
    "class_variable" (name: Symbol) => class_scope(ruby).and_then(|scope| ruby.class_variable(scope, name))?;
    "set_class_variable" (name: Symbol, value: &Value) => {
        class_scope(ruby).and_then(|scope| ruby.set_class_variable(scope, name, value.clone())).map(|()| value)?
    };
    "has_class_variable" (name: Symbol) => {
        let scope = ruby.host.context_of_caller().nesting.iter().find(|module| module.attached().is_none());
        ruby.class_variable_owner(scope.copied().unwrap_or(ruby.core.object), name).is_some()
    };
    "has_field" (object: &Value, name: Symbol) => object.holder().is_some_and(|holder| holder.field(name).is_some());
    "has_global" (name: Symbol) => ruby.global(name.name()).is_assigned.get();
    "has_super" (object: &Value) => {
        let Context { method, visits, using, .. } = ruby.host.context_of_caller();
        method.is_some_and(|(owner, name)| ruby.class_of(object).find_method_after(owner, *visits, name, using).is_some())
    };
    "responds" (object: &Value, name: Symbol, includes_private: &Value) => {
        ruby.responds_to(object, name, MethodSet::from_argument(Some(includes_private)))?
    };
    // `defined?(object.name)`, asked by `caller`.
    "may_call" (object: &Value, name: Symbol, caller: &Value) => match ruby.class_of(object).find_method(name) {
        Some(method) if method.visibility == Visibility::Protected => ruby.is_a(caller, method.owner),
        _ => ruby.responds_to(object, name, MethodSet::Public)?,
    };
    // A `super` without arguments, outside any `def`.
    "stray_super" () => match ruby.host.context_of_caller().method {
        Some(_) => raise!(ruby, Runtime, "implicit argument passing of super from method defined by define_method() is not supported. Specify all arguments explicitly."),
        None => Err::<(), _>(ruby.error(Error::Runtime, "super called outside of method"))?,
    };
    "exception" () => ruby.host.handled_exception();
    "match_part" (found: &Value, part: &Value) => regexps::part(found, part);
    "regexp" (source: Encoded, options: i64) => regexps::new(ruby, source, options)?.frozen();
    "range" (first: &Value, last: &Value, is_exclusive: &Value) => {
        ranges::new(ruby, first, last, is_exclusive.is_truthy())?
    };
    "copy" (table: Array) => table.subarray(0..table.length());
    // The array is new, and so is not the value.
    "spread" (array: Array, value: &Value) => {
        let items = ruby.splat(value)?;
        if !items.is(&array) {
            array.elements_mut().extend(items.elements().iter().cloned());
        }
        array
    };
    // What `**other` passes: a copy, or for none a value that the call drops.
    "keywords" (other: &Value) => match other {
        Value::Undef => None,
        Value::Map(map) if map.count() == 0 => None,
        _ => ruby.map(other).and_then(|other| merged(ruby, Map::default(), &other)).map(Some)?,
    };
    "unless_empty" (keywords: Map) => Vec::from_iter((keywords.count() > 0).then_some(keywords));
    "merge" (hash: Map, other: &Value) => if other.is_nil() { hash } else { ruby.map(other).and_then(|other| merged(ruby, hash, &other))? };
    "any_case" (patterns: Array, subject: Option<&Value>) => match subject {
        Some(subject) => any_matches(ruby, &patterns.to_vec(), subject)?,
        None => patterns.elements().iter().any(Value::is_truthy),
    };
    "rescues" (classes: Array, exception: &Value) => {
        if !classes.elements().iter().all(|class| class.as_module().is_some()) {
            raise!(ruby, Type, "class or module required for rescue clause");
        }
        any_matches(ruby, &classes.to_vec(), exception)?
    };
    // These two give nil for what cannot be taken apart.
    "deconstruct" (subject: &Value) => match subject {
        Value::ArrayRef(_) if is_built_in(ruby, subject, sym!("deconstruct")) => Some(subject.clone()),
        _ => match ruby.try_send_refined(subject, sym!("deconstruct"), &[])? {
            parts @ (None | Some(Value::ArrayRef(_))) => parts,
            _ => raise!(ruby, Type, "deconstruct must return Array"),
        },
    };
    "deconstruct_keys" (subject: &Value, keys: &Value) => match subject {
        Value::Map(_) if is_built_in(ruby, subject, sym!("deconstruct_keys")) => Some(subject.clone()),
        _ => match ruby.try_send_refined(subject, sym!("deconstruct_keys"), std::slice::from_ref(keys))? {
            parts @ (None | Some(Value::Map(_))) => parts,
            _ => raise!(ruby, Type, "deconstruct_keys must return Hash"),
        },
    };
}

methods! { HELPERS = |ruby, support: &Value, call|
    "integer" (number: i64) => number;
    "float" (number: f64) => number;
    "string" (text: &Value) => ruby.convert(text, ruby.core.string, sym!("to_str"))?;
    "array" (array: Array) => array;
    "try_array" (value: &Value) => ruby.try_array(value)?;
    "position" (array: Array, wanted: &Value) => super::arrays::position(ruby, &array, wanted)?;
    // Whether the block is a lambda of two parameters, which is asked without making a proc of any other.
    "takes_two?" () => {
        procs::is_lambda(call.block) && matches!(ruby.send(call.block, sym!("arity"), &[])?, Value::Int(2))
    };
    "program_binding" () => ruby.host.binding_of_program().map(|binding| super::bindings::wrap(ruby, binding));
    "table" (map: Map) => map;
    "symbol" (name: Symbol) => name;
    "try_convert" (value: &Value, class: Module, name: Symbol) => ruby.try_convert(value, class, name)?;
    "recast" (object: &Value, class: Module) => object.holder().map(|original| {
        ruby.pin(class);
        let copy = ruby.new_object(class);
        copy.copy_from(original);
        copy
    });
    "class_of" (value: &Value) => ruby.class_of(value).real();
    "kind_name" (value: &Value) => ruby.kind_name(value);
    "same?" (left: &Value, right: &Value) => ruby.are_equal(left, right)?;
    "order" (left: &Value, right: &Value) => ruby.order(left, right)?;
    "read_order" (answer: &Value, left: &Value, right: &Value) => ruby.read_order(answer, left, right)?;
    "sort_by" (items: Array, keys: Array) => super::arrays::sorting::by_keys(ruby, &items.to_vec(), &keys.to_vec())?;
    "check" (object: &Value) => ruby.check_frozen(object).map(|()| object)?;
    "check_size" (count: i64) => ruby.check_size(count.max(0) as usize, size_of::<Value>()).map(|_| count)?;
    "warn" (message: Str) => ruby.warn(&String::from_utf8_lossy(message.bytes()))?;
    "parse_integer" (text: Str, radix: i64) => super::strings::numerals::strict_integer(ruby, &text, radix)?;
    "square_root" (number: &Value) => super::integers::square_root(ruby, number)?;
    "utf8?" (text: Str) => text.is_wide();
    "utf8" (text: Str) => Str::from_wide_storage(text.bytes());
    "ascii" (text: Encoded) => text.relabelled(Encoding::US_ASCII);

    "convert" (value: &Value, class: Module, name: Symbol) => ruby.convert(value, class, name)?;
    "coerced" (left: &Value, name: Symbol, right: &Value) => super::numbers::coerced(ruby, left, name.name(), right)?;
    "whole" (number: &Value) => ruby.whole_number(number)?;
    "try_send" (value: &Value, name: Symbol, arguments: &[Value]) => ruby.try_send(value, name, arguments)?;
    "allocate" (class: Module) => ruby.new_object(class);
    "parse_float" (text: Str) => super::strings::numerals::strict_float(&text);
    // Yields, unless `name` is already at work on these objects, and then gives `otherwise`.
    "guard" (name: Symbol, first: &Value, second: &Value, otherwise: &Value) => ruby
        .unless_recursive(name, [first, second], |ruby| ruby.yield_to(call.block, &[]))?
        .unwrap_or(otherwise.clone());
    "attribute" (class: Module, name: Symbol, field: Symbol) => {
        modules::methods::define_attribute(ruby, class, name, field)?
    };
    "collect" () => ruby.collector.collect();
    "collections" () => ruby.collector.collections.get();
    "pause_collector" (is_paused: &Value) => ruby.collector.is_paused.replace(is_paused.is_truthy());
}

impl Array {
    /// A copy of the elements, which user code cannot then change.
    #[inline]
    pub(super) fn to_vec(&self) -> Vec<Value> {
        self.elements().to_vec()
    }
}

/// Whether the running code would call the library's own method of this name on a plain array or hash.
pub(super) fn is_built_in(ruby: &mut Ruby, value: &Value, name: Symbol) -> bool {
    let method = ruby.class_of(value).find_refined_method(name, ruby.host.context_of_caller().using);
    value.holder().is_none() && method.is_some_and(|method| procs::is_built_in(ruby, method))
}

/// Adds the entries of `other` to a hash that is new.
fn merged(ruby: &mut Ruby, hash: Map, other: &Map) -> Flow<Map> {
    if hash.count() == 0 && !other.compares_identity.get() {
        hash.copy_entries(other);
        return Ok(hash);
    }
    other.entries().into_iter().try_for_each(|(key, value)| ruby.insert(&hash, &key, value)).map(|()| hash)
}

fn innermost(ruby: &mut Ruby) -> Module {
    let nesting = ruby.host.context_of_caller().nesting;
    ruby.innermost(nesting)
}

fn class_scope(ruby: &mut Ruby) -> Flow<Module> {
    let nesting = ruby.host.context_of_caller().nesting;
    ruby.class_variable_scope(nesting)
}

fn definee(ruby: &mut Ruby, receiver: &Value) -> Flow<Module> {
    let context = ruby.host.context_of_caller();
    ruby.definee(context, receiver)
}

fn namespace(ruby: &mut Ruby, home: &Value) -> Flow<Module> {
    let Some(home) = home.as_module() else { raise!(ruby, Type, "{} is not a class/module", ruby.inspected(home)?) };
    Ok(home)
}

fn reopened(ruby: &mut Ruby, home: &Value, name: Symbol) -> Flow<(Module, Option<Value>)> {
    let home = namespace(ruby, home)?;
    if home.is_private_constant(name) && innermost(ruby) != home {
        ruby.public_constant(home, name)?;
    }
    // What perlite adds to Ruby is in `Kernel`, and gives way to a class of the same name.
    let is_top = home == ruby.core.object && ruby.core.kernel.constants.borrow().get(&name).is_none();
    // A core class that is loaded late is not one that the program has meanwhile included in `Object`.
    if !is_top || ruby.host.running_place().is_none() {
        return Ok((home, ruby.own_constant(home, name)?));
    }
    let found = ruby.lexical_constant(&[], name)?;
    Ok((home, if found.is_some() { found } else { super::require::preloaded_constant(ruby, name)? }))
}

fn previous_definition(home: Module, name: Symbol) -> String {
    let place = home.constant_notes.borrow().get(&name).and_then(|notes| notes.place.clone());
    place.map_or(String::new(), |(file, line)| format!("\n{file}:{line}: previous definition of {name} was here"))
}

fn open_class(ruby: &mut Ruby, home: &Value, name: Symbol, parent: Option<&Value>) -> Flow<Module> {
    let is_class = |value: &Value| value.as_module().is_some_and(Module::is_class);
    match (reopened(ruby, home, name)?, parent) {
        (_, Some(parent)) if !is_class(parent) => ruby.superclass(parent),
        ((_, Some(found)), _)
            if let Some(class) = found.as_module()
                && class.is_class() =>
        {
            if parent.is_some_and(|parent| !parent.is_same(&class.superclass.into_value())) {
                raise!(ruby, Type, "superclass mismatch for class {name}");
            }
            Ok(class)
        }
        ((home, Some(_)), _) => raise!(ruby, Type, "{name} is not a class{}", previous_definition(home, name)),
        ((home, None), _) => {
            let parent = parent.cloned().unwrap_or(ruby.core.object.into());
            let class = ruby.superclass(&parent).map(|parent| ruby.new_class(parent))?;
            ruby.check_frozen_module(home)?;
            ruby.define_constant(home, name, class.into());
            ruby.send(&parent, sym!("inherited"), &[class.into()])?;
            ruby.send(&home.into(), sym!("const_added"), &[name.into()]).map(|_| class)
        }
    }
}

fn any_matches(ruby: &mut Ruby, patterns: &[Value], subject: &Value) -> Flow<bool> {
    for pattern in patterns {
        let arguments = std::slice::from_ref(subject);
        let answer = match ruby.refined_method(pattern, sym!("===")) {
            Some(method) => ruby.host.call_method(method, &Call::on(pattern, arguments))?,
            None => ruby.send(pattern, sym!("==="), arguments)?,
        };
        if answer.is_truthy() {
            return Ok(true);
        }
    }
    Ok(false)
}
