//! What `use locale` changes: which characters are letters, and what their cases are.
//!
//! A locale either uses UTF-8, and then has Unicode's rules, or is taken for the C locale.

use crate::runtime::Hints;
use crate::runtime::perl::system::calls;

/// The bit of `$^H`.
pub const HINT: Hints = Hints::from_bits_retain(0x4);

pub fn is_utf8() -> bool {
    let name = calls::set_locale(libc::LC_CTYPE, None).unwrap_or_default().to_ascii_lowercase();
    name.windows(3).any(|part| part == b"utf")
}

/// Takes the locale that the environment names, which is put off until a program asks for locales.
pub fn adopt() {
    if calls::set_locale(libc::LC_CTYPE, None).is_some_and(|name| name == b"C") {
        calls::set_locale(libc::LC_CTYPE, Some(b""));
    }
}
