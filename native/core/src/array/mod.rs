//! A parsed array: the plan to decode any of its rows.

mod decoded_once;
mod for_last_test;
mod node;
mod nullable;
mod paged_bytes;
mod spans;

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use bytemuck::Pod;
pub(crate) use decoded_once::{DecodedOnce, Reuse};
pub(crate) use for_last_test::ForLastTest;
pub use node::Node;
pub(crate) use node::{Parser, block_offset, integer_dtype};
pub(crate) use nullable::Nullable;
pub(crate) use paged_bytes::{PagedBytes, StoredBytes};
pub use spans::read_by_spans;

use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::column::{Column, Data};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::{Condition, Test};
use crate::kernel::{BLOCK, convert};
use crate::limits::VALUES_AT_ONCE;
use crate::memory::Memory;
use crate::rows::Rows;

/// The most rows that are decoded at once only to be tested. They should stay in the cache.
const TEST_ROWS: usize = 4 * BLOCK;

/// The work behind an [`Array`]. Every method appends to `out`, and is given at least one row, all
/// of them inside the array.
///
/// Go by the form of `out`, not by its dtype: a parent may have a child decode integers into a
/// column of floats, and convert them there.
pub trait Decoder: Send + Sync {
    /// Appends `rows`. A decoder that can only decode spans hands the work to [`read_by_spans`].
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()>;

    /// Appends whether each row passes `test`. `array` is the one that this decoder belongs to.
    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        array.test_by_decoding(test, rows, memory, out)
    }

    /// For integers: limits that the values cannot exceed, if the metadata gives any.
    fn bounds(&self) -> Option<RangeInclusive<i128>> {
        None
    }

    /// For variants: whether [`Self::read`] can fill a column of [paths](crate::Projection::Paths).
    /// If not, it is asked for whole values.
    fn reads_paths(&self) -> bool {
        false
    }
}

/// Encoded values, ready to be decoded or tested in any order. Clones are cheap.
#[derive(Clone)]
pub struct Array {
    dtype: DType,
    len: usize,
    decoder: Arc<dyn Decoder>,
    unknown_encoding: Option<Arc<str>>,
}

impl Array {
    pub(crate) fn new(dtype: DType, len: usize, decoder: impl Decoder + 'static) -> Self {
        Self { dtype, len, decoder: Arc::new(decoder), unknown_encoding: None }
    }

    /// The same values, as a dtype with the same form.
    pub(crate) fn retyped(self, dtype: &DType) -> Self {
        Self { dtype: dtype.clone(), ..self }
    }

    pub(crate) fn with_unknown_encoding(self, unknown_encoding: Option<Arc<str>>) -> Self {
        Self { unknown_encoding, ..self }
    }

    /// The type of the values.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The id of the first node, at any depth, whose encoding is not known.
    pub fn unknown_encoding(&self) -> Option<&str> {
        self.unknown_encoding.as_deref()
    }

    /// Appends consecutive rows to `out`, which also says which fields to decode.
    pub fn decode(&self, rows: Range<usize>, out: &mut Column) -> Result<()> {
        self.read(Rows::from(rows), out)
    }

    /// Appends strictly increasing rows to `out`.
    pub fn select(&self, rows: &[usize], out: &mut Column) -> Result<()> {
        ensure!(rows.is_sorted_by(|a, b| a < b), InvalidArgument, "selected rows must increase");
        self.read(Rows::Picked(rows), out)
    }

    /// Appends whether each of `rows` passes `test`.
    pub fn test(
        &self,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.check_rows(&rows)?;
        let verdict = match test.condition() {
            Condition::NotNull => Some(true),
            condition => self.bounds().map(RangeInclusive::into_inner).and_then(|(low, high)| {
                condition.covers_keys(Some(&low.into()), Some(&high.into()))
            }),
        };
        match verdict {
            Some(true) if self.dtype.is_nullable() => {
                self.decoder.test(self, Test::not_null(), rows, memory, out)
            }
            Some(passes) => {
                out.extend_constant(rows.len(), passes);
                Ok(())
            }
            None => self.decoder.test(self, test, rows, memory, out),
        }
    }

    /// What [`Decoder::test`] does by default: decodes a few blocks at a time and tests those.
    pub fn test_by_decoding(
        &self,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let mut values = Column::new(&self.dtype, memory);
        pieces(rows, TEST_ROWS).try_for_each(|piece| {
            values.clear();
            self.decode(piece, &mut values)?;
            test.apply(&values, out)
        })
    }

