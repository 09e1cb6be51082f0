//! `stat`, `lstat` and the file tests. The last result is kept for the handle `_`.

use std::fs::{self, File, Metadata};
use std::io::{IsTerminal, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use nix::fcntl::{AT_FDCWD, AtFlags};
use nix::unistd::{self, AccessFlags};

use super::errno::OrErrno;
use super::{directories, path_of, variables};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::io::{Direction, Handle};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, overload};
use crate::runtime::{Flow, Hints, Host, Want};
use crate::value::{Str, Value, WeakReference};

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Links {
    #[default]
    Follow,
    Describe,
}

#[derive(Clone)]
enum Subject {
    Named(Str),
    Open(Handle),
}

#[derive(Default)]
struct LastStatus {
    metadata: Option<Metadata>,
    /// For `-T _`: a name, or a weak reference to a handle, which must not be kept open.
    name: Str,
    handle: Option<WeakReference>,
    links: Links,
}

/// Nothing, for `_`.
fn subject(host: &mut dyn Host, operand: &Value) -> Flow<Option<Subject>> {
    if matches!(operand, Value::Glob(glob) | Value::GlobRef(glob) if glob.name == *"_" && glob.package == *"main") {
        return Ok(None);
    }
    Ok(Some(match Handle::if_given(host, operand)? {
        Some(handle) => Subject::Open(handle),
        None => Subject::Named(convert::text(host, operand)?),
    }))
}

fn look_up(host: &mut dyn Host, subject: Option<&Subject>, links: Links) -> Flow<Option<Metadata>> {
    let metadata = match subject {
        None if links == Links::Describe && host.extension::<LastStatus>().links != links => {
            let what = if host.operation() == *"lstat" { "lstat()" } else { "-l _" };
            fail!(host, "The stat preceding {what} wasn't an lstat")
        }
        None => return Ok(host.extension::<LastStatus>().metadata.clone().ok_or(nix::Error::EBADF).or_errno(host)),
        Some(Subject::Open(handle)) => {
            let weak = handle.weak_reference();
            *host.extension() = LastStatus { handle: weak, ..LastStatus::default() };
            directories::require_any_descriptor(host, handle)?.and_then(|own| own.file().metadata().or_errno(host))
        }
        Some(Subject::Named(name)) => {
            *host.extension() = LastStatus { name: name.clone(), links, ..LastStatus::default() };
            let call = if links == Links::Follow { fs::metadata } else { fs::symlink_metadata };
            let metadata = super::checked_path(host, name)?.and_then(|path| call(path).or_errno(host));
            if metadata.is_none() {
                super::warn_of_newline(host, name, "stat")?;
            }
            metadata
        }
    };
    host.extension::<LastStatus>().metadata = metadata.clone();
    Ok(metadata)
}

/// What `_` stood for, to be examined again.
fn last_subject(host: &mut dyn Host) -> Flow<Subject> {
    match host.extension::<LastStatus>().handle.as_ref().and_then(WeakReference::upgrade) {
        Some(handle) => Handle::of(host, &handle).map(Subject::Open),
        None => Ok(Subject::Named(host.extension::<LastStatus>().name.clone())),
    }
}

pub fn metadata(host: &mut dyn Host, operand: &Value, links: Links) -> Flow<Option<Metadata>> {
    let subject = subject(host, operand)?;
    if let (Some(Subject::Open(handle)), Links::Describe) = (&subject, links) {
        warnings::warn(host, Category::Io, format_args!("lstat() on filehandle {}", handle.glob.name))?;
    }
    look_up(host, subject.as_ref(), links)
}

/// The thirteen fields of `stat`.
pub fn fields(file: &Metadata) -> Vec<Value> {
    let identity = [file.dev(), file.ino(), file.mode().into(), file.nlink(), file.uid().into(), file.gid().into()];
    let numbers = identity.into_iter().chain([file.rdev(), file.size()]).map(Value::from);
    let times = [file.atime(), file.mtime(), file.ctime()].map(Value::from);
    numbers.chain(times).chain([file.blksize().into(), file.blocks().into()]).collect()
}

fn report(file: Option<Metadata>, want: Want) -> Vec<Value> {
    if want == Want::List { file.as_ref().map(fields).unwrap_or_default() } else { vec![file.is_some().into()] }
}

pub fn stat(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    Ok(report(metadata(host, &arguments[0], Links::Follow)?, want))
}

pub fn lstat(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    Ok(report(metadata(host, &arguments[0], Links::Describe)?, want))
}

/// `-e FILE` and its kin. `is_stacked` says that an inner test, as in `-f -r FILE`, has examined the file.
pub fn test(host: &mut dyn Host, letter: u8, operand: &Value, is_stacked: bool) -> Flow<Value> {
    if let Some(class) = overload::overloading_class(host, operand)
        && let Some(method) = overload::method(host, &class, "-X")?
    {
        return host.call_scalar(&method, &[operand.clone(), [letter].as_slice().into(), Value::False]);
    }
    if letter == b't' {
        return is_terminal(host, operand);
    }
    let subject = match (if is_stacked { None } else { subject(host, operand)? }, letter) {
        (Some(Subject::Open(handle)), b'l') => Some(link_named_like(host, &handle, operand)?),
        (None, b'T' | b'B') => Some(last_subject(host)?),
        (subject, _) => subject,
    };
    if let (Some(Subject::Open(_)), b'l') = (&subject, letter) {
        return Ok(Value::Undef);
    }
    if let Some(Subject::Named(name)) = &subject
        && host.site().has(Hints::FILE_TESTS_ASK_SYSTEM)
        && let Some(permission) = permission_for(letter)
    {
        let whose = if letter.is_ascii_lowercase() { AtFlags::AT_EACCESS } else { AtFlags::empty() };
        return Ok(unistd::faccessat(AT_FDCWD, path_of(name), permission, whose).or_errno(host).map(|()| true).into());
    }
    let links = if letter == b'l' { Links::Describe } else { Links::Follow };
    let Some(file) = look_up(host, subject.as_ref(), links)? else { return Ok(Value::Undef) };
    Ok(match letter {
        b's' => file.size().into(),
        b'M' => age_in_days(host, file.mtime()),
        b'A' => age_in_days(host, file.atime()),
        b'C' => age_in_days(host, file.ctime()),
        b'T' | b'B' if file.is_dir() => (letter == b'B').into(),
        b'T' | b'B' => {
            first_block(host, subject)?.map(|block| block.is_empty() || is_text(&block) == (letter == b'T')).into()
        }
        _ => has_property(&file, letter).into(),
    })
}

