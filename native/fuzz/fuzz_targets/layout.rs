//! Any tree of layouts, over any arrays.

#![no_main]

use gyre_fuzz::tree::{self, Tree};
use gyre_fuzz::{exercise, limit_memory};

libfuzzer_sys::fuzz_target!(init: limit_memory(), |input: &[u8]| {
    if let Some(Ok(bytes)) = Tree::from_input(input).map(|(tree, dtype)| tree.to_file(dtype)) {
        drop(exercise::read_every_way(bytes.into(), 1200));
    }
});

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], len: usize, room: usize, seed: u32| {
    tree::mutate(input, len, room, seed)
});

libfuzzer_sys::fuzz_crossover!(|stock: &[u8], scion: &[u8], out: &mut [u8], seed: u32| {
    tree::graft(stock, scion, out, seed)
});
