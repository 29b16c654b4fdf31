//! Reads and writes Vortex columnar files.
//!
//! A module imports only from those listed before it.

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("Gyre needs a 64-bit little-endian target");

mod error;

mod edition;
mod limits;
mod readable_since;

mod block_cache;
mod memory;

mod bitmap;
mod buffer;
mod range_set;

mod rows;

mod dtype;

mod scalar;

mod stats;
mod variant;

mod wire;

mod kernel;

pub mod column;

mod expr;
mod io;

mod bloom;

mod array;

pub mod compress;

pub mod encoding;

pub mod layout;

mod file;

mod scan;

pub mod compute;

pub mod dataset;

pub mod write;

pub mod arrow;

pub use bitmap::Bitmap;
pub use buffer::Buffer;
pub use bytes::Bytes;
pub use column::Column;
pub use dtype::{DType, Extension, Field, FieldRef, Kind, Meaning, PType, Projection, TimeUnit};
pub use edition::{Edition, Editions, IdKind};
pub use error::{Error, ErrorKind, Result};
pub use expr::{
    Comparison, Condition, FieldPath, Filter, FloatRules, KeySet, Literal, NumberSet, Pattern,
    StringSet, Test, TestId,
};
pub use file::{File, OpenOptions, Opener, Opening};
pub use io::{DeviceMemory, LocalFile, ReadPolicy, Request, SegmentBuffer, Source};
pub use memory::{Memory, Reservation};
pub use range_set::RangeSet;
pub use rows::{Mask, RowSet, Rows};
pub use scalar::{Scalar, f16, i256};
pub use scan::{Constant, FieldId, LetterCase, ReadField, ReadSchema};

pub use scan::{Counters, Metric, Nearest, Scan, ScanOptions, Selection, Step};
pub use stats::{Bound, Statistics};
pub use wire::array::{ArrayBuffer, ArrayNode};
pub use wire::layout::LayoutTree;
