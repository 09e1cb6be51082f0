//! Stable sorts: one by keys, and a merge sort whose comparator may fail, and may be inconsistent.
//!
//! The standard library's sorts allow neither: they cannot stop early, and may panic on a bad order.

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

/// Sorts indexes by their keys, and passes each run with equal keys to `break_ties`. Either function may give up.
pub fn by_key<K: Ord>(
    order: &mut [u32],
    is_descending: bool,
    key: impl Fn(u32) -> Option<K>,
    break_ties: impl Fn(&mut [u32]) -> Option<()>,
) -> Option<()> {
    let mut keyed = Vec::with_capacity(order.len());
    for index in order.iter() {
        keyed.push((key(*index)?, *index));
    }
    // Reversing the list before and after the sort keeps equal keys in their original order.
    if is_descending {
        keyed.reverse();
    }
    keyed.sort_by(|left, right| left.0.cmp(&right.0));
    if is_descending {
        keyed.reverse();
    }
    order.iter_mut().zip(&keyed).for_each(|(place, (_, index))| *place = *index);
    let mut rest = order;
    keyed.chunk_by(|left, right| left.0 == right.0).try_for_each(|run| {
        let tied = rest.split_off_mut(..run.len())?;
        if tied.len() > 1 { break_ties(tied) } else { Some(()) }
    })
}
