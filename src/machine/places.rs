//! Operands as values and as places.
//!
//! A variable is pushed as itself (a `Slot` or an `Alias`), and is read only by the op that consumes it.
//! That is why `$x + $x++` sees the new `$x` on its left, and why a tied variable is fetched when perl would.

use std::mem::ManuallyDrop;

use super::Machine;
use crate::optree::{Flags, Home, OpRef};
use crate::runtime::peek;
use crate::runtime::perl::numify::{self, WholeFloat};
use crate::runtime::perl::{destruction, globs, scalars};
use crate::runtime::{Flow, Referent, Want};
use crate::value::{Array, Hash, Scalar, Value, released};

impl Machine {
    /// What a lexical holds: its value, or an alias if it has been promoted.
    #[inline(always)]
    pub fn variable(&self, home: Home) -> &Value {
        match home {
            Home::Local(slot) => self.stack.local(slot),
            Home::Captured(index) => &self.captures()[index as usize],
        }
    }

    /// The content of something on the stack that may be a variable. It may still be magic, weak or a hole.
    #[inline(always)]
    pub fn through<'a>(&'a self, operand: &'a Value) -> &'a Value {
        peek::content(self, self.stack.variable(operand))
    }

    #[inline]
    pub fn scalar_place(&self, home: Home) -> Value {
        match home {
            Home::Local(slot) => Value::Slot(self.stack.base() + slot as usize),
            Home::Captured(_) => self.variable(home).clone(),
        }
    }

    /// A reference to a lexical array or hash, which is made when it is first used.
    #[inline]
    pub fn container(&mut self, home: Home, kind: Referent) -> Value {
        if let (Home::Local(slot), Value::Undef) = (home, self.variable(home)) {
            *self.stack.local_mut(slot) = kind.create();
        }
        self.variable(home).clone()
    }

    pub fn lexical_array(&mut self, home: Home) -> Array {
        if let Value::ArrayRef(array) = self.container(home, Referent::Array) { array } else { Array::default() }
    }

    pub fn lexical_hash(&mut self, home: Home) -> Hash {
        if let Value::HashRef(hash) = self.container(home, Referent::Hash) { hash } else { Hash::default() }
    }

    /// A lexical in the form in which a closure holds it.
    #[inline]
    pub fn share(&mut self, home: Home, sigil: u8) -> Value {
        match (sigil, home) {
            (b'@', _) => self.container(home, Referent::Array),
            (b'%', _) => self.container(home, Referent::Hash),
            (_, Home::Local(slot)) => Value::Alias(self.stack.local_mut(slot).promote()),
            (_, Home::Captured(_)) => self.variable(home).clone(),
        }
    }

    /// The direct value of an operand.
    #[inline(always)]
    pub fn fetch(&mut self, operand: Value) -> Flow<Value> {
        if operand.is_direct() { Ok(operand) } else { self.fetch_place(&operand) }
    }

    pub fn fetch_place(&mut self, place: &Value) -> Flow<Value> {
        let content = self.through(place).clone();
        if content.is_direct() { Ok(content) } else { scalars::fetch(self, &content) }
    }

    #[inline(always)]
    pub fn pop_value(&mut self) -> Flow<Value> {
        let operand = self.stack.pop();
        self.fetch(operand)
    }

    /// The top two operands, fetched left first.
    #[inline]
    pub fn pop_pair(&mut self) -> Flow<(Value, Value)> {
        let right = self.stack.pop();
        Ok((self.pop_value()?, self.fetch(right)?))
    }

    #[inline]
    pub fn pop_mark(&mut self) -> usize {
        self.marks.pop().unwrap_or(self.stack.height())
    }

    /// Replaces each operand above `height` with its direct value.
    #[inline]
    pub fn fetch_above(&mut self, height: usize) -> Flow<()> {
        if self.stack.settle_above(height) { Ok(()) } else { self.fetch_each_above(height) }
    }

