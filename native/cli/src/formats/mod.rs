//! The file formats. Each reads into Gyre's columns and writes from them.

pub mod arrow;
pub mod csv;
pub mod json;
pub mod parquet;
mod source;
pub mod vortex;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gyre::arrow::ForeignExtensions;
use gyre::{Column, DType, Field, Kind};
pub use source::{Source, Storage};

/// The rows in a batch, where the reader has the choice.
const BATCH_ROWS: usize = 8192;
/// A batch of text ends once its values take about this much.
const BATCH_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Vortex,
    Parquet,
    Arrow,
    /// With the delimiter to write.
    Csv(u8),
    JsonLines,
}

impl Format {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Csv(_) | Self::JsonLines)
    }
}

/// The form in which a reader gives the types that not every output can take.
#[derive(Clone, Copy)]
pub struct Form {
    /// Whether variants keep their `typed_value`, which only the Vortex writer takes.
    pub keeps_shredding: bool,
    pub extensions: ForeignExtensions,
}

impl Form {
    pub const PLAIN: Self =
        Self { keeps_shredding: false, extensions: ForeignExtensions::AsStorage };
}

/// How to read a table.
#[derive(clap::Args, Clone)]
pub struct ReadArgs {
    /// Keep only these columns, in this order. Separate names by commas, or repeat the option
    #[arg(long, value_name = "NAMES")]
    pub columns: Vec<String>,
    /// Keep only the rows for which this SQL condition is true
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    pub condition: Option<String>,
    /// The format to read, such as csv.gz [default: by the names]
    #[arg(long, value_name = "FORMAT", value_parser = Storage::named)]
    pub from: Option<Storage>,
    /// Read a Vortex extension type that Gyre does not know as its storage
    #[arg(long)]
    pub allow_unknown: bool,
    #[command(flatten)]
    pub csv: csv::CsvArgs,
    /// The names of the partition columns, where the rows are put together after they are read.
    #[arg(skip)]
    pub partitions: Option<Vec<String>>,
}

impl ReadArgs {
    /// The positions among `names` of the columns to read.
    pub fn choose(&self, names: &[&str]) -> Result<Vec<usize>> {
        if self.columns.is_empty() {
            return Ok((0..names.len()).collect());
        }
        let Some(partitions) = &self.partitions else { return positions(&self.columns, names) };
        let in_folders = partitions.iter().map(String::as_str).filter(|name| !names.contains(name));
        let all: Vec<_> = names.iter().copied().chain(in_folders).collect();
        let mut chosen = positions(&self.columns, &all)?;
        let tested = self.condition.as_deref().map(gyre_sql::names).unwrap_or_default();
        chosen.extend((0..names.len()).filter(|&at| tested.contains(&names[at].to_lowercase())));
        let mut seen = BTreeSet::new();
        chosen.retain(|&at| at < names.len() && seen.insert(at));
        Ok(chosen)
    }
}

/// The position among `names` of each name in `lists`.
pub fn positions(lists: &[String], names: &[&str]) -> Result<Vec<usize>> {
    // A name may itself hold commas.
    let wanted = lists.iter().flat_map(|list| {
        if names.contains(&&**list) { vec![&**list] } else { list.split(',').collect() }
    });
    let position = |wanted: &str| {
        let mut found = (0..names.len()).filter(|&position| names[position] == wanted);
        match (found.next(), found.next()) {
            (Some(position), None) => Ok(position),
            (Some(_), Some(_)) => bail!("several columns are named {wanted:?}"),
            (None, _) => {
                bail!("no column is named {wanted:?}; there are {:.400}", format!("{names:?}"))
            }
        }
    };
    wanted.map(position).collect()
}

pub type Batches = Box<dyn Iterator<Item = Result<Column>>>;

/// Batches whose file is opened only for the first of them, since a table may have very many files.
fn lazily<I: Iterator<Item = Result<Column>> + 'static>(
    open: impl FnOnce() -> Result<I> + 'static,
) -> Batches {
    Box::new(std::iter::once_with(open).flat_map(|opened| match opened {
        Ok(batches) => Box::new(batches) as Batches,
        Err(error) => Box::new(std::iter::once(Err(error))),
    }))
}

