//! Parquet files.

mod int96;
mod types;
mod variants;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::{ArrayRef, RecordBatch, make_array};
use arrow_schema::{FieldRef, Schema};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::ParquetMetaData;
use parquet::file::properties::WriterProperties;

use super::{BATCH_ROWS, Input, ReadArgs, Variants, arrow};

/// About the most bytes in a batch that is read, and in a row group that is written.
const BATCH_BYTES: i64 = 64 << 20;
const ROW_GROUP_BYTES: usize = 128 << 20;

pub fn read(path: &Path, args: &ReadArgs, shredding: Variants) -> Result<Input> {
    let file = File::open(path)?;
    let mut footer = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?;
    let tagged = variants::tag(footer.schema(), footer.parquet_schema())?;
    let wanted = int96::fit_units(&tagged, footer.parquet_schema(), &file)?;
    if wanted != **footer.schema() {
        let options = ArrowReaderOptions::new().with_schema(Arc::new(wanted));
        footer = ArrowReaderMetadata::try_new(footer.metadata().clone(), options)?;
    }
    let chosen = arrow::chosen_columns(footer.schema(), args)?;
    let rows = footer.metadata().file_metadata().num_rows().try_into().ok();
    let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file, footer.clone())
        .with_projection(ProjectionMask::roots(footer.parquet_schema(), chosen.iter().copied()))
        .with_batch_size(batch_rows(footer.metadata()))
        .build()?;

    // The reader gives each column once, in the file's order.
    let mut read = chosen.clone();
    read.sort_unstable();
    read.dedup();
    let order = chosen.iter().map(|column| read.partition_point(|other| other < column));
    let schema = footer.schema().project(&chosen)?;
    Ok(Input { rows, ..arrow::import(reader, &schema, order.collect(), shredding)? })
}

/// Few enough rows that a batch of blobs fits in memory.
fn batch_rows(footer: &ParquetMetaData) -> usize {
    let row_bytes =
        footer.row_groups().iter().map(|group| group.total_byte_size() / group.num_rows().max(1));
    ((BATCH_BYTES / row_bytes.max().unwrap_or(0).max(1)) as usize).clamp(1, BATCH_ROWS)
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
