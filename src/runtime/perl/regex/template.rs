//! Pattern operators, and their patterns. A pattern with variables is put together each time that its op runs.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

use super::pattern::Blocks;
use super::{Modifiers, Pattern, Regex};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::operators::{self, Binary, Domain, operand_text};
use crate::runtime::perl::overload::{self, Conversion};
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Flow, Host, Runtime, peek};
use crate::value::{Code, PatternBlock, Scalar, Str, Value};

#[derive(Clone)]
pub enum Part {
    Text(Str),
    /// The next operand.
    Operand,
    /// The next operand refers to an array: a separator, and then the elements that it joins.
    List,
    /// A code block with this source, whose closure is the next operand.
    Block(Str),
    /// Under `use re 'eval'`, the last operand is a closure that evaluates source, and gives its value or its error.
    Evaluator,
}

/// When a pattern that has variables in it is compiled again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recompile {
    WhenChanged,
    /// The `/o` modifier.
    Never,
}

#[derive(Clone)]
pub struct Template {
    pub parts: Vec<Part>,
    pub modifiers: Modifiers,
    pub operand_count: usize,
    /// The pattern is constant, or has `/o`.
    pub is_compiled_once: bool,
    pub fixed: OnceCell<Regex>,
    /// The pattern that it last compiled, without its closures.
    last: RefCell<Option<Regex>>,
}

/// A pattern's source as it is being put together.
#[derive(Default)]
struct Assembly {
    source: Str,
    /// The closures that exist already, each with the characters that are its code.
    blocks: Vec<(Range<usize>, Code)>,
    evaluator: Option<Code>,
    /// Once an operand has overloaded `.`, the pattern so far is whatever that gave.
    joined: Option<Value>,
}

impl Assembly {
    fn add_block(&mut self, text: &Str, code: &Code) {
        let start = self.source.character_count() + text.bytes().iter().take_while(|byte| **byte != b'{').count();
        self.source.push(text);
        let end = self.source.character_count() - usize::from(text.bytes().ends_with(b")"));
        self.blocks.push((start..end, code.clone()));
    }

    fn add_regex(&mut self, Regex { pattern, blocks, .. }: &Regex) {
        if let Some(blocks) = blocks {
            let start = self.source.character_count()
                + 1
                + pattern.text.bytes().iter().take_while(|byte| **byte != b':').count();
            let extents =
                pattern.syntax.facts.blocks.iter().map(|block| start + block.code.start..start + block.code.end);
            self.blocks.extend(extents.zip(blocks.closures.iter().cloned()));
        }
        self.source.push(&pattern.text);
    }

    fn add_operand(&mut self, host: &mut dyn Host, operand: &Value) -> Flow<()> {
        match resolved(host, operand)? {
            operand if let Some(regex) = Regex::of(&operand) => self.add_regex(&regex),
            operand => self.source.push(&operand_text(host, &operand)?),
        }
        Ok(())
    }

    fn add(&mut self, host: &mut dyn Host, part: &Part, operand: &Value) -> Flow<()> {
        match (part, operand) {
            (Part::Evaluator, Value::CodeRef(code)) => self.evaluator = Some(code.clone()),
            (Part::List, Value::ArrayRef(array)) => {
                let values: Vec<Value> = array.elements().iter().filter_map(scalars::fetch_quietly).collect();
                let Some((separator, elements)) = values.split_first() else { return Ok(()) };
                for operand in elements.iter().flat_map(|element| [separator, element]).skip(1) {
                    self.add(host, &Part::Operand, operand)?;
                }
            }
            _ if self.joined.is_some() || overloads_joining(host, operand)? => {
                let right = if let Part::Text(text) | Part::Block(text) = part { text.into() } else { operand.clone() };
                let left = self.joined.take().unwrap_or_else(|| self.source.clone().into());
                self.joined = Some(operators::assigning(host, Binary::Concat, Domain::default(), &left, &right)?);
            }
            (Part::Block(text), Value::CodeRef(code)) => self.add_block(text, code),
            (Part::Text(text), _) => self.source.push(text),
            _ => self.add_operand(host, operand)?,
        }
        Ok(())
    }

