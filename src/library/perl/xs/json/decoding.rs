//! Builds Perl data from the parser's output, and words its errors as the modules do.

use std::fmt::Write;
use std::vec::Drain;

use super::super::interface::*;
use super::{Flags, Flavour, Json, TOO_DEEP};
use crate::runtime::Unwind;
use crate::runtime::json::{self, Builder, Dialect, Failure, Problem};
use crate::runtime::perl::number;
use crate::value::{Table, utf8};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    Prefix,
}

enum DecodeFailure {
    Malformed,
    /// With the byte at which it is.
    Said(&'static str, usize),
    Unwind(Unwind),
}

impl From<Unwind> for DecodeFailure {
    fn from(unwind: Unwind) -> DecodeFailure {
        DecodeFailure::Unwind(unwind)
    }
}

type Built = Result<Value, DecodeFailure>;

const RECENT_KEYS: usize = 32;

struct Values<'a> {
    host: &'a mut dyn Host,
    json: &'a Json,
    /// False and true.
    booleans: [Value; 2],
    has_filters: bool,
    /// Objects of one shape share their keys.
    keys: [Option<Str>; RECENT_KEYS],
}

pub fn decode(host: &mut dyn Host, json: Object<Json>, text: Value) -> Flow<Value> {
    let text = source(host, &json, &text)?;
    read(host, &json, &text, Extent::Whole).map(|(value, _)| value)
}

pub fn decode_prefix(host: &mut dyn Host, json: Object<Json>, text: Value) -> Flow<Vec<Value>> {
    let text = source(host, &json, &text)?;
    let (value, end) = read(host, &json, &text, Extent::Prefix)?;
    Ok(vec![value, text.slice(0..end).character_count().into()])
}

/// The text, stored as UTF-8.
pub fn source(host: &mut dyn Host, json: &Json, text: &Value) -> Flow<Str> {
    if json.has(Flags::UTF8 | Flags::BINARY) {
        let text = Bytes::from_value(host, text)?.0;
        return if json.flavour == Flavour::Cpanel { without_mark(host, text) } else { Ok(text) };
    }
    let text = convert::text(host, text)?;
    let text = if json.flavour == Flavour::Cpanel { without_mark(host, text)? } else { text };
    Ok(if text.is_ascii() { text } else { text.widened() })
}

/// Decodes text that starts with a byte order mark.
fn without_mark(host: &mut dyn Host, text: Str) -> Flow<Str> {
    let encoding = match text.bytes() {
        [0xEF, 0xBB, 0xBF, rest @ ..] => return Ok(Str::from_storage(rest, utf8::is_well_formed(rest))),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => "UTF-32",
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => "UTF-16",
        _ => return Ok(text),
    };
    require(host, "Encode")?;
    let decoded = call_function(host, "Encode::decode", &[encoding.into(), text.into()], Want::Scalar)?.pop();
    Ok(convert::plain_text(&decoded.into()).widened())
}

