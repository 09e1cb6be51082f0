//! The variables that describe this process: `$!`, `$$`, `$<`, `$^X` and the like.

use nix::unistd;

use super::errno::{self, OrErrno};
use super::{calls, checked, os_text, time};
use crate::runtime::perl::convert;
use crate::runtime::perl::magic::{self, Computed, Setter};
use crate::runtime::{Flow, Host};
use crate::value::{Glob, Value};

/// To `setreuid` and `setregid`, the identity that is to stay as it is.
const UNCHANGED: u32 = u32::MAX;

pub fn install(glob: &Glob) {
    let plain = |value: Value| drop(glob.scalar().replace(value));
    let computed = |get, set: Option<Setter>| magic::attach_to_scalar(&glob.scalar(), Computed { get, set });
    match glob.name.bytes() {
        b"!" | b"\x05" => {
            computed(errno::current, Some(set_errno));
            magic::attach_to_hash(&glob.hash(), errno::ByName);
        }
        b"?" | b"\x03HILD_ERROR_NATIVE" => plain(0.into()),
        b"0" => magic::attach_to_scalar(&glob.scalar(), super::title::VARIABLE),
        b"ENV" => super::environment::install(&glob.hash()),
        b"\x13AFE_LOCALES" => plain(1.into()),
        b"$" => plain(std::process::id().into()),
        b"\x14" => plain(time::now().into()),
        b"\x18" => plain(std::env::current_exe().map_or("perlite".into(), os_text).into()),
        b"<" => computed(
            |_| Ok(unistd::getuid().as_raw().into()),
            Some(|host, user| set_identity(host, &user, |user| calls::setreuid(user, UNCHANGED))),
        ),
        b">" => computed(
            |_| Ok(unistd::geteuid().as_raw().into()),
            Some(|host, user| set_identity(host, &user, |user| calls::setreuid(UNCHANGED, user))),
        ),
        b"(" => computed(
            |_| Ok(groups(unistd::getgid())),
            Some(|host, group| set_identity(host, &group, |group| calls::setregid(group, UNCHANGED))),
        ),
        b")" => computed(|_| Ok(groups(unistd::getegid())), Some(set_effective_groups)),
        _ => {}
    }
}

fn set_errno(host: &mut dyn Host, code: Value) -> Flow<()> {
    host.errno = convert::plain_number(&code).clamped() as i32;
    Ok(())
}

fn set_identity(host: &mut dyn Host, identity: &Value, call: fn(u32) -> i32) -> Flow<()> {
    checked(call(convert::plain_number(identity).clamped() as u32)).or_errno(host);
    Ok(())
}

/// The first number is the group, and any others are the supplementary groups.
fn set_effective_groups(host: &mut dyn Host, list: Value) -> Flow<()> {
    #[cfg(not(target_vendor = "apple"))]
    {
        let list = convert::plain_text(&list).to_string();
        let others: Vec<_> = list.split_whitespace().skip(1).flat_map(str::parse).map(unistd::Gid::from_raw).collect();
        if !others.is_empty() {
            unistd::setgroups(&others).or_errno(host);
        }
    }
    set_identity(host, &list, |group| calls::setregid(UNCHANGED, group))
}

pub(super) fn supplementary_groups() -> Vec<unistd::Gid> {
    #[cfg(target_vendor = "apple")]
    return Vec::new();
    #[cfg(not(target_vendor = "apple"))]
    unistd::getgroups().unwrap_or_default()
}

fn groups(first: unistd::Gid) -> Value {
    let all: Vec<String> = std::iter::once(first).chain(supplementary_groups()).map(|id| id.to_string()).collect();
    Value::dual(first.as_raw().into(), all.join(" ").into())
}

/// Steps through a magical hash whose keys are fixed.
pub fn key_after(mut keys: impl Iterator<Item = String>, previous: Option<&Value>) -> Option<Value> {
    if let Some(previous) = previous.map(convert::plain_text) {
        keys.find(|key| previous == **key);
    }
    keys.next().map(Value::from)
}
