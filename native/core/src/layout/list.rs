//! `vortex.list`: the elements, offsets and validity of a list column as separate children.

use prost::Message;

use super::{Layout, LayoutNode, LayoutParts, Rows, Segments};
use crate::buffer::Buffer;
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
        _ => {
            scratch.extend(rows.runs().flat_map(|run| run.start..=run.end));
            Rows::Picked(scratch)
        }
    }
}

/// The first element of a row, and the one after its last.
type Span = [usize; 2];

/// Joins the spans that touch, and drops the empty ones.
fn runs(spans: &[Span]) -> impl Iterator<Item = Rows<'static>> + '_ {
    let runs = spans.chunk_by(|left, right| left[1] == right[0]);
    runs.map(|run| run[0][0]..run[run.len() - 1][1]).filter(|run| !run.is_empty()).map(Rows::from)
}

impl List {
    /// A [`Span`] for each row. The rows may be the elements of other lists, and so of any number.
    fn spans(&self, rows: Rows, segments: &mut Segments) -> Result<Buffer> {
        let mut buffer = Buffer::new(segments.memory());
        let spans = buffer.grow::<Span>(rows.count())?;
        let mut offsets = self.offsets.read_new(boundaries(rows, &mut Vec::new()), segments)?;
        offsets.prepare_codes(self.elements.rows() + 1)?;
        let (fixed, mut next) = (offsets.fixed(), 0);
        with_lane!(fixed.width, |T| {
            let offsets = fixed.values.typed::<T>();
            ensure!(offsets.is_sorted(), Corrupt, "list offsets decrease");
            let mut spans = spans.iter_mut();
            for run in rows.runs() {
                let ends = offsets[next..=next + run.len()].windows(2);
                ends.zip(&mut spans)
                    .for_each(|(ends, span)| *span = [ends[0].row(), ends[1].row()]);
                next += run.len() + 1;
            }
        });
        Ok(buffer)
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
        for run in runs(self.spans(rows, segments)?.typed()) {
            ready &= self.elements.plan(run, &shape.list().elements, segments)?;
        }
        Ok(ready)
    }

    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        let (start, spans, list) = (out.len(), self.spans(rows, segments)?, out.list_mut()?);
        let spans = spans.typed::<Span>();
        list.offsets.extend_lengths(spans.iter().map(|[start, end]| end - start))?;
        runs(spans).try_for_each(|run| self.elements.read(run, segments, &mut list.elements))?;
        if let Some(validity) = &self.validity {
            out.mask(start, validity.read_new(rows, segments)?.bools());
        }
        Ok(())
    }
}
