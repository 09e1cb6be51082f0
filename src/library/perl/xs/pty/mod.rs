//! The C half of `IO::Tty` and `IO::Pty`.

use std::os::fd::OwnedFd;

use nix::fcntl::{FcntlArg, fcntl};

use super::interface::*;
use crate::runtime::perl::io::Handle;

pub const XS: Entry = xs_module("IO::Tty", subs![ttyname, pack_winsize, unpack_winsize])
    .serving("1.12", "1.20")
    .with_packages(PACKAGES)
    .prepared(prepare);

static PACKAGES: &[(&str, &[Native])] = &[("IO::Pty", subs![pty_allocate])];

macro_rules! constants {
    ($($name:ident)*) => { [$((stringify!($name), libc::$name as i64)),*] };
}

fn prepare(host: &mut dyn Host) -> Flow<()> {
    let constants = constants! {
        B0 B50 B75 B110 B134 B150 B200 B300 B600 B1200 B1800 B2400 B4800 B9600 B19200 B38400 B57600 B115200 B230400
        BRKINT ICRNL IGNBRK IGNCR IGNPAR IMAXBEL INLCR INPCK ISTRIP IXANY IXOFF IXON PARMRK
        OCRNL OFDEL OFILL ONLCR ONLRET ONOCR OPOST BS0 BS1 BSDLY CR0 CR1 CR2 CR3 CRDLY FF0 FF1 FFDLY NL0 NL1 NLDLY
        TAB0 TAB1 TAB2 TAB3 TABDLY VT0 VT1 VTDLY CLOCAL CREAD CRTSCTS CS5 CS6 CS7 CS8 CSIZE CSTOPB HUPCL PARENB PARODD
        ECHO ECHOCTL ECHOE ECHOK ECHOKE ECHONL ECHOPRT FLUSHO ICANON IEXTEN ISIG NOFLSH PENDIN TOSTOP NCCS
        VDISCARD VEOF VEOL VEOL2 VERASE VINTR VKILL VLNEXT VMIN VQUIT VREPRINT VSTART VSTOP VSUSP VTIME VWERASE
        TCIFLUSH TCIOFF TCIOFLUSH TCION TCOFLUSH TCOOFF TCOON TCSADRAIN TCSAFLUSH TCSANOW
        TIOCEXCL TIOCGPGRP TIOCGWINSZ TIOCMBIC TIOCMBIS TIOCMGET TIOCMSET TIOCNOTTY TIOCNXCL TIOCOUTQ TIOCSCTTY
        TIOCSPGRP
        TIOCSTI TIOCSWINSZ TIOCM_CAR TIOCM_CD TIOCM_CTS TIOCM_DSR TIOCM_DTR TIOCM_LE TIOCM_RI TIOCM_RNG TIOCM_RTS
    };
    // The Perl half exports more names than any one system has, and each that is missing is undefined.
    require(host, "IO::Tty::Constant")?;
    let names = host.symbols.global("IO::Tty::Constant::EXPORT_OK").array();
    for name in arrays::values(host, &names)? {
        let name = convert::plain_text(&name).to_string();
        let value = constants.iter().find(|(known, _)| *known == name).map(|(_, value)| *value);
        define_constants(host, "IO::Tty::Constant", [(name.as_str(), value)]);
    }
    set_variable(host, "IO::Tty::CONFIG", "-DHAVE_OPENPTY -DHAVE_TERMIOS_H -DHAVE_TTYNAME");
    Ok(())
}

/// Gives both descriptors, which are never those of the standard streams, and the terminal's name.
fn pty_allocate(host: &mut dyn Host) -> Flow<Vec<Value>> {
    let above_standard = |descriptor: &OwnedFd| fcntl(descriptor, FcntlArg::F_DUPFD_CLOEXEC(3)).map(Value::from);
    let opened = nix::pty::openpty(None, None).and_then(|pair| {
        let name = nix::unistd::ttyname(&pair.slave)?.to_string_lossy().into_owned();
        Ok(vec![above_standard(&pair.master)?, above_standard(&pair.slave)?, name.into()])
    });
    Ok(opened.inspect_err(|errno| host.errno = *errno as i32).unwrap_or_default())
}

fn ttyname(host: &mut dyn Host, handle: Value) -> Flow<Option<String>> {
    let descriptor = Handle::of(host, &handle)?.descriptor();
    Ok(descriptor
        .and_then(|descriptor| nix::unistd::ttyname(descriptor.file()).ok())
        .map(|name| name.to_string_lossy().into_owned()))
}

fn pack_winsize(_: &mut dyn Host, rows: i32, columns: i32, width: Option<i32>, height: Option<i32>) -> Flow<Str> {
    let fields = [rows, columns, width.unwrap_or(0), height.unwrap_or(0)];
    Ok(Str::from_bytes(fields.map(|field| (field as u16).to_ne_bytes()).as_flattened()))
}

fn unpack_winsize(host: &mut dyn Host, size: Bytes) -> Flow<Vec<Value>> {
    if size.len() != size_of::<libc::winsize>() {
        fail!(
            host,
            "IO::Tty::unpack_winsize(): Bad arg length - got {}, expected {}",
            size.len(),
            size_of::<libc::winsize>()
        );
    }
    Ok(size.as_chunks().0.iter().map(|field| u32::from(u16::from_ne_bytes(*field)).into()).collect())
}
