//! `Fcntl` and `Errno`.

use super::exports::Export::{ByDefault, OnRequest};
use super::exports::{self, Constants, Group};
use crate::runtime::perl::convert;
use crate::runtime::perl::system::errno;
use crate::runtime::{Flow, Host, Native};
use crate::value::{Class, Value};

pub const SEEK: Constants = constants! { SEEK_SET SEEK_CUR SEEK_END };

/// The requests and flags that `POSIX` has too.
pub const STANDARD: Constants = constants! {
    FD_CLOEXEC F_DUPFD F_GETFD F_GETFL F_GETLK F_RDLCK F_SETFD F_SETFL F_SETLK F_SETLKW F_UNLCK F_WRLCK
    O_ACCMODE O_APPEND O_CREAT O_EXCL O_NOCTTY O_NONBLOCK O_RDONLY O_RDWR O_TRUNC O_WRONLY
};

pub const PERMISSIONS: Constants = constants! {
    S_IRUSR S_IWUSR S_IXUSR S_IRWXU S_IRGRP S_IWGRP S_IXGRP S_IRWXG S_IROTH S_IWOTH S_IXOTH S_IRWXO S_ISUID S_ISGID
};

const GROUPS: &[Group] = &[
    ByDefault.group("", STANDARD, ""),
    ByDefault.group(
        "",
        constants! {
            F_GETOWN F_SETOWN O_ASYNC O_BINARY = 0 O_DIRECTORY O_DSYNC O_NDELAY O_NOFOLLOW O_SYNC O_TEXT = 0;
            linux: F_EXLCK = 4 F_SHLCK = 8 F_GETLK64 = 5 F_SETLK64 = 6 F_SETLKW64 = 7 O_DIRECT O_LARGEFILE O_RSYNC
        },
        "F_ALLOCSP F_ALLOCSP64 F_COMPAT F_DUP2FD F_FREESP F_FREESP64 F_FSYNC F_FSYNC64 F_NODNY F_POSIX F_RDACC F_RDDNY
         F_RWACC F_RWDNY F_SHARE F_UNSHARE F_WRACC F_WRDNY O_ALIAS O_DEFER O_EXLOCK O_NOINHERIT O_RANDOM O_RAW O_RSRC
         O_SEQUENTIAL O_SHLOCK O_TEMPORARY",
    ),
    OnRequest.group(
        "",
        constants! {
            ; linux: DN_ACCESS = 1 DN_MODIFY = 2 DN_CREATE = 4 DN_DELETE = 8 DN_RENAME = 16 DN_ATTRIB = 32
            DN_MULTISHOT = 0x8000_0000u32 F_GETLEASE F_SETLEASE F_GETPIPE_SZ F_SETPIPE_SZ F_SETSIG = 10 F_GETSIG = 11
            F_NOTIFY LOCK_MAND = 32 LOCK_READ = 64 LOCK_WRITE = 128 LOCK_RW = 192 O_NOATIME
        },
        "O_ALT_IO O_EVTONLY O_IGNORE_CTTY O_NOLINK O_NOSIGPIPE O_NOTRANS O_SYMLINK O_TTY_INIT",
    ),
    OnRequest.group("seek", SEEK, ""),
    OnRequest.group("flock", constants! { LOCK_SH LOCK_EX LOCK_NB LOCK_UN }, ""),
    OnRequest.group(
        "Fcompat",
        constants! {
            FAPPEND = { libc::O_APPEND } FASYNC = { libc::O_ASYNC } FNDELAY = { libc::O_NDELAY }
            FNONBLOCK = { libc::O_NONBLOCK }
        },
        "FCREAT FDEFER FDSYNC FEXCL FLARGEFILE FRSYNC FSYNC FTRUNC",
    ),
    OnRequest.group("mode", PERMISSIONS, ""),
    OnRequest.group(
        "mode",
        constants! {
            S_ISVTX _S_IFMT = { libc::S_IFMT } S_IFREG S_IFDIR S_IFLNK S_IFSOCK S_IFBLK S_IFCHR S_IFIFO
            S_IREAD = 0o400 S_IWRITE = 0o200 S_IEXEC = 0o100
        },
        "S_ISTXT S_IFWHT S_ENFMT S_ISREG S_ISDIR S_ISLNK S_ISSOCK S_ISBLK S_ISCHR S_ISFIFO S_ISWHT S_ISENFMT S_IFMT S_IMODE",
    ),
];

