//! The life of a Ruby program: its switches, its run, its `at_exit` handlers and its exit status.

use super::Program;
use crate::dump::pointing;
use crate::front::source::{Source, without_byte_order_mark};
use crate::machine::Machine;
use crate::optree::ruby::Scope;
use crate::runtime::process::{self, Standard, os_text};
use crate::runtime::ruby::{Backtrace, Error, Location, Origin, Outcome, Ruby, Script, characters};
use crate::runtime::sources::{Mark, Sources, Text};
use crate::runtime::{Cause, Flow};
use crate::value::ruby::sym;
use crate::value::{Erased, Str, Value};
use crate::{dump, front, library};

/// Compiles as usual, and keeps the text for the tools that quote it.
pub fn keep_and_compile(ruby: &mut Ruby, script: Script, outer: &[&'static Scope]) -> Flow<Erased> {
    let (name, bytes) = (script.file.clone(), Source::from_file(&script.text).text().to_vec());
    let start = if script.line == 0 { memchr::memchr(b'\n', &bytes).map_or(0, |end| end + 1) } else { 0 };
    match script.origin {
        Origin::Program | Origin::File => ruby.extension::<Sources>().keep_file(name, Text { bytes, start }),
        // Text that claims to be part of a file has no lines of its own.
        Origin::Eval(_) if name.bytes().starts_with(b"(") => {
            ruby.extension::<Sources>().keep_eval(name, Text { bytes, start })
        }
        Origin::Eval(_) | Origin::BuiltIn => {}
    }
    front::ruby::compile(ruby, script, outer)
}

fn text(text: impl AsRef<std::ffi::OsStr>) -> Value {
    characters::utf8(os_text(text).bytes()).into_value()
}

pub fn apply_switches(vm: &mut Machine, program: &Program) -> Flow<()> {
    let ruby = &mut vm.ruby();
    ruby.global("$0").set(text(&program.name));
    ruby.core.support.object().put_field(sym!("@__program_name"), text(&program.name).frozen());
    for (name, items) in [("$*", &program.arguments), ("$:", &program.include)] {
        ruby.send(&ruby.global(name).get(), sym!("push"), &items.iter().map(text).collect::<Vec<_>>())?;
    }
    if program.setup.is_empty() {
        return Ok(());
    }
    let setup =
        Script { text: characters::utf8(&program.setup), file: "<internal>".into(), line: 1, origin: Origin::BuiltIn };
    ruby.host.evaluate(setup, None).map(drop)
}

/// The source, between the prelude, which is line 0, and the postlude.
fn script(program: &Program) -> Script {
    let file = os_text(&program.name);
    if program.prelude.is_empty() && program.postlude.is_empty() {
        return Script { text: Str::from_bytes(&program.source), file, line: 1, origin: Origin::Program };
    }
    let source = without_byte_order_mark(&program.source);
    let lines = source.split_inclusive(|byte| *byte == b'\n').take_while(|line| line.trim_ascii_end() != b"__END__");
    let (code, data) = source.split_at(lines.map(<[u8]>::len).sum());
    let text = Str::from_bytes(&[&program.prelude[..], b"\n", code, b"\n", &program.postlude, data].concat());
    Script { text, file, line: 0, origin: Origin::Program }
}

pub fn compile_and_run(vm: &mut Machine, program: &Program) -> Flow<()> {
    if program.lists_nodes {
        return front::ruby::list_nodes(&mut vm.ruby(), &script(program)).and_then(|listing| print(vm, &listing));
    }
    let code = vm.compile_script(script(program), None)?;
    match &program.dump {
        Some(dump) => {
            let listing = dump::ruby::render(
                vm,
                &code,
                &program.source,
                dump,
                crate::stages::ruby_preparation(crate::stages::Form::listed_by(dump)),
            )?;
            print(vm, &listing)
        }
        None if program.checks_only => print(vm, "Syntax OK\n"),
        None => vm.run_script(&code, None).map(drop),
    }
}

fn print(vm: &mut Machine, text: &str) -> Flow<()> {
    let written = process::with_standard_stream(vm, Standard::Output, |stream| {
        stream.put(text.as_bytes());
        stream.flush_fully()
    });
    written.map_err(|error| vm.ruby().system_error(&error, "<STDOUT>"))
}

/// Runs the handlers, reports an exception that nothing rescued, and returns the exit status.
pub fn finish(vm: &mut Machine, outcome: Flow<()>) -> i32 {
    let ruby = &mut vm.ruby();
    let support = ruby.core.support.into();
    let conclude = |ruby: &mut Ruby, outcome: Flow<()>| {
        let error = outcome.map_or_else(|unwind| unwind.into_exception(), |()| Ok(Value::Undef))?;
        let status = ruby.send(&support, sym!("finish"), std::slice::from_ref(&error))?;
        library::ruby::threads::end_others(ruby)?;
        pointing::write(snippet(ruby, &error));
        ruby.integer(&status)
    };
    let status = conclude(ruby, outcome).and_then(|status| match library::ruby::flush_files(ruby) {
        Ok(()) => Ok(status),
        lost_output => conclude(ruby, lost_output),
    });
    match status.map_err(|unwind| *unwind.0) {
        Ok(status) => status as i32,
        Err(Cause::Exit(status)) => status,
        Err(_) => 1,
    }
}

pub fn settle(vm: &mut Machine) {
    // The next write to a file that has failed meets the failure again.
    _ = vm.ruby_side.state.is_some().then(|| library::ruby::flush_files(&mut vm.ruby()));
}

/// The source of an exception, if that is asked for and known. The compiler has marked its own errors.
pub fn snippet(ruby: &mut Ruby, exception: &Value) -> Option<String> {
    if !ruby.is_a(exception, ruby.error_class(Error::Syntax)) {
        if ruby.exit_status_in(exception).is_some() {
            return None;
        }
        let Backtrace(locations) = exception.payload()?;
        let Location { file, line, span, .. } = locations.borrow().first()?.clone();
        ruby.extension::<Sources>().mark(Mark { file, line, span, is_from_compiler: false, advice: None });
    }
    pointing::snippet(ruby.host.perl(), None)
}
