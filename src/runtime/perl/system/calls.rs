//! Wrappers for the C functions that take a program's raw numbers and packed structures, which `std` and `nix` do not.
//! Each is safe to call with any arguments, unless it says otherwise.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int, c_long, c_uint};
use std::io;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, PoisonError};

use libc::{sockaddr, socklen_t, time_t, tm};

use super::checked;

// These take only numbers, and references of the right type.
unsafe extern "C" {
    pub safe fn _exit(status: c_int) -> !;
    pub safe fn alarm(seconds: c_uint) -> c_uint;
    pub safe fn close(descriptor: c_int) -> c_int;
    pub safe fn closelog();
    pub safe fn dup(descriptor: c_int) -> c_int;
    pub safe fn dup2(descriptor: c_int, target: c_int) -> c_int;
    pub safe fn flock(descriptor: c_int, operation: c_int) -> c_int;
    pub safe fn fpathconf(descriptor: c_int, name: c_int) -> c_long;
    pub safe fn ftruncate(descriptor: c_int, length: libc::off_t) -> c_int;
    pub safe fn getpgid(process: c_int) -> c_int;
    pub safe fn getpriority(kind: c_int, who: c_int) -> c_int;
    pub safe fn gmtime_r(time: &time_t, parts: &mut tm) -> *mut tm;
    pub safe fn isatty(descriptor: c_int) -> c_int;
    pub safe fn kill(process: c_int, signal: c_int) -> c_int;
    pub safe fn listen(socket: c_int, backlog: c_int) -> c_int;
    pub safe fn localtime_r(time: &time_t, parts: &mut tm) -> *mut tm;
    pub safe fn lseek(descriptor: c_int, offset: libc::off_t, whence: c_int) -> libc::off_t;
    pub safe fn mktime(parts: &mut tm) -> time_t;
    pub safe fn nanosleep(duration: &libc::timespec, left: Option<&mut libc::timespec>) -> c_int;
    pub safe fn nice(increment: c_int) -> c_int;
    pub safe fn setitimer(which: c_int, new: &libc::itimerval, old: &mut libc::itimerval) -> c_int;
    pub safe fn getitimer(which: c_int, current: &mut libc::itimerval) -> c_int;
    pub safe fn setpgid(process: c_int, group: c_int) -> c_int;
    pub safe fn setpriority(kind: c_int, who: c_int, priority: c_int) -> c_int;
    pub safe fn setregid(real: c_uint, effective: c_uint) -> c_int;
    pub safe fn setreuid(real: c_uint, effective: c_uint) -> c_int;
    pub safe fn shutdown(socket: c_int, how: c_int) -> c_int;
    pub safe fn sockatmark(socket: c_int) -> c_int;
    pub safe fn socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int;
    pub safe fn socketpair(domain: c_int, kind: c_int, protocol: c_int, ends: &mut [c_int; 2]) -> c_int;
    pub safe fn sysconf(name: c_int) -> c_long;
    pub safe fn timegm(parts: &mut tm) -> time_t;
    safe fn tzset();
    pub safe fn umask(mask: libc::mode_t) -> libc::mode_t;
    pub safe fn waitpid(process: c_int, status: &mut c_int, options: c_int) -> c_int;
}

/// `confstr`. A name may have no value.
pub fn configuration_text(name: c_int) -> io::Result<Option<Vec<u8>>> {
    nix::Error::clear();
    // SAFETY: the length given is the buffer's.
    let fill = |buffer: &mut [u8]| unsafe { libc::confstr(name, buffer.as_mut_ptr().cast(), buffer.len()) };
    let mut text = vec![0; fill(&mut [])];
    if text.is_empty() && nix::Error::last_raw() != 0 {
        return Err(io::Error::last_os_error());
    }
    fill(&mut text);
    Ok(text.pop().map(|_| text))
}

