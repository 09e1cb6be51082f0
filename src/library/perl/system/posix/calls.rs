//! The C functions that only `POSIX` needs. Each is safe to call with any arguments.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_long};

use libc::{sigset_t, speed_t, termios};

use crate::runtime::perl::system::calls::c_string;

// These take only numbers, and references of the right type.
unsafe extern "C" {
    pub safe fn acosh(x: f64) -> f64;
    pub safe fn asinh(x: f64) -> f64;
    pub safe fn atanh(x: f64) -> f64;
    pub safe fn erf(x: f64) -> f64;
    pub safe fn erfc(x: f64) -> f64;
    pub safe fn fdim(x: f64, y: f64) -> f64;
    pub safe fn frexp(x: f64, exponent: &mut c_int) -> f64;
    pub safe fn ilogb(x: f64) -> c_int;
    pub safe fn jn(order: c_int, x: f64) -> f64;
    pub safe fn ldexp(x: f64, exponent: c_int) -> f64;
    pub safe fn lgamma(x: f64) -> f64;
    pub safe fn logb(x: f64) -> f64;
    pub safe fn modf(x: f64, whole: &mut f64) -> f64;
    pub safe fn nextafter(from: f64, towards: f64) -> f64;
    pub safe fn remquo(x: f64, y: f64, quotient: &mut c_int) -> f64;
    pub safe fn tgamma(x: f64) -> f64;
    pub safe fn yn(order: c_int, x: f64) -> f64;

    pub safe fn cfgetispeed(settings: &termios) -> speed_t;
    pub safe fn cfgetospeed(settings: &termios) -> speed_t;
    pub safe fn cfsetispeed(settings: &mut termios, speed: speed_t) -> c_int;
    pub safe fn cfsetospeed(settings: &mut termios, speed: speed_t) -> c_int;
    pub safe fn fpathconf(descriptor: c_int, name: c_int) -> c_long;
    pub safe fn pipe(ends: &mut [c_int; 2]) -> c_int;
    pub safe fn setgid(group: libc::gid_t) -> c_int;
    pub safe fn setsid() -> c_int;
    pub safe fn setuid(user: libc::uid_t) -> c_int;
    pub safe fn sigaddset(set: &mut sigset_t, signal: c_int) -> c_int;
    pub safe fn siginterrupt(signal: c_int, interrupts: c_int) -> c_int;
    pub safe fn sigismember(set: &sigset_t, signal: c_int) -> c_int;
    pub safe fn sigpending(set: &mut sigset_t) -> c_int;
    pub safe fn sigprocmask(how: c_int, set: Option<&sigset_t>, old: &mut sigset_t) -> c_int;
    pub safe fn sigsuspend(set: &sigset_t) -> c_int;
    pub safe fn tcdrain(descriptor: c_int) -> c_int;
    pub safe fn tcflow(descriptor: c_int, action: c_int) -> c_int;
    pub safe fn tcflush(descriptor: c_int, queue: c_int) -> c_int;
    pub safe fn tcgetattr(descriptor: c_int, settings: &mut termios) -> c_int;
    pub safe fn tcgetpgrp(descriptor: c_int) -> c_int;
    pub safe fn tcsendbreak(descriptor: c_int, duration: c_int) -> c_int;
    pub safe fn tcsetattr(descriptor: c_int, when: c_int, settings: &termios) -> c_int;
    pub safe fn tcsetpgrp(descriptor: c_int, group: c_int) -> c_int;
}

pub fn empty_terminal_settings() -> termios {
    // SAFETY: the structure holds only numbers.
    unsafe { std::mem::zeroed() }
}

/// The number, and how many bytes are left over.
fn parsed<T>(text: &[u8], parse: impl FnOnce(*const c_char, &mut *mut c_char) -> T) -> (T, usize) {
    let string = c_string(text);
    let mut end = string.as_ptr().cast_mut();
    let number = parse(string.as_ptr(), &mut end);
    (number, text.len() - (end.addr() - string.as_ptr().addr()))
}

pub fn parse_float(text: &[u8]) -> (f64, usize) {
    // SAFETY: `parsed` gives a string that ends in NUL.
    parsed(text, |start, end| unsafe { libc::strtod(start, end) })
}

pub fn parse_signed(text: &[u8], base: c_int) -> (i64, usize) {
    // SAFETY: `parsed` gives a string that ends in NUL.
    parsed(text, |start, end| unsafe { libc::strtoll(start, end, base) })
}

pub fn parse_unsigned(text: &[u8], base: c_int) -> (u64, usize) {
    // SAFETY: `parsed` gives a string that ends in NUL.
    parsed(text, |start, end| unsafe { libc::strtoull(start, end, base) })
}

pub fn collate(left: &[u8], right: &[u8]) -> c_int {
    // SAFETY: both strings end in NUL.
    unsafe { libc::strcoll(c_string(left).as_ptr(), c_string(right).as_ptr()) }
}

pub fn collation_key(text: &[u8]) -> Vec<u8> {
    let text = c_string(text);
    // SAFETY: the first call writes nothing, and the second no more than the length that it is given.
    unsafe {
        let length = libc::strxfrm(std::ptr::null_mut(), text.as_ptr(), 0);
        let mut key = vec![0; length + 1];
        libc::strxfrm(key.as_mut_ptr().cast(), text.as_ptr(), key.len());
        key.truncate(length);
        key
    }
}

/// How the locale writes numbers and money, by the names in `localeconv`.
pub fn conventions() -> Vec<(&'static str, Vec<u8>)> {
    // SAFETY: the structure and its strings are the C library's own, and are copied at once.
    unsafe {
        let all = &*libc::localeconv();
        let fields = [
            ("decimal_point", all.decimal_point),
            ("thousands_sep", all.thousands_sep),
            ("grouping", all.grouping),
            ("int_curr_symbol", all.int_curr_symbol),
            ("currency_symbol", all.currency_symbol),
            ("mon_decimal_point", all.mon_decimal_point),
            ("mon_thousands_sep", all.mon_thousands_sep),
            ("mon_grouping", all.mon_grouping),
            ("positive_sign", all.positive_sign),
            ("negative_sign", all.negative_sign),
        ];
        fields.map(|(name, text)| (name, CStr::from_ptr(text).to_bytes().to_vec())).into()
    }
}
