//! Ruby's strings: a changeable object around a copy-on-write [`Str`].
//!
//! A wide `Str` is in the UTF-8 encoding, and may hold invalid bytes. Any other is binary.

use std::cell::{Cell, OnceCell, RefCell};

use super::Object;
use crate::value::heap::Body;
use crate::value::{Handle, Str};

pub type Text = Handle<TextBody>;

pub struct TextBody {
    pub(in crate::value) content: RefCell<Str>,
    /// Whether all bytes are ASCII, if that is known. It makes indexing take constant time.
    is_ascii: Cell<Option<bool>>,
    pub(super) shadow: OnceCell<Object>,
}

impl Body for TextBody {}

impl Text {
    #[inline]
    pub fn holding(content: Str) -> Text {
        Handle::new(TextBody { content: RefCell::new(content), is_ascii: Cell::new(None), shadow: OnceCell::new() })
    }

    #[inline]
    pub fn utf8(bytes: impl AsRef<[u8]>) -> Text {
        Text::holding(Str::from_storage(bytes.as_ref(), true))
    }

    /// A snapshot. Drop it before changing the string, or the change will copy.
    #[inline]
    pub fn content(&self) -> Str {
        self.content.borrow().clone()
    }

    #[inline]
    pub fn byte_count(&self) -> usize {
        self.content.borrow().len()
    }

    #[inline]
    pub fn is_ascii(&self) -> bool {
        let is_ascii = self.is_ascii.get().unwrap_or_else(|| self.content.borrow().bytes().is_ascii());
        self.is_ascii.set(Some(is_ascii));
        is_ascii
    }

    /// Whether each byte is one character.
    #[inline]
    pub fn is_narrow(&self) -> bool {
        self.is_ascii() || !self.content.borrow().is_wide()
    }

    pub fn replace(&self, content: Str) {
        self.is_ascii.set(None);
        self.content.replace(content);
    }

    #[inline]
    pub fn append(&self, addition: &Str) {
        let adds_ascii = addition.bytes().is_ascii();
        // ASCII fits either encoding, so the first text beyond it decides.
        if !adds_ascii && self.is_ascii() {
            self.content.borrow_mut().set_wide(addition.is_wide());
        }
        self.is_ascii.set(if adds_ascii { self.is_ascii.get() } else { Some(false) });
        self.content.borrow_mut().push_storage(addition.bytes());
    }

    pub fn splice(&self, range: std::ops::Range<usize>, bytes: &[u8]) {
        self.is_ascii.set(self.is_ascii.get().filter(|was_ascii| *was_ascii && bytes.is_ascii()));
        self.content.borrow_mut().splice_storage(range, bytes);
    }

    #[inline]
    pub fn equals(&self, other: &Text) -> bool {
        let (left, right) = (self.content.borrow(), other.content.borrow());
        crate::value::text::are_equal(left.bytes(), right.bytes())
            && (left.is_wide() == right.is_wide() || left.bytes().is_ascii())
    }

    #[inline]
    pub fn hash_code(&self) -> u32 {
        self.content.borrow().hash_code()
    }

    /// The characters, with U+FFFD for what is not UTF-8.
    pub fn lossy(&self) -> String {
        String::from_utf8_lossy(self.content.borrow().bytes()).into_owned()
    }
}
