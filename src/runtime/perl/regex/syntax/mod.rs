//! Reads Perl's pattern syntax into a flat run of [`Piece`]s, with perl's errors and warnings.
//!
//! Comments, `/x`, `/n` and the names of groups end here: what is left needs only to be spelt for the engine.

mod brackets;
mod escapes;
mod groups;

use super::classes::Member;
use super::modifiers::{Charset, Modifiers};
use crate::runtime::perl::errors;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::{Flow, Host};
use crate::value::Str;

pub enum Piece {
    /// What the engine spells as it is given here.
    Verbatim(String),
    Character {
        code: u32,
        ignore_case: bool,
    },
    Class {
        members: Vec<Member>,
        is_negated: bool,
    },
    /// `\b` or `\B` where only ASCII has word characters.
    AsciiBoundary {
        is_negated: bool,
    },
    /// Becomes `Verbatim` once all groups are known.
    Reference {
        usage: Usage,
        group: GroupName,
        position: usize,
    },
}

#[derive(Clone, Copy)]
pub enum Usage {
    Backreference,
    Call,
    Condition,
    RecursionCondition,
}

pub enum GroupName {
    Number(usize),
    Name(Str),
}

/// What the match does with the value of a code block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Block {
    /// `(?{ })`
    Statement,
    /// `(?(?{ })...)`
    Condition,
    /// `(??{ })`
    Pattern,
}

#[derive(Default)]
pub struct Syntax {
    pub pieces: Vec<Piece>,
    pub group_count: usize,
    /// Each name, with the numbers of its groups.
    pub names: Vec<(Str, Vec<usize>)>,
    /// The groups, in the order of their closing parentheses.
    pub closing_order: Vec<usize>,
    pub blocks: Vec<Block>,
    /// It has something that makes `/d` mean `/u`.
    pub implies_unicode: bool,
    /// Some part of it takes bytes above 127 as Unicode does.
    pub has_unicode_rules: bool,
    pub has_position_anchor: bool,
    pub has_lookbehind: bool,
    /// Reading it again might warn, or give something else.
    pub is_unshareable: bool,
    /// It ends inside a comment, which would swallow whatever it is joined to.
    pub ends_in_comment: bool,
}

/// What a quantifier would apply to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Previous {
    Nothing,
    Atom,
    /// The engine lets this be quantified only inside a group.
    Assertion,
    Quantifier,
}

struct Reader<'a> {
    host: &'a mut dyn Host,
    text: Vec<u32>,
    position: usize,
    modifiers: Modifiers,
    open_groups: Vec<groups::OpenGroup>,
    /// The number of the last group opened, which `(?|` winds back.
    last_group: usize,
    previous: Previous,
    syntax: Syntax,
}

