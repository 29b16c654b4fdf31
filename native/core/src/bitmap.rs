//! Packed booleans, least significant bit first.

use std::ops::Range;

use crate::error::{Result, error};

/// A growable sequence of bits. The bits of the last word beyond the length are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bitmap {
    words: Vec<u64>,
    len: usize,
}

/// A word with its low `count` bits set.
#[inline]
fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The 64 bits of `bytes` that start at bit `start`, with zeros past the end.
#[inline]
fn word_at(bytes: &[u8], start: usize) -> u64 {
    let rest = &bytes[start / 8..];
    let window = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    (u128::from_le_bytes(window) >> (start % 8)) as u64
}

impl Bitmap {
    /// An empty bitmap.
    pub fn new() -> Self {
        Self::default()
    }

    /// `len` copies of `bit`.
    pub fn filled(len: usize, bit: bool) -> Self {
        let mut bitmap = Self::new();
        bitmap.extend_constant(len, bit);
        bitmap
    }

    /// The number of bits.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no bits.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The bits, 64 to a word.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The bits, 8 to a byte.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len.div_ceil(8)]
    }

    /// The bit at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> bool {
        debug_assert!(index < self.len);
        self.words[index / 64] >> (index % 64) & 1 == 1
    }

    /// Changes the bit at `index`.
    #[inline]
    pub fn set(&mut self, index: usize, bit: bool) {
        assert!(index < self.len);
        let word = &mut self.words[index / 64];
        *word = *word & !(1 << (index % 64)) | u64::from(bit) << (index % 64);
    }

    /// The number of set bits.
    pub fn count_ones(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The number of set bits among `bits`, which is not empty.
    pub(crate) fn count_ones_in(&self, bits: Range<usize>) -> usize {
        let words = &self.words[bits.start / 64..bits.end.div_ceil(64)];
        let before = words[0] & low_bits(bits.start % 64);
        let after = words[words.len() - 1] & !low_bits((bits.end - 1) % 64 + 1);
        let all: usize = words.iter().map(|word| word.count_ones() as usize).sum();
        all - (before.count_ones() + after.count_ones()) as usize
    }

    /// The first of `bits` that equals `wanted`, or their end.
    #[inline]
    pub(crate) fn find(&self, wanted: bool, bits: Range<usize>) -> usize {
        let (flip, mut at) = (if wanted { 0 } else { u64::MAX }, bits.start);
        while at < bits.end {
            let rest = (self.words[at / 64] ^ flip) >> (at % 64);
            if rest != 0 {
                return bits.end.min(at + rest.trailing_zeros() as usize);
            }
            at = (at | 63) + 1;
        }
        bits.end
    }

    /// The set bit that has `index` others between `start` and it. There must be one.
    pub(crate) fn nth_one(&self, start: usize, mut index: usize) -> usize {
        let mut at = start / 64;
        let mut word = self.words[at] & !low_bits(start % 64);
        while index >= word.count_ones() as usize {
            index -= word.count_ones() as usize;
            at += 1;
            word = self.words[at];
        }
        (0..index).for_each(|_| word &= word - 1);
        64 * at + word.trailing_zeros() as usize
    }

    /// The last set bit below `end`. There must be one.
    pub(crate) fn last_one_before(&self, end: usize) -> usize {
        let mut at = (end - 1) / 64;
        let mut word = self.words[at] & low_bits(end - 64 * at);
        while word == 0 {
            at -= 1;
            word = self.words[at];
        }
        64 * at + word.ilog2() as usize
    }

    /// The positions of the set bits, in order.
    pub fn ones(&self) -> impl Iterator<Item = usize> + '_ {
        self.words.iter().enumerate().flat_map(|(index, &word)| {
            let mut rest = word;
            (0..word.count_ones()).map(move |_| {
                let bit = rest.trailing_zeros() as usize;
                rest &= rest - 1;
                index * 64 + bit
            })
        })
    }

    /// Appends `map` of the position of each set bit, in order.
    #[inline]
    pub(crate) fn list_ones(&self, out: &mut Vec<usize>, map: impl Fn(usize) -> usize) {
        /// The positions written at once. The next word overwrites any excess, which spares a branch.
        const GROUP: usize = 4;
        let (start, count) = (out.len(), self.count_ones());
        if count < self.words.len() / 4 {
            return self.ones().for_each(|position| out.push(map(position)));
        }
        out.resize(start + count + GROUP, 0);
        let mut end = start;
        for (index, &word) in self.words.iter().enumerate() {
            let (mut rest, mut at) = (word, end);
            end += word.count_ones() as usize;
            loop {
                for slot in &mut out[at..at + GROUP] {
                    *slot = 64 * index + rest.trailing_zeros() as usize;
                    rest &= rest.wrapping_sub(1);
                }
                at += GROUP;
                if rest == 0 {
                    break;
                }
            }
        }
        out.truncate(end);
        out[start..].iter_mut().for_each(|position| *position = map(*position));
    }

    /// Removes all bits and keeps the storage.
    pub fn clear(&mut self) {
        self.words.clear();
        self.len = 0;
    }

    /// Keeps at most the first `len` bits.
    pub(crate) fn truncate(&mut self, len: usize) {
        if len < self.len {
            self.words.truncate(len.div_ceil(64));
            if let Some(partial) = self.words.get_mut(len / 64) {
                *partial &= low_bits(len % 64);
            }
            self.len = len;
        }
    }

    /// Gets the storage for `len` bits in all, if the system has it.
    pub(crate) fn allocate_for(&mut self, len: usize) -> Result<()> {
        let more = len.div_ceil(64).saturating_sub(self.words.len());
        let refused = |_| error!(OverBudget, "the system refused to allocate {} bytes", len / 8);
        self.words.try_reserve_exact(more).map_err(refused)
    }

    /// Appends one bit.
    #[inline]
    pub fn push(&mut self, bit: bool) {
        self.push_word(u64::from(bit), 1);
    }

    /// Appends the low `count` bits of `word`, from 1 to 64 of them.
    #[inline]
    pub(crate) fn push_word(&mut self, word: u64, count: usize) {
        debug_assert!((1..=64).contains(&count));
        let word = word & low_bits(count);
        let used = self.len % 64;
        match self.words.last_mut() {
            Some(last) if used > 0 => {
                *last |= word << used;
                if used + count > 64 {
                    self.words.push(word >> (64 - used));
                }
            }
            _ => self.words.push(word),
        }
        self.len += count;
    }

    /// Appends `count` copies of `bit`.
    pub fn extend_constant(&mut self, count: usize, bit: bool) {
        let word = if bit { u64::MAX } else { 0 };
        self.extend_words(count, |_| word);
    }

    /// Appends `bit(0)` to `bit(count - 1)`.
    #[inline]
    pub fn extend_with(&mut self, count: usize, mut bit: impl FnMut(usize) -> bool) {
        self.extend_words(count, |start| {
            (0..(count - start).min(64)).fold(0, |word, at| word | u64::from(bit(start + at)) << at)
        });
    }

    /// Appends a range of the bits packed in `bytes`.
    pub fn extend_from_bytes(&mut self, bytes: &[u8], bits: Range<usize>) {
        assert!(bits.end.div_ceil(8) <= bytes.len());
        self.extend_words(bits.len(), |start| word_at(bytes, bits.start + start));
    }

    /// Appends all of `other`.
    pub fn extend(&mut self, other: &Self) {
        self.extend_words(other.len, |start| other.words[start / 64]);
    }

    /// Flips every bit.
    pub fn invert(&mut self) {
        self.words.iter_mut().for_each(|word| *word = !*word);
        let in_last_word = self.len.wrapping_sub(1) % 64 + 1;
        if let Some(last) = self.words.last_mut() {
            *last &= low_bits(in_last_word);
        }
    }

    /// The bits that are set in both, where `None` has all set.
    pub(crate) fn both(one: Option<&Self>, other: Option<&Self>) -> Option<Self> {
        let mut bits = one.or(other)?.clone();
        if let (Some(_), Some(other)) = (one, other) {
            bits.and_at(0, other);
        }
        Some(bits)
    }

    /// Clears bit `start + i` wherever bit `i` of `mask` is clear.
    pub fn and_at(&mut self, start: usize, mask: &Self) {
        assert!(start + mask.len <= self.len);
        if start.is_multiple_of(64) && start + mask.len == self.len {
            let words = self.words[start / 64..].iter_mut().zip(&mask.words);
            return words.for_each(|(word, mask)| *word &= mask);
        }
        for (index, &word) in mask.words.iter().enumerate() {
            let cleared = u128::from(!word & low_bits(mask.len - index * 64)) << (start % 64);
            let target = start / 64 + index;
            self.words[target] &= !(cleared as u64);
            if let Some(next) = self.words.get_mut(target + 1) {
                *next &= !((cleared >> 64) as u64);
            }
        }
    }

    /// Sets each bit that is set in `other`, which has the same length.
    pub fn or(&mut self, other: &Self) {
        assert_eq!(self.len, other.len);
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    /// Appends `count` bits, asking for the word that starts at each multiple of 64.
    #[inline]
    pub(crate) fn extend_words(&mut self, count: usize, mut word: impl FnMut(usize) -> u64) {
        let whole = if self.len.is_multiple_of(64) { count / 64 } else { 0 };
        self.words.extend((0..whole).map(|index| word(64 * index)));
        self.len += 64 * whole;
        for start in (64 * whole..count).step_by(64) {
            self.push_word(word(start), (count - start).min(64));
        }
    }
}