pub fn read(host: &mut dyn Host, json: &Json, text: &Str, extent: Extent) -> Flow<(Value, usize)> {
    let limit = json.settings.integer("max_size");
    if limit > 0 && text.len() as i64 > limit {
        fail!(host, "attempted decode of JSON text of {} bytes size, but max_size is set to {limit}", text.len());
    }
    let is_relaxed = json.has(Flags::RELAXED);
    let dialect = Dialect {
        deepest: json.settings.integer("max_depth").try_into().unwrap_or(0),
        allows_trailing_commas: is_relaxed,
        allows_tabs: is_relaxed,
        allows_shell_comments: is_relaxed,
        allows_single_quotes: json.has(Flags::ALLOW_SINGLEQUOTE),
        allows_bare_keys: json.has(Flags::ALLOW_BAREKEY),
        allows_byte_escapes: json.has(Flags::BINARY),
        allows_tags: json.has(Flags::ALLOW_TAGS),
        refuses_lone_surrogates: true,
        ..Dialect::default()
    };
    let booleans = if json.has(Flags::UNBLESSED_BOOL) {
        [Value::False, Value::True]
    } else {
        ["false", "true"].map(|key| json.settings.field(key))
    };
    let has_filters = json.settings.is_set("filter") || json.settings.is_set("key_filters");
    let mut values = Values { host, json, booleans, has_filters, keys: Default::default() };
    let outcome = match extent {
        Extent::Whole => json::parse(text.bytes(), dialect, &mut values).map(|value| (value, text.len())),
        Extent::Prefix => json::parse_prefix(text.bytes(), dialect, &mut values),
    };
    let (message, at) = match outcome {
        Ok(_)
            if !json.has(Flags::ALLOW_NONREF)
                && matches!(text.bytes().trim_ascii_start(), [b'"' | b'-' | b'0'..=b'9' | b'a'..=b'z', ..]) =>
        {
            fail!(
                host,
                "JSON text must be an object or array (but found number, string, true, false or null, use \
                 allow_nonref to allow this)"
            )
        }
        Ok(found) => return Ok(found),
        Err(Failure::Builder(DecodeFailure::Unwind(unwind))) => return Err(unwind),
        Err(Failure::Builder(DecodeFailure::Said(message, at))) => (message, at),
        Err(Failure::Builder(DecodeFailure::Malformed)) => (
            "malformed UTF-8 character in JSON string",
            str::from_utf8(text.bytes()).err().map_or(0, |error| error.valid_up_to()),
        ),
        Err(Failure::Syntax(Problem::OpenString, _)) if let Err(error) = str::from_utf8(text.bytes()) => {
            ("malformed UTF-8 character in JSON string", error.valid_up_to())
        }
        Err(Failure::Syntax(problem, at)) => {
            let (message, further) = describe(problem, &text.bytes()[at..], json);
            (message, (at + further).min(text.len()))
        }
    };
    let offset = if text.is_wide() { utf8::count(&text.bytes()[..at]) } else { at };
    fail!(host, "{message}, at character offset {offset} (before \"{}\")", excerpt(&text.bytes()[at..]))
}

/// The message, and how much of `rest` the modules have read when they give it.
fn describe(problem: Problem, rest: &[u8], json: &Json) -> (&'static str, usize) {
    let message = match (problem, rest) {
        (Problem::Number, _) => return describe_number(rest),
        (Problem::SurrogatePair, _) => return ("surrogate pair expected", 12),
        (Problem::LoneSurrogate, [_, _, _, b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..]) => {
            return ("missing low surrogate character in surrogate pair", 6);
        }
        (Problem::LoneSurrogate, _) => return ("missing high surrogate character in surrogate pair", 6),
        (Problem::UnicodeEscape, _) => return ("exactly four hexadecimal digits expected", 2),
        (Problem::Word, [b't', ..]) => "'true' expected",
        (Problem::Word, [b'f', ..]) => "'false' expected",
        (Problem::Word, [b'n', ..]) => "'null' expected",
        (Problem::Word, [b'-', ..]) => return describe_number(rest),
        (Problem::Word | Problem::Character | Problem::EndOfInput | Problem::OpenComment, _) => {
            "malformed JSON string, neither tag, array, object, number, string or atom"
        }
        (Problem::OpenString, _) | (Problem::ControlCharacter, [0, ..]) => {
            "unexpected end of string while parsing JSON string"
        }
        (Problem::ControlCharacter, _) => "invalid character encountered while parsing JSON string",
        (Problem::Escape, [_, b'x', ..]) if json.flavour == Flavour::Cpanel => {
            "illegal hex character in non-binary string"
        }
        (Problem::Escape, [_, b'0'..=b'7', ..]) if json.flavour == Flavour::Cpanel => {
            "illegal octal character in non-binary string"
        }
        (Problem::Escape, _) => "illegal backslash escape sequence in string",
        (Problem::FirstKey | Problem::LaterKey, _) if json.has(Flags::ALLOW_SINGLEQUOTE) => "'\"' or ''' expected",
        (Problem::FirstKey | Problem::LaterKey, _) => "'\"' expected",
        (Problem::Colon, _) => "':' expected",
        (Problem::AfterItem, _) => ", or ] expected while parsing array",
        (Problem::AfterMember, _) => ", or } expected while parsing object/hash",
        (Problem::AfterDocument, _) => "garbage after JSON object",
        (Problem::TooDeep(_), _) => return (TOO_DEEP, 1),
    };
    (message, 0)
}

