//! The physical forms of a column.

use std::ops::Range;
use std::sync::Arc;

use super::Column;
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::edition::{self, IdKind};
use crate::error::{Error, Result, ensure};
use crate::limits::COLUMN_LEN;
use crate::memory::Memory;
use crate::wire::array::ArrayNode;

/// The values of a [`Column`]. An extension has the form of its storage.
#[derive(Debug)]
pub enum Data {
    /// This many nulls.
    Null(usize),
    /// Booleans.
    Bool(Bitmap),
    /// Numbers and decimals.
    Fixed(Fixed),
    /// Text and bytes.
    Strings(Strings),
    /// Text and bytes, from a scan that keeps dictionaries.
    Dictionary(Dictionary),
    /// Structs. Also variants, as the `metadata` and `value` of the Parquet Variant encoding.
    Struct(Struct),
    /// Lists. Also maps, as lists of key and value structs.
    List(List),
    /// Fixed-size lists.
    FixedList(FixedList),
    /// Unions.
    Union(Union),
    /// Rows in an unknown encoding, from a file opened to allow that.
    Opaque(Box<Opaque>),
}

/// Little-endian values of one width.
#[derive(Debug)]
pub struct Fixed {
    /// The bytes of each value: see [`DType::width`](crate::DType::width).
    pub width: usize,
    /// The values.
    pub values: Buffer,
}

/// Byte strings, back to back.
#[derive(Debug)]
pub struct Strings {
    /// Where each string lies. The last offset is the length of `bytes`.
    pub offsets: Offsets,
    /// The contents.
    pub bytes: Buffer,
}

/// Strings as positions in a shared dictionary. The column's own validity holds all nulls.
#[derive(Debug)]
pub struct Dictionary {
    /// A `u32` for each row, in range even under a null.
    pub codes: Buffer,
    /// The strings. Consecutive batches share one `Arc` while the file's dictionary lasts.
    pub values: Arc<Column>,
}

/// Fields of equal length.
#[derive(Debug)]
pub struct Struct {
    /// The number of rows.
    pub len: usize,
    /// The projected fields.
    pub fields: Vec<Column>,
    pub(super) sources: Option<Vec<usize>>,
}

/// Runs of elements, back to back.
#[derive(Debug)]
pub struct List {
    /// Where each row's elements lie. The last offset is the length of `elements`.
    pub offsets: Offsets,
    /// The elements.
    pub elements: Box<Column>,
}

/// Runs of elements of one length, null rows included.
#[derive(Debug)]
pub struct FixedList {
    /// The number of rows.
    pub len: usize,
    /// The elements in each row.
    pub size: usize,
    /// The elements.
    pub elements: Box<Column>,
}

/// A sparse union: every alternative has a value for every row.
#[derive(Debug)]
pub struct Union {
    /// A `u8` for each row, which is one of the dtype's type ids even under a null.
    pub type_ids: Buffer,
    /// The alternatives, in the dtype's order.
    pub variants: Vec<Column>,
}

/// Rows of an array that Gyre cannot decode.
#[derive(Debug)]
pub struct Opaque {
    /// The whole array as it is stored.
    pub node: ArrayNode,
    /// The id of the encoding, at any depth of it, that is not known.
    pub unknown_encoding: Arc<str>,
    /// The length of the whole array.
    pub len: usize,
    /// The rows of it that the column stands for.
    pub rows: Vec<usize>,
    pub(super) replaced: Column,
}

impl Opaque {
    /// The error for whoever needs the values. It names the encoding and its edition.
    pub fn error(&self) -> Error {
        edition::unknown(IdKind::Encoding, &self.unknown_encoding)
    }
}

/// The boundaries of consecutive runs, starting at zero.
#[derive(Debug)]
pub struct Offsets(Buffer);

impl Offsets {
    pub(crate) fn new(memory: &Memory) -> Self {
        Self(Buffer::new(memory))
    }

    /// The offsets: one more than there are rows.
    #[inline]
    pub fn as_slice(&self) -> &[u32] {
        if self.0.is_empty() { &[0] } else { self.0.typed() }
    }

    /// The number of runs.
    #[inline]
    pub fn rows(&self) -> usize {
        (self.0.len() / 4).saturating_sub(1)
    }

    /// The last offset.
    #[inline]
    pub fn end(&self) -> usize {
        self.as_slice()[self.rows()] as usize
    }

    /// What `rows` cover together.
    #[inline]
    pub fn span(&self, rows: Range<usize>) -> Range<usize> {
        let offsets = self.as_slice();
        offsets[rows.start] as usize..offsets[rows.end] as usize
    }

    /// Appends a run of each length, and returns the sum of the lengths.
    #[inline]
    pub fn extend_lengths(
        &mut self,
        lengths: impl ExactSizeIterator<Item = usize>,
    ) -> Result<usize> {
        let start = self.end();
        let mut end = start;
        for (offset, len) in self.grow(lengths.len(), start)?.iter_mut().zip(lengths) {
            end = end.saturating_add(len);
            *offset = end as u32;
        }
        check_end(end).map(|()| end - start)
    }

