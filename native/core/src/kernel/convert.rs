//! Changing the width of integers. Sources are bytes, since a file's buffers may be unaligned.

use super::{Lane, with_lane};
use crate::dtype::PType;

/// Fills `out` with the integers of type `from` in `source`, extended by their sign or cut short.
pub(crate) fn resize<T: Lane>(source: &[u8], from: PType, out: &mut [T]) {
    macro_rules! from {
        ($integer:ty) => {
            for (out, &bytes) in out.iter_mut().zip(source.as_chunks().0) {
                *out = T::from_low_bits(<$integer>::from_le_bytes(bytes) as u64);
            }
        };
    }
    match from {
        PType::I8 => from!(i8),
        PType::I16 => from!(i16),
        PType::I32 => from!(i32),
        PType::U8 => from!(u8),
        PType::U16 | PType::F16 => from!(u16),
        PType::U32 | PType::F32 => from!(u32),
        PType::U64 | PType::I64 | PType::F64 => from!(u64),
    }
}

/// The signed integer type that is `width` bytes wide, up to 8.
pub(crate) fn signed_ptype(width: usize) -> PType {
    PType::ALL[width.ilog2() as usize].signed()
}

/// As [`resize`] for signed integers of up to 32 bytes. `out` is aligned for its width. A decimal
/// that does not fit becomes the least value of the new width, which no precision allows.
pub(crate) fn resize_signed(source: &[u8], from: usize, out: &mut [u8], to: usize) {
    if from <= 8 && to <= 8 {
        let from = signed_ptype(from);
        return with_lane!(to, |T| resize::<T>(source, from, bytemuck::cast_slice_mut(out)));
    }
    if (from, to) == (8, 16) {
        for (out, &bytes) in out.as_chunks_mut().0.iter_mut().zip(source.as_chunks().0) {
            *out = i128::from(i64::from_le_bytes(bytes)).to_le_bytes();
        }
        return;
    }
    let kept = from.min(to);
    for (out, value) in out.chunks_exact_mut(to).zip(source.chunks_exact(from)) {
        let sign = (value[kept - 1] as i8 >> 7) as u8;
        if value[kept..].iter().all(|&byte| byte == sign) {
            out[..kept].copy_from_slice(&value[..kept]);
            out[kept..].fill(sign);
        } else {
            out.fill(0);
            out[to - 1] = 0x80;
        }
    }
}

/// The fewest bytes, as a power of two, that hold each signed integer of `width` bytes in `words`.
pub(crate) fn signed_width(words: &[i64], width: usize) -> usize {
    let mut magnitudes = [0; 4];
    if width == 8 {
        magnitudes[0] = words.iter().fold(0, |all, word| all | word ^ word >> 63);
    } else {
        for value in words.chunks_exact(width / 8) {
            let sign = value[value.len() - 1] >> 63;
            magnitudes.iter_mut().zip(value).for_each(|(all, word)| *all |= word ^ sign);
        }
    }
    let top = magnitudes.iter().rposition(|&word| word != 0).unwrap_or(0);
    let bits = 64 * top + 64 - magnitudes[top].leading_zeros() as usize + 1;
    bits.div_ceil(8).next_power_of_two()
}
