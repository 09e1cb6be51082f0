//! The settings of a terminal, for `io/console`.

use std::os::fd::{AsFd, BorrowedFd};

use nix::sys::termios::{
    self, FlushArg, InputFlags, LocalFlags, OutputFlags, SetArg, SpecialCharacterIndices, Termios,
};

use crate::library::ruby::io::{descriptor, port_of};
use crate::library::ruby::paths;
use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, methods};
use crate::value::Value;
use crate::value::ruby::Object;

methods! { CONSOLE_MODE_CLASS = |ruby, class: &Value, call|
    "__read" (io: &Value) => on_terminal(ruby, io, |terminal| termios::tcgetattr(terminal)).map(|read| wrap(ruby, read))?;
    "__write" (io: &Value, settings: &Value) => {
        let settings = unwrap(ruby, settings)?;
        on_terminal(ruby, io, |terminal| termios::tcsetattr(terminal, SetArg::TCSANOW, &settings))?
    };
    "__discard" (io: &Value, input: &Value, output: &Value) => {
        let queue = match (input.is_truthy(), output.is_truthy()) {
            (true, true) => FlushArg::TCIOFLUSH,
            (true, false) => FlushArg::TCIFLUSH,
            (false, _) => FlushArg::TCOFLUSH,
        };
        on_terminal(ruby, io, |terminal| termios::tcflush(terminal, queue))?
    };
    "__name" (io: &Value) => on_terminal(ruby, io, |terminal| nix::unistd::ttyname(terminal)).map(paths::value)?;
    "__size_requests" () => (libc::TIOCGWINSZ as i64, libc::TIOCSWINSZ as i64);
    "__echoes?" (settings: &Value) => unwrap(ruby, settings)?.local_flags.contains(LocalFlags::ECHO);
    // The rest give changed copies.
    "__echoing" (settings: &Value, echoes: &Value) => {
        let mut settings = unwrap(ruby, settings)?;
        settings.local_flags.set(LocalFlags::ECHO, echoes.is_truthy());
        wrap(ruby, settings)
    };
    "__raw" (settings: &Value, fewest: i64, tenths: i64, keeps_signals: &Value) => {
        let mut settings = unwrap(ruby, settings)?;
        termios::cfmakeraw(&mut settings);
        settings.control_chars[SpecialCharacterIndices::VMIN as usize] = fewest as u8;
        settings.control_chars[SpecialCharacterIndices::VTIME as usize] = tenths as u8;
        if keeps_signals.is_truthy() {
            allow_signals(&mut settings);
        }
        wrap(ruby, settings)
    };
    "__cooked" (settings: &Value) => {
        let mut settings = unwrap(ruby, settings)?;
        allow_signals(&mut settings);
        settings.input_flags |= InputFlags::ICRNL | InputFlags::IXON;
        settings.local_flags |= LocalFlags::ECHO | LocalFlags::ECHOE | LocalFlags::ECHOK | LocalFlags::ICANON | LocalFlags::IEXTEN;
        wrap(ruby, settings)
    };
}

fn allow_signals(settings: &mut Termios) {
    settings.input_flags |= InputFlags::BRKINT;
    settings.local_flags |= LocalFlags::ISIG;
    settings.output_flags |= OutputFlags::OPOST;
}

fn on_terminal<R>(ruby: &mut Ruby, io: &Value, action: impl Fn(BorrowedFd) -> nix::Result<R>) -> Flow<R> {
    port_of(ruby, io)?.using(ruby, |stream| {
        stream.flush()?;
        Ok(action(descriptor(stream)?.file().as_fd())?)
    })
}

fn wrap(ruby: &Ruby, settings: Termios) -> Object {
    ruby.new_object(ruby.core.object).carrying(settings)
}

fn unwrap(ruby: &mut Ruby, settings: &Value) -> Flow<Termios> {
    settings.payload().cloned().ok_or_else(|| ruby.wrong_receiver(settings))
}
