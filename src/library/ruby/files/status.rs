//! What the system knows of a file: `File::Stat`, and the tests that `File` and `FileTest` make on a name or an `IO`.

use std::fs::{self, Metadata};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::UNIX_EPOCH;

use nix::fcntl::{AT_FDCWD, AtFlags};
use nix::unistd::{self, AccessFlags, Gid, Uid};

use super::attempt;
use crate::library::ruby::io::port_of;
use crate::library::ruby::paths::{self, Name};
use crate::runtime::Flow;
use crate::runtime::ruby::{Receiver, Ruby, methods};
use crate::value::Value;
use crate::value::ruby::{Object, sym};

impl<'a> Receiver<'a> for &'a Metadata {
    fn of(value: &'a Value) -> Option<Self> {
        value.payload()
    }
}

/// Each test is a method of `File::Stat`, and a function of a file, which gives the default if there is no such file.
macro_rules! tests {
    ($($names:literal |$file:ident| $test:expr;)*) => {
        methods! { STAT_TESTS = |ruby, metadata: &Metadata, call| $($names () => { let $file = metadata; $test };)* }
        methods! { FILE_TESTS = |ruby, module: &Value, call|
            $($names (subject: &Value) => find(ruby, subject)?.as_ref().map_or_else(Default::default, |$file| $test);)*
        }
    };
}

tests! {
    "file?" |file| file.is_file();
    "directory?" |file| file.is_dir();
    "pipe?" |file| file.file_type().is_fifo();
    "socket?" |file| file.file_type().is_socket();
    "blockdev?" |file| file.file_type().is_block_device();
    "chardev?" |file| file.file_type().is_char_device();
    "setuid?" |file| file.mode() & 0o4000 != 0;
    "setgid?" |file| file.mode() & 0o2000 != 0;
    "sticky?" |file| file.mode() & 0o1000 != 0;
    "zero?" |file| file.size() == 0;
    "size?" |file| (file.size() > 0).then_some(file.size() as i64);
    "owned?" |file| file.uid() == unistd::geteuid().as_raw();
    "grpowned?" |file| is_in_group(file, unistd::getegid());
    "world_readable?" |file| (file.mode() & 0o004 != 0).then_some(file.mode() & 0o777);
    "world_writable?" |file| (file.mode() & 0o002 != 0).then_some(file.mode() & 0o777);
}

methods! { FILE_QUESTIONS = |ruby, module: &Value, call|
    "exist?" (subject: &Value) => find(ruby, subject)?.is_some();
    "empty?" (subject: &Value) => find(ruby, subject)?.is_some_and(|file| file.size() == 0);
    "symlink?" (name: Name) => name.is_symlink();
    "size" (subject: &Value) => required(ruby, "rb_file_s_size", subject)?.size() as i64;
    "identical?" (first: &Value, second: &Value) => {
        let files = find(ruby, first)?.zip(find(ruby, second)?);
        files.is_some_and(|(first, second)| (first.dev(), first.ino()) == (second.dev(), second.ino()))
    };
    "readable?" (name: Name) => is_accessible(&name, AccessFlags::R_OK, AtFlags::AT_EACCESS);
    "writable?" (name: Name) => is_accessible(&name, AccessFlags::W_OK, AtFlags::AT_EACCESS);
    "executable?" (name: Name) => is_accessible(&name, AccessFlags::X_OK, AtFlags::AT_EACCESS);
    "readable_real?" (name: Name) => is_accessible(&name, AccessFlags::R_OK, AtFlags::empty());
    "writable_real?" (name: Name) => is_accessible(&name, AccessFlags::W_OK, AtFlags::empty());
    "executable_real?" (name: Name) => is_accessible(&name, AccessFlags::X_OK, AtFlags::empty());
}

methods! { FILE_CLASS = |ruby, class: &Value, call|
    "stat" (name: Name) => attempt(ruby, "rb_file_s_stat", &name, name.metadata()).and_then(|file| wrap(ruby, file))?;
    "lstat" (name: Name) => {
        attempt(ruby, "rb_file_s_lstat", &name, name.symlink_metadata()).and_then(|file| wrap(ruby, file))?
    };
    "ftype" (name: Name) => kind_of(&attempt(ruby, "rb_file_s_ftype", &name, name.symlink_metadata())?);
    "atime" (subject: &Value) => {
        required(ruby, "rb_file_s_atime", subject).and_then(|file| time(ruby, file.atime(), file.atime_nsec()))?
    };
    "mtime" (subject: &Value) => {
        required(ruby, "rb_file_s_mtime", subject).and_then(|file| time(ruby, file.mtime(), file.mtime_nsec()))?
    };
    "ctime" (subject: &Value) => {
        required(ruby, "rb_file_s_ctime", subject).and_then(|file| time(ruby, file.ctime(), file.ctime_nsec()))?
    };
    "birthtime" (subject: &Value) => required(ruby, "rb_file_s_birthtime", subject).and_then(|file| birth(ruby, &file))?;
}