impl FromIterator<bool> for Bitmap {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        let mut bitmap = Self::new();
        bits.into_iter().for_each(|bit| bitmap.push(bit));
        bitmap
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn operations_agree_with_a_vector_of_bools_at_every_offset() {
        let mut rng = SmallRng::seed_from_u64(1);
        for head in 0..140 {
            let source: Vec<bool> = (0..300).map(|_| rng.random()).collect();
            let packed: Bitmap = source.iter().copied().collect();
            let range = rng.random_range(0..100)..rng.random_range(100..=300);

            let mut model = vec![true; head];
            let mut bitmap = Bitmap::filled(head, true);
            model.extend(&source[range.clone()]);
            bitmap.extend_from_bytes(packed.bytes(), range);
            model.extend(source.iter().rev());
            bitmap.extend_with(300, |at| source[299 - at]);
            model.iter_mut().for_each(|bit| *bit = !*bit);
            bitmap.invert();
            model[head..].iter_mut().zip(&source).for_each(|(bit, keep)| *bit &= keep);
            bitmap.and_at(head, &packed);

            assert_eq!(bitmap, model.iter().copied().collect());
            let mut listed = vec![7];
            bitmap.list_ones(&mut listed, |at| at + 1);
            assert!(listed.into_iter().eq([7].into_iter().chain(bitmap.ones().map(|at| at + 1))));
            assert!(bitmap.ones().eq((0..model.len()).filter(|&at| model[at])));
        }
    }
}
