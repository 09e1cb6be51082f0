//! The locale: what the environment names, until `POSIX::setlocale` changes it. It counts only under `use locale`.
//!
//! It decides the order of strings, the decimal point, the language of `$!`, and which characters above 127 are
//! letters. Loading it takes time, so that is put off until something may ask about it.

use super::ctype::Ctype;
use std::borrow::Cow;
use std::cmp::Ordering;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once};

use crate::runtime::perl::convert;
use crate::runtime::perl::system::calls;
use crate::runtime::{Hints, Site};
use crate::value::Str;

/// The bit of `$^H` that is set where the locale classifies characters.
pub const HINT: Hints = Hints::from_bits_retain(0x4);

static HAS_OWN_POINT: AtomicBool = AtomicBool::new(false);

static CTYPE: Mutex<Option<Arc<Ctype>>> = Mutex::new(None);

/// Takes the locale from the environment, as it is at the first call.
pub fn adopt() {
    static ADOPTION: Once = Once::new();
    ADOPTION.call_once(|| {
        calls::set_locale(libc::LC_ALL, Some(b""));
        note_change();
    });
}

/// Sets, or with no name reads, the locale of one category.
pub fn choose(category: c_int, name: Option<&[u8]>) -> Option<Vec<u8>> {
    adopt();
    calls::set_locale(category, name).inspect(|_| note_change())
}

fn note_change() {
    HAS_OWN_POINT.store(calls::locale_fact(libc::RADIXCHAR) != b".", Relaxed);
    if let Ok(mut ctype) = CTYPE.lock() {
        *ctype = Ctype::read().map(Arc::new);
    }
}

/// The locale's own letters, if it has a byte for each and they are more than ASCII's.
pub fn ctype() -> Option<Arc<Ctype>> {
    adopt();
    CTYPE.lock().ok()?.clone()
}

pub fn is_utf8() -> bool {
    adopt();
    calls::locale_fact(libc::CODESET) == b"UTF-8"
}

/// Whether `use locale` is in force for a category. `$^H{locale}` has a bit for each, or none if all are.
#[inline]
pub fn applies(site: &Site, category: c_int) -> bool {
    let chosen = || site.pragmas.hint("locale").map_or(0, |bits| convert::plain_number(bits).bits());
    site.has(Hints::LOCALE) && (chosen() == 0 || chosen() >> (category + 1) & 1 == 1)
}

/// Bytes from the C library, as characters if the locale is in UTF-8 and they need to be.
pub fn text(bytes: &[u8]) -> Str {
    Str::from_storage(bytes, !bytes.is_ascii() && str::from_utf8(bytes).is_ok() && is_utf8())
}

/// The order of `cmp` at a site.
#[inline]
pub fn order(site: &Site, left: &Str, right: &Str) -> Ordering {
    if applies(site, libc::LC_COLLATE) { collate(left, right) } else { left.cmp(right) }
}

/// Strings that the locale cannot tell apart are in their usual order, so only equal ones tie.
fn collate(left: &Str, right: &Str) -> Ordering {
    let is_utf8 = is_utf8();
    let [first, second] = [left, right]
        .map(|text| if is_utf8 { text.widened() } else { text.narrowed().unwrap_or_else(|| text.clone()) });
    let pieces = first.bytes().split(|byte| *byte == 0).zip(second.bytes().split(|byte| *byte == 0));
    let mut orders = pieces.map(|(first, second)| calls::collate(first, second).cmp(&0));
    orders.find(|order| order.is_ne()).unwrap_or_else(|| left.cmp(right))
}

/// Whether the locale's decimal point is not `.`, so that it matters where a number is written or read.
#[inline(always)]
pub fn has_own_point() -> bool {
    HAS_OWN_POINT.load(Relaxed)
}

/// The decimal point at a site, if that is not `.`.
#[inline]
pub fn own_point(site: &Site) -> Option<Str> {
    (has_own_point() && applies(site, libc::LC_NUMERIC)).then(|| text(&calls::locale_fact(libc::RADIXCHAR)))
}

/// A number as it is written at a site.
pub fn with_own_point(site: &Site, number: Str) -> Str {
    match own_point(site) {
        Some(point) => number.to_string().replacen('.', &point.to_string(), 1).into(),
        None => number,
    }
}

/// Text that may be a number as it is written at a site, made ready to be parsed.
#[inline]
pub fn with_usual_point<'a>(site: &Site, text: &'a Str) -> Cow<'a, Str> {
    match own_point(site) {
        Some(point) => Cow::Owned(text.to_string().replacen(&point.to_string(), ".", 1).into()),
        None => Cow::Borrowed(text),
    }
}
