//! Appending rows picked by position, which is also how dictionaries are decoded.

use std::sync::Arc;

use bytemuck::Pod;

use super::append::mismatch;
use super::{Column, Data, Dictionary, Fixed, Strings};
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::dtype::PType;
use crate::error::{Result, ensure};
use crate::kernel::short_strings::ShortStrings;
use crate::kernel::with_lane;

/// An unsigned integer that can name a row.
pub trait Index: Pod + Ord {
    /// The row.
    fn row(self) -> usize;
}

macro_rules! impl_index {
    ($($integer:ty)*) => {$(
        impl Index for $integer {
            #[inline(always)]
            fn row(self) -> usize {
                self as usize
            }
        }
    )*};
}

impl_index!(u8 u16 u32 u64 usize);

fn check_rows<I: Index>(rows: &[I], len: usize) -> Result<()> {
    let last = rows.iter().copied().fold(I::zeroed(), I::max).row();
    ensure!(rows.is_empty() || last < len, Corrupt, "index {last} is outside {len} values");
    Ok(())
}

impl Column {
    /// Appends the given rows of `source`, in any order and with repeats. `source` has the same
    /// form, and is whole or has the same projection. A row outside it is a corrupt-file error.
    pub fn gather<I: Index>(&mut self, source: &Self, rows: &[I]) -> Result<()> {
        check_rows(rows, source.len())?;
        self.ensure_room(rows.len())?;
        let start = self.len();
        self.gather_values(source, rows)?;
        self.gather_validity(start, source, rows);
        Ok(())
    }

    fn gather_validity<I: Index>(&mut self, start: usize, source: &Self, rows: &[I]) {
        if let Some(from) = source.validity() {
            let mut valid = Bitmap::new();
            valid.extend_with(rows.len(), |at| from.get(rows[at].row()));
            self.mask(start, &valid);
        }
    }

    fn gather_values<I: Index>(&mut self, source: &Self, rows: &[I]) -> Result<()> {
        match (self.data_mut()?, &source.data) {
            (Data::Null(len), Data::Null(_)) => *len += rows.len(),
            (Data::Bool(bits), Data::Bool(from)) => {
                bits.extend_with(rows.len(), |at| from.get(rows[at].row()))
            }
            (Data::Fixed(Fixed { width, values }), Data::Fixed(from)) if *width == from.width => {
                match width {
                    16 => gather_lanes::<[u64; 2], I>(values, &from.values, rows)?,
                    32 => gather_lanes::<[u64; 4], I>(values, &from.values, rows)?,
                    _ => with_lane!(*width, |T| gather_lanes::<T, I>(values, &from.values, rows))?,
                }
            }
            (Data::Strings(strings), Data::Strings(from)) => gather_strings(strings, from, rows)?,
            (Data::Strings(strings), Data::Dictionary(from)) => {
                let mut codes = Buffer::new(&source.memory);
                gather_lanes::<u32, I>(&mut codes, &from.codes, rows)?;
                gather_strings(strings, from.values.strings(), codes.typed::<u32>())?;
            }
            (Data::Struct(structure), Data::Struct(from)) => {
                structure.paired(from).try_for_each(|(field, from)| field.gather(from, rows))?;
                structure.len += rows.len();
            }
            (Data::List(list), Data::List(from)) => {
                let spans = rows.iter().map(|row| from.offsets.span(row.row()..row.row() + 1));
                list.offsets.extend_lengths(spans.clone().map(|span| span.len()))?;
                spans
                    .into_iter()
                    .try_for_each(|span| list.elements.append(&from.elements, span))?;
            }
            (Data::FixedList(list), Data::FixedList(from)) if list.size == from.size => {
                for first in rows.iter().map(|row| row.row() * from.size) {
                    list.elements.append(&from.elements, first..first + from.size)?;
                }
                list.len += rows.len();
            }
            (Data::Union(union), Data::Union(from)) => {
                gather_lanes::<u8, I>(&mut union.type_ids, &from.type_ids, rows)?;
                let mut variants = union.variants.iter_mut().zip(&from.variants);
                variants.try_for_each(|(variant, from)| variant.gather(from, rows))?;
            }
            _ => return Err(mismatch(source)),
        }
        Ok(())
    }

    /// Appends `values[code]` for each of the integer `codes`, and a null for each null code.
    /// `values` must have passed [`Self::check`], since a column that keeps dictionaries shares it.
    pub(crate) fn append_coded(&mut self, values: &Arc<Self>, codes: &mut Self) -> Result<()> {
        let start = self.len();
        if codes.null_count() == codes.len() {
            return self.append_nulls(codes.len());
        }
        codes.prepare_codes(values.len())?;
        let fixed = codes.fixed();
        with_lane!(fixed.width, |T| self.append_codes(values, fixed.values.typed::<T>()))?;
        if let Some(valid) = codes.validity() {
            self.mask(start, &valid);
        }
        Ok(())
    }

