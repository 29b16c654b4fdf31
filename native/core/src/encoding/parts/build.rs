//! Putting nodes and their plain children together, for encoders.

use bytemuck::Pod;
use bytes::Bytes;
use prost::Message;

use crate::buffer::Buffer;
use crate::column::Column;
use crate::compress::Input;
use crate::compress::cost::unsigned_for;
use crate::dtype::{DType, PType};
use crate::error::Result;
use crate::kernel::{Lane, convert, with_lane};
use crate::memory::Memory;
use crate::wire::array::{ArrayBuffer, ArrayNode};

impl ArrayNode {
    /// A node of the encoding `id` with nothing in it.
    pub fn new(id: &str) -> Self {
        Self { id: id.into(), metadata: Bytes::new(), buffers: Vec::new(), children: Vec::new() }
    }

    /// Adds a buffer.
    #[must_use]
    pub fn with_buffer(mut self, bytes: impl Into<Bytes>, alignment: usize) -> Self {
        self.buffers.push(ArrayBuffer::new(bytes.into(), alignment));
        self
    }

    /// Adds children.
    #[must_use]
    pub fn with_children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub(crate) fn with_metadata(self, metadata: &impl Message) -> Self {
        Self { metadata: metadata.encode_to_vec().into(), ..self }
    }
}

/// A copy of `values` that counts against `memory`.
pub(crate) fn copy<T: Pod>(values: &[T], memory: &Memory) -> Result<Bytes> {
    let mut buffer = Buffer::new(memory);
    buffer.extend(values)?;
    Ok(buffer.take())
}

/// A column of `ptype` that holds the low bits of each of `values`.
pub(crate) fn integers(
    ptype: PType,
    values: impl ExactSizeIterator<Item = u64>,
    memory: &Memory,
) -> Result<Column> {
    let mut column = Column::new(&DType::primitive(ptype, false), memory);
    let buffer = &mut column.fixed_mut()?.values;
    with_lane!(ptype.width(), |T| {
        let lanes = buffer.grow::<T>(values.len())?;
        lanes.iter_mut().zip(values).for_each(|(lane, value)| *lane = T::from_low_bits(value));
    });
    Ok(column)
}

/// A column of the narrowest unsigned type that holds `largest`, which no value exceeds.
pub(crate) fn indices(
    largest: usize,
    values: impl ExactSizeIterator<Item = usize>,
    memory: &Memory,
) -> Result<Column> {
    integers(unsigned_for(largest as u64), values.map(|value| value as u64), memory)
}

/// The number that metadata names a column's number type by.
pub(crate) fn ptype_number(column: &Column) -> u32 {
    column.dtype().ptype().expect("the column holds numbers") as u32
}

/// The values of `column` in a child that is as nullable as `input` and has its nulls.
pub(crate) fn with_nulls_of(input: &Input, column: Column) -> Column {
    let mut column = without_nulls(column, input.dtype().is_nullable());
    input.validity().into_iter().for_each(|valid| column.mask(0, valid));
    column
}

/// What lies under the nulls of `column`, along with its values.
pub(crate) fn without_nulls(column: Column, nullable: bool) -> Column {
    let (dtype, memory) = (column.dtype().with_nullable(nullable), column.memory().clone());
    Column::from_data(dtype, column.into_parts().0, &memory)
}

/// Signed integers or decimals, each of which fits `width` bytes, as integers that wide.
pub(crate) fn narrowed(values: &Column, width: usize) -> Result<Column> {
    let mut column =
        Column::new(&DType::primitive(convert::signed_ptype(width), false), values.memory());
    let target = column.fixed_mut()?.values.grow(values.len() * width)?;
    convert::resize_signed(values.fixed().values.bytes(), values.fixed().width, target, width);
    Ok(column)
}
