//! PCRE2, the engine behind the regular expressions of both languages.
//!
//! Invariant: the engine skips its own check of UTF-8, so a program for [`Form::Utf8`] sees only a [`Subject`]
//! that was found valid here, and starts only between characters. Nothing here knows either language's syntax.
#![allow(unsafe_code)]

use super::offsets::OffsetCache;
use std::cell::Cell;
use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::ptr::{NonNull, null_mut};

use smallvec::SmallVec;
use sys::*;

use crate::value::ruby::{Encoding, Text};
use crate::value::{Str, utf8};

/// The engine's declarations. `build.rs` finds them, and compiles the engine.
#[allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals, reason = "generated from C")]
mod sys {
    include!(env!("PCRE2_BINDINGS"));
}

/// The offset of a group that took no part in a match.
pub const UNSET: usize = usize::MAX;

/// The start and the end of the whole match, and then of each group, in bytes.
pub type Spans = SmallVec<[usize; 16]>;

/// Makes `spans` be `count` offsets, of which the first are `set`. They are too few to be worth a call to `memcpy`.
#[inline(always)]
pub fn copy_spans(set: &[usize], count: usize, spans: &mut Spans) {
    if count > spans.inline_size() || spans.spilled() {
        return *spans = set.iter().copied().chain(std::iter::repeat(UNSET)).take(count).collect();
    }
    let mut buffer = [UNSET; 16];
    for (pair, place) in set.as_chunks::<2>().0.iter().zip(buffer.as_chunks_mut().0) {
        *place = *pair;
    }
    *spans = Spans::from_buf_and_len(buffer, count);
}

/// Backtracking steps from one starting place, past which a match is an error.
const STEP_LIMIT: u32 = 1_000_000_000;
/// The engine cannot be interrupted, so a search goes in slices. The first is allowed about this much work.
const FIRST_SLICE: usize = 1 << 28;
/// Slices get wider for as long as they take less than this.
const BRIEF: std::time::Duration = std::time::Duration::from_millis(10);
const HEAP_LIMIT_KIB: u32 = 4 << 20;
const NESTING_LIMIT: u32 = 2_000;
/// Both of the engine's compilers have buffers on the native stack, and recurse once for each level of brackets.
const LEAST_COMPILER_STACK: usize = 64 << 10;
const STACK_OF_A_LEVEL: usize = 2 << 10;
const LARGEST_COMPILER_STACK: usize = 8 << 20;
/// Address space only: pages are touched as a match needs them.
const JIT_STACK: usize = 64 << 20;
/// Native code repays its compilation after about this much work, counted in bytes of subject.
const WORK_BEFORE_JIT: usize = 4_000;
const WORK_OF_A_CALL: usize = 200;

/// What the bytes of a subject stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Characters, of which only ASCII has letters and digits.
    Bytes,
    /// The first 256 characters of Unicode.
    Latin1,
    Utf8,
    /// UTF-8 with code points past Unicode, which the engine takes as damage.
    Extended,
    /// UTF-8 with parts that are malformed, which nothing matches.
    Damaged,
}

/// A string, and what is known of its bytes.
#[derive(Clone)]
pub struct Subject {
    text: Str,
    form: Form,
    /// How many bytes at the front the engine does not see. Offsets count from after them.
    hidden: usize,
}

impl Subject {
    pub fn of_bytes(text: Str) -> Subject {
        Subject { text, form: Form::Bytes, hidden: 0 }
    }

    /// If `text` is ASCII, every form means the same and the quickest is taken. `known` spares reading it again.
    #[inline]
    pub fn examine(text: Str, known: &mut OffsetCache) -> Subject {
        let form = match text.bytes() {
            _ if text.is_ascii() => Form::Bytes,
            _ if !text.is_wide() => Form::Latin1,
            bytes if known.serves(&text) || is_unicode(bytes) => Form::Utf8,
            bytes if utf8::is_well_formed(bytes) => Form::Extended,
            _ => Form::Damaged,
        };
        Subject { text, form, hidden: 0 }
    }

