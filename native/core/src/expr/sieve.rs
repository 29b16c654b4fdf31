//! A quick first look in a hashed set, which turns most outsiders away.

use crate::bitmap::Bitmap;

/// At least this many bits for each member, so at most one outsider in this many gets through.
const BITS_PER_MEMBER: usize = 16;

/// A bit for each range of hashes that holds a member's. Reading it takes no branch, and it stays in
/// a nearer cache than the hash table.
pub(super) struct Sieve {
    words: Vec<u64>,
    shift: u32,
}

impl Sieve {
    pub(super) fn byte_size(members: usize) -> usize {
        (members * BITS_PER_MEMBER).next_power_of_two().max(64) / 8
    }

    pub(super) fn new(hashes: impl ExactSizeIterator<Item = u64>) -> Self {
        let mut words = vec![0; Self::byte_size(hashes.len()) / 8];
        let shift = 64 - (64 * words.len()).ilog2();
        hashes
            .map(|hash| hash >> shift)
            .for_each(|bit| words[bit as usize / 64] |= 1 << (bit % 64));
        Self { words, shift }
    }

    /// Appends whether each of `count` values is a member. `is_member` is asked only about those
    /// whose `hash` gets through, and is given that.
    #[inline]
    pub(super) fn test(
        &self,
        count: usize,
        hash: impl Fn(usize) -> u64,
        is_member: impl Fn(usize, u64) -> bool,
        out: &mut Bitmap,
    ) {
        let mut hashes = [0; 64];
        out.extend_words(count, |start| {
            let mut members = 0;
            for (at, kept) in hashes.iter_mut().enumerate().take(count - start) {
                *kept = hash(start + at);
                let bit = *kept >> self.shift;
                members |= (self.words[bit as usize / 64] >> (bit % 64) & 1) << at;
            }
            let mut unsure: u64 = members;
            while unsure != 0 {
                let at = unsure.trailing_zeros() as usize;
                members ^= u64::from(!is_member(start + at, hashes[at])) << at;
                unsure &= unsure - 1;
            }
            members
        });
    }
}
