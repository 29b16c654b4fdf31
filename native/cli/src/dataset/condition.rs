//! `--where`, divided by where each part of it can be tested.

use anyhow::Result;
use gyre::{Column, DType, FieldRef, Filter};

#[derive(Default)]
pub struct Conditions {
    /// On partition columns alone, so that they hold for all of a file or for none of it.
    pub of_files: Vec<Filter>,
    /// On stored columns alone, which a Vortex scan can test.
    pub of_stored: Vec<Filter>,
    pub of_both: Vec<Filter>,
}

impl Conditions {
    /// Parses `text` against `dtype`, of whose columns some are `partitions`.
    pub fn new(text: &str, dtype: &DType, partitions: &[&str]) -> Result<Self> {
        let filter = gyre_sql::filter(text, dtype)?;
        // Finds a constant of the wrong type, even if no file is read.
        select(std::slice::from_ref(&filter), Column::new(dtype, &gyre::Memory::unlimited()))?;
        let mut conditions = Self::default();
        for mut part in if let Filter::And(parts) = filter { parts } else { vec![filter] } {
            let columns = part.columns_mut();
            let is_partition = |top: &FieldRef| matches!(top, FieldRef::Name(name) if partitions.contains(&&**name));
            match columns.iter().filter(|path| is_partition(&path.0[0])).count() {
                0 => conditions.of_stored.push(part),
                count if count == columns.len() => conditions.of_files.push(part),
                _ => conditions.of_both.push(part),
            }
        }
        Ok(conditions)
    }
}

/// The rows of `batch` that pass all of `filters`.
pub fn select(filters: &[Filter], batch: Column) -> Result<Column> {
    if filters.is_empty() {
        return Ok(batch);
    }
    Ok(Filter::And(filters.to_vec()).select(&batch, gyre_sql::FLOAT_RULES)?)
}
