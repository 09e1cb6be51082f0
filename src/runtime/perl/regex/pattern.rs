//! Compiled patterns, and searching with them.

use super::walker;
use crate::runtime::Runtime;
use crate::runtime::peek;
use crate::value::PatternBlock;
use std::cell::Cell;
use std::cell::OnceCell;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use hashbrown::HashMap;
use memchr::memmem::Finder;

use super::modifiers::{Charset, Modifiers};
use super::study::{Filter, Study};
use super::translation::{self, Alphabet, Purpose};
use super::tree::{Node, Syntax};
use super::{callouts, malformed, syntax};
use crate::runtime::pcre::{self, Form, Program, Spans, Start, Subject, copy_spans};
use crate::runtime::perl::signals;
use crate::runtime::perl::text::locale;
use crate::runtime::perl::{errors, io};
use crate::runtime::{Flow, Host, Unwind};
use crate::value::{Code, Opaque, Scalar, Str, Value};

/// The weight of the patterns that are remembered by their text: each has that of its source and some more.
const CACHE_WEIGHT: usize = 128 << 10;
const WEIGHT_OF_A_PATTERN: usize = 64;

/// How many characters of a pattern the engine's errors show.
const LONGEST_QUOTED: usize = 120;

/// A search that takes more steps than these allow is taken to be exponential.
const STEPS_OF_ANY_SEARCH: usize = 100_000;
const STEPS_FOR_EACH_BYTE: usize = 200;

#[derive(Default)]
struct Cache {
    patterns: HashMap<(Str, bool, Modifiers), Rc<Pattern>>,
    weight: usize,
}

pub struct Pattern {
    pub source: Str,
    pub modifiers: Modifiers,
    pub syntax: Syntax,
    /// `(?^i:source)`
    pub text: Str,
    pub study: Study,
    filter: Filter,
    strategy: Strategy,
    /// By the kind of locale, [`Purpose`] and [`Form`], each compiled when a subject first needs it.
    programs: [[[OnceCell<Box<Program>>; 5]; 4]; 2],
    /// The last program that was for placeholders, or for the letters of a locale.
    rare_program: RefCell<Option<RareProgram>>,
    /// How much longer its tree is [walked](walker) before it is compiled.
    pub(super) steps_to_walk: Cell<usize>,
}

struct RareProgram {
    key: (Form, Purpose, Alphabet),
    program: Rc<Program>,
}

enum Strategy {
    /// Plain ASCII text, which needs no engine.
    Literal(Box<Finder<'static>>),
    Engine,
    /// The engine, until it takes so long that remembering failures is quicker.
    Guarded,
    /// The engine, with a program that depends on the locale or the subject, or with verbs or groups to see to.
    Attended,
    Calling,
}

/// A pattern, with the closures of its code blocks.
#[derive(Clone)]
pub struct Regex {
    pub pattern: Rc<Pattern>,
    pub blocks: Option<Rc<Blocks>>,
    /// It was made from tainted text.
    pub is_tainted: bool,
}

pub struct Blocks {
    pub closures: Vec<Code>,
    /// Under `use re 'eval'`, a closure that evaluates source where the pattern was written.
    pub evaluator: Option<Code>,
}

impl Pattern {
    pub fn compile(host: &mut dyn Host, source: &Str, modifiers: Modifiers) -> Flow<Rc<Pattern>> {
        Pattern::compile_around(host, source, modifiers, &[])
    }

    /// `known_blocks` are the characters of `source` that are known to be code.
    pub(super) fn compile_around(
        host: &mut dyn Host,
        source: &Str,
        modifiers: Modifiers,
        known_blocks: &[Range<usize>],
    ) -> Flow<Rc<Pattern>> {
        let key = (source.clone(), source.is_wide(), modifiers);
        if let Some(known) = host.extension::<Cache>().patterns.get(&key) {
            return Ok(known.clone());
        }
        let pattern = Rc::new(Pattern::new(source, modifiers, syntax::read(host, source, modifiers, known_blocks)?));
        // A lookbehind that calls a group is the one mistake that only the engine finds.
        let facts = &pattern.syntax.facts;
        if facts.has_lookbehind && facts.has_history && facts.deferred.is_empty() {
            pattern.program(host, Form::Bytes, Purpose::Searching)?;
        }
        if modifiers.is_debugged {
            return pattern.describe(host).map(|()| pattern);
        }
        if !facts.is_unshareable {
            let cache = host.extension::<Cache>();
            if cache.weight > CACHE_WEIGHT {
                cache.patterns.clear();
                cache.weight = 0;
            }
            cache.weight += WEIGHT_OF_A_PATTERN + source.len();
            cache.patterns.insert(key, pattern.clone());
        }
        Ok(pattern)
    }

