//! Everything in a pattern that starts with a backslash.

use std::rc::Rc;

use super::Reader;
use crate::runtime::perl::regex::modifiers::Charset;
use crate::runtime::perl::regex::properties::{self, Deferred};
use crate::runtime::perl::regex::sets::{NamedClass, Set};
use crate::runtime::perl::regex::tree::{Anchor, Boundary, Group, Node, Reference, Segment};
use crate::runtime::perl::text::character_names;
use crate::runtime::perl::text::escapes::{self, Radix};
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Flow, current_package};

/// What an escape that may also stand in brackets matches.
pub enum Escaped {
    Character(u32),
    /// A named sequence.
    Characters(Vec<u32>),
    Set(Set),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EscapeContext {
    Outside,
    InBrackets,
}

impl Reader<'_> {
    /// After a backslash, outside brackets.
    pub(super) fn escape(&mut self) -> Flow<Node> {
        let Some(letter) = self.next() else { return self.fail_unmarked("Trailing \\") };
        self.facts.has_position_anchor |= letter == b'G';
        Ok(match letter {
            b'b' | b'B' => Node::Boundary { kind: self.boundary(letter)?, is_negated: letter == b'B' },
            b'K' if self.lookaround_depth > 0 => return self.fail("\\K not permitted in lookahead/lookbehind"),
            b'A' => Node::Assertion(Anchor::Start),
            b'z' => Node::Assertion(Anchor::End),
            b'Z' => Node::Assertion(Anchor::LastLineEnd),
            b'G' => Node::Assertion(Anchor::Position),
            b'K' => Node::Assertion(Anchor::Keep),
            b'R' => Node::Atom(r"\R"),
            b'X' => Node::Atom(r"\X"),
            // `\N{3}` is three characters that are not newlines.
            b'N' if !self.is_at("{") || self.is_at_counts() => {
                let end = self.position;
                if self.skip_ignored()? && self.is_at("{") && !self.is_at_counts() {
                    return self.fail_at(end, "Missing braces on \\N{}");
                }
                Node::Atom(r"\N")
            }
            b'C' => return self.fail("\\C no longer supported"),
            b'g' => self.group_escape().map(|group| self.backreference(group))?,
            b'k' => {
                let brackets = [("<", ">"), ("'", "'"), ("{", "}")].into_iter().find(|(open, _)| self.accept(open));
                let Some((open, close)) = brackets else { return self.fail("Sequence \\k... not terminated") };
                self.named_reference(&format!("\\k{open}"), close).map(|group| self.backreference(group))?
            }
            b'1'..=b'9' if let Some(group) = self.digit_reference() => self.backreference(group),
            _ => match self.common_escape(letter, EscapeContext::Outside)? {
                Escaped::Character(code) => self.literal(code),
                Escaped::Characters(codes) => self.literals(&codes),
                Escaped::Set(set) => Node::Class(set),
            },
        })
    }

    pub(super) fn literals(&mut self, codes: &[u32]) -> Node {
        Node::Group(Group::Plain, Box::new(Node::Sequence(codes.iter().map(|code| self.literal(*code)).collect())))
    }

    fn boundary(&mut self, letter: u8) -> Flow<Boundary> {
        let start = self.position - 2;
        let Some(name) = (!self.is_at_counts()).then(|| self.braced(letter)).transpose()?.flatten() else {
            return Ok(Boundary::Word(self.charset()));
        };
        let segment = match name.trim() {
            "" => return self.fail(format_args!("Empty \\{}{{}}", char::from(letter))),
            "g" | "gcb" => Segment::Grapheme,
            "wb" => Segment::Word,
            "sb" => Segment::Sentence,
            "lb" => Segment::Line,
            other => return self.fail_at(self.position - 1, format_args!("'{other}' is an unknown bound type")),
        };
        if matches!(self.modifiers.charset, Charset::Ascii | Charset::StrictAscii) {
            self.warn(format_args!("Using /u for '{}' instead of /a", self.since(start)))?;
        }
        (self.facts.implies_unicode, self.facts.needs_callouts) = (true, true);
        Ok(Boundary::Segment(segment))
    }

    /// `\10` is an octal escape unless ten groups have been opened.
    fn digit_reference(&mut self) -> Option<Reference> {
        self.position -= 1;
        let (start, first) = (self.position, self.peek());
        let Some(number) = self.number().filter(|number| *number <= self.last_group.max(9) || first >= Some(b'8'))
        else {
            self.position = start + 1;
            return None;
        };
        Some(self.refer(Reference::Number(number), self.position))
    }

