//! Turning values into bits.

use std::ops::RangeInclusive;

use super::Lane;
use crate::bitmap::Bitmap;

/// The most ranges that get a vector pass each. With more, it costs less to look each value up.
pub(crate) const MOST_PASSES: usize = 16;

/// Packs up to 64 answers into a word. Going through bytes lets the compiler vectorise `test`.
#[inline(always)]
fn pack<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> u64 {
    let mut answers = [0u8; 64];
    answers.iter_mut().zip(values).for_each(|(answer, &value)| *answer = test(value).into());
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
    let (words, rest) = values.as_chunks::<64>();
    words.iter().for_each(|word| out.push_word(pack(word, &test), 64));
    if !rest.is_empty() {
        out.push_word(pack(rest, &test), rest.len());
    }
}

/// Appends `test` of each value of `left` and the one beside it in `right`, which is no shorter.
#[inline]
pub(crate) fn test_pairs<T: Copy>(
    left: &[T],
    right: &[T],
    out: &mut Bitmap,
    test: impl Fn(T, T) -> bool,
) {
    for (left, right) in left.chunks(64).zip(right.chunks(64)) {
        let mut answers = [0u8; 64];
        let pairs = left.iter().zip(right);
        answers.iter_mut().zip(pairs).for_each(|(answer, (&a, &b))| *answer = test(a, b).into());
        out.push_word(gather_bits(answers), left.len());
    }
}

/// Appends whether each value after the first differs from the one before.
pub(crate) fn changes<T: Lane>(values: &[T], out: &mut Bitmap) {
    test_pairs(&values[1..], values, out, |after, before| after != before);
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
    let bounds = |range: &RangeInclusive<u64>| {
        (T::from_low_bits(*range.start()), T::from_low_bits(range.end() - range.start()))
    };
    let (words, rest) = values.as_chunks::<64>();
    if let [range] = ranges {
        let (low, span) = bounds(range);
        out.extend_words(64 * words.len(), |at| within(&words[at / 64], low, span));
    } else {
        out.extend_words(64 * words.len(), |at| {
            let hits =
                ranges.iter().map(bounds).map(|(low, span)| within(&words[at / 64], low, span));
            hits.fold(0, |word, hits| word | hits)
        });
    }
    out.extend_with(rest.len(), |at| ranges.iter().any(|range| range.contains(&rest[at].into())));
}

/// A bit for each value that is at most `span` above `low`.
#[cfg(not(target_feature = "avx2"))]
#[inline(always)]
fn within<T: Lane>(values: &[T; 64], low: T, span: T) -> u64 {
    pack(values, |value| value.wrapping_sub(low) <= span)
}

/// A bit for each value that is at most `span` above `low`.
#[cfg(target_feature = "avx2")]
#[allow(unsafe_code, reason = "the compiler does not find the instructions that gather sign bits")]
#[inline(always)]
fn within<T: Lane>(values: &[T; 64], low: T, span: T) -> u64 {
    use std::arch::x86_64::*;
    // Only signed lanes can be compared, so both sides move down by half the range.
    let half = T::from_low_bits(1 << (T::T - 1));
    let splat = |value: T| -> __m256i {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&[value; 32])[..32])
    };
    let (low, span) = (splat(low.wrapping_add(half)), splat(span.wrapping_add(half)));
    let (vectors, mut beyond) = (bytemuck::cast_slice::<T, [u8; 32]>(values), 0);
    let load = |index: usize| bytemuck::cast::<_, __m256i>(vectors[index]);
    // SAFETY: the whole library is compiled for AVX2, and none of these touches memory.
    unsafe {
        match size_of::<T>() {
            1 => {
                for index in 0..2 {
                    let lanes = _mm256_cmpgt_epi8(_mm256_sub_epi8(load(index), low), span);
                    beyond |= u64::from(_mm256_movemask_epi8(lanes) as u32) << (32 * index);
                }
            }
            2 => {
                for index in 0..2 {
                    let lanes = |at| _mm256_cmpgt_epi16(_mm256_sub_epi16(load(at), low), span);
                    let interleaved = _mm256_packs_epi16(lanes(2 * index), lanes(2 * index + 1));
                    let bytes = _mm256_permute4x64_epi64::<0b11_01_10_00>(interleaved);
                    beyond |= u64::from(_mm256_movemask_epi8(bytes) as u32) << (32 * index);
                }
            }
            4 => {
                for index in 0..8 {
                    let lanes = _mm256_cmpgt_epi32(_mm256_sub_epi32(load(index), low), span);
                    beyond |=
                        (_mm256_movemask_ps(_mm256_castsi256_ps(lanes)) as u64) << (8 * index);
                }
            }
            _ => {
                for index in 0..16 {
                    let lanes = _mm256_cmpgt_epi64(_mm256_sub_epi64(load(index), low), span);
                    beyond |=
                        (_mm256_movemask_pd(_mm256_castsi256_pd(lanes)) as u64) << (4 * index);
                }
            }
        }
    }
    !beyond
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn check<T: Lane>(rng: &mut SmallRng) {
        let most = u64::MAX >> (64 - T::T);
        let mut ends: Vec<u64> = (0..4).map(|_| rng.random_range(0..=most)).collect();
        ends.extend([0, most].into_iter().filter(|_| rng.random()));
        ends.sort_unstable();
        ends.dedup();
        let all: Vec<_> = ends.chunks_exact(2).map(|ends| ends[0]..=ends[1]).collect();
        let mut near_an_end = |_| {
            let end = ends[rng.random_range(0..ends.len())];
            T::from_low_bits(end.wrapping_add_signed(rng.random_range(-1..=1)))
        };
        let values: Vec<T> = (0..150).map(&mut near_an_end).collect();
        for ranges in (0..=all.len()).map(|count| &all[..count]) {
            let mut found = Bitmap::new();
            in_ranges(&values, ranges, &mut found);
            let holds = |&value: &T| ranges.iter().any(|range| range.contains(&value.into()));
            assert_eq!(found, values.iter().map(holds).collect());
        }
    }

    #[test]
    fn ranges_hold_their_ends_and_nothing_beyond_at_every_width() {
        let mut rng = SmallRng::seed_from_u64(5);
        for _ in 0..50 {
            check::<u8>(&mut rng);
            check::<u16>(&mut rng);
            check::<u32>(&mut rng);
            check::<u64>(&mut rng);
        }
    }
}
