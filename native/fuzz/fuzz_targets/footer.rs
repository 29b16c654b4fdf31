//! Any bytes after the segments of a fixture: its type, layouts, statistics, footer and postscript.

#![no_main]

use gyre_fuzz::{exercise, fixtures, limit_memory};

libfuzzer_sys::fuzz_target!(init: limit_memory(), |input: &[u8]| {
    let Some((fixture, end)) = fixtures::chosen(input) else { return };
    drop(exercise::read_every_way([&fixture.bytes[..fixture.body_len], end].concat().into(), 20));
});
