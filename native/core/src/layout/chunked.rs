//! `vortex.chunked`: children that hold consecutive rows.

use std::ops::Range;

use super::{Layout, LayoutNode, LayoutParts, Probe, Rows, Segments, Verdict};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::error::{Result, ensure};
use crate::stats::Statistics;

struct Chunked {
    chunks: Vec<LayoutNode>,
    /// The row after each chunk's last.
    ends: Vec<usize>,
}

pub(super) fn parse(parts: &LayoutParts) -> Result<Box<dyn Layout>> {
    let chunks = (0..parts.child_count()).map(|index| parts.chunk(index));
    let chunks = chunks.collect::<Result<Vec<_>>>()?;
    let mut total: usize = 0;
    let end_of = |chunk: &LayoutNode| {
        total = total.saturating_add(chunk.rows());
        total
    };
    let ends = chunks.iter().map(end_of).collect();
    ensure!(
        total == parts.rows(),
        Corrupt,
        "the chunks hold {total} rows instead of {}",
        parts.rows()
    );
    Ok(Box::new(Chunked { chunks, ends }))
}

impl Chunked {
    /// Chunks mostly have the length of the first, and searching thousands of ends misses the cache.
    fn chunk_of(&self, row: usize) -> usize {
        let guess = row / self.ends[0].max(1);
        match self.ends.get(guess) {
            Some(&end) if row < end && (guess == 0 || self.ends[guess - 1] <= row) => guess,
            _ => self.ends.partition_point(|&end| end <= row),
        }
    }

    /// Calls `visit` with each chunk that holds any of `rows`, its share of them, and its first row.
    fn for_each(
        &self,
        rows: Rows,
        mut visit: impl FnMut(&LayoutNode, Rows, usize) -> Result<()>,
    ) -> Result<()> {
        let (mut rest, mut scratch) = (Some(rows), Vec::new());
        while let Some(rows) = rest {
            let index = self.chunk_of(rows.extent().start);
            let (chunk, end) = (&self.chunks[index], self.ends[index]);
            let (start, share);
            (start, (share, rest)) = (end - chunk.rows(), rows.split_at(rows.count_below(end)));
            visit(chunk, share.relative_to(start, &mut scratch), start)?;
        }
        Ok(())
    }

    fn all_ready(
        &self,
        rows: Rows,
        mut plan: impl FnMut(&LayoutNode, Rows) -> Result<bool>,
    ) -> Result<bool> {
        let mut ready = true;
        self.for_each(rows, |chunk, rows, _| plan(chunk, rows).map(|planned| ready &= planned))?;
        Ok(ready)
    }
}

impl Layout for Chunked {
    fn children(&self) -> Vec<(String, &LayoutNode)> {
        self.chunks
            .iter()
            .enumerate()
            .map(|(index, chunk)| (format!("chunk {index}"), chunk))
            .collect()
    }

    fn plan(&self, rows: Rows, shape: &Column, segments: &mut Segments) -> Result<bool> {
        self.all_ready(rows, |chunk, rows| chunk.plan(rows, shape, segments))
    }

    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        self.for_each(rows, |chunk, rows, _| chunk.read(rows, segments, out))
    }

    fn plan_test(&self, rows: Rows, probe: Probe, segments: &mut Segments) -> Result<bool> {
        self.all_ready(rows, |chunk, rows| chunk.plan_test(rows, probe, segments))
    }

    fn test(
        &self,
        rows: Rows,
        probe: Probe,
        segments: &mut Segments,
        out: &mut Bitmap,
    ) -> Result<()> {
        self.for_each(rows, |chunk, rows, _| chunk.test(rows, probe, segments, out))
    }

    fn zones(
        &self,
        rows: Range<usize>,
        path: &[usize],
        segments: &mut Segments,
        visit: &mut dyn FnMut(Range<usize>, Statistics),
    ) -> Result<bool> {
        let mut ready = true;
        self.for_each(rows.into(), |chunk, rows, start| {
            ready &= chunk.zones(rows.extent(), path, segments, &mut |zone, statistics| {
                visit(start + zone.start..start + zone.end, statistics);
            })?;
            Ok(())
        })?;
        Ok(ready)
    }

    fn prune(
        &self,
        rows: Range<usize>,
        probe: Probe,
        segments: &mut Segments,
    ) -> Result<Option<Verdict>> {
        let (mut verdict, mut ready) = (Verdict::uniform(0..0, None), true);
        self.for_each(rows.into(), |chunk, rows, start| {
            match chunk.prune(rows.extent(), probe, segments)? {
                Some(part) => verdict.append(&part, start),
                None => ready = false,
            }
            Ok(())
        })?;
        Ok(ready.then_some(verdict))
    }
}
