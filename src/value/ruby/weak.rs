//! References that do not keep an object alive.

use super::map::MapBody;
use super::object::ObjectBody;
use super::text::TextBody;
use crate::value::array::ArrayBody;
use crate::value::heap::WeakHandle;
use crate::value::{Marks, Value};

pub enum WeakValue {
    Object(WeakHandle<ObjectBody>),
    Array(WeakHandle<ArrayBody>),
    Map(WeakHandle<MapBody>),
    Text(WeakHandle<TextBody>),
    /// What has no identity, or is never freed.
    Lasting(Value),
}

impl WeakValue {
    pub fn of(value: &Value) -> WeakValue {
        // Only Perl waits to hear that an object with weak references has gone.
        value.identity().inspect(|header| header.mark(Marks::FINISHED));
        match value {
            Value::Object(object) => WeakValue::Object(object.downgrade()),
            Value::ArrayRef(array) => WeakValue::Array(array.downgrade()),
            Value::Map(map) => WeakValue::Map(map.downgrade()),
            Value::Text(text) => WeakValue::Text(text.downgrade()),
            _ => WeakValue::Lasting(value.clone()),
        }
    }

    pub fn get(&self) -> Option<Value> {
        match self {
            WeakValue::Object(object) => object.upgrade().map(Value::Object),
            WeakValue::Array(array) => array.upgrade().map(Value::ArrayRef),
            WeakValue::Map(map) => map.upgrade().map(Value::Map),
            WeakValue::Text(text) => text.upgrade().map(Value::Text),
            WeakValue::Lasting(value) => Some(value.clone()),
        }
    }
}
