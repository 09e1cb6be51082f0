//! Sets of characters, and those that `\w` and `[:alpha:]` name.

use crate::runtime::perl::text::unicode;
use std::rc::Rc;
use std::sync::OnceLock;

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
    Property(&'static str),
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
        Set::Ranges(unicode::known("horizspace"))
    }

    /// `\v`
    pub fn vertical_space() -> Set {
        Set::Ranges(vec![10..=13, 0x85..=0x85, 0x2028..=0x2029])
    }
}

pub struct NamedClass {
    pub name: &'static str,
    /// The first and the last character of each range, under ASCII's rules.
    ascii: &'static [u8],
    /// For a class with hundreds of ranges, the engine's properties that make it up. They compile much sooner.
    properties: &'static [&'static str],
    unicode: OnceLock<Ranges>,
}

const fn class(name: &'static str, ascii: &'static [u8], properties: &'static [&'static str]) -> NamedClass {
    NamedClass { name, ascii, properties, unicode: OnceLock::new() }
}

pub static WORD: NamedClass = class("word", b"09AZ__az", &["Alphabetic", "M", "Nd", "Pc", "Join_Control"]);

static CLASSES: [NamedClass; 14] = [
    class("digit", b"09", &["Nd"]),
    class("space", b"\t\r  ", &[]),
    class("blank", b"\t\t  ", &[]),
    class("alpha", b"AZaz", &["Alphabetic"]),
    class("alnum", b"09AZaz", &["Alphabetic", "Nd"]),
    class("upper", b"AZ", &["Uppercase"]),
    class("lower", b"az", &[]),
    class("cased", b"AZaz", &[]),
    class("punct", b"!/:@[`{~", &["P"]),
    class("graph", b"!~", &[]),
    class("print", b" ~", &[]),
    class("cntrl", b"\0\x1f\x7f\x7f", &[]),
    class("xdigit", b"09AFaf", &[]),
    class("ascii", b"\0\x7f", &[]),
];

impl NamedClass {
    pub fn find(name: &str) -> Option<&'static NamedClass> {
        CLASSES.iter().chain([&WORD]).find(|class| class.name == name)
    }

    /// The class that stands for this one under `/i`.
    pub fn ignoring_case(&'static self) -> &'static NamedClass {
        if matches!(self.name, "upper" | "lower") { NamedClass::find("cased").unwrap_or(self) } else { self }
    }

    #[inline]
    pub fn has_ascii(&self, byte: u8) -> bool {
        self.ascii.chunks(2).any(|pair| (pair[0]..=pair[1]).contains(&byte))
    }

    fn unicode(&self) -> &Ranges {
        let prefix = if matches!(self.name, "cased" | "ascii") { "" } else { "xposix" };
        self.unicode.get_or_init(|| unicode::known(&format!("{prefix}{}", self.name)))
    }

    pub fn has_in_unicode(&self, code: u32) -> bool {
        unicode::contains(self.unicode(), code)
    }

    pub fn in_ascii(&self) -> Set {
        Set::Ranges(self.ascii.chunks(2).map(|pair| pair[0].into()..=pair[1].into()).collect())
    }

    pub fn in_unicode(&self) -> Set {
        if self.properties.is_empty() {
            return Set::Ranges(self.unicode().clone());
        }
        let ranges = self.unicode();
        let newest = unicode::newest().iter().flat_map(|new| {
            let later = &ranges[ranges.partition_point(|range| range.end() < new.start())..];
            let overlapping = later.iter().take_while(|range| range.start() <= new.end());
            overlapping.map(|range| *range.start().max(new.start())..=*range.end().min(new.end()))
        });
        let properties = Set::Union(self.properties.iter().copied().map(Set::Property).collect());
        properties.or(self.in_ascii()).or(Set::Ranges(newest.collect()))
    }
}