    /// `\g1`, `\g{-1}` or `\g{name}`
    fn group_escape(&mut self) -> Flow<Reference> {
        let is_braced = self.accept("{");
        self.take_while(|byte| is_braced && byte == b' ');
        let is_relative = self.peek_at(1).is_some_and(|next| next.is_ascii_digit()) && self.accept("-");
        let is_padded = self.is_at("0");
        let number = match self.number() {
            None if is_braced => return self.named_reference("\\g{", "}"),
            None => return self.fail("Unterminated \\g... pattern"),
            Some(0) => return self.fail("Reference to invalid group 0"),
            Some(number) if is_padded || number > 0x7FFF_FFFF => return self.fail("Reference to nonexistent group"),
            Some(back) if is_relative && back > self.last_group => {
                return self.fail("Reference to nonexistent or unclosed group");
            }
            Some(back) if is_relative => self.last_group + 1 - back,
            Some(number) => number,
        };
        self.take_while(|byte| is_braced && byte == b' ');
        if is_braced && !self.accept("}") {
            return self.fail("Unterminated \\g{...} pattern");
        }
        Ok(self.refer(Reference::Number(number), self.position))
    }

    /// The escapes that mean the same in and out of brackets.
    pub(super) fn common_escape(&mut self, letter: u8, place: EscapeContext) -> Flow<Escaped> {
        let named = |reader: &mut Self, name| NamedClass::find(name).map(|class| Set::Named(class, reader.charset()));
        let set = match letter.to_ascii_lowercase() {
            b'w' => named(self, "word"),
            b'd' => named(self, "digit"),
            b's' => named(self, "space"),
            b'h' => Some(Set::horizontal_space()),
            b'v' => Some(Set::vertical_space()),
            b'p' => Some(self.property(letter)?),
            _ => None,
        };
        if let Some(set) = set {
            return Ok(Escaped::Set(set.negated_if(letter.is_ascii_uppercase())));
        }
        Ok(Escaped::Character(match letter {
            _ if let Some(code) = escapes::control(letter) => code,
            b'N' => return self.named_characters(),
            b'c' => self.control_character()?,
            b'x' if !self.is_at("{") => self.two_hex_digits()?,
            b'o' if !self.is_at("{") => return self.fail("Missing braces on \\o{}"),
            b'x' => self.braced_number(Radix::Hexadecimal)?,
            b'o' => self.braced_number(Radix::Octal)?,
            b'0'..=b'7' => self.octal_digits(place)?,
            _ => self.unrecognized(letter, place).map(|()| self.text[self.position - 1])?,
        }))
    }

    fn unrecognized(&mut self, letter: u8, place: EscapeContext) -> Flow<()> {
        let problem = format!("Unrecognized escape \\{}", char::from(letter));
        match place {
            _ if !letter.is_ascii_alphanumeric() => Ok(()),
            EscapeContext::Outside if self.is_at("{") => Ok(()),
            EscapeContext::Outside => self.warn(format_args!("{problem} passed through")),
            _ if self.modifiers.is_strict => self.fail(format_args!("{problem} in character class")),
            _ => self.warn(format_args!("{problem} in character class passed through")),
        }
    }

    fn control_character(&mut self) -> Flow<u32> {
        let (code, remark) = escapes::control_of(self.next()).or_else(|problem| self.fail(problem))?;
        remark.map_or(Ok(()), |remark| self.warn_of(Category::Syntax, self.marked(remark))).map(|()| code)
    }

    /// The value of at most `most` digits, and how many there were.
    fn digits(&mut self, radix: u32, most: usize) -> (u32, usize) {
        let digit = |ahead| self.peek_at(ahead).and_then(|byte| char::from(byte).to_digit(radix));
        let (value, count) =
            (0..most).map_while(digit).fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
        self.position += count;
        (value, count)
    }

    fn two_hex_digits(&mut self) -> Flow<u32> {
        let (code, count) = self.digits(16, 2);
        match (count, self.peek(), self.modifiers.is_strict) {
            (2, Some(next), true) if next.is_ascii_hexdigit() => {
                self.fail_at(self.position + 1, "Use \\x{...} for more than two hex characters")
            }
            (0, None, true) => self.fail("Empty \\x"),
            (0 | 1, _, true) => self.fail_at(self.position + 1, "Non-hex character"),
            (0 | 1, Some(next), _) => {
                let next = char::from(next);
                let problem =
                    format!("Non-hex character '{next}' terminates \\x early.  Resolved as \"\\x{code:02X}{next}\"");
                self.warn_of(Category::Digit, self.marked(problem)).map(|()| code)
            }
            _ => Ok(code),
        }
    }

