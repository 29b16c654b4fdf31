//! What the integration tests share.

pub mod compare;
pub mod corpus;
mod table;

pub use table::Table;
