//! Tests of opening and scanning.

mod counters;
mod damage;
mod filters;
mod limits;
mod oddities;
pub mod oracle;
mod pages;
pub mod property;
mod pushdown;
pub mod random;
mod read_ahead;
mod sources;

use gyre::{
    Bytes, Column, File, Memory, OpenOptions, Opener, Opening, Result, Scan, ScanOptions, Step,
};

/// `GYRE_SEED` and `GYRE_ROUNDS` turn the seeded tests into a soak.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Opens a file whose ranges the test supplies.
fn open_supplied(bytes: &Bytes, name: &str, options: &OpenOptions) -> Result<File> {
    let mut opener = Opener::new(bytes.len() as u64, name, options);
    loop {
        match opener.poll()? {
            Opening::Ready(file) => return Ok(file),
            Opening::Need(ranges) => {
                ranges.into_iter().for_each(|range| {
                    opener
                        .supply(range.start, bytes.slice(range.start as usize..range.end as usize))
                });
            }
        }
    }
}

/// Supplies the urgent ranges until the scan has a batch or ends.
fn drive(scan: &mut Scan, bytes: &Bytes) -> Result<Step> {
    loop {
        let requests = match scan.poll()? {
            Step::Need(requests) => requests,
            step => return Ok(step),
        };
        for range in
            requests.into_iter().filter(|request| request.urgent).map(|request| request.range)
        {
            scan.supply(range.start, bytes.slice(range.start as usize..range.end as usize));
        }
    }
}

/// Opens a mapped copy of `bytes`.
fn open_mapped(bytes: &Bytes, options: &OpenOptions) -> File {
    let mut copy = tempfile::tempfile().unwrap();
    std::io::Write::write_all(&mut copy, bytes).unwrap();
    let mapping = gyre::LocalFile::mapped(&copy).unwrap();
    File::open(std::sync::Arc::new(mapping), "mapped", options).unwrap()
}

/// All the rows of a scan as one column.
pub fn read_all(file: &File, options: &ScanOptions) -> Result<Column> {
    let mut scan = file.scan(options)?;
    let mut table = Column::projected(file.dtype(), &options.projection, &Memory::unlimited())?;
    while let Some(batch) = scan.next_batch()? {
        table.append(batch, 0..batch.len())?;
    }
    Ok(table)
}
