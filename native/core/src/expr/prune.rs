//! What statistics prove about a test.

use std::ops::Range;

use super::condition::{Condition, Test};
use super::key;
use crate::dtype::DType;
use crate::range_set::RangeSet;
use crate::scalar::{Scalar, i256};
use crate::stats::{Bound, Statistics};

/// What is known of a range of rows without reading them.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The rows that may pass.
    pub possible: RangeSet<usize>,
    /// The rows that are sure to pass, which are among the possible ones.
    pub certain: RangeSet<usize>,
    /// The rows in each zone, if a zone map had a say.
    pub(crate) zone_len: Option<usize>,
}

impl Verdict {
    /// The verdict that all of `rows` pass, that none does, or with `None` that nothing is known.
    pub fn uniform(rows: Range<usize>, passes: Option<bool>) -> Self {
        let mut verdict =
            Self { possible: RangeSet::empty(), certain: RangeSet::empty(), zone_len: None };
        verdict.push(rows, passes);
        verdict
    }

    /// Adds a verdict on `rows`, which come after all earlier ones.
    pub fn push(&mut self, rows: Range<usize>, passes: Option<bool>) {
        if passes != Some(false) {
            self.possible.push(rows.clone());
        }
        if passes == Some(true) {
            self.certain.push(rows);
        }
    }

    /// Adds the verdict of a child whose first row is `start`, and comes after all earlier rows.
    pub fn append(&mut self, child: &Self, start: usize) {
        self.zone_len = child.zone_len.or(self.zone_len);
        for (set, more) in
            [(&mut self.possible, &child.possible), (&mut self.certain, &child.certain)]
        {
            more.ranges(0..usize::MAX)
                .for_each(|rows| set.push(start + rows.start..start + rows.end));
        }
    }

    /// The verdict on passing both tests.
    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        Self {
            possible: self.possible.intersection(&other.possible),
            certain: self.certain.intersection(&other.certain),
            zone_len: other.zone_len.or(self.zone_len),
        }
    }

    pub(crate) fn or(&self, other: &Self) -> Self {
        Self {
            possible: self.possible.union(&other.possible),
            certain: self.certain.union(&other.certain),
            zone_len: other.zone_len.or(self.zone_len),
        }
    }

    /// The verdict on not passing, within `rows`.
    pub(crate) fn not(&self, rows: Range<usize>) -> Self {
        let all = RangeSet::of(rows);
        Self {
            possible: all.difference(&self.certain),
            certain: all.difference(&self.possible),
            zone_len: self.zone_len,
        }
    }
}

impl Test {
    /// Whether all of `rows` values of `dtype` with these statistics pass, or none does. `None` if
    /// the statistics do not say.
    pub fn decide(&self, stats: &Statistics, dtype: &DType, rows: usize) -> Option<bool> {
        let null_count = if dtype.is_nullable() { stats.null_count } else { Some(0) };
        if null_count == Some(rows as u64) {
            return Some(false);
        }
        let strings = || (bytes_of(&stats.min), bytes_of(&stats.max));
        let values_pass = match self.condition() {
            Condition::NotNull => true,
            keys @ (Condition::Keys(_) | Condition::KeyAmong(..)) => {
                let not_numbers =
                    null_count.unwrap_or(0).saturating_add(stats.nan_count.unwrap_or(0));
                decide_keys(keys, stats, dtype, not_numbers != rows as u64)?
            }
            Condition::Bytes(set) => {
                let (low, high) = strings();
                set.covers(low.as_ref(), high.as_ref())?
            }
            Condition::BytesAmong(set, wanted) => {
                let (low, high) = strings();
                set.covers(low.as_deref(), high.as_deref())? == *wanted
            }
            Condition::Pattern(..) => return None,
        };
        (!values_pass || null_count == Some(0)).then_some(values_pass)
    }
}

fn decide_keys(
    keys: &Condition,
    stats: &Statistics,
    dtype: &DType,
    has_numbers: bool,
) -> Option<bool> {
    let [low, high] = [&stats.min, &stats.max].map(|bound| key::of(&bound.as_ref()?.value));
    let Some(numbers) = dtype.ptype().filter(|ptype| ptype.is_float()).map(key::numbers) else {
        return keys.covers_keys(low.as_ref(), high.as_ref());
    };
    // Bounds leave NaN out, so the values lie between them or, unless counted out, among the NaNs.
    let [low, high] = [low, high].map(|bound| bound.filter(|bound| numbers.contains(bound)));
    let mut present = if has_numbers { numbers.clone() } else { RangeSet::empty() };
    if let Some(low) = low {
        present = present.intersection(&RangeSet::at_least(low));
    }
    if let Some(high) = high {
        present = present.difference(&RangeSet::at_least(high + i256::ONE));
    }
    if stats.nan_count != Some(0) {
        present = present.union(&numbers.complement());
    }
    let mut answers = present
        .ranges(i256::MIN..i256::MAX)
        .map(|present| keys.covers_keys(Some(&present.start), Some(&(present.end - i256::ONE))));
    let first = answers.next().unwrap_or(Some(false));
    first.filter(|_| answers.all(|answer| answer == first))
}

fn bytes_of(bound: &Option<Bound>) -> Option<Vec<u8>> {
    match &bound.as_ref()?.value {
        Scalar::Utf8(text) => Some(text.clone().into_bytes()),
        Scalar::Binary(bytes) => Some(bytes.clone()),
        Scalar::List(bytes) => bytes.iter().map(|byte| Some(byte.to_le_bytes()?[0])).collect(),
        _ => None,
    }
}
