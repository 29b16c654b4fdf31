//! The file formats. Each reads into Gyre's columns and writes from them.

pub mod arrow;
pub mod csv;
pub mod parquet;
pub mod vortex;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use gyre::arrow::ForeignExtensions;
use gyre::{Column, DType, Field, Kind};

use crate::paths;

/// The rows in a batch, where the reader has the choice.
const BATCH_ROWS: usize = 8192;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Vortex,
    Parquet,
    Arrow,
    /// With the delimiter to write.
    Csv(u8),
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match &*extension {
            "vortex" => Self::Vortex,
            "parquet" => Self::Parquet,
            "arrow" | "feather" => Self::Arrow,
            "csv" => Self::Csv(b','),
            "tsv" => Self::Csv(b'\t'),
            _ => {
                bail!("{}: the name must end in .vortex, .parquet, .arrow or .csv", path.display())
            }
        })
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
#[derive(clap::Args)]
pub struct ReadArgs {
    /// Keep only these columns, in this order. Separate names by commas, or repeat the option
    #[arg(long, value_name = "NAMES")]
    pub columns: Vec<String>,
    /// Read a Vortex extension type that Gyre does not know as its storage
    #[arg(long)]
    pub allow_unknown: bool,
    #[command(flatten)]
    pub csv: csv::CsvArgs,
}

impl ReadArgs {
    /// The positions among `names` of the columns to keep.
    pub fn choose(&self, names: &[&str]) -> Result<Vec<usize>> {
        if self.columns.is_empty() {
            Ok((0..names.len()).collect())
        } else {
            positions(&self.columns, names)
        }
    }
}

/// The position among `names` of each name in `lists`.
fn positions(lists: &[String], names: &[&str]) -> Result<Vec<usize>> {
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

/// A table that is being read.
pub struct Input {
    pub dtype: DType,
    /// The number of rows, if the format says.
    pub rows: Option<u64>,
    /// What a Vortex file would hold as user metadata.
    pub metadata: BTreeMap<String, Vec<u8>>,
    /// What the user should know of how the file was read.
    pub notes: Vec<String>,
    pub batches: Box<dyn Iterator<Item = Result<Column>>>,
}

impl Input {
    fn new(dtype: DType, batches: impl Iterator<Item = Result<Column>> + 'static) -> Self {
        let (metadata, batches) = (BTreeMap::new(), Box::new(batches));
        Self { dtype, rows: None, metadata, notes: Vec::new(), batches }
    }

    pub fn open(path: &Path, args: &ReadArgs, form: Form) -> Result<Self> {
        let (format, name) = (Format::of(path)?, path.display().to_string());
        paths::check_content(path, format).context(name.clone())?;
        let input = match format {
            // Gyre's errors name the file themselves.
            Format::Vortex => return Ok(vortex::read(path, args)?.counted(name)),
            Format::Parquet => parquet::read(path, args, form),
            Format::Arrow => arrow::read(path, args, form),
            Format::Csv(_) => csv::read(path, args),
        };
        let (input, place) = (input.context(name.clone())?, name.clone());
        let batches = input.batches.map(move |batch| batch.with_context(|| place.clone()));
        Ok(Self { batches: Box::new(batches), ..input }.counted(name))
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
