//! A file's records, with their line numbers and with their quoting checked.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, anyhow, ensure};
use csv_core::ReadFieldResult;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::CsvArgs;
use crate::formats::Source;

/// The most bytes of one record, with the empty lines above it.
const LONGEST_RECORD: usize = 16 << 20;
/// The scratch space of a longer cell is not kept for the next.
const LONG_CELL: usize = 1 << 20;
const FIRST_CELL_BYTES: usize = 256;
/// The most cells of one record. Each column takes memory, even if its cells are empty.
pub const MOST_CELLS: usize = 100_000;

/// The cells of one record. Of those beyond [`MOST_CELLS`], only the first is kept.
#[derive(Clone, Default)]
pub struct Record {
    /// Where it starts, from 1.
    pub line: u64,
    pub empty_lines_above: u64,
    text: String,
    /// Where each cell ends in `text`, and whether it was in quotes.
    cells: Vec<(usize, bool)>,
}

impl Record {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The cell at `index`, which is empty beyond the record's end.
    pub fn cell(&self, index: usize) -> &str {
        let end = |index: usize| self.cells.get(index).map_or(self.text.len(), |&(end, _)| end);
        &self.text[index.checked_sub(1).map_or(0, end)..end(index)]
    }

    /// About the memory that it takes.
    pub fn byte_size(&self) -> usize {
        self.text.len() + size_of_val(&*self.cells)
    }

    pub fn is_quoted(&self, index: usize) -> bool {
        self.cells.get(index).is_some_and(|&(_, is_quoted)| is_quoted)
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// The number of cells up to the last that is not blank.
    pub fn filled_len(&self) -> usize {
        (0..self.len())
            .rfind(|&index| !self.cell(index).trim().is_empty())
            .map_or(0, |last| last + 1)
    }
}

pub struct Records {
    input: BufReader<Box<dyn Read>>,
    parser: csv_core::Reader,
    /// The bytes of the current cell as the file has them, and without their quotes.
    raw: Vec<u8>,
    cell: Vec<u8>,
    line: u64,
    last_byte: u8,
}

/// The text of a file, in UTF-8 if it is valid.
pub fn decoded(source: &Source, args: &CsvArgs) -> Result<BufReader<Box<dyn Read>>> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    // Told that a file is UTF-8, the decoder would replace what is not.
    decoder.encoding(args.charset.filter(|&charset| charset != encoding_rs::UTF_8));
    decoder.utf8_passthru(true).strip_bom(true).bom_override(true);
    Ok(BufReader::with_capacity(1 << 16, Box::new(decoder.build(source.open()?))))
}

impl Records {
    /// The records from line `first_line` on. Earlier lines need not be CSV.
    pub fn open(source: &Source, args: &CsvArgs, delimiter: u8, first_line: u64) -> Result<Self> {
        let mut records = Self {
            input: decoded(source, args)?,
            parser: csv_core::ReaderBuilder::new().delimiter(delimiter).build(),
            raw: Vec::new(),
            cell: vec![0; FIRST_CELL_BYTES],
            line: 1,
            last_byte: 0,
        };
        while records.line < first_line
            && let Some(&byte) = records.input.fill_buf()?.first()
        {
            records.input.consume(1);
            records.count_line(byte);
        }
        Ok(records)
    }

    /// A line ends in LF, CR or both.
    fn count_line(&mut self, byte: u8) {
        self.line += u64::from(byte == b'\r' || byte == b'\n' && self.last_byte != b'\r');
        self.last_byte = byte;
    }

    /// Reads the next record, passing over empty lines. False at the end.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.text.clear();
        record.cells.clear();
        let (first_line, mut room) = (self.line, LONGEST_RECORD);
        loop {
            let Some((len, ends_record)) = self.read_cell(room)? else { return Ok(false) };
            let is_break = |&&byte: &&u8| record.cells.is_empty() && matches!(byte, b'\r' | b'\n');
            let breaks = self.raw[..self.raw.len() - 1].iter().take_while(is_break).count();
            (0..breaks).for_each(|at| self.count_line(self.raw[at]));
            let line = self.line;
            ensure!(
                self.raw.len() < room,
                "line {line} makes a row longer than the limit of {} MiB; check that its quotes \
                 are closed, and that the file is CSV",
                LONGEST_RECORD >> 20
            );
            room -= self.raw.len();
            (breaks..self.raw.len()).for_each(|at| self.count_line(self.raw[at]));

            let (raw, cell) = (&self.raw[breaks..self.raw.len() - 1], &self.cell[..len]);
            // The parser takes any quoting, and would run rows together at a stray quote.
            let is_quoted = raw.first() == Some(&b'"');
            let quotes = || 2 + cell.iter().filter(|&&byte| byte == b'"').count();
            ensure!(
                !is_quoted || raw.last() == Some(&b'"') && raw.len() == len + quotes(),
                "line {line}: a quoted cell is not closed, or has text after its closing quote; \
                 double each quote inside it, or check --delimiter"
            );
            let text = str::from_utf8(cell).map_err(|_| {
                anyhow!("line {line} is not UTF-8; name its encoding, as in --charset windows-1252")
            })?;
            if record.cells.is_empty() {
                (record.line, record.empty_lines_above) = (line, line - first_line);
            }
            if record.len() <= MOST_CELLS {
                if text.len() > LONG_CELL {
                    // The next cell would otherwise double it.
                    record.text.reserve_exact(text.len() + LONG_CELL);
                }
                record.text.push_str(text);
                record.cells.push((record.text.len(), is_quoted));
            }
            if len > LONG_CELL {
                (self.raw, self.cell) = (Vec::new(), vec![0; FIRST_CELL_BYTES]);
            }
            if ends_record {
                return Ok(true);
            }
        }
    }

    /// Fills `raw`, up to and with the byte that ends the cell, and `cell`. Returns the length of
    /// `cell` and whether the record ends with it. It stops early once `raw` has `room` bytes.
    fn read_cell(&mut self, room: usize) -> Result<Option<(usize, bool)>> {
        self.raw.clear();
        let mut len = 0;
        loop {
            if self.raw.len() >= room {
                return Ok(Some((len, true)));
            }
            let input = self.input.fill_buf()?;
            let input = &input[..input.len().min(room - self.raw.len())];
            let (result, read, written) = self.parser.read_field(input, &mut self.cell[len..]);
            self.raw.extend_from_slice(if input.is_empty() { b"\n" } else { &input[..read] });
            self.input.consume(read);
            len += written;
            match result {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::OutputFull => self.cell.resize(2 * len, 0),
                ReadFieldResult::Field { record_end } => return Ok(Some((len, record_end))),
                ReadFieldResult::End => return Ok(None),
            }
        }
    }
}
