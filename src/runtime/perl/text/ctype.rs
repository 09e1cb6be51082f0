//! The letters of a locale that has one byte for each character, such as `de_DE.ISO-8859-1`.

use super::transliteration::Ranges;
use crate::runtime::perl::system::calls;

/// What the C library says of each byte.
pub struct Ctype {
    classes: Vec<(&'static str, Ranges)>,
    lower: [u8; 256],
    upper: [u8; 256],
}

impl Ctype {
    /// That of the current locale, unless it has no characters outside ASCII.
    pub fn read() -> Option<Ctype> {
        let members = |name| (0..=u8::MAX).filter(move |byte| calls::is_in_class(name, *byte));
        members("print").find(|byte| !byte.is_ascii())?;
        let names = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit".split(' ');
        Some(Ctype {
            classes: names.map(|name| (name, members(name).map(u32::from).map(|code| code..=code).collect())).collect(),
            lower: std::array::from_fn(|byte| calls::lower_and_upper(byte as u8).0),
            upper: std::array::from_fn(|byte| calls::lower_and_upper(byte as u8).1),
        })
    }

    /// The bytes in a class such as `alpha`.
    pub fn members(&self, class: &str) -> Ranges {
        match class {
            "word" => [self.members("alnum"), vec![0x5F..=0x5F]].concat(),
            "cased" => [self.members("lower"), self.members("upper")].concat(),
            "ascii" => vec![0..=0x7F],
            _ => {
                self.classes.iter().filter(|(name, _)| *name == class).flat_map(|(_, ranges)| ranges.clone()).collect()
            }
        }
    }

    pub fn lower(&self, byte: u8) -> u8 {
        self.lower[usize::from(byte)]
    }

    pub fn upper(&self, byte: u8) -> u8 {
        self.upper[usize::from(byte)]
    }
}
