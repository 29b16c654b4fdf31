//! `vortex.zoned` and its older form `vortex.stats`: data with statistics for each run of rows.

use std::ops::Range;

use super::kept_child::KeptChild;
use super::{Layout, LayoutNode, LayoutParts, Probe, Rows, Segments, Verdict};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, Kind};
use crate::error::{ErrorKind, Result};
use crate::limits::ZONES;
use crate::scalar::Scalar;
use crate::stats::{Bound, Statistics};
use crate::wire::layout_metadata::{ZoneField, ZoneSchema};

/// Data that reads as it is, and perhaps a zone map to prune it by.
pub(crate) struct Zoned {
    data: LayoutNode,
    pub(crate) zones: Option<ZoneMap>,
}

pub(crate) struct ZoneMap {
    schema: ZoneSchema,
    table: KeptChild,
}

pub(super) fn parse(parts: &LayoutParts) -> Result<Box<dyn Layout>> {
    parts.expect_children(2)?;
    with_zones(parts, ZoneSchema::of_zoned(parts.metadata(), parts.dtype())?)
}

pub(super) fn parse_stats(parts: &LayoutParts) -> Result<Box<dyn Layout>> {
    parts.expect_children(2)?;
    with_zones(parts, Some(ZoneSchema::of_stats(parts.metadata(), parts.dtype())?))
}

/// Reads child 0 as the data, and child 1 as a zone table if there is a `schema` for it.
pub(super) fn with_zones(
    parts: &LayoutParts,
    schema: Option<ZoneSchema>,
) -> Result<Box<dyn Layout>> {
    let mut zones = None;
    if let Some(mut schema) = schema.filter(|schema| schema.zone_len > 0) {
        let table = parts.child(1, schema.dtype(), None)?;
        // The oldest writers give an empty column one zone.
        if table.rows() == parts.rows().div_ceil(schema.zone_len) && table.rows() <= ZONES {
            if !has_useful_bounds(parts.dtype()) {
                schema.ignore_bounds();
            }
            zones = Some(ZoneMap { schema, table: KeptChild::new(table) });
        }
    }
    Ok(Box::new(Zoned { data: parts.child(0, parts.dtype().clone(), Some(parts.rows()))?, zones }))
}

/// No test uses the bound of a list, bar a UUID's, and as a scalar it could take any amount of memory.
fn has_useful_bounds(dtype: &DType) -> bool {
    match dtype.storage().kind() {
        Kind::FixedSizeList(element, size) => element.ptype().is_some() && *size <= 256,
        Kind::List(_) | Kind::Map { .. } | Kind::Struct(_) | Kind::Union { .. } => false,
        _ => true,
    }
}

impl ZoneMap {
    pub(crate) fn plan(&self, segments: &mut Segments) -> Result<bool> {
        self.table.plan(segments)
    }

    /// Calls `visit` with the rows and statistics of each zone that holds any of `rows`. The column
    /// has `len` rows in all.
    pub(crate) fn for_each(
        &self,
        rows: Range<usize>,
        len: usize,
        segments: &mut Segments,
        mut visit: impl FnMut(Range<usize>, Statistics),
    ) -> Result<()> {
        let (table, zone_len) = (self.table.get(segments)?, self.schema.zone_len);
        for zone in rows.start / zone_len..rows.end.div_ceil(zone_len) {
            visit(zone * zone_len..len.min((zone + 1) * zone_len), self.statistics(&table, zone)?);
        }
        Ok(())
    }

    fn statistics(&self, table: &Column, zone: usize) -> Result<Statistics> {
        let mut stats = Statistics::default();
        let bound =
            |value: Scalar| (value != Scalar::Null).then_some(Bound { value, exact: false });
        for ((field, _), column) in self.schema.fields.iter().zip(&table.structure().fields) {
            match (
                field,
                if *field == ZoneField::Other { Scalar::Null } else { column.scalar(zone)? },
            ) {
                (ZoneField::Min, value) => stats.min = bound(value),
                (ZoneField::Max, value) => stats.max = bound(value),
                (ZoneField::BoundedMax, Scalar::List(mut state))
                    if state[1] == Scalar::Bool(false) =>
                {
                    stats.max = bound(state.swap_remove(0));
                }
                (ZoneField::NullCount, Scalar::Int(count)) => stats.null_count = Some(count as u64),
                (ZoneField::NanCount, Scalar::Int(count)) => stats.nan_count = Some(count as u64),
                _ => {}
            }
        }
        Ok(stats)
    }
}