    fn into_regex(self, host: &mut dyn Host, pattern: Rc<Pattern>) -> Flow<Regex> {
        if pattern.syntax.facts.blocks.is_empty() {
            return Ok(pattern.into());
        }
        let closure = |code: &Range<usize>| match self.blocks.iter().find(|(known, _)| known.start == code.start) {
            Some((_, closure)) => Ok(closure.clone()),
            None => self.compile_block(host, code),
        };
        let closures: Vec<Code> =
            pattern.syntax.facts.blocks.iter().map(|block| &block.code).map(closure).collect::<Flow<_>>()?;
        Ok(Regex { blocks: Some(Rc::new(Blocks::inline(closures, self.evaluator))), ..pattern.into() })
    }

    fn compile_block(&self, host: &mut dyn Host, code: &Range<usize>) -> Flow<Code> {
        let Some(evaluator) = &self.evaluator else {
            fail!(host, "Eval-group not allowed at runtime, use re 'eval' in regex m/{}/", self.source)
        };
        if crate::runtime::perl::taint::is_noted() {
            fail!(host, "Eval-group in insecure regular expression");
        }
        let mut source = Str::from_storage(b"sub ", self.source.is_wide());
        source.push(&self.source.characters().take(code.end).skip(code.start).collect());
        match host.call_scalar(evaluator, &[source.into()])? {
            Value::CodeRef(closure) => {
                closure.relabel(|label| label.pattern_block = Some(PatternBlock::Quoted));
                Ok(closure)
            }
            error => Err(errors::throw(host, error)),
        }
    }
}

impl Blocks {
    fn inline(closures: Vec<Code>, evaluator: Option<Code>) -> Blocks {
        for closure in closures.iter().filter(|closure| closure.label().pattern_block.is_none()) {
            closure.relabel(|label| label.pattern_block = Some(PatternBlock::Inline));
        }
        Blocks { closures, evaluator }
    }
}

/// Whether joining `pieces` would give `source`, stored as it is.
#[inline]
fn spells<'a>(source: &Str, mut pieces: impl Iterator<Item = Option<&'a Str>>) -> bool {
    let mut has_wide_piece = false;
    let rest = pieces.try_fold(source.bytes(), |rest, piece| {
        let piece = piece.filter(|piece| piece.is_wide() == source.is_wide() || piece.is_ascii())?;
        has_wide_piece |= piece.is_wide();
        if piece.is(source) { rest.get(piece.len()..) } else { rest.strip_prefix(piece.bytes()) }
    });
    rest.is_some_and(<[u8]>::is_empty) && has_wide_piece == source.is_wide()
}

/// The pattern that a `(??{ })` gave last. It mostly gives the same at each place that is tried.
#[derive(Default)]
struct LastEmbedded(Option<(Modifiers, Rc<Pattern>)>);

impl Template {
    pub fn new(parts: Vec<Part>, modifiers: Modifiers, recompile: Recompile) -> Template {
        let operand_count = parts.iter().filter(|part| !matches!(part, Part::Text(_))).count();
        let (fixed, last) = Default::default();
        Template {
            parts,
            modifiers,
            operand_count,
            is_compiled_once: recompile == Recompile::Never || operand_count == 0,
            fixed,
            last,
        }
    }

