//! Counting, grouping and choosing elements. A method with `keys` gets what a block has given for each element.

use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Outcome, Ruby, methods};
use crate::value::ruby::Map;
use crate::value::{Array, Value};

methods! { GROUPING = |ruby, array: &Array, call|
    "__tally" () => {
        let counts = Map::default();
        for item in array.items() {
            let count = if let Some(Value::Int(count)) = ruby.lookup(&counts, &item)? { count } else { 0 };
            ruby.insert(&counts, &item, Value::Int(count + 1))?;
        }
        counts
    };
    "__group" (keys: Array) => {
        let groups = Map::default();
        for (item, key) in array.items().zip(keys.items()) {
            match ruby.lookup(&groups, &key)? {
                Some(Value::ArrayRef(group)) => group.elements_mut().push(item),
                _ => ruby.insert(&groups, &key, Array::holding(vec![item]).into())?,
            }
        }
        groups
    };
    // The first element whose key is on the side of all others that `sign` says.
    "__extreme" (keys: Array, sign: i64) => {
        let (mut best, mut best_key) = (0, keys.item(0).unwrap_or_default());
        for (key, index) in keys.items().zip(0..).skip(1) {
            if ruby.order(&key, &best_key)? as i64 == sign {
                (best, best_key) = (index, key);
            }
        }
        array.item(best)
    };
    "__combinations" (count: i64) => Choice { array, is_ordered: false, repeats: false }.yield_each(ruby, count, call)?;
    "__permutations" (count: i64) => Choice { array, is_ordered: true, repeats: false }.yield_each(ruby, count, call)?;
    "__repeated_combinations" (count: i64) => {
        Choice { array, is_ordered: false, repeats: true }.yield_each(ruby, count, call)?
    };
    "__repeated_permutations" (count: i64) => {
        Choice { array, is_ordered: true, repeats: true }.yield_each(ruby, count, call)?
    };
}

/// A way of choosing elements.
struct Choice<'a> {
    array: &'a Array,
    is_ordered: bool,
    repeats: bool,
}

impl Choice<'_> {
    /// Walks the tree of choices depth first. `chosen` holds indexes, and `next` is the one to try after them.
    fn yield_each(&self, ruby: &mut Ruby, count: i64, call: &Call) -> Flow<Value> {
        let Ok(count) = usize::try_from(count) else { return Ok(call.receiver.clone()) };
        let items = self.array.to_vec();
        let (mut chosen, mut next, mut is_used) = (Vec::<usize>::new(), 0, vec![false; items.len()]);
        ruby.check_size(count * usize::from(self.repeats), size_of::<Value>())?;
        loop {
            if chosen.len() == count {
                let choice: Vec<&Value> = chosen.iter().map(|index| &items[*index]).collect();
                ruby.yield_to(call.block, &[choice.into_value()])?;
            }
            let lacking = count - chosen.len();
            let available = items.len().saturating_sub(if self.is_ordered { chosen.len() } else { next });
            let can_go_on = lacking > 0 && (self.repeats || lacking <= available);
            let candidate = (next..items.len()).find(|index| self.repeats || !is_used[*index]);
            if can_go_on && let Some(index) = candidate {
                chosen.push(index);
                is_used[index] = true;
                next = if self.is_ordered { 0 } else { index + usize::from(!self.repeats) };
            } else {
                let Some(index) = chosen.pop() else { return Ok(call.receiver.clone()) };
                is_used[index] = false;
                next = index + 1;
            }
        }
    }
}