    /// A Ruby string as UTF-8, if it is that. The string remembers whether it is valid.
    #[inline]
    pub fn of_unicode(text: &Text) -> Option<Subject> {
        let is_utf8 = text.is_ascii() || text.encoding() == Encoding::UTF_8 && text.is_valid();
        is_utf8.then(|| Subject { text: text.content(), form: Form::Utf8, hidden: 0 })
    }

    /// Hides the bytes before `start`, unless that is inside a character or past the end.
    #[inline]
    pub fn starting_at(self, start: usize) -> Option<Subject> {
        let next = self.text.bytes().get(start..)?.first();
        let splits = self.form == Form::Utf8 && next.is_some_and(|byte| utf8::is_continuation(*byte));
        (!splits).then_some(Subject { hidden: start, ..self })
    }

    /// Takes a wide string for UTF-8, even if it is all ASCII.
    pub fn taken_as_stored(self) -> Subject {
        let is_wide_ascii = self.form == Form::Bytes && self.text.is_wide() && self.text.bytes().is_ascii();
        if is_wide_ascii { Subject { form: Form::Utf8, ..self } } else { self }
    }

    #[inline]
    pub fn text(&self) -> &Str {
        &self.text
    }

    #[inline]
    pub fn form(&self) -> Form {
        self.form
    }
}

/// Whether `bytes` is UTF-8, in which surrogates may stand: the engine takes them as any other character.
fn is_unicode(mut bytes: &[u8]) -> bool {
    while let Err(error) = std::str::from_utf8(bytes) {
        let [0xED, 0xA0..=0xBF, 0x80..=0xBF, rest @ ..] = &bytes[error.valid_up_to()..] else { return false };
        bytes = rest;
    }
    true
}

/// An error of the engine's, by its number.
#[derive(Clone, Copy)]
pub struct Error(c_int);

impl Error {
    pub fn is_out_of_steps(self) -> bool {
        self.0 == PCRE2_ERROR_MATCHLIMIT
    }

    pub const INTERRUPTED: Error = Error(PCRE2_ERROR_CALLOUT);

    pub fn is_endless_recursion(self) -> bool {
        self.0 == PCRE2_ERROR_RECURSELOOP
    }

    pub fn is_misplaced_keep(self) -> bool {
        self.0 as u32 == PCRE2_ERROR_BACKSLASH_K_IN_LOOKAROUND
    }

    pub fn is_long_lookbehind(self) -> bool {
        [
            PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH,
            PCRE2_ERROR_MAX_VAR_LOOKBEHIND_EXCEEDED,
            PCRE2_ERROR_LOOKBEHIND_TOO_LONG,
        ]
        .contains(&(self.0 as u32))
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut buffer = [0; 256];
        // SAFETY: the length given is the buffer's.
        let length = unsafe { pcre2_get_error_message_8(self.0, buffer.as_mut_ptr(), buffer.len()) };
        out.write_str(&String::from_utf8_lossy(&buffer[..length.max(0) as usize]))
    }
}

/// The state of a match that has reached `(?C"NUMBER")`.
#[derive(Clone, Copy)]
pub struct Callout<'a> {
    pub number: usize,
    /// Where the match started, and where it is now.
    pub whole: [usize; 2],
    /// The start and the end of each group, as far as any is set.
    pub groups: &'a [usize],
}

impl Callout<'_> {
    pub fn spans(&self) -> Spans {
        self.whole.iter().chain(self.groups).copied().collect()
    }
}

#[derive(Clone, Copy)]
pub enum Verdict {
    Continue = 0,
    Backtrack = 1,
    /// Ends the match as a failure.
    Abandon = -1,
}

type Handler<'a> = &'a mut dyn FnMut(Callout) -> Verdict;

