//! Reading any rows with a decoder that reads only spans.

use std::ops::Range;

use crate::bitmap::Bitmap;
use crate::column::{Column, Data};
use crate::error::Result;
use crate::kernel::{BLOCK, compact};
use crate::rows::{Mask, Rows};

/// Appends `rows` to `out` with `decode`, which appends a span. It decodes the rows in between
/// too, but no block that has none of `rows`, unless that lies inside a mask.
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
    let (start, extent, rows) = (out.len(), mask.extent(), Rows::Masked(mask));
    match out.data() {
        Data::Fixed(_) => {
            decode(extent, out)?;
            out.retain_numbers(start, &mask.to_bitmap())
        }
        Data::Bool(_) => {
            let mut whole = out.empty_like();
            decode(extent, &mut whole)?;
            let (mask, mut valid) = (mask.to_bitmap(), Bitmap::new());
            compact::extend_bits(out.bools_mut()?, whole.bools(), &mask);
            if let Some(all) = whole.validity() {
                compact::extend_bits(&mut valid, &all, &mask);
                out.mask(start, &valid);
            }
            Ok(())
        }
        _ if mask.has_long_runs() => {
            let mut whole = out.empty_with_same_limit();
            decode(extent.clone(), &mut whole)?;
            rows.runs().try_for_each(|run| {
                out.append(&whole, run.start - extent.start..run.end - extent.start)
            })
        }
        _ => read_picked(&Vec::from_iter(rows.iter()), out, decode),
    }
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