    #[cold]
    fn fetch_each_above(&mut self, height: usize) -> Flow<()> {
        for index in height..self.stack.height() {
            if !self.stack.all()[index].is_direct() {
                let place = std::mem::take(&mut self.stack.all_mut()[index]);
                self.stack.all_mut()[index] = self.fetch_place(&place)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn take_values<C: FromIterator<Value>>(&mut self, height: usize) -> Flow<C> {
        self.fetch_above(height)?;
        Ok(self.stack.take_above(height))
    }

    /// Passes the direct values of the operands above `height` to `function`, which has the stack without them.
    #[inline(always)]
    pub fn with_values<R>(&mut self, height: usize, function: impl FnOnce(&mut Self, &[Value]) -> Flow<R>) -> Flow<R> {
        const FEW: usize = 4;
        self.fetch_above(height)?;
        let count = self.stack.height() - height;
        if count > FEW {
            return self.with_operands(height, function);
        }
        let mut values = ManuallyDrop::new([const { Value::Undef }; FEW]);
        values[..count].iter_mut().rev().for_each(|value| value.overwrite_plain(self.stack.pop()));
        let result = function(self, &values[..count]);
        values[..count].iter_mut().for_each(|value| value.overwrite(Value::Undef));
        result
    }

    /// As [`with_values`](Self::with_values), with each variable as an alias.
    pub fn with_places<R>(&mut self, height: usize, function: impl FnOnce(&mut Self, &[Value]) -> Flow<R>) -> Flow<R> {
        self.promote_above(height);
        self.with_operands(height, function)
    }

    #[inline(never)]
    fn with_operands<R>(&mut self, height: usize, function: impl FnOnce(&mut Self, &[Value]) -> Flow<R>) -> Flow<R> {
        let mut values = std::mem::take(&mut self.spare_list);
        self.stack.move_above(height, &mut values);
        let result = function(self, &values);
        values.drain(..).for_each(Value::discard);
        self.keep_spare(values);
        result
    }

    /// Keeps the storage of an empty list for the next that is needed, unless it is large.
    #[inline(always)]
    pub fn keep_spare(&mut self, list: Vec<Value>) {
        if list.capacity() <= 256 {
            self.spare_list = list;
        }
    }

    /// The operands above `height`, with each variable as an alias that can outlive its frame.
    pub fn take_places<C: FromIterator<Value>>(&mut self, height: usize) -> C {
        self.promote_above(height);
        self.stack.take_above(height)
    }

    pub(super) fn promote_above(&mut self, height: usize) {
        for index in height..self.stack.height() {
            if let Value::Slot(slot) = self.stack.all()[index] {
                self.stack.all_mut()[index] = Value::Alias(self.stack.all_mut()[slot].promote());
            }
        }
    }

    /// The cell of a place. A plain value gets a new one.
    pub fn cell(&mut self, place: Value) -> Scalar {
        match place {
            Value::Slot(index) => self.stack.all_mut()[index].promote(),
            Value::Alias(cell) => cell,
            value => Scalar::holding(value),
        }
    }

    /// The cell of a place that has been promoted already.
    pub fn cell_if_shared(&self, place: &Value) -> Option<Scalar> {
        match if let Value::Slot(index) = place { &self.stack.all()[*index] } else { place } {
            Value::Alias(cell) => Some(cell.clone()),
            _ => None,
        }
    }

    /// Assigns a direct value to a place. What the place alone held is destroyed at once.
    pub fn store(&mut self, place: &Value, value: Value) -> Flow<()> {
        let floor = released::length();
        match place {
            Value::Slot(index) => match &mut self.stack.all_mut()[*index] {
                Value::Alias(cell) => {
                    let cell = cell.clone();
                    scalars::set(self, &cell, value)?;
                }
                variable => variable.overwrite(value),
            },
            Value::Alias(cell) => scalars::set(self, cell, value)?,
            Value::Glob(glob) => globs::assign(self, glob, &value)?,
            // A temporary: nothing can see what it is given.
            _ => {}
        }
        destruction::drain(self, floor)
    }

    /// Records that a place has been used as a number.
    #[inline]
    pub fn numify(&mut self, place: &Value, floats: WholeFloat) {
        match place {
            Value::Slot(index) => numify::place(&mut self.stack.all_mut()[*index], floats),
            Value::Alias(cell) => cell.update(|content| numify::content_of(content, floats)),
            _ => {}
        }
    }

    /// As [`numify`](Self::numify), for a place that `reader` has read and whose use is still to come.
    #[inline]
    pub fn numify_ahead(&mut self, reader: OpRef, place: &Value) {
        if reader.has(Flags::NUMIFIED) && numify::is_numeral(self.through(place)) {
            self.numify(place, WholeFloat::Stays);
        }
    }

    /// The value of a place, after making it a new reference if it was undefined.
    pub fn vivify(&mut self, place: &Value, kind: Referent) -> Flow<Value> {
        let value = self.fetch_place(place)?;
        if value.is_defined() || place.is_direct() {
            return Ok(value);
        }
        self.store(place, kind.create())?;
        self.fetch_place(place)
    }

    /// Delivers the one result of `op` to wherever it is wanted.
    #[inline]
    pub fn give(&mut self, op: OpRef, result: impl Into<Value>) -> Flow<()> {
        if op.has(Flags::TARGET) {
            return self.give_to_target(op, result.into());
        }
        self.push_if_wanted(op, result.into());
        Ok(())
    }

    fn give_to_target(&mut self, op: OpRef, result: Value) -> Flow<()> {
        let place = self.operand_place(&op.folded().target);
        self.store(&place, result)?;
        self.push_if_wanted(op, place);
        Ok(())
    }

    #[inline(always)]
    pub fn push_if_wanted(&mut self, op: OpRef, result: Value) {
        if op.want() == Want::Void { result.discard() } else { self.stack.push(result) }
    }

    /// Delivers a list. In scalar context that is its last value.
    pub fn give_list(&mut self, op: OpRef, results: impl IntoIterator<Item = Value>) -> Flow<()> {
        let height = self.stack.height();
        self.stack.extend(results);
        self.shape_result(height, self.want(op));
        Ok(())
    }
}
