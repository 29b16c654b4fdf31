//! Point reads: rows in any order, with repeats, as one batch.

use super::Step;
use super::pipeline::Pipeline;
use crate::column::Column;
use crate::error::Result;

/// Collects the batches of a scan over the distinct rows, and then puts them in the order asked for.
pub(super) struct Take {
    pub(super) rows: Vec<usize>,
    distinct: Vec<u64>,
    collected: Option<Column>,
    delivered: bool,
}

impl Take {
    pub(super) fn new(rows: &[u64]) -> Self {
        let mut distinct = rows.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        Self {
            rows: rows.iter().map(|&row| row as usize).collect(),
            distinct,
            collected: None,
            delivered: false,
        }
    }

    /// The rows to scan, in order.
    pub(super) fn distinct(&self) -> &[u64] {
        &self.distinct
    }

    pub(super) fn poll(&mut self, pipeline: &mut Pipeline) -> Result<Step> {
        loop {
            match (pipeline.poll()?, &mut self.collected) {
                (Step::Batch, Some(collected)) => {
                    collected.append(&pipeline.batcher.batch, 0..pipeline.batcher.batch.len())?;
                }
                (Step::Batch, None) => self.collected = Some(pipeline.batcher.take()),
                (Step::End, _) if !self.delivered => {
                    self.deliver(&mut pipeline.batcher.batch)?;
                    self.delivered = true;
                    return Ok(Step::Batch);
                }
                (step, _) => return Ok(step),
            }
        }
    }

    fn deliver(&mut self, batch: &mut Column) -> Result<()> {
        let Some(collected) = &mut self.collected else { return Ok(()) };
        if self.rows.is_sorted() && self.rows.len() == self.distinct.len() {
            std::mem::swap(batch, collected);
        } else {
            let rank = |&row: &usize| self.distinct.partition_point(|&known| known < row as u64);
            batch.gather(collected, &self.rows.iter().map(rank).collect::<Vec<_>>())?;
        }
        self.collected = None;
        Ok(())
    }
}
