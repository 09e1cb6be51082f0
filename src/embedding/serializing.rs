//! From any type that implements `Serialize` to [`Data`].
//!
//! A struct becomes a hash. An enum's variant becomes its name, or a hash of one pair if it has content.

use std::cell::Cell;

use num_bigint::BigInt;
use serde::ser::{self, Serialize};

use super::data::DEEPEST;
use super::{Data, Handle, Mismatch};

/// The name under which [`Data`] and [`Handle`] introduce themselves to this crate's own serializer and deserializer.
pub(super) const OWN_TYPE: &str = "$perlite::Data";

thread_local! {
    /// serde's model has no room for a handle or a big integer, so one waits here while its name is passed.
    pub(super) static PASSING: Cell<Option<Data>> = const { Cell::new(None) };
}

pub fn data_of(value: &(impl Serialize + ?Sized)) -> Result<Data, Mismatch> {
    value.serialize(Serializer { depth: 0 })
}

/// The arguments of a call: a tuple of any types that implement `Serialize`, or a slice of [`Data`].
pub trait Arguments {
    fn into_data(self) -> Result<Vec<Data>, Mismatch>;
}

impl Arguments for &[Data] {
    fn into_data(self) -> Result<Vec<Data>, Mismatch> {
        Ok(self.to_vec())
    }
}

macro_rules! tuples {
    ($(($($item:ident $index:tt),*))*) => {$(
        impl<$($item: Serialize),*> Arguments for ($($item,)*) {
            fn into_data(self) -> Result<Vec<Data>, Mismatch> {
                Ok(vec![$(data_of(&self.$index).map_err(|fault| fault.inside(concat!("arguments[", $index, "]")))?),*])
            }
        }
    )*};
}

tuples!(() (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

impl Serialize for Data {
    fn serialize<S: ser::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Data::Nothing => serializer.serialize_unit(),
            Data::Boolean(truth) => serializer.serialize_bool(*truth),
            Data::Integer(number) => serializer.serialize_i64(*number),
            Data::BigInteger(number) if let Ok(number) = i128::try_from(number) => serializer.serialize_i128(number),
            Data::Float(number) => serializer.serialize_f64(*number),
            Data::Text(text) => serializer.serialize_str(text),
            Data::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Data::List(items) => serializer.collect_seq(items),
            Data::Map(pairs) => serializer.collect_map(pairs),
            Data::Pairs(pairs) => serializer.collect_map(pairs.iter().map(|(key, value)| (key, value))),
            Data::BigInteger(_) | Data::Handle(_) => {
                PASSING.set(Some(self.clone()));
                let outcome = serializer.serialize_unit_struct(OWN_TYPE);
                PASSING.take().map_or(outcome, |lost| {
                    Err(ser::Error::custom(format_args!("{lost:?} has no place in this format")))
                })
            }
        }
    }
}

impl Serialize for Handle {
    fn serialize<S: ser::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Data::Handle(self.clone()).serialize(serializer)
    }
}

#[derive(Clone, Copy)]
struct Serializer {
    depth: usize,
}

type Outcome<T = Data> = Result<T, Mismatch>;

impl Serializer {
    fn open(self, variant: Option<&'static str>) -> Outcome<Container> {
        if self.depth >= DEEPEST {
            return Err(Mismatch::new(format_args!("nested more than {DEEPEST} deep")));
        }
        Ok(Container { inner: Serializer { depth: self.depth + 1 }, variant, items: Vec::new() })
    }
}

/// A list, or a hash whose keys and values alternate.
struct Container {
    inner: Serializer,
    variant: Option<&'static str>,
    items: Vec<Data>,
}

impl Container {
    fn push_item(&mut self, item: &(impl Serialize + ?Sized)) -> Outcome<()> {
        let item = item.serialize(self.inner).map_err(|fault| fault.inside(format_args!("[{}]", self.items.len())))?;
        self.items.push(item);
        Ok(())
    }

    /// Adds the value for the key that was added last.
    fn push_value(&mut self, value: &(impl Serialize + ?Sized)) -> Outcome<()> {
        let value = value.serialize(self.inner).map_err(|fault| fault.inside(step_to(self.items.last())))?;
        self.items.push(value);
        Ok(())
    }

    fn into_list(self) -> Outcome {
        Ok(tagged(self.variant, Data::List(self.items)))
    }

    fn into_hash(self) -> Outcome {
        let mut items = self.items.into_iter();
        Ok(tagged(self.variant, Data::of_pairs(std::iter::from_fn(|| items.next().zip(items.next())).collect())))
    }
}

