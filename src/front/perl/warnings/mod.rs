//! Compile-time warnings about code that is legal, but probably not what was meant. Each file has one kind.

mod ambiguous;
mod closure;
mod functions;
mod once;
mod portable;
mod precedence;
mod prototype;
mod signatures;
mod subscripts;
mod void;

use crate::front::perl::Parser;
use crate::optree::OpRef;
use crate::runtime::perl::warnings;
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Flow, Site};
use crate::value::Str;

/// A warning that cannot be decided until the end of its block, or of the program.
pub struct PendingWarning<T>(&'static Site, T);

impl Parser<'_> {
    pub fn warn_at(&mut self, site: &'static Site, category: Category, message: String) -> Flow<()> {
        self.at(site, |host| warnings::warn(host, category, message))
    }
}

/// The name of an array or hash variable, without its sigil.
pub fn container_name(container: OpRef) -> Option<Str> {
    let name = container.lexical().map(|lexical| lexical.name.slice(1..lexical.name.len()));
    name.or_else(|| container.named_glob().map(|glob| glob.name.clone()))
}
