//! Modules for files, processes, sockets and time.
//!
//! What talks to the system is Rust. Classes that programs inherit from, or that only wrap a named operator,
//! are Perl.

#[macro_use]
mod exports;

mod clocks;
mod config;
mod file_control;
mod handles;
#[cfg(target_os = "linux")]
mod ipc;
mod langinfo;
mod paths;
mod posix;
mod socket;
mod syslog;
mod time_piece;
mod wildcards;
mod zlib;

use super::entry::{Entry, entry, xs_module};
use crate::runtime::perl::text::locale;
use crate::runtime::{Flow, Host};

pub static ENTRIES: &[Entry] = &[
    xs_module("Compress::Raw::Zlib", zlib::ZLIB).with_source(include_str!("Compress-Raw-Zlib.pm")),
    xs_module("Sys::Syslog", syslog::SYSLOG),
    xs_module("Time::Piece", time_piece::TIME_PIECE).prepared(adopt_locale),
    entry("Config", "5.044000", config::CONFIG).prepared(config::prepare).with_source(include_str!("config/Config.pm")),
    entry("Cwd", "3.84", paths::CWD).prepared(paths::prepare_cwd),
    entry("Errno", "1.36", &[]).prepared(file_control::prepare_errno),
    entry("Fcntl", "1.15", file_control::FCNTL).prepared(file_control::prepare_fcntl),
    entry("File::Basename", "2.85", &[]).with_source(include_str!("File-Basename.pm")),
    entry("File::Glob", "1.37", wildcards::FILE_GLOB)
        .prepared(wildcards::prepare)
        .with_source(include_str!("File-Glob.pm")),
    entry("File::Spec", "3.84", &[]).prepared(paths::prepare_file_spec),
    entry("File::Spec::Functions", "3.84", &[]).with_source(include_str!("File-Spec-Functions.pm")),
    entry("File::Spec::Unix", "3.84", paths::FILE_SPEC)
        .loading(&["Cwd"])
        .with_source(include_str!("File-Spec-Unix.pm")),
    entry("I18N::Langinfo", "0.21", langinfo::LANGINFO).loading(&["Carp"]).prepared(langinfo::prepare),
    entry("IO", "1.50", &[]).loading(&["Carp"]).prepared(handles::prepare_io).with_source(include_str!("IO.pm")),
    entry("IO::File", "1.48", &[]).with_source(include_str!("IO-File.pm")),
    entry("IO::Handle", "1.48", &[])
        .loading(&["IO", "SelectSaver", "Symbol"])
        .with_source(include_str!("IO-Handle.pm")),
    entry("IO::Seekable", "1.48", &[]).with_source(include_str!("IO-Seekable.pm")),
    #[cfg(target_os = "linux")]
    entry("IPC::SysV", "2.09", ipc::SYSTEM_V)
        .loading(&["Carp", "Config"])
        .prepared(ipc::prepare)
        .with_source(include_str!("IPC-SysV.pm")),
    entry("POSIX", "2.03", &[])
        .loading(&["Carp", "Fcntl"])
        .prepared(posix::prepare)
        .with_source(include_str!("posix/POSIX.pm")),
    entry("POSIX::Wrappers", "2.03", &[]).with_source(include_str!("posix/POSIX-Wrappers.pm")),
    entry("PerlIO", "1.12", &[]).with_source(include_str!("layers/PerlIO.pm")),
    entry("PerlIO::Driver", "1.12", &[]).with_source(include_str!("layers/PerlIO-Driver.pm")),
    entry("PerlIO::encoding", "0.30", &[]).with_source(include_str!("layers/PerlIO-encoding.pm")),
    entry("PerlIO::encoding::Driver", "0.30", &[]).with_source(include_str!("layers/PerlIO-encoding-Driver.pm")),
    entry("PerlIO::scalar", "0.31", &[]),
    entry("PerlIO::scalar::Driver", "0.31", &[]).with_source(include_str!("layers/PerlIO-scalar-Driver.pm")),
    entry("PerlIO::via", "0.18", &[]),
    entry("PerlIO::via::Driver", "0.18", &[]).with_source(include_str!("layers/PerlIO-via-Driver.pm")),
    entry("SDBM_File", "1.15", &[]).with_source(include_str!("SDBM_File.pm")),
    entry("SelectSaver", "1.02", &[]).loading(&["Carp", "Symbol"]).with_source(include_str!("SelectSaver.pm")),
    entry("Socket", "2.033", socket::SOCKET)
        .loading(&["Carp"])
        .prepared(socket::prepare)
        .with_source(include_str!("Socket.pm")),
    entry("Sys::Hostname", "1.24", socket::HOSTNAME).loading(&["Carp"]).prepared(socket::prepare_hostname),
    entry("Time::HiRes", "1.977", clocks::HI_RES).prepared(clocks::prepare),
    entry("filetest", "1.03", &[]).with_source(include_str!("filetest.pm")),
    entry("lib", "0.65", &[]).loading(&["Config"]).with_source(include_str!("lib.pm")),
    entry("open", "1.13", &[]).with_source(include_str!("layers/open.pm")),
];

fn adopt_locale(_: &mut dyn Host) -> Flow<()> {
    locale::adopt();
    Ok(())
}

/// Defines what exists before any module is loaded.
pub fn install(host: &mut dyn Host) {
    host.symbols.define_natives("PerlIO", handles::PERL_IO);
    host.symbols.define_natives("PerlIO::Layer", handles::LAYER);
}
