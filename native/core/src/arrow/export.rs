//! Columns to Arrow arrays, by moving their buffers.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions, make_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, DataType, FieldRef, SchemaRef, UnionFields};
use bytes::Bytes;

use super::export_strings::{Dictionaries, export_strings};
use super::export_types::{StringLayout, Types, null_alternative, table_fields};
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::column::{Column, Data, Fixed, List};
use crate::dtype::{DType, Kind};
use crate::encoding::parts::unshred::{Parts, Shredding};
use crate::error::{Error, Result, ensure, error};
use crate::memory::Memory;

/// Turns the batches of one dtype into Arrow record batches.
///
/// A batch's buffers are moved, and those that are views of a file's bytes keep their owner alive.
/// They count against their [`Memory`] until Arrow drops them.
#[derive(Debug)]
pub struct Exporter {
    dtype: DType,
    strings: StringLayout,
    schema: SchemaRef,
    dictionaries: Dictionaries,
}

impl Exporter {
    /// An exporter of columns of `dtype`.
    pub fn new(dtype: &DType, strings: StringLayout) -> Result<Self> {
        let schema = Arc::new(Types { strings, replace_nuls: false }.schema(dtype)?);
        Ok(Self { dtype: dtype.clone(), strings, schema, dictionaries: Dictionaries::default() })
    }

    /// The schema of every batch.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// The record batch that holds the rows of `column`.
    pub fn export(&mut self, column: Column) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(column.len()));
        let arrays = self.columns(column)?.into_iter().map(make_array).collect();
        RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options).map_err(corrupt)
    }

    /// The schema for the C Data Interface. A C string ends at a NUL, so each NUL in a name becomes
    /// `␀` (U+2400).
    pub fn c_schema(&self) -> Result<FFI_ArrowSchema> {
        let schema = Types { strings: self.strings, replace_nuls: true }.schema(&self.dtype)?;
        FFI_ArrowSchema::try_from(schema).map_err(|cause| error!(Unsupported, "{cause}"))
    }

    /// As [`Self::export`], as a struct array of the C Data Interface.
    pub fn export_c(&mut self, column: Column) -> Result<FFI_ArrowArray> {
        let batch = ArrayData::builder(DataType::Struct(self.schema.fields().clone()))
            .len(column.len())
            .child_data(self.columns(column)?);
        Ok(FFI_ArrowArray::new(&batch.build().map_err(corrupt)?))
    }

    fn columns(&mut self, mut column: Column) -> Result<Vec<ArrayData>> {
        let (given, expected) = (column.dtype(), &self.dtype);
        let fits = given.kind() == expected.kind();
        ensure!(fits, InvalidArgument, "a column of {given} is not one of {expected}");
        self.dictionaries.start_batch();
        let fields = self.schema.fields().clone();
        if table_fields(expected).is_none() {
            return Ok(vec![self.array(&mut column, fields[0].data_type())?]);
        }
        match column.data() {
            Data::Struct(_) if column.null_count() == 0 => {
                self.children(&mut column, &DataType::Struct(fields))
            }
            Data::Opaque(opaque) => Err(opaque.error()),
            _ => Err(error!(Corrupt, "a table that is not nullable has a null row")),
        }
    }

    /// Moves the values out of `column`. All that does not recurse is apart, to spare the stack.
    fn array(&mut self, column: &mut Column, data_type: &DataType) -> Result<ArrayData> {
        reshape(column, data_type)?;
        let children = self.children(column, data_type)?;
        self.assemble(column, data_type, children)
    }

    fn children(&mut self, column: &mut Column, data_type: &DataType) -> Result<Vec<ArrayData>> {
        let mut arrays = Vec::new();
        if column.data().children().is_empty() {
            return Ok(arrays);
        }
        let columns = column.data_mut()?.children_mut();
        for (child, (name, data_type)) in columns.iter_mut().zip(child_types(data_type)) {
            arrays.push(self.array(child, data_type).map_err(|error| match name {
                Some(name) => error.within(format_args!("column {name:?}")),
                None => error,
            })?);
        }
        Ok(arrays)
    }

    #[inline(never)]
    fn assemble(
        &mut self,
        column: &mut Column,
        data_type: &DataType,
        children: Vec<ArrayData>,
    ) -> Result<ArrayData> {
        let column = take(column);
        match column.data() {
            Data::Strings(_) | Data::Dictionary(_) => {
                return export_strings(column, data_type, &mut self.dictionaries);
            }
            Data::Null(len) => return Ok(ArrayData::new_null(data_type, *len)),
            _ => {}
        }
        let (len, memory) = (column.len(), column.memory().clone());
        let (data, validity) = column.into_parts();
        let array = ArrayData::builder(data_type.clone()).len(len).nulls(validity.map(nulls));
        let array = match (data, data_type) {
            (Data::Bool(bits), _) => array.add_buffer(bit_buffer(bits)),
            (Data::Fixed(Fixed { width: 8, values }), DataType::Decimal128(..)) => {
                array.add_buffer(widen_decimals(&values, &memory)?)
            }
            (Data::Fixed(Fixed { values, .. }), _) => array.add_buffer(moved(values)),
            (Data::Struct(_), DataType::Struct(_))
            | (Data::FixedList(_), DataType::FixedSizeList(..)) => array.child_data(children),
            (Data::List(List { offsets, .. }), DataType::List(_) | DataType::Map(..)) => {
                array.add_buffer(moved(offsets.into_buffer()?)).child_data(children)
            }
            (Data::FixedList(_), DataType::FixedSizeBinary(_)) => {
                array.buffers(children[0].buffers().to_vec())
            }
            (Data::Union(union), DataType::Union(..)) => {
                array.add_buffer(moved(union.type_ids)).child_data(children)
            }
            (Data::Opaque(opaque), _) => return Err(opaque.error()),
            _ => {
                return Err(error!(
                    InvalidArgument,
                    "the values do not have the form of their type"
                ));
            }
        };
        array.build().map_err(corrupt)
    }
}

