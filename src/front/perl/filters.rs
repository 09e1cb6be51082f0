//! Source filters: the text of a file grows, a line at a time, as the parser comes to need it.
//!
//! The grammar looks a few tokens ahead, so the text always reaches to the next `;` or `}`.
//!
//! Invariant: when a `use` or a `BEGIN` block runs, or `__DATA__` is met, no later line has been asked for.

use super::Parser;
use super::tokens::{Rule, Token};
use crate::optree::SourceKind;
use crate::runtime::perl::phases::{FilterChange, SourceFilters};
use crate::runtime::perl::{convert, methods};
use crate::runtime::{Flow, Want};
use crate::value::{Str, Value};

/// Whether `text` has something past which the grammar never looks.
fn has_stop(text: &[u8]) -> bool {
    let has = |marker: &str| memchr::memmem::find(text, marker.as_bytes()).is_some();
    memchr::memchr2(b';', b'}', text).is_some() || has("__END__") || has("__DATA__")
}

impl Parser<'_> {
    /// Applies the changes to the source filters that have just been asked for. An `eval` leaves them for the file
    /// whose `BEGIN` block it runs in.
    pub(super) fn change_filters(&mut self) -> Flow<()> {
        if self.kind == SourceKind::Eval && !self.pragmas.evaluates_bytes {
            return Ok(());
        }
        for change in std::mem::take(&mut self.host.extension::<SourceFilters>().0) {
            match change {
                FilterChange::Add(install) => {
                    let arguments = [self.source.take_following_lines().as_slice().into(), self.filter.take().into()];
                    self.filter = Some(self.here(|host| host.call_scalar(&install, &arguments))?);
                    self.queue.clear();
                }
                FilterChange::RemoveLast => _ = self.ask_filter("remove_newest")?,
            }
        }
        Ok(())
    }

    fn ask_filter(&mut self, method: &str) -> Flow<Str> {
        let Some(filter) = self.filter.clone() else { return Ok(Str::default()) };
        let answer: Value = self.here(|host| methods::call(host, &filter, method, &[], Want::Scalar))?.pop().into();
        Ok(convert::plain_text(&answer))
    }

    /// Adds lines to the file's text up to one that `is_last`, and tells whether there were any.
    fn add_filtered_lines(&mut self, is_last: impl Fn(&[u8]) -> bool) -> Flow<bool> {
        let mut has_grown = false;
        loop {
            let line = self.ask_filter("take")?;
            if line.is_empty() {
                return Ok(has_grown);
            }
            self.outer_sources.first_mut().unwrap_or(&mut self.source).append(line.bytes());
            has_grown = true;
            if is_last(line.bytes()) {
                return Ok(true);
            }
        }
    }

    /// Makes sure of the line that ends a heredoc or a format.
    pub(super) fn filter_through_line(&mut self, is_last: impl Fn(&[u8]) -> bool) -> Flow<()> {
        if self.filter.is_none() {
            return Ok(());
        }
        let mut following = std::iter::once(&self.source)
            .chain(&self.outer_sources)
            .flat_map(|source| source.text()[source.following_lines()..].split_inclusive(|byte| *byte == b'\n'));
        if following.any(&is_last) { Ok(()) } else { self.add_filtered_lines(is_last).map(drop) }
    }

    #[cold]
    pub(super) fn read_filtered_tokens(&mut self, entry: Rule) -> Flow<Token> {
        loop {
            let first = self.read_tokens(entry)?;
            if !self.outer_sources.is_empty() || self.is_settled(first) || !self.add_filtered_lines(has_stop)? {
                return Ok(first);
            }
        }
    }

    /// Whether more text could change neither the tokens that have just been read nor how they are taken.
    fn is_settled(&self, first: Token) -> bool {
        let last = self.queue.back().copied().unwrap_or(first);
        let rest = &self.source.shadow()[self.source.after_space_from(last.end)..];
        match (last.rule, self.spelling(last)) {
            (Rule::semicolon | Rule::data_marker, _) => true,
            (Rule::close_brace, _) if self.open_begin_blocks > 0 => true,
            // These are what the grammar makes of a quote that has no end yet.
            (Rule::gap, _) if rest.starts_with(['"', '\'', '`', '/']) && self.is_quote_open(last.end) => false,
            (Rule::bareword, "q" | "qq" | "qw" | "qx" | "qr" | "m" | "s" | "tr" | "y") if !rest.starts_with("=>") => {
                rest.starts_with('}')
            }
            _ => has_stop(rest.as_bytes()),
        }
    }

    fn is_quote_open(&self, start: usize) -> bool {
        let mut tokens = Default::default();
        super::tokens::read(Rule::want_term, self.source.shadow(), start, &mut tokens);
        tokens.is_empty()
    }

    /// Ends the filters, and makes the saved text what has been compiled and then what they have not read.
    pub(super) fn stop_filtering(&mut self) -> Flow<()> {
        if self.filter.is_some() {
            let unread = self.ask_filter("unread")?;
            self.saved_text = Str::from_bytes(&[self.source.text(), unread.bytes()].concat());
            self.filter = None;
        }
        Ok(())
    }
}
