//! The half of Psych that is C in CRuby: a parser that calls a handler, and a handler that emits.

use std::cell::RefCell;
use std::ffi::CString;

use crate::library::ruby::io::modes::convert;
use crate::runtime::ruby::{Outcome, Ruby, methods, raise};
use crate::runtime::yaml::{Emitter, Event, Mark, Parser, Properties, Style, SyntaxError};
use crate::runtime::{Flow, Unwind};
use crate::value::ruby::{Encoded, Encoding, Object, Symbol, sym};
use crate::value::{Array, Str, Value};

methods! { PARSER = |ruby, parser: &Object, call|
    "__parse" (handler: &Value, text: Str, path: &Value) => parse(ruby, parser, handler, text.bytes(), path)?;
}

methods! { EMITTER = |ruby, emitter: &Object, call|
    "start_stream" (encoding: i64) => emit(ruby, emitter, Event::StreamStart { encoding: encoding as u32 })?;
    "end_stream" () => emit(ruby, emitter, Event::StreamEnd)?;
    "start_document" (version: Array, directives: &Value, is_implicit: &Value) => {
        let version = match &version.to_vec()[..] {
            [] => None,
            [major, rest @ ..] => Some((ruby.integer(major)? as i32, ruby.integer(rest.first().unwrap_or(Value::UNDEF))? as i32)),
        };
        let directives = if directives.is_truthy() { ruby.array(directives)?.to_vec() } else { Vec::new() };
        let directives = directives.iter().map(|pair| directive(ruby, pair)).collect::<Flow<_>>()?;
        emit(ruby, emitter, Event::DocumentStart { version, directives, is_implicit: is_implicit.is_truthy() })?
    };
    "end_document" (is_implicit: Option<&Value>) => {
        emit(ruby, emitter, Event::DocumentEnd { is_implicit: is_implicit.is_some_and(Value::is_truthy) })?
    };
    "scalar" (value: Encoded, anchor: &Value, tag: &Value, is_plain: &Value, is_quoted: &Value, style: i64) => {
        let (value, properties) = (in_utf8(ruby, value)?, properties(ruby, anchor, tag, is_plain, style)?);
        emit(ruby, emitter, Event::Scalar { value, properties, is_implicit_if_quoted: is_quoted.is_truthy() })?
    };
    "start_sequence" (anchor: &Value, tag: &Value, is_implicit: &Value, style: i64) => {
        properties(ruby, anchor, tag, is_implicit, style).and_then(|start| emit(ruby, emitter, Event::SequenceStart(start)))?
    };
    "end_sequence" () => emit(ruby, emitter, Event::SequenceEnd)?;
    "start_mapping" (anchor: &Value, tag: &Value, is_implicit: &Value, style: i64) => {
        properties(ruby, anchor, tag, is_implicit, style).and_then(|start| emit(ruby, emitter, Event::MappingStart(start)))?
    };
    "end_mapping" () => emit(ruby, emitter, Event::MappingEnd)?;
    "alias" (anchor: &Value) => name(ruby, anchor).and_then(|anchor| emit(ruby, emitter, Event::Alias(anchor)))?;
}

fn parse(ruby: &mut Ruby, object: &Object, handler: &Value, text: &[u8], path: &Value) -> Flow<()> {
    let mut parser = Parser::new(text);
    loop {
        let (event, start, end) = parser.next_event().map_err(|error| syntax_error(ruby, error, path))?;
        remember(object, end);
        let location = [start.line, start.column, end.line, end.column].map(|count| Value::Int(count as i64));
        ruby.send(handler, sym!("event_location"), &location)?;
        let is_last = matches!(event, Event::StreamEnd);
        let (method, arguments) = call_for(ruby, event)?;
        ruby.send(handler, method, &arguments)?;
        if is_last {
            return Ok(());
        }
    }
}

fn remember(parser: &Object, Mark { index, line, column }: Mark) {
    for (name, count) in [(sym!("@__index"), index), (sym!("@__line"), line), (sym!("@__column"), column)] {
        parser.put_field(name, Value::Int(count as i64));
    }
}

fn string(ruby: &mut Ruby, bytes: &[u8]) -> Flow<Value> {
    let (text, internal) = (Encoded::utf8(bytes), ruby.encodings.internal.get());
    Ok(match internal {
        Some(internal) => convert(ruby, text, internal, Value::UNDEF)?,
        None => text,
    }
    .into_value())
}

fn optional_string(text: Option<CString>) -> Value {
    text.map(|text| Encoded::utf8(text.as_bytes())).into_value()
}

