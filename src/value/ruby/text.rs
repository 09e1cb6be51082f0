//! Ruby's strings: a changeable object around [`Encoded`] content, which is copied on write.
//!
//! The tail of a long string starts as that string's storage, and a count of bytes to skip. It is cut or copied only when
//! its content is asked for. By then, in `rest = rest[4..]`, the storage is no longer shared, and cutting takes no time.
//!
//! Invariant: the code range is true of the content, or is `Unknown`. The pattern engine relies on it to skip its own
//! check of UTF-8.

use std::cell::{Cell, OnceCell, RefCell};

use super::{Encoded, Encoding, Mismatch, Object};
use crate::value::heap::Body;
use crate::value::{Handle, Str};

/// A shorter tail is copied at once.
const SHORTEST_SHARED_TAIL: usize = 256;

pub type Text = Handle<TextBody>;

pub struct TextBody {
    content: RefCell<Str>,
    /// How many bytes at the front of `content` are not part of the string.
    skipped: Cell<u32>,
    encoding: Cell<Encoding>,
    code_range: Cell<CodeRange>,
    pub(super) shadow: OnceCell<Object>,
}

/// What is known of a string's characters. It makes indexing and matching take no time for the length of the string.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CodeRange {
    Unknown,
    Ascii,
    /// Not ASCII, and perhaps not valid.
    Beyond,
    /// Valid, and not ASCII.
    Valid,
    Broken,
}

impl Body for TextBody {}

impl Text {
    #[inline]
    pub fn holding(content: impl Into<Encoded>) -> Text {
        let Encoded { storage, encoding } = content.into();
        Handle::new(TextBody {
            content: RefCell::new(storage),
            skipped: Cell::new(0),
            encoding: Cell::new(encoding),
            code_range: Cell::new(CodeRange::Unknown),
            shadow: OnceCell::new(),
        })
    }

    #[inline]
    pub fn utf8(bytes: impl AsRef<[u8]>) -> Text {
        Text::holding(Encoded::utf8(bytes))
    }

    /// Another string with the same content.
    #[inline]
    pub fn copy(&self) -> Text {
        let copy = Text::holding(self.encoded());
        copy.code_range.set(self.code_range.get());
        copy
    }

    /// Another string, with the bytes in `span`.
    #[inline]
    pub fn part(&self, span: std::ops::Range<usize>) -> Text {
        let (content, skipped) = (self.content.borrow(), self.skipped.get() as usize);
        let is_long_tail =
            skipped + span.end == content.len() && span.len() >= SHORTEST_SHARED_TAIL.max(content.len() / 2);
        let part = match u32::try_from(skipped + span.start) {
            Ok(start) if is_long_tail => {
                let tail = Text::holding(Encoded { storage: content.clone(), encoding: self.encoding() });
                tail.skipped.set(start);
                tail
            }
            _ => Text::holding(Encoded::new(&content.bytes()[skipped..][span.clone()], self.encoding())),
        };
        if self.code_range.get() == CodeRange::Ascii {
            part.code_range.set(CodeRange::Ascii);
        }
        part
    }

    #[inline(always)]
    fn storage(&self) -> &RefCell<Str> {
        if self.skipped.get() > 0 {
            self.drop_skipped();
        }
        &self.content
    }

    #[cold]
    fn drop_skipped(&self) {
        let (skipped, mut content) = (self.skipped.take() as usize, self.content.borrow_mut());
        content.keeping_ascii(b"", |content| {
            if content.is_shared() {
                *content = Str::from_storage(&content.bytes()[skipped..], content.is_wide());
            } else {
                content.splice_storage(0..skipped, b"");
            }
        });
    }

    #[inline]
    pub fn byte(&self, index: usize) -> Option<u8> {
        self.content.borrow().bytes()[self.skipped.get() as usize..].get(index).copied()
    }

    /// A snapshot of the bytes. Drop it before changing the string, or the change will copy.
    #[inline]
    pub fn content(&self) -> Str {
        self.storage().borrow().clone()
    }

