//! The methods that every object has.

use super::{bindings, modules};
use crate::runtime::Flow;
use crate::runtime::ruby::MethodSet;
use crate::runtime::ruby::{Call, Outcome, Ruby, keywords, methods, raise};
use crate::value::Value;
use crate::value::ruby::Encoded;
use crate::value::ruby::{Context, Definee, FieldCache, Map, MapKey, Module, Symbol, sym};

methods! { BASIC_OBJECT = |ruby, object: &Value, call|
    "== equal?" (other: &Value) => object.is_same(other);
    "!" () => !object.is_truthy();
    "!=" (other: &Value) => !ruby.send(object, sym!("=="), call.arguments)?.is_truthy();
    "__id__" () => object_id(ruby, object);
    "instance_eval" (source: &[Value]) => run_as(ruby, call, Definee::SingletonOfSelf, source)?;
    "instance_exec" (arguments: &[Value]) => execute(ruby, call, Definee::SingletonOfSelf)?;
}

methods! { HOOKS = |ruby, object: &Value, call|
    "initialize" () => ();
    "singleton_method_added singleton_method_removed singleton_method_undefined" (name: &Value) => ();
    "method_missing" (name: Symbol, arguments: &[Value]) => Err::<(), _>(ruby.no_method(object, name, arguments))?;
}

methods! { COPYING = |ruby, object: &Value, call|
    "respond_to_missing?" (name: &Value, includes_private: &Value) => false;
    "initialize_copy" (original: &Value) => {
        if !object.is_same(original) {
            ruby.check_frozen(object)?;
        }
        if ruby.class_of(object).real() != ruby.class_of(original).real() {
            raise!(ruby, Type, "initialize_copy should take same class object");
        }
        object
    };
    "initialize_dup" (original: &Value) => ruby.send(object, sym!("initialize_copy"), call.arguments).map(|_| object)?;
    "initialize_clone" (original: &Value, options: Option<&Value>) => {
        ruby.send(object, sym!("initialize_copy"), std::slice::from_ref(original)).map(|_| object)?
    };
}

methods! { KERNEL = |ruby, object: &Value, call|
    "class" () => ruby.class_of(object).real();
    "singleton_class" () => ruby.singleton_class(object)?;
    "nil?" () => object.is_nil();
    "itself" () => object;
    "eql?" (other: &Value) => object.is_same(other);
    "===" (other: &Value) => ruby.are_equal(object, other)?;
    "hash" () => MapKey::simple_hash(object).unwrap_or_else(|| MapKey::mix(address(object) as u64));
    "object_id" () => object_id(ruby, object);
    "is_a? kind_of?" (module: Module) => ruby.is_a(object, module);
    "instance_of?" (module: Module) => ruby.class_of(object).real() == module;
    "freeze" () => {
        ruby.existing_singleton(object).inspect(|singleton| drop(Value::from(*singleton).frozen()));
        object.clone().frozen()
    };
    "frozen?" () => {
        object.is_frozen() || object.as_module().and_then(Module::attached).is_some_and(Value::is_frozen)
    };
    "to_s" () => Encoded::of_name(&ruby.address_text(object));
    "inspect" () => inspect(ruby, object)?;
    "dup" () => duplicate(ruby, object)?;
    "clone" (options: Option<Map>) => {
        keywords::admit(ruby, call, 0, &["freeze"])?;
        clone(ruby, object, call.keyword("freeze").unwrap_or_default())?
    };
    "respond_to?" (name: &Value, includes_private: Option<&Value>) => {
        // Asking about a name makes no symbol of it, unless the program's own code must be given one.
        let known = match name {
            Value::Text(text) if text.is_ascii() => str::from_utf8(text.content().bytes()).ok().and_then(Symbol::existing),
            Value::DynamicSymbol(symbol) if symbol.spelling().name.is_ascii() => Symbol::existing(symbol.spelling().name),
            _ => Some(ruby.name(name)?),
        };
        if known.is_none() && ruby.overridden(object, sym!("respond_to_missing?")).is_none() {
            return Ok(Value::False);
        }
        let name = known.map_or_else(|| ruby.name(name), Ok)?;
        ruby.responds_to(object, name, MethodSet::from_argument(includes_private))?
    };

    "instance_variables" () => visible_fields(object).into_iter().map(|(name, _)| name).collect::<Vec<_>>();
    "instance_variable_get" (name: &Value) => field_name(ruby, object, name).map(|name| field(object, name))?;
    "instance_variable_defined?" (name: &Value) => {
        field_name(ruby, object, name).map(|name| field(object, name).is_some())?
    };
    "instance_variable_set" (name: &Value, value: &Value) => {
        let name = field_name(ruby, object, name)?;
        ruby.write_field(object, &FieldCache::new(name), value.clone()).map(|()| value)?
    };
    "remove_instance_variable" (name: &Value) => {
        let name = field_name(ruby, object, name)?;
        ruby.check_frozen(object)?;
        let Some(value) = field(object, name) else {
            let message = format!("instance variable {name} not defined for {}", ruby.address_text(object));
            return Err(ruby.name_error(message, object, name));
        };
        object.holder().inspect(|holder| holder.put_field(name, Value::Missing));
        value
    };
}

