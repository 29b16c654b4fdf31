//! The contest between encodings for one array, and for its children in turn.

use super::{Input, Policy};
use crate::column::{Column, Data};
use crate::dtype::{DType, Kind};
use crate::encoding::{
    Encodings, boolean, decimal, extension, fixed_size_list, list, null, primitive, structure,
    varbin,
};
use crate::error::{Result, error};
use crate::wire::array::ArrayNode;

/// What an encoder hands its children to.
pub struct Cascade<'a> {
    encodings: &'a Encodings,
    policy: &'a Policy,
}

/// The encoding that holds any values of a type.
fn plain(dtype: &DType) -> &'static str {
    match dtype.kind() {
        Kind::Null => null::ID,
        Kind::Bool => boolean::ID,
        Kind::Primitive(_) => primitive::ID,
        Kind::Decimal { .. } => decimal::ID,
        Kind::Utf8 | Kind::Binary => varbin::ID,
        Kind::Struct(_) => structure::ID,
        Kind::List(_) => list::ID,
        Kind::FixedSizeList(..) => fixed_size_list::ID,
        Kind::Map { .. } => "vortex.map",
        Kind::Union { .. } => "vortex.union",
        Kind::Variant => "vortex.variant",
        Kind::Extension(_) => extension::ID,
    }
}

impl<'a> Cascade<'a> {
    pub(super) fn new(encodings: &'a Encodings, policy: &'a Policy) -> Self {
        Self { encodings, policy }
    }

    /// Encodes a child that was derived from the parent's values, such as codes or offsets.
    pub fn compress(&mut self, column: &Column) -> Result<ArrayNode> {
        self.choose(&Input::new(column), &[])
    }

    /// Encodes a child that holds values of its own, such as a field or the elements of a list.
    pub fn compress_nested(&mut self, column: &Column) -> Result<ArrayNode> {
        self.compress(column)
    }

    /// The validity child for `input`, if it has nulls.
    pub fn validity(&mut self, input: &Input) -> Result<Option<ArrayNode>> {
        let Some(valid) = input.validity() else { return Ok(None) };
        let bits = Data::Bool(valid.clone());
        let column = Column::from_data(DType::required(Kind::Bool), bits, input.memory());
        self.compress_nested(&column).map(Some)
    }

    /// Stores `input` in the encoding `id`. It is an error if that is not allowed or does not apply.
    pub fn encode_as(&mut self, id: &str, input: &Input) -> Result<ArrayNode> {
        let encoding = self.encodings.get(id).filter(|_| self.policy.allowed.contains(id));
        let node = encoding.map(|encoding| encoding.encode(input, self)).transpose()?.flatten();
        node.ok_or_else(|| error!(Unsupported, "{} cannot be written as {id}", input.dtype()))
    }

    pub(crate) fn choose(&mut self, input: &Input, _avoid: &[&str]) -> Result<ArrayNode> {
        self.encode_as(plain(input.dtype()), input)
    }
}
