//! What the compiler adds for a debugger while `$^P` asks for it. The debugger's own package, `DB`, is left alone.

use super::Parser;
use crate::optree::context::in_void;
use crate::optree::{Detail, Flags, OpCode, OpRef, Statement};
use crate::runtime::perl::debugger::{self, Request};
use crate::runtime::{Flow, Site};
use crate::value::{Label, Str};

impl Parser<'_> {
    fn is_debugged(&self, request: Request) -> bool {
        debugger::asks(self.host, request) && self.pragmas.package.name != *"DB" && !self.build.site.is_built_in()
    }

    /// The op at which the debugger can stop before the statement at `site`, and look at its variables.
    pub(super) fn stopping_point(&mut self, site: &'static Site) -> Option<OpRef> {
        if !self.is_debugged(Request::STATEMENTS) {
            return None;
        }
        let (file, visible) = (debugger::file_glob(self.host, &self.pragmas.file), self.scopes.visible(self.host));
        debugger::mark_breakable(&file, site.line.get());
        let stop = self.build.leaf(OpCode::DbState).detailed(Detail::Statement(self.keep(Statement { file, visible })));
        stop.site.set(site);
        Some(in_void(stop))
    }

    /// Sends a call through `DB::sub`, if calls are debugged.
    pub(super) fn debugged_call(&self, call: OpRef) -> OpRef {
        if self.is_debugged(Request::CALLS) { call.flagged(Flags::DEBUGGED) } else { call }
    }

    /// Tells the debugger of a sub that ends here.
    pub(super) fn announce_sub(&mut self, label: &Label) -> Flow<()> {
        if !debugger::asks(self.host, Request::SUB_LINES) {
            return Ok(());
        }
        let Some((file, first)) = label.origin.as_ref() else {
            return Ok(());
        };
        let lines = Str::from(format!("{file}:{first}-{}", self.line()));
        self.here(|host| debugger::announce_sub(host, &label.full_name(), lines))
    }

    /// `__ANON__`, or `__ANON__[FILE:LINE]` for one that ends here.
    pub(super) fn anonymous_name(&self) -> Str {
        match debugger::asks(self.host, Request::NAMED_CLOSURES) {
            true => format!("__ANON__[{}:{}]", self.pragmas.file, self.line()).into(),
            false => "__ANON__".into(),
        }
    }
}
