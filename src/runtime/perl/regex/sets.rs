//! Sets of characters, and those that `\w` and `[:alpha:]` name.

use std::rc::Rc;

use super::modifiers::Charset;
use super::properties::Deferred;
use crate::runtime::perl::text::transliteration::Ranges;

#[derive(Clone)]
pub enum Set {
    Ranges(Ranges),
    /// These characters in any case, by the rules of a charset.
    Folded(Ranges, Charset),
    Named(&'static NamedClass, Charset),
    /// A property that the engine knows by this name.
    Property(String),
    Deferred(Rc<Deferred>),
    Not(Box<Set>),
    Union(Vec<Set>),
    Intersection(Vec<Set>),
}

impl Set {
    pub fn range(first: u32, last: u32) -> Set {
        Set::Ranges(vec![first..=last])
    }

    /// Whether it has no members at all, not even empty ones.
    pub fn is_nothing(&self) -> bool {
        matches!(self, Set::Union(members) if members.is_empty())
    }

    pub fn negated(self) -> Set {
        if let Set::Not(inner) = self { *inner } else { Set::Not(Box::new(self)) }
    }

    pub fn negated_if(self, is_negated: bool) -> Set {
        if is_negated { self.negated() } else { self }
    }

    pub fn or(self, other: Set) -> Set {
        match self {
            Set::Union(mut members) => {
                members.push(other);
                Set::Union(members)
            }
            only => Set::Union(vec![only, other]),
        }
    }

    pub fn and(self, other: Set) -> Set {
        match self {
            Set::Intersection(mut members) => {
                members.push(other);
                Set::Intersection(members)
            }
            only => Set::Intersection(vec![only, other]),
        }
    }

    /// `\h`
    pub fn horizontal_space() -> Set {
        Set::range(9, 9).or(Set::Property("Zs".into()))
    }

    /// `\v`
    pub fn vertical_space() -> Set {
        Set::Ranges(vec![10..=13, 0x85..=0x85, 0x2028..=0x2029])
    }
}

pub struct NamedClass {
    name: &'static str,
    /// The first and the last character of each range, under ASCII's rules.
    ascii: &'static [u8],
    /// The properties that Unicode's rules add. After a `!` they add everything else.
    unicode: &'static str,
}

const fn class(name: &'static str, ascii: &'static [u8], unicode: &'static str) -> NamedClass {
    NamedClass { name, ascii, unicode }
}

pub static WORD: NamedClass = class("word", b"09AZ__az", "Alphabetic M Nd Pc Join_Control");

static CLASSES: &[NamedClass] = &[
    class("digit", b"09", "Nd"),
    class("space", b"\t\r  ", "White_Space"),
    class("blank", b"\t\t  ", "Zs"),
    class("alpha", b"AZaz", "Alphabetic"),
    class("alnum", b"09AZaz", "Alphabetic Nd"),
    class("upper", b"AZ", "Uppercase"),
    class("lower", b"az", "Lowercase"),
    class("cased", b"AZaz", "Cased"),
    class("punct", b"!/:@[`{~", "P"),
    class("graph", b"!~", "!White_Space Cc Cs Cn"),
    class("print", b" ~", "!Cc Cs Cn"),
    class("cntrl", b"\0\x1f\x7f\x7f", "Cc"),
    class("xdigit", b"09AFaf", "Hex_Digit"),
    class("ascii", b"\0\x7f", ""),
];

impl NamedClass {
    pub fn find(name: &str, ignore_case: bool) -> Option<&'static NamedClass> {
        let name = if ignore_case && matches!(name, "upper" | "lower") { "cased" } else { name };
        CLASSES.iter().chain([&WORD]).find(|class| class.name == name)
    }

    #[inline]
    pub fn has_ascii(&self, byte: u8) -> bool {
        self.ascii.chunks(2).any(|pair| (pair[0]..=pair[1]).contains(&byte))
    }

    /// Whether it has a character outside ASCII under Unicode's rules, where that takes no table of the engine's.
    pub fn has_if_plain(&self, code: u32) -> Option<bool> {
        let character = char::from_u32(code)?;
        match self.name {
            "space" => Some(character.is_whitespace()),
            "word" | "alpha" | "alnum" if character.is_alphabetic() => Some(true),
            "digit" if !character.is_numeric() => Some(false),
            _ => None,
        }
    }

    pub fn in_ascii(&self) -> Set {
        Set::Ranges(self.ascii.chunks(2).map(|pair| pair[0].into()..=pair[1].into()).collect())
    }

    pub fn in_unicode(&self) -> Set {
        let properties =
            |names: &str| Set::Union(names.split_whitespace().map(|name| Set::Property(name.into())).collect());
        match self.unicode.strip_prefix('!') {
            Some(others) => properties(others).negated(),
            None => properties(self.unicode).or(self.in_ascii()),
        }
    }
}
