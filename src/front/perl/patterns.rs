//! `m//`, `qr//`, `s///`, `split`, `pos` and the binding operators.
//!
//! The operands of a pattern op are its subject, if it is bound to one, and then the variable parts of its pattern.

use std::any::Any;
use std::rc::Rc;

use super::Parser;
use super::interpolation::Quoting;
use super::quotes::Quoted;
use super::tokens::{Rule, Token};
use crate::optree::context::{self, in_scalar};
use crate::optree::{Access, Detail, Flags, OpCode, OpRef, RegionKind};
use crate::runtime::perl::convert;
use crate::runtime::perl::regex::{
    Charset, Modifiers, Operator, Part, Recompile, Replacement, SingleMatches, Template,
};
use crate::runtime::perl::text::locale;
use crate::runtime::perl::text::transliteration::Transliteration;
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Features, Flow, Hints, Literal};
use crate::value::{Scalar, Str, Value};

mod transliteration;

/// The bit of `$^H` for `use re 'eval'`.
const RUN_TIME_CODE: Hints = Hints::from_bits_retain(0x20_0000);

fn compiled<T: Any>(op: OpRef) -> Option<&'static T> {
    if let Detail::Compiled(compiled) = op.detail.get() { compiled.downcast_ref() } else { None }
}

/// How messages spell `op`, if it has `/r`.
pub(super) fn copying_operator(op: OpRef) -> Option<&'static str> {
    match op.code() {
        OpCode::Substitute => compiled::<Operator>(op)?.returns_copy.then_some("s///r"),
        OpCode::Transliterate => compiled::<Transliteration>(op)?.options.returns_copy.then_some("tr///r"),
        _ => None,
    }
}

/// Whether `op` is one of `codes`, still waiting for a subject.
fn is_unbound(op: OpRef, codes: &[OpCode]) -> bool {
    codes.contains(&op.code()) && !op.has(Flags::STACKED)
}

/// The number of the group that `$1` or `$&` shows.
fn group_shown_by(op: OpRef) -> Option<usize> {
    if !op.is(OpCode::Rv2Sv) {
        return None;
    }
    let glob = op.named_glob()?;
    if glob.name == *"&" { Some(0) } else { glob.name.to_string().parse().ok().filter(|number| *number > 0) }
}

