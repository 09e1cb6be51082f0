//! Counting, grouping and choosing elements. A method with `keys` gets what a block has given for each element.

use crate::runtime::Flow;
use crate::runtime::ruby::{Outcome, Ruby, methods};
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
    // Yields each choice of `count` elements. An element may come again if `repeats`, and order counts if `is_ordered`.
    "__choose" (count: i64, is_ordered: &Value, repeats: &Value) => {
        let items = array.to_vec();
        let choice = Choice { items, is_ordered: is_ordered.is_truthy(), repeats: repeats.is_truthy() };
        if let Ok(count) = usize::try_from(count) {
            choice.yield_each(ruby, count, call.block)?;
        }
        call.receiver
    };
}

struct Choice {
    items: Vec<Value>,
    is_ordered: bool,
    repeats: bool,
}

impl Choice {
    /// Walks the tree of choices depth first. `chosen` holds indexes, and `next` is the one to try after them.
    fn yield_each(&self, ruby: &mut Ruby, count: usize, block: &Value) -> Flow<()> {
        let (mut chosen, mut next, mut is_used) = (Vec::<usize>::new(), 0, vec![false; self.items.len()]);
        ruby.check_size(count * usize::from(self.repeats), size_of::<Value>())?;
        loop {
            if chosen.len() == count {
                ruby.yield_to(
                    block,
                    &[chosen.iter().map(|index| &self.items[*index]).collect::<Vec<_>>().into_value()],
                )?;
            }
            let lacking = count - chosen.len();
            let available = if self.is_ordered {
                self.items.len() - chosen.len().min(self.items.len())
            } else {
                self.items.len().saturating_sub(next)
            };
            let can_go_on = lacking > 0 && (self.repeats || lacking <= available);
            if let Some(index) =
                (next..self.items.len()).find(|index| self.repeats || !is_used[*index]).filter(|_| can_go_on)
            {
                chosen.push(index);
                (is_used[index], next) = (true, if self.is_ordered { 0 } else { index + usize::from(!self.repeats) });
            } else {
                let Some(index) = chosen.pop() else { return Ok(()) };
                (is_used[index], next) = (false, index + 1);
            }
        }
    }
}
