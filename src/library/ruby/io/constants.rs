//! The constants of `IO`, and `File::Constants`, which it includes.

use crate::runtime::ruby::{Mixing, Outcome, State};
use crate::value::ruby::{Module, Symbol};

const OWN: &[(&str, i32)] = &[
    ("SEEK_SET", libc::SEEK_SET),
    ("SEEK_CUR", libc::SEEK_CUR),
    ("SEEK_END", libc::SEEK_END),
    ("SEEK_DATA", libc::SEEK_DATA),
    ("SEEK_HOLE", libc::SEEK_HOLE),
    ("READABLE", libc::POLLIN as i32),
    ("PRIORITY", libc::POLLPRI as i32),
    ("WRITABLE", libc::POLLOUT as i32),
];

/// `File` adds those that only matter once it is loaded.
const SHARED: &[(&str, i32)] = &[
    ("RDONLY", libc::O_RDONLY),
    ("WRONLY", libc::O_WRONLY),
    ("RDWR", libc::O_RDWR),
    ("APPEND", libc::O_APPEND),
    ("CREAT", libc::O_CREAT),
    ("EXCL", libc::O_EXCL),
    ("TRUNC", libc::O_TRUNC),
    ("NONBLOCK", libc::O_NONBLOCK),
    ("NOCTTY", libc::O_NOCTTY),
    ("NOFOLLOW", libc::O_NOFOLLOW),
    ("SYNC", libc::O_SYNC),
    ("DSYNC", libc::O_DSYNC),
    #[cfg(target_os = "linux")]
    ("RSYNC", libc::O_RSYNC),
    #[cfg(target_os = "linux")]
    ("DIRECT", libc::O_DIRECT),
    #[cfg(target_os = "linux")]
    ("NOATIME", libc::O_NOATIME),
    #[cfg(target_os = "linux")]
    ("TMPFILE", libc::O_TMPFILE),
    ("BINARY", 0),
    ("LOCK_SH", libc::LOCK_SH),
    ("LOCK_EX", libc::LOCK_EX),
    ("LOCK_NB", libc::LOCK_NB),
    ("LOCK_UN", libc::LOCK_UN),
];

pub fn define(state: &State) {
    let put_all = |module: Module, constants: &[(&'static str, i32)]| {
        constants.iter().for_each(|(name, value)| state.put_constant(module, Symbol::of_static(name), (*value).into()));
    };
    let shared = state.new_module();
    shared.name.replace(Some("File::Constants".into()));
    put_all(state.core.io, OWN);
    put_all(shared, SHARED);
    state.put_constant(shared, Symbol::of_static("NULL"), "/dev/null".into_value().frozen());
    state.mix_in(state.core.io, shared, Mixing::Include);
}
