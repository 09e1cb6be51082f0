//! What happens at the end of a scope: `local`s are undone, deferred blocks run, and variables are cleared.
//!
//! Each piece of saved work is filed under the [`ScopeKey`] of the region that it belongs to. Entering a
//! region therefore records nothing, and leaving one undoes whatever is filed at or above its key.

use std::rc::Rc;

use super::Machine;
use crate::optree::Region;
use crate::optree::regions::State;
use crate::runtime::perl::{arrays, destruction, hashes, scalars};
use crate::runtime::{Flow, Host, ScopeKey, Want};
use crate::value::{Array, Code, Glob, GlobSlots, Hash, Marks, Scalar, Value, released};

/// Something to put back, or to do, when a scope ends.
pub enum Save {
    Scalar(Rc<GlobSlots>, Scalar),
    /// A variable that keeps its magic, and gets its old value assigned again.
    Value(Scalar, Value),
    Array(Rc<GlobSlots>, Option<Array>),
    Hash(Rc<GlobSlots>, Option<Hash>),
    Glob(Glob, Rc<GlobSlots>),
    /// The element as it was stored, if it existed.
    ArrayElement(Array, i64, Option<Value>),
    HashElement(Hash, Value, Option<Value>),
    /// The `@_` that a frame's own hides.
    Arguments(Option<Array>),
    Defer(Code),
}

impl Machine {
    /// The key of the running frame as a whole.
    #[inline(always)]
    pub fn frame_scope(&self) -> ScopeKey {
        (self.frames.len() as u64) << 32
    }

    /// The key of a region as a whole. One more than that is the key of a single pass through it.
    #[inline(always)]
    pub fn region_scope(&self, region: Option<&Region>) -> ScopeKey {
        self.frame_scope() | region.map_or(0, |region| 2 * u64::from(region.layout.depth.get()))
    }

    /// Files work for the end of the scope that the current op is in.
    #[inline(always)]
    pub fn save(&mut self, save: Save) {
        self.save_under(self.scope(), save);
    }

    #[inline(always)]
    pub fn save_under(&mut self, scope: ScopeKey, save: Save) {
        let is_out_of_order = self.has_saves(scope + 1);
        self.saves.reserve(1);
        super::push_in_room(&mut self.saves, (scope, save));
        if is_out_of_order {
            self.file_last_save();
        }
    }

    #[cold]
    fn file_last_save(&mut self) {
        let Some(((scope, _), earlier)) = self.saves.split_last() else { return };
        let position = earlier.iter().rposition(|(key, _)| key <= scope).map_or(0, |index| index + 1);
        self.saves[position..].rotate_right(1);
    }

    /// Whether [`restore_scalars`](Self::restore_scalars) would do all the work that is filed at or above `scope`.
    #[inline(always)]
    pub fn saves_only_scalars(&self, scope: ScopeKey) -> bool {
        let mut filed = self.saves.iter().rev().take_while(|(key, _)| *key >= scope);
        filed.all(|(_, save)| matches!(save, Save::Scalar(..)) && self.keeping_scope != Some(scope))
    }

    /// Does the latest work that is filed at or above `scope`, as long as that only puts back a cell and so runs no code.
    #[inline(always)]
    pub fn restore_scalars(&mut self, scope: ScopeKey) {
        while let Some((_, Save::Scalar(slots, cell))) =
            self.saves.pop_if(|(key, save)| *key >= scope && matches!(save, Save::Scalar(..)))
        {
            drop(slots.scalar.replace(cell));
        }
    }

    /// For native code to find its way in.
    #[cfg(feature = "jit")]
    pub fn save_storage(&self) -> &Vec<(ScopeKey, Save)> {
        &self.saves
    }

    /// Whether any work is filed at or above `scope`.
    #[inline(always)]
    pub fn has_saves(&self, scope: ScopeKey) -> bool {
        self.saves.last().is_some_and(|(key, _)| *key >= scope)
    }

    /// Does the work filed at or above `scope`, latest first. A failure does not stop the rest.
    #[inline]
    pub fn undo_saves(&mut self, scope: ScopeKey) -> Flow<()> {
        if self.has_saves(scope) { self.undo_filed(scope) } else { Ok(()) }
    }

    fn undo_filed(&mut self, scope: ScopeKey) -> Flow<()> {
        if self.keeping_scope == Some(scope) {
            let is_kept = |(key, save): &mut (ScopeKey, Save)| {
                *key >= scope && !matches!(save, Save::Arguments(_) | Save::Defer(_))
            };
            self.kept.extend(self.saves.extract_if(.., is_kept).map(|(_, save)| save));
        }
        self.restore_scalars(scope);
        let mut outcome = Ok(());
        while let Some((_, save)) = self.saves.pop_if(|(key, _)| *key >= scope) {
            outcome = self.undo(save).and(outcome);
        }
        outcome
    }

    #[inline]
    pub fn restore(&mut self, scope: ScopeKey) -> Flow<()> {
        let outcome = self.undo_saves(scope);
        self.matches.leave(scope);
        outcome
    }

