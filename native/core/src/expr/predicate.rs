//! Filters bound to a file's types.
//!
//! Negation is pushed down to the leaves, so each node only says where it is true, and three-valued
//! logic needs no third value.

use super::condition::{Condition, Test};
use super::pair::Pair;
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, Projection};
use crate::error::Result;
use crate::memory::Memory;

#[derive(Debug)]
pub(crate) enum Predicate {
    Leaf(Box<Leaf>),
    Pair(Box<Pair>),
    /// True if empty.
    And(Vec<Predicate>),
    /// False if empty.
    Or(Vec<Predicate>),
}

/// A test on one column.
#[derive(Debug)]
pub(crate) struct Leaf {
    pub(super) operand: Operand,
    pub(super) test: Test,
    /// True where the test does not pass, which includes the nulls.
    pub(crate) inverted: bool,
}

/// A column that a filter reads.
#[derive(Debug)]
pub(crate) struct Operand {
    pub(super) path: Vec<usize>,
    /// An empty column of the root's type, projected to this column.
    pub(crate) shape: Column,
}

impl Operand {
    /// The column of type `dtype` at `path` below `root`.
    pub(super) fn new(
        root: &DType,
        path: Vec<usize>,
        dtype: &DType,
        memory: &Memory,
    ) -> Result<Self> {
        let is_struct = dtype.fields().is_some();
        // A struct can only be tested for null, which needs none of its fields.
        let leaf = if is_struct { Projection::Fields(Vec::new()) } else { Projection::All };
        let shape = Column::projected(root, &Projection::path(&path, leaf), memory)?;
        Ok(Self { path, shape })
    }
}

/// The field of `column` at `path`, and the structs above it.
pub(super) fn descend<'a>(column: &'a Column, path: &[usize]) -> (&'a Column, Vec<&'a Column>) {
    let mut above = Vec::new();
    let field = path.iter().fold(column, |column, &position| {
        above.push(column);
        let field = column.structure().projected().find(|(source, _)| *source == position);
        field.expect("the column was projected to this path").1
    });
    (field, above)
}

/// Clears the bits from `start` on that stand for a null in any of `columns`.
pub(super) fn clear_nulls(columns: &[&Column], start: usize, out: &mut Bitmap) {
    columns
        .iter()
        .filter_map(|column| column.validity())
        .for_each(|valid| out.and_at(start, &valid));
}

impl Leaf {
    pub(crate) fn probe(&self) -> Probe<'_> {
        Probe {
            path: &self.operand.path,
            shape: &self.operand.shape,
            test: &self.test,
            evidence: Evidence::Both,
        }
    }
}

/// A [`Test`] on its way down the layout tree to the column that it is for. A row passes if that
/// column's value does and no struct above it is null.
#[derive(Clone, Copy, Debug)]
pub struct Probe<'a> {
    path: &'a [usize],
    shape: &'a Column,
    test: &'a Test,
    evidence: Evidence,
}

/// What pruning may go by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Evidence {
    Statistics,
    Dictionaries,
    Both,
}

impl<'a> Probe<'a> {
    pub(crate) fn using(self, evidence: Evidence) -> Self {
        Self { evidence, ..self }
    }

    pub(crate) fn may_use_statistics(&self) -> bool {
        self.evidence != Evidence::Dictionaries
    }

    pub(crate) fn may_use_dictionaries(&self) -> bool {
        self.evidence != Evidence::Statistics
    }

    /// The positions of the fields that lead to the column.
    pub(crate) fn path(&self) -> &'a [usize] {
        self.path
    }

    /// The test.
    pub fn test(&self) -> &'a Test {
        self.test
    }

    /// An empty column that projects just what the test needs.
    pub fn shape(&self) -> &'a Column {
        self.shape
    }

    /// If the test is for a field of this struct: its position, and the probe to pass to it.
    pub fn field(&self) -> Option<(usize, Self)> {
        let (&position, path) = self.path.split_first()?;
        Some((position, Self { path, shape: &self.shape.structure().fields[0], ..*self }))
    }

    /// Appends whether each row of `column` passes.
    pub fn apply(&self, column: &Column, out: &mut Bitmap) -> Result<()> {
        let (start, (field, above)) = (out.len(), descend(column, self.path));
        self.test.apply(field, out)?;
        clear_nulls(&above, start, out);
        Ok(())
    }
}

impl Predicate {
    pub(crate) fn constant(value: bool) -> Self {
        if value { Self::And(Vec::new()) } else { Self::Or(Vec::new()) }
    }

    /// The parts that must all be true.
    pub(crate) fn into_conjuncts(self) -> Vec<Self> {
        match self {
            Self::And(conjuncts) => conjuncts,
            other => vec![other],
        }
    }

    /// The rough cost of testing one row, with a number as the unit.
    pub(crate) fn cost(&self) -> f64 {
        match self {
            Self::Leaf(leaf) => match leaf.test.condition() {
                Condition::NotNull | Condition::Keys(_) => 1.0,
                Condition::KeyAmong(..) | Condition::Bytes(_) => 2.0,
                Condition::BytesAmong(..) => 4.0,
                Condition::Pattern(..) => 16.0,
            },
            Self::Pair(_) => 4.0,
            Self::And(parts) | Self::Or(parts) => parts.iter().map(Self::cost).sum(),
        }
    }

    /// Joins `parts` with AND if `all`, else with OR. Tests on one column become one test.
    pub(super) fn join(all: bool, mut parts: Vec<Self>) -> Self {
        /// The most parts that are merged one by one, which takes quadratic time.
        const FEW_PARTS: usize = 32;
        if parts.len() > FEW_PARTS {
            let later = parts.split_off(parts.len() / 2);
            parts = vec![Self::join(all, parts), Self::join(all, later)];
        }
        let mut joined: Vec<Self> = Vec::new();
        let flattened = parts.into_iter().flat_map(|part| match (part, all) {
            (Self::And(inner), true) | (Self::Or(inner), false) => inner,
            (part, _) => vec![part],
        });
        for part in flattened {
            match &part {
                // Flattening left only the constant that decides the whole.
                Self::And(inner) | Self::Or(inner) if inner.is_empty() => return part,
                Self::Leaf(leaf) if joined.iter_mut().any(|earlier| earlier.absorb(leaf, all)) => {}
                _ => joined.push(part),
            }
        }
        match <[Self; 1]>::try_from(joined) {
            Ok([only]) => only,
            Err(joined) if all => Self::And(joined),
            Err(joined) => Self::Or(joined),
        }
    }

    /// Folds `other` into this predicate if that is a leaf on the same column.
    fn absorb(&mut self, other: &Leaf, all: bool) -> bool {
        let Self::Leaf(leaf) = self else { return false };
        if leaf.inverted || other.inverted || leaf.operand.path != other.operand.path {
            return false;
        }
        use Condition::{Bytes, Keys, NotNull};
        let merged = match (leaf.test.condition(), other.test.condition(), all) {
            (NotNull, condition, true) | (condition, NotNull, true) => condition.clone(),
            (Keys(left), Keys(right), true) => Keys(left.intersection(right)),
            (Keys(left), Keys(right), false) => Keys(left.union(right)),
            (Bytes(left), Bytes(right), true) => Bytes(left.intersection(right)),
            (Bytes(left), Bytes(right), false) => Bytes(left.union(right)),
            _ => return false,
        };
        leaf.test = merged.into();
        true
    }
}
