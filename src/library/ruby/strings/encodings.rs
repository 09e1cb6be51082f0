//! `Encoding`, and the methods of strings that are about theirs.

use unicode_normalization::UnicodeNormalization;

use crate::runtime::Flow;
use crate::runtime::ruby::regexp::Regexp;
use crate::runtime::ruby::transcoding::{self, Codec, TranscodeError};
use crate::runtime::ruby::{Call, Outcome, Receiver, Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, Module, Scan, Symbol, Text, sym};

impl Receiver<'_> for Encoding {
    fn of(value: &Value) -> Option<Encoding> {
        value.payload().copied()
    }
}

methods! { STRING = |ruby, text: &Text, call|
    "encoding" () => ruby.encoding_object(text.encoding())?;
    "force_encoding" (encoding: Encoding) => {
        ruby.check_frozen(call.receiver)?;
        text.relabel(encoding);
        call.receiver
    };
    "b" () => text.encoded().relabelled(Encoding::BINARY);
    // Gives nil unless the conversion meets no obstacle.
    "__converted" (target: &Value) => {
        let target = match target {
            Value::Text(name) => Encoding::named(name.content().bytes()),
            _ => Encoding::of(target),
        };
        target.filter(|target| !target.is_dummy() && !text.encoding().is_dummy()).and_then(|target| converted(text, target))
    };
    "ascii_only?" () => text.is_ascii();
    "valid_encoding?" () => text.is_valid();
    "scrub" (replacement: Option<&Value>) => scrubbed(ruby, call, text)?.unwrap_or_else(|| text.encoded());
    "scrub!" (replacement: Option<&Value>) => match scrubbed(ruby, call, text)? {
        Some(content) => super::replace(ruby, call, content)?,
        None => call.receiver.clone(),
    };
}

methods! { ENCODING = |ruby, encoding: Encoding, call|
    "name to_s" () => ruby.intern(Text::holding(Encoded::ascii(encoding.name())));
    "__names" () => encoding.names().map(Encoded::ascii).collect::<Vec<_>>();
    "__unicode?" () => encoding.is_unicode();
    "__convertible?" () => Codec::of(encoding).is_some();
    "dummy?" () => encoding.is_dummy();
    "ascii_compatible?" () => encoding.is_ascii_compatible();
}

methods! { ENCODING_CLASS = |ruby, class: Module, call|
    "__populate" () => populate(ruby, class);
    "list" () => ruby.encodings.objects.borrow().clone();
    "__named" (name: Encoded) => ruby.encoding_named(name.bytes()).map(|it| ruby.encoding_object(it)).transpose()?;
    "__find" (encoding: Encoding) => ruby.encoding_object(encoding)?;
    "default_external" () => ruby.encoding_object(ruby.encodings.external.get())?;
    "default_internal" () => ruby.encodings.internal.get().map(|it| ruby.encoding_object(it)).transpose()?;
    "__set_external" (encoding: Encoding) => ruby.encodings.external.set(encoding);
    "__set_internal" (encoding: Option<Encoding>) => ruby.encodings.internal.set(encoding);
    "compatible?" (first: &Value, second: &Value) => {
        compatible(ruby, first, second)?.map(|it| ruby.encoding_object(it)).transpose()?
    };
    // Gives what it could convert, where it stopped, and any obstacle with its size and its code in Unicode.
    "__convert" (text: Encoded, start: i64, from: Encoding, to: Encoding, limit: Option<i64>) => {
        let Some((from, to)) = Codec::of(from).zip(Codec::of(to)) else { raise!(ruby, Argument, "no such conversion") };
        let mut rest = text.bytes().get(start as usize..).unwrap_or_default();
        let (converted, obstacle) = transcoding::convert(from, to, &mut rest, limit.map_or(usize::MAX, |limit| limit as usize));
        [vec![converted.into_value(), (text.len() - rest.len()).into()], obstacle.map_or(Vec::new(), described)].concat()
    };
    "__normalize" (text: Encoded, form: Symbol) => match (form.name(), text.lossy()) {
        ("nfc", text) => text.nfc().collect::<String>(),
        ("nfd", text) => text.nfd().collect(),
        ("nfkc", text) => text.nfkc().collect(),
        ("nfkd", text) => text.nfkd().collect(),
        (form, _) => raise!(ruby, Argument, "Invalid normalization form {form}."),
    };
}

/// Makes the object for each encoding, and its constants.
fn populate(ruby: &Ruby, class: Module) {
    for encoding in Encoding::all() {
        let object = Value::from(ruby.new_object(class).carrying(encoding)).frozen();
        for name in encoding.names().filter(|name| name.starts_with(char::is_alphabetic)) {
            let name = name.replace(['-', '.', ':'], "_");
            for spelling in [name[..1].to_uppercase() + &name[1..], name.to_uppercase()] {
                ruby.put_constant(class, Symbol::new(&spelling), object.clone());
            }
        }
        ruby.encodings.objects.borrow_mut().push(object);
    }
}

