//! Sources of bytes, and the buffers that they hand over.

use std::fs;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::plan::ReadPolicy;
use crate::buffer::Buffer;
use crate::error::{Result, ensure};
use crate::memory::Memory;

/// Something that reads ranges of one file, from any thread.
pub trait Source: Send + Sync {
    /// The length of the file.
    fn size(&self) -> u64;

    /// Reads exactly `range`, which lies inside the file. New host memory should come from `memory`.
    fn read(&self, range: Range<u64>, memory: &Memory) -> Result<SegmentBuffer>;

    /// How to join ranges into reads.
    fn policy(&self) -> ReadPolicy;

    /// Whether a read is a view of a mapping, which costs no memory to keep.
    fn is_mapped(&self) -> bool {
        false
    }
}

/// Memory that the processor cannot address, such as a GPU's.
pub trait DeviceMemory: Send + Sync {
    /// Fills `host` with the bytes from `offset` on.
    fn copy_to_host(&self, offset: usize, host: &mut [u8]) -> Result<()>;
}

/// Bytes of a file, with their owner and where they live. Clones share the owner.
#[derive(Clone)]
pub enum SegmentBuffer {
    /// In host memory: on the heap, mapped, or foreign.
    Host(Bytes),
    /// A range of a device's memory. A scan copies a segment to the host only to decode it.
    Device(Arc<dyn DeviceMemory>, Range<usize>),
}

impl From<Bytes> for SegmentBuffer {
    fn from(bytes: Bytes) -> Self {
        Self::Host(bytes)
    }
}

impl SegmentBuffer {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Host(bytes) => bytes.len(),
            Self::Device(_, range) => range.len(),
        }
    }

    /// The bytes of `wanted`, if this buffer starts at file offset `offset` and holds them all.
    pub(crate) fn extract(&self, offset: u64, wanted: Range<u64>) -> Option<Self> {
        let part = wanted.start.checked_sub(offset)? as usize..(wanted.end - offset) as usize;
        (part.end <= self.len()).then(|| match self {
            Self::Host(bytes) => Self::Host(bytes.slice(part)),
            Self::Device(device, range) => {
                Self::Device(device.clone(), range.start + part.start..range.start + part.end)
            }
        })
    }

    pub(crate) fn to_host(&self, memory: &Memory) -> Result<Bytes> {
        match self {
            Self::Host(bytes) => Ok(bytes.clone()),
            Self::Device(device, range) => {
                let mut host = Buffer::new(memory);
                device.copy_to_host(range.start, host.grow(range.len())?)?;
                Ok(host.take())
            }
        }
    }
}

impl Source for Bytes {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, range: Range<u64>, _: &Memory) -> Result<SegmentBuffer> {
        Ok(self.slice(range.start as usize..range.end as usize).into())
    }

    fn policy(&self) -> ReadPolicy {
        ReadPolicy::MEMORY
    }
}

/// A file on a local disk.
pub struct LocalFile(Access);

enum Access {
    Positional(fs::File, u64),
    Mapped(Bytes),
}

impl LocalFile {
    /// Reads `file` with positional reads.
    pub fn new(file: fs::File) -> Result<Self> {
        let metadata = file.metadata()?;
        ensure!(metadata.is_file(), InvalidArgument, "not a regular file");
        Ok(Self(Access::Positional(file, metadata.len())))
    }

    /// Maps `file` into memory. If the file shrinks while it is mapped, the process dies.
    pub fn mapped(file: &fs::File) -> Result<Self> {
        // SAFETY: no mapping can be proof against other processes. Asking for one is the caller's
        // promise that the file stays as it is, and the option's docs say so.
        #[allow(unsafe_code, reason = "mapping a file is unsafe in Rust")]
        let mapping = unsafe { memmap2::Mmap::map(file) }?;
        Ok(Self(Access::Mapped(Bytes::from_owner(mapping))))
    }
}

impl Source for LocalFile {
    fn size(&self) -> u64 {
        match &self.0 {
            Access::Positional(_, size) => *size,
            Access::Mapped(bytes) => bytes.size(),
        }
    }

    fn read(&self, range: Range<u64>, memory: &Memory) -> Result<SegmentBuffer> {
        use std::os::unix::fs::FileExt;
        match &self.0 {
            Access::Positional(file, _) => {
                let mut buffer = Buffer::new(memory);
                let read = file
                    .read_exact_at(buffer.grow((range.end - range.start) as usize)?, range.start);
                read.map_err(|cause| {
                    crate::Error::from(cause).within(format_args!("reading bytes {range:?}"))
                })?;
                Ok(buffer.take().into())
            }
            Access::Mapped(bytes) => bytes.read(range, memory),
        }
    }

    fn policy(&self) -> ReadPolicy {
        if self.is_mapped() { ReadPolicy::MEMORY } else { ReadPolicy::DISK }
    }

    fn is_mapped(&self) -> bool {
        matches!(self.0, Access::Mapped(_))
    }
}
