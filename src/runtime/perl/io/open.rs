//! Every form of `open`, and the other ways to get an open handle.

use crate::runtime::perl::taint;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::rc::Rc;

use nix::fcntl::OFlag;

use super::channel::Standard;
use super::layers::callback::{CallbackLayer, LayerSpec};
use super::layers::{self, Change, Layer};
use super::{Channel, Content, Direction, Handle, Mode};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::system::commands::{self, CommandLine};
use crate::runtime::perl::system::errno::OrErrno;
use crate::runtime::perl::system::{self, calls, processes};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, deref, scalars, signals};
use crate::runtime::stream::{Buffering, Descriptor, Device, Memory};
use crate::runtime::{Flow, Hints, Host};
use crate::value::{Glob, Marks, Scalar, Str, Value};

enum Target {
    Path(Str),
    /// `undef`: a file with no name.
    Temporary,
    Variable(Scalar),
    /// `>&`: a new descriptor for the same file.
    Duplicate(Value),
    /// `>&=`: the same descriptor.
    Alias(Value),
    Command(CommandLine),
    /// `-|` or `|-` with no command.
    Fork,
}

struct Request {
    mode: Mode,
    target: Target,
    layers: Option<Str>,
    /// The reference that was given for a name, which a layer that opens the file gets as it is.
    reference: Option<Value>,
}

pub fn open(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if !arguments[0].is_defined() {
        fail!(host, "Can't use an undefined value as filehandle reference");
    }
    let handle = Handle::of(host, &arguments[0])?;
    if let Some(result) = handle.delegate(host, "OPEN", &arguments[1..])? {
        return Ok(result);
    }
    let first = convert::text(host, arguments.get(1).unwrap_or(&Value::Alias(handle.glob.scalar())))?;
    match arguments.get(2..) {
        _ if handle.directory.borrow().is_some() => {
            fail!(host, "Cannot open {} as a filehandle: it is already open as a dirhandle", handle.glob.name)
        }
        None | Some([]) => open_by_text(host, &handle, &first),
        Some(operands) => {
            let request = parse_mode(host, &first, operands)?;
            carry_out(host, &handle, request)
        }
    }
}

/// `open` with two arguments, where one string holds both the mode and the name.
pub(super) fn open_by_text(host: &mut dyn Host, handle: &Handle, text: &Str) -> Flow<Value> {
    let part = |bytes: &[u8]| Str::from_bytes(bytes.trim_ascii());
    let piped = |command: &[u8]| match part(command) {
        command if command == *"-" => Target::Fork,
        command => Target::Command(CommandLine::Shell(command)),
    };
    let (whole, text) = (text, text.bytes().trim_ascii());
    let (mode, target) = match (text, Mode::split(text)) {
        ([b'|', command @ .., b'|'], _) => {
            warnings::warn(host, Category::Pipe, "Can't open bidirectional pipe")?;
            (Mode::Write, piped(command))
        }
        ([b'|', command @ ..], _) => (Mode::Write, piped(command)),
        ([command @ .., b'|'], None) => (Mode::Read, piped(command)),
        (_, Some((mode, b"&="))) => (mode, Target::Alias((-1).into())),
        (_, Some((mode, [b'&', b'=', other @ ..]))) => (mode, Target::Alias(part(other).into())),
        (_, Some((mode, [b'&', other @ ..]))) => (mode, Target::Duplicate(part(other).into())),
        (_, split) => match split.map_or((Mode::Read, part(text)), |(mode, name)| (mode, part(name))) {
            (mode, name) if name == *"-" => {
                handle.close_implicitly();
                let which = if mode.reads() { Standard::Input } else { Standard::Output };
                handle.channel.borrow_standard(&host.io.standard_channels, which);
                return Ok(1.into());
            }
            (mode, name) => (mode, Target::Path(name)),
        },
    };
    let reads_file = mode == Mode::Read && matches!(target, Target::Path(_));
    let outcome = carry_out(host, handle, Request { mode, target, layers: None, reference: None })?;
    if reads_file && !outcome.is_defined() {
        system::warn_of_newline(host, whole, "open")?;
    }
    Ok(outcome)
}

pub(super) fn open_path(host: &mut dyn Host, handle: &Handle, mode: Mode, path: &Str) -> Flow<Value> {
    carry_out(host, handle, Request { mode, target: Target::Path(path.clone()), layers: None, reference: None })
}

