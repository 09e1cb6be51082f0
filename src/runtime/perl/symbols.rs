//! The symbol table: stashes within stashes, with a glob for each name.
//!
//! The stashes are ordinary hashes that programs can read and change, so they are the only record of what
//! exists. The map from package names here is a cache, dropped whenever a stash changes.

use hashbrown::HashMap;
use memchr::memmem;
use std::cell::Cell;

use super::specials;
use crate::runtime::Native;
use crate::value::{Class, Code, Definition, Epoch, Erased, Glob, Hash, Label, Marks, Package, Str, Value};

const REMEMBERED_NAMES: usize = 200;

pub struct Symbols {
    pub main: Class,
    pub epoch: Epoch,
    /// Stashes point back at their packages weakly; this keeps the packages alive.
    packages: Vec<Class>,
    by_name: HashMap<Str, Class>,
    universal_name: Str,
    /// A cache of qualified names, each split into its package and the rest.
    qualified: HashMap<Str, (Class, Str)>,
    /// The epoch in which these two hold.
    named_at: u64,
    /// Every name that has been looked up as a method. Changing a sub with any other name invalidates no cache.
    method_names: hashbrown::HashSet<Str>,
    /// How many changes to subs have left the epoch as it was.
    quiet_changes: Cell<u64>,
}

