//! What the installed `Sys::Syslog` expects of its C half.

use super::exports::Constants;
use crate::runtime::perl::convert;
use crate::runtime::perl::system::{bytes, calls, int};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::Value;

const CONSTANTS: Constants = constants! {
    LOG_EMERG LOG_ALERT LOG_CRIT LOG_ERR LOG_WARNING LOG_NOTICE LOG_INFO LOG_DEBUG LOG_AUTH LOG_AUTHPRIV LOG_CRON
    LOG_DAEMON LOG_FTP LOG_KERN LOG_LOCAL0 LOG_LOCAL1 LOG_LOCAL2 LOG_LOCAL3 LOG_LOCAL4 LOG_LOCAL5 LOG_LOCAL6 LOG_LOCAL7
    LOG_LPR LOG_MAIL LOG_NEWS LOG_SYSLOG LOG_USER LOG_UUCP LOG_CONS LOG_NDELAY LOG_NOWAIT LOG_ODELAY LOG_PERROR LOG_PID
    LOG_FACMASK LOG_PRIMASK LOG_NFACILITIES = 24
};

pub static SYSLOG: &[Native] = &[
    Native::list("constant", 1, constant),
    Native::scalar("_PATH_LOG", 0, |_, _| Ok("/dev/log".into())).prototyped(""),
    Native::scalar("LOG_MASK", 1, |host, given| Ok((1i64 << (int(host, &given[0])? & 31)).into())),
    Native::scalar("LOG_UPTO", 1, |host, given| Ok(((2i64 << (int(host, &given[0])? & 31)) - 1).into())),
    Native::scalar("LOG_PRI", 1, |host, given| Ok((int(host, &given[0])? & libc::LOG_PRIMASK).into())),
    Native::scalar("LOG_FAC", 1, |host, given| Ok(((int(host, &given[0])? & libc::LOG_FACMASK) >> 3).into())),
    Native::scalar("LOG_MAKEPRI", 2, |host, given| Ok((int(host, &given[0])? | int(host, &given[1])?).into())),
    Native::scalar("openlog_xs", 3, |host, given| {
        calls::open_log(bytes(host, &given[0])?.bytes(), int(host, &given[1])?, int(host, &given[2])?);
        Ok(Value::Undef)
    }),
    Native::scalar("syslog_xs", 2, |host, given| {
        calls::log(int(host, &given[0])?, convert::text(host, &given[1])?.bytes());
        Ok(Value::Undef)
    }),
    Native::scalar("closelog_xs", 0, |_, _| {
        calls::closelog();
        Ok(Value::Undef)
    }),
];

/// Gives an error, or else `undef` and the value.
fn constant(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let name = convert::text(host, &arguments[0])?;
    Ok(match CONSTANTS.iter().find(|(known, _)| name == **known) {
        Some((_, value)) => vec![Value::Undef, (*value).into()],
        None => vec![format!("{name} is not a valid Sys::Syslog macro").into()],
    })
}
