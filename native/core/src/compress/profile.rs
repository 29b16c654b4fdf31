//! Statistics and samples that estimates are made from. Each is worked out on first use.

use std::hash::BuildHasher;
use std::ops::Range;
use std::rc::Rc;

use foldhash::fast::FixedState;

use super::Input;
use crate::bitmap::Bitmap;
use crate::column::{Data, Strings};
use crate::dtype::PType;
use crate::kernel::{BLOCK, Lane, compare, with_lane};

/// The least and greatest of some integers.
pub(crate) struct Extent {
    pub(crate) min: i128,
    pub(crate) max: i128,
    /// The same for each block, as distances from the least value of the type.
    pub(crate) blocks: Vec<(u64, u64)>,
}

/// Where a value, or its being null, differs from the row before.
pub(crate) struct Runs {
    pub(crate) starts: Bitmap,
    pub(crate) count: usize,
}

/// Up to a block of rows that are not null, spread evenly.
pub(crate) struct Sample {
    pub(crate) rows: Vec<usize>,
    /// For each, the bits of a number, or else a hash of the value.
    pub(crate) keys: Vec<u64>,
}

/// How often values repeat, as judged from the sample.
pub(crate) struct Frequencies {
    pub(crate) distinct: usize,
    /// A row that holds the commonest value.
    pub(crate) commonest: usize,
    /// The share of the sample that each of its values has, from the greatest down.
    pub(crate) shares: Vec<f64>,
}

