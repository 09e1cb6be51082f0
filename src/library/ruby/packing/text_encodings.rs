//! The ways of writing bytes as text that `pack` knows: Base64, uuencoding and quoted-printable.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Count;

/// Base64 for `m`, or uuencoding for `u`. The count is how many bytes go on a line.
pub fn encode_lines(letter: u8, count: Count, bytes: &[u8], out: &mut Vec<u8>) {
    let width = match count.or_all(1) {
        0 if letter == b'm' => return out.extend(BASE64_STANDARD.encode(bytes).bytes()),
        ..3 => 45,
        64.. if letter == b'u' => 63,
        count => count / 3 * 3,
    };
    for line in bytes.chunks(width) {
        if letter == b'm' {
            out.extend(BASE64_STANDARD.encode(line).bytes())
        } else {
            encode_uu(line, out)
        }
        out.push(b'\n');
    }
}

fn encode_uu(line: &[u8], out: &mut Vec<u8>) {
    out.push(b' ' + line.len() as u8);
    for group in line.chunks(3) {
        let bits = (0..3).fold(0, |bits, index| bits << 8 | u32::from(group.get(index).copied().unwrap_or(0)));
        out.extend(
            [18, 12, 6, 0]
                .map(|shift| (bits >> shift & 63) as u8)
                .map(|digit| if digit == 0 { b'`' } else { b' ' + digit }),
        );
    }
}

/// The whole bytes that digits of six bits make.
fn from_sextets(digits: &[u8]) -> Vec<u8> {
    let bytes = |group: &[u8]| {
        let bits = (0..4).fold(0, |bits, index| bits << 6 | u32::from(group.get(index).copied().unwrap_or(0)));
        bits.to_be_bytes().into_iter().skip(1).take(group.len() - 1)
    };
    digits.chunks(4).flat_map(bytes).collect()
}

pub fn decode_uu(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for line in text.split(|byte| *byte == b'\n') {
        let [length @ b'!'..=b'`', digits @ ..] = line else { break };
        let end = out.len() + usize::from((length - b' ') & 63);
        out.extend(from_sextets(&digits.iter().map(|digit| digit.wrapping_sub(b' ') & 63).collect::<Vec<_>>()));
        out.resize(end, 0);
    }
    out
}

pub fn decode_strict_base64(text: &[u8]) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text).ok()
}

/// Skips whatever is not a digit, and stops at padding.
pub fn decode_base64(text: &[u8]) -> Vec<u8> {
    let mut digits = Vec::with_capacity(text.len());
    for byte in text {
        digits.push(match byte {
            b'A'..=b'Z' => byte - b'A',
            b'a'..=b'z' => byte - b'a' + 26,
            b'0'..=b'9' => byte - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            b'=' if digits.len() % 4 >= 2 => break,
            _ => continue,
        });
    }
    from_sextets(&digits)
}

pub fn encode_printable(bytes: &[u8], width: usize, out: &mut Vec<u8>) {
    let (width, mut column) = (if width < 2 { 72 } else { width }, 0);
    for byte in bytes {
        match byte {
            b'\n' => {
                // Space at the end of a line would be lost in transit.
                out.extend(if column > 0 && matches!(out.last(), Some(b' ' | b'\t')) { &b"=\n\n"[..] } else { b"\n" });
                column = 0;
            }
            b'\t' | b' '..=b'<' | b'>'..=b'~' => {
                out.push(*byte);
                column += 1;
            }
            _ => {
                out.extend(format!("={byte:02X}").bytes());
                column += 3;
            }
        }
        if column > width {
            out.extend(b"=\n");
            column = 0;
        }
    }
    if column > 0 {
        out.extend(b"=\n");
    }
}

/// From a malformed escape on, the text stays as it is.
pub fn decode_printable(mut text: &[u8]) -> Vec<u8> {
    let (mut out, digit) = (Vec::new(), |byte: &u8| char::from(*byte).to_digit(16));
    loop {
        text = match text {
            [b'=', b'\n', rest @ ..] | [b'=', b'\r', b'\n', rest @ ..] => rest,
            [b'=', high, low, rest @ ..] if let Some((high, low)) = digit(high).zip(digit(low)) => {
                out.push((high << 4 | low) as u8);
                rest
            }
            [] | [b'=', ..] => return [&out, text].concat(),
            [byte, rest @ ..] => {
                out.push(*byte);
                rest
            }
        };
    }
}
