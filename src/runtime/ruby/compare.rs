//! Equality, order and hash codes, with core values answered directly.

use std::cmp::Ordering;

use super::{Ruby, arithmetic, raise};
use crate::runtime::{Flow, Unwind};
use crate::value::Value;
use crate::value::ruby::{MapKey, Symbol, sym};
use crate::value::ruby::{Method, MethodBody};

impl Ruby<'_> {
    /// `==`, where an object is taken to equal itself.
    #[inline]
    pub fn are_equal(&mut self, left: &Value, right: &Value) -> Flow<bool> {
        match arithmetic::simply_equal(left, right) {
            Some(answer) if !self.has_redefined_operator.get() => Ok(answer || left.is_same(right)),
            _ => Ok(left.is_same(right) || self.send(left, sym!("=="), std::slice::from_ref(right))?.is_truthy()),
        }
    }

    /// `eql?`
    pub fn are_same_key(&mut self, left: &Value, right: &Value) -> Flow<bool> {
        if MapKey::simple_hash(left).is_some() {
            return Ok(MapKey::simply_equal(left, right));
        }
        if let (Value::ArrayRef(first), Value::ArrayRef(second), None) = (left, right, left.holder()) {
            let (first, second) = (first.elements(), second.elements());
            if first.iter().all(|item| MapKey::simple_hash(item).is_some()) {
                let mut pairs = first.iter().zip(second.iter());
                return Ok(first.len() == second.len() && pairs.all(|(left, right)| MapKey::simply_equal(left, right)));
            }
        }
        Ok(left.is_same(right) || self.send(left, sym!("eql?"), std::slice::from_ref(right))?.is_truthy())
    }

    pub fn hash_code(&mut self, value: &Value) -> Flow<u32> {
        if let Some(hash) = MapKey::simple_hash(value) {
            return Ok(hash);
        }
        if let (Value::ArrayRef(array), None) = (value, value.holder())
            && let Some(hash) =
                array.elements().iter().try_fold(0, |hash, item| Some(Self::combine(hash, MapKey::simple_hash(item)?)))
        {
            return Ok(hash);
        }
        let is_original = |method: &Method| {
            method.owner == self.core.kernel
                && matches!(method.body, MethodBody::Native(_))
                && method.name == sym!("hash")
        };
        if let Some(header) = value.identity()
            && self.class_of(value).find_method(sym!("hash")).is_some_and(is_original)
        {
            return Ok(MapKey::mix(header.address() as u64));
        }
        match self.send(value, sym!("hash"), &[]).and_then(|hash| self.whole_number(&hash))? {
            Value::Big(hash) => Ok(hash.iter_u32_digits().fold(0, Self::combine)),
            hash => self.integer(&hash).map(|hash| (hash ^ hash >> 32) as u32),
        }
    }

    #[inline]
    pub fn combine(hash: u32, item: u32) -> u32 {
        MapKey::mix(u64::from(hash) << 32 | u64::from(item))
    }

    /// `<=>`, which must have an answer.
    #[inline]
    pub fn order(&mut self, left: &Value, right: &Value) -> Flow<Ordering> {
        if !self.has_redefined_operator.get()
            && let Some(order) = arithmetic::simple_order(left, right)
        {
            return Ok(order);
        }
        let answer = self.send(left, sym!("<=>"), std::slice::from_ref(right))?;
        self.read_order(&answer, left, right)
    }

    /// The order of two objects, found by asking the second, unless it is the one that is asking.
    pub fn inverse_order(&mut self, left: &Value, right: &Value) -> Flow<Option<Ordering>> {
        let ask = |ruby: &mut Ruby| ruby.try_send(right, sym!("<=>"), std::slice::from_ref(left));
        match self.unless_recursive(sym!("<=>"), [left, right], ask)?.flatten() {
            None | Some(Value::Undef) => Ok(None),
            Some(answer) => Ok(Some(self.read_order(&answer, left, right)?.reverse())),
        }
    }

    /// What `<=>` or a sorting block meant by `answer`.
    #[inline]
    pub fn read_order(&mut self, answer: &Value, left: &Value, right: &Value) -> Flow<Ordering> {
        Ok(match answer {
            Value::Int(sign) => sign.cmp(&0),
            Value::Undef => return Err(self.failed_comparison(left, right)),
            _ if self.send(answer, sym!(">"), &[0.into()])?.is_truthy() => Ordering::Greater,
            _ if self.send(answer, sym!("<"), &[0.into()])?.is_truthy() => Ordering::Less,
            _ => Ordering::Equal,
        })
    }

    pub fn failed_comparison(&mut self, left: &Value, right: &Value) -> Unwind {
        let is_immediate = right.identity().is_none() && !matches!(right, Value::Big(_));
        let other = if is_immediate { self.inspected(right).unwrap_or_default() } else { self.class_name(right) };
        self.error(super::Error::Argument, format!("comparison of {} with {other} failed", self.class_name(left)))
    }

    /// Runs `walk`, unless the method `name` is already at work on these objects, which then contain themselves.
    pub fn unless_recursive<R>(
        &mut self,
        name: Symbol,
        objects: [&Value; 2],
        mut walk: impl FnMut(&mut Ruby) -> Flow<R>,
    ) -> Flow<Option<R>> {
        let [first, second] = objects.map(|object| object.identity().map_or(0, |header| header.address()));
        if !self.recursion.borrow_mut().insert((name, first, second)) {
            return Ok(None);
        }
        let outcome = self.descend(|ruby| walk(ruby).map(Some));
        self.recursion.borrow_mut().remove(&(name, first, second));
        outcome
    }

    /// The hash of what may contain itself. All that do have the same one, since they may be equal at different depths.
    pub fn hash_of_container(&mut self, container: &Value, combine: impl FnMut(&mut Ruby) -> Flow<u32>) -> Flow<u32> {
        let before = self.hash_cycles.get();
        let hash = self.unless_recursive(sym!("hash"), [container, Value::UNDEF], combine)?;
        self.hash_cycles.update(|count| count + usize::from(hash.is_none()));
        Ok(if self.hash_cycles.get() == before { hash.unwrap_or(0) } else { 0 })
    }

    /// Applies an operator to a number and something else, through the other's `coerce`.
    pub fn coerce(&mut self, left: &Value, name: &str, right: &Value) -> Flow<Option<Value>> {
        match self.try_send(right, sym!("coerce"), std::slice::from_ref(left))? {
            None | Some(Value::Undef) => Ok(None),
            Some(Value::ArrayRef(pair)) if pair.elements().count() == 2 => {
                let pair = pair.elements().to_vec();
                self.send(&pair[0], Symbol::new(name), &pair[1..]).map(Some)
            }
            _ => raise!(self, Type, "coerce must return [x, y]"),
        }
    }
}
