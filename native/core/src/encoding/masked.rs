//! `vortex.masked`: values with no nulls, and a validity. Every validity child is read this way.

use std::ops::{Range, RangeInclusive};

use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::error::Result;
use crate::expr::Test;
use crate::memory::Memory;

pub(crate) const ID: &str = "vortex.masked";

pub(super) struct Masked;

impl Encoding for Masked {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        if !node.dtype.is_nullable() {
            return Err(node.wrong_dtype());
        }
        node.buffers::<0>()?;
        let values = node.child(0, &node.dtype.with_nullable(false), node.len)?;
        Ok(node.array(Nullable { values, validity: node.validity_after(1)? }))
    }
}

/// Values with nulls where the validity is false.
pub(super) struct Nullable {
    pub(super) values: Array,
    pub(super) validity: Option<Array>,
}

impl Nullable {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
        let start = out.len();
        self.values.read(rows, out)?;
        if let Some(validity) = &self.validity {
            out.mask(start, &validity.bits(rows, out.memory())?);
        }
        Ok(())
    }
}

impl Decoder for Nullable {
    decode_and_select_by_read!();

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
            out.and_at(start, &validity.bits(&Rows::Run(rows), memory)?);
        }
        Ok(())
    }

    fn bounds(&self) -> Option<RangeInclusive<i128>> {
        self.values.bounds()
    }
}
