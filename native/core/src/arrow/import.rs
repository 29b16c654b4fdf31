//! Arrow arrays to columns.

use std::iter::repeat_n;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, ByteViewType, Int16Type, Int32Type, Int64Type};
use arrow_array::types::{Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type};
use arrow_array::types::{DecimalType, RunEndIndexType};
use arrow_array::{
    AnyDictionaryArray, Array, GenericByteArray, GenericByteViewArray, GenericListViewArray,
    OffsetSizeTrait, PrimitiveArray, RecordBatch, RunArray, StructArray, UnionArray,
};
use arrow_buffer::{ArrowNativeType, BooleanBuffer};
use arrow_schema::{DataType, Fields, Schema};
use bytes::Bytes;

use super::import_types::{ForeignExtensions, ptype, root_dtype, shredded_dtype};
use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::column::{Column, Data, Offsets, Struct};
use crate::dtype::{DType, Field, Kind};
use crate::error::{ErrorKind, Result, ensure, error};
use crate::memory::Memory;
use crate::scalar::i256;

/// Turns Arrow record batches of one schema into columns.
///
/// A column shares the batch's buffers where their layout is its own. A shredded variant keeps its
/// `typed_value` as a third field. Values are taken as they are, and it is the writer that refuses
/// a null in a required field or a decimal with too many digits.
#[derive(Debug)]
pub struct Importer {
    fields: Fields,
    dtype: DType,
    root_is_column: bool,
    memory: Memory,
}

impl Importer {
    /// An importer of batches of `schema`, whose copies draw on `memory`.
    pub fn new(schema: &Schema, memory: &Memory) -> Result<Self> {
        Self::with_extensions(schema, ForeignExtensions::default(), memory)
    }

    /// As [`Self::new`], with a choice about the extension types of other Arrow libraries.
    pub fn with_extensions(
        schema: &Schema,
        foreign: ForeignExtensions,
        memory: &Memory,
    ) -> Result<Self> {
        let (dtype, root_is_column) = root_dtype(schema, foreign)?;
        Ok(Self { fields: schema.fields().clone(), dtype, root_is_column, memory: memory.clone() })
    }

    /// The dtype of every column that [`Self::import`] gives.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    /// The rows of `batch`. One with more than 2 GiB in a buffer is over budget: import it in slices.
    pub fn import(&self, batch: &RecordBatch) -> Result<Column> {
        let (given, expected) = (batch.schema_ref().fields(), &self.fields);
        let (count, columns) = (given.len(), expected.len());
        ensure!(count == columns, InvalidArgument, "the batch has {count} columns, not {columns}");
        for (given, expected) in given.iter().zip(expected) {
            ensure!(
                given.name() == expected.name() && given.data_type() == expected.data_type(),
                InvalidArgument,
                "column {:?} of {}: the batch has {:?} of {}",
                expected.name(),
                expected.data_type(),
                given.name(),
                given.data_type()
            );
        }
        let column = if self.root_is_column {
            self.column(batch.column(0), &self.dtype)
        } else {
            self.structure(batch.columns(), batch.num_rows(), &self.dtype)
        };
        column.map_err(|error| match error.kind() {
            ErrorKind::Corrupt => error.with_kind(ErrorKind::InvalidArgument),
            _ => error,
        })
    }

