//! Symbols: names that are stored once in the process, and compared by address.

use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use hashbrown::HashMap;

use crate::value::table::Key;

#[derive(Clone, Copy)]
pub struct Symbol(&'static &'static str);

static SYMBOLS: LazyLock<Mutex<HashMap<&'static str, Symbol>>> =
    LazyLock::new(|| Mutex::new(HashMap::with_capacity(1500)));

/// The symbol for a literal name, looked up only once.
macro_rules! sym {
    ($name:literal) => {{
        static SYMBOL: std::sync::OnceLock<$crate::value::ruby::Symbol> = std::sync::OnceLock::new();
        *SYMBOL.get_or_init(|| $crate::value::ruby::Symbol::new($name))
    }};
}
pub(crate) use sym;

impl Symbol {
    pub fn new(name: &str) -> Symbol {
        let mut symbols = SYMBOLS.lock().unwrap_or_else(PoisonError::into_inner);
        symbols.get(name).copied().unwrap_or_else(|| {
            let symbol = Symbol(Box::leak(Box::new(&*name.to_owned().leak())));
            symbols.insert(symbol.name(), symbol);
            symbol
        })
    }

    #[inline(always)]
    pub fn name(self) -> &'static str {
        self.0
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
