//! From the hash of a key to the position of its entry: [`Tags`] for a small table, and an [`Index`] for a large one.
//!
//! A slot of an index holds the hash beside the position. A search therefore touches one line of memory and then only
//! the entry that it wants, and growing touches no entry. With `hashbrown` a program of two million keys took a third
//! longer.
//!
//! Invariant: the number of slots is zero or a power of two, a third of them are vacant, and no vacant slot lies
//! between a slot and its home. One more follows them, for [`Index::first_live`], since a field for that would make every
//! small hash larger.

/// One byte of the hash of each key, by position. A search compares them all at once, and reads only the keys that match.
#[derive(Clone, Copy)]
pub struct Tags(u64);

impl Tags {
    pub const NONE: Tags = Tags(0);
    pub const MOST: usize = size_of::<u64>();

    /// Its top bit is set, so it differs from a vacant position.
    #[inline(always)]
    fn tag(hash: u32) -> u64 {
        u64::from(hash.wrapping_mul(GOLDEN_RATIO) >> 24 | 0x80)
    }

    /// The position must be vacant.
    #[inline(always)]
    pub fn insert(&mut self, hash: u32, position: usize) {
        self.0 |= Tags::tag(hash) << (8 * position);
    }

    /// The positions of the keys that may have this hash, in order.
    #[inline(always)]
    pub fn positions(self, hash: u32) -> impl Iterator<Item = usize> {
        const ONES: u64 = u64::MAX / 0xFF;
        let differences = self.0 ^ (Tags::tag(hash) * ONES);
        // Only a zero byte borrows when one is taken from it. The byte above it may be reported as well.
        let mut matches = differences.wrapping_sub(ONES) & !differences & ONES << 7;
        std::iter::from_fn(move || {
            let position = (matches != 0).then(|| matches.trailing_zeros() as usize / 8);
            matches &= matches.wrapping_sub(1);
            position
        })
    }
}

const GOLDEN_RATIO: u32 = 0x9E37_79B1;

#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    /// One more than the position, so that a vacant slot is all zeros.
    ordinal: u32,
}

#[derive(Clone, Default)]
pub struct Index(Box<[Slot]>);

impl Index {
    #[inline(always)]
    fn slot_count(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    /// A position before which the table has only tombstones.
    pub fn first_live(&self) -> usize {
        self.0.last().map_or(0, |last| last.hash as usize)
    }

    pub fn set_first_live(&mut self, position: usize) {
        if let Some(last) = self.0.last_mut() {
            last.hash = position as u32;
        }
    }

    /// Makes room for `count` positions in all.
    #[inline]
    pub fn reserve(&mut self, count: usize) {
        if 3 * count > 2 * self.slot_count() {
            self.grow(count);
        }
    }

    #[inline(never)]
    fn grow(&mut self, count: usize) {
        let larger = vec![Slot::default(); (3 * count).div_ceil(2).next_power_of_two() + 1].into();
        std::mem::replace(&mut self.0, larger).iter().filter(|slot| slot.ordinal != 0).for_each(|slot| self.put(*slot));
    }

    /// The slot where a search starts. Growing the index keeps these in order, so it writes from front to back.
    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash.wrapping_mul(GOLDEN_RATIO)) * self.0.len().wrapping_sub(1) as u32 as u64) >> 32) as usize
    }

    #[inline(always)]
    fn wrapped(&self, place: usize) -> usize {
        place & self.0.len().wrapping_sub(2)
    }

    /// The places and slots from the home of `hash` up to the first that is vacant.
    #[inline(always)]
    fn run(&self, hash: u32) -> impl Iterator<Item = (usize, Slot)> {
        let mut place = self.home(hash);
        std::iter::from_fn(move || {
            let slot = *self.0.get(place).filter(|slot| slot.ordinal != 0)?;
            let following = self.wrapped(place + 1);
            Some((std::mem::replace(&mut place, following), slot))
        })
    }

    /// The positions of the keys that have this hash.
    #[inline(always)]
    pub fn positions(&self, hash: u32) -> impl Iterator<Item = usize> {
        self.run(hash).filter(move |(_, slot)| slot.hash == hash).map(|(_, slot)| slot.ordinal as usize - 1)
    }

    /// One of those, if it is near its home. How near cannot be predicted, so no branch depends on it.
    #[inline(always)]
    pub fn likely_position(&self, hash: u32) -> Option<usize> {
        let near: &[Slot; 4] = self.0.get(self.home(hash)..)?.first_chunk()?;
        let choose = |chosen, slot: &Slot| std::hint::select_unpredictable(slot.hash == hash, slot.ordinal, chosen);
        (near.iter().fold(0, choose) as usize).checked_sub(1)
    }

    /// Room must have been [reserved](Self::reserve).
    #[inline]
    pub fn insert(&mut self, hash: u32, position: usize) {
        self.put(Slot { hash, ordinal: position as u32 + 1 });
    }

    #[inline(always)]
    fn put(&mut self, slot: Slot) {
        let vacant = self.wrapped(self.home(slot.hash) + self.run(slot.hash).count());
        self.0[vacant] = slot;
    }

    pub fn remove(&mut self, hash: u32, position: usize) {
        let Some((mut gap, _)) = self.run(hash).find(|(_, slot)| slot.ordinal as usize == position + 1) else { return };
        let mut place = self.wrapped(gap + 1);
        // Each later entry of the cluster moves into the gap, unless that would put it before its home slot.
        while let slot @ Slot { ordinal: 1.., .. } = self.0[place] {
            if self.wrapped(place.wrapping_sub(self.home(slot.hash))) >= self.wrapped(place.wrapping_sub(gap)) {
                self.0[std::mem::replace(&mut gap, place)] = slot;
            }
            place = self.wrapped(place + 1);
        }
        self.0[gap] = Slot::default();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn tags_miss_no_key(hashes in prop::collection::vec(0..300u32, 0..=super::Tags::MOST)) {
            let mut tags = super::Tags::NONE;
            hashes.iter().enumerate().for_each(|(position, hash)| tags.insert(*hash, position));
            for (position, hash) in hashes.iter().enumerate() {
                prop_assert!(tags.positions(*hash).any(|at| at == position));
                prop_assert!(tags.positions(*hash).all(|at| at < hashes.len()));
            }
        }
        #[test]
        fn finds_what_a_list_finds(steps in prop::collection::vec((0..24u32, any::<bool>()), 1..300)) {
            let (mut index, mut model) = (super::Index::default(), Vec::new());
            for (position, (hash, removes)) in steps.into_iter().enumerate() {
                if let Some(found) = model.iter().position(|(other, _)| removes && *other == hash) {
                    index.remove(hash, model.remove(found).1);
                } else {
                    model.push((hash, position));
                    index.reserve(model.len());
                    index.insert(hash, position);
                }
                prop_assert!(model.iter().all(|(hash, position)| index.positions(*hash).any(|at| at == *position)));
                prop_assert_eq!((0..24).flat_map(|hash| index.positions(hash)).count(), model.len());
            }
        }
    }
}
