//! `vortex.union`: a type id for each row, and a full-length child for each alternative.

use super::Encoding;
use super::parts::build;
use crate::array::{Array, Decoder, Node};
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::{DType, Kind, PType};
use crate::error::Result;
use crate::rows::Rows;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.union";

pub(super) struct Union;

impl Encoding for Union {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Kind::Union { variants, .. } = node.dtype.storage().kind() else {
            return Err(node.wrong_dtype());
        };
        node.expect_only_children(1 + variants.len())?;
        let type_ids =
            node.child(0, &DType::primitive(PType::U8, node.dtype.is_nullable()), node.len)?;
        let variants = variants
            .iter()
            .zip(1..)
            .map(|(variant, index)| node.child(index, &variant.dtype, node.len));
        Ok(node.array(Alternatives { type_ids, variants: variants.collect::<Result<_>>()? }))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        let Kind::Union { .. } = input.dtype().kind() else { return Ok(None) };
        let union = input.column().union();
        let type_ids = union.type_ids.bytes().iter().map(|&id| id.into());
        let type_ids =
            build::with_nulls_of(input, build::integers(PType::U8, type_ids, input.memory())?);
        let mut node = ArrayNode::new(ID);
        for child in [&type_ids].into_iter().chain(&union.variants) {
            node.children.push(cascade.compress_nested(child)?);
        }
        Ok(Some(node))
    }
}

struct Alternatives {
    type_ids: Array,
    variants: Vec<Array>,
}

impl Decoder for Alternatives {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let (start, type_ids) = (out.len(), self.type_ids.column(rows, out.memory())?);
        let union = out.union_mut()?;
        union.type_ids.extend(type_ids.fixed().values.bytes())?;
        for (variant, out) in self.variants.iter().zip(&mut union.variants) {
            variant.read(rows, out)?;
        }
        out.mask_like(start, &type_ids);
        Ok(())
    }
}
