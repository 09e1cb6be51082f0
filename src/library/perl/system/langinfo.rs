//! `I18N::Langinfo`: how the locale names and writes things.

use super::exports::Export::{ByDefault, OnRequest};
use super::exports::{self, Group};
use crate::runtime::perl::system::{calls, int};
use crate::runtime::perl::text::locale;
use crate::runtime::{Flow, Host, Native};
use crate::value::Value;

const GROUPS: &[Group] = &[
    ByDefault.group("", &[], "langinfo"),
    OnRequest.group(
        "",
        constants! {
            ABDAY_1 ABDAY_2 ABDAY_3 ABDAY_4 ABDAY_5 ABDAY_6 ABDAY_7 DAY_1 DAY_2 DAY_3 DAY_4 DAY_5 DAY_6 DAY_7 ABMON_1
            ABMON_2 ABMON_3 ABMON_4 ABMON_5 ABMON_6 ABMON_7 ABMON_8 ABMON_9 ABMON_10 ABMON_11 ABMON_12 MON_1 MON_2 MON_3
            MON_4 MON_5 MON_6 MON_7 MON_8 MON_9 MON_10 MON_11 MON_12 ALT_DIGITS AM_STR PM_STR CODESET CRNCYSTR D_FMT
            D_T_FMT T_FMT T_FMT_AMPM ERA ERA_D_FMT ERA_D_T_FMT ERA_T_FMT NOEXPR NOSTR YESEXPR YESSTR RADIXCHAR THOUSEP
        },
        "",
    ),
];

pub static LANGINFO: &[Native] = &[Native::scalar("langinfo", 1, describe).prototyped("_")];

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    locale::adopt();
    exports::publish(host, "I18N::Langinfo", GROUPS).map(drop)
}

fn describe(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(locale::text(&calls::locale_fact(int(host, &arguments[0])?)).into())
}
