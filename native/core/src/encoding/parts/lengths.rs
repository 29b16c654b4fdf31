//! The child of FSST and OnPair that states each string's decoded length.

use std::ops::Range;

use super::build;
use crate::array::Array;
use crate::bitmap::Bitmap;
use crate::column::{Column, Strings};
use crate::compress::{Cascade, Input, cost};
use crate::error::{Result, ensure};
use crate::expr::{Condition, Test};
use crate::kernel::tokens::SLACK;
use crate::memory::Memory;
use crate::range_set::RangeSet;
use crate::rows::Rows;

/// The child for the lengths of `strings`.
pub(crate) fn column(strings: &Strings, memory: &Memory, cascade: &Cascade) -> Result<Column> {
    let lengths = strings.offsets.as_slice().windows(2).map(|ends| u64::from(ends[1] - ends[0]));
    let longest = lengths.clone().max().unwrap_or(0) as usize;
    build::integers(cascade.unsigned_for(longest, strings.len()), lengths, memory)
}

/// Tells about what the lengths of `strings`, the offsets of their codes and the validity come to,
/// from the number of codes.
pub(crate) fn sizer(
    input: &Input,
    strings: &Strings,
    cascade: &Cascade,
) -> impl Fn(usize) -> usize + use<> {
    let (len, typical) = (strings.len(), strings.bytes.len() / strings.len());
    let fixed = cost::integers(len, typical) + input.validity_size();
    let (tries_heavy, prices) = (cascade.tries_heavy(), cascade.prices);
    move |codes| {
        // Pco stores only the steps between offsets.
        let steps = cost::integers(len, codes / len / 2);
        let heavy = if tries_heavy { steps + prices.of_pco(len, steps) } else { usize::MAX };
        fixed + heavy.min(cost::rising(len + 1, codes))
    }
}

pub(crate) struct Lengths(pub(crate) Array);

impl Lengths {
    /// Appends the strings of `rows`, whose total length must be in `possible`. `expand` writes
    /// their bytes into a slice with [`SLACK`] to spare, and says how many there were.
    pub(crate) fn read(
        &self,
        rows: Rows,
        possible: Range<usize>,
        out: &mut Column,
        expand: impl FnOnce(&mut [u8]) -> Result<Option<usize>>,
    ) -> Result<()> {
        let lengths = self.0.indices(rows, out.memory())?;
        let lengths = lengths.typed::<usize>();
        let (total, all_bits) = lengths
            .iter()
            .fold((0usize, 0), |(sum, bits), &len| (sum.wrapping_add(len), bits | len));
        let plausible = all_bits >> 32 == 0 && possible.contains(&total);
        ensure!(plausible, Corrupt, "the lengths of strings do not match their codes");
        let out = out.strings_mut()?;
        let end = out.bytes.len() + total;
        let expanded = expand(out.bytes.grow(total + SLACK)?)?;
        ensure!(
            expanded == Some(total),
            Corrupt,
            "codes do not expand to the lengths of their strings"
        );
        out.bytes.truncate(end);
        out.offsets.extend_lengths(lengths.iter().copied()).map(drop)
    }

    /// Tests the strings of `array`. For equality, only those of the right length are decoded.
    pub(crate) fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let Some((value, equal)) = test.condition().as_equality() else {
            return array.test_by_decoding(test, rows, memory, out);
        };
        let (len, mut candidates) = (value.len() as i128, Bitmap::new());
        let same_length = Condition::Keys(RangeSet::of(len.into()..(len + 1).into())).into();
        self.0.test(&same_length, rows.clone(), memory, &mut candidates)?;
        if candidates.count_ones() > rows.len() / 4 {
            return array.test_by_decoding(test, rows, memory, out);
        }
        let picked: Vec<_> = candidates.ones().map(|place| rows.start + place).collect();
        let (start, strings) = (out.len(), array.column(Rows::Picked(&picked), memory)?);
        out.extend_constant(rows.len(), !equal);
        for (place, string) in candidates.ones().zip(strings.strings().iter()) {
            out.set(start + place, (string == value) == equal);
        }
        Ok(())
    }
}
