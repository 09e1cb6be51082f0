//! The C half of `Locale::gettext`, on the system's message catalogues.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_ulong};

use super::interface::foreign::{c_string, c_text};
use super::interface::*;
use crate::runtime::perl::text::locale;

pub const XS: Entry = xs_module(
    "Locale::gettext",
    subs![translate as "_translate", choose_domain as "textdomain", bind_folder as "bindtextdomain", bind_encoding as "bind_textdomain_codeset"],
)
.serving("1.05", "1.07")
.binding(open)
.with_source(include_str!("gettext.pm"));

c_library! {
    [c"libc.so.6", c"libintl.so.8", c"libintl.8.dylib"], package "gettext";
    fn dcgettext(domain: *const c_char, message: *const c_char, category: c_int) -> *const c_char;
    fn dcngettext(domain: *const c_char, one: *const c_char, many: *const c_char, count: c_ulong, category: c_int) -> *const c_char;
    fn textdomain(domain: *const c_char) -> *const c_char;
    fn bindtextdomain(domain: *const c_char, folder: *const c_char) -> *const c_char;
    fn bind_textdomain_codeset(domain: *const c_char, encoding: *const c_char) -> *const c_char;
}

/// A string for C, where an absent one is a null pointer.
struct Argument(Option<CString>);

impl Argument {
    fn new(text: Option<Str>) -> Argument {
        Argument(text.map(|text| c_string(text.bytes())))
    }

    fn pointer(&self) -> *const c_char {
        self.0.as_ref().map_or(std::ptr::null(), |text| text.as_ptr())
    }
}

fn translate(
    _: &mut dyn Host,
    domain: Option<Str>,
    category: i32,
    message: Str,
    plural: Option<Str>,
    count: Option<i64>,
) -> Flow<Value> {
    locale::adopt();
    let [domain, message, plural] = [domain, Some(message), plural].map(Argument::new);
    // SAFETY: each string ends in NUL, only the domain can be null, and the result is copied while they live.
    Ok(unsafe {
        c_text(match (count, &plural.0) {
            (Some(count), Some(many)) => {
                dcngettext(domain.pointer(), message.pointer(), many.as_ptr(), count as c_ulong, category)
            }
            _ => dcgettext(domain.pointer(), message.pointer(), category),
        })
        .into()
    })
}

fn choose_domain(_: &mut dyn Host, domain: Option<Str>) -> Flow<Value> {
    // SAFETY: the name is null or ends in NUL, as is the result, which is copied at once.
    Ok(unsafe { c_text(textdomain(Argument::new(domain).pointer())) }.into())
}

fn bind_folder(_: &mut dyn Host, domain: Str, folder: Option<Str>) -> Flow<Value> {
    let [domain, folder] = [Some(domain), folder].map(Argument::new);
    // SAFETY: as in `choose_domain`.
    Ok(unsafe { c_text(bindtextdomain(domain.pointer(), folder.pointer())) }.into())
}

fn bind_encoding(_: &mut dyn Host, domain: Str, encoding: Option<Str>) -> Flow<Value> {
    let [domain, encoding] = [Some(domain), encoding].map(Argument::new);
    // SAFETY: as in `choose_domain`.
    Ok(unsafe { c_text(bind_textdomain_codeset(domain.pointer(), encoding.pointer())) }.into())
}