    /// Readies integer codes for use as unsigned positions among `len` values: those under a null
    /// become zero, and any other that is out of range is an error.
    pub(crate) fn prepare_codes(&mut self, len: usize) -> Result<()> {
        if let Some(valid) = self.validity() {
            let mut nulls = valid.into_owned();
            nulls.invert();
            let fixed = self.fixed_mut()?;
            with_lane!(fixed.width, |T| {
                let codes = fixed.values.typed_mut::<T>()?;
                nulls.ones().for_each(|row| codes[row] = 0);
            });
        }
        // Read as unsigned, a negative code could pass for a position in a large dictionary.
        let (_, largest) = self.dtype.ptype().unwrap_or(PType::U64).range();
        let len =
            (len as i128).min(largest + 1).max((self.null_count() == self.len()).into()) as usize;
        let fixed = self.fixed();
        with_lane!(fixed.width, |T| check_rows(fixed.values.typed::<T>(), len))
    }

    fn append_codes<I: Index>(&mut self, values: &Arc<Self>, codes: &[I]) -> Result<()> {
        let start = self.len();
        if self.keeps_dictionaries && start == 0 && matches!(values.data, Data::Strings(_)) {
            self.data = Data::Dictionary(Dictionary {
                codes: Buffer::new(&self.memory),
                values: values.clone(),
            });
        }
        match &mut self.data {
            Data::Dictionary(kept) if Arc::ptr_eq(&kept.values, values) => {
                let kept = kept.codes.grow::<u32>(codes.len())?;
                kept.iter_mut().zip(codes).for_each(|(kept, code)| *kept = code.row() as u32);
            }
            _ => self.gather_values(values, codes)?,
        }
        self.gather_validity(start, values, codes);
        Ok(())
    }

    #[cold]
    pub(super) fn expand_dictionary(&mut self) -> Result<()> {
        if let Data::Dictionary(Dictionary { codes, values }) = &self.data {
            let mut strings = Strings::new(&self.memory);
            strings.bytes.set_limit(self.buffer_limit);
            gather_strings(&mut strings, values.strings(), codes.typed::<u32>())?;
            self.data = Data::Strings(strings);
        }
        Ok(())
    }
}

fn gather_lanes<T: Pod, I: Index>(out: &mut Buffer, source: &Buffer, rows: &[I]) -> Result<()> {
    let source = source.typed::<T>();
    let Some(last) = source.len().checked_sub(1) else { return Ok(()) };
    // The rows were checked. Clamping them again only spares each a branch.
    let slots = out.grow::<T>(rows.len())?.iter_mut().zip(rows);
    slots.for_each(|(slot, row)| *slot = source[row.row().min(last)]);
    Ok(())
}

fn gather_strings<I: Index>(out: &mut Strings, source: &Strings, rows: &[I]) -> Result<()> {
    if source.len() <= 256 && rows.len() >= 4 * source.len() {
        let lengths = source.iter().map(<[u8]>::len);
        match (lengths.clone().min(), lengths.max()) {
            (Some(1), Some(1)) => return gather_bytes(out, source, rows),
            (_, Some(..=8)) => return gather_short::<8, I>(out, source, rows),
            (_, Some(..=16)) => return gather_short::<16, I>(out, source, rows),
            (_, Some(..=32)) => return gather_short::<32, I>(out, source, rows),
            _ => {}
        }
    }
    /// The bytes copied for any short string. Overwriting the excess beats a call to `memcpy`.
    const STRIDE: usize = 32;
    let (offsets, bytes) = (source.offsets.as_slice(), source.bytes.bytes());
    let spans = rows.iter().map(|row| offsets[row.row()] as usize..offsets[row.row() + 1] as usize);
    let total = out.offsets.extend_lengths(spans.clone().map(|span| span.len()))?;
    let target = out.bytes.grow::<u8>(total)?;
    let mut end = 0;
    for span in spans {
        let len = span.len();
        match (target[end..].first_chunk_mut::<STRIDE>(), bytes[span.start..].first_chunk()) {
            (Some(to), Some(from)) if len <= STRIDE => *to = *from,
            _ => target[end..end + len].copy_from_slice(&bytes[span]),
        }
        end += len;
    }
    Ok(())
}

/// Gathers from up to 256 strings of one byte each.
fn gather_bytes<I: Index>(out: &mut Strings, source: &Strings, rows: &[I]) -> Result<()> {
    let mut table = [0; 256];
    table.iter_mut().zip(source.iter()).for_each(|(byte, string)| *byte = string[0]);
    let start = out.bytes.len();
    let ends = out.offsets.grow(rows.len(), start + rows.len())?.iter_mut().enumerate();
    ends.for_each(|(index, end)| *end = start as u32 + index as u32 + 1);
    let bytes = out.bytes.grow::<u8>(rows.len())?.iter_mut().zip(rows);
    bytes.for_each(|(byte, row)| *byte = table[usize::from(row.row() as u8)]);
    Ok(())
}

/// Gathers from up to 256 strings of at most `N` bytes, in one pass.
fn gather_short<const N: usize, I: Index>(
    out: &mut Strings,
    source: &Strings,
    rows: &[I],
) -> Result<()> {
    /// The rows gathered at once. Room is made for the worst case, so few keep the excess small.
    const ROWS: usize = 256;
    let table = ShortStrings::<N>::new(source.iter());
    for rows in rows.chunks(ROWS) {
        let (start, codes) = (out.bytes.len(), rows.iter().map(|row| row.row() as u8));
        let ends = out.offsets.grow(rows.len(), start + N * rows.len())?;
        let len = table.expand(codes, start as u32, ends, out.bytes.grow(N * rows.len())?);
        out.bytes.truncate(start + len);
    }
    Ok(())
}
