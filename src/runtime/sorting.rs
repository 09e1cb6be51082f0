//! Stable sorts: one by keys, and a merge sort whose comparator may fail, and may be inconsistent.
//!
//! The standard library's sorts allow neither: they cannot stop early, and may panic on a bad order.

use std::ops::Range;

use super::Flow;

/// The order of `count` items, as their indexes. `is_after(a, b)` says whether item `a` must follow item `b`.
pub fn order(count: usize, mut is_after: impl FnMut(usize, usize) -> Flow<bool>) -> Flow<Vec<usize>> {
    let mut indexes: Vec<usize> = (0..count).collect();
    sort(&mut indexes, &mut Vec::with_capacity(count / 2), &mut is_after)?;
    Ok(indexes)
}

fn sort(run: &mut [usize], spare: &mut Vec<usize>, is_after: &mut impl FnMut(usize, usize) -> Flow<bool>) -> Flow<()> {
    if run.len() < 2 {
        return Ok(());
    }
    let middle = run.len() / 2;
    sort(&mut run[..middle], spare, is_after)?;
    sort(&mut run[middle..], spare, is_after)?;
    // Sorted input is common, and one comparison spots it. Short runs gain nothing from the test.
    if run.len() > 16 && !is_after(run[middle - 1], run[middle])? {
        return Ok(());
    }
    spare.clear();
    spare.extend_from_slice(&run[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle && right < run.len() {
        let takes_right = is_after(spare[left], run[right])?;
        run[left + right - middle] = if takes_right { run[right] } else { spare[left] };
        right += usize::from(takes_right);
        left += usize::from(!takes_right);
    }
    run[left + right - middle..right].copy_from_slice(&spare[left..]);
    Ok(())
}

/// An order of items that is found one key at a time.
pub struct Ranking {
    /// The indexes of the items.
    pub order: Vec<u32>,
    /// The runs in that order whose keys have been equal so far. Each is in the items' original order.
    ties: Vec<Range<usize>>,
}

impl Ranking {
    pub fn of(count: u32) -> Ranking {
        Ranking { order: (0..count).collect(), ties: Vec::from_iter((count > 1).then_some(0..count as usize)) }
    }

    /// Sorts each run of ties by one more key, unless `key` gives up.
    pub fn refine<K: Ord + Default>(&mut self, is_descending: bool, key: impl Fn(u32) -> Option<K>) -> Option<()> {
        let mut keyed = self.keys_of_ties(key)?;
        let mut rest = keyed.as_mut_slice();
        for tie in std::mem::take(&mut self.ties) {
            let run = rest.split_off_mut(..tie.len())?;
            sort_run(run, is_descending);
            self.order[tie.clone()].iter_mut().zip(&*run).for_each(|(place, (_, index))| *place = *index);
            let mut start = tie.start;
            for equal in run.chunk_by(|left, right| left.0 == right.0) {
                self.ties.extend((equal.len() > 1).then_some(start..start + equal.len()));
                start += equal.len();
            }
        }
        Some(())
    }

    /// The key and the index of each tied item, run by run. The keys are found in the items' original order, which is
    /// usually their order in memory.
    fn keys_of_ties<K: Default>(&self, key: impl Fn(u32) -> Option<K>) -> Option<Vec<(K, u32)>> {
        let mut keyed = Vec::with_capacity(self.ties.iter().map(Range::len).sum());
        let tied = self.ties.iter().flat_map(|tie| &self.order[tie.clone()]).copied();
        if self.ties.len() <= 1 {
            for index in tied {
                keyed.push((key(index)?, index));
            }
            return Some(keyed);
        }
        let mut places = vec![None; self.order.len()];
        for (place, index) in (0u32..).zip(tied) {
            places[index as usize] = Some(place);
            keyed.push((K::default(), index));
        }
        for (index, place) in (0..).zip(places).filter_map(|(index, place)| Some((index, place?))) {
            keyed[place as usize].0 = key(index)?;
        }
        Some(keyed)
    }
}

fn sort_run<K: Ord>(run: &mut [(K, u32)], is_descending: bool) {
    // Reversing the list before and after the sort keeps equal keys in their original order.
    if is_descending {
        run.reverse();
    }
    run.sort_by(|left, right| left.0.cmp(&right.0));
    if is_descending {
        run.reverse();
    }
}
