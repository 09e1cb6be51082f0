//! Calling `DESTROY` for objects as they are released.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{convert, errors, methods};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Class, Code, Destructor, Marks, Scalar, Value, WeakReference, released};

/// Every object that was blessed into a class with a destructor, so that those in cycles can be found.
#[derive(Default)]
pub struct Registry {
    objects: Vec<WeakReference>,
    prune_at: usize,
    /// Values that are freed along with an object, by its address. The weak reference makes its release observable.
    companions: HashMap<usize, (WeakReference, Value)>,
}

impl Registry {
    pub fn keep_with(&mut self, object: &Value, companion: Value) {
        if let Some((header, weak)) = object.referent().zip(WeakReference::to(object)) {
            self.companions.insert(header.address(), (weak, companion));
        }
    }

    /// In the order in which they were blessed.
    pub(super) fn take_objects(&mut self) -> Vec<WeakReference> {
        std::mem::take(&mut self.objects)
    }

    fn add(&mut self, object: &Value) {
        if self.objects.len() >= self.prune_at {
            self.objects.retain(|object| object.upgrade().is_some());
            self.prune_at = 64 + 2 * self.objects.len();
        }
        self.objects.extend(WeakReference::to(object));
    }
}

pub fn bless(host: &mut dyn Host, object: &Value, class: Class) {
    if destructor(host, &class).is_some() {
        host.destructibles.add(object);
    }
    if let Some(header) = object.referent() {
        header.set_class(class);
    }
}

/// What has to be called when an object of `class` goes, if anything.
#[inline]
fn destructor(host: &mut dyn Host, class: &Class) -> Option<Destructor> {
    if !class.may_destroy() {
        return None;
    }
    let known = class.cache().destructor.clone();
    known.or_else(|| find_destructor(host, class))
}

#[cold]
fn find_destructor(host: &mut dyn Host, class: &Class) -> Option<Destructor> {
    let found = methods::find(host, class, &"DESTROY".into()).map(Destructor::Method).or_else(|| {
        // perl's own `Regexp::DESTROY`, which does nothing, keeps patterns from reaching any `UNIVERSAL::AUTOLOAD`.
        let autoloads = class.name != *"Regexp" && methods::find(host, class, &"AUTOLOAD".into()).is_some();
        autoloads.then_some(Destructor::Autoloaded)
    });
    if found.is_none() {
        class.plain_release_at.set(host.symbols.epoch.now());
    }
    class.cache().destructor = found.clone();
    found
}

/// Destroys and frees the objects that were released after the first `floor`, and all that they alone held.
#[inline(always)]
pub fn drain(host: &mut dyn Host, floor: usize) -> Flow<()> {
    if released::length() > floor { drain_queued(host, floor) } else { Ok(()) }
}

#[inline(never)]
fn drain_queued(host: &mut dyn Host, floor: usize) -> Flow<()> {
    let mut pending = SmallVec::<[Value; 2]>::new();
    loop {
        // What an object held goes before its siblings do.
        while let Some(object) = released::pop_above(floor) {
            pending.push(object);
        }
        let Some(object) = pending.pop() else { return Ok(()) };
        // A weak reference may have been followed while the object waited.
        while let Some(class) = object.class()
            && object.is_last_owner()
        {
            destroy(host, &object)?;
            // If the destructor reblesses its object, the new class's destructor runs too.
            if object.class().is_some_and(|now| std::rc::Rc::ptr_eq(&now, &class)) {
                break;
            }
        }
        if let Some(header) = object.referent()
            && object.is_last_owner()
        {
            header.mark(Marks::FINISHED);
            if !host.destructibles.companions.is_empty() {
                host.destructibles.companions.remove(&header.address());
            }
        }
    }
}

pub(super) fn destroy(host: &mut dyn Host, object: &Value) -> Flow<()> {
    let Some(class) = object.class() else { return Ok(()) };
    let code = match destructor(host, &class) {
        Some(Destructor::Method(code)) => Some(code),
        Some(Destructor::Autoloaded) => methods::find_or_autoload(host, &class, &"DESTROY".into())?,
        None => None,
    };
    let Some(code) = code.filter(Code::is_defined) else { return Ok(()) };
    let argument = Value::Alias(Scalar::constant(object.clone()));
    if let Err(unwind) = host.call(&code, &[argument], Want::Void) {
        let exception = unwind.into_exception()?;
        if host.hooks.warns_in_cleanup {
            let error = convert::text(host, &exception)?;
            let message = errors::located(host, format!("\t(in cleanup) {error}").into());
            errors::emit_warning(host, &message)?;
        }
    }
    Ok(())
}
