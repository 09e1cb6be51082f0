//! Rewrites a pattern in Ruby's syntax as one in PCRE2's.
//!
//! They differ in that Ruby's `^` and `$` always see lines, its `m` is PCRE2's `s`, its `\d`, `\w` and `\s` are
//! ASCII, its classes nest and intersect, and named groups stop plain ones from capturing.

use std::fmt::Write;

use super::{EXTENDED, IGNORE_CASE, MULTILINE};
use crate::runtime::pcre::Form;
use crate::value::Str;

const CLASS_NESTING: usize = 100;
const POSIX_CLASSES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
const FLAGS: [(i64, char); 3] = [(IGNORE_CASE, 'i'), (EXTENDED, 'x'), (MULTILINE, 's')];

#[derive(Default)]
pub struct Translation {
    pub pattern: String,
    pub names: Vec<String>,
    pub needs_utf8: bool,
}

struct Translator<'a> {
    rest: &'a str,
    result: Translation,
    highest: u32,
    /// Whether `x` is in force, in each open group.
    extended: Vec<bool>,
}

pub fn translate(source: &Str, options: i64, form: Form) -> Result<Translation, String> {
    let rest = str::from_utf8(source.bytes()).map_err(|_| "invalid multibyte character")?;
    let (highest, extended) = (if form == Form::Bytes { 0xFF } else { 0x10_FFFF }, vec![options & EXTENDED != 0]);
    let result = Translation { needs_utf8: !rest.is_ascii(), ..Translation::default() };
    let mut translator = Translator { rest, result, highest, extended };
    while let Some(character) = translator.next() {
        let piece = translator.piece(character)?;
        translator.result.pattern.push_str(&piece);
    }
    let mut flags: String = FLAGS.iter().filter(|(bit, _)| options & bit != 0).map(|(_, letter)| letter).collect();
    flags.extend((!translator.result.names.is_empty()).then_some('n'));
    translator.result.pattern.insert_str(0, &format!("(?mJ{flags})"));
    Ok(translator.result)
}

