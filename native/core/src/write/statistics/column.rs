//! The statistics of a whole column, for the file and for the caller.

use super::values::{Sum, ValueStatistics, meaning, measure};
use super::zones::shorten;
use crate::column::{Column, Data};
use crate::dtype::{DType, Kind, Meaning, PType};
use crate::scalar::Scalar;
use crate::stats::Statistics;
use crate::write::cut::weight;

/// Exact figures for a column that is not a struct, a list or a map.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LeafSummary {
    /// Field names from the root, with `element` for a list's elements, and `key` and `value` for
    /// a map's.
    pub path: Vec<String>,
    /// The type of the values.
    pub dtype: DType,
    /// The bytes of its segments. Leaves that share segments divide them by decoded size.
    pub bytes: u64,
    /// The number of values, nulls and NaNs included.
    pub value_count: u64,
    /// The number of nulls, those under a null struct included.
    pub null_count: u64,
    /// The number of NaNs.
    pub nan_count: u64,
    /// The least value that is neither null nor NaN, untruncated. −0.0 sorts below 0.0.
    pub min: Option<Scalar>,
    /// The greatest such value.
    pub max: Option<Scalar>,
}

/// The running figures of a column and of all that is nested in it.
#[derive(Debug)]
pub(crate) struct ColumnStatistics {
    dtype: DType,
    figures: ValueStatistics,
    sum: Option<Box<Sum>>,
    bits: u64,
    /// `None` for a leaf.
    children: Option<Vec<ColumnStatistics>>,
}

impl ColumnStatistics {
    /// Only a file's top-level columns have a place for a sum.
    pub(crate) fn new(dtype: &DType, is_top_level: bool) -> Self {
        let nested = |dtype: &DType| Self::new(dtype, false);
        let children = match dtype.kind() {
            Kind::Struct(fields) => Some(fields.iter().map(|field| nested(&field.dtype)).collect()),
            Kind::Extension(_) => None,
            _ => dtype.element().map(|element| vec![nested(&element)]),
        };
        let sums = matches!(dtype.kind(), Kind::Bool | Kind::Primitive(_) | Kind::Decimal { .. });
        let sum = (sums && is_top_level).then(Box::default);
        Self { dtype: dtype.clone(), figures: ValueStatistics::default(), sum, bits: 0, children }
    }

    /// Follows a type in which text fell back to binary.
    pub(crate) fn retype(&mut self, stored: &DType) {
        for (index, child) in self.children.iter_mut().flatten().enumerate() {
            let inner = stored.element().or_else(|| Some(stored.fields()?[index].dtype.clone()));
            child.retype(&inner.expect("only structs, lists and maps have children"));
        }
        self.dtype = stored.clone();
    }

    /// Takes in a staged column, and returns its figures.
    pub(crate) fn add<'a>(&mut self, column: &'a Column) -> ValueStatistics<&'a [u8]> {
        self.add_without(column, 0)
    }

    /// `padding` of the column's nulls only fill the null rows of a fixed-size list.
    fn add_without<'a>(&mut self, column: &'a Column, padding: u64) -> ValueStatistics<&'a [u8]> {
        let mut figures = measure(column, self.sum.as_deref_mut());
        let padding_below = match column.data() {
            Data::FixedList(list) => figures.nulls * list.size as u64,
            Data::List(_) => 0,
            _ => padding,
        };
        figures.values -= padding;
        figures.nulls -= padding;
        self.figures.merge(&figures);
        self.bits += weight(column, 0..column.len()) as u64;
        for (statistics, child) in self.children.iter_mut().flatten().zip(column.data().children())
        {
            statistics.add_without(child, padding_below);
        }
        figures
    }

    /// The column's entry in the file's statistics.
    pub(crate) fn statistics(&self) -> Statistics {
        let Self { dtype, figures, .. } = self;
        let bounds = figures.bounds(dtype);
        let bounds =
            bounds.filter(|bounds| bounds.iter().all(|bound| is_safe_scalar(bound, dtype)));
        let [min, max] = bounds.map_or([None, None], shorten);
        Statistics {
            min,
            max,
            sum: self.sum.as_ref().and_then(|sum| sum.total(dtype)),
            null_count: Some(figures.nulls),
            nan_count: dtype.ptype().is_some_and(PType::is_float).then_some(figures.nans),
        }
    }

    /// Appends the leaves of a column at `path` that takes `bytes` of the file.
    pub(crate) fn summarise(&self, path: &mut Vec<String>, bytes: u64, out: &mut Vec<LeafSummary>) {
        let Some(children) = &self.children else {
            let ValueStatistics { values, nulls, nans, .. } = self.figures;
            let [min, max] = self.figures.bounds(&self.dtype).map_or([None, None], |b| b.map(Some));
            return out.push(LeafSummary {
                path: path.clone(),
                dtype: self.dtype.clone(),
                bytes,
                value_count: values,
                null_count: nulls,
                nan_count: nans,
                min,
                max,
            });
        };
        let all_bits: u128 = children.iter().map(|child| u128::from(child.bits + 1)).sum();
        for (index, child) in children.iter().enumerate() {
            let depth = path.len();
            match self.dtype.kind() {
                Kind::Struct(fields) => path.push(fields[index].name.to_string()),
                Kind::Map { .. } => {}
                _ => path.push("element".to_owned()),
            }
            let share = u128::from(bytes) * u128::from(child.bits + 1) / all_bits;
            child.summarise(path, share as u64, out);
            path.truncate(depth);
        }
    }
}

/// Whether the reference can make a scalar of this value. Some releases abort on one that it
/// cannot, though they read the same value from an array.
fn is_safe_scalar(value: &Scalar, dtype: &DType) -> bool {
    match (meaning(dtype), value, dtype.kind()) {
        (_, &Scalar::Int(ticks), Kind::Extension(extension)) => extension.fits_scalar(ticks),
        // A UUID type that states a version refuses values of any other.
        (Some(Meaning::Uuid), _, Kind::Extension(extension)) => extension.metadata.is_empty(),
        _ => true,
    }
}
