//! Which line messages give for a statement that spans several.
//!
//! perl dates a simple statement from its first term, but forgets that date at each brace that is not an anonymous
//! hash's. So `die "..."` with `unless $h{key};` on the next line reports the second. Tests and logs hold such line
//! numbers, so the same rules apply here.

use super::Parser;
use super::tokens::{Rule, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dating {
    /// A compound statement has the line of its keyword, and nothing inside quotes counts.
    Fixed,
    Settled,
    /// The first term that starts here or later will decide.
    AwaitedFrom(usize),
}

impl Parser<'_> {
    /// `first` is lost if the statement before had to look at it, to see whether it was `else` or `continue`.
    pub(super) fn start_dating(&mut self, first: Token) {
        self.dating = Dating::Settled;
        if first.start == self.looked_ahead_to {
            let has_arguments = first.rule == Rule::bareword && self.source.shadow()[first.end..].starts_with('(');
            self.dating = Dating::AwaitedFrom(first.end + usize::from(has_arguments));
        }
    }

    pub(super) fn forget_date(&mut self) {
        if self.dating != Dating::Fixed {
            self.dating = Dating::AwaitedFrom(self.source.position);
        }
    }

    pub(super) fn date_from(&mut self, position: usize) {
        if self.dating != Dating::Fixed {
            self.dating = Dating::Settled;
            self.build.site.line.set(self.source.line_at(position));
        }
    }

    #[inline]
    pub(super) fn consider_for_date(&mut self, token: Token) {
        if matches!(self.dating, Dating::AwaitedFrom(position) if position <= token.start) && gives_date(token.rule) {
            self.date_from(token.start);
        }
    }

    /// For a statement that ends without a semicolon.
    pub(super) fn finish_dating(&mut self) {
        if matches!(self.dating, Dating::AwaitedFrom(_)) {
            self.date_from(self.source.after_space());
        }
    }
}

fn gives_date(rule: Rule) -> bool {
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
