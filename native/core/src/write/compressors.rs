//! How a column is compressed.

use std::sync::Arc;

use super::options::{ColumnOptions, WriteOptions};
use crate::compress::{Compressor, Policy, Tradeoff};
use crate::edition::IdKind;
use crate::encoding::Encodings;
use crate::error::{Result, ensure};

/// Makes compressors. Each learns from what it is given, so values, codes and zones get their own.
#[derive(Clone, Debug)]
pub(super) struct CompressorFactory(Arc<(Encodings, Arc<Policy>)>);

impl CompressorFactory {
    /// The compressors for a column with these choices.
    pub(super) fn new(options: &WriteOptions, column: &ColumnOptions) -> Result<Self> {
        let WriteOptions { encodings, editions, .. } = options;
        for id in &column.encodings {
            ensure!(encodings.contains(id), InvalidArgument, "unknown encoding {id:?}");
            ensure!(!id.ends_with(".v2"), InvalidArgument, "the encoding {id:?} is only read");
            editions.require(IdKind::Encoding, id)?;
        }
        let allowed = encodings.ids().filter(|id| editions.allows(IdKind::Encoding, id));
        let policy = Policy {
            allowed: allowed.map(String::from).collect(),
            chosen: column.encodings.clone(),
            tradeoff: options.tradeoff(column),
            oldest_reader: editions.oldest_reader(),
        };
        Ok(Self(Arc::new((encodings.clone(), Arc::new(policy)))))
    }

    /// The same, but light unless it is compact.
    pub(super) fn lightened(&self) -> Self {
        let (encodings, policy) = &*self.0;
        if policy.tradeoff != Tradeoff::Balanced {
            return self.clone();
        }
        let light = Policy { tradeoff: Tradeoff::Light, ..Policy::clone(policy) };
        Self(Arc::new((encodings.clone(), Arc::new(light))))
    }

    pub(super) fn compressor(&self) -> Compressor {
        let (encodings, policy) = &*self.0;
        Compressor::new(encodings, policy.clone())
    }
}
