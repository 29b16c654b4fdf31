//! Values that override those of a base array at a few rows.

use std::ops::Range;

use prost::Message;

use super::sorted::Sorted;
use super::{build, shortlist};
use crate::array::{Array, Node};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, cost};
use crate::dtype::DType;
use crate::encoding::sparse;
use crate::error::{Result, ensure};
use crate::expr::Test;
use crate::kernel::{Lane, with_lane};
use crate::limits::ROWS;
use crate::memory::Memory;
use crate::readable_since;
use crate::rows::{Mask, Rows};
use crate::wire::array::ArrayNode;

#[derive(Clone, Copy, PartialEq, Message)]
pub(crate) struct Metadata {
    #[prost(uint64, tag = "1")]
    len: u64,
    #[prost(uint64, tag = "2")]
    offset: u64,
    #[prost(uint32, tag = "3")]
    indices_ptype: u32,
    /// Set if there is a third child, of chunk offsets. They only speed up a search, and go unread.
    #[prost(uint32, optional, tag = "5")]
    chunk_offsets_ptype: Option<u32>,
}

/// The number of children that patches take.
pub(crate) fn child_count(metadata: Option<Metadata>) -> usize {
    metadata.map_or(0, |metadata| 2 + usize::from(metadata.chunk_offsets_ptype.is_some()))
}

/// The metadata and the two children for patches of `values` at `rows`.
pub(crate) fn encode(
    rows: &[usize],
    values: &Column,
    cascade: &mut Cascade,
) -> Result<(Metadata, [ArrayNode; 2])> {
    let last = rows.last().copied().unwrap_or(0);
    let indices = build::indices(last, rows.iter().copied(), values.memory())?;
    let metadata = Metadata {
        len: rows.len() as u64,
        indices_ptype: build::ptype_number(&indices),
        ..Metadata::default()
    };
    let scalars = cascade.policy().oldest_reader >= readable_since::SIGNED_SCALARS_IN_A_FRAME;
    let values = cascade.compress_among(values, &|id| scalars && id != sparse::ID)?;
    Ok((metadata, [cascade.compress_among(&indices, &shortlist::unrepeated)?, values]))
}

/// As [`encode`], for patches that may be absent.
pub(crate) fn encode_any(
    rows: &[usize],
    values: &Column,
    cascade: &mut Cascade,
) -> Result<(Option<Metadata>, Vec<ArrayNode>)> {
    if rows.is_empty() {
        return Ok((None, Vec::new()));
    }
    encode(rows, values, cascade).map(|(metadata, children)| (Some(metadata), children.into()))
}

/// About what `count` patches of `width` bytes among `len` rows come to.
pub(crate) fn size(count: usize, width: usize, len: usize) -> usize {
    if count == 0 { 0 } else { cost::integers(count, len) + count * width + 2 * NODE_BYTES }
}

pub(crate) struct Patches {
    indices: Sorted,
    /// The index of the array's first row.
    offset: usize,
    values: Array,
}

impl Patches {
    /// Parses the children from `first` on as patches with values of `dtype`, if there are any.
    pub(crate) fn parse(
        node: &Node,
        first: usize,
        metadata: Option<Metadata>,
        dtype: &DType,
    ) -> Result<Option<Self>> {
        let Some(Metadata { len, offset, indices_ptype, .. }) = metadata else { return Ok(None) };
        let (len, offset) = (len as usize, offset as usize);
        let fits = len <= node.len && offset <= ROWS.max;
        ensure!(fits, Corrupt, "{len} patches from {offset} do not fit {} rows", node.len);
        let indices = node.integers(first, indices_ptype, len)?;
        let indices = Sorted::new(node, indices, offset..offset + node.len);
        Ok(Some(Self { indices, offset, values: node.child(first + 1, dtype, len)? }))
    }

