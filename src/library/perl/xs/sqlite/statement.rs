//! A prepared statement. While it runs, or its row is being read, any other use of it is refused.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr::{null, null_mut};
use std::rc::Rc;

use super::super::interface::foreign::{c_slice, c_string, c_text};
use super::super::interface::*;
use super::StringMode;
use super::connection::Connection;
use super::sys::*;

pub static SUBS: &[Native] = subs![prepare, parameters, columns, width, start, step, fetch, reset, status];

pub struct Statement {
    /// Null once the connection is closed.
    raw: Rc<Cell<Pointer>>,
    is_busy: Cell<bool>,
    db: Object<Connection>,
}

type Prepared = Object<Statement>;

impl Drop for Statement {
    fn drop(&mut self) {
        // SAFETY: nothing else can use the statement, and null is accepted.
        unsafe { sqlite3_finalize(self.raw.replace(null_mut())) };
    }
}

impl Statement {
    fn call<T>(&self, host: &mut dyn Host, call: impl FnOnce(Pointer) -> T) -> Flow<T> {
        if self.is_busy.replace(true) {
            fail!(host, "Can't use an SQLite statement from a callback that it has made");
        }
        let result = self.db.call(host, |_| call(self.raw.get()));
        self.is_busy.set(false);
        result
    }
}

/// A value as SQLite has it.
pub enum Datum {
    Null,
    Integer(i64),
    Float(f64),
    Text(Str),
    Blob(Str),
}

impl Datum {
    /// # Safety
    /// `value` is a column of the current row, or an argument of the running function.
    pub unsafe fn of(value: Pointer) -> Datum {
        // SAFETY: the caller's promise. The length is asked for after the bytes, as SQLite requires.
        unsafe {
            match sqlite3_value_type(value) {
                INTEGER => Datum::Integer(sqlite3_value_int64(value)),
                FLOAT => Datum::Float(sqlite3_value_double(value)),
                TEXT => Datum::Text(Str::from_bytes(c_slice(sqlite3_value_text(value), sqlite3_value_bytes(value)))),
                BLOB => Datum::Blob(Str::from_bytes(c_slice(sqlite3_value_blob(value), sqlite3_value_bytes(value)))),
                _ => Datum::Null,
            }
        }
    }

    pub fn into_value(self, host: &mut dyn Host, mode: StringMode) -> Flow<Value> {
        Ok(match self {
            Datum::Null => Value::Undef,
            Datum::Integer(number) => number.into(),
            Datum::Float(number) => number.into(),
            Datum::Text(text) if !matches!(mode, StringMode::Internal | StringMode::Bytes) => {
                mode.decode(host, text.bytes())?
            }
            Datum::Text(bytes) | Datum::Blob(bytes) => bytes.into(),
        })
    }
}

/// Gives the statement, the status and the rest of the text. Text with nothing to run gives no statement.
fn prepare(host: &mut dyn Host, db: Object<Connection>, sql: Value) -> Flow<Vec<Value>> {
    let sql = c_string(db.mode.get().encode(host, &sql)?.bytes());
    let (raw, mut tail) = (Rc::new(Cell::new(null_mut())), null());
    let statement = Statement { raw: raw.clone(), is_busy: false.into(), db: db.clone() };
    db.track(&raw);
    // SAFETY: the connection is open, and the text ends in NUL.
    let status =
        db.call(host, |db| unsafe { sqlite3_prepare_v2(db, sql.as_ptr(), -1, raw.as_ptr(), &raw mut tail) })?;
    // SAFETY: the tail is null, or points into `sql`.
    let rest = db.mode.get().decode(host, unsafe { c_text(tail) }.unwrap_or_default())?;
    Ok(vec![(!raw.get().is_null()).then(|| Object::new(statement)).into(), status.into(), rest])
}

/// The name of each, which `?` lacks.
fn parameters(host: &mut dyn Host, statement: Prepared) -> Flow<Vec<Value>> {
    // SAFETY: the statement is live, and each name is copied at once.
    statement.call(host, |raw| unsafe {
        (1..=sqlite3_bind_parameter_count(raw))
            .map(|index| c_text(sqlite3_bind_parameter_name(raw, index)).into())
            .collect()
    })
}

fn width(host: &mut dyn Host, statement: Prepared) -> Flow<i32> {
    // SAFETY: the statement is live.
    statement.call(host, |raw| unsafe { sqlite3_column_count(raw) })
}

/// For each: its name, declared type, schema, table and original name, and the type of its current value.
fn columns(host: &mut dyn Host, statement: Prepared) -> Flow<Vec<Value>> {
    let facts = [
        sqlite3_column_name,
        sqlite3_column_decltype,
        sqlite3_column_database_name,
        sqlite3_column_table_name,
        sqlite3_column_origin_name,
    ];
    // SAFETY: the statement is live, the indexes are in range, and each string is copied at once.
    statement.call(host, |raw| unsafe {
        let describe = |index| {
            let texts = facts.iter().map(|fact| c_text(fact(raw, index)).into());
            Array::holding(texts.chain([sqlite3_column_type(raw, index).into()]).collect()).into()
        };
        (0..sqlite3_column_count(raw)).map(describe).collect()
    })
}

