//! Ruby's implicit conversions, and reading a range as a part of a sequence.

use std::ops::Range;

use num_bigint::BigInt;

use super::{Call, Error, Outcome, Ruby, arithmetic, raise};
use crate::runtime::floats;
use crate::runtime::{Cause, Flow, Unwind};
use crate::value::ruby::{Map, Method, Module, Storage, Symbol, sym};
use crate::value::{Array, Str, Value};

/// The ends of a range.
pub struct Bounds {
    pub first: Value,
    pub last: Value,
    pub is_exclusive: bool,
}

impl Bounds {
    pub fn of(value: &Value) -> Option<Bounds> {
        let Value::Object(range) = value else { return None };
        let bounds = || Bounds {
            first: range.field_at(0),
            last: range.field_at(1),
            is_exclusive: range.field_at(2).is_truthy(),
        };
        (range.class.get().storage.get() == Storage::Range).then(bounds)
    }
}

/// The part of a sequence of `total` items that `[start, length]` selects.
#[inline]
pub fn span_within(start: i64, length: i64, total: usize) -> Option<Range<usize>> {
    let start = if start < 0 { total.checked_add_signed(start as isize)? } else { start as usize };
    (start <= total && length >= 0).then(|| start..total.min(start.saturating_add(length as usize)))
}

