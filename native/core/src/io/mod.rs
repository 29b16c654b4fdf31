//! Where a file's bytes come from, and how reads are planned.

mod pages;
mod plan;
mod segments;
mod source;

pub(crate) use pages::{LastPages, PagedSegment};
pub(crate) use plan::coalesce;
pub use plan::{ReadPolicy, Request};
pub(crate) use segments::{SegmentStore, Storage};
pub use source::{DeviceMemory, LocalFile, SegmentBuffer, Source};
