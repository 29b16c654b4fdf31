//! Choosing a cascade of encodings for each chunk of a column.

mod cascade;
mod corrections;
pub(crate) mod cost;
pub(crate) mod distinct;
mod heavy_trials;
mod input;
mod models;
mod profile;
pub(crate) mod registry;
mod tradeoff;
pub(crate) mod vectors;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

pub use cascade::Cascade;
use heavy_trials::Heavy;
pub use input::Input;
pub(crate) use models::Model;
pub(crate) use registry::BuiltIn;
use registry::Encodings;
use tradeoff::Prices;
pub use tradeoff::Tradeoff;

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
    /// How size is weighed against speed.
    pub tradeoff: Tradeoff,
    /// The minor number of the oldest release of the reference that must read the file: 36 for 0.36.
    pub oldest_reader: u32,
}

impl Default for Policy {
    fn default() -> Self {
        let allowed = Encodings::default().ids().map(String::from).collect();
        Self { allowed, chosen: Vec::new(), tradeoff: Tradeoff::default(), oldest_reader: u32::MAX }
    }
}

/// Encodes the chunks of one column. The same chunks in the same order give the same nodes.
pub struct Compressor {
    encodings: Encodings,
    policy: Arc<Policy>,
    models: models::Models,
    corrections: corrections::Corrections,
    heavy_trials: heavy_trials::HeavyTrials,
}

impl Compressor {
    /// A compressor that picks from those of `encodings` that `policy` allows.
    pub fn new(encodings: &Encodings, policy: impl Into<Arc<Policy>>) -> Self {
        let (models, corrections, heavy_trials) = Default::default();
        Self {
            encodings: encodings.clone(),
            policy: policy.into(),
            models,
            corrections,
            heavy_trials,
        }
    }

    /// Keeps the tables that were learnt from strings even where chunks are small, if `keeps`. That
    /// takes up to a megabyte, and saves most of the time.
    pub(crate) fn keeping_small_models(mut self, keeps: bool) -> Self {
        self.models.serve_small_chunks = keeps;
        self
    }

    /// Encodes one chunk. Its scratch space and the node's buffers draw on the column's budget.
    pub fn compress(&mut self, column: &Column) -> Result<ArrayNode> {
        self.compress_and_weigh(column, false).map(|(node, _)| node)
    }

    /// As [`Self::compress`], with the node's size plus the price of its heavy encodings. That is
    /// lower if the chunk `is_whole`, with none before or after it.
    pub(crate) fn compress_and_weigh(
        &mut self,
        column: &Column,
        is_whole: bool,
    ) -> Result<(ArrayNode, usize)> {
        let (heavy, prices) = match self.policy.tradeoff {
            Tradeoff::Light => (Heavy::Resting, Prices::Free),
            Tradeoff::Balanced if is_whole => (Heavy::All, Prices::Low),
            Tradeoff::Balanced => (self.heavy_trials.entrants(), Prices::Full),
            Tradeoff::Compact => (Heavy::All, Prices::Free),
        };
        let Self { encodings, policy, models, corrections, .. } = self;
        let mut cascade = Cascade::new(encodings, policy, heavy, prices, models, corrections);
        let (node, price) = (cascade.compress(column), cascade.price());
        self.models.end_chunk();
        self.corrections.end_chunk();
        let node = node?;
        self.heavy_trials.end_chunk(&node, column.len(), price.is_some());
        let weight = node.byte_size() + price.unwrap_or(0);
        Ok((node, weight))
    }
}

impl fmt::Debug for Compressor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compressor").field("policy", &self.policy).finish_non_exhaustive()
    }
}
