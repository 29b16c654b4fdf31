//! Vortex files.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use gyre::arrow::ForeignExtensions;
use gyre::column::Data;
use gyre::write::{LayoutOptions, StreamWriter, WriteOptions};
use gyre::{Column, Editions, File, Filter, Kind, LocalFile, OpenOptions, Projection, ScanOptions};

use super::{Batches, Form, Input, ReadArgs, Source, lazily};
use crate::threads::{self, Scoped};

/// How to write a Vortex file.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Writing Vortex")]
pub struct WriteArgs {
    /// Write the smallest file, which is slower to write and read
    #[arg(long)]
    compact: bool,
    /// Write the file that is quickest to write and read, which is larger
    #[arg(long, conflicts_with = "compact")]
    light: bool,
    /// Keep to an edition, so that older readers can open the file. May repeat; `none` allows all
    #[arg(long, value_name = "NAME")]
    edition: Vec<String>,
    /// Lay the file out for this workload
    #[arg(long, value_enum, default_value_t)]
    layout: Layout,
    /// Store a column in these encodings, such as name=vortex.fsst,fastlanes.bitpacked
    #[arg(long, value_name = "COLUMN=IDS", value_parser = column_setting)]
    encodings: Vec<(String, String)>,
    /// As --compact, for one column
    #[arg(long, value_name = "COLUMN")]
    compact_column: Vec<String>,
    /// Cut a column into chunks of this many rows
    #[arg(long, value_name = "COLUMN=ROWS", value_parser = column_setting)]
    chunk_rows: Vec<(String, String)>,
    /// Give a column Bloom filters, so that a scan finds a value in few reads. May repeat
    #[arg(long, value_name = "COLUMN")]
    bloom_filter: Vec<String>,
    /// Store the common fields of variants as typed columns
    #[arg(long)]
    shred_variants: bool,
    /// Add an entry of user metadata
    #[arg(long, value_name = "KEY=VALUE", value_parser = metadata_entry)]
    metadata: Vec<(String, String)>,
    /// The most memory that the writer may hold
    #[arg(long, value_name = "BYTES")]
    memory_budget: Option<usize>,
    /// The threads that encode. The file is the same with any number [default: one for each core]
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZeroUsize>,
    /// Leave out the checksums
    #[arg(long)]
    no_checksums: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, Default, PartialEq)]
enum Layout {
    /// Large segments, for reading many rows
    #[default]
    Scan,
    /// Small segments, for reading single rows
    RandomAccess,
}

/// Splits at the last `=`, since a column's name may hold one.
fn column_setting(text: &str) -> Result<(String, String)> {
    let (column, value) = text.rsplit_once('=').context("it has no =")?;
    Ok((column.into(), value.into()))
}

fn metadata_entry(text: &str) -> Result<(String, String)> {
    let (key, value) = text.split_once('=').context("it has no =")?;
    Ok((key.into(), value.into()))
}

impl WriteArgs {
    /// What the writer takes with these options.
    pub fn form(&self) -> Form {
        let has_no_edition = self.edition.iter().any(|name| name == "none");
        let extensions =
            if has_no_edition { ForeignExtensions::Kept } else { ForeignExtensions::AsStorage };
        Form { keeps_shredding: true, extensions }
    }

    fn options(&self, input: &Input) -> Result<WriteOptions> {
        let mut options = WriteOptions::default();
        options.compact = self.compact;
        options.light = self.light;
        options.shred_variants = self.shred_variants;
        options.editions = Editions::named(&self.edition)?;
        options.layout = match self.layout {
            Layout::Scan => LayoutOptions::SCAN,
            Layout::RandomAccess => LayoutOptions::RANDOM_ACCESS,
        };
        options.bloom_filters.extend(self.bloom_filter.iter().cloned());
        options.memory_budget = self.memory_budget;
        options.checksums = !self.no_checksums;
        options.metadata = input.metadata.clone();
        options
            .metadata
            .extend(self.metadata.iter().cloned().map(|(key, text)| (key, text.into())));
        let columns = &mut options.columns;
        for (name, ids) in &self.encodings {
            columns
                .entry(name.clone())
                .or_default()
                .encodings
                .extend(ids.split(',').map(Into::into));
        }
        for name in &self.compact_column {
            columns.entry(name.clone()).or_default().compact = Some(true);
        }
        for (name, rows) in &self.chunk_rows {
            let rows = rows.parse().with_context(|| format!("--chunk-rows {name}={rows}"))?;
            columns.entry(name.clone()).or_default().chunk_rows = Some(rows);
        }
        Ok(options)
    }
}