/// Under `use filetest 'access'` the system answers, since it also knows of access lists and read-only disks.
fn permission_for(letter: u8) -> Option<AccessFlags> {
    let index = b"rwx".iter().position(|known| *known == letter.to_ascii_lowercase())?;
    Some([AccessFlags::R_OK, AccessFlags::W_OK, AccessFlags::X_OK][index])
}

/// A handle is never a link, but a reference to one is taken for a name.
fn link_named_like(host: &mut dyn Host, handle: &Handle, operand: &Value) -> Flow<Subject> {
    *host.extension() = LastStatus::default();
    let name = if matches!(operand, Value::IoRef(_)) { String::new() } else { format!(" {}", handle.glob.name) };
    warnings::warn(host, Category::Io, format_args!("Use of -l on filehandle{name}"))?;
    host.errno = libc::EBADF;
    Ok(if operand.is_reference() {
        Subject::Named(convert::text(host, operand)?)
    } else {
        Subject::Open(handle.clone())
    })
}

fn has_property(file: &Metadata, letter: u8) -> bool {
    let kind = file.file_type();
    match letter {
        b'e' => true,
        b'z' => file.size() == 0,
        b'f' => kind.is_file(),
        b'd' => kind.is_dir(),
        b'l' => kind.is_symlink(),
        b'p' => kind.is_fifo(),
        b'S' => kind.is_socket(),
        b'b' => kind.is_block_device(),
        b'c' => kind.is_char_device(),
        b'u' => file.mode() & 0o4000 != 0,
        b'g' => file.mode() & 0o2000 != 0,
        b'k' => file.mode() & 0o1000 != 0,
        b'o' => file.uid() == unistd::geteuid().as_raw(),
        b'O' => file.uid() == unistd::getuid().as_raw(),
        b'r' | b'w' | b'x' => permits(file, letter, unistd::geteuid(), unistd::getegid()),
        b'R' | b'W' | b'X' => permits(file, letter.to_ascii_lowercase(), unistd::getuid(), unistd::getgid()),
        _ => false,
    }
}

fn permits(file: &Metadata, letter: u8, user: unistd::Uid, group: unistd::Gid) -> bool {
    if user.is_root() {
        return letter != b'x' || file.is_dir() || file.mode() & 0o111 != 0;
    }
    let is_member =
        || std::iter::once(group).chain(variables::supplementary_groups()).any(|id| id.as_raw() == file.gid());
    let class = if file.uid() == user.as_raw() { 6 } else { 3 * u32::from(is_member()) };
    b"xwr".iter().position(|known| *known == letter).is_some_and(|bit| file.mode() >> class >> bit & 1 == 1)
}

/// Counted from `$^T`.
fn age_in_days(host: &mut dyn Host, time: i64) -> Value {
    let start = convert::plain_number(&host.symbols.global("\x14").scalar().raw()).float();
    ((start - time as f64) / 86_400.0).into()
}

fn is_terminal(host: &mut dyn Host, operand: &Value) -> Flow<Value> {
    let handle = match subject(host, operand)? {
        Some(Subject::Open(handle)) => handle,
        Some(Subject::Named(name)) if !name.is_empty() && name.bytes().iter().all(u8::is_ascii_digit) => {
            return Ok((super::calls::isatty(super::int(host, &name.into())?) == 1).into());
        }
        Some(Subject::Named(name)) => Handle::of(host, &name.into())?,
        None => Handle::of(host, operand)?,
    };
    let descriptor = handle.descriptor().ok_or(nix::Error::EBADF).or_errno(host);
    Ok(descriptor.map(|descriptor| descriptor.file().is_terminal()).into())
}

fn first_block(host: &mut dyn Host, subject: Option<Subject>) -> Flow<Option<Vec<u8>>> {
    const LENGTH: usize = 512;
    if let Some(Subject::Open(handle)) = subject {
        return handle.attempt(host, Direction::Input, |channel| {
            channel.stream.fetch_up_to(1)?;
            Ok(channel.stream.unread().iter().take(LENGTH).copied().collect())
        });
    }
    let (name, mut block) = (host.extension::<LastStatus>().name.clone(), Vec::new());
    let count = File::open(path_of(&name)).and_then(|file| file.take(LENGTH as u64).read_to_end(&mut block));
    Ok(count.or_errno(host).map(|_| block))
}

/// Text is UTF-8, or has no NUL and at most a third of odd bytes.
fn is_text(block: &[u8]) -> bool {
    let is_utf8 = std::str::from_utf8(block).err().is_none_or(|error| error.error_len().is_none());
    let odd = block.iter().filter(|byte| !matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t' | 8 | 12 | 27)).count();
    is_utf8 && !block.is_ascii() || !block.contains(&0) && odd * 3 <= block.len()
}