    /// As [`content`](Self::content), with the encoding.
    #[inline]
    pub fn encoded(&self) -> Encoded {
        Encoded { storage: self.content(), encoding: self.encoding() }
    }

    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.encoding.get()
    }

    #[inline]
    pub fn byte_count(&self) -> usize {
        self.content.borrow().len() - self.skipped.get() as usize
    }

    #[inline]
    pub fn is_ascii(&self) -> bool {
        if self.code_range.get() == CodeRange::Unknown {
            let is_ascii = self.encoding().is_ascii_compatible() && self.storage().borrow().is_ascii();
            self.code_range.set(if is_ascii { CodeRange::Ascii } else { CodeRange::Beyond });
        }
        self.code_range.get() == CodeRange::Ascii
    }

    #[inline]
    pub fn is_valid(&self) -> bool {
        if !self.is_ascii() && self.code_range.get() == CodeRange::Beyond {
            let is_valid = self.encoding().is_valid(self.storage().borrow().bytes());
            self.code_range.set(if is_valid { CodeRange::Valid } else { CodeRange::Broken });
        }
        self.code_range.get() != CodeRange::Broken
    }

    /// Whether each byte is one character.
    #[inline]
    pub fn is_narrow(&self) -> bool {
        self.is_ascii() || self.encoding().is_single_byte()
    }

    pub fn replace(&self, content: impl Into<Encoded>) {
        let Encoded { storage, encoding } = content.into();
        self.code_range.set(CodeRange::Unknown);
        self.encoding.set(encoding);
        self.skipped.set(0);
        self.content.replace(storage);
    }

    /// Reads the same bytes in another encoding.
    #[inline]
    pub fn relabel(&self, encoding: Encoding) {
        if self.encoding.replace(encoding) == encoding {
            return;
        }
        if self.code_range.get() != CodeRange::Ascii || !encoding.is_ascii_compatible() {
            self.code_range.set(CodeRange::Unknown);
        }
        let mut content = self.storage().borrow_mut();
        if content.is_wide() != encoding.is_within_utf8() {
            content.set_wide(encoding.is_within_utf8());
        }
    }

    #[inline]
    pub fn append(&self, addition: &Encoded) -> Result<(), Mismatch> {
        if addition.encoding != self.encoding() {
            let encoding = self.encoded().encoding_with(addition)?;
            self.relabel(encoding);
        }
        self.append_bytes(addition.bytes());
        Ok(())
    }

    #[inline]
    pub fn append_bytes(&self, bytes: &[u8]) {
        self.code_range.set(self.code_range_after_adding(bytes));
        self.storage().borrow_mut().push_storage(bytes);
    }

    #[inline]
    fn code_range_after_adding(&self, bytes: &[u8]) -> CodeRange {
        match self.code_range.get() {
            CodeRange::Unknown => CodeRange::Unknown,
            CodeRange::Ascii if bytes.is_ascii() => CodeRange::Ascii,
            CodeRange::Ascii | CodeRange::Valid if self.encoding().is_valid(bytes) => CodeRange::Valid,
            _ => CodeRange::Beyond,
        }
    }

    pub fn splice(&self, range: std::ops::Range<usize>, bytes: &[u8]) {
        let stays_ascii = self.code_range.get() == CodeRange::Ascii && bytes.is_ascii();
        self.code_range.set(if stays_ascii { CodeRange::Ascii } else { CodeRange::Unknown });
        self.storage().borrow_mut().keeping_ascii(bytes, |content| content.splice_storage(range, bytes));
    }

    #[inline]
    pub fn equals(&self, other: &Text) -> bool {
        crate::value::text::are_equal(self.storage().borrow().bytes(), other.storage().borrow().bytes())
            && (self.encoding() == other.encoding() || self.is_ascii() && other.is_ascii() || self.byte_count() == 0)
    }

    #[inline]
    pub fn hash_code(&self) -> u32 {
        self.storage().borrow().hash_code()
    }

    /// The characters, with U+FFFD for what is not UTF-8.
    pub fn lossy(&self) -> String {
        String::from_utf8_lossy(self.storage().borrow().bytes()).into_owned()
    }
}
