//! The C half of `DBD::SQLite`, on the system's SQLite. The driver is in Perl, over connections and statements in Rust.

mod callbacks;
mod connection;
mod statement;
mod sys;
mod tables;

use super::interface::*;

pub const XS: Entry =
    xs_module("DBD::SQLite", &[]).serving("1.68", "1.76").binding(sys::open).with_packages(PACKAGES).with_source(
        concat!(
            include_str!("constants.pm"),
            include_str!("database.pm"),
            include_str!("tables.pm"),
            include_str!("statement.pm")
        ),
    );

static PACKAGES: &[(&str, &[Native])] = &[
    ("DBD::SQLite::_Connection", connection::SUBS),
    ("DBD::SQLite::_Connection", callbacks::SUBS),
    ("DBD::SQLite::_Connection", tables::SUBS),
    ("DBD::SQLite::_Statement", statement::SUBS),
];

/// The `sqlite_string_mode` attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StringMode {
    /// A string's storage, whichever kind it is.
    Internal,
    Bytes,
    Naive,
    Fallback,
    Strict,
}

impl StringMode {
    fn encode(self, host: &mut dyn Host, value: &Value) -> Flow<Str> {
        match self {
            StringMode::Internal => convert::text(host, value),
            StringMode::Bytes => Bytes::from_value(host, value).map(|bytes| bytes.0),
            _ => Utf8::from_value(host, value).map(|text| text.0),
        }
    }

    fn decode(self, host: &mut dyn Host, bytes: &[u8]) -> Flow<Value> {
        match self {
            StringMode::Internal | StringMode::Bytes => return Ok(bytes.into()),
            _ if self == StringMode::Naive || str::from_utf8(bytes).is_ok() => return Ok(characters(bytes)),
            StringMode::Strict => fail!(host, "Received invalid UTF-8 from SQLite; cannot decode!"),
            _ => {}
        }
        let value = bytes.into();
        warn(host, "Received invalid UTF-8 from SQLite; cannot decode!").map(|()| value)
    }
}

impl FromValue for StringMode {
    fn from_value(host: &mut dyn Host, value: &Value) -> Flow<StringMode> {
        Ok(match convert::integer(host, value)? {
            0 => StringMode::Internal,
            1 => StringMode::Bytes,
            4 => StringMode::Naive,
            5 => StringMode::Fallback,
            6 => StringMode::Strict,
            other => fail!(host, "Invalid value ({other}) given for sqlite_string_mode"),
        })
    }
}

/// The number that a string spells exactly as SQL would.
fn number_in(text: &[u8]) -> Option<Value> {
    let text = str::from_utf8(text).ok().filter(|text| text.bytes().all(|byte| b"+-.0123456789".contains(&byte)))?;
    let is_exact = |number: &f64| {
        let places = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        format!("{number:.places$}") == text.trim_start_matches('+')
    };
    text.parse::<i64>().ok().map(Value::from).or_else(|| text.parse().ok().filter(is_exact).map(Value::from))
}