    fn new(source: &Str, mut modifiers: Modifiers, mut syntax: Syntax) -> Pattern {
        super::skipped_groups::rewrite(&mut syntax);
        let (root, facts) = (&syntax.root, &syntax.facts);
        if modifiers.charset == Charset::Depends && (source.is_wide() || facts.has_wide_character) {
            modifiers.charset = Charset::Unicode;
        }
        let letters = modifiers.to_string();
        let caret = if modifiers.charset != Charset::Depends && letters.ends_with("msixxn") { "" } else { "^" };
        let mut text = Str::with_capacity(source.len() + letters.len() + 8);
        ["(?", caret, &letters, ":"].into_iter().for_each(|part| text.push_str(part));
        text.push(source);
        text.push_str(if facts.ends_in_comment { "\n)" } else { ")" });
        let study = Study::of(&syntax);
        let strategy = match root.plain_text().filter(|bytes| !bytes.is_empty()) {
            Some(bytes) => Strategy::Literal(Box::new(Finder::new(&bytes).into_owned())),
            None if !facts.blocks.is_empty() || facts.has_named_verb || facts.needs_callouts => Strategy::Calling,
            None if study.position_lead > 0 => Strategy::Calling,

            None if !facts.has_history && root.any(&Node::is_ambiguous_loop) => Strategy::Guarded,
            None if !facts.skippable_groups.is_empty() || study.large_count.is_some() => Strategy::Attended,
            None if facts.has_verb || facts.has_locale_rules || facts.has_folded_reference => Strategy::Attended,
            None => Strategy::Engine,
        };
        let filter = if matches!(strategy, Strategy::Literal(_)) { Filter::None } else { study.filter() };
        let is_walked = !facts.has_history && !facts.has_locale_rules && !matches!(strategy, Strategy::Calling);
        Pattern {
            steps_to_walk: Cell::new(if is_walked { walker::allowance(source.len()) } else { 0 }),
            source: source.clone(),
            modifiers,
            syntax,
            text,
            study,
            filter,
            strategy,
            programs: Default::default(),
            rare_program: RefCell::default(),
        }
    }

    /// For `use re 'debug'`.
    fn describe(&self, host: &mut dyn Host) -> Flow<()> {
        let (source, study) = (&self.source, &self.study);
        let form = if source.is_wide() { Form::Utf8 } else { Form::Bytes };
        let program = translation::translate(self, form, Purpose::Searching, &Alphabet::default());
        io::write_error(host, &format!("Compiling REx \"{source}\"\nFinal program:\n   {program}\n{study}\n").into())
    }

    /// Its text, if it is plain text that is searched for without the engine.
    #[inline]
    pub fn literal(&self) -> Option<&Finder<'static>> {
        if let Strategy::Literal(literal) = &self.strategy { Some(literal) } else { None }
    }

    /// Whether `text` lacks something that every match has, as far as that can be told without the engine.
    #[inline]
    pub fn rules_out(&self, text: &Str) -> bool {
        let start = self.study.earliest(text.len(), Start { offset: 0, must_advance: false });
        match self.literal() {
            Some(literal) => literal.find(text.bytes()).is_none(),
            None => !self.filter.admits(text.bytes(), start.offset),
        }
    }

    /// Searches where that needs only native code or none, and passes the spans of a match to `found`. Declines any
    /// other search, and an empty pattern, which may stand for another.
    #[inline(always)]
    pub fn find_plainly<R>(&self, text: &Str, start: Start, found: impl FnOnce(&[usize]) -> R) -> Option<Option<R>> {
        let (facts, bytes) = (&self.syntax.facts, text.bytes());
        let start = self.study.earliest(bytes.len(), start);
        match &self.strategy {
            Strategy::Literal(literal) => {
                let at = literal.find(bytes.get(start.offset..)?).map(|at| start.offset + at);
                Some(at.map(|at| found(&[at, at + literal.needle().len()])))
            }
            _ if !self.filter.admits(bytes, start.offset) => Some(None),
            Strategy::Engine
                if !self.source.is_empty()
                    && (!text.is_wide() && !facts.has_unicode_rules || text.is_ascii() && !facts.has_sharp_s) =>
            {
                self.programs[0][Purpose::Searching as usize][Form::Bytes as usize]
                    .get()?
                    .find_natively(bytes, start, found)
            }
            _ => None,
        }
    }

