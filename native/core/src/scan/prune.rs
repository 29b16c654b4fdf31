//! Ruling rows out by statistics, dictionaries and Bloom filters, before any is decoded.

use std::ops::Range;

use super::conjunct::Conjunct;
use super::path_filter::PathFilter;
use crate::error::Result;
use crate::expr::{Evidence, Predicate, Probe, Verdict};
use crate::file::File;
use crate::layout::Segments;
use crate::range_set::RangeSet;

/// The rows pruned at once, which bounds the dictionaries and zone maps that are needed together.
const SPAN_ROWS: usize = 1 << 23;

/// The rows that count as a zone in a file with no zone map.
const USUAL_ZONE_LEN: usize = 8192;

/// The pruning of one span of rows. Every conjunct's statistics come first, so that no dictionary
/// is fetched for rows that they rule out.
pub(super) struct Pruning {
    pub(super) span: Range<usize>,
    /// The rows of the span that the scan's range and selection leave.
    wanted: RangeSet<usize>,
    /// Those of the span that may still pass, and the conjuncts whose dictionaries have yet to be
    /// tried. It is `None` until the statistics have been.
    progress: Option<(RangeSet<usize>, Vec<usize>)>,
    /// That of the last zone map used.
    zone_len: usize,
}

impl Pruning {
    /// Starts on the next span of `candidates` from the row `start` on, if there is one.
    pub(super) fn next(
        candidates: &RangeSet<usize>,
        start: usize,
        has_conjuncts: bool,
    ) -> Option<Self> {
        let start = candidates.ranges(start..usize::MAX).next()?.start;
        // With nothing to prune by, one span lets a window gather scattered rows from the whole file.
        let end = if has_conjuncts { start + SPAN_ROWS } else { usize::MAX };
        let wanted: RangeSet<_> = candidates.ranges(start..end).collect();
        let span = start..*wanted.boundaries().1.last()?;
        Some(Self { span, wanted, progress: None, zone_len: USUAL_ZONE_LEN })
    }

    /// The wanted rows that may pass, or `None` until the segments that it has asked for are here.
    pub(super) fn advance(
        &mut self,
        file: &File,
        conjuncts: &mut [Conjunct],
        on_paths: Option<&PathFilter>,
        segments: &mut Segments,
    ) -> Result<Option<RangeSet<usize>>> {
        if self.progress.is_none() {
            let mut possible = self.by_statistics(file, conjuncts, segments)?;
            if let Some(filter) = on_paths {
                let both = possible.zip(filter.possible(file, self.span.clone(), segments)?);
                possible = both.map(|(rows, by_paths)| rows.intersection(&by_paths));
            }
            self.progress = possible.map(|possible| (possible, (0..conjuncts.len()).collect()));
        }
        let Some((possible, pending)) = &mut self.progress else { return Ok(None) };
        let mut next = 0;
        while let Some(&index) = pending.get(next) {
            if by_dictionaries(&mut conjuncts[index], possible, file, segments)? {
                pending.remove(next);
            } else if segments.store.prefetches() {
                // Far away, one round trip for all conjuncts beats the bytes that the first might save.
                next += 1;
            } else {
                break;
            }
        }
        let left = self.wanted.intersection(possible);
        Ok((pending.is_empty() || left.is_empty()).then_some(left))
    }

    /// How many zones held a wanted row, and hold none of those `left`.
    pub(super) fn zones_pruned(&self, left: &RangeSet<usize>) -> u64 {
        let zone_len = self.zone_len;
        let count = |rows: &RangeSet<usize>| -> u64 {
            let runs = rows.ranges(self.span.clone());
            let zones: RangeSet<_> =
                runs.map(|run| run.start / zone_len..run.end.div_ceil(zone_len)).collect();
            zones.ranges(0..usize::MAX).map(|zones| zones.len() as u64).sum()
        };
        if *left == self.wanted { 0 } else { count(&self.wanted) - count(left) }
    }

    fn by_statistics(
        &mut self,
        file: &File,
        conjuncts: &mut [Conjunct],
        segments: &mut Segments,
    ) -> Result<Option<RangeSet<usize>>> {
        let (mut possible, mut ready) = (RangeSet::of(self.span.clone()), true);
        for Conjunct { predicate, certain, .. } in conjuncts {
            match judge(predicate, Evidence::Statistics, file, self.span.clone(), segments)? {
                Some(verdict) => {
                    possible = possible.intersection(&verdict.possible);
                    self.zone_len = verdict.zone_len.unwrap_or(self.zone_len);
                    *certain = verdict.certain;
                }
                None => ready = false,
            }
            if possible.intersection(&self.wanted).is_empty() {
                return Ok(Some(RangeSet::empty()));
            }
        }
        Ok(ready.then_some(possible))
    }
}