/// The leading fields of `pcre2_callout_block`, which the bindings leave out.
#[repr(C)]
struct CalloutBlock {
    _version_and_number: [u32; 2],
    capture_top: u32,
    _capture_last: u32,
    offsets: *const usize,
    _mark_subject_and_length: [usize; 3],
    start_match: usize,
    current_position: usize,
    _pattern_position_item_length_and_string_offset: [usize; 3],
    string_length: usize,
    string: *const u8,
}

unsafe extern "C" {
    fn pcre2_set_callout_8(
        context: *mut pcre2_match_context_8,
        callout: unsafe extern "C" fn(*const CalloutBlock, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
}

unsafe extern "C" fn call_out(block: *const CalloutBlock, handler: *mut c_void) -> c_int {
    // SAFETY: the engine passes a live block whose lengths describe its pointers, and the pointer to a handler
    // that `Program::find_calling` gave it and keeps alive.
    let (block, handler, offsets, string) = unsafe {
        let block = &*block;
        let offsets = std::slice::from_raw_parts(block.offsets, 2 * block.capture_top as usize);
        let string =
            if block.string.is_null() { &[] } else { std::slice::from_raw_parts(block.string, block.string_length) };
        (block, &mut *handler.cast::<Handler>(), offsets, string)
    };
    let number = string.iter().fold(0, |number, digit| 10 * number + usize::from(digit & 0xF));
    handler(Callout { number, whole: [block.start_match, block.current_position], groups: &offsets[2..] }) as c_int
}

/// The limits of a match, and the stack of its native code.
struct Context {
    raw: *mut pcre2_match_context_8,
    stack: Cell<*mut pcre2_jit_stack_8>,
}

thread_local! {
    static CONTEXT: Context = Context::new();
    /// The interpreter leaves 20 KiB with each set of results that it uses, so most programs share this one.
    static SHARED_RESULTS: Results = Results::new(SHARED_OFFSETS);
}

const SHARED_OFFSETS: usize = 64;

thread_local! {
    /// What matches that call out have finished with. One may start inside another, so each needs its own.
    static IDLE: RefCell<Vec<(Context, Results)>> = const { RefCell::new(Vec::new()) };
    static CALLING_DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// So many matches that call out, one inside another, run as native code.
const NATIVE_CALLING_DEPTH: usize = 4;
/// Such a match cannot be run again once its stack is full, so it has a larger one.
const CALLING_JIT_STACK: usize = 4 * JIT_STACK;

impl Context {
    fn new() -> Context {
        // SAFETY: the context is checked before it is written to.
        unsafe {
            let raw = allocated(pcre2_match_context_create_8(null_mut())).as_ptr();
            pcre2_set_match_limit_8(raw, STEP_LIMIT);
            pcre2_set_depth_limit_8(raw, u32::MAX);
            pcre2_set_heap_limit_8(raw, HEAP_LIMIT_KIB);
            Context { raw, stack: Cell::new(null_mut()) }
        }
    }

    /// Returns whether it has a stack.
    fn provide_stack(&self, size: usize) -> bool {
        if self.stack.get().is_null() {
            // SAFETY: the stack lives as long as the context. Assigning null selects the engine's default.
            unsafe {
                self.stack.set(pcre2_jit_stack_create_8(32 << 10, size, null_mut()));
                pcre2_jit_stack_assign_8(self.raw, None, self.stack.get().cast());
            }
        }
        !self.stack.get().is_null()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: both are owned here, and freeing null does nothing.
        unsafe {
            pcre2_match_context_free_8(self.raw);
            pcre2_jit_stack_free_8(self.stack.get());
        }
    }
}

fn allocated<T>(pointer: *mut T) -> NonNull<T> {
    NonNull::new(pointer).unwrap_or_else(|| std::alloc::handle_alloc_error(std::alloc::Layout::new::<usize>()))
}

/// Whether a match starts between `offset` and its own end. The engine refuses `\K` in a lookaround, which could
/// upset that, but not in a group that a lookaround calls.
#[inline(always)]
fn is_in_order(spans: &[usize], offset: usize) -> bool {
    matches!(spans, [start, end, ..] if (offset..=*end).contains(start))
}

/// Where the engine leaves its results. It also keeps the memory in which the interpreter has backtracked.
struct Results {
    raw: NonNull<pcre2_match_data_8>,
    offsets: *const usize,
    offset_count: usize,
}

impl Results {
    fn new(offset_count: usize) -> Results {
        // SAFETY: the block is checked before it is read.
        unsafe {
            let raw = allocated(pcre2_match_data_create_8((offset_count / 2) as u32, null_mut()));
            let offset_count = 2 * pcre2_get_ovector_count_8(raw.as_ptr()) as usize;
            Results { raw, offsets: pcre2_get_ovector_pointer_8(raw.as_ptr()), offset_count }
        }
    }

    /// The search started at `offset`, and its program has `count` offsets.
    #[inline]
    fn read(&self, outcome: c_int, offset: usize, count: usize, spans: &mut Spans) -> Result<bool, Error> {
        match outcome {
            PCRE2_ERROR_NOMATCH => Ok(false),
            // The engine allows one more group than it has room to report.
            0 => Err(Error(PCRE2_ERROR_TOO_MANY_CAPTURES as c_int)),
            ..0 => Err(Error(outcome)),
            set_count => {
                // SAFETY: a match that succeeds has written this many pairs.
                let set = unsafe { std::slice::from_raw_parts(self.offsets, 2 * set_count as usize) };
                if !is_in_order(set, offset) {
                    return Err(Error(PCRE2_ERROR_BACKSLASH_K_IN_LOOKAROUND as c_int));
                }
                copy_spans(set, count, spans);
                Ok(true)
            }
        }
    }

    /// Only after a match that succeeded or found nothing.
    fn mark(&self) -> Option<String> {
        // SAFETY: such a match leaves null, or a terminated name that lives in the program.
        unsafe {
            let name = NonNull::new(pcre2_get_mark_8(self.raw.as_ptr()).cast_mut())?;
            Some(std::ffi::CStr::from_ptr(name.as_ptr().cast()).to_string_lossy().into_owned())
        }
    }
}

impl Drop for Results {
    fn drop(&mut self) {
        // SAFETY: the block is owned here.
        unsafe { pcre2_match_data_free_8(self.raw.as_ptr()) }
    }
}

/// Where a search starts.
#[derive(Clone, Copy)]
pub struct Start {
    pub offset: usize,
    /// An empty match at `offset` does not count.
    pub must_advance: bool,
}

/// A part of a search.
#[derive(Clone, Copy)]
struct Slice {
    /// How far past its start a match may begin.
    width: usize,
    /// The backtracking that is allowed from each starting place.
    steps: usize,
}

impl Slice {
    /// Enough for any search that is linear and finds a match soon, with `remaining` bytes to go.
    #[inline(always)]
    fn first(remaining: usize) -> Slice {
        Slice { width: (FIRST_SLICE >> (remaining | 1).ilog2()).max(256), steps: 100_000 + 16 * remaining }
    }
}

#[derive(Clone, Copy)]
enum Tier {
    Warming { work: usize },
    Native,
    Interpreted,
}

/// A pattern, compiled for subjects of one form.
pub struct Program {
    code: NonNull<pcre2_code_8>,
    results: Results,
    form: Form,
    tier: Cell<Tier>,
    stack_to_compile: usize,
    /// Whether a search can stop at one starting place, and be taken up at the next.
    is_resumable: bool,
}

impl Program {
    pub fn compile(pattern: &str, form: Form) -> Result<Program, Error> {
        let options = match form {
            Form::Bytes => PCRE2_NEVER_UTF,
            Form::Latin1 => PCRE2_NEVER_UTF | PCRE2_UCP,
            Form::Utf8 => PCRE2_UTF | PCRE2_UCP,
            Form::Extended | Form::Damaged => PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF,
        } | PCRE2_NEVER_BACKSLASH_C
            | PCRE2_ALLOW_EMPTY_CLASS;
        let is_resumable = !pattern.contains(r"\G") && !pattern.contains("(*");
        let options = if is_resumable { options | PCRE2_USE_OFFSET_LIMIT } else { options };
        let (mut error, mut offset) = (0, 0);
        let levels = memchr::memchr_iter(b'(', pattern.as_bytes()).take(NESTING_LIMIT as usize).count();
        let stack_to_compile = LEAST_COMPILER_STACK + levels * STACK_OF_A_LEVEL;
        // SAFETY: the length is the pattern's, and the context is checked, used and then freed.
        let code = super::native_stack::with_room(stack_to_compile, LARGEST_COMPILER_STACK, || unsafe {
            let context = allocated(pcre2_compile_context_create_8(null_mut())).as_ptr();
            pcre2_set_parens_nest_limit_8(context, NESTING_LIMIT);
            let is_utf8 = options & PCRE2_UTF != 0;
            pcre2_set_compile_extra_options_8(context, if is_utf8 { PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES } else { 0 });
            let code = pcre2_compile_8(pattern.as_ptr(), pattern.len(), options, &mut error, &mut offset, context);
            pcre2_compile_context_free_8(context);
            code
        });
        let code = NonNull::new(code).ok_or(Error(error))?;
        let [groups, options] = [PCRE2_INFO_CAPTURECOUNT, PCRE2_INFO_ALLOPTIONS].map(|fact| {
            let mut answer = 0u32;
            // SAFETY: the program is live, and these facts are each a `u32`.
            unsafe { pcre2_pattern_info_8(code.as_ptr(), fact, (&raw mut answer).cast()) };
            answer
        });
        let (results, is_resumable) =
            (Results::new(2 * (1 + groups as usize)), is_resumable && options & PCRE2_ANCHORED == 0);
        Ok(Program { code, results, form, tier: Cell::new(Tier::Warming { work: 0 }), stack_to_compile, is_resumable })
    }

    /// The shared context, limited to `slice` from `offset` on.
    #[inline(always)]
    fn context_for(&self, offset: usize, slice: Slice) -> *mut pcre2_match_context_8 {
        let context = CONTEXT.with(|context| context.raw);
        // SAFETY: the context is live, and no match is using it.
        unsafe {
            pcre2_set_match_limit_8(context, slice.steps.min(STEP_LIMIT as usize) as u32);
            pcre2_set_offset_limit_8(context, if self.is_resumable { offset + slice.width } else { UNSET });
        }
        context
    }

    /// Whether a failure in `slice` is that of the whole search.
    #[inline(always)]
    fn is_last(&self, slice: Slice, remaining: usize) -> bool {
        slice.width >= remaining || !self.is_resumable
    }

    /// The bytes, the offset and the options to give the engine, unless no match can start there.
    #[inline]
    fn arguments<'a>(&self, subject: &'a Subject, start: Start) -> Option<(&'a [u8], usize, u32)> {
        let (bytes, mut offset) = (&subject.text.bytes()[subject.hidden..], start.offset);
        let mut options = if start.must_advance { PCRE2_NOTEMPTY_ATSTART } else { 0 };
        if self.form == Form::Utf8 {
            assert!(subject.form == Form::Utf8, "a program for UTF-8 was given another subject");
            options |= PCRE2_NO_UTF_CHECK;
            offset += bytes.get(offset..)?.iter().take_while(|byte| utf8::is_continuation(**byte)).count();
        }
        (offset <= bytes.len()).then_some((bytes, offset, options))
    }

    /// Looks for a match, and writes it to `spans`, which a failure leaves as it was.
    #[inline]
    pub fn find(&self, subject: &Subject, start: Start, spans: &mut Spans) -> Result<bool, Error> {
        self.find_within(usize::MAX, subject, start, spans, &mut || true)
    }

    /// As [`find`](Self::find), giving up after `steps` from one starting place. Now and then a long search asks
    /// whether it `goes_on`, and is [interrupted](Error::INTERRUPTED) if not.
    #[inline]
    pub fn find_within(
        &self,
        steps: usize,
        subject: &Subject,
        mut start: Start,
        spans: &mut Spans,
        goes_on: &mut dyn FnMut() -> bool,
    ) -> Result<bool, Error> {
        let (length, most_steps) = (subject.text.len(), steps.min(STEP_LIMIT as usize));
        let (mut slice, mut began) = (Slice::first(length.saturating_sub(start.offset)), None);
        loop {
            match self.find_in_slice(subject, start, slice, spans) {
                Ok(false) if !self.is_last(slice, length.saturating_sub(start.offset)) => {
                    start = Start { offset: start.offset + slice.width + 1, must_advance: false };
                    let previous = began.replace(std::time::Instant::now());
                    slice.width *= if previous.is_none_or(|began| began.elapsed() < BRIEF) { 4 } else { 1 };
                }
                Err(error) if error.is_out_of_steps() && slice.steps < most_steps => {
                    slice = Slice { width: slice.width.min(length) / 8 + 1, steps: most_steps.min(2 * slice.steps) };
                }
                outcome => return outcome,
            }
            if !goes_on() {
                return Err(Error::INTERRUPTED);
            }
        }
    }

    #[inline]
    fn find_in_slice(&self, subject: &Subject, start: Start, slice: Slice, spans: &mut Spans) -> Result<bool, Error> {
        let Some((bytes, offset, options)) = self.arguments(subject, start) else { return Ok(false) };
        if let Tier::Warming { work } = self.tier.get() {
            self.warm(work + WORK_OF_A_CALL + bytes.len() - offset);
        }
        let (code, context) = (self.code.as_ptr(), self.context_for(offset, slice));
        let mut read = |results: &Results, outcome| results.read(outcome, offset, self.results.offset_count, spans);
        if matches!(self.tier.get(), Tier::Native) {
            let results = self.results.raw.as_ptr();
            // SAFETY: `arguments` has checked the subject and the offset. No callout is set, so nothing else can
            // use the results or the context meanwhile.
            match unsafe { pcre2_jit_match_8(code, bytes.as_ptr(), bytes.len(), offset, options, results, context) } {
                // The interpreter keeps its backtracking on the heap, and so goes on where native code cannot.
                PCRE2_ERROR_JIT_STACKLIMIT => {}
                outcome => return read(&self.results, outcome),
            }
        }
        self.with_results_to_interpret(|results| {
            let (options, raw) = (options | PCRE2_NO_JIT, results.raw.as_ptr());
            // SAFETY: as above.
            read(results, unsafe { pcre2_match_8(code, bytes.as_ptr(), bytes.len(), offset, options, raw, context) })
        })
    }

    /// A match that was too deep for native code may take gigabytes, which go with results of its own.
    #[inline(never)]
    fn with_results_to_interpret<R>(&self, interpret: impl FnOnce(&Results) -> R) -> R {
        match self.tier.get() {
            Tier::Native => interpret(&Results::new(self.results.offset_count)),
            _ if self.results.offset_count <= SHARED_OFFSETS => SHARED_RESULTS.with(interpret),
            _ => interpret(&self.results),
        }
    }

    /// Searches with native code for [`Form::Bytes`], and passes the spans of a match to `found`, which must not search
    /// with this program. Declines if there is no such code, or if the search is long or ends in an error.
    #[inline(always)]
    pub fn find_natively<R>(&self, bytes: &[u8], start: Start, found: impl FnOnce(&[usize]) -> R) -> Option<Option<R>> {
        if !matches!((self.tier.get(), self.form), (Tier::Native, Form::Bytes)) || start.offset > bytes.len() {
            return None;
        }
        let options = if start.must_advance { PCRE2_NOTEMPTY_ATSTART } else { 0 };
        let (code, Results { raw, offsets, offset_count }) = (self.code.as_ptr(), &self.results);
        let slice = Slice::first(bytes.len() - start.offset);
        let context = self.context_for(start.offset, slice);
        // SAFETY: the offset is inside the subject, and no callout is set.
        match unsafe {
            pcre2_jit_match_8(code, bytes.as_ptr(), bytes.len(), start.offset, options, raw.as_ptr(), context)
        } {
            PCRE2_ERROR_NOMATCH => self.is_last(slice, bytes.len() - start.offset).then_some(None),
            ..0 => None,
            _ => {
                // SAFETY: a match writes every pair, with `UNSET` for a group that took no part, and `found` writes none.
                let spans = unsafe { std::slice::from_raw_parts(*offsets, *offset_count) };
                is_in_order(spans, start.offset).then(|| Some(found(spans)))
            }
        }
    }

    #[cold]
    fn warm(&self, work: usize) {
        if work < WORK_BEFORE_JIT {
            return self.tier.set(Tier::Warming { work });
        }
        CONTEXT.with(|context| context.provide_stack(JIT_STACK));
        // SAFETY: the program is live. A match that is calling out does not run the native code being added.
        let compile = || unsafe { pcre2_jit_compile_8(self.code.as_ptr(), PCRE2_JIT_COMPLETE) };
        let is_compiled = super::native_stack::with_room(self.stack_to_compile, LARGEST_COMPILER_STACK, compile) == 0;
        self.tier.set(if is_compiled { Tier::Native } else { Tier::Interpreted });
    }

    /// As [`find`](Self::find), running `handler` at each callout. The handler may use this program again.
    /// With the outcome comes the name of the last verb that the match passed.
    pub fn find_calling(
        &self,
        subject: &Subject,
        start: Start,
        spans: &mut Spans,
        mut handler: Handler,
    ) -> (Result<bool, Error>, Option<String>) {
        let Some((bytes, offset, options)) = self.arguments(subject, start) else { return (Ok(false), None) };
        if let Tier::Warming { work } = self.tier.get() {
            self.warm(work + WORK_OF_A_CALL / 4);
        }
        let (depth, count) = (CALLING_DEPTH.replace(CALLING_DEPTH.get() + 1), self.results.offset_count);
        let idle = IDLE.with_borrow_mut(Vec::pop).filter(|(_, results)| results.offset_count >= count);
        let (context, results) = idle.unwrap_or_else(|| (Context::new(), Results::new(count.max(SHARED_OFFSETS))));
        let is_native = matches!(self.tier.get(), Tier::Native)
            && depth < NATIVE_CALLING_DEPTH
            && context.provide_stack(CALLING_JIT_STACK);
        // SAFETY: `arguments` has checked the subject and the offset. The results and the context are this
        // call's own, and the handler outlives the match.
        let outcome = unsafe {
            pcre2_set_callout_8(context.raw, call_out, (&raw mut handler).cast());
            let options = if is_native { options } else { options | PCRE2_NO_JIT };
            pcre2_match_8(
                self.code.as_ptr(),
                bytes.as_ptr(),
                bytes.len(),
                offset,
                options,
                results.raw.as_ptr(),
                context.raw,
            )
        };
        let mark = (outcome >= PCRE2_ERROR_NOMATCH).then(|| results.mark()).flatten();
        let outcome = results.read(outcome, offset, count, spans);
        CALLING_DEPTH.set(depth);
        if depth < NATIVE_CALLING_DEPTH {
            IDLE.with_borrow_mut(|idle| idle.push((context, results)));
        }
        (outcome, mark)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is owned here.
        unsafe { pcre2_code_free_8(self.code.as_ptr()) }
    }
}