impl Ruby<'_> {
    /// Calls a method if the object has it, or has a `method_missing` that does not deny it.
    pub fn try_send(&mut self, value: &Value, name: Symbol, arguments: &[Value]) -> Flow<Option<Value>> {
        if self.denies(value, sym!("respond_to?"), name)? {
            return Ok(None);
        }
        let class = self.class_of(value);
        if let Some(method) = class.find_method(name) {
            return self.host.call_method(method, &Call::on(value, arguments)).map(Some);
        }
        let has_fallback =
            class.find_method(sym!("method_missing")).is_some_and(|method| method.owner != self.core.basic_object);
        if self.denies(value, sym!("respond_to_missing?"), name)? || !has_fallback {
            return Ok(None);
        }
        let is_promised = self.overridden(value, sym!("respond_to_missing?")).is_some();
        match self.send(value, name, arguments) {
            Err(unwind) if !is_promised && self.is_raising(&unwind, Error::NoMethod) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// The method, if the program has put its own in the place of `Kernel`'s.
    pub fn overridden(&self, value: &Value, name: Symbol) -> Option<&'static Method> {
        self.class_of(value).find_method(name).filter(|method| method.owner != self.core.kernel)
    }

    /// Whether the object has its own answer to a `question` such as `respond_to?`, and that is no.
    pub fn denies(&mut self, value: &Value, question: Symbol, name: Symbol) -> Flow<bool> {
        let Some(method) = self.overridden(value, question) else { return Ok(false) };
        let code = self.host.scope_of(method)?.and_then(|scope| self.host.describe(&scope));
        let count = if code.is_some_and(|code| code.signature.most() == Some(1)) { 1 } else { 2 };
        Ok(!self.host.call_method(method, &Call::on(value, &[name.into(), Value::True][..count]))?.is_truthy())
    }

    pub fn is_raising(&self, unwind: &Unwind, class: Error) -> bool {
        matches!(&*unwind.0, Cause::Exception(exception) if self.is_a(exception, self.error_class(class)))
    }

    /// Converts by the method `name`, if there is one and it does not give `nil`.
    pub fn try_convert(&mut self, value: &Value, class: Module, name: Symbol) -> Flow<Option<Value>> {
        if self.is_a(value, class) {
            return Ok(Some(value.clone()));
        }
        match self.try_send(value, name, &[])? {
            None | Some(Value::Undef) => Ok(None),
            Some(converted) => self.checked_conversion(value, class, name, converted).map(Some),
        }
    }

    pub fn convert(&mut self, value: &Value, class: Module, name: Symbol) -> Flow<Value> {
        if self.is_a(value, class) {
            return Ok(value.clone());
        }
        let Some(converted) = self.try_send(value, name, &[])? else {
            let is_explicit = matches!(name.name(), "to_a" | "to_c" | "to_f" | "to_h" | "to_i" | "to_r" | "to_s");
            let problem = if is_explicit { "can't convert" } else { "no implicit conversion of" };
            raise!(self, Type, "{problem} {} into {}", self.kind_name(value), self.module_name(class));
        };
        self.checked_conversion(value, class, name, converted)
    }

    fn checked_conversion(&mut self, value: &Value, class: Module, name: Symbol, converted: Value) -> Flow<Value> {
        if !self.is_a(&converted, class) {
            let (from, to, got) = (self.class_name(value), self.module_name(class), self.class_name(&converted));
            raise!(self, Type, "can't convert {from} to {to} ({from}#{name} gives {got})");
        }
        Ok(converted)
    }

    #[inline]
    pub fn integer(&mut self, value: &Value) -> Flow<i64> {
        if let Value::Int(number) = value { Ok(*number) } else { self.converted_integer(value) }
    }

    fn converted_integer(&mut self, value: &Value) -> Flow<i64> {
        match value {
            Value::Undef => raise!(self, Type, "no implicit conversion from nil to integer"),
            Value::Float(number) if number.get().is_finite() && number.get().abs() >= 2f64.powi(63) => {
                let shown = floats::general(number.get(), 10, floats::Form::Plain);
                raise!(self, Range, "float {shown} out of range of integer")
            }
            _ => {}
        }
        match self.convert(value, self.core.integer, sym!("to_int"))? {
            Value::Int(number) => Ok(number),
            _ => raise!(self, Range, "bignum too big to convert into 'long'"),
        }
    }

    /// An integer of any size.
    #[inline]
    pub fn whole_number(&mut self, value: &Value) -> Flow<Value> {
        match value {
            Value::Int(_) | Value::Big(_) => Ok(value.clone()),
            Value::Undef => raise!(self, Type, "no implicit conversion from nil to integer"),
            _ => self.convert(value, self.core.integer, sym!("to_int")),
        }
    }

    /// The lowest 64 bits of an integer of any size, in two's complement.
    pub fn low_bits(&mut self, value: &Value) -> Flow<u64> {
        Ok(match self.convert(value, self.core.integer, sym!("to_int"))? {
            Value::Int(number) => number as u64,
            big => arithmetic::as_big(&big).and_then(|big| (big & BigInt::from(u64::MAX)).try_into().ok()).unwrap_or(0),
        })
    }

    #[inline]
    pub fn float(&mut self, value: &Value) -> Flow<f64> {
        arithmetic::as_float(value).map_or_else(|| self.converted_float(value), Ok)
    }

    fn converted_float(&mut self, value: &Value) -> Flow<f64> {
        if self.is_a(value, self.core.numeric)
            && let Some(Value::Float(number)) = self.try_convert(value, self.core.float, sym!("to_f"))?
        {
            return Ok(number.get());
        }
        raise!(self, Type, "can't convert {} into Float", self.kind_name(value))
    }

    #[inline]
    pub fn string(&mut self, value: &Value) -> Flow<Str> {
        match value {
            Value::Text(text) => Ok(text.content()),
            _ => self.convert(value, self.core.string, sym!("to_str")).and_then(|text| self.string(&text)),
        }
    }

    /// The name of a method or a variable.
    pub fn name(&mut self, value: &Value) -> Flow<Symbol> {
        match value {
            Value::Symbol(symbol) => Ok(*symbol),
            Value::DynamicSymbol(symbol) => Ok(symbol.intern()),
            Value::Text(text) => self.symbol_of(&text.encoded()),
            _ => match self.try_convert(value, self.core.string, sym!("to_str"))? {
                Some(text) => self.name(&text),
                None => raise!(self, Type, "{} is not a symbol nor a string", self.inspected(value)?),
            },
        }
    }

    pub fn array(&mut self, value: &Value) -> Flow<Array> {
        match value {
            Value::ArrayRef(array) => Ok(array.clone()),
            _ => self.convert(value, self.core.array, sym!("to_ary")).and_then(|array| self.array(&array)),
        }
    }

    /// The array that destructuring takes apart, if the value is or stands for one.
    #[inline]
    pub fn try_array(&mut self, value: &Value) -> Flow<Option<Array>> {
        match value {
            Value::ArrayRef(array) => Ok(Some(array.clone())),
            _ if value.holder().is_some() => {
                self.try_convert(value, self.core.array, sym!("to_ary"))?.map(|array| self.array(&array)).transpose()
            }
            _ => Ok(None),
        }
    }

    /// What `*value` stands for.
    pub fn splat(&mut self, value: &Value) -> Flow<Array> {
        let array = self.try_convert(value, self.core.array, sym!("to_a"))?;
        self.array(&array.unwrap_or_else(|| vec![value].into_value()))
    }

    pub fn map(&mut self, value: &Value) -> Flow<Map> {
        match value {
            Value::Map(map) => Ok(map.clone()),
            _ => self.convert(value, self.core.hash, sym!("to_hash")).and_then(|map| self.map(&map)),
        }
    }

    pub fn module(&mut self, value: &Value) -> Flow<Module> {
        let Some(module) = value.as_module() else { raise!(self, Type, "class or module required") };
        Ok(module)
    }

    /// The start and the length that a range selects from `total` items. The start may be negative still.
    pub fn start_and_length(&mut self, bounds: &Bounds, total: usize) -> Flow<(i64, i64)> {
        let from_start = |index: i64| if index < 0 { index + total as i64 } else { index };
        let first = if bounds.first.is_nil() { 0 } else { self.integer(&bounds.first)? };
        let end = match &bounds.last {
            Value::Undef => total as i64,
            last => from_start(self.integer(last)?).saturating_add(i64::from(!bounds.is_exclusive)),
        };
        Ok((first, end.saturating_sub(from_start(first)).max(0)))
    }

    /// Reads the arguments `start, length` or `range`. A lone index gives `None`.
    #[inline]
    pub fn selection(&mut self, first: &Value, length: Option<&Value>, total: usize) -> Flow<Option<(i64, i64)>> {
        match (length, Bounds::of(first)) {
            (Some(length), _) => Ok(Some((self.integer(first)?, self.integer(length)?))),
            (None, Some(bounds)) => self.start_and_length(&bounds, total).map(Some),
            (None, None) => Ok(None),
        }
    }
}
