//! Seeing inside a program: listings of its ops, a trace of their running, a profile, and errors that point.
//!
//! A listing is printed from the real tree, after the same preparation that it runs with, in the layouts of
//! perl's B::Concise and B::Terse. Nothing here knows source syntax.

mod graph;
mod line;
mod listing;
mod perl;
pub mod pointing;
pub mod profile;
pub mod ruby;
pub mod trace;
mod values;
mod watch;

use crate::machine::Machine;
use crate::optree::Body;
use crate::runtime::Flow;
use crate::runtime::perl::errors::{self, fail};
use crate::stages;
use crate::value::{Code, Definition, Str};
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
    /// List the fused ops, which run by default, and not the tree that they stand for.
    pub fused: bool,
    /// The subs to list, by name. With none, the main program is listed.
    pub subs: Vec<String>,
}

/// What each line says of an op.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    #[default]
    Concise,
    Terse,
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
pub fn render(vm: &mut Machine, main: &Code, source: &[u8], dump: &Dump) -> Flow<Str> {
    let mut listing = Listing::new(dump, source);
    if dump.subs.is_empty() {
        list(vm, &mut listing, main, dump)?;
    }
    for name in &dump.subs {
        let package = vm.symbols.main.clone();
        let Some(code) = vm.symbols.find_glob(&name.as_str().into(), &package).and_then(|glob| glob.code()) else {
            fail!(vm, "Can't list the sub {name}, which is not defined");
        };
        listing.section(code.label().full_name().to_string());
        list(vm, &mut listing, &code, dump)?;
    }
    Ok(Str::from_bytes(listing.finish().as_bytes()))
}

fn list(vm: &mut Machine, listing: &mut Listing, code: &Code, dump: &Dump) -> Flow<()> {
    let body: Option<&'static Body> = match &*code.definition.borrow() {
        Definition::Compiled { body, .. } => body.get(),
        _ => None,
    };
    let Some(body) = body else { fail!(vm, "Can't list the sub {}, which has no ops", code.label().full_name()) };
    let prepare = if dump.fused { stages::prepare_fused } else { stages::prepare_unfused };
    let start = body.start.get().map_or_else(|| prepare(body), Ok).map_err(|fault| errors::error(vm, fault))?;
    body.start.set(Some(start));
    listing.body(body.root.get(), start);
    Ok(())
}
