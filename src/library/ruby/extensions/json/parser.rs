//! `JSON.parse`: its options, its values and its messages.

use std::vec::Drain;

use num_bigint::BigInt;

use crate::library::ruby::io::modes::convert;
use crate::runtime::json::{self, Builder, Dialect, Failure, Problem};
use crate::runtime::ruby::{Outcome, Ruby};
use crate::runtime::{Flow, Unwind};
use crate::value::ruby::{Encoded, Encoding, Map, Symbol, Text, sym};
use crate::value::{Array, Str, Value};

/// Documents repeat their keys, so each that was seen lately is shared.
const REMEMBERED_KEYS: usize = 256;

const LONGEST_QUOTATION: usize = 32;

struct Values<'a, 'r> {
    ruby: &'a mut Ruby<'r>,
    text: &'a [u8],
    symbolizes: bool,
    freezes: bool,
    refuses_duplicates: bool,
    /// Procs, or `nil`. One is given the text of each decimal, and the other each finished value.
    on_decimal: Value,
    on_load: Value,
    /// By their hash, each with its text.
    keys: Vec<Option<(Str, Value)>>,
}

pub fn parse(ruby: &mut Ruby, text: Encoded, options: &Map) -> Flow<Value> {
    let is_utf8_already = text.encoding().is_within_utf8() || text.encoding() == Encoding::BINARY;
    let text = if is_utf8_already { text } else { convert(ruby, text, Encoding::UTF_8, Value::UNDEF)? };
    let option = |name: Symbol| options.keyword(name).unwrap_or_default();
    let deepest = match options.keyword(sym!("max_nesting")) {
        None => 100,
        Some(limit) if limit.is_truthy() => ruby.integer(&limit)?,
        Some(_) => 0,
    };
    let dialect = Dialect {
        deepest: usize::try_from(deepest).ok().filter(|deepest| *deepest > 0).unwrap_or(usize::MAX),
        allows_comments: true,
        allows_non_finite: option(sym!("allow_nan")).is_truthy(),
        allows_trailing_commas: option(sym!("allow_trailing_comma")).is_truthy(),
        allows_control_characters: option(sym!("allow_control_characters")).is_truthy(),
        ..Dialect::default()
    };
    let mut values = Values {
        ruby,
        text: text.bytes(),
        symbolizes: option(sym!("symbolize_names")).is_truthy(),
        freezes: option(sym!("freeze")).is_truthy(),
        refuses_duplicates: matches!(option(sym!("allow_duplicate_key")), Value::False),
        on_decimal: option(sym!("on_decimal")),
        on_load: option(sym!("on_load")),
        keys: vec![None; REMEMBERED_KEYS.min(text.len() / 16 + 1)],
    };
    json::parse(text.bytes(), dialect, &mut values).map_err(|failure| match failure {
        Failure::Builder(unwind) => unwind,
        Failure::Syntax(Problem::TooDeep(depth), _) => {
            values.ruby.error_of("JSON::NestingError", format!("nesting of {depth} is too deep"))
        }
        Failure::Syntax(problem, at) => values.error_at(&describe(problem, &text.bytes()[at..]), at),
    })
}

fn describe(problem: Problem, rest: &[u8]) -> String {
    let word = rest.split(|byte| b" \t\r\n\0".contains(byte)).next().unwrap_or_default();
    let word = word[..word.len().min(LONGEST_QUOTATION)].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let found = if rest.is_empty() { "EOF".into() } else { format!("'{word}'") };
    match problem {
        Problem::EndOfInput => "unexpected end of input".into(),
        Problem::Character => format!("unexpected character: {found}"),
        Problem::Word | Problem::TooDeep(_) => format!("unexpected token {found}"),
        Problem::Number => format!("invalid number: {found}"),
        Problem::OpenComment => "unterminated comment, expected closing '*/'".into(),
        Problem::OpenString => "unexpected end of input, expected closing \"".into(),
        Problem::ControlCharacter => format!("invalid ASCII control character in string: {found}"),
        Problem::Escape => format!("invalid escape character in string: {found}"),
        Problem::UnicodeEscape => format!("incomplete unicode character escape sequence at {found}"),
        Problem::LoneSurrogate => format!("incomplete surrogate pair at {found}"),
        Problem::SurrogatePair => format!("invalid surrogate pair at {found}"),
        Problem::FirstKey => format!("expected object key, got {found}"),
        Problem::LaterKey => format!("expected object key, got: {found}"),
        Problem::Colon => "expected ':' after object key".into(),
        Problem::AfterItem => "expected ',' or ']' after array value".into(),
        Problem::AfterMember => format!("expected ',' or '}}' after object value, got: {found}"),
        Problem::AfterDocument => format!("unexpected token at end of stream {found}"),
    }
}

