//! `format` definitions.

use super::Parser;
use crate::optree::OpRef;
use crate::runtime::Flow;

impl Parser<'_> {
    pub(super) fn format_definition(&mut self) -> Flow<Option<OpRef>> {
        self.unsupported("formats")
    }
}
