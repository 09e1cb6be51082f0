//! Compiled patterns, and searching with them.

use std::cell::OnceCell;
use std::rc::Rc;

use hashbrown::HashMap;
use memchr::memmem::Finder;

use super::modifiers::{Charset, Modifiers};
use super::syntax::{self, Block, Piece, Syntax};
use super::{Match, spelling};
use crate::runtime::pcre::{self, Callout, Form, Program, Spans, Start, Subject, Verdict};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{Code, Opaque, Position, Scalar, Str, Value};

/// How many patterns are remembered by their text.
const CACHE_SIZE: usize = 2_000;

#[derive(Default)]
struct Cache(HashMap<(Str, bool, Modifiers), Rc<Pattern>>);

pub struct Pattern {
    pub source: Str,
    pub modifiers: Modifiers,
    pub syntax: Syntax,
    /// `(?^i:source)`
    pub text: Str,
    /// Plain ASCII text, which needs no engine.
    literal: Option<Box<Finder<'static>>>,
    /// By [`Form`], each compiled when a subject first needs it.
    programs: [OnceCell<Program>; 4],
}

/// A pattern, with the closures of its code blocks.
#[derive(Clone)]
pub struct Regex {
    pub pattern: Rc<Pattern>,
    pub blocks: Option<Rc<[Code]>>,
}

impl Pattern {
    pub fn compile(host: &mut dyn Host, source: &Str, modifiers: Modifiers) -> Flow<Rc<Pattern>> {
        let key = (source.clone(), source.is_wide(), modifiers);
        if let Some(known) = host.extension::<Cache>().0.get(&key) {
            return Ok(known.clone());
        }
        let pattern = Rc::new(Pattern::new(source, modifiers, syntax::read(host, source, modifiers)?));
        // The length of a lookbehind is the one mistake that only the engine finds.
        if pattern.syntax.has_lookbehind {
            pattern.program(host, Form::Bytes)?;
        }
        let cache = &mut host.extension::<Cache>().0;
        if cache.len() >= CACHE_SIZE {
            cache.clear();
        }
        cache.extend((!pattern.syntax.is_unshareable).then(|| (key, pattern.clone())));
        Ok(pattern)
    }

    fn new(source: &Str, mut modifiers: Modifiers, syntax: Syntax) -> Pattern {
        if source.is_wide() && modifiers.charset == Charset::Depends {
            modifiers.charset = Charset::Unicode;
        }
        let letters = Modifiers { preserve: false, ..modifiers }.to_string();
        let caret = if modifiers.charset != Charset::Depends && letters.ends_with("msixxn") { "" } else { "^" };
        let mut text = Str::from(format!("(?{caret}{letters}:"));
        text.push(source);
        text.push_str(if syntax.ends_in_comment { "\n)" } else { ")" });
        let plain = syntax.pieces.iter().map(|piece| match piece {
            Piece::Character { code: code @ ..0x80, .. } => Some(*code as u8),
            _ => None,
        });
        let literal = plain.collect::<Option<Vec<u8>>>().filter(|bytes| !bytes.is_empty());
        let literal = literal.map(|bytes| Box::new(Finder::new(&bytes).into_owned()));
        Pattern { source: source.clone(), modifiers, syntax, text, literal, programs: Default::default() }
    }

    #[inline]
    fn program(&self, host: &mut dyn Host, form: Form) -> Flow<&Program> {
        let slot = &self.programs[form as usize];
        if let Some(program) = slot.get() {
            return Ok(program);
        }
        match Program::compile(&spelling::spell(&self.syntax, form), form) {
            Ok(program) => Ok(slot.get_or_init(|| program)),
            Err(error) if error.is_long_lookbehind() => {
                fail!(host, "Lookbehind longer than 255 not implemented in regex m/{}/", self.source)
            }
            Err(error) => Err(self.engine_error(host, error)),
        }
    }

