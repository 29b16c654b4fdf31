//! The integration tests, in one binary.

mod adapt;
mod common;
mod corpus;
mod dataset;
mod encodings;
mod golden;
mod scan;
mod tables;
mod write;
