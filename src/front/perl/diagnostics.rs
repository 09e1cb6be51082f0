//! Compile errors and warnings, in perl's wording.

use std::fmt::Display;

use super::Parser;
use super::tokens::Rule;
use crate::optree::{Flags, OpCode, SourceKind};
use crate::runtime::perl::phases::ChecksOnly;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, errors};
use crate::runtime::{Flow, Host, Site, limits};

const MAX_ERRORS: usize = 10;

impl Parser<'_> {
    pub(super) fn new_site(&self, line: u32) -> &'static Site {
        self.keep(Site { line: line.into(), pragmas: self.pragmas.clone() })
    }

    /// Runs `act` with the host reporting the line that is being compiled.
    pub(super) fn here<R>(&mut self, act: impl FnOnce(&mut dyn Host) -> R) -> R {
        let position = self.build.leaf(OpCode::Null);
        position.site.set(self.new_site(self.line()));
        let previous = self.host.move_to(position);
        let result = act(self.host);
        self.host.move_to(previous);
        result
    }

    pub(super) fn warn(&mut self, category: Category, message: impl Display) -> Flow<()> {
        if !warnings::is_on(self.host, &self.pragmas, category, category.is_on_by_default()) {
            return Ok(());
        }
        self.here(|host| warnings::warn_by_default(host, category, message))
    }

    fn place(&self, position: usize) -> String {
        format!("at {} line {}", self.pragmas.file, self.source.line_at(position))
    }

    /// Notes an error, and lets parsing go on.
    pub(super) fn error(&mut self, message: impl Display) {
        self.errors.push(format!("{message} {}.\n", self.place(self.last_start)));
    }

    /// As [`error`](Self::error), quoting the source from the last token on.
    pub(super) fn error_near(&mut self, message: impl Display) {
        let next = self.source.after_space();
        let context = if next >= self.source.text().len() {
            "at EOF".into()
        } else {
            let next_end = self.queue.front().map_or(self.source.next_line(next), |token| token.end);
            let end = if self.source.text().get(next_end) == Some(&b' ') { next_end + 1 } else { next_end };
            let start = if next - self.last_start.min(next) < 200 { self.last_start.min(next) } else { next };
            format!("near \"{}\"", self.decode(&self.source.text()[start..end.min(start + 200).max(start)]))
        };
        self.errors.push(format!("{message} {}, {context}\n", self.place(next)));
    }

    /// Stops compiling, with the errors so far and then this one.
    pub(super) fn fatal<T>(&mut self, message: impl Display) -> Flow<T> {
        self.error(message);
        self.raise(String::new())
    }

    pub(super) fn raise<T>(&mut self, ending: String) -> Flow<T> {
        let message = std::mem::take(&mut self.errors).concat() + &ending;
        Err(self.here(|host| errors::throw(host, message.into())))
    }

    pub(super) fn unsupported<T>(&mut self, feature: impl Display) -> Flow<T> {
        self.fatal(format_args!("perlite does not support {feature}"))
    }

    pub(super) fn too_deep<T>(&mut self) -> Flow<T> {
        self.fatal(format_args!("Brackets or blocks are nested too deeply (the limit is {})", limits::NESTING))
    }

    pub(super) fn stop_if_failed(&mut self) -> Flow<()> {
        if self.errors.is_empty() { Ok(()) } else { self.abort() }
    }

    pub(super) fn stop_if_hopeless(&mut self) -> Flow<()> {
        if self.errors.len() < MAX_ERRORS {
            Ok(())
        } else {
            self.raise(format!("{} has too many errors.\n", self.pragmas.file))
        }
    }

    fn abort<T>(&mut self) -> Flow<T> {
        let file = self.pragmas.file.clone();
        let ending = match self.kind {
            SourceKind::Program if self.host.extension::<ChecksOnly>().0 => format!("{file} had compilation errors.\n"),
            SourceKind::Program => format!("Execution of {file} aborted due to compilation errors.\n"),
            _ => String::new(),
        };
        self.raise(ending)
    }

    /// Reports that the next token cannot stand where it does.
    pub(super) fn syntax_error<T>(&mut self) -> Flow<T> {
        self.last_start = self.last_start.min(self.source.position);
        match self.source.upcoming().as_bytes().first().copied().filter(|_| self.queue.is_empty()) {
            Some(quote @ (b'"' | b'\'' | b'`')) if self.resume(Rule::want_term)?.rule == Rule::gap => {
                return self.unterminated(quote);
            }
            Some(b'/') => return self.fatal("Search pattern not terminated"),
            Some(b'<') if !self.source.upcoming().starts_with("<=") => return self.fatal("Unterminated <> operator"),
            None if self.source.upcoming().is_empty()
                && self.nesting > self.outer_sources.len()
                && self.has_open_bracket() =>
            {
                let place = self.place(self.source.text().len());
                self.errors.push(format!("Missing right curly or square bracket {place}, at end of line\n"));
            }
            _ => {}
        }
        self.error_near("syntax error");
        self.abort()
    }

    fn has_open_bracket(&self) -> bool {
        let count = |brackets: [char; 2]| self.source.shadow().matches(brackets).count();
        count(['{', '[']) > count(['}', ']'])
    }

    pub(super) fn unterminated<T>(&mut self, delimiter: u8) -> Flow<T> {
        self.last_start = self.source.after_space();
        let quote = if delimiter == b'"' { '\'' } else { '"' };
        self.fatal(format_args!(
            "Can't find string terminator {quote}{}{quote} anywhere before EOF",
            char::from(delimiter)
        ))
    }

    pub(super) fn expect_end(&mut self) -> Flow<()> {
        let token = self.peek(Rule::want_statement)?;
        if token.rule == Rule::close_brace {
            self.errors.push(format!("Unmatched right curly bracket {}, at end of line\n", self.place(token.start)));
        }
        if token.rule == Rule::end_of_text { Ok(()) } else { self.syntax_error() }
    }

    /// Reports the barewords, from number `first` on, that nothing has claimed.
    pub(super) fn check_barewords(&mut self, first: usize) {
        for word in self.barewords.split_off(first).into_iter().filter(|word| word.has(Flags::BARE)) {
            let name = word.constant().map(convert::plain_text).unwrap_or_default();
            self.error(format_args!("Bareword \"{name}\" not allowed while \"strict subs\" in use"));
        }
    }
}
