//! Static symbols: the names in source and of methods and variables, stored once in the process and compared by address.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::{Encoded, Encoding};
use crate::value::table::Key;

#[derive(Clone, Copy)]
pub struct Symbol(&'static Entry);

struct Entry {
    spelling: Spelling<'static>,
    /// As a value it is a [dynamic symbol](super::dynamic_symbol), since one had the name first.
    is_dynamic: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spelling<'a> {
    pub name: &'a str,
    /// Set for a symbol that is not UTF-8. Each character of its name then stands for one byte.
    pub(super) foreign: Option<Encoding>,
}

impl Spelling<'_> {
    /// Gives nothing if the string is broken.
    pub(super) fn with<R>(text: &Encoded, read: impl FnOnce(Spelling) -> R) -> Option<R> {
        if text.is_ascii() || text.encoding() == Encoding::UTF_8 {
            return str::from_utf8(text.bytes()).ok().map(|name| read(Spelling { name, foreign: None }));
        }
        let name: String = text.bytes().iter().copied().map(char::from).collect();
        text.is_valid().then(|| read(Spelling { name: &name, foreign: Some(text.encoding()) }))
    }

    #[inline]
    pub fn encoded(self) -> Encoded {
        match self.foreign {
            None => Encoded::of_name(self.name),
            Some(encoding) => Encoded::new(self.name.chars().map(|byte| byte as u8).collect::<Vec<_>>(), encoding),
        }
    }
}

pub(super) struct SymbolTable {
    hasher: DefaultHashBuilder,
    statics: HashTable<Symbol>,
    /// How many dynamic symbols of any thread have each hash.
    dynamic_counts: HashMap<u64, u32>,
}

pub(super) fn table() -> MutexGuard<'static, SymbolTable> {
    static TABLE: LazyLock<Mutex<SymbolTable>> = LazyLock::new(|| {
        let (hasher, dynamic_counts) = Default::default();
        Mutex::new(SymbolTable { hasher, statics: HashTable::with_capacity(1700), dynamic_counts })
    });
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl SymbolTable {
    pub fn hash_of(&self, spelling: Spelling) -> u64 {
        self.hasher.hash_one(spelling)
    }

    pub fn find(&self, spelling: Spelling) -> Option<Symbol> {
        self.statics.find(self.hash_of(spelling), |symbol| symbol.spelling() == spelling).copied()
    }

    pub fn statics(&self) -> impl Iterator<Item = Symbol> {
        self.statics.iter().copied()
    }

    pub fn note_dynamic(&mut self, hash: u64) {
        *self.dynamic_counts.entry(hash).or_default() += 1;
    }

    pub fn forget_dynamic(&mut self, hash: u64) {
        self.dynamic_counts.entry(hash).and_replace_entry_with(|_, count| (count > 1).then(|| count - 1));
    }

    fn intern(&mut self, spelling: Spelling, keep: impl FnOnce() -> &'static str) -> Symbol {
        self.find(spelling).unwrap_or_else(|| {
            let (hash, spelling) = (self.hash_of(spelling), Spelling { name: keep(), foreign: spelling.foreign });
            let is_dynamic = self.dynamic_counts.contains_key(&hash);
            let symbol = Symbol(Box::leak(Box::new(Entry { spelling, is_dynamic })));
            self.statics.insert_unique(hash, symbol, |symbol| self.hasher.hash_one(symbol.spelling()));
            symbol
        })
    }
}

/// The symbol for a literal name, looked up only once.
macro_rules! sym {
    ($name:literal) => {{
        static SYMBOL: std::sync::OnceLock<$crate::value::ruby::Symbol> = std::sync::OnceLock::new();
        *SYMBOL.get_or_init(|| $crate::value::ruby::Symbol::of_static($name))
    }};
}
pub(crate) use sym;

static OWN_CLASS: Entry = Entry { spelling: Spelling { name: "@__class", foreign: None }, is_dynamic: false };

impl Symbol {
    /// The variable in which an object holds its class. It is not in the table, so no name leads to it.
    pub const OWN_CLASS: Symbol = Symbol(&OWN_CLASS);

    pub fn new(name: &str) -> Symbol {
        // Most names are literals of the library's, so one that was at this address before needs no lock and no hashing.
        thread_local!(static RECENT: [Cell<Option<Symbol>>; 256] = const { [const { Cell::new(None) }; 256] });
        RECENT.with(|recent| {
            let place = &recent[super::MapKey::mix(name.as_ptr().addr() as u64) as usize % recent.len()];
            let known = place.get().filter(|symbol| symbol.name() == name);
            let symbol = known.unwrap_or_else(|| Symbol::of_spelling(Spelling { name, foreign: None }));
            place.set(Some(symbol));
            symbol
        })
    }

    /// As [`new`](Self::new), without copying the name.
    pub fn of_static(name: &'static str) -> Symbol {
        table().intern(Spelling { name, foreign: None }, || name)
    }

    pub(super) fn of_spelling(spelling: Spelling) -> Symbol {
        table().intern(spelling, || spelling.name.to_owned().leak())
    }

    /// The symbol with this name, unless none has been made. Nothing can be called by a name that has no symbol.
    pub fn existing(name: &str) -> Option<Symbol> {
        table().find(Spelling { name, foreign: None })
    }

    /// The symbol for a string, unless that is broken.
    pub fn of(text: &Encoded) -> Option<Symbol> {
        Spelling::with(text, Symbol::of_spelling)
    }

    #[inline(always)]
    pub fn spelling(self) -> Spelling<'static> {
        self.0.spelling
    }

    #[inline(always)]
    pub(super) fn is_dynamic(self) -> bool {
        self.0.is_dynamic
    }

    #[inline]
    pub fn encoded(self) -> Encoded {
        self.spelling().encoded()
    }

    #[inline(always)]
    pub fn name(self) -> &'static str {
        self.0.spelling.name
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }
}

impl PartialEq for Symbol {
    #[inline(always)]
    fn eq(&self, other: &Symbol) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Symbol {}

impl Hash for Symbol {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.address());
    }
}

impl Key for Symbol {
    #[inline]
    fn hash_code(&self) -> u32 {
        super::MapKey::mix(self.address() as u64)
    }

    #[inline]
    fn is(&self, other: &Symbol) -> bool {
        self == other
    }
}

impl std::fmt::Display for Symbol {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.name())
    }
}
