//! The C half of `Term::ReadKey`: a terminal's modes, size and control characters. It is in Perl, on `POSIX`.

use super::interface::*;

pub const XS: Entry = xs_module("Term::ReadKey", subs![has_buffered_input as "_has_buffered_input"])
    .serving("2.33", "2.38")
    .loading(&["POSIX"])
    .prepared(prepare)
    .with_source(include_str!("ReadKey.pm"));

/// Defines the constants that `POSIX` lacks.
fn prepare(host: &mut dyn Host) -> Flow<()> {
    let requests = [("_GET_SIZE", libc::TIOCGWINSZ), ("_SET_SIZE", libc::TIOCSWINSZ)]
        .map(|(name, request)| (name, request as i64));
    let characters = [
        ("_VDISCARD", libc::VDISCARD),
        ("_VEOL2", libc::VEOL2),
        ("_VLNEXT", libc::VLNEXT),
        ("_VREPRINT", libc::VREPRINT),
        ("_VWERASE", libc::VWERASE),
    ];
    define_constants(
        host,
        "Term::ReadKey",
        requests.into_iter().chain(characters.map(|(name, index)| (name, index as i64))),
    );
    Ok(())
}

fn has_buffered_input(host: &mut dyn Host, file: Value) -> Flow<bool> {
    let handle = crate::runtime::perl::io::Handle::of(host, &file)?;
    Ok(handle.channel.borrow().as_ref().is_some_and(|channel| !channel.stream.unread().is_empty()))
}
