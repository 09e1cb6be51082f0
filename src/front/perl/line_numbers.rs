//! The line number that messages give for a statement that spans several lines.
//!
//! perl takes the line of a simple statement from its first term. Every brace, except one that opens an anonymous hash,
//! resets that line, and the next term sets it again. So `die "..."` with `unless $h{key};` on the next line reports
//! the second line. Tests and logs hold such line numbers, so the same rules apply here.

use super::Parser;
use super::tokens::{Rule, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatementLine {
    /// A compound statement has the line of its keyword, and nothing inside quotes counts.
    Fixed,
    Settled,
    /// The first term that starts here or later will decide.
    PendingFrom(usize),
}

impl Parser<'_> {
    /// The first token does not set the line if the previous statement looked ahead at it for `else` or `continue`.
    pub(super) fn start_statement_line(&mut self, first: Token) {
        self.statement_line = StatementLine::Settled;
        if first.start == self.looked_ahead_to {
            let has_arguments = first.rule == Rule::bareword && self.source.shadow()[first.end..].starts_with('(');
            self.statement_line = StatementLine::PendingFrom(first.end + usize::from(has_arguments));
        }
    }

    pub(super) fn reset_statement_line(&mut self) {
        if self.statement_line != StatementLine::Fixed {
            self.statement_line = StatementLine::PendingFrom(self.source.position);
        }
    }

    pub(super) fn set_statement_line(&mut self, position: usize) {
        if self.statement_line != StatementLine::Fixed {
            self.statement_line = StatementLine::Settled;
            self.build.site.line.set(self.source.line_at(position));
        }
    }

    #[inline]
    pub(super) fn update_statement_line(&mut self, token: Token) {
        if matches!(self.statement_line, StatementLine::PendingFrom(position) if position <= token.start)
            && sets_statement_line(token.rule)
        {
            self.set_statement_line(token.start);
        }
    }

    /// For a statement that ends without a semicolon.
    pub(super) fn finish_statement_line(&mut self) {
        if matches!(self.statement_line, StatementLine::PendingFrom(_)) {
            self.set_statement_line(self.source.after_space());
        }
    }
}

fn sets_statement_line(rule: Rule) -> bool {
    use Rule::*;
    let is_quote = matches!(
        rule,
        single_quoted | double_quoted | backticks | slash_pattern | angle_input | heredoc | quote_body | quoted_word
    );
    is_quote
        || matches!(
            rule,
            variable
                | block_sigil
                | number
                | bareword
                | class_name
                | open_paren
                | close_paren
                | close_bracket
                | semicolon
        )
}
