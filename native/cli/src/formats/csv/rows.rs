//! Finding the table in a file: its delimiter, its header and its rows.

use std::io::Read;

use anyhow::{Result, bail, ensure};

use super::CsvArgs;
use super::records::{MOST_CELLS, Record, Records, decoded};
use crate::formats::Source;

const DELIMITERS: [u8; 4] = *b",;\t|";

/// The records that show how a file is laid out.
const SAMPLE: usize = 200;
const SAMPLE_BYTES: usize = 16 << 20;

/// The rows beneath a header, each checked against it.
pub struct Rows {
    records: Records,
    args: CsvArgs,
    pub delimiter: u8,
    /// The first record, which is also a row if the file has no header.
    pub header: Record,
    /// A row that was read ahead, and the empty rows to give before it.
    waiting: Option<(u64, Record)>,
    /// The rows of empty cells that were passed over.
    pub skipped: u64,
}

impl Rows {
    pub fn open(source: &Source, args: &CsvArgs) -> Result<Self> {
        let hint = delimiter_hint(source, args)?;
        let first_line = args.header_line.unwrap_or(0).max(1 + u64::from(hint.is_some()));
        let open = |delimiter| Records::open(source, args, delimiter, first_line);
        let delimiter = match args.delimiter.or(hint) {
            Some(delimiter) => delimiter,
            None => find_delimiter(&open)?,
        };
        if args.header_line.is_none() {
            refuse_title(&sample(open(delimiter)?))?;
        }
        let (mut records, mut header) = (open(delimiter)?, Record::default());
        while header.is_blank() {
            ensure!(records.read(&mut header)?, "the file has no header and no rows");
        }
        ensure!(
            !header.cell(0).contains('\0'),
            "the file is not UTF-8 text; name its encoding, as in --charset utf-16le"
        );
        check_width(&header)?;
        let waiting = (args.header_line == Some(0)).then(|| (0, header.clone()));
        Ok(Self { records, args: args.clone(), delimiter, header, waiting, skipped: 0 })
    }

    /// Reads the next row. False at the end.
    pub fn read(&mut self, row: &mut Record) -> Result<bool> {
        if let Some((empty_rows, next)) = self.waiting.take() {
            *row = if empty_rows > 0 { Record::default() } else { next.clone() };
            self.waiting = empty_rows.checked_sub(1).map(|fewer| (fewer, next));
            return Ok(true);
        }
        let width = self.header.len();
        while self.records.read(row)? {
            check_width(row)?;
            // In a table of one column, an empty line is a row with an empty cell.
            if width == 1 && row.empty_lines_above > 0 {
                if self.args.keep_empty_rows {
                    self.waiting = Some((row.empty_lines_above, row.clone()));
                } else {
                    self.skipped += row.empty_lines_above;
                }
            } else if width > 1 && row.is_blank() && !self.args.keep_empty_rows {
                self.skipped += 1;
                continue;
            }
            let (line, cells, header) = (row.line, row.len(), self.header.line);
            ensure!(
                cells >= self.header.filled_len() || self.args.pad_rows || row.is_blank(),
                "line {line} has {cells} of the {width} cells that line {header} has; \
                 pass --pad-rows to fill it with nulls, or remove it if it is no row"
            );
            ensure!(
                cells <= width || row.filled_len() <= width,
                "line {line} has {cells} cells but line {header} has {width}; quote the cells \
                 that hold {:?}, or check --delimiter and --header-line",
                char::from(self.delimiter)
            );
            return if self.waiting.is_some() { self.read(row) } else { Ok(true) };
        }
        Ok(false)
    }
}

fn check_width(record: &Record) -> Result<()> {
    let line = record.line;
    ensure!(
        record.len() <= MOST_CELLS,
        "line {line} has more than the limit of {MOST_CELLS} cells"
    );
    Ok(())
}

/// The delimiter that a first line of the form `sep=;` names, as spreadsheets write it.
fn delimiter_hint(source: &Source, args: &CsvArgs) -> Result<Option<u8>> {
    let mut start = Vec::new();
    decoded(source, args)?.take(6).read_to_end(&mut start)?;
    Ok(match start[..] {
        [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n'] => Some(delimiter),
        _ => None,
    })
}

/// The first records that are not blank, up to any error, which the real pass will meet again.
fn sample(mut records: Records) -> Vec<Record> {
    let (mut sample, mut bytes, mut record) = (Vec::new(), 0, Record::default());
    while sample.len() < SAMPLE
        && bytes < SAMPLE_BYTES
        && records.read(&mut record).unwrap_or(false)
    {
        if !record.is_blank() {
            bytes += record.byte_size();
            sample.push(std::mem::take(&mut record));
        }
    }
    sample
}

/// The most common number of cells, and how many records have it.
fn usual_width(sample: &[Record]) -> (usize, usize) {
    let count = |width| sample.iter().filter(|record| record.len() == width).count();
    let widths = sample.iter().map(|record| (record.len(), count(record.len())));
    widths.max_by_key(|&(width, count)| (count, width)).unwrap_or((0, 0))
}

/// The delimiter that cuts the most records into the same number of cells.
fn find_delimiter(open: &dyn Fn(u8) -> Result<Records>) -> Result<u8> {
    let mut scores = Vec::new();
    for delimiter in DELIMITERS {
        let sample = sample(open(delimiter)?);
        let (width, count) = usual_width(&sample);
        let splits_header = sample.first().is_some_and(|header| header.len() > 1);
        if width > 1 || splits_header {
            scores.push(((if width > 1 { count } else { 0 }, splits_header), delimiter));
        }
    }
    scores.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
    match scores[..] {
        [(best, one), (next, other), ..] if best == next => {
            let (one, other) = (char::from(one), char::from(other));
            bail!("both {one:?} and {other:?} could be the delimiter; name it with --delimiter")
        }
        [(_, delimiter), ..] => Ok(delimiter),
        [] => Ok(b','),
    }
}

/// Stops at a first record that is too short to name the columns of those beneath it.
fn refuse_title(sample: &[Record]) -> Result<()> {
    let (width, _) = usual_width(sample);
    let filled = sample.iter().filter(|record| record.len() == width).map(Record::filled_len).max();
    let is_full = |record: &&Record| Some(record.filled_len()) >= filled;
    if let (Some(first), Some(full)) = (sample.first(), sample.iter().find(is_full)) {
        let (line, names, full, cells) =
            (first.line, first.filled_len(), full.line, full.filled_len());
        ensure!(
            line == full,
            "line {line} names {names} of the {cells} columns on line {full}; if the lines above that \
             are a title pass --header-line {full}, and if not pass --header-line {line} and check --delimiter"
        );
    }
    Ok(())
}
