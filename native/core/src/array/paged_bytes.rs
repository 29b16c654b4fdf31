//! A large buffer that a point read leaves in the file.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::error::Result;
use crate::io::{LastPages, PagedSegment};
use crate::memory::Memory;

/// The buffer of an encoding that can find the bytes of a row without reading the others.
pub(crate) enum StoredBytes {
    Here(Bytes),
    Paged(PagedBytes),
}

pub(crate) struct PagedBytes {
    pub(super) segment: Arc<PagedSegment>,
    pub(super) range: Range<usize>,
}

impl StoredBytes {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Here(bytes) => bytes.len(),
            Self::Paged(paged) => paged.range.len(),
        }
    }

    /// Visits each of `parts` in turn. They lie inside the buffer, and cost least if they ascend.
    #[inline]
    pub(crate) fn for_each(
        &self,
        mut parts: impl Iterator<Item = Range<usize>>,
        memory: &Memory,
        mut visit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Here(bytes) => parts.try_for_each(|part| visit(&bytes[part])),
            Self::Paged(paged) => {
                let mut get = paged.reader(memory);
                parts.try_for_each(|part| visit(&get(part)?))
            }
        }
    }
}

impl PagedBytes {
    /// What reads parts of the buffer. It reads no page again for the part that follows.
    pub(crate) fn reader<'a>(
        &'a self,
        memory: &'a Memory,
    ) -> impl FnMut(Range<usize>) -> Result<Bytes> + 'a {
        let (mut last, start) = (LastPages::default(), self.range.start);
        move |part| self.segment.get(start + part.start..start + part.end, &mut last, memory)
    }
}
