//! `vortex.alp`: floats that are really decimals, as integers times a power of ten.

use std::ops::Range;

use alp::Exponents;
use prost::Message;

use super::patches::Patches;
use super::{Array, Decoder, Encoding, Node, Rows, decode_and_select_by_read, patches};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, PType};
use crate::error::{Result, ensure};
use crate::expr::{Test, key};
use crate::kernel::float::{Float, with_float};
use crate::memory::Memory;
use crate::scalar::i256;

pub(crate) const ID: &str = "vortex.alp";

/// Beyond this many boundaries, decoding costs less than translating a test.
const MOST_CUTS: usize = 16;

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    e: u32,
    #[prost(uint32, tag = "2")]
    f: u32,
    #[prost(message, optional, tag = "3")]
    patches: Option<patches::Metadata>,
}

pub(super) struct Alp;

impl Encoding for Alp {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let ptype = node.ptype(|ptype| matches!(ptype, PType::F32 | PType::F64))?;
        let Metadata { e, f, patches } = node.metadata()?;
        node.expect_only_children(1 + patches::child_count(patches))?;
        let largest = if ptype == PType::F32 { 10 } else { 18 };
        ensure!(
            e.max(f) <= largest,
            Corrupt,
            "the exponents {e} and {f} are too large for {ptype}"
        );
        Ok(node.array(Scaled {
            integers: node.child(
                0,
                &DType::primitive(ptype.signed(), node.dtype.is_nullable()),
                node.len,
            )?,
            exponents: Exponents { e: e as u8, f: f as u8 },
            patches: Patches::parse(node, 1, patches, node.dtype)?,
            ptype,
        }))
    }
}

struct Scaled {
    integers: Array,
    exponents: Exponents,
    patches: Option<Patches>,
    ptype: PType,
}

impl Scaled {
    fn read(&self, rows: &Rows, out: &mut Column) -> Result<()> {
        let start = out.len();
        self.integers.read(rows, out)?;
        with_float!(self.ptype.width(), |F| F::unscale_all(out.lanes_from(start)?, self.exponents));
        self.patches.iter().try_for_each(|patches| patches.apply(rows, 0, out, start))
    }

    /// The least integer whose float has at least this key. Unscaling never reverses an order.
    fn least_integer(&self, key: i256) -> i256 {
        let (mut low, last) = self.ptype.signed().range();
        let mut high = last + 1;
        while low < high {
            let middle = (low + high) >> 1;
            let bits = match self.ptype {
                PType::F32 => i64::from(f32::unscale(middle as u32, self.exponents) as i32),
                _ => f64::unscale(middle as u64, self.exponents) as i64,
            };
            if i256::from(key::float_key(bits, self.ptype)) < key {
                low = middle + 1
            } else {
                high = middle
            }
        }
        low.into()
    }
}

impl Decoder for Scaled {
    decode_and_select_by_read!();

    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let keys = match test {
            Test::NotNull => return self.integers.test(test, rows, memory, out),
            Test::Keys(keys) if keys.boundaries().1.len() <= MOST_CUTS => keys,
            _ => return array.test_by_decoding(test, rows, memory, out),
        };
        let (start, integers) = (out.len(), Test::Keys(keys.map(|&key| self.least_integer(key))));
        self.integers.test(&integers, rows.clone(), memory, out)?;
        if let Some(patches) = &self.patches {
            patches.test(test, &rows, memory, out, start)?;
            let mut valid = Bitmap::new();
            self.integers.test(&Test::NotNull, rows, memory, &mut valid)?;
            out.and_at(start, &valid);
        }
        Ok(())
    }
}
