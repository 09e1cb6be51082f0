//! Symbols: names that are stored once in the process, and compared by address.

use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use hashbrown::HashMap;

use super::{Encoded, Encoding};
use crate::value::table::Key;

#[derive(Clone, Copy)]
pub struct Symbol(&'static Spelling);

struct Spelling {
    name: &'static str,
    /// Set for a symbol that is not UTF-8. Each character of its name then stands for one byte.
    foreign: Option<Encoding>,
}

/// Each symbol, by its name and any foreign encoding.
type Symbols = HashMap<(&'static str, Option<Encoding>), Symbol>;

static SYMBOLS: LazyLock<Mutex<Symbols>> = LazyLock::new(|| Mutex::new(HashMap::with_capacity(1700)));

fn find(symbols: &HashMap<(&str, Option<Encoding>), Symbol>, name: &str, foreign: Option<Encoding>) -> Option<Symbol> {
    symbols.get(&(name, foreign)).copied()
}

/// The symbol for a literal name, looked up only once.
macro_rules! sym {
    ($name:literal) => {{
        static SYMBOL: std::sync::OnceLock<$crate::value::ruby::Symbol> = std::sync::OnceLock::new();
        *SYMBOL.get_or_init(|| $crate::value::ruby::Symbol::of_static($name))
    }};
}
pub(crate) use sym;

impl Symbol {
    pub fn new(name: &str) -> Symbol {
        Symbol::intern(name, None, || name.to_owned().leak())
    }

    /// As [`new`](Self::new), without copying the name.
    pub fn of_static(name: &'static str) -> Symbol {
        Symbol::intern(name, None, || name)
    }

    fn intern(name: &str, foreign: Option<Encoding>, keep: impl FnOnce() -> &'static str) -> Symbol {
        let mut symbols = SYMBOLS.lock().unwrap_or_else(PoisonError::into_inner);
        find(&symbols, name, foreign).unwrap_or_else(|| {
            let symbol = Symbol(Box::leak(Box::new(Spelling { name: keep(), foreign })));
            symbols.insert((symbol.name(), foreign), symbol);
            symbol
        })
    }

    /// The symbol with this name, unless none has been made. Nothing can be called by a name that has no symbol.
    pub fn existing(name: &str) -> Option<Symbol> {
        find(&SYMBOLS.lock().unwrap_or_else(PoisonError::into_inner), name, None)
    }

    pub fn all() -> Vec<Symbol> {
        SYMBOLS.lock().unwrap_or_else(PoisonError::into_inner).values().copied().collect()
    }

    /// The symbol for a string, unless that is broken.
    pub fn of(text: &Encoded) -> Option<Symbol> {
        if text.is_ascii() || text.encoding() == Encoding::UTF_8 {
            return str::from_utf8(text.bytes()).ok().map(Symbol::new);
        }
        let name: String = text.bytes().iter().copied().map(char::from).collect();
        text.is_valid().then(|| Symbol::intern(&name, Some(text.encoding()), || name.clone().leak()))
    }

    #[inline]
    pub fn encoded(self) -> Encoded {
        match self.0.foreign {
            None => Encoded::of_name(self.name()),
            Some(encoding) => Encoded::new(self.name().chars().map(|byte| byte as u8).collect::<Vec<_>>(), encoding),
        }
    }

    #[inline(always)]
    pub fn name(self) -> &'static str {
        self.0.name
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
