//! What `Struct` and `Data` share. Each member is a hidden field, so its accessors are those of `attr_accessor`.

use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Outcome, Ruby, methods, raise};
use crate::value::ruby::{Map, Module, Object, Shape, Symbol, sym};
use crate::value::{Array, Value};
use std::rc::Rc;

/// What a class of records knows of them.
struct Layout {
    members: Vec<Symbol>,
    fields: Vec<Symbol>,
    /// That of a record with these fields and no other.
    shape: &'static Shape,
}

methods! { SUPPORT = |ruby, support: &Value, call|
    "lay_out" (class: Module, members: &[Value]) => {
        let members = members.iter().map(|member| ruby.name(member)).collect::<Flow<Vec<_>>>()?;
        let fields: Vec<_> = members.iter().map(|member| Symbol::new(&format!("@__member_{member}"))).collect();
        let shape = fields.iter().fold(ruby.empty_shape, |shape, field| shape.with(*field));
        drop(class.layout.set(Rc::new(Layout { members, fields, shape })))
    };
    "fill" (record: &Value, values: Array) => fill(ruby, record, &values.to_vec())?;
    "members" (record: &Value) => layout_of(ruby.class_of(record)).map(|layout| layout.members.clone());
    "values" (record: &Value) => values(ruby, record);
}

methods! { RECORD = |ruby, record: &Value, call|
    "deconstruct" () => values(ruby, record);
    "__to_h" () => layout_of(ruby.class_of(record))
        .map(|layout| Map::of_keywords(layout.members.iter().copied().zip(values(ruby, record))));
    "==" (other: &Value) => same_values(ruby, record, other, sym!("=="))?;
    "eql?" (other: &Value) => same_values(ruby, record, other, sym!("eql?"))?;
    "hash" () => {
        let values = values(ruby, record);
        let is_flat = values.iter().all(|value| value.container().is_none());
        let (values, class) = (values.into_value(), ruby.class_of(record).real().object().header().address() as u32);
        class ^ if is_flat { ruby.hash_code(&values)? } else {
            ruby.hash_of_container(record, |ruby| ruby.hash_code(&values))?
        }
    };
}

methods! { STRUCT = |ruby, record: &Value, call|
    "initialize" (given: &[Value]) => if call.has_keywords || takes_names(ruby.class_of(record)) {
        match values_by_name(ruby.class_of(record), call) {
            Some(values) => fill(ruby, record, &values)?,
            None => ruby.send_call(sym!("__initialize_by_name"), call).map(drop)?,
        }
    } else {
        fill(ruby, record, given)?
    };
    "[]" (key: &Value) => match field_for(ruby.class_of(record), key) {
        Some(field) => record.holder().and_then(|object| object.field(field)).into(),
        None => ruby.send(record, sym!("__read"), call.arguments)?,
    };
    "[]=" (key: &Value, value: &Value) => match field_for(ruby.class_of(record), key) {
        Some(field) => {
            ruby.before_storing(record, value)?;
            record.holder().inspect(|object| object.put_field(field, value.clone()));
            value.clone()
        }
        None => ruby.send(record, sym!("__write"), call.arguments)?,
    };
}

methods! { DATA_CLASS = |ruby, class: Module, call|
    "__new" (given: &[Value]) => match complete_values(class, call) {
        Some(values) => {
            let record = ruby.new_object(class).into();
            fill(ruby, &record, &values).map(|()| record.frozen())?
        }
        None => ruby.send_call(sym!("__initialized"), call)?,
    };
}

pub(super) fn members_of(class: Module) -> Option<&'static [Symbol]> {
    layout_of(class).map(|layout| &layout.members[..])
}

fn layout_of(class: Module) -> Option<&'static Layout> {
    class.lineage().find_map(Module::layout)
}

/// The field of a member, if `key` is its symbol or its index from the start.
fn field_for(class: Module, key: &Value) -> Option<Symbol> {
    let layout = layout_of(class)?;
    let index = match key {
        Value::Int(index) => usize::try_from(*index).ok(),
        Value::Symbol(name) => layout.members.iter().position(|member| member == name),
        Value::DynamicSymbol(name) => layout.members.iter().position(|member| member.spelling() == name.spelling()),
        _ => None,
    };
    layout.fields.get(index?).copied()
}

