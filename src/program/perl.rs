//! The life of a Perl program: compiling it, running its phases in order, and finding its exit status.

use super::Program;
use crate::dump::{self, pointing};
use crate::front::{self, source::Source, source::without_byte_order_mark};
use crate::machine::{FrameKind, Machine};
use crate::optree::{CompileHost, CompileRequest, SourceKind};
use crate::runtime::perl::declarations::Declarations;
use crate::runtime::perl::global_destruction;
use crate::runtime::perl::io::Content;
use crate::runtime::perl::io::layers::{self, Unicode};
use crate::runtime::perl::io::{self, Handle, output};
use crate::runtime::perl::phases::{ChecksOnly, Phase};
use crate::runtime::perl::system::title::ProgramName;
use crate::runtime::perl::system::{is_utf8_locale, os_text};
use crate::runtime::perl::{convert, destruction, scalars, search_path};
use crate::runtime::perl::{debugger, hashes, taint};
use crate::runtime::sources::{Sources, Text};
use crate::runtime::{Cause, Flow, Host, Pragmas, Unwind, Want};
use crate::value::{Code, Str, Value, utf8};

pub fn settle(vm: &mut Machine) {
    // An error in a destructor is only a warning, and an exit from one has no program left to end.
    _ = destruction::drain(vm, 0);
    io::flush_output(vm);
}

/// Compiles as usual, and keeps the text for the tools that quote it.
pub fn keep_and_compile(host: &mut dyn CompileHost, request: CompileRequest) -> Flow<Code> {
    let (name, sources) = (request.pragmas.file.clone(), host.extension::<Sources>());
    if request.kind == SourceKind::Eval {
        let (name, start) = name_given_in(request.text.bytes()).unwrap_or((name, 0));
        sources.keep_eval(name, Text { bytes: request.text.bytes().to_vec(), start });
    } else {
        let bytes = Source::from_file(&request.text).text().to_vec();
        let prelude_lines = if bytes.starts_with(PRELUDE_START) { 2 } else { 0 };
        let start = bytes.split_inclusive(|byte| *byte == b'\n').take(prelude_lines).map(<[u8]>::len).sum();
        sources.keep_file(name, Text { bytes, start });
    }
    front::perl::compile(host, request)
}

/// The name after an opening `#line 1`, and where the next line starts.
fn name_given_in(text: &[u8]) -> Option<(Str, usize)> {
    let line = text.split_inclusive(|byte| *byte == b'\n').next()?;
    Some((Str::from_bytes(line.strip_prefix(b"#line 1 \"")?.strip_suffix(b"\"\n")?), line.len()))
}

pub fn set_up(vm: &mut Machine, program: &Program) {
    crate::library::perl::install(vm);
    vm.extension::<ChecksOnly>().0 = program.only_compiles();
    vm.globals.forced_warnings.0 = program.forced_warnings;
    vm.symbols.global("\x03").scalar().replace(i32::from(program.only_compiles()).into());
    *vm.extension() = ProgramName(os_text(&program.name).into());
    // `$^T` is the time at which it is first mentioned.
    vm.symbols.global("\x14");
    let folders = program.include.iter().map(os_text).chain(search_path::installed_folders());
    vm.globals.include.array().elements_mut().extend(folders.map(Value::from));
    vm.symbols.global("ENV");
    if let Some(list) = std::env::var_os("PERLIO") {
        vm.io.base_layers = layers::parse(vm, &os_text(list)).ok().flatten().unwrap_or_default();
    }
    let unicode = set_up_unicode(vm, Unicode::from_bits_retain(program.unicode));
    let arguments = program.arguments.iter().map(os_text).map(|mut argument| {
        argument.set_wide(unicode.contains(Unicode::ARGUMENTS) && utf8::is_well_formed(argument.bytes()));
        argument.into()
    });
    vm.symbols.global("ARGV").array().elements_mut().extend(arguments);
    if program.debugs {
        vm.globals.debugger_flags.scalar().replace(debugger::USUAL_REQUESTS.into());
    }
    vm.taint = program.taint;
    if vm.taint.is_some() {
        // None of these is tied yet, so nothing can fail.
        _ = taint_inputs(vm);
    }
}

