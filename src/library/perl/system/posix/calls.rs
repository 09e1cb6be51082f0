//! The C functions that only `POSIX` needs. Each is safe to call with any arguments.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::sync::atomic::{AtomicI64, Ordering};

use libc::{sigset_t, speed_t, termios};

use crate::runtime::perl::signals;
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

unsafe extern "C" {
    fn wctomb(bytes: *mut u8, character: libc::wchar_t) -> c_int;
}

pub fn bytes_for(character: c_int) -> Option<Vec<u8>> {
    let mut bytes = [0; 64];
    // SAFETY: no character takes more than `MB_LEN_MAX` bytes, which is 16.
    let length = unsafe { wctomb(bytes.as_mut_ptr(), character as libc::wchar_t) };
    Some(bytes[..usize::try_from(length).ok()?].to_vec())
}

const DETAIL_NAMES: [&str; 6] = ["signo", "code", "errno", "pid", "uid", "status"];

/// What the system said of the last arrival of each signal.
static DETAILS: [[AtomicI64; 6]; signals::COUNT as usize] = [const { [const { AtomicI64::new(0) }; 6] }; _];

extern "C" fn note_details(signal: c_int, facts: &libc::siginfo_t, _: *mut c_void) {
    // SAFETY: these read plain numbers from a union that the system has filled in.
    let (process, user, status) = unsafe { (facts.si_pid(), facts.si_uid(), facts.si_status()) };
    let numbers = [signal, facts.si_code, facts.si_errno, process].map(i64::from).into_iter();
    for (slot, number) in
        DETAILS.get(signal as usize).into_iter().flatten().zip(numbers.chain([user.into(), status.into()]))
    {
        slot.store(number, Ordering::Relaxed);
    }
    signals::note_arrival(signal);
}

pub fn signal_details(signal: c_int) -> impl Iterator<Item = (&'static str, i64)> {
    let numbers = DETAILS.get(signal as usize).into_iter().flatten().map(|slot| slot.load(Ordering::Relaxed));
    DETAIL_NAMES.into_iter().zip(numbers)
}

/// Gives a signal's present action those of `flags` that are the system's to obey.
pub fn set_signal_flags(signal: c_int, flags: c_int) -> c_int {
    // SAFETY: the action is the system's own report, and a handler that is put in it has the type that the flag says.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_flags |= flags & (libc::SA_RESTART | libc::SA_NOCLDSTOP | libc::SA_NOCLDWAIT);
        if flags & libc::SA_SIGINFO != 0 && ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction) {
            action.sa_flags |= libc::SA_SIGINFO;
            action.sa_sigaction = note_details as *const () as usize;
        }
        libc::sigaction(signal, &action, std::ptr::null_mut())
    }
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

/// The conventions for money that are numbers. One that the locale leaves open is `CHAR_MAX`.
pub fn monetary_numbers() -> [(&'static str, c_char); 14] {
    // SAFETY: the structure is the C library's own, and is copied at once.
    let all = unsafe { *libc::localeconv() };
    macro_rules! fields {
        ($($name:ident)*) => { [$((stringify!($name), all.$name)),*] };
    }
    fields! {
        int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn
        int_p_cs_precedes int_p_sep_by_space int_n_cs_precedes int_n_sep_by_space int_p_sign_posn int_n_sign_posn
    }
}

/// `pathconf`
pub fn path_limit(path: &std::ffi::CStr, name: c_int) -> c_long {
    // SAFETY: the path ends in NUL.
    unsafe { libc::pathconf(path.as_ptr(), name) }
}
