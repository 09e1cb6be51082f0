//! `m//`, `qr//`, `s///`, `tr///`, `split`, `pos` and the binding operators.

use super::Parser;
use super::tokens::Token;
use crate::optree::OpRef;
use crate::runtime::Flow;

impl Parser<'_> {
    /// A pattern or a transliteration, from its first token on.
    pub(super) fn pattern_operator(&mut self, _: Token) -> Flow<OpRef> {
        self.unsupported("patterns")
    }

    /// `LEFT =~ RIGHT`
    pub(super) fn bind(&mut self, _: OpRef, _: OpRef) -> Flow<OpRef> {
        self.unsupported("patterns")
    }

    /// Everything after `split`.
    pub(super) fn split(&mut self) -> Flow<OpRef> {
        self.unsupported("split")
    }

    /// `pos OPERAND`
    pub(super) fn position(&mut self, _: OpRef) -> Flow<OpRef> {
        self.unsupported("pos")
    }
}
