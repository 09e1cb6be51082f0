//! How features are spelt in `$^H` and `%^H`, where modules such as `common::sense` read and set them.
//!
//! Four bits of `$^H` number a bundle. With all four set, each feature has its own key in `%^H`.
//! Modules from before 5.42 write those keys too, so for a feature that was permanent then, the key says that it is off.

use crate::runtime::{Features, Hints};
use crate::value::{Str, Table};

pub const BUNDLE_SHIFT: u32 = 26;
pub const BUNDLE_MASK: u32 = 15 << BUNDLE_SHIFT;
/// The minor version with which each numbered bundle starts.
pub const BUNDLES: [u32; 10] = [0, 10, 11, 15, 23, 27, 35, 37, 39, 41];
pub const UNICODE_STRINGS_HINT: u32 = 0x800;

/// The functions of `builtin` that `use v5.MINOR` imports.
pub fn builtin_bundle(minor: u32) -> &'static [&'static str] {
    const SINCE_39: &[&str] = &[
        "true",
        "false",
        "weaken",
        "unweaken",
        "is_weak",
        "blessed",
        "refaddr",
        "reftype",
        "ceil",
        "floor",
        "is_tainted",
        "trim",
        "indexed",
    ];
    if minor >= 39 { SINCE_39 } else { &[] }
}

/// The key in `%^H` for a feature of this name.
pub fn key(name: &str) -> Str {
    let short = match name {
        "current_sub" => "__SUB__",
        "unicode_eval" => "unieval",
        "unicode_strings" => "unicode",
        "declared_refs" => "myref",
        "extra_paired_delimiters" => "more_delims",
        "smartmatch" => "no_smartmatch",
        "apostrophe_as_package_separator" => "no_apos_as_name_sep",
        same => same,
    };
    format!("feature_{short}").into()
}

fn keys() -> impl Iterator<Item = (Str, Features)> {
    Features::all().iter_names().map(|(name, feature)| (key(&name.to_lowercase()), feature))
}

pub fn read(hints: Hints, table: &Table) -> Features {
    match BUNDLES.get(((hints.bits() & BUNDLE_MASK) >> BUNDLE_SHIFT) as usize) {
        Some(minor) => Features::bundle(*minor),
        None => {
            let from_hints: Features =
                keys().filter(|(key, _)| table.get(key).is_some()).map(|(_, feature)| feature).collect();
            from_hints ^ Features::ONCE_PERMANENT
        }
    }
}

/// `hints`, with the number of the bundle that `features` is, if it is one.
pub fn numbered(hints: Hints, features: Features) -> Hints {
    let bundle = BUNDLES.iter().position(|minor| Features::bundle(*minor) == features);
    let bundle = bundle.map_or(BUNDLE_MASK, |index| (index as u32) << BUNDLE_SHIFT);
    let unicode = if features.contains(Features::UNICODE_STRINGS) { UNICODE_STRINGS_HINT } else { 0 };
    Hints::from_bits_retain(hints.bits() & !(BUNDLE_MASK | UNICODE_STRINGS_HINT) | bundle | unicode)
}

/// Spells `features` in both places, and returns the new `$^H`.
pub fn write(features: Features, hints: Hints, table: &mut Table) -> Hints {
    let hints = numbered(hints, features);
    for (key, feature) in keys() {
        if hints.bits() & BUNDLE_MASK == BUNDLE_MASK && (features ^ Features::ONCE_PERMANENT).contains(feature) {
            table.insert(&key, 1.into());
        } else {
            table.remove(&key);
        }
    }
    hints
}
