//! Values as text: `to_s`, `inspect`, and the names that messages use.

use std::fmt::Write;

use super::{Ruby, State};
use crate::runtime::Flow;
use crate::value::ruby::{Module, sym};
use crate::value::{Str, Value};

const OPERATORS: &str = "+ - * / % ** == === != =~ !~ ! < <= > >= <=> << >> & | ^ ~ +@ -@ [] []= `";

/// `Float#to_s`
pub fn float_text(number: f64) -> String {
    if !number.is_finite() {
        return if number.is_nan() {
            "NaN"
        } else if number > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        }
        .into();
    }
    let is_plain = number == 0.0 || (1e-4..1e15).contains(&number.abs()) || number.abs() > 1.0 && number.fract() != 0.0;
    let text = if is_plain { format!("{number}") } else { format!("{number:e}") };
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, ""));
    let exponent = exponent.parse::<i32>().map_or(String::new(), |exponent| format!("e{exponent:+03}"));
    format!("{digits}{}{exponent}", if digits.contains('.') { "" } else { ".0" })
}

fn is_identifier(name: &str) -> bool {
    let is_part = |character: char| character == '_' || character.is_ascii_alphanumeric() || !character.is_ascii();
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_part)
}

/// Whether a symbol can be written as `name:`.
pub fn is_label(name: &str) -> bool {
    is_identifier(name.strip_suffix(['?', '!']).unwrap_or(name))
}

/// Whether a symbol can be written without quotes.
pub fn is_plain_symbol(name: &str) -> bool {
    let variable = ["@@", "@", "$"].iter().find_map(|sigil| name.strip_prefix(sigil));
    let is_special = |rest: &str| rest.len() == 1 && "~*$?!@/\\;,.=:<>\"&`'+0123456789".contains(rest);
    is_label(name)
        || variable.or(name.strip_suffix('=')).is_some_and(is_identifier)
        || name.strip_prefix('$').is_some_and(is_special)
        || OPERATORS.split(' ').any(|operator| operator == name)
}

/// `String#inspect`
pub fn quoted(text: &Str) -> String {
    escaped(text, Repertoire::Printable)
}

/// `String#dump`
pub fn dumped(text: &Str) -> String {
    escaped(text, Repertoire::Ascii)
}

/// The characters that a quoted string shows as themselves.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Repertoire {
    Printable,
    Ascii,
}

fn escaped(text: &Str, repertoire: Repertoire) -> String {
    let mut out = String::from('"');
    for chunk in text.bytes().utf8_chunks() {
        let mut characters = chunk.valid().chars().peekable();
        while let Some(character) = characters.next() {
            let named = "\n\t\r\x0c\x0b\x08\x07\x1b\"\\".find(character).map(|index| b"ntrfvbae\"\\"[index] as char);
            _ = match character {
                _ if named.is_some() => write!(out, "\\{}", named.unwrap_or(character)),
                '#' if matches!(characters.peek(), Some('{' | '$' | '@')) => write!(out, "\\#"),
                ' '..='~' => write!(out, "{character}"),
                _ if !text.is_wide() || repertoire == Repertoire::Ascii && character.is_ascii() => {
                    character.to_string().bytes().try_for_each(|byte| write!(out, "\\x{byte:02X}"))
                }
                _ if repertoire == Repertoire::Printable
                    && !character.is_control()
                    && !matches!(character, '\u{2028}' | '\u{2029}') =>
                {
                    write!(out, "{character}")
                }
                '\0'..='\u{ffff}' => write!(out, "\\u{:04X}", u32::from(character)),
                _ => write!(out, "\\u{{{:X}}}", u32::from(character)),
            };
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(out, "\\x{byte:02X}"));
    }
    out + "\""
}

impl State {
    pub fn module_name(&self, module: Module) -> String {
        match (&*module.name.borrow(), module.attached()) {
            (Some(name), _) => name.clone(),
            (_, Some(Value::Module(attached))) => format!("#<Class:{}>", self.module_name(*attached)),
            (_, Some(attached)) => format!("#<Class:{}>", self.address_text(attached)),
            _ => self.address_text(&module.into()),
        }
    }

    pub fn class_name(&self, value: &Value) -> String {
        self.module_name(self.class_of(value).real())
    }

    /// The name of the class, or `nil`, `true` or `false`.
    pub fn kind_name(&self, value: &Value) -> String {
        match value {
            Value::Undef => "nil".into(),
            Value::True => "true".into(),
            Value::False => "false".into(),
            _ => self.class_name(value),
        }
    }

    /// The default `to_s`.
    pub fn address_text(&self, value: &Value) -> String {
        format!("#<{}:{:#018x}>", self.class_name(value), value.identity().map_or(0, |header| header.address()))
    }
}

impl Ruby<'_> {
    /// What interpolation makes of a value.
    #[inline]
    pub fn text_of(&mut self, value: &Value) -> Flow<Str> {
        match value {
            Value::Text(text) => Ok(text.content()),
            _ => self.text_by_method(value),
        }
    }

    fn text_by_method(&mut self, value: &Value) -> Flow<Str> {
        Ok(match self.send(value, sym!("to_s"), &[])? {
            Value::Text(text) => text.content(),
            _ => Str::from_storage(self.address_text(value).as_bytes(), true),
        })
    }

    pub fn inspected(&mut self, value: &Value) -> Flow<String> {
        let shown = self.send(value, sym!("inspect"), &[])?;
        Ok(String::from_utf8_lossy(self.text_of(&shown)?.bytes()).into_owned())
    }
}
