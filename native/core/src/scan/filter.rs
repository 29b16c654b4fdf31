//! Pruning and testing rows, one conjunct at a time.

use std::ops::Range;

use super::queue::RowQueue;
use crate::bitmap::Bitmap;
use crate::error::{ErrorKind, Result};
use crate::expr::{Predicate, Probe, Verdict};
use crate::file::File;
use crate::io::Segments;
use crate::layout::{LayoutNode, Rows};
use crate::range_set::RangeSet;

/// Rows are tested in blocks that fit the cache and end where zones usually do.
const BLOCK_ROWS: usize = 8192;

/// While one row in this many of a block is left, testing them all beats listing those.
const DENSE: usize = 32;

/// The rows that are being filtered.
#[derive(Default)]
pub(super) struct Window {
    pub(super) rows: RowQueue,
    /// For each of `rows`, whether it has passed every test so far.
    passing: Bitmap,
}

impl Window {
    pub(super) fn new(rows: RowQueue) -> Self {
        Self { passing: Bitmap::filled(rows.count(), true), rows }
    }

    fn push(&mut self, block: Rows, passing: &Bitmap, is_final: bool) {
        let count = passing.count_ones();
        if is_final || count * DENSE < block.count() {
            self.rows.push_passing(block, passing);
            self.passing.extend_constant(count, true);
        } else {
            self.rows.push(block);
            self.passing.extend(passing);
        }
    }
}

/// One of the predicates that a row must all pass.
pub(super) struct Conjunct {
    predicate: Predicate,
    /// Rows that statistics show to pass, so that they need no test.
    certain: RangeSet<usize>,
    tested: usize,
    passed: usize,
}

impl Conjunct {
    pub(super) fn new(predicate: Predicate) -> Self {
        Self { predicate, certain: RangeSet::empty(), tested: 0, passed: 0 }
    }

    /// The cost of each row that this has dropped so far. The cheapest conjunct goes first.
    pub(super) fn cost_per_dropped_row(&self) -> f64 {
        self.predicate.cost() * (self.tested + 2) as f64 / (self.tested - self.passed + 1) as f64
    }

    /// The rows among `rows` that may pass, or `None` until more segments are here.
    pub(super) fn prune(
        &mut self,
        file: &File,
        rows: Range<usize>,
        segments: &mut Segments,
    ) -> Result<Option<RangeSet<usize>>> {
        Ok(prune(&self.predicate, file, rows, segments)?.map(|verdict| {
            self.certain = verdict.certain;
            verdict.possible
        }))
    }

    fn is_certain(&self, rows: Rows) -> bool {
        let extent = rows.extent();
        self.certain.covers(Some(&extent.start), Some(&(extent.end - 1))) == Some(true)
    }

    pub(super) fn plan(
        &self,
        root: &LayoutNode,
        rows: Rows,
        segments: &mut Segments,
    ) -> Result<bool> {
        let mut open = blocks(rows).filter(|&block| !self.is_certain(block));
        open.try_fold(
            true,
            |ready, block| Ok(ready & plan(&self.predicate, root, block, segments)?),
        )
    }

    /// What is left of `window`. If this test `is_final`, all of its rows pass.
    pub(super) fn apply(
        &mut self,
        root: &LayoutNode,
        window: &Window,
        is_final: bool,
        segments: &mut Segments,
    ) -> Result<Window> {
        let (mut left, mut done) = (Window::default(), 0);
        let (mut passing, mut tested) = (Bitmap::new(), Bitmap::new());
        for block in window.rows.first(window.rows.count()).flat_map(blocks) {
            passing.clear();
            passing.extend_from_bytes(window.passing.bytes(), done..done + block.count());
            done += block.count();
            if !self.is_certain(block) {
                self.test_block(root, block, segments, &mut tested)?;
                passing.and_at(0, &tested);
            }
            left.push(block, &passing, is_final);
        }
        self.tested += window.passing.count_ones();
        self.passed += left.passing.count_ones();
        Ok(left)
    }

