//! Arrow IPC files, and record batches from any reader.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use anyhow::{Context, Result};
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::FileWriter;
use arrow_schema::Schema;
use gyre::arrow::{Exporter, Importer, StringLayout};
use gyre::{Column, Memory};

use super::{BATCH_ROWS, Input, ReadArgs, Variants};

/// Schema metadata under this prefix is a Vortex file's user metadata, in hex.
const USER_METADATA: &str = "corpus.metadata.";

pub fn read(path: &Path, args: &ReadArgs, variants: Variants) -> Result<Input> {
    let mut file = BufReader::new(File::open(path)?);
    // Both of Arrow's forms go by this extension. Only a stream begins with this marker.
    let reader: Box<dyn RecordBatchReader> = if file.fill_buf()?.starts_with(&[0xff; 4]) {
        Box::new(StreamReader::try_new(file, None)?)
    } else {
        Box::new(FileReader::try_new(file, None)?)
    };
    let columns = chosen_columns(&reader.schema(), args)?;
    let schema = reader.schema().project(&columns)?;
    import(reader, &schema, columns, variants)
}

pub fn chosen_columns(schema: &Schema, args: &ReadArgs) -> Result<Vec<usize>> {
    args.choose(&schema.fields().iter().map(|field| &**field.name()).collect::<Vec<_>>())
}

/// The table of these columns of `reader`, which have `schema`.
pub fn import(
    reader: impl RecordBatchReader + 'static,
    schema: &Schema,
    columns: Vec<usize>,
    variants: Variants,
) -> Result<Input> {
    let importer = Importer::new(schema, &Memory::unlimited())?;
    let dtype = importer.dtype().clone();
    let slices = Slices { reader, columns, importer, rest: None };
    let input = if variants == Variants::Shredded {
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
        let key = full_key.strip_prefix(USER_METADATA)?.to_owned();
        let value = hex::decode(value).with_context(|| format!("the metadata {full_key:?}"));
        Some(value.map(|value| (key, value)))
    });
    entries.collect()
}

/// Imports batches a slice at a time, since one batch can hold a whole file.
struct Slices<R> {
    reader: R,
    columns: Vec<usize>,
    importer: Importer,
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
        let (all, mut rows) = (batch.num_rows(), batch.num_rows().min(BATCH_ROWS));
        loop {
            match self.importer.import(&batch.slice(0, rows)) {
                Err(error) if error.may_fit_in_parts() && rows > 1 => rows /= 2,
                column => {
                    self.rest = (rows < all).then(|| batch.slice(rows, all - rows));
                    return Ok(Some(column?));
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
