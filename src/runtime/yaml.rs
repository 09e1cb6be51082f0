//! libyaml's parser and emitter, as events that own their text.
//!
//! The crate is libyaml itself, translated, so its output and its messages are those that other programs give.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use unsafe_libyaml_norway as unsafe_yaml;

/// What every node may have.
#[derive(Default)]
pub struct Properties {
    pub anchor: Option<CString>,
    pub tag: Option<CString>,
    /// The tag may be left out, which for a scalar means if it is plain.
    pub is_implicit: bool,
    /// One of libyaml's numbers, where 0 leaves the choice to the emitter.
    pub style: u32,
}

pub enum Event {
    StreamStart {
        encoding: u32,
    },
    StreamEnd,
    /// Each directive is a handle and its prefix.
    DocumentStart {
        version: Option<(i32, i32)>,
        directives: Vec<(CString, CString)>,
        is_implicit: bool,
    },
    DocumentEnd {
        is_implicit: bool,
    },
    Alias(CString),
    Scalar {
        value: Vec<u8>,
        properties: Properties,
        is_implicit_if_quoted: bool,
    },
    SequenceStart(Properties),
    SequenceEnd,
    MappingStart(Properties),
    MappingEnd,
}

/// All three count from zero.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub index: u64,
    pub line: u64,
    pub column: u64,
}

pub struct SyntaxError {
    pub problem: Option<CString>,
    pub offset: u64,
    pub problem_mark: Mark,
    pub context: Option<CString>,
    pub context_mark: Mark,
}

impl From<unsafe_yaml::yaml_mark_t> for Mark {
    fn from(mark: unsafe_yaml::yaml_mark_t) -> Mark {
        Mark { index: mark.index, line: mark.line, column: mark.column }
    }
}

/// # Safety
/// `text` is null, or ends in NUL.
unsafe fn copy<T>(text: *const T) -> Option<CString> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_owned())
}

fn pointer(text: &Option<CString>) -> *const u8 {
    text.as_ref().map_or(null(), |text| text.as_ptr().cast())
}

/// libyaml's state points into itself, so it stays where it was allocated.
pub struct Parser<'a> {
    state: *mut MaybeUninit<unsafe_yaml::yaml_parser_t>,
    input: std::marker::PhantomData<&'a [u8]>,
}

