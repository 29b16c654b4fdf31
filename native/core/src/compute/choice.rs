//! Taking each row from one of two values.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::values::{Bounds, Lanes, Text, Values, either, inverse};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, Kind};
use crate::error::Result;
use crate::memory::Memory;

/// The rows of `first` where `takes_first` is set, and elsewhere those of `second`.
pub(super) fn choose<'a>(
    takes_first: &Bitmap,
    first: &Values,
    second: &Values,
    memory: &Memory,
) -> Result<Values<'a>> {
    let takes_second = inverse(takes_first);
    let lanes = match (&first.lanes, &second.lanes) {
        (Lanes::Bits(one), Lanes::Bits(other)) => {
            let (mut bits, mut rest) = (one.clone(), other.clone());
            bits.and_at(0, takes_first);
            rest.and_at(0, &takes_second);
            bits.or(&rest);
            Lanes::Bits(bits)
        }
        (Lanes::Narrow(one, a), Lanes::Narrow(other, b)) => {
            let bounds = Bounds { min: a.min.min(b.min), max: a.max.max(b.max) };
            Lanes::Narrow(blend(takes_first, one, other).into(), bounds)
        }
        (Lanes::Float(one), Lanes::Float(other)) => {
            Lanes::Float(blend(takes_first, one, other).into())
        }
        (Lanes::Text(one), Lanes::Text(other)) => {
            Lanes::Text(blend_text(takes_first, [one, other], memory)?)
        }
        (Lanes::Unread, _) | (_, Lanes::Unread) => Lanes::Unread,
        (one, other) => Lanes::exact(blend(takes_first, &one.wide(), &other.wide())),
    };
    let valid = (first.valid.is_some() || second.valid.is_some()).then(|| {
        let from_first = Bitmap::both(Some(takes_first), first.valid.as_ref());
        either(
            from_first.as_ref(),
            Bitmap::both(Some(&takes_second), second.valid.as_ref()).as_ref(),
        )
    });
    let failed = [(first, takes_first), (second, &takes_second)].map(|(side, taken)| {
        side.failed.as_ref().and_then(|rows| Bitmap::both(Some(rows), Some(taken)))
    });
    let failed = either(failed[0].as_ref(), failed[1].as_ref()).filter(|f| f.count_ones() > 0);
    Ok(Values { lanes, valid: valid.flatten(), failed })
}

fn blend<T: Copy>(takes_first: &Bitmap, first: &[T], second: &[T]) -> Vec<T> {
    const WORD: usize = u64::BITS as usize;
    let mut blended = Vec::with_capacity(first.len());
    let sides = first.chunks(WORD).zip(second.chunks(WORD));
    for (&word, (first, second)) in takes_first.words().iter().zip(sides) {
        let pairs = first.iter().zip(second).enumerate();
        blended.extend(
            pairs.map(|(bit, (&one, &other))| {
                select_unpredictable(word >> bit & 1 == 1, one, other)
            }),
        );
    }
    blended
}

/// Joins the two dictionaries. Of one that is longer than the batch, only the rows are copied.
fn blend_text<'a>(takes_first: &Bitmap, sides: [&Text; 2], memory: &Memory) -> Result<Text<'a>> {
    let (len, mut entries) =
        (takes_first.len(), Column::new(&DType::required(Kind::Binary), memory));
    let mut add = |side: &Text| -> Result<Vec<u32>> {
        let strings = entries.strings_mut()?;
        let start = strings.len() as u32;
        if side.entries().len() > len {
            (0..len).try_for_each(|row| strings.push(side.get(row)))?;
            return Ok((start..start + len as u32).collect());
        }
        side.entries().iter().try_for_each(|entry| strings.push(entry))?;
        Ok((0..len).map(|row| start + side.entry(row) as u32).collect())
    };
    let codes = blend(takes_first, &add(sides[0])?, &add(sides[1])?);
    Ok(Text::Coded(Arc::new(entries), codes.into()))
}
