//! Files and handles.
//!
//! A glob's I/O slot holds a [`FileState`], which outlives any one `open`: the line count, `$|`, a tie.
//! While it is open it has a [`Channel`]: a [stream](crate::runtime::stream) and its layers.
//!
//! Invariant: no channel is borrowed while user code runs. A function that fails sets `$!`.

pub mod argv;
pub mod buffered;
mod channel;
pub mod control;
mod handle;
mod in_place;
pub mod input;
pub mod layers;
pub mod open;
pub mod output;
pub mod unbuffered;
mod variables;

use std::rc::Rc;

pub use channel::{Channel, Content, Mode};
pub use handle::{Direction, FileState, Handle, Page};
pub use open::open_data;
pub use output::write_error;
pub use variables::install_variables;

use super::symbols::Symbols;
use crate::runtime::stream::{Buffering, Descriptor, Device};
use crate::runtime::{Flow, Host};
use crate::value::{Class, Glob, Opaque, Value, WeakReference};

pub struct State {
    /// What `select` returns.
    pub selected: Glob,
    pub standard_input: Glob,
    pub standard_output: Glob,
    pub standard_error: Glob,
    /// What `-` stands for, whatever becomes of the globs.
    standard_channels: [channel::SharedChannel; 2],
    /// `ARGV`
    arguments: Glob,
    /// `$,`
    field_separator: Glob,
    /// `$\`
    pub record_terminator: Glob,
    /// `IO::File`, into which every I/O slot is blessed.
    class: Class,
    last_read: Option<Rc<input::LastRead>>,
    /// Every I/O slot, so that all can be flushed before a fork and at exit.
    slots: Vec<WeakReference>,
    /// Edits nest where `ARGV` and `ARGVOUT` are localized.
    edits: Vec<in_place::Edit>,
    pub format_globs: super::text::formats::Globs,
    /// `${^UNICODE}`
    pub unicode: layers::Unicode,
    /// What `PERLIO` asks for.
    pub base_layers: Vec<layers::Change>,
}

impl State {
    pub fn new(symbols: &mut Symbols) -> State {
        let mut state = State {
            selected: symbols.global("STDOUT"),
            standard_input: symbols.global("STDIN"),
            standard_output: symbols.global("STDOUT"),
            standard_error: symbols.global("STDERR"),
            standard_channels: Default::default(),
            arguments: symbols.global("ARGV"),
            field_separator: symbols.global(","),
            record_terminator: symbols.global("\\").duplicate(),
            class: symbols.class(&"IO::File".into()),
            last_read: None,
            slots: Vec::new(),
            edits: Vec::new(),
            format_globs: Default::default(),
            unicode: layers::Unicode::empty(),
            base_layers: Vec::new(),
        };
        for (number, name, mode) in [(0, "stdin", Mode::Read), (1, "stdout", Mode::Write), (2, "stderr", Mode::Write)] {
            let handle = state.handle(symbols.global(&name.to_uppercase()));
            let mut channel = Channel::new(Device::File(Descriptor::adopt(number)), mode);
            if number == 2 {
                channel.stream.buffering = Buffering::None;
            }
            handle.install(channel);
            if let Some(shared) = state.standard_channels.get_mut(number as usize) {
                *shared = handle.channel.own.clone();
            }
            symbols.global(name).slots().io.replace(handle.glob.io());
        }
        state
    }

    /// The handle of a glob, which gets an I/O slot if it has none.
    #[inline]
    pub fn handle(&mut self, glob: Glob) -> Handle {
        let slot = glob.io().unwrap_or_else(|| self.create_slot(&glob));
        Handle::new(glob, slot)
    }

    fn create_slot(&mut self, glob: &Glob) -> Opaque {
        let slot = Opaque::wrapping(FileState::named(glob.name.clone()));
        slot.header().set_class(self.class.clone());
        glob.slots().io.replace(Some(slot.clone()));
        if self.slots.len() == self.slots.capacity() {
            self.slots.retain(|slot| slot.upgrade().is_some());
            self.slots.reserve(self.slots.len());
        }
        self.slots.extend(WeakReference::to(&Value::IoRef(slot.clone())));
        slot
    }

    fn for_each_file(&self, mut visit: impl FnMut(&FileState)) {
        for slot in self.slots.iter().filter_map(WeakReference::upgrade) {
            FileState::behind(&slot).map(&mut visit);
        }
    }