/// `fcntl`, to read or set flags. Any other request fails.
pub fn control(descriptor: c_int, request: c_int, argument: c_int) -> c_int {
    let takes_number = matches!(request, libc::F_GETFD | libc::F_SETFD | libc::F_GETFL | libc::F_SETFL);
    // SAFETY: none of these requests takes a pointer.
    unsafe { libc::fcntl(descriptor, if takes_number { request } else { -1 }, argument) }
}

/// `fcntl` or `ioctl`. As in perl, the program answers for matching the argument to the request.
#[derive(Clone, Copy)]
pub enum Control {
    File,
    Device,
}

impl Control {
    pub fn with_number(self, descriptor: c_int, request: i64, argument: i64) -> io::Result<c_int> {
        // SAFETY: as unsafe as the request that the program chose. The kernel refuses an address that is not mapped,
        // but writes to any other.
        checked(unsafe {
            match self {
                Control::File => libc::fcntl(descriptor, request as c_int, argument as c_long),
                Control::Device => libc::ioctl(descriptor, request as _, argument as c_long),
            }
        })
    }

    pub fn with_structure(self, descriptor: c_int, request: i64, structure: &mut Vec<u8>) -> io::Result<c_int> {
        // A request can encode a size of up to 14 bits.
        let length = structure.len().max(256);
        structure.resize(length.max(1 << 14), 0);
        let outcome = self.with_number(descriptor, request, structure.as_mut_ptr().expose_provenance() as i64);
        structure.truncate(length);
        outcome
    }
}

/// `syscall`. The program answers for what it asks the kernel to do.
pub fn raw(number: i64, [a, b, c, d, e, f]: [i64; 6]) -> io::Result<i64> {
    // SAFETY: as unsafe as the call that the program chose, which is the purpose of the function.
    checked(unsafe { libc::syscall(number as _, a, b, c, d, e, f) } as i64)
}

/// `poll`, for descriptors that may not be open. The limit is rounded up to a whole millisecond.
pub fn poll_descriptors(entries: &mut [libc::pollfd], limit: Option<std::time::Duration>) -> c_int {
    let milliseconds = limit.map_or(-1, |limit| limit.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(c_int::MAX));
    // SAFETY: the count is that of the entries.
    unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as _, milliseconds) }
}

pub fn fork() -> io::Result<c_int> {
    // SAFETY: the interpreter's other threads only keep time, and hold no lock that the child takes.
    checked(unsafe { libc::fork() })
}

#[derive(Clone, Copy)]
pub enum Disposition {
    Default,
    Ignore,
    /// The function must do only what is safe inside a signal handler.
    Catch(extern "C" fn(c_int)),
}

/// What a signal did before it was changed.
pub struct SavedDisposition(c_int, libc::sigaction);

impl SavedDisposition {
    pub fn is_ignored(&self) -> bool {
        self.1.sa_sigaction == libc::SIG_IGN
    }

    pub fn is_default(&self) -> bool {
        self.1.sa_sigaction == libc::SIG_DFL
    }

    pub fn restore(&self) {
        // SAFETY: the action is one that the system itself reported.
        unsafe { libc::sigaction(self.0, &self.1, null_mut()) };
    }
}

/// Reads a signal's disposition, and changes it if there is a new one. A caught signal interrupts system calls.
pub fn swap_disposition(signal: c_int, new: Option<Disposition>) -> SavedDisposition {
    // SAFETY: all zeros is a valid action, with no flags and an empty mask.
    unsafe {
        let (mut action, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = match new {
            Some(Disposition::Catch(handler)) => handler as usize,
            Some(Disposition::Ignore) => libc::SIG_IGN,
            _ => libc::SIG_DFL,
        };
        libc::sigaction(signal, if new.is_some() { &action } else { null() }, &mut old);
        SavedDisposition(signal, old)
    }
}

/// `Command` gives every child the default action for `SIGPIPE`, where it should inherit an ignored one.
pub fn pass_on_ignored_sigpipe(command: &mut std::process::Command) {
    let ignore = || {
        swap_disposition(libc::SIGPIPE, Some(Disposition::Ignore));
        Ok(())
    };
    if swap_disposition(libc::SIGPIPE, None).is_ignored() {
        // SAFETY: `sigaction` may be called between `fork` and `exec`.
        unsafe { std::os::unix::process::CommandExt::pre_exec(command, ignore) };
    }
}

/// Whether the process was started with transparent huge pages allowed.
#[cfg(target_os = "linux")]
static INHERITED_HUGE_PAGES: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);

