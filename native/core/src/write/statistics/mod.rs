//! The statistics that a file records: for each zone, and for each whole column.

pub(super) mod column;
pub(super) mod values;
pub(super) mod zones;
