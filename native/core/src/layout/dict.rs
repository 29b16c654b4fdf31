//! `vortex.dict`: codes into values that many chunks share.

use std::ops::Range;
use std::sync::Arc;

use prost::Message;

use super::kept_child::KeptChild;
use super::{CacheKey, Layout, LayoutNode, LayoutParts, Probe, Rows, Segments, Verdict};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, PType};
use crate::error::{Result, ensure};
use crate::wire::layout_metadata::DictMetadata;

struct Dict {
    values: KeptChild,
    codes: LayoutNode,
    key: CacheKey,
}

/// Which values pass a test.
struct Passing {
    values: Bitmap,
    /// The answer for every row, if the codes cannot change it.
    every_row: Option<bool>,
}

pub(super) fn parse(parts: &LayoutParts) -> Result<Box<dyn Layout>> {
    parts.expect_children(2)?;
    let (metadata, dtype) = (DictMetadata::decode(&**parts.metadata())?, parts.dtype());
    let (ptype, nullable) = (
        PType::try_from(metadata.codes_ptype)?,
        metadata.nullable_codes.unwrap_or(dtype.is_nullable()),
    );
    let codes = DType::primitive(ptype, nullable);
    ensure!(
        !ptype.is_float() && (dtype.is_nullable() || !nullable),
        Corrupt,
        "{codes} cannot be codes of {dtype}"
    );
    let values = KeptChild::new(parts.child(0, dtype.clone(), None)?);
    Ok(Box::new(Dict {
        values,
        codes: parts.child(1, codes, Some(parts.rows()))?,
        key: CacheKey::unique(),
    }))
}

impl Dict {
    /// Tests each value, once for all the rows.
    fn passing(&self, probe: Probe, segments: &mut Segments) -> Result<Arc<Passing>> {
        let key = self.key.for_test(probe.test());
        if let Some(passing) = segments.recall(key) {
            return Ok(passing);
        }
        let mut values = Bitmap::new();
        probe.apply(&*self.values.get(segments)?, &mut values)?;
        let every_row = match values.count_ones() {
            0 => Some(false),
            count => (count == values.len() && !self.codes.dtype().is_nullable()).then_some(true),
        };
        Ok(segments.keep(key, Passing { values, every_row }))
    }
}

impl Layout for Dict {
    fn children(&self) -> Vec<(String, &LayoutNode)> {
        vec![("values".to_owned(), &self.values.node), ("codes".to_owned(), &self.codes)]
    }

    fn plan(&self, rows: Rows, _: &Column, segments: &mut Segments) -> Result<bool> {
        Ok(self.values.plan(segments)? & self.codes.plan_new(rows, segments)?)
    }

    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        out.append_coded(&self.values.get(segments)?, &mut self.codes.read_new(rows, segments)?)
    }

    fn plan_test(&self, rows: Rows, probe: Probe, segments: &mut Segments) -> Result<bool> {
        Ok(self.values.plan(segments)?
            && (self.passing(probe, segments)?.every_row.is_some()
                || self.codes.plan_new(rows, segments)?))
    }

    fn test(
        &self,
        rows: Rows,
        probe: Probe,
        segments: &mut Segments,
        out: &mut Bitmap,
    ) -> Result<()> {
        let passing = self.passing(probe, segments)?;
        match passing.every_row {
            Some(passes) => out.extend_constant(rows.count(), passes),
            None => self.codes.read_new(rows, segments)?.look_up_codes(&passing.values, out)?,
        }
        Ok(())
    }

    fn prune(
        &self,
        rows: Range<usize>,
        probe: Probe,
        segments: &mut Segments,
    ) -> Result<Option<Verdict>> {
        if !probe.may_use_dictionaries() {
            return Ok(Some(Verdict::uniform(rows, None)));
        }
        if !self.values.plan(segments)? {
            return Ok(None);
        }
        Ok(Some(Verdict::uniform(rows, self.passing(probe, segments)?.every_row)))
    }
}