/// `open` with three arguments or more.
fn parse_mode(host: &mut dyn Host, spelling: &Str, operands: &[Value]) -> Flow<Request> {
    let text = spelling.bytes().trim_ascii();
    let mut command = || match operands {
        [Value::Str(dash)] if *dash == *"-" => Ok(Target::Fork),
        _ => CommandLine::of(host, None, operands).map(Target::Command),
    };
    let (mode, target, rest) = match (text, Mode::split(text), operands) {
        ([b'-', b'|', rest @ ..], ..) => (Mode::Read, command()?, rest),
        ([b'|', b'-', rest @ ..], ..) => (Mode::Write, command()?, rest),
        (_, Some((mode, [b'&', b'=', rest @ ..])), [other]) => (mode, Target::Alias(other.clone()), rest),
        (_, Some((mode, [b'&', rest @ ..])), [other]) => (mode, Target::Duplicate(other.clone()), rest),
        (_, Some((mode, rest)), [Value::Undef]) if mode.reads() && mode.writes() => (mode, Target::Temporary, rest),
        (_, Some((mode, rest)), [Value::ScalarRef(cell)]) if !cell.header().is_blessed() => {
            (mode, Target::Variable(cell.clone()), rest)
        }
        (_, Some((mode, rest)), [name]) => (mode, Target::Path(convert::text(host, name)?), rest),
        (_, Some(_), _) => fail!(host, "More than one argument to open(,':perlio')"),
        _ => fail!(host, "Unknown open() mode '{spelling}'"),
    };
    let reference = operands.first().filter(|operand| operand.is_reference()).cloned();
    match rest.trim_ascii() {
        [] => Ok(Request { mode, target, layers: None, reference }),
        // The colon before the first layer may be left out.
        layers if !layers::starts_list(layers) => {
            // This warns of what is wrong with it as a list.
            layers::parse(host, &Str::from_bytes(layers))?;
            fail!(host, "Unknown open() mode '{spelling}'")
        }
        layers => Ok(Request { mode, target, layers: Some(Str::from_bytes(layers)), reference }),
    }
}

/// Tainted data may name a file to read, and nothing else.
fn check_taint(host: &mut dyn Host, mode: Mode, target: &Target) -> Flow<()> {
    match target {
        Target::Command(_) => taint::check_environment(host).and_then(|()| taint::check(host, "piped open")),
        Target::Fork => taint::check(host, "piped open"),
        Target::Variable(_) => Ok(()),
        _ if mode.writes() => taint::check(host, "open"),
        _ => Ok(()),
    }
}

fn carry_out(
    host: &mut dyn Host,
    handle: &Handle,
    Request { mode, target, layers, reference }: Request,
) -> Flow<Value> {
    check_taint(host, mode, &target)?;
    let inherits_layers = matches!(target, Target::Duplicate(_) | Target::Alias(_));
    let Some(mut changes) = layers.as_ref().map_or(Ok(Some(Vec::new())), |layers| layers::parse(host, layers))? else {
        return Ok(Value::Undef);
    };
    if let Some(callback_layer) = CallbackLayer::of(handle)
        && !handle.is_standard()
    {
        callback_layer.close(host, handle)?;
    }
    if let Target::Variable(variable) = &target
        && variable.magic().is_some()
    {
        let subject = Value::ScalarRef(variable.clone());
        changes.insert(0, Change::Drive(LayerSpec { name: "scalar", label: None, subject }));
    }
    // A layer may refuse, and the file must then be left as it is.
    let Some(mut changes) = layers::make_drivers(host, mode, changes)? else { return Ok(Value::Undef) };
    if let Target::Path(_) | Target::Variable(_) = target
        && let Some(callback_layer) = take_opening_layer(host, &mut changes)?
    {
        let path = if let Target::Path(path) = target { Some(path) } else { None };
        return open_by_layer(host, handle, &callback_layer, reference.unwrap_or_else(|| path.into()), changes);
    }
    if let Target::Duplicate(other) | Target::Alias(other) = &target {
        changes.splice(..0, layers_of(host, other)?);
    }
    let standard = prepare_to_reopen(handle);
    let opened = match target {
        Target::Path(path) => open_file(host, &path, mode)?,
        Target::Temporary => temporary_file(host, mode).or_errno(host).map(|file| on_file(file, mode)),
        Target::Variable(variable) => open_variable(host, variable, mode)?,
        Target::Duplicate(other) => {
            reopen(host, &other, mode, |shared| system::checked(calls::dup(shared.number())).map(Descriptor::adopt))?
        }
        Target::Alias(other) => {
            let mut alias = reopen(host, &other, mode, |shared| Ok(shared.clone()))?;
            if let (Some(alias), Some(_), Some(other)) = (&mut alias, &standard, Handle::if_given(host, &other)?) {
                // The pipe now stays open until the standard handle closes, so that is when to wait.
                alias.child = other.channel.borrow_mut().as_mut().and_then(|original| original.child.take());
            }
            alias
        }
        Target::Command(command) => commands::open_pipe(host, &command, mode)?,
        Target::Fork => match system::claim_process(host, "fork").map(|()| processes::fork_with_pipe(host, mode))? {
            Some(None) => return Ok(0.into()),
            parent => parent.flatten(),
        },
    };
    let Some(channel) = opened else { return Ok(Value::Undef) };
    let (child, is_plain_file) = (channel.child, channel.stream.buffering == Buffering::Block);
    match attach(host, handle, channel, standard) {
        None => return Ok(Value::Undef),
        Some(Attached::Redirected) => {}
        Some(Attached::Anew) if layers.is_none() && !inherits_layers => layers::apply_defaults(host, handle, mode)?,
        Some(Attached::Anew) => {
            if !layers::apply(host, handle, changes)? {
                handle.close_implicitly();
                return Ok(Value::Undef);
            }
        }
    }
    if is_plain_file {
        // Left by asking whether it is a terminal. Programs see it as the exit status of a later `die`.
        host.errno = libc::ENOTTY;
    }
    Ok(if inherits_layers { 1 } else { child.unwrap_or(1) }.into())
}