/// A table that is being read.
pub struct Input {
    pub dtype: DType,
    /// The number of rows, if the format says.
    pub rows: Option<u64>,
    /// What a Vortex file would hold as user metadata.
    pub metadata: BTreeMap<String, Vec<u8>>,
    /// What the user should know of how the file was read.
    pub notes: Vec<String>,
    pub batches: Batches,
}

impl Input {
    fn new(dtype: DType, batches: impl Iterator<Item = Result<Column>> + 'static) -> Self {
        let (metadata, batches) = (BTreeMap::new(), Box::new(batches));
        Self { dtype, rows: None, metadata, notes: Vec::new(), batches }
    }

    /// Opens files of one format. Those of text all get the same types.
    pub fn open_all(sources: &[Source], args: &ReadArgs, form: Form) -> Result<Vec<Self>> {
        for source in sources {
            source.check_content().with_context(|| source.name.clone())?;
        }
        let inputs = match (sources[0].storage.format, sources) {
            (Format::Csv(_), _) => csv::read(sources, args)?,
            (Format::JsonLines, _) => json::read(sources, args)?,
            (_, [only]) => return Ok(vec![Self::open_typed(only, args, form)?]),
            _ => return sources.iter().map(|each| Self::open_later(each, args, form)).collect(),
        };
        Ok(inputs.into_iter().zip(sources).map(|(input, source)| input.of(source)).collect())
    }

    /// Opens a file that states its own types.
    fn open_typed(source: &Source, args: &ReadArgs, form: Form) -> Result<Self> {
        let input = match source.storage.format {
            // Gyre's errors name the file themselves.
            Format::Vortex => {
                return Ok(vortex::read(source, args, None)?.counted(source.name.clone()));
            }
            Format::Parquet => parquet::read(&source.path, args, form),
            _ => arrow::read(&source.path, args, form),
        };
        Ok(input.with_context(|| source.name.clone())?.of(source))
    }

    /// As [`Self::open_typed`], but the file is closed until its rows are wanted.
    fn open_later(source: &Source, args: &ReadArgs, form: Form) -> Result<Self> {
        let input = Self::open_typed(source, args, form)?;
        let (source, args, dtype) = (source.clone(), args.clone(), input.dtype.clone());
        let batches = lazily(move || {
            let again = Self::open_typed(&source, &args, form)?;
            ensure!(again.dtype == dtype, "{} changed while it was read", source.name);
            Ok(again.batches)
        });
        Ok(Self { batches, ..input })
    }

    /// Names the file in errors, and checks its number of rows.
    fn of(self, source: &Source) -> Self {
        let name = source.name.clone();
        let batches = self.batches.map(move |batch| batch.with_context(|| name.clone()));
        Self { batches: Box::new(batches), ..self }.counted(source.name.clone())
    }

    /// Ends the batches with an error if they do not come to the number of rows that is stated.
    fn counted(self, name: String) -> Self {
        let (mut batches, mut stated, mut read) = (self.batches.fuse(), self.rows, 0);
        let next = move || match batches.next() {
            Some(batch) => Some(batch.inspect(|batch| read += batch.len() as u64)),
            None => stated.take().filter(|&stated| stated != read).map(|stated| {
                Err(anyhow!("{name}: the file says that it has {stated} rows, but holds {read}"))
            }),
        };
        Self { batches: Box::new(std::iter::from_fn(next)), ..self }
    }
}

/// How the rows of a dtype show as columns: by its fields, or as one column if a row can be null
/// or is no struct.
pub struct Flattening {
    pub fields: Vec<Field>,
    pub is_by_fields: bool,
}

impl Flattening {
    pub fn of(dtype: &DType) -> Self {
        match dtype.kind() {
            Kind::Struct(fields) if !dtype.is_nullable() => {
                Self { fields: fields.to_vec(), is_by_fields: true }
            }
            _ => Self { fields: vec![Field::new("root", dtype.clone())], is_by_fields: false },
        }
    }

    pub fn columns<'a>(&self, batch: &'a Column) -> &'a [Column] {
        if self.is_by_fields { batch.data().children() } else { std::slice::from_ref(batch) }
    }
}
