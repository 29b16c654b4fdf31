//! Arrow IPC files, and record batches from any reader.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReaderBuilder, StreamReader};
use arrow_ipc::writer::FileWriter;
use arrow_schema::Schema;
use gyre::arrow::{Exporter, Importer, StringLayout};
use gyre::{Column, Memory};

use super::{BATCH_ROWS, Form, Input, ReadArgs};

/// Schema metadata under this prefix is a Vortex file's user metadata, in hex.
const USER_METADATA: &str = "gyre.metadata.";
/// The prefix in the files that version 0.1.0 wrote.
const FIRST_USER_METADATA: &str = "corpus.metadata.";

/// The most bytes in an imported slice of more than one row. A dictionary of long strings, or views
/// of them, can stand for any amount.
const SLICE_BYTES: usize = 16 << 20;
/// Enough for the deepest type that Gyre takes, were it all maps.
const FOOTER_DEPTH: usize = 160;

pub fn read(path: &Path, args: &ReadArgs, form: Form) -> Result<Input> {
    let mut file = BufReader::new(File::open(path)?);
    ensure!(
        !file.fill_buf()?.starts_with(b"FEA1"),
        "the file is Feather version 1, which is not Arrow; save it again as version 2"
    );
    // Both of Arrow's forms go by this extension. Only a file begins with a name.
    let reader: Box<dyn RecordBatchReader> = if file.fill_buf()?.starts_with(b"ARROW1") {
        Box::new(FileReaderBuilder::new().with_max_footer_fb_depth(FOOTER_DEPTH).build(file)?)
    } else {
        let start = checked_stream_start(&mut file)?;
        Box::new(StreamReader::try_new(Cursor::new(start).chain(file), None)?)
    };
    let columns = chosen_columns(&reader.schema(), args)?;
    let schema = reader.schema().project(&columns)?;
    import(reader, &schema, columns, form)
}

/// Reads a stream up to the end of its schema, whose byte order Arrow's own reader ignores.
fn checked_stream_start(stream: &mut impl Read) -> Result<Vec<u8>> {
    const NOT_ARROW: &str = "the file is not an Arrow IPC file or stream, or is cut short";
    const LONGEST_SCHEMA: u32 = 256 << 20;
    let (mut start, mut word) = (Vec::new(), [0xff; 4]);
    // Before Arrow 0.15, no marker came before the length.
    while word == [0xff; 4] && start.len() < 8 {
        stream.read_exact(&mut word).context(NOT_ARROW)?;
        start.extend(word);
    }
    let (prefix, len) = (start.len(), u32::from_le_bytes(word));
    ensure!(len <= LONGEST_SCHEMA, NOT_ARROW);
    stream.take(len.into()).read_to_end(&mut start)?;
    let message = arrow_ipc::root_as_message(&start[prefix..]).ok();
    let schema = message.and_then(|message| message.header_as_schema()).context(NOT_ARROW)?;
    ensure!(
        schema.endianness().equals_to_target_endianness(),
        "the stream is big-endian; read it with pyarrow and save it again"
    );
    Ok(start)
}

pub fn chosen_columns(schema: &Schema, args: &ReadArgs) -> Result<Vec<usize>> {
    args.choose(&schema.fields().iter().map(|field| &**field.name()).collect::<Vec<_>>())
}

/// The table of these columns of `reader`, which have `schema`.
pub fn import(
    reader: impl RecordBatchReader + 'static,
    schema: &Schema,
    columns: Vec<usize>,
    form: Form,
) -> Result<Input> {
    let importer = |memory| Importer::with_extensions(schema, form.extensions, &memory);
    let of_one_row = importer(Memory::unlimited())?;
    // Exporting a slice draws on the same budget.
    let of_slices = importer(Memory::with_limit(8 * SLICE_BYTES))?;
    let dtype = of_slices.dtype().clone();
    let slices =
        Slices { reader, columns, of_slices, of_one_row, most_rows: BATCH_ROWS, rest: None };
    let input = if form.keeps_shredding {
        Input::new(dtype, slices)
    } else {
        // Exporting is what puts variants together, and it copies little else.
        let mut exporter = Exporter::new(&dtype, StringLayout::Offsets)?;
        let again = Importer::new(exporter.schema(), &Memory::unlimited())?;
        let dtype = again.dtype().clone();
        Input::new(dtype, slices.map(move |slice| Ok(again.import(&exporter.export(slice?)?)?)))
    };
    Ok(Input { metadata: user_metadata(schema)?, ..input })
}

fn user_metadata(schema: &Schema) -> Result<BTreeMap<String, Vec<u8>>> {
    let entries = schema.metadata.iter().filter_map(|(full_key, value)| {
        let key = full_key.strip_prefix(USER_METADATA);
        let key = key.or_else(|| full_key.strip_prefix(FIRST_USER_METADATA))?.to_owned();
        let value = hex::decode(value).with_context(|| format!("the metadata {full_key:?}"));
        Some(value.map(|value| (key, value)))
    });
    entries.collect()
}

/// Imports batches a slice at a time, since one batch can hold a whole file.
struct Slices<R> {
    reader: R,
    columns: Vec<usize>,
    of_slices: Importer,
    of_one_row: Importer,
    /// What the size of the last slice suggests for the next.
    most_rows: usize,
    rest: Option<RecordBatch>,
}

impl<R: RecordBatchReader> Slices<R> {
    fn read(&mut self) -> Result<Option<Column>> {
        let batch = match self.rest.take() {
            Some(rest) => rest,
            None => match self.reader.next() {
                Some(batch) => batch?.project(&self.columns)?,
                None => return Ok(None),
            },
        };
        let (all, mut rows) = (batch.num_rows(), batch.num_rows().min(self.most_rows));
        loop {
            let importer = if rows > 1 { &self.of_slices } else { &self.of_one_row };
            match importer.import(&batch.slice(0, rows)) {
                Err(error) if error.may_fit_in_parts() && rows > 1 => rows /= 2,
                Ok(column) if column.byte_size() > SLICE_BYTES && rows > 1 => rows /= 2,
                column => {
                    let column = column?;
                    let fitting = rows * SLICE_BYTES / 2 / column.byte_size().max(1);
                    self.most_rows = fitting.clamp(1, BATCH_ROWS);
                    self.rest = (rows < all).then(|| batch.slice(rows, all - rows));
                    return Ok(Some(column));
                }
            }
        }
    }
}

impl<R: RecordBatchReader> Iterator for Slices<R> {
    type Item = Result<Column>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// The table as Arrow: its schema, with the user metadata, and its batches.
pub fn export(input: Input) -> Result<(Schema, impl Iterator<Item = Result<RecordBatch>>)> {
    let mut exporter = Exporter::new(&input.dtype, StringLayout::Offsets)?;
    let mut schema = Schema::clone(exporter.schema());
    for (key, value) in &input.metadata {
        schema.metadata.insert(format!("{USER_METADATA}{key}"), hex::encode(value));
    }
    Ok((schema, input.batches.map(move |batch| Ok(exporter.export(batch?)?))))
}

pub fn write(input: Input, out: impl Write) -> Result<()> {
    let (schema, batches) = export(input)?;
    let mut writer = FileWriter::try_new(out, &schema)?;
    for batch in batches {
        writer.write(&batch?)?;
    }
    Ok(writer.finish()?)
}