fn address(object: &Value) -> usize {
    object.identity().map_or(0, |header| header.address())
}

fn object_id(ruby: &mut Ruby, object: &Value) -> Value {
    let Some(holder) = ruby.holder_of(object) else {
        return match object {
            Value::Int(number) => (num_bigint::BigInt::from(*number) * 2u8 + 1u8).into(),
            Value::Undef => 8.into(),
            Value::True => 20.into(),
            Value::False => 0.into(),
            Value::Symbol(symbol) => ((symbol.address() as i64) << 8 | 12).into(),
            Value::DynamicSymbol(symbol) => ((symbol.header().address() as i64) << 8 | 12).into(),
            Value::Big(number) => ((number.header().address() as i64) << 8 | 4).into(),
            Value::Float(number) => (num_bigint::BigInt::from(number.get().to_bits()) * 4u8 + 2u8).into(),
            _ => Value::Undef,
        };
    };
    holder.field(sym!("@__id")).unwrap_or_else(|| {
        let id = Value::from(ruby.last_object_id.replace(ruby.last_object_id.get() + 8) + 8);
        holder.put_field(sym!("@__id"), id.clone());
        id
    })
}

fn field(object: &Value, name: Symbol) -> Option<Value> {
    object.holder()?.field(name)
}

/// Those whose names have no `@` are for `Marshal` alone.
fn visible_fields(object: &Value) -> Vec<(Symbol, Value)> {
    let mut fields = object.holder().map_or(Vec::new(), |holder| holder.visible_fields());
    fields.retain(|(name, _)| name.name().starts_with('@'));
    fields
}

fn field_name(ruby: &mut Ruby, object: &Value, name: &Value) -> Flow<Symbol> {
    modules::checked_name(ruby, object, name, "@", "an instance variable")
}

fn inspect(ruby: &mut Ruby, object: &Value) -> Flow<String> {
    let heading = ruby.address_text(object);
    let chooser = ruby.class_of(object).find_method(sym!("instance_variables_to_inspect"));
    let chosen = chooser.map(|method| ruby.host.call_method(method, &Call::on(object, &[]))).transpose()?;
    let chosen = chosen.filter(|names| !names.is_nil());
    let chosen = chosen.map(|names| ruby.array(&names)).transpose()?;
    let is_chosen = |(name, _): &&(Symbol, Value)| {
        chosen.as_ref().is_none_or(|names| names.elements().iter().any(|chosen| chosen.is_same(&(*name).into())))
    };
    let list = |ruby: &mut Ruby| {
        let show = |(name, value): &(Symbol, Value)| Ok(format!(" {name}={}", ruby.inspected(value)?));
        visible_fields(object).iter().filter(is_chosen).map(show).collect::<Flow<Vec<_>>>()
    };
    let fields = ruby.unless_recursive(sym!("inspect"), [object, Value::UNDEF], list)?;
    Ok(format!("{}{}>", &heading[..heading.len() - 1], fields.map_or(" ...".into(), |fields| fields.join(","))))
}

