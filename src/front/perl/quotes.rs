//! Quotes and quote-like operators: finding each one's content, and what kind of content it is.

mod wide_delimiters;

use super::Parser;
use super::interpolation::{Quoting, is_plain_text};
use super::prototypes::Prototype;
use super::tokens::{Rule, Token};
use crate::front::source::Heredoc;
use crate::optree::context::in_scalar;
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Flow, Literal};
use crate::value::Str;

/// The text between a pair of delimiters.
pub struct Quoted {
    /// As written, backslashes included.
    pub text: Vec<u8>,
    /// Where it starts in the source.
    pub start: usize,
    pub open: u8,
    pub close: u8,
}

impl Quoted {
    /// The text without the backslashes that only protect a delimiter.
    pub fn unprotected(&self) -> Vec<u8> {
        self.unescaped(|byte| byte == self.open || byte == self.close)
    }

    /// The text as single quotes read it.
    pub fn literal(&self) -> Vec<u8> {
        self.unescaped(|byte| byte == self.open || byte == self.close || byte == b'\\')
    }

    fn unescaped(&self, drops_backslash: impl Fn(u8) -> bool) -> Vec<u8> {
        let (mut plain, mut rest) = (Vec::with_capacity(self.text.len()), self.text.as_slice());
        while let Some(at) = memchr::memchr(b'\\', rest).filter(|at| at + 1 < rest.len()) {
            plain.extend_from_slice(&rest[..at + usize::from(!drops_backslash(rest[at + 1]))]);
            plain.push(rest[at + 1]);
            rest = &rest[at + 2..];
        }
        plain.extend_from_slice(rest);
        plain
    }
}

