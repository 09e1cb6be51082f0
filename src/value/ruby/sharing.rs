//! Copy-on-write for arrays: a copy or a long slice shares the elements until either array is changed.
//!
//! The elements move to a hidden array, and each sharer keeps a range of that. So `dup` and `rest = list[1..]` take
//! constant time. A sharer *settles* when its elements are asked for: the last one takes them, and any other copies.
//!
//! Invariant: an array has the mark `SHARING` exactly while it has a [`Share`], and it then stores no elements.

use std::ops::Range;

use crate::value::{Array, Marks, Value};

/// Fewer elements than this are copied sooner than they are shared.
const FEWEST_SHARED: usize = 64;

pub struct Share {
    /// An array, which never changes.
    pub(super) root: Value,
    span: Range<usize>,
    /// Reading through a share is slow, and after enough reads a copy would have been cheaper.
    reads: usize,
}

impl Share {
    fn root(&self) -> &Array {
        let Value::ArrayRef(root) = &self.root else { unreachable!("a share is made only from an array") };
        root
    }
}

impl Array {
    #[inline]
    pub fn length(&self) -> usize {
        self.with_share(|share| share.span.len()).unwrap_or_else(|| self.elements().count())
    }

    #[inline]
    pub fn element(&self, index: usize) -> Option<Value> {
        let shared = self.with_share(|share| {
            share.reads += 1;
            let read = || share.root().elements()[share.span.clone()].get(index).cloned();
            (share.reads <= share.span.len() / 16).then(read)
        });
        shared.flatten().unwrap_or_else(|| self.elements().at(index).cloned())
    }

    /// A new array of the elements in `span`.
    #[inline]
    pub fn subarray(&self, span: Range<usize>) -> Array {
        // A short part would keep the whole alive.
        let is_worth_sharing = |total: usize| span.len() >= FEWEST_SHARED.max(total / 2);
        if !self.header().has(Marks::SHARING) && is_worth_sharing(self.length()) {
            self.start_sharing();
        }
        let shared = self.with_share(|share| {
            let (root, span) = (share.root(), share.span.start + span.start..share.span.start + span.end);
            if is_worth_sharing(root.length()) {
                return Array::default().sharing(root.clone(), span);
            }
            Array::holding(root.elements()[span].to_vec())
        });
        shared.unwrap_or_else(|| Array::holding(self.elements()[span].to_vec()))
    }

    fn start_sharing(&self) {
        let Ok(mut elements) = self.elements.try_borrow_mut() else { return };
        let (root, count) = (Array::default(), elements.count());
        std::mem::swap(&mut *root.elements_mut(), &mut *elements);
        self.clone().sharing(root, 0..count);
    }

    fn sharing(self, root: Array, span: Range<usize>) -> Array {
        self.extras.rare().share.replace(Some(Box::new(Share { root: root.into(), span, reads: 0 })));
        self.header().mark(Marks::SHARING);
        self
    }

    #[inline(always)]
    pub(super) fn with_share<R>(&self, action: impl FnOnce(&mut Share) -> R) -> Option<R> {
        if !self.header().has(Marks::SHARING) {
            return None;
        }
        self.extras.rare().share.borrow_mut().as_deref_mut().map(action)
    }

    #[cold]
    pub(in crate::value) fn settle(&self) {
        self.header().unmark(Marks::SHARING);
        let Some(share) = self.extras.rare().share.take() else { return };
        let (root, span, mut own) = (share.root(), share.span.clone(), self.elements.borrow_mut());
        if root.header().count() > 1 {
            return own.replace(root.elements()[span].to_vec());
        }
        std::mem::swap(&mut *own, &mut *root.elements_mut());
        own.resize(span.end);
        (0..span.start).for_each(|_| drop(own.shift()));
    }
}
