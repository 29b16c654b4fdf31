//! `gyre convert`.

use std::io::{BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use gyre::write::StagedFile;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::dataset::Dataset;
use crate::formats::{self, Form, Format, Input, ReadArgs, Storage};
use crate::formats::{csv::CsvArgs, vortex::WriteArgs};
use crate::{paths, terminal};

const EXAMPLES: &str = "\
Examples:
  gyre convert flights.parquet flights.vortex
  gyre convert flights.arrow small.vortex --compact
  gyre convert flights.parquet old.vortex --edition core2025.05.0
  gyre convert flights.vortex late.csv --columns carrier,dep_delay --where \"dep_delay > 60\"
  gyre convert sales.csv sales.vortex --decimal comma --date-format %d/%m/%Y
  gyre convert 'logs/*.jsonl.gz' logs.vortex
  gyre convert parquet_folder vortex_folder/
  gyre convert flights.vortex - --to jsonl";

/// What Spark puts before the extension to tell a file's codec.
const CODECS: [&str; 6] = ["brotli", "gz", "lz4", "lz4raw", "snappy", "zstd"];

/// Converts between .vortex, .parquet, .arrow, .csv and .jsonl files, by their extensions
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "gyre convert [OPTIONS] <INPUT>... <OUTPUT>")]
pub struct Convert {
    /// The files, folders or patterns to read as one table. Then the file to write, or a new folder/
    /// with a file for each input. - is standard input or output
    // One list, so that options may stand anywhere in it.
    #[arg(value_parser = paths::local(), value_name = "PATH")]
    input: Vec<PathBuf>,
    #[arg(skip)]
    output: PathBuf,
    /// The format to write, such as csv.gz [default: by the name; vortex in a folder]
    #[arg(long, value_name = "FORMAT", value_parser = Storage::named)]
    to: Option<Storage>,
    /// Replace the output file if it exists
    #[arg(short, long)]
    force: bool,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    write: WriteArgs,
}

impl Convert {
    pub fn run(mut self) -> Result<()> {
        ensure!(self.input.len() > 1, "convert needs an <INPUT> and an <OUTPUT> (see --help)");
        self.output = self.input.pop().unwrap_or_default();
        let name = self.output.display();
        let is_standard = paths::is_standard(&self.output);
        let is_folder = !is_standard && (self.output.is_dir() || name.to_string().ends_with('/'));
        let storage = match &self.to {
            Some(storage) => storage.clone(),
            None if is_folder => Storage::named("vortex")?,
            None => {
                ensure!(!is_standard, "standard output needs --to");
                Storage::of(&self.output)
                    .map_err(|error| anyhow!("{error:#}, or in / for a folder"))?
            }
        };
        let format = storage.format;
        ensure!(
            format == Format::Vortex || self.write == WriteArgs::default(),
            "the options for writing Vortex do not apply to {name}"
        );
        let dataset = Dataset::find(&self.input, &self.read, None)?;
        let has_csv = [dataset.format(), format].iter().any(|each| matches!(each, Format::Csv(_)));
        ensure!(has_csv || self.read.csv == CsvArgs::default(), "the CSV options need a .csv file");

        let form = if format == Format::Vortex { self.write.form() } else { Form::PLAIN };
        let notes = if is_folder {
            self.to_folder(&dataset, &storage, form)
        } else if is_standard {
            self.to_standard_output(&dataset, &storage, form)
        } else {
            self.to_file(&dataset, &storage, form)
        }?;
        notes.iter().for_each(|note| terminal::report("note", note));
        Ok(())
    }

    fn to_file(&self, dataset: &Dataset, storage: &Storage, form: Form) -> Result<Vec<String>> {
        let (name, exists) = (self.output.display(), self.output.symlink_metadata().is_ok());
        // As when a shell's pattern matched it too, and the output was forgotten.
        let is_like_inputs = dataset.files.len() > 1
            && dataset.format() == storage.format
            && dataset.files.iter().any(|file| file.path.parent() == self.output.parent());
        ensure!(
            !(exists && is_like_inputs),
            "{name} exists, and looks like one of the inputs; remove it, or name another output"
        );
        ensure!(
            self.force || !exists,
            "{name} exists; pass --force to replace it, or name another output"
        );
        let input = dataset.read(&self.read, form)?;
        let progress = progress_bar(input.rows)?;
        self.write_file(input, &self.output, storage, &progress)
    }

