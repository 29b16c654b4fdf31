//! Sums over two vectors of the same length.

/// Separate sums, so that the loop is four 256-bit additions that do not wait for each other.
const LANES: usize = 32;

#[inline(always)]
fn sum(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] += term(left[lane], right[lane]);
        }
    }
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(&a, &b)| term(a, b)).sum();
    total(&sums) + rest
}

/// Out of line, or the compiler shapes the loop above after this order of additions.
#[inline(never)]
fn total(sums: &[f32; LANES]) -> f32 {
    let mut eight = [0.0; 8];
    for at in 0..8 {
        eight[at] = (sums[at] + sums[at + 8]) + (sums[at + 16] + sums[at + 24]);
    }
    let [a, b, c, d, e, f, g, h] = eight;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

pub(crate) fn squared_distance(left: &[f32], right: &[f32]) -> f32 {
    sum(left, right, |a, b| (a - b) * (a - b))
}

pub(crate) fn inner_product(left: &[f32], right: &[f32]) -> f32 {
    sum(left, right, |a, b| a * b)
}
