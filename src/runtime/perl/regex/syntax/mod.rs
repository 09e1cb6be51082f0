//! Reads Perl's pattern syntax into a tree, with perl's errors and warnings.

mod brackets;
mod escapes;
mod groups;
mod set_expressions;

use std::fmt::Display;
use std::ops::Range;

use super::modifiers::{Charset, Modifiers};
use super::tree::{Anchor, Facts, Greediness, Node, Quantifier, Reference, Syntax};
use crate::runtime::perl::errors;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::{Flow, Host};
use crate::value::Str;

struct Reader<'a> {
    host: &'a mut dyn Host,
    text: Vec<u32>,
    position: usize,
    modifiers: Modifiers,
    /// How many brackets are open.
    depth: usize,
    lookaround_depth: usize,
    /// The number of the last group opened, which `(?|` winds back.
    last_group: usize,
    /// Each must name a group by the end. With it is the position for the error.
    references: Vec<(Reference, usize)>,
    /// The extents of the code blocks that were compiled with the program.
    known_blocks: &'a [Range<usize>],
    facts: Facts,
}

pub fn read(host: &mut dyn Host, source: &Str, modifiers: Modifiers, known_blocks: &[Range<usize>]) -> Flow<Syntax> {
    let mut reader = Reader {
        host,
        text: source.characters().collect(),
        position: 0,
        modifiers,
        depth: 0,
        lookaround_depth: 0,
        last_group: 0,
        references: Vec::new(),
        known_blocks,
        facts: Facts { implies_unicode: source.is_wide(), is_preserving: modifiers.preserve, ..Facts::default() },
    };
    if modifiers.has_class_comments && modifiers.extended_classes {
        reader.warn_of(Category::ExperimentalEnhancedXx, "enhanced_xx is experimental".into())?;
    }
    let root = reader.alternation()?;
    if reader.accept(")") {
        return reader.fail("Unmatched )");
    }
    reader.check_references()?;
    reader.facts.implies_unicode |= reader.facts.has_wide_character;
    reader.facts.has_unicode_rules |= reader.facts.implies_unicode;
    Ok(Syntax { root, facts: reader.facts })
}

