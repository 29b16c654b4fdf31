//! The INT96 timestamps that Spark and Hive write. The `parquet` crate reads them as 64-bit
//! nanoseconds, which wrap around outside the years 1677 to 2262, as at the common 9999-12-31.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_schema::{DataType, Field, FieldRef, Schema, TimeUnit};
use parquet::basic::Type;
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::Int96Type;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::SchemaDescriptor;

use super::types::with_children;
use crate::formats::BATCH_ROWS;

/// `schema` with microseconds for each INT96 leaf whose values do not fit nanoseconds.
pub fn fit_units(schema: &Schema, stored: &SchemaDescriptor, file: &File) -> Result<Schema> {
    let mut wide = Vec::new();
    for leaf in 0..stored.num_columns() {
        wide.push(stored.column(leaf).physical_type() == Type::INT96 && overflows(file, leaf)?);
    }
    let mut wide = wide.into_iter();
    let fields = schema.fields().iter().map(|field| widen(field, &mut wide));
    Ok(Schema::new_with_metadata(fields.collect::<Result<Vec<_>>>()?, schema.metadata.clone()))
}

/// `wide` has an entry for each leaf from those of `field` on.
fn widen(field: &Field, wide: &mut dyn Iterator<Item = bool>) -> Result<FieldRef> {
    let is_wide = !field.data_type().is_nested() && wide.next() == Some(true);
    let data_type = match field.data_type() {
        DataType::Timestamp(TimeUnit::Nanosecond, zone) if is_wide => {
            DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
        }
        other => with_children(other, |child| widen(child, wide))?,
    };
    Ok(Arc::new(field.clone().with_data_type(data_type)))
}

/// Whether some value is beyond nanoseconds. It is an error if microseconds cannot hold all either.
fn overflows(file: &File, leaf: usize) -> Result<bool> {
    const JULIAN_DAY_OF_1970: i128 = 2_440_588;
    const DAY: i128 = gyre::TimeUnit::Days.nanoseconds() as i128;
    let reader = SerializedFileReader::new(file.try_clone()?)?;
    let (mut fit_nanos, mut fit_micros) = (true, true);
    for group in 0..reader.num_row_groups() {
        let column = reader.get_row_group(group)?.get_column_reader(leaf)?;
        let mut column = get_typed_column_reader::<Int96Type>(column);
        loop {
            let (mut values, mut levels, mut repeats) = (Vec::new(), Vec::new(), Vec::new());
            if column
                .read_records(BATCH_ROWS, Some(&mut levels), Some(&mut repeats), &mut values)?
                .0
                == 0
            {
                break;
            }
            for words in values.iter().map(|value| value.data()) {
                let in_day = i64::from(words[1]) << 32 | i64::from(words[0]);
                let nanos =
                    (i128::from(words[2] as i32) - JULIAN_DAY_OF_1970) * DAY + i128::from(in_day);
                fit_nanos &= i64::try_from(nanos).is_ok();
                fit_micros &= nanos % 1000 == 0 && i64::try_from(nanos / 1000).is_ok();
            }
        }
    }
    let name = reader.metadata().file_metadata().schema_descr().column(leaf).path().string();
    ensure!(fit_nanos || fit_micros, "column {name:?}: no 64-bit unit holds all of its timestamps");
    Ok(!fit_nanos)
}
