//! FastLanes blocks. A packed block's bit width is its size in bytes over 128.

#![allow(unsafe_code, reason = "the crate takes a run-time bit width only through unsafe calls")]

use fastlanes::{FL_ORDER, Transpose};

use super::{BLOCK, Lane};

/// The bytes that a block takes for each bit of its width.
pub(crate) const BYTES_PER_BIT: usize = BLOCK / 8;

/// Unpacks a block and adds `reference` to each value.
pub(crate) fn unpack<T: Lane>(packed: &[u8], reference: T, out: &mut [T; BLOCK]) {
    let width = packed.len() / BYTES_PER_BIT;
    assert!(width <= T::T && packed.len().is_multiple_of(BYTES_PER_BIT));
    let realigned: Vec<T>;
    let words = match bytemuck::try_cast_slice(packed) {
        Ok(words) => words,
        Err(_) => {
            realigned = bytemuck::pod_collect_to_vec(packed);
            &realigned
        }
    };
    // SAFETY: the width fits the lane, `words` is one block of that width and `out` one of values.
    unsafe { T::unchecked_unfor_pack(width, words, reference, out) }
}

/// The value at `position` of a block.
#[inline]
pub(crate) fn unpack_one<T: Lane>(packed: &[u8], position: usize) -> T {
    let width = packed.len() / BYTES_PER_BIT;
    if width == 0 {
        return T::zeroed();
    }
    let lane = position % T::LANES;
    let row = 8 * FL_ORDER[(position % 128 - lane) / 16] + position / 128;
    let word = |index: usize| -> u64 {
        let at = (index * T::LANES + lane) * size_of::<T>();
        bytemuck::pod_read_unaligned::<T>(&packed[at..at + size_of::<T>()]).into()
    };
    let (index, shift) = (row * width / T::T, row * width % T::T);
    let mut value = word(index) >> shift;
    if shift + width > T::T {
        value |= word(index + 1) << (T::T - shift);
    }
    T::from_low_bits(value & u64::MAX >> (64 - width))
}

/// Packs the low bits of each value into `out`, whose length sets the width.
pub(crate) fn pack<T: Lane>(values: &[T; BLOCK], out: &mut [T]) {
    let width = out.len() / T::LANES;
    assert!(width <= T::T && out.len().is_multiple_of(T::LANES));
    // SAFETY: the width fits the lane, `out` is one block of that width and `values` one of values.
    unsafe { T::unchecked_pack(width, values, out) }
}

/// Where each row of a block's lanes starts.
fn lane_rows<T: Lane>() -> impl Iterator<Item = usize> {
    (0..T::T).map(|row| 16 * FL_ORDER[row / 8] + 128 * (row % 8))
}

/// Turns a block of transposed differences, with a base for each lane, into values in row order.
pub(crate) fn undelta<T: Lane>(deltas: &mut [T; BLOCK], bases: &[T], out: &mut [T; BLOCK]) {
    let mut sums = [T::zeroed(); 128];
    sums[..T::LANES].copy_from_slice(bases);
    for start in lane_rows::<T>() {
        for (delta, sum) in deltas[start..start + T::LANES].iter_mut().zip(&mut sums) {
            *sum = sum.wrapping_add(*delta);
            *delta = *sum;
        }
    }
    Transpose::untranspose(deltas, out);
}

/// The reverse of [`undelta`].
pub(crate) fn delta<T: Lane>(values: &[T; BLOCK], bases: &mut [T], deltas: &mut [T; BLOCK]) {
    Transpose::transpose(values, deltas);
    bases.copy_from_slice(&deltas[..T::LANES]);
    let mut previous = [T::zeroed(); 128];
    previous[..T::LANES].copy_from_slice(bases);
    for start in lane_rows::<T>() {
        for (value, previous) in deltas[start..start + T::LANES].iter_mut().zip(&mut previous) {
            (*value, *previous) = (value.wrapping_sub(*previous), *value);
        }
    }
}
