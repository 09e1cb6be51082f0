//! The methods of `Set` that are hot in loops. Its members are the keys of a hidden hash.

use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Receiver, Ruby, methods};
use crate::value::ruby::{Map, sym};
use crate::value::{Array, Value};

struct Members(Map);

impl Receiver<'_> for Members {
    fn of(value: &Value) -> Option<Members> {
        if let Value::Map(table) = value.holder()?.field(sym!("@__table"))? { Some(Members(table)) } else { None }
    }
}

methods! { SET = |ruby, set: Members, call|
    "size length" () => set.0.count();
    "empty?" () => set.0.count() == 0;
    "include? member? ===" (item: &Value) => ruby.locate(&set.0, item)?.1.is_some();
    "add <<" (item: &Value) => add(ruby, call, &set, item).map(|_| call.receiver)?;
    "add?" (item: &Value) => add(ruby, call, &set, item)?.then_some(call.receiver);
    "delete" (item: &Value) => delete(ruby, call, &set, item).map(|_| call.receiver)?;
    "delete?" (item: &Value) => delete(ruby, call, &set, item)?.then_some(call.receiver);
    "__add_all" (items: Array) => {
        items.to_vec().iter().try_for_each(|item| add(ruby, call, &set, item).map(drop)).map(|()| call.receiver)?
    };
    // Those of the items that are members.
    "__members_of" (items: Array) => {
        let kept = |item: Value| ruby.locate(&set.0, &item).map(|(_, position)| position.map(|_| item)).transpose();
        items.to_vec().into_iter().filter_map(kept).collect::<Flow<Vec<_>>>()?
    };
}

/// Whether the item is new.
fn add(ruby: &mut Ruby, call: &Call, Members(table): &Members, item: &Value) -> Flow<bool> {
    let count = table.count();
    ruby.check_frozen(call.receiver)?;
    ruby.before_storing(&table.clone().into(), item)?;
    ruby.insert(table, item, Value::True).map(|()| table.count() > count)
}

fn delete(ruby: &mut Ruby, call: &Call, Members(table): &Members, item: &Value) -> Flow<bool> {
    ruby.check_frozen(call.receiver)?;
    Ok(ruby.locate(table, item)?.1.and_then(|position| table.remove_at(position)).is_some())
}