/// The layer that opens the file itself, if one does. Those below it in `changes` are then of no use.
fn take_opening_layer(host: &mut dyn Host, changes: &mut Vec<Change>) -> Flow<Option<Rc<CallbackLayer>>> {
    for index in (0..changes.len()).rev() {
        if let Change::Push(Layer::Callback(callback_layer)) = changes[index].clone()
            && callback_layer.agrees(host, "can_open", &[])?
        {
            changes.drain(..=index);
            return Ok(Some(callback_layer));
        }
    }
    Ok(None)
}

fn open_by_layer(
    host: &mut dyn Host,
    handle: &Handle,
    callback_layer: &Rc<CallbackLayer>,
    name: Value,
    above: Vec<Change>,
) -> Flow<Value> {
    handle.mark_closed();
    handle.close_implicitly();
    if !callback_layer.agrees(host, "open", &[name])? {
        return Ok(Value::Undef);
    }
    callback_layer.push(host, handle)?;
    Ok(layers::apply(host, handle, above)?.then_some(1).into())
}

/// What gives a duplicate the layers of the handle that `other` stands for.
fn layers_of(host: &mut dyn Host, other: &Value) -> Flow<Vec<Change>> {
    if !other.is_defined() || convert::looks_like_number(other) {
        return Ok(Vec::new());
    }
    let Some(slot) = deref::glob_or_name(host, other)?.io() else { return Ok(Vec::new()) };
    let channel = slot.get::<super::FileState>().map(|file| file.channel.borrow());
    Ok(channel.and_then(|channel| channel.as_ref().map(layers::changes_to_copy)).unwrap_or_default())
}

/// Closes the handle, unless it is on a standard descriptor: that stays open, to be redirected.
fn prepare_to_reopen(handle: &Handle) -> Option<Rc<Descriptor>> {
    handle.mark_closed();
    handle.channel.give_back();
    if let Some(channel) = handle.channel.borrow_mut().as_mut().filter(|channel| channel.is_standard()) {
        _ = channel.flush();
        if let Some(code) = channel.stream.failure.take()
            && channel.mode.writes()
        {
            handle.report_loss(&io::Error::from_raw_os_error(code));
        }
        channel.stream.give_back_input();
        return channel.stream.descriptor().cloned();
    }
    handle.close_implicitly();
    None
}

impl Handle {
    fn is_standard(&self) -> bool {
        self.glob.name.bytes().starts_with(b"STD")
    }
}

enum Attached {
    Anew,
    /// A standard handle keeps its layers and its buffering, and only leads elsewhere.
    Redirected,
}

