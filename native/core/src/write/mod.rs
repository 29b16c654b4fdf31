//! Writing files.
//!
//! A [`Writer`] takes rows a slice at a time. It copies the slice to a stage, which checks it and
//! blanks what nulls hide. Each column then updates its statistics and gathers rows into chunks,
//! which are encoded as they fill. At the end of a stripe every column ends its chunk, and at the
//! end of a band of stripes their segments go out in column order.

mod bloom_filters;
mod chunks;
mod composer;
mod compressors;
mod cut;
mod dictionary;
mod options;
mod output;
mod path_zones;
mod schema;
mod shred;
mod sink;
mod stage;
mod staged_file;
mod statistics;
mod text;
mod threads;
mod tree;
mod writer;

pub use composer::Composer;
pub use options::{ColumnOptions, LayoutOptions, WriteOptions};
pub use sink::{FileWriter, StreamWriter};
pub use staged_file::StagedFile;
pub use statistics::column::LeafSummary;
pub use threads::Threads;
pub use writer::{WriteSummary, Writer};

/// Runs the code in the manual as a test.
#[cfg(doctest)]
#[doc = include_str!("../../../../docs/writing.md")]
struct Manual;
