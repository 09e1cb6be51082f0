//! The warning about `@_` in a sub that has a signature.

use crate::front::perl::Parser;
use crate::optree::{Flags, OpCode, OpRef, descend};
use crate::runtime::Flow;
use crate::runtime::perl::warnings;
use crate::runtime::perl::warnings::Category;

impl Parser<'_> {
    /// Warns of each use of `@_` under `op`. `user` is the nearest op above it that does anything.
    pub fn check_arguments_unused(&mut self, op: OpRef, user: OpRef) -> Flow<()> {
        let is_array = op.is(OpCode::Rv2Av) && op.named_glob().is_some_and(|glob| glob.is(&self.host.globals.topic));
        let is_handed_on = op.has(Flags::SHARES_ARGUMENTS)
            || op.is(OpCode::Goto) && op.kids().first().is_some_and(|target| target.is(OpCode::Rv2Cv));
        if is_array || is_handed_on {
            let usage = if is_handed_on || op.has(Flags::IMPLIED) { "Implicit use" } else { "Use" };
            let operation = if is_handed_on { op } else { user }.code().wording();
            let message = format!("{usage} of @_ in {operation} with signatured subroutine is experimental");
            let category = Category::ExperimentalArgsArrayWithSignatures;
            self.at(op.site.get(), |host| warnings::warn_by_default(host, category, message))?;
        }
        let user = if op.is(OpCode::Null) { user } else { op };
        descend(|| op.kids().iter().try_for_each(|kid| self.check_arguments_unused(kid, user)))
    }
}
