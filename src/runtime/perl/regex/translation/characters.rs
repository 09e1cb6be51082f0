//! Translates characters and sets of them, in one case or in any. Each comes out as one atom of the engine's.

use crate::runtime::perl::regex::placeholders;
use crate::runtime::perl::text::ctype::Ctype;
use crate::runtime::perl::text::unicode;
use std::fmt::Write;

use super::Translator;
use crate::runtime::pcre::Form;
use crate::runtime::perl::regex::modifiers::Charset;
use crate::runtime::perl::regex::sets::Set;
use crate::runtime::perl::regex::tree::descend;
use crate::runtime::perl::text::case::Folds;
use crate::runtime::perl::text::transliteration::{Ranges, complement};

/// Folds that overlap, as in `sss`, multiply the alternatives. A longer run of them is cut.
const OVERLAP_LIMIT: usize = 8;

/// A grapheme cluster by the rules of Unicode's annex 29. Each pair of brackets lists properties.
const CLUSTER: &str = concat!(
    r"(?>\r\n|[gcb=cr gcb=lf gcb=cn]|[gcb=pp]*(?:",
    "[gcb=l]*(?:[gcb=v gcb=lv][gcb=v]*|[gcb=lvt])[gcb=t]*|[gcb=l]+|[gcb=t]+|[gcb=ri]{2}",
    "|[extpict](?:[gcb=ex]*[gcb=zwj][extpict])*",
    "|[incb=consonant](?:[incb=extend]*[incb=linker][incb=extend incb=linker]*[incb=consonant])+",
    "|(?![gcb=cr gcb=lf gcb=cn]).)[gcb=ex gcb=zwj gcb=sm]*)",
);

/// What one pair of the engine's brackets can hold.
#[derive(Default)]
struct BracketClass {
    ranges: Ranges,
    properties: Vec<(&'static str, bool)>,
}

impl BracketClass {
    fn of(ranges: Ranges) -> BracketClass {
        BracketClass { ranges, properties: Vec::new() }
    }

    fn negated(mut self) -> Option<BracketClass> {
        match &mut self.properties[..] {
            [] => return Some(BracketClass::of(complement(self.ranges, u32::MAX))),
            [(_, is_negated)] if self.ranges.is_empty() => *is_negated = !*is_negated,
            _ => return None,
        }
        Some(self)
    }

    fn joined(mut self, other: BracketClass) -> BracketClass {
        self.ranges.extend(other.ranges);
        self.properties.extend(other.properties);
        self
    }
}

impl Translator<'_> {
    fn last_character(&self) -> u32 {
        if matches!(self.form, Form::Bytes | Form::Latin1) { 0xFF } else { char::MAX.into() }
    }

    /// The locale's own letters, if they count under `charset`.
    fn ctype(&self, charset: Charset) -> Option<&Ctype> {
        if charset == Charset::Locale { self.alphabet.ctype.as_deref() } else { None }
    }

    pub(super) fn grapheme_cluster(&mut self) {
        for (index, piece) in CLUSTER.split(['[', ']']).enumerate() {
            if index % 2 == 0 {
                self.out.push_str(piece);
            } else {
                self.brackets("[", BracketClass::of(piece.split(' ').flat_map(unicode::known).collect()));
            }
        }
    }

    pub(super) fn character(&mut self, code: u32) {
        if self.alphabet.originals.is_some() {
            self.brackets("[", BracketClass::of(vec![code..=code]));
        } else {
            self.code_point(code);
        }
    }

    fn code_point(&mut self, code: u32) {
        match char::from_u32(code).filter(char::is_ascii_alphanumeric) {
            Some(plain) => self.out.push(plain),
            None if code > self.last_character() => self.out.push_str("[]"),
            None => _ = write!(self.out, "\\x{{{code:x}}}"),
        }
    }

