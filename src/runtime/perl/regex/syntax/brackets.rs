//! Bracketed character classes.

use super::Reader;
use super::escapes::{EscapeContext, Escaped};
use crate::runtime::Flow;
use crate::runtime::perl::regex::sets::{NamedClass, Set};
use crate::runtime::perl::regex::tree::{Group, Node};
use crate::runtime::perl::text::case;
use crate::runtime::perl::text::transliteration::Ranges;

/// What a pair of brackets lists.
#[derive(Default)]
pub struct Members {
    is_negated: bool,
    ranges: Ranges,
    sets: Vec<Set>,
    /// Named sequences, and the characters that fold to several.
    sequences: Vec<Vec<u32>>,
}

impl Reader<'_> {
    fn skip_class_blanks(&mut self) {
        if !self.modifiers.extended_classes {
            return;
        }
        self.skip_blanks();
        while self.modifiers.has_class_comments && matches!(self.peek(), Some(b'#' | b'\n'..=b'\r')) {
            if self.next() == Some(b'#') {
                self.take_while(|byte| byte != b'\n');
            }
            self.skip_blanks();
        }
    }

    /// After `[`.
    pub(super) fn bracketed_class(&mut self) -> Flow<Node> {
        self.check_stray_posix_class()?;
        let mut members = self.members()?;
        if let Members { is_negated: false, ranges, sets, sequences } = &members
            && let ([only], [], [] | [_]) = (&ranges[..], &sets[..], &sequences[..])
            && only.start() == only.end()
            && sequences.iter().all(|codes| codes.len() == 1)
        {
            return Ok(self.literal(*only.start()));
        }
        let mut sequences = std::mem::take(&mut members.sequences);
        let class = Node::Class(self.set_of(members));
        if sequences.is_empty() {
            return Ok(class);
        }
        sequences.sort_by_key(|codes| std::cmp::Reverse(codes.len()));
        let branches = sequences.iter().map(|codes| self.literals(codes)).chain([class]).collect();
        Ok(Node::Group(Group::Plain, Box::new(Node::Alternation(branches))))
    }

    pub(super) fn set_of(&mut self, Members { is_negated, ranges, mut sets, .. }: Members) -> Set {
        if !ranges.is_empty() {
            sets.push(self.listed(ranges));
        }
        if sets.len() == 1 { sets.swap_remove(0) } else { Set::Union(sets) }.negated_if(is_negated)
    }

    pub(super) fn listed(&mut self, ranges: Ranges) -> Set {
        if self.modifiers.ignore_case { Set::Folded(ranges, self.charset()) } else { Set::Ranges(ranges) }
    }

    /// After `[`, and through `]`.
    pub(super) fn members(&mut self) -> Flow<Members> {
        let start = self.position;
        self.skip_class_blanks();
        let mut members = Members { is_negated: self.accept("^"), ..Members::default() };
        loop {
            self.skip_class_blanks();
            self.member(start, &mut members)?;
            self.skip_class_blanks();
            if self.accept("]") {
                return Ok(members);
            }
        }
    }

    /// One character, set or range.
    fn member(&mut self, class_start: usize, members: &mut Members) -> Flow<()> {
        let (start, mut first) = (self.position, self.class_item(class_start)?);
        if matches!(&first, Escaped::Characters(codes) if codes.is_empty()) {
            return self.warn("Ignoring zero length \\N{} in character class");
        }
        let end = self.position;
        self.skip_class_blanks();
        let after_hyphen =
            (1..).map_while(|ahead| self.peek_at(ahead)).find(|next| !self.modifiers.extended_classes || *next != b' ');
        let is_range = self.is_at("-") && after_hyphen.is_some_and(|next| next != b']');
        if is_range || members.is_negated {
            let after = std::mem::replace(&mut self.position, end);
            first = self.single(first)?;
            self.position = after;
        }
        if !is_range {
            self.add(members, first);
            return Ok(());
        }
        self.position += 1;
        let Escaped::Character(first) = first else { return self.false_range(start, members, vec![first]) };
        self.skip_class_blanks();
        match self.class_item(class_start).and_then(|last| self.single(last))? {
            Escaped::Character(last) if first > last => {
                self.fail(format_args!("Invalid [] range \"{}\"", self.since(start)))
            }
            Escaped::Character(last) if first == last => {
                self.add(members, Escaped::Character(first));
                Ok(())
            }
            Escaped::Character(last) => {
                self.check_range(start, first, last).map(|()| members.ranges.push(first..=last))
            }
            last => self.false_range(start, members, vec![Escaped::Character(first), last]),
        }
    }

    fn add(&self, members: &mut Members, item: Escaped) {
        match item {
            Escaped::Character(code) => {
                members.ranges.push(code..=code);
                let folds_to_several = || char::from_u32(code).is_some_and(|letter| case::folded(letter).count() > 1);
                if self.modifiers.ignore_case && !members.is_negated && code > 0x7F && folds_to_several() {
                    members.sequences.push(vec![code]);
                }
            }
            Escaped::Characters(codes) => members.sequences.push(codes),
            Escaped::Set(set) => members.sets.push(set),
        }
    }

    /// An item where a named sequence cannot stand.
    pub(super) fn single(&mut self, item: Escaped) -> Flow<Escaped> {
        match item {
            Escaped::Characters(_) if self.modifiers.is_strict => {
                self.fail_at(self.position - 1, "\\N{} here is restricted to one character")
            }
            Escaped::Characters(codes) => {
                self.warn("Using just the first character returned by \\N{} in character class")?;
                Ok(Escaped::Character(codes.first().copied().unwrap_or(0)))
            }
            other => Ok(other),
        }
    }

    /// A hyphen next to a set is just a hyphen.
    fn false_range(&mut self, start: usize, members: &mut Members, ends: Vec<Escaped>) -> Flow<()> {
        let problem = format!("False [] range \"{}\"", self.since(start));
        if self.modifiers.is_strict { self.fail(problem) } else { self.warn(problem) }?;
        ends.into_iter().chain([Escaped::Character(b'-'.into())]).for_each(|item| self.add(members, item));
        Ok(())
    }

    fn check_range(&mut self, start: usize, first: u32, last: u32) -> Flow<()> {
        if !self.modifiers.is_strict {
            return Ok(());
        }
        self.skip_class_blanks();
        let (spelling, is_printable) = (self.since(start).to_string(), |code| (0x20..0x7F).contains(&code));
        let is_natural =
            [('0', '9'), ('A', 'Z'), ('a', 'z')].iter().any(|&(low, high)| first >= low.into() && last <= high.into());
        let has_number = ["\\x", "\\o", "\\0", "\\1", "\\2", "\\3"].iter().any(|escape| spelling.contains(escape));
        if has_number && spelling.contains("\\N") && last < 0x100 {
            self.warn("Both or neither range ends should be Unicode")
        } else if (is_printable(first) || is_printable(last)) && (has_number || !is_natural) {
            self.warn("Ranges of ASCII printables should be some subset of \"0-9\", \"A-Z\", or \"a-z\"")
        } else {
            Ok(())
        }
    }

    pub(super) fn class_item(&mut self, class_start: usize) -> Flow<Escaped> {
        let item = match (self.next(), self.peek()) {
            (None, _) | (Some(b'\\'), None) => return self.fail_at(class_start, "Unmatched ["),
            (Some(b'\\'), Some(letter)) => {
                self.position += 1;
                self.common_escape(letter, EscapeContext::InBrackets)?
            }
            (Some(b'['), _) if let Some(set) = self.posix_class()? => Escaped::Set(set),
            (Some(10..=13), _) if self.modifiers.is_strict && !self.modifiers.extended => {
                return self.fail("Literal vertical space in [] is illegal except under /x");
            }
            _ => Escaped::Character(self.text[self.position - 1]),
        };
        self.facts.has_wide_character |= matches!(item, Escaped::Character(0x100..));
        Ok(item)
    }

    /// After `[`: the mark and the content of something shaped like `:alpha:]`, `=a=]` or `.a.]`, and its length.
    pub(super) fn posix_shape(&self) -> Option<(char, String, usize)> {
        let mark = self.peek().filter(|mark| b":=.".contains(mark))?;
        let is_content = |byte: &u8| byte.is_ascii_alphanumeric() || b"_^".contains(byte);
        let content: String = (1..).map_while(|ahead| self.peek_at(ahead).filter(is_content)).map(char::from).collect();
        let is_closed = self.peek_at(content.len() + 1) == Some(mark) && self.peek_at(content.len() + 2) == Some(b']');
        let is_long_enough = mark != b':' || content.trim_start_matches('^').len() >= 3;
        (is_closed && is_long_enough).then(|| (mark.into(), content.clone(), content.len() + 3))
    }

    fn posix_class(&mut self) -> Flow<Option<Set>> {
        let Some((mark, content, length)) = self.posix_shape() else {
            return self.check_unclosed_posix_class().map(|()| None);
        };
        if mark == ':' && content.contains(char::is_uppercase) {
            return self
                .warn_ahead(length, "Assuming NOT a POSIX class since the name must be all lowercase letters")
                .map(|()| None);
        }
        self.position += length;
        let class = NamedClass::find(content.trim_start_matches('^'));
        match if self.modifiers.ignore_case { class.map(NamedClass::ignoring_case) } else { class } {
            _ if mark != ':' => {
                self.fail(format_args!("POSIX syntax [{mark} {mark}] is reserved for future extensions"))
            }
            Some(class) => Ok(Some(Set::Named(class, self.charset()).negated_if(content.starts_with('^')))),
            None => self.fail(format_args!("POSIX class [:{content}:] unknown")),
        }
    }

    fn warn_ahead(&mut self, length: usize, message: impl std::fmt::Display) -> Flow<()> {
        self.position += length;
        self.warn(message).map(|()| self.position -= length)
    }

    /// `[[:digit]]`
    fn check_unclosed_posix_class(&mut self) -> Flow<()> {
        let name: String =
            (1..).map_while(|ahead| self.peek_at(ahead).filter(u8::is_ascii_lowercase)).map(char::from).collect();
        if !self.is_at(":") || NamedClass::find(&name).is_none() {
            return Ok(());
        }
        let (length, missing) = if self.peek_at(name.len() + 1) == Some(b':') { (2, "]") } else { (1, ":]") };
        self.warn_ahead(
            name.len() + length,
            format_args!("Assuming NOT a POSIX class since there is no terminating '{missing}'"),
        )
    }

    /// `[:digit:]` with no brackets around it.
    fn check_stray_posix_class(&mut self) -> Flow<()> {
        let Some((mark, content, length)) = self.posix_shape().filter(|shape| !shape.1.is_empty()) else {
            return Ok(());
        };
        let remark = match NamedClass::find(content.trim_start_matches('^')) {
            _ if mark != ':' => " (but this one isn't implemented)",
            None => " (but this one isn't fully valid)",
            Some(_) => "",
        };
        self.warn_ahead(length, format_args!("POSIX syntax [{mark} {mark}] belongs inside character classes{remark}"))
    }
}