    /// Appends `rows` to `out`.
    pub fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (start, count) = (out.len(), rows.count());
        if count == 0 {
            return Ok(());
        }
        let span = rows.extent();
        self.check_rows(&span)?;
        out.ensure_room(count)?;
        if out.holds_paths_of(&self.dtype) && !self.decoder.reads_paths() {
            self.read_paths_of_whole(rows, out)?;
        } else if count < span.len() {
            self.decoder.read(rows, out)?;
        } else if count <= VALUES_AT_ONCE {
            self.decoder.read(span.into(), out)?;
        } else {
            pieces(span, VALUES_AT_ONCE).try_for_each(|piece| self.decode(piece, out))?;
        }
        let decoded = out.len() - start;
        ensure!(decoded == count, Corrupt, "{decoded} values were decoded for {count} rows");
        Ok(())
    }

    /// Apart from [`Self::read`], to keep its large frame out of that recursion.
    #[inline(never)]
    fn read_paths_of_whole(&self, rows: Rows, out: &mut Column) -> Result<()> {
        out.append_paths_of(&self.column(rows, out.memory())?)
    }

    /// The rows as a new column of the array's own type.
    pub(crate) fn column(&self, rows: Rows, memory: &Memory) -> Result<Column> {
        let mut column = Column::new(&self.dtype, memory);
        self.read(rows, &mut column)?;
        Ok(column)
    }

    /// The rows of a boolean array with no nulls.
    pub(crate) fn bits(&self, rows: Rows, memory: &Memory) -> Result<Bitmap> {
        match self.column(rows, memory)?.into_parts() {
            (Data::Bool(bits), _) => Ok(bits),
            _ => unreachable!("a validity array is parsed as booleans"),
        }
    }

    /// The rows of an integer array with no nulls, as `usize`. A negative one comes out too large
    /// to index anything.
    pub(crate) fn indices(&self, rows: Rows, memory: &Memory) -> Result<Buffer> {
        let (narrow, mut wide) = (self.column(rows, memory)?, Buffer::new(memory));
        let ptype = self.dtype.ptype().expect("indices are parsed as integers");
        convert::resize(narrow.fixed().values.bytes(), ptype, wide.grow::<u64>(rows.count())?);
        Ok(wide)
    }

    /// Appends each of `spans` in turn. They may overlap or go backwards.
    pub(crate) fn read_spans(
        &self,
        spans: impl Iterator<Item = Range<usize>>,
        out: &mut Column,
    ) -> Result<()> {
        /// The shortest span that is read by a call of its own. Shorter ones cost less as one list.
        const LONG: usize = 64;
        let mut picked: Vec<usize> = Vec::new();
        for span in join_adjacent(spans) {
            let follows = picked.last().is_none_or(|&last| last < span.start);
            if span.len() >= LONG || !follows || picked.len() >= TEST_ROWS {
                self.read(Rows::Picked(&picked), out)?;
                picked.clear();
            }
            if span.len() >= LONG { self.decode(span, out)? } else { picked.extend(span) }
        }
        self.read(Rows::Picked(&picked), out)
    }

    /// Appends the rows at `indices`, which come in any order and may repeat.
    pub(crate) fn take(&self, indices: &[usize], out: &mut Column) -> Result<()> {
        let mut distinct = indices.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        if distinct == indices {
            return self.read(Rows::Picked(indices), out);
        }
        let mut values = out.empty_like();
        self.read(Rows::Picked(&distinct), &mut values)?;
        // Indices mostly ascend, so the last position or the one after it is tried first.
        let mut at = 0;
        let position = |index: &usize| {
            at += usize::from(distinct[at] < *index);
            if distinct[at] != *index {
                at = distinct.partition_point(|other| other < index);
            }
            at
        };
        out.gather(&values, &indices.iter().map(position).collect::<Vec<_>>())
    }

    /// Appends the rows of an integer array to a column that is 8 bytes wide or wider.
    pub(crate) fn read_widened(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let ptype = self.dtype.ptype().expect("parts are parsed as integers");
        if ptype.width() == out.fixed().width {
            return self.read(rows, out);
        }
        let (start, narrow) = (out.len(), self.column(rows, out.memory())?);
        let (source, wide) = (narrow.fixed().values.bytes(), out.fixed_mut()?);
        if wide.width == 8 {
            convert::resize(source, ptype, wide.values.grow::<u64>(rows.count())?);
        } else {
            let target = wide.values.grow(rows.count() * wide.width)?;
            convert::resize_signed(source, ptype.width(), target, wide.width);
        }
        out.mask_like(start, &narrow);
        Ok(())
    }

    /// See [`Decoder::bounds`].
    pub(crate) fn bounds(&self) -> Option<RangeInclusive<i128>> {
        self.decoder.bounds()
    }

    fn check_rows(&self, rows: &Range<usize>) -> Result<()> {
        let len = self.len;
        ensure!(rows.end <= len, InvalidArgument, "rows {rows:?} are outside an array of {len}");
        Ok(())
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({} x {})", self.len, self.dtype)
    }
}

/// Cuts `rows` at each multiple of `size`.
pub(crate) fn pieces(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    (rows.start / size..rows.end.div_ceil(size))
        .map(move |piece| rows.start.max(piece * size)..rows.end.min((piece + 1) * size))
}

/// Drops the empty spans, and joins each that starts where the one before it ends.
pub(crate) fn join_adjacent(
    spans: impl Iterator<Item = Range<usize>>,
) -> impl Iterator<Item = Range<usize>> {
    let mut spans = spans.filter(|span| !span.is_empty()).peekable();
    std::iter::from_fn(move || {
        let mut joined = spans.next()?;
        while let Some(next) = spans.next_if(|next| next.start == joined.end) {
            joined.end = next.end;
        }
        Some(joined)
    })
}

impl Column {
    /// Gives the rows from `start` on the nulls of `other`.
    pub(crate) fn mask_like(&mut self, start: usize, other: &Self) {
        if let Some(valid) = other.validity() {
            self.mask(start, &valid);
        }
    }

    /// The numbers from row `start` on, to change in place.
    pub(crate) fn lanes_from<T: Pod>(&mut self, start: usize) -> Result<&mut [T]> {
        Ok(&mut self.fixed_mut()?.values.typed_mut()?[start..])
    }
}
