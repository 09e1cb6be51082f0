//! The `closure` warning: a named sub that uses a variable of the sub around it.

use crate::front::perl::Parser;
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;

impl Parser<'_> {
    /// Warns of variables that a named sub has taken from a sub around it.
    pub fn report_unshared(&mut self) -> Flow<()> {
        if let Some(problem) = self.scopes.misused_fields.pop() {
            return self.fatal(problem);
        }
        for (name, is_of_closure) in std::mem::take(&mut self.scopes.unshared) {
            let fate = if is_of_closure { "is not available" } else { "will not stay shared" };
            let kind = if name.bytes()[0] == b'&' { "Subroutine" } else { "Variable" };
            self.warn(Category::Closure, format_args!("{kind} \"{name}\" {fate}"))?;
        }
        Ok(())
    }
}