    #[inline]
    pub(super) fn program(&self, host: &mut dyn Host, form: Form, purpose: Purpose) -> Flow<&Program> {
        let is_utf8_locale = self.syntax.facts.has_locale_rules && locale::is_utf8();
        let slot = &self.programs[usize::from(is_utf8_locale)][purpose as usize][form as usize];
        match slot.get() {
            Some(program) => Ok(program),
            None => {
                let program =
                    self.new_program(host, form, purpose, &Alphabet { is_utf8_locale, ..Alphabet::default() })?;
                Ok(slot.get_or_init(|| program))
            }
        }
    }

    pub(super) fn rare_program(&self, host: &mut dyn Host, key: (Form, Purpose, Alphabet)) -> Flow<Rc<Program>> {
        if let Some(known) = self.rare_program.borrow().as_ref().filter(|known| known.key == key) {
            return Ok(known.program.clone());
        }
        let program: Rc<Program> = self.new_program(host, key.0, key.1, &key.2)?.into();
        self.rare_program.replace(Some(RareProgram { key, program: program.clone() }));
        Ok(program)
    }

    #[cold]
    fn new_program(
        &self,
        host: &mut dyn Host,
        form: Form,
        purpose: Purpose,
        alphabet: &Alphabet,
    ) -> Flow<Box<Program>> {
        self.syntax.facts.deferred.iter().try_for_each(|property| property.resolve(host))?;
        let spelling = translation::translate(self, form, purpose, alphabet);
        Program::compile(&spelling, form).map(Box::new).map_err(|error| self.engine_error(host, error))
    }

    #[cold]
    pub(super) fn engine_error(&self, host: &mut dyn Host, error: pcre::Error) -> Unwind {
        let problem = match error {
            _ if error.is_endless_recursion() => return errors::error(host, "Infinite recursion in regex"),
            _ if error.is_long_lookbehind() => "Lookbehind longer than 255 not implemented".into(),
            _ if error.is_misplaced_keep() => "\\K not permitted in lookahead/lookbehind".into(),
            _ => format!("The regex engine gave up ({error})"),
        };
        let shown: Str = self.source.characters().take(LONGEST_QUOTED).collect();
        let ellipsis = if self.source.character_count() > LONGEST_QUOTED { "..." } else { "" };
        errors::error(host, format_args!("{problem} in regex m/{shown}{ellipsis}/"))
    }
}

impl From<Rc<Pattern>> for Regex {
    fn from(pattern: Rc<Pattern>) -> Regex {
        Regex { pattern, blocks: None, is_tainted: false }
    }
}

impl Regex {
    /// The regex in a `qr//` object, or in what one points at.
    #[inline]
    pub fn of(value: &Value) -> Option<Regex> {
        match value {
            Value::ScalarRef(cell) => Regex::of_content(&cell.value.borrow()).cloned(),
            content => Regex::of_content(content).cloned(),
        }
    }

    #[inline]
    pub fn within<'a>(runtime: &'a Runtime, value: &'a Value) -> Option<&'a Regex> {
        Regex::of_content(if let Value::ScalarRef(cell) = value { peek::scalar(runtime, cell) } else { value })
    }

    #[inline(always)]
    fn of_content(content: &Value) -> Option<&Regex> {
        if let Value::Pattern(regex) = content { regex.get() } else { None }
    }

    pub fn into_object(self, host: &mut dyn Host) -> Value {
        for closure in self.blocks.iter().flat_map(|blocks| &blocks.closures) {
            closure.relabel(|label| label.pattern_block = Some(PatternBlock::Quoted));
        }
        let cell = Scalar::holding(Value::Pattern(Opaque::wrapping(self)));
        cell.header().set_class(host.symbols.class(&"Regexp".into()));
        Value::ScalarRef(cell)
    }

