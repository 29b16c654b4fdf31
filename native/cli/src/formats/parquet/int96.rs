//! The INT96 timestamps that Spark and Hive write. They are instants, which the `parquet` crate
//! reads with no zone, and as nanoseconds that wrap around outside the years 1677 to 2262.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_schema::{DataType, TimeUnit};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int96Type;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use crate::formats::BATCH_ROWS;

/// The type to read an INT96 leaf as, in the place of `given`. Its unit is that of Spark and
/// Iceberg, microseconds, unless a value is finer.
pub fn data_type(
    given: &DataType,
    leaf: usize,
    footer: &ParquetMetaData,
    file: &File,
) -> Result<DataType> {
    let zone = match given {
        DataType::Timestamp(_, Some(zone)) => zone.clone(),
        _ => "UTC".into(),
    };
    Ok(DataType::Timestamp(unit(leaf, footer, file)?, Some(zone)))
}

fn unit(leaf: usize, footer: &ParquetMetaData, file: &File) -> Result<TimeUnit> {
    const DAY: i128 = gyre::TimeUnit::Days.nanoseconds() as i128;
    const START_OF_1970: i128 = 2_440_588 * DAY;
    let (file, stored) = (Arc::new(file.try_clone()?), footer.file_metadata().schema_descr());
    let (mut fit_nanos, mut fit_micros) = (true, true);
    for group in footer.row_groups() {
        let rows = group.num_rows() as usize;
        let pages = SerializedPageReader::new(file.clone(), group.column(leaf), rows, None)?;
        let mut column = ColumnReaderImpl::<Int96Type>::new(stored.column(leaf), Box::new(pages));
        loop {
            let (mut values, mut levels, mut repeats) = (Vec::new(), Vec::new(), Vec::new());
            let (records, ..) = column.read_records(
                BATCH_ROWS,
                Some(&mut levels),
                Some(&mut repeats),
                &mut values,
            )?;
            if records == 0 {
                break;
            }
            for words in values.iter().map(|value| value.data()) {
                let in_day = i64::from(words[1]) << 32 | i64::from(words[0]);
                let julian = i128::from(words[2] as i32) * DAY + i128::from(in_day);
                let nanos = julian - START_OF_1970;
                fit_nanos &= i64::try_from(nanos).is_ok();
                // Spark counts Julian microseconds in 64 bits, which wrap around after the year
                // 287,000. The reader's subtraction wraps back, as Spark's own does.
                let fits = |nanos: i128| i64::try_from(nanos / 1000).is_ok();
                fit_micros &= in_day % 1000 == 0 && (fits(nanos) || fits(julian));
            }
        }
    }
    let name = stored.column(leaf).path().string();
    ensure!(fit_nanos || fit_micros, "column {name:?}: no 64-bit unit holds all of its timestamps");
    Ok(if fit_micros { TimeUnit::Microsecond } else { TimeUnit::Nanosecond })
}
