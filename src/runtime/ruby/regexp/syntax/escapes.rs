//! Escapes, and classes in brackets.

use super::{Charset, Translated, Translator};
use crate::runtime::pcre::Form;
use crate::runtime::ruby::regexp::sets::{Polarity, Repertoire, Set};
use crate::runtime::ruby::regexp::source::{escaped_byte, number};

/// The consonants and the viramas of the scripts in which a virama joins two consonants into one grapheme.
const CONSONANT: &str = r"[\x{915}-\x{939}\x{958}-\x{95f}\x{978}-\x{97f}\x{995}-\x{9b9}\x{9dc}-\x{9df}\x{9f0}\x{9f1}\x{a95}-\x{ab9}\x{af9}\x{b15}-\x{b39}\x{b5c}-\x{b5f}\x{b71}\x{c15}-\x{c39}\x{c58}-\x{c5a}\x{d15}-\x{d3a}]";
const VIRAMA: &str = r"[\x{94d}\x{9cd}\x{acd}\x{b4d}\x{c4d}\x{d4d}]";
const EXTENDERS: &str = r"[\p{Mn}\x{200d}]*";

/// What can stand inside brackets.
enum Member {
    One(char),
    Many(Set),
}

impl<'a> Translator<'a> {
    /// What follows a backslash, outside brackets.
    pub(super) fn escape(&mut self) -> Translated {
        match *self.rest {
            [anchor @ ('A' | 'z' | 'Z' | 'G' | 'K' | 'b' | 'B'), ..] => {
                self.most_passes.take_if(|_| anchor == 'G');
                self.seen.has_search_start |= anchor == 'G';
                self.next();
                Ok(self.put(&self.anchor(anchor), Some(0)))
            }
            [letter @ ('R' | 'X'), ..] => {
                self.most_passes = None;
                self.next();
                Ok(self.put(&self.cluster(letter), None))
            }
            [letter @ ('k' | 'g'), opening @ ('<' | '\''), ..] => {
                (self.rest, self.most_passes) = (&self.rest[2..], None);
                let name = self.up_to(if opening == '<' { '>' } else { '\'' }).ok_or("invalid backref number/name")?;
                if letter == 'k' { self.back_reference(&name) } else { self.call(&name) }
            }
            ['1'..='9', ..] if let Some((group, rest)) = self.group_number() => {
                self.rest = rest;
                self.back_reference(&group.to_string())
            }
            _ => Ok(match self.escaped_member()? {
                Member::One(character) => self.literal(character),
                Member::Many(set) => self.put(&set.matcher(), Some(1)),
            }),
        }
    }

    fn anchor(&self, letter: char) -> String {
        const WORD: &str = "[0-9A-Z_a-z]";
        match (letter, self.mode.charset) {
            ('b', Charset::Ascii) => format!("(?-i:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))"),
            ('B', Charset::Ascii) => format!("(?-i:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))"),
            _ => format!("\\{letter}"),
        }
    }

    /// `\R` and `\X`
    fn cluster(&self, letter: char) -> String {
        match (letter, self.form) {
            ('R', Form::Bytes) => r"(?>\r\n|[\n-\r])".into(),
            ('R', _) => r"(?>\r\n|[\n-\r\x{85}\x{2028}\x{2029}])".into(),
            (_, Form::Bytes) => r"(?>\r\n|(?s:.))".into(),
            _ => format!(r"(?>(?:{CONSONANT}{EXTENDERS}{VIRAMA}{EXTENDERS}(?={CONSONANT}))*\X)"),
        }
    }

    /// Digits that can be the number of no group so far are a character in octal.
    fn group_number(&self) -> Option<(u32, &'a [char])> {
        let mut rest = self.rest;
        let count = self.seen.plain_count;
        let group = number(&mut rest, 10, usize::MAX).filter(|group| *group < 10 || *group as usize <= count)?;
        Some((group, rest))
    }

