//! A parser's attributes, in the form that reading and writing use.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::super::interface::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Formula {
    Keep,
    Die,
    Warn,
    Empty,
    Undefine,
    Call,
}

/// A string that is not in use is empty.
pub struct Settings {
    pub separator: Vec<u8>,
    pub quote: Vec<u8>,
    pub escape: Option<u8>,
    pub eol: Vec<u8>,
    pub comment: Vec<u8>,
    pub undef_text: Str,
    pub types: Vec<u8>,
    pub formula: Formula,
    pub keep_meta_info: i64,
    /// Whether a separator or a quote is itself made of characters.
    pub is_wide: bool,
    /// The bytes that stand for themselves wherever they are in a field, unless they are binary.
    pub ordinary: [bool; 256],
    pub allow_loose_escapes: bool,
    pub allow_loose_quotes: bool,
    pub allow_unquoted_escape: bool,
    pub allow_whitespace: bool,
    pub always_quote: bool,
    pub binary: bool,
    pub blank_is_undef: bool,
    pub decode_utf8: bool,
    pub empty_is_undef: bool,
    pub escape_null: bool,
    pub quote_binary: bool,
    pub quote_empty: bool,
    pub quote_space: bool,
    pub skip_empty_rows: bool,
    pub strict: bool,
    pub verbatim: bool,
}

/// What lasts from one call to the next.
#[derive(Default)]
pub struct Cache {
    settings: RefCell<Option<Rc<Settings>>>,
    /// `_AHEAD` holds the rest of a line in which a record ended.
    pub has_ahead: Cell<bool>,
    pub has_error_input: Cell<bool>,
    /// How many fields the first record had.
    pub strict_count: Cell<usize>,
}

pub struct Csv {
    pub object: Hash,
    pub cache: Object<Cache>,
}

impl FromValue for Csv {
    fn from_value(host: &mut dyn Host, value: &Value) -> Flow<Csv> {
        let Value::HashRef(object) = value else { fail!(host, "self is not a hash ref") };
        let cache = Object::of(&object.field("_CACHE")).unwrap_or_else(|| {
            let cache = Object::new(Cache::default());
            object.set_field("_CACHE", cache.clone());
            cache
        });
        Ok(Csv { object: object.clone(), cache })
    }
}

impl Csv {
    pub fn settings(&self) -> Rc<Settings> {
        self.cache.settings.borrow_mut().get_or_insert_with(|| Rc::new(Settings::of(&self.object))).clone()
    }

    /// Changes an attribute because of what the data has shown.
    pub fn learn(&self, attribute: &str, value: &[u8]) {
        self.object.set_field(attribute, value);
        self.cache.settings.take();
    }

    /// Calls the program's callback, if it has one. Returns false if that asks for the row to be skipped.
    pub fn hook(&self, host: &mut dyn Host, name: &str, row: &Array) -> Flow<bool> {
        let Value::HashRef(callbacks) = self.object.field("callbacks") else { return Ok(true) };
        let Value::CodeRef(code) = callbacks.field(name) else { return Ok(true) };
        let answer = host.call_scalar(&code, &[self.object.clone().into(), row.clone().into()])?;
        Ok(!matches!(answer, Value::ScalarRef(word) if matches!(word.raw(), Value::Str(word) if word == *"skip")))
    }

    /// The variables that fields go to and come from, if there are any.
    pub fn bound_columns(&self) -> Option<Vec<Scalar>> {
        let Value::ArrayRef(columns) = self.object.field("_BOUND_COLUMNS") else { return None };
        let variable =
            |column| if let Some(Value::ScalarRef(cell)) = scalars::fetch_quietly(column) { Some(cell) } else { None };
        Some(columns.elements().iter().map_while(variable).collect())
    }
}

impl Settings {
    fn of(object: &Hash) -> Settings {
        let text = |key| object.text(key).unwrap_or_default();
        let long_or_short =
            |long, short| Some(text(long)).filter(|long| !long.is_empty()).unwrap_or_else(|| text(short));
        let (separator, quote) = (long_or_short("sep", "sep_char"), long_or_short("quote", "quote_char"));
        let is_on = |key| object.is_set(key);
        let mut settings = Settings {
            is_wide: [&separator, &quote].iter().any(|text| text.is_wide() && !text.is_ascii()),
            separator: separator.bytes().into(),
            quote: quote.bytes().strip_prefix(b"\0").filter(|rest| rest.is_empty()).unwrap_or(quote.bytes()).into(),
            escape: text("escape_char").bytes().first().copied().filter(|escape| *escape != 0),
            eol: text("eol").bytes().into(),
            comment: text("comment_str").bytes().into(),
            undef_text: text("undef_str"),
            types: text("_types").bytes().into(),
            formula: match object.integer("formula") {
                1 | 2 => Formula::Die,
                3 => Formula::Warn,
                4 => Formula::Empty,
                5 => Formula::Undefine,
                6 => Formula::Call,
                _ => Formula::Keep,
            },
            keep_meta_info: object.integer("keep_meta_info").max(is_on("keep_meta_info").into()),
            ordinary: [true; 256],
            allow_loose_escapes: is_on("allow_loose_escapes"),
            allow_loose_quotes: is_on("allow_loose_quotes"),
            allow_unquoted_escape: is_on("allow_unquoted_escape"),
            allow_whitespace: is_on("allow_whitespace"),
            always_quote: is_on("always_quote"),
            binary: is_on("binary"),
            blank_is_undef: is_on("blank_is_undef"),
            decode_utf8: is_on("decode_utf8"),
            empty_is_undef: is_on("empty_is_undef"),
            escape_null: is_on("escape_null"),
            quote_binary: is_on("quote_binary"),
            quote_empty: is_on("quote_empty"),
            quote_space: is_on("quote_space"),
            skip_empty_rows: is_on("skip_empty_rows"),
            strict: is_on("strict"),
            verbatim: is_on("verbatim"),
        };
        let starts = [&settings.separator, &settings.quote, &settings.eol].map(|text| text.first().copied());
        for byte in starts.into_iter().chain([settings.escape]).flatten().chain(*b"\r\n") {
            settings.ordinary[usize::from(byte)] = false;
        }
        settings
    }
}

/// The Perl half numbers the attributes. It has already stored the new value in the object, but for `_has_ahead`.
pub fn change(host: &mut dyn Host, csv: Csv, attribute: i64, value: Value) -> Flow<bool> {
    const SEPARATOR_CHARACTER: i64 = 2;
    const QUOTE_CHARACTER: i64 = 0;
    const HAS_AHEAD: i64 = 30;
    match attribute {
        SEPARATOR_CHARACTER => csv.object.set_field("sep", ""),
        QUOTE_CHARACTER => csv.object.set_field("quote", ""),
        HAS_AHEAD => csv.cache.has_ahead.set(convert::plain_truth(&value)),
        _ if (0..=62).contains(&attribute) => {}
        _ => warn(host, format_args!("Unknown cache index {attribute} ignored\n"))?,
    }
    csv.cache.settings.take();
    Ok(true)
}

pub fn is_binary(byte: u8) -> bool {
    !matches!(byte, b'\t' | b' '..=b'~')
}
