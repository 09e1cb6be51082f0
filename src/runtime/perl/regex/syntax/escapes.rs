//! Everything in a pattern that starts with a backslash.

use super::{Piece, Previous, Reader, Usage};
use crate::runtime::pcre::{Form, Program};
use crate::runtime::perl::regex::classes::{self, Member, NamedClass, Set};
use crate::runtime::perl::regex::modifiers::Charset;
use crate::runtime::perl::text::character_names;
use crate::runtime::perl::text::transliteration::{Ranges, complement};
use crate::runtime::perl::{convert, number};
use crate::runtime::{Flow, current_package};
use crate::value::Code;

/// What an escape that may also stand in brackets matches.
pub enum Escaped {
    Character(u32),
    Set(Member),
}

fn digits_value(digits: &str, radix: u32) -> u32 {
    u32::try_from(number::parse_radix(digits.trim().as_bytes(), radix).0.bits()).unwrap_or(u32::MAX)
}

impl Reader<'_> {
    /// After a backslash, outside brackets.
    pub(super) fn escape(&mut self) -> Flow<()> {
        let Some(letter) = self.next() else { return self.fail_unmarked("Trailing \\") };
        let spelling = format!("\\{}", char::from(letter));
        self.syntax.has_position_anchor |= letter == b'G';
        match letter {
            b'b' | b'B' if self.peek() == Some(b'{') => {
                return self.fail("perlite does not support \\b{...} boundaries");
            }
            b'b' | b'B' if self.has_ascii_rules() => {
                self.push(Piece::AsciiBoundary { is_negated: letter == b'B' }, Previous::Assertion)
            }
            b'A' | b'z' | b'Z' | b'G' | b'K' | b'b' | b'B' => self.emit(spelling, Previous::Assertion),
            b'R' | b'X' => self.emit(spelling, Previous::Atom),
            b'N' if !self.is_at_character_name() => self.emit(spelling, Previous::Atom),
            b'C' => return self.fail("\\C no longer supported"),
            b'g' => return self.group_escape(),
            b'k' => {
                let brackets = [("<", ">"), ("'", "'"), ("{", "}")].into_iter().find(|(open, _)| self.accept(open));
                let Some((open, close)) = brackets else { return self.fail("Sequence \\k... not terminated") };
                return self.named_reference(Usage::Backreference, &format!("\\k{open}"), close);
            }
            b'1'..=b'9' if self.digit_backreference() => {}
            _ => match self.common_escape(letter, "")? {
                Escaped::Character(code) => self.literal(code),
                Escaped::Set(member) => self.class(vec![member], false),
            },
        }
        Ok(())
    }

    fn has_ascii_rules(&self) -> bool {
        matches!(self.modifiers.charset, Charset::Ascii | Charset::StrictAscii)
    }

    /// `\N{3}` is three characters that are not newlines.
    fn is_at_character_name(&mut self) -> bool {
        let start = self.position;
        let is_name = self.peek() == Some(b'{') && self.braced_quantifier().is_none();
        self.position = start;
        is_name
    }

    /// `\10` is an octal escape unless ten groups have been opened.
    fn digit_backreference(&mut self) -> bool {
        self.position -= 1;
        let (start, first) = (self.position, self.peek());
        let number = self.number().filter(|number| *number <= self.last_group.max(9) || first >= Some(b'8'));
        match number {
            Some(number) => self.numbered_reference(Usage::Backreference, number),
            None => self.position = start + 1,
        }
        number.is_some()
    }

    /// `\g1`, `\g{-1}` or `\g{name}`
    fn group_escape(&mut self) -> Flow<()> {
        let is_braced = self.accept("{");
        self.take_while(|byte| is_braced && byte == b' ');
        let is_relative = self.accept("-");
        let number = match self.number() {
            None if is_braced => return self.named_reference(Usage::Backreference, "\\g{", "}"),
            None => return self.fail("Unterminated \\g... pattern"),
            Some(0) => return self.fail("Reference to invalid group 0"),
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
        self.numbered_reference(Usage::Backreference, number);
        Ok(())
    }

    pub(super) fn named_set(&self, class: &'static NamedClass, is_negated: bool) -> Member {
        Member {
            set: if self.has_ascii_rules() { Set::Ranges(class.ascii_ranges()) } else { Set::Named(class) },
            is_negated,
        }
    }

    /// The escapes that mean the same in and out of brackets. `place` says which, for the warning.
    pub(super) fn common_escape(&mut self, letter: u8, place: &str) -> Flow<Escaped> {
        let is_negated = letter.is_ascii_uppercase();
        let shorthand = [(b'w', "word"), (b'd', "digit"), (b's', "space")]
            .into_iter()
            .find(|row| row.0 == letter.to_ascii_lowercase());
        if let Some(class) = shorthand.and_then(|(_, name)| classes::named(name, false)) {
            return Ok(Escaped::Set(self.named_set(class, is_negated)));
        }
        Ok(Escaped::Character(match letter {
            b'h' | b'H' | b'v' | b'V' => {
                return Ok(Escaped::Set(Member { set: Set::Escape(letter.to_ascii_lowercase().into()), is_negated }));
            }
            b'p' | b'P' => return self.property(letter).map(Escaped::Set),
            b'a' => 7,
            b'b' => 8,
            b't' => 9,
            b'n' => 10,
            b'f' => 12,
            b'r' => 13,
            b'e' => 27,
            b'c' => match self.next() {
                Some(control @ b' '..=b'~') => (control.to_ascii_uppercase() ^ 0x40).into(),
                _ => return self.fail("Character following \"\\c\" must be printable ASCII"),
            },
            b'x' => self.braced(letter)?.map_or_else(|| self.digits(16, 2), |digits| digits_value(&digits, 16)),
            b'o' => self
                .braced(letter)?
                .map_or_else(|| self.fail("Missing braces on \\o{}"), |digits| Ok(digits_value(&digits, 8)))?,
            b'0'..=b'7' => {
                self.position -= 1;
                self.digits(8, 3)
            }
            b'N' => self.named_character()?,
            _ => {
                if letter.is_ascii_alphanumeric() {
                    self.warn(format_args!("Unrecognized escape \\{}{place} passed through", char::from(letter)))?;
                }
                self.text[self.position - 1]
            }
        }))
    }

    fn digits(&mut self, radix: u32, most: usize) -> u32 {
        let digit = |ahead| self.peek_at(ahead).and_then(|byte| char::from(byte).to_digit(radix));
        let (count, value) =
            (0..most).map_while(digit).fold((0, 0), |(count, value), digit| (count + 1, value * radix + digit));
        self.position += count;
        value
    }

    fn braced(&mut self, letter: u8) -> Flow<Option<String>> {
        if !self.accept("{") {
            return Ok(None);
        }
        let (start, content) = (self.position, self.take_while(|byte| byte != b'}'));
        if !self.accept("}") {
            self.position = start;
            return self.fail(format_args!("Missing right brace on \\{}{{}}", char::from(letter)));
        }
        Ok(Some(content))
    }

    fn named_character(&mut self) -> Flow<u32> {
        let Some(name) = self.braced(b'N')? else {
            return self.fail("\\N in a character class must be a named character: \\N{...}");
        };
        self.syntax.implies_unicode = true;
        character_names::character(&name).map_or_else(|| self.fail(format_args!("Unknown charname '{name}'")), Ok)
    }

    fn property(&mut self, letter: u8) -> Flow<Member> {
        let name = self.braced(letter)?.or_else(|| self.next().map(|name| char::from(name).into())).unwrap_or_default();
        let is_negated = (letter == b'P') != name.trim().starts_with('^');
        let name = name.trim().trim_start_matches('^').trim();
        if name.is_empty() {
            return self.fail(format_args!("Empty \\{}{{}}", char::from(letter)));
        }
        self.syntax.implies_unicode = true;
        let member = match self.defining_sub(name) {
            Some(code) => Some(Set::Ranges(self.user_property(&code)?).into()),
            None => classes::property(name, self.modifiers.ignore_case),
        };
        let is_known = |member: &Member| match &member.set {
            Set::Property(name) => Program::compile(&format!("\\p{{{name}}}"), Form::Utf8).is_ok(),
            _ => true,
        };
        match member.filter(is_known) {
            Some(member) => Ok(Member { is_negated: member.is_negated != is_negated, ..member }),
            None => self.fail(format_args!("Can't find Unicode property definition \"{name}\"")),
        }
    }

    fn defining_sub(&mut self, name: &str) -> Option<Code> {
        name.rsplit("::").next().filter(|short| short.starts_with("Is") || short.starts_with("In"))?;
        let packages = [current_package(self.host), self.host.symbols.main.clone()];
        packages.iter().find_map(|package| self.host.symbols.find_glob(&name.into(), package)?.code())
    }

    /// A sub lists ranges and other properties, one to a line. See "User-Defined Character Properties" in perlunicode.
    fn user_property(&mut self, code: &Code) -> Flow<Ranges> {
        // The same text may name another sub in another package, so the pattern must not be shared.
        self.syntax.is_unshareable = true;
        let definition = self.host.call_scalar(code, &[i64::from(self.modifiers.ignore_case).into()])?;
        let (definition, mut ranges) = (convert::text(self.host, &definition)?.to_string(), Ranges::new());
        let inverse = |ranges| complement(ranges, u32::MAX);
        for line in
            definition.lines().filter_map(|line| line.split('#').next()).map(str::trim).filter(|line| !line.is_empty())
        {
            let listed = self.listed_ranges(line.trim_start_matches(['+', '-', '!', '&']))?;
            ranges = match line.as_bytes()[0] {
                b'!' => [ranges, inverse(listed)].concat(),
                b'-' => inverse([inverse(ranges), listed].concat()),
                b'&' => inverse([inverse(ranges), inverse(listed)].concat()),
                _ => [ranges, listed].concat(),
            };
        }
        Ok(ranges)
    }

    fn listed_ranges(&mut self, line: &str) -> Flow<Ranges> {
        let bounds: Result<Vec<u32>, _> = line.split_whitespace().map(|bound| u32::from_str_radix(bound, 16)).collect();
        match (bounds.as_deref(), classes::property(line.trim_start_matches("utf8::"), false)) {
            (Ok(&[only]), _) => Ok(vec![only..=only]),
            (Ok(&[first, last]), _) if first <= last => Ok(vec![first..=last]),
            (_, Some(Member { set: Set::Ranges(ranges), .. })) => Ok(ranges),
            _ => self.fail(format_args!("perlite does not support \"{line}\" in a user-defined property")),
        }
    }
}