/// Taints all that whoever started the program has chosen.
fn taint_inputs(vm: &mut Machine) -> Flow<()> {
    vm.symbols.global("ARGV").array().elements_mut().iter_mut().for_each(taint::taint_result);
    taint::taint_result(&mut vm.extension::<ProgramName>().0);
    vm.symbols.global("\x18").scalar().update(taint::taint_result);
    let environment = vm.symbols.global("ENV").hash();
    for [name, value] in hashes::pairs(vm, &environment)?.as_chunks().0 {
        hashes::store(vm, &environment, name, taint::tainted(value.clone()))?;
    }
    Ok(())
}

/// Returns the part of `-C` that applies in this locale.
fn set_up_unicode(vm: &mut Machine, asked: Unicode) -> Unicode {
    let applies = !asked.contains(Unicode::ONLY_IN_UTF8_LOCALE) || is_utf8_locale();
    vm.io.unicode = if applies { asked } else { Unicode::ONLY_IN_UTF8_LOCALE };
    for (name, flag) in [("STDIN", Unicode::STDIN), ("STDOUT", Unicode::STDOUT), ("STDERR", Unicode::STDERR)] {
        let (glob, base_layers) = (vm.symbols.global(name), vm.io.base_layers.clone());
        let handle = vm.io.handle(glob);
        _ = layers::apply(vm, &handle, base_layers);
        if vm.io.unicode.contains(flag) {
            layers::carry(&handle, Content::Characters);
        }
    }
    vm.io.unicode
}

const PRELUDE_START: &[u8] = b"#line 0\n";

/// The source, between the setup and the prelude, and the postlude.
fn whole_text(program: &Program) -> Str {
    if program.setup.is_empty() && program.prelude.is_empty() && program.postlude.is_empty() {
        return Str::from_bytes(&program.source);
    }
    let source = without_byte_order_mark(&program.source);
    let is_code = |line: &&[u8]| !line.starts_with(b"__END__") && !line.starts_with(b"__DATA__");
    let lines = source.split_inclusive(|byte| *byte == b'\n').take_while(is_code);
    let (code, data) = source.split_at(lines.map(<[u8]>::len).sum());
    let last_command = code.split(|byte| *byte == b'\n').rfind(|line| matches!(line, [b'=', b'a'..=b'z', ..]));
    let ending: &[u8] = match last_command {
        _ if program.postlude.is_empty() => b"",
        Some(command) if !command.starts_with(b"=cut") => b"\n=cut\n",
        _ if code.ends_with(b"\n") => b"",
        _ => b"\n",
    };
    Str::from_bytes(
        &[PRELUDE_START, &program.setup, &program.prelude[..], b"\n", code, ending, &program.postlude, data].concat(),
    )
}

pub fn compile_and_run(vm: &mut Machine, program: &Program) -> Flow<()> {
    let pragmas = Pragmas::new(os_text(&program.name), vm.symbols.main.clone());
    let request = CompileRequest { kind: SourceKind::Program, text: whole_text(program), pragmas, visible: &[] };
    vm.extension::<Declarations>().0 = program.dump.as_ref().map(|_| Vec::new());
    debugger::retain_file(vm, &os_text(&program.name), &Str::from_bytes(&program.source));
    let main = (vm.stages.compile)(vm, request).map_err(|unwind| suggest_ruby(unwind, &program.source))?;
    run_phase(vm, Phase::Check, |vm| vm.phases.check.pop())?;
    if let Some(dump) = &program.dump {
        let listing = dump::render(vm, &main, &program.source, dump, vm.stages.prepare)?;
        let handle = Handle::selected(vm);
        layers::carry(&handle, Content::Bytes);
        output::write_text(vm, &handle, &listing)?;
        io::flush_all(vm);
    }
    if program.only_compiles() {
        return io::write_error(vm, &format!("{} syntax OK\n", os_text(&program.name)).into());
    }
    debugger::announce_file(vm, &os_text(&program.name))?;
    debugger::start_stepping(vm)?;
    run_phase(vm, Phase::Init, |vm| (!vm.phases.init.is_empty()).then(|| vm.phases.init.remove(0)))?;
    vm.phases.current = Phase::Run;
    vm.run_frame(&main, 0, Want::Void, FrameKind::Program)?;
    vm.abandon_frame()
}