    fn to_standard_output(
        &self,
        dataset: &Dataset,
        storage: &Storage,
        form: Form,
    ) -> Result<Vec<String>> {
        let is_text = storage.format.is_text() && storage.packing.is_none();
        let (out, ending) = (std::io::stdout(), &storage.ending);
        ensure!(is_text || !out.is_terminal(), "{ending} is not text; send it to a file or a pipe");
        let (input, mut out) = (dataset.read(&self.read, form)?, BufWriter::new(out));
        let notes = self.write(input, &mut out, storage, &ProgressBar::hidden())?;
        out.flush()?;
        Ok(notes)
    }

    /// Gives each file its place in a hidden folder, which takes the output's name at the end.
    fn to_folder(&self, dataset: &Dataset, storage: &Storage, form: Form) -> Result<Vec<String>> {
        let (name, target) = (self.output.display(), std::path::absolute(&self.output)?);
        let is_free = target.read_dir().map_or(!target.exists(), |mut all| all.next().is_none());
        ensure!(is_free, "{name} exists and is not an empty folder; remove it, or name another");
        let inputs = dataset.read_each(&self.read, form, false)?;
        let progress = progress_bar(inputs.iter().map(|(input, _)| input.rows).sum())?;
        let failure = || format!("cannot write {name}");
        let hidden = tempfile::Builder::new()
            .prefix(".gyre-")
            .suffix(".tmp")
            .tempdir_in(target.parent().unwrap_or(&target))
            .with_context(failure)?;
        // Unlike a temporary folder, this one gets the permissions that users expect.
        let (staged, mut notes) = (hidden.path().join("output"), Vec::new());
        std::fs::create_dir(&staged).with_context(failure)?;
        for (at, (mut input, passes)) in inputs.into_iter().enumerate() {
            notes.append(&mut input.notes);
            if passes {
                let (relative, source) = (&dataset.files[at].relative, &dataset.sources[at]);
                let path = staged.join(renamed(relative, &source.storage, storage));
                ensure!(!path.exists(), "two inputs would get the name of {}", source.name);
                std::fs::create_dir_all(path.parent().unwrap_or(&staged)).with_context(failure)?;
                self.write_file(input, &path, storage, &progress)?;
            }
        }
        std::fs::rename(staged, target).with_context(failure)?;
        Ok(notes)
    }

    fn write_file(
        &self,
        input: Input,
        path: &Path,
        storage: &Storage,
        progress: &ProgressBar,
    ) -> Result<Vec<String>> {
        let failure = || format!("cannot write {}", self.output.display());
        let mut file = StagedFile::create(path).with_context(failure)?;
        let notes = self.write(input, &mut file, storage, progress)?;
        if self.force { file.commit() } else { file.commit_new() }.with_context(failure)?;
        Ok(notes)
    }

    /// Returns the input's notes.
    fn write(
        &self,
        mut input: Input,
        out: &mut (dyn Write + Send),
        storage: &Storage,
        progress: &ProgressBar,
    ) -> Result<Vec<String>> {
        let (notes, progress) = (std::mem::take(&mut input.notes), progress.clone());
        input.batches = Box::new(input.batches.inspect(move |batch| {
            progress.inc(batch.as_ref().map_or(0, |batch| batch.len() as u64));
        }));
        storage.pack(out, |out| match storage.format {
            Format::Vortex => formats::vortex::write(input, out, &self.write),
            Format::Parquet => formats::parquet::write(input, out),
            Format::Arrow => formats::arrow::write(input, out),
            Format::Csv(delimiter) => formats::csv::write(input, out, &self.read.csv, delimiter),
            Format::JsonLines => formats::json::write(input, out),
        })?;
        Ok(notes)
    }
}

/// `path` with the ending of another format.
fn renamed(path: &Path, from: &Storage, to: &Storage) -> PathBuf {
    let mut stem = path.to_owned();
    let is =
        |stem: &Path, word: &str| stem.extension().is_some_and(|e| e.eq_ignore_ascii_case(word));
    for word in from.ending.rsplit('.').chain(CODECS) {
        if is(&stem, word) {
            stem.set_extension("");
        }
    }
    stem.with_added_extension(&to.ending)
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