    fn column(&self, array: &dyn Array, dtype: &DType) -> Result<Column> {
        let mut column = match array.data_type() {
            DataType::Dictionary(..) => return self.dictionary(array.as_any_dictionary(), dtype),
            DataType::RunEndEncoded(ends, _) => match ends.data_type() {
                DataType::Int16 => self.runs(array.as_run::<Int16Type>(), dtype),
                DataType::Int32 => self.runs(array.as_run::<Int32Type>(), dtype),
                _ => self.runs(array.as_run::<Int64Type>(), dtype),
            },
            DataType::Struct(_) if *dtype.storage().kind() == Kind::Variant => {
                self.variant(array.as_struct(), dtype)
            }
            DataType::Struct(_) => self.structure(array.as_struct().columns(), array.len(), dtype),
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                self.list(list.offsets(), list.values(), dtype)
            }
            DataType::LargeList(_) => {
                let list = array.as_list::<i64>();
                self.list(list.offsets(), list.values(), dtype)
            }
            DataType::Map(..) => {
                self.list(array.as_map().offsets(), array.as_map().entries(), dtype)
            }
            DataType::ListView(_) => self.list_view(array.as_list_view::<i32>(), dtype),
            DataType::LargeListView(_) => self.list_view(array.as_list_view::<i64>(), dtype),
            DataType::FixedSizeList(..) => {
                let mut column = Column::new(dtype, &self.memory);
                let list = column.fixed_list_mut()?;
                list.len = array.len();
                let values = array.as_fixed_size_list().values().slice(0, list.len * list.size);
                *list.elements = self.column(&values, list.elements.dtype())?;
                Ok(column)
            }
            DataType::Union(..) => self.union(array.as_union(), dtype),
            _ => {
                let mut column = Column::new(dtype, &self.memory);
                column.ensure_room(array.len())?;
                fill_leaf(&mut column, array).map(|()| column)
            }
        }?;
        if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
            column.mask(0, &bitmap(nulls.inner()));
        }
        Ok(column)
    }

    fn structure(&self, arrays: &[Arc<dyn Array>], len: usize, dtype: &DType) -> Result<Column> {
        // A loop takes a fraction of the stack that `collect` does.
        let mut columns = Vec::with_capacity(arrays.len());
        for (array, Field { name, dtype }) in arrays.iter().zip(dtype.fields().unwrap_or_default())
        {
            let column = self.column(array, dtype);
            columns.push(column.map_err(|e| e.within(format_args!("column {name:?}")))?);
        }
        let mut data = Struct::whole(columns);
        data.len = len;
        Ok(Column::from_data(dtype.clone(), Data::Struct(data), &self.memory))
    }

    fn variant(&self, array: &StructArray, dtype: &DType) -> Result<Column> {
        let binary = |name, nullable| {
            let dtype = DType::new(Kind::Binary, nullable);
            match array.column_by_name(name) {
                Some(part) => self.column(part, &dtype),
                None => {
                    let mut absent = Column::new(&dtype, &self.memory);
                    absent.append_nulls(array.len()).map(|()| absent)
                }
            }
        };
        let parts = match array.fields().find("typed_value") {
            Some((index, field)) => vec![
                binary("metadata", false)?,
                binary("value", true)?,
                self.column(array.column(index), &shredded_dtype(field)?)?,
            ],
            None => vec![binary("metadata", false)?, fill_missing(binary("value", false)?)?],
        };
        Ok(Column::from_data(dtype.clone(), Data::Struct(Struct::whole(parts)), &self.memory))
    }

    fn list<O: OffsetSizeTrait>(
        &self,
        offsets: &[O],
        values: &dyn Array,
        dtype: &DType,
    ) -> Result<Column> {
        let mut column = Column::new(dtype, &self.memory);
        let list = column.list_mut()?;
        let span = copy_offsets(&mut list.offsets, offsets)?;
        *list.elements =
            self.column(&values.slice(span.start, span.len()), list.elements.dtype())?;
        Ok(column)
    }

    fn list_view<O: OffsetSizeTrait>(
        &self,
        array: &GenericListViewArray<O>,
        dtype: &DType,
    ) -> Result<Column> {
        let spans = (0..array.len()).map(|row| {
            let start = array.value_offset(row).as_usize();
            start..start + if array.is_valid(row) { array.value_size(row).as_usize() } else { 0 }
        });
        // A slice of a long array uses only a part of its values.
        let used = spans.clone().filter(|span| !span.is_empty());
        let first = used.clone().map(|span| span.start).min().unwrap_or(0);
        let end = used.clone().map(|span| span.end).max().unwrap_or(0);

        let mut column = Column::new(dtype, &self.memory);
        let list = column.list_mut()?;
        let values =
            self.column(&array.values().slice(first, end - first), list.elements.dtype())?;
        list.offsets.extend_lengths(spans.map(|span| span.len()))?;
        *list.elements = values.empty_like();
        for span in used {
            list.elements.append(&values, span.start - first..span.end - first)?;
        }
        Ok(column)
    }

    fn union(&self, array: &UnionArray, dtype: &DType) -> Result<Column> {
        let mut column = Column::new(dtype, &self.memory);
        let union = column.union_mut()?;
        union.type_ids.extend::<i8>(array.type_ids())?;
        for (variant, (id, _)) in union.variants.iter_mut().zip(array.fields().iter()) {
            let values = self.column(array.child(id), variant.dtype())?;
            let Some(offsets) = array.offsets() else {
                *variant = values;
                continue;
            };
            // The rows that belong to other alternatives may hold any value.
            *variant = values.empty_like();
            if values.is_empty() {
                variant.append_filler(array.len())?;
            } else {
                let own = |(&row_id, &at): (&i8, &i32)| if row_id == id { at as u32 } else { 0 };
                let rows: Vec<_> = array.type_ids().iter().zip(offsets).map(own).collect();
                variant.gather(&values, &rows)?;
            }
        }
        Ok(column)
    }

    fn dictionary(&self, array: &dyn AnyDictionaryArray, dtype: &DType) -> Result<Column> {
        let keys = ptype(array.keys().data_type()).expect("dictionary keys are integers");
        let mut codes = self.column(array.keys(), &DType::primitive(keys, true))?;
        let values = self.column(array.values(), dtype)?;
        let mut column = values.empty_like();
        column.append_coded(&Arc::new(values), &mut codes)?;
        Ok(column)
    }

    fn runs<R: RunEndIndexType>(&self, array: &RunArray<R>, dtype: &DType) -> Result<Column> {
        let values = self.column(&array.values_slice(), dtype)?;
        let mut column = values.empty_like();
        column.ensure_room(array.len())?;
        let (mut rows, mut start) = (Buffer::new(&self.memory), 0);
        for (run, end) in array.run_ends().sliced_values().enumerate() {
            rows.grow(end.as_usize() - start)?.fill(run as u32);
            start = end.as_usize();
        }
        column.gather(&values, rows.typed::<u32>())?;
        Ok(column)
    }
}