impl Parser<'_> {
    /// The content of a token that starts with a delimiter. All but a `first_quote_body` end with one too.
    pub(super) fn quoted(&self, token: Token) -> Quoted {
        let bytes = self.bytes(token);
        let (end, close) = if token.rule == Rule::first_quote_body {
            (bytes.len(), bytes[0])
        } else {
            (bytes.len() - 1, bytes[bytes.len() - 1])
        };
        Quoted { text: bytes[1..end].to_vec(), start: token.start + 1, open: bytes[0], close }
    }

    /// Any quote, from its first token on.
    pub(super) fn quote(&mut self, token: Token) -> Flow<OpRef> {
        let (operator, body) = match token.rule {
            Rule::single_quoted | Rule::double_quoted if let Some(text) = self.verbatim_content(token) => {
                return Ok(self.build.constant(text));
            }
            Rule::single_quoted => ("q", token),
            Rule::double_quoted => ("qq", token),
            Rule::backticks => ("qx", token),
            Rule::plain_quote => {
                let operator = ["q", "qq", "qw"].into_iter().find(|operator| *operator == self.spelling(token));
                (operator.unwrap_or("qx"), self.advance())
            }
            Rule::heredoc => return self.heredoc(token),
            Rule::angle_input => return self.angle_input(token),
            Rule::slash_pattern | Rule::pattern_quote | Rule::two_part_quote => return self.pattern_operator(token),
            _ => {
                self.move_to(token.start);
                return self.syntax_error();
            }
        };
        let quoted = self.wide_quoted(body.start)?.unwrap_or_else(|| self.quoted(body));
        match operator {
            "q" => self.single_quoted(&quoted),
            "qq" => self.interpolated_string(quoted.unprotected(), quoted.start),
            "qw" => self.words(&quoted),
            _ if quoted.open == b'\'' => {
                self.overridable(OpCode::Backtick, self.build.constant(self.decode(&quoted.literal())))
            }
            _ => self
                .interpolated_string(quoted.unprotected(), quoted.start)
                .and_then(|command| self.overridable(OpCode::Backtick, command)),
        }
    }

    /// The content of ordinary quotes, if it stands for itself.
    fn verbatim_content(&self, token: Token) -> Option<Str> {
        let [_, text @ .., _] = self.bytes(token) else { return None };
        let is_special = |byte: &u8| matches!(byte, b'\\' | b'$' | b'@');
        (!text.iter().any(is_special) && !self.has_hint(Literal::String.hint())).then(|| self.decode(text))
    }

    fn single_quoted(&mut self, quoted: &Quoted) -> Flow<OpRef> {
        let text = self.decode(&quoted.literal());
        if !self.has_hint(Literal::String.hint()) {
            return Ok(self.build.constant(text));
        }
        self.literal(Literal::String, self.decode(&quoted.unprotected()).into(), text.into(), Some("q"))
    }

    /// A string that is just what the source spells.
    fn plain_string(&mut self, text: Str) -> Flow<OpRef> {
        self.literal(Literal::String, text.clone().into(), text.into(), Some("q"))
    }

    /// The op that a quote stands for, or a call of the sub that overrides that function.
    fn overridable(&mut self, code: OpCode, argument: OpRef) -> Flow<OpRef> {
        match self.overriding_glob(&code.info().description.into()) {
            Some(glob) => {
                let mut arguments = vec![argument];
                if let Some(text) = glob.code().and_then(|code| code.label().prototype.clone()) {
                    self.complete_arguments(
                        &Prototype::parse(text.bytes()),
                        &glob.full_name().to_string(),
                        &mut arguments,
                    );
                }
                Ok(self.call(self.build.glob(&glob), arguments))
            }
            None => self.function_op(code, vec![argument]),
        }
    }

    fn words(&mut self, quoted: &Quoted) -> Flow<OpRef> {
        let text = quoted.literal();
        if text.contains(&b',') {
            self.warn(Category::Qw, "Possible attempt to separate words with commas")?;
        } else if text.contains(&b'#') {
            self.warn(Category::Qw, "Possible attempt to put comments in qw() list")?;
        }
        // The words are stored as the whole list would be.
        let is_wide = self.decode(&text).is_wide();
        let words = text
            .split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty())
            .map(|word| self.plain_string(Str::from_storage(word, is_wide)))
            .collect::<Flow<_>>()?;
        self.maybe_sliced(self.list_of(words).flagged(Flags::PARENS))
    }

    /// `<HANDLE>`, `<$handle>`, `<>` and `<<>>` read a line. Anything else is a pattern of file names.
    fn angle_input(&mut self, token: Token) -> Flow<OpRef> {
        let quoted = self.quoted(token);
        let is_name = |text: &[u8]| {
            text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_:'".contains(byte) || !byte.is_ascii())
        };
        let handle = match quoted.text.as_slice() {
            b"" => self.named_handle(&"ARGV".into()),
            // The double form never opens a file name as a command, and is flagged as a probe.
            b"<>" => {
                let arguments = self.named_handle(&"ARGV".into());
                return self.function_op(OpCode::ReadLine, vec![arguments]).map(|op| op.flagged(Flags::PROBE));
            }
            [b'$', name @ ..] if !name.is_empty() && is_name(name) => self.named_variable(b'$', &self.decode(name)),
            name if is_name(name) => self.named_handle(&self.decode(name)),
            _ => {
                let pattern = self.interpolated_string(quoted.text, quoted.start)?;
                // A lone variable may hold an object that overloads `<>`.
                let is_lone = pattern.is(OpCode::Stringify)
                    && matches!(
                        pattern.items()[0].code(),
                        OpCode::PadSv | OpCode::Rv2Sv | OpCode::ArrayElement | OpCode::HashElement
                    );
                return self.overridable(OpCode::Glob, if is_lone { pattern.items()[0] } else { pattern });
            }
        };
        self.overridable(OpCode::ReadLine, handle)
    }

    fn heredoc(&mut self, token: Token) -> Flow<OpRef> {
        let after_angles = &self.spelling(token)[2..];
        let kind = if after_angles.starts_with('~') { Heredoc::Indented } else { Heredoc::Plain };
        let start = token.end - after_angles.trim_start_matches(['~', ' ', '\t']).len();
        let (quote, terminator) = match self.source.text()[start] {
            quote @ (b'"' | b'\'' | b'`') => (quote, self.quoted(Token { start, ..token }).unprotected()),
            b'\\' => (b'\'', self.source.text()[start + 1..token.end].to_vec()),
            _ => (b'"', self.source.text()[start..token.end].to_vec()),
        };
        self.filter_through_line(|line| {
            let margin = line.strip_suffix(b"\n").and_then(|line| line.strip_suffix(terminator.as_slice()));
            margin
                .is_some_and(|margin| margin.is_empty() || kind == Heredoc::Indented && margin.trim_ascii().is_empty())
        })?;
        let Some((mut body, body_start, indentation)) = self.take_heredoc_body(&terminator, kind) else {
            let shown = self.decode(&terminator);
            return self.fatal(format_args!("Can't find string terminator \"{shown}\" anywhere before EOF"));
        };
        if !indentation.is_empty() {
            body = self.unindented(&body, &indentation)?;
        }
        match quote {
            b'\'' => self.plain_string(self.decode(&body)),
            b'"' => self.interpolated_string(body, body_start),
            _ => self
                .interpolated_string(body, body_start)
                .and_then(|command| self.overridable(OpCode::Backtick, command)),
        }
    }

    /// Hides the body from the grammar, and returns it with its position and the terminator's indentation.
    /// Inside a quote that has no further line, the body follows the line that the quote ends on.
    fn take_heredoc_body(&mut self, terminator: &[u8], kind: Heredoc) -> Option<(Vec<u8>, usize, Vec<u8>)> {
        let own_position = self.source.position;
        let sources = std::iter::once(&mut self.source).chain(self.outer_sources.iter_mut().rev());
        sources.enumerate().find_map(|(depth, source)| {
            let (body, indentation) = source.take_heredoc(terminator, kind)?;
            Some((
                source.text()[body.clone()].to_vec(),
                if depth == 0 { body.start } else { own_position },
                indentation,
            ))
        })
    }

    fn unindented(&mut self, body: &[u8], indentation: &[u8]) -> Flow<Vec<u8>> {
        let mut plain = Vec::with_capacity(body.len());
        for (index, line) in body.split_inclusive(|byte| *byte == b'\n').enumerate() {
            match line.strip_prefix(indentation) {
                Some(rest) => plain.extend_from_slice(rest),
                None if line == b"\n" => plain.push(b'\n'),
                None => {
                    return self
                        .fatal(format_args!("Indentation on line {} of here-doc doesn't match delimiter", index + 1));
                }
            }
        }
        Ok(plain)
    }

    pub(super) fn interpolated_string(&mut self, text: Vec<u8>, start: usize) -> Flow<OpRef> {
        if is_plain_text(&text) {
            return self.plain_string(self.decode(&text));
        }
        let parts = self.interpolate(text, start, Quoting::String)?;
        let joined = self.concatenation(parts);
        if let Some(text) = joined.constant().filter(|text| joined.is(OpCode::Const) && !text.is_reference()) {
            return Ok(self.build.constant(text.clone()));
        }
        let string = self.build.marked(OpCode::Stringify, &[in_scalar(joined)]);
        string.kid(0).nulled();
        Ok(string)
    }
}
