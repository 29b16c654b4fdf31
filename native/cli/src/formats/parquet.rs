//! Parquet files.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::WriterProperties;

use super::{BATCH_ROWS, Input, ReadArgs, arrow};

pub fn read(path: &Path, args: &ReadArgs) -> Result<Input> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
    let chosen = arrow::chosen_columns(builder.schema(), args)?;
    let rows = builder.metadata().file_metadata().num_rows().try_into().ok();
    let mask = ProjectionMask::roots(builder.parquet_schema(), chosen.iter().copied());
    let reader = builder.with_projection(mask).with_batch_size(BATCH_ROWS).build()?;

    // The reader gives each column once, in the file's order.
    let mut read = chosen.clone();
    read.sort_unstable();
    read.dedup();
    let order = chosen.iter().map(|column| read.partition_point(|other| other < column));
    Ok(Input { rows, ..arrow::import(reader, order.collect())? })
}

pub fn write(input: Input, out: impl Write + Send) -> Result<()> {
    let (schema, batches) = arrow::export(input)?;
    let properties =
        WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default()));
    let mut writer = ArrowWriter::try_new(out, Arc::new(schema), Some(properties.build()))?;
    for batch in batches {
        writer.write(&batch?)?;
    }
    writer.close()?;
    Ok(())
}