    fn escaped_member(&mut self) -> Translated<Member> {
        let letter = *self.rest.first().ok_or("too short escape sequence")?;
        if "01234567xntrfvae".contains(letter) {
            return Ok(Member::One(escaped_byte(&mut self.rest)?.into()));
        }
        self.next();
        let polarity = if letter.is_ascii_uppercase() { Polarity::Others } else { Polarity::Members };
        let (name, unicode_under): (_, &[_]) = match letter.to_ascii_lowercase() {
            'd' => ("digit", &[Charset::Unicode]),
            's' => ("space", &[Charset::Unicode]),
            'w' => ("word", &[Charset::Unicode]),
            'h' => ("xdigit", &[]),
            'p' if self.eat('{') => return self.property(polarity).map(Member::Many),
            _ => return Ok(Member::One(if letter == 'b' { '\x08' } else { letter })),
        };
        Ok(Member::Many(Set::class(name, polarity, self.repertoire(unicode_under)).unwrap_or_default()))
    }

    fn property(&mut self, polarity: Polarity) -> Translated<Set> {
        let polarity = if self.eat('^') { polarity.flipped() } else { polarity };
        let name = self.up_to('}').ok_or("invalid character property name {}")?;
        let repertoire = if self.form == Form::Bytes { Repertoire::Bytes } else { Repertoire::Unicode };
        Set::property(&name, polarity, repertoire).ok_or_else(|| format!("invalid character property name {{{name}}}"))
    }

    /// What follows a `[`.
    pub(super) fn class(&mut self) -> Translated<Set> {
        let is_negated = self.eat('^');
        if matches!(self.rest, [']', rest @ ..] if !rest.contains(&']')) {
            return Err("empty char-class".into());
        }
        let mut first = Set::default();
        if self.rest.first() == Some(&']') {
            self.add_members(&mut first)?;
        }
        let mut set = self.union(first)?;
        while !self.eat(']') {
            self.rest = &self.rest[2..];
            set = set.intersection(self.union(Set::default())?);
        }
        Ok(if is_negated { set.complement() } else { set })
    }

    /// Reads up to `]` or `&&`.
    fn union(&mut self, mut set: Set) -> Translated<Set> {
        while !matches!(self.rest, [']', ..] | ['&', '&', ..]) {
            self.add_members(&mut set)?;
        }
        Ok(set)
    }

    fn add_members(&mut self, set: &mut Set) -> Translated<()> {
        let first = match self.member()? {
            Member::One(first) => first,
            Member::Many(others) => {
                set.add(others);
                return Ok(());
            }
        };
        if matches!(self.rest, ['-', ']' | '[', ..] | ['-', '&', '&', ..]) || !self.eat('-') {
            set.add_range(first, first);
            return Ok(());
        }
        match self.member()? {
            Member::One(last) if last < first => return Err("empty range in char class".into()),
            Member::One(last) => set.add_range(first, last),
            Member::Many(_) => return Err("char-class value at end of range".into()),
        }
        Ok(())
    }

    fn member(&mut self) -> Translated<Member> {
        match self.next().ok_or("premature end of char-class")? {
            '\\' => self.escaped_member(),
            '[' if let Some(set) = self.posix_class() => Ok(Member::Many(set)),
            '[' => self.nested(Self::class).map(Member::Many),
            character => Ok(Member::One(character)),
        }
    }

    fn posix_class(&mut self) -> Option<Set> {
        let (polarity, rest) = match self.rest {
            [':', '^', rest @ ..] => (Polarity::Others, rest),
            [':', rest @ ..] => (Polarity::Members, rest),
            _ => return None,
        };
        let name: String = rest.iter().take_while(|letter| letter.is_ascii_lowercase()).collect();
        let after = rest[name.len()..].strip_prefix(&[':', ']'])?;
        let set = Set::class(&name, polarity, self.repertoire(&[Charset::Mixed, Charset::Unicode]))?;
        self.rest = after;
        Some(set)
    }
}
