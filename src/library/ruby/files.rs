//! The calls on the file system that `File` and `Dir` are built on.

use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::{fs, io};

use super::ports::{self, Access};
use crate::runtime::Flow;
use crate::runtime::process::{os_text, path_of};
use crate::runtime::ruby::{Outcome, Ruby, characters, methods};
use crate::runtime::stream::{Descriptor, Device};
use crate::value::{Str, Value};

methods! { SUPPORT = |ruby, support: &Value, call|
    "open" (file: &Value, path: Str, flags: i64, permissions: i64) => {
        let access = match flags as i32 & libc::O_ACCMODE {
            libc::O_RDONLY => Access::Read,
            libc::O_WRONLY => Access::Write,
            _ => Access::Both,
        };
        let mut options = fs::OpenOptions::new();
        options
            .read(access != Access::Write)
            .write(access != Access::Read)
            .custom_flags(flags as i32)
            .mode(permissions as u32);
        let opened = attempt(ruby, "rb_sysopen", &path, |path| options.open(path))?;
        file.holder()
            .into_iter()
            .zip([opened])
            .for_each(|(file, opened)| ports::attach(ruby, file, Device::File(Descriptor::new(opened)), access))
    };
    "open_flags" () => vec![
        ("RDONLY", libc::O_RDONLY), ("WRONLY", libc::O_WRONLY), ("RDWR", libc::O_RDWR), ("APPEND", libc::O_APPEND),
        ("CREAT", libc::O_CREAT), ("EXCL", libc::O_EXCL), ("TRUNC", libc::O_TRUNC), ("NONBLOCK", libc::O_NONBLOCK),
    ];
    // Gives the mode, size, three times in nanoseconds, inode, links, user and group; or else the error's number.
    "status" (path: Str, follows: &Value) => {
        match if follows.is_truthy() { fs::metadata(path_of(&path)) } else { fs::symlink_metadata(path_of(&path)) } {
            Ok(file) => Outcome::into_value(status(&file)),
            Err(error) => error.raw_os_error().unwrap_or(libc::EINVAL).into(),
        }
    };
    "accessible?" (path: Str, mode: i64) => {
        nix::unistd::access(path_of(&path), nix::unistd::AccessFlags::from_bits_truncate(mode as i32)).is_ok()
    };
    "children" (path: Str) => attempt(ruby, "dir_initialize", &path, |path| {
        fs::read_dir(path)?.map(|entry| entry.map(|entry| text(entry.file_name()))).collect::<io::Result<Vec<_>>>()
    })?;
    "make_directory" (path: Str) => attempt(ruby, "dir_s_mkdir", &path, |path| fs::create_dir(path))?;
    "remove_directory" (path: Str) => attempt(ruby, "dir_s_rmdir", &path, |path| fs::remove_dir(path))?;
    "directory" () => text(attempt(ruby, "getcwd", &".".into(), |_| std::env::current_dir())?);
    "change_directory" (path: Str) => {
        ruby.claim_process("Dir.chdir")?;
        super::require::before_changing_folder(ruby);
        attempt(ruby, "dir_chdir0", &path, |path| std::env::set_current_dir(path))?
    };
    "remove" (path: Str) => attempt(ruby, "apply2files", &path, |path| fs::remove_file(path))?;
    "rename" (from: Str, to: Str) => attempt(ruby, "rb_file_s_rename", &from, |from| fs::rename(from, path_of(&to)))?;
    "symlink" (target: Str, link: Str) => {
        attempt(ruby, "rb_file_s_symlink", &link, |link| std::os::unix::fs::symlink(path_of(&target), link))?
    };
    "read_link" (path: Str) => text(attempt(ruby, "rb_readlink", &path, |path| fs::read_link(path))?);
    "real_path" (path: Str) => text(attempt(ruby, "rb_realpath_internal", &path, |path| fs::canonicalize(path))?);
    "change_mode" (path: Str, mode: i64) => {
        attempt(ruby, "apply2files", &path, |path| fs::set_permissions(path, fs::Permissions::from_mode(mode as u32)))?
    };
}

fn text(name: impl AsRef<std::ffi::OsStr>) -> Str {
    characters::utf8(os_text(name).bytes())
}

/// `place` is what CRuby's message names after an `@`.
fn attempt<R>(ruby: &mut Ruby, place: &str, path: &Str, action: impl FnOnce(&Path) -> io::Result<R>) -> Flow<R> {
    action(path_of(path))
        .map_err(|error| ruby.system_error(&error, &format!("@ {place} - {}", path_of(path).display())))
}

fn status(file: &fs::Metadata) -> Vec<i64> {
    let time = |seconds: i64, nanoseconds: i64| seconds.saturating_mul(1_000_000_000).saturating_add(nanoseconds);
    let times = [
        time(file.atime(), file.atime_nsec()),
        time(file.mtime(), file.mtime_nsec()),
        time(file.ctime(), file.ctime_nsec()),
    ];
    [
        &[file.mode().into(), file.size() as i64][..],
        &times,
        &[file.ino() as i64, file.nlink() as i64, file.uid().into(), file.gid().into()],
    ]
    .concat()
}
