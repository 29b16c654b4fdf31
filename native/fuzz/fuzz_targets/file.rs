//! Any bytes as a whole file.

#![no_main]

use gyre::Bytes;
use gyre_fuzz::{exercise, limit_memory};

libfuzzer_sys::fuzz_target!(init: limit_memory(), |input: &[u8]| {
    drop(exercise::read_every_way(Bytes::copy_from_slice(input), 400));
});