    fn octal_digits(&mut self, place: EscapeContext) -> Flow<u32> {
        self.position -= 1;
        let is_strict = self.modifiers.is_strict && place == EscapeContext::InBrackets;
        match (self.digits(8, 3 + usize::from(is_strict)), self.peek()) {
            ((_, count), _) if is_strict && count != 3 => {
                self.fail_at(self.position + 1, "Need exactly 3 octal digits")
            }
            ((code, ..3), Some(next @ (b'8' | b'9'))) => {
                let next = char::from(next);
                self.position += 1;
                self.warn(format_args!(
                    "Non-octal character '{next}' terminates \\0 early.  Resolved as \"\\{code:03o}{next}\""
                ))?;
                self.position -= 1;
                Ok(code)
            }
            ((code, _), _) => Ok(code),
        }
    }

    fn braced_number(&mut self, radix: Radix) -> Flow<u32> {
        let start = self.position + 1;
        if !self.text[start..].contains(&b'}'.into()) {
            self.position = start;
            self.skip_blanks();
            self.take_while(|byte| char::from(byte).is_digit(radix as u32));
            return self.fail(format_args!("Missing right brace on \\{}{{}}", radix.letter()));
        }
        let content = self.braced(radix.letter() as u8)?.unwrap_or_default();
        if content.trim().is_empty() && (self.modifiers.is_strict || radix == Radix::Octal) {
            return self.fail(format_args!("Empty \\{}{{}}", radix.letter()));
        }
        match escapes::braced_number(&content, radix) {
            (_, Some(stray)) if self.modifiers.is_strict => {
                self.fail_at(start + stray.index + 1, format_args!("Non-{} character", radix.name()))
            }
            (code, Some(stray)) => self.warn_of(Category::Digit, self.marked(stray.warning)).map(|()| code),
            (code, None) => Ok(code),
        }
    }

    fn braced(&mut self, letter: u8) -> Flow<Option<String>> {
        if !self.accept("{") {
            return Ok(None);
        }
        let (start, content) = (self.position, self.take_while(|byte| byte != b'}'));
        if !self.accept("}") {
            return self.fail_at(start, format_args!("Missing right brace on \\{}{{}}", char::from(letter)));
        }
        Ok(Some(content))
    }

    fn named_characters(&mut self) -> Flow<Escaped> {
        let Some(name) = self.braced(b'N')? else {
            return self.fail("\\N in a character class must be a named character: \\N{...}");
        };
        self.facts.implies_unicode = true;
        self.facts.is_unshareable |= !name.starts_with("U+");
        let codes = match name.trim().strip_prefix("U+") {
            _ if name == "_" => Some(Vec::new()),
            Some(numbers) => numbers.split('.').map(character_names::code_point).collect(),
            None => character_names::translate(self.host, &name.trim().into())?.map(|text| text.characters().collect()),
        };
        match codes {
            Some(codes) if codes.len() == 1 => Ok(Escaped::Character(codes[0])),
            Some(codes) => Ok(Escaped::Characters(codes)),
            None if name.trim().starts_with("U+") => self.fail("Invalid hexadecimal number in \\N{U+...}"),
            None => self.fail_at(self.position - 1, format_args!("Unknown charname '{name}'")),
        }
    }

    fn property(&mut self, letter: u8) -> Flow<Set> {
        let shown = char::from(letter);
        let name = match self.braced(letter)? {
            Some(name) => name,
            None => match self.next() {
                Some(name) if name.is_ascii_alphabetic() => char::from(name).into(),
                Some(_) => {
                    return self.fail(format_args!(
                        "Character following \\{shown} must be '{{' or a single-character Unicode property name"
                    ));
                }
                None => return self.fail(format_args!("Empty \\{shown}")),
            },
        };
        let (is_negated, name) = (name.trim().starts_with('^'), name.trim().trim_start_matches('^').trim());
        if name.is_empty() {
            return self.fail_at(self.position - 1, format_args!("Empty \\{shown}{{}}"));
        }
        self.facts.implies_unicode = true;
        let (package, ignore_case) = (current_package(self.host), self.modifiers.ignore_case);
        // The same text may name another sub in another package.
        self.facts.is_unshareable |= properties::may_be_user_defined(name);
        // One whose sub gives nothing yet may depend on variables that the program has still to set.
        if properties::may_be_user_defined(name) && !properties::is_defined_yet(self.host, name, &package, ignore_case)?
        {
            let deferred = Rc::new(Deferred { name: name.into(), package, ignore_case, set: Default::default() });
            self.facts.deferred.push(deferred.clone());
            return Ok(Set::Deferred(deferred).negated_if(is_negated));
        }
        match properties::find(self.host, name, &package, ignore_case)? {
            Some(set) => Ok(set.negated_if(is_negated)),
            None if name.contains("::") => self.fail(format_args!("Illegal user-defined property name \"{name}\"")),
            None => self.fail(format_args!("Can't find Unicode property definition \"{name}\"")),
        }
    }
}