fn describe_number(text: &[u8]) -> (&'static str, usize) {
    let sign = usize::from(text.starts_with(b"-"));
    let digits = |from: usize| from + text.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count();
    let whole = digits(sign);
    let mantissa = if text.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
    match &text[sign..] {
        [b'0', b'0'..=b'9', ..] => ("malformed number (leading zero must not be followed by another digit)", sign + 1),
        _ if whole == sign => ("malformed number (no digits after initial minus)", sign),
        _ if mantissa == whole + 1 => ("malformed number (no digits after decimal point)", mantissa),
        _ => (
            "malformed number (no digits after exp sign)",
            mantissa + 1 + usize::from(matches!(text.get(mantissa + 1), Some(b'+' | b'-'))),
        ),
    }
}

fn excerpt(rest: &[u8]) -> String {
    let mut shown = String::from(if rest.is_empty() { "(end of string)" } else { "" });
    for character in String::from_utf8_lossy(&rest[..rest.len().min(100)]).chars() {
        _ = match character {
            _ if shown.len() >= 20 => return shown + "...",
            '\n' | '\r' | '\t' | '\\' => write!(shown, "{}", character.escape_default()),
            ' '..='~' => write!(shown, "{character}"),
            _ => write!(shown, "\\x{{{:x}}}", u32::from(character)),
        };
    }
    shown
}

impl Values<'_> {
    #[inline]
    fn text(&mut self, bytes: &[u8]) -> Result<Str, DecodeFailure> {
        if bytes.is_ascii() || self.json.has(Flags::BINARY) {
            return Ok(Str::from_bytes(bytes));
        }
        let is_lenient =
            || (self.json.flavour == Flavour::Original || self.json.has(Flags::RELAXED)) && is_loose_utf8(bytes);
        if str::from_utf8(bytes).is_ok() || is_lenient() {
            Ok(Str::from_wide_storage(bytes))
        } else {
            Err(DecodeFailure::Malformed)
        }
    }

    fn big(&mut self, class: &str, digits: &str) -> Built {
        require(self.host, class)?;
        Ok(methods::call_scalar(self.host, &class.into(), "new", &[digits.into()])?)
    }

    fn filtered(&mut self, hash: Hash) -> Flow<Value> {
        let only = if hash.table().len() == 1 {
            hash.table().iter().next().map(|(key, value)| (key.clone(), value.clone()))
        } else {
            None
        };
        let by_key = match (only, self.json.settings.field("key_filters")) {
            (Some((key, value)), Value::HashRef(filters)) => (hashes::fetch(self.host, &filters, &key.into())?, value),
            _ => Default::default(),
        };
        let general = (self.json.settings.field("filter"), hash.clone().into());
        for (name, (filter, argument)) in [("filter_json_single_key_object", by_key), ("filter_json_object", general)] {
            let Value::CodeRef(filter) = filter else { continue };
            match &self.host.call(&filter, &[argument], Want::List)?[..] {
                [] => {}
                [result] => return scalars::fetch(self.host, result),
                _ if self.json.flavour == Flavour::Cpanel => {}
                _ => fail!(self.host, "{name} callbacks must not return more than one scalar"),
            }
        }
        Ok(hash.into())
    }
}

