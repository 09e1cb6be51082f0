//! Methods written in Rust, and the macro that makes a table of them.
//!
//! A row names its parameters with types. The types give the method its arity, and convert its arguments as Ruby
//! does, so the body holds only the method's own behaviour. A row that takes keywords reads its arguments through
//! [`admit`](super::keywords::admit), so that none is ignored.

use num_bigint::BigInt;

use super::{Call, Ruby};
use crate::runtime::Flow;
use crate::value::ruby::{Encoded, Encoding, Map, Module, Object, Spelling, Symbol, Text};
use crate::value::{Array, Str, Value};

pub struct NativeMethod {
    /// Its names, with a space between them.
    pub names: &'static str,
    pub fewest: usize,
    pub most: usize,
    pub function: fn(&mut Ruby, &Call) -> Flow<Value>,
}

impl NativeMethod {
    pub const UNLIMITED: usize = 1 << 40;

    #[inline(always)]
    pub fn accepts(&self, count: usize) -> bool {
        (self.fewest..=self.most).contains(&count)
    }
}

/// ```text
/// methods! { ARRAY = |ruby, array: &Array, call|
///     "length size" () => array.elements().count();
///     "first" (count: Option<i64>) => ...;
/// }
/// ```
macro_rules! methods {
    ($table:ident = |$ruby:ident, $receiver:ident: $receiver_type:ty, $call:ident|
     $($names:literal ($($parameter:ident: $kind:ty),*) => $body:expr;)*) => {
        #[allow(unused_variables, unused_mut, reason = "a row may name a parameter only for its arity")]
        #[allow(clippy::diverging_sub_expression, clippy::let_unit_value, clippy::unit_arg, reason = "any expression is a body")]
        pub static $table: &[$crate::runtime::ruby::NativeMethod] = &[$($crate::runtime::ruby::NativeMethod {
            names: $names,
            fewest: 0 $(+ <$kind as $crate::runtime::ruby::Parameter>::FEWEST)*,
            most: 0 $(+ <$kind as $crate::runtime::ruby::Parameter>::MOST)*,
            function: |$ruby, $call| {
                let Some($receiver) = <$receiver_type as $crate::runtime::ruby::Receiver>::of($call.receiver) else {
                    return Err($ruby.wrong_receiver($call.receiver));
                };
                let mut remaining = $call.arguments;
                $(let $parameter = <$kind as $crate::runtime::ruby::Parameter>::take($ruby, &mut remaining)?;)*
                Ok($crate::runtime::ruby::Outcome::into_value($body))
            },
        }),*];
    };
}
pub(crate) use methods;

pub trait Receiver<'a>: Sized {
    fn of(value: &'a Value) -> Option<Self>;
}

macro_rules! receivers {
    ($($kind:ty: $pattern:pat => $receiver:expr;)*) => {$(
        impl<'a> Receiver<'a> for $kind {
            #[inline(always)]
            fn of(value: &'a Value) -> Option<Self> {
                if let $pattern = value { Some($receiver) } else { None }
            }
        }
    )*};
}

receivers! {
    &'a Array: Value::ArrayRef(array) => array;
    &'a Text: Value::Text(text) => text;
    Str: Value::Text(text) => text.content();
    Encoded: Value::Text(text) => text.encoded();
    &'a Map: Value::Map(map) => map;
    &'a Object: Value::Object(object) => object;
    f64: Value::Float(number) => number.get();
}

impl Receiver<'_> for Module {
    #[inline(always)]
    fn of(value: &Value) -> Option<Self> {
        value.as_module()
    }
}

impl<'a> Receiver<'a> for Spelling<'a> {
    #[inline(always)]
    fn of(value: &'a Value) -> Option<Self> {
        value.spelling()
    }
}

impl<'a> Receiver<'a> for &'a Value {
    #[inline(always)]
    fn of(value: &'a Value) -> Option<Self> {
        Some(value)
    }
}

pub trait Parameter<'a>: Sized {
    const FEWEST: usize = 1;
    const MOST: usize = 1;

    /// Takes what it needs from the front of `remaining`.
    fn take(ruby: &mut Ruby, remaining: &mut &'a [Value]) -> Flow<Self>;
}

macro_rules! parameters {
    ($($kind:ty: $conversion:ident;)*) => {$(
        impl Parameter<'_> for $kind {
            #[inline]
            fn take(ruby: &mut Ruby, remaining: &mut &[Value]) -> Flow<Self> {
                ruby.$conversion(remaining.split_off_first().unwrap_or(Value::UNDEF))
            }
        }
    )*};
}

parameters! {
    i64: integer;
    f64: float;
    Str: string;
    Encoded: encoded;
    Text: text;
    Encoding: encoding;
    Symbol: name;
    Array: array;
    Map: map;
    Module: module;
}

impl<'a> Parameter<'a> for &'a Value {
    #[inline(always)]
    fn take(_: &mut Ruby, remaining: &mut &'a [Value]) -> Flow<Self> {
        Ok(remaining.split_off_first().unwrap_or(Value::UNDEF))
    }
}

impl<'a, T: Parameter<'a>> Parameter<'a> for Option<T> {
    const FEWEST: usize = 0;

    #[inline(always)]
    fn take(ruby: &mut Ruby, remaining: &mut &'a [Value]) -> Flow<Self> {
        if remaining.is_empty() { Ok(None) } else { T::take(ruby, remaining).map(Some) }
    }
}

impl<'a> Parameter<'a> for &'a [Value] {
    const FEWEST: usize = 0;
    const MOST: usize = NativeMethod::UNLIMITED;

    #[inline(always)]
    fn take(_: &mut Ruby, remaining: &mut &'a [Value]) -> Flow<Self> {
        Ok(std::mem::take(remaining))
    }
}

/// What Rust's types are in Ruby. It differs from `Value::from` in making Ruby's strings, and not Perl's.
pub trait Outcome {
    fn into_value(self) -> Value;
}

macro_rules! outcomes {
    ($($($kind:ty),* => |$result:pat_param| $value:expr;)*) => {$($(
        impl Outcome for $kind {
            #[inline(always)]
            fn into_value(self) -> Value {
                let $result = self;
                $value
            }
        }
    )*)*};
}

outcomes! {
    Value => |value| value;
    &Value => |value| value.clone();
    () => |()| Value::Undef;
    bool, i64, i32, u32, usize, f64, BigInt, Symbol, Module, Text, Map, Object, Array => |plain| plain.into();
    Str, Encoded => |content| Text::holding(content).into();
    &str, String => |text| Text::utf8(text).into();
    std::cmp::Ordering => |order| Value::Int(order as i64);
}

impl<T: Outcome> Outcome for Option<T> {
    #[inline(always)]
    fn into_value(self) -> Value {
        self.map_or(Value::Undef, T::into_value)
    }
}

impl<T: Outcome> Outcome for Vec<T> {
    #[inline]
    fn into_value(self) -> Value {
        Array::holding(self.into_iter().map(T::into_value).collect()).into()
    }
}

impl<A: Outcome, B: Outcome> Outcome for (A, B) {
    #[inline]
    fn into_value(self) -> Value {
        Array::holding(vec![self.0.into_value(), self.1.into_value()]).into()
    }
}
