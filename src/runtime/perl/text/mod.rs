//! Formatting, packing and transliterating text.
