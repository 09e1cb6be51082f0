//! Functions on files by name: removing, linking, and changing their owner, mode and times.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{self as unix, DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::sys::stat::{self, UtimensatFlags};
use nix::sys::time::TimeSpec;

use super::errno::OrErrno;
use super::{calls, environment_variable, int, os_text, path};
use crate::runtime::perl::convert;
use crate::runtime::perl::io::Handle;
use crate::runtime::perl::tie;
use crate::runtime::{Flow, Host, Want};
use crate::value::Value;

/// A file as an argument gives it: by name, or by an open handle.
enum Subject<'a> {
    Named(&'a Path),
    Open(&'a File),
}

/// Counts the files for which `action` succeeds.
fn for_each(host: &mut dyn Host, files: &[Value], action: impl Fn(Subject) -> io::Result<()>) -> Flow<Value> {
    let mut count = 0;
    for file in files {
        let outcome = match Handle::if_given(host, file)? {
            Some(handle) => Some(match super::directories::any_descriptor(&handle) {
                Some(descriptor) => action(Subject::Open(descriptor.file())),
                None => Err(nix::Error::EBADF.into()),
            }),
            None => path(host, file)?.map(|path| action(Subject::Named(&path))),
        };
        count += i32::from(outcome.and_then(|outcome| outcome.or_errno(host)).is_some());
    }
    Ok(count.into())
}

/// Gives 1 or 0.
fn on_path(host: &mut dyn Host, name: &Value, action: impl FnOnce(PathBuf) -> io::Result<()>) -> Flow<Value> {
    Ok(i32::from(path(host, name)?.and_then(|path| action(path).or_errno(host)).is_some()).into())
}

fn on_pair(host: &mut dyn Host, names: &[Value], action: fn(PathBuf, PathBuf) -> io::Result<()>) -> Flow<Value> {
    let Some(first) = path(host, &names[0])? else { return Ok(0.into()) };
    on_path(host, &names[1], |second| action(first, second))
}

pub fn unlink(host: &mut dyn Host, names: &[Value]) -> Flow<Value> {
    let mut count = 0;
    for name in names {
        count += i32::from(path(host, name)?.and_then(|path| fs::remove_file(path).or_errno(host)).is_some());
    }
    Ok(count.into())
}

pub fn chmod(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [mode, files @ ..] = arguments else { return Ok(0.into()) };
    let mode = int(host, mode)? as u32;
    for_each(host, files, |file| match file {
        Subject::Named(path) => fs::set_permissions(path, Permissions::from_mode(mode)),
        Subject::Open(file) => file.set_permissions(Permissions::from_mode(mode)),
    })
}

pub fn chown(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [user, group, files @ ..] = arguments else { return Ok(0.into()) };
    let (user, group) = (Some(int(host, user)? as u32), Some(int(host, group)? as u32));
    for_each(host, files, |file| match file {
        Subject::Named(path) => unix::chown(path, user, group),
        Subject::Open(file) => unix::fchown(file, user, group),
    })
}

pub fn utime(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    set_times(host, arguments, f64::trunc)
}

/// `round` gives the part of each time that is kept. Two undefined times mean now.
pub fn set_times(host: &mut dyn Host, arguments: &[Value], round: fn(f64) -> f64) -> Flow<Value> {
    let [accessed, modified, files @ ..] = arguments else { return Ok(0.into()) };
    let is_now = !accessed.is_defined() && !modified.is_defined();
    let mut time = |time| {
        let seconds = if is_now { return Ok(TimeSpec::UTIME_NOW) } else { round(convert::float(host, time)?) };
        Flow::Ok(TimeSpec::new(seconds.floor() as _, ((seconds - seconds.floor()) * 1e9) as _))
    };
    let (accessed, modified) = (time(accessed)?, time(modified)?);
    for_each(host, files, |file| match file {
        Subject::Named(path) => {
            Ok(stat::utimensat(nix::fcntl::AT_FDCWD, path, &accessed, &modified, UtimensatFlags::FollowSymlink)?)
        }
        Subject::Open(file) => Ok(stat::futimens(file, &accessed, &modified)?),
    })
}

pub fn rename(host: &mut dyn Host, names: &[Value]) -> Flow<Value> {
    on_pair(host, names, fs::rename)
}

pub fn link(host: &mut dyn Host, names: &[Value]) -> Flow<Value> {
    on_pair(host, names, fs::hard_link)
}

pub fn symlink(host: &mut dyn Host, names: &[Value]) -> Flow<Value> {
    on_pair(host, names, unix::symlink)
}

pub fn readlink(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(path(host, &arguments[0])?.and_then(|path| fs::read_link(path).or_errno(host)).map(os_text).into())
}

pub fn mkdir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let mode = arguments.get(1).map_or(Ok(0o777), |mode| int(host, mode))? as u32;
    on_path(host, &arguments[0], |path| fs::DirBuilder::new().mode(mode).create(path))
}

pub fn rmdir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    on_path(host, &arguments[0], fs::remove_dir)
}

pub fn chroot(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    super::claim_process(host, "chroot")?;
    on_path(host, &arguments[0], unix::chroot)
}

pub fn chdir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    super::claim_process(host, "chdir")?;
    let mut home = || environment_variable(host, "HOME").or_else(|| environment_variable(host, "LOGDIR"));
    let folder = arguments.first().cloned().or_else(|| home().map(Value::from));
    let Some(folder) = folder.ok_or(nix::Error::EINVAL).or_errno(host) else { return Ok(0.into()) };
    if let Some(handle) = Handle::if_given(host, &folder)? {
        super::directories::require_any_descriptor(host, &handle)?;
    }
    for_each(host, &[folder], |folder| match folder {
        Subject::Named(path) => std::env::set_current_dir(path),
        Subject::Open(file) => Ok(nix::unistd::fchdir(file)?),
    })
}

pub fn umask(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let new = arguments.first().filter(|mask| mask.is_defined()).map(|mask| int(host, mask)).transpose()?;
    // The mask can be read only by setting it.
    let old = calls::umask(0o022);
    calls::umask(new.map_or(old, |new| new as libc::mode_t));
    Ok((old as i64).into())
}

/// `dbmopen \%HASH, NAME, PERMISSIONS`. Without permissions, no file is made. One that cannot be written is read.
pub fn dbmopen(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let class = host.require(&"AnyDBM_File.pm".into()).map(|_| "AnyDBM_File");
    let class = class.or_else(|_| host.require(&"SDBM_File.pm".into()).map(|_| "SDBM_File"))?;
    let creates = if arguments[2].is_defined() { libc::O_CREAT } else { 0 };
    let permissions = super::int(host, &arguments[2])?;
    for flags in [libc::O_RDWR | creates, libc::O_RDONLY] {
        let request = [arguments[0].clone(), class.into(), arguments[1].clone(), flags.into(), permissions.into()];
        if let Some(object) = tie::tie(host, &request, Want::Scalar)?.pop().filter(Value::is_reference) {
            return Ok(object);
        }
    }
    Ok(Value::Undef)
}
