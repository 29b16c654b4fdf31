//! `vortex.variant`: variants in another encoding, and maybe typed values that overlay them.

use prost::Message;

use super::parts::unshred::{Parts, Shredding};
use super::{Encoding, parquet_variant};
use crate::array::{Array, Decoder, Node};
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::Kind;
use crate::error::Result;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;
use crate::wire::proto_dtype::ProtoDType;

pub(crate) const ID: &str = "vortex.variant";

pub(super) struct Variant;

#[derive(Message)]
struct Metadata {
    #[prost(message, optional, tag = "1")]
    shredded_dtype: Option<ProtoDType>,
}

impl Encoding for Variant {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        if *node.dtype.storage().kind() != Kind::Variant {
            return Err(node.wrong_dtype());
        }
        node.buffers::<0>()?;
        let Metadata { shredded_dtype } = node.metadata()?;
        node.expect_children(1 + usize::from(shredded_dtype.is_some()))?;
        let core = node.child(0, node.dtype, node.len)?;
        let Some(dtype) = shredded_dtype else { return Ok(core) };
        Ok(node.array(Overlay { core, shredded: node.child(1, &dtype.to_dtype()?, node.len)? }))
    }

    /// A shredded child stays in the form in which it was supplied, inside the core.
    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Kind::Variant = input.dtype().kind() else { return Ok(None) };
        let core = cascade.encode_as(parquet_variant::ID, input)?;
        Ok(Some(ArrayNode::new(ID).with_children([core])))
    }
}

struct Overlay {
    core: Array,
    shredded: Array,
}

impl Decoder for Overlay {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let core = self.core.column(rows, out.memory())?;
        let mut shredded = self.shredded.column(rows, out.memory())?;
        shredded.check(0)?;
        let (start, stored) = (out.len(), &core.structure().fields);
        let parts = Parts { metadata: &stored[0], value: Some(&stored[1]), typed: Some(&shredded) };
        parts.unshred(Shredding::Plain, |row| core.is_valid(row), out)?;
        out.mask_like(start, &core);
        Ok(())
    }
}
