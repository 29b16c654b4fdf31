//! `gyre head`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use gyre::{Column, ErrorKind, Field, File, Projection, ScanOptions};

use crate::dataset::Dataset;
use crate::formats::{Flattening, Form, Format, ReadArgs, Source, Storage, vortex};
use crate::table::{self, Align};
use crate::{render, terminal};

const EXAMPLES: &str = "\
Examples:
  gyre head flights.vortex
  gyre head flights.parquet -n 3 --columns carrier,dep_delay
  gyre head flights_folder --where \"origin = 'JFK' AND dep_delay > 60\"";

/// Prints the first rows of a table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Head {
    /// The files, folders or patterns to read as one table, or - for standard input
    #[arg(value_parser = crate::paths::local(), required = true)]
    input: Vec<PathBuf>,
    /// The number of rows
    #[arg(short = 'n', long, default_value_t = 10)]
    rows: usize,
    #[command(flatten)]
    read: ReadArgs,
}

/// A column's description and the text of its rows.
type Shown = (Field, Vec<String>);

impl Head {
    pub fn run(self, out: &mut impl Write) -> Result<()> {
        let dataset = Dataset::find(&self.input, &self.read, Some(&Storage::named("vortex")?))?;
        let columns = if dataset.format() == Format::Vortex && dataset.is_plain(&self.read) {
            self.vortex_columns(&dataset.sources[0])?
        } else {
            self.other_columns(&dataset)?
        };
        let align = |(field, _): &Shown| {
            if render::is_number(&field.dtype) { Align::Right } else { Align::Left }
        };
        let row = |cell: &dyn Fn(&Shown) -> String| -> Vec<_> {
            columns.iter().map(|column| table::shorten(&cell(column))).collect()
        };
        let mut rows = vec![
            row(&|(field, _)| field.name.to_string()),
            row(&|(field, _)| field.dtype.to_string()),
        ];
        let count = columns.first().map_or(0, |(_, cells)| cells.len());
        rows.extend((0..count).map(|index| row(&|(_, cells)| cells[index].clone())));
        Ok(table::print(out, &columns.iter().map(align).collect::<Vec<_>>(), 2, &rows, usize::MAX)?)
    }

    /// Reads each column apart, so that one that cannot be decoded leaves the others readable.
    fn vortex_columns(&self, source: &Source) -> Result<Vec<Shown>> {
        let file = vortex::open_as(&source.path, &source.name, true)?;
        let table = Flattening::of(file.dtype());
        if !table.is_by_fields && self.read.columns.is_empty() {
            return Ok(vec![(table.fields[0].clone(), self.cells(&file, None)?)]);
        }
        let fields = file.dtype().fields().unwrap_or_default();
        let column = |at: usize| Ok((fields[at].clone(), self.cells(&file, Some(at))?));
        vortex::chosen_columns(&file, &self.read)?.into_iter().map(column).collect()
    }

    /// The first rows of a top-level column, or of the root.
    fn cells(&self, file: &File, position: Option<usize>) -> Result<Vec<String>> {
        let rows = file.row_count().min(self.rows as u64);
        let mut options = ScanOptions::default();
        options.projection = position.map_or(Projection::All, |at| Projection::columns([at]));
        options.rows = 0..rows;
        let (mut scan, mut cells) = (file.scan(&options)?, Vec::new());
        loop {
            match scan.next_batch() {
                Ok(None) => return Ok(cells),
                Ok(Some(batch)) => {
                    let column = position.and(batch.data().children().first()).unwrap_or(batch);
                    let cell = |row| cell(if batch.is_valid(row) { column } else { batch }, row);
                    cells.extend((0..batch.len()).map(cell));
                }
                Err(error) if error.kind() == ErrorKind::Unsupported => {
                    terminal::report("note", &error.to_string());
                    cells.resize(rows as usize, "<unsupported>".into());
                    return Ok(cells);
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn other_columns(&self, dataset: &Dataset) -> Result<Vec<Shown>> {
        let mut input = dataset.read(&self.read, Form::PLAIN)?;
        let (table, mut left) = (Flattening::of(&input.dtype), self.rows);
        let mut columns: Vec<Shown> =
            table.fields.iter().map(|field| (field.clone(), Vec::new())).collect();
        while left > 0
            && let Some(batch) = input.batches.next().transpose()?
        {
            let rows = batch.len().min(left);
            for ((_, cells), column) in columns.iter_mut().zip(table.columns(&batch)) {
                cells.extend((0..rows).map(|row| cell(column, row)));
            }
            left -= rows;
        }
        input.notes.iter().for_each(|note| terminal::report("note", note));
        Ok(columns)
    }
}

fn cell(column: &Column, row: usize) -> String {
    let mut text = String::new();
    if !column.is_valid(row) {
        return "null".into();
    }
    render::value(column, row, &mut text).map_or_else(|error| format!("<{error}>"), |()| text)
}