/// Fills an empty column with the values of an array that has no children.
fn fill_leaf(column: &mut Column, array: &dyn Array) -> Result<()> {
    match array.data_type() {
        DataType::Null => *column.data_mut()? = Data::Null(array.len()),
        DataType::Boolean => *column.bools_mut()? = bitmap(array.as_boolean().values()),
        DataType::Utf8 => fill_strings(column, array.as_string::<i32>())?,
        DataType::LargeUtf8 => fill_strings(column, array.as_string::<i64>())?,
        DataType::Binary => fill_strings(column, array.as_binary::<i32>())?,
        DataType::LargeBinary => fill_strings(column, array.as_binary::<i64>())?,
        DataType::Utf8View => fill_from_views(column, array.as_string_view())?,
        DataType::BinaryView => fill_from_views(column, array.as_binary_view())?,
        &DataType::FixedSizeBinary(size) => {
            let (len, size) = (array.len(), size as usize);
            let bytes = shared(array.as_fixed_size_binary().values(), 0..len * size);
            if let Data::FixedList(uuids) = column.data_mut()? {
                uuids.len = len;
                uuids.elements.fixed_mut()?.values.extend_shared(bytes, 1)?;
            } else {
                column.strings_mut()?.offsets.extend_lengths(repeat_n(size, len))?;
                column.strings_mut()?.bytes.extend_shared(bytes, 1)?;
            }
        }
        data_type if data_type.primitive_width() == column.dtype().width() => {
            let (data, fixed) = (array.to_data(), column.fixed_mut()?);
            let bytes = data.offset() * fixed.width..(data.offset() + data.len()) * fixed.width;
            fixed.values.extend_shared(shared(&data.buffers()[0], bytes), fixed.width)?;
        }
        DataType::Decimal32(..) => fill_decimals(column, array.as_primitive::<Decimal32Type>())?,
        DataType::Decimal64(..) => fill_decimals(column, array.as_primitive::<Decimal64Type>())?,
        DataType::Decimal128(..) => fill_decimals(column, array.as_primitive::<Decimal128Type>())?,
        DataType::Decimal256(..) => fill_decimals(column, array.as_primitive::<Decimal256Type>())?,
        data_type => return Err(error!(InvalidArgument, "{data_type} is not a valid Arrow type")),
    }
    Ok(())
}