/// How a path spells the step to the value of `key`.
pub(super) fn step_to(key: Option<&Data>) -> String {
    match key {
        Some(Data::Text(name)) => format!(".{name}"),
        Some(Data::Integer(number)) => format!("[{number}]"),
        _ => "[...]".into(),
    }
}

fn tagged(variant: Option<&str>, content: Data) -> Data {
    match variant {
        Some(name) => Data::Map([(name.into(), content)].into()),
        None => content,
    }
}

macro_rules! scalars {
    ($($method:ident($source:ty) => $convert:expr;)*) => {$(
        fn $method(self, value: $source) -> Outcome {
            Ok($convert(value))
        }
    )*};
}

fn integer(number: impl Into<i64>) -> Data {
    Data::Integer(number.into())
}

fn wide_integer(number: impl Into<BigInt> + TryInto<i64> + Copy) -> Data {
    TryInto::<i64>::try_into(number).map_or_else(|_| Data::BigInteger(number.into()), Data::Integer)
}

impl ser::Serializer for Serializer {
    type Ok = Data;
    type Error = Mismatch;
    type SerializeSeq = Container;
    type SerializeTuple = Container;
    type SerializeTupleStruct = Container;
    type SerializeTupleVariant = Container;
    type SerializeMap = Container;
    type SerializeStruct = Container;
    type SerializeStructVariant = Container;

    scalars! {
        serialize_bool(bool) => Data::Boolean;
        serialize_i8(i8) => integer;
        serialize_i16(i16) => integer;
        serialize_i32(i32) => integer;
        serialize_i64(i64) => integer;
        serialize_u8(u8) => integer;
        serialize_u16(u16) => integer;
        serialize_u32(u32) => integer;
        serialize_u64(u64) => wide_integer;
        serialize_i128(i128) => wide_integer;
        serialize_u128(u128) => wide_integer;
        serialize_f32(f32) => |number: f32| Data::Float(number.into());
        serialize_f64(f64) => Data::Float;
        serialize_char(char) => |letter: char| Data::Text(letter.into());
        serialize_str(&str) => Data::from;
        serialize_bytes(&[u8]) => |bytes: &[u8]| Data::Bytes(bytes.into());
    }

    fn serialize_none(self) -> Outcome {
        Ok(Data::Nothing)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Outcome {
        Ok(Data::Nothing)
    }

    fn serialize_unit_struct(self, name: &'static str) -> Outcome {
        Ok(if name == OWN_TYPE { PASSING.take().unwrap_or_default() } else { Data::Nothing })
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Outcome {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Outcome {
        let mut hash = self.open(None)?;
        ser::SerializeStruct::serialize_field(&mut hash, variant, value)?;
        hash.into_hash()
    }

    fn serialize_seq(self, _: Option<usize>) -> Outcome<Container> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Outcome<Container> {
        self.open(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Outcome<Container> {
        self.open(None)
    }

    fn serialize_tuple_variant(self, _: &'static str, _: u32, variant: &'static str, _: usize) -> Outcome<Container> {
        self.open(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Container> {
        self.open(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Outcome<Container> {
        self.open(None)
    }

    fn serialize_struct_variant(self, _: &'static str, _: u32, variant: &'static str, _: usize) -> Outcome<Container> {
        self.open(Some(variant))
    }
}

macro_rules! containers {
    ($($kind:ident: $method:ident($($name:ident)?) $push:ident $end:ident;)*) => {$(
        impl ser::$kind for Container {
            type Ok = Data;
            type Error = Mismatch;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Outcome<()> {
                $(self.items.push($name.into());)?
                self.$push(value)
            }

            fn end(self) -> Outcome {
                self.$end()
            }
        }
    )*};
}

containers! {
    SerializeSeq: serialize_element() push_item into_list;
    SerializeTuple: serialize_element() push_item into_list;
    SerializeTupleStruct: serialize_field() push_item into_list;
    SerializeTupleVariant: serialize_field() push_item into_list;
    SerializeStruct: serialize_field(name) push_value into_hash;
    SerializeStructVariant: serialize_field(name) push_value into_hash;
}

impl ser::SerializeMap for Container {
    type Ok = Data;
    type Error = Mismatch;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome<()> {
        self.items.push(key.serialize(self.inner)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome<()> {
        self.push_value(value)
    }

    fn end(self) -> Outcome {
        self.into_hash()
    }
}
