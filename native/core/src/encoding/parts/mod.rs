//! Children, buffers and estimates that several encodings share.

pub(super) mod build;
pub(super) mod lengths;
pub(super) mod offsets;
pub(super) mod paged;
pub(super) mod patches;
pub(super) mod shortlist;
pub(super) mod shredded_paths;
pub(super) mod sorted;
pub(super) mod stand_ins;
pub(crate) mod unshred;
