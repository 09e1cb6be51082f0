//! Seeing inside a program: listings of its ops, a trace of their running, a profile, and errors that point.
//!
//! A listing is printed from the real tree, after the same preparation that it runs with, in the layouts of
//! perl's B::Concise and B::Terse. Nothing here knows source syntax.

mod graph;
mod instructions;
mod line;
mod listing;
mod perl;
pub mod pointing;
pub mod profile;
pub mod ruby;
mod selection;
pub mod trace;
mod values;
pub mod watch;

use crate::library::perl::deparse;
use crate::machine::Machine;
use crate::optree::{Body, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::errors;
use crate::value::{Code, Str};
use listing::Listing;
pub use listing::fault_listing;
pub use values::Printer;

/// A request to list a program's ops.
#[derive(Clone, Default)]
pub struct Dump {
    pub style: Style,
    pub order: Order,
    /// Show each statement's source line before its ops.
    pub source: bool,
    /// List the lowered instructions, which run by default, and not the tree that they stand for.
    pub fused: bool,
    /// The subs to list, by name. `__ANON__` stands for every anonymous sub of a Perl program.
    pub subs: Vec<String>,
    /// The Perl packages whose subs are all to be listed.
    pub packages: Vec<String>,
    /// List the main program too. Otherwise it is listed only if no sub is.
    pub main: bool,
    /// For [`Style::Deparse`], the options of B::Deparse, such as `-p`.
    pub deparse_options: Vec<String>,
}

/// Makes a body ready to run, and returns its first op. The error describes a fault in the tree.
pub type Prepare = fn(&'static Body) -> Result<OpRef, String>;

/// What each line says of an op.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    #[default]
    Concise,
    Terse,
    /// Not the ops, but the Perl source that they stand for.
    Deparse,
}

/// How the lines are arranged.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// The tree, with each op above its kids.
    #[default]
    Basic,
    /// The order of execution.
    Exec,
    /// The tree, drawn sideways.
    Tree,
    /// The tree and the order of execution, as a graph for Graphviz.
    Graph,
}

/// The listing of a program that has been compiled from `source`, and has not run.
pub fn render(vm: &mut Machine, main: &Code, source: &[u8], dump: &Dump, prepare: Prepare) -> Flow<Str> {
    if dump.style == Style::Deparse {
        return deparse::program(vm, main, &dump.deparse_options);
    }
    let mut listing = Listing::new(dump, source);
    for section in selection::sections(vm, main, dump)? {
        let body = section.body;
        let start = body.start.get().map_or_else(|| prepare(body), Ok).map_err(|fault| errors::error(vm, fault))?;
        body.start.set(Some(start));
        section.title.into_iter().for_each(|title| listing.section(title));
        listing.body(body.root.get(), start);
    }
    Ok(Str::from_bytes(listing.finish().as_bytes()))
}
