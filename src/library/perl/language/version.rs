//! Version objects: `1.002003` and `v1.2.3` as lists of numbers that can be compared.

use std::cmp::Ordering;

use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{arrays, convert, destruction, hashes, warnings};
use crate::runtime::{Flow, Host, Native};
use crate::value::{Array, DualPart, Hash, Value};

pub static VERSION: &[Native] = &[
    Native::scalar("new", 0, new),
    Native::scalar("parse", 0, new),
    Native::scalar("noop", 0, refuse),
    Native::scalar("qv", 1, declare),
    Native::scalar("declare", 1, declare),
    Native::scalar("stringify", 1, stringify),
    Native::scalar("numify", 1, numify),
    Native::scalar("normal", 1, |host, given| Ok(Version::of(host, &given[0])?.normal().into())),
    Native::scalar("is_alpha", 1, |host, given| Ok(Version::of(host, &given[0])?.is_alpha.into())),
    Native::scalar("is_qv", 1, |host, given| Ok(Version::of(host, &given[0])?.is_dotted.into())),
    Native::scalar("vcmp", 2, compare),
    Native::scalar("boolean", 1, boolean),
    Native::scalar("()", 0, refuse),
    Native::scalar("(\"\"", 1, stringify),
    Native::scalar("(0+", 1, numify),
    Native::scalar("(cmp", 2, compare),
    Native::scalar("(<=>", 2, compare),
    Native::scalar("(bool", 1, boolean),
    Native::scalar("(+", 0, refuse),
    Native::scalar("(-", 0, refuse),
    Native::scalar("(*", 0, refuse),
    Native::scalar("(/", 0, refuse),
    Native::scalar("(abs", 0, refuse),
];

pub struct Version {
    original: String,
    parts: Vec<i64>,
    pub is_dotted: bool,
    is_alpha: bool,
}

impl Version {
    pub fn of(host: &mut dyn Host, value: &Value) -> Flow<Version> {
        match value {
            Value::HashRef(fields) if value.class().is_some() && fields.table().get(&"version".into()).is_some() => {
                Version::of_object(host, fields)
            }
            _ => {
                let spelling = spelling(host, value)?;
                Version::read(host, &spelling)
            }
        }
    }

    fn of_object(host: &mut dyn Host, fields: &Hash) -> Flow<Version> {
        let mut field = |name: &str| hashes::fetch(host, fields, &name.into());
        let (original, parts, dotted, alpha) = (field("original")?, field("version")?, field("qv")?, field("alpha")?);
        let Value::ArrayRef(parts) = parts else { fail!(host, "Invalid version object") };
        Ok(Version {
            original: convert::plain_text(&original).to_string(),
            parts: arrays::values(host, &parts)?.iter().map(|part| convert::plain_number(part).clamped()).collect(),
            is_dotted: dotted.is_defined(),
            is_alpha: alpha.is_defined(),
        })
    }

    fn read(host: &mut dyn Host, text: &str) -> Flow<Version> {
        let text = if text.trim() == "undef" { "0" } else { text.trim_start() };
        let length =
            text.char_indices().take_while(|(at, c)| "0123456789._".contains(*c) || (*at, *c) == (0, 'v')).count();
        let (original, rest) = text.split_at(length);
        if let Some(problem) = problem_with(original, rest) {
            fail!(host, "Invalid version format ({problem})");
        }
        if !rest.trim().is_empty() {
            let message = format!("Version string '{text}' contains invalid data; ignoring: '{rest}'");
            warnings::warn(host, warnings::Category::Misc, message)?;
        }
        let is_dotted = original.starts_with('v') || original.matches('.').count() > 1;
        let digits = original.trim_start_matches('v').replace('_', "");
        let number = |digits: &str| if digits.is_empty() { 0 } else { digits.parse().unwrap_or(i64::MAX) };
        let mut parts: Vec<i64> = match digits.split_once('.') {
            Some((whole, fraction)) if !is_dotted => {
                let padded = format!("{fraction:0<width$}", width = fraction.len().max(1).div_ceil(3) * 3);
                std::iter::once(number(whole))
                    .chain((0..padded.len()).step_by(3).map(|at| number(&padded[at..at + 3])))
                    .collect()
            }
            _ => digits.split('.').map(number).collect(),
        };
        let (mut original, is_alpha) = (original, original.contains('_'));
        if let Some(index) = parts.iter().position(|part| *part > i32::MAX.into()) {
            warnings::warn(host, warnings::Category::Overflow, "Integer overflow in version")?;
            parts.splice(index.., [i32::MAX.into()]);
            original = "v.Inf";
        }
        parts.resize(parts.len().max(if is_dotted { 3 } else { 1 }), 0);
        Ok(Version { original: original.into(), parts, is_dotted, is_alpha })
    }

