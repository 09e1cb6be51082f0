//! The content of double quotes and patterns: text, escapes, variables and changes of case.

mod escapes;
mod subscript_or_class;

use std::ops::Range;

use super::Parser;
use super::subscripts::Bracket;
use super::tokens::{Rule, Token};
use crate::optree::context::in_scalar;
use crate::optree::{Detail, Flags, OpCode, OpRef};
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Features, Flow, Literal};
use crate::value::Str;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    String,
    /// Escapes are left for the regex engine, and `$` before `|` or `)` is an anchor.
    Pattern {
        is_extended: bool,
        /// False between single quotes, where everything but a code block is literal text.
        has_variables: bool,
    },
    /// The right side of `s///`, where `\1` is `$1`.
    Replacement,
}

impl Quoting {
    fn is_pattern(self) -> bool {
        matches!(self, Quoting::Pattern { .. })
    }
}

/// The parts read so far, and the function that a `\U`, `\L`, `\F` or `\Q` will apply to them.
struct Run {
    quoting: Quoting,
    function: Option<OpCode>,
    parts: Vec<OpRef>,
    /// The text since the last part, and where the source spells it.
    text: Str,
    spelling: Range<usize>,
    /// In the outermost run of a pattern: a bracketed class is open.
    in_brackets: bool,
}

impl Run {
    fn new(quoting: Quoting, function: Option<OpCode>) -> Run {
        Run { quoting, function, parts: Vec::new(), text: Str::default(), spelling: 0..0, in_brackets: false }
    }
}