/// Makes `channel` the handle's, on the descriptor `standard` if there is one, so that children inherit it.
fn attach(
    host: &mut dyn Host,
    handle: &Handle,
    channel: Channel,
    standard: Option<Rc<Descriptor>>,
) -> Option<Attached> {
    match (channel.stream.descriptor().map(|own| own.number()), standard) {
        (Some(own), Some(standard)) => {
            system::checked(calls::dup2(own, standard.number())).or_errno(host)?;
            handle.channel.borrow_mut().as_mut()?.redirect(channel);
            return Some(Attached::Redirected);
        }
        (None, Some(standard)) => {
            handle.close_implicitly();
            standard.release();
        }
        (Some(own), None) if i64::from(own) <= highest_inherited(host) => {
            system::set_on_exec(own, system::OnExec::Inherit)
        }
        (Some(own), None) => system::set_on_exec(own, system::OnExec::Close),
        (None, None) => {}
    }
    handle.install(channel);
    Some(Attached::Anew)
}

/// `$^F`
fn highest_inherited(host: &mut dyn Host) -> i64 {
    convert::plain_number(&host.symbols.global("\x06").scalar().raw()).clamped()
}

/// Opens `handle` on a descriptor that a system call has just made.
pub fn open_descriptor(host: &mut dyn Host, handle: &Handle, descriptor: Rc<Descriptor>, mode: Mode) -> bool {
    let standard = prepare_to_reopen(handle);
    attach(host, handle, Channel::new(Device::File(descriptor), mode), standard).is_some()
}

fn on_file(file: File, mode: Mode) -> Channel {
    if mode.appends() {
        // So that `tell` is right from the start. What cannot seek has no position to tell.
        _ = (&file).seek(io::SeekFrom::End(0));
    }
    Channel::new(Device::File(Descriptor::new(file)), mode)
}

/// Opening a named pipe waits for its other end. Unlike `File::open`, this lets a signal end the wait.
fn open_interruptibly(host: &mut dyn Host, path: &Path, flags: OFlag, permissions: i32) -> Flow<Option<File>> {
    let permissions = nix::sys::stat::Mode::from_bits_truncate(permissions as libc::mode_t);
    let file = nix::fcntl::open(path, flags | OFlag::O_CLOEXEC, permissions).or_errno(host);
    signals::poll(host).map(|()| file.map(File::from))
}

fn open_file(host: &mut dyn Host, name: &Str, mode: Mode) -> Flow<Option<Channel>> {
    let Some(path) = system::checked_path(host, name)? else { return Ok(None) };
    Ok(open_interruptibly(host, &path, mode.flags(), 0o666)?.map(|file| on_file(file, mode)))
}

fn temporary_file(host: &mut dyn Host, mode: Mode) -> io::Result<File> {
    let folder = system::environment_variable(host, "TMPDIR").filter(|folder| system::path_of(folder).is_dir());
    let (file, path) = nix::unistd::mkstemp(&system::path_of(&folder.unwrap_or("/tmp".into())).join("perliteXXXXXX"))?;
    std::fs::remove_file(path)?;
    calls::control(file.as_raw_fd(), libc::F_SETFL, if mode.appends() { libc::O_APPEND } else { 0 });
    Ok(file.into())
}

fn on_variable(variable: Scalar, position: usize, mode: Mode) -> Channel {
    let bytes_of = |value: &Value| {
        let text = convert::plain_text(value);
        if text.is_wide() { text.narrowed().unwrap_or_else(|| Str::from_bytes(text.bytes())) } else { text }
    };
    Channel::new(Device::Memory(Memory { variable, position, appends: mode.appends(), bytes_of }), mode)
}

fn open_variable(host: &mut dyn Host, variable: Scalar, mode: Mode) -> Flow<Option<Channel>> {
    if mode.writes() && variable.header().has(Marks::READ_ONLY) {
        warnings::warn(host, Category::Layer, "Modification of a read-only value attempted")?;
        host.errno = libc::EACCES;
        return Ok(None);
    }
    let value = scalars::get(host, &variable)?;
    let content = if mode.truncates() { Some(Str::default()) } else { convert::plain_text(&value).narrowed() };
    let Some(content) = content else {
        let message = "Strings with code points over 0xFF may not be mapped into in-memory file handles\n";
        warnings::warn(host, Category::Utf8, message)?;
        host.errno = libc::EINVAL;
        return Ok(None);
    };
    if mode.truncates() && value.is_defined() {
        scalars::set(host, &variable, "".into())?;
    }
    Ok(Some(on_variable(variable, if mode.appends() { content.len() } else { 0 }, mode)))
}