fn converted(text: &Text, target: Encoding) -> Option<Encoded> {
    if target == text.encoding() || text.is_ascii() && target.is_ascii_compatible() {
        return Some(text.encoded().relabelled(target));
    }
    let (from, to) = Codec::of(text.encoding()).zip(Codec::of(target))?;
    let (converted, obstacle) = transcoding::convert(from, to, &mut text.content().bytes(), usize::MAX);
    obstacle.is_none().then_some(converted)
}

fn described(obstacle: TranscodeError) -> Vec<Value> {
    match obstacle {
        TranscodeError::Invalid(size) => vec![sym!("invalid_byte_sequence").into(), size.into()],
        TranscodeError::Incomplete(size) => vec![sym!("incomplete_input").into(), size.into()],
        TranscodeError::Unknown(size) => vec![sym!("undefined_conversion").into(), size.into()],
        TranscodeError::Lacking(size, code) => {
            vec![sym!("undefined_conversion").into(), size.into(), u32::from(code).into()]
        }
        TranscodeError::Full => vec![sym!("destination_buffer_full").into(), 0.into()],
    }
}

pub fn require_ascii_compatible(ruby: &mut Ruby, encoding: Encoding) -> Flow<()> {
    if encoding.is_ascii_compatible() {
        Ok(())
    } else {
        Err(ruby.incompatibility(format!("ASCII incompatible encoding: {encoding}")))
    }
}

/// `Encoding.compatible?`
fn compatible(ruby: &mut Ruby, first: &Value, second: &Value) -> Flow<Option<Encoding>> {
    if let (Value::Text(first), Value::Text(second)) = (first, second) {
        return Ok(first.encoded().encoding_with(&second.encoded()).ok());
    }
    let Some((own, other)) = encoding_of(ruby, first)?.zip(encoding_of(ruby, second)?) else { return Ok(None) };
    Ok(match (first, second) {
        _ if own == other => Some(own),
        (_, Value::Text(text)) if text.byte_count() == 0 => Some(own),
        _ if !own.is_ascii_compatible() || !other.is_ascii_compatible() => None,
        _ if other == Encoding::US_ASCII && !matches!(second, Value::Text(_)) => Some(own),
        _ if own == Encoding::US_ASCII && !matches!(first, Value::Text(_)) => Some(other),
        (Value::Text(text), _) => text.is_ascii().then_some(other),
        (_, Value::Text(text)) => text.is_ascii().then_some(own),
        _ => None,
    })
}

fn encoding_of(ruby: &mut Ruby, value: &Value) -> Flow<Option<Encoding>> {
    Ok(match value {
        Value::Text(text) => Some(text.encoding()),
        _ if let Some(symbol) = value.spelling() => Some(symbol.encoded().encoding()),
        _ if ruby.is_a(value, ruby.core.io) => Encoding::of(&ruby.send(value, sym!("external_encoding"), &[])?),
        _ => value.payload::<Regexp>().map(|regexp| regexp.source.encoding()).or(Encoding::of(value)),
    })
}

/// Gives nothing if the text is valid.
fn scrubbed(ruby: &mut Ruby, call: &Call, text: &Text) -> Flow<Option<Encoded>> {
    let (content, encoding, given) =
        (text.encoded(), text.encoding(), call.arguments.first().filter(|it| !it.is_nil()));
    if given.is_some() && call.has_block() {
        raise!(ruby, Argument, "both of block and replacement given");
    }
    if text.is_valid() {
        return Ok(None);
    }
    let usual = encoding.character(if encoding.is_unicode() { 0xFFFD } else { b'?'.into() }).unwrap_or_default();
    let replacement = given.map_or(Ok(content.alike(usual)), |given| checked_replacement(ruby, given, encoding))?;
    let (mut rest, mut out) = (content.bytes(), Encoded::with_capacity(content.len(), encoding));
    while !rest.is_empty() {
        if let Scan::Valid(width) = encoding.scan(rest) {
            out.push_bytes(rest.split_off(..width).unwrap_or_default());
            continue;
        }
        let invalid = content.alike(rest.split_off(..encoding.invalid_width(rest)).unwrap_or_default());
        let chosen = call.has_block().then(|| ruby.yield_to(call.block, &[invalid.into_value()])).transpose()?;
        out.push_bytes(
            chosen.map_or(Ok(replacement.clone()), |chosen| checked_replacement(ruby, &chosen, encoding))?.bytes(),
        );
    }
    Ok(Some(out))
}

fn checked_replacement(ruby: &mut Ruby, value: &Value, encoding: Encoding) -> Flow<Encoded> {
    let text = ruby.encoded(value)?;
    if !text.is_valid() {
        raise!(ruby, Argument, "replacement must be valid byte sequence '{}'", text.lossy());
    }
    if text.encoding() != encoding && !(text.is_ascii() && encoding.is_ascii_compatible()) {
        return Err(ruby.mismatch(crate::value::ruby::Mismatch(encoding, text.encoding())));
    }
    Ok(text)
}
