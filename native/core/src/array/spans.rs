//! Reading any rows with a decoder that reads only spans.

use std::ops::Range;

use crate::column::{Column, Data};
use crate::error::Result;
use crate::kernel::BLOCK;
use crate::rows::{Mask, Rows};

/// Appends `rows` to `out` with `decode`, which appends a span. A mask's whole extent is decoded,
/// and of picked rows the part of each block that has any.
pub fn read_by_spans(
    rows: Rows,
    out: &mut Column,
    mut decode: impl FnMut(Range<usize>, &mut Column) -> Result<()>,
) -> Result<()> {
    match rows {
        Rows::Span(start, end) => decode(start..end, out),
        Rows::Masked(mask) => read_masked(mask, out, &mut decode),
        Rows::Picked(rows) => read_picked(rows, out, &mut decode),
    }
}

type Decode<'a> = &'a mut dyn FnMut(Range<usize>, &mut Column) -> Result<()>;

fn read_masked(mask: Mask, out: &mut Column, decode: Decode) -> Result<()> {
    let (start, extent) = (out.len(), mask.extent());
    let runs = Rows::Masked(mask).runs();
    let mut runs = runs.map(|run| run.start - extent.start..run.end - extent.start);
    if let Data::Fixed(_) = out.data() {
        decode(extent.clone(), out)?;
        return out.retain_numbers(start, runs);
    }
    let mut whole = out.empty_like();
    decode(extent.clone(), &mut whole)?;
    if let (Data::Bool(from), None) = (whole.data(), whole.validity()) {
        let bits = out.bools_mut()?;
        runs.for_each(|run| bits.extend_from_bytes(from.bytes(), run));
        return Ok(());
    }
    runs.try_for_each(|run| out.append(&whole, run))
}

fn read_picked(rows: &[usize], out: &mut Column, decode: Decode) -> Result<()> {
    let (mut block, mut positions) = (out.empty_like(), Vec::new());
    for rows in rows.chunk_by(|a, b| a / BLOCK == b / BLOCK) {
        let span = Rows::Picked(rows).extent();
        positions.clear();
        positions.extend(rows.iter().map(|row| (row - span.start) as u16));
        block.clear();
        decode(span, &mut block)?;
        out.gather(&block, &positions)?;
    }
    Ok(())
}
