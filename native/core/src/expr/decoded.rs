//! Testing rows that are already decoded.

use super::predicate::Predicate;
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::error::Result;

impl Predicate {
    /// Fills the empty `out` with whether each of `rows` passes. They are whole values of the type
    /// that the predicate was bound to.
    pub(crate) fn apply(&self, rows: &Column, out: &mut Bitmap) -> Result<()> {
        match self {
            Self::Leaf(leaf) => {
                leaf.probe().apply(rows, out)?;
                if leaf.inverted {
                    out.invert();
                }
            }
            Self::Pair(pair) => pair.apply([rows, rows], out)?,
            Self::And(parts) | Self::Or(parts) => {
                let (all, mut passing) = (matches!(self, Self::And(_)), Bitmap::new());
                out.extend_constant(rows.len(), all);
                for part in parts {
                    passing.clear();
                    part.apply(rows, &mut passing)?;
                    if all { out.and_at(0, &passing) } else { out.or(&passing) }
                }
            }
        }
        Ok(())
    }
}
