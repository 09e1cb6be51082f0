//! `MIME::Base64` and `MIME::QuotedPrint`.

use base64::Engine;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::{NO_PAD, STANDARD};

use super::{octets, optional};
use crate::runtime::perl::convert;
use crate::runtime::{Flow, Host, Native};
use crate::value::{Str, Value};

const LINE_LENGTH: usize = 76;

pub static BASE64: &[Native] = &[
    Native::scalar("encode_base64", 1, encode_base64).prototyped("$;$"),
    Native::scalar("decode_base64", 1, decode_base64).prototyped("$"),
];

pub static QUOTED_PRINTABLE: &[Native] = &[Native::scalar("encode_qp", 1, encode_quoted).prototyped("$;$$")];

fn line_end(host: &mut dyn Host, arguments: &[Value]) -> Flow<Str> {
    arguments.get(1).filter(|end| end.is_defined()).map_or(Ok("\n".into()), |end| convert::text(host, end))
}

fn encode_base64(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (encoded, end) = (STANDARD.encode(octets(host, &arguments[0])?.bytes()), line_end(host, arguments)?);
    let mut lines = Str::with_capacity(encoded.len());
    for line in encoded.as_bytes().chunks(LINE_LENGTH) {
        lines.push_storage(line);
        lines.push_storage(end.bytes());
    }
    Ok(lines.into())
}

/// Padding ends the data, and whatever is not in the alphabet is passed over.
fn decode_base64(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
    let text = convert::text(host, &arguments[0])?;
    let data = text.bytes().iter().copied().take_while(|byte| *byte != b'=');
    let mut digits: Vec<u8> = data.filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).collect();
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    Ok(LENIENT.decode(digits).unwrap_or_default().as_slice().into())
}

fn encode_quoted(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (text, end) = (octets(host, &arguments[0])?, line_end(host, arguments)?);
    let is_binary = end.is_empty() || convert::truth(host, optional(arguments, 2))?;
    let (bytes, soft_break) = (text.bytes(), [b"=", end.bytes()].concat());
    let (mut out, mut column, mut blanks_end) = (Vec::new(), 0, 0);
    for (at, &byte) in bytes.iter().enumerate() {
        if byte == b'\n' && !is_binary {
            out.extend(end.bytes());
            column = 0;
            continue;
        }
        if blanks_end <= at {
            blanks_end = at + bytes[at..].iter().take_while(|byte| b" \t".contains(byte)).count();
        }
        let is_inner_blank = blanks_end > at && !matches!(bytes.get(blanks_end), None | Some(b'\n'));
        let is_plain = is_inner_blank || byte.is_ascii_graphic() && byte != b'=';
        let width = if is_plain { 1 } else { 3 };
        // A line that goes on needs room for its `=`.
        let goes_on = is_binary || bytes.get(at + 1) != Some(&b'\n');
        if !end.is_empty() && column + width + usize::from(goes_on) > LINE_LENGTH {
            out.extend(&soft_break);
            column = 0;
        }
        if is_plain {
            out.push(byte)
        } else {
            out.extend(format!("={byte:02X}").bytes())
        }
        column += width;
    }
    if column > 0 && !end.is_empty() {
        out.extend(soft_break);
    }
    Ok(out.as_slice().into())
}
