//! A frame's view of the variables that its closure has captured.
//!
//! Invariant: the frame holds the sub, and a running sub keeps its definition. So the view is valid while its frame is.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use super::Machine;
use crate::runtime::{Runtime, peek};
use crate::value::{Code, Definition, Value};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Captures(NonNull<[Value]>);

impl Captures {
    pub(super) const NONE: Captures = Captures(NonNull::from_ref(&[]));

    /// For a frame that is about to hold `code`.
    #[inline(always)]
    pub(super) fn of(runtime: &Runtime, code: &Code) -> Captures {
        match peek::definition(runtime, code) {
            Definition::Compiled { captures, .. } => Captures(NonNull::from_ref(captures)),
            _ => Captures::NONE,
        }
    }

    pub fn exist(self) -> bool {
        !self.0.is_empty()
    }
}

impl Machine {
    /// Those of the running frame.
    #[inline(always)]
    pub fn captures(&self) -> &[Value] {
        // SAFETY: by the module's invariant. Ending the frame and replacing a capture both need the machine mutably.
        unsafe { self.frame().captures.0.as_ref() }
    }

    /// Those of the frame with this index.
    pub fn captures_of(&self, frame: usize) -> &[Value] {
        // SAFETY: as for `captures`.
        unsafe { self.frames[frame].captures.0.as_ref() }
    }

    pub(super) fn replace_capture(&mut self, index: usize, variable: Value) {
        let Some(code) = self.frame().code.clone() else { return };
        let Definition::Compiled { captures, .. } = &mut *code.definition.borrow_mut() else { return };
        captures[index].overwrite(variable);
        // Each frame of this sub has its own view, which the write has ended.
        let view = NonNull::from_ref(&**captures);
        for frame in self.frames.iter_mut().filter(|frame| std::ptr::eq(frame.captures.0.as_ptr(), view.as_ptr())) {
            frame.captures = Captures(view);
        }
    }
}
