//! `gyre convert`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gyre::write::StagedFile;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::formats::{self, Form, Format, Input, ReadArgs, csv::CsvArgs, vortex::WriteArgs};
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
    #[arg(value_parser = crate::paths::local())]
    input: PathBuf,
    /// The file to write, which appears only once it is complete
    #[arg(value_parser = crate::paths::local())]
    output: PathBuf,
    /// Replace the output if it exists
    #[arg(short, long)]
    force: bool,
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
        let name = self.output.display();
        ensure!(
            self.force || self.output.symlink_metadata().is_err(),
            "{name} exists; pass --force to replace it, or name another output"
        );
        let form = if format == Format::Vortex { self.write.form() } else { Form::PLAIN };
        let mut input = Input::open(&self.input, &self.read, form)?;
        let notes = std::mem::take(&mut input.notes);
        let progress = progress_bar(input.rows)?;
        input.batches = Box::new(input.batches.inspect(move |batch| {
            progress.inc(batch.as_ref().map_or(0, |batch| batch.len() as u64));
        }));
        let failure = || format!("cannot write {name}");
        let mut file = StagedFile::create(&self.output).with_context(failure)?;
        let out = &mut file;
        match format {
            Format::Vortex => formats::vortex::write(input, out, &self.write),
            Format::Parquet => formats::parquet::write(input, out),
            Format::Arrow => formats::arrow::write(input, out),
            Format::Csv(delimiter) => formats::csv::write(input, out, &self.read.csv, delimiter),
        }?;
        if self.force { file.commit() } else { file.commit_new() }.with_context(failure)?;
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
