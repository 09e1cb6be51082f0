//! Formatting, packing and transliterating text.

pub mod case;
pub mod character_names;
mod floats;
pub mod sprintf;
pub mod transliteration;
