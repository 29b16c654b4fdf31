//! Tests of reading a file as a requested schema.

mod cases;
mod property;
mod wanted;

use gyre::{File, Result, Scalar, ScanOptions};

/// The position and the fields of each row of a scan.
fn read(file: &File, options: &ScanOptions) -> Result<Vec<(usize, Scalar)>> {
    let (mut scan, mut rows) = (file.scan(options)?, Vec::new());
    while scan.next_batch()?.is_some() {
        let batch = scan.batch();
        assert!(!batch.is_empty() && batch.len() <= options.batch_rows);
        assert_eq!(batch.len(), scan.positions().count());
        for (row, position) in scan.positions().iter().enumerate() {
            rows.push((position, batch.scalar(row)?));
        }
    }
    Ok(rows)
}
