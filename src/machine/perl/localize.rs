//! `local`: giving a package variable or an element a new value until the current scope ends.

use super::Container;
use crate::machine::{Machine, Save};
use crate::runtime::Flow;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{arrays, convert, globs, hashes, magic, scalars, symbols};
use crate::value::{Array, Glob, GlobSlots, Hash, Marks, Scalar, Value};

impl Machine {
    pub fn localize_scalar(&mut self, glob: &Glob) -> Flow<Scalar> {
        let old = &glob.scalar();
        let magic = if glob.is(&self.globals.topic) { None } else { magic::of_scalar(old) };
        let cell = match magic {
            Some(magic) if magic.can_localize() => {
                let old = old.clone();
                let value = scalars::get(self, &old)?;
                let target = magic.restorer(self).unwrap_or(old);
                self.save(Save::Value(target, value));
                glob.scalar()
            }
            Some(_) => old.clone(),
            None => {
                let (slots, cell) = (glob.slots(), Scalar::default());
                let old = slots.scalar.replace(cell.clone());
                self.save(Save::Scalar(slots, old));
                cell
            }
        };
        if let [b'!' | b'\x05' | b'?' | b'|' | b'\x17'] = glob.name.bytes() {
            // These hold only numbers.
            scalars::set(self, &cell, 0.into())?;
        }
        if glob.is(&self.globals.input_separator) || glob.is(&self.globals.warn_switch) {
            cell.header().mark(Marks::WATCHED);
        }
        Ok(cell)
    }

    pub fn localize_array(&mut self, glob: &Glob) -> Array {
        let (slots, array) = (glob.slots(), Array::default());
        if globs::affects_lookup(glob) {
            array.extras.watch(array.header(), &self.symbols.epoch);
            self.symbols.epoch.advance();
        }
        let old = slots.array.replace(Some(array.clone()));
        self.save(Save::Array(slots, old));
        array
    }

    pub fn localize_hash(&mut self, glob: &Glob) -> Hash {
        let (slots, hash) = (glob.slots(), Hash::default());
        let old = slots.hash.replace(Some(hash.clone()));
        self.save(Save::Hash(slots, old));
        if glob.package == *"main" && glob.name == *"SIG" {
            crate::runtime::perl::signals::install(&hash);
        }
        hash
    }

    pub fn localize_glob(&mut self, glob: &Glob, slots: GlobSlots) {
        if glob.code().is_some() || globs::affects_lookup(glob) {
            self.symbols.note_change(glob);
        }
        self.save(Save::Glob(glob.clone(), glob.replace_slots(slots.into())));
        if glob.name == *"ISA" {
            let parents = glob.array();
            parents.extras.watch(parents.header(), &self.symbols.epoch);
        }
    }

    /// Saves an element, and leaves it undefined.
    pub fn localize_element(&mut self, container: &Container, subscript: &Value) -> Flow<()> {
        match container {
            Container::Array(array) => {
                let index = convert::integer(self, subscript)?;
                self.localize_array_element(array, index)
            }
            Container::Hash(hash) => self.localize_hash_element(hash, subscript),
        }
    }

    fn localize_array_element(&mut self, array: &Array, subscript: i64) -> Flow<()> {
        let index = if subscript < 0 { subscript + arrays::length(self, array)? as i64 } else { subscript };
        if index < 0 {
            fail!(self, "Modification of non-creatable array value attempted, subscript {subscript}");
        }
        let old = match arrays::exists(self, array, index)? {
            true if array.header().has(Marks::MAGIC) => Some(arrays::fetch(self, array, index)?),
            true => Some(std::mem::take(&mut array.elements_mut()[index as usize])),
            false => None,
        };
        self.save(Save::ArrayElement(array.clone(), index, old));
        Ok(())
    }

    fn localize_hash_element(&mut self, hash: &Hash, key: &Value) -> Flow<()> {
        if hash.header().has(Marks::MAGIC) {
            let old = hashes::exists(self, hash, key)?.then(|| hashes::fetch(self, hash, key)).transpose()?;
            self.save(Save::HashElement(hash.clone(), key.clone(), old));
            return if crate::runtime::perl::tie::is_tied(&hash.clone().into()) {
                Ok(())
            } else {
                hashes::store(self, hash, key, Value::Undef)
            };
        }
        let key = convert::text(self, key)?;
        let stash_entry = symbols::class_of_stash(hash).and_then(|class| self.symbols.find_entry(&class, &key));
        if let Some(glob) = stash_entry {
            self.localize_glob(&glob, GlobSlots::default());
            return Ok(());
        }
        let existed = hash.table().get(&key).is_some();
        let old = existed.then(|| std::mem::take(hash.table_mut().entry(&key)));
        self.save(Save::HashElement(hash.clone(), key.into(), old));
        Ok(())
    }
}