/// The data does not need its zone map, so one in an unknown encoding only costs time.
fn or_without_zones<T>(with_zones: Result<T>, without: T) -> Result<T> {
    match with_zones {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(without),
        other => other.map_err(|error| error.within("zone map")),
    }
}

impl Zoned {
    /// The verdict of the zone map alone, or `None` until its table is here.
    fn judge_zones(
        &self,
        rows: Range<usize>,
        probe: Probe,
        segments: &mut Segments,
    ) -> Result<Option<Verdict>> {
        let applies = probe.field().is_none() && probe.may_use_statistics();
        let Some(zones) = self.zones.as_ref().filter(|_| applies) else {
            return Ok(Some(Verdict::uniform(rows, None)));
        };
        if !zones.plan(segments)? {
            return Ok(None);
        }
        let zone_len = Some(zones.schema.zone_len);
        let mut verdict = Verdict { zone_len, ..Verdict::uniform(0..0, None) };
        zones.for_each(rows.clone(), self.data.rows(), segments, |zone, stats| {
            let passes = probe.test().decide(&stats, self.data.dtype(), zone.len());
            verdict.push(zone.start.max(rows.start)..zone.end.min(rows.end), passes);
        })?;
        Ok(Some(verdict))
    }
}

impl Layout for Zoned {
    fn children(&self) -> Vec<(String, &LayoutNode)> {
        let zones = self.zones.iter().map(|zones| ("zones".to_owned(), &zones.table.node));
        [("data".to_owned(), &self.data)].into_iter().chain(zones).collect()
    }

    fn plan(&self, rows: Rows, shape: &Column, segments: &mut Segments) -> Result<bool> {
        self.data.plan(rows, shape, segments)
    }

    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        self.data.read(rows, segments, out)
    }

    fn plan_test(&self, rows: Rows, probe: Probe, segments: &mut Segments) -> Result<bool> {
        self.data.plan_test(rows, probe, segments)
    }

    fn test(
        &self,
        rows: Rows,
        probe: Probe,
        segments: &mut Segments,
        out: &mut Bitmap,
    ) -> Result<()> {
        self.data.test(rows, probe, segments, out)
    }

    fn zones(
        &self,
        rows: Range<usize>,
        path: &[usize],
        segments: &mut Segments,
        visit: &mut dyn FnMut(Range<usize>, Statistics),
    ) -> Result<bool> {
        let Some(zones) = self.zones.as_ref().filter(|_| path.is_empty()) else {
            return self.data.zones(rows, path, segments, visit);
        };
        let mut visit_all = || {
            let ready = zones.plan(segments)?;
            if ready {
                zones.for_each(rows.clone(), self.data.rows(), segments, |zone, statistics| {
                    if rows.start <= zone.start && zone.end <= rows.end {
                        visit(zone, statistics);
                    }
                })?;
            }
            Ok(ready)
        };
        or_without_zones(visit_all(), true)
    }

    fn prune(
        &self,
        rows: Range<usize>,
        probe: Probe,
        segments: &mut Segments,
    ) -> Result<Option<Verdict>> {
        let unknown = Some(Verdict::uniform(rows.clone(), None));
        let judged = or_without_zones(self.judge_zones(rows.clone(), probe, segments), unknown)?;
        let Some(zones) = judged else { return Ok(None) };
        let (mut settled, mut ready) = (Verdict::uniform(0..0, None), true);
        for open in zones.possible.difference(&zones.certain).ranges(rows) {
            match self.data.prune(open, probe, segments)? {
                Some(part) => settled.append(&part, 0),
                None => ready = false,
            }
        }
        Ok(ready.then(|| settled.or(&Verdict { possible: zones.certain.clone(), ..zones })))
    }
}
