//! A seeded shuffle of any number of things, in constant memory.
//!
//! Saved positions refer to these orders, so they must stay the same from version to version.

use twox_hash::XxHash64;

/// Pairs of Feistel rounds.
const ROUNDS: usize = 4;

/// A network over fewer bits has too few shuffles to choose from.
const LEAST_BITS: u32 = 8;

/// A Feistel network over the next power of two, applied again until it lands below `len`.
pub(super) struct Permutation {
    len: u64,
    low_bits: u32,
    high_bits: u32,
    keys: [[u64; 2]; ROUNDS],
}

impl Permutation {
    /// Each list of `seeds` gives an unrelated order.
    pub(super) fn new(len: u64, seeds: &[u64]) -> Self {
        let bits = len.next_power_of_two().ilog2().max(LEAST_BITS);
        let key = |number: usize| XxHash64::oneshot(number as u64, bytemuck::cast_slice(seeds));
        let keys = std::array::from_fn(|round| [key(2 * round), key(2 * round + 1)]);
        Self { len, low_bits: bits / 2, high_bits: bits - bits / 2, keys }
    }

    /// The thing at `place`, which is below the length.
    pub(super) fn get(&self, place: u64) -> u64 {
        let (mut high, mut low) = (place >> self.low_bits, place & ((1 << self.low_bits) - 1));
        loop {
            for [first, second] in self.keys {
                high ^= mix(low ^ first) >> (64 - self.high_bits);
                low ^= mix(high ^ second) >> (64 - self.low_bits);
            }
            let value = high << self.low_bits | low;
            if value < self.len {
                return value;
            }
        }
    }
}

/// Makes each high bit depend on all bits of `value`.
fn mix(value: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = value.wrapping_mul(ODD);
    (product ^ product >> 32).wrapping_mul(ODD)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everything_has_one_place() {
        for len in [1, 2, 3, 255, 256, 257, 5000] {
            let permutation = Permutation::new(len, &[len]);
            let mut all: Vec<_> = (0..len).map(|place| permutation.get(place)).collect();
            all.sort_unstable();
            assert!(all.into_iter().eq(0..len));
        }
    }

    #[test]
    fn each_pair_of_things_comes_first_about_equally_often() {
        let mut counts = [[0; 10]; 10];
        for seed in 0..9000 {
            let permutation = Permutation::new(10, &[seed]);
            counts[permutation.get(0) as usize][permutation.get(1) as usize] += 1;
        }
        let seen: Vec<f64> =
            counts.as_flattened().iter().filter(|&&n| n > 0).map(|&n| n.into()).collect();
        let chi_squared: f64 = seen.iter().map(|count| (count - 100.0).powi(2) / 100.0).sum();
        // With 89 degrees of freedom, a fair shuffle is above 136 once in a thousand.
        assert!(seen.len() == 90 && chi_squared < 136.0, "{chi_squared}");
    }
}