pub fn write(input: Input, out: impl Write + Send, args: &WriteArgs) -> Result<()> {
    let mut options = args.options(&input)?;
    let count = args.threads.or_else(|| std::thread::available_parallelism().ok());
    // A budget is for one thread, and leaves no room for reading ahead.
    let count = count.filter(|count| count.get() > 1 && args.memory_budget.is_none());
    options.threads = count.map(|count| Arc::new(Scoped(count)) as _);
    let mut writer = StreamWriter::new(out, &input.dtype, &options)?;
    let mut write = |batch: Column| Ok(writer.write(&batch)?);
    match count {
        Some(_) => threads::read_ahead(input.batches, write)?,
        None => input.batches.into_iter().try_for_each(|batch| write(batch?))?,
    }
    writer.finish()?;
    Ok(())
}

pub fn open(path: &Path, allow_unknown: bool) -> Result<File> {
    open_as(path, &path.display().to_string(), allow_unknown)
}

/// Opens a file that messages call `name`.
pub fn open_as(path: &Path, name: &str, allow_unknown: bool) -> Result<File> {
    let mut options = OpenOptions::default();
    options.allow_unknown = allow_unknown;
    let file = std::fs::File::open(path).map_err(gyre::Error::from).and_then(LocalFile::new);
    Ok(File::open(Arc::new(file.map_err(|error| error.within(name))?), name, &options)?)
}

/// The batches of [`read`] with a filter, which the scan tests.
pub fn filtered(source: &Source, args: &ReadArgs, filter: Filter) -> Batches {
    let (source, args) = (source.clone(), args.clone());
    lazily(move || Ok(read(&source, &args, Some(filter))?.batches))
}

pub fn read(source: &Source, args: &ReadArgs, filter: Option<Filter>) -> Result<Input> {
    let file = open_as(&source.path, &source.name, args.allow_unknown)?;
    let mut options = ScanOptions::default();
    (options.filter, options.float_rules) = (filter, gyre_sql::FLOAT_RULES);
    if !args.columns.is_empty() {
        options.projection = Projection::columns(chosen_columns(&file, args)?);
    }
    let mut scan = file.scan(&options)?;
    let (mut dtype, name) = (scan.dtype().clone(), file.name().to_owned());
    if is_table_in_all_but_type(&file)? {
        dtype = dtype.with_nullable(false);
    }
    let batches = std::iter::from_fn(move || {
        let more = scan.next_batch().transpose()?.map_err(Into::into);
        Some(
            more.and_then(|batch| refuse_opaque(batch).with_context(|| name.clone()))
                .map(|()| scan.take_batch()),
        )
    });
    let metadata = file.metadata().iter().map(|(key, value)| (key.clone(), value.to_vec()));
    Ok(Input {
        rows: Some(file.row_count()),
        metadata: metadata.collect(),
        ..Input::new(dtype, batches)
    })
}

/// The positions of the top-level columns that `args` asks for.
pub fn chosen_columns(file: &File, args: &ReadArgs) -> Result<Vec<usize>> {
    let (name, dtype) = (file.name(), file.dtype());
    let fields = dtype.fields().with_context(|| format!("{name}: {dtype} has no columns"))?;
    let names: Vec<_> = fields.iter().map(|field| &*field.name).collect();
    args.choose(&names).with_context(|| name.to_owned())
}

/// Whether the file's root is a nullable struct with no null rows, which other formats can hold
/// as a plain table.
fn is_table_in_all_but_type(file: &File) -> Result<bool> {
    let dtype = file.dtype();
    if !(dtype.is_nullable() && matches!(dtype.kind(), Kind::Struct(_))) {
        return Ok(false);
    }
    let mut options = ScanOptions::default();
    options.projection = Projection::Fields(Vec::new());
    let mut scan = file.scan(&options)?;
    while let Some(batch) = scan.next_batch()? {
        if batch.null_count() > 0 {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Rows in an unknown encoding cannot be carried into another file.
pub fn refuse_opaque(column: &Column) -> Result<()> {
    if let Data::Opaque(opaque) = column.data() {
        return Err(opaque.error().into());
    }
    let names = column.dtype().fields();
    column.data().children().iter().enumerate().try_for_each(|(index, child)| match names {
        Some(fields) => {
            refuse_opaque(child).with_context(|| format!("column {:?}", fields[index].name))
        }
        None => refuse_opaque(child),
    })
}