impl Reader<'_> {
    /// The character `ahead` places on, for comparing with syntax. Any that is not ASCII reads as 0x80.
    fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.text.get(self.position + ahead).map(|code| (*code).min(0x80) as u8)
    }

    fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    fn next(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.position += 1)
    }

    fn is_at(&self, expected: &str) -> bool {
        expected.bytes().enumerate().all(|(ahead, byte)| self.peek_at(ahead) == Some(byte))
    }

    fn accept(&mut self, expected: &str) -> bool {
        let is_next = self.is_at(expected);
        self.position += if is_next { expected.len() } else { 0 };
        is_next
    }

    fn slice(&self, range: Range<usize>) -> Str {
        self.text[range].iter().copied().collect()
    }

    /// What has been read from `start` on.
    fn since(&self, start: usize) -> Str {
        self.slice(start..self.position)
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> String {
        let start = self.position;
        while self.peek().is_some_and(&test) {
            self.position += 1;
        }
        self.since(start).to_string()
    }

    fn skip_blanks(&mut self) {
        while self.accept(" ") || self.accept("\t") {}
    }

    fn number(&mut self) -> Option<usize> {
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX).min(usize::MAX / 2))
    }

    fn marked(&self, message: impl Display) -> String {
        let (before, after) = (self.since(0), self.slice(self.position..self.text.len()));
        format!("{message} in regex; marked by <-- HERE in m/{before} <-- HERE {after}/")
    }

    /// An error at the current position.
    fn fail<T>(&mut self, message: impl Display) -> Flow<T> {
        let message = self.marked(message);
        Err(errors::error(self.host, message))
    }

    fn fail_at<T>(&mut self, position: usize, message: impl Display) -> Flow<T> {
        self.position = position.min(self.text.len());
        self.fail(message)
    }

    /// An error of the pattern as a whole.
    fn fail_unmarked<T>(&mut self, message: &str) -> Flow<T> {
        let message = format!("{message} in regex m/{}/", self.slice(0..self.text.len()));
        Err(errors::error(self.host, message))
    }

    fn warn(&mut self, message: impl Display) -> Flow<()> {
        self.warn_of(Category::Regexp, self.marked(message))
    }

    fn warn_of(&mut self, category: Category, message: String) -> Flow<()> {
        self.facts.is_unshareable = true;
        let warn = if category.is_on_by_default() { warnings::warn_by_default } else { warnings::warn };
        warn(self.host, category, message)
    }

    /// The charset in force, for a part of the pattern whose meaning depends on it.
    fn charset(&mut self) -> Charset {
        self.facts.has_unicode_rules |= self.modifiers.charset != Charset::Depends;
        self.facts.has_locale_rules |= self.modifiers.charset == Charset::Locale;
        self.modifiers.charset
    }

    fn literal(&mut self, code: u32) -> Node {
        let is_caseless = code < 0x80 && !(code as u8).is_ascii_alphabetic();
        let folding = (self.modifiers.ignore_case && !is_caseless).then(|| self.charset());
        self.facts.has_wide_character |= code > 0xFF;
        self.facts.has_sharp_s |= code == u32::from('ß') && folding == Some(Charset::Depends);
        Node::Character { code, folding }
    }

    /// Passes comments, and white space under `/x`. Returns whether anything is left.
    fn skip_ignored(&mut self) -> Flow<bool> {
        while let Some(&code) = self.text.get(self.position) {
            if code == u32::from(b'(') && self.accept("(?#") {
                self.take_while(|byte| byte != b')');
                if !self.accept(")") {
                    return self.fail_unmarked("Sequence (?#... not terminated");
                }
            } else if self.modifiers.extended && self.accept("#") {
                self.take_while(|byte| byte != b'\n');
                self.facts.ends_in_comment = self.peek().is_none();
            } else if self.modifiers.extended && matches!(code, 9..=13 | 32 | 0x85 | 0x200E | 0x200F | 0x2028 | 0x2029)
            {
                self.position += 1;
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Everything up to a closing parenthesis, or the end.
    fn alternation(&mut self) -> Flow<Node> {
        let mut branches = vec![self.sequence()?];
        while self.accept("|") {
            branches.push(self.sequence()?);
        }
        Ok(if branches.len() == 1 { branches.swap_remove(0) } else { Node::Alternation(branches) })
    }

    fn sequence(&mut self) -> Flow<Node> {
        let mut parts = Vec::with_capacity(if self.depth == 0 { self.text.len().min(32) } else { 4 });
        loop {
            self.plain_characters(&mut parts);
            if !self.skip_ignored()? || matches!(self.peek(), Some(b'|' | b')')) {
                break;
            }
            let start = self.position;
            let Some(atom) = self.atom()? else { continue };
            parts.push(self.quantified(atom, start)?);
        }
        Ok(if parts.len() == 1 { parts.swap_remove(0) } else { Node::Sequence(parts) })
    }

    /// Reads the characters that stand for themselves, and that no quantifier can follow.
    fn plain_characters(&mut self, parts: &mut Vec<Node>) {
        let is_word = |code: u32| code < 0x80 && ((code as u8).is_ascii_alphanumeric() || code == u32::from(b'_'));
        const BACKSLASH: u32 = b'\\' as u32;
        loop {
            let (code, length) = match self.text[self.position..] {
                [BACKSLASH, code @ 0x20..0x7F, ..] if !is_word(code) => (code, 2),
                [BACKSLASH, code @ 0x100..=u32::MAX, ..] => (code, 2),
                [code, ..] if is_word(code) => (code, 1),
                _ => return,
            };
            if !self.text.get(self.position + length).is_some_and(|next| is_word(*next) || *next == BACKSLASH) {
                return;
            }
            self.position += length;
            parts.push(self.literal(code));
        }
    }

    /// A change of modifiers, such as `(?i)`, gives no node.
    fn atom(&mut self) -> Flow<Option<Node>> {
        let Modifiers { multiline, single_line, is_strict, .. } = self.modifiers;
        Ok(Some(match self.next().unwrap_or_default() {
            b'(' => return self.group(),
            b'\\' => self.escape()?,
            b'[' => self.bracketed_class()?,
            b'*' | b'+' | b'?' => return self.fail("Quantifier follows nothing"),
            b'.' => Node::Atom(if single_line { "." } else { r"\N" }),
            b'^' => Node::Assertion(if multiline { Anchor::LineStart } else { Anchor::Start }),
            b'$' => Node::Assertion(if multiline { Anchor::LineEnd } else { Anchor::LastLineEnd }),
            closer @ (b']' | b'}') if is_strict && self.position > 1 && !self.since(0).bytes().contains(&b'{') => {
                self.warn(format_args!("Unescaped literal '{}'", char::from(closer)))?;
                self.literal(closer.into())
            }
            _ => self.literal(self.text[self.position - 1]),
        }))
    }

    /// `atom`, which started at `start`, with its quantifier if it has one.
    fn quantified(&mut self, atom: Node, start: usize) -> Flow<Node> {
        self.skip_ignored()?;
        let Some((least, most)) = self.bounds()? else { return self.check_brace(&atom, start).map(|()| atom) };
        if most.is_some_and(|most| most < least) {
            self.warn("Quantifier {n,m} with n > m can't match")?;
        } else if most.is_none() && atom.width().1 == Some(0) {
            let spelling = self.since(start);
            if spelling.bytes().starts_with(br"\K") {
                return self.fail(format_args!("{spelling} is forbidden - matches null string many times"));
            }
            self.warn(format_args!("{spelling} matches null string many times"))?;
        } else if most > Some(1) && atom.width().1 == Some(0) {
            let source = self.slice(0..self.text.len());
            self.warn_of(
                Category::Regexp,
                format!("Quantifier unexpected on zero-length expression in regex m/{source}/"),
            )?;
        }
        self.skip_ignored()?;
        let greediness = match () {
            () if self.accept("?") => Greediness::Lazy,
            () if self.accept("+") => Greediness::Possessive,
            () => Greediness::Greedy,
        };
        if greediness == Greediness::Lazy && most == Some(least) {
            self.warn("Useless use of greediness modifier '?'")?;
        }
        self.skip_ignored()?;
        let after = self.position;
        if self.bounds()?.is_some() {
            return self.fail_at(after + 1, "Nested quantifiers");
        }
        let quantifier = Quantifier { least, most, greediness };
        self.facts.needs_callouts |= quantifier.is_past_engine() && !atom.is_atom();
        Ok(Node::Repeat(Box::new(atom), quantifier))
    }

    /// A brace that starts no quantifier is an ordinary character, but is kept for new syntax after some atoms.
    fn check_brace(&mut self, atom: &Node, start: usize) -> Flow<()> {
        if self.peek() != Some(b'{') {
            return Ok(());
        }
        let is_after_escape = matches!(self.since(start).bytes(), [b'\\', letter] if letter.is_ascii_alphabetic());
        if !is_after_escape && matches!(atom, Node::Assertion(_) | Node::Verb { .. } | Node::Group(..)) {
            return Ok(());
        }
        self.position += 1;
        if is_after_escape || self.modifiers.is_strict {
            return self.fail("Unescaped left brace in regex is illegal here");
        }
        self.warn("Unescaped left brace in regex is passed through").map(|()| self.position -= 1)
    }

    /// The least and the most of `*`, `+`, `?`, `{n}`, `{n,}`, `{,m}` or `{n,m}`, if one comes next.
    fn bounds(&mut self) -> Flow<Option<(usize, Option<usize>)>> {
        if !matches!(self.peek(), Some(b'*' | b'+' | b'?' | b'{')) {
            return Ok(None);
        }
        let symbols = [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))];
        if let Some((_, bounds)) = symbols.into_iter().find(|(symbol, _)| self.accept(symbol)) {
            return Ok(Some(bounds));
        }
        if !self.is_at_counts() {
            return Ok(None);
        }
        self.position += 1;
        let least = self.count()?;
        let most = if self.accept(",") { self.count()? } else { least };
        self.position += 1;
        Ok(Some((least.unwrap_or(0), most)))
    }

    fn is_at_counts(&mut self) -> bool {
        let start = self.position;
        let has_number = |reader: &mut Self| {
            reader.skip_blanks();
            let number = reader.number();
            reader.skip_blanks();
            number.is_some()
        };
        let is_counts =
            self.accept("{") && (has_number(self) | (self.accept(",") && has_number(self))) && self.accept("}");
        self.position = start;
        is_counts
    }

    fn count(&mut self) -> Flow<Option<usize>> {
        self.skip_blanks();
        let is_padded = self.is_at("0") && self.peek_at(1).is_some_and(|next| next.is_ascii_digit());
        match self.number() {
            _ if is_padded => self.fail("Invalid quantifier in {,}"),
            Some(count) if count > Quantifier::LIMIT => {
                self.fail(format_args!("Quantifier in {{,}} bigger than {}", Quantifier::LIMIT))
            }
            count => {
                self.skip_blanks();
                Ok(count)
            }
        }
    }

    fn refer(&mut self, group: Reference, position: usize) -> Reference {
        self.facts.has_history = true;
        self.references.push((group.clone(), position));
        group
    }

    fn check_references(&mut self) -> Flow<()> {
        match self.references.iter().find(|(group, _)| self.facts.numbers_of(group).is_empty()) {
            Some(&(Reference::Number(_), position)) => self.fail_at(position, "Reference to nonexistent group"),
            Some(&(Reference::Name(_), position)) => self.fail_at(position, "Reference to nonexistent named group"),
            None => Ok(()),
        }
    }
}