impl Parser<'_> {
    /// A pattern or a transliteration, from its first token on.
    pub(super) fn pattern_operator(&mut self, token: Token) -> Flow<OpRef> {
        if token.rule == Rule::slash_pattern {
            let end = token.start + self.spelling(token).rfind('/').unwrap_or(0) + 1;
            let (pattern, letters) =
                (self.quoted(Token { end, ..token }), self.bytes(Token { start: end, ..token }).to_vec());
            return self.pattern_op(OpCode::Match, pattern, None, &letters);
        }
        let (first, second, letters) = self.parts_and_letters(token.rule)?;
        match (self.spelling(token), second) {
            ("qr", _) => self.pattern_op(OpCode::QuoteRegex, first, None, &letters),
            (_, None) => self.pattern_op(OpCode::Match, first, None, &letters),
            ("s", second) => self.pattern_op(OpCode::Substitute, first, second, &letters),
            (_, Some(second)) => self.transliteration(&first, &second, &letters),
        }
    }

    fn parts_and_letters(&mut self, rule: Rule) -> Flow<(Quoted, Option<Quoted>, Vec<u8>)> {
        let has_two_parts = rule == Rule::two_part_quote;
        let first = self.advance();
        let Some(wide) = self.wide_quoted(first.start)? else {
            let (second, letters) = (has_two_parts.then(|| self.advance()), self.advance());
            return Ok((self.quoted(first), second.map(|second| self.quoted(second)), self.bytes(letters).to_vec()));
        };
        let after_first = wide.start + wide.text.len();
        let is_paired = !self.source.text()[after_first..].starts_with(&self.source.text()[first.start..wide.start]);
        let second_start = if is_paired { self.source.after_space() } else { after_first };
        let second = match has_two_parts.then(|| self.wide_quoted(second_start)).transpose()? {
            Some(None) => return self.fatal("Substitution replacement not terminated"),
            second => second.flatten(),
        };
        let rest = &self.source.text()[self.source.position..];
        let letters: Vec<u8> = rest.iter().copied().take_while(u8::is_ascii_lowercase).collect();
        self.move_to(self.source.position + letters.len());
        Ok((wide, second, letters))
    }

    /// The modifiers that pragmas give every pattern.
    fn default_modifiers(&self) -> Modifiers {
        let is_unicode = self.has_feature(Features::UNICODE_STRINGS) && !self.has_hint(Hints::BYTES);
        let mut modifiers =
            Modifiers { charset: if is_unicode { Charset::Unicode } else { Charset::Depends }, ..Modifiers::default() };
        if self.has_hint(locale::HINT) {
            modifiers.charset = Charset::Locale;
        }
        modifiers.is_debugged = self.pragmas.hint("re_debug").is_some();
        modifiers.has_class_comments = self.has_feature(Features::ENHANCED_XX);
        modifiers.is_strict = self.pragmas.hint("re_strict").is_some();
        modifiers.take(self.pragmas.hint("reflags").map(convert::plain_text).unwrap_or_default().bytes());
        modifiers
    }

    fn pattern_op(
        &mut self,
        code: OpCode,
        pattern: Quoted,
        replacement: Option<Quoted>,
        letters: &[u8],
    ) -> Flow<OpRef> {
        let mut modifiers = self.default_modifiers();
        let options = modifiers.take(letters);
        let allowed: &[u8] = match code {
            OpCode::Match => b"ogc",
            OpCode::Substitute => b"ogcer",
            _ => b"o",
        };
        for letter in options.iter().filter(|letter| !allowed.contains(letter)) {
            self.error_near(format_args!("Unknown regexp modifier \"/{}\"", char::from(*letter)));
        }
        for conflict in (0..letters.len()).filter_map(|at| Modifiers::conflict(&letters[..at], letters[at], "/")) {
            self.error_near(conflict);
        }
        if options.contains(&b'c') && code == OpCode::Substitute {
            self.warn(Category::Regexp, "Use of /c modifier is meaningless in s///")?;
        } else if options.contains(&b'c') && !options.contains(&b'g') {
            self.warn(Category::Regexp, "Use of /c modifier is meaningless without /g")?;
        }
        // A delimiter that is also a metacharacter keeps its meaning as one, and a bracket stays escaped.
        let text = if pattern.open == pattern.close { pattern.unprotected() } else { pattern.text };
        let quoting = Quoting::Pattern { is_extended: modifiers.extended, has_variables: pattern.open != b'\'' };
        let items = self.interpolate(text, pattern.start, quoting)?;
        let (mut operator, mut operands) = self.operator(&items, modifiers, &options)?;
        if code == OpCode::Match && pattern.open == b'?' {
            let has_matched = Rc::downgrade(operator.has_matched.insert(Rc::default()));
            self.host.extension::<SingleMatches>().0.push((self.pragmas.package.name.clone(), has_matched));
        }
        if let Some(quoted) = replacement {
            let evaluations = options.iter().filter(|letter| **letter == b'e').count();
            let (replacement, operand) = self.replacement(quoted, evaluations)?;
            if let Replacement::Pieces(pieces) = &replacement {
                let name = |group: usize| if group == 0 { "&".into() } else { group.to_string() };
                let groups = pieces.iter().filter_map(|(_, group)| *group);
                operator.group_variables = groups.map(|group| self.host.symbols.global(&name(group))).collect();
            }
            operator.replacement = replacement;
            operands.extend(operand);
        }
        Ok(self.finish_pattern_op(code, operator, &operands))
    }

    /// The operator for a pattern made of `items`, and those of them that are its operands.
    fn operator(&mut self, items: &[OpRef], modifiers: Modifiers, options: &[u8]) -> Flow<(Operator, Vec<OpRef>)> {
        let (mut parts, mut operands) = (Vec::new(), Vec::new());
        for &item in items {
            match (item.constant(), item.detail.get()) {
                (Some(Value::Str(text)), _) if item.is(OpCode::Const) => {
                    match self.literal(Literal::Pattern, text.into(), text.into(), Some("qq"))? {
                        handled if handled.has(Flags::FOLDED) => {
                            parts.push(Part::Operand);
                            operands.push(handled);
                        }
                        _ => parts.push(Part::Text(text.clone())),
                    }
                }
                (_, Detail::Label(source)) if item.is(OpCode::Reference) => {
                    parts.push(Part::Block(source.clone()));
                    operands.push(item.detailed(Detail::None));
                }
                _ if item.is(OpCode::Join) => {
                    parts.push(Part::List);
                    operands.push(self.build.listed(OpCode::AnonList, item.items()));
                }
                _ => {
                    parts.push(Part::Operand);
                    operands.push(item);
                }
            }
        }
        let may_have_code = |part: &Part| !matches!(part, Part::Text(text) if !text.bytes().windows(2).any(|pair| pair == b"?{" || pair == b"*{"));
        if self.has_hint(RUN_TIME_CODE) && parts.iter().any(may_have_code) {
            parts.push(Part::Evaluator);
            operands.push(self.expression_in(b"sub { local $@; eval shift or $@ }".into(), self.last_start)?);
        }
        let recompile = if options.contains(&b'o') { Recompile::Never } else { Recompile::WhenChanged };
        let template = Template::new(parts, modifiers, recompile);
        if operands.is_empty() {
            self.here(|host| template.regex(host, &[]))?;
        }
        let operator = Operator {
            template,
            is_global: options.contains(&b'g'),
            keeps_position: options.contains(&b'c'),
            returns_copy: options.contains(&b'r'),
            may_split_blanks: false,
            replacement: Replacement::Pieces(Vec::new()),
            group_variables: Vec::new(),
            has_matched: None,
            constant_subject: Default::default(),
        };
        Ok((operator, operands))
    }

    fn finish_pattern_op(&mut self, code: OpCode, operator: Operator, operands: &[OpRef]) -> OpRef {
        self.needs_scope |= matches!(code, OpCode::Match | OpCode::Substitute);
        let op = self.build.scalars(code, operands);
        // The block of a replacement is a kid, but leaves nothing on the stack.
        op.arity.update(|arity| arity - u32::from(matches!(operator.replacement, Replacement::Code)));
        op.detailed(Detail::Compiled(self.keep(Box::new(operator) as Box<dyn Any>)))
    }

    /// The replacement of `s///`, and its kid if it needs one.
    fn replacement(&mut self, quoted: Quoted, evaluations: usize) -> Flow<(Replacement, Option<OpRef>)> {
        if evaluations == 0 && quoted.open == b'\'' {
            let text = self.decode(&quoted.literal());
            let constant =
                self.literal(Literal::String, self.decode(&quoted.unprotected()).into(), text.into(), Some("q"))?;
            return Ok(simple_pieces(&[constant])
                .map_or((Replacement::Operand, Some(constant)), |pieces| (Replacement::Pieces(pieces), None)));
        }
        let scope = self.open_scope();
        let parts = match evaluations {
            0 => self.interpolate(quoted.unprotected(), quoted.start, Quoting::Replacement)?,
            _ => vec![self.replacement_code(&quoted, evaluations)?],
        };
        let variables = self.close_scope(scope);
        Ok(match (simple_pieces(&parts), parts.as_slice()) {
            (Some(pieces), _) => (Replacement::Pieces(pieces), None),
            (_, &[variable]) if variable.is(OpCode::PadSv) => (Replacement::Operand, Some(variable)),
            _ => (
                Replacement::Code,
                Some(self.region_block(RegionKind::Barrier, variables, &[self.concatenation(parts)])),
            ),
        })
    }

    /// The code of `s///e`, with an `eval` around it for each further `e`.
    fn replacement_code(&mut self, quoted: &Quoted, evaluations: usize) -> Flow<OpRef> {
        if let [b'\\', digit @ b'1'..=b'9'] = *quoted.text.trim_ascii() {
            let digit = char::from(digit);
            self.warn(Category::Syntax, format_args!("Can't use \\{digit} to mean ${digit} in expression"))?;
        }
        let text = [b"do {", quoted.unprotected().as_slice(), b"\n}"].concat();
        let text = ["eval ".repeat(evaluations - 1).as_bytes(), &text].concat();
        self.expression_in(text, quoted.start)
    }

    fn expression_in(&mut self, text: Vec<u8>, start: usize) -> Flow<OpRef> {
        self.inside(text, start, |parser| {
            let code = parser.expression()?;
            parser.queue.clear();
            parser.expect_end().map(|()| code)
        })
    }

    /// `LEFT =~ RIGHT`
    pub(super) fn bind(&mut self, left: OpRef, mut right: OpRef) -> Flow<OpRef> {
        if !is_unbound(right, &[OpCode::Match, OpCode::Substitute, OpCode::Transliterate]) {
            let (operator, operands) = self.operator(&[right], self.default_modifiers(), &[])?;
            right = self.finish_pattern_op(OpCode::Match, operator, &operands);
        }
        let description = right.code().info().description;
        let changes_subject = match (compiled::<Operator>(right), compiled::<Transliteration>(right)) {
            (Some(operator), _) => right.is(OpCode::Substitute) && !operator.returns_copy,
            (_, table) => table.is_some_and(|table| !table.options.returns_copy && !table.only_counts()),
        };
        if Self::is_aggregate(left) {
            let (sigil, kind) =
                if matches!(left.code(), OpCode::PadAv | OpCode::Rv2Av) { ('@', "array") } else { ('%', "hash") };
            let name = super::warnings::container_name(left).unwrap_or_else(|| kind.into());
            let message = format_args!("Applying {description} to {sigil}{name} will act on scalar({sigil}{name})");
            self.warn(Category::Misc, message)?;
        }
        if changes_subject {
            self.scalar_modified_by(left, description);
        } else if let Some(operator) = compiled::<Operator>(right).filter(|operator| uses_position(operator)) {
            _ = left.constant().map(|_| operator.constant_subject.set(Scalar::default()));
            Self::with_position(left);
        }
        self.build.set_kids(right, &[&[in_scalar(left)], right.kids()].concat());
        right.arity.update(|arity| arity + 1);
        Ok(right.unflagged(Flags::PARENS).flagged(Flags::STACKED))
    }

    /// Makes a variable or an element push an alias to itself, so that its `pos` can be reached.
    fn with_position(subject: OpRef) -> OpRef {
        let is_value = Self::is_aggregate(subject) || matches!(subject.code(), OpCode::Substr | OpCode::EnterSub);
        if is_value { subject } else { context::alias(subject, Access::Argument) }
    }

    /// Everything after `split`.
    pub(super) fn split(&mut self) -> Flow<OpRef> {
        let arguments = self.call_arguments()?.map_or_else(|| self.list_arguments(), Ok)?;
        if arguments.len() > 3 {
            self.error_near("Too many arguments for split");
        }
        let mut separator = arguments.first().copied().unwrap_or_else(|| self.build.constant(" "));
        if !separator.is(OpCode::Match) || separator.has(Flags::STACKED) {
            let (operator, operands) = self.operator(&[separator], self.default_modifiers(), &[])?;
            separator =
                self.finish_pattern_op(OpCode::Split, Operator { may_split_blanks: true, ..operator }, &operands);
        }
        if compiled::<Operator>(separator).is_some_and(|operator| operator.is_global) {
            self.warn(Category::Regexp, "Use of /g modifier is meaningless in split")?;
        }
        let string = arguments.get(1).copied().unwrap_or_else(|| self.topic());
        let limit = arguments.get(2).copied().unwrap_or_else(|| self.build.constant(0));
        Ok(self
            .build
            .scalars(OpCode::Split, &[separator.kids(), &[string, limit]].concat())
            .detailed(separator.detail.get()))
    }

    /// A `split` without a limit that is assigned to a list of scalars makes only one field more than they take.
    pub(super) fn limit_split(&self, target: OpRef, value: OpRef) {
        let (OpCode::Split, [operands @ .., limit]) = (value.code(), value.kids()) else { return };
        let targets = if target.is_or_was(OpCode::List) { target.items() } else { std::slice::from_ref(&target) };
        let is_single = |target: &OpRef| {
            use OpCode::*;
            matches!(target.code(), PadSv | Rv2Sv | ArrayElement | HashElement | Undef | Stub)
        };
        if matches!(limit.constant(), Some(Value::Int(0))) && targets.iter().all(is_single) {
            let count = targets.iter().filter(|target| !target.is(OpCode::Stub)).count();
            self.build.set_kids(value, &[operands, &[self.build.constant(count + 1)]].concat());
        }
    }

    /// `pos OPERAND`
    pub(super) fn position(&mut self, operand: OpRef) -> Flow<OpRef> {
        if Self::is_aggregate(operand) {
            self.scalar_modified_by(operand, "match position");
        }
        Ok(self.build.unary(OpCode::Pos, Self::with_position(operand)))
    }
}

fn uses_position(operator: &Operator) -> bool {
    operator.is_global || operator.template.has_position_anchor()
}

/// A replacement that is nothing but text and groups needs no code.
fn simple_pieces(parts: &[OpRef]) -> Option<Vec<(Str, Option<usize>)>> {
    let mut pieces: Vec<(Str, Option<usize>)> = Vec::new();
    for part in parts {
        match (part.constant(), pieces.last_mut()) {
            (Some(Value::Str(text)), _) => pieces.push((text.clone(), None)),
            (_, Some((_, group @ None))) => *group = Some(group_shown_by(part)?),
            _ => pieces.push((Str::default(), Some(group_shown_by(part)?))),
        }
    }
    Some(pieces)
}
