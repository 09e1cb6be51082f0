//! The methods `encode` and `decode` of the encodings that are built in.

use super::{consumes, optional};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::text::transcoding::{Check, Codec, Fault, Recovery};
use crate::runtime::perl::{convert, deref, hashes, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{Marks, Str, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Encode,
    Decode,
}

/// A sub in place of a check gives the replacement for whatever cannot be converted.
pub fn check_of(argument: &Value) -> Check {
    if argument.is_reference() {
        return Check::PERL_ESCAPE | Check::LEAVE_SOURCE;
    }
    Check::from_bits_retain(convert::plain_number(argument).clamped())
}

/// `(ENCODING, SOURCE, CHECK)`
pub fn convert_in_place(host: &mut dyn Host, arguments: &[Value], direction: Direction) -> Flow<Vec<Value>> {
    let codec = scalars::fetch(host, &arguments[0]).and_then(|encoding| codec_of(host, &encoding))?;
    let (source, check) = (scalars::fetch(host, &arguments[1])?, scalars::fetch(host, optional(arguments, 2))?);
    if !source.is_defined() {
        return Ok(vec![Value::Undef]);
    }
    let source = convert::text(host, &source)?;
    let mut conversion = Conversion { codec, direction, check: check_of(&check), fallback: check, out: Vec::new() };
    let (result, rest) = match direction {
        Direction::Encode => {
            let text = source.encoded();
            let rest = Str::from_wide_storage(conversion.run(host, &text)?);
            (Str::from_bytes(&conversion.out), rest)
        }
        Direction::Decode => {
            let Some(bytes) = source.narrowed() else { fail!(host, "Wide character") };
            let mark = conversion.codec.read_mark(bytes.bytes());
            let rest = Str::from_bytes(conversion.run(host, &bytes.bytes()[mark..])?);
            (Str::from_wide_storage(&conversion.out), rest)
        }
    };
    if let Value::Alias(variable) = &arguments[1]
        && consumes(conversion.check)
        && !variable.header().has(Marks::READ_ONLY)
    {
        scalars::set(host, variable, rest.into())?;
    }
    Ok(vec![result.into()])
}

/// An encoding is a reference to its name, or to a hash that has its name.
fn codec_of(host: &mut dyn Host, encoding: &Value) -> Flow<Codec> {
    let name = match encoding {
        Value::HashRef(fields) => hashes::fetch(host, fields, &"Name".into())?,
        _ => deref::scalar(host, encoding)?.raw(),
    };
    let name = convert::plain_text(&name);
    let Some(codec) = str::from_utf8(name.bytes()).ok().and_then(Codec::named) else {
        fail!(host, "Unknown encoding '{name}'")
    };
    Ok(codec)
}

struct Conversion {
    codec: Codec,
    direction: Direction,
    check: Check,
    /// The check as it was given, which may be a sub.
    fallback: Value,
    out: Vec<u8>,
}

impl Conversion {
    /// Returns what is left unconverted.
    fn run<'a>(&mut self, host: &mut dyn Host, mut rest: &'a [u8]) -> Flow<&'a [u8]> {
        self.out.reserve(rest.len());
        loop {
            rest = &rest[match self.direction {
                Direction::Encode => self.codec.encode_run(rest, &mut self.out),
                Direction::Decode => self.codec.decode_run(rest, &mut self.out),
            }..];
            if rest.is_empty() {
                return Ok(rest);
            }
            let Fault { length, complaint, remedy } = match self.direction {
                Direction::Encode => self.codec.encoding_fault(rest, self.check),
                Direction::Decode => self.codec.decoding_fault(rest, self.check),
            };
            complaint.map_or(Ok(()), |complaint| complaint.report(host))?;
            match remedy {
                Recovery::Stop => return Ok(rest),
                Recovery::Substitute(bytes) => self.out.extend(bytes),
                Recovery::Escape { codes, .. } if self.fallback.is_reference() => self.ask_fallback(host, &codes)?,
                Recovery::Escape { escape, .. } => self.out.extend(escape.into_bytes()),
            }
            rest = &rest[length..];
        }
    }

    fn ask_fallback(&mut self, host: &mut dyn Host, codes: &[u32]) -> Flow<()> {
        let fallback = deref::code(host, &self.fallback)?;
        let replacement = host.call_scalar(&fallback, &Vec::from_iter(codes.iter().copied().map(Value::from)))?;
        let replacement = convert::text(host, &replacement)?;
        let stored =
            if self.direction == Direction::Encode { replacement.narrowed() } else { Some(replacement.widened()) };
        let Some(stored) = stored else { fail!(host, "Wide character") };
        self.out.extend_from_slice(stored.bytes());
        Ok(())
    }
}
