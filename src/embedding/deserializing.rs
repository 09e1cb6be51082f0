//! From [`Data`] to any type that implements `Deserialize`.
//!
//! Perl does not tell `42` from `"42"`, or `1` from true, so for Perl each serves for the other.
//!
//! Invariant: a value is converted only where it could be converted back.

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, Visitor};

use super::serializing::{OWN_TYPE, PASSING, step_to};
use super::{Data, Handle, Mismatch};
use crate::program::Language;

type Outcome<T> = Result<T, Mismatch>;

pub fn value_of<T: DeserializeOwned>(data: Data, language: Language) -> Outcome<T> {
    T::deserialize(Deserializer { data, language, role: Role::Value })
}

/// The arguments of a host function. Those that are missing at the end can be `Option`s.
pub fn arguments_of<T: DeserializeOwned>(arguments: Vec<Data>, language: Language) -> Outcome<T> {
    let deserializer = Deserializer { data: Data::List(arguments), language, role: Role::Arguments };
    T::deserialize(deserializer).map_err(|fault| fault.inside("arguments"))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    Arguments,
}

struct Deserializer {
    data: Data,
    language: Language,
    role: Role,
}

impl Deserializer {
    /// The number that a Perl string is, if it has no more to it.
    fn read_as_number(self) -> Deserializer {
        let (Data::Text(text), Language::Perl) = (&self.data, self.language) else { return self };
        let integer = text.parse::<i128>().ok().filter(|number| number.to_string() == *text);
        let is_decimal = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
        let float = text.parse().ok().filter(|number: &f64| is_decimal && number.is_finite());
        match integer.map(|number| num_bigint::BigInt::from(number).into()).or(float.map(Data::Float)) {
            Some(data) => Deserializer { data, ..self },
            None => self,
        }
    }

    fn integer<'de, V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.read_as_number() {
            Deserializer { data: Data::Float(number), .. } if number.fract() == 0.0 && number.abs() <= MOST_EXACT => {
                visitor.visit_i64(number as i64)
            }
            other => de::Deserializer::deserialize_any(other, visitor),
        }
    }

    /// `fits` says whether the type has the number.
    fn float<'de, V: Visitor<'de>>(self, visitor: V, fits: fn(f64) -> bool) -> Outcome<V::Value> {
        let this = self.read_as_number();
        let number = match &this.data {
            Data::Float(number) => Some(*number),
            Data::Integer(number) => Some(*number as f64).filter(|float| *float as i128 == i128::from(*number)),
            Data::BigInteger(_) => None,
            _ => return de::Deserializer::deserialize_any(this, visitor),
        };
        let loss = || Mismatch::new(format_args!("{:?} would lose digits as a float", this.data));
        visitor.visit_f64(number.filter(|number| fits(*number)).ok_or_else(loss)?)
    }
}

