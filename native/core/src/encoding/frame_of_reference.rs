//! `fastlanes.for`: integers as their distance from one reference.

use std::ops::Range;

use super::parts::stand_ins::StandIns;
use super::{Encoding, bit_packed};
use crate::array::{Array, Decoder, Node};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::dtype::PType;
use crate::error::Result;
use crate::expr::Test;
use crate::kernel;
use crate::kernel::with_lane;
use crate::memory::Memory;
use crate::range_set::RangeSet;
use crate::readable_since;
use crate::rows::Rows;
use crate::scalar::{Scalar, i256};
use crate::wire::array::ArrayNode;
use crate::wire::scalar::ProtoScalar;

pub(super) const ID: &str = "fastlanes.for";

pub(super) struct FrameOfReference;

impl Encoding for FrameOfReference {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let ptype = node.integer_ptype()?;
        node.expect_only_children(1)?;
        let reference = node.integer(&node.metadata()?)?;
        node.in_signed_frame.set(ptype.is_signed());
        let child = node.stored_child(0)?;
        if &*child.id == bit_packed::ID {
            return node.parse_below(child, node.dtype, node.len, |child| {
                bit_packed::parse_plus(child, reference)
            });
        }
        Ok(node.array(Shifted {
            distances: StandIns::new(node.child(0, node.dtype, node.len)?),
            reference,
            ptype,
        }))
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        let min = input
            .extent()
            .map(|extent| extent.min)
            .filter(|&min| min != 0 && cascade.may_use(bit_packed::ID));
        Ok(min
            .and_then(|min| bit_packed::plan_above(input, min))
            .map(|plan| NODE_BYTES + 8 + plan.size))
    }

    fn slowness(&self) -> usize {
        2
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let (Some(ptype), Some(extent)) = (input.ptype(), input.extent()) else { return Ok(None) };
        let distances = if cascade.may_use(bit_packed::ID) {
            bit_packed::encode_above(input, extent.min, cascade)?
        } else {
            let mut distances = Column::new(input.dtype(), input.memory());
            distances.append(input.column(), 0..input.len())?;
            with_lane!(ptype.width(), |T| kernel::add(
                distances.lanes_from::<T>(0)?,
                -extent.min as u64
            ));
            let scalars =
                cascade.policy().oldest_reader >= readable_since::SIGNED_SCALARS_IN_A_FRAME;
            Some(cascade.compress_among(&distances, &|_| scalars)?)
        };
        let reference = ProtoScalar::new(&Scalar::Int(extent.min), input.dtype())?;
        Ok(distances
            .map(|child| ArrayNode::new(ID).with_metadata(&reference).with_children([child])))
    }
}

struct Shifted {
    distances: StandIns,
    reference: i128,
    ptype: PType,
}

impl Shifted {
    fn distances_of(&self, keys: &RangeSet<i256>) -> RangeSet<i256> {
        // The sum wraps, so a value can also come from a distance one whole turn away.
        let (min, max) = self.ptype.range();
        let turns = [min - max - 1, 0, max + 1 - min].map(|turn| i256::from(turn - self.reference));
        let passing = keys.ranges(min.into()..(max + 1).into());
        passing.flat_map(|keys| turns.map(|shift| keys.start + shift..keys.end + shift)).collect()
    }
}

impl Decoder for Shifted {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let start = out.len();
        self.distances.read(rows, out)?;
        with_lane!(self.ptype.width(), |T| kernel::add(
            out.lanes_from::<T>(start)?,
            self.reference as u64
        ));
        Ok(())
    }

    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let translate = |keys: &_| Some(self.distances_of(keys));
        if self.distances.test(test, translate, rows.clone(), memory, out)? {
            return Ok(());
        }
        array.test_by_decoding(test, rows, memory, out)
    }
}