/// The engine's commonest complaints, as Ruby words them.
pub fn reword(complaint: &str) -> String {
    let wordings = [
        ("missing closing parenthesis", "end pattern with unmatched parenthesis"),
        ("unmatched closing", "unmatched close parenthesis"),
        ("quantifier does not follow", "target of repeat operator is not specified"),
        ("range out of order", "empty range in char class"),
        ("lookbehind", "invalid pattern in look-behind"),
    ];
    wordings.iter().find(|(start, _)| complaint.contains(start)).map_or(complaint, |(_, wording)| wording).into()
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    fn up_to(&mut self, end: char) -> &'a str {
        let before;
        (before, self.rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        before
    }

    fn piece(&mut self, character: char) -> Result<String, String> {
        Ok(match character {
            '\\' => match self.escape()? {
                Escape::Members(members) => format!("[{members}]"),
                Escape::Other(text) => text,
            },
            '[' => self.class(0)?,
            '(' => self.group()?,
            ')' => {
                self.extended.truncate((self.extended.len() - 1).max(1));
                ")".into()
            }
            '#' if self.extended.last() == Some(&true) => self.up_to('\n')[..0].into(),
            '{' if self.rest.starts_with(',') && self.rest[1..].starts_with(|next: char| next.is_ascii_digit()) => {
                "{0".into()
            }
            _ => character.into(),
        })
    }

    fn group(&mut self) -> Result<String, String> {
        if self.eat("?#") {
            return Ok(self.up_to(')')[..0].into());
        }
        self.extended.push(self.extended.last() == Some(&true));
        if self.rest.starts_with("?~") {
            return Err("perlite does not support the absence operator".into());
        }
        if !self.rest.starts_with("?<=") && !self.rest.starts_with("?<!") && self.eat("?<") {
            let name = self.up_to('>');
            self.result.names.push(name.into());
            return Ok(format!("(?<{name}>"));
        }
        let flags = self
            .rest
            .strip_prefix('?')
            .map_or("", |rest| &rest[..rest.len() - rest.trim_start_matches(['i', 'm', 'x', '-']).len()]);
        if flags.is_empty() {
            return Ok("(".into());
        }
        self.rest = &self.rest[1 + flags.len()..];
        if let Some(at) = flags.find('x') {
            // `(?x)` reaches to the end of the group around it.
            let reach = self.extended.len() - 1 - usize::from(self.rest.starts_with(')'));
            self.extended[reach..].fill(!flags[..at].contains('-'));
        }
        Ok(format!("(?{}", flags.replace('m', "s")))
    }

    fn escape(&mut self) -> Result<Escape, String> {
        let letter = self.next().ok_or("too short escape sequence")?;
        let ranges: &[(u8, u8)] = match letter.to_ascii_lowercase() {
            'd' => &[(b'0', b'9')],
            'w' => &[(b'0', b'9'), (b'A', b'Z'), (b'_', b'_'), (b'a', b'z')],
            's' => &[(b'\t', b'\r'), (b' ', b' ')],
            'h' => &[(b'0', b'9'), (b'A', b'F'), (b'a', b'f')],
            'p' if self.eat("{") => return Ok(Escape::Members(self.property(letter == 'P'))),
            _ => return self.character_escape(letter).map(Escape::Other),
        };
        Ok(Escape::Members(self.members(ranges, letter.is_ascii_uppercase())))
    }

    fn members(&self, ranges: &[(u8, u8)], is_negated: bool) -> String {
        let mut edges: Vec<u32> =
            ranges.iter().flat_map(|(first, last)| [u32::from(*first), u32::from(*last) + 1]).collect();
        if is_negated {
            edges = [&[0], &edges[..], &[self.highest + 1]].concat();
        }
        edges.chunks(2).fold(String::new(), |mut text, pair| {
            _ = write!(text, "\\x{{{:x}}}-\\x{{{:x}}}", pair[0], pair[1] - 1);
            text
        })
    }

    fn property(&mut self, is_negated: bool) -> String {
        let caret = if self.eat("^") != is_negated { "^" } else { "" };
        let name = self.up_to('}');
        match POSIX_CLASSES.split(' ').find(|class| class.eq_ignore_ascii_case(name)) {
            Some(class) => format!("[:{caret}{class}:]"),
            None => format!("\\p{{{caret}{name}}}"),
        }
    }

    fn character_escape(&mut self, letter: char) -> Result<String, String> {
        Ok(match letter {
            'u' => {
                let digits = if self.eat("{") {
                    self.up_to('}')
                } else {
                    self.rest
                        .split_at_checked(4)
                        .map(|(digits, rest)| (digits, self.rest = rest))
                        .ok_or("invalid Unicode escape")?
                        .0
                };
                self.result.needs_utf8 = true;
                digits.split_whitespace().flat_map(|code| ["\\x{", code, "}"]).collect()
            }
            'v' => "\\x0b".into(),
            _ if letter.is_ascii_alphabetic() && !"abcefgknrtxzABGKRXZ".contains(letter) || !letter.is_ascii() => {
                letter.into()
            }
            _ => format!("\\{letter}"),
        })
    }

    /// Gives what matches one character of the class whose `[` has been read.
    fn class(&mut self, depth: usize) -> Result<String, String> {
        if depth > CLASS_NESTING {
            return Err("parse depth limit over".into());
        }
        let (is_negated, mut unions) = (self.eat("^"), vec![Union::default()]);
        let mut is_first = true;
        loop {
            let last = unions.len() - 1;
            match self.next().ok_or("premature end of char-class")? {
                ']' if !is_first => break,
                '&' if self.eat("&") => unions.push(Union::default()),
                '[' if self.rest.starts_with(':') && self.rest.contains(":]") => {
                    _ = write!(unions[last].members, "[{}]", self.up_to(']'))
                }
                '[' => unions[last].nested.push(self.class(depth + 1)?),
                '\\' => match self.escape()? {
                    // A hyphen after a set is itself.
                    Escape::Members(members) => {
                        _ = write!(unions[last].members, "{members}{}", if self.eat("-") { "\\-" } else { "" })
                    }
                    Escape::Other(text) => unions[last].members += &text,
                },
                special @ (']' | '^' | ':' | '.' | '=') => unions[last].members.extend(['\\', special]),
                character => unions[last].members.push(character),
            }
            is_first = false;
        }
        if let [Union { members, nested }] = &unions[..]
            && nested.is_empty()
        {
            return Ok(format!("[{}{members}]", if is_negated { "^" } else { "" }));
        }
        let tests: String = unions.iter().map(Union::lookahead).collect();
        Ok(format!("(?:(?{}{tests})(?s:.))", if is_negated { '!' } else { '=' }))
    }
}

enum Escape {
    /// A set, as it is written inside brackets.
    Members(String),
    Other(String),
}

/// The part of a class between two `&&`.
#[derive(Default)]
struct Union {
    members: String,
    nested: Vec<String>,
}

impl Union {
    fn lookahead(&self) -> String {
        format!("(?=[{}]{})", self.members, self.nested.iter().flat_map(|class| ["|", class]).collect::<String>())
    }
}