/// The allocator turns huge pages off before `main`, so this runs before the constructors of C code.
// SAFETY: the section holds pointers to C functions, and this one needs nothing to have been set up.
#[cfg(target_os = "linux")]
#[unsafe(link_section = ".init_array.00100")]
#[used]
static NOTE_HUGE_PAGES: extern "C" fn() = {
    extern "C" fn note() {
        let are_allowed = nix::sys::prctl::get_thp_disable() == Ok(false);
        INHERITED_HUGE_PAGES.store(are_allowed, std::sync::atomic::Ordering::Relaxed);
    }
    note
};

/// Lets the program that `start` starts have huge pages if this one was given them. The setting outlasts `exec`.
pub fn passing_on_huge_pages<T>(start: impl FnOnce() -> T) -> T {
    #[cfg(target_os = "linux")]
    if INHERITED_HUGE_PAGES.load(std::sync::atomic::Ordering::Relaxed) && nix::sys::prctl::get_thp_disable() == Ok(true)
    {
        _ = nix::sys::prctl::set_thp_disable(false);
        let started = start();
        _ = nix::sys::prctl::set_thp_disable(true);
        return started;
    }
    start()
}

/// Moves the environment off the stack, so that the process's title can take its room.
#[cfg(target_os = "linux")]
pub fn copy_environment() {
    for (name, value) in std::env::vars_os().filter(|(name, _)| !name.as_encoded_bytes().contains(&b'=')) {
        // SAFETY: the interpreter's other threads never read the environment.
        unsafe { std::env::set_var(name, value) };
    }
}

/// Sets or removes a variable of the process's own environment.
pub fn set_variable(name: &[u8], value: Option<&[u8]>) {
    /// What the environment points into. `setenv` would keep every value that a variable ever had.
    static ENTRIES: Mutex<BTreeMap<CString, CString>> = Mutex::new(BTreeMap::new());
    let (name, mut entries) = (c_string(name), ENTRIES.lock().unwrap_or_else(PoisonError::into_inner));
    if name.is_empty() || name.as_bytes().contains(&b'=') {
        return;
    }
    match value.map(|value| c_string(&[name.as_bytes(), b"=", value].concat())) {
        // SAFETY: an entry is freed only once another has taken its place, and the command's other threads never read
        // the environment.
        Some(entry) if unsafe { libc::putenv(entry.as_ptr().cast_mut()) } == 0 => _ = entries.insert(name, entry),
        // SAFETY: as above.
        None if unsafe { libc::unsetenv(name.as_ptr()) } == 0 => _ = entries.remove(&name),
        _ => {}
    }
}

/// Makes the C library's time functions follow `zone`.
pub fn set_time_zone(zone: Option<&OsStr>) {
    static FOLLOWED: Mutex<Option<Option<OsString>>> = Mutex::new(None);
    let mut followed = FOLLOWED.lock().unwrap_or_else(PoisonError::into_inner);
    if followed.as_ref().map(Option::as_deref) != Some(zone) {
        *followed = Some(zone.map(OsStr::to_owned));
        // SAFETY: the command's other threads never read the environment. In a host program, `std` locks it against
        // Rust's readers but not against C's, so one with threads must not let code change `TZ`.
        unsafe { zone.map_or_else(|| std::env::remove_var("TZ"), |zone| std::env::set_var("TZ", zone)) };
        tzset();
    }
}

/// As far as its first NUL.
pub fn c_string(text: &[u8]) -> CString {
    CString::new(&text[..memchr::memchr(0, text).unwrap_or(text.len())]).unwrap_or_default()
}