/// A copy that `initialize_copy` has yet to see. What cannot change is its own copy.
fn shallow_copy(ruby: &mut Ruby, object: &Value) -> Flow<Option<Value>> {
    let class = ruby.class_of(object).real();
    let copy = match object {
        _ if let Some(module) = object.as_module() => modules::copy(ruby, module)?,
        Value::Object(_) => ruby.new_object(class).into(),
        Value::Text(_) | Value::ArrayRef(_) | Value::Map(_) => ruby.allocate(class)?,
        _ => return Ok(None),
    };
    if let Some((original, holder)) = object.holder().zip(ruby.holder_of(&copy)) {
        holder.copy_from(original);
        holder.field(sym!("@__id")).inspect(|_| holder.put_field(sym!("@__id"), Value::Missing));
    }
    Ok(Some(copy))
}

pub(super) fn duplicate(ruby: &mut Ruby, object: &Value) -> Flow<Value> {
    match (object, object.holder()) {
        (Value::Text(text), None) => Ok(text.copy().into()),
        (Value::ArrayRef(array), None) => Ok(array.subarray(0..array.length()).into()),
        (Value::Map(map), None) => Ok(Map::default().copying(map).into()),
        _ => match shallow_copy(ruby, object)? {
            Some(copy) => ruby.send(&copy, sym!("initialize_dup"), std::slice::from_ref(object)).map(|_| copy),
            None => Ok(object.clone()),
        },
    }
}

fn clone(ruby: &mut Ruby, object: &Value, freezes: Value) -> Flow<Value> {
    if !matches!(freezes, Value::Undef | Value::True | Value::False) {
        raise!(ruby, Argument, "unexpected value for freeze: {}", ruby.class_name(&freezes));
    }
    let Some(copy) = shallow_copy(ruby, object)? else {
        if matches!(freezes, Value::False) {
            raise!(ruby, Argument, "can't unfreeze {}", ruby.class_name(object));
        }
        return Ok(object.clone());
    };
    if let Some(singleton) = ruby.existing_singleton(object)
        && object.as_module().is_none()
    {
        let own = ruby.singleton_class(&copy)?;
        modules::copy_contents(ruby, singleton, own);
        own.object().copy_from(singleton.object());
    } else if let (Some((original, holder)), false) = (object.holder().zip(copy.holder()), object.as_module().is_some())
    {
        holder.class.set(original.class.get());
    }
    let arguments = [object.clone(), Map::of_keywords([(sym!("freeze"), freezes.clone())].into_iter()).into()];
    let has_keywords = !freezes.is_nil();
    let call = Call { has_keywords, ..Call::on(&copy, &arguments[..1 + usize::from(has_keywords)]) };
    ruby.send_call(sym!("initialize_clone"), &call)?;
    Ok(if freezes.is_truthy() || freezes.is_nil() && object.is_frozen() { copy.frozen() } else { copy })
}

/// `instance_exec` and `class_exec`
pub(super) fn execute(ruby: &mut Ruby, call: &Call, definee: Definee) -> Flow<Value> {
    let context = ruby.context(Context { definee, ..*ruby.top_context });
    ruby.host.call_block(call.block, call, Some(context))
}

/// `instance_eval` and `class_eval`, of a block or of `source`: the text, its file and its line.
pub(super) fn run_as(ruby: &mut Ruby, call: &Call, definee: Definee, source: &[Value]) -> Flow<Value> {
    let (fewest, most) = if call.has_block() { (0, 0) } else { (1, 3) };
    if !(fewest..=most).contains(&source.len()) {
        return Err(ruby.wrong_count(source.len(), fewest, Some(most), ""));
    }
    let Some((text, place)) = source.split_first() else {
        return execute(
            ruby,
            &Call::on(call.receiver, std::slice::from_ref(call.receiver)).with_block(call.block),
            definee,
        );
    };
    let mut binding = bindings::of_caller(ruby)?;
    let home = if let Definee::Module(module) = definee { Some(module) } else { ruby.singleton(call.receiver) };
    let inside = home.map_or(binding.context, |home| ruby.context_inside(home, binding.context));
    (binding.receiver, binding.context) = (call.receiver.clone(), ruby.context(Context { definee, ..*inside }));
    bindings::evaluate(ruby, text, &mut binding, place).map(Outcome::into_value)
}
