//! The decoder that adds a validity to values that have none.

use std::ops::{Range, RangeInclusive};

use super::{Array, Decoder};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::error::Result;
use crate::expr::Test;
use crate::memory::Memory;
use crate::rows::Rows;

/// Values with nulls where the validity is false.
pub(crate) struct Nullable {
    pub(crate) values: Array,
    pub(crate) validity: Option<Array>,
}

impl Decoder for Nullable {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let start = out.len();
        self.values.read(rows, out)?;
        if let Some(validity) = &self.validity {
            out.mask(start, &validity.bits(rows, out.memory())?);
        }
        Ok(())
    }

    fn test(
        &self,
        _: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let start = out.len();
        self.values.test(test, rows.clone(), memory, out)?;
        if let Some(validity) = &self.validity {
            out.and_at(start, &validity.bits(Rows::from(rows), memory)?);
        }
        Ok(())
    }

    fn bounds(&self) -> Option<RangeInclusive<i128>> {
        self.values.bounds()
    }

    fn reads_paths(&self) -> bool {
        true
    }
}
