//! Wires the stages together: what happens to a body between the front end and the machine.

use crate::dump::watch::Watcher;
use crate::machine::{Builtin, Machine, Stages};
use crate::optree::perl::{late_reads, peephole};
use crate::optree::ruby::{Scope, operands};
use crate::optree::{Body, OpRef, regions, thread, verify};
use crate::runtime::{Flow, Host, Unwind};
use crate::value::{Str, Value};
use crate::{bridge, dump, front, fuse, library, machine, pp};

pub fn stages(fuses: bool, uncaught: fn(&mut dyn Host, Value) -> Unwind) -> Stages {
    let prepare = preparation(fuses);
    let ruby = machine::ruby::Stages {
        install: install_ruby,
        compile: front::ruby::compile,
        prepare: ruby_preparation(fuses),
        link: pp::ruby::link,
        disassemble: |vm, code, source| {
            let dump = dump::Dump { order: dump::Order::Exec, ..Default::default() };
            dump::ruby::render(vm, code, source, &dump, ruby_preparation(dump.fused))
        },
    };
    Stages { compile: front::perl::compile, prepare, load_builtin, is_builtin: library::perl::has, uncaught, ruby }
}

pub fn preparation(fuses: bool) -> dump::Prepare {
    if fuses { prepare_fused } else { prepare_unfused }
}

pub fn ruby_preparation(fuses: bool) -> dump::ruby::Prepare {
    if fuses { prepare_ruby::<true> } else { prepare_ruby::<false> }
}

/// Has every body watched that is prepared from now on.
pub fn watch<W: Watcher>(vm: &mut Machine, fuses: bool) {
    vm.stages.prepare = match fuses {
        true => |body| prepare_fused(body).inspect(|_| dump::watch::divert(body, W::step)),
        false => |body| prepare_unfused(body).inspect(|_| dump::watch::divert(body, W::step)),
    };
    vm.stages.ruby.link = |scope, redefined| {
        pp::ruby::link(scope, redefined);
        dump::watch::divert(&scope.body, W::step);
    };
}

fn install_ruby(vm: &mut Machine) {
    library::ruby::install(vm.ruby_state());
    bridge::install_ruby_module(vm);
}

fn prepare_ruby<const FUSES: bool>(scope: &'static Scope) -> Result<(OpRef, u32), String> {
    let body = &scope.body;
    operands::attach(body);
    if FUSES {
        fuse::ruby::fuse(body);
    }
    regions::lay_out(body);
    let start = thread::thread(body).unwrap_or(body.root.get());
    let depth = verify::verify(Some(start)).map_err(|fault| dump::fault_listing(body.root.get(), start, &fault))?;
    Ok((start, depth))
}

/// Makes the tree ready to run as it stands, in perl's shape.
fn prepare_unfused(body: &'static Body) -> Result<OpRef, String> {
    late_reads::mark(body);
    peephole::optimize(body);
    regions::lay_out(body);
    let start = thread::thread(body);
    peephole::padrange::combine(body);
    verified(body, start).inspect(|_| pp::link_unfused(body))
}

/// Under taint checks the tree runs as it was built, where each op does one thing and has all its operands on the stack.
pub fn prepare_with_taint(body: &'static Body) -> Result<OpRef, String> {
    late_reads::mark(body);
    regions::lay_out(body);
    let start = thread::thread(body);
    verified(body, start).inspect(|_| pp::link_with_taint(body))
}

fn prepare_fused(body: &'static Body) -> Result<OpRef, String> {
    late_reads::mark(body);
    fuse::fuse(body);
    regions::lay_out(body);
    fuse::prune_regions(body);
    let start = thread::thread(body);
    verified(body, start).inspect(|_| pp::link(body))
}

fn verified(body: &'static Body, start: Option<OpRef>) -> Result<OpRef, String> {
    let (root, start) = (body.root.get(), start.unwrap_or(body.root.get()));
    verify::verify(Some(start)).map_err(|fault| dump::fault_listing(root, start, &fault))?;
    Ok(start)
}

fn load_builtin(host: &mut dyn Host, file: &Str) -> Flow<Option<Builtin>> {
    let module =
        library::perl::load(host, file)?.map(|module| module.source.map_or(Builtin::Complete, Builtin::Source));
    Ok(module.or_else(|| bridge::load_perl_module(host, file)))
}
