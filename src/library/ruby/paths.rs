//! Names of files: reading one from an argument, and the work on them that needs no file system.
//!
//! A name is bytes, whatever its encoding says.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use nix::unistd::{User, getuid};

use crate::runtime::Flow;
use crate::runtime::process::{environment_variable, path_of};
use crate::runtime::ruby::{Outcome, Parameter, Ruby, characters, raise};
use crate::value::ruby::{Encoded, Encoding, sym};
use crate::value::{Str, Value};

/// The name that a string, or something with `to_path`, stands for.
pub fn encoded(ruby: &mut Ruby, name: &Value) -> Flow<Encoded> {
    let converted = if let Value::Text(_) = name { None } else { ruby.try_send(name, sym!("to_path"), &[])? };
    let text = ruby.encoded(converted.as_ref().unwrap_or(name))?;
    if !text.encoding().is_ascii_compatible() {
        let message = format!("incompatible character encoding: {}", text.encoding().name());
        return Err(ruby.incompatibility(message));
    }
    if text.bytes().contains(&0) {
        raise!(ruby, Argument, "path name contains null byte");
    }
    Ok(text)
}

pub fn text(ruby: &mut Ruby, name: &Value) -> Flow<Str> {
    encoded(ruby, name).map(|name| name.storage().clone())
}

/// A parameter that names a file.
pub struct Name(pub Encoded);

impl Parameter<'_> for Name {
    fn take(ruby: &mut Ruby, remaining: &mut &[Value]) -> Flow<Name> {
        encoded(ruby, remaining.split_off_first().unwrap_or(Value::UNDEF)).map(Name)
    }
}

impl std::ops::Deref for Name {
    type Target = Path;

    fn deref(&self) -> &Path {
        path_of(self.0.storage())
    }
}

impl Name {
    /// Another name, in the encoding of this one.
    pub fn alike(&self, other: impl AsRef<OsStr>) -> Encoded {
        let is_outgrown = self.0.encoding() == Encoding::US_ASCII && !other.as_ref().is_ascii();
        Encoded::new(other.as_ref().as_bytes(), if is_outgrown { Encoding::UTF_8 } else { self.0.encoding() })
    }
}

/// A name that the system gave, as a string.
pub fn value(name: impl AsRef<OsStr>) -> Value {
    characters::utf8(name.as_ref().as_bytes()).into_value()
}

/// An absolute path without its `.` and `..`, whatever links they cross.
pub fn normalized(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut kept, part| {
        match part {
            Component::ParentDir => _ = kept.pop(),
            part => kept.push(part),
        }
        kept
    })
}

/// `File.absolute_path`
pub fn absolute(ruby: &mut Ruby, name: &Path, base: Option<&Path>) -> Flow<PathBuf> {
    let path = base.map_or_else(|| name.to_owned(), |base| base.join(name));
    if path.is_absolute() {
        return Ok(normalized(&path));
    }
    let current = std::env::current_dir().map_err(|error| ruby.system_error(&error, "getcwd"))?;
    Ok(normalized(&current.join(path)))
}

/// `File.expand_path`
pub fn expanded(ruby: &mut Ruby, name: &Str, base: Option<&Path>) -> Flow<PathBuf> {
    let Some(rest) = name.bytes().strip_prefix(b"~") else { return absolute(ruby, path_of(name), base) };
    let (user, rest) = rest.split_at(memchr::memchr(b'/', rest).unwrap_or(rest.len()));
    let mut path = home(ruby, user)?.into_os_string();
    if !path.as_bytes().starts_with(b"/") {
        raise!(ruby, Argument, "non-absolute home");
    }
    path.push(OsStr::from_bytes(rest));
    Ok(normalized(Path::new(&path)))
}

/// The home of a user, or with an empty name that of the one who runs the program.
pub fn home(ruby: &mut Ruby, user: &[u8]) -> Flow<PathBuf> {
    if !user.is_empty() {
        let name = String::from_utf8_lossy(user);
        let Ok(Some(user)) = User::from_name(&name) else { raise!(ruby, Argument, "user {name} doesn't exist") };
        return Ok(user.dir);
    }
    if let Some(home) = environment_variable(ruby.host.perl(), "HOME") {
        return Ok(path_of(&home).to_owned());
    }
    let Ok(Some(user)) = User::from_uid(getuid()) else {
        raise!(ruby, Argument, "couldn't find HOME environment -- expanding '~'")
    };
    Ok(user.dir)
}
