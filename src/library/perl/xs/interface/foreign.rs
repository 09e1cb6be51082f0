//! Calls to a system library that is opened when its module loads, and calls back from it into Perl.
//!
//! Invariant: nothing unwinds through C. An exception in a callback waits until the library has returned.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::NonNull;

use crate::runtime::perl::errors;
use crate::runtime::{Flow, Host, Unwind};

/// A shared library. It stays open for as long as the process lives.
pub struct Library(NonNull<c_void>);

// SAFETY: the dynamic loader's functions may be called from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    pub fn open(files: &[&CStr]) -> Option<Library> {
        // SAFETY: each name ends in NUL, and is that of a library whose initialisers need nothing of us.
        files.iter().find_map(|file| NonNull::new(unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_NOW) })).map(Library)
    }

    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        let name = c_string(name.as_bytes());
        // SAFETY: the library is open, and the name ends in NUL.
        NonNull::new(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) })
    }
}

pub fn missing(host: &mut dyn Host, file: &CStr, package: &str) -> Unwind {
    errors::error(host, format_args!("Can't load {}: install the package {package}", file.to_string_lossy()))
}

/// Declares the functions of a library, and `open`, which must succeed before any of them is called.
macro_rules! c_library {
    ($files:expr, package $package:literal; $(fn $name:ident($($parameter:ident: $kind:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        struct Functions {
            #[allow(dead_code, reason = "only some modules look up more symbols")]
            library: $crate::library::perl::xs::interface::foreign::Library,
            $($name: unsafe extern "C" fn($($kind),*) $(-> $result)?,)*
        }

        static FUNCTIONS: std::sync::OnceLock<Functions> = std::sync::OnceLock::new();

        pub fn open(host: &mut dyn $crate::runtime::Host) -> $crate::runtime::Flow<()> {
            use $crate::library::perl::xs::interface::foreign;
            let library = foreign::Library::open(&$files).ok_or_else(|| foreign::missing(host, $files[0], $package))?;
            let mut find = |name| {
                let problem = format_args!("The library in the package {} is too old: it lacks {name}", $package);
                library.symbol(name).ok_or_else(|| $crate::runtime::perl::errors::error(host, problem))
            };
            $(#[allow(non_snake_case)] let $name = find(stringify!($name))?;)*
            // SAFETY: each symbol is a function with the signature that the library's header gives it.
            _ = FUNCTIONS.set(unsafe {
                Functions {
                    library,
                    $($name: std::mem::transmute::<std::ptr::NonNull<std::ffi::c_void>,
                        unsafe extern "C" fn($($kind),*) $(-> $result)?>($name),)*
                }
            });
            Ok(())
        }

        #[inline]
        fn functions() -> &'static Functions {
            FUNCTIONS.get().expect("a module defines its subs only once its library is open")
        }

        $(
            #[allow(non_snake_case, clippy::too_many_arguments, clippy::missing_safety_doc)]
            #[inline]
            pub unsafe fn $name($($parameter: $kind),*) $(-> $result)? {
                // SAFETY: the caller keeps the C function's contract.
                unsafe { (functions().$name)($($parameter),*) }
            }
        )*
    };
}

/// The bytes before the first NUL, which is all that C would see.
pub fn c_string(bytes: &[u8]) -> CString {
    CString::new(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]).unwrap_or_default()
}

/// # Safety
/// `text` is null, or ends in NUL and lives for `'a`.
pub unsafe fn c_text<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// # Safety
/// `start` is null, or points to `length` items that live for `'a`.
pub unsafe fn c_slice<'a, T>(start: *const T, length: impl TryInto<usize>) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length.try_into().unwrap_or(0)) } }
}

/// What the innermost call into C has lent to its callbacks.
struct Loan<'a> {
    host: RefCell<&'a mut dyn Host>,
    failure: Cell<Option<Unwind>>,
}

thread_local! {
    static LOAN: Cell<*const ()> = const { Cell::new(std::ptr::null()) };
}

/// Runs `call`, a call into C that may make [`callback`]s, and then raises the exception of the first that failed.
pub fn with_callbacks<T>(host: &mut dyn Host, call: impl FnOnce() -> T) -> Flow<T> {
    let loan = Loan { host: RefCell::new(host), failure: Cell::new(None) };
    let outer = LOAN.replace((&raw const loan).cast());
    // C's frames are large, and it has no guard of its own.
    let result = stacker::maybe_grow(1 << 20, 8 << 20, call);
    LOAN.set(outer);
    loan.failure.take().map_or(Ok(result), Err)
}

/// Runs Perl from a function that C has called. Gives nothing if this or an earlier callback has failed, or if C was
/// not called through [`with_callbacks`], as when a value is dropped.
pub fn callback<T>(run: impl FnOnce(&mut dyn Host) -> Flow<T>) -> Option<T> {
    let lent = LOAN.replace(std::ptr::null());
    // SAFETY: the pointer is set only while the `with_callbacks` that owns the loan is running below us.
    let loan = unsafe { lent.cast::<Loan>().as_ref() }?;
    let outcome = loan.failure.take().map_or_else(|| run(&mut **loan.host.borrow_mut()), Err);
    LOAN.set(lent);
    outcome.map_err(|failure| loan.failure.set(Some(failure))).ok()
}
