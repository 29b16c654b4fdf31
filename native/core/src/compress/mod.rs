//! Choosing a cascade of encodings for each chunk of a column.

mod cascade;
mod corrections;
pub(crate) mod cost;
pub(crate) mod distinct;
mod input;
mod models;
mod profile;
pub(crate) mod registry;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

pub use cascade::Cascade;
pub use input::Input;
pub(crate) use models::Model;
pub(crate) use registry::BuiltIn;
use registry::Encodings;

use crate::column::Column;
use crate::error::Result;
use crate::wire::array::ArrayNode;

/// What a [`Compressor`] may write.
#[derive(Clone, Debug)]
pub struct Policy {
    /// The ids of the encodings that a file may use. By default, all that are built in.
    pub allowed: BTreeSet<String>,
    /// If not empty, only these and the plain encodings are used, and these wherever they apply,
    /// whether or not they save space.
    pub chosen: Vec<String>,
    /// Whether to prefer small files to fast reads.
    pub compact: bool,
    /// The minor number of the oldest release of the reference that must read the file: 36 for 0.36.
    pub oldest_reader: u32,
}

impl Default for Policy {
    fn default() -> Self {
        let allowed = Encodings::default().ids().map(String::from).collect();
        Self { allowed, chosen: Vec::new(), compact: false, oldest_reader: u32::MAX }
    }
}

/// Encodes the chunks of one column. The same chunks in the same order give the same nodes.
pub struct Compressor {
    encodings: Encodings,
    policy: Arc<Policy>,
    models: models::Models,
    corrections: corrections::Corrections,
}

impl Compressor {
    /// A compressor that picks from those of `encodings` that `policy` allows.
    pub fn new(encodings: &Encodings, policy: impl Into<Arc<Policy>>) -> Self {
        let (models, corrections) = Default::default();
        Self { encodings: encodings.clone(), policy: policy.into(), models, corrections }
    }

    /// Keeps the tables that were learnt from strings even where chunks are small, if `keeps`. That
    /// takes up to a megabyte, and saves most of the time.
    pub(crate) fn keeping_small_models(mut self, keeps: bool) -> Self {
        self.models.serve_small_chunks = keeps;
        self
    }

    /// Encodes one chunk. Its scratch space and the node's buffers draw on the column's budget.
    pub fn compress(&mut self, column: &Column) -> Result<ArrayNode> {
        let node =
            Cascade::new(&self.encodings, &self.policy, &mut self.models, &mut self.corrections)
                .compress(column);
        self.models.end_chunk();
        self.corrections.end_chunk();
        node
    }
}

impl fmt::Debug for Compressor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compressor").field("policy", &self.policy).finish_non_exhaustive()
    }
}