    /// Appends the runs between consecutive `ends`, and returns the sum of their lengths.
    pub fn extend_ends(&mut self, ends: &[u32]) -> Result<usize> {
        let [first, rest @ ..] = ends else { return Ok(0) };
        let in_order = ends.iter().zip(rest).fold(true, |all, (start, end)| all & (start <= end));
        ensure!(in_order, InvalidArgument, "offsets go backwards");
        let (start, total) = (self.end(), (ends[rest.len()] - first) as usize);
        let shift = (start as u32).wrapping_sub(*first);
        let offsets = self.grow(rest.len(), start + total)?.iter_mut();
        offsets.zip(rest).for_each(|(offset, end)| *offset = end.wrapping_add(shift));
        Ok(total)
    }

    /// Adds `count` offsets for the caller to fill, none of them above `most`.
    pub(crate) fn grow(&mut self, count: usize, most: usize) -> Result<&mut [u32]> {
        check_end(most)?;
        if self.0.is_empty() {
            self.0.extend(&[0u32])?;
        }
        self.0.grow(count)
    }

    /// The buffer of `u32` offsets.
    pub(crate) fn into_buffer(mut self) -> Result<Buffer> {
        self.extend_lengths(std::iter::empty())?;
        Ok(self.0)
    }
}

fn check_end(end: usize) -> Result<()> {
    ensure!(
        end <= COLUMN_LEN,
        TooLarge,
        "{end} bytes or elements are above the limit of {COLUMN_LEN}"
    );
    Ok(())
}

impl Strings {
    pub(super) fn new(memory: &Memory) -> Self {
        Self { offsets: Offsets::new(memory), bytes: Buffer::new(memory) }
    }

    /// The number of strings.
    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.rows()
    }

    /// Whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The string at `row`.
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes.bytes()[self.offsets.span(row..row + 1)]
    }

    /// The strings in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        let bytes = self.bytes.bytes();
        self.offsets.as_slice().windows(2).map(|ends| &bytes[ends[0] as usize..ends[1] as usize])
    }

    /// Appends one string.
    #[inline]
    pub fn push(&mut self, value: &[u8]) -> Result<()> {
        self.bytes.extend(value)?;
        self.offsets.extend_lengths(std::iter::once(value.len())).map(drop)
    }
}

impl Struct {
    /// A struct with all of its fields, which have equal lengths.
    pub fn whole(fields: Vec<Column>) -> Self {
        Self { len: fields.first().map_or(0, Column::len), fields, sources: None }
    }

    /// Each projected field with its position in the stored struct.
    pub fn projected(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.fields.iter().enumerate().map(|(index, field)| (source(&self.sources, index), field))
    }

    /// As [`Self::projected`], to append to.
    pub fn projected_mut(&mut self) -> impl Iterator<Item = (usize, &mut Column)> {
        self.fields
            .iter_mut()
            .enumerate()
            .map(|(index, field)| (source(&self.sources, index), field))
    }

    /// Pairs each field with its counterpart in `other`, which is whole or has the same projection.
    pub(super) fn paired<'a>(
        &'a mut self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a mut Column, &'a Column)> {
        let fields = self.projected_mut().enumerate();
        fields.map(|(index, (source, field))| {
            (field, &other.fields[if other.sources.is_some() { index } else { source }])
        })
    }
}

fn source(sources: &Option<Vec<usize>>, index: usize) -> usize {
    sources.as_ref().map_or(index, |sources| sources[index])
}

impl Data {
    #[inline]
    pub(super) fn len(&self) -> usize {
        match self {
            &Self::Null(len)
            | &Self::Struct(Struct { len, .. })
            | &Self::FixedList(FixedList { len, .. }) => len,
            Self::Bool(bits) => bits.len(),
            Self::Fixed(fixed) => fixed.values.len() >> fixed.width.trailing_zeros(),
            Self::Strings(Strings { offsets, .. }) | Self::List(List { offsets, .. }) => {
                offsets.rows()
            }
            Self::Dictionary(dictionary) => dictionary.codes.len() / 4,
            Self::Union(union) => union.type_ids.len(),
            Self::Opaque(opaque) => opaque.rows.len(),
        }
    }

    /// The fields, elements or alternatives.
    pub fn children(&self) -> &[Column] {
        match self {
            Self::Struct(Struct { fields: children, .. })
            | Self::Union(Union { variants: children, .. }) => children,
            Self::List(List { elements, .. }) | Self::FixedList(FixedList { elements, .. }) => {
                std::slice::from_ref(elements)
            }
            _ => &[],
        }
    }

    pub(crate) fn children_mut(&mut self) -> &mut [Column] {
        match self {
            Self::Struct(Struct { fields: children, .. })
            | Self::Union(Union { variants: children, .. }) => children,
            Self::List(List { elements, .. }) | Self::FixedList(FixedList { elements, .. }) => {
                std::slice::from_mut(elements)
            }
            _ => &mut [],
        }
    }

    pub(super) fn buffers_mut(&mut self) -> impl Iterator<Item = &mut Buffer> {
        let buffers = match self {
            Self::Fixed(Fixed { values: buffer, .. })
            | Self::Dictionary(Dictionary { codes: buffer, .. })
            | Self::Union(Union { type_ids: buffer, .. })
            | Self::List(List { offsets: Offsets(buffer), .. }) => [Some(buffer), None],
            Self::Strings(Strings { offsets: Offsets(offsets), bytes }) => {
                [Some(offsets), Some(bytes)]
            }
            _ => [None, None],
        };
        buffers.into_iter().flatten()
    }
}