    /// The descriptor with this number, if some handle has it open.
    pub fn find_descriptor(&self, number: i32) -> Option<Rc<Descriptor>> {
        let mut found = None;
        self.for_each_file(|file| found = file.descriptor().filter(|own| own.number() == number).or(found.take()));
        found
    }
}

/// `, <FH> line 5`, for messages.
pub fn input_position(host: &dyn Host) -> String {
    let Some(last) = &host.io.last_read else { return String::new() };
    let Some(lines) = last.lines().filter(|lines| *lines != 0) else { return String::new() };
    let by_line = matches!(host.globals.input_separator.scalar().raw(), Value::Str(separator) if separator == *"\n");
    let name = if last.name == *"ARGV" { String::new() } else { last.name.to_string() };
    format!(", <{name}> {} {lines}", if by_line { "line" } else { "chunk" })
}

/// Makes what is printed to `STDOUT` go to `device`.
pub fn replace_standard_stream(host: &mut dyn Host, glob: Glob, device: Device) {
    let streams = super::system::Confinement::of(host);
    host.io.handle(glob).install(Channel::new(device, Mode::Write));
    drop(streams);
}

/// The file behind a reference. The objects of built-in modules are references of the same kind, and must stay out of globs.
pub fn file_in(reference: &Value) -> Option<crate::value::Opaque> {
    if let Value::IoRef(slot) = reference { slot.get::<FileState>().map(|_| slot.clone()) } else { None }
}

/// Brings every file up to date, as another process must find it.
pub fn flush_all(host: &mut dyn Host) {
    host.io.for_each_file(|file| {
        if let Some(channel) = &mut *file.channel.borrow_mut() {
            _ = channel.flush();
            channel.stream.give_back_input();
        }
    });
}

/// Writes out what every handle has buffered.
pub fn flush_output(host: &mut dyn Host) {
    // A channel remembers a failure, for the next `print` or `close` to report.
    host.io.for_each_file(|file| drop(file.channel.borrow_mut().as_mut().map(Channel::flush)));
}

/// Pops the layers that run a program's code, while the objects that the code needs are still alive.
pub fn pop_driven_layers(host: &mut dyn Host) -> Flow<()> {
    let slots: Vec<Value> = host.io.slots.iter().filter_map(WeakReference::upgrade).collect();
    let is_driven =
        |file: &FileState| file.channel.borrow().as_ref().is_some_and(|channel| channel.callback_layer.is_some());
    for slot in slots.iter().filter(|slot| FileState::behind(slot).is_some_and(is_driven)) {
        let handle = Handle::of(host, slot)?;
        while let Some(callback_layer) = layers::callback::CallbackLayer::of(&handle) {
            if let Err(error) = callback_layer.pop(host, &handle)? {
                handle.report_loss(&error);
            }
        }
    }
    Ok(())
}

/// Flushes standard output at exit. Returns the exit status, which is not success if output was lost.
pub fn flush_standard_output(host: &mut dyn Host, status: i32) -> i32 {
    let output = host.io.standard_output.clone();
    let flushed = host.io.handle(output).channel.borrow_mut().as_mut().map_or(Ok(()), Channel::flush);
    let Err(error) = flushed else { return status };
    _ = write_error(host, &format!("Unable to flush stdout: {}\n", super::system::errno::describe(&error)).into());
    if status == 0 { 1 } else { status }
}

/// Closes what is still open at exit, and waits for the children at the ends of pipes.
pub fn shut_down(host: &mut dyn Host, status: i32) -> Flow<()> {
    let edited = in_place::finish_at_exit(host, status == 0);
    flush_all(host);
    host.io.for_each_file(|file| {
        if file.channel.borrow().as_ref().is_some_and(|channel| channel.child.is_some() || !channel.is_standard()) {
            file.close_implicitly();
        }
    });
    edited
}

pub fn set_tie(host: &mut dyn Host, glob: &Glob, object: Option<Value>) {
    host.io.handle(glob.clone()).tie.replace(object);
}

pub fn tie_of(glob: &Glob) -> Option<Value> {
    glob.io()?.get::<FileState>()?.tie.borrow().as_ref().and_then(super::scalars::fetch_quietly)
}

/// The class of a handle's methods. `IO::File` is loaded when the first of them is called.
pub fn class_of_handle(host: &mut dyn Host, io: &Opaque) -> Class {
    // If it cannot be loaded, the method is reported as missing.
    _ = host.require(&"IO/File.pm".into());
    io.header().class().unwrap_or_else(|| host.io.class.clone())
}