pub fn read(host: &mut dyn Host, source: &Str, modifiers: Modifiers) -> Flow<Syntax> {
    let syntax = Syntax { implies_unicode: source.is_wide(), ..Syntax::default() };
    let text = source.characters().collect();
    let mut reader = Reader {
        host,
        text,
        position: 0,
        modifiers,
        open_groups: Vec::new(),
        last_group: 0,
        previous: Previous::Nothing,
        syntax,
    };
    reader.emit(groups::switches(Modifiers::default(), modifiers, ')'), Previous::Nothing);
    while reader.skip_ignored()? {
        reader.item()?;
    }
    reader.finish()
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

    fn accept(&mut self, expected: &str) -> bool {
        let is_next = expected.bytes().enumerate().all(|(ahead, byte)| self.peek_at(ahead) == Some(byte));
        self.position += if is_next { expected.len() } else { 0 };
        is_next
    }

    fn slice(&self, range: std::ops::Range<usize>) -> Str {
        self.text[range].iter().copied().collect()
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> String {
        let start = self.position;
        while self.peek().is_some_and(&test) {
            self.position += 1;
        }
        self.slice(start..self.position).to_string()
    }

    fn skip_blanks(&mut self) {
        self.take_while(|byte| byte == b' ' || byte == b'\t');
    }

    fn number(&mut self) -> Option<usize> {
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX / 2))
    }

    fn marked(&self, message: impl std::fmt::Display) -> String {
        let (before, after) = (self.slice(0..self.position), self.slice(self.position..self.text.len()));
        format!("{message} in regex; marked by <-- HERE in m/{before} <-- HERE {after}/")
    }

    /// An error at the current position.
    fn fail<T>(&mut self, message: impl std::fmt::Display) -> Flow<T> {
        let message = self.marked(message);
        Err(errors::error(self.host, message))
    }

    /// An error of the pattern as a whole.
    fn fail_unmarked<T>(&mut self, message: &str) -> Flow<T> {
        let message = format!("{message} in regex m/{}/", self.slice(0..self.text.len()));
        Err(errors::error(self.host, message))
    }

    fn warn(&mut self, message: impl std::fmt::Display) -> Flow<()> {
        self.syntax.is_unshareable = true;
        let message = self.marked(message);
        warnings::warn(self.host, Category::Regexp, message)
    }

    fn push(&mut self, piece: Piece, kind: Previous) {
        self.syntax.has_unicode_rules |= !matches!(self.modifiers.charset, Charset::Depends | Charset::Locale);
        self.syntax.pieces.push(piece);
        self.previous = kind;
    }

    fn emit(&mut self, text: impl Into<String>, kind: Previous) {
        match text.into() {
            text if text.is_empty() => self.previous = kind,
            text => self.push(Piece::Verbatim(text), kind),
        }
    }

    fn literal(&mut self, code: u32) {
        self.syntax.implies_unicode |= code > 0xFF;
        let ignore_case = self.modifiers.ignore_case && self.modifiers.charset != Charset::StrictAscii;
        self.push(Piece::Character { code, ignore_case }, Previous::Atom);
    }

    /// Passes comments, and white space under `/x`. Returns whether anything is left.
    fn skip_ignored(&mut self) -> Flow<bool> {
        while let Some(&code) = self.text.get(self.position) {
            if self.accept("(?#") {
                self.take_while(|byte| byte != b')');
                if !self.accept(")") {
                    return self.fail_unmarked("Sequence (?#... not terminated");
                }
            } else if self.modifiers.extended && self.accept("#") {
                self.take_while(|byte| byte != b'\n');
                self.syntax.ends_in_comment = self.peek().is_none();
            } else if self.modifiers.extended && matches!(code, 9..=13 | 32 | 0x85 | 0x200E | 0x200F | 0x2028 | 0x2029)
            {
                self.position += 1;
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn item(&mut self) -> Flow<()> {
        if matches!(self.previous, Previous::Atom | Previous::Assertion | Previous::Quantifier)
            && let Some((least, most)) = self.braced_quantifier()
        {
            return self.counted(least, most);
        }
        match self.next().unwrap_or_default() {
            b'\\' => return self.escape(),
            b'[' => return self.bracketed_class(),
            b'(' => return self.open_group(),
            b')' => return self.close_group(),
            b'|' => return self.alternative(),
            symbol @ (b'*' | b'+' | b'?') => return self.quantifier(char::from(symbol).into()),
            b'.' => self.emit(".", Previous::Atom),
            anchor @ (b'^' | b'$') => self.emit(char::from(anchor), Previous::Assertion),
            _ => self.literal(self.text[self.position - 1]),
        }
        Ok(())
    }

    /// `{n}`, `{n,}`, `{,m}` or `{n,m}`. Any other brace is an ordinary character.
    fn braced_quantifier(&mut self) -> Option<(usize, Option<usize>)> {
        let start = self.position;
        if !self.accept("{") {
            return None;
        }
        let bound = |reader: &mut Self| {
            reader.skip_blanks();
            let number = reader.number();
            reader.skip_blanks();
            number
        };
        let least = bound(self);
        let most = if self.accept(",") { bound(self) } else { least };
        if least.or(most).is_some() && self.accept("}") {
            return Some((least.unwrap_or(0), most));
        }
        self.position = start;
        None
    }

    fn counted(&mut self, least: usize, most: Option<usize>) -> Flow<()> {
        const LIMIT: usize = 65_534;
        match most {
            _ if least.max(most.unwrap_or(0)) > LIMIT => {
                self.fail(format_args!("Quantifier in {{,}} bigger than {LIMIT}"))
            }
            Some(most) if most < least => {
                self.warn("Quantifier {n,m} with n > m can't match")?;
                self.quantifier("{0}".into()).map(|()| self.emit("(?!)", Previous::Quantifier))
            }
            Some(most) => self.quantifier(format!("{{{least},{most}}}")),
            None => self.quantifier(format!("{{{least},}}")),
        }
    }

    fn quantifier(&mut self, mut spelling: String) -> Flow<()> {
        match self.previous {
            Previous::Nothing => return self.fail("Quantifier follows nothing"),
            Previous::Quantifier => return self.fail("Nested quantifiers"),
            Previous::Assertion => {
                self.syntax.pieces.insert(self.syntax.pieces.len() - 1, Piece::Verbatim("(?:".into()));
                spelling.insert(0, ')');
            }
            Previous::Atom => {}
        }
        self.skip_ignored()?;
        spelling.extend(["?", "+"].into_iter().find(|manner| self.accept(manner)));
        self.emit(spelling, Previous::Quantifier);
        Ok(())
    }

    fn finish(mut self) -> Flow<Syntax> {
        if let Some(group) = self.open_groups.last() {
            self.position = group.position;
            return self.fail("Unmatched (");
        }
        for mut piece in std::mem::take(&mut self.syntax.pieces) {
            if let Piece::Reference { usage, group, position } = piece {
                self.position = position;
                piece = Piece::Verbatim(self.resolve(usage, &group)?);
            }
            self.syntax.pieces.push(piece);
        }
        self.syntax.has_unicode_rules |= self.syntax.implies_unicode;
        Ok(self.syntax)
    }

    fn resolve(&mut self, usage: Usage, group: &GroupName) -> Flow<String> {
        let numbers = match (group, usage) {
            (GroupName::Number(number), _) if *number <= self.syntax.group_count => vec![*number],
            (GroupName::Number(_), Usage::Condition | Usage::RecursionCondition) => return Ok("(?(?!)".into()),
            (GroupName::Number(_), _) => return self.fail("Reference to nonexistent group"),
            (GroupName::Name(name), _) => match self.syntax.names.iter().find(|(known, _)| known == name) {
                Some((_, numbers)) => numbers.clone(),
                None => return self.fail("Reference to nonexistent named group"),
            },
        };
        // A name that several groups share stands for the first of them that has matched.
        let first_set = |then: &dyn Fn(usize) -> String| {
            numbers
                .iter()
                .rev()
                .fold("(?!)".into(), |rest: String, number| format!("(?({number}){}|{rest})", then(*number)))
        };
        Ok(match (usage, numbers.as_slice()) {
            (Usage::Backreference, [only]) => format!("\\g{{{only}}}"),
            (Usage::Backreference, _) => first_set(&|number| format!("\\g{{{number}}}")),
            (Usage::Call, _) => format!("(?{})", numbers[0]),
            (Usage::Condition, [only]) => format!("(?({only})"),
            (Usage::Condition, _) => format!("(?(?={})", first_set(&|_| String::new())),
            (Usage::RecursionCondition, _) => format!("(?(R{})", numbers[0]),
        })
    }
}