fn fill_strings<T: ByteArrayType>(column: &mut Column, array: &GenericByteArray<T>) -> Result<()> {
    let strings = column.strings_mut()?;
    let span = copy_offsets(&mut strings.offsets, array.value_offsets())?;
    strings.bytes.extend_shared(shared(array.values(), span), 1)
}

fn fill_from_views<T: ByteViewType>(
    column: &mut Column,
    array: &GenericByteViewArray<T>,
) -> Result<()> {
    /// A value of up to this many bytes lies in its view, after the length.
    const INLINE: usize = 12;
    let strings = column.strings_mut()?;
    let total = strings.offsets.extend_lengths(array.lengths().map(|len| len as usize))?;
    let (bytes, mut end) = (strings.bytes.grow::<u8>(total)?, 0);
    for (value, view) in array.bytes_iter().zip(array.views()) {
        // A copy of fixed length needs no call, and the next value overwrites what is too much.
        match bytes[end..].first_chunk_mut::<INLINE>() {
            Some(room) if value.len() <= INLINE => room.copy_from_slice(&view.to_le_bytes()[4..]),
            _ => bytes[end..end + value.len()].copy_from_slice(value),
        }
        end += value.len();
    }
    Ok(())
}

/// Copies decimals whose width is not the column's.
fn fill_decimals<T: DecimalType<Native: Into<i256>>>(
    column: &mut Column,
    array: &PrimitiveArray<T>,
) -> Result<()> {
    fn convert<const WIDTH: usize>(
        out: &mut Buffer,
        values: impl ExactSizeIterator<Item = i256>,
        mut on_overflow: impl FnMut(usize, i256) -> Result<()>,
    ) -> Result<()> {
        let slots = out.grow::<u8>(values.len() * WIDTH)?.as_chunks_mut::<WIDTH>().0;
        for (row, (slot, value)) in slots.iter_mut().zip(values).enumerate() {
            slot.copy_from_slice(&value.to_le_bytes()[..WIDTH]);
            if crate::scalar::sign_extend(slot) != value {
                on_overflow(row, value)?;
            }
        }
        Ok(())
    }
    let dtype = column.dtype().clone();
    let on_overflow = |row, value| {
        let is_null = array.is_null(row);
        ensure!(is_null, InvalidArgument, "the unscaled value {value} does not fit {dtype}");
        Ok(())
    };
    let (fixed, values) = (column.fixed_mut()?, array.values().iter().map(|&value| value.into()));
    match fixed.width {
        8 => convert::<8>(&mut fixed.values, values, on_overflow),
        16 => convert::<16>(&mut fixed.values, values, on_overflow),
        _ => convert::<32>(&mut fixed.values, values, on_overflow),
    }
}

/// Appends the runs that Arrow's `offsets` mark, and returns what they cover.
fn copy_offsets<O: ArrowNativeType>(out: &mut Offsets, offsets: &[O]) -> Result<Range<usize>> {
    let length = |ends: &[O]| ends[1].as_usize().wrapping_sub(ends[0].as_usize());
    let (start, len) = (offsets[0].as_usize(), out.extend_lengths(offsets.windows(2).map(length))?);
    Ok(start..start + len)
}

/// Replaces each missing `value` by the variant null, which is what Parquet says that it means.
fn fill_missing(values: Column) -> Result<Column> {
    if values.null_count() == 0 {
        return Ok(values);
    }
    let mut filled = values.empty_like();
    let strings = filled.strings_mut()?;
    for (row, value) in values.strings().iter().enumerate() {
        strings.push(if values.is_valid(row) { value } else { crate::variant::NULL })?;
    }
    Ok(filled)
}

fn bitmap(bits: &BooleanBuffer) -> Bitmap {
    let mut bitmap = Bitmap::new();
    bitmap.extend_from_bytes(bits.values(), bits.offset()..bits.offset() + bits.len());
    bitmap
}

fn shared(buffer: &arrow_buffer::Buffer, bytes: Range<usize>) -> Bytes {
    buffer.slice_with_length(bytes.start, bytes.len()).into()
}
