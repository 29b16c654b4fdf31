//! `vortex.struct`: one child for each field, after one for the validity if the struct is nullable.

use std::ops::Range;
use std::sync::Arc;

use super::{Layout, LayoutNode, LayoutParts, Probe, Rows, Segments, Verdict, test_decoded};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, Kind};
use crate::error::{Result, error};
use crate::range_set::RangeSet;
use crate::stats::Statistics;

struct Struct {
    validity: Option<LayoutNode>,
    fields: Vec<(Arc<str>, LayoutNode)>,
}

pub(super) fn parse(parts: &LayoutParts) -> Result<Box<dyn Layout>> {
    let (dtype, rows) = (parts.dtype(), Some(parts.rows()));
    let fields = dtype.fields().ok_or_else(|| error!(Corrupt, "{dtype} is not a struct"))?;
    // The oldest writers store no validity, and lose the nulls.
    let first_field = usize::from(dtype.is_nullable() && parts.child_count() != fields.len());
    parts.expect_children(first_field + fields.len())?;
    let validity = (first_field == 1)
        .then(|| parts.child(0, DType::required(Kind::Bool), rows))
        .transpose()?;
    let fields = (first_field..).zip(fields).map(|(index, field)| {
        Ok((field.name.clone(), parts.child(index, field.dtype.clone(), rows)?))
    });
    Ok(Box::new(Struct { validity, fields: fields.collect::<Result<_>>()? }))
}

impl Struct {
    /// Runs `work` on a field, and names it in any error.
    fn in_field<T>(
        &self,
        position: usize,
        work: impl FnOnce(&LayoutNode) -> Result<T>,
    ) -> Result<T> {
        let (name, node) = &self.fields[position];
        work(node).map_err(|error| error.within(format_args!("column {name:?}")))
    }

    fn plan_validity(&self, rows: Rows, segments: &mut Segments) -> Result<bool> {
        self.validity.as_ref().map_or(Ok(true), |validity| validity.plan_new(rows, segments))
    }
}

impl Layout for Struct {
    fn children(&self) -> Vec<(String, &LayoutNode)> {
        let validity = self.validity.iter().map(|node| ("validity".to_owned(), node));
        validity.chain(self.fields.iter().map(|(name, node)| (name.to_string(), node))).collect()
    }

    fn plan(&self, rows: Rows, shape: &Column, segments: &mut Segments) -> Result<bool> {
        let mut ready = self.plan_validity(rows, segments)?;
        for (position, shape) in shape.structure().projected() {
            ready &= self.in_field(position, |field| field.plan(rows, shape, segments))?;
        }
        Ok(ready)
    }

    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        let (start, structure) = (out.len(), out.structure_mut()?);
        for (position, out) in structure.projected_mut() {
            self.in_field(position, |field| field.read(rows, segments, out))?;
        }
        structure.len += rows.count();
        if let Some(validity) = &self.validity {
            out.mask(start, validity.read_new(rows, segments)?.bools());
        }
        Ok(())
    }

    fn plan_test(&self, rows: Rows, probe: Probe, segments: &mut Segments) -> Result<bool> {
        let ready = self.plan_validity(rows, segments)?;
        let Some((position, probe)) = probe.field() else { return Ok(ready) };
        Ok(ready & self.in_field(position, |field| field.plan_test(rows, probe, segments))?)
    }

    fn test(
        &self,
        rows: Rows,
        probe: Probe,
        segments: &mut Segments,
        out: &mut Bitmap,
    ) -> Result<()> {
        let Some((position, probe)) = probe.field() else {
            return test_decoded(self, rows, probe, segments, out);
        };
        let start = out.len();
        self.in_field(position, |field| field.test(rows, probe, segments, out))?;
        if let Some(validity) = &self.validity {
            out.and_at(start, validity.read_new(rows, segments)?.bools());
        }
        Ok(())
    }

    fn zones(
        &self,
        rows: Range<usize>,
        path: &[usize],
        segments: &mut Segments,
        visit: &mut dyn FnMut(Range<usize>, Statistics),
    ) -> Result<bool> {
        // A field's statistics may count values that a null struct hides.
        let (None, [position, rest @ ..]) = (&self.validity, path) else { return Ok(true) };
        self.in_field(*position, |field| field.zones(rows, rest, segments, visit))
    }

    fn prune(
        &self,
        rows: Range<usize>,
        probe: Probe,
        segments: &mut Segments,
    ) -> Result<Option<Verdict>> {
        let Some((position, probe)) = probe.field() else {
            return Ok(Some(Verdict::uniform(rows, None)));
        };
        let mut verdict = self.in_field(position, |field| field.prune(rows, probe, segments))?;
        if let (Some(verdict), Some(_)) = (&mut verdict, &self.validity) {
            // A field's statistics may count values that a null struct hides.
            verdict.certain = RangeSet::empty();
        }
        Ok(verdict)
    }
}
