//! `vortex.masked`: values with no nulls, and a validity. Every validity child is read this way.

use super::parts::build;
use super::{Encoding, constant};
use crate::array::{Array, Node, Nullable};
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::error::Result;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.masked";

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

    fn estimate(&self, input: &Input, _: &mut Cascade) -> Result<Option<usize>> {
        let uniform = input.null_count() > 0 && constant::is_uniform(input);
        Ok(uniform.then(|| input.validity_size() + 3 * NODE_BYTES))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        if !input.dtype().is_nullable() || !input.is_leaf() || !constant::fits_scalars(input) {
            return Ok(None);
        }
        let values = if constant::is_uniform(input) && cascade.may_use(constant::ID) {
            constant::node(&input.column().scalar(input.sample().rows[0])?, input.dtype())?
        } else {
            let mut values = Column::new(input.dtype(), input.memory());
            values.append(input.column(), 0..input.len())?;
            cascade.compress(&build::without_nulls(values, false))?
        };
        Ok(Some(ArrayNode::new(ID).with_children([values]).with_children(cascade.validity(input)?)))
    }
}