    /// The set that a name or a folding stands for in this form of subject.
    fn expanded(&self, set: &Set) -> Option<Set> {
        Some(match set {
            Set::Deferred(deferred) => deferred.set.get().cloned().unwrap_or(Set::Union(Vec::new())),
            Set::Folded(ranges, charset) => Set::Ranges(self.in_any_case(ranges, *charset)),
            Set::Named(class, charset) => match self.settled(*charset) {
                _ if self.form == Form::Bytes => class.in_ascii(),
                charset if let Some(ctype) = self.ctype(charset) => {
                    Set::Ranges(ctype.members(class.name)).or(Set::range(0x100, u32::MAX).and(class.in_unicode()))
                }
                Charset::Unicode => class.in_unicode(),
                Charset::Locale => class.in_ascii().or(Set::range(0x100, u32::MAX).and(class.in_unicode())),
                _ => class.in_ascii(),
            },
            _ => return None,
        })
    }

    fn listing(&self, set: &Set) -> Option<BracketClass> {
        descend(|| match set {
            Set::Ranges(ranges) => Some(BracketClass::of(ranges.clone())),
            Set::Property(name) => Some(BracketClass { ranges: Vec::new(), properties: vec![(*name, false)] }),
            Set::Not(inner) => self.listing(inner)?.negated(),
            Set::Union(members) => {
                members.iter().try_fold(BracketClass::default(), |all, member| Some(all.joined(self.listing(member)?)))
            }
            Set::Intersection(members) => members
                .iter()
                .try_fold(BracketClass::default(), |all, member| Some(all.joined(self.listing(member)?.negated()?)))?
                .negated(),
            _ => self.listing(&self.expanded(set)?),
        })
    }

    pub(super) fn set(&mut self, set: &Set) {
        descend(|| match set {
            _ if let Some(expanded) = self.expanded(set) => self.set(&expanded),
            Set::Not(inner) if let Some(listing) = self.listing(inner) => self.brackets("[^", listing),
            _ if let Some(listing) = self.listing(set) => self.brackets("[", listing),
            Set::Not(inner) => self.combine(std::slice::from_ref(inner), ["(?:(?!", "", ").)"]),
            Set::Union(members) => self.combine(members, ["(?>", "|", ")"]),
            Set::Intersection(members) => self.combine(members, ["(?:(?=", ")(?=", ").)"]),
            _ => {}
        })
    }

    fn combine(&mut self, members: &[Set], [before, between, after]: [&str; 3]) {
        for (index, member) in members.iter().enumerate() {
            self.out.push_str(if index == 0 { before } else { between });
            self.set(member);
        }
        self.out.push_str(after);
    }

    fn brackets(&mut self, opening: &str, listing: BracketClass) {
        self.out.push_str(opening);
        let ranges = match &self.alphabet.originals {
            Some(originals) => placeholders::substitute(listing.ranges, originals),
            None => listing.ranges,
        };
        for range in ranges {
            let (first, last) = (*range.start(), self.last_character().min(*range.end()));
            if first <= last {
                self.code_point(first);
            }
            if first < last {
                self.out.push('-');
                self.code_point(last);
            }
        }
        for (name, is_negated) in listing.properties {
            _ = write!(self.out, "\\{}{{{name}}}", if is_negated { 'P' } else { 'p' });
        }
        self.out.push(']');
    }