    /// The regex for these operands, if they are plain and it has been compiled already.
    #[inline]
    pub fn known_regex<'a>(
        &'a self,
        runtime: &'a Runtime,
        mut operands: impl Iterator<Item = &'a Value>,
    ) -> Option<&'a Regex> {
        let object = |operand: &'a Value| {
            (!operand.referent().is_some_and(overload::may_apply)).then(|| Regex::within(runtime, operand))?
        };
        let last =
            || peek::inside(runtime, &self.last).as_ref().filter(|last| last.pattern.syntax.facts.blocks.is_empty());
        match (self.fixed.get(), self.parts.as_slice()) {
            (Some(regex), _) => operands.all(Value::is_direct).then_some(regex),
            _ if self.is_compiled_once => None,
            (None, [Part::Operand]) => match operands.next()? {
                Value::Str(text) => last().filter(|last| spells(&last.pattern.source, [Some(text)].into_iter())),
                _ if self.modifiers.preserve => None,
                operand => object(operand),
            },
            (None, parts) => {
                let text_of = |part: &'a Part| match (part, matches!(part, Part::Operand).then(|| operands.next())) {
                    (Part::Text(text), _) | (_, Some(Some(Value::Str(text)))) => Some(text),
                    (_, operand) => {
                        object(operand??).filter(|regex| regex.blocks.is_none()).map(|regex| &regex.pattern.text)
                    }
                };
                last().filter(|last| spells(&last.pattern.source, parts.iter().map(text_of)))
            }
        }
    }

    /// The last regex with new closures, if only those can have changed.
    fn with_closures(&self, operands: &[Value]) -> Option<Regex> {
        if !self.parts.iter().all(|part| matches!(part, Part::Text(_) | Part::Block(_))) {
            return None;
        }
        let last = self.last.borrow().clone().filter(|last| last.pattern.syntax.facts.blocks.len() == operands.len());
        let closure = |operand: &Value| if let Value::CodeRef(code) = operand { Some(code.clone()) } else { None };
        let (last, closures): (_, Vec<Code>) = (last?, operands.iter().map(closure).collect::<Option<_>>()?);
        Some(Regex { blocks: Some(Rc::new(Blocks::inline(closures, None))), ..last })
    }

    /// Whether its pattern is known to have a `\G`.
    pub fn has_position_anchor(&self) -> bool {
        self.parts
            .iter()
            .any(|part| matches!(part, Part::Text(text) if text.bytes().windows(2).any(|pair| pair == br"\G")))
    }

    /// What an operand stands for in a pattern, unless it is an object that joins the parts itself.
    pub fn converted_operand(host: &mut dyn Host, operand: Value) -> Flow<Value> {
        if overloads_joining(host, &operand)? { Ok(operand) } else { resolved(host, &operand) }
    }

    /// The regex for what a `(??{ })` in `outer` has given.
    pub(super) fn embedded(host: &mut dyn Host, value: Value, modifiers: Modifiers, outer: &Regex) -> Flow<Regex> {
        if !modifiers.preserve
            && !value.referent().is_some_and(overload::may_apply)
            && let Some(regex) = Regex::of(&value)
        {
            return Ok(regex);
        }
        let evaluator = outer.blocks.as_ref().and_then(|blocks| blocks.evaluator.clone());
        let template = Template::new(vec![Part::Operand, Part::Evaluator], modifiers, Recompile::WhenChanged);
        let known = host.extension::<LastEmbedded>().0.take().filter(|(own, _)| *own == modifiers);
        template.last.replace(known.map(|(_, pattern)| pattern.into()));
        let regex = template.regex(host, &[value, evaluator.into()])?;
        let shareable =
            template.last.take().map(|last| last.pattern).filter(|pattern| !pattern.syntax.facts.is_unshareable);
        host.extension::<LastEmbedded>().0 = shareable.map(|pattern| (modifiers, pattern));
        Ok(regex)
    }

    /// The regex for these direct operands.
    pub fn regex(&self, host: &mut dyn Host, operands: &[Value]) -> Flow<Regex> {
        if let Some(regex) = self.fixed.get().or_else(|| self.known_regex(host, operands.iter())) {
            return Ok(regex.clone());
        }
        let regex = match (self.parts.as_slice(), operands) {
            ([Part::Operand] | [Part::Operand, Part::Evaluator], [only, evaluator @ ..]) => {
                self.of_one(host, only, evaluator.first())?
            }
            _ if !operands.is_empty()
                && let Some(regex) = self.with_closures(operands) =>
            {
                regex
            }
            _ => self.assemble(host, operands)?,
        };
        if self.is_compiled_once {
            _ = self.fixed.set(regex.clone());
        }
        Ok(regex)
    }

    /// An operand that is a regex keeps its own modifiers when it stands alone.
    fn of_one(&self, host: &mut dyn Host, operand: &Value, evaluator: Option<&Value>) -> Flow<Regex> {
        let operand = resolved(host, operand)?;
        if let Some(regex) = Regex::of(&operand) {
            let pattern = &regex.pattern;
            if self.modifiers.preserve && !pattern.syntax.facts.is_preserving {
                let modifiers = Modifiers { preserve: true, ..pattern.modifiers };
                let known: Vec<_> = pattern.syntax.facts.blocks.iter().map(|block| block.code.clone()).collect();
                let pattern = Pattern::compile_around(host, &pattern.source, modifiers, &known)?;
                return Ok(Regex { pattern, ..regex });
            }
            return Ok(regex);
        }
        let evaluator = if let Some(Value::CodeRef(code)) = evaluator { Some(code.clone()) } else { None };
        let source = operand_text(host, &operand)?;
        self.compile(host, Assembly { source, evaluator, ..Assembly::default() })
    }

    fn assemble(&self, host: &mut dyn Host, operands: &[Value]) -> Flow<Regex> {
        let (mut assembly, mut operands) =
            (Assembly { source: Str::with_capacity(64), ..Assembly::default() }, operands.iter());
        for part in &self.parts {
            let operand = if matches!(part, Part::Text(_)) { None } else { operands.next() };
            assembly.add(host, part, operand.unwrap_or(Value::UNDEF))?;
        }
        match assembly.joined.take() {
            Some(joined) => self.of_one(host, &joined, Some(&assembly.evaluator.into())),
            None => self.compile(host, assembly),
        }
    }

    fn compile(&self, host: &mut dyn Host, assembly: Assembly) -> Flow<Regex> {
        let source = &assembly.source;
        let last = self
            .last
            .borrow()
            .as_ref()
            .map(|last| last.pattern.clone())
            .filter(|last| last.source.is_wide() == source.is_wide() && last.source == *source);
        let pattern = match last {
            Some(last) => last,
            None => {
                let known: Vec<_> = assembly.blocks.iter().map(|(code, _)| code.clone()).collect();
                let pattern = Pattern::compile_around(host, source, self.modifiers, &known)?;
                self.last.replace(Some(pattern.clone().into()));
                pattern
            }
        };
        assembly.into_regex(host, pattern)
    }
}

