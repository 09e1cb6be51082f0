//! The C half of `Opcode`, and so of `Safe`. Sets of ops are in Perl. This puts a mask in force, and swaps `main::`.

use super::interface::*;
use crate::optree::perl::mask::{self, Mask};
use crate::value::{Class, Package};

pub const XS: Entry = xs_module("Opcode", SUBS).serving("1.43", "1.57").with_source(include_str!("Opcode.pm"));

static SUBS: &[Native] = subs![
    add_to_mask as "_add_to_mask",
    masked as "_masked",
    prepare_root as "_safe_pkg_prep",
    call_within as "_call_within",
];

#[derive(Default)]
struct Compartments {
    /// A stash points to its package weakly, so this keeps the roots alive.
    roots: Vec<Class>,
    depth: usize,
}

/// A built-in module is not made of ops, so no mask restrains it. In a compartment, only those load that reach nothing
/// outside it.
pub fn check_loadable(host: &mut dyn Host, module: &str) -> Flow<()> {
    const HARMLESS: &str = "strict warnings warnings::register feature utf8 integer bytes constant vars subs \
     parent base overload overloading mro if Carp Exporter List::Util Scalar::Util";
    if mask::is_in_force()
        && host.extension::<Compartments>().depth > 0
        && !HARMLESS.split(' ').any(|name| name == module)
    {
        fail!(host, "Can't load the built-in module {module} in a Safe compartment");
    }
    Ok(())
}

/// The mask in force, and the ops whose names and descriptions are in `more`.
fn widened(more: &Hash) -> Mask {
    let describe = |description| convert::plain_text(&scalars::fetch_quietly(description).into()).to_string();
    let mut mask = mask::current().unwrap_or_default();
    mask.extend(more.table().iter().map(|(name, description)| (name.to_string(), describe(description))));
    mask
}

fn add_to_mask(_: &mut dyn Host, more: Hash) -> Flow<()> {
    mask::replace(Some(widened(&more)));
    Ok(())
}

fn masked(_: &mut dyn Host) -> Flow<Vec<Value>> {
    Ok(mask::current().unwrap_or_default().into_keys().map(Value::from).collect())
}

/// Makes a package call itself `main`.
fn prepare_root(host: &mut dyn Host, root: Str) -> Flow<()> {
    let class = host.symbols.class(&root);
    if class.name != *"main" {
        let renamed = Package::new("main".into(), class.stash.clone(), &host.symbols.epoch);
        let roots = &mut host.extension::<Compartments>().roots;
        roots.retain(|root| !root.stash.table().is_empty());
        roots.push(renamed);
        host.symbols.epoch.advance();
    }
    Ok(())
}

/// Calls `code` with `root` as the top of the symbol table. An exception is left in `$@`.
fn call_within(host: &mut dyn Host, root: Str, more: Hash, code: Code, want: Want) -> Flow<Vec<Value>> {
    prepare_root(host, root.clone())?;
    let (root, loaded) = (host.symbols.class(&root), host.symbols.global("INC").hash());
    for (name, hash) in [("main::", root.stash.clone()), ("INC", loaded)] {
        host.symbols.entry(&root, &name.into()).slots().hash.replace(Some(hash));
    }
    // The first mention of a name in `main::` is what ties it to the process, so these are mentioned beforehand.
    ["ENV", "SIG", "ARGV", "STDIN", "STDOUT", "STDERR"]
        .into_iter()
        .for_each(|name| drop(host.symbols.entry(&root, &name.into())));
    let (outer_mask, end_blocks) = (mask::replace(Some(widened(&more))), host.phases.end.len());
    let outer_main = std::mem::replace(&mut host.symbols.main, root);
    host.symbols.epoch.advance();
    host.extension::<Compartments>().depth += 1;

    let outcome = host.call(&code, &[], want);

    host.extension::<Compartments>().depth -= 1;
    host.symbols.main = outer_main;
    host.symbols.epoch.advance();
    host.phases.end.truncate(end_blocks);
    mask::replace(outer_mask);
    outcome.or_else(|unwind| {
        let error = host.globals.error.scalar();
        scalars::set(host, &error, unwind.into_exception()?).map(|()| Vec::new())
    })
}
