//! Sets of ordered values, as the boundaries between members and the rest.

use std::ops::Range;

/// A union of half-open intervals. It serves for the values that pass a filter and for the rows
/// that survive pruning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeSet<K> {
    /// Whether the values below the first cut are members.
    starts_inside: bool,
    /// Strictly increasing. Membership flips at each cut.
    cuts: Vec<K>,
}

impl<K: Ord + Clone> RangeSet<K> {
    /// The set of no values.
    pub const fn empty() -> Self {
        Self { starts_inside: false, cuts: Vec::new() }
    }

    /// The set of all values.
    pub const fn all() -> Self {
        Self { starts_inside: true, cuts: Vec::new() }
    }

    /// The values from `start` up.
    pub fn at_least(start: K) -> Self {
        Self { starts_inside: false, cuts: vec![start] }
    }

    /// The values in `range`.
    pub fn of(range: Range<K>) -> Self {
        Self::from_iter([range])
    }

    /// Adds a range that starts at or after the start of every range in the set, which is bounded.
    pub fn push(&mut self, range: Range<K>) {
        match self.cuts.last_mut() {
            _ if range.is_empty() => {}
            Some(end) if range.start <= *end => *end = range.end.max(end.clone()),
            _ => self.cuts.extend([range.start, range.end]),
        }
    }

    /// Whether no value is a member.
    pub fn is_empty(&self) -> bool {
        !self.starts_inside && self.cuts.is_empty()
    }

    /// The values that are not members.
    #[must_use]
    pub fn complement(mut self) -> Self {
        self.starts_inside = !self.starts_inside;
        self
    }

    /// The members of both sets.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        self.merge(other, |left, right| left && right)
    }

    /// The members of either set.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        self.merge(other, |left, right| left || right)
    }

    /// The members that are not in `other`.
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        self.merge(other, |left, right| left && !right)
    }

    fn merge(&self, other: &Self, keep: fn(bool, bool) -> bool) -> Self {
        let mut merged =
            Self { starts_inside: keep(self.starts_inside, other.starts_inside), cuts: Vec::new() };
        let (mut left, mut right) = (0, 0);
        while let Some(cut) =
            [self.cuts.get(left), other.cuts.get(right)].into_iter().flatten().min()
        {
            left += usize::from(self.cuts.get(left) == Some(cut));
            right += usize::from(other.cuts.get(right) == Some(cut));
            if keep(self.inside_after(left), other.inside_after(right))
                != merged.inside_after(merged.cuts.len())
            {
                merged.cuts.push(cut.clone());
            }
        }
        merged
    }

    /// Whether the values after the first `cuts` cuts are members.
    #[inline]
    fn inside_after(&self, cuts: usize) -> bool {
        self.starts_inside ^ (cuts % 2 == 1)
    }

    /// Whether `value` is a member.
    #[inline]
    pub fn contains<Q: Ord + ?Sized>(&self, value: &Q) -> bool
    where
        K: std::borrow::Borrow<Q>,
    {
        self.inside_after(self.cuts.partition_point(|cut| cut.borrow() <= value))
    }

    /// Whether all values from `low` to `high`, both included, are members or none is. A missing
    /// end is unbounded. `None` if some are and some are not.
    pub fn covers(&self, low: Option<&K>, high: Option<&K>) -> Option<bool> {
        let cuts_up_to = |value: &K| self.cuts.partition_point(|cut| cut <= value);
        let first = low.map_or(0, cuts_up_to);
        (first == high.map_or(self.cuts.len(), cuts_up_to)).then(|| self.inside_after(first))
    }

    /// The intervals of members inside `bounds`, in order.
    pub fn ranges(&self, bounds: Range<K>) -> impl Iterator<Item = Range<K>> + '_ {
        let first = self.cuts.partition_point(|cut| *cut <= bounds.start);
        let last = self.cuts.partition_point(|cut| *cut < bounds.end).max(first);
        let inside = (first..=last).filter(|&cuts| self.inside_after(cuts));
        let range = move |cuts: usize| {
            let start = if cuts == first { &bounds.start } else { &self.cuts[cuts - 1] };
            let end = if cuts == last { &bounds.end } else { &self.cuts[cuts] };
            start.clone()..end.clone()
        };
        inside.map(range).filter(|range| !range.is_empty())
    }

    /// Whether the values below every boundary are members, and the boundaries in order.
    pub fn boundaries(&self) -> (bool, &[K]) {
        (self.starts_inside, &self.cuts)
    }

    /// The set whose boundaries are those of this one passed through the non-decreasing `map`.
    pub fn map<T: Ord>(&self, map: impl FnMut(&K) -> T) -> RangeSet<T> {
        let mut cuts = Vec::with_capacity(self.cuts.len());
        for cut in self.cuts.iter().map(map) {
            // Two boundaries that meet cancel out.
            if cuts.pop_if(|last| *last == cut).is_none() {
                cuts.push(cut);
            }
        }
        RangeSet { starts_inside: self.starts_inside, cuts }
    }
}

impl<K: Ord + Clone> FromIterator<Range<K>> for RangeSet<K> {
    fn from_iter<I: IntoIterator<Item = Range<K>>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort_by(|left, right| left.start.cmp(&right.start));
        let mut set = Self::empty();
        ranges.into_iter().for_each(|range| set.push(range));
        set
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn random_set(rng: &mut SmallRng) -> (RangeSet<u8>, u64) {
        let ranges: Vec<_> = (0..rng.random_range(0..5))
            .map(|_| rng.random_range(1..60)..rng.random_range(1..60))
            .collect();
        let bits = ranges.iter().cloned().flatten().fold(0, |bits, value: u8| bits | 1 << value);
        let set = RangeSet::from_iter(ranges);
        if rng.random() { (set, bits) } else { (set.complement(), !bits) }
    }

    #[test]
    fn operations_agree_with_a_bit_set() {
        let mut rng = SmallRng::seed_from_u64(2);
        for _ in 0..2000 {
            let ((left, left_bits), (right, right_bits)) =
                (random_set(&mut rng), random_set(&mut rng));
            for (set, bits) in [
                (left.intersection(&right), left_bits & right_bits),
                (left.union(&right), left_bits | right_bits),
                (left.difference(&right), left_bits & !right_bits),
            ] {
                let member = |value: &u8| bits >> value & 1 == 1;
                let (low, high) = (rng.random_range(0..32), rng.random_range(31..63));
                assert!((0..64).all(|value| set.contains(&value) == member(&value)));
                assert!(set.ranges(low..high).flatten().eq((low..high).filter(member)));
                let uniform = (low..=high).all(|value| member(&value) == member(&low));
                assert_eq!(set.covers(Some(&low), Some(&high)), uniform.then(|| member(&low)));
            }
        }
    }
}