/// Adds to a syntax error, if the source is plainly Ruby. Much Perl parses as Ruby, so its words must agree.
fn suggest_ruby(mut unwind: Unwind, source: &[u8]) -> Unwind {
    let has_any = |words: &str| {
        let mut found = source.split(|byte| !byte.is_ascii_alphanumeric() && !b"_$@".contains(byte));
        found.any(|word| words.split(' ').any(|sign| sign.as_bytes() == word))
    };
    if let Cause::Exception(Value::Str(message)) = &mut *unwind.0
        && has_any("puts p pp def end nil times it _1 new select inject require_relative")
        && !has_any("my our sub use package")
        && front::ruby::accepts(source)
    {
        message.push_str("This looks like Ruby: run it with --ruby, or give it a name that ends in .rb.\n");
    }
    unwind
}

/// Runs `END` blocks and destructors and closes files, any of which may change the status.
pub fn finish(vm: &mut Machine, program: &Program, outcome: Flow<()>) -> i32 {
    let status = vm.globals.status.scalar();
    let code = outcome.err().map_or(0, |unwind| exit_status(vm, unwind));
    _ = scalars::set(vm, &status, code.into());
    // These are left only if compiling was cut short.
    while let Err(unwind) = run_phase(vm, Phase::Check, |vm| vm.phases.check.pop()) {
        exit_status(vm, unwind);
    }
    while !program.only_compiles()
        && let Err(unwind) = run_phase(vm, Phase::End, |vm| vm.phases.end.pop())
    {
        let code = exit_status(vm, unwind);
        _ = scalars::set(vm, &status, code.into());
    }
    let mut code = scalars::get(vm, &status).map_or(0, |status| convert::plain_number(&status).clamped() as i32);
    code = io::pop_driven_layers(vm).map_or_else(|unwind| exit_status(vm, unwind), |()| code);
    code = io::flush_standard_output(vm, code);
    vm.phases.current = Phase::Destruct;
    if let Err(unwind) = destruction::drain(vm, 0).and_then(|()| global_destruction::destroy_all(vm)) {
        code = exit_status(vm, unwind);
    }
    io::shut_down(vm, code).map_or_else(|unwind| exit_status(vm, unwind), |()| code)
}

fn run_phase(vm: &mut Machine, phase: Phase, next_block: fn(&mut Machine) -> Option<Code>) -> Flow<()> {
    vm.phases.current = phase;
    while let Some(block) = next_block(vm) {
        crate::runtime::perl::phases::run_queued(vm, &block)?;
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
        Cause::Jump(_) | Cause::Escape(..) => 255,
    }
}

/// Prints an exception that nothing caught. The exit status is `$!`, or else that of the last child, or 255.
pub fn report(host: &mut dyn Host, exception: Value) -> Unwind {
    let child = convert::plain_number(&scalars::fetch_quietly(&host.globals.status.scalar().raw()).into()).clamped()
        as i32
        >> 8;
    let status = [host.errno, child].into_iter().find(|status| status & 255 != 0).unwrap_or(255);
    let message = convert::text(host, &exception).unwrap_or_else(|_| convert::plain_text(&exception));
    // There is nowhere to report a failure to write this.
    _ = io::write_error(host, &message);
    pointing::write(snippet(host, &message.to_string()));
    Cause::Exit(status).into()
}

/// The source of an error, if that is asked for and known.
pub fn snippet(host: &mut dyn Host, message: &str) -> Option<String> {
    pointing::snippet(host, place_in(message))
}

/// The first ` at FILE line N` of a message.
pub fn place_in(message: &str) -> Option<(&str, u32)> {
    message.match_indices(" line ").find_map(|(at, word)| {
        let digits = message[at + word.len()..].split(|next: char| !next.is_ascii_digit()).next()?;
        Some((message[..at].rsplit_once(" at ")?.1, digits.parse().ok()?))
    })
}
