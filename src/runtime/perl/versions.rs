//! Versions of Perl itself, as `use` and `require` name them.

use super::convert;
use super::errors::fail;
use super::specials::VERSION;
use crate::runtime::{Flow, Host};
use crate::value::Str;
use crate::value::{DualPart, Value};

/// How a version string such as `v1.2.3` was spelt.
pub fn literal(value: &Value) -> Option<&Str> {
    let Value::Dual(dual) = value else { return None };
    if let DualPart::VersionLiteral(spelling) = &dual.other { Some(spelling) } else { None }
}

pub fn is_dotted(value: &Value) -> bool {
    literal(value).is_some()
}

pub fn is_version(value: &Value) -> bool {
    is_dotted(value) || convert::is_numeric(value)
}

/// The major, minor and patch numbers of `v5.10.1` or of `5.010001`.
pub fn parts(version: &Value) -> [u32; 3] {
    if is_dotted(version) {
        let text = convert::plain_text(version);
        let mut numbers = text.characters();
        return std::array::from_fn(|_| numbers.next().unwrap_or(0));
    }
    let millionths = (convert::plain_number(version).float() * 1e6).round() as u64;
    [millionths / 1_000_000, millionths / 1000 % 1000, millionths % 1000].map(|part| part as u32)
}

fn dotted([major, minor, patch]: [u32; 3]) -> String {
    format!("v{major}.{minor}.{patch}")
}

/// `use VERSION`
pub fn require(host: &mut dyn Host, version: &Value) -> Flow<()> {
    let wanted = parts(version);
    if wanted <= VERSION {
        return Ok(());
    }
    let is_likely_slip = !is_dotted(version)
        && wanted[0] == VERSION[0]
        && wanted[1] >= 100
        && wanted[1].is_multiple_of(10)
        && wanted[2] == 0;
    let hint = if is_likely_slip {
        format!(" (did you mean {}?)", dotted([wanted[0], wanted[1] / if wanted[1] >= 600 { 100 } else { 10 }, 0]))
    } else {
        String::new()
    };
    fail!(host, "Perl {} required{hint}--this is only {}, stopped", dotted(wanted), dotted(VERSION))
}

/// `no VERSION`
pub fn forbid(host: &mut dyn Host, version: &Value) -> Flow<()> {
    if parts(version) <= VERSION {
        fail!(host, "Perls since {} too modern--this is {}, stopped", dotted(parts(version)), dotted(VERSION));
    }
    Ok(())
}

/// Why `package NAME VERSION` cannot take this spelling of a version.
pub fn strict_problem(spelling: &str) -> Option<&'static str> {
    let (digits, is_dotted) = spelling.strip_prefix('v').map_or((spelling, false), |digits| (digits, true));
    let parts: Vec<&str> = digits.split('.').collect();
    Some(match parts.as_slice() {
        ["", ..] if !is_dotted => "0 before decimal required",
        [whole, ..] if whole.starts_with('-') => "negative version number",
        [whole, ..] if !whole.starts_with(|first: char| first.is_ascii_digit()) => {
            if is_dotted {
                "dotted-decimal versions require at least three parts"
            } else {
                "non-numeric data"
            }
        }
        [_, fraction] if !is_dotted && !fraction.starts_with(|first: char| first.is_ascii_digit()) => {
            "fractional part required"
        }
        [whole, ..] if whole.len() > 1 && whole.starts_with('0') => "no leading zeros",
        _ if is_dotted && parts.len() < 3 => "dotted-decimal versions require at least three parts",
        _ if !is_dotted && parts.len() > 2 => "dotted-decimal versions must begin with 'v'",
        _ if digits.contains('_') => "no underscores",
        _ if digits.contains(|other: char| other.is_ascii_alphabetic()) => "non-numeric data",
        [.., ""] => "trailing decimal",
        [_, rest @ ..] if is_dotted && rest.iter().any(|part| part.len() > 3) => "maximum 3 digits between decimals",
        _ => return None,
    })
}
