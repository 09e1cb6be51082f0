//! Formatting, packing and transliterating text.

pub mod bit_vectors;
pub mod case;
pub mod character_names;
pub mod ctype;
pub mod escapes;
pub mod formats;
pub mod locale;
pub mod malformed;
pub mod pack;
pub mod sprintf;
pub mod transcoding;
pub mod transliteration;
pub mod unicode;

pub use crate::runtime::floats;
