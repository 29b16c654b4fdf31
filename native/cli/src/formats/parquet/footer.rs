//! A Parquet footer, with the mistakes of known writers put right.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parquet::basic::{Encoding, Type};
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};

use crate::formats::BATCH_ROWS;

/// About the most bytes in a batch that is read.
const BATCH_BYTES: i64 = 64 << 20;

/// The footer and the number of rows, which is that of the row groups.
pub fn read(file: &File) -> Result<(Arc<ParquetMetaData>, u64)> {
    let stored = ParquetMetaDataReader::new().parse_and_finish(file).context(
        "the footer is missing or damaged, or has private fields where the format now has its own, \
         as old Dremio files do; if pyarrow reads the file, save it again from there",
    )?;
    let mut groups = stored.row_groups().to_vec();
    for chunk in groups.iter_mut().flat_map(RowGroupMetaData::columns_mut) {
        // Some write zero for no dictionary, and the file's first bytes are its name.
        if chunk.dictionary_page_offset() == Some(0) {
            *chunk = chunk.clone().into_builder().set_dictionary_page_offset(None).build()?;
        }
    }
    let rows = groups.iter().try_fold(0i64, |rows, group| {
        rows.checked_add(group.num_rows()).filter(|_| group.num_rows() >= 0)
    });
    let (rows, about) =
        (rows.context("a row group has no valid row count")?, stored.file_metadata());
    let total = about.num_rows();
    ensure!(
        total <= rows,
        "the file says that it has {total} rows, but its row groups have {rows}"
    );
    let about = FileMetaData::new(
        about.version(),
        // The reader's batches are no longer than this, and some writers leave it at zero.
        rows.max(1),
        about.created_by().map(Into::into),
        about.key_value_metadata().cloned(),
        about.schema_descr_ptr(),
        about.column_orders().cloned(),
    );
    Ok((Arc::new(ParquetMetaData::new(about, groups)), rows as u64))
}

/// Few enough rows that a batch fits in memory, if its strings are views of their pages.
pub fn batch_rows(footer: &ParquetMetaData) -> usize {
    let row_bytes = |group: &RowGroupMetaData| {
        let bytes = group.columns().iter().map(decoded_bytes).fold(0, i64::saturating_add);
        bytes / group.num_rows().max(1)
    };
    let widest = footer.row_groups().iter().map(row_bytes).max().unwrap_or(0);
    ((BATCH_BYTES / widest.max(1)) as usize).clamp(1, BATCH_ROWS)
}

fn decoded_bytes(chunk: &ColumnChunkMetaData) -> i64 {
    const VIEW_BYTES: i64 = 16;
    /// With no figure to go by, a value that is built from its neighbour is taken to be this long.
    const LONG_VALUE: i64 = 256 << 10;
    let (values, pages) = (chunk.num_values(), chunk.uncompressed_size());
    let shares_prefixes = chunk.encodings().any(|encoding| encoding == Encoding::DELTA_BYTE_ARRAY);
    let decoded = match chunk.column_type() {
        Type::BYTE_ARRAY if shares_prefixes => chunk
            .unencoded_byte_array_data_bytes()
            .unwrap_or(values.saturating_mul(pages.min(LONG_VALUE))),
        Type::BYTE_ARRAY => values.saturating_mul(VIEW_BYTES),
        Type::FIXED_LEN_BYTE_ARRAY => {
            values.saturating_mul(chunk.column_descr().type_length().into())
        }
        _ => values.saturating_mul(size_of::<i64>() as i64),
    };
    decoded.max(pages)
}
