//! Bloom filters in which a value sets eight bits of one bucket, and the hashes of values.
//! Files hold what this module computes, so none of it may change.

use std::ops::Range;

use twox_hash::XxHash64;

use crate::column::{Column, Data};
use crate::dtype::PType;
use crate::expr::condition::{Condition, bytes_at};
use crate::expr::key;
use crate::kernel::{Lane, with_lane};
use crate::scalar::i256;

/// Eight words, each with one bit for every value that falls in the bucket.
pub(crate) type Bucket = [u32; 8];

/// The first `bits` bits of a hash. They choose a bucket, and fewer of them a segment.
#[inline]
pub(crate) fn first_bits(hash: u64, bits: u32) -> usize {
    hash.unbounded_shr(u64::BITS - bits) as usize
}

/// The buckets of a filter that lie in one of its segments. A filter with fewer buckets than
/// there are segments repeats each in several.
pub(crate) fn buckets_in_segment(
    bucket_bits: u32,
    segment: usize,
    segment_bits: u32,
) -> Range<usize> {
    let start = segment << bucket_bits >> segment_bits;
    start..start + (1 << bucket_bits.saturating_sub(segment_bits))
}

/// The bits that a hash sets, which come from its last 40.
#[inline]
fn bits_of(hash: u64) -> Bucket {
    std::array::from_fn(|word| 1 << (hash >> (5 * word) & 31))
}

#[inline]
pub(crate) fn insert(bucket: &mut Bucket, hash: u64) {
    bucket.iter_mut().zip(bits_of(hash)).for_each(|(word, bit)| *word |= bit);
}

#[inline]
pub(crate) fn may_hold(bucket: Bucket, hash: u64) -> bool {
    bucket.into_iter().zip(bits_of(hash)).all(|(word, bit)| word & bit != 0)
}

#[inline]
fn hash_bytes(bytes: &[u8]) -> u64 {
    XxHash64::oneshot(0, bytes)
}

/// A number is hashed by the low 64 bits of its [key](Condition::Keys).
#[inline]
fn hash_key(key: i64) -> u64 {
    hash_bytes(&key.to_le_bytes())
}

/// Passes on the hash of each of `rows` that is not null.
pub(crate) fn hash_rows(column: &Column, rows: Range<usize>, mut each: impl FnMut(u64)) {
    let valid = column.validity();
    let rows = rows.filter(|&row| valid.as_ref().is_none_or(|valid| valid.get(row)));
    match column.data() {
        Data::Bool(bits) => rows.for_each(|row| each(hash_key(bits.get(row).into()))),
        Data::Fixed(fixed) => {
            let (width, ptype) = (fixed.width.min(8), column.dtype().ptype().unwrap_or(PType::I64));
            with_lane!(width, |T| {
                let (lanes, stride) = (fixed.values.typed::<T>(), fixed.width / width);
                let key = |row: usize| key::of_lane(lanes[row * stride].zero_extend(), ptype);
                rows.for_each(|row| each(hash_key(key(row))))
            })
        }
        _ => rows.for_each(|row| each(hash_bytes(bytes_at(column, row)))),
    }
}

/// The hashes of the values that pass, in order, unless there are more than `most`.
pub(crate) fn hash_passing(condition: &Condition, most: usize) -> Option<Vec<u64>> {
    let of_key = |key: i256| hash_key(key.as_i128() as i64);
    let mut hashes: Vec<_> = match condition {
        Condition::Keys(keys) => {
            let ranges = keys.ranges(i256::MIN..i256::MAX);
            let each_key = |Range { start, end }| {
                std::iter::successors(Some(start), move |&key| {
                    Some(key + i256::ONE).filter(|&key| key < end)
                })
            };
            ranges.flat_map(each_key).take(most + 1).map(of_key).collect()
        }
        Condition::KeyAmong(keys, true) => keys.iter().take(most + 1).map(of_key).collect(),
        Condition::BytesAmong(strings, true) => {
            strings.iter().take(most + 1).map(hash_bytes).collect()
        }
        Condition::Bytes(set) => {
            let (false, cuts) = set.boundaries() else { return None };
            let only_value = |range: &[Vec<u8>]| match range {
                [value, next] if next.strip_suffix(&[0]) == Some(value) => Some(hash_bytes(value)),
                _ => None,
            };
            cuts.chunks(2).take(most + 1).map(only_value).collect::<Option<_>>()?
        }
        _ => return None,
    };
    (hashes.len() <= most).then(|| {
        hashes.sort_unstable();
        hashes
    })
}
