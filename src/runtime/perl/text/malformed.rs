//! What is wrong with a sequence of bytes that should have been a character in UTF-8, in perl's words.

use crate::value::utf8;

/// How many bytes the character that starts with `lead` takes.
pub fn width(lead: u8) -> usize {
    if lead == 0xFF { 13 } else { lead.leading_ones().max(1) as usize }
}

fn escaped(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect()
}

/// Given up to a character's [`width`] of bytes, returns how many belong to it and a message for each fault.
pub fn faults(bytes: &[u8]) -> (usize, Vec<String>) {
    let (lead, needed, mut faults) = (bytes[0], width(bytes[0]), Vec::new());
    let length = 1 + bytes[1..].iter().take_while(|byte| utf8::is_continuation(**byte)).count();
    let payload = bytes[1..length].iter().map(|byte| byte & 0x3F).chain(std::iter::repeat(0)).take(needed - 1);
    let code = payload.fold(u128::from(lead) & (0x7F >> needed), |code, bits| code << 6 | u128::from(bits));
    if utf8::is_continuation(lead) {
        faults.push(format!("unexpected continuation byte 0x{lead:02x}, with no preceding start byte"));
    }
    if code > i64::MAX as u128 {
        faults.push("overflows".into());
    }
    if bytes.len() < needed {
        faults.push(format!(
            "too short; {} byte{} available, need {needed}",
            bytes.len(),
            if bytes.len() == 1 { "" } else { "s" }
        ));
    }
    if let Some(stray) = bytes.get(length) {
        let distance = if length == 1 { "immediately".into() } else { format!("{length} bytes") };
        faults.push(format!(
            "unexpected non-continuation byte 0x{stray:02x}, {distance} after start byte 0x{lead:02x}; need {needed} bytes, got {length}"
        ));
    }
    // Whatever the missing bytes are, a shorter sequence would do.
    let highest = code | ((1 << (6 * (needed - length))) - 1);
    if needed > 1 && highest < 1 << [7, 11, 16, 21, 26, 31, 36][needed.min(8) - 2] {
        faults.push(match u32::try_from(code) {
            Ok(code) if length == needed => {
                let digits = if code < 0x100 { 2 } else { 4 };
                format!("overlong; instead use {} to represent U+{code:0digits$X}", escaped(&utf8::encode(code)))
            }
            _ => format!(
                "any UTF-8 sequence that starts with \"{}\" is overlong which can and should be represented with a different, shorter sequence",
                escaped(&bytes[..length])
            ),
        });
    }
    (length, faults.iter().map(|fault| format!("Malformed UTF-8 character: {} ({fault})", escaped(bytes))).collect())
}
