//! Destroying the objects that are left when a program ends.
//!
//! As in perl, the references to them are undefined, and each object is destroyed when its last one goes. Owners go
//! before what they own, and otherwise the oldest goes first.
//!
//! Invariant: a destructor finds each object that its own holds either alive or undefined, and never destroyed.

use hashbrown::{HashMap, HashSet};

use super::destruction;
use crate::runtime::peek;
use crate::runtime::{Flow, Host};
use crate::value::{Definition, Marks, Scalar, Value, WeakReference};

/// The objects that still await their destructor.
struct Survivors {
    objects: Vec<WeakReference>,
    /// The index of each in `objects`, by its address.
    ages: HashMap<usize, usize>,
}

pub fn destroy_all(host: &mut dyn Host) -> Flow<()> {
    // A destructor may make more objects.
    while let Some(survivors) = Survivors::take(host) {
        let stashes = host.symbols.packages().map(|class| class.stash.clone().into()).collect();
        release(host, survivors.references_under(stashes))?;
        survivors.destroy_unowned(host)?;
        // What is left is in cycles, or is held by a tie or a constant as well as by another object.
        for object in &survivors.objects {
            release(host, survivors.references_under(object.upgrade().into_iter().collect()))?;
        }
        survivors.objects.iter().try_for_each(|object| finish(host, object))?;
    }
    Ok(())
}

fn release(host: &mut dyn Host, references: Vec<Scalar>) -> Flow<()> {
    for cell in references {
        if peek::scalar(host, &cell).is_reference() {
            drop(cell.replace(Value::Undef));
        }
        destruction::drain(host, 0)?;
    }
    Ok(())
}

/// Calls the destructor of an object that something still refers to.
fn finish(host: &mut dyn Host, object: &WeakReference) -> Flow<()> {
    let Some(object) = object.upgrade() else { return Ok(()) };
    if let Some(header) = object.referent().filter(|header| !header.has(Marks::FINISHED)) {
        header.mark(Marks::FINISHED);
        destruction::destroy(host, &object)?;
    }
    drop(object);
    destruction::drain(host, 0)
}

impl Survivors {
    fn take(host: &mut dyn Host) -> Option<Survivors> {
        let mut objects = host.destructibles.take_objects();
        objects.retain(|object| object.upgrade().is_some());
        let address = |object: &WeakReference| Some(object.upgrade()?.referent()?.address());
        let ages = objects.iter().enumerate().filter_map(|(age, object)| Some((address(object)?, age))).collect();
        (!objects.is_empty()).then_some(Survivors { objects, ages })
    }

    fn age_of(&self, reference: &Value) -> Option<usize> {
        self.ages.get(&reference.referent()?.address()).copied()
    }

    /// Destroys the objects that only the interpreter holds, and then releases what those own.
    fn destroy_unowned(&self, host: &mut dyn Host) -> Flow<()> {
        let references = self.references_under(self.objects.iter().filter_map(WeakReference::upgrade).collect());
        let owned: HashSet<usize> = references.into_iter().filter_map(|cell| self.age_of(&cell.raw())).collect();
        for (_, object) in self.objects.iter().enumerate().filter(|(age, _)| !owned.contains(age)) {
            finish(host, object)?;
            release(host, self.references_under(object.upgrade().into_iter().collect()))?;
        }
        Ok(())
    }

    /// The cells that refer to survivors and can be reached from `roots` without passing through another, oldest first.
    fn references_under(&self, roots: Vec<Value>) -> Vec<Scalar> {
        let mut walk = Walk { survivors: self, pending: roots, seen: HashSet::new(), found: Vec::new() };
        while let Some(reference) = walk.pending.pop() {
            walk.open(&reference);
        }
        walk.found.sort_by_key(|(age, _)| *age);
        walk.found.into_iter().map(|(_, cell)| cell).collect()
    }
}

struct Walk<'a> {
    survivors: &'a Survivors,
    pending: Vec<Value>,
    seen: HashSet<usize>,
    found: Vec<(usize, Scalar)>,
}

impl Walk<'_> {
    fn open(&mut self, reference: &Value) {
        match reference {
            Value::ScalarRef(cell) => self.place(&mut Value::Alias(cell.clone())),
            Value::ArrayRef(array) => array.elements_mut().iter_mut().for_each(|element| self.place(element)),
            Value::HashRef(hash) => hash.table_unwatched().iter_mut().for_each(|(_, element)| self.place(element)),
            Value::GlobRef(glob) => {
                let slots = glob.slots();
                self.place(&mut Value::Alias(glob.scalar()));
                let (array, hash) = (slots.array.borrow().clone(), slots.hash.borrow().clone());
                [array.into(), hash.into(), glob.code().into()].iter().for_each(|slot| self.follow(slot));
            }
            Value::CodeRef(code) => {
                let Definition::Compiled { captures, .. } = &*code.definition.borrow() else { return };
                for capture in captures {
                    if let Value::Alias(_) = capture { self.place(&mut capture.clone()) } else { self.follow(capture) }
                }
            }
            _ => {}
        }
    }

    fn place(&mut self, place: &mut Value) {
        let content = place.with_content(Value::clone);
        match (self.survivors.age_of(&content), &content) {
            (Some(age), _) => self.found.push((age, place.promote())),
            (None, Value::Glob(glob)) => self.follow(&Value::GlobRef(glob.clone())),
            (None, content) => self.follow(content),
        }
    }

    fn follow(&mut self, reference: &Value) {
        // A value with one owner cannot be reached twice, which keeps most of the heap out of the set.
        if reference.referent().is_some_and(|header| header.count() == 1 || self.seen.insert(header.address())) {
            self.pending.push(reference.clone());
        }
    }
}
