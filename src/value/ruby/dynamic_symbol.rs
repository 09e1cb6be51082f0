//! Dynamic symbols: those that a program makes from strings. They are counted, and freed with their last reference.
//!
//! Invariant: a name has one representation as a value, so symbols are compared by address. A name that is made
//! [static](Symbol) while a dynamic symbol has it stays dynamic as a value for good.

use std::cell::{OnceCell, RefCell};

use hashbrown::HashTable;

use super::symbol::{Spelling, table};
use super::{Encoded, Encoding, Symbol};
use crate::value::heap::{Body, WeakHandle};
use crate::value::{Handle, Value};

pub type DynamicSymbol = Handle<DynamicSymbolBody>;

pub struct DynamicSymbolBody {
    name: Box<str>,
    foreign: Option<Encoding>,
    pub hash: u64,
    /// Set once it has named a method or a variable.
    interned: OnceCell<Symbol>,
}

impl Body for DynamicSymbolBody {}

thread_local!(static LIVE: RefCell<HashTable<(u64, WeakHandle<DynamicSymbolBody>)>> = RefCell::default());

impl DynamicSymbolBody {
    pub fn spelling(&self) -> Spelling<'_> {
        Spelling { name: &self.name, foreign: self.foreign }
    }

    /// The static symbol of the same name, which is never freed.
    pub fn intern(&self) -> Symbol {
        *self.interned.get_or_init(|| Symbol::of_spelling(self.spelling()))
    }
}

impl Drop for DynamicSymbolBody {
    fn drop(&mut self) {
        table().forget_dynamic(self.hash);
        // When the thread is ending, the table may have gone already.
        _ = LIVE.try_with(|live| {
            let is_this = |(hash, symbol): &(u64, WeakHandle<Self>)| *hash == self.hash && symbol.upgrade().is_none();
            _ = live.borrow_mut().find_entry(self.hash, is_this).map(|entry| entry.remove());
        });
    }
}

impl Value {
    /// The symbol for a string, unless that is broken. It is dynamic unless the name is static already.
    pub fn symbol_for(text: &Encoded) -> Option<Value> {
        Spelling::with(text, |spelling| {
            let mut table = table();
            match table.find(spelling) {
                Some(symbol) if !symbol.is_dynamic() => Value::Symbol(symbol),
                _ => find_or_create(spelling, &mut table),
            }
        })
    }

    #[cold]
    pub(super) fn dynamic_form_of(symbol: Symbol) -> Value {
        find_or_create(symbol.spelling(), &mut table())
    }

    /// The name of a symbol of either kind.
    #[inline]
    pub fn spelling(&self) -> Option<Spelling<'_>> {
        match self {
            Value::Symbol(symbol) => Some(symbol.spelling()),
            Value::DynamicSymbol(symbol) => Some(symbol.spelling()),
            _ => None,
        }
    }

    #[inline]
    pub fn symbol_name(&self) -> Option<&str> {
        self.spelling().map(|spelling| spelling.name)
    }

    pub fn all_symbols() -> Vec<Value> {
        let mut all: Vec<_> = LIVE.with_borrow(|live| live.iter().filter_map(|(_, symbol)| symbol.upgrade()).collect());
        all.retain(|symbol| table().find(symbol.spelling()).is_none());
        let statics: Vec<_> = table().statics().collect();
        statics.into_iter().map(Value::from).chain(all.into_iter().map(Value::DynamicSymbol)).collect()
    }
}

fn find_or_create(spelling: Spelling, table: &mut super::symbol::SymbolTable) -> Value {
    let hash = table.hash_of(spelling);
    Value::DynamicSymbol(LIVE.with_borrow_mut(|live| {
        let mut candidates = live.iter_hash(hash).filter_map(|(_, symbol)| symbol.upgrade());
        candidates.find(|symbol| symbol.spelling() == spelling).unwrap_or_else(|| {
            let (name, foreign) = (spelling.name.into(), spelling.foreign);
            let symbol = Handle::new(DynamicSymbolBody { name, foreign, hash, interned: OnceCell::new() });
            table.note_dynamic(hash);
            live.insert_unique(hash, (hash, symbol.downgrade()), |(hash, _)| *hash);
            symbol
        })
    }))
}
