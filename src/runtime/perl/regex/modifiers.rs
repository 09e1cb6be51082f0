//! The letters that change what a pattern means.

use std::fmt;

use crate::runtime::perl::text::case;

/// Which characters are letters, digits and spaces.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Charset {
    /// `/d`: Unicode's if the pattern or the subject is wide, and otherwise ASCII's.
    #[default]
    Depends,
    Locale,
    Unicode,
    Ascii,
    StrictAscii,
}

impl Charset {
    pub const ALL: [Charset; 5] =
        [Charset::Depends, Charset::Locale, Charset::Unicode, Charset::Ascii, Charset::StrictAscii];

    /// The first character that has Unicode's cases, where `Depends` stands for bytes. No character below it is
    /// the same as one above.
    pub fn first_foreign(self) -> u32 {
        match self {
            Charset::Unicode | Charset::Ascii => 0,
            Charset::StrictAscii => 0x80,
            Charset::Locale => 0x100,
            Charset::Depends => u32::MAX,
        }
    }

    /// What every character that differs from this one only in case also folds to.
    pub fn folded(self, code: u32) -> Vec<u32> {
        let parts: Vec<u32> = char::from_u32(code).into_iter().flat_map(case::folded).map(u32::from).collect();
        let is_allowed =
            code < 0x80 || !parts.is_empty() && parts.iter().chain([&code]).all(|part| *part >= self.first_foreign());
        match code {
            _ if is_allowed => parts,
            // These fold to ASCII letters, which they may not match here, but they still match each other.
            0xDF | 0x1E9E if code >= self.first_foreign() => vec![0x17F, 0x17F],
            0xFB05 if code >= self.first_foreign() => vec![0xFB06],
            _ => vec![code],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Modifiers {
    pub multiline: bool,
    pub single_line: bool,
    pub ignore_case: bool,
    pub extended: bool,
    /// `/xx`
    pub extended_classes: bool,
    pub no_capture: bool,
    pub preserve: bool,
    pub charset: Charset,
    /// `use re 'strict'`
    pub is_strict: bool,
    /// `use re 'debug'`
    pub is_debugged: bool,
    /// The feature `enhanced_xx`: under `/xx`, a class may have line ends and comments too.
    pub has_class_comments: bool,
}

/// Whether a letter stands before or after the `-` in `(?i-x)`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    On,
    Off,
}

impl Modifiers {
    /// What is left after `(?^)`.
    pub fn without_letters(self) -> Modifiers {
        let Modifiers { is_strict, is_debugged, has_class_comments, .. } = self;
        Modifiers { is_strict, is_debugged, has_class_comments, ..Modifiers::default() }
    }

    /// Turns one letter on or off. `earlier` letters tell `xx` from `x`. Returns whether it is a modifier.
    pub fn set(&mut self, letter: u8, setting: Setting, earlier: &[u8]) -> bool {
        let (is_on, is_repeated) = (setting == Setting::On, earlier.contains(&letter));
        match letter {
            b'm' => self.multiline = is_on,
            b's' => self.single_line = is_on,
            b'i' => self.ignore_case = is_on,
            b'x' => (self.extended, self.extended_classes) = (is_on, is_on && is_repeated),
            b'n' => self.no_capture = is_on,
            b'p' => self.preserve = is_on,
            b'd' => self.charset = Charset::Depends,
            b'l' => self.charset = Charset::Locale,
            b'u' => self.charset = Charset::Unicode,
            b'a' => self.charset = if is_repeated { Charset::StrictAscii } else { Charset::Ascii },
            _ => return false,
        }
        true
    }

    /// Why `letter` may not follow `earlier` ones, if it may not. Messages show each letter after `prefix`.
    pub fn conflict(earlier: &[u8], letter: u8, prefix: &str) -> Option<String> {
        let is_charset = |letter: &u8| b"adlu".contains(letter);
        let charsets: Vec<u8> = earlier.iter().copied().filter(is_charset).collect();
        let shown = |letter: u8| format!("\"{prefix}{}\"", char::from(letter));
        match (&charsets[..], letter) {
            _ if !is_charset(&letter) => None,
            ([], _) | ([b'a'], b'a') => None,
            ([b'a', ..], b'a') => Some(format!("Regexp modifier {} may appear a maximum of twice", shown(letter))),
            (&[first, ..], _) if first == letter => {
                Some(format!("Regexp modifier {} may not appear twice", shown(letter)))
            }
            (&[first, ..], _) => {
                Some(format!("Regexp modifiers {} and {} are mutually exclusive", shown(first), shown(letter)))
            }
        }
    }

    /// Turns on each modifier among `letters`, and returns the other letters.
    pub fn take(&mut self, letters: &[u8]) -> Vec<u8> {
        let others =
            letters.iter().enumerate().filter(|(at, letter)| !self.set(**letter, Setting::On, &letters[..*at]));
        others.map(|(_, letter)| *letter).collect()
    }
}

impl fmt::Display for Modifiers {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(["", "l", "u", "a", "aa"][self.charset as usize])?;
        let switches = [
            self.preserve,
            self.multiline,
            self.single_line,
            self.ignore_case,
            self.extended,
            self.extended_classes,
            self.no_capture,
        ];
        "pmsixxn".chars().zip(switches).filter(|(_, is_on)| *is_on).try_for_each(|(letter, _)| write!(out, "{letter}"))
    }
}
