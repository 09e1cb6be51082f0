//! Arrays: contiguous values that can also shrink and grow at the front in constant time.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::ops::{Deref, DerefMut, Range};

use super::hash::Extras;
use super::heap::Body;
use super::{Handle, Marks, Value};

pub type Array = Handle<ArrayBody>;

#[derive(Default)]
pub struct ArrayBody {
    /// As they are stored, whatever the array's marks say.
    pub elements: RefCell<Elements>,
    pub extras: Extras,
}

impl Body for ArrayBody {
    const REFERENCE: Option<fn(Array) -> Value> = Some(Value::ArrayRef);
    const LISTED_AS: Option<super::census::Kind> = Some(super::census::Kind::Array);
}

impl Array {
    #[inline]
    pub fn holding(items: Vec<Value>) -> Array {
        Handle::new(ArrayBody { elements: RefCell::new(Elements { items, start: 0 }), extras: Extras::default() })
    }

    /// The stored elements, which a tied array does not use. Never hold this across user code.
    #[inline(always)]
    pub fn elements(&self) -> Ref<'_, Elements> {
        if self.header().has(Marks::SHARING) {
            self.settle();
        }
        self.elements.borrow()
    }

    #[inline(always)]
    pub fn elements_mut(&self) -> RefMut<'_, Elements> {
        if self.header().has(Marks::WATCHED | Marks::SHARING) {
            self.prepare_write();
        }
        self.elements.borrow_mut()
    }

    /// The elements, unless the array has marks.
    #[inline(always)]
    pub fn plain(&self) -> Option<&RefCell<Elements>> {
        self.header().is_plain().then_some(&self.elements)
    }

    #[inline(always)]
    pub fn plain_mut(&self) -> Option<RefMut<'_, Elements>> {
        self.plain()?.try_borrow_mut().ok()
    }

    #[cold]
    fn prepare_write(&self) {
        if self.header().has(Marks::SHARING) { self.settle() } else { self.extras.notify_watcher() }
    }

    /// The position of `each`.
    pub fn cursor<R>(&self, change: impl FnOnce(&Cell<usize>) -> R) -> R {
        change(&self.extras.rare().cursor)
    }
}

/// Invariant: the `start` items before the first element are `Value::Missing`.
#[derive(Default)]
pub struct Elements {
    items: Vec<Value>,
    start: usize,
}

impl Elements {
    /// The items and the start, for native code to find its way in.
    #[cfg(feature = "jit")]
    pub fn storage(&self) -> (&Vec<Value>, &usize) {
        (&self.items, &self.start)
    }
    /// As slice indexing does, with one bounds check where slicing first would need two.
    #[inline(always)]
    pub fn at(&self, index: usize) -> Option<&Value> {
        self.items.get(self.start.checked_add(index)?)
    }

    #[inline(always)]
    pub fn at_mut(&mut self, index: usize) -> Option<&mut Value> {
        self.items.get_mut(self.start.checked_add(index)?)
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.items.len() - self.start
    }

    #[inline]
    pub fn push(&mut self, value: Value) {
        if self.items.len() == self.items.capacity() && self.start > self.count() {
            self.close_gap();
        }
        self.items.push(value);
    }

    /// Reuses the room that shifting left, so a queue stays the size of its content.
    #[cold]
    fn close_gap(&mut self) {
        self.items.drain(..self.start);
        self.start = 0;
    }

    #[inline]
    pub fn extend(&mut self, values: impl IntoIterator<Item = Value>) {
        self.for_appending().extend(values);
    }

    /// A list that ends with the elements. It must only be added to.
    #[inline]
    pub fn for_appending(&mut self) -> &mut Vec<Value> {
        if self.start > self.count() + 16 {
            self.close_gap();
        }
        &mut self.items
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Value> {
        if self.count() == 0 { None } else { self.items.pop() }
    }

    #[inline]
    pub fn shift(&mut self) -> Option<Value> {
        let first = std::mem::replace(self.items.get_mut(self.start)?, Value::Missing);
        self.start += 1;
        Some(first)
    }

    pub fn unshift(&mut self, values: impl IntoIterator<Item = Value, IntoIter: ExactSizeIterator>) {
        let values = values.into_iter();
        self.open_front(values.len());
        self.iter_mut().zip(values).for_each(|(place, value)| place.overwrite_plain(value));
    }

    /// Adds `count` holes before the first element.
    fn open_front(&mut self, count: usize) {
        if self.start < count {
            let gap = count + self.count() / 2 + 4;
            self.items.splice(..0, std::iter::repeat_n(Value::Missing, gap));
            self.start += gap;
        }
        self.start -= count;
    }

    /// Truncates, or pads with holes.
    pub fn resize(&mut self, length: usize) {
        self.items.resize(self.start + length, Value::Missing);
    }

    /// Removes elements that own nothing, by moving whichever side of them is shorter.
    pub fn close(&mut self, range: Range<usize>) {
        if range.start < self.count() - range.end {
            self[range.clone()].iter_mut().for_each(|element| element.overwrite_plain(Value::Missing));
            self[..range.end].rotate_right(range.len());
            self.start += range.len();
        } else {
            self.items.drain(self.start + range.start..self.start + range.end);
        }
    }

    pub fn splice(&mut self, range: Range<usize>, values: Vec<Value>) -> Vec<Value> {
        let removed =
            self[range.clone()].iter_mut().map(|element| std::mem::replace(element, Value::Missing)).collect();
        // The shorter side of the array is moved, so a splice near either end takes constant time.
        match (range.len().checked_sub(values.len()), range.start < self.count() - range.end) {
            (Some(fewer), _) => self.close(range.start..range.start + fewer),
            (None, true) => {
                let more = values.len() - range.len();
                self.open_front(more);
                self[..more + range.start].rotate_left(more);
            }
            (None, false) => {
                let (end, more) = (self.start + range.end, values.len() - range.len());
                self.items.splice(end..end, std::iter::repeat_n(Value::Missing, more));
            }
        }
        self[range.start..].iter_mut().zip(values).for_each(|(place, value)| place.overwrite_plain(value));
        removed
    }

    #[inline]
    pub fn clear(&mut self) {
        // Elements are dropped last to first, as in perl. The order of destructors shows it.
        while let Some(last) = self.items.pop() {
            last.discard();
        }
        self.start = 0;
    }

    #[inline]
    pub fn replace(&mut self, items: Vec<Value>) {
        *self = Elements { items, start: 0 };
    }
}

impl Drop for Elements {
    #[inline]
    fn drop(&mut self) {
        self.clear();
    }
}

impl Deref for Elements {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        &self.items[self.start..]
    }
}

impl DerefMut for Elements {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Value] {
        &mut self.items[self.start..]
    }
}
