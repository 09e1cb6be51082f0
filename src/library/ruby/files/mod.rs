//! The methods of `File` and `Dir` that change or ask the file system.

pub(super) mod glob;
pub(super) mod names;
pub(super) mod status;

use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use nix::fcntl::AT_FDCWD;
use nix::sys::stat::{self, UtimensatFlags};
use nix::sys::time::TimeSpec;

use super::paths::{self, Name};
use super::{io::with_descriptors, require};
use crate::runtime::Flow;
use crate::runtime::process::calls;
use crate::runtime::ruby::{Ruby, methods, raise};
use crate::value::ruby::sym;
use crate::value::{Str, Value};

methods! { FILE_CLASS = |ruby, class: &Value, call|
    "delete unlink" (names: &[Value]) => for_each(ruby, names, |path| fs::remove_file(path))?;
    "chmod" (mode: i64, names: &[Value]) => {
        let permissions = permissions(ruby, mode)?;
        for_each(ruby, names, |path| fs::set_permissions(path, permissions.clone()))?
    };
    "lchmod" (mode: i64, names: &[Value]) => {
        let mode = stat::Mode::from_bits_truncate(mode as _);
        for_each(ruby, names, |path| Ok(stat::fchmodat(AT_FDCWD, path, mode, stat::FchmodatFlags::NoFollowSymlink)?))?
    };
    "chown" (owner: &Value, group: &Value, names: &[Value]) => {
        let [owner, group] = owners(ruby, [owner, group])?;
        for_each(ruby, names, |path| std::os::unix::fs::chown(path, owner, group))?
    };
    "lchown" (owner: &Value, group: &Value, names: &[Value]) => {
        let [owner, group] = owners(ruby, [owner, group])?;
        for_each(ruby, names, |path| std::os::unix::fs::lchown(path, owner, group))?
    };
    "utime" (read: &Value, changed: &Value, names: &[Value]) => {
        set_times(ruby, [read, changed], names, UtimensatFlags::FollowSymlink)?
    };
    "lutime" (read: &Value, changed: &Value, names: &[Value]) => {
        set_times(ruby, [read, changed], names, UtimensatFlags::NoFollowSymlink)?
    };
    "rename" (from: Name, to: Name) => between(ruby, "rb_file_s_rename", [&from, &to], fs::rename(&*from, &*to))?;
    "link" (from: Name, to: Name) => between(ruby, "rb_file_s_link", [&from, &to], fs::hard_link(&*from, &*to))?;
    "symlink" (from: Name, to: Name) => {
        between(ruby, "rb_file_s_symlink", [&from, &to], std::os::unix::fs::symlink(&*from, &*to))?
    };
    "readlink" (link: Name) => paths::value(attempt(ruby, "rb_readlink", &link, fs::read_link(&*link))?);
    "realpath" (name: Name, base: Option<&Value>) => {
        let path = within(ruby, &name, base)?;
        name.alike(attempt(ruby, "rb_realpath_internal", &path, path.canonicalize())?)
    };
    "realdirpath" (name: Name, base: Option<&Value>) => {
        let path = within(ruby, &name, base)?;
        name.alike(attempt(ruby, "realpath_rec", &path, resolve_all_but_last(&path))?)
    };
    "truncate" (name: Name, length: i64) => {
        attempt(ruby, "rb_file_s_truncate", &name, nix::unistd::truncate(&*name, length).map_err(Into::into)).map(|()| 0)?
    };
    "mkfifo" (name: Name, mode: Option<i64>) => {
        let made = nix::unistd::mkfifo(&*name, stat::Mode::from_bits_truncate(mode.unwrap_or(0o666) as _));
        attempt(ruby, "rb_file_s_mkfifo", &name, made.map_err(Into::into)).map(|()| 0)?
    };
    "umask" (mask: Option<i64>) => {
        if mask.is_some() {
            ruby.claim_process("File.umask")?;
        }
        let old = calls::umask(mask.unwrap_or(0o022) as _);
        calls::umask(mask.map_or(old, |mask| mask as _));
        i64::from(old)
    };
}

