//! What is known about a run of values without reading them.

use std::ops::Range;

use crate::dtype::{DType, Kind, PType};
use crate::scalar::Scalar;

/// A lower or upper bound on the values that are neither null nor NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// The bound, which is never null.
    pub value: Scalar,
    /// Whether some row holds exactly this value.
    pub exact: bool,
}

/// Statistics of a column in a file or a segment. `None` means unknown.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// A lower bound. −0.0 sorts below 0.0.
    pub min: Option<Bound>,
    /// An upper bound.
    pub max: Option<Bound>,
    /// The sum as the writer stated it. Older releases of the reference state wrong ones.
    pub sum: Option<Scalar>,
    /// The number of null rows.
    pub null_count: Option<u64>,
    /// The number of NaNs.
    pub nan_count: Option<u64>,
}

/// A run of rows with its statistics.
pub(crate) type Zone = (Range<usize>, Statistics);

/// The type in which values of `dtype` are summed, if they can be.
pub(crate) fn sum_dtype(dtype: &DType) -> Option<DType> {
    Some(DType::optional(match *dtype.storage().kind() {
        Kind::Primitive(ptype) if ptype.is_float() => Kind::Primitive(PType::F64),
        Kind::Primitive(ptype) if ptype.is_signed() => Kind::Primitive(PType::I64),
        Kind::Bool | Kind::Primitive(_) => Kind::Primitive(PType::U64),
        Kind::Decimal { precision, scale } => {
            Kind::Decimal { precision: precision.min(66) + 10, scale }
        }
        _ => return None,
    }))
}
