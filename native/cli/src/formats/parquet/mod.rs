//! Parquet files.

mod calendar;
mod footer;
mod int96;
mod types;
mod variants;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::{ArrayRef, RecordBatch, make_array};
use arrow_schema::{DataType, FieldRef, Schema};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, Type, ZstdLevel};
use parquet::file::metadata::ParquetMetaData;
use parquet::file::properties::WriterProperties;

use super::{Form, Input, ReadArgs, arrow};

/// About the most bytes in a row group that is written.
const ROW_GROUP_BYTES: usize = 128 << 20;

pub fn read(path: &Path, args: &ReadArgs, form: Form) -> Result<Input> {
    let file = File::open(path)?;
    let (stored, rows) = footer::read(&file)?;
    let with = |options| ArrowReaderMetadata::try_new(stored.clone(), options);
    let given = match with(ArrowReaderOptions::new()) {
        // The Arrow schema that some writers add cannot be parsed beyond 60 levels.
        Err(error) if error.to_string().contains("DepthLimitReached") => {
            with(ArrowReaderOptions::new().with_skip_arrow_metadata(true))
        }
        given => given,
    }?;
    let chosen = arrow::chosen_columns(given.schema(), args)?;
    let mask = ProjectionMask::roots(given.parquet_schema(), chosen.iter().copied());
    let tagged = variants::tag(given.schema(), given.parquet_schema())?;
    let wanted = schema_to_read(&tagged, &stored, &mask, &file)?;
    let footer = with(ArrowReaderOptions::new().with_schema(Arc::new(wanted)))?;
    let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file, footer.clone())
        .with_projection(mask)
        .with_batch_size(footer::batch_rows(&stored))
        .build()?;

    // The reader gives each column once, in the file's order.
    let mut read = chosen.clone();
    read.sort_unstable();
    read.dedup();
    let order = chosen.iter().map(|column| read.partition_point(|other| other < column));
    let schema = footer.schema().project(&chosen)?;
    let input = arrow::import(reader, &schema, order.collect(), form)?;
    let legacy = calendar::Legacy::of(stored.file_metadata());
    let batches = input
        .batches
        .map(move |batch| batch.and_then(|batch| legacy.check(&batch).map(|()| batch)));
    Ok(Input { rows: Some(rows), batches: Box::new(batches), ..input })
}

/// `schema` with instants for INT96, and with views for strings, so that a value that a dictionary
/// repeats is not copied for each row of a batch.
fn schema_to_read(
    schema: &Schema,
    footer: &ParquetMetaData,
    mask: &ProjectionMask,
    file: &File,
) -> Result<Schema> {
    let mut leaves = footer.file_metadata().schema_descr().columns().iter().enumerate();
    let mut replace = |given: &DataType| {
        let (leaf, stored) = leaves.next().context("the Arrow schema has too many columns")?;
        let value = if let DataType::Dictionary(_, value) = given { value } else { given };
        Ok(match (stored.physical_type(), value) {
            _ if !mask.leaf_included(leaf) => given.clone(),
            (Type::INT96, DataType::Timestamp(..)) => int96::data_type(value, leaf, footer, file)?,
            (Type::BYTE_ARRAY, DataType::Utf8 | DataType::LargeUtf8) => DataType::Utf8View,
            (Type::BYTE_ARRAY, DataType::Binary | DataType::LargeBinary) => DataType::BinaryView,
            _ => given.clone(),
        })
    };
    let fields = schema.fields().iter().map(|field| types::with_leaves(field, &mut replace));
    Ok(Schema::new_with_metadata(fields.collect::<Result<Vec<_>>>()?, schema.metadata.clone()))
}

pub fn write(input: Input, out: impl Write + Send) -> Result<()> {
    let (schema, batches) = arrow::export(input)?;
    ensure!(!schema.fields().is_empty(), "Parquet cannot hold a table with no columns");
    let fields = schema.fields().iter().map(|field| types::storable(field));
    let schema =
        Arc::new(Schema::new_with_metadata(fields.collect::<Result<Vec<_>>>()?, schema.metadata));

    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
    let options =
        ArrowWriterOptions::new().with_properties(properties.build()).with_parquet_schema(
            variants::annotate(&ArrowSchemaConverter::new().convert(&schema)?, &schema)?,
        );
    let mut writer = ArrowWriter::try_new_with_options(out, schema.clone(), options)?;
    for batch in batches {
        let convert = |(array, field): (&ArrayRef, &FieldRef)| {
            let data = types::convert(array.to_data(), field.data_type());
            data.map(make_array).with_context(|| format!("column {:?}", field.name()))
        };
        let arrays =
            batch?.columns().iter().zip(schema.fields()).map(convert).collect::<Result<_>>()?;
        writer.write(&RecordBatch::try_new(schema.clone(), arrays)?)?;
    }
    writer.close()?;
    Ok(())
}
