//! Turning values into bits.

use std::ops::RangeInclusive;

use super::Lane;
use crate::bitmap::Bitmap;

/// Beyond this many ranges, a search for each value beats a vector pass for each range.
const MOST_PASSES: usize = 16;

/// Packs up to 64 answers into a word. Going through bytes lets the compiler vectorise `test`.
#[inline(always)]
fn pack<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> u64 {
    let mut answers = [0u8; 64];
    match <&[T; 64]>::try_from(values) {
        Ok(full) => answers = full.map(|value| test(value).into()),
        Err(_) => {
            answers.iter_mut().zip(values).for_each(|(answer, &value)| *answer = test(value).into())
        }
    }
    gather_bits(answers)
}

#[inline(always)]
fn gather_bits(answers: [u8; 64]) -> u64 {
    // The product gathers the low bit of each of eight bytes in its top byte.
    let eights = answers.as_chunks::<8>().0.iter();
    let bytes =
        eights.map(|&eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56);
    bytes.enumerate().fold(0, |word, (index, byte)| word | byte << (8 * index))
}

/// Appends `test(value)` for each value.
#[inline]
pub(crate) fn test_each<T: Copy>(values: &[T], out: &mut Bitmap, test: impl Fn(T) -> bool) {
    values.chunks(64).for_each(|chunk| out.push_word(pack(chunk, &test), chunk.len()));
}

/// Appends whether each value after the first differs from the one before.
pub(crate) fn changes<T: Lane>(values: &[T], out: &mut Bitmap) {
    for (after, before) in values[1..].chunks(64).zip(values.chunks(64)) {
        let mut answers = [0u8; 64];
        let pairs = after.iter().zip(before);
        answers.iter_mut().zip(pairs).for_each(|(answer, (a, b))| *answer = (a != b).into());
        out.push_word(gather_bits(answers), after.len());
    }
}

/// Appends whether each value lies in one of `ranges`, which are sorted and disjoint.
pub(crate) fn in_ranges<T: Lane>(values: &[T], ranges: &[RangeInclusive<u64>], out: &mut Bitmap) {
    if ranges.len() > MOST_PASSES {
        return test_each(values, out, |value| {
            let value: u64 = value.into();
            let next = ranges.partition_point(|range| *range.end() < value);
            ranges.get(next).is_some_and(|range| *range.start() <= value)
        });
    }
    for chunk in values.chunks(64) {
        let hits = |range: &RangeInclusive<u64>| {
            let (low, span) =
                (T::truncate(*range.start()), T::truncate(range.end() - range.start()));
            pack(chunk, |value| value.wrapping_sub(low) <= span)
        };
        out.push_word(ranges.iter().map(hits).fold(0, |word, hits| word | hits), chunk.len());
    }
}
