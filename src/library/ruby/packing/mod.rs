//! `Array#pack` and `String#unpack`. This file reads their templates.

mod pack;
mod text_encodings;
mod unpack;

use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Outcome, Ruby, keywords, methods, raise};
use crate::value::ruby::{Encoded, Text};
use crate::value::{Array, Value};

methods! { ARRAY = |ruby, array: &Array, call|
    "pack" (template: Encoded, options: Option<&Value>) => {
        keywords::admit(ruby, call, 1, &["buffer"])?;
        match call.keyword("buffer").unwrap_or_default() {
            Value::Undef => pack::pack(ruby, template.bytes(), array, Vec::new())?.into_value(),
            ref buffer @ Value::Text(ref text) => {
                ruby.check_frozen(buffer)?;
                let packed = pack::pack(ruby, template.bytes(), array, text.content().bytes().to_vec())?;
                text.replace(packed.relabelled(text.encoding()));
                buffer.clone()
            }
            other => raise!(ruby, Type, "buffer must be String, not {}", ruby.class_name(&other)),
        }
    };
}

methods! { STRING = |ruby, text: &Text, call|
    "unpack" (template: Encoded, options: Option<&Value>) => {
        let items = unpacked(ruby, call, text, &template, usize::MAX)?;
        if call.has_block() { super::yield_or_list(ruby, call, items).map(|_| Value::Undef)? } else { items.into_value() }
    };
    "unpack1" (template: Encoded, options: Option<&Value>) => unpacked(ruby, call, text, &template, 1)?.into_iter().next();
}

fn unpacked(ruby: &mut Ruby, call: &Call, text: &Text, template: &Encoded, most: usize) -> Flow<Vec<Value>> {
    keywords::admit(ruby, call, 1, &["offset"])?;
    match call.keyword("offset").map_or(Ok(0), |offset| ruby.integer(&offset))? {
        ..0 => raise!(ruby, Argument, "offset can't be negative"),
        offset if offset as usize > text.byte_count() => raise!(ruby, Argument, "offset outside of string"),
        offset => unpack::unpack(ruby, template.bytes(), text.content().bytes(), offset as usize, most),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    Absent,
    All,
    Exactly(usize),
}

impl Count {
    /// The number, where `*` stands for `all`.
    fn or_all(self, all: usize) -> usize {
        match self {
            Count::Absent => 1,
            Count::All => all,
            Count::Exactly(count) => count,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// How a number is laid out.
#[derive(Clone, Copy)]
struct Layout {
    kind: Kind,
    size: usize,
    is_big_endian: bool,
}

#[derive(Clone, Copy)]
struct Directive {
    letter: u8,
    count: Count,
    /// Present if it stands for numbers of a fixed size.
    layout: Option<Layout>,
}

struct Template<'a> {
    whole: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Template<'a> {
    fn new(whole: &'a [u8]) -> Template<'a> {
        Template { whole, rest: whole }
    }

    fn take_while(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        self.rest.split_off(..self.rest.iter().take_while(|byte| belongs(byte)).count()).unwrap_or_default()
    }

    fn next(&mut self, ruby: &mut Ruby) -> Flow<Option<Directive>> {
        self.take_while(super::strings::is_space);
        while self.rest.starts_with(b"#") {
            self.take_while(|byte| *byte != b'\n');
            self.take_while(super::strings::is_space);
        }
        let Some(&letter) = self.rest.split_off_first() else { return Ok(None) };
        let modifiers = self.take_while(|byte| b"_!<>".contains(byte));
        if let (Some(modifier), false) = (modifiers.first(), b"sSiIlLqQjJ".contains(&letter)) {
            raise!(ruby, Argument, "'{}' allowed only after types sSiIlLqQjJ", char::from(*modifier));
        }
        if modifiers.iter().filter(|modifier| b"<>".contains(modifier)).count() > 1 {
            raise!(ruby, Range, "Can't use both '<' and '>'");
        }
        Ok(Some(Directive { letter, count: self.count(ruby)?, layout: layout(letter, modifiers) }))
    }

    fn count(&mut self, ruby: &mut Ruby) -> Flow<Count> {
        if let Some(rest) = self.rest.strip_prefix(b"*") {
            self.rest = rest;
            return Ok(Count::All);
        }
        match String::from_utf8_lossy(self.take_while(u8::is_ascii_digit)) {
            digits if digits.is_empty() => Ok(Count::Absent),
            digits if let Ok(count) = digits.parse::<i64>() => Ok(Count::Exactly(count as usize)),
            _ => raise!(ruby, Range, "pack length too big"),
        }
    }

    /// `action` is `pack` or `unpack`.
    fn refuse<T>(&self, ruby: &mut Ruby, action: &str, letter: u8) -> Flow<T> {
        let shown = |bytes: &[u8]| bytes.escape_ascii().to_string();
        match letter {
            b'%' => raise!(ruby, Argument, "% is not supported"),
            b'p' | b'P' => raise!(ruby, NotImplemented, "perlite does not support pointers in {action}"),
            _ => raise!(ruby, Argument, "unknown {action} directive '{}' in '{}'", shown(&[letter]), shown(self.whole)),
        }
    }
}

fn layout(letter: u8, modifiers: &[u8]) -> Option<Layout> {
    let is_native = modifiers.iter().any(|modifier| b"_!".contains(modifier));
    let size = match letter {
        b'c' | b'C' => 1,
        b's' | b'S' | b'n' | b'v' => 2,
        b'l' | b'L' if is_native => size_of::<std::ffi::c_long>(),
        b'i' | b'I' | b'l' | b'L' | b'N' | b'V' | b'f' | b'F' | b'e' | b'g' => 4,
        b'j' | b'J' => size_of::<usize>(),
        b'q' | b'Q' | b'd' | b'D' | b'E' | b'G' => 8,
        _ => return None,
    };
    let kind = match letter {
        b'c' | b's' | b'i' | b'l' | b'q' | b'j' => Kind::Signed,
        b'f' | b'F' | b'e' | b'g' | b'd' | b'D' | b'E' | b'G' => Kind::Float,
        _ => Kind::Unsigned,
    };
    let is_little = modifiers.contains(&b'<') || b"vVeE".contains(&letter);
    let is_big_endian =
        modifiers.contains(&b'>') || b"nNgG".contains(&letter) || cfg!(target_endian = "big") && !is_little;
    Some(Layout { kind, size, is_big_endian })
}
