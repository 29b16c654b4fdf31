//! What the integration tests share.

pub mod compare;
pub mod corpus;
pub mod crafted;
pub mod damage;
pub mod exercise;
mod table;

pub use table::Table;