pub static FCNTL: &[Native] = &[
    Native::scalar("S_IMODE", 0, |host, given| Ok((mode(host, given)? & 0o7777).into())),
    Native::scalar("S_IFMT", 0, |host, given| {
        Ok(if given.is_empty() { TYPE } else { mode(host, given)? & TYPE }.into())
    }),
    Native::scalar("AUTOLOAD", 0, |host, _| exports::missing_constant(host, "Fcntl")),
];

pub static TYPE_TESTS: &[Native] = &[
    Native::scalar("S_ISREG", 0, has_type::<{ libc::S_IFREG }>),
    Native::scalar("S_ISDIR", 0, has_type::<{ libc::S_IFDIR }>),
    Native::scalar("S_ISLNK", 0, has_type::<{ libc::S_IFLNK }>),
    Native::scalar("S_ISSOCK", 0, has_type::<{ libc::S_IFSOCK }>),
    Native::scalar("S_ISBLK", 0, has_type::<{ libc::S_IFBLK }>),
    Native::scalar("S_ISCHR", 0, has_type::<{ libc::S_IFCHR }>),
    Native::scalar("S_ISFIFO", 0, has_type::<{ libc::S_IFIFO }>),
];

const TYPE: i64 = libc::S_IFMT as i64;

fn mode(host: &mut dyn Host, arguments: &[Value]) -> Flow<i64> {
    convert::integer(host, arguments.first().unwrap_or(Value::UNDEF))
}

fn has_type<const WANTED: libc::mode_t>(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok((mode(host, arguments)? & TYPE == i64::from(WANTED)).into())
}

pub fn prepare_fcntl(host: &mut dyn Host) -> Flow<()> {
    host.symbols.define_natives("Fcntl", TYPE_TESTS);
    exports::publish(host, "Fcntl", GROUPS).map(drop)
}

/// `POSIX` has none of the errors that only Linux and System V have.
pub fn is_portable_error(name: &str) -> bool {
    const OTHERS: &str =
        "EADV EBADE EBADFD EBADR EBADRQC EBADSLT EBFONT ECHRNG ECOMM EDEADLOCK EDOTDOT EHWPOISON EISNAM
        EKEYEXPIRED EKEYREJECTED EKEYREVOKED EL2HLT EL2NSYNC EL3HLT EL3RST ELIBACC ELIBBAD ELIBEXEC ELIBMAX ELIBSCN
        ELNRNG EMEDIUMTYPE EMULTIHOP ENAVAIL ENOANO ENOCSI ENOKEY ENOMEDIUM ENONET ENOPKG ENOTNAM ENOTUNIQ EREMCHG
        EREMOTEIO ERFKILL ESRMNT ESTRPIPE EUCLEAN EUNATCH EXFULL";
    !OTHERS.split_ascii_whitespace().any(|other| other == name)
}

/// Defines a constant for each error that is wanted, and returns their names.
pub fn define_errors(host: &mut dyn Host, class: &Class, is_wanted: fn(&str) -> bool) -> Vec<Value> {
    let define = |(name, code): (String, i32)| {
        exports::define_constant(host, class, &name, code);
        name.into()
    };
    errno::names().filter(|(name, _)| is_wanted(name)).map(define).collect()
}

pub fn prepare_errno(host: &mut dyn Host) -> Flow<()> {
    let class = exports::publish(host, "Errno", &[])?;
    let names = define_errors(host, &class, |_| true);
    exports::list(host, &class, OnRequest, "POSIX", &names);
    Ok(())
}
