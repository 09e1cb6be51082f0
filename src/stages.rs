//! Wires the stages together: what happens to a body between the front end and the machine.

use crate::dump::watch::Watcher;
use crate::machine::{Builtin, Machine, Stages};
use crate::optree::perl::{late_reads, peephole};
use crate::optree::ruby::Scope;
use crate::optree::{Body, OpCode, OpRef, regions, thread, verify};
use crate::runtime::{Flow, Host, Unwind};
use crate::value::{Str, Value};
use crate::{bridge, dump, front, library, lower, machine, pp};

/// What a body runs as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Tree,
    Lowered,
}

impl Form {
    pub fn listed_by(dump: &dump::Dump) -> Form {
        if dump.fused { Form::Lowered } else { Form::Tree }
    }
}

pub fn stages(form: Form, uncaught: fn(&mut dyn Host, Value) -> Unwind) -> Stages {
    let ruby = machine::ruby::Stages {
        install: install_ruby,
        compile: front::ruby::compile,
        compile_method: front::ruby::compile_method,
        prepare: ruby_preparation(form),
        link: link_ruby,
        disassemble: |vm, code, source| {
            let dump = dump::Dump { order: dump::Order::Exec, ..Default::default() };
            dump::ruby::render(vm, code, source, &dump, ruby_preparation(Form::Tree))
        },
    };
    Stages {
        compile: front::perl::compile,
        prepare: preparation(form),
        load_builtin,
        is_builtin: library::perl::has,
        uncaught,
        ruby,
        enter_native: |_, op| op.next.get(),
        sample: Machine::execute,
    }
}

/// Lets hot code be compiled to machine code.
#[cfg(feature = "jit")]
pub fn add_native_tier(vm: &mut Machine, settings: &machine::Jit) {
    use crate::jit;
    (vm.stages.enter_native, vm.stages.sample) = (jit::enter, jit::sample);
    vm.stages.ruby.link = |scope, redefined| {
        jit::discard_code(&scope.body);
        link_ruby(scope, redefined);
    };
    jit::switch_on(vm, settings.clone());
}

pub fn preparation(form: Form) -> dump::Prepare {
    match form {
        Form::Tree => prepare_tree,
        Form::Lowered => prepare_lowered,
    }
}

pub fn ruby_preparation(form: Form) -> dump::ruby::Prepare {
    match form {
        Form::Tree => |scope| {
            regions::lay_out(&scope.body);
            finish_ruby(scope, thread::thread(&scope.body))
        },
        Form::Lowered => |scope| finish_ruby(scope, lower::ruby::lower(scope)),
    }
}

/// Has every body watched that is prepared from now on.
pub fn watch<W: Watcher>(vm: &mut Machine, form: Form) {
    vm.stages.prepare = match form {
        Form::Tree => |body| prepare_tree(body).inspect(|_| dump::watch::divert(body, W::step)),
        Form::Lowered => |body| prepare_lowered(body).inspect(|_| dump::watch::divert(body, W::step)),
    };
    vm.stages.ruby.link = |scope, redefined| {
        link_ruby(scope, redefined);
        dump::watch::divert(&scope.body, W::step);
    };
}

fn install_ruby(vm: &mut Machine) {
    library::ruby::install(vm.ruby_state());
    bridge::install_ruby_module(vm);
}

fn finish_ruby(scope: &'static Scope, start: Option<OpRef>) -> Result<(OpRef, u32), String> {
    verified(&scope.body, start).inspect(|_| lower::ruby::finish(scope))
}

fn link_ruby(scope: &'static Scope, redefined: &[OpCode]) {
    lower::ruby::redefine(scope, redefined);
    pp::link(&scope.body);
}

/// Makes the tree ready to run as it stands, in perl's shape.
fn prepare_tree(body: &'static Body) -> Result<OpRef, String> {
    late_reads::mark(body);
    peephole::optimize(body);
    regions::lay_out(body);
    let start = thread::thread(body);
    peephole::padrange::combine(body);
    linked(body, start, pp::link)
}

/// Under taint checks the tree runs as it was built, where each op does one thing and has all its operands on the stack.
pub fn prepare_with_taint(body: &'static Body) -> Result<OpRef, String> {
    late_reads::mark(body);
    regions::lay_out(body);
    linked(body, thread::thread(body), pp::link_with_taint)
}

fn prepare_lowered(body: &'static Body) -> Result<OpRef, String> {
    late_reads::mark(body);
    linked(body, lower::perl::lower(body), pp::link)
}

fn linked(body: &'static Body, start: Option<OpRef>, link: fn(&Body)) -> Result<OpRef, String> {
    let (start, _) = verified(body, start)?;
    link(body);
    Ok(start)
}

/// The first op, and the greatest depth of the stack.
fn verified(body: &'static Body, start: Option<OpRef>) -> Result<(OpRef, u32), String> {
    let (root, start) = (body.root.get(), start.unwrap_or(body.root.get()));
    let depth = verify::verify(Some(start)).map_err(|fault| dump::fault_listing(root, start, &fault))?;
    Ok((start, depth))
}

fn load_builtin(host: &mut dyn Host, file: &Str) -> Flow<Option<Builtin>> {
    let module =
        library::perl::load(host, file)?.map(|module| module.source.map_or(Builtin::Complete, Builtin::Source));
    Ok(module.or_else(|| bridge::load_perl_module(host, file)))
}
