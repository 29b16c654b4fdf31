//! `vortex.constant`: one value for every row.

use std::ops::{Range, RangeInclusive};

use super::Encoding;
use crate::array::{Array, Decoder, Node};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::compress::{Cascade, Input};
use crate::dtype::{DType, Kind};
use crate::error::Result;
use crate::expr::Test;
use crate::memory::Memory;
use crate::rows::Rows;
use crate::scalar::Scalar;
use crate::wire::array::ArrayNode;
use crate::wire::scalar;
use crate::wire::scalar::ProtoScalar;

pub(crate) const ID: &str = "vortex.constant";

pub(super) struct Constant;

impl Encoding for Constant {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        node.expect_children(0)?;
        Ok(node.array(Repeated::parse(node)?))
    }

    fn estimate(&self, input: &Input, _: &mut Cascade) -> Result<Option<usize>> {
        Ok(only_value(input)?.map(|_| 0))
    }

    fn encode(&self, input: &Input, _: &mut Cascade) -> Result<Option<ArrayNode>> {
        only_value(input)?.map(|value| node(&value, input.dtype())).transpose()
    }
}

pub(super) fn node(value: &Scalar, dtype: &DType) -> Result<ArrayNode> {
    Ok(ArrayNode::new(ID).with_buffer(scalar::encode(value, dtype)?, 1))
}

fn only_value(input: &Input) -> Result<Option<Scalar>> {
    // An extension's constant goes beneath it, and the reference has none of the other types.
    let storable = !matches!(
        input.dtype().kind(),
        Kind::Null | Kind::Extension(_) | Kind::Union { .. } | Kind::Variant
    );
    match input.null_count() {
        nulls if nulls == input.len() && storable => Ok(Some(Scalar::Null)),
        0 if is_uniform(input) => input.column().scalar(0).map(Some),
        _ => Ok(None),
    }
}

/// Whether the values that are not null are all one, which a scalar can hold.
pub(super) fn is_uniform(input: &Input) -> bool {
    if !input.is_leaf() || !fits_scalars(input) {
        return false;
    }
    if let Some(extent) = input.extent() {
        return extent.min == extent.max;
    }
    let values = (0..input.len()).filter(|&row| input.column().is_valid(row));
    let mut values = values.map(|row| input.bytes(row));
    values.next().is_some_and(|first| values.all(|value| value == first))
}

/// Whether the reference accepts each of the values as a scalar of the column's own type.
pub(super) fn fits_scalars(input: &Input) -> bool {
    let (Kind::Extension(extension), Some(extent)) =
        (input.column().dtype().kind(), input.extent())
    else {
        return true;
    };
    extension.fits_scalar(extent.min) && extension.fits_scalar(extent.max)
}

/// The scalar in a node's only buffer.
pub(super) struct Repeated(pub(super) Scalar);

impl Repeated {
    pub(super) fn parse(node: &Node) -> Result<Self> {
        let [bytes] = node.buffers()?;
        node.scalar(&ProtoScalar::parse(&bytes)?).map(Self)
    }
}

impl Decoder for Repeated {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        out.append_scalar(&self.0, rows.count())
    }

    fn test(
        &self,
        array: &Array,
        test: &Test,
        rows: Range<usize>,
        memory: &Memory,
        out: &mut Bitmap,
    ) -> Result<()> {
        let (mut value, mut passes) = (Column::new(array.dtype(), memory), Bitmap::new());
        value.append_scalar(&self.0, 1)?;
        test.apply(&value, &mut passes)?;
        out.extend_constant(rows.len(), passes.get(0));
        Ok(())
    }

    fn bounds(&self) -> Option<RangeInclusive<i128>> {
        if let Scalar::Int(value) = self.0 { Some(value..=value) } else { None }
    }
}
