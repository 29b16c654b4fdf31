//! Arrow IPC files, and record batches from any reader.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::FileReader;
use arrow_ipc::writer::FileWriter;
use arrow_schema::Schema;
use gyre::arrow::{Exporter, Importer, StringLayout};
use gyre::{Column, ErrorKind, Memory};

use super::{BATCH_ROWS, Input, ReadArgs};

/// Schema metadata under this prefix is a Vortex file's user metadata, in hex.
const USER_METADATA: &str = "corpus.metadata.";

pub fn read(path: &Path, args: &ReadArgs) -> Result<Input> {
    let reader = FileReader::try_new_buffered(File::open(path)?, None)?;
    let columns = chosen_columns(&reader.schema(), args)?;
    import(reader, columns)
}

pub fn chosen_columns(schema: &Schema, args: &ReadArgs) -> Result<Vec<usize>> {
    args.choose(&schema.fields().iter().map(|field| &**field.name()).collect::<Vec<_>>())
}

/// The table of these columns of `reader`.
pub fn import(reader: impl RecordBatchReader + 'static, columns: Vec<usize>) -> Result<Input> {
    let schema = reader.schema().project(&columns)?;
    let importer = Importer::new(&schema, &Memory::unlimited())?;
    Ok(Input {
        dtype: importer.dtype().clone(),
        rows: None,
        metadata: user_metadata(&schema)?,
        batches: Box::new(Slices { reader, columns, importer, rest: None }),
    })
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
                Err(error) if error.kind() == ErrorKind::OverBudget && rows > 1 => rows /= 2,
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
