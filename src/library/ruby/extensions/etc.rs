//! The system's databases of users and groups, and facts about the machine.

use nix::unistd::{Gid, Group, Uid, User};

use crate::library::ruby::paths;
use crate::runtime::process::calls;
use crate::runtime::ruby::{Outcome, characters, methods};
use crate::value::Value;

methods! { ETC = |ruby, etc: &Value, call|
    "__user" (key: &Value) => {
        let found = match key {
            Value::Text(name) => User::from_name(&name.lossy()),
            number => User::from_uid(Uid::from_raw(ruby.integer(number)? as u32)),
        };
        found.ok().flatten().map(user_fields)
    };
    "__group" (key: &Value) => {
        let found = match key {
            Value::Text(name) => Group::from_name(&name.lossy()),
            number => Group::from_gid(Gid::from_raw(ruby.integer(number)? as u32)),
        };
        found.ok().flatten().map(group_fields)
    };
    "__login" () => calls::login_name().map(characters::utf8);
    "__uname" () => {
        let system = nix::sys::utsname::uname().map_err(|error| ruby.system_error(&error.into(), "uname"))?;
        [system.sysname(), system.nodename(), system.release(), system.version(), system.machine()].map(paths::value).to_vec()
    };
    "__sysconf_names" () => vec![
        ("ARG_MAX", libc::_SC_ARG_MAX), ("CHILD_MAX", libc::_SC_CHILD_MAX), ("CLK_TCK", libc::_SC_CLK_TCK),
        ("HOST_NAME_MAX", libc::_SC_HOST_NAME_MAX), ("LOGIN_NAME_MAX", libc::_SC_LOGIN_NAME_MAX),
        ("NGROUPS_MAX", libc::_SC_NGROUPS_MAX), ("NPROCESSORS_CONF", libc::_SC_NPROCESSORS_CONF),
        ("NPROCESSORS_ONLN", libc::_SC_NPROCESSORS_ONLN), ("OPEN_MAX", libc::_SC_OPEN_MAX),
        ("PAGESIZE", libc::_SC_PAGESIZE), ("PAGE_SIZE", libc::_SC_PAGESIZE), ("PHYS_PAGES", libc::_SC_PHYS_PAGES),
        ("RE_DUP_MAX", libc::_SC_RE_DUP_MAX), ("STREAM_MAX", libc::_SC_STREAM_MAX),
        ("SYMLOOP_MAX", libc::_SC_SYMLOOP_MAX), ("TTY_NAME_MAX", libc::_SC_TTY_NAME_MAX),
        ("TZNAME_MAX", libc::_SC_TZNAME_MAX), ("VERSION", libc::_SC_VERSION),
    ];
    "sysconf" (name: i64) => {
        nix::Error::clear();
        match calls::sysconf(name as i32) {
            -1 if nix::Error::last_raw() == 0 => None,
            -1 => return Err(ruby.system_error(&std::io::Error::last_os_error(), "sysconf")),
            value => Some(value),
        }
    };
    "nprocessors" () => std::thread::available_parallelism().map_or(1, usize::from);
}

fn user_fields(user: User) -> Vec<Value> {
    vec![
        user.name.into_value(),
        characters::utf8(user.passwd.as_bytes()).into_value(),
        user.uid.as_raw().into(),
        user.gid.as_raw().into(),
        characters::utf8(user.gecos.as_bytes()).into_value(),
        paths::value(user.dir),
        paths::value(user.shell),
    ]
}

fn group_fields(group: Group) -> Vec<Value> {
    let password = characters::utf8(group.passwd.as_bytes()).into_value();
    vec![group.name.into_value(), password, group.gid.as_raw().into(), group.mem.into_value()]
}