    #[inline]
    pub fn undo(&mut self, save: Save) -> Flow<()> {
        match save {
            Save::Scalar(slots, cell) => drop(slots.scalar.replace(cell)),
            Save::Value(cell, value) => scalars::set(self, &cell, value)?,
            Save::Array(slots, array) => {
                if slots.array.replace(array).is_some_and(|local| local.header().has(Marks::WATCHED)) {
                    self.symbols.epoch.advance();
                }
            }
            Save::Hash(slots, hash) => drop(slots.hash.replace(hash)),
            Save::Glob(glob, slots) => {
                let had_code = glob.replace_slots(slots).code.borrow().is_some();
                if had_code || glob.code().is_some() || crate::runtime::perl::globs::affects_lookup(&glob) {
                    self.symbols.note_change(&glob);
                }
            }
            Save::ArrayElement(array, index, old) => self.put_back_element(&array, index, old)?,
            Save::HashElement(hash, key, None) => drop(hashes::delete(self, &hash, &key)?),
            Save::HashElement(hash, Value::Str(key), Some(old)) if !hash.header().has(Marks::MAGIC) => {
                hash.table_mut().insert(&key, old)
            }
            Save::HashElement(hash, key, Some(old)) => {
                let old = scalars::fetch(self, &old)?;
                hashes::store(self, &hash, &key, old)?;
            }
            Save::Arguments(hidden) => drop(self.globals.topic.slots().array.replace(hidden)),
            Save::Defer(block) => drop(self.call(&block, &[], Want::Void)?),
        }
        Ok(())
    }

    fn put_back_element(&mut self, array: &Array, index: i64, old: Option<Value>) -> Flow<()> {
        let Some(old) = old else { return arrays::delete(self, array, index).map(drop) };
        if array.header().has(Marks::MAGIC) {
            let old = scalars::fetch(self, &old)?;
            return arrays::store(self, array, index, old);
        }
        arrays::place(self, array, index)?;
        array.elements_mut()[index as usize] = old;
        Ok(())
    }

    /// Clears variables, the last declared first.
    #[inline(always)]
    pub fn clear_slots(&mut self, slots: impl DoubleEndedIterator<Item = u32>) {
        slots.rev().for_each(|slot| self.stack.local_mut(slot).overwrite(Value::Undef));
    }

    /// Destroys what the running frame has released so far. This is the end of a statement.
    #[inline(always)]
    pub fn destroy_released(&mut self) -> Flow<()> {
        let floor = self.frame().release_floor as usize;
        destruction::drain(self, floor)
    }

    /// Notes the heights to return to, and sets the enclosing statement's temporaries aside.
    #[inline]
    pub fn open_region(&mut self, region: &Region) {
        if region.state_slots().is_empty() {
            return;
        }
        self.set_checkpoint(region);
        let floor = self.frame().release_floor as usize;
        if released::length() > floor {
            *self.stack.local_mut(region.state(State::Temporaries)) =
                Array::holding(released::take_above(floor)).into();
        }
    }

    #[inline(always)]
    pub fn set_checkpoint(&mut self, region: &Region) {
        let heights = (self.marks.len() << 32 | self.stack.height()) as i64;
        self.stack.local_mut(region.state(State::Checkpoint)).overwrite_plain(Value::Int(heights));
    }

    /// The heights of the stack and of the marks when `region` was opened, if it noted them.
    #[inline]
    pub fn checkpoint(&self, region: &Region) -> Option<(usize, usize)> {
        let slot = region.state_slots().next()?;
        let Value::Int(heights) = *self.stack.local(slot) else { return None };
        Some((heights as u32 as usize, heights as usize >> 32))
    }

    /// Drops whatever has been pushed since `region` was opened.
    pub fn rewind(&mut self, region: Option<&'static Region>) {
        let noted = Region::outward(region).find_map(|region| self.checkpoint(region));
        let (height, marks) = noted.unwrap_or((self.operand_base(), self.frame().marks as usize));
        self.stack.truncate(height);
        self.marks.truncate(marks);
    }

    /// Ends a region that has run to its end.
    pub fn close_region(&mut self, region: &Region) -> Flow<()> {
        let restored = self.restore(self.region_scope(Some(region)));
        self.clear_slots(region.variables.iter().copied());
        if let Some(iteration) = &region.iteration {
            self.clear_slots(iteration.variables.iter().copied());
        }
        let destroyed = self.destroy_released();
        self.clear_slots(region.state_slots());
        restored.and(destroyed)
    }

    /// Ends the regions from `innermost` out to, but not including, `kept`, wherever they had got to.
    pub fn abandon_regions(&mut self, innermost: Option<&'static Region>, kept: Option<&'static Region>) -> Flow<()> {
        let is_kept = |region: &Region| kept.is_some_and(|kept| std::ptr::eq(kept, region));
        let mut outcome = Ok(());
        for region in Region::outward(innermost).take_while(|region| !is_kept(region)) {
            outcome = self.close_region(region).and(outcome);
        }
        outcome
    }
}
