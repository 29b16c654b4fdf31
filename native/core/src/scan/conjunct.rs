//! Testing rows against one of the predicates that they must all pass.

use super::options::ScanOptions;
use super::window::{BLOCK_ROWS, Next, Window};
use crate::bitmap::Bitmap;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Filter, Predicate, bind};
use crate::layout::{LayoutNode, Segments};
use crate::memory::Memory;
use crate::range_set::RangeSet;
use crate::rows::Rows;

/// An optional conjunct is judged once it has tested this many rows.
const TRIAL_ROWS: usize = 1 << 16;

/// What a conjunct did more than about this many rows ago counts for less and less.
const REMEMBERED_ROWS: usize = 1 << 19;

/// What a dropped row saves the scan and its caller, in the unit of [`Predicate::cost`].
const ROW_WORTH: f64 = 20.0;

/// What a scan does with a conjunct besides pruning by it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It tests every row.
    Required,
    /// It tests rows for as long as that pays.
    Optional,
    /// Nothing.
    PruneOnly,
}

/// One of the predicates that a row must all pass.
pub(super) struct Conjunct {
    pub(super) predicate: Predicate,
    /// Rows of the current span that pruning showed to pass, so that they need no test.
    pub(super) certain: RangeSet<usize>,
    role: Role,
    /// The rows that it has lately tested, and how many of them it dropped.
    tested: usize,
    dropped: usize,
}

impl Conjunct {
    /// The conjuncts of a scan's filters.
    pub(super) fn all_of(
        options: &ScanOptions,
        root: &DType,
        memory: &Memory,
    ) -> Result<Vec<Self>> {
        let mut conjuncts = Vec::new();
        let mut add = |filter: &Filter, role| {
            let role = if options.prune_only { Role::PruneOnly } else { role };
            let predicates = bind(filter, root, options.float_rules, memory)?.into_conjuncts();
            conjuncts.extend(predicates.into_iter().map(|predicate| Self {
                predicate,
                certain: RangeSet::empty(),
                role,
                tested: 0,
                dropped: 0,
            }));
            Result::<()>::Ok(())
        };
        options.filter.iter().try_for_each(|filter| add(filter, Role::Required))?;
        options.optional_filter.iter().try_for_each(|filter| add(filter, Role::Optional))?;
        Ok(conjuncts)
    }

    /// Those of `rows` that it is sure not to drop.
    pub(super) fn spares(&self, rows: RangeSet<usize>) -> RangeSet<usize> {
        if self.tests_rows() { rows.intersection(&self.certain) } else { rows }
    }

    pub(super) fn tests_rows(&self) -> bool {
        self.role != Role::PruneOnly
    }

    /// The cost of each row that this has dropped lately. The cheapest conjunct goes first.
    pub(super) fn cost_per_dropped_row(&self) -> f64 {
        // Before any test, this supposes that half the rows are dropped.
        self.predicate.cost() * (self.tested + 2) as f64 / (self.dropped + 1) as f64
    }

    fn is_certain(&self, rows: Rows) -> bool {
        let extent = rows.extent();
        self.certain.covers(Some(&extent.start), Some(&(extent.end - 1))) == Some(true)
    }

    /// Asks for the segments that testing `rows` needs, and tells whether all are here.
    pub(super) fn plan(
        &self,
        root: &LayoutNode,
        rows: Rows,
        segments: &mut Segments,
    ) -> Result<bool> {
        let mut open = rows.blocks(BLOCK_ROWS).filter(|&block| !self.is_certain(block));
        open.try_fold(
            true,
            |ready, block| Ok(ready & plan(&self.predicate, root, block, segments)?),
        )
    }

    /// What is left of `window` after this test.
    pub(super) fn apply(
        &mut self,
        root: &LayoutNode,
        window: &Window,
        next: Next,
        segments: &mut Segments,
    ) -> Result<Window> {
        let (mut answers, mut spared) = (Bitmap::new(), 0);
        let left = window.retain(next, |block, passing| {
            if self.is_certain(block) {
                spared += passing.count_ones();
                return Ok(());
            }
            self.test_block(root, block, segments, &mut answers)
                .map(|()| passing.and_at(0, &answers))
        })?;
        let before = window.count();
        self.record(before - spared, before - left.count());
        Ok(left)
    }

    fn record(&mut self, tested: usize, dropped: usize) {
        if self.tested > REMEMBERED_ROWS {
            (self.tested, self.dropped) = (self.tested / 2, self.dropped / 2);
        }
        self.tested += tested;
        self.dropped += dropped;
        let has_stopped_paying =
            self.tested >= TRIAL_ROWS && self.cost_per_dropped_row() > ROW_WORTH;
        if self.role == Role::Optional && has_stopped_paying {
            self.role = Role::PruneOnly;
        }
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
            (Err(error), (first, Some(second))) if error.may_fit_in_parts() => {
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
