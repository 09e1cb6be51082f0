//! `$!` and `%!`: the error of the last system call that failed.

use std::io;

use super::calls;
use crate::runtime::perl::convert;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::magic::HashMagic;
use crate::runtime::perl::text::locale;
use crate::runtime::{Flow, Host};
use crate::value::Value;

pub trait OrErrno<T> {
    /// The result, or else nothing, with the error left in `$!`.
    fn or_errno(self, host: &mut dyn Host) -> Option<T>;
}

impl<T, E: Into<io::Error>> OrErrno<T> for Result<T, E> {
    #[inline]
    fn or_errno(self, host: &mut dyn Host) -> Option<T> {
        self.map_err(|error| host.errno = of(&error.into())).ok()
    }
}

pub fn of(error: &io::Error) -> i32 {
    error.raw_os_error().unwrap_or(libc::EINVAL)
}

pub fn message(code: i32) -> String {
    calls::in_c_locale(|| message_in_locale(code))
}

pub fn message_in_locale(code: i32) -> String {
    let text = if code == 0 { String::new() } else { io::Error::from_raw_os_error(code).to_string() };
    text.split(" (os error").next().unwrap_or_default().to_owned()
}

/// `$!`, which is in the locale's language under `use locale`.
pub fn current(host: &mut dyn Host) -> Flow<Value> {
    let spell = if locale::applies(host.site(), libc::LC_MESSAGES) { message_in_locale } else { message };
    Ok(Value::dual(host.errno.into(), locale::text(spell(host.errno).as_bytes())))
}

pub fn describe(error: &io::Error) -> String {
    message(of(error))
}

/// Each error of this system, such as `ENOENT`, with its number.
pub fn names() -> impl Iterator<Item = (String, i32)> {
    let synonyms = [("EWOULDBLOCK", libc::EWOULDBLOCK), ("ENOTSUP", libc::ENOTSUP), ("EDEADLOCK", libc::EDEADLK)];
    let known = (1..256).filter(|code| nix::Error::from_raw(*code) != nix::Error::UnknownErrno);
    let named = known.map(|code| (format!("{:?}", nix::Error::from_raw(code)), code));
    named.chain(synonyms.map(|(name, code)| (name.to_owned(), code)))
}

fn code_named(name: &Value) -> Option<i32> {
    let name = convert::plain_text(name);
    names().find(|(known, _)| name == **known).map(|(_, code)| code)
}

/// `%!`, in which only the current error has a true value.
pub struct ByName;

impl HashMagic for ByName {
    fn fetch(&self, host: &mut dyn Host, name: &Value) -> Flow<Value> {
        Ok(code_named(name).map_or("".into(), |code| if code == host.errno { code } else { 0 }.into()))
    }

    fn exists(&self, _: &mut dyn Host, name: &Value) -> Flow<bool> {
        Ok(code_named(name).is_some())
    }

    fn next_key(&self, _: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>> {
        Ok(super::variables::key_after(names().map(|(name, _)| name), previous))
    }

    fn store(&self, host: &mut dyn Host, _: &Value, _: Value) -> Flow<()> {
        fail!(host, "ERRNO hash is read only!")
    }
}