methods! { DIR_CLASS = |ruby, class: &Value, call|
    "pwd getwd" () => paths::value(std::env::current_dir().map_err(|error| ruby.system_error(&error, "getcwd"))?);
    "home" (user: Option<&Value>) => {
        let user = user.filter(|user| !user.is_nil()).map_or(Ok(Str::default()), |user| ruby.string(user))?;
        paths::value(paths::home(ruby, user.bytes())?)
    };
    "mkdir" (name: Name, mode: Option<i64>) => {
        let made = fs::DirBuilder::new().mode(mode.unwrap_or(0o777) as u32).create(&*name);
        attempt(ruby, "dir_s_mkdir", &name, made).map(|()| 0)?
    };
    "rmdir delete unlink" (name: Name) => attempt(ruby, "dir_s_rmdir", &name, fs::remove_dir(&*name)).map(|()| 0)?;
    "chroot" (name: Name) => {
        ruby.claim_process("Dir.chroot")?;
        attempt(ruby, "dir_s_chroot", &name, std::os::unix::fs::chroot(&*name)).map(|()| 0)?
    };
    "__children" (name: Name) => {
        let entries = with_descriptors(ruby, || fs::read_dir(&*name));
        let names = entries.and_then(|entries| entries.map(|entry| Ok(paths::value(entry?.file_name()))).collect());
        attempt::<Vec<_>>(ruby, "dir_initialize", &name, names)?
    };
    "__change_to" (name: Name) => {
        ruby.claim_process("Dir.chdir")?;
        require::before_changing_folder(ruby);
        attempt(ruby, "dir_chdir0", &name, std::env::set_current_dir(&*name))?
    };
    "__glob" (pattern: Name, flags: i64, base: Name) => {
        let found = glob::expand(&pattern.0, glob::Flags::from_bits_truncate(flags as u32), &base);
        found.iter().map(|path| pattern.alike(path)).collect::<Vec<_>>()
    };
}

/// `call` is what CRuby's message names after an `@`.
pub(super) fn attempt<R>(ruby: &mut Ruby, call: &str, path: &Path, outcome: io::Result<R>) -> Flow<R> {
    outcome.map_err(|error| ruby.system_error(&error, &format!("@ {call} - {}", path.display())))
}

fn between(ruby: &mut Ruby, call: &str, [from, to]: [&Path; 2], outcome: io::Result<()>) -> Flow<i64> {
    let subject = || format!("@ {call} - ({}, {})", from.display(), to.display());
    outcome.map(|()| 0).map_err(|error| ruby.system_error(&error, &subject()))
}

/// Returns how many names there are.
fn for_each(ruby: &mut Ruby, names: &[Value], change: impl Fn(&Path) -> io::Result<()>) -> Flow<usize> {
    let names = names.iter().map(|name| paths::encoded(ruby, name).map(Name)).collect::<Flow<Vec<_>>>()?;
    names.iter().try_for_each(|name| attempt(ruby, "apply2files", name, change(name)))?;
    Ok(names.len())
}

pub(super) fn permissions(ruby: &mut Ruby, mode: i64) -> Flow<fs::Permissions> {
    if i32::try_from(mode).is_err() && u32::try_from(mode).is_err() {
        raise!(ruby, Range, "integer {mode} too big to convert to 'unsigned int'");
    }
    Ok(fs::Permissions::from_mode(mode as u32))
}

/// A user and a group, of which `nil` or -1 leaves one as it is.
pub(super) fn owners(ruby: &mut Ruby, given: [&Value; 2]) -> Flow<[Option<u32>; 2]> {
    let mut read = |id: &Value| if id.is_nil() { Ok(None) } else { ruby.integer(id).map(|id| u32::try_from(id).ok()) };
    Ok([read(given[0])?, read(given[1])?])
}

fn set_times(ruby: &mut Ruby, times: [&Value; 2], names: &[Value], flags: UtimensatFlags) -> Flow<usize> {
    let class = ruby.library_class("Time")?.into();
    let mut read = |time: &Value| {
        if time.is_nil() {
            return Ok(TimeSpec::UTIME_NOW);
        }
        let time = ruby.send(&class, sym!("at"), std::slice::from_ref(time))?;
        let (seconds, nanoseconds) = (ruby.send(&time, sym!("to_i"), &[])?, ruby.send(&time, sym!("nsec"), &[])?);
        Flow::Ok(TimeSpec::new(ruby.integer(&seconds)?, ruby.integer(&nanoseconds)?))
    };
    let (read, changed) = (read(times[0])?, read(times[1])?);
    for_each(ruby, names, |path| Ok(stat::utimensat(AT_FDCWD, path, &read, &changed, flags)?))
}

fn within(ruby: &mut Ruby, name: &Path, base: Option<&Value>) -> Flow<PathBuf> {
    let base = base.filter(|base| !base.is_nil()).map(|base| paths::encoded(ruby, base).map(Name)).transpose()?;
    // The base may be a file, as in `realpath("../other", __FILE__)`.
    let step_up =
        |base: &Path| if base.is_file() { Some(base.parent()?.join(name.strip_prefix("..").ok()?)) } else { None };
    Ok(base.map_or_else(|| name.to_owned(), |base| step_up(&base).unwrap_or_else(|| base.join(name))))
}

/// The real path of a file that need not exist, though its folder must.
fn resolve_all_but_last(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    loop {
        let error = match path.canonicalize() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => error,
            outcome => return outcome,
        };
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Err(error) };
        let folder = folder.canonicalize()?;
        let Ok(target) = fs::read_link(folder.join(name)) else { return Ok(folder.join(name)) };
        path = folder.join(target);
    }
}