    fn part(&self, index: usize) -> i64 {
        self.parts.get(index).copied().unwrap_or(0)
    }

    pub fn compare(&self, other: &Version) -> Ordering {
        let indexes = 0..self.parts.len().max(other.parts.len());
        indexes.clone().map(|index| self.part(index)).cmp(indexes.map(|index| other.part(index)))
    }

    pub fn normal(&self) -> String {
        let parts: Vec<String> = (0..self.parts.len().max(3)).map(|index| self.part(index).to_string()).collect();
        format!("v{}", parts.join("."))
    }

    fn decimal(&self) -> String {
        let fraction: String = (1..self.parts.len().max(2)).map(|index| format!("{:03}", self.part(index))).collect();
        format!("{}.{fraction}", self.part(0))
    }

    pub fn text(&self) -> String {
        match (self.original.as_str(), self.is_dotted) {
            ("", true) => self.normal(),
            ("", false) => self.decimal(),
            (original, _) => original.into(),
        }
    }

    fn into_object(self, host: &mut dyn Host, invocant: &Value) -> Value {
        let fields = Hash::default();
        let put = |name: &str, value: Value| fields.table_mut().insert(&name.into(), value);
        put("original", self.original.into());
        put("version", Array::holding(self.parts.into_iter().map(Value::Int).collect()).into());
        [("qv", self.is_dotted), ("alpha", self.is_alpha)]
            .iter()
            .filter(|flag| flag.1)
            .for_each(|flag| put(flag.0, 1.into()));
        let (object, class) =
            (fields.into(), invocant.class().unwrap_or_else(|| host.symbols.class(&convert::plain_text(invocant))));
        destruction::bless(host, &object, class);
        object
    }
}

fn problem_with(version: &str, rest: &str) -> Option<&'static str> {
    let ends_well = rest.trim_start().chars().next().is_none_or(|next| ";{}".contains(next));
    Some(match version.split_once('_') {
        _ if version.is_empty() && rest.starts_with('-') => "negative version number",
        _ if version.is_empty() && rest.is_empty() => "version required",
        _ if version == "v" => "dotted-decimal versions require at least three parts",
        _ if version.is_empty() || !ends_well => "non-numeric data",
        Some((_, after)) if after.contains('_') => "multiple underscores",
        Some((_, after)) if after.contains('.') => "underscores before decimal",
        Some((_, "")) => "misplaced underscore",
        Some((before, _)) if !before.contains('.') => "alpha without decimal",
        Some((before, _)) if before.ends_with('.') => "fractional part required",
        None if version.ends_with('.') && version.matches('.').count() > 1 => "trailing decimal",
        _ => return None,
    })
}

fn spelling(host: &mut dyn Host, value: &Value) -> Flow<String> {
    Ok(match value {
        Value::Undef => "0".into(),
        Value::Float(number) => format!("{:.9}", number.get()).trim_end_matches('0').trim_end_matches('.').into(),
        Value::Dual(dual) => match &dual.other {
            DualPart::VersionLiteral(literal) => {
                format!("v{}", literal.to_string().trim_start_matches('v').replace('_', ""))
            }
            DualPart::Number(_) | DualPart::Tainted(_) => convert::plain_text(value).to_string(),
        },
        _ => convert::text(host, value)?.to_string(),
    })
}

fn new(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let version = match arguments {
        [] | [_, _, _, _, ..] => fail!(host, "Usage: version::new(class, version)"),
        [_, _, number] => convert::text(host, number).and_then(|number| Version::read(host, &format!("v{number}")))?,
        _ => Version::of(host, arguments.get(1).unwrap_or(Value::UNDEF))?,
    };
    Ok(version.into_object(host, &arguments[0]))
}

fn declare(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let mut version = Version::of(host, &arguments[arguments.len() - 1])?;
    if !version.is_dotted {
        version = Version::read(host, &format!("v{}", version.original))?;
    }
    Ok(version.into_object(host, &if arguments.len() > 1 { arguments[0].clone() } else { "version".into() }))
}

fn stringify(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(Version::of(host, &arguments[0])?.text().into())
}

fn numify(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let version = Version::of(host, &arguments[0])?;
    if version.is_alpha {
        warnings::warn(host, warnings::Category::Numeric, "alpha->numify() is lossy")?;
    }
    Ok(version.decimal().into())
}

fn boolean(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(Version::of(host, &arguments[0])?.parts.iter().any(|part| *part != 0).into())
}

fn compare(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let order = Version::of(host, &arguments[0])?.compare(&Version::of(host, &arguments[1])?);
    Ok((if arguments.get(2).is_some_and(convert::plain_truth) { order.reverse() } else { order } as i64).into())
}

fn refuse(host: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    fail!(host, "operation not supported with version object")
}
