//! `vortex.list`: the elements, offsets and validity of a list column as separate children.

use std::ops::Range;

use prost::Message;

use super::{Layout, LayoutNode, LayoutParts, Rows, Segments};
use crate::column::{Column, Index};
use crate::dtype::{DType, Kind, PType};
use crate::error::{Result, ensure, error};
use crate::kernel::with_lane;
use crate::wire::layout_metadata::ListMetadata;

struct List {
    elements: LayoutNode,
    offsets: LayoutNode,
    validity: Option<LayoutNode>,
}

pub(super) fn parse(parts: &LayoutParts) -> Result<Box<dyn Layout>> {
    let (dtype, rows) = (parts.dtype(), parts.rows());
    let Kind::List(element) = dtype.storage().kind() else {
        return Err(error!(Corrupt, "{dtype} is not a list"));
    };
    let ptype = PType::try_from(ListMetadata::decode(&**parts.metadata())?.offsets_ptype)?;
    ensure!(!ptype.is_float(), Corrupt, "offsets cannot be {ptype}");
    parts.expect_children(2 + usize::from(dtype.is_nullable()))?;
    Ok(Box::new(List {
        elements: parts.child(0, DType::clone(element), None)?,
        offsets: parts.child(1, DType::primitive(ptype, false), Some(rows + 1))?,
        validity: dtype
            .is_nullable()
            .then(|| parts.child(2, DType::required(Kind::Bool), Some(rows)))
            .transpose()?,
    }))
}

/// The offsets that bound `rows`: each row's own and the next.
fn boundaries<'a>(rows: Rows, scratch: &'a mut Vec<usize>) -> Rows<'a> {
    match rows {
        Rows::Span(start, end) => Rows::Span(start, end + 1),
        Rows::Picked(rows) => {
            scratch.extend(rows.iter().flat_map(|&row| [row, row + 1]));
            scratch.dedup();
            Rows::Picked(scratch)
        }
    }
}

/// Joins the ranges that touch, and drops the empty ones.
fn runs(spans: &[Range<usize>]) -> impl Iterator<Item = Rows<'static>> + '_ {
    let runs = spans
        .chunk_by(|left, right| left.end == right.start)
        .map(|run| run[0].start..run[run.len() - 1].end);
    runs.filter(|run| !run.is_empty()).map(Rows::from)
}

impl List {
    /// The elements of each row.
    fn spans(&self, rows: Rows, segments: &mut Segments) -> Result<Vec<Range<usize>>> {
        let mut offsets = self.offsets.read_new(boundaries(rows, &mut Vec::new()), segments)?;
        offsets.prepare_codes(self.elements.rows() + 1)?;
        let fixed = offsets.fixed();
        let offsets: Vec<_> = with_lane!(fixed.width, |T| fixed
            .values
            .typed::<T>()
            .iter()
            .map(|offset| offset.row())
            .collect());
        ensure!(offsets.is_sorted(), Corrupt, "list offsets decrease");
        let mut next = 0;
        let span = |index: usize| {
            let follows_last = index == 0 || rows.get(index) == rows.get(index - 1) + 1;
            next += if follows_last { 1 } else { 2 };
            offsets[next - 1]..offsets[next]
        };
        Ok((0..rows.count()).map(span).collect())
    }
}

impl Layout for List {
    fn children(&self) -> Vec<(String, &LayoutNode)> {
        let children = [
            ("elements", Some(&self.elements)),
            ("offsets", Some(&self.offsets)),
            ("validity", self.validity.as_ref()),
        ];
        children.into_iter().filter_map(|(role, node)| Some((role.to_owned(), node?))).collect()
    }

    fn plan(&self, rows: Rows, shape: &Column, segments: &mut Segments) -> Result<bool> {
        let mut ready = self
            .validity
            .as_ref()
            .map_or(Ok(true), |validity| validity.plan_new(rows, segments))?;
        if !self.offsets.plan_new(boundaries(rows, &mut Vec::new()), segments)? {
            return Ok(false);
        }
        for run in runs(&self.spans(rows, segments)?) {
            ready &= self.elements.plan(run, &shape.list().elements, segments)?;
        }
        Ok(ready)
    }

    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        let (start, spans, list) = (out.len(), self.spans(rows, segments)?, out.list_mut()?);
        list.offsets.extend_lengths(spans.iter().map(Range::len))?;
        runs(&spans).try_for_each(|run| self.elements.read(run, segments, &mut list.elements))?;
        if let Some(validity) = &self.validity {
            out.mask(start, validity.read_new(rows, segments)?.bools());
        }
        Ok(())
    }
}
