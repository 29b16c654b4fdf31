//! Tests of the writer, through the public API and Gyre's own reader.

mod bloom_filters;
mod corpus;
mod layouts;
pub mod random;
mod refusals;
mod round_trip;
mod scale;
mod statistics;
mod support;
mod text;
mod threads;
mod variants;
