//! The C half of `Text::CSV_XS`. The object's hash holds its attributes and results, and `_CACHE` the [`Settings`].

mod diagnostics;
mod reading;
mod settings;
mod writing;

use std::collections::VecDeque;

use super::interface::*;
use settings::{Csv, Formula};

pub const XS: Entry = xs_module("Text::CSV_XS", SUBS).serving("1.47", "1.49").loading(&["IO::Handle"]);

static SUBS: &[Native] = subs![
    diagnostics::set_by_program as "SetDiag",
    diagnostics::error_input,
    settings::change as "_cache_set",
    diagnostics::show_settings as "_cache_diag",
    writing::combine as "Combine",
    writing::print,
    parse as "Parse",
    getline,
    getline_all,
];

fn parse(host: &mut dyn Host, csv: Csv, text: Str, fields: Array, flags: Array) -> Flow<bool> {
    let Some(record) = reading::read(host, &csv, reading::Source::Text(text))? else { return Ok(false) };
    fields.elements_mut().extend(record.fields);
    flags.elements_mut().extend(record.flags);
    csv.hook(host, "after_parse", &fields).map(|_| true)
}

fn getline(host: &mut dyn Host, csv: Csv, handle: Value) -> Flow<Option<Array>> {
    let Some(record) = reading::read(host, &csv, reading::Source::Handle(handle))? else { return Ok(None) };
    if csv.settings().keep_meta_info > 0 {
        csv.object.set_field("_FFLAGS", Array::holding(record.flags));
    }
    let fields = Array::holding(record.fields);
    csv.hook(host, "after_parse", &fields).map(|_| Some(fields))
}

/// A negative offset counts from the last record.
fn getline_all(
    host: &mut dyn Host,
    csv: Csv,
    handle: Value,
    offset: Option<i64>,
    length: Option<usize>,
) -> Flow<Array> {
    let (offset, length) = (offset.unwrap_or(0), length.unwrap_or(usize::MAX));
    let (mut rows, mut skipped) = (VecDeque::new(), 0);
    while let Some(record) = reading::read(host, &csv, reading::Source::Handle(handle.clone()))? {
        if record.is_past_end {
            break;
        }
        if skipped < offset {
            skipped += 1;
            continue;
        }
        let row = Array::holding(record.fields);
        if csv.hook(host, "after_parse", &row)? {
            rows.push_back(row.into());
        }
        if offset < 0 && rows.len() as u64 > offset.unsigned_abs() {
            rows.pop_front();
        } else if offset >= 0 && rows.len() >= length {
            break;
        }
    }
    rows.truncate(length);
    Ok(Array::holding(rows.into()))
}

/// What becomes of a field that starts with `=`.
fn treat_formula(host: &mut dyn Host, csv: &Csv, field: Value, number: usize) -> Flow<Value> {
    match csv.settings().formula {
        Formula::Keep => Ok(field),
        Formula::Die => fail!(host, "Formulas are forbidden\n"),
        Formula::Empty => Ok("".into()),
        Formula::Undefine => Ok(Value::Undef),
        Formula::Warn => {
            let name = match (csv.object.field("_COLUMN_NAMES"), number.checked_sub(1)) {
                (Value::ArrayRef(names), Some(index)) => arrays::fetch(host, &names, index as i64)?,
                _ => Value::Undef,
            };
            let mut place = format!("Field {number}");
            if name.is_defined() {
                place += &format!(" (column: '{:.100}')", convert::plain_text(&name).to_string());
            }
            if let record @ 1.. = csv.object.integer("_RECNO") {
                place += &format!(" in record {}", record + 1);
            }
            warn(host, format_args!("{place} contains formula '{}'\n", convert::plain_text(&field))).map(|()| field)
        }
        Formula::Call => {
            let Value::CodeRef(code) = csv.object.field("_FORMULA_CB") else { return Ok(field) };
            let outer = host.globals.topic.replace_scalar(Scalar::holding(field));
            let result = host.call_scalar(&code, &[]);
            host.globals.topic.replace_scalar(outer);
            result
        }
    }
}
