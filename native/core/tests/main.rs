//! The integration tests, in one binary.

mod common;
mod corpus;
mod encodings;
mod scan;
mod write;
