//! Joins fields into a record.

use super::super::interface::*;
use super::diagnostics;
use super::settings::{Csv, Formula, Settings, is_binary};
use crate::runtime::perl::io::{self, Handle};
use crate::value::utf8;

const BINARY_NOT_ALLOWED: diagnostics::Number = 2110;
const PRINT_FAILED: diagnostics::Number = 2200;

pub fn combine(host: &mut dyn Host, csv: Csv, target: Value, fields: Array) -> Flow<Option<bool>> {
    let Some(record) = record(host, &csv, &fields)? else { return Ok(None) };
    let target = deref::scalar(host, &target)?;
    scalars::set(host, &target, record.into()).map(|()| Some(true))
}

pub fn print(host: &mut dyn Host, csv: Csv, handle: Value, fields: Value) -> Flow<bool> {
    let fields = match fields {
        Value::ArrayRef(fields) => fields,
        Value::Undef => Array::default(),
        _ => fail!(host, "Expected fields to be an array ref"),
    };
    csv.hook(host, "before_print", &fields)?;
    let Some(record) = record(host, &csv, &fields)? else { return Ok(false) };
    let is_written = record.is_empty() || write(host, &handle, record, &csv.settings())?;
    if !is_written {
        diagnostics::set(host, &csv, PRINT_FAILED)?;
    }
    Ok(is_written)
}

/// Whether `handle` is a file whose methods are the standard ones, so that they need not be called.
pub fn is_plain_file(handle: &Value) -> bool {
    matches!(handle, Value::GlobRef(glob) if !glob.header().is_blessed() && io::tie_of(glob).is_none())
}

/// A record that has its own line end does not get `$\` too.
fn write(host: &mut dyn Host, handle: &Value, record: Str, settings: &Settings) -> Flow<bool> {
    let terminator = host.symbols.global("\\").scalar();
    let outer = scalars::get(host, &terminator)?;
    if !settings.eol.is_empty() {
        scalars::set(host, &terminator, Value::Undef)?;
    }
    let result = if is_plain_file(handle) {
        Handle::of(host, handle).and_then(|handle| io::output::print(host, &handle, &[record.into()]))
    } else {
        methods::call_scalar(host, handle, "print", &[record.into()])
    };
    scalars::set(host, &terminator, outer)?;
    result.map(|result| convert::plain_truth(&result))
}

fn record(host: &mut dyn Host, csv: &Csv, fields: &Array) -> Flow<Option<Str>> {
    let settings = csv.settings();
    let mut fields = arrays::values(host, fields)?;
    if fields.is_empty() {
        fields = csv.bound_columns().iter().flatten().map(|cell| scalars::get(host, cell)).collect::<Flow<_>>()?;
    }
    let was_quoted = quoting_as_read(csv, &settings, fields.len());
    let (mut out, mut is_wide) = (Vec::with_capacity(128), settings.is_wide);
    for (index, mut field) in fields.into_iter().enumerate() {
        if index > 0 {
            out.extend_from_slice(&settings.separator);
        }
        if !field.is_defined() {
            is_wide |= settings.undef_text.is_wide();
            out.extend_from_slice(settings.undef_text.bytes());
            continue;
        }
        let mut text = convert::text(host, &field)?;
        if settings.formula != Formula::Keep && text.bytes().starts_with(b"=") {
            field = super::treat_formula(host, csv, text.into(), index)?;
            if !field.is_defined() {
                continue;
            }
            text = convert::text(host, &field)?;
        }
        is_wide |= text.is_wide() && !text.is_empty();
        if !settings.binary && !is_wide && text.bytes().iter().copied().any(is_binary) {
            diagnostics::record_error_input(csv, field);
            return diagnostics::set(host, csv, BINARY_NOT_ALLOWED).map(|_| None);
        }
        let is_quoted =
            settings.always_quote || was_quoted.get(index) == Some(&true) || needs_quotes(&field, &text, &settings);
        put_field(&mut out, text.bytes(), if is_quoted { &settings.quote } else { &[] }, &settings);
    }
    out.extend_from_slice(&settings.eol);
    Ok(Some(Str::from_storage(&out, is_wide && utf8::is_well_formed(&out))))
}

/// From 10 up, `keep_meta_info` quotes the fields that were quoted in the last record read.
fn quoting_as_read(csv: &Csv, settings: &Settings, count: usize) -> Vec<bool> {
    let flags = if settings.keep_meta_info >= 10 { csv.object.field("_FFLAGS") } else { Value::Undef };
    let Value::ArrayRef(flags) = flags else { return Vec::new() };
    let flags = flags.elements();
    let is_quoted =
        |flag| scalars::fetch_quietly(flag).is_some_and(|flag| convert::plain_number(&flag).bits() & 1 == 1);
    if flags.len() >= count { flags.iter().map(is_quoted).collect() } else { Vec::new() }
}

fn needs_quotes(field: &Value, text: &Str, settings: &Settings) -> bool {
    let is_awkward = |byte: &u8| match byte {
        _ if [settings.quote.first(), settings.separator.first(), settings.escape.as_ref()].contains(&Some(byte)) => {
            true
        }
        b'\r' | b'\n' => true,
        b' ' => settings.quote_space,
        b'\t' => settings.quote_space || settings.quote_binary,
        ..b' ' | 0x7F..=0xA0 => settings.quote_binary,
        _ => false,
    };
    match field {
        Value::Int(_) | Value::Unsigned(_) | Value::Float(_) => false,
        _ if text.is_empty() => settings.quote_empty,
        _ => text.bytes().iter().any(is_awkward),
    }
}

fn put_field(out: &mut Vec<u8>, text: &[u8], quote: &[u8], settings: &Settings) {
    out.extend_from_slice(quote);
    for (at, &byte) in text.iter().enumerate() {
        let is_null = byte == 0 && settings.escape_null && settings.escape.is_some();
        let is_quote = settings.quote.first() == Some(&byte) && text[at..].starts_with(&settings.quote);
        if is_null || is_quote || settings.escape == Some(byte) {
            out.extend(settings.escape);
        }
        out.push(if is_null { b'0' } else { byte });
    }
    out.extend_from_slice(quote);
}