/// Narrows `possible` by the dictionaries of one conjunct, and tells whether all of them were here.
fn by_dictionaries(
    conjunct: &mut Conjunct,
    possible: &mut RangeSet<usize>,
    file: &File,
    segments: &mut Segments,
) -> Result<bool> {
    let evidence = match conjunct.predicate {
        Predicate::Leaf(_) => Evidence::Dictionaries,
        // Statistics may settle one part, and a dictionary another.
        _ => Evidence::Both,
    };
    let open = possible.difference(&conjunct.certain);
    let (mut found, mut ready) = (Verdict::uniform(0..0, None), true);
    for rows in open.ranges(0..usize::MAX) {
        match judge(&conjunct.predicate, evidence, file, rows.clone(), segments)? {
            Some(verdict) => found.append(&verdict, 0),
            None => {
                found.push(rows, None);
                ready = false;
            }
        }
    }
    *possible = possible.difference(&open.difference(&found.possible));
    conjunct.certain = conjunct.certain.union(&found.certain);
    Ok(ready)
}

/// What `evidence` shows of `rows`, or `None` until more segments are here.
fn judge(
    predicate: &Predicate,
    evidence: Evidence,
    file: &File,
    rows: Range<usize>,
    segments: &mut Segments,
) -> Result<Option<Verdict>> {
    let mut by_layout =
        |probe: Probe| judge_test(probe.using(evidence), file, rows.clone(), segments);
    judge_with(predicate, &rows, &mut by_layout)
}

/// Combines the verdicts that `of_test` gives on each of a predicate's tests.
pub(super) fn judge_with(
    predicate: &Predicate,
    rows: &Range<usize>,
    of_test: &mut dyn FnMut(Probe) -> Result<Option<Verdict>>,
) -> Result<Option<Verdict>> {
    match predicate {
        Predicate::Leaf(leaf) => {
            let verdict = of_test(leaf.probe())?;
            Ok(verdict
                .map(|verdict| if leaf.inverted { verdict.not(rows.clone()) } else { verdict }))
        }
        Predicate::Pair(_) => Ok(Some(Verdict::uniform(rows.clone(), None))),
        Predicate::And(parts) | Predicate::Or(parts) => {
            let all = matches!(predicate, Predicate::And(_));
            let mut joined = Some(Verdict::uniform(rows.clone(), Some(all)));
            for part in parts {
                let both = joined.zip(judge_with(part, rows, of_test)?);
                joined = both
                    .map(|(joined, part)| if all { joined.and(&part) } else { joined.or(&part) });
            }
            Ok(joined)
        }
    }
}

/// Apart from the recursion, to keep its large frame off the stack.
#[inline(never)]
fn judge_test(
    probe: Probe,
    file: &File,
    rows: Range<usize>,
    segments: &mut Segments,
) -> Result<Option<Verdict>> {
    if let known @ Some(_) = decide_for_file(file, probe)? {
        return Ok(Some(Verdict::uniform(rows, known)));
    }
    let verdict = file.layout().prune(rows.clone(), probe, segments)?;
    if !probe.may_use_dictionaries() {
        return Ok(verdict);
    }
    // Bloom filters are read in the same step as dictionaries.
    let both = verdict.zip(file.prune_by_bloom_filters(rows, probe, segments)?);
    Ok(both.map(|(verdict, filtered)| Verdict {
        possible: verdict.possible.intersection(&filtered.possible),
        ..verdict
    }))
}

/// What the file's own statistics say of a probe.
fn decide_for_file(file: &File, probe: Probe) -> Result<Option<bool>> {
    if !probe.may_use_statistics() {
        return Ok(None);
    }
    let root = file.dtype();
    let (position, dtype) = match (root.fields(), probe.field()) {
        (None, _) => (0, root),
        (Some(fields), Some((position, inner)))
            if inner.field().is_none() && !root.is_nullable() =>
        {
            (position, &fields[position].dtype)
        }
        _ => return Ok(None),
    };
    Ok(probe.test().decide(&file.stored_statistics(position)?, dtype, file.layout().rows()))
}
