//! Values as text: `to_s`, `inspect`, and the names that messages use.

use super::{Receiver, Ruby, State, quoting};
use crate::runtime::Flow;
use crate::value::ruby::{Encoded, Module, sym};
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
    let is_special = |rest: &str| match rest.as_bytes() {
        [b'-', switch] => switch.is_ascii_alphanumeric() || *switch == b'_',
        [b'1'..=b'9', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        [sign] => b"~*$?!@/\\;,.=:<>\"&`'+0".contains(sign),
        _ => false,
    };
    is_label(name)
        || variable.or(name.strip_suffix('=')).is_some_and(is_identifier)
        || name.strip_prefix('$').is_some_and(is_special)
        || OPERATORS.split(' ').any(|operator| operator == name)
}

impl State {
    pub fn module_name(&self, module: Module) -> String {
        match (&*module.name.borrow(), module.attached()) {
            (Some(name), _) => name.clone(),
            _ if let Some(target) = module.refined() => {
                let home = module.object().field(sym!("@__home")).and_then(|home| Module::of(&home));
                format!(
                    "#<refinement:{}@{}>",
                    self.module_name(target),
                    home.map_or(String::new(), |home| self.module_name(home))
                )
            }
            (_, Some(attached)) if let Some(attached) = attached.as_module() => {
                format!("#<Class:{}>", self.module_name(attached))
            }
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
    pub fn interpolated(&mut self, value: &Value) -> Flow<Encoded> {
        match self.refined_method(value, sym!("to_s")) {
            Some(method) if value.spelling().is_none() => {
                let text = self.host.call_method(method, &super::Call::on(value, &[]))?;
                Ok(self.text_or_default(text, value))
            }
            _ => self.displayed(value),
        }
    }

    /// What `to_s` gives.
    #[inline]
    pub fn displayed(&mut self, value: &Value) -> Flow<Encoded> {
        if let Value::Text(text) = value { Ok(text.encoded()) } else { self.displayed_by_method(value) }
    }

    fn displayed_by_method(&mut self, value: &Value) -> Flow<Encoded> {
        self.send(value, sym!("to_s"), &[]).map(|text| self.text_or_default(text, value))
    }

    fn text_or_default(&self, text: Value, value: &Value) -> Encoded {
        if let Value::Text(text) = text { text.encoded() } else { Encoded::utf8(self.address_text(value)) }
    }

    /// As [`displayed`](Self::displayed), where only the bytes matter.
    #[inline]
    pub fn text_of(&mut self, value: &Value) -> Flow<Str> {
        self.displayed(value).map(|text| text.storage().clone())
    }

    /// What `inspect` gives, in a form that can be joined to any other such text.
    pub fn inspection(&mut self, value: &Value) -> Flow<Encoded> {
        let shown = self.send(value, sym!("inspect"), &[]).and_then(|shown| self.displayed(&shown))?;
        let fits = shown.is_ascii() || shown.encoding() == self.encodings.for_inspection();
        Ok(if fits { shown } else { quoting::escaped(&shown) })
    }

    /// As [`inspection`](Self::inspection), for a message.
    pub fn inspected(&mut self, value: &Value) -> Flow<String> {
        Ok(self.inspection(value)?.lossy().into_owned())
    }
}
