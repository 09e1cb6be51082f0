//! The functions of `re` and `Tie::Hash::NamedCapture`, which exist before either is loaded.

use super::optional;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::magic::HashMagic;
use crate::runtime::perl::regex::variables::{NAMES_FLAGS as FLAGS, Names};
use crate::runtime::perl::regex::{Anchor, Pattern, Regex};
use crate::runtime::perl::{convert, destruction, scalars};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Hash, Scalar, Value};

pub static RE: &[Native] = &[
    Native::scalar("is_regexp", 1, |_, given| Ok(Regex::of(&given[0]).is_some().into())).prototyped("$"),
    Native::list("regmust", 1, required_texts).prototyped("$"),
    Native::scalar("optimization", 1, |_, given| {
        Ok(Regex::of(&given[0]).map(|regex| optimization(&regex.pattern)).into())
    })
    .prototyped("$"),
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

/// A method that takes `$count` arguments. It either reads `$names`, or is refused.
macro_rules! method {
    ($name:literal $usage:literal $count:literal) => {
        Native::scalar($name, 0, |host, arguments| {
            check_usage(host, $name, $usage, arguments.len() == $count + 1)?;
            Err(errors::read_only(host))
        })
    };
    ($name:literal $usage:literal $count:literal |$host:ident, $names:pat_param, $given:pat_param| $body:expr) => {
        Native::scalar($name, 0, |$host, arguments| {
            check_usage($host, $name, $usage, arguments.len() == $count + 1)?;
            let (Some($names), $given) = (tied_names($host, &arguments[0])?, &arguments[1..]) else {
                return Ok(Value::Undef);
            };
            $body.map(Value::from)
        })
    };
}

fn check_usage(host: &mut dyn Host, method: &str, usage: &str, is_right: bool) -> Flow<()> {
    if !is_right {
        fail!(host, "Usage: Tie::Hash::NamedCapture::{method}({usage})");
    }
    Ok(())
}

pub static NAMED_CAPTURE: &[Native] = &[
    Native::scalar("TIEHASH", 1, tie_hash),
    Native::list("flags", 0, |_, _, _| Ok(FLAGS.map(Value::from).into())),
    method!("FETCH" "$key" 1 |host, names, given| names.fetch(host, &given[0])),
    method!("EXISTS" "$key" 1 |host, names, given| names.exists(host, &given[0])),
    method!("FIRSTKEY" "" 0 |host, names, _| names.next_key(host, None)),
    method!("NEXTKEY" "$lastkey" 1 |host, names, given| names.next_key(host, given.first())),
    method!("SCALAR" "" 0 |host, names, _| Flow::Ok(names.keys(host).len())),
    method!("STORE" "$key, $value" 2 ),
    method!("DELETE" "$key" 1 ),
    method!("CLEAR" "" 0 ),
];

fn tie_hash(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let is_all = |option: &[Value]| convert::plain_text(&option[0]) == *"all" && convert::plain_truth(&option[1]);
    let flag = FLAGS[usize::from(arguments[1..].chunks_exact(2).any(is_all))];
    let (object, class) = (Value::ScalarRef(Scalar::holding(flag.into())), convert::text(host, &arguments[0])?);
    let class = host.symbols.class(&class);
    destruction::bless(host, &object, class);
    Ok(object)
}

fn tied_names(host: &mut dyn Host, object: &Value) -> Flow<Option<Names>> {
    let Value::ScalarRef(cell) = object else { return Ok(None) };
    let is_all = matches!(scalars::get(host, cell)?, Value::Int(flag) if flag == FLAGS[1]);
    Ok(Some(if is_all { Names::All } else { Names::First }))
}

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

/// The anchored and the floating text that every match has, each in quotes.
fn required_texts(_: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let Some(regex) = Regex::of(&arguments[0]).filter(|regex| regex.pattern.study.longest().is_some()) else {
        return Ok(vec![Value::Undef]);
    };
    let texts = [&regex.pattern.study.anchored, &regex.pattern.study.floating];
    Ok(texts.map(|required| required.as_ref().map(|required| format!("'{}'", required.text)).into()).into())
}

/// What is known of every match, under perl's names. Those for shortcuts that only its engine has are off.
fn optimization(pattern: &Pattern) -> Hash {
    let (study, facts) = (&pattern.study, Hash::default());
    let set = |name: &str, value: Value| *facts.table_mut().entry(&name.into()) = value;
    let flag = |name: &str, is_on: bool| set(name, i64::from(is_on).into());
    ["minlen", "minlenret"].into_iter().for_each(|name| set(name, study.least.into()));
    ["noscan", "skip"].into_iter().for_each(|name| flag(name, false));
    flag("isall", pattern.literal().is_some());
    flag("implicit", study.is_anchor_implied);
    for anchor in [Anchor::Start, Anchor::LineStart, Anchor::Position] {
        flag(&format!("anchor {}", anchor.name()), study.anchor == Some(anchor));
    }
    for (kind, required) in [("anchored", &study.anchored), ("floating", &study.floating)] {
        let (least, most) = required.as_ref().map_or((0, 0), |required| required.offset);
        set(kind, required.as_ref().map(|required| &required.text).into());
        set(&format!("{kind} min offset"), least.into());
        set(&format!("{kind} max offset"), most.min(isize::MAX as usize).into());
    }
    set("checking", study.longest().map_or("none", |(kind, _)| kind).into());
    set("gofs", study.position_lead.into());
    facts
}
