//! `vortex.dict`: a code for each row, and the values that the codes stand for.

use std::ops::Range;
use std::sync::Arc;

use prost::Message;

use super::node::integer_dtype;
use super::whole::Whole;
use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read};
use crate::bitmap::Bitmap;
use crate::column::{Column, Index};
use crate::error::{Result, ensure};
use crate::expr::Test;
use crate::kernel::with_lane;
use crate::memory::Memory;

pub(crate) const ID: &str = "vortex.dict";

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    values_len: u32,
    #[prost(uint32, tag = "2")]
    codes_ptype: u32,
    #[prost(bool, optional, tag = "3")]
    nullable_codes: Option<bool>,
}

pub(super) struct Dictionary;

impl Encoding for Dictionary {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.expect_only_children(2)?;
        let Metadata { values_len, codes_ptype, nullable_codes } = node.metadata()?;
        let nullable = nullable_codes.unwrap_or(node.dtype.is_nullable());
        ensure!(
            !nullable || node.dtype.is_nullable(),
            Corrupt,
            "{} cannot have null codes",
            node.dtype
        );
        Ok(node.array(Coded {
            codes: node.child(0, &integer_dtype(codes_ptype, nullable)?, node.len)?,
            values: node.child(1, node.dtype, values_len as usize)?,
            decoded: Whole::new(),
        }))
    }
}

struct Coded {
    codes: Array,
    values: Array,
    decoded: Whole<Arc<Column>>,
}

impl Coded {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
        let mut codes = self.codes.column(rows, out.memory())?;
        if codes.null_count() == codes.len() {
            return out.append_nulls(codes.len());
        }
        // Nested values are never kept, as `out` may want only some of their fields.
        let nested = !out.data().children().is_empty();
        if nested || rows.len() < self.values.len() / 8 && self.decoded.spares_small_read() {
            codes.prepare_codes(self.values.len())?;
            let (start, fixed) = (out.len(), codes.fixed());
            let indices: Vec<_> = with_lane!(fixed.width, |T| fixed
                .values
                .typed::<T>()
                .iter()
                .map(|code| code.row())
                .collect());
            self.values.take(&indices, out)?;
            out.mask_like(start, &codes);
            return Ok(());
        }
        let values = self.decoded.get(|| {
            let mut values = self.values.column(&Rows::Run(0..self.values.len()), out.memory())?;
            values.check(0)?;
            Ok(Arc::new(values))
        })?;
        out.append_coded(values, &mut codes)
    }
}

impl Decoder for Coded {
    decode_and_select_by_read!();

    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        if self.values.len() > rows.len() {
            return array.test_by_decoding(test, rows, memory, out);
        }
        let mut passing = Bitmap::new();
        self.values.test(test, 0..self.values.len(), memory, &mut passing)?;
        match passing.count_ones() {
            0 => out.extend_constant(rows.len(), false),
            all if all == passing.len() => self.codes.test(&Test::NotNull, rows, memory, out)?,
            _ => self.codes.column(&Rows::Run(rows), memory)?.look_up_codes(&passing, out)?,
        }
        Ok(())
    }
}
