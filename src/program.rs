//! The life of a Perl program: compiling it, running its phases in order, and finding its exit status.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use crate::machine::{FrameKind, Machine};
use crate::optree::{CompileRequest, SourceKind};
use crate::runtime::perl::phases::{ChecksOnly, Phase};
use crate::runtime::perl::{convert, destruction, io, scalars};
use crate::runtime::{Cause, Flow, Host, Pragmas, Unwind, Want};
use crate::value::{Code, Str, Value};

/// A program to run, and how to run it.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Program {
    /// What messages and `$0` call it.
    pub name: OsString,
    /// The source, as it was saved.
    pub source: Vec<u8>,
    /// `@ARGV`
    pub arguments: Vec<OsString>,
    /// Compile it, and do not run it.
    pub checks_only: bool,
    /// Run the op tree as it stands, without fusing it.
    pub unfused: bool,
}

fn os_text(text: &std::ffi::OsStr) -> Str {
    Str::from_bytes(text.as_bytes())
}

impl Program {
    /// Runs the program to its end, with this process's standard streams, and returns its exit status.
    pub fn run(&self) -> i32 {
        let mut vm = Machine::new(crate::stages::stages(!self.unfused, report));
        self.set_up(&mut vm);
        let outcome = self.compile_and_run(&mut vm);
        let status = self.finish(&mut vm, outcome);
        // The process is about to end, and freeing everything first would only take time.
        std::mem::forget(vm);
        status
    }

    fn set_up(&self, vm: &mut Machine) {
        crate::library::perl::install(vm);
        vm.extension::<ChecksOnly>().0 = self.checks_only;
        vm.symbols.global("0").scalar().replace(os_text(&self.name).into());
        vm.symbols
            .global("ARGV")
            .array()
            .elements_mut()
            .extend(self.arguments.iter().map(|argument| os_text(argument).into()));
        let folders = crate::runtime::perl::search_path::installed_folders();
        vm.globals.include.array().elements_mut().extend(folders.into_iter().map(Value::from));
        let environment = vm.symbols.global("ENV").hash();
        std::env::vars_os()
            .for_each(|(name, value)| environment.table_mut().insert(&os_text(&name), os_text(&value).into()));
    }

    fn compile_and_run(&self, vm: &mut Machine) -> Flow<()> {
        let pragmas = Pragmas::new(os_text(&self.name), vm.symbols.main.clone());
        let request =
            CompileRequest { kind: SourceKind::Program, text: Str::from_bytes(&self.source), pragmas, visible: &[] };
        let main = (vm.stages.compile)(vm, request)?;
        run_phase(vm, Phase::Check, |vm| vm.phases.check.pop())?;
        if self.checks_only {
            return io::write_error(vm, &format!("{} syntax OK\n", os_text(&self.name)).into());
        }
        run_phase(vm, Phase::Init, |vm| (!vm.phases.init.is_empty()).then(|| vm.phases.init.remove(0)))?;
        vm.phases.current = Phase::Run;
        vm.run_frame(&main, 0, Want::Void, FrameKind::Program)?;
        vm.abandon_frame()
    }

    /// Runs `END` blocks and destructors, either of which may change the status.
    fn finish(&self, vm: &mut Machine, outcome: Flow<()>) -> i32 {
        let status = vm.globals.status.scalar();
        let code = outcome.err().map_or(0, |unwind| exit_status(vm, unwind));
        _ = scalars::set(vm, &status, code.into());
        while !self.checks_only
            && let Err(unwind) = run_phase(vm, Phase::End, |vm| vm.phases.end.pop())
        {
            let code = exit_status(vm, unwind);
            _ = scalars::set(vm, &status, code.into());
        }
        let mut code = scalars::get(vm, &status).map_or(0, |status| convert::plain_number(&status).clamped() as i32);
        vm.phases.current = Phase::Destruct;
        if let Err(unwind) = destruction::drain(vm, 0).and_then(|()| destruction::destroy_all(vm)) {
            code = exit_status(vm, unwind);
        }
        io::flush_all(vm);
        code
    }
}

fn run_phase(vm: &mut Machine, phase: Phase, next_block: fn(&mut Machine) -> Option<Code>) -> Flow<()> {
    vm.phases.current = phase;
    while let Some(block) = next_block(vm) {
        vm.call(&block, &[], Want::Void)?;
    }
    Ok(())
}

fn exit_status(vm: &mut Machine, unwind: Unwind) -> i32 {
    match *unwind.0 {
        Cause::Exit(status) => status,
        Cause::Exception(exception) => {
            let exit = report(vm, exception);
            exit_status(vm, exit)
        }
        Cause::Jump(_) => 255,
    }
}

/// Prints an exception that nothing caught. The exit status is `$!`, or else that of the last child, or 255.
fn report(host: &mut dyn Host, exception: Value) -> Unwind {
    let child = convert::plain_number(&scalars::fetch_quietly(&host.globals.status.scalar().raw()).into()).clamped()
        as i32
        >> 8;
    let status = [host.errno, child].into_iter().find(|status| status & 255 != 0).unwrap_or(255);
    let message = convert::text(host, &exception).unwrap_or_else(|_| convert::plain_text(&exception));
    // There is nowhere to report a failure to write this.
    _ = io::write_error(host, &message);
    Cause::Exit(status).into()
}
