//! Repeating values.

use crate::bitmap::Bitmap;

/// The values of room that [`expand`] needs after its last run.
pub(crate) const SLACK: usize = 8;

/// Repeats each of `values` up to its end in `ends`, which increase.
pub(crate) fn expand<T: Copy>(values: &[T], ends: impl Iterator<Item = usize>, out: &mut [T]) {
    let mut start = 0;
    for (&value, end) in values.iter().zip(ends) {
        // Writes a fixed count, for the next run to overwrite, which spares short runs a branch.
        out[start..start + SLACK].fill(value);
        if end > start + SLACK {
            out[start + SLACK..end].fill(value);
        }
        start = end;
    }
}

/// Appends each of `bits` up to its end in `ends`, which increase.
pub(crate) fn expand_bits(bits: &Bitmap, ends: impl Iterator<Item = usize>, out: &mut Bitmap) {
    let (mut start, mut end, mut bit) = (0, 0, false);
    for (run, next_end) in ends.enumerate() {
        if bits.get(run) != bit {
            out.extend_constant(end - start, bit);
            (start, bit) = (end, !bit);
        }
        end = next_end;
    }
    out.extend_constant(end - start, bit);
}
