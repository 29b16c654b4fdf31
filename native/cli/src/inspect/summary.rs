//! The sum of the reports on several files.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use gyre::{Bound, Field, Scalar};

use super::report::{ColumnReport, Report};
use crate::dataset::partitions::{self, Partition};
use crate::formats::vortex;
use crate::paths::Found;

#[derive(Default)]
pub struct Summary {
    pub files: Vec<FileSize>,
    /// Each partition column, and how many values it has.
    pub partitions: Vec<(Field, usize)>,
    /// One for each name and type. Its figures are of the files that have it.
    pub columns: Vec<ColumnReport>,
}

pub struct FileSize {
    pub name: String,
    pub bytes: u64,
    pub rows: u64,
}

impl Summary {
    pub fn new(files: &[Found]) -> Result<Self> {
        let distinct = |Partition { field, values }| {
            (field, values.iter().map(|value| format!("{value:?}")).collect::<BTreeSet<_>>().len())
        };
        let partitions = partitions::of(files)?.into_iter().map(distinct).collect();
        let mut summary = Self { partitions, ..Self::default() };
        // For each column, its place and the rows of the files that have it.
        let mut known: HashMap<_, (usize, u64)> = HashMap::new();
        for Found { path, .. } in files {
            let Report { file, columns, .. } = Report::new(vortex::open(path, true)?)?;
            let (name, bytes, rows) = (file.name().into(), file.size(), file.row_count());
            summary.files.push(FileSize { name, bytes, rows });
            for mut column in columns {
                column.statistics.sum = None;
                let Field { name, dtype } = &column.field;
                let key = (name.clone(), dtype.with_nullable(true).to_string());
                let (at, before) = known.entry(key).or_insert((summary.columns.len(), 0));
                match summary.columns.get_mut(*at) {
                    Some(sum) => add(sum, *before, column, rows),
                    None => summary.columns.push(column),
                }
                *before += rows;
            }
        }
        Ok(summary)
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    pub fn rows(&self) -> u64 {
        self.files.iter().map(|file| file.rows).sum()
    }
}

fn add(sum: &mut ColumnReport, sum_rows: u64, column: ColumnReport, rows: u64) {
    sum.bytes += column.bytes;
    sum.encodings.extend(column.encodings);
    if column.field.dtype.is_nullable() {
        sum.field = column.field;
    }
    let (ours, theirs) = (&mut sum.statistics, column.statistics);
    // Only rows that are neither null nor NaN have bounds.
    let [has_values, adds_values] = [(&*ours, sum_rows), (&theirs, rows)]
        .map(|(of, rows)| of.null_count.unwrap_or(0) + of.nan_count.unwrap_or(0) < rows);
    if !has_values {
        (ours.min, ours.max) = (theirs.min, theirs.max);
    } else if adds_values {
        ours.min = outer(ours.min.take(), theirs.min, Ordering::Less);
        ours.max = outer(ours.max.take(), theirs.max, Ordering::Greater);
    }
    let total = |a: Option<u64>, b: Option<u64>| match (sum_rows, rows) {
        (0, _) => b,
        (_, 0) => a,
        _ => Some(a? + b?),
    };
    ours.null_count = total(ours.null_count, theirs.null_count);
    ours.nan_count = total(ours.nan_count, theirs.nan_count);
}

/// The bound that lies further in a direction, if both are known.
fn outer(one: Option<Bound>, other: Option<Bound>, direction: Ordering) -> Option<Bound> {
    let (one, other) = (one?, other?);
    Some(if order(&one.value, &other.value)? == direction { one } else { other })
}

fn order(one: &Scalar, other: &Scalar) -> Option<Ordering> {
    Some(match (one, other) {
        (Scalar::Bool(a), Scalar::Bool(b)) => a.cmp(b),
        (Scalar::Int(a), Scalar::Int(b)) => a.cmp(b),
        (Scalar::F16(a), Scalar::F16(b)) => a.total_cmp(b),
        (Scalar::F32(a), Scalar::F32(b)) => a.total_cmp(b),
        (Scalar::F64(a), Scalar::F64(b)) => a.total_cmp(b),
        (Scalar::Decimal(a), Scalar::Decimal(b)) => a.cmp(b),
        (Scalar::Utf8(a), Scalar::Utf8(b)) => a.cmp(b),
        (Scalar::Binary(a), Scalar::Binary(b)) => a.cmp(b),
        _ => return None,
    })
}