methods! { STAT_MAKING = |ruby, stat: &Object, call|
    "__read" (name: Name) => {
        stat.clone().carrying(attempt(ruby, "rb_stat_init", &name, name.metadata())?);
    };
}

methods! { STAT = |ruby, file: &Metadata, call|
    "dev" () => file.dev() as i64;
    "dev_major" () => libc::major(file.dev() as _) as i64;
    "dev_minor" () => libc::minor(file.dev() as _) as i64;
    "rdev" () => file.rdev() as i64;
    "rdev_major" () => libc::major(file.rdev() as _) as i64;
    "rdev_minor" () => libc::minor(file.rdev() as _) as i64;
    "ino" () => num_bigint::BigInt::from(file.ino());
    "mode" () => file.mode();
    "nlink" () => file.nlink() as i64;
    "uid" () => file.uid();
    "gid" () => file.gid();
    "size" () => file.size() as i64;
    "blksize" () => file.blksize() as i64;
    "blocks" () => file.blocks() as i64;
    "atime" () => time(ruby, file.atime(), file.atime_nsec())?;
    "mtime" () => time(ruby, file.mtime(), file.mtime_nsec())?;
    "ctime" () => time(ruby, file.ctime(), file.ctime_nsec())?;
    "birthtime" () => birth(ruby, file)?;
    "ftype" () => kind_of(file);
    "symlink?" () => file.is_symlink();
    "readable?" () => permits(file, 0o4, unistd::geteuid(), unistd::getegid());
    "writable?" () => permits(file, 0o2, unistd::geteuid(), unistd::getegid());
    "executable?" () => permits(file, 0o1, unistd::geteuid(), unistd::getegid());
    "readable_real?" () => permits(file, 0o4, unistd::getuid(), unistd::getgid());
    "writable_real?" () => permits(file, 0o2, unistd::getuid(), unistd::getgid());
    "executable_real?" () => permits(file, 0o1, unistd::getuid(), unistd::getgid());
}

pub fn wrap(ruby: &mut Ruby, file: Metadata) -> Flow<Object> {
    let class = ruby.library_class("File::Stat")?;
    Ok(ruby.new_object(class).carrying(file))
}

fn is_io(ruby: &mut Ruby, subject: &Value) -> Flow<bool> {
    Ok(!matches!(subject, Value::Text(_)) && ruby.try_convert(subject, ruby.core.io, sym!("to_io"))?.is_some())
}

fn find(ruby: &mut Ruby, subject: &Value) -> Flow<Option<Metadata>> {
    if is_io(ruby, subject)? {
        return port_of(ruby, subject)?.metadata(ruby).map(Some);
    }
    Ok(Name(paths::encoded(ruby, subject)?).metadata().ok())
}

fn required(ruby: &mut Ruby, call: &str, subject: &Value) -> Flow<Metadata> {
    if is_io(ruby, subject)? {
        return port_of(ruby, subject)?.metadata(ruby);
    }
    let name = Name(paths::encoded(ruby, subject)?);
    attempt(ruby, call, &name, fs::metadata(&*name))
}

fn time(ruby: &mut Ruby, seconds: i64, nanoseconds: i64) -> Flow<Value> {
    let class = ruby.library_class("Time")?;
    ruby.send(&class.into(), sym!("at"), &[seconds.into(), nanoseconds.into(), sym!("nsec").into()])
}

fn birth(ruby: &mut Ruby, file: &Metadata) -> Flow<Value> {
    let Some(age) = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()) else {
        let message = "birthtime() function is unimplemented on this filesystem";
        return Err(ruby.error(crate::runtime::ruby::Error::NotImplemented, message));
    };
    time(ruby, age.as_secs() as i64, age.subsec_nanos().into())
}

fn kind_of(file: &Metadata) -> &'static str {
    match file.mode() as libc::mode_t & libc::S_IFMT {
        libc::S_IFREG => "file",
        libc::S_IFDIR => "directory",
        libc::S_IFLNK => "link",
        libc::S_IFCHR => "characterSpecial",
        libc::S_IFBLK => "blockSpecial",
        libc::S_IFIFO => "fifo",
        libc::S_IFSOCK => "socket",
        _ => "unknown",
    }
}

fn is_accessible(name: &Name, access: AccessFlags, identity: AtFlags) -> bool {
    unistd::faccessat(AT_FDCWD, &**name, access, identity).is_ok()
}

fn is_in_group(file: &Metadata, own: Gid) -> bool {
    let group = Gid::from_raw(file.gid());
    group == own || crate::library::ruby::processes::supplementary_groups().contains(&group)
}

/// Whether the mode grants `bit`, which is one of the three for others, to this user and group.
fn permits(file: &Metadata, bit: u32, user: Uid, group: Gid) -> bool {
    let shift = match () {
        () if user.is_root() => return bit != 0o1 || file.is_dir() || file.mode() & 0o111 != 0,
        () if file.uid() == user.as_raw() => 6,
        () if is_in_group(file, group) => 3,
        () => 0,
    };
    file.mode() >> shift & bit != 0
}