pub fn empty_time() -> tm {
    // SAFETY: all zeros is a valid `tm`, with no zone name.
    unsafe { std::mem::zeroed() }
}

/// `parts` must be the C library's, or have started as [`empty_time`], since its zone name is a pointer.
pub fn format_time(format: &[u8], parts: &tm) -> Vec<u8> {
    let format = c_string(format);
    let mut text = vec![0; 256 + 64 * format.count_bytes()];
    // SAFETY: the buffer has the length that is passed, and a zone name in `parts` is the C library's own.
    let length = unsafe { libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), parts) };
    text.truncate(length);
    text
}

/// Sets, or with no name reads, the locale of one category.
pub fn set_locale(category: c_int, name: Option<&[u8]>) -> Option<Vec<u8>> {
    let name = name.map(CString::new).transpose().ok()?;
    // SAFETY: the name ends in NUL, and the result is copied before the next call.
    unsafe { copy_string(libc::setlocale(category, name.as_deref().map_or(null(), CStr::as_ptr))) }
}

/// `isalpha` and its kin, by the name of the class.
pub fn is_in_class(class: &str, byte: u8) -> bool {
    let test = match class {
        "alnum" => libc::isalnum,
        "alpha" => libc::isalpha,
        "blank" => libc::isblank,
        "cntrl" => libc::iscntrl,
        "digit" => libc::isdigit,
        "graph" => libc::isgraph,
        "lower" => libc::islower,
        "print" => libc::isprint,
        "punct" => libc::ispunct,
        "space" => libc::isspace,
        "upper" => libc::isupper,
        "xdigit" => libc::isxdigit,
        _ => return false,
    };
    // SAFETY: each takes any value of an `unsigned char`.
    unsafe { test(byte.into()) != 0 }
}

/// `tolower` and `toupper`
pub fn lower_and_upper(byte: u8) -> (u8, u8) {
    // SAFETY: both take any value of an `unsigned char`.
    unsafe { (libc::tolower(byte.into()) as u8, libc::toupper(byte.into()) as u8) }
}

/// `strcoll`
pub fn collate(left: &[u8], right: &[u8]) -> c_int {
    // SAFETY: both strings end in NUL.
    unsafe { libc::strcoll(c_string(left).as_ptr(), c_string(right).as_ptr()) }
}

/// Runs `action` with this thread in the C locale.
pub fn in_c_locale<T>(action: impl FnOnce() -> T) -> T {
    // SAFETY: the new locale is freed only once it is out of use. If it cannot be made, `uselocale` changes nothing.
    unsafe {
        let plain = libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), null_mut());
        let before = libc::uselocale(plain);
        let result = action();
        libc::uselocale(before);
        if !plain.is_null() {
            libc::freelocale(plain);
        }
        result
    }
}

/// `nl_langinfo`
pub fn locale_fact(item: c_int) -> Vec<u8> {
    // SAFETY: the result is a string, for an item that does not exist too, and is copied at once. Those that the
    // C library keeps as numbers lie outside the range that is allowed.
    let fact = || unsafe { copy_string(libc::nl_langinfo(item)) };
    let times = libc::ABDAY_1..=libc::ERA_T_FMT;
    let others = [
        libc::CODESET,
        libc::CRNCYSTR,
        libc::RADIXCHAR,
        libc::THOUSEP,
        libc::YESEXPR,
        libc::NOEXPR,
        libc::YESSTR,
        libc::NOSTR,
    ];
    (times.contains(&item) || others.contains(&item)).then(fact).flatten().unwrap_or_default()
}

pub fn open_log(name: &[u8], options: c_int, facility: c_int) {
    // SAFETY: the C library keeps the name, which therefore is never freed.
    unsafe { libc::openlog(c_string(name).into_raw(), options, facility) }
}

pub fn log(priority: c_int, message: &[u8]) {
    // SAFETY: the format takes one string, and both end in NUL.
    unsafe { libc::syslog(priority, c"%s".as_ptr(), c_string(message).as_ptr()) }
}

