//! The sink of a point read: rows in any order, with repeats, as one batch.

use super::{Accepted, Batches, Reader, Sink};
use crate::column::Column;
use crate::error::Result;
use crate::rows::Rows;

/// Collects the batches of a scan over the distinct rows, and then puts them in the order asked for.
pub(in crate::scan) struct Take {
    rows: Vec<usize>,
    batches: Batches,
    collected: Option<Column>,
    is_delivered: bool,
}

impl Take {
    pub(in crate::scan) fn new(rows: &[u64], batches: Batches) -> Self {
        let rows = rows.iter().map(|&row| row as usize).collect();
        Self { rows, batches, collected: None, is_delivered: false }
    }

    fn deliver(&mut self) -> Result<()> {
        let (Some(collected), batch) = (&mut self.collected, self.batches.batch_mut()) else {
            return Ok(());
        };
        if self.rows.is_sorted_by(|a, b| a < b) {
            std::mem::swap(batch, collected);
        } else {
            let mut distinct = self.rows.clone();
            distinct.sort_unstable();
            distinct.dedup();
            let rank = |row: &usize| distinct.partition_point(|other| other < row);
            batch.gather(collected, &self.rows.iter().map(rank).collect::<Vec<_>>())?;
        }
        self.collected = None;
        Ok(())
    }
}

impl Sink for Take {
    fn accept(&mut self, rows: Rows, reader: &mut Reader) -> Result<Accepted> {
        let Accepted { count, .. } = self.batches.accept(rows, reader)?;
        match &mut self.collected {
            Some(collected) => collected.append(self.batches.batch(), 0..count)?,
            None => self.collected = Some(self.batches.take_batch()),
        }
        Ok(Accepted { count, has_batch: false })
    }

    fn finish(&mut self) -> Result<bool> {
        self.batches.finish()?;
        self.deliver()?;
        Ok(!std::mem::replace(&mut self.is_delivered, true))
    }

    fn batch(&self) -> &Column {
        self.batches.batch()
    }

    fn take_batch(&mut self) -> Column {
        self.batches.take_batch()
    }

    fn positions(&self) -> Option<Rows<'_>> {
        Some(Rows::Picked(&self.rows))
    }
}
