//! Seeded damage to the bytes of a file.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

/// `original` with one to three bytes changed.
pub fn damaged(rng: &mut SmallRng, original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..rng.random_range(1..4) {
        // Half of the changes land near the end, where the structure is.
        let reach = if rng.random() { bytes.len() } else { bytes.len().min(3000) };
        let at = bytes.len() - 1 - rng.random_range(0..reach);
        bytes[at] = *[bytes[at] ^ 1 << rng.random_range(0..8), 0, 0xff, 0x7f, rng.random()]
            .choose(rng)
            .unwrap();
    }
    bytes
}