/// The value of each member of a struct that takes keywords, if the call has only keywords, and all are members.
fn values_by_name(class: Module, call: &Call) -> Option<Vec<Value>> {
    let ([Value::Map(given)], true) = (call.arguments, takes_names(class)) else { return None };
    let values: Vec<_> = layout_of(class)?.members.iter().map(|member| given.keyword(*member)).collect();
    (values.iter().flatten().count() == given.count()).then(|| values.into_iter().map(Value::from).collect())
}

fn takes_names(class: Module) -> bool {
    class.lineage().any(|class| class.object().field(sym!("@__keyword_init")).is_some_and(|value| value.is_truthy()))
}

/// The value of each member, if the call gives exactly those and the program has no `initialize` to see them.
fn complete_values(class: Module, call: &Call) -> Option<smallvec::SmallVec<[Value; 4]>> {
    let (members, initializer) = (&layout_of(class)?.members, class.find_method(sym!("initialize"))?);
    if layout_of(initializer.owner).is_some() || !initializer.owner.is_class() {
        return None;
    }
    match (call.arguments, call.has_keywords) {
        ([Value::Map(given)], true) if given.count() == members.len() => {
            members.iter().map(|member| given.keyword(*member)).collect()
        }
        (given, false) if given.len() == members.len() => Some(given.iter().cloned().collect()),
        _ => None,
    }
}

pub(super) fn fill(ruby: &mut Ruby, record: &Value, given: &[Value]) -> Flow<()> {
    let (Value::Object(object), Some(layout)) = (record, layout_of(ruby.class_of(record))) else {
        return Err(ruby.wrong_receiver(record));
    };
    if given.len() > layout.members.len() {
        raise!(ruby, Argument, "struct size differs");
    }
    let values = (0..layout.members.len()).map(|index| given.get(index).cloned().unwrap_or_default());
    // While `new` is at work, it and this call hold the only references, so the collector need not hear of it.
    if std::ptr::eq(object.shape.get(), ruby.empty_shape)
        && object.header().count() <= 2
        && !given.iter().any(|value| value.is_same(record))
    {
        ruby.check_frozen(record)?;
        object.shape.set(layout.shape);
        object.fields.borrow_mut().reserve_exact(values.len());
        object.fields.borrow_mut().extend(values);
        return Ok(());
    }
    ruby.before_changing(record)?;
    layout.fields.iter().zip(values).for_each(|(field, value)| object.put_field(*field, value));
    Ok(())
}

pub(super) fn values(ruby: &Ruby, record: &Value) -> Vec<Value> {
    let by_layout = |(object, layout): (&Object, &Layout)| match std::ptr::eq(object.shape.get(), layout.shape) {
        true => object.fields.borrow().to_vec(),
        false => layout.fields.iter().map(|field| object.field(*field).into()).collect(),
    };
    record.holder().zip(layout_of(ruby.class_of(record))).map_or(Vec::new(), by_layout)
}

fn same_values(ruby: &mut Ruby, record: &Value, other: &Value, test: Symbol) -> Flow<bool> {
    if ruby.class_of(record).real() != ruby.class_of(other).real() {
        return Ok(false);
    }
    let (left, right) = (values(ruby, record), values(ruby, other));
    let is_flat = left.iter().all(|value| value.container().is_none());
    if is_flat && test == sym!("==") {
        return left
            .iter()
            .zip(&right)
            .try_fold(true, |were_equal, (left, right)| Ok(were_equal && ruby.are_equal(left, right)?));
    }
    let (left, right) = (left.into_value(), [right.into_value()]);
    let compare = |ruby: &mut Ruby| ruby.send(&left, test, &right).map(|answer| answer.is_truthy());
    if is_flat { compare(ruby) } else { Ok(ruby.unless_recursive(test, [record, other], compare)?.unwrap_or(true)) }
}
