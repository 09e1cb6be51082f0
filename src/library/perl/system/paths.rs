//! `Cwd`, and the parts of `File::Spec` that programs call in loops.

use std::io;
use std::path::{Path, PathBuf};

use super::exports;
use super::exports::Export::{ByDefault, OnRequest};
use crate::library::perl::entry::{require, set_list, texts};
use crate::runtime::perl::system::errno::OrErrno;
use crate::runtime::perl::system::{files, os_text, path};
use crate::runtime::perl::{convert, hashes, methods};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Str, Value};

pub static CWD: &[Native] = &[
    Native::scalar("getcwd", 0, working_folder),
    Native::scalar("cwd", 0, working_folder),
    Native::scalar("fastcwd", 0, working_folder),
    Native::scalar("fastgetcwd", 0, working_folder),
    Native::scalar("abs_path", 0, real_path),
    Native::scalar("realpath", 0, real_path),
    Native::scalar("fast_abs_path", 0, real_path),
    Native::scalar("fast_realpath", 0, real_path),
    Native::scalar("chdir", 0, change_folder),
];

pub fn prepare_cwd(host: &mut dyn Host) -> Flow<()> {
    let groups = [
        ByDefault.group("", &[], "cwd getcwd fastcwd fastgetcwd"),
        OnRequest.group("", &[], "chdir abs_path fast_abs_path realpath fast_realpath"),
    ];
    exports::publish(host, "Cwd", &groups).map(drop)
}

pub fn working_folder(host: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    Ok(std::env::current_dir().or_errno(host).map(os_text).into())
}

/// The last part of the name, or of the link that it is, need not exist.
fn resolve(name: &Path) -> io::Result<PathBuf> {
    name.canonicalize().or_else(|error| match (error.kind(), name.parent(), name.file_name()) {
        (io::ErrorKind::NotFound, Some(folder), Some(last)) => match name.read_link() {
            Ok(target) => resolve(&folder.join(target)),
            Err(_) => Ok(Path::new(".").join(folder).canonicalize()?.join(last)),
        },
        _ => Err(error),
    })
}

fn real_path(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let name = arguments.first().map_or(Ok(Some(".".into())), |name| path(host, name))?;
    let name = name.map(|name| if name.as_os_str().is_empty() { ".".into() } else { name });
    Ok(name.and_then(|name| resolve(&name).or_errno(host)).map(os_text).into())
}

/// As `chdir`, and keeps `$ENV{PWD}` true.
fn change_folder(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let changed = files::chdir(host, arguments)?;
    if convert::plain_truth(&changed) {
        let (environment, folder) = (host.symbols.global("ENV").hash(), working_folder(host, &[])?);
        hashes::store(host, &environment, &"PWD".into(), folder)?;
    }
    Ok(changed)
}

pub static FILE_SPEC: &[Native] = &[
    Native::scalar("canonpath", 1, canonical_path),
    Native::scalar("catdir", 1, join_folders),
    Native::scalar("catfile", 1, join_file),
];

pub fn prepare_file_spec(host: &mut dyn Host) -> Flow<()> {
    set_list(host, "File::Spec::ISA", ["File::Spec::Unix"]);
    require(host, "File::Spec::Unix")
}

/// Drops what can be dropped without asking the file system: a `..` may follow a link, and so stays.
fn tidy(name: &Str) -> Str {
    let is_absolute = name.bytes().starts_with(b"/");
    let parts = name.bytes().split(|byte| *byte == b'/').filter(|part| !matches!(*part, b"" | b"."));
    let parts: Vec<&[u8]> = parts.skip_while(|part| is_absolute && *part == b"..").collect();
    let start: &[u8] = match is_absolute {
        true => b"/",
        false if parts.is_empty() && !name.is_empty() => b".",
        false => b"",
    };
    Str::from_storage(&[start, &parts.join(&b'/')].concat(), name.is_wide())
}

fn canonical_path(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let name = arguments.get(1).filter(|name| name.is_defined());
    Ok(name.map(|name| convert::text(host, name)).transpose()?.as_ref().map(tidy).into())
}

/// Calls another method of the same class, which a subclass may have replaced.
fn ask(host: &mut dyn Host, class: &Value, method: &str, arguments: &[Value]) -> Flow<Value> {
    Ok(methods::call(host, class, method, arguments, Want::Scalar)?.pop().into())
}

fn join_folders(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let mut name = Str::default();
    for part in texts(host, &arguments[1..])? {
        name.push(&part);
        name.push_str("/");
    }
    ask(host, &arguments[0], "canonpath", &[name.into()])
}

fn join_file(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [class, folders @ .., file] = arguments else { return Ok(Value::Undef) };
    let file = ask(host, class, "canonpath", std::slice::from_ref(file))?;
    if folders.is_empty() {
        return Ok(file);
    }
    let mut name = ask(host, class, "catdir", folders).and_then(|folder| convert::text(host, &folder))?;
    name.push_str(if name.bytes().ends_with(b"/") { "" } else { "/" });
    convert::append(host, &mut name, &file).map(|()| name.into())
}