impl Values<'_, '_> {
    fn error_at(&mut self, message: &str, at: usize) -> Unwind {
        let before = &self.text[..at];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let column = at - memchr::memrchr(b'\n', before).map_or(0, |end| end + 1) + 1;
        let unwind = self.ruby.error_of("JSON::ParserError", format!("{message} at line {line} column {column}"));
        if let crate::runtime::Cause::Exception(Value::Object(error)) = &*unwind.0 {
            error.put_field(sym!("@line"), line.into());
            error.put_field(sym!("@column"), column.into());
        }
        unwind
    }

    #[inline]
    fn finished(&mut self, value: Value) -> Flow<Value> {
        let value = if self.freezes { value.frozen() } else { value };
        if self.on_load.is_truthy() { self.ruby.send(&self.on_load, sym!("call"), &[value]) } else { Ok(value) }
    }

    fn new_key(&mut self, bytes: &[u8]) -> Flow<Value> {
        match self.symbolizes {
            true => self.ruby.dynamic_symbol(&Encoded::utf8(bytes)),
            false => Ok(Value::from(Text::utf8(bytes)).frozen()),
        }
    }
}

impl Builder for Values<'_, '_> {
    type Value = Value;
    type Error = Unwind;

    fn null(&mut self) -> Flow<Value> {
        self.finished(Value::Undef)
    }

    fn boolean(&mut self, truth: bool) -> Flow<Value> {
        self.finished(truth.into())
    }

    fn integer(&mut self, digits: &str) -> Flow<Value> {
        self.finished(digits.parse().map_or_else(|_| digits.parse::<BigInt>().unwrap_or_default().into(), Value::Int))
    }

    fn decimal(&mut self, digits: &str) -> Flow<Value> {
        let number = match self.on_decimal.is_truthy() {
            true => self.ruby.send(&self.on_decimal, sym!("call"), &[digits.into_value()])?,
            false => digits.parse::<f64>().unwrap_or(f64::NAN).into_value(),
        };
        self.finished(number)
    }

    fn non_finite(&mut self, number: f64) -> Flow<Value> {
        self.finished(number.into_value())
    }

    fn string(&mut self, bytes: &[u8]) -> Flow<Value> {
        self.finished(Text::utf8(bytes).into())
    }

    fn key(&mut self, bytes: &[u8]) -> Flow<Value> {
        let slot = Str::hash_code_of(bytes) as usize % self.keys.len();
        let key = match &self.keys[slot] {
            Some((text, key)) if text.bytes() == bytes => key.clone(),
            _ => {
                let key = self.new_key(bytes)?;
                self.keys[slot] = Some((Str::from_bytes(bytes), key.clone()));
                key
            }
        };
        self.finished(key)
    }

    fn array(&mut self, items: Drain<Value>) -> Flow<Value> {
        self.finished(Array::holding(items.collect()).into())
    }

    fn object(&mut self, mut members: Drain<Value>, start: usize) -> Flow<Value> {
        let map = Map::new(Default::default());
        map.table.borrow_mut().reserve(members.len() / 2);
        while let (Some(key), Some(value)) = (members.next(), members.next()) {
            let count = map.count();
            self.ruby.insert(&map, &key, value)?;
            if self.refuses_duplicates && map.count() == count {
                let name = self.ruby.send(&key, sym!("to_s"), &[]).and_then(|name| self.ruby.inspected(&name))?;
                return Err(self.error_at(&format!("duplicate key {name}"), start));
            }
        }
        self.finished(map.into())
    }
}