/// `kind` is SQLite's number for a type. Without one a value is text, unless `guesses` and it looks like a number.
fn datum(host: &mut dyn Host, value: &Value, kind: i32, guesses: bool, mode: StringMode) -> Flow<Option<Datum>> {
    if !value.is_defined() {
        return Ok(Some(Datum::Null));
    }
    if kind == BLOB {
        return Ok(Some(Datum::Blob(Bytes::from_value(host, value)?.0)));
    }
    let text = mode.encode(host, value)?;
    let is_numeric = matches!(kind, INTEGER | FLOAT);
    Ok(
        match if is_numeric || guesses && kind == 0 {
            super::number_in(if is_numeric { text.bytes().trim_ascii() } else { text.bytes() })
        } else {
            None
        } {
            Some(Value::Int(number)) => Some(Datum::Integer(number)),
            Some(Value::Float(number)) if kind != INTEGER => Some(Datum::Float(number.get())),
            _ if kind == FLOAT && convert::looks_like_number(value) => {
                Some(Datum::Float(convert::plain_number(value).float()))
            }
            _ => (!is_numeric).then_some(Datum::Text(text)),
        },
    )
}

/// Rewinds the statement and binds its parameters. Gives the status.
fn start(
    host: &mut dyn Host,
    statement: Prepared,
    values: Array,
    kinds: Array,
    guesses: bool,
    warns: bool,
) -> Flow<i32> {
    let (mode, mut data) = (statement.db.mode.get(), Vec::new());
    for (index, value) in arrays::values(host, &values)?.iter().enumerate() {
        let kind = convert::plain_number(&arrays::fetch(host, &kinds, index as i64)?).clamped() as i32;
        let found = datum(host, value, kind, guesses, mode)?;
        if found.is_none() && warns {
            let (text, kind) = (convert::plain_text(value), if kind == INTEGER { "integer" } else { "float" });
            warn(host, format_args!("datatype mismatch: bind param ({index}) {text} as {kind}"))?;
        }
        data.push(found.map_or_else(|| mode.encode(host, value).map(Datum::Text), Ok)?);
    }
    // SAFETY: the statement is live, SQLite checks each index, and it copies each string.
    statement.call(host, |raw| unsafe {
        sqlite3_reset(raw);
        let bind = |(index, datum): (i32, &Datum)| match datum {
            Datum::Null => sqlite3_bind_null(raw, index),
            Datum::Integer(number) => sqlite3_bind_int64(raw, index, *number),
            Datum::Float(number) => sqlite3_bind_double(raw, index, *number),
            Datum::Text(text) => {
                sqlite3_bind_text64(raw, index, text.bytes().as_ptr(), text.len() as u64, TRANSIENT, UTF8 as u8)
            }
            Datum::Blob(bytes) => {
                sqlite3_bind_blob64(raw, index, bytes.bytes().as_ptr(), bytes.len() as u64, TRANSIENT)
            }
        };
        (1..=sqlite3_bind_parameter_count(raw)).zip(&data).map(bind).find(|status| *status != OK).unwrap_or(OK)
    })
}

fn step(host: &mut dyn Host, statement: Prepared) -> Flow<i32> {
    // SAFETY: the statement is live.
    statement.call(host, |raw| unsafe { sqlite3_step(raw) })
}

/// Assigns the current row to the elements of `row`, and steps to the next. `kinds` are the types of bound columns.
fn fetch(host: &mut dyn Host, statement: Prepared, row: Array, chops_blanks: bool, kinds: Option<Array>) -> Flow<i32> {
    // SAFETY: the statement is live, and the count is zero unless it has a row.
    let data: Vec<Datum> = statement.call(host, |raw| unsafe {
        (0..sqlite3_data_count(raw)).map(|index| Datum::of(sqlite3_column_value(raw, index))).collect()
    })?;
    if data.is_empty() {
        return Ok(MISUSE);
    }
    for (index, mut datum) in data.into_iter().enumerate() {
        if let (Datum::Text(text), true) = (&mut datum, chops_blanks) {
            text.truncate(text.bytes().iter().rposition(|byte| *byte != b' ').map_or(0, |last| last + 1));
        }
        let kind = kinds.as_ref().map(|kinds| arrays::fetch(host, kinds, index as i64)).transpose()?;
        let value = match (kind.map(|kind| convert::plain_number(&kind).clamped() as i32), datum) {
            (Some(BLOB), Datum::Text(bytes)) => bytes.into(),
            (Some(TEXT), Datum::Blob(bytes)) => Datum::Text(bytes).into_value(host, statement.db.mode.get())?,
            (_, datum) => datum.into_value(host, statement.db.mode.get())?,
        };
        let element = row.elements_mut().at_mut(index).map(Value::promote);
        element.map_or(Ok(()), |element| scalars::set(host, &element, value))?;
    }
    step(host, statement)
}

fn reset(host: &mut dyn Host, statement: Prepared) -> Flow<i32> {
    // SAFETY: the statement is live.
    statement.call(host, |raw| unsafe { sqlite3_reset(raw) })
}

fn status(host: &mut dyn Host, statement: Prepared, which: i32, reset: bool) -> Flow<i32> {
    // SAFETY: the statement is live, and these are counters that every version has.
    statement.call(host, |raw| unsafe { sqlite3_stmt_status(raw, which.clamp(1, 4), reset.into()) })
}