/// # Safety
/// `string` is null, or ends in NUL.
unsafe fn copy_string(string: *const c_char) -> Option<Vec<u8>> {
    // SAFETY: the caller's promise.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_bytes().to_vec())
}

pub fn login_name() -> Option<Vec<u8>> {
    // SAFETY: the result is null or a string, and is copied at once.
    unsafe { copy_string(libc::getlogin()) }
}

/// The system's `crypt`. Few programs use it, so its library is loaded only now, and may be absent.
pub fn hash_password(password: &[u8], salt: &[u8]) -> io::Result<Option<Vec<u8>>> {
    type Crypt = unsafe extern "C" fn(*const c_char, *const c_char) -> *const c_char;
    let [password, salt] = [password, salt].map(c_string);
    // SAFETY: every string ends in NUL, the symbol has that type wherever it exists, and its result is copied at once.
    unsafe {
        libc::dlopen(c"libcrypt.so.1".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
        let crypt: Option<Crypt> = std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"crypt".as_ptr()));
        Ok(copy_string(crypt.ok_or(nix::Error::ENOSYS)?(password.as_ptr(), salt.as_ptr())))
    }
}

pub fn bind(socket: c_int, address: &[u8]) -> io::Result<c_int> {
    // SAFETY: the length is that of the address.
    checked(unsafe { libc::bind(socket, address.as_ptr().cast(), address.len() as socklen_t) })
}

pub fn connect(socket: c_int, address: &[u8]) -> io::Result<c_int> {
    // SAFETY: the length is that of the address.
    checked(unsafe { libc::connect(socket, address.as_ptr().cast(), address.len() as socklen_t) })
}

/// Lends `call` a buffer and its length, and returns what it leaves there.
fn filled<T: Default + PartialOrd>(call: impl FnOnce(*mut sockaddr, &mut socklen_t) -> T) -> io::Result<(T, Vec<u8>)> {
    let (mut buffer, mut length) = (vec![0u8; 256], 256);
    let result = checked(call(buffer.as_mut_ptr().cast(), &mut length))?;
    buffer.truncate(length as usize);
    Ok((result, buffer))
}

/// The new socket, and its peer's address.
pub fn accept(socket: c_int) -> io::Result<(c_int, Vec<u8>)> {
    // SAFETY: `filled` gives a buffer with its length.
    filled(|address, length| unsafe { libc::accept(socket, address, length) })
}

pub fn own_address(socket: c_int) -> io::Result<Vec<u8>> {
    // SAFETY: `filled` gives a buffer with its length.
    Ok(filled(|address, length| unsafe { libc::getsockname(socket, address, length) })?.1)
}

pub fn peer_address(socket: c_int) -> io::Result<Vec<u8>> {
    // SAFETY: `filled` gives a buffer with its length.
    Ok(filled(|address, length| unsafe { libc::getpeername(socket, address, length) })?.1)
}

pub fn socket_option(socket: c_int, level: c_int, name: c_int) -> io::Result<Vec<u8>> {
    // SAFETY: `filled` gives a buffer with its length.
    Ok(filled(|value, length| unsafe { libc::getsockopt(socket, level, name, value.cast(), length) })?.1)
}

pub fn set_socket_option(socket: c_int, level: c_int, name: c_int, value: &[u8]) -> io::Result<c_int> {
    // SAFETY: the length is that of the value.
    checked(unsafe { libc::setsockopt(socket, level, name, value.as_ptr().cast(), value.len() as socklen_t) })
}

pub fn send(socket: c_int, message: &[u8], flags: c_int, to: Option<&[u8]>) -> io::Result<isize> {
    let (address, length) = to.map_or((null(), 0), |to| (to.as_ptr().cast(), to.len() as socklen_t));
    // SAFETY: each length is that of its buffer.
    checked(unsafe { libc::sendto(socket, message.as_ptr().cast(), message.len(), flags, address, length) })
}