/// A fixed stand-in for a random number, so that samples do not fall in step with periodic data.
fn jitter(index: usize) -> usize {
    (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40
}

fn extent<T: Lane>(values: &[T], ptype: PType) -> Extent {
    let least = ptype.range().0;
    let flip = T::from_low_bits(least as u64);
    let of_block = |block: &[T]| {
        let widen = |(min, max): (T, T), &value: &T| (min.min(value ^ flip), max.max(value ^ flip));
        let (min, max) = block.iter().fold((T::max_value(), T::zeroed()), widen);
        (min.into(), max.into())
    };
    let blocks: Vec<(u64, u64)> = values.chunks(BLOCK).map(of_block).collect();
    let value = |distance: Option<u64>| distance.map_or(0, |distance| least + i128::from(distance));
    let min = value(blocks.iter().map(|block| block.0).min());
    Extent { min, max: value(blocks.iter().map(|block| block.1).max()), blocks }
}

/// Appends whether each bit after the first differs from the one before.
fn flips(bits: &Bitmap, out: &mut Bitmap) {
    let mut shifted = Bitmap::new();
    shifted.extend_from_bytes(bits.bytes(), 1..bits.len());
    for (index, (word, next)) in bits.words().iter().zip(shifted.words()).enumerate() {
        out.push_word(word ^ next, (shifted.len() - 64 * index).min(64));
    }
}

impl Input<'_> {
    /// `None` unless the values are integers.
    pub(crate) fn extent(&self) -> Option<Rc<Extent>> {
        let (ptype, column) = (self.integer_ptype()?, self.column());
        Some(self.finding(|| {
            with_lane!(ptype.width(), |T| extent(column.fixed().values.typed::<T>(), ptype))
        }))
    }

    /// The runs of a leaf.
    pub(crate) fn runs(&self) -> Rc<Runs> {
        self.finding(|| {
            let mut starts = Bitmap::filled(1, true);
            match self.column().data() {
                Data::Bool(bits) => flips(bits, &mut starts),
                Data::Fixed(fixed) if fixed.width <= 8 => {
                    with_lane!(fixed.width, |T| compare::changes(
                        fixed.values.typed::<T>(),
                        &mut starts
                    ));
                }
                _ => {
                    starts.extend_with(self.len() - 1, |row| self.bytes(row) != self.bytes(row + 1))
                }
            }
            if let Some(valid) = self.validity() {
                let mut changes = Bitmap::filled(1, true);
                flips(valid, &mut changes);
                starts.or(&changes);
            }
            Runs { count: starts.count_ones(), starts }
        })
    }

    /// A sample of a leaf.
    pub(crate) fn sample(&self) -> Rc<Sample> {
        self.finding(|| {
            let values = self.len() - self.null_count();
            let count = values.min(BLOCK);
            let nth = |index: usize| {
                let (start, end) = (index * values / count, (index + 1) * values / count);
                start + jitter(index) % (end - start)
            };
            let mut rows: Vec<_> = (0..count).map(nth).collect();
            if let Some(valid) = self.validity() {
                let (mut ones, mut passed) = (valid.ones(), 0);
                for row in &mut rows {
                    let skip = *row - std::mem::replace(&mut passed, *row + 1);
                    *row = ones.nth(skip).expect("there are this many values");
                }
            }
            let keys = match self.column().data() {
                Data::Fixed(fixed) if fixed.width <= 8 => with_lane!(fixed.width, |T| {
                    let values = fixed.values.typed::<T>();
                    rows.iter().map(|&row| values[row].zero_extend()).collect()
                }),
                _ => rows
                    .iter()
                    .map(|&row| FixedState::default().hash_one(self.bytes(row)))
                    .collect(),
            };
            Sample { rows, keys }
        })
    }

    pub(crate) fn frequencies(&self) -> Rc<Frequencies> {
        self.finding(|| {
            let (sample, values) = (self.sample(), self.len() - self.null_count());
            let mut keys = sample.keys.clone();
            keys.sort_unstable();
            let mut counts: Vec<_> =
                keys.chunk_by(u64::eq).map(|same| (same.len(), same[0])).collect();
            counts.sort_unstable_by(|a, b| b.cmp(a));
            let seen = |times| counts.iter().filter(|&&(count, _)| count == times).count() as f64;
            // Chao's estimate of the values that a sample missed, for sampling without replacement.
            let (once, twice, share) = (seen(1), seen(2), keys.len() as f64 / values as f64);
            let missed = once * once * (1.0 - share)
                / (2.0 * twice * (1.0 - share) + once * share).max(1e-9);
            let commonest = sample.keys.iter().position(|&key| key == counts[0].1).unwrap_or(0);
            Frequencies {
                distinct: (counts.len() + missed as usize).min(values),
                commonest: sample.rows[commonest],
                shares: counts.iter().map(|&(count, _)| count as f64 / keys.len() as f64).collect(),
            }
        })
    }

    /// About how many runs a leaf has, with no pass over values that are slow to compare.
    pub(crate) fn run_estimate(&self) -> usize {
        if self.strings().is_none() {
            return self.runs().count;
        }
        let rows = &self.sample().rows;
        let starts = rows.iter().filter(|&&row| row == 0 || self.bytes(row) != self.bytes(row - 1));
        (starts.count() * self.len()).div_ceil(rows.len()).max(1)
    }

    /// `count` stretches of `len` consecutive rows, or all the rows if there are hardly more.
    pub(crate) fn stretches(&self, count: usize, len: usize) -> Vec<Range<usize>> {
        if self.len() < 2 * count * len {
            return std::iter::once(0..self.len()).collect();
        }
        let stride = self.len() / count;
        let start = |index: usize| index * stride + jitter(index) % (stride - len + 1);
        (0..count).map(|index| start(index)..start(index) + len).collect()
    }

    /// Whether `strings` are like compressed or encrypted bytes, in which a table of substrings finds
    /// nothing. Among a few thousand pairs of such bytes, hardly any comes twice.
    pub(crate) fn looks_random(&self, strings: &Strings) -> bool {
        const PIECES: usize = 64;
        const PIECE_BYTES: usize = 65;
        let bytes = strings.bytes.bytes();
        if bytes.len() < PIECES * PIECE_BYTES {
            return false;
        }
        let (stride, mut seen) = (bytes.len() / PIECES, [0u64; 1 << 10]);
        for index in 0..PIECES {
            let start = index * stride + jitter(index) % (stride - PIECE_BYTES + 1);
            for pair in bytes[start..][..PIECE_BYTES].windows(2) {
                let pair = usize::from(u16::from_le_bytes([pair[0], pair[1]]));
                seen[pair / 64] |= 1 << (pair % 64);
            }
        }
        let distinct: u32 = seen.iter().map(|word| word.count_ones()).sum();
        // Allows 6% of the pairs to repeat, which is twice what chance alone gives.
        distinct as usize > PIECES * (PIECE_BYTES - 1) * 94 / 100
    }

    /// Pieces of `strings` from all over, with long strings as well represented as their bytes are.
    pub(super) fn string_sample<'s>(&self, strings: &'s Strings) -> Vec<&'s [u8]> {
        const PIECES: usize = 512;
        const PIECE_BYTES: usize = 64;
        let (offsets, bytes) = (strings.offsets.as_slice(), strings.bytes.bytes());
        if bytes.len() <= PIECES * PIECE_BYTES {
            return strings.iter().collect();
        }
        let stride = bytes.len() / PIECES;
        let piece = |index: usize| {
            let at = index * stride + jitter(index) % stride;
            let row = offsets.partition_point(|&offset| offset as usize <= at) - 1;
            let mut pieces = strings.get(row).chunks(4 * PIECE_BYTES);
            pieces.nth((at - offsets[row] as usize) / (4 * PIECE_BYTES)).unwrap_or_default()
        };
        (0..PIECES).map(piece).collect()
    }
}