    /// `text`, examined as far as this pattern needs.
    #[inline]
    pub fn subject(&self, host: &mut dyn Host, text: Str) -> Subject {
        let facts = &self.pattern.syntax.facts;
        if !text.is_wide() && !facts.has_unicode_rules || self.pattern.literal().is_some() {
            return Subject::of_bytes(text);
        }
        let subject = Subject::examine(text, &mut host.offsets);
        if facts.has_sharp_s { subject.taken_as_stored() } else { subject }
    }

    /// Looks for a match, and writes it to `spans`, which a failure leaves as it was.
    #[inline(always)]
    pub fn find(&self, host: &mut dyn Host, subject: &Subject, start: Start, spans: &mut Spans) -> Flow<bool> {
        let start = self.pattern.study.earliest(subject.text().len(), start);
        if !self.pattern.filter.admits(subject.text().bytes(), start.offset) {
            return Ok(false);
        }
        match (
            &self.pattern.strategy,
            self.pattern.programs[0][Purpose::Searching as usize][subject.form() as usize].get(),
        ) {
            (Strategy::Engine, Some(program)) => search(host, program, usize::MAX, subject, start, spans)?
                .map_err(|error| self.pattern.engine_error(host, error)),
            _ => self.find_by_strategy(host, subject, start, spans),
        }
    }

    #[inline(never)]
    fn find_by_strategy(&self, host: &mut dyn Host, subject: &Subject, start: Start, spans: &mut Spans) -> Flow<bool> {
        let (pattern, bytes) = (&*self.pattern, subject.text().bytes());
        let facts = &pattern.syntax.facts;
        let must_call = facts.has_folded_reference && subject.form() != Form::Bytes
            || subject.form() == Form::Extended
            || facts.has_locale_rules && locale::ctype().is_some();
        let program = match &pattern.strategy {
            Strategy::Literal(literal) => {
                let found = bytes.get(start.offset..).and_then(|rest| literal.find(rest)).map(|at| start.offset + at);
                return Ok(found.map(|at| copy_spans(&[at, at + literal.needle().len()], 2, spans)).is_some());
            }
            _ if subject.form() == Form::Damaged => return malformed::find(host, self, subject.text(), start, spans),
            Strategy::Guarded if must_call => {
                return callouts::find(host, self, subject, Purpose::Remembering, start, spans);
            }
            strategy if must_call || matches!(strategy, Strategy::Calling) => {
                return callouts::find(host, self, subject, Purpose::Searching, start, spans);
            }
            _ if pattern.steps_to_walk.get() > 0
                && let Ok(is_found) = walker::find(pattern, subject, start, spans) =>
            {
                return Ok(is_found);
            }
            _ if pattern.study.large_count.is_some_and(|count| bytes.len() < count) => {
                pattern.program(host, subject.form(), Purpose::Uncounted)?
            }
            _ => pattern.program(host, subject.form(), Purpose::Searching)?,
        };
        let is_guarded = matches!(pattern.strategy, Strategy::Guarded);
        let steps = if is_guarded { STEPS_OF_ANY_SEARCH + STEPS_FOR_EACH_BYTE * bytes.len() } else { usize::MAX };
        let outcome = search(host, program, steps, subject, start, spans)?;
        if matches!(outcome, Ok(true)) {
            pattern.syntax.facts.unset_skipped_groups(spans);
        }
        match (outcome, &pattern.strategy) {
            (Err(error), Strategy::Guarded) if error.is_out_of_steps() => {
                callouts::find(host, self, subject, Purpose::Remembering, start, spans)
            }
            (Err(error), _) => Err(pattern.engine_error(host, error)),
            (Ok(is_found), _) if pattern.syntax.facts.has_verb => {
                callouts::report_verbs(host, is_found, None).map(|()| is_found)
            }
            (Ok(is_found), _) => Ok(is_found),
        }
    }
}

/// Runs the engine, and meanwhile the handler of any signal that arrives.
#[inline]
fn search(
    host: &mut dyn Host,
    program: &Program,
    steps: usize,
    subject: &Subject,
    start: Start,
    spans: &mut Spans,
) -> Flow<Result<bool, pcre::Error>> {
    let mut handled = Ok(());
    let outcome = program.find_within(steps, subject, start, spans, &mut || {
        handled = signals::poll(host);
        handled.is_ok()
    });
    handled.map(|()| outcome)
}