fn take(column: &mut Column) -> Column {
    let nothing = Column::new(&DType::optional(Kind::Null), column.memory());
    std::mem::replace(column, nothing)
}

/// The type of each child, and its name if it has one.
#[inline(never)]
fn child_types(data_type: &DataType) -> Vec<(Option<&str>, &DataType)> {
    fn named(field: &FieldRef) -> (Option<&str>, &DataType) {
        (Some(field.name()), field.data_type())
    }
    match data_type {
        DataType::Struct(fields) => fields.iter().map(named).collect(),
        DataType::Union(fields, _) => fields.iter().map(|(_, field)| named(field)).collect(),
        DataType::List(item) | DataType::Map(item, _) | DataType::FixedSizeList(item, _) => {
            vec![(None, item.data_type())]
        }
        DataType::FixedSizeBinary(_) => vec![(None, &DataType::UInt8)],
        _ => Vec::new(),
    }
}

/// Gives a union or a shredded variant the form that it has in Arrow.
#[inline(never)]
fn reshape(column: &mut Column, data_type: &DataType) -> Result<()> {
    *column = match (column.data(), data_type) {
        (Data::Union(_), DataType::Union(fields, _)) => into_arrow_union(take(column), fields)?,
        (Data::Struct(parts), DataType::Struct(fields)) if parts.fields.len() > fields.len() => {
            unshredded(column)?
        }
        _ => return Ok(()),
    };
    Ok(())
}

/// Gives a union the type ids of `fields`, and moves its nulls into one of its alternatives.
fn into_arrow_union(column: Column, fields: &UnionFields) -> Result<Column> {
    let (dtype, memory) = (column.dtype().clone(), column.memory().clone());
    let (Kind::Union { variants, type_ids }, (Data::Union(mut union), validity)) =
        (dtype.storage().kind(), column.into_parts())
    else {
        unreachable!("the caller matched a union");
    };
    let mut arrow_ids = [None; 256];
    for (&id, (arrow_id, _)) in type_ids.iter().zip(fields.iter()) {
        arrow_ids[usize::from(id)] = Some(arrow_id as u8);
    }
    let holder = null_alternative(variants);
    for (row, id) in union.type_ids.typed_mut::<u8>()?.iter_mut().enumerate() {
        let is_null = validity.as_ref().is_some_and(|valid| !valid.get(row));
        let stored = if is_null { type_ids[holder] } else { *id };
        *id = arrow_ids[usize::from(stored)]
            .ok_or_else(|| error!(Corrupt, "unknown union type id {stored}"))?;
    }
    if let Some(valid) = &validity {
        union.variants[holder].mask(0, valid);
    }
    Ok(Column::from_data(dtype, Data::Union(union), &memory))
}

/// The whole variants of a column that was imported with a `typed_value`.
fn unshredded(column: &Column) -> Result<Column> {
    let ([metadata, value, typed], Kind::Variant) =
        (column.data().children(), column.dtype().storage().kind())
    else {
        return Err(error!(InvalidArgument, "a column of {} has extra fields", column.dtype()));
    };
    let mut whole = Column::new(column.dtype(), column.memory());
    let parts = Parts { metadata, value: Some(value), typed: Some(typed) };
    parts.unshred(Shredding::Parquet, |row| column.is_valid(row), &mut whole)?;
    if let Some(valid) = column.validity() {
        whole.mask(0, &valid);
    }
    Ok(whole)
}

fn widen_decimals(narrow: &Buffer, memory: &Memory) -> Result<arrow_buffer::Buffer> {
    let (narrow, mut wide) = (narrow.typed::<i64>(), Buffer::new(memory));
    for (wide, &narrow) in wide.grow::<[i64; 2]>(narrow.len())?.iter_mut().zip(narrow) {
        *wide = [narrow, narrow >> 63];
    }
    Ok(moved(wide))
}

pub(super) fn moved(mut buffer: Buffer) -> arrow_buffer::Buffer {
    // Empty bytes may point anywhere, and Arrow wants even those aligned.
    if buffer.is_empty() { arrow_buffer::Buffer::default() } else { buffer.take().into() }
}

fn bit_buffer(bits: Bitmap) -> arrow_buffer::Buffer {
    struct Owner(Bitmap);
    impl AsRef<[u8]> for Owner {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(self.0.words())
        }
    }
    Bytes::from_owner(Owner(bits)).into()
}

pub(super) fn nulls(validity: Bitmap) -> NullBuffer {
    let len = validity.len();
    NullBuffer::new(BooleanBuffer::new(bit_buffer(validity), 0, len))
}

fn corrupt(cause: ArrowError) -> Error {
    error!(Corrupt, "{cause}")
}
