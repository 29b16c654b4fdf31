//! Pruning by the parts of an optional filter that test paths into variant columns.

use std::ops::Range;

use super::prune::judge_with;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Filter, FloatRules, Predicate, Probe, Verdict, bind};
use crate::file::File;
use crate::layout::Segments;
use crate::memory::Memory;
use crate::range_set::RangeSet;
use crate::stats::Statistics;
use crate::variant::LeafType;

/// A filter on columns that are read as [paths](crate::Projection::Paths). It tests no row.
pub(super) struct PathFilter {
    predicate: Predicate,
    /// The type of the scan's batches, to which the predicate is bound.
    batch: DType,
    /// For each of their columns that holds paths, its position in the file.
    stored: Vec<Option<usize>>,
}

impl PathFilter {
    pub(super) fn new(
        filter: &Filter,
        batch: DType,
        stored: Vec<Option<usize>>,
        rules: FloatRules,
        memory: &Memory,
    ) -> Result<Self> {
        Ok(Self { predicate: bind(filter, &batch, rules, memory)?, batch, stored })
    }

    /// Those of `rows` that may pass, or `None` until the segments that it has asked for are here.
    pub(super) fn possible(
        &self,
        file: &File,
        rows: Range<usize>,
        segments: &mut Segments,
    ) -> Result<Option<RangeSet<usize>>> {
        let mut by_zones = |probe: Probe| self.judge(probe, file, rows.clone(), segments);
        Ok(judge_with(&self.predicate, &rows, &mut by_zones)?.map(|verdict| verdict.possible))
    }

    fn judge(
        &self,
        probe: Probe,
        file: &File,
        rows: Range<usize>,
        segments: &mut Segments,
    ) -> Result<Option<Verdict>> {
        let unknown = Verdict::uniform(rows.clone(), None);
        let &[column, path, part] = probe.path() else { return Ok(Some(unknown)) };
        let found = self.stored[column].and_then(|stored| {
            let path = &self.batch.fields()?[column].dtype.fields()?[path];
            let parts = path.dtype.fields()?;
            Some(((stored, &*path.name), &parts[part].dtype, LeafType::of(&parts.get(1)?.dtype)?))
        });
        let Some((path, tested, wanted)) = found else { return Ok(Some(unknown)) };
        let Some(zones) = file.path_zones(path, wanted, segments)? else { return Ok(None) };

        let (mut verdict, mut end) = (Verdict::uniform(0..0, None), rows.start);
        for (zone, typed) in zones {
            let within = zone.start.max(rows.start)..zone.end.min(rows.end);
            if within.is_empty() {
                continue;
            }
            // In such a zone no value is left to the first part, which holds those of other types.
            let empty = Statistics { null_count: Some(zone.len() as u64), ..Statistics::default() };
            let statistics = if part == 0 { &empty } else { &typed };
            verdict.push(end..within.start, None);
            end = within.end;
            verdict.push(within, probe.test().decide(statistics, tested, zone.len()));
        }
        verdict.push(end..rows.end, None);
        Ok(Some(verdict))
    }
}