fn overloads_joining(host: &mut dyn Host, operand: &Value) -> Flow<bool> {
    let Some(class) = overload::overloading_class(host, operand) else { return Ok(false) };
    Ok(overload::method(host, &class, "qr")?.is_none() && overload::method(host, &class, ".")?.is_some())
}

/// An operand after overloading, which may give a regex by way of `qr` or of `""`.
#[inline]
fn resolved(host: &mut dyn Host, operand: &Value) -> Flow<Value> {
    if !operand.referent().is_some_and(overload::may_apply) {
        return Ok(operand.clone());
    }
    match overload::unary(host, "qr", operand)? {
        Some(result) if Regex::of(&result).is_none() => fail!(host, "Overloaded qr did not return a REGEXP"),
        Some(result) => Ok(result),
        None => match overload::convert(host, operand, Conversion::Text)? {
            other if other.is_reference() && Regex::of(&other).is_none() => Ok(convert::plain_text(&other).into()),
            converted => Ok(converted),
        },
    }
}

/// What an `m//`, `qr//`, `s///` or `split` knows before it runs.
#[derive(Clone)]
pub struct Operator {
    pub template: Template,
    pub is_global: bool,
    /// `/c`
    pub keeps_position: bool,
    /// `/r`
    pub returns_copy: bool,
    /// A pattern that is one space means white space, as it does for a `split` that is given a string.
    pub may_split_blanks: bool,
    pub replacement: Replacement,
    /// The variables for the groups among the replacement's pieces, in order.
    pub group_variables: Vec<crate::value::Glob>,
    /// For `m??`, whether it has matched since its package was last reset.
    pub has_matched: Option<Rc<Cell<bool>>>,
    /// Stands for a constant subject, which has no variable to keep its position.
    pub constant_subject: OnceCell<Scalar>,
}

#[derive(Clone)]
pub enum Replacement {
    /// Text, each piece followed by a group of the match or by nothing.
    Pieces(Vec<(Str, Option<usize>)>),
    /// The last operand.
    Operand,
    /// A block that the op runs for each match.
    Code,
}

/// Whether each `m??` has matched, with the name of its package, for `reset`.
#[derive(Default)]
pub struct SingleMatches(pub Vec<(Str, Weak<Cell<bool>>)>);

impl SingleMatches {
    pub fn reset(&mut self, package: &Str) {
        self.0.retain(|(_, has_matched)| has_matched.strong_count() > 0);
        let own = self.0.iter().filter(|(name, _)| name == package);
        own.filter_map(|(_, has_matched)| has_matched.upgrade()).for_each(|has_matched| has_matched.set(false));
    }
}
