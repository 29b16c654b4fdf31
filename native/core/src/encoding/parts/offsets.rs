//! The child that says where each row's bytes, codes or elements lie.

use std::ops::Range;

use super::{build, shortlist};
use crate::array::{Array, Node};
use crate::column::{Column, Offsets};
use crate::compress::Cascade;
use crate::encoding::run_end;
use crate::error::{Result, ensure};
use crate::memory::Memory;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

/// One offset for each row and one for the end. Those that are read are checked.
pub(crate) struct StoredOffsets {
    array: Array,
    /// How many things there are to point at.
    limit: usize,
}

impl StoredOffsets {
    pub(crate) fn parse(node: &Node, child: usize, ptype: u32, limit: usize) -> Result<Self> {
        Ok(Self { array: node.integers(child, ptype, node.len + 1)?, limit })
    }

    /// What `rows` cover, with neighbours joined. Their lengths are appended to `out`, if given.
    pub(crate) fn spans(
        &self,
        rows: Rows,
        memory: &Memory,
        out: Option<&mut Offsets>,
    ) -> Result<Vec<Range<usize>>> {
        let edges = rows.edges();
        let Some(out) = out else {
            let edges = self.array.indices(Rows::Picked(&edges), memory)?;
            let edges = self.check(edges.typed())?.as_chunks().0;
            return Ok(edges.iter().map(|&[start, end]| start..end).collect());
        };
        let runs = edges.as_chunks().0.iter().map(|&[start, end]| start..end);
        // Each run has an offset for each row and one for its end. Only lists leave out the others.
        let (extent, is_list) = (rows.extent(), matches!(rows, Rows::Picked(_)));
        let edges = if is_list {
            let edges: Vec<_> = runs.clone().flat_map(|run| run.start..run.end + 1).collect();
            self.array.indices(Rows::Picked(&edges), memory)?
        } else {
            self.array.indices(Rows::Span(extent.start, extent.end + 1), memory)?
        };
        let (edges, mut next) = (self.check(edges.typed())?, 0);
        let span = |run: Range<usize>| {
            let first = if is_list { next } else { run.start - extent.start };
            next = first + run.len() + 1;
            out.extend_lengths(edges[first..next].windows(2).map(|ends| ends[1] - ends[0]))?;
            Ok(edges[first]..edges[next - 1])
        };
        runs.map(span).collect()
    }

    fn check<'a>(&self, offsets: &'a [usize]) -> Result<&'a [usize]> {
        let limit = self.limit;
        let sound = offsets.is_sorted() && offsets.last().is_none_or(|&last| last <= limit);
        ensure!(sound, Corrupt, "offsets go backwards or beyond {limit}");
        Ok(offsets)
    }
}

/// The child for `offsets`, in the narrowest type that holds them.
pub(crate) fn column(offsets: &[u32], memory: &Memory) -> Result<Column> {
    let end = offsets.last().map_or(0, |&end| end as usize);
    build::indices(end, offsets.iter().map(|&offset| offset as usize), memory)
}

/// Encodes offsets, which repeat only where rows are empty.
pub(crate) fn encode(offsets: &Column, cascade: &mut Cascade) -> Result<ArrayNode> {
    cascade.compress_among(offsets, &|id| shortlist::unrepeated(id) || id == run_end::ID)
}