/// A channel to the file behind another handle, or behind a descriptor's number.
fn reopen(
    host: &mut dyn Host,
    other: &Value,
    mode: Mode,
    share: fn(&Rc<Descriptor>) -> io::Result<Rc<Descriptor>>,
) -> Flow<Option<Channel>> {
    let on_shared = |descriptor| Channel::new(Device::File(descriptor), mode);
    if convert::looks_like_number(other) {
        let number = convert::plain_number(other).clamped() as i32;
        if system::checked(calls::control(number, libc::F_GETFD, 0)).or_errno(host).is_none() {
            return Ok(None);
        }
        let descriptor = host.io.find_descriptor(number).unwrap_or_else(|| Descriptor::adopt(number));
        let shared = share(&descriptor);
        descriptor.release();
        return Ok(shared.or_errno(host).map(on_shared));
    }
    if !other.is_defined() {
        fail!(host, "Bad filehandle");
    }
    let glob = deref::glob_or_name(host, other)?;
    if glob.io().is_none() {
        fail!(host, "Bad filehandle: {}", glob.name);
    }
    let other = host.io.handle(glob);
    if !other.is_open() {
        host.errno = libc::EINVAL;
        return Ok(None);
    }
    if other.flush(host)?.or_errno(host).is_none() {
        return Ok(None);
    }
    other.attempt(host, Direction::Either, |original| {
        original.stream.give_back_input();
        match (original.stream.device(), original.stream.descriptor()) {
            (Device::Memory(memory), _) => Ok(on_variable(memory.variable.clone(), memory.position, mode)),
            (_, descriptor) => share(descriptor.ok_or(nix::Error::EBADF)?).map(on_shared),
        }
    })
}

/// `sysopen HANDLE, PATH, FLAGS, PERMISSIONS`
pub fn sysopen(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = Handle::of(host, &arguments[0])?;
    let Some(path) = system::path(host, &arguments[1])? else { return Ok(Value::Undef) };
    let flags = system::int(host, &arguments[2])?;
    let permissions = arguments.get(3).map_or(Ok(0o666), |permissions| system::int(host, permissions))?;
    if taint::opens_for_writing(flags) {
        taint::check(host, "sysopen")?;
    }
    let mode = match flags & libc::O_ACCMODE {
        libc::O_RDONLY => Mode::Read,
        libc::O_WRONLY => Mode::Write,
        _ => Mode::Update,
    };
    let Some(file) = open_interruptibly(host, &path, OFlag::from_bits_retain(flags), permissions)? else {
        return Ok(Value::Undef);
    };
    open_descriptor(host, &handle, Descriptor::new(file), mode);
    layers::apply_defaults(host, &handle, mode)?;
    Ok(1.into())
}

/// `pipe READER, WRITER`
pub fn pipe(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (input, output) = (Handle::of(host, &arguments[0])?, Handle::of(host, &arguments[1])?);
    let Some((reader, writer)) = io::pipe().or_errno(host) else { return Ok(Value::Undef) };
    for (handle, end, mode) in
        [(input, Descriptor::new(reader), Mode::Read), (output, Descriptor::new(writer), Mode::Write)]
    {
        open_descriptor(host, &handle, end, mode);
        layers::apply_defaults(host, &handle, mode)?;
    }
    Ok(Value::True)
}

/// Makes `glob` read the text after `__DATA__`, which starts at `offset` in `source`.
pub fn open_data(host: &mut dyn Host, glob: &Glob, source: &Str, offset: usize) {
    let name = host.site().pragmas.file.clone();
    if name == *"-" {
        // The script came from standard input, and what follows it is still to be read from there.
        let input = Handle::standard_input(host);
        input.channel.borrow_mut().iter_mut().for_each(|channel| channel.stream.push_back(&source.bytes()[offset..]));
        glob.slots().io.replace(Some(input.slot));
        return;
    }
    // The file itself serves where it is the source, since programs rewind, lock and stat `DATA`.
    let channel = match open_at_ending(system::path_of(&name), &source.bytes()[offset..]) {
        Some(file) => on_file(file, Mode::Read),
        None => on_variable(Scalar::holding(source.into()), offset, Mode::Read),
    };
    let handle = host.io.handle(glob.clone());
    handle.install(channel);
    handle.is_trusted.set(true);
    if host.site().has(Hints::UTF8) {
        layers::carry(&handle, Content::Characters);
    }
}

/// A regular file that ends in `ending`, ready to read that.
fn open_at_ending(path: &Path, ending: &[u8]) -> Option<File> {
    let (mut file, mut found) = (path.is_file().then(|| File::open(path).ok())??, Vec::new());
    let start = file.seek(io::SeekFrom::End(-(ending.len() as i64))).ok()?;
    file.read_to_end(&mut found).and_then(|_| file.seek(io::SeekFrom::Start(start))).ok()?;
    (found == ending).then_some(file)
}