/// The length of the message, and its sender's address.
pub fn receive(socket: c_int, message: &mut [u8], flags: c_int) -> io::Result<(isize, Vec<u8>)> {
    let (start, room) = (message.as_mut_ptr().cast(), message.len());
    // SAFETY: each length is that of its buffer.
    filled(|address, length| unsafe { libc::recvfrom(socket, start, room, flags, address, length) })
}

/// What is asked of `getaddrinfo`, and each of its answers.
#[derive(Default)]
pub struct AddressInfo {
    pub flags: c_int,
    pub family: c_int,
    pub kind: c_int,
    pub protocol: c_int,
    pub address: Vec<u8>,
    pub canonical_name: Option<Vec<u8>>,
}

/// The error is a code for [`resolver_message`].
pub fn resolve(host: &[u8], service: &[u8], wanted: &AddressInfo) -> Result<Vec<AddressInfo>, c_int> {
    let [host, service] = [host, service].map(|name| CString::new(name).ok().filter(|name| !name.is_empty()));
    let pointer = |name: &Option<CString>| name.as_deref().map_or(null(), CStr::as_ptr);
    // SAFETY: all zeros is a valid `addrinfo`, and the list is the C library's own until it is freed.
    unsafe {
        let (mut hints, mut first): (libc::addrinfo, _) = (std::mem::zeroed(), null_mut());
        (hints.ai_flags, hints.ai_family) = (wanted.flags, wanted.family);
        (hints.ai_socktype, hints.ai_protocol) = (wanted.kind, wanted.protocol);
        let code = libc::getaddrinfo(pointer(&host), pointer(&service), &hints, &mut first);
        if code != 0 {
            return Err(code);
        }
        let answers =
            std::iter::successors(first.as_ref(), |answer| answer.ai_next.as_ref()).map(|answer| AddressInfo {
                flags: answer.ai_flags,
                family: answer.ai_family,
                kind: answer.ai_socktype,
                protocol: answer.ai_protocol,
                address: std::slice::from_raw_parts(answer.ai_addr.cast(), answer.ai_addrlen as usize).to_vec(),
                canonical_name: copy_string(answer.ai_canonname),
            });
        let answers = answers.collect();
        libc::freeaddrinfo(first);
        Ok(answers)
    }
}

/// The names of the host and of the service at an address.
pub fn name_address(address: &[u8], flags: c_int) -> Result<[Vec<u8>; 2], c_int> {
    let (mut host, mut service, length) = ([0; 1025], [0; 256], address.len() as socklen_t);
    let padded: Vec<u8> = [address, &[0; size_of::<libc::sockaddr_storage>()]].concat();
    let aligned: Vec<u64> = padded.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
    // SAFETY: the address has room for any family's structure, each length is within its buffer, and both names end in
    // NUL afterwards.
    unsafe {
        match libc::getnameinfo(
            aligned.as_ptr().cast(),
            length,
            host.as_mut_ptr(),
            1024,
            service.as_mut_ptr(),
            255,
            flags,
        ) {
            0 => Ok([host.as_ptr(), service.as_ptr()].map(|name| copy_string(name).unwrap_or_default())),
            code => Err(code),
        }
    }
}

pub fn resolver_message(code: c_int) -> Vec<u8> {
    // SAFETY: the result is a static string.
    unsafe { copy_string(libc::gai_strerror(code)) }.unwrap_or_default()
}

unsafe extern "C" {
    fn mbtowc(character: &mut libc::wchar_t, bytes: *const u8, length: usize) -> c_int;
    pub safe fn wcwidth(character: libc::wchar_t) -> c_int;
}

/// How many bytes the first character takes in the locale, or -1, and its code.
pub fn first_character(bytes: &[u8]) -> (c_int, libc::wchar_t) {
    let mut character = 0;
    // SAFETY: the length is that of the bytes. A null pointer only discards a truncated character from the last call.
    unsafe {
        mbtowc(&mut character, std::ptr::null(), 0);
        (mbtowc(&mut character, bytes.as_ptr(), bytes.len()), character)
    }
}
