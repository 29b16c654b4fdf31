//! `vortex.indexed`: data with search indexes. No kind of index is defined, so only the data is read.

use super::{Layout, LayoutParts, zoned};
use crate::error::Result;

pub(super) fn parse(parts: &LayoutParts) -> Result<Box<dyn Layout>> {
    zoned::with_zones(parts, None)
}
