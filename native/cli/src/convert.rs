//! `gyre convert`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::formats::{self, Format, Input, ReadArgs, Variants, csv::CsvArgs, vortex::WriteArgs};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  gyre convert flights.parquet flights.vortex
  gyre convert flights.arrow small.vortex --compact
  gyre convert flights.parquet old.vortex --edition core2025.05.0
  gyre convert flights.vortex delays.csv --columns carrier,dep_delay
  gyre convert sales.csv sales.vortex --decimal comma --date-format %d/%m/%Y";

/// Converts between .vortex, .parquet, .arrow and .csv files, by their extensions
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Convert {
    /// The file to read
    input: PathBuf,
    /// The file to write, which appears or is replaced only once it is complete
    output: PathBuf,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    write: WriteArgs,
}

impl Convert {
    pub fn run(self) -> Result<()> {
        let format = Format::of(&self.output)?;
        ensure!(
            format == Format::Vortex || self.write == WriteArgs::default(),
            "the options for writing Vortex do not apply to {}",
            self.output.display()
        );
        let has_csv =
            matches!((Format::of(&self.input)?, format), (Format::Csv(_), _) | (_, Format::Csv(_)));
        ensure!(has_csv || self.read.csv == CsvArgs::default(), "the CSV options need a .csv file");
        let variants = if format == Format::Vortex { Variants::Shredded } else { Variants::Whole };
        let mut input = Input::open(&self.input, &self.read, variants)?;
        let notes = std::mem::take(&mut input.notes);
        let progress = progress_bar(input.rows)?;
        input.batches = Box::new(input.batches.inspect(move |batch| {
            progress.inc(batch.as_ref().map_or(0, |batch| batch.len() as u64));
        }));
        write_atomically(&self.output, |out| match format {
            Format::Vortex => formats::vortex::write(input, out, &self.write),
            Format::Parquet => formats::parquet::write(input, out),
            Format::Arrow => formats::arrow::write(input, out),
            Format::Csv(delimiter) => formats::csv::write(input, out, &self.read.csv, delimiter),
        })?;
        notes.iter().for_each(|note| terminal::report("note", note));
        Ok(())
    }
}

/// A bar on standard error, if that is a terminal.
fn progress_bar(rows: Option<u64>) -> Result<ProgressBar> {
    let (bar, template) = match rows {
        Some(rows) => {
            (ProgressBar::new(rows), "{wide_bar} {human_pos}/{human_len} rows, {eta} left")
        }
        None => (ProgressBar::no_length(), "{spinner} {human_pos} rows"),
    };
    Ok(bar
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear))
}

/// Has `write` fill a hidden file beside `path`, which takes that name only if all goes well.
fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    let failure = || format!("cannot write {}", path.display());
    let target = std::path::absolute(path).with_context(failure)?;
    let hidden = tempfile::Builder::new()
        .prefix(".gyre-")
        .suffix(".tmp")
        .make_in(target.parent().unwrap_or(&target), |name| File::create_new(name))
        .with_context(failure)?;
    let mut out = BufWriter::with_capacity(1 << 20, hidden.as_file());
    write(&mut out)?;
    out.flush().and_then(|()| out.get_ref().sync_all()).with_context(failure)?;
    drop(out);
    hidden.persist(&target).map(drop).map_err(|refusal| refusal.error).with_context(failure)
}
