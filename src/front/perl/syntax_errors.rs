//! Errors that quote the source: what perl says was near, and its guesses at what is missing.

use std::fmt::Display;

use super::Parser;
use super::tokens::{Rule, Token};
use crate::optree::SourceKind;
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;
use crate::value::Str;

/// The most source that a message quotes.
const LONGEST_QUOTE: usize = 200;

fn is_word_part(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\x1e')
}

impl Parser<'_> {
    /// Where the token at `start` would end, if it were allowed there.
    fn end_of_stray_token(&self, start: usize) -> usize {
        let rest = &self.source.shadow().as_bytes()[start..];
        let word_from = |from: usize| from + rest[from..].iter().take_while(|byte| is_word_part(byte)).count();
        let length = match (self.queue.front().filter(|token| token.start == start), rest) {
            (Some(token), _) => token.end - start,
            (_, [quote @ (b'"' | b'\''), text @ ..]) => memchr::memchr(*quote, text).map_or(1, |at| at + 2),
            (_, [b'$' | b'@', ..]) => word_from(1),
            _ => word_from(0).max(1).min(rest.len()),
        };
        start + length
    }

    fn is_first_on_its_line(&self, position: usize) -> bool {
        self.source.lines_before(self.last_start) < self.source.lines_before(position)
    }

    /// The last token and the one from `start` to `end`. perl has only the current line of a file at hand,
    /// unless it looked ahead for what follows a name or a bracket.
    fn quote_through(&self, start: usize, end: usize) -> String {
        let last = self.source.shadow().as_bytes().get(self.last_start..start).unwrap_or_default();
        let has_looked_ahead = last.first().is_some_and(|first| first.is_ascii_alphabetic() || b"$@%)".contains(first));
        let has_last = !self.is_first_on_its_line(start) || self.kind == SourceKind::Eval || has_looked_ahead;
        let from = if has_last && last.len() < LONGEST_QUOTE { start - last.len() } else { start };
        format!("near \"{}\"", self.decode(&self.source.text()[from..end.min(from + LONGEST_QUOTE)]))
    }

    /// As [`error`](Self::error), quoting the last token and the next.
    pub(super) fn error_near(&mut self, message: impl Display) {
        let next = self.source.after_space();
        self.mark(next..self.end_of_stray_token(next), None);
        let shadow = self.source.shadow();
        let context = if next >= shadow.len() {
            "at EOF".into()
        } else {
            let end = self.end_of_stray_token(next);
            let looks_ahead =
                matches!(&shadow[next..end], "my" | "our" | ")") || shadow[next..].starts_with(['$', '@']);
            let space = shadow[end..].bytes().take_while(|byte| looks_ahead && byte.is_ascii_whitespace()).count();
            self.quote_through(next, end + space)
        };
        self.errors.push(format!("{message} {}, {context}\n", self.place(next)));
    }

    /// As [`error_near`](Self::error_near), about a call. One with parentheses is checked as soon as they close.
    pub(super) fn error_in_call(&mut self, message: impl Display) {
        let (shadow, end) = (self.source.shadow(), self.source.position);
        if shadow.get(self.last_start..end) != Some(")") || self.previous_start > self.last_start {
            return self.error_near(message);
        }
        let space = shadow[end..].bytes().take_while(u8::is_ascii_whitespace).count();
        let quote = self.decode(&self.source.text()[self.previous_start..end + space]);
        self.mark(self.previous_start..end, None);
        self.errors.push(format!("{message} {}, near \"{quote}\"\n", self.place(self.last_start)));
    }

    /// Reports that the next token cannot follow a term, with a guess at why if it is a term itself.
    pub(super) fn missing_operator<T>(&mut self) -> Flow<T> {
        let start = self.source.after_space();
        let end = self.end_of_stray_token(start);
        let (shadow, last_start) = (self.source.shadow(), self.last_start.min(self.source.position));
        let (last, stray) = (&shadow[last_start..self.source.position], &shadow[start..end]);
        let is_bareword = |word: &str| {
            word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '\x1e')
                && !self.is_keyword(word)
                && !super::keywords::is_syntax(word)
        };
        let after_last = if last.starts_with(['$', '@', '%', ')']) { start } else { self.source.position };
        let (kind, shown) = match stray.as_bytes() {
            _ if shadow[end..].trim_start().starts_with("=>") && is_bareword(stray) => return self.syntax_error(),
            [b'$', ..] => ("Scalar", after_last),
            [b'@', ..] => ("Array", after_last),
            [b'0'..=b'9', ..] => ("Number", self.source.position),
            [b'"' | b'\'', _, ..] => ("String", self.source.position),
            _ if is_bareword(stray) && !matches!(stray, "if" | "else" | "elsif" | "use" | "package") => {
                ("Bareword", start)
            }
            _ => return self.syntax_error(),
        };
        if kind == "Bareword" && shadow[..start].ends_with('\n') {
            let message = format!("Semicolon seems to be missing {}.\n", self.place(start - 1));
            return self.warn_by_default(Category::Semicolon, message).and_then(|()| self.syntax_error());
        }
        let guess = match self.is_first_on_its_line(start) {
            true => "Missing semicolon on previous line".into(),
            false if is_bareword(last) => format!(
                "Do you need to predeclare {}",
                self.decode(&self.source.text()[last_start..self.source.position])
            ),
            false => format!("Missing operator before {}", self.decode(&self.source.text()[shown..end])),
        };
        let found =
            format!("{kind} found where operator expected {}, {}\n", self.place(start), self.quote_through(start, end));
        self.warn_by_default(Category::Syntax, found)?;
        self.warn_by_default(Category::Syntax, format_args!("\t({guess}?)\n"))?;
        self.syntax_error()
    }

    /// Reports that the next token cannot stand where it does.
    pub(super) fn syntax_error<T>(&mut self) -> Flow<T> {
        self.last_start = self.last_start.min(self.source.position);
        let next = self.source.after_space();
        let line = &self.source.shadow()[self.source.shadow()[..next].rfind('\n').map_or(0, |end| end + 1)..];
        if let Some(marker) = ["<<<<<<<", "=======", ">>>>>>>"].into_iter().find(|marker| line.starts_with(marker)) {
            self.errors.push(format!("Version control conflict marker {}, near \"{marker}\"\n", self.place(next)));
            return self.abort();
        }
        let next_byte = if self.queue.is_empty() { self.source.upcoming().bytes().next() } else { None };
        match next_byte {
            Some(quote @ (b'"' | b'\'' | b'`')) if self.resume(Rule::want_term)?.rule == Rule::gap => {
                return self.unterminated(quote);
            }
            Some(b'/') => return self.fatal("Search pattern not terminated"),
            Some(b'$' | b'@' | b'%') if self.source.upcoming()[1..].starts_with('\x1f') => {
                return self.unrecognized_character(self.source.after_space() + 1);
            }
            Some(b'<') if self.source.upcoming().starts_with("<<") => {
                return self.fatal("Use of bare << to mean <<\"\" is forbidden");
            }
            Some(b'<') if !self.source.upcoming().starts_with("<=") => return self.fatal("Unterminated <> operator"),
            Some(control) if control.is_ascii_control() && !is_word_part(&control) => {
                return self.unrecognized_character(self.source.after_space());
            }
            Some(b'$' | b'@' | b'%') if self.source.upcoming()[1..].starts_with('\x1f') => {
                return self.unrecognized_character(self.source.after_space() + 1);
            }
            _ if self.source.upcoming().is_empty()
                && self.nesting > self.outer_sources.len()
                && self.has_open_bracket() =>
            {
                let place = self.place(self.source.text().len());
                let extent = if self.outer_sources.is_empty() { "at end of line" } else { "within string" };
                self.errors.push(format!("Missing right curly or square bracket {place}, {extent}\n"));
            }
            _ => {}
        }
        let is_indirect = self.is_after_indirect_return();
        self.error_near(if is_indirect { "Missing comma after first argument to return" } else { "syntax error" });
        self.abort()
    }

    /// Whether a term comes after `return WORD`, as if the word were an indirect object.
    fn is_after_indirect_return(&self) -> bool {
        let shadow = self.source.shadow();
        let text = |range: std::ops::Range<usize>| shadow.get(range).unwrap_or_default().trim();
        let (keyword, word) = (text(self.previous_start..self.last_start), text(self.last_start..self.source.position));
        keyword == "return"
            && word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && self.source.upcoming().bytes().next().is_some_and(|next| is_word_part(&next) || b"$@\"'".contains(&next))
    }

    /// Reports the character at `at`, which no token can hold.
    pub(super) fn unrecognized_character<T>(&mut self, at: usize) -> Flow<T> {
        let text = self.source.text();
        let line_start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
        let before: Vec<u32> = self.decode(&text[line_start..at]).characters().collect();
        let rest = self.decode(&text[at..self.source.next_line(at)]);
        let code = rest.characters().next().unwrap_or_default();
        let shown = if rest.is_wide() { format!("\\x{{{code:x}}}") } else { format!("\\x{code:02X}") };
        let lead: Str = before[before.len().saturating_sub(10)..].iter().copied().collect();
        self.last_start = at;
        self.fatal(format_args!(
            "Unrecognized character {shown}; marked by <-- HERE after {lead}<-- HERE near column {}",
            before.len() + 1
        ))
    }

    fn has_open_bracket(&self) -> bool {
        let count = |brackets: [char; 2]| self.source.shadow().matches(brackets).count();
        count(['{', '[']) > count(['}', ']'])
    }

    fn unterminated<T>(&mut self, delimiter: u8) -> Flow<T> {
        self.last_start = self.source.after_space();
        let quote = if delimiter == b'"' { '\'' } else { '"' };
        let delimiter = char::from(delimiter);
        self.fatal(format_args!("Can't find string terminator {quote}{delimiter}{quote} anywhere before EOF"))
    }

    /// The grammar leaves a quote operator as a bareword only if it finds no end to the quote.
    pub(super) fn check_quote_operator(&mut self, word: Token) -> Flow<()> {
        let rest = self.source.upcoming().as_bytes();
        let Some((&open, rest)) = rest.split_first() else { return Ok(()) };
        let close = b"([{<".iter().position(|bracket| *bracket == open).map_or(open, |index| b")]}>"[index]);
        let part = if rest.contains(&close) { "replacement" } else { "pattern" };
        match self.spelling(word) {
            "q" | "qq" | "qw" | "qx" => {
                self.wide_quoted(self.source.after_space()).and_then(|_| self.unterminated(close))
            }
            "m" | "qr" => self.fatal("Search pattern not terminated"),
            "s" => self.fatal(format_args!("Substitution {part} not terminated")),
            "tr" | "y" => self.fatal(format_args!("Transliteration {part} not terminated")),
            _ => Ok(()),
        }
    }

    pub(super) fn expect_end(&mut self) -> Flow<()> {
        let token = self.peek(Rule::want_statement)?;
        if token.rule == Rule::close_brace {
            self.errors.push(format!("Unmatched right curly bracket {}, at end of line\n", self.place(token.start)));
        }
        if token.rule == Rule::end_of_text { Ok(()) } else { self.syntax_error() }
    }
}
