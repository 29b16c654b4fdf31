//! The loops that add a batch's values to the totals of their groups.

use std::borrow::Cow;
use std::iter::repeat_n;

use super::groups::GroupIds;
use super::values::{Bounds, Lanes, inverse};
use crate::bitmap::Bitmap;

/// With few groups, an addition would wait for the one before it to reach memory. So neighbouring
/// rows go to this many separate totals, which are then combined.
const WAYS: usize = 4;

/// A batch gets such totals of its own if it has this many rows for each group.
const ROWS_FOR_A_GROUP: usize = 16;

/// A function of exact values that gives one result in any order.
pub(super) trait Combine {
    const IDENTITY: i64;

    fn narrow(total: i64, value: i64) -> i64;
    fn wide(total: i128, value: i128) -> i128;

    /// Whether `narrow` is right for this many values within bounds.
    fn fits(bounds: Bounds, len: usize) -> bool;
}

pub(super) struct Sum;
pub(super) struct Least;
pub(super) struct Greatest;

impl Combine for Sum {
    const IDENTITY: i64 = 0;

    fn narrow(total: i64, value: i64) -> i64 {
        total.wrapping_add(value)
    }

    fn wide(total: i128, value: i128) -> i128 {
        total.wrapping_add(value)
    }

    fn fits(bounds: Bounds, len: usize) -> bool {
        [bounds.min, bounds.max].iter().all(|end| end.checked_mul(len as i64).is_some())
    }
}

impl Combine for Least {
    const IDENTITY: i64 = i64::MAX;

    fn narrow(total: i64, value: i64) -> i64 {
        total.min(value)
    }

    fn wide(total: i128, value: i128) -> i128 {
        total.min(value)
    }

    /// The identity must stand for no value, since a wide total may lie beyond it.
    fn fits(bounds: Bounds, _len: usize) -> bool {
        bounds.max < Self::IDENTITY
    }
}

impl Combine for Greatest {
    const IDENTITY: i64 = i64::MIN;

    fn narrow(total: i64, value: i64) -> i64 {
        total.max(value)
    }

    fn wide(total: i128, value: i128) -> i128 {
        total.max(value)
    }

    fn fits(bounds: Bounds, _len: usize) -> bool {
        bounds.min > Self::IDENTITY
    }
}

/// Adds the values that are not null, in the order of their rows.
#[inline]
pub(super) fn fold<T: Copy, V: Copy>(
    totals: &mut [T],
    ids: &GroupIds,
    values: &[V],
    valid: Option<&Bitmap>,
    mut add: impl FnMut(T, V) -> T,
) {
    match (ids, valid) {
        (&GroupIds::Same(id), None) => {
            totals[id as usize] = values.iter().copied().fold(totals[id as usize], add)
        }
        (&GroupIds::Same(id), Some(valid)) => {
            totals[id as usize] = valid.ones().map(|row| values[row]).fold(totals[id as usize], add)
        }
        (GroupIds::Each(ids), None) => {
            for (&id, &value) in ids.iter().zip(values) {
                totals[id as usize] = add(totals[id as usize], value);
            }
        }
        (GroupIds::Each(ids), Some(valid)) => {
            // A null's group is out of range.
            for (&id, &value) in with_nulls_in(ids, valid, u32::MAX).iter().zip(values) {
                if let Some(total) = totals.get_mut(id as usize) {
                    *total = add(*total, value);
                }
            }
        }
    }
}

pub(super) fn fold_exact<C: Combine>(
    totals: &mut [i128],
    ids: &GroupIds,
    lanes: &Lanes,
    valid: Option<&Bitmap>,
) {
    let Lanes::Narrow(values, bounds) = lanes else {
        return fold(totals, ids, &lanes.wide(), valid, C::wide);
    };
    let (groups, fits) = (totals.len(), C::fits(*bounds, values.len()));
    let add = |total: &mut i128, part: i64| {
        if part != C::IDENTITY {
            *total = C::wide(*total, part.into());
        }
    };
    match ids {
        &GroupIds::Same(id) if fits => {
            let mut part = [C::IDENTITY];
            fold(&mut part, &GroupIds::Same(0), values, valid, C::narrow);
            add(&mut totals[id as usize], part[0]);
        }
        GroupIds::Each(ids) if fits && groups * ROWS_FOR_A_GROUP <= values.len() => {
            let ids = valid.map_or(Cow::from(ids), |v| with_nulls_in(ids, v, groups as u32).into());
            let parts = in_ways::<C>(&ids, values.iter().copied(), groups + 1);
            totals.iter_mut().zip(parts).for_each(|(total, part)| add(total, part));
        }
        _ => fold(totals, ids, values, valid, |total, value| C::wide(total, value.into())),
    }
}

/// Adds one to the count of each row's group.
pub(super) fn count_rows(counts: &mut [i64], ids: &[u32]) {
    if counts.len() * ROWS_FOR_A_GROUP <= ids.len() {
        let parts = in_ways::<Sum>(ids, repeat_n(1, ids.len()), counts.len());
        counts.iter_mut().zip(parts).for_each(|(count, part)| *count += part);
    } else {
        ids.iter().for_each(|&id| counts[id as usize] += 1);
    }
}

/// The total of each of a few groups.
#[inline]
fn in_ways<C: Combine>(
    ids: &[u32],
    values: impl Iterator<Item = i64>,
    groups: usize,
) -> impl Iterator<Item = i64> {
    let mut parts = vec![[C::IDENTITY; WAYS]; groups];
    for (row, (&id, value)) in ids.iter().zip(values).enumerate() {
        let part = &mut parts[id as usize][row % WAYS];
        *part = C::narrow(*part, value);
    }
    parts.into_iter().map(|ways| ways.into_iter().fold(C::IDENTITY, C::narrow))
}

fn with_nulls_in(ids: &[u32], valid: &Bitmap, group: u32) -> Vec<u32> {
    let mut ids = ids.to_vec();
    inverse(valid).ones().for_each(|row| ids[row] = group);
    ids
}