/// What an `import` has asked the compiler to make visible in the scope being compiled. Each name has its sigil.
#[derive(Default)]
pub struct LexicalImports(pub Vec<(Str, Glob)>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum IfMissing {
    Create,
    GiveUp,
}

impl Symbols {
    pub fn new() -> Symbols {
        let epoch = Epoch::default();
        let main = Package::new("main".into(), Hash::default(), &epoch);
        let mut symbols = Symbols {
            main: main.clone(),
            epoch,
            packages: Vec::new(),
            by_name: HashMap::new(),
            universal_name: "UNIVERSAL".into(),
            qualified: HashMap::new(),
            named_at: 0,
            method_names: Default::default(),
            quiet_changes: Cell::new(0),
        };
        symbols.entry(&main, &"main::".into()).slots().hash.replace(Some(main.stash.clone()));
        symbols
    }

    pub fn packages(&self) -> impl Iterator<Item = &Class> {
        std::iter::once(&self.main).chain(&self.packages)
    }

    /// Empties every package. Subs and the globs that they name hold each other, and would otherwise never be freed.
    pub fn dismantle(&mut self) {
        self.epoch.advance();
        for class in self.packages() {
            drop((class.cache(), class.layout.take()));
            let entries = std::mem::take(&mut *class.stash.table_unwatched());
            for (_, entry) in entries.iter() {
                let Value::Glob(glob) = entry.with_content(Value::clone) else { continue };
                let slots = glob.slots();
                let subs = [slots.code.take(), slots.format.take()];
                subs.iter().flatten().for_each(|code| drop(code.definition.replace(Definition::Declared)));
                drop((slots.scalar.take(), slots.array.take(), slots.hash.take(), slots.io.take()));
            }
        }
    }

    /// A name under which `class` can be found now. Assigning to the glob of a stash gives it others than its own.
    pub fn effective_name(&mut self, class: &Class) -> Option<Str> {
        if self.find_class(&class.name).is_some_and(|found| std::rc::Rc::ptr_eq(&found, class)) {
            return Some(class.name.clone());
        }
        let mut pending = std::collections::VecDeque::from_iter(
            (class.stash.header().count() > 1).then(|| (Str::default(), self.main.stash.clone())),
        );
        let mut seen: hashbrown::HashSet<usize> = [self.main.stash.header().address()].into();
        while let Some((path, stash)) = pending.pop_front() {
            if stash.is(&class.stash) {
                return Some(path.slice(0..path.len() - "::".len()));
            }
            for (key, entry) in stash.table().iter().filter(|(key, _)| key.bytes().ends_with(b"::")) {
                let Value::Glob(glob) = entry.with_content(Value::clone) else { continue };
                let inner = glob.slots().hash.borrow().clone().filter(|inner| seen.insert(inner.header().address()));
                pending.extend(inner.map(|inner| (format!("{path}{key}").into(), inner)));
            }
        }
        None
    }

    pub fn class(&mut self, name: &Str) -> Class {
        self.look_up_class(name, IfMissing::Create).unwrap_or_else(|| self.main.clone())
    }

    pub fn universal(&mut self) -> Class {
        self.class(&self.universal_name.clone())
    }

    pub fn find_class(&mut self, name: &Str) -> Option<Class> {
        self.look_up_class(name, IfMissing::GiveUp)
    }

    fn forget_stale_names(&mut self) {
        if self.named_at != self.epoch.now() {
            self.by_name.clear();
            self.qualified.clear();
            self.named_at = self.epoch.now();
        }
    }

    fn look_up_class(&mut self, name: &Str, missing: IfMissing) -> Option<Class> {
        let class = self.walk_to_class(name, missing)?;
        if missing == IfMissing::Create {
            class.is_anonymous.set(false);
        }
        Some(class)
    }

    fn walk_to_class(&mut self, name: &Str, missing: IfMissing) -> Option<Class> {
        self.forget_stale_names();
        if let Some(class) = self.by_name.get(name) {
            return Some(class.clone());
        }
        let (normal, mut class, mut start) = (normalize(name), self.main.clone(), 0);
        while start < normal.len() {
            let end =
                normal.bytes()[start..].windows(2).position(|pair| pair == b"::").map_or(normal.len(), |at| start + at);
            if end > start {
                // A new package keeps a leading `main::` in its name.
                let spelling = normal.bytes().starts_with(b"main::").then(|| normal.slice(0..end));
                class = self.inner_class(&class, &normal.slice(start..end), spelling, missing)?;
            }
            start = end + 2;
        }
        self.by_name.insert(name.clone(), class.clone());
        Some(class)
    }

    fn inner_class(&mut self, outer: &Class, name: &Str, spelling: Option<Str>, missing: IfMissing) -> Option<Class> {
        let mut key = name.clone();
        key.push_str("::");
        let stash = self.look_up_entry(outer, &key, missing)?.hash();
        if let Some(class) = stash.extras.rare().package.borrow().upgrade() {
            return Some(class);
        }
        let is_top = std::rc::Rc::ptr_eq(outer, &self.main);
        let usual_name = || match outer.name.bytes().strip_prefix(b"main::") {
            _ if is_top => name.clone(),
            Some(_) => format!("{}::{name}", outer.name.slice("main::".len()..outer.name.len())).into(),
            None => format!("{}::{name}", outer.name).into(),
        };
        let class = Package::new(spelling.unwrap_or_else(usual_name), stash, &self.epoch);
        if self.packages.len() == self.packages.capacity() {
            self.free_deleted_packages();
        }
        self.packages.push(class.clone());
        Some(class)
    }

    /// Frees the packages that have been deleted from their parent stash, and that no object or code belongs to.
    fn free_deleted_packages(&mut self) {
        self.forget_stale_names();
        self.packages.retain(|class| {
            // Stale methods would hold their own class.
            drop(class.cache());
            class.stash.header().count() > 1 || std::rc::Rc::strong_count(class) > 1
        });
        self.packages.reserve(self.packages.len());
    }

    /// The glob for `name` in one stash, created if need be.
    pub fn entry(&mut self, class: &Class, name: &Str) -> Glob {
        self.find_entry(class, name).unwrap_or_else(|| self.create_entry(class, name))
    }

    pub fn find_entry(&mut self, class: &Class, name: &Str) -> Option<Glob> {
        let content = class.stash.table().get(name)?.with_content(Value::clone);
        if let Value::Glob(glob) = content {
            return Some(glob);
        }
        // A program may put a reference or a prototype in a stash, as a short way to make a sub.
        let mut label = Label::new(class.name.clone(), name.clone());
        label.prototype = content.is_reference().then(Str::default);
        let code = match content {
            Value::CodeRef(code) => Some(code),
            Value::ScalarRef(cell) => Some(Code::with(label, Definition::Constant(cell.raw()))),
            Value::ArrayRef(list) => Some(Code::with(label, Definition::ConstantList(list))),
            Value::Str(prototype) => {
                Some(Code::with(Label { prototype: Some(prototype), ..label }, Definition::Declared))
            }
            _ => None,
        };
        let glob = self.create_entry(class, name);
        glob.slots().code.replace(code);
        Some(glob)
    }

    fn look_up_entry(&mut self, class: &Class, name: &Str, missing: IfMissing) -> Option<Glob> {
        if missing == IfMissing::Create { Some(self.entry(class, name)) } else { self.find_entry(class, name) }
    }

    fn create_entry(&mut self, class: &Class, name: &Str) -> Glob {
        let glob = Glob::named(class.name.clone(), name.clone());
        glob.names_its_sub.set(!std::rc::Rc::ptr_eq(class, &self.main));
        class.stash.table_unwatched().insert(name, Value::Glob(glob.clone()));
        if *name == *"ISA" {
            let parents = glob.array();
            parents.extras.watch(parents.header(), &self.epoch);
        } else if std::rc::Rc::ptr_eq(class, &self.main) {
            specials::install(&glob);
        }
        glob
    }

    /// As [`glob`](Self::glob), for a name that a program computes, and is likely to compute again.
    pub fn computed_glob(&mut self, name: &Str, package: &Class) -> Glob {
        self.forget_stale_names();
        if let Some((class, leaf)) = self.qualified.get(name).cloned() {
            return self.entry(&class, &leaf);
        }
        let glob = self.glob(name, package);
        glob.note_mention();
        if self.qualified.len() < REMEMBERED_NAMES
            && memmem::find(name.bytes(), b"::").is_some()
            && let Some(place) = self.locate(name, package, IfMissing::GiveUp)
        {
            self.qualified.insert(name.clone(), place);
        }
        glob
    }

    /// The glob for a name as a program writes it in `package`.
    pub fn glob(&mut self, name: &Str, package: &Class) -> Glob {
        let (class, leaf) =
            self.locate(name, package, IfMissing::Create).unwrap_or_else(|| (package.clone(), name.clone()));
        if let Some(inner) = leaf.bytes().strip_suffix(b"::") {
            self.inner_class(&class, &leaf.slice(0..inner.len()), None, IfMissing::Create);
        }
        self.entry(&class, &leaf)
    }

    pub fn find_glob(&mut self, name: &Str, package: &Class) -> Option<Glob> {
        let (class, leaf) = self.locate(name, package, IfMissing::GiveUp)?;
        self.find_entry(&class, &leaf)
    }

    /// The glob for a name that is in `main` unless it is qualified.
    pub fn global(&mut self, name: &str) -> Glob {
        self.glob(&name.into(), &self.main.clone())
    }

    fn locate(&mut self, name: &Str, package: &Class, missing: IfMissing) -> Option<(Class, Str)> {
        match split_name(name) {
            (Some(qualifier), leaf) => Some((self.look_up_class(&qualifier, missing)?, leaf)),
            (None, leaf) if leaf == *"::" => Some((self.main.clone(), "main::".into())),
            (None, leaf) if is_always_global(leaf.bytes()) || leaf.bytes().ends_with(b"::") => {
                Some((self.main.clone(), leaf))
            }
            (None, leaf) => Some((package.clone(), leaf)),
        }
    }

    pub fn set_code(&self, glob: &Glob, code: Option<Code>) {
        glob.slots().code.replace(code);
        self.note_change(glob);
    }

    pub fn note_method_name(&mut self, name: &Str) {
        self.method_names.get_or_insert_with(name, Str::clone);
    }

    /// Whether a change to the stash entry with this name may invalidate a cache.
    pub fn is_significant(&self, name: &Str) -> bool {
        matches!(name.bytes(), b"ISA" | [b'(', ..] | [.., b':', b':']) || self.method_names.contains(name)
    }

    /// Invalidates the caches that may refer to the old content of `glob`.
    pub fn note_change(&self, glob: &Glob) {
        self.note_change_if(glob.shares_slots() || self.is_significant(&glob.name));
    }

    pub fn note_change_if(&self, is_significant: bool) {
        if is_significant { self.epoch.advance() } else { self.quiet_changes.update(|count| count + 1) }
    }

    /// A number that grows whenever any sub or package changes.
    pub fn generation(&self) -> u64 {
        self.epoch.now() + self.quiet_changes.get()
    }

    /// The sub in a glob, declared now if need be, so that a later definition fills it in.
    pub fn declare(&self, glob: &Glob) -> Code {
        glob.code().unwrap_or_else(|| {
            let code = Code::with(Label::new(glob.package.clone(), glob.name.clone()), Definition::Declared);
            self.set_code(glob, Some(code.clone()));
            code
        })
    }

    /// A sub in `glob` that is only declared. One that is defined already may be running, and is replaced.
    pub fn redeclare_sub(&self, glob: &Glob) -> Code {
        glob.slots().code.borrow_mut().take_if(|code| code.is_defined());
        self.declare(glob)
    }

    /// Defines each of `natives` as a sub of `package`.
    pub fn define_natives(&mut self, package: &str, natives: &'static [Native]) {
        let class = self.class(&package.into());
        self.define_natives_in(&class, natives);
    }

    pub fn define_natives_in(&mut self, class: &Class, natives: &'static [Native]) {
        for native in natives {
            let name = Str::from(native.name);
            let glob = self.entry(class, &name);
            let is_this = |code: Code| matches!(&*code.definition.borrow(), Definition::Native(known) if known.get::<Native>().is_some_and(|known| std::ptr::eq(known, native)));
            if glob.code().is_some_and(is_this) {
                continue;
            }
            let code = self.redeclare_sub(&glob);
            code.relabel(|label| label.prototype = native.prototype.map(Str::from));
            code.definition.replace(Definition::Native(Erased::new(native, None)));
        }
    }
}

/// Spells the old package separator `'` as `::`.
fn normalize(name: &Str) -> Str {
    let is_separator = |at: usize| {
        name.bytes()[at] == b'\''
            && name.bytes().get(at + 1).is_some_and(|next| {
                next.is_ascii_alphabetic() || matches!(next, b'_' | 0) || name.is_wide() && !next.is_ascii()
            })
    };
    let mut normal = name.clone();
    if !name.bytes().contains(&b'\'') {
        return normal;
    }
    (0..name.len()).rev().filter(|at| is_separator(*at)).for_each(|at| normal.splice_storage(at..at + 1, b"::"));
    normal
}

/// The package part of a name, if it has one, and the rest. The name of a stash keeps its final `::`.
pub fn split_name(name: &Str) -> (Option<Str>, Str) {
    if !name.bytes().iter().any(|byte| matches!(byte, b':' | b'\'')) {
        return (None, name.clone());
    }
    let name = normalize(name);
    let searched = name.bytes().strip_suffix(b"::").unwrap_or(name.bytes());
    match searched.windows(2).rposition(|pair| pair == b"::") {
        Some(at) => (Some(name.slice(0..at)), name.slice(at + 2..name.len())),
        None => (None, name),
    }
}

/// Whether an unqualified name is in `main`, whatever the current package.
pub fn is_always_global(name: &[u8]) -> bool {
    let is_word = name.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_' || *first >= 0x80);
    !is_word
        || matches!(name, b"_" | b"ENV" | b"INC" | b"ARGV" | b"ARGVOUT" | b"SIG" | b"STDIN" | b"STDOUT" | b"STDERR")
}

/// The package whose symbol table `hash` is.
pub fn class_of_stash(hash: &Hash) -> Option<Class> {
    hash.header().has(Marks::WATCHED).then(|| hash.extras.rare().package.borrow().upgrade()).flatten()
}