/// Up to here, a float holds every integer.
const MOST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Whether an `f32` has the number, or is written with the same digits.
fn fits_f32(number: f64) -> bool {
    number.is_nan() || f64::from(number as f32) == number || (number as f32).to_string().parse() == Ok(number)
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let language = self.language;
        match self.data {
            Data::Nothing => visitor.visit_unit(),
            Data::Boolean(truth) => visitor.visit_bool(truth),
            Data::Integer(number) => visitor.visit_i64(number),
            Data::BigInteger(number) => {
                match (u64::try_from(&number), i128::try_from(&number), u128::try_from(&number)) {
                    (Ok(number), ..) => visitor.visit_u64(number),
                    (_, Ok(number), _) => visitor.visit_i128(number),
                    (.., Ok(number)) => visitor.visit_u128(number),
                    _ => Err(de::Error::invalid_value(de::Unexpected::Other("an integer of over 128 bits"), &visitor)),
                }
            }
            Data::Float(number) => visitor.visit_f64(number),
            Data::Text(text) => visitor.visit_string(text),
            Data::Bytes(bytes) => visitor.visit_byte_buf(bytes),
            Data::List(items) => {
                let (count, mut items) = (items.len(), Items { rest: items.into_iter().enumerate(), language });
                let value = visitor.visit_seq(&mut items)?;
                let taken = count - items.rest.len();
                if taken < count {
                    Err(Mismatch::new(format_args!("{count} items, expected {taken}")))
                } else {
                    Ok(value)
                }
            }
            Data::Map(_) | Data::Pairs(_) => visitor.visit_map(Entries::of(self.data, language)),
            Data::Handle(_) => Err(de::Error::invalid_type(de::Unexpected::Other("code or an object"), &visitor)),
        }
    }

    forward!(integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    forward!(integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    forward!(deserialize_string: deserialize_str deserialize_char);

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.float(visitor, fits_f32)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.float(visitor, |_| true)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match (&self.data, self.language) {
            (Data::Integer(number @ (0 | 1)), Language::Perl) => visitor.visit_bool(*number == 1),
            (Data::Text(text), Language::Perl) if matches!(text.as_str(), "" | "0" | "1") => {
                visitor.visit_bool(text == "1")
            }
            (Data::Nothing, _) if self.language == Language::Perl => visitor.visit_bool(false),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match (&self.data, self.language) {
            (Data::Integer(number), Language::Perl) => visitor.visit_string(number.to_string()),
            (Data::BigInteger(number), Language::Perl) => visitor.visit_string(number.to_string()),
            (Data::Float(number), Language::Perl) => visitor.visit_string(number.to_string()),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if matches!(self.data, Data::Nothing) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// `()` asks for no value, whatever there is. As the type of a function's arguments, it allows none.
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.data {
            Data::List(items) if self.role == Role::Arguments && !items.is_empty() => {
                Err(Mismatch::new(format_args!("{} items, expected 0", items.len())))
            }
            _ => visitor.visit_unit(),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Outcome<V::Value> {
        if name != OWN_TYPE {
            return visitor.visit_newtype_struct(self);
        }
        PASSING.set(Some(self.data));
        visitor.visit_unit()
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        if let Data::Bytes(bytes) = &self.data {
            self.data = bytes.iter().map(|byte| i64::from(*byte)).collect();
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(mut self, length: usize, visitor: V) -> Outcome<V::Value> {
        if let (Data::List(items), Role::Arguments) = (&mut self.data, self.role) {
            items.resize(length.max(items.len()), Data::Nothing);
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.data {
            Data::Text(name) => visitor.visit_enum(de::value::StringDeserializer::new(name)),
            Data::Map(ref pairs) if pairs.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries::of(self.data, self.language)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any!(bytes byte_buf unit_struct tuple_struct map struct identifier);
}

struct Items {
    rest: std::iter::Enumerate<std::vec::IntoIter<Data>>,
    language: Language,
}

impl<'de> de::SeqAccess<'de> for Items {
    type Error = Mismatch;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<Option<T::Value>> {
        let Some((index, data)) = self.rest.next() else { return Ok(None) };
        let item = seed.deserialize(Deserializer { data, language: self.language, role: Role::Value });
        item.map(Some).map_err(|fault| fault.inside(format_args!("[{index}]")))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

struct Entries {
    rest: std::vec::IntoIter<(Data, Data)>,
    /// The entry whose key has been read.
    current: (Data, Data),
    language: Language,
}

impl Entries {
    fn of(hash: Data, language: Language) -> Entries {
        let pairs = match hash {
            Data::Map(pairs) => pairs.into_iter().map(|(key, value)| (Data::Text(key), value)).collect(),
            Data::Pairs(pairs) => pairs,
            _ => Vec::new(),
        };
        Entries { rest: pairs.into_iter(), current: Default::default(), language }
    }

    fn read<'de, T: DeserializeSeed<'de>>(&self, seed: T, data: Data) -> Outcome<T::Value> {
        let value = seed.deserialize(Deserializer { data, language: self.language, role: Role::Value });
        value.map_err(|fault| fault.inside(step_to(Some(&self.current.0))))
    }
}

impl<'de> de::MapAccess<'de> for Entries {
    type Error = Mismatch;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Outcome<Option<K::Value>> {
        let Some(entry) = self.rest.next() else { return Ok(None) };
        self.current = entry;
        self.read(seed, self.current.0.clone()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Outcome<V::Value> {
        let value = std::mem::take(&mut self.current.1);
        self.read(seed, value)
    }
}

/// Takes the data that this crate's own deserializer has left for it.
struct Collector;

impl Visitor<'_> for Collector {
    type Value = Data;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a value that comes straight from an interpreter")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Data, E> {
        PASSING.take().ok_or_else(|| E::invalid_type(de::Unexpected::Unit, &self))
    }
}

/// Only from an interpreter, and not from other formats.
impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Data, D::Error> {
        deserializer.deserialize_newtype_struct(OWN_TYPE, Collector)
    }
}

impl<'de> Deserialize<'de> for Handle {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Handle, D::Error> {
        match Data::deserialize(deserializer)? {
            Data::Handle(handle) => Ok(handle),
            _ => Err(de::Error::invalid_type(de::Unexpected::Other("plain data"), &"code or an object")),
        }
    }
}