    #[cold]
    fn engine_error(&self, host: &mut dyn Host, error: pcre::Error) -> crate::runtime::Unwind {
        errors::error(host, format_args!("The regex engine gave up ({error}) in regex m/{}/", self.source))
    }
}

impl From<Rc<Pattern>> for Regex {
    fn from(pattern: Rc<Pattern>) -> Regex {
        Regex { pattern, blocks: None }
    }
}

impl Regex {
    /// The regex in a `qr//` object, or in what one points at.
    #[inline]
    pub fn of(value: &Value) -> Option<Regex> {
        match value {
            Value::Pattern(regex) => regex.get().cloned(),
            Value::ScalarRef(cell) => {
                if let Value::Pattern(regex) = cell.raw() {
                    regex.get().cloned()
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    pub fn into_object(self, host: &mut dyn Host) -> Value {
        let cell = Scalar::holding(Value::Pattern(Opaque::wrapping(self)));
        cell.header().set_class(host.symbols.class(&"Regexp".into()));
        Value::ScalarRef(cell)
    }

    /// `text`, examined as far as this pattern needs.
    #[inline]
    pub fn subject(&self, host: &mut dyn Host, text: Str) -> Subject {
        let is_blind = self.pattern.literal.is_some() || !text.is_wide() && !self.pattern.syntax.has_unicode_rules;
        if is_blind { Subject::of_bytes(text) } else { host.matches.examine(text) }
    }

    /// Looks for a match, and writes it to `spans`, which a failure leaves as it was.
    #[inline]
    pub fn find(&self, host: &mut dyn Host, subject: &Subject, start: Start, spans: &mut Spans) -> Flow<bool> {
        if let Some(literal) = &self.pattern.literal {
            let found = subject.text().bytes().get(start.offset..).and_then(|rest| literal.find(rest));
            let Some(at) = found.map(|at| start.offset + at) else { return Ok(false) };
            spans.clear();
            spans.extend_from_slice(&[at, at + literal.needle().len()]);
            return Ok(true);
        }
        let program = self.pattern.program(host, subject.form())?;
        let outcome = match &self.blocks {
            None => program.find(subject, start, spans),
            Some(blocks) => {
                let mut failure = None;
                let outcome = program.find_calling(subject, start, spans, &mut |callout| {
                    self.run_block(host, blocks, subject.text(), callout).unwrap_or_else(|unwind| {
                        failure = Some(unwind);
                        Verdict::Abandon
                    })
                });
                failure.map_or(Ok(outcome), Err)?
            }
        };
        outcome.map_err(|error| self.pattern.engine_error(host, error))
    }

    /// A block sees the match so far in the match variables, and the subject in `$_`.
    fn run_block(&self, host: &mut dyn Host, blocks: &[Code], subject: &Str, callout: Callout) -> Flow<Verdict> {
        let kind = self.pattern.syntax.blocks[callout.number];
        if kind == Block::Pattern {
            return Err(errors::unsupported(host, "(??{ }) in a pattern"));
        }
        let (topic, mut spans) = (Scalar::holding(subject.into()), callout.spans);
        topic.set_position(Some(Position { offset: spans[1], after_empty_match: false }));
        spans.resize(2 * (self.pattern.syntax.group_count + 1), pcre::UNSET);
        let (scope, outer_topic) = (host.scope(), host.globals.topic.replace_scalar(topic));
        host.matches.scopes.push((scope, Match { regex: self.clone(), subject: subject.clone(), spans }));
        let result = host.call_scalar(&blocks[callout.number], &[]);
        host.matches.scopes.pop();
        host.globals.topic.replace_scalar(outer_topic);
        if kind == Block::Condition {
            return Ok(if convert::truth(host, &result?)? { Verdict::Continue } else { Verdict::Backtrack });
        }
        let last_result = host.symbols.global("\x12").scalar();
        scalars::set(host, &last_result, result?).map(|()| Verdict::Continue)
    }
}