    /// Appends the values of the patches among `rows` to `values`, and returns where in `rows` they are.
    pub(crate) fn read(&self, rows: Rows, values: &mut Column) -> Result<Vec<usize>> {
        let (patches, places) = match rows {
            Rows::Span(start, end) => {
                let (first, places) = self.rows_in(&(start..end), values.memory())?;
                self.values.decode(first..first + places.len(), values)?;
                return Ok(places);
            }
            Rows::Masked(mask) => self.under(mask, values.memory())?,
            Rows::Picked(rows) => self.among(rows, values.memory())?,
        };
        self.values.read(Rows::Picked(&patches), values)?;
        Ok(places)
    }

    /// As [`Self::among`], for the rows of a mask.
    fn under(&self, mask: Mask, memory: &Memory) -> Result<(Vec<usize>, Vec<usize>)> {
        let (first, patched) = self.rows_in(&mask.extent(), memory)?;
        let (start, mut place) = (mask.extent().start, 0);
        let mut previous = start;
        let rows = (first..).zip(patched.iter().map(|distance| start + distance));
        let place_of = |(patch, row)| {
            place += mask.count_in(previous..row);
            previous = row;
            (patch, place)
        };
        Ok(rows.filter(|&(_, row)| mask.contains(row)).map(place_of).unzip())
    }

    /// The patches that fall on any of `rows`, and where in `rows` they are.
    fn among(&self, rows: &[usize], memory: &Memory) -> Result<(Vec<usize>, Vec<usize>)> {
        let (mut patches, mut places) = (Vec::new(), Vec::new());
        if self.indices.suits_searches(rows.len()) {
            for (place, row) in rows.iter().enumerate() {
                let (patch, found) = self.indices.search(self.offset + row, memory)?;
                if found == Some(self.offset + row) {
                    ensure!(patches.last() < Some(&patch), Corrupt, "patches are out of order");
                    patches.push(patch);
                    places.push(place);
                }
            }
            return Ok((patches, places));
        }
        let span = Rows::Picked(rows).extent();
        let (first, patched) = self.rows_in(&span, memory)?;
        let mut place = 0;
        for (patch, row) in patched.iter().enumerate() {
            let row = span.start + row;
            place += rows[place..].iter().take_while(|&&other| other < row).count();
            if rows[place] == row {
                patches.push(first + patch);
                places.push(place);
            }
        }
        Ok((patches, places))
    }

    /// Patches the numbers that `out` holds for `rows` from `start` on, adding `addend` to each patch.
    pub(crate) fn apply(
        &self,
        rows: Rows,
        addend: u64,
        out: &mut Column,
        start: usize,
    ) -> Result<()> {
        let mut values = Column::new(self.values.dtype(), out.memory());
        let places = self.read(rows, &mut values)?;
        ensure!(values.null_count() == 0, Corrupt, "a patch is null");
        let values = values.fixed();
        with_lane!(values.width, |T| {
            let out = out.lanes_from::<T>(start)?;
            for (&place, value) in places.iter().zip(values.values.typed::<T>()) {
                out[place] = value.wrapping_add(T::from_low_bits(addend));
            }
        });
        Ok(())
    }

    /// Patches the answers that `out` holds for `rows` from `start` on.
    pub(crate) fn test(
        &self,
        test: &Test,
        rows: &Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
        start: usize,
    ) -> Result<()> {
        let (first, places) = self.rows_in(rows, memory)?;
        let mut passing = Bitmap::new();
        self.values.test(test, first..first + places.len(), memory, &mut passing)?;
        places
            .iter()
            .enumerate()
            .for_each(|(patch, place)| out.set(start + place, passing.get(patch)));
        Ok(())
    }

    /// The first patch in `rows`, and the distance of each from their start.
    fn rows_in(&self, rows: &Range<usize>, memory: &Memory) -> Result<(usize, Vec<usize>)> {
        let wanted = self.offset + rows.start..self.offset + rows.end;
        let (first, window) = self.indices.window(wanted.clone(), memory)?;
        let inside = &window[..window.partition_point(|&index| index < wanted.end)];
        Ok((first, inside.iter().map(|index| index - wanted.start).collect()))
    }
}
