//! A program to run: its source, its arguments, and what the command line can ask for.

pub(crate) mod out_of_memory;
pub(crate) mod perl;
pub(crate) mod ruby;

use crate::runtime::perl::taint::Taint;
use crate::stages::Form;
use std::ffi::OsString;

use crate::Interpreter;
use crate::dump::pointing::Pointing;
use crate::dump::profile::{self, Profile};
use crate::dump::{Dump, trace};
use crate::library::ruby::signals as ruby_signals;
use crate::machine::Machine;
use crate::runtime::interrupt::{self, Interrupter};
use crate::runtime::sources::Sources;
use crate::runtime::{Cause, Flow};

/// The language of a piece of source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Perl,
    Ruby,
}

impl Language {
    /// `perl` or `ruby`.
    pub fn name(self) -> &'static str {
        match self {
            Language::Perl => "perl",
            Language::Ruby => "ruby",
        }
    }
}

/// A program to run, and how to run it.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Program {
    pub language: Language,
    /// What messages and `$0` call it.
    pub name: OsString,
    /// The source, as it was saved.
    pub source: Vec<u8>,
    /// Code to run before the source is compiled, which sets variables and loads modules. Perl's pragmas last.
    pub setup: Vec<u8>,
    /// One line of code to compile before the first. Messages give it no line.
    pub prelude: Vec<u8>,
    /// Code to compile after the last line, and before any `__END__`.
    pub postlude: Vec<u8>,
    /// `@ARGV` or `ARGV`
    pub arguments: Vec<OsString>,
    /// Where to look first for modules and libraries.
    pub include: Vec<OsString>,
    /// Turns every Perl warning on or off, whatever the pragmas say.
    pub forced_warnings: Option<bool>,
    /// What is taken to be UTF-8, as the bits of `${^UNICODE}`.
    pub unicode: u32,
    /// Compile it, and do not run it.
    pub checks_only: bool,
    /// Compile it, and list its ops on standard output.
    pub dump: Option<Dump>,
    /// Parse it, and print its node tree on standard output. Only Ruby has one.
    pub lists_nodes: bool,
    /// Run the op tree as it stands, without fusing it.
    pub unfused: bool,
    /// The native tier. It is off if the ops are not lowered, under `profile`, and without the `jit` feature.
    pub jit: crate::machine::Jit,
    /// Write each op to standard error as it runs: those of these subs, or with none all. It implies `unfused`.
    pub trace: Option<Vec<String>>,
    pub profile: Option<Profile>,
    pub pointing: Pointing,
    /// Check Perl code for the unsafe use of data from outside, as `-T` and `-t` do. It implies `unfused`.
    pub taint: Option<Taint>,
    /// Compile Perl code for a debugger, which the `setup` must load. It implies `unfused`.
    pub debugs: bool,
}

impl Program {
    /// Runs the program to its end, in an interpreter of its own, and returns its exit status.
    pub fn run(&self) -> i32 {
        Interpreter::for_program(self.clone()).run()
    }

    fn form(&self) -> Form {
        let needs_tree = self.unfused || self.debugs || self.taint.is_some() || self.trace.is_some();
        if needs_tree { Form::Tree } else { self.dump.as_ref().map_or(Form::Lowered, Form::listed_by) }
    }

    /// Whether it is to be checked or listed, and not run.
    pub fn only_compiles(&self) -> bool {
        self.checks_only || self.dump.is_some() || self.lists_nodes
    }
}

/// A machine on which nothing has run yet.
pub(crate) fn machine_for(program: &Program) -> Machine {
    let mut vm = Machine::new(crate::stages::stages(program.form(), perl::report));
    perl::set_up(&mut vm, program);
    *vm.extension() = program.pointing;
    if program.pointing.applies() || program.trace.is_some() || program.profile.is_some() {
        vm.extension::<Sources>().are_kept = true;
        vm.stages.compile = perl::keep_and_compile;
        vm.stages.ruby.compile = ruby::keep_and_compile;
    }
    if let Some(subs) = &program.trace {
        trace::start(&mut vm, subs);
        crate::stages::watch::<trace::Trace>(&mut vm, Form::Tree);
    }
    if program.profile.is_some() {
        profile::start(&mut vm);
        crate::stages::watch::<profile::Profiler>(&mut vm, program.form());
    }
    #[cfg(feature = "jit")]
    if program.form() == Form::Lowered
        && program.profile.is_none()
        && program.jit.mode != crate::machine::JitMode::Never
    {
        crate::stages::add_native_tier(&mut vm, &program.jit);
    }
    if program.taint.is_some() && program.dump.is_none() {
        vm.stages.prepare = crate::stages::prepare_with_taint;
    }
    vm
}

pub(crate) fn run(vm: &mut Machine, program: &Program) -> i32 {
    out_of_memory::guarded(vm, program, run_to_end)
}

fn run_to_end(vm: &mut Machine, program: &Program) -> i32 {
    let status = match program.language {
        Language::Perl => {
            let outcome = perl::compile_and_run(vm, program);
            finish(vm, program, outcome)
        }
        Language::Ruby => run_ruby(vm, program),
    };
    program.profile.as_ref().inspect(|profile| profile::report(vm, profile));
    status
}

fn run_ruby(vm: &mut Machine, program: &Program) -> i32 {
    ruby_signals::set_defaults(&mut vm.ruby());
    let outcome = ruby::apply_switches(vm, program).and_then(|()| ruby::compile_and_run(vm, program));
    let fatal_signal = match outcome.as_ref().map_err(|unwind| &*unwind.0) {
        Err(Cause::Exception(exception)) => ruby_signals::signal_in(exception),
        _ => None,
    };
    let status = match outcome {
        // `exit!` skips the handlers of `at_exit`, and the time limit does not.
        Err(_) if vm.extension::<Interrupter>().has_stopped() => ruby::finish(vm, Ok(())).max(interrupt::STATUS),
        outcome => ruby::finish(vm, outcome),
    };
    // Perl code may have run too, and the standard streams are Perl's to close.
    let status = perl::finish(vm, &Program::default(), Err(Cause::Exit(status).into()));
    fatal_signal.inspect(|signal| ruby_signals::die_of(vm, *signal));
    status
}

/// Ends both languages where the main program, if any, was not Ruby. Perl's `END` blocks may still call Ruby.
fn finish(vm: &mut Machine, program: &Program, outcome: Flow<()>) -> i32 {
    let status = perl::finish(vm, program, outcome);
    if vm.ruby_side.state.is_none() {
        return status;
    }
    let ruby_status = ruby::finish(vm, Ok(()));
    perl::finish(vm, program, Err(Cause::Exit(if status == 0 { ruby_status } else { status }).into()))
}

/// After code that was not a whole program: destroys what it has released, and writes out what it has printed.
pub(crate) fn settle(vm: &mut Machine) {
    perl::settle(vm);
    ruby::settle(vm);
}

/// Ends an interpreter that has run no whole program.
pub(crate) fn end(vm: &mut Machine) {
    finish(vm, &Program::default(), Ok(()));
}