    /// Replaces `out` by whether each row passes.
    fn test_block(
        &self,
        root: &LayoutNode,
        rows: Rows,
        segments: &mut Segments,
        out: &mut Bitmap,
    ) -> Result<()> {
        out.clear();
        let tested = test(&self.predicate, root, rows, segments, out);
        match (tested, rows.split_at(rows.count().div_ceil(2))) {
            // Values too large to decode together may fit in halves.
            (Err(error), (first, Some(second))) if error.kind() == ErrorKind::OverBudget => {
                let mut rest = Bitmap::new();
                self.test_block(root, first, segments, out)?;
                self.test_block(root, second, segments, &mut rest)?;
                out.extend(&rest);
                Ok(())
            }
            (tested, _) => tested,
        }
    }
}

fn blocks(rows: Rows) -> impl Iterator<Item = Rows> {
    let mut rest = Some(rows);
    std::iter::from_fn(move || {
        let rows = rest?;
        let count = rows.count_below((rows.get(0) + 1).next_multiple_of(BLOCK_ROWS));
        let block;
        (block, rest) = rows.split_at(count);
        Some(block)
    })
}

/// What the file's own statistics say of a probe.
fn decide_for_file(file: &File, probe: Probe) -> Result<Option<bool>> {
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

fn prune(
    predicate: &Predicate,
    file: &File,
    rows: Range<usize>,
    segments: &mut Segments,
) -> Result<Option<Verdict>> {
    match predicate {
        Predicate::Leaf(leaf) => {
            let verdict = match decide_for_file(file, leaf.probe())? {
                None => file.layout().prune(rows.clone(), leaf.probe(), segments)?,
                known => Some(Verdict::uniform(rows.clone(), known)),
            };
            Ok(verdict.map(|verdict| if leaf.inverted { verdict.not(rows) } else { verdict }))
        }
        Predicate::Pair(_) => Ok(Some(Verdict::uniform(rows, None))),
        Predicate::And(parts) | Predicate::Or(parts) => {
            let all = matches!(predicate, Predicate::And(_));
            parts.iter().try_fold(
                Some(Verdict::uniform(rows.clone(), Some(all))),
                |joined, part| {
                    let both = joined.zip(prune(part, file, rows.clone(), segments)?);
                    Ok(both.map(
                        |(joined, part)| if all { joined.and(&part) } else { joined.or(&part) },
                    ))
                },
            )
        }
    }
}

fn plan(
    predicate: &Predicate,
    root: &LayoutNode,
    rows: Rows,
    segments: &mut Segments,
) -> Result<bool> {
    match predicate {
        Predicate::Leaf(leaf) => root.plan_test(rows, leaf.probe(), segments),
        Predicate::Pair(pair) => pair.operands.iter().try_fold(true, |ready, operand| {
            Ok(ready & root.plan(rows, &operand.shape, segments)?)
        }),
        Predicate::And(parts) | Predicate::Or(parts) => {
            parts.iter().try_fold(true, |ready, part| Ok(ready & plan(part, root, rows, segments)?))
        }
    }
}

/// Fills the empty `out` with whether each row passes.
fn test(
    predicate: &Predicate,
    root: &LayoutNode,
    rows: Rows,
    segments: &mut Segments,
    out: &mut Bitmap,
) -> Result<()> {
    match predicate {
        Predicate::Leaf(leaf) => {
            root.test(rows, leaf.probe(), segments, out)?;
            if leaf.inverted {
                out.invert();
            }
        }
        Predicate::Pair(pair) => {
            let mut decoded = pair.operands.each_ref().map(|operand| operand.shape.empty_like());
            decoded.iter_mut().try_for_each(|column| root.read(rows, segments, column))?;
            pair.apply(decoded.each_ref(), out)?;
        }
        Predicate::And(parts) | Predicate::Or(parts) => {
            let (all, mut passing) = (matches!(predicate, Predicate::And(_)), Bitmap::new());
            out.extend_constant(rows.count(), all);
            for part in parts {
                if out.count_ones() == if all { 0 } else { out.len() } {
                    break;
                }
                passing.clear();
                test(part, root, rows, segments, &mut passing)?;
                if all { out.and_at(0, &passing) } else { out.or(&passing) }
            }
        }
    }
    Ok(())
}
