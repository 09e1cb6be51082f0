//! Handles to things that higher layers define: compiled code, patterns, files and magic.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};
use std::rc::Rc;

use super::heap::Body;
use super::{Handle, Value};

/// A counted object of a type that this layer does not know.
pub type Opaque = Handle<OpaqueBody>;

/// The kind is kept beside the content, since asking a `dyn Any` for it takes a virtual call.
pub struct OpaqueBody {
    kind: TypeId,
    content: Box<dyn Any>,
}

impl Body for OpaqueBody {
    // Files are the only opaque objects that a program can bless or weaken.
    const REFERENCE: Option<fn(Opaque) -> Value> = Some(Value::IoRef);
}

impl Opaque {
    pub fn wrapping<T: Any>(content: T) -> Opaque {
        Handle::new(OpaqueBody { kind: TypeId::of::<T>(), content: Box::new(content) })
    }

    /// For native code to find its way in.
    #[cfg(feature = "jit")]
    pub fn storage(&self) -> (&TypeId, &Box<dyn Any>) {
        (&self.kind, &self.content)
    }

    #[inline]
    pub fn get<T: Any>(&self) -> Option<&T> {
        // SAFETY: `content` was made from a value of the type that `kind` names.
        (self.kind == TypeId::of::<T>()).then(|| unsafe { &*std::ptr::from_ref(&*self.content).cast() })
    }
}

/// A reference to something that its owner keeps alive. Unlike `dyn Any`, it is checked without a virtual
/// call, which matters once for every call of a sub.
#[derive(Clone)]
pub struct Erased {
    kind: TypeId,
    target: *const (),
    _owner: Option<Rc<dyn Any>>,
}

impl Erased {
    /// For native code to find its way in.
    #[cfg(feature = "jit")]
    pub const TARGET_OFFSET: usize = std::mem::offset_of!(Erased, target);
    pub fn new<T: Any>(target: &'static T, owner: Option<Rc<dyn Any>>) -> Erased {
        Erased { kind: TypeId::of::<T>(), target: std::ptr::from_ref(target).cast(), _owner: owner }
    }

    #[inline(always)]
    pub fn get<T: Any>(&self) -> Option<&'static T> {
        // SAFETY: `target` was made from a `&'static` of the type that `kind` names.
        (self.kind == TypeId::of::<T>()).then(|| unsafe { &*self.target.cast() })
    }
}
