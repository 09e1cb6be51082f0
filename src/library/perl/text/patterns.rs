//! The functions of `re`, which exist before it is loaded.

use super::optional;
use crate::runtime::perl::convert;
use crate::runtime::perl::regex::Regex;
use crate::runtime::perl::regex::variables::Names;
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::Value;

pub static RE: &[Native] = &[
    Native::scalar("is_regexp", 1, |_, given| Ok(Regex::of(&given[0]).is_some().into())).prototyped("$"),
    Native::list("regexp_pattern", 1, pattern).prototyped("$"),
    Native::scalar("regname", 1, |host, given| {
        let name = convert::text(host, &given[0])?;
        Ok(names(host, optional(given, 1))?.value(host, &name).into())
    })
    .prototyped(";$$"),
    Native::list("regnames", 0, |host, given, _| {
        Ok(names(host, optional(given, 0))?.keys(host).into_iter().map(Value::from).collect())
    })
    .prototyped(";$"),
    Native::scalar("regnames_count", 0, |host, _| {
        Ok(Some(Names::All.keys(host).len()).filter(|count| *count > 0).into())
    })
    .prototyped(""),
];

fn names(host: &mut dyn Host, wants_all: &Value) -> Flow<Names> {
    Ok(if convert::truth(host, wants_all)? { Names::All } else { Names::First })
}

fn pattern(_: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    Ok(match (Regex::of(&arguments[0]).map(|regex| regex.pattern), want) {
        (Some(pattern), Want::List) => vec![pattern.source.clone().into(), pattern.modifiers.to_string().into()],
        (Some(pattern), _) => vec![pattern.text.clone().into()],
        (None, Want::List) => Vec::new(),
        (None, _) => vec![Value::False],
    })
}
