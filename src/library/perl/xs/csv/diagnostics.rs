//! The module's numbered errors, and how one is recorded in the object.

use super::super::interface::*;
use super::settings::Csv;

pub type Number = i64;

pub const END_OF_DATA: Number = 2012;

fn message(number: Number) -> &'static str {
    match number {
        1000 => "INI - constructor failed",
        1001 => "INI - sep_char is equal to quote_char or escape_char",
        1002 => "INI - allow_whitespace with escape_char or quote_char SP or TAB",
        1003 => "INI - \\r or \\n in main attr not allowed",
        1004 => "INI - callbacks should be undef or a hashref",
        1005 => "INI - EOL too long",
        1006 => "INI - SEP too long",
        1007 => "INI - QUOTE too long",
        1008 => "INI - SEP undefined",
        1010 => "INI - the header is empty",
        1011 => "INI - the header contains more than one valid separator",
        1012 => "INI - the header contains an empty field",
        1013 => "INI - the header contains nun-unique fields",
        1014 => "INI - header called on undefined stream",
        1500 => "PRM - Invalid/unsupported argument(s)",
        1501 => "PRM - The key attribute is passed as an unsupported type",
        1502 => "PRM - The value attribute is passed without the key attribute",
        1503 => "PRM - The value attribute is passed as an unsupported type",
        2010 => "ECR - QUO char inside quotes followed by CR not part of EOL",
        2011 => "ECR - Characters after end of quoted field",
        2012 => "EOF - End of data in parsing input stream",
        2013 => "ESP - Specification error for fragments RFC7111",
        2014 => "ENF - Inconsistent number of fields",
        2021 => "EIQ - NL char inside quotes, binary off",
        2022 => "EIQ - CR char inside quotes, binary off",
        2023 => "EIQ - QUO character not allowed",
        2024 => "EIQ - EOF cannot be escaped, not even inside quotes",
        2025 => "EIQ - Loose unescaped escape",
        2026 => "EIQ - Binary character inside quoted field, binary off",
        2027 => "EIQ - Quoted field not terminated",
        2030 => "EIF - NL char inside unquoted verbatim, binary off",
        2031 => "EIF - CR char is first char of field, not part of EOL",
        2032 => "EIF - CR char inside unquoted, not part of EOL",
        2034 => "EIF - Loose unescaped quote",
        2035 => "EIF - Escaped EOF in unquoted field",
        2036 => "EIF - ESC error",
        2037 => "EIF - Binary character in unquoted field, binary off",
        2110 => "ECB - Binary character in Combine, binary off",
        2200 => "EIO - print to IO failed. See errno",
        3001 => "EHR - Unsupported syntax for column_names ()",
        3002 => "EHR - getline_hr () called before column_names ()",
        3003 => "EHR - bind_columns () and column_names () fields count mismatch",
        3004 => "EHR - bind_columns () only accepts refs to scalars",
        3006 => "EHR - bind_columns () did not pass enough refs for parsed fields",
        3007 => "EHR - bind_columns needs refs to writable scalars",
        3008 => "EHR - unexpected error in bound fields",
        3009 => "EHR - print_hr () called before column_names ()",
        3010 => "EHR - print_hr () called with invalid arguments",
        4001 => "PRM - The key does not exist as field in the data",
        5001 => "PRM - The result does not match the output to append to",
        5002 => "PRM - Unsupported output",
        _ => "",
    }
}

/// The latest of any object, or of the class.
#[derive(Default)]
struct LastError(Number);

pub fn is_cleared(host: &mut dyn Host) -> bool {
    host.extension::<LastError>().0 == 0
}

/// Records an error, or with 0 clears the last. Reports it if `auto_diag` is on.
pub fn set(host: &mut dyn Host, csv: &Csv, number: Number) -> Flow<Value> {
    host.extension::<LastError>().0 = number;
    let error = Value::dual(number.into(), message(number).into());
    csv.object.set_field("_ERROR_DIAG", error.clone());
    if number == 0 {
        ["_ERROR_POS", "_ERROR_FLD"].into_iter().for_each(|key| csv.object.set_field(key, 0));
        csv.object.set_field("_ERROR_INPUT", Value::Undef);
    } else if number == END_OF_DATA {
        csv.object.set_field("_EOF", true);
    }
    if csv.object.is_set("auto_diag") {
        call_function(host, "Text::CSV_XS::error_diag", &[csv.object.clone().into()], Want::Void)?;
    }
    Ok(error)
}

pub fn set_by_program(host: &mut dyn Host, invocant: Value, number: Number, text: Option<Str>) -> Flow<Value> {
    let shown = match text.clone() {
        Some(text) if number != 0 => text,
        _ => message(number).into(),
    };
    let error = Value::dual(number.into(), shown);
    host.extension::<LastError>().0 = number;
    if invocant.is_reference() {
        let csv = Csv::from_value(host, &invocant)?;
        set(host, &csv, number)?;
        csv.object.set_field("_ERROR_DIAG", error.clone());
    }
    Ok(error)
}

pub fn record_error_input(csv: &Csv, input: Value) {
    csv.cache.has_error_input.set(true);
    csv.object.set_field("_ERROR_INPUT", input);
}

pub fn error_input(_: &mut dyn Host, invocant: Value) -> Flow<Value> {
    Ok(if let Value::HashRef(object) = invocant { object.field("_ERROR_INPUT") } else { Value::Undef })
}

/// Warns of the length and content of each string that is in force.
pub fn show_settings(host: &mut dyn Host, object: Hash) -> Flow<bool> {
    if !object.is_set("_CACHE") {
        return warn(host, "CACHE: invalid\n").map(|()| true);
    }
    let settings = Csv::from_value(host, &object.into())?.settings();
    warn(host, "CACHE:\n")?;
    for (name, text) in [
        ("sep", &settings.separator[..]),
        ("quote", &settings.quote),
        ("escape_char", settings.escape.as_slice()),
        ("eol", &settings.eol),
    ] {
        warn(host, format_args!("  {name:21} {:02}:\"{}\"\n", text.len(), text.escape_ascii()))?;
    }
    Ok(true)
}