    /// The table of folds, unless ASCII's are all that can matter to characters up to `highest`.
    fn folds(&self, highest: u32, charset: Charset) -> Option<&'static Folds> {
        let is_ascii = highest < 0x80 && (self.form == Form::Bytes || charset.first_foreign() > 0);
        (!is_ascii && charset != Charset::Depends).then(Folds::table)
    }

    fn in_any_case(&self, ranges: &Ranges, charset: Charset) -> Ranges {
        let (charset, contains) = (self.settled(charset), |code: u32| ranges.iter().any(|range| range.contains(&code)));
        let letters = (0x41..=0x5A).chain(0x61..=0x7A).filter(|letter| !contains(*letter) && contains(letter ^ 0x20));
        let mut others: Vec<u32> = match self.ctype(charset) {
            Some(ctype) => (0..=u8::MAX)
                .filter(|byte| contains((*byte).into()))
                .flat_map(|byte| [ctype.lower(byte), ctype.upper(byte)].map(u32::from))
                .collect(),
            None => letters.collect(),
        };
        let highest = ranges.iter().map(|range| *range.end()).max().unwrap_or(0);
        for alike in self.folds(highest, charset).into_iter().flat_map(Folds::classes) {
            let alike = alike.iter().copied().filter(|code| *code >= charset.first_foreign());
            if alike.clone().any(contains) {
                others.extend(alike.filter(|code| !contains(*code)));
            }
        }
        ranges.iter().cloned().chain(others.into_iter().map(|code| code..=code)).collect()
    }

    /// Translates text in any case: first folded, and then as whatever folds to each part of that.
    pub(super) fn folded_text(&mut self, codes: &[u32], charset: Charset) {
        let charset = self.settled(charset);
        if self.ctype(charset).is_some() && codes.iter().any(|code| *code < 0x100) {
            return codes.chunk_by(|left, right| *left.min(right) >= 0x100).for_each(|run| match *run {
                [code @ ..0x100] => self.set(&Set::Folded(vec![code..=code], charset)),
                _ => self.folded_text(run, charset),
            });
        }
        let Some(folds) = self.folds(codes.iter().copied().max().unwrap_or(0), charset) else {
            return codes.iter().for_each(|code| match char::from_u32(*code).filter(char::is_ascii_alphabetic) {
                Some(letter) => self.out.extend(['[', letter.to_ascii_lowercase(), letter.to_ascii_uppercase(), ']']),
                None => self.set(&Set::Ranges(self.in_any_case(&vec![*code..=*code], charset))),
            });
        };
        let folded: Vec<u32> = codes.iter().flat_map(|code| charset.folded(*code)).collect();
        self.out.push_str(if folded.len() > 1 { "(?:" } else { "" });
        let mut rest = folded.as_slice();
        while !rest.is_empty() {
            let (mut start, mut end) = (0, 1);
            while start < end.min(OVERLAP_LIMIT) {
                end = self
                    .ligatures(folds, &rest[start..], charset)
                    .fold(end, |end, (length, _)| end.max(start + length));
                start += 1;
            }
            self.overlapping(folds, &rest[..end], charset);
            rest = &rest[end..];
        }
        self.out.push_str(if folded.len() > 1 { ")" } else { "" });
    }

    /// The characters that fold to the first two or three of `folded`, with how many that is.
    fn ligatures(
        &self,
        folds: &Folds,
        folded: &[u32],
        charset: Charset,
    ) -> impl Iterator<Item = (usize, Ranges)> + use<> {
        let is_possible = |code: &&u32| self.form != Form::Bytes && **code <= self.last_character();
        let of_length = |length: usize| {
            let start = folded.get(..length)?;
            let candidates =
                folds.folding_to(if start == [0x17F; 2] { &[0x73; 2] } else { start }).iter().filter(is_possible);
            let ranges: Ranges =
                candidates.filter(|code| charset.folded(**code) == start).map(|code| *code..=*code).collect();
            (!ranges.is_empty()).then_some((length, ranges))
        };
        [of_length(2), of_length(3)].into_iter().flatten()
    }

    fn overlapping(&mut self, folds: &Folds, folded: &[u32], charset: Charset) {
        let Some((&first, rest)) = folded.split_first() else { return };
        self.out.push_str(if rest.is_empty() { "" } else { "(?:" });
        let alike = match folds.folding_to(&[first]) {
            alike if charset.first_foreign() == 0 && !alike.is_empty() => {
                alike.iter().map(|code| *code..=*code).collect()
            }
            _ => self.in_any_case(&vec![first..=first], charset),
        };
        self.brackets("[", BracketClass::of(alike));
        self.overlapping(folds, rest, charset);
        for (length, ranges) in self.ligatures(folds, folded, charset) {
            self.out.push('|');
            self.brackets("[", BracketClass::of(ranges));
            self.overlapping(folds, &folded[length..], charset);
        }
        self.out.push_str(if rest.is_empty() { "" } else { ")" });
    }
}
