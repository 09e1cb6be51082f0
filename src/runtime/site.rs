//! Where a statement is, and the lexical settings that it was compiled under.

use std::cell::Cell;
use std::rc::Rc;

use super::perl::warnings::WarningBits;
use crate::value::{Class, Str, Value};

#[derive(Clone)]
pub struct Site {
    /// A cell, because a statement's line is settled only once it has been parsed.
    pub line: Cell<u32>,
    pub pragmas: Rc<Pragmas>,
}

impl Site {
    /// Whether the statement is part of a built-in module or class.
    pub fn is_built_in(&self) -> bool {
        [&b"/perlite/"[..], b"<internal>"].iter().any(|start| self.pragmas.file.bytes().starts_with(start))
    }

    #[inline]
    pub fn has(&self, hints: Hints) -> bool {
        self.pragmas.hints.intersects(hints)
    }
}

#[derive(Clone)]
pub struct Pragmas {
    pub file: Str,
    pub package: Class,
    pub hints: Hints,
    pub features: Features,
    /// The minor number of the `use VERSION` that is in force, or zero.
    pub version: u32,
    /// `use source::encoding 'ascii'`
    pub is_ascii_only: bool,
    /// Set for an `evalbytes`, which unlike an `eval` has source filters of its own.
    pub evaluates_bytes: bool,
    /// Absent outside `use warnings` and `no warnings`, where `$^W` decides.
    pub warnings: Option<WarningBits>,
    /// The content of `%^H`.
    pub hint_hash: Option<Rc<[(Str, Value)]>>,
}

impl Pragmas {
    pub fn new(file: Str, package: Class) -> Pragmas {
        let (hints, features) = (Hints::empty(), Features::DEFAULT);
        Pragmas {
            file,
            package,
            hints,
            features,
            version: 0,
            is_ascii_only: false,
            evaluates_bytes: false,
            warnings: None,
            hint_hash: None,
        }
    }

    pub fn hint(&self, key: &str) -> Option<&Value> {
        self.hint_hash.as_ref()?.iter().find(|(name, _)| *name == *key).map(|(_, value)| value)
    }
}

bitflags::bitflags! {
    /// The bits of `$^H`. Modules set them by number, so the values are perl's.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Hints: u32 {
        const INTEGER = 0x1;
        const STRICT_REFS = 0x2;
        const BYTES = 0x8;
        /// Either of the bits that `use locale` sets.
        const LOCALE = 0x14;
        /// Under these, strings do not compare by their characters.
        const OWN_ORDER = 0x1C;
        const EXPLICIT_STRICT_REFS = 0x20;
        const EXPLICIT_STRICT_SUBS = 0x40;
        const EXPLICIT_STRICT_VARS = 0x80;
        const STRICT_SUBS = 0x200;
        const STRICT_VARS = 0x400;
        const HAS_HINT_HASH = 0x2_0000;
        /// `use re 'taint'`
        const CAPTURES_KEEP_TAINT = 0x10_0000;
        const FILE_TESTS_ASK_SYSTEM = 0x20_0000;
        const NO_OVERLOADING = 0x0100_0000;
        const UTF8 = 0x0080_0000;
        const _ = !0;
    }

    /// Each is named as `use feature` names it, in capitals.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Features: u32 {
        const SAY = 1;
        const STATE = 1 << 1;
        const SWITCH = 1 << 2;
        const UNICODE_STRINGS = 1 << 3;
        const UNICODE_EVAL = 1 << 4;
        const EVALBYTES = 1 << 5;
        const CURRENT_SUB = 1 << 6;
        const FC = 1 << 7;
        const POSTDEREF_QQ = 1 << 8;
        const BITWISE = 1 << 9;
        const ISA = 1 << 10;
        const SIGNATURES = 1 << 11;
        const INDIRECT = 1 << 12;
        const MULTIDIMENSIONAL = 1 << 13;
        const BAREWORD_FILEHANDLES = 1 << 14;
        const TRY = 1 << 15;
        const DEFER = 1 << 16;
        const REFALIASING = 1 << 17;
        const DECLARED_REFS = 1 << 18;
        const EXTRA_PAIRED_DELIMITERS = 1 << 19;
        const MODULE_TRUE = 1 << 20;
        const CLASS = 1 << 21;
        const SMARTMATCH = 1 << 22;
        const APOSTROPHE_AS_PACKAGE_SEPARATOR = 1 << 23;
        const KEYWORD_ANY = 1 << 24;
        const KEYWORD_ALL = 1 << 25;
        const ENHANCED_XX = 1 << 26;
    }
}

impl Hints {
    /// Each tag of `strict`, its hint, and the hint which says that `use VERSION` must leave it alone.
    pub const STRICTURES: [(&str, Hints, Hints); 3] = [
        ("refs", Hints::STRICT_REFS, Hints::EXPLICIT_STRICT_REFS),
        ("subs", Hints::STRICT_SUBS, Hints::EXPLICIT_STRICT_SUBS),
        ("vars", Hints::STRICT_VARS, Hints::EXPLICIT_STRICT_VARS),
    ];
}

/// The kinds of literal that `overload::constant` can handle, in the order of their bits in `$^H`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Literal {
    Integer,
    Float,
    /// An integer in base 2, 8 or 16.
    Binary,
    String,
    Pattern,
}

impl Literal {
    pub const ALL: [Literal; 5] =
        [Literal::Integer, Literal::Float, Literal::Binary, Literal::String, Literal::Pattern];

    /// The key of its handler in `%^H`.
    pub fn name(self) -> &'static str {
        ["integer", "float", "binary", "q", "qr"][self as usize]
    }

    pub fn hint(self) -> Hints {
        Hints::from_bits_retain(0x1000 << self as u32)
    }
}

impl Features {
    /// Parts of the language that became features in 5.42, so that they could be turned off.
    pub const ONCE_PERMANENT: Features = Features::SMARTMATCH.union(Features::APOSTROPHE_AS_PACKAGE_SEPARATOR);
    pub const DEFAULT: Features = Features::INDIRECT
        .union(Features::MULTIDIMENSIONAL)
        .union(Features::BAREWORD_FILEHANDLES)
        .union(Features::ONCE_PERMANENT);

    /// What `use v5.MINOR` turns on.
    pub fn bundle(minor: u32) -> Features {
        let additions = [
            (10, Features::SAY | Features::STATE | Features::SWITCH),
            (11, Features::UNICODE_STRINGS),
            (15, Features::UNICODE_EVAL | Features::EVALBYTES | Features::CURRENT_SUB | Features::FC),
            (23, Features::POSTDEREF_QQ),
            (27, Features::BITWISE),
            (35, Features::ISA | Features::SIGNATURES),
            (37, Features::MODULE_TRUE),
            (39, Features::TRY),
        ];
        let removals = [
            (35, Features::INDIRECT | Features::MULTIDIMENSIONAL | Features::SWITCH),
            (37, Features::BAREWORD_FILEHANDLES),
            (41, Features::ONCE_PERMANENT),
        ];
        let so_far = |rows: &[(u32, Features)]| rows.iter().filter(|row| minor >= row.0).map(|row| row.1).collect();
        Features::DEFAULT.union(so_far(&additions)).difference(so_far(&removals))
    }
}