impl<'a> Parser<'a> {
    /// The input is UTF-8, or starts with the byte order mark of UTF-16.
    pub fn new(input: &'a [u8]) -> Parser<'a> {
        let state = Box::into_raw(Box::new_uninit());
        // SAFETY: the state is initialised first, and the input outlives it.
        unsafe {
            _ = unsafe_yaml::yaml_parser_initialize(state.cast());
            unsafe_yaml::yaml_parser_set_input_string(state.cast(), input.as_ptr(), input.len() as _);
        }
        Parser { state, input: std::marker::PhantomData }
    }

    /// The next event, with where it starts and ends. After the end of the stream or an error, that is the end again.
    pub fn next_event(&mut self) -> Result<(Event, Mark, Mark), SyntaxError> {
        let mut raw = MaybeUninit::<unsafe_yaml::yaml_event_t>::uninit();
        // SAFETY: the state is initialised. Success initialises the event, which is copied and then freed, and failure
        // leaves null or static strings in the state.
        unsafe {
            if !unsafe_yaml::yaml_parser_parse(self.state.cast(), raw.as_mut_ptr()).ok {
                let state = (*self.state).assume_init_ref();
                let (problem, context) = (copy(state.problem), copy(state.context));
                return Err(SyntaxError {
                    problem,
                    offset: state.problem_offset,
                    problem_mark: state.problem_mark.into(),
                    context,
                    context_mark: state.context_mark.into(),
                });
            }
            let parsed = raw.assume_init_ref();
            let event = (owned(parsed), parsed.start_mark.into(), parsed.end_mark.into());
            unsafe_yaml::yaml_event_delete(raw.as_mut_ptr());
            Ok(event)
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` allocated and initialised the state, and nothing uses it afterwards.
        unsafe {
            unsafe_yaml::yaml_parser_delete(self.state.cast());
            drop(Box::from_raw(self.state));
        }
    }
}

/// # Safety
/// The parser has just made `event`.
unsafe fn owned(event: &unsafe_yaml::yaml_event_t) -> Event {
    // SAFETY: the type says which member of the union holds, and each pointer in that is null or to what it names.
    unsafe {
        let (data, properties) = (&event.data, |anchor: *mut u8, tag: *mut u8, is_implicit, style| Properties {
            anchor: copy(anchor),
            tag: copy(tag),
            is_implicit,
            style,
        });
        match event.type_ {
            unsafe_yaml::YAML_STREAM_START_EVENT => Event::StreamStart { encoding: data.stream_start.encoding as u32 },
            unsafe_yaml::YAML_DOCUMENT_START_EVENT => {
                let (start, list) = (data.document_start, data.document_start.tag_directives);
                let count = if list.start.is_null() { 0 } else { list.end.offset_from_unsigned(list.start) };
                let directive =
                    |index| Some((copy((*list.start.add(index)).handle)?, copy((*list.start.add(index)).prefix)?));
                Event::DocumentStart {
                    version: start.version_directive.as_ref().map(|version| (version.major, version.minor)),
                    directives: (0..count).filter_map(directive).collect(),
                    is_implicit: start.implicit,
                }
            }
            unsafe_yaml::YAML_DOCUMENT_END_EVENT => Event::DocumentEnd { is_implicit: data.document_end.implicit },
            unsafe_yaml::YAML_ALIAS_EVENT => Event::Alias(copy(data.alias.anchor).unwrap_or_default()),
            unsafe_yaml::YAML_SCALAR_EVENT => Event::Scalar {
                value: std::slice::from_raw_parts(data.scalar.value, data.scalar.length as usize).to_vec(),
                properties: properties(
                    data.scalar.anchor,
                    data.scalar.tag,
                    data.scalar.plain_implicit,
                    data.scalar.style as u32,
                ),
                is_implicit_if_quoted: data.scalar.quoted_implicit,
            },
            unsafe_yaml::YAML_SEQUENCE_START_EVENT => {
                let start = data.sequence_start;
                Event::SequenceStart(properties(start.anchor, start.tag, start.implicit, start.style as u32))
            }
            unsafe_yaml::YAML_MAPPING_START_EVENT => {
                let start = data.mapping_start;
                Event::MappingStart(properties(start.anchor, start.tag, start.implicit, start.style as u32))
            }
            unsafe_yaml::YAML_SEQUENCE_END_EVENT => Event::SequenceEnd,
            unsafe_yaml::YAML_MAPPING_END_EVENT => Event::MappingEnd,
            _ => Event::StreamEnd,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Style {
    pub indentation: i32,
    /// A negative one is no limit.
    pub width: i32,
    pub is_canonical: bool,
}

/// It writes UTF-8. Both parts stay where they were allocated, since libyaml points to them.
pub struct Emitter {
    state: *mut MaybeUninit<unsafe_yaml::yaml_emitter_t>,
    output: *mut Vec<u8>,
    /// libyaml's state is not fit to go on from after an error.
    failure: Option<String>,
}

impl Emitter {
    pub fn new(style: Style) -> Emitter {
        unsafe fn collect(output: *mut c_void, bytes: *mut u8, count: u64) -> i32 {
            // SAFETY: `output` is the emitter's own, and libyaml passes a buffer with its length.
            unsafe { (*output.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(bytes, count as usize)) };
            1
        }
        let (state, output) = (Box::into_raw(Box::new_uninit()), Box::into_raw(Box::default()));
        // SAFETY: the state is initialised first, and the output lives as long as it does.
        unsafe {
            _ = unsafe_yaml::yaml_emitter_initialize(state.cast());
            unsafe_yaml::yaml_emitter_set_output(state.cast(), collect, output as *mut c_void);
            unsafe_yaml::yaml_emitter_set_unicode(state.cast(), true);
            unsafe_yaml::yaml_emitter_set_indent(state.cast(), style.indentation);
            unsafe_yaml::yaml_emitter_set_width(state.cast(), style.width);
            unsafe_yaml::yaml_emitter_set_canonical(state.cast(), style.is_canonical);
        }
        Emitter { state, output, failure: None }
    }

    /// Returns the text that is finished, which is all of a document once that has ended.
    pub fn emit(&mut self, event: &Event) -> Result<Vec<u8>, String> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let mut raw = MaybeUninit::<unsafe_yaml::yaml_event_t>::uninit();
        if !initialize(&mut raw, event) {
            return Err("invalid UTF-8 in a YAML event".into());
        }
        // SAFETY: the state and the event are initialised, and the emitter takes the event over. A problem is null or a
        // static string. Nothing else refers to the output between calls.
        unsafe {
            if !unsafe_yaml::yaml_emitter_emit(self.state.cast(), raw.as_mut_ptr()).ok {
                let problem = copy((*self.state).assume_init_ref().problem).unwrap_or_default();
                return Err(self.failure.insert(problem.to_string_lossy().into()).clone());
            }
            Ok(std::mem::take(&mut *self.output))
        }
    }
}

impl Drop for Emitter {
    fn drop(&mut self) {
        // SAFETY: `new` allocated both and initialised the state, and nothing uses them afterwards.
        unsafe {
            unsafe_yaml::yaml_emitter_delete(self.state.cast());
            drop((Box::from_raw(self.state), Box::from_raw(self.output)));
        }
    }
}

/// Returns whether it succeeded, which takes text that is UTF-8.
fn initialize(raw: &mut MaybeUninit<unsafe_yaml::yaml_event_t>, event: &Event) -> bool {
    use unsafe_yaml::{
        yaml_mapping_style_t as Mapping, yaml_scalar_style_t as Scalar, yaml_sequence_style_t as Sequence,
    };
    const SCALARS: [Scalar; 6] = [
        unsafe_yaml::YAML_ANY_SCALAR_STYLE,
        unsafe_yaml::YAML_PLAIN_SCALAR_STYLE,
        unsafe_yaml::YAML_SINGLE_QUOTED_SCALAR_STYLE,
        unsafe_yaml::YAML_DOUBLE_QUOTED_SCALAR_STYLE,
        unsafe_yaml::YAML_LITERAL_SCALAR_STYLE,
        unsafe_yaml::YAML_FOLDED_SCALAR_STYLE,
    ];
    const SEQUENCES: [Sequence; 3] = [
        unsafe_yaml::YAML_ANY_SEQUENCE_STYLE,
        unsafe_yaml::YAML_BLOCK_SEQUENCE_STYLE,
        unsafe_yaml::YAML_FLOW_SEQUENCE_STYLE,
    ];
    const MAPPINGS: [Mapping; 3] = [
        unsafe_yaml::YAML_ANY_MAPPING_STYLE,
        unsafe_yaml::YAML_BLOCK_MAPPING_STYLE,
        unsafe_yaml::YAML_FLOW_MAPPING_STYLE,
    ];
    fn chosen<T: Copy>(styles: &[T], properties: &Properties) -> T {
        *styles.get(properties.style as usize).unwrap_or(&styles[0])
    }
    let raw = raw.as_mut_ptr();
    // SAFETY: each string ends in NUL or is passed with its length, and libyaml copies all that it is given. All zeros
    // is a valid directive of either kind.
    unsafe {
        match event {
            Event::StreamStart { .. } => {
                unsafe_yaml::yaml_stream_start_event_initialize(raw, unsafe_yaml::YAML_UTF8_ENCODING).ok
            }
            Event::StreamEnd => unsafe_yaml::yaml_stream_end_event_initialize(raw).ok,
            Event::DocumentStart { version, directives, is_implicit } => {
                let mut own_version: unsafe_yaml::yaml_version_directive_t = std::mem::zeroed();
                (own_version.major, own_version.minor) = version.unwrap_or_default();
                let version = if version.is_some() { &raw mut own_version } else { null_mut() };
                let mut list: Vec<unsafe_yaml::yaml_tag_directive_t> = vec![std::mem::zeroed(); directives.len()];
                for (entry, (handle, prefix)) in list.iter_mut().zip(directives) {
                    (entry.handle, entry.prefix) = (handle.as_ptr() as *mut u8, prefix.as_ptr() as *mut u8);
                }
                let list = list.as_mut_ptr_range();
                unsafe_yaml::yaml_document_start_event_initialize(raw, version, list.start, list.end, *is_implicit).ok
            }
            Event::DocumentEnd { is_implicit } => unsafe_yaml::yaml_document_end_event_initialize(raw, *is_implicit).ok,
            Event::Alias(anchor) => unsafe_yaml::yaml_alias_event_initialize(raw, anchor.as_ptr().cast()).ok,
            Event::Scalar { value, properties: it, is_implicit_if_quoted } => {
                i32::try_from(value.len()).is_ok_and(|length| {
                    let (anchor, tag, style) = (pointer(&it.anchor), pointer(&it.tag), chosen(&SCALARS, it));
                    unsafe_yaml::yaml_scalar_event_initialize(
                        raw,
                        anchor,
                        tag,
                        value.as_ptr(),
                        length,
                        it.is_implicit,
                        *is_implicit_if_quoted,
                        style,
                    )
                    .ok
                })
            }
            Event::SequenceStart(it) => {
                unsafe_yaml::yaml_sequence_start_event_initialize(
                    raw,
                    pointer(&it.anchor),
                    pointer(&it.tag),
                    it.is_implicit,
                    chosen(&SEQUENCES, it),
                )
                .ok
            }
            Event::MappingStart(it) => {
                unsafe_yaml::yaml_mapping_start_event_initialize(
                    raw,
                    pointer(&it.anchor),
                    pointer(&it.tag),
                    it.is_implicit,
                    chosen(&MAPPINGS, it),
                )
                .ok
            }
            Event::SequenceEnd => unsafe_yaml::yaml_sequence_end_event_initialize(raw).ok,
            Event::MappingEnd => unsafe_yaml::yaml_mapping_end_event_initialize(raw).ok,
        }
    }
}