/// Whether it is UTF-8 but for surrogates.
fn is_loose_utf8(bytes: &[u8]) -> bool {
    let plain: Vec<u8> = bytes.iter().map(|byte| if *byte == 0xED { 0xEC } else { *byte }).collect();
    str::from_utf8(&plain).is_ok()
}

impl Builder for Values<'_> {
    type Value = Value;
    type Error = DecodeFailure;

    fn null(&mut self) -> Built {
        Ok(Value::Undef)
    }

    fn boolean(&mut self, truth: bool) -> Built {
        Ok(self.booleans[usize::from(truth)].clone())
    }

    fn integer(&mut self, digits: &str) -> Built {
        match digits.parse::<i64>().map(Value::from).or_else(|_| digits.parse::<u64>().map(Value::from)) {
            Ok(number) => Ok(number),
            Err(_) if self.json.has(Flags::ALLOW_BIGNUM) => self.big("Math::BigInt", digits),
            Err(_) => Ok(digits.into()),
        }
    }

    fn decimal(&mut self, digits: &str) -> Built {
        if self.json.has(Flags::ALLOW_BIGNUM) {
            return self.big("Math::BigFloat", digits);
        }
        Ok(number::parse(digits.as_bytes()).0.float().into())
    }

    fn non_finite(&mut self, number: f64) -> Built {
        Ok(number.into())
    }

    fn string(&mut self, bytes: &[u8]) -> Built {
        self.text(bytes).map(Value::Str)
    }

    fn key(&mut self, bytes: &[u8]) -> Built {
        let slot = bytes.iter().fold(bytes.len(), |sum, byte| sum.wrapping_mul(31).wrapping_add(usize::from(*byte)))
            % RECENT_KEYS;
        if let Some(known) = self.keys[slot].as_ref().filter(|known| known.bytes() == bytes) {
            return Ok(known.into());
        }
        let key = self.text(bytes)?;
        Ok((&*self.keys[slot].insert(key)).into())
    }

    fn array(&mut self, items: Drain<Value>) -> Built {
        Ok(Array::holding(items.collect()).into())
    }

    fn object(&mut self, mut members: Drain<Value>, start: usize) -> Built {
        let (mut table, mut gathered) = (Table::with_capacity(members.len() / 2), Vec::new());
        let watches_keys = self.json.has(Flags::DUPKEYS_AS_ARRAYREF) || !self.json.has(Flags::ALLOW_DUPKEYS);
        while let (Some(Value::Str(key)), Some(mut value)) = (members.next(), members.next()) {
            if let Some(earlier) = watches_keys.then(|| table.get(&key)).flatten() {
                if !self.json.has(Flags::DUPKEYS_AS_ARRAYREF) {
                    return Err(DecodeFailure::Said("Duplicate keys not allowed", start));
                }
                let all = match earlier {
                    Value::ArrayRef(all) if gathered.contains(&all.header().address()) => all.clone(),
                    _ => Array::holding(vec![earlier.clone()]),
                };
                gathered.push(all.header().address());
                all.elements_mut().push(value);
                value = all.into();
            }
            table.store(key, value);
        }
        let hash = Hash::holding(table);
        Ok(if self.has_filters { self.filtered(hash)? } else { hash.into() })
    }

    fn tagged(&mut self, mut items: Drain<Value>) -> Built {
        let tag = items.next().unwrap_or_default();
        let class = self.host.symbols.find_class(&convert::plain_text(&tag));
        let class = class.ok_or(DecodeFailure::Said("cannot decode perl-object (package does not exist)", 0))?;
        let thaw = methods::find(self.host, &class, &"THAW".into());
        let thaw =
            thaw.ok_or(DecodeFailure::Said("cannot decode perl-object (package does not have a THAW method)", 0))?;
        let arguments: Vec<Value> = [tag, "JSON".into()].into_iter().chain(items).collect();
        Ok(self.host.call_scalar(&thaw, &arguments)?)
    }
}
