//! The statistics that a file records: for each zone, and for each whole column.

pub(super) mod figures;
pub(super) mod tally;
pub(super) mod zones;