/// The method of a handler that an event is for, and its arguments.
fn call_for(ruby: &mut Ruby, event: Event) -> Flow<(Symbol, Vec<Value>)> {
    let start = |it: Properties| {
        vec![optional_string(it.anchor), optional_string(it.tag), it.is_implicit.into(), it.style.into()]
    };
    Ok(match event {
        Event::StreamStart { encoding } => (sym!("start_stream"), vec![encoding.into()]),
        Event::StreamEnd => (sym!("end_stream"), Vec::new()),
        Event::DocumentStart { version, directives, is_implicit } => {
            let version = version.map_or_else(Vec::new, |(major, minor)| vec![major, minor]);
            let pair = |(handle, prefix)| (optional_string(Some(handle)), optional_string(Some(prefix)));
            let directives: Vec<_> = directives.into_iter().map(pair).collect();
            (sym!("start_document"), vec![version.into_value(), directives.into_value(), is_implicit.into()])
        }
        Event::DocumentEnd { is_implicit } => (sym!("end_document"), vec![is_implicit.into()]),
        Event::Alias(anchor) => (sym!("alias"), vec![optional_string(Some(anchor))]),
        Event::Scalar { value, properties: it, is_implicit_if_quoted } => {
            let (value, anchor, tag) = (string(ruby, &value)?, optional_string(it.anchor), optional_string(it.tag));
            (
                sym!("scalar"),
                vec![value, anchor, tag, it.is_implicit.into(), is_implicit_if_quoted.into(), it.style.into()],
            )
        }
        Event::SequenceStart(properties) => (sym!("start_sequence"), start(properties)),
        Event::SequenceEnd => (sym!("end_sequence"), Vec::new()),
        Event::MappingStart(properties) => (sym!("start_mapping"), start(properties)),
        Event::MappingEnd => (sym!("end_mapping"), Vec::new()),
    })
}

fn syntax_error(ruby: &mut Ruby, error: SyntaxError, path: &Value) -> Unwind {
    let [line, column, offset] = [error.context_mark.line + 1, error.context_mark.column + 1, error.offset]
        .map(|count| Value::Int(count as i64));
    let arguments =
        [path.clone(), line, column, offset, optional_string(error.problem), optional_string(error.context)];
    let made =
        ruby.library_class("Psych::SyntaxError").and_then(|class| ruby.send(&class.into(), sym!("new"), &arguments));
    made.map_or_else(|unwind| unwind, |exception| ruby.throw(exception))
}

fn in_utf8(ruby: &mut Ruby, text: Encoded) -> Flow<Vec<u8>> {
    let is_right = text.is_ascii() || matches!(text.encoding(), Encoding::UTF_8 | Encoding::BINARY);
    Ok(if is_right { text } else { convert(ruby, text, Encoding::UTF_8, Value::UNDEF)? }.bytes().to_vec())
}

fn name(ruby: &mut Ruby, text: &Value) -> Flow<CString> {
    let bytes = ruby.encoded(text).and_then(|text| in_utf8(ruby, text))?;
    let Ok(name) = CString::new(bytes) else { raise!(ruby, Argument, "string contains null byte") };
    Ok(name)
}

fn directive(ruby: &mut Ruby, pair: &Value) -> Flow<(CString, CString)> {
    let [handle, prefix, ..] = &ruby.array(pair)?.to_vec()[..] else {
        raise!(ruby, Runtime, "tag tuple must be of length 2")
    };
    Ok((name(ruby, handle)?, name(ruby, prefix)?))
}

fn properties(ruby: &mut Ruby, anchor: &Value, tag: &Value, is_implicit: &Value, style: i64) -> Flow<Properties> {
    let mut optional = |text: &Value| if text.is_nil() { Ok(None) } else { name(ruby, text).map(Some) };
    Ok(Properties {
        anchor: optional(anchor)?,
        tag: optional(tag)?,
        is_implicit: is_implicit.is_truthy(),
        style: style as u32,
    })
}

/// The style is fixed by the first event.
fn emit(ruby: &mut Ruby, object: &Object, event: Event) -> Flow<Object> {
    let setting = |name: Symbol| object.field(name).unwrap_or_default();
    if object.payload.get().is_none() {
        let (indentation, width) =
            (ruby.integer(&setting(sym!("@__indentation")))?, ruby.integer(&setting(sym!("@__line_width")))?);
        let is_canonical = setting(sym!("@__canonical")).is_truthy();
        let style = Style { indentation: indentation as i32, width: width as i32, is_canonical };
        object.clone().carrying(RefCell::new(Emitter::new(style)));
    }
    let receiver = Value::from(object.clone());
    let Some(emitter) = receiver.payload::<RefCell<Emitter>>() else { return Err(ruby.wrong_receiver(&receiver)) };
    let outcome = emitter.borrow_mut().emit(&event);
    match outcome {
        Ok(text) if text.is_empty() => {}
        Ok(text) => _ = ruby.send(&setting(sym!("@__io")), sym!("write"), &[Encoded::utf8(text).into_value()])?,
        Err(problem) => raise!(ruby, Runtime, "{problem}"),
    }
    Ok(object.clone())
}
