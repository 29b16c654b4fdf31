//! The file formats. Each reads into Gyre's columns and writes from them.

pub mod arrow;
pub mod parquet;
pub mod vortex;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use gyre::{Column, DType};

/// The rows in a batch, where the reader has the choice.
const BATCH_ROWS: usize = 8192;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Vortex,
    Parquet,
    Arrow,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match &*extension {
            "vortex" => Self::Vortex,
            "parquet" => Self::Parquet,
            "arrow" | "feather" => Self::Arrow,
            _ => {
                bail!("{}: the name must end in .vortex, .parquet, .arrow or .csv", path.display())
            }
        })
    }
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
}

impl ReadArgs {
    /// The positions among `names` of the columns to keep.
    pub fn choose(&self, names: &[&str]) -> Result<Vec<usize>> {
        if self.columns.is_empty() {
            return Ok((0..names.len()).collect());
        }
        // A name may itself hold commas.
        let wanted = self.columns.iter().flat_map(|list| {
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
}

/// A table that is being read.
pub struct Input {
    pub dtype: DType,
    /// The number of rows, if the format says.
    pub rows: Option<u64>,
    /// What a Vortex file would hold as user metadata.
    pub metadata: BTreeMap<String, Vec<u8>>,
    pub batches: Box<dyn Iterator<Item = Result<Column>>>,
}

impl Input {
    pub fn open(path: &Path, args: &ReadArgs) -> Result<Self> {
        let input = match Format::of(path)? {
            // Gyre's errors name the file themselves.
            Format::Vortex => return vortex::read(path, args),
            Format::Parquet => parquet::read(path, args),
            Format::Arrow => arrow::read(path, args),
        };
        let name = path.display().to_string();
        let input = input.context(name.clone())?;
        let batches = input.batches.map(move |batch| batch.with_context(|| name.clone()));
        Ok(Self { batches: Box::new(batches), ..input })
    }
}
