//! `POSIX`'s signal masks, and the statuses of children. A `POSIX::SigSet` is a hash whose keys are signals.

use nix::sys::signal::SigSet;

use super::calls;
use super::system::outcome;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::system::int;
use crate::runtime::perl::{convert, signals};
use crate::runtime::{Flow, Host, Native};
use crate::value::{Hash, Value};

macro_rules! of_status {
    ($name:ident) => {
        Native::scalar(stringify!($name), 1, |host, given| Ok(i64::from(libc::$name(int(host, &given[0])?)).into()))
    };
}

pub static SIGNALS: &[Native] = &[
    of_status!(WIFEXITED),
    of_status!(WEXITSTATUS),
    of_status!(WIFSIGNALED),
    of_status!(WTERMSIG),
    of_status!(WIFSTOPPED),
    of_status!(WSTOPSIG),
    Native::scalar("sigprocmask", 2, change_mask),
    Native::scalar("sigpending", 1, |host, given| {
        let mut pending = *SigSet::empty().as_ref();
        let result = outcome(host, calls::sigpending(&mut pending))?;
        fill(&members(host, &given[0])?, &pending);
        Ok(result)
    }),
    Native::scalar("sigsuspend", 1, |host, given| {
        let mask = mask_of(&members(host, &given[0])?);
        outcome(host, calls::sigsuspend(&mask))
    }),
    Native::scalar("_signal_name", 1, |host, given| {
        Ok(Some(int(host, &given[0])?).filter(|number| (1..signals::COUNT).contains(number)).map(signals::name).into())
    }),
    Native::scalar("_set_flags", 2, |host, given| {
        let (signal, flags) = (int(host, &given[0])?, int(host, &given[1])?);
        outcome(host, calls::set_signal_flags(signal, flags))
    }),
    Native::scalar("_details", 1, |host, given| {
        let details = Hash::default();
        for (name, number) in calls::signal_details(int(host, &given[0])?) {
            details.table_mut().insert(&name.into(), number.into());
        }
        Ok(details.into())
    }),
];

fn members(host: &mut dyn Host, set: &Value) -> Flow<Hash> {
    match set {
        Value::HashRef(members) if members.header().is_blessed() => Ok(members.clone()),
        _ => fail!(host, "sigset is not of type POSIX::SigSet"),
    }
}

fn mask_of(members: &Hash) -> libc::sigset_t {
    let mut mask = *SigSet::empty().as_ref();
    for (signal, _) in members.table().iter() {
        calls::sigaddset(&mut mask, convert::plain_number(&signal.into()).clamped() as i32);
    }
    mask
}

fn fill(members: &Hash, mask: &libc::sigset_t) {
    members.table_mut().clear();
    for signal in (1..signals::COUNT).filter(|signal| calls::sigismember(mask, *signal) == 1) {
        members.table_mut().insert(&signal.to_string().into(), 1.into());
    }
}

/// `sigprocmask HOW, SET, OLD`
fn change_mask(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let mut set =
        |index: usize| arguments.get(index).filter(|set| set.is_defined()).map(|set| members(host, set)).transpose();
    let (new, old, mut before) = (set(1)?, set(2)?, *SigSet::empty().as_ref());
    let result = calls::sigprocmask(int(host, &arguments[0])?, new.as_ref().map(mask_of).as_ref(), &mut before);
    old.inspect(|old| fill(old, &before));
    outcome(host, result)
}