impl Parser<'_> {
    /// The parts of a quote's content, to be joined in order.
    pub(super) fn interpolate(&mut self, text: Vec<u8>, start: usize, quoting: Quoting) -> Flow<Vec<OpRef>> {
        if is_plain_text(&text) && !self.has_hint(Literal::String.hint()) {
            return Ok(vec![self.build.constant(self.decode(&text))]);
        }
        self.inside(text, start, |parser| {
            let mut runs = vec![Run::new(quoting, None)];
            while parser.source.position < parser.source.text().len() {
                parser.string_part(&mut runs, quoting)?;
            }
            while runs.len() > 1 {
                parser.close_run(&mut runs)?;
            }
            parser.parts_of(runs.remove(0))
        })
    }

    pub(super) fn concatenation(&self, parts: Vec<OpRef>) -> OpRef {
        parts
            .into_iter()
            .reduce(|left, right| self.operation(OpCode::Concat, left, right))
            .unwrap_or_else(|| self.build.constant(""))
    }

    /// Adds text that the source spells from `start` to the current position.
    fn add_text(&self, runs: &mut [Run], text: &Str, start: usize) {
        let Some(run) = runs.last_mut() else { return };
        run.spelling = if run.text.is_empty() { start } else { run.spelling.start }..self.source.position;
        run.text.push(text);
    }

    /// Turns the pending text into a part. A pattern's text goes to its `overload::constant` handler later.
    fn end_text(&mut self, run: &mut Run) -> Flow<()> {
        if run.text.is_empty() {
            return Ok(());
        }
        let text = std::mem::take(&mut run.text);
        run.parts.push(if run.quoting.is_pattern() || !self.has_hint(Literal::String.hint()) {
            self.build.constant(text)
        } else {
            let spelling = self.decode(&self.source.text()[run.spelling.clone()]);
            let quote = if run.quoting == Quoting::Replacement { "s" } else { "qq" };
            self.literal(Literal::String, spelling.into(), text.into(), Some(quote))?
        });
        Ok(())
    }

    fn parts_of(&mut self, mut run: Run) -> Flow<Vec<OpRef>> {
        self.end_text(&mut run).map(|()| run.parts)
    }

    fn add_part(&mut self, runs: &mut [Run], part: OpRef) -> Flow<()> {
        runs.last_mut().map_or(Ok(()), |run| self.end_text(run).map(|()| run.parts.push(part)))
    }

    /// Ends the innermost change of case. Returns whether it was one that `\E` ends.
    fn close_run(&mut self, runs: &mut Vec<Run>) -> Flow<bool> {
        let Some(run) = runs.pop_if(|run| run.function.is_some()) else { return Ok(true) };
        let code = run.function.unwrap_or(OpCode::Lc);
        let content = self.parts_of(run).map(|parts| self.concatenation(parts))?;
        let changed =
            self.function_op(code, vec![content]).map(|call| self.folded_call(call.flagged(Flags::IMPLIED)))?;
        self.add_part(runs, changed)?;
        Ok(!matches!(code, OpCode::UcFirst | OpCode::LcFirst))
    }

    fn string_part(&mut self, runs: &mut Vec<Run>, quoting: Quoting) -> Flow<()> {
        // The bodies of heredocs that were opened inside this text are not part of it.
        let (start, (bodies_start, bodies_end)) = (self.source.position, self.source.heredoc_lines);
        if (bodies_start..bodies_end).contains(&start) {
            self.move_to(bodies_end);
            return Ok(());
        }
        let rest = &self.source.text()[start..];
        if rest == b"$" && !quoting.is_pattern() {
            self.errors.push(format!("Final $ should be \\$ or $name {}, within string\n", self.place(start)));
        }
        let is_plain_sigil = match rest {
            [b'$', b'|' | b')' | b'(' | b' ', ..] | [b'@', b'-' | b'+', ..] => quoting.is_pattern(),
            _ => false,
        };
        if self.pattern_part(runs, quoting)? {
            return Ok(());
        }
        let rest = &self.source.text()[start..];
        if rest[0] == b'\\' && rest.len() > 1 {
            return self.escape(runs, quoting);
        }
        let text_end = memchr::memchr3(b'$', b'@', b'\\', &rest[1..]).map_or(rest.len(), |at| at + 1) + start;
        if matches!(rest[0], b'$' | b'@') && !is_plain_sigil {
            let token = self.resume(Rule::want_string_variable)?;
            if token.rule != Rule::gap {
                return self.interpolated_variable(token, quoting).and_then(|part| self.add_part(runs, part));
            }
        }
        let end = match quoting {
            // The rest may hold a bracket or a comment.
            Quoting::Pattern { .. } => start + 1,
            _ if start < bodies_start => text_end.min(bodies_start),
            _ => text_end,
        };
        let text = self.decode(&self.source.text()[start..end]);
        self.move_to(end);
        self.add_text(runs, &text, start);
        Ok(())
    }

    /// Reads a code block, a comment or plain text of a pattern, if one of them comes next.
    fn pattern_part(&mut self, runs: &mut [Run], quoting: Quoting) -> Flow<bool> {
        let Quoting::Pattern { is_extended, has_variables } = quoting else { return Ok(false) };
        let (start, is_quoted) = (self.source.position, runs.len() > 1);
        let (rest, in_brackets) = (&self.source.text()[start..], &mut runs[0].in_brackets);
        let through = |end: u8| memchr::memchr(end, rest).map_or(rest.len(), |at| at + 1);
        let is_syntax = !*in_brackets && !is_quoted;
        let length = match rest {
            [b'$' | b'@' | b'\\', ..] if has_variables => return Ok(false),
            [b'\\', ..0x80, ..] => 2,
            [b'(', b'?' | b'*', b'{', ..] | [b'(', b'?', b'?', b'{', ..] if is_syntax => {
                self.move_to(start + through(b'{') - 1);
                return self.code_block(start).and_then(|block| self.add_part(runs, block)).map(|()| true);
            }
            [b'(', b'?', b'#', ..] if is_syntax => through(b')'),
            [b'#', ..] if is_syntax && is_extended => through(b'\n'),
            [bracket @ (b'[' | b']'), ..] => {
                *in_brackets = *bracket == b'[';
                1
            }
            _ => 1 + rest[1..].iter().take_while(|byte| !b"$@\\(#[]".contains(byte)).count(),
        };
        let text = self.decode(&rest[..length]);
        self.move_to(start + length);
        self.add_text(runs, &text, start);
        Ok(true)
    }

    /// The block of a `(?{ })` that starts at `start`, as a closure that is labelled with its source.
    fn code_block(&mut self, start: usize) -> Flow<OpRef> {
        let closure = self.block_sub()?;
        self.move_to(self.source.position + usize::from(self.source.text()[self.source.position..].starts_with(b")")));
        let source = self.decode(&self.source.text()[start..self.source.position]);
        Ok(closure.detailed(Detail::Label(self.keep(source))))
    }

    fn escape(&mut self, runs: &mut Vec<Run>, quoting: Quoting) -> Flow<()> {
        let start = self.source.position;
        let letter = self.source.text()[start + 1];
        self.move_to(start + 2);
        let function = match letter {
            b'E' => {
                if runs.iter().all(|run| run.function.is_none()) {
                    self.warn(Category::Misc, "Useless use of \\E")?;
                }
                while !self.close_run(runs)? {}
                return Ok(());
            }
            b'U' => OpCode::Uc,
            b'L' => OpCode::Lc,
            b'F' => OpCode::Fc,
            b'Q' => OpCode::QuoteMeta,
            b'u' => OpCode::UcFirst,
            b'l' => OpCode::LcFirst,
            b'1'..=b'9'
                if quoting == Quoting::Replacement
                    && !self.source.text().get(start + 2).is_some_and(u8::is_ascii_digit) =>
            {
                let digit = Str::from_bytes(&[letter]);
                self.warn(Category::Syntax, format_args!("\\{digit} better written as ${digit}"))?;
                let group = self.named_variable(b'$', &digit);
                return self.add_part(runs, group);
            }
            _ => {
                let text = if quoting.is_pattern() { self.pattern_escape(start)? } else { self.escaped_text(letter)? };
                self.add_text(runs, &text, start);
                return Ok(());
            }
        };
        self.open_run(runs, function)
    }

    fn open_run(&mut self, runs: &mut Vec<Run>, function: OpCode) -> Flow<()> {
        let changes_all = |code: Option<OpCode>| matches!(code, Some(OpCode::Uc | OpCode::Lc | OpCode::Fc));
        while changes_all(Some(function)) && runs.iter().any(|run| changes_all(run.function)) {
            self.close_run(runs)?;
        }
        // `\L\u` means `\u\L`.
        let follows_empty_change =
            runs.last().is_some_and(|run| changes_all(run.function) && run.parts.is_empty() && run.text.is_empty());
        let is_swapped = follows_empty_change && matches!(function, OpCode::UcFirst | OpCode::LcFirst);
        runs.insert(runs.len() - usize::from(is_swapped), Run::new(runs[0].quoting, Some(function)));
        Ok(())
    }

    /// A variable with its subscripts. An array is joined with `$"`.
    fn interpolated_variable(&mut self, token: Token, quoting: Quoting) -> Flow<OpRef> {
        self.advance();
        let mut op = if token.rule == Rule::braced_element {
            self.variable(token)?
        } else {
            self.check_interpolation(token)?;
            let (sigil, base) = self.sigil_and_base(token)?;
            // The braces of `${name}` are there to end the variable.
            let is_closed = token.rule == Rule::variable && self.bytes(token)[1..].trim_ascii_start().starts_with(b"{")
                || sigil == super::variables::LAST_INDEX;
            // After a block, a bracket is never part of the pattern.
            let first_quoting = if token.rule == Rule::block_sigil { Quoting::String } else { quoting };
            let next = if is_closed { None } else { self.string_subscript(first_quoting)? };
            let mut op = self.subscripted(sigil, base, next.and_then(Bracket::of))?;
            while let Some(next) = (sigil == b'$' && !is_closed && !is_list(op))
                // After one subscript, a bracket is never part of the pattern.
                .then(|| self.string_subscript(if is_subscripted(op) { Quoting::String } else { quoting }))
                .transpose()?
                .flatten()
            {
                if next == Rule::arrow {
                    self.advance();
                }
                op = self.after_arrow(op)?;
            }
            op
        };
        if quoting.is_pattern() && matches!(op.code(), OpCode::ArraySlice | OpCode::HashSlice) {
            op = in_scalar(op);
        } else if is_list(op) {
            let separator = self.named_variable(b'$', &"\"".into());
            op = self.function_op(OpCode::Join, vec![separator, op])?;
        }
        self.queue.clear();
        Ok(op)
    }

    /// The first token of a subscript, if one comes next and is not just text.
    fn string_subscript(&mut self, quoting: Quoting) -> Flow<Option<Rule>> {
        let rest = &self.source.text()[self.source.position..];
        let quoting = if rest.starts_with(b"->") { Quoting::String } else { quoting };
        let is_subscript = match rest.strip_prefix(b"->").unwrap_or(rest) {
            [b'[', inside @ ..] if quoting.is_pattern() => subscript_or_class::is_subscript(inside, |name| {
                self.host.symbols.find_glob(&Str::from_bytes(name), &self.pragmas.package).is_some()
            }),
            [b'[', inside @ ..] => memchr::memchr(b']', inside).is_some_and(|length| length > 0),
            [b'{', inside @ ..] => !quoting.is_pattern() || !is_quantifier(inside),
            [b'@', b'*' | b'[' | b'{', ..] | [b'$', b'*', ..] | [b'$', b'#', b'*', ..] => {
                rest[0] == b'-' && self.has_feature(Features::POSTDEREF_QQ)
            }
            _ => false,
        };
        is_subscript.then(|| self.resume(Rule::want_string_subscript).map(|token| token.rule)).transpose()
    }
}

/// Whether a quote's content has no variable, escape or code block.
pub(super) fn is_plain_text(text: &[u8]) -> bool {
    memchr::memchr3(b'$', b'@', b'\\', text).is_none()
        && !memchr::memchr_iter(b'{', text).any(|at| matches!(text[..at], [.., b'?' | b'*']))
}

fn is_subscripted(op: OpRef) -> bool {
    matches!(op.code(), OpCode::ArrayElement | OpCode::HashElement)
}

fn is_list(op: OpRef) -> bool {
    matches!(op.code(), OpCode::PadAv | OpCode::Rv2Av | OpCode::ArraySlice | OpCode::HashSlice)
}

fn is_quantifier(inside: &[u8]) -> bool {
    let length = inside.iter().take_while(|byte| byte.is_ascii_digit() || b", ".contains(byte)).count();
    inside.get(length) == Some(&b'}') && inside[..length].iter().any(u8::is_ascii_digit)
}
