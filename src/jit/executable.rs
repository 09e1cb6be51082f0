//! Executable memory, calls into it, and the raw words of Rust's types. All the tier's `unsafe` is here.
//!
//! Invariant: a mapping is writable until it is filled and executable afterwards, never both. It is unmapped once its
//! owner has gone and no native frame is running in it.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::mem::{ManuallyDrop, MaybeUninit, transmute, transmute_copy};
use std::rc::Rc;

use super::emit::{Assembled, Data};
use super::kinds::Kinds;
use crate::machine::{Machine, Next};
use crate::optree::OpRef;
use crate::value::Value;

struct Mapping {
    start: *mut libc::c_void,
    length: usize,
    data: Data,
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages came from `mmap`, and no frame is running in them.
        unsafe { libc::munmap(self.start, self.length) };
    }
}

thread_local! {
    /// A sub can be freed by code that it has called. Its mapping waits here for its native frames to end.
    static RETIRED: RefCell<Vec<ManuallyDrop<Mapping>>> = const { RefCell::new(Vec::new()) };
}

pub struct Executable(Option<Mapping>);

impl Executable {
    /// `None` means that the system has refused the memory.
    pub fn new(code: Assembled) -> Option<Executable> {
        let (bytes, data) = code.into_parts();
        let (length, private) = (bytes.len(), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: this asks for new pages, wherever the system likes.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), length, libc::PROT_READ | libc::PROT_WRITE, private, -1, 0) };
        let mapping = (start != libc::MAP_FAILED).then(|| Mapping { start, length, data })?;
        // SAFETY: the pages are this long, and nothing else has them. Making them executable also brings the
        // instruction cache up to date.
        let is_executable = unsafe {
            start.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), length);
            libc::mprotect(start, length, libc::PROT_READ | libc::PROT_EXEC) == 0
        };
        is_executable.then(|| Executable(Some(mapping)))
    }

    pub fn address(&self) -> usize {
        self.0.as_ref().map_or(0, |mapping| mapping.start.expose_provenance())
    }

    /// Runs the code from one of its entries, which must be where the running frame stands.
    pub(super) fn call(code: Rc<Executable>, vm: &mut Machine, entry: usize, depth_left: usize) -> RawOutcome {
        type Native = extern "C" fn(&mut Machine, usize, usize) -> RawOutcome;
        // SAFETY: only the emitter makes an `Assembled`, and it gives the function this signature.
        let function = unsafe { transmute::<usize, Native>(code.address()) };
        // The function counts itself as running, which is what keeps its pages.
        drop(code);
        function(vm, entry, depth_left)
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        let is_idle = |mapping: &mut ManuallyDrop<Mapping>| mapping.data.running.get() == 0;
        let mapping = self.0.take().map(ManuallyDrop::new);
        // When the thread is ending, the list may have gone already.
        _ = RETIRED.try_with(|retired| {
            retired.borrow_mut().extend(mapping);
            retired.borrow_mut().extract_if(.., is_idle).for_each(|idle| drop(ManuallyDrop::into_inner(idle)));
        });
    }
}

/// How many native frames are running in a mapping. The code itself keeps the count.
pub type RunningCount = Box<Cell<usize>>;

/// What native code returns, in two registers. A status that is a tag stands for a value, and any other is one of these.
#[repr(C)]
pub struct RawOutcome {
    status: i64,
    payload: MaybeUninit<usize>,
}

pub mod status {
    pub const CONTINUE: i64 = super::Kinds::TAG_LIMIT;
    pub const EXIT: i64 = CONTINUE + 1;
    /// Plus the number of objects.
    pub const DESTROY: i64 = EXIT + 1;
}

pub enum Outcome {
    /// The frame has released its locals, and gives this. It has yet to be popped.
    Returned(Value),
    Continue(Next),
    /// A guard has failed, and the interpreter must run this op.
    Exit(OpRef),
    /// This op has finished, but for destroying so many objects that its store has released.
    Destroy(OpRef, usize),
}

impl RawOutcome {
    #[inline(always)]
    pub fn decode(self) -> Outcome {
        // SAFETY: only native code makes one, with the words of a value that it owns, or else with an op that is alive.
        unsafe {
            match self.status {
                ..status::CONTINUE => Outcome::Returned(transmute::<RawOutcome, Value>(self)),
                status::CONTINUE => Outcome::Continue(transmute::<MaybeUninit<usize>, Next>(self.payload)),
                status::EXIT => Outcome::Exit(transmute::<MaybeUninit<usize>, OpRef>(self.payload)),
                more => Outcome::Destroy(
                    transmute::<MaybeUninit<usize>, OpRef>(self.payload),
                    (more - status::DESTROY) as usize,
                ),
            }
        }
    }
}

/// The second word of a value.
pub fn payload_of(value: &Value) -> i64 {
    if Kinds::of(value).is_within(Kinds::NO_PAYLOAD) {
        return 0;
    }
    // SAFETY: a value is two words, and every variant with a payload fills the second.
    let [_, payload] = unsafe { transmute_copy::<Value, [i64; 2]>(value) };
    payload
}

/// A type that is a few words, with no padding.
pub trait Words {}

impl<T> Words for Vec<T> {}
impl<T> Words for Box<[T]> {}
impl<T> Words for &[T] {}
impl<T> Words for Rc<T> {}
impl Words for Box<dyn std::any::Any> {}
impl Words for std::any::TypeId {}

pub fn words_of<T: Words>(sample: &T) -> &[usize] {
    // SAFETY: the types above are pointers and lengths, all initialised.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(sample).cast(), size_of::<T>() / size_of::<usize>()) }
}
