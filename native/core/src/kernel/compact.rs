//! Closing the gaps that a mask leaves, at a cost that does not depend on where they are.

use bytemuck::Pod;

use crate::bitmap::Bitmap;

/// Moves the values whose bits are set in `mask` to the front, and returns how many there are. Each
/// is `width` bytes wide, and `mask` has no set bit beyond the last.
pub(crate) fn values(bytes: &mut [u8], width: usize, mask: &[u8]) -> usize {
    match width {
        1 => compact::<[u8; 1]>(bytes, mask),
        2 => compact::<[u8; 2]>(bytes, mask),
        4 => compact::<[u8; 4]>(bytes, mask),
        8 => compact::<[u8; 8]>(bytes, mask),
        16 => compact::<[u8; 16]>(bytes, mask),
        _ => compact::<[u8; 32]>(bytes, mask),
    }
}

fn compact<T: Pod>(bytes: &mut [u8], mask: &[u8]) -> usize {
    let values: &mut [T] = bytemuck::cast_slice_mut(bytes);
    let (whole, mut kept) = (values.len() / 8, 0);
    for (group, &bits) in mask[..whole].iter().enumerate() {
        let eight: [T; 8] = *values[8 * group..].first_chunk().expect("the group is whole");
        let out = values[kept..].first_chunk_mut().expect("no more are kept than were read");
        keep(eight, bits, out);
        kept += bits.count_ones() as usize;
    }
    for index in 8 * whole..values.len() {
        values[kept] = values[index];
        kept += usize::from(mask[whole] >> (index % 8) & 1);
    }
    kept
}

/// Puts those of `eight` whose `bits` are set at the start of `out`, and anything after them.
#[inline(always)]
fn keep<T: Pod>(eight: [T; 8], bits: u8, out: &mut [T; 8]) {
    #[cfg(target_feature = "avx2")]
    if size_of::<T>() <= 8 {
        return vectors::keep(eight, bits, out);
    }
    let mut kept = 0;
    for (index, value) in eight.into_iter().enumerate() {
        out[kept % 8] = value;
        kept += usize::from(bits >> index & 1);
    }
}

/// Appends those of `bits` that are set in `mask`, which is as long.
pub(crate) fn extend_bits(out: &mut Bitmap, bits: &Bitmap, mask: &Bitmap) {
    for (&word, &mask) in bits.words().iter().zip(mask.words()).filter(|(_, mask)| **mask != 0) {
        out.push_word(kept_bits(word, mask), mask.count_ones() as usize);
    }
}

/// The bits of `word` that are set in `mask`, moved to its low end. Those above are arbitrary.
#[cfg(target_feature = "bmi2")]
#[allow(unsafe_code, reason = "the compiler does not find this instruction")]
#[inline]
fn kept_bits(word: u64, mask: u64) -> u64 {
    // SAFETY: the whole library is compiled for BMI2.
    unsafe { std::arch::x86_64::_pext_u64(word, mask) }
}

#[cfg(not(target_feature = "bmi2"))]
#[inline]
fn kept_bits(mut word: u64, mask: u64) -> u64 {
    let mut gaps = !mask;
    while gaps != 0 {
        let below = (1 << gaps.ilog2()) - 1;
        word = word & below | word >> 1 & !below;
        gaps &= below;
    }
    word
}

#[cfg(target_feature = "avx2")]
#[allow(
    unsafe_code,
    reason = "the compiler does not find the instructions that shuffle by a table"
)]
mod vectors {
    use std::arch::x86_64::*;

    use bytemuck::{Pod, bytes_of, bytes_of_mut, cast, pod_read_unaligned};

    /// For each mask of eight values, where the parts of those that it keeps lie, if each has `parts`.
    const fn sources<const LEN: usize>(parts: usize) -> [[u8; LEN]; 256] {
        let (mut table, mut mask) = ([[0; LEN]; 256], 0);
        while mask < 256 {
            let (mut kept, mut part) = (0, 0);
            while part < LEN {
                table[mask][kept] = part as u8;
                kept += mask >> (part / parts) & 1;
                part += 1;
            }
            mask += 1;
        }
        table
    }

    static WHOLES: [[u8; 8]; 256] = sources(1);
    static HALVES: [[u8; 16]; 256] = sources(2);

    #[inline(always)]
    pub(super) fn keep<T: Pod>(eight: [T; 8], bits: u8, out: &mut [T; 8]) {
        let (from, out, bits) = (bytes_of(&eight), bytes_of_mut(out), usize::from(bits));
        let padded = |bytes: &[u8]| cast([pod_read_unaligned::<u64>(&bytes[..8]), 0]);
        // SAFETY: the whole library is compiled for AVX2, and none of these touches memory.
        unsafe {
            let permute = |from: &[u8], sources: &[u8]| {
                _mm256_permutevar8x32_epi32(
                    pod_read_unaligned(from),
                    _mm256_cvtepu8_epi32(padded(sources)),
                )
            };
            match size_of::<T>() {
                1 => out.copy_from_slice(
                    &bytes_of(&_mm_shuffle_epi8(padded(from), padded(&WHOLES[bits])))[..8],
                ),
                2 => out.copy_from_slice(bytes_of(&_mm_shuffle_epi8(
                    pod_read_unaligned(from),
                    cast(HALVES[bits]),
                ))),
                4 => out.copy_from_slice(bytes_of(&permute(from, &WHOLES[bits]))),
                _ => {
                    let (low, high) = (bits % 16, bits / 16);
                    out[..32].copy_from_slice(bytes_of(&permute(&from[..32], &HALVES[low])));
                    let rest = &mut out[8 * low.count_ones() as usize..][..32];
                    rest.copy_from_slice(bytes_of(&permute(&from[32..], &HALVES[high])));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use crate::bitmap::Bitmap;

    #[test]
    fn what_is_kept_agrees_with_a_filter_at_every_width() {
        let mut rng = SmallRng::seed_from_u64(4);
        for len in 0..300 {
            let share = [0.1, 0.5, 0.97][len % 3];
            let mask: Bitmap = (0..len).map(|_| rng.random_bool(share)).collect();
            for width in [1, 2, 4, 8, 16, 32] {
                let mut bytes: Vec<u8> = (0..len * width).map(|_| rng.random()).collect();
                let expected: Vec<_> =
                    mask.ones().flat_map(|at| bytes[at * width..][..width].to_vec()).collect();
                let kept = super::values(&mut bytes, width, mask.bytes());
                assert_eq!(bytes[..kept * width], expected);
            }
            let (bits, mut kept): (Bitmap, _) =
                ((0..len).map(|_| rng.random::<bool>()).collect(), Bitmap::new());
            super::extend_bits(&mut kept, &bits, &mask);
            assert_eq!(kept, mask.ones().map(|at| bits.get(at)).collect());
        }
    }
}
